"""A Lua module file for Lmod. It holds fixed values and calls nothing, so `module unload` can reverse it."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator
from pathlib import Path

from provisioner.activation import start_command
from provisioner.activation.env_files import activation_of
from provisioner.activation.model import XLA_OPTION, variables_set_by
from provisioner.activation.shells import SH
from provisioner.errors import bad_input
from provisioner.hosts import Host, Options, Wiring, own_file, short_name
from provisioner.model import WINDOWS, Env, describe
from provisioner.system.folders import home_folder


def quoted(text: str) -> str:
    """Write a text as a Lua string in ASCII."""
    escaped = re.sub(rb'[^ -~]|["\\]', lambda found: b"\\%03d" % found[0][0], text.encode("utf-8", "surrogateescape"))
    return f'"{escaped.decode()}"'


def wire(env: Env, launcher: Path, options: Options) -> Wiring:
    """Ask for a module file that sets the env's variables, and give the commands that load it."""
    if env.stack.platform == WINDOWS:
        raise bad_input("usage", "Module files are for Linux.", f"Use:  gpuenv env {env.name} --shell cmd")
    if options.output and options.output.suffix == ".lua":
        if options.name:
            raise bad_input("usage", "A .lua file's own name is the module's.", "Leave out --name.")
        path, root, module = options.output, options.output.parent, options.output.stem
    else:
        root, module = options.output or home_folder() / "modulefiles", f"gpuenv/{short_name(env, options)}"
        path = root / f"{module}.lua"
    steps = ("Load it with:", f"  module use {SH.quote(str(root))}", f"  module load {SH.quote(module)}")
    return Wiring((own_file(path, "\n".join(_lines(env, launcher)) + "\n"),), steps)


def _lines(env: Env, launcher: Path) -> Iterator[str]:
    activation = activation_of(env)
    bare = {"PATH": os.defpath}
    variables = {**variables_set_by(activation, bare), **start_command.after_package_scripts(env, bare)}
    yield "-- Written by gpuenv (format 1)."
    yield f"whatis({quoted(describe(env.stack))})"
    yield 'family("gpuenv")'
    yield f'if mode() == "load" and not isFile({quoted(str(launcher))}) then'
    yield f"    LmodError({quoted(f'gpuenv: the env at {env.prefix} is gone or damaged.')})"
    yield "end"
    yield 'local function given(name) local value = os.getenv(name); return value ~= "" and value or nil end'
    yield 'pushenv("PYTHONHOME", false)'
    for name, value in variables.items():
        if name.endswith("PATH"):
            folders = [each for each in value.split(":") if each and each not in bare.get(name, "").split(":")]
            yield from (f"prepend_path({quoted(name)}, {quoted(folder)})" for folder in reversed(folders))
        elif name == "XLA_FLAGS" and value == activation.xla_flag:
            # The user's flags stay as they are if they name a data folder, or a file of flags.
            yield 'local flags = given("XLA_FLAGS")'
            yield f'local theirs = flags and (flags:find({quoted(XLA_OPTION)}, 1, true) or not flags:find("^%s*%-"))'
            yield f'pushenv("XLA_FLAGS", theirs and flags or {quoted(value)} .. (flags and " " .. flags or ""))'
        elif name == "UV_CONSTRAINT" and value == activation.caps:  # the hook sees to PIP_CONSTRAINT when pip starts
            # Not by prepend_path, which would merge the address's slashes.
            yield 'local own = given("UV_CONSTRAINT") and " " .. given("UV_CONSTRAINT") or ""'
            yield f'pushenv("UV_CONSTRAINT", {quoted(value)} .. own:gsub(" file:%S*/gpuenv/constraints%.txt", ""))'
        elif name in dict(activation.defaults):
            yield f"pushenv({quoted(name)}, given({quoted(name)}) or {quoted(value)})"
        else:
            yield f"pushenv({quoted(name)}, {quoted(value)})"


HOST = Host("Lmod", wire, options=("name", "output"), needs_python=False)
