"""Turns an Activation into the text of launchers and activation scripts."""

from __future__ import annotations

import zlib

from provisioner.activation.model import CONSTRAINT_VARIABLES, CUDA_FOLDER, MOVED, XLA_MARK, Activation, xla_flag
from provisioner.activation.shells import CMD, FISH, POWERSHELL, SH, Shell, fill, quote_cmd, quote_sh
from provisioner.errors import bad_input
from provisioner.model import ACTIVE, HOME_FOLDER, WINDOWS, Variables

SCRIPT_NAME = "zz-gpuenv"  # sorts after packages' scripts, so that the env's CUDA ends up first


def launcher_file(name: str, windows: bool) -> str:
    """The path, from the prefix, of the launcher script "python" or "run"."""
    return f"{HOME_FOLDER}/{name}.{'bat' if windows else 'sh'}"


def files(activation: Activation) -> dict[str, str]:
    """Every script that starts the env, by its path from the prefix."""
    launcher = _bat_launcher if activation.windows else _sh_launcher
    texts = {launcher_file("run", activation.windows): launcher(activation, None)}
    if activation.python:
        texts[launcher_file("python", activation.windows)] = launcher(activation, activation.python)
    if activation.root_variable == "CONDA_PREFIX":
        for shell in (CMD, POWERSHELL) if activation.windows else (SH, FISH, POWERSHELL):
            for folder, text in zip(("activate.d", "deactivate.d"), _conda_scripts(activation, shell), strict=True):
                texts[f"etc/conda/{folder}/{SCRIPT_NAME}.{shell.suffix}"] = text
    return {path: _for_disk(path, text) for path, text in texts.items()}


def shell_code(activation: Activation, shell: Shell, from_packages: Variables = (), home: str = "") -> str:
    """Code that activates the env in a running shell, without conda. `home` is the value of USERPROFILE."""
    code = _lines(
        *_assignments(shell, from_packages),
        *_conda_lines(activation, shell),
        *_gpuenv_lines(activation, shell),
    )
    if shell is CMD and not home.isascii():
        code = code.replace(quote_cmd(home), "%USERPROFILE%")
    if shell is CMD and not code.isascii():
        raise bad_input(
            "bad-shell",
            "cmd would misread the letters outside ASCII in this env's paths.",
            f'Start a cmd that has the env:  gpuenv run "{activation.prefix}" -- cmd',
        )
    return code


def _for_disk(path: str, text: str) -> str:
    """The text with the line ends or the byte order mark that its shell needs."""
    if path.endswith(".bat"):
        return text.replace("\n", "\r\n")
    return f"\ufeff{text}" if path.endswith(".ps1") else text  # Windows PowerShell needs the mark to read UTF-8


def _lines(*lines: str) -> str:
    return "".join(line.rstrip("\n") + "\n" for line in lines)


def _assignments(shell: Shell, variables: Variables) -> list[str]:
    return [shell.assign.format(name=name, value=shell.quote(value)) for name, value in variables]


def _conda_lines(activation: Activation, shell: Shell) -> list[str]:
    """The lines that do what `conda activate` would do."""
    lines = [shell.unset.format(name="PYTHONHOME"), *_assignments(shell, activation.configured)]
    lines += _assignments(shell, ((ACTIVE, activation.prefix), (activation.root_variable, activation.prefix)))
    return [*lines, _put_first(activation, shell, "PATH", activation.programs)]


def _gpuenv_lines(activation: Activation, shell: Shell) -> list[str]:
    """The lines that set gpuenv's own variables. In cmd they need ACTIVE to be set."""
    lines = _assignments(shell, activation.variables)
    lines += [shell.default.format(name=name, value=shell.quote(value)) for name, value in activation.defaults]
    if activation.library_folder:
        lines.append(_put_first(activation, shell, "LD_LIBRARY_PATH", (activation.library_folder,)))
    if activation.xla_flag and shell is CMD:
        if '"' not in activation.xla_flag:  # otherwise it is left to the hook
            flag = quote_cmd(activation.xla_flag)
            if not flag.isascii():
                flag = xla_flag(f"<prefix>/{CUDA_FOLDER}", WINDOWS).replace("<prefix>", f"%{ACTIVE}:\\=/%")
            lines.append(fill("xla.bat", flag=flag))
    elif activation.xla_flag:
        lines.append(fill(f"xla.{shell.suffix}", flag=shell.quote(activation.xla_flag)))
    for name, always in CONSTRAINT_VARIABLES.items() if activation.python else ():
        values = {"caps": activation.caps, "alone": activation.caps if always else ""}
        values["before_others"] = f"{activation.caps} ".lstrip()
        lines.append(fill(f"caps.{shell.suffix}", name=name, **{key: shell.quote(v) for key, v in values.items()}))
    return lines


