"""Reads a Dockerfile: the versions in its base image's tag, and what its pip and conda commands install."""

from __future__ import annotations

import contextlib
import io
import json
import os
import posixpath
import re
import shlex
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from dockerfile_parse import DockerfileParser

from provisioner.decide.request import TENSORFLOW_PACKAGES
from provisioner.decide.torch_lines import wheel_of
from provisioner.project import environment_yml, source_lines
from provisioner.project.known_packages import facts
from provisioner.project.lines import CODE, Line, split_marker
from provisioner.project.local_packages import PACKAGE_FILES
from provisioner.project.requirements_txt import Includes, is_flag, split_option
from provisioner.system import yaml_file
from provisioner.versions import numbers

_PIP = re.compile(r"(.*/)?pip[\d.]*|\$\{?PIP\w*\}?")
_CONDA = re.compile(r"(.*/)?(conda|mamba|micromamba)")
_CONDA_VALUES = ("-n", "--name", "-p", "--prefix", "-c", "--channel", "-f", "--file")
_VARIABLE = re.compile(r"\$(?:(\w+)|\{(\w+)(?::?-([^}]*))?\})")
_NOT_HERE = "The image has this file, and the project's folder doesn't."


def read(text: str, source: str, folder: Path, includes: Includes) -> list[Line]:
    """List what the last stage that installs anything holds."""
    stage = before = _Stage(source, (folder, folder / ".."), includes)
    stages: dict[str, _Stage] = {}
    rows = text.split("\n")
    for step in DockerfileParser(fileobj=io.BytesIO(text.encode())).structure:
        number, value = step["startline"] + 1, stage.filled(step["value"])
        written = "\n".join(rows[step["startline"] : step["endline"] + 1])
        if step["instruction"] == "FROM":
            image, *rest = [w for w in before.filled(step["value"]).split() if not w.startswith("--")] or [""]
            base = stages.get(image.lower(), before)
            stage = replace(base, lines=[*base.lines], variables={**base.variables}, copies=[*base.copies])
            stage.lines += [Line(source, number, "conda", each) for each in _in_image(image)]
            stages[rest[-1].lower() if rest else str(number)] = stage
        elif step["instruction"] in ("ARG", "ENV"):
            stage.define(_words(value), step["instruction"] == "ENV")
        elif step["instruction"] == "WORKDIR":
            stage.workdir = posixpath.join(stage.workdir, value.strip("\"' "))
        elif step["instruction"] in ("COPY", "ADD"):
            stage.copy(_words(value))
        elif step["instruction"] == "RUN":
            stage.run(_words(value), number, written)
        elif not step["content"].lstrip().startswith(("#", step["instruction"])):  # a line of a here-document
            stage.run(_words(f"{step['instruction'].lower()} {value}"), number, written)
    filled = [each.lines for each in stages.values() if any(line.name != "python" for line in each.lines)]
    return filled[-1] if filled else stage.lines


def _in_image(image: str) -> list[str]:
    """List, as conda specs, what a well-known image's name and tag say that it holds."""
    name, _, tag = image.partition("@")[0].rpartition("/")[2].partition(":")
    version = found[0] if (found := re.match(r"\d+(\.\d+)*(rc\d+|[ab]\d+)?", tag)) else ""
    if name == "pytorch":
        if "nvidia/" in image:  # its tags are months
            return ["pytorch", "torchvision"]
        return [f"pytorch={version}" if version else "pytorch", "torchvision", "torchaudio"]
    if name == "tensorflow" and (major := re.search(r"-tf(\d)", tag)):  # NVIDIA's, whose tags are months
        return ["tensorflow=1.15" if major[1] == "1" else "tensorflow>=2"]
    if name == "tensorflow" and (not version or "nvidia/" in image):
        return ["tensorflow"]
    if name == "tensorflow":
        release, pythons = numbers(version)[:2], facts()["image_pythons"]
        python = next((each for last, each in pythons.items() if release <= numbers(last)), None)
        python = "2.7" if "py3" not in tag and release <= numbers(facts()["py3_suffix_until"]) else python
        return [f"tensorflow={version}", *([f"python={python}"] if python else [])]
    return (
        [f"{'python' if name == 'python' else 'cudatoolkit'}={version}"]
        if version and name in ("python", "cuda")
        else []
    )


