"""A gpuenv that runs while the test watches it, and the ways to hold it still at a chosen point."""

import contextlib
import json
import os
import signal
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path
from signal import SIGINT, SIGKILL, SIGTERM

import psutil
import pytest

from provisioner.cli.main import application, main
from provisioner.operations import envs
from tests.support import tiny
from tests.support.toy_env import SITE, put

PATIENCE = 300

# Given a gate's file, it stays for as long as that exists, and so does a grandchild.
_GATE = """#!/bin/sh
[ -e "$1" ] || exit 0
(: > "$1.reached"; while [ -e "$1" ]; do sleep 0.1; done) &
wait
"""


def until(condition, patience=PATIENCE):
    deadline = time.monotonic() + patience
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)


def alive(processes):
    def lives(process):
        with contextlib.suppress(psutil.NoSuchProcess):
            return process.is_running() and process.status() != psutil.STATUS_ZOMBIE

    return list(filter(lives, processes))


class Running:
    """Use it in a `with`, which kills what is left. `before` are words that go before the command."""

    def __init__(self, *arguments, before=(), env=None):
        self._out, self._err = (tempfile.TemporaryFile() for _ in range(2))  # noqa: SIM115
        # A shell starts a background job, which pytest may be, with Ctrl-C ignored.
        command = [*before, "env", "--default-signal", sys.executable, "-m", "provisioner", *arguments, "--json"]
        self.process = psutil.Popen(
            list(map(str, command)),
            env={**os.environ, **{name: str(value) for name, value in (env or {}).items()}},
            stdin=subprocess.DEVNULL,
            stdout=self._out,
            stderr=self._err,
            start_new_session=True,
        )

    def __enter__(self):
        return self

    def __exit__(self, *error):
        if self.process.poll() is None:
            self.process.kill()
            self.process.wait()
        self._out.close()
        self._err.close()

    @property
    def progress(self):
        return os.pread(self._err.fileno(), 1 << 20, 0).decode()

    def reach(self, condition):
        until(lambda: condition() or self.process.poll() is not None)
        assert condition(), self.progress

    def answer(self, status=0, patience=PATIENCE):
        ended, said = self.process.wait(patience), os.pread(self._out.fileno(), 1 << 20, 0).decode()
        assert ended == status and "Traceback" not in self.progress, self.progress + said
        return json.loads(said) if said else None

    def stop(self, number):
        """Send the signal to gpuenv alone, and see that it ends, says why if it can, and leaves no process."""
        family = self.process.children(recursive=True)
        self.process.send_signal(number)
        if number == 9:
            self.answer(-9)
        else:
            assert self.answer(128 + number, patience=40)["error"]["code"] == "interrupted"
        until(lambda: not alive(family), patience=40)
        return family


class Gates:
    """Holds a `create` that has OPTIONS at one of STAGES, from `close` until `open`."""

    STAGES = ("solve", "conda-download", "pip-download", "link", "pip-install", "compile", "verify")
    OPTIONS = ("--conda", "gate", "--pip", "gated")
    HALF = 600_000  # of the package `gate`

    def __init__(self, server, folder):
        self._folder, self._opened = folder, threading.Event()
        gate = put(folder / "gate", _GATE, 0o755)

        def call(stage):
            return f"__import__('subprocess').run(['{gate}', '{folder / stage}'])"

        files = {"bin/.gate-post-link.sh": f"{gate} {folder}/link\n", "gatetop/noise": os.urandom(2 * self.HALF)}
        files[f"{SITE}/gate.pth"] = "".join(
            f"import sys; '{script}' in str(sys.orig_argv) and {call(stage)}\n"
            for script, stage in (("compile_share", "compile"), ("verify_env", "verify"))
        )
        tiny.conda_package(server.root / "conda/conda-forge", "gate", "1.0", files, ["python"])
        tiny.sdist(server.root, "gated", "1.0.0", f"{tiny.BACKEND}{call('pip-install')}\n")
        tiny.index_wheels(server.root)
        server.faults.append(self._hold)

    def close(self, stage):
        self._opened = threading.Event()
        put(self._folder / stage)

    def reached(self, stage):
        return (self._folder / f"{stage}.reached").exists()

    def pass_on(self, stage):
        """Open one gate, and leave the later ones closed."""
        (self._folder / stage).unlink()
        held, self._opened = self._opened, threading.Event()
        held.set()

    def open(self):
        for stage in self.STAGES:
            for name in (stage, f"{stage}.reached"):
                Path(self._folder, name).unlink(missing_ok=True)
        self._opened.set()

    def _hold(self, handler):
        whole_file = handler.command == "GET" and "Range" not in handler.headers
        for stage, part in (("solve", "repodata.json"), ("conda-download", "/gate-"), ("pip-download", "/keras-")):
            if part in handler.path and whole_file and (self._folder / stage).exists():
                if stage == "conda-download":
                    handler.send_file(handler.file.read_bytes(), cut_at=self.HALF)
                put(self._folder / f"{stage}.reached")
                self._opened.wait(PATIENCE)
                return stage == "conda-download"
        if handler.path.endswith(".tar.gz"):  # as real indexes say; without it, uv fetches an sdist each time
            return handler.reply(200, handler.file.read_bytes(), {"Cache-Control": "max-age=3600"})
        return False


def stopped_at(step, number, action, counts=lambda event, path: True):
    """Run `action` in a fork that signals itself just before its `step`th change to a file. False if it has fewer."""
    reader, writer = os.pipe()
    if pid := os.fork():
        os.close(writer)
        status = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
        stopped = bool(os.read(reader, 1))
        os.close(reader)
        assert status == ((-9 if number == 9 else 128 + number) if stopped else 0), f"status {status} at step {step}"
        return stopped

    def count(event, arguments):
        nonlocal step
        opens = event == "open" and isinstance(arguments[0], str | Path) and arguments[2] & os.O_CREAT
        changes = opens or event in ("os.rename", "os.remove", "os.rmdir", "os.mkdir", "os.symlink")
        if changes and counts(event, arguments[0]):
            step -= 1
            if step == -1:
                os.write(writer, b"x")
                os.kill(os.getpid(), number)

    status = 70
    try:
        signal.signal(signal.SIGINT, signal.default_int_handler)
        sys.dont_write_bytecode = True
        sys.addaudithook(count)
        action()
        status = 0
    except SystemExit as ended:
        status = ended.code or 0
    except KeyboardInterrupt:
        status = 130
    finally:
        os._exit(status)


SIGNALS = [pytest.param(number, id=number.name) for number in (SIGINT, SIGTERM, SIGKILL)]
IN_CI = [SIGNALS[0], SIGNALS[2], pytest.param(SIGTERM, id="SIGTERM", marks=pytest.mark.extended)]


def listed():
    return {env.name: env.ready for env in envs.list_envs()}


def command(*arguments):
    """An action for `stopped_at` that runs the command line."""
    application(arguments[0])  # imports the command once, and not in every fork

    def action():
        sys.argv = ["gpuenv", *map(str, arguments)]
        main()

    return action
