"""Reads a spec, the YAML file that says what an env holds and which machines it is for."""

from __future__ import annotations

import contextlib
import difflib
import os
import re
import unicodedata
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path

from provisioner.decide.request import (
    Request,
    channel_name,
    conda_spec,
    constraint,
    is_address,
    matching,
    package_name,
    pip_requirement,
)
from provisioner.decide.several_envs import full_name
from provisioner.decide.variables import check_variables
from provisioner.errors import Exit, GpuenvError, bad_input
from provisioner.model import LINUX, Finding, Variables
from provisioner.project import requirements_txt
from provisioner.project.lines import CODE, Line, refusal
from provisioner.project.requirements_txt import Includes
from provisioner.system import documents, yaml_file
from provisioner.system.yaml_file import Items, Node, Table, Text

NEWEST_FORMAT = 2  # only a spec with `envs` or `torch` needs it
VERSIONS = ("tensorflow", "torch", "python", "cuda", "cudnn")
CHOICES = (*VERSIONS, "keras", "as_of")
_LISTS = ("conda", "pip", "constraints", "channels")
ENV_KEYS = (*CHOICES, "compat", "build", "for", "cpu", *_LISTS, "variables")
KEYS = ("format", "name", *ENV_KEYS, "envs", "machines")
MACHINE_KEYS = ("name", "file", "platform", "gpu", "driver", "glibc", "avx", "avx2", "wsl")
_MEANT = {
    "tf": "tensorflow",
    "pytorch": "torch",
    "env": "variables",
    "profile": "for",
    "profiles": "for",
    "pcs": "machines",
}
_MEANT |= {"hosts": "machines", "packages": "conda", "os": "platform", "card": "gpu", "path": "file"}
_MEANT |= {"environments": "envs"}
_KEY_FOR = {"--tf": "tensorflow", "--python": "python", "--cuda": "cuda", "--cudnn": "cudnn"}


@dataclass(frozen=True)
class MachineEntry:
    """A machine as the spec gives it. What is stated outranks what its file says."""

    name: str | None = None
    file: str | None = None
    platform: str | None = None
    gpu: tuple[str, ...] | None = None
    driver: str | None = None
    glibc: str | None = None
    avx: bool | None = None
    wsl: bool | None = None
    avx2: bool | None = None
    lines: dict[str, int] = field(default_factory=dict, compare=False)  # by key; "" is the entry's own


@dataclass(frozen=True)
class Spec:
    """The content of a spec or of a project's file."""

    name: str | None
    request: Request
    machines: tuple[MachineEntry, ...] = ()
    findings: tuple[Finding, ...] = ()
    has_lines: bool = False  # all but gpuenv's specs; a version that doesn't fit TensorFlow is replaced, not refused
    lines: dict[str, int] = field(default_factory=dict, compare=False)  # each key's line number
    environment_lines: tuple[Line, ...] = ()  # what a project's file asks for; they stand in for most of `request`
    exported: bool = False  # it has the `prefix` that `conda env export` writes
    is_project: bool = False  # it is neither a spec nor an environment.yml that gpuenv wrote
    frozen: bool = False  # it lists all that some env held
    extras: tuple[str, ...] = ()  # the optional groups that it offers
    more_extras: bool = False  # its setup.py may work out others
    own_package: str = ""  # the address of the project itself, which gets the chosen extras if a line installs it
    named_after_folder: bool = False
    envs: dict[str, Spec] = field(default_factory=dict)  # by key; each has its full name and its whole request


