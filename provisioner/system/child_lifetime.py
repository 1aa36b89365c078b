"""Ties a child and its descendants to this process, so that they end with it even if it is killed outright."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
from collections.abc import Iterator, Mapping, Sequence
from typing import Any

_QUIET: dict[str, Any] = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}

if sys.platform == "win32":
    import ctypes
    from ctypes import wintypes

    _APART: dict[str, Any] = {"creationflags": subprocess.DETACHED_PROCESS | subprocess.CREATE_NEW_PROCESS_GROUP}
    _SUSPENDED = 0x4
    _EXTENDED_LIMITS = 9
    _KILL_ON_JOB_CLOSE = 0x2000

    class _Limits(ctypes.Structure):
        """JOBOBJECT_EXTENDED_LIMIT_INFORMATION, in a 64-bit process."""

        _fields_ = (("times", ctypes.c_int64 * 2), ("flags", wintypes.DWORD), ("rest", ctypes.c_byte * 124))

    @contextlib.contextmanager
    def started(arguments: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
        """The child is in a job, which Windows ends when its one handle closes. It runs only once it is in there."""
        kernel = ctypes.WinDLL("kernel32")
        kernel.CreateJobObjectW.restype = wintypes.HANDLE
        job, limits = wintypes.HANDLE(kernel.CreateJobObjectW(None, None)), _Limits(flags=_KILL_ON_JOB_CLOSE)
        try:
            kernel.SetInformationJobObject(job, _EXTENDED_LIMITS, ctypes.byref(limits), ctypes.sizeof(limits))
            child = subprocess.Popen(arguments, creationflags=_SUSPENDED, **options)
            handle = wintypes.HANDLE(int(vars(child)["_handle"]))
            kernel.AssignProcessToJobObject(job, handle)  # where a policy forbids it, the child runs untied
            ctypes.WinDLL("ntdll").NtResumeProcess(handle)
            yield child
        finally:
            kernel.CloseHandle(job)

else:
    _APART: dict[str, Any] = {"start_new_session": True}
    _WATCH = "trap '' HUP INT TERM; read line; kill -s KILL 0"

    @contextlib.contextmanager
    def started(arguments: Sequence[str], **options: Any) -> Iterator[subprocess.Popen[bytes]]:
        """The child joins the process group of a shell, which kills the group when its pipe from here closes."""
        watcher = subprocess.Popen(["/bin/sh", "-c", _WATCH], stdin=subprocess.PIPE, env={}, process_group=0, **_QUIET)
        with watcher:
            try:
                yield subprocess.Popen(arguments, process_group=watcher.pid, **options)
            finally:
                with contextlib.suppress(OSError):
                    os.killpg(watcher.pid, signal.SIGKILL)


@contextlib.contextmanager
def survivor(arguments: Sequence[str], env: Mapping[str, str]) -> Iterator[None]:
    """Run a child for the block, which lives on if this process is killed inside it.

    Only then does the child see the end of its input.
    """
    top = os.path.abspath(os.sep)  # it mustn't keep a folder in use
    with subprocess.Popen(arguments, stdin=subprocess.PIPE, env=env, cwd=top, **_APART, **_QUIET) as child:
        try:
            yield
        finally:
            child.kill()
