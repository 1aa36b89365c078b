"""Jupyter: a kernel for the env's own Python, or another party's kernel started with the env's libraries."""

from __future__ import annotations

import json
import os
import re
import sys
from collections.abc import Iterator, Mapping
from pathlib import Path
from typing import Any

from provisioner.activation.env_files import command_launcher
from provisioner.errors import GpuenvError, bad_input
from provisioner.hosts import Edit, Host, Options, Trial, Wiring, folders, launcher_trials, own_file, short_name
from provisioner.hosts.edits import transaction
from provisioner.hosts.edits.syntax import Syntax, values_in
from provisioner.model import HOME_FOLDER, WINDOWS, Env, describe
from provisioner.system import process

_MARK = "gpuenv"  # in a kernel's metadata
_HAS_IPYKERNEL = "import importlib.util as u; print(u.find_spec('ipykernel') is not None)"
_FINDS_PROGRAM = "import shutil, sys; shutil.which(sys.argv[1]) or sys.exit(sys.argv[1] + ' is gone')"
_WRAPPER = re.compile(rf".*[\\/]{HOME_FOLDER}[\\/]run\.(sh|exe|bat)")


def _object(text: str) -> dict[str, Any]:
    try:
        spec = json.loads(text)
    except RecursionError:
        spec = None
    if not isinstance(spec, dict):
        raise ValueError("it isn't a JSON object")
    return spec


def _put(text: str, key: str, value: str | None) -> str:
    spec = _object(text)
    if value is None:
        del spec[key]
    else:
        spec[key] = json.loads(value)
    return _dumps(spec)


def _dumps(spec: dict[str, Any]) -> str:
    return json.dumps(spec, indent=1) + "\n"


JSON = Syntax("json", lambda text: {key: json.dumps(value) for key, value in _object(text).items()}, _put, blank="{}")


def wire(env: Env, launcher: Path, options: Options) -> Wiring:
    """Ask for a new kernel for the env; or, with --wrap, for an installed kernel to get its libraries."""
    if found := re.search(r"\{(connection_file|prefix|resource_dir)\}", env.prefix):
        message = f"Jupyter would replace the {found[0]} in {env.prefix}."
        raise bad_input("bad-prefix", message, "Make the env in another folder, with --prefix.")
    if options.wrap is not None:
        return _wrap(env, options.wrap, options)
    _check_ipykernel(env, launcher)
    spec = {
        "argv": [str(launcher), "-m", "ipykernel_launcher", "-f", "{connection_file}"],
        "display_name": f"{options.name or env.name} ({describe(env.stack)})",
        "language": "python",
    }
    return _new_kernel(env, spec, options)


def _check_ipykernel(env: Env, launcher: Path) -> None:
    if not env.stack.python:
        raise bad_input(
            "no-python",
            f"The env {env.name} holds only CUDA's libraries, so it has no kernel of its own.",
            f"Give them to an installed kernel:  gpuenv register {env.name} jupyter --wrap KERNEL",
        )
    # The user's PYTHONPATH may not be the server's.
    environment = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    result = process.run([launcher, "-c", _HAS_IPYKERNEL], env=environment, cwd=launcher.parent, timeout=120)
    if not result.ok:
        message = " ".join((f"The Python of {env.name} doesn't start.", *result.tail(3)))
        raise GpuenvError("env-missing", message, f"Check it:  gpuenv verify {env.name}")
    if result.stdout.split()[-1:] != ["True"]:
        raise bad_input(
            "ipykernel-missing",
            f"The env {env.name} lacks ipykernel, which Jupyter needs to start it.",
            f"Add it:  gpuenv run {env.name} -- python -m pip install ipykernel\nFor a new env, use --for jupyter.",
        )


def _new_kernel(env: Env, spec: dict[str, Any], options: Options) -> Wiring:
    name = short_name(env, options).lower()
    folder = (options.output or folders.user_kernels()) / name
    other = None if options.output else folders.kernels().get(name)
    if other and other != folder and not _is_ours(other):  # one of the two would hide the other
        raise bad_input("file-in-use", f"There is a kernel called {name} in {other}.", "Choose another --name.")
    metadata = spec.get("metadata")
    spec["metadata"] = {**(metadata if isinstance(metadata, dict) else {}), _MARK: {"format": 1, "prefix": env.prefix}}
    step = f"In Jupyter, reload the page and choose the kernel '{spec['display_name']}'."
    return Wiring((own_file(folder / "kernel.json", _dumps(spec)),), (step,), interpreter=Path(spec["argv"][0]))