class NodeReader:
    """Takes values out of one file's nodes. Each error names the line."""

    def __init__(self, source: str) -> None:
        self.source = source

    def problem(self, node: Node, what: str, hint: str) -> GpuenvError:
        return yaml_file.problem(CODE, self.source, node.line, what, hint)

    @contextlib.contextmanager
    def at(self, line: int) -> Iterator[None]:
        """Puts the place in front of any complaint about a value."""
        try:
            yield
        except GpuenvError as error:
            if error.status != Exit.USAGE:
                raise
            hint = re.sub("use (--\\w+) instead", lambda found: f"use the key `{_KEY_FOR[found[1]]}`", error.hint)
            hint = re.sub(r"(?<![\w-])--(gpu|driver|platform|for|keras) ", r"\1: ", hint).replace("--as-of ", "as_of: ")
            raise yaml_file.problem(error.code, self.source, line, error.message, hint) from None

    def table(self, node: Node, keys: Sequence[str]) -> dict[str, Node]:
        """Check the table's keys, and return those that have a value."""
        if not isinstance(node, Table):
            raise self.problem(node, "lines of `key: value` belong here.", f"The keys are {', '.join(keys)}.")
        for key in node:
            if key not in keys:
                raise self.problem(key, f"there is no key `{key[:60]}`.", nearest_key(key, keys))
        return {key: value for key, value in node.items() if not is_null(value)}

    def text(self, node: Node, key: str) -> Text:
        if not isinstance(node, Text):
            raise self.problem(node, f"`{key}` takes one value here.", "If it holds a colon, put it in quotes.")
        return node

    def texts(self, node: Node | None, key: str, check: Callable[[str], object] = str) -> tuple[str, ...]:
        """Return a list of texts, each passed through `check`. One value counts as a list of one."""
        if isinstance(node, Table):
            raise self.problem(node, f"`{key}` takes a list.", f"Write it as `{key}: [first, second]`.")
        found = [self.text(item, key) for item in items(node)]
        for item in found:
            with self.at(item.line):
                check(item)
        return tuple(item.strip() for item in found)

    def flag(self, node: Node, key: str) -> bool:
        word = self.text(node, key).lower()
        if word not in ("true", "yes", "on", "false", "no", "off"):
            raise self.problem(node, f"`{key}` is either true or false.", f"Write `{key}: true`, or leave it out.")
        return word in ("true", "yes", "on")

    def variables(self, node: Node | None) -> Variables:
        if node is None or is_null(node):
            return ()
        if not isinstance(node, Table):
            raise self.problem(node, "`variables` takes names with values.", "Give each a line: `NAME: value`.")
        found = {str(name): str(self.text(value, name)) for name, value in node.items()}
        for name in node:
            with self.at(name.line):
                check_variables({str(name): found[name]}, LINUX)
        return tuple(sorted(found.items()))


def with_plain_spaces(text: str) -> str:
    """Replace the no-break spaces that text pasted from a web page has in its indentation and after its keys."""
    return re.sub(r"(?m)^[ \xa0-]*(\w+:[ \xa0]+)?", lambda found: found[0].replace("\xa0", " "), text)


def is_null(node: Node) -> bool:
    return isinstance(node, Text) and node.is_null


def items(node: Node | None) -> list[Node]:
    """List a node's items, without empty ones. One value counts as a list of one."""
    return [item for item in (node if isinstance(node, Items) else [node]) if item is not None and not is_null(item)]


def is_name(name: str) -> bool:
    """Whether an env can be called this."""
    return bool(re.fullmatch(r"\w([\w.+-]{0,62}\w)?", name)) and name not in ("base", "root")


def as_name(text: str) -> str | None:
    """Make a valid name for an env out of any text, or return None if that fails."""
    name = re.sub(r"[^\w.+-]+", "-", unicodedata.normalize("NFC", text))[:64].strip(".+-")
    return name if is_name(name) else None


def nearest_key(key: str, keys: Sequence[str]) -> str:
    """Write the hint for an unknown key: the one that was probably meant, and the valid ones."""
    typed = key.strip().lower()[:60]
    near = [_MEANT[typed]] if _MEANT.get(typed) in keys else difflib.get_close_matches(typed, keys, 1)
    if typed in MACHINE_KEYS and "machines" in keys and typed not in keys:
        return f"`{typed}` describes a PC, so it belongs in an item of `machines`."
    return (f"Did you mean `{near[0]}`? " if near else "") + f"The keys are {', '.join(keys)}."


def located(channel: str, folder: Path) -> str:
    """Make a channel that is a relative folder absolute, starting from `folder`."""
    return os.path.abspath(folder / channel) if is_address(channel) and "://" not in channel else channel


