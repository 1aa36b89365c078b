"""The one place that starts child processes, and sees to it that they end."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from provisioner.errors import GpuenvError
from provisioner.system import child_lifetime

_running: set[subprocess.Popen[bytes]] = set()
_PIPE_GRACE = 5.0  # a grandchild may hold a pipe open after the child has gone


@dataclass(frozen=True)
class Result:
    """How a child process ended, and what it printed."""

    status: int  # negative for a signal
    stdout: str
    stderr: str
    timed_out: bool = False

    @property
    def ok(self) -> bool:
        return self.status == 0 and not self.timed_out

    def tail(self, lines: int = 15) -> tuple[str, ...]:
        """The last things that the child said."""
        said = [line.rstrip() for line in f"{self.stdout}\n{self.stderr}".splitlines() if line.strip()]
        return tuple(said[-lines:])


def run(
    command: Sequence[str | os.PathLike[str]],
    *,
    env: Mapping[str, str] | None = None,
    cwd: str | os.PathLike[str] | None = None,
    timeout: float | None = None,
    on_line: Callable[[str], None] | None = None,
    worth_waiting: Callable[[], bool] = lambda: False,
) -> Result:
    """Run `command` with no shell and no stdin. However this call or this process ends, its descendants end too.

    Each time `timeout` passes, `worth_waiting` may grant it once more.
    """
    arguments = [os.fspath(part) for part in command]
    out: list[str] = []
    err: list[str] = []
    timed_out = False
    pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE}
    with contextlib.ExitStack() as cleanup:
        try:
            child = cleanup.enter_context(child_lifetime.started(arguments, env=env, cwd=cwd, **pipes))
        except OSError as error:
            raise GpuenvError(
                "cannot-start",
                f"Can't start {arguments[0]}: {error.strerror or error}.",
                "Check that the file exists and that you may run it.",
            ) from error
        cleanup.callback(_running.discard, child)
        cleanup.callback(_end, child)
        _running.add(child)
        readers = [
            threading.Thread(target=_read, args=(pipe, lines, on_line), daemon=True)
            for pipe, lines in ((child.stdout, out), (child.stderr, err))
        ]
        for reader in readers:
            reader.start()
        readers[0].join(min(timeout or 0, 0.5))  # a quick child's end is seen at once; a timed wait only polls
        while child.returncode is None and not timed_out:
            try:
                child.wait(timeout)
            except subprocess.TimeoutExpired:
                timed_out = not worth_waiting() and child.poll() is None
    for reader in readers:
        reader.join(1.0 if timed_out else _PIPE_GRACE)
    return Result(-9 if child.returncode is None else child.returncode, "".join(out), "".join(err), timed_out)


def own_python(*arguments: str | Path) -> tuple[list[str], dict[str, str]]:
    """The command and the environment for a child that runs gpuenv's own code."""
    if sys.flags.isolated:  # a gpuenv with its own Python, on a PC whose PYTHONHOME may name another
        return [sys.executable, "-I", *map(str, arguments)], dict(os.environ)
    path = os.pathsep.join(filter(None, (str(Path(__file__).parents[2]), os.environ.get("PYTHONPATH"))))
    return [sys.executable, "-P", *map(str, arguments)], {**os.environ, "PYTHONPATH": path}


def end_all() -> None:
    """End the children that other threads are waiting for."""
    for child in list(_running):
        _end(child)


def _read(pipe: IO[bytes], lines: list[str], on_line: Callable[[str], None] | None) -> None:
    with pipe:
        for raw in pipe:
            line = raw.decode("utf-8", "replace").replace("\r\n", "\n")
            lines.append(line)
            if on_line:
                on_line(line.rstrip("\n"))


def _end(child: subprocess.Popen[bytes]) -> None:
    """Kill a child and its descendants."""
    if child.poll() is not None:
        return
    import psutil

    descendants: list[psutil.Process] = []
    with contextlib.suppress(psutil.Error, OSError):
        descendants = psutil.Process(child.pid).children(recursive=True)
    child.kill()
    for process in descendants:
        with contextlib.suppress(psutil.Error):
            process.kill()
    with contextlib.suppress(subprocess.TimeoutExpired):  # a process stuck in the driver can't be killed
        child.wait(2)
