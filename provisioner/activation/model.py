"""The one description of how an env is started. Every launcher, script and hook is generated from it."""

from __future__ import annotations

import posixpath
import re
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from pathlib import PureWindowsPath
from urllib.parse import quote

from provisioner.activation import personal
from provisioner.decide.variables import CONTROL_CHARACTERS, SEARCH_PATHS, check_variables, variable_fault
from provisioner.errors import GpuenvError, bad_input
from provisioner.model import ACTIVE, HOME_FOLDER, WINDOWS, Env, Stack, Variables

LIBRARY_FOLDER = f"{HOME_FOLDER}/lib"
CUDA_FOLDER = f"{HOME_FOLDER}/cuda"
PTXAS = f"{CUDA_FOLDER}/bin/ptxas"
PLAIN_PYTHON = f"{HOME_FOLDER}/bin/python"  # a conda env's Python, under a name that R doesn't take for conda's
# The same on Windows. R puts its folder on PATH, where Python's DLL then finds the others that it needs.
PLAIN_WINDOWS_PYTHON = "Library/bin/gpuenv-python.exe"
CAPS_FILE = f"{HOME_FOLDER}/constraints.txt"
# Whether each is set even if the user hasn't. pip's would outrank pip.conf, which binds pip otherwise.
CONSTRAINT_VARIABLES = {"UV_CONSTRAINT": True, "PIP_CONSTRAINT": False}
XLA_MARK = "GPUENV_XLA_FLAG"  # the flag that gpuenv added, so that a nested start can tell it from the user's
XLA_OPTION = "--xla_gpu_cuda_data_dir"
MOVED = 125  # the exit status of a launcher whose env was moved or copied

_CONDA_WINDOWS_PATH = ("", "Library/mingw-w64/bin", "Library/usr/bin", "Library/bin", "Scripts", "bin")
_DRIVER = ("libcuda.so", "libnvidia-")


@dataclass(frozen=True)
class SharedLibrary:
    path: str
    soname: str  # "" where the file gives none
    needs: tuple[str, ...] = ()

    @property
    def file(self) -> str:
        return posixpath.basename(self.path)


@dataclass(frozen=True)
class Contents:
    """What a prefix holds. Paths have forward slashes, and are relative to it unless they lie outside."""

    venv: bool = False
    python: str | None = None
    site_packages: str | None = None
    libraries: tuple[SharedLibrary, ...] = ()  # CUDA's and what they need, best first
    cuda_files: tuple[tuple[str, str], ...] = ()  # (place in a CUDA toolkit, path)
    own_ptxas: bool = False  # whether a package has put one in bin/
    configured: Variables = ()  # by `conda env config vars`
    has_caps: bool = False
    ascii_cuda_folder: str | None = None  # on Windows, what XLA is given for a CUDA_FOLDER with other letters


@dataclass(frozen=True)
class Activation:
    """How an env is started: the folders, variables, links and preloaded libraries that it needs.

    Paths are relative to the prefix, with forward slashes; `path` makes them absolute.
    """

    platform: str
    prefix: str
    python: str | None
    site_packages: str | None
    root_variable: str  # CONDA_PREFIX or VIRTUAL_ENV
    programs: tuple[str, ...]  # first on PATH
    hook_programs: tuple[str, ...]  # the folders that the framework itself needs there
    library_folder: str | None  # first on LD_LIBRARY_PATH
    configured: Variables  # conda's activation sets these by itself
    variables: Variables
    defaults: Variables  # for variables that are unset or empty
    xla_flag: str | None
    preload: tuple[str, ...]  # each after those that it needs
    links: tuple[tuple[str, str], ...]  # (link, target); copies on Windows
    caps: str  # the address of the env's constraints file, or "" if it has none
    keeps_user_site: bool
    personal: tuple[str, ...]  # the steps from an account's home folder to its own packages for this env
    modules: tuple[str, ...]  # the imports that the hook waits for

    @property
    def windows(self) -> bool:
        return self.platform == WINDOWS

    @property
    def separator(self) -> str:
        return ";" if self.windows else ":"

    def path(self, relative: str) -> str:
        whole = relative if is_outside(relative) else f"{self.prefix}/{relative}" if relative else self.prefix
        return whole.replace("/", "\\") if self.windows else whole


def is_outside(path: str) -> bool:
    """Whether one of Contents' paths is absolute, and so lies outside the env.

    An adopted env may take CUDA from its base Python or the user's site.
    """
    return bool(PureWindowsPath(path).root)