def parse(root: Node, source: str, folder: Path, includes: Includes) -> Spec:
    """Check a spec's YAML and read it into a `Spec`. `source` names the file in errors; paths start at `folder`."""
    read = NodeReader(source)
    if is_null(root):
        raise bad_input(CODE, f"{source} is empty.", "A spec can be as short as one line:  tensorflow: 2.10")
    if isinstance(root, Table):
        _check_format(root, read)
    top = read.table(root, KEYS)
    name = read.text(top["name"], "name") if "name" in top else None
    if name is not None and not is_name(name):
        hint = f"Use up to 64 letters, digits, dots and dashes, such as {as_name(name) or 'course'}."
        raise read.problem(name, f"{name[:80]!r} can't be an env's name.", hint)
    machines = tuple(_machine_entry(item, read) for item in items(top.get("machines")))
    shared = Spec(name and str(name), _request(top, read, folder, includes), machines, lines=_lines(top))
    envs = {}
    for key, own in _env_tables(top.get("envs"), shared.name, read).items():
        keys = {key: node for key, node in top.items() if key not in (*_LISTS, "for", "variables")} | own
        request = _on_top(shared.request, _request(keys, read, folder, includes))
        envs[key] = Spec(full_name(shared.name, key), request, machines, lines=_lines(top | own))
    return replace(shared, envs=envs)


def _lines(keys: Mapping[str, Node]) -> dict[str, int]:
    return {key: node.line for key, node in keys.items()}


def _env_tables(node: Node | None, name: str | None, read: NodeReader) -> dict[str, dict[str, Node]]:
    """Check the envs' keys, and return what each env states for itself."""
    if node is None:
        return {}
    if not isinstance(node, Table):
        hint = "Give each env a line below it:  tf2: {for: knime-tf2}\nOr only write:  for: [knime-keras, knime-tf2]"
        raise read.problem(node, "`envs` takes a name for each env, with that env's own keys.", hint)
    tables: dict[str, dict[str, Node]] = {}
    for key, own in node.items():
        if not (is_name(key) and is_name(full_name(name, key))):
            hint = "Use letters, digits, dots and dashes: up to 64, with the spec's `name`."
            raise read.problem(key, f"{full_name(name, key)[:80]!r} can't be an env's name.", hint)
        if key in KEYS and not isinstance(own, Table):
            raise read.problem(key, f"`{key}` stands where an env's name belongs.", "Indent it below an env's name.")
        if key.lower() in map(str.lower, tables):
            raise read.problem(key, f"two envs are called {key}, apart from capitals.", "Rename one of them.")
        tables[str(key)] = {} if is_null(own) else read.table(own, ENV_KEYS)
    return tables


def _on_top(shared: Request, own: Request) -> Request:
    """Add to an env's own lists those that all envs share. Its own line for a package replaces a shared one."""
    named = set(map(package_name, (*own.conda, *own.pip)))
    return replace(
        own,
        conda=(*(each for each in shared.conda if package_name(each) not in named), *own.conda),
        pip=(*(each for each in shared.pip if package_name(each) not in named), *own.pip),
        constraints=(*shared.constraints, *own.constraints),
        channels=(*own.channels, *shared.channels),
        profiles=(*shared.profiles, *own.profiles),
        variables=tuple(sorted(dict((*shared.variables, *own.variables)).items())),
        pip_settings=tuple(dict((*shared.pip_settings, *own.pip_settings)).items()),
    )


