"""A terminal for `gpuenv setup`, PCs with KNIME on them, and tiny packages for the envs that it builds."""

import os
import pty
import re
import select
import signal
import sys
import termios
import time
from pathlib import Path

from provisioner.envs import registry
from provisioner.hosts.knime import properties
from provisioner.system.folders import envs_folder
from tests.support import environment_on, tiny
from tests.support.knime import PACKAGES, knime_env, prefs, read
from tests.support.running import PATIENCE
from tests.support.toy_env import PYTHON, SITE, put

RECENT = "configuration/.settings/org.eclipse.ui.ide.prefs"


class Terminal:
    """gpuenv on a pseudo-terminal that it controls, so that Ctrl-C and Ctrl-D are real. Use it in a `with`."""

    def __init__(self, *arguments, machine=None, env=None, columns=80):
        environment = environment_on(machine, {"NO_COLOR": "1", "TERM": "xterm", **(env or {})})
        self.text, self._seen, self._status = "", 0, None
        self._unseen, self._stream, self._columns = b"", None, columns
        self._pid, self._fd = pty.fork()
        if not self._pid:
            signal.signal(signal.SIGINT, signal.SIG_DFL)
            termios.tcsetwinsize(0, (24, columns))
            os.execve(sys.executable, [sys.executable, "-m", "provisioner", *map(str, arguments)], environment)

    def __enter__(self):
        return self

    def __exit__(self, *error):
        if self._status is None:
            os.kill(self._pid, signal.SIGKILL)
            os.waitpid(self._pid, 0)
        os.close(self._fd)

    def expect(self, words):
        while (at := self.text.find(words, self._seen)) < 0:
            assert self._read(), f"{words!r} never came:\n{self.text}"
        self._seen = at + len(words)

    def screen(self):
        """The lines that a person sees now, with those that have scrolled away."""
        import pyte

        self._stream = self._stream or pyte.ByteStream(pyte.Screen(self._columns, 1000))
        self._stream.feed(self._unseen)
        screen, self._unseen = self._stream.listener, b""
        rows = (screen.buffer[y] for y in range(max(screen.buffer, default=0) + 1))
        return "\n".join("".join(row[x].data for x in range(self._columns)).rstrip() for row in rows).rstrip()

    def see(self, pattern):
        """Wait until the screen shows this."""
        deadline = time.monotonic() + PATIENCE  # a spinner never falls silent
        while not re.search(pattern, self.screen()):
            assert self._read() and time.monotonic() < deadline, f"{pattern!r} never came:\n{self.screen()}"

    def answer(self, question, line=""):
        self.expect(question)
        self.press(f"{line}\n")

    def press(self, keys):
        os.write(self._fd, keys.encode())

    def end(self, status=0):
        while self._read():
            pass
        self._status = os.waitstatus_to_exitcode(os.waitpid(self._pid, 0)[1])
        assert self._status == status and "Traceback" not in self.text and "hit a bug" not in self.text, self.text
        return self.text

    def _read(self):
        assert select.select([self._fd], [], [], PATIENCE)[0], f"it hangs:\n{self.text}"
        try:
            more = os.read(self._fd, 1 << 16)
        except OSError:  # as Linux reports the end
            return False
        self._unseen += more
        self.text += more.decode(errors="replace").replace("\r", "")
        return bool(more)


def install_knime(folder, *recent, ini="-vmargs\n-Xmx2048m\n"):
    put(folder / "knime.ini", ini)
    if recent:
        remember(folder, *recent)
    return folder


def remember(folder, *recent):
    """Write Eclipse's list of recent workspaces."""
    values = {"RECENT_WORKSPACES": "\n".join(map(str, recent)), "RECENT_WORKSPACES_PROTOCOL": "3"}
    return put(folder / RECENT, properties.merge("eclipse.preferences.version=1\n", values))


def have_env(name, profile, **stack):
    """A toy env among the named ones, which an RTX 4060 can use."""
    keras = {"tensorflow": "2.5.3", "serves": "1.15", "variant": "tf1-compat"} if profile == "knime-keras" else {}
    stack = {"profiles": (profile,), "cudnn": "8.1.0", "python": "3.11", **keras, **stack}
    env = knime_env(envs_folder(), name, packages=PACKAGES, **stack)
    registry.remember(Path(env.prefix))
    return env


def have_cpu_envs():
    cpu = {"cuda": None, "cudnn": None, "libraries": ()}
    old = {"tensorflow": "1.15.5", "serves": None, "variant": "pypi"}
    return have_env("knime-keras-cpu", "knime-keras", **cpu, **old), have_env("knime-tf2-cpu", "knime-tf2", **cpu)


def envs_in(workspace):
    """The names of the envs that the Keras nodes and the TensorFlow 2 nodes start."""
    saved = read(prefs(workspace)) if prefs(workspace).exists() else {}
    return [Path(saved[key]).parts[-3] if key in saved else None for key in ("manualConfig", "tf2ManualConfig")]


def stock(root):
    """Add what KNIME's two envs for the CPU need, and what R's needs. Each Python is really the running one."""
    base = Path(os.path.realpath(sys.executable))
    for version in {"3.7", "3.11", "3.12"} - {PYTHON}:
        files = {f"bin/python{version}": base, "bin/python": Path(f"python{version}"), f"{SITE}/README.txt": "x"}
        files[f"lib/python{version}"] = Path(f"python{PYTHON}")
        files["bin/pyvenv.cfg" if sys.version_info < (3, 14) else "pyvenv.cfg"] = f"home = {base.parent}\n"
        tiny.conda_package(root / "conda/conda-forge", "python", f"{version}.0", files, suffix=".tar.bz2")
    tiny.conda_package(root / "conda/conda-forge", "setuptools", "59.0", {"share/setuptools.txt": "x"})
    for version in ("1.15.5", "2.17.1"):
        source = tiny.TENSORFLOW.replace("2.22.0", version)
        tiny.wheel(root, "tensorflow", version, ["numpy", "h5py"], source)
        files = tiny._distribution("tensorflow_cpu", version, ["numpy", "h5py"], source)
        files = {path.replace("_cpu/", "/"): text.replace("_cpu/", "/") for path, text in files.items()}
        (root / f"files/tensorflow_cpu-{version}-py3-none-any.whl").write_bytes(tiny._zip(files))
    for name, version in {**PACKAGES, "pillow": "9.0", "scipy": "1.0"}.items():
        tiny.wheel(root, name.lower(), version)
    tiny.wheel(root, "numpy", "1.18.5")
    tiny.wheel(root, "tf_keras", "2.17.0", source="from unittest.mock import Mock\nlayers = Mock()\n")
    tiny.index_wheels(root)
