"""Runs the command line inside the test's own process, which is many times quicker than starting it.

`gpuenv` and `answer` take and return what those of `tests.support` do. Use those where the process is the point:
signals, terminals, pipes, a console's encoding, start-up, and `gpuenv run`, which replaces its process.
"""

import contextlib
import gc
import io
import json
import os
import signal
import subprocess
import sys
from unittest import mock

from provisioner.cli.main import main
from provisioner.system import datafiles, process
from tests.support import MACHINES, environment_on, json_of, without_bug

WORKING_MACHINES = [name for name, facts in MACHINES.items() if not {"cuda_error", "nvml_error"} & set(facts)]


def gpuenv(*arguments, machine=None, driver=False, env=None, input="", cwd=".", text=True):
    """Run the command line. `env` adds to the environment.

    `machine` names one of WORKING_MACHINES, whose cards gpuenv then detects. That needs no compiler, but programs
    that gpuenv starts, such as an env's Python, see no card. With `driver` they do: it is the simulated driver
    that answers, on any of MACHINES, so such a test belongs in a tier that has a compiler.
    """
    words = ["gpuenv", *map(str, arguments)]
    stdin = _stream(input.encode() if isinstance(input, str) else input)
    stdout, stderr = _stream(), _stream()
    with (
        mock.patch.dict(os.environ, environment_on(machine if driver else None, env)),
        mock.patch.multiple(sys, argv=words, stdin=stdin, stdout=stdout, stderr=stderr),
        mock.patch("os.execve", side_effect=AssertionError("this command needs tests.support.gpuenv")),
        # main() tunes the collector and takes the signals, as the owner of a process may. Here pytest owns it.
        mock.patch.multiple(gc, freeze=mock.DEFAULT, set_threshold=mock.DEFAULT),
        mock.patch.object(signal, "signal"),
        detecting(machine) if machine and not driver else contextlib.nullcontext(),
        contextlib.chdir(cwd),
    ):
        try:
            main()
        except SystemExit as end:
            status = int(end.code)
    printed = [stream.buffer.getvalue() for stream in (stdout, stderr)]
    return without_bug(subprocess.CompletedProcess(words, status, *(map(bytes.decode, printed) if text else printed)))


def answer(*arguments, status=0, **options):
    """The JSON that a command prints, which must end with this exit status."""
    return json_of(gpuenv(*arguments, "--json", **options), status)


def detecting(machine):
    """A context in which the driver's probe isn't started, and answers as it would on this simulated machine."""
    assert machine in WORKING_MACHINES and "CUDA_VISIBLE_DEVICES" not in os.environ, "this needs the simulated driver"
    facts, real_run = MACHINES[machine], process.run
    gpus = [
        {"name": name, "capability": [*map(int, capability.split("."))], "bytes": int(mib) << 20, "uuid": str(index)}
        for index, (name, capability, mib) in enumerate(gpu.split("|") for gpu in facts["gpus"])
    ]
    major, minor = map(int, facts["cuda"].split("."))
    said = {"status": 0, "driver": facts["driver"], "cuda": major * 1000 + minor * 10, "gpus": gpus}
    lines = "".join(json.dumps({"library": library, **said}) + "\n" for library in ("nvml", "cuda"))

    def run(command, **options):
        return process.Result(0, lines, "") if datafiles.probe("driver") in command else real_run(command, **options)

    return mock.patch.object(process, "run", run)


def _stream(content=b""):
    return io.TextIOWrapper(io.BytesIO(content), encoding="utf-8", write_through=True)