def build_activation(env: Env, contents: Contents) -> Activation:
    """Decide how an env is started, from its stack and from what its folder holds."""
    stack, windows = env.stack, env.stack.platform == WINDOWS
    check_prefix(env.prefix, stack.platform)
    check_variables(stack.variables, stack.platform)
    libraries = _distinct(contents.libraries) if stack.cuda else {}
    tools = [(f"{CUDA_FOLDER}/{place}", path) for place, path in contents.cuda_files] if stack.cuda else []
    needed = [f"{CUDA_FOLDER}/bin"] if any(link.startswith(PTXAS) for link, _ in tools) else []
    links = list(tools)
    if windows:
        own = ("Scripts",) if contents.venv else _CONDA_WINDOWS_PATH
        needed += [posixpath.dirname(library.path) for library in libraries.values()]
        needed += () if contents.venv else own
    else:
        own = ("bin",)
        links += [(f"{LIBRARY_FOLDER}/{name}", library.path) for name, library in libraries.items()]
        # A folder that activate.d added to PATH would outlive `conda activate OTHER`, so ptxas goes in bin/.
        links += [("bin/ptxas", PTXAS)] if needed and not contents.own_ptxas else []
        links += [(PLAIN_PYTHON, contents.python)] if contents.python and not contents.venv else []
    # An adopted env may need its `pip install --user` packages. So may the user's own Python, in an env without one.
    keeps_user_site = env.adopted or not contents.python
    variables = {**({} if keeps_user_site else {"PYTHONNOUSERSITE": "1"}), **dict(stack.variables)}
    cuda_folder = contents.ascii_cuda_folder or f"{env.prefix}/{CUDA_FOLDER}"
    return Activation(
        platform=stack.platform,
        prefix=env.prefix,
        python=contents.python,
        site_packages=contents.site_packages,
        root_variable="VIRTUAL_ENV" if contents.venv else "CONDA_PREFIX",
        programs=tuple(folder for folder in dict.fromkeys((*own, *needed)) if not is_outside(folder)),
        hook_programs=tuple(dict.fromkeys(needed)),
        library_folder=LIBRARY_FOLDER if stack.cuda and not windows else None,
        configured=tuple(pair for pair in contents.configured if not variable_fault(*pair, stack.platform)),
        variables=tuple(variables.items()),
        defaults=gpu_defaults(stack),
        xla_flag=xla_flag(cuda_folder, stack.platform) if tools else None,
        preload=_preload(stack, libraries) if stack.cuda else (),
        links=tuple(links),
        caps=file_address(f"{env.prefix}/{CAPS_FILE}", stack.platform) if contents.has_caps else "",
        keeps_user_site=keeps_user_site,
        personal=personal.place(env),
        modules=tuple(name for each in stack.frameworks or (stack.framework,) for name in each.modules),
    )


def gpu_defaults(stack: Stack) -> Variables:
    """The variables that an env for the GPU sets unless the user has."""
    own = (pair for each in stack.frameworks or (stack.framework,) for pair in each.defaults)
    return (*own, ("CUDA_CACHE_MAXSIZE", str(2**32 - 1))) if stack.cuda else ()


def variables_set_by(activation: Activation, environment: Mapping[str, str]) -> dict[str, str]:
    """The variables that a launcher started in `environment` sets, short of packages' own scripts."""
    new = {activation.root_variable: activation.prefix, ACTIVE: activation.prefix}
    new.update(activation.configured + activation.variables)
    for name, value in activation.defaults:
        new[name] = new.get(name, environment.get(name)) or value
    libraries = (activation.library_folder,) if activation.library_folder else ()
    for name, folders in zip(SEARCH_PATHS, (activation.programs, libraries), strict=True):
        if first := [activation.path(folder) for folder in folders]:
            rest = [entry for entry in environment.get(name, "").split(activation.separator) if entry not in first]
            new[name] = activation.separator.join(first if rest == [""] else first + rest)
    if activation.xla_flag:
        flags = f" {new.get('XLA_FLAGS', environment.get('XLA_FLAGS', ''))} "
        if earlier := environment.get(XLA_MARK):
            flags = flags.replace(f" {earlier} ", " ", 1)
        flags = flags.strip(" \t\r\n")
        # A value that doesn't start with a dash is, to XLA, the name of a file of flags.
        if XLA_OPTION not in flags and flags[:1] in ("", "-"):
            flags = f"{activation.xla_flag} {flags}" if flags else activation.xla_flag
        new.update({"XLA_FLAGS": flags, XLA_MARK: activation.xla_flag})
    for name, always in CONSTRAINT_VARIABLES.items() if activation.python else ():
        value = new.get(name, environment.get(name, ""))
        if value or (always and activation.caps):
            own = [word for word in value.split(" ") if not re.fullmatch(f"file:.*/{CAPS_FILE}", word)]
            new[name] = " ".join(filter(None, (activation.caps, *own)))
    return new