def _request(top: Mapping[str, Node], read: NodeReader, folder: Path, includes: Includes) -> Request:
    versions = {key: read.text(top[key], key) for key in VERSIONS if key in top}
    for key, version in versions.items():
        with read.at(version.line):
            matching(version, (), key)
    tensorflow, torch, python, cuda, cudnn = (versions[key].strip() if key in versions else None for key in VERSIONS)
    options = [item for item in items(top.get("pip")) if isinstance(item, Text) and item.startswith("-")]
    packages = Items(item for item in items(top.get("pip")) if item not in options)
    request = Request(
        tensorflow,
        python,
        cuda,
        cudnn,
        torch=torch,
        conda=_packages(top.get("conda"), "conda", conda_spec, read),
        pip=_packages(top["pip"] if isinstance(top.get("pip"), Table) else packages, "pip", pip_requirement, read),
        pip_settings=_settings(options, read.source, folder, includes),
        constraints=tuple(map(constraint, _packages(top.get("constraints"), "constraints", constraint, read))),
        channels=tuple(located(each, folder) for each in read.texts(top.get("channels"), "channels", channel_name)),
        variables=read.variables(top.get("variables")),
        cpu="cpu" in top and read.flag(top["cpu"], "cpu"),
        compat="compat" in top and read.flag(top["compat"], "compat"),
        variant=read.text(top["build"], "build").strip().lower() if "build" in top else None,
        profiles=read.texts(top.get("for"), "for"),
        keras=read.text(top["keras"], "keras").strip() if "keras" in top else None,
        as_of=read.text(top["as_of"], "as_of").strip() if "as_of" in top else None,
    )
    if request.cpu and (cuda or cudnn):
        raise read.problem(top["cpu"], "`cpu` can't go with `cuda` or `cudnn`.", "Leave out one of them.")
    return request


def _check_format(root: Table, read: NodeReader) -> None:
    keys: dict[str, Node] = dict(root.items())
    if "stacks" in keys:
        raise bad_input(CODE, f"{read.source} is a lock, not a spec.", "Install it with:  gpuenv create --lock FILE")
    if "format" in keys:
        number = read.text(keys["format"], "format")
        if not re.fullmatch(r"[1-9][0-9]{0,8}", number):
            raise read.problem(number, "`format` must be a whole number.", "Write `format: 1`.")
        documents.check_format(int(number), NEWEST_FORMAT, read.source)
    for key in root:
        if difflib.get_close_matches(key[:60].lower(), ["dependencies"], cutoff=0.8):
            raise read.problem(key, f"there is no key `{key[:60]}`.", "Did you mean `dependencies`?")


def _packages(node: Node | None, key: str, check: Callable[[str], str], read: NodeReader) -> tuple[str, ...]:
    for item in items(node):
        if isinstance(item, Text) and item.strip() and not package_name(item.strip()):
            hint = 'Put a package with a comma in quotes: "pandas>=1.1,<2". Paths can\'t be locked.'
            raise read.problem(item, f"{item[:60]!r} is not a {key} package.", hint)
    return read.texts(node, key, check)


def _settings(options: list[Text], source: str, folder: Path, includes: Includes) -> Variables:
    lines = []
    for option in options:
        line = Line(source, option.line, "pip", str(option))
        found = includes.expand(line, folder)
        if others := [each for each in found if each.kind != "setting"]:
            fault = bad_input(CODE, "a spec takes only the options that name an index.", "List the packages by name.")
            raise refusal([(line, others[0].fault or fault)])
        lines += found
    return requirements_txt.settings(lines)


def _machine_entry(node: Node, read: NodeReader) -> MachineEntry:
    if isinstance(node, Text):
        return MachineEntry(file=str(node), lines={"": node.line})
    given = read.table(node, MACHINE_KEYS)
    words = {key: str(read.text(value, key)) for key, value in given.items() if key != "gpu"}
    if "file" not in given and "platform" not in given:
        raise read.problem(node, "this machine has no `platform`.", "Add `platform: win-64` or `platform: linux-64`.")
    if "driver" in given and not {"file", "gpu"} & set(given):
        raise read.problem(node, "this machine has a `driver` but no `gpu`.", "Name its card, or write `gpu: none`.")
    if "glibc" in words and not re.fullmatch(r"2\.[0-9]{1,2}", words["glibc"]):
        raise read.problem(given["glibc"], "this isn't a version of glibc.", "`ldd --version` shows it, such as 2.31.")
    return MachineEntry(
        name=words.get("name"),
        file=words.get("file"),
        platform=words.get("platform"),
        gpu=read.texts(given["gpu"], "gpu") if "gpu" in given else None,
        driver=words.get("driver"),
        glibc=words.get("glibc"),
        avx=read.flag(given["avx"], "avx") if "avx" in given else None,
        avx2=read.flag(given["avx2"], "avx2") if "avx2" in given else None,
        wsl=read.flag(given["wsl"], "wsl") if "wsl" in given else None,
        lines={"": node.line, **{key: value.line for key, value in given.items()}},
    )
