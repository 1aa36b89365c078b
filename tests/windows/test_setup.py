"""What `setup` finds on Windows, under Wine."""

import json

import pytest

from tests.support import wine
from tests.support.guided import install_knime
from tests.support.knime import new_workspace
from tests.support.toy_env import put

pytestmark = pytest.mark.extended

FIND = """
import json, sys, winreg
from provisioner.operations.setup import find_hosts
name = r"Software\\Microsoft\\Windows\\CurrentVersion\\Uninstall\\{gpuenv-test}_is1"
with winreg.CreateKey(winreg.HKEY_CURRENT_USER, name) as key:
    winreg.SetValueEx(key, "DisplayName", 0, winreg.REG_SZ, "KNIME Analytics Platform")
    winreg.SetValueEx(key, "InstallLocation", 0, winreg.REG_SZ, sys.argv[1])
try:
    print(json.dumps({host.name: [str(host.folder), *map(str, host.workspaces)] for host in find_hosts()}))
finally:
    winreg.DeleteKey(winreg.HKEY_CURRENT_USER, name)
"""


def test_knime_is_found_by_the_list_of_apps_and_jupyter_in_anaconda():
    with wine.user() as pc:
        workspace = new_workspace(pc.home / "Jürgen's flows")
        on_windows = pc.run(wine.python(), "-c", "import json, sys; print(json.dumps(sys.argv[1]))", workspace).stdout
        knime = install_knime(pc.home / "my tools/analytics", json.loads(on_windows))
        put(pc.home / "anaconda3/Scripts/jupyter.exe")
        done = pc.run(wine.python(), "-c", FIND, knime)
        assert done.returncode == 0, done.stderr
        found = json.loads(done.stdout)
        assert list(map(wine.local, found["knime"])) == [knime, workspace]
        assert wine.local(found["jupyter"][0]) == pc.home / "anaconda3"
        assert pc.answer("setup", status=2)["error"]["code"] == "not-confirmed"
