"""Toy envs that gpuenv's commands can find, and the real hosts that start them."""

import contextlib
import os
import subprocess
import sysconfig
import venv
from pathlib import Path

from provisioner.activation import env_files
from provisioner.envs import prefixes, registry
from tests.support import in_process, simulated
from tests.support.toy_env import SITE, build_cudnn, put, start, toy_env

LMOD_INIT = "/usr/share/lmod/lmod/init/bash"


def known_env(prefix, *, cudnn=None, ipykernel=False, **changes):
    """`cudnn` is the version that its toy cuDNN reports. It borrows ipykernel from the tests' own Python."""
    env = toy_env(prefix, **changes)
    if cudnn:
        build_cudnn(prefix / "lib", cudnn)
    if ipykernel:
        put(prefix / SITE / "borrowed.pth", sysconfig.get_path("purelib") + "\n")
    if env.stack.python is None:
        (prefix / "bin/python").unlink()
    prefixes.write(env)
    env_files.install(env)
    registry.remember(prefix)
    return env


def rscript(code, machine=None, **variables):
    """What R prints when it starts with only the system's programs on PATH."""
    environment = {"PATH": "/usr/bin:/bin", "HOME": os.environ["HOME"], "LANG": "C.UTF-8"}
    environment |= {name: str(value) for name, value in variables.items()}
    command = [*simulated(machine), "Rscript", "-"]
    done = subprocess.run(
        command, input=code, env=environment, cwd=environment["HOME"], capture_output=True, text=True, timeout=300
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


@contextlib.contextmanager
def kernel(name, **variables):
    """A manager and a client for a kernel that jupyter_client finds by name and starts."""
    from jupyter_client.manager import KernelManager

    manager = KernelManager(kernel_name=name)
    manager.start_kernel(env={**os.environ, **{key: str(value) for key, value in variables.items()}})
    client = manager.client()
    try:
        client.start_channels()
        client.wait_for_ready(timeout=120)
        yield manager, client
    finally:
        client.stop_channels()
        manager.shutdown_kernel(now=True)


def printed(client, code):
    messages = []
    reply = client.execute_interactive(code, timeout=300, output_hook=messages.append)
    assert reply["content"]["status"] == "ok", reply["content"]
    return "".join(each["content"]["text"] for each in messages if each["content"].get("name") == "stdout").strip()


def interrupted(manager, client):
    """The name of the error that ends a long cell when the user presses Stop."""
    client.execute(
        "import time\nprint('asleep', flush=True)\nfor _ in range(6000): time.sleep(0.1)", stop_on_error=False
    )
    while "asleep" not in client.get_iopub_msg(timeout=120)["content"].get("text", ""):
        pass
    manager.interrupt_kernel()
    while (reply := client.get_shell_msg(timeout=120))["msg_type"] != "execute_reply":
        pass
    return reply["content"].get("ename")


def snapshot(folder):
    """Every file and folder outside gpuenv's own, with its content."""
    found = (path for path in Path(folder).rglob("*") if ".gpuenv" not in path.parts)
    return {path: path.read_bytes() if path.is_file() else None for path in found}


def lmod(done, script, **variables):
    """Follows the printed steps in a real shell."""
    return start("bash", "-c", "\n".join([f". {LMOD_INIT}", *done["steps"][1:], script]), **variables)


def adopted(prefix):
    """Adopt a new, empty venv, and return what gpuenv printed."""
    venv.create(prefix, symlinks=True)
    return in_process.gpuenv("adopt", prefix).stdout
