"""gpuenv on Windows Python, with Windows Java on KNIME's side, under Wine."""

import json

import pytest

from tests.support import jvm, wine
from tests.support.knime import SPEC, TESTER, new_workspace, prefs, read
from tests.support.toy_env import put
from tests.support.wine_env import make

pytestmark = pytest.mark.extended

WHILE_LOCKED = """
import subprocess, sys
with subprocess.Popen(sys.argv[2:], stdin=-1, stdout=-1) as java:
    assert java.stdout.readline().strip() == b"locked"
    subprocess.run([sys.executable, "-m", "provisioner", "unregister", sys.argv[1], "knime", "--json"])
"""


def test_windows_java_starts_the_registered_exe_and_its_lock_is_seen():
    with wine.once("java") as needed:
        if needed:
            wine.conda_env(wine.DRIVE / "java", "openjdk=17")
    java = [wine.DRIVE / "java/Library/lib/jvm/bin/java.exe", "-Xint", "-cp", jvm.classes(), "Host"]
    with wine.user() as pc:
        prefix, workspace = make(pc, "Jürgen (x86) R&D 100%"), new_workspace(pc.home / "knime-workspace")
        pc.answer("register", prefix, "knime", "--workspace", workspace)
        assert wine.local(read(prefs(workspace))["tf2ManualConfig"]) == prefix / "gpuenv/python.exe"

        tester, arguments = put(pc.home / "R&D/tester.py", TESTER), ["3", "-o", SPEC]
        done = pc.run(*java, "test", prefs(workspace), "tf2ManualConfig", tester, *arguments)
        assert done.stdout.splitlines() == ["first line", json.dumps(arguments)], done.stderr

        done = pc.run(wine.python(), "-c", WHILE_LOCKED, prefix, *java, "lock", workspace / ".metadata/.lock")
        assert '"workspace-open"' in done.stdout and prefs(workspace).exists(), done.stderr
        pc.answer("unregister", prefix, "knime")
        assert not prefs(workspace).exists()
