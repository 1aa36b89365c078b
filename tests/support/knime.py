"""A workspace, and Python scripts that are started in the shapes that KNIME starts its own."""

import json
import os
import subprocess
from pathlib import Path

from provisioner.activation import env_files
from provisioner.envs import prefixes
from provisioner.hosts.knime import properties
from provisioner.hosts.knime.settings import PREFS, SETTINGS
from tests.support import jvm, simulated
from tests.support.in_process import answer
from tests.support.toy_env import SITE, put, toy_env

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


PACKAGES = {"numpy": "1.23.5", "pandas": "1.5.3", "Keras": "2.2.4", "h5py": "2.10.0", "py4j": "0.10", "pyarrow": "12.0"}


def knime_env(folder, name="tf2", *, packages=PACKAGES, **stack):
    """A toy env in `folder` with what KNIME's nodes need."""
    env = toy_env(folder / name, **{"profiles": ("knime-tf2",), **stack})
    for package, version in packages.items():
        put(Path(env.prefix, SITE, f"{package}-{version}.dist-info/METADATA"))
    prefixes.write(env)
    env_files.install(env)
    return env


def old_conda_env(prefix):
    """A conda env that somebody set up by hand."""
    for file in ("conda-meta/history", "lib/python3.7/site-packages/tensorflow/__init__.py", "bin/python"):
        put(prefix / file)
    return str(prefix)


def register(env, *options, **more):
    return answer("register", env.prefix, "knime", *options, **more)


KERAS_CONDA, TF2_CONDA = "kerasCondaEnvironmentDirectoryPath", "tf2CondaEnvironmentDirectoryPath"


def save(workspace, plugin, values):
    put(prefs(workspace, plugin), properties.merge(PREFS.blank, values))
