"""A workspace, and Python scripts that are started in the shapes that KNIME starts its own."""

import json
import os
import subprocess

from provisioner.hosts.knime import properties
from provisioner.hosts.knime.settings import SETTINGS
from tests.support import jvm, simulated
from tests.support.toy_env import put

DL, SCRIPT = "org.knime.dl.python", "org.knime.python3.scripting.nodes"
SPEC = "tensorflow=2.2.0:inclusive:3.0.0:exclusive"
TESTER = "import json, sys\nprint('first line')\nprint(json.dumps(sys.argv[1:]))\n"
KERNEL = """
import json, os, socket, sys, time
import knime_module, tensorflow
facts = {{"answer": {question}, "path": os.environ["PYTHONPATH"]}}
facts["growth"] = os.environ.get("TF_FORCE_GPU_ALLOW_GROWTH")
link = socket.create_connection(("localhost", int(sys.argv[1])))
link.sendall("{{}}\\n{{}}\\n".format(os.getpid(), json.dumps(facts)).encode())
time.sleep(120)
"""


def new_workspace(folder):
    """As KNIME leaves it: the lock's file stays behind."""
    put(folder / ".metadata/.lock")
    return folder


def prefs(workspace, plugin=DL):
    return workspace / SETTINGS / f"{plugin}.prefs"


def read(path):
    return properties.parse(path.read_text(properties.ENCODING))


def from_java(*arguments, machine=None, **variables):
    environment = {"PATH": os.environ["PATH"], "HOME": os.environ["HOME"], "LANG": "C.UTF-8", **variables}
    command = [*simulated(machine), *jvm.host(*arguments)]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=400)
    assert done.returncode == 0, done.stderr
    return done.stdout


def kernel(workspace, key, question, **options):
    """Start the workspace's Python as a kernel, ask it for an expression's value, and kill it."""
    modules = put(workspace / "plug ins/knime_module.py").parent
    script = put(modules.parent / "kernel scripts/launcher.py", KERNEL.format(question=question))
    return json.loads(from_java("kernel", prefs(workspace), key, script, modules, **options))