def _words(text: str) -> list[str]:
    """Split an instruction's value, in the shell's form or JSON's. It is empty if its quotes don't pair up."""
    with contextlib.suppress(ValueError, RecursionError):
        if text.lstrip().startswith('["'):
            return list(map(str, json.loads(text)))
    words = shlex.shlex(re.sub(r"\s#[^\"']*$", "", text), posix=True, punctuation_chars=";&|()")
    words.whitespace_split, words.commenters = True, ""
    try:
        return list(words)
    except ValueError:
        return []


@dataclass
class _Stage:
    """One stage of the build, as far as it has been read."""

    source: str
    contexts: tuple[Path, ...]  # where COPY may start: beside the Dockerfile, or above it
    includes: Includes
    lines: list[Line] = field(default_factory=list)
    variables: dict[str, str] = field(default_factory=dict)
    copies: list[tuple[str, Path]] = field(default_factory=list)  # a path in the image, and what was copied there
    workdir: str = "/"

    def filled(self, text: str) -> str:
        """Put in the variables that the file has set."""
        return _VARIABLE.sub(lambda m: self.variables.get(m[1] or m[2]) or m[3] or m[0], text)[:50_000]

    def define(self, words: list[str], is_env: bool) -> None:
        if is_env and words and "=" not in words[0]:
            words = [f"{words[0]}={' '.join(words[1:])}"]
        self.variables.update(word.partition("=")[::2] for word in words if "=" in word)

    def copy(self, words: list[str]) -> None:
        *origins, target = [word for word in words if not word.startswith("--")] or [""]
        is_folder = target.endswith(("/", ".")) or len(origins) > 1
        target = posixpath.normpath(posixpath.join(self.workdir, target))
        for origin in filter(None, (each.strip("/") for each in origins)):
            for context in reversed(self.contexts):
                with contextlib.suppress(ValueError, OSError, IndexError):
                    matches = sorted(context.glob(origin)) if "*" in origin else [context / origin]
                    for path in filter(os.path.exists, matches):
                        self.copies += [(posixpath.join(target, path.name), path)] if path.is_file() else []
                        self.copies += [(target, path)] if path.is_dir() or not is_folder else []
                        self.copies += [(target, path.parent)] if path.name in PACKAGE_FILES and is_folder else []

    def run(self, words: list[str], number: int, written: str) -> None:
        """Read a RUN, which starts on line `number`."""
        line, workdir = Line(self.source, number, "pip", " ".join(written.split())), self.workdir
        if not words and re.search(r"pip[\d.]*\s.*install", line.text):
            self.lines.append(line.ignored("Its quotation marks don't pair up."))
        for command in _commands(words):
            tool = next((n for n, word in enumerate(command) if _PIP.fullmatch(word) or _CONDA.fullmatch(word)), None)
            rest = [] if tool is None else command[tool + 1 :]
            if command[0] == "cd" and command[1:]:
                workdir = posixpath.join(workdir, command[1])
            elif re.fullmatch(r"(.*/)?(ba)?sh", command[0]) and "-c" in command[:-1]:
                self.run(_words(command[-1]), number, written)
            elif len(command) == 1 and re.match(r"\w+=", command[0]):
                self.define(command, False)
            elif tool is not None and _PIP.fullmatch(command[tool]) and "install" in rest:
                self._install(list(self._pip(rest[rest.index("install") + 1 :], line, written, workdir)))
            elif tool is not None and _CONDA.fullmatch(command[tool]) and {"install", "create", "update"} & {*rest[:2]}:
                self._install(list(self._conda(rest, line, workdir)))

    def _install(self, lines: list[Line]) -> None:
        """Add one command's lines. A version that it asks for replaces what an earlier command installed."""

        def subject(line: Line) -> str:
            return "tensorflow" if line.name in TENSORFLOW_PACKAGES else wheel_of(line.name) or line.name

        packages = [line for line in lines if line.kind in ("pip", "conda")]
        exact = {subject(line) for line in packages if re.search(r"(?<![>!])=|<", split_marker(line.text)[0])}
        self.lines = [*(line for line in self.lines if subject(line) not in exact), *lines]

    def _pip(self, words: list[str], run: Line, written: str, workdir: str) -> Iterator[Line]:
        left = words[::-1]
        while left:
            word = left.pop()
            name, value = split_option(word) if word.startswith("-") else ("", word)
            if word.startswith("-") and not is_flag(name) and not value and left:
                value = left.pop()
            number = run.number + written.count("\n", 0, max(written.find(value), 0))
            line = replace(run, number=number, text=f"--{name} {value}".strip() if name else word)
            names_path = name in ("requirement", "constraint", "editable", "find-links") or (
                not word.startswith("-") and source_lines.is_source(value) and "@" not in value
            )
            if "$" in value or "`" in value:
                yield line.ignored("Only a build of the image would give this its value.")
            elif names_path and "://" not in value and not value.startswith("git+"):
                place, bracket, extras = value.partition("[")
                if path := self._copied(place, workdir):
                    target = f"{path.as_posix()}{bracket}{extras}"
                    text = f'--{name} "{target}"' if name else os.path.join(".", target)
                    yield from self.includes.expand(replace(line, text=text), Path())
                else:
                    yield line.ignored(_NOT_HERE)
            elif word not in ("pip", "setuptools", "wheel"):
                for each in self.includes.expand(replace(line, text=f"--{name}") if is_flag(name) else line, Path()):
                    yield (
                        each.ignored("It isn't an option that gpuenv follows.")
                        if each.fault and word[0] == "-"
                        else each
                    )

    def _conda(self, words: list[str], run: Line, workdir: str) -> Iterator[Line]:
        for before, word in zip(["", *words], words, strict=False):
            line = replace(run, kind="conda", text=word)
            if "$" in word and before not in _CONDA_VALUES[:4]:
                yield line.ignored("Only a build of the image would give this its value.")
            elif before in ("-c", "--channel"):
                yield replace(line, kind="channel")
            elif before in ("-f", "--file"):
                yield from self._conda_file(line, self._copied(word, workdir))
            elif before and before not in _CONDA_VALUES and word[:1] != "-" and not {"env", "update"} & {words[0]}:
                yield from [line] if line.name not in ("conda", "mamba") else []

    def _conda_file(self, line: Line, file: Path | None) -> list[Line]:
        if file and file.suffix in (".yml", ".yaml"):
            text = self.includes.read(file)
            if environment_yml.is_environment(root := yaml_file.load(text, str(file), CODE)):
                return list(environment_yml.parse(root, text, str(file), file.parent, self.includes).environment_lines)
        return [line.ignored("It isn't an environment.yml." if file else _NOT_HERE)]

    def _copied(self, place: str, workdir: str) -> Path | None:
        """Find the project's file or folder that is at this place in the image."""
        inside = posixpath.normpath(posixpath.join(workdir, place))
        for target, origin in reversed(self.copies):
            rest = posixpath.relpath(inside, target)
            if not rest.startswith("..") and os.path.exists(origin / rest):
                return Path(os.path.normpath(origin / rest))
        return None


def _commands(words: list[str]) -> Iterator[list[str]]:
    """Split a shell line at its operators, and drop its redirections."""
    command: list[str] = []
    for before, word in zip(["", *words], [*words, ";"], strict=True):
        if re.fullmatch(r"[;&|()]+", word):
            yield from [command] if command else []
            command = []
        elif word and not re.match(r"\d?>|<<|--mount=", word) and not re.fullmatch(r"\d?>+", before):
            command.append(word)