def _is_ours(folder: Path) -> bool:
    try:
        return _MARK in _spec(folder)["metadata"]
    except (GpuenvError, KeyError, TypeError):
        return False


def _wrap(env: Env, kernel: str, options: Options) -> Wiring:
    """Start an installed kernel through the env's launcher.

    It is changed in place, so that notebooks that name it get the libraries. With --name or --output, it is copied.
    """
    folder = _find(kernel)
    spec = _spec(folder)
    windows = env.stack.platform == WINDOWS
    wrapper = command_launcher(env)
    wrapper = wrapper.with_suffix(".exe") if windows and env.stack.python else wrapper
    argv = spec["argv"]
    if _WRAPPER.fullmatch(argv[0]) and argv[1:]:
        argv = argv[1:]
    if re.fullmatch(r"python(3(\.\d+)?)?", argv[0]):  # to Jupyter, in first place, this means its own Python
        if windows:
            message = f"{folder / 'kernel.json'} starts whichever Python runs Jupyter, which a wrapper can't know."
            raise bad_input("bad-kernel", message, 'Put the full path of python.exe first in its "argv".')
        argv = ["{prefix}/bin/python3", *argv[1:]]
    argv = [str(wrapper), *argv]
    if options.name or options.output:
        spec["argv"] = [word.replace("{resource_dir}", str(folder)) for word in argv]
        spec["display_name"] = f"{spec.get('display_name', folder.name)} ({env.name})"
        return _new_kernel(env, spec, options)
    if not os.access(folder, os.W_OK):
        hint = f"Wrap a copy of your own: add  --name {folder.name}-gpu"
        raise GpuenvError("settings-read-only", f"Can't change the kernel in {folder}: it is read-only.", hint)
    edit = Edit(folder / "kernel.json", JSON, {"argv": json.dumps(argv)})
    return Wiring((edit,), (f"Restart any running {folder.name} kernel.",), interpreter=wrapper)


def _find(kernel: str) -> Path:
    installed = folders.kernels()
    if kernel.lower() in installed:
        return installed[kernel.lower()]
    if kernel and os.path.isfile(os.path.join(kernel, "kernel.json")):
        return Path(os.path.abspath(kernel))
    known = f"These were found: {', '.join(sorted(installed))}. " if installed else ""
    hint = f"{known}You can also give the folder that `jupyter kernelspec list` shows."
    raise bad_input("no-such-kernel", f"There is no Jupyter kernel {kernel!r}.", hint)


def _spec(folder: Path) -> dict[str, Any]:
    path = folder / "kernel.json"
    with transaction.file_errors(path):
        spec = {key: json.loads(value) for key, value in values_in(transaction.read(path), JSON).items()}
        argv = spec.get("argv")
        if not (isinstance(argv, list) and argv and all(isinstance(word, str) for word in argv)):
            raise ValueError('its "argv" isn\'t a command')
    return spec


def trials(env: Env, values: Mapping[str, str]) -> Iterator[Trial]:
    """Start the launcher, and then import ipykernel as the kernel would. Any other kernel is only looked for."""
    yield from launcher_trials(env, values)
    argv = _object(values[""]).get("argv") if "" in values else json.loads(values["argv"])
    if not (isinstance(argv, list) and argv[1:] and all(isinstance(word, str) for word in argv)):
        raise ValueError('its "argv" isn\'t a command')
    if argv[0].endswith(".bat") or "{" in argv[1]:  # cmd would misread the code, and only Jupyter can fill that in
        return
    wrapped = bool(_WRAPPER.fullmatch(argv[0]))
    if "ipykernel_launcher" in argv[2:]:
        command = (*argv[: argv.index("ipykernel_launcher", 2) - 1], "-c", "import ipykernel.kernelapp")
        yield Trial(command, theirs=True) if wrapped else Trial(command, package="ipykernel")
    elif wrapped:
        yield Trial((argv[0], sys.executable, "-I", "-c", _FINDS_PROGRAM, argv[1]), theirs=True)


HOST = Host("Jupyter", wire, options=("name", "wrap", "output"), syntaxes=(JSON,), needs_python=False, trials=trials)