def file_address(path: str, platform: str) -> str:
    """A path as a file: address of one ASCII word, since pip and uv split their lists of files at spaces."""
    if platform == WINDOWS:
        path = path.replace("\\", "/")
        path = path[2:] if path.startswith("//") else f"/{path}"  # a share's server is the address's host
    return "file://" + quote(path, safe="/:", errors="surrogateescape")


def xla_flag(folder: str, platform: str) -> str:
    """The flag that tells XLA where its CUDA folder is.

    XLA splits at white space, unless the value is in single quotes (literal) or double ones (with escapes).
    """
    if platform == WINDOWS:
        folder = folder.replace("\\", "/")
    elif not re.search(r"""[\s'"]""", folder):
        return f"{XLA_OPTION}={folder}"
    if "'" not in folder:
        return f"{XLA_OPTION}='{folder}'"
    escaped = re.sub(r'([\\"])', r"\\\1", folder)
    return f'{XLA_OPTION}="{escaped}"'


def check_prefix(prefix: str, platform: str) -> None:
    """Refuse a folder that can't be named in a search path or a script."""
    if CONTROL_CHARACTERS.search(prefix):
        raise _bad_prefix(prefix, "a line break or another control character")
    if platform == WINDOWS:
        found = re.search(r'[;"<>|?*]', prefix)
    else:  # the loader splits LD_LIBRARY_PATH at both separators, and expands these tokens in it
        found = re.search(r"[:;]|\$(ORIGIN|LIB|PLATFORM)(?![A-Za-z0-9_])|\$\{(ORIGIN|LIB|PLATFORM)\}", prefix)
    if found:
        raise _bad_prefix(prefix, f"{found[0]!r}, which has a meaning of its own where programs look for libraries")


def _bad_prefix(prefix: str, holds: str) -> GpuenvError:
    return bad_input(
        "bad-prefix",
        f"An env can't live in {prefix!r}: the path holds {holds}.",
        "Choose another folder with --prefix.",
    )


def _distinct(libraries: Iterable[SharedLibrary]) -> dict[str, SharedLibrary]:
    """The best library for each name that a program may ask for. The driver is never the env's to supply."""
    found: dict[str, SharedLibrary] = {}
    for library in libraries:
        if not library.file.startswith(_DRIVER):
            found.setdefault(library.file, library)
    return found


def _family(file: str) -> str:
    """A library's name without its affixes: "cudnn" for libcudnn.so.8 and for cudnn64_8.dll."""
    return re.sub(r"^lib|(64_.*|\.so.*|\.dll)$", "", file)


def _is_preloaded(family: str) -> bool:
    from provisioner.catalog.load import load_libraries  # most commands that import this module don't need it

    return any(
        family.startswith(row.name) if row.preload == "with-parts" else row.preload == "alone" and family == row.name
        for row in load_libraries().values()
    )


def _preload(stack: Stack, libraries: Mapping[str, SharedLibrary]) -> tuple[str, ...]:
    """The paths that the hook loads: the stack's libraries, and those that TensorFlow and cuDNN open later by name."""
    asked = {_family(library.file): library.file for library in stack.libraries}
    order: list[str] = []
    usable: dict[str, bool] = {}

    def visit(name: str) -> bool:
        if name not in usable:
            usable[name] = not name.startswith(_DRIVER)
            if name in libraries:
                usable[name] = False not in [visit(need) for need in libraries[name].needs]
                order.extend([libraries[name].path] if usable[name] else [])
        return usable[name]

    for name in asked.values():
        if name in libraries:
            visit(name)
        else:  # the hook then says that it is missing
            order.append(f"{'Library/bin' if stack.platform == WINDOWS else 'lib'}/{name}")
    if stack.platform == WINDOWS:  # the rest are found through PATH
        return tuple(order)
    cudnn_suffix = asked.get("cudnn", "").removeprefix("libcudnn")
    for name, library in libraries.items():
        family = _family(name)
        other_cudnn = family.startswith("cudnn") and not name.endswith(cudnn_suffix)
        if name == library.soname and _is_preloaded(family) and family not in asked and not other_cudnn:
            visit(name)
    return tuple(order)
