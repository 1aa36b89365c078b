"""Makes an env's .exe launchers. Unlike a .bat file, they pass every argument on as it is, from any folder.

Each is the small program that pip puts in front of every script, then a line that names the env's Python, then a
zip file for that Python to run.
"""

from __future__ import annotations

import io

from provisioner.activation.hook import shared_functions
from provisioner.activation.launchers import SCRIPT_NAME
from provisioner.activation.model import MOVED, PLAIN_WINDOWS_PYTHON, Activation
from provisioner.activation.shells import fill
from provisioner.model import ACTIVE, HOME_FOLDER


def files(activation: Activation, stub: bytes) -> dict[str, bytes]:
    """The content of each launcher, by its path from the prefix. `stub` is distlib's t64.exe."""
    assert activation.python
    # -I and -S keep PYTHONHOME, PYTHONPATH and .pth files from the go-between, and leave them for the real Python.
    python = activation.python.replace("/", "\\") + " -I -S"
    programs = {f"{HOME_FOLDER}/python.exe": activation.python, f"{HOME_FOLDER}/run.exe": None}
    if activation.root_variable == "CONDA_PREFIX":
        programs[PLAIN_WINDOWS_PYTHON] = activation.python
    built = {}
    for path, program in programs.items():
        depth = path.count("/")
        built[path] = executable(stub, "..\\" * (depth - 1) + python, starter(activation, program, depth).encode())
    return built


def executable(stub: bytes, python: str, source: bytes) -> bytes:
    """Make an .exe that runs `source`, for a folder just below the prefix.

    `python` is a path from the prefix, and any options.
    """
    import zipfile

    archive = io.BytesIO()
    with zipfile.ZipFile(archive, "w") as writer:
        writer.writestr(zipfile.ZipInfo("__main__.py"), source)  # with a fixed date
    return stub + f"#!<launcher_dir>\\..\\{python}\n".encode() + archive.getvalue()


def starter(activation: Activation, program: str | None, depth: int = 1) -> str:
    """The Python source that starts `program`, or with None, the command in its arguments.

    `depth` is the number of folders between the prefix and the launcher.
    """
    roots = dict.fromkeys((activation.root_variable, ACTIVE), activation.prefix)
    return fill(
        "starter.py.in",
        prefix=ascii(activation.prefix),
        program=ascii(program and activation.path(program)),
        programs=ascii([activation.path(folder) for folder in activation.programs]),
        variables=ascii(roots | dict(activation.configured + activation.variables)),
        defaults=ascii(dict(activation.defaults)),
        xla_flag=ascii(activation.xla_flag),
        caps=ascii(activation.caps),
        functions=shared_functions(),
        depth=str(depth),
        moved=str(MOVED),
        own_script=ascii(f"{SCRIPT_NAME}.bat"),
    )


def stub() -> bytes:
    """The program that pip puts in front of a script."""
    from importlib import resources

    return resources.files("distlib").joinpath("t64.exe").read_bytes()