def _put_first(activation: Activation, shell: Shell, name: str, folders: tuple[str, ...]) -> str:
    """The code that puts these folders first in the search path `name`."""
    whole = [activation.path(folder) for folder in folders]
    if shell is CMD:
        tails = [quote_cmd(path[len(activation.prefix) :]) for path in whole]
        first = "".join(f"{_bat_prefix(activation)}{tail};" for tail in tails)
        return fill("first.bat", name=name, folders=first, length=str(sum(len(path) + 1 for path in whole)))
    words = [shell.quote(path) for path in (reversed(whole) if shell is SH else whole)]
    listed = (", " if shell is POWERSHELL else " ").join(words)
    return fill(f"first.{shell.suffix}", name=name, folders=listed, separator=activation.separator)


def _sh_launcher(activation: Activation, program: str | None) -> str:
    return fill(
        "launcher.sh",
        prefix=quote_sh(activation.prefix),
        needed=quote_sh(activation.path(program or HOME_FOLDER)),
        own_file=quote_sh(activation.path(launcher_file("python" if program else "run", windows=False))),
        complaint=_sh_moved_message(activation),
        moved=str(MOVED),
        own_script=SCRIPT_NAME,
        entering=_lines(*_conda_lines(activation, SH)),
        settings=_lines(*_gpuenv_lines(activation, SH)),
        start=f'exec {quote_sh(activation.path(program))} "$@"' if program else fill("run.sh").rstrip(),
    )


def _sh_moved_message(activation: Activation) -> str:
    """The code that tells the user that the env was moved or copied."""
    return fill("complaint.sh", prefix=quote_sh(activation.prefix)).rstrip()


def _bat_moved_check(activation: Activation, folder: str) -> str:
    """The code that stops a .bat file in this folder of the env if the env was moved or copied."""
    prefix, up = activation.prefix, "\\".join(".." for _ in folder.split("/"))
    if activation.python:
        python = activation.python.replace("/", "\\")
        comparison = fill("same-by-python.bat", up=up, python=python, prefix_in_hex=prefix.encode().hex())
    elif prefix.isascii():
        comparison = fill("same-by-file.bat", up=up, prefix=quote_cmd(prefix))
    else:  # the file names no folder but its own
        return ""
    own_folder = quote_cmd(activation.path(f"{folder}/")) if prefix.isascii() else ""
    return fill("moved.bat", own_folder=own_folder, up=up, comparison=comparison.rstrip(), moved=str(MOVED)).rstrip()


def _bat_prefix(activation: Activation) -> str:
    """The prefix as a .bat file writes it.

    A .bat file is read in the console's code page, so it can spell out only an ASCII prefix.
    """
    return quote_cmd(activation.prefix) if activation.prefix.isascii() else f"%{ACTIVE}%"


def _bat_set_active(activation: Activation, up: str) -> str:
    """The line that sets ACTIVE, from the file's own place if need be."""
    if activation.prefix.isascii():
        return _assignments(CMD, ((ACTIVE, activation.prefix),))[0]
    return f'@for %%p in ("%~dp0{up}") do @set "{ACTIVE}=%%~fp"'


def _bat_launcher(activation: Activation, program: str | None) -> str:
    needed = _bat_prefix(activation) + "\\" + (program or HOME_FOLDER).replace("/", "\\")
    return fill(
        "launcher.bat",
        in_place=_bat_moved_check(activation, HOME_FOLDER),
        mark=_bat_set_active(activation, ".."),
        prefix=_bat_prefix(activation),
        needed=needed,
        root_variable=activation.root_variable,
        own_script=SCRIPT_NAME,
        entering=_lines(
            *_assignments(CMD, activation.configured), _put_first(activation, CMD, "PATH", activation.programs)
        ),
        settings=_lines(*_gpuenv_lines(activation, CMD)),
        start=f'"{needed}" %*' if program else "%*",
    )


def _conda_scripts(activation: Activation, shell: Shell) -> tuple[str, str]:
    """The scripts for conda's activate.d and deactivate.d."""
    names = [ACTIVE, "PYTHONHOME", *(name for name, _ in activation.variables + activation.defaults)]
    names += ["LD_LIBRARY_PATH"] if activation.library_folder else []
    names += ["XLA_FLAGS", XLA_MARK] if activation.xla_flag else []
    names += CONSTRAINT_VARIABLES if activation.python else []
    key = zlib.crc32(activation.prefix.encode("utf-8", "surrogateescape"))  # stacked envs keep separate backups
    backups = {name: f"_GPUENV_{key:08X}_{name}" for name in names}
    heading = f"{'@rem' if shell is CMD else '#'} Written by gpuenv (format 1), which overwrites changes."
    mark = _bat_set_active(activation, "..\\..\\..") if shell is CMD else None
    if shell is CMD:
        in_place = _bat_moved_check(activation, "etc/conda/activate.d")
    else:
        in_place = fill(
            f"moved.{shell.suffix}", prefix=shell.quote(activation.prefix), complaint=_sh_moved_message(activation)
        )
    return (
        _lines(
            heading,
            in_place,
            *(shell.save.format(name=name, saved=saved) for name, saved in backups.items()),
            shell.unset.format(name="PYTHONHOME"),
            *([mark] if mark else _assignments(shell, ((ACTIVE, activation.prefix),))),
            *_gpuenv_lines(activation, shell),
        ),
        _lines(heading, *(shell.restore.format(name=name, saved=saved) for name, saved in backups.items())),
    )
