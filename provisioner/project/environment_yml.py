"""Reads a conda environment.yml."""

from __future__ import annotations

import re
from dataclasses import replace
from pathlib import Path

from provisioner.decide.request import TENSORFLOW_PACKAGES, Request, channel_name
from provisioner.model import Finding, advice
from provisioner.project import conditions
from provisioner.project.lines import Line
from provisioner.project.requirements_txt import Includes
from provisioner.project.spec import KEYS, NodeReader, Spec, as_name, items, located, nearest_key
from provisioner.system.yaml_file import Node, Table, Text

_KEYS = ("name", "channels", "dependencies", "variables", "prefix")


def is_environment(root: Node) -> bool:
    return isinstance(root, Table) and "dependencies" in root


def parse(root: Node, text: str, source: str, folder: Path, includes: Includes) -> Spec:
    """Read an environment.yml into a spec that keeps each line with its conditions.

    What the lines come to depends on the platform and the Python: see `line_sorting.request_of`.
    """
    assert isinstance(root, Table)
    read, rows = NodeReader(source), text.split("\n")
    top: dict[str, Node] = dict(root.items())
    ignored = []
    for key in root:
        if key in KEYS and key not in _KEYS:
            hint = "In a spec, list the packages under `conda` and `pip`, not under `dependencies`."
            raise read.problem(key, f"`{key}` belongs in a spec, and `dependencies` in an environment.yml.", hint)
        if key not in _KEYS:
            message = f"Line {key.line} is ignored: an environment.yml has no key `{key[:60]}`."
            ignored.append(Finding("unknown-key", "warning", message, fixes=advice(nearest_key(key, _KEYS))))

    def selectors(*nodes: Node) -> tuple[str, ...]:
        return tuple(filter(None, (conditions.selector_in("".join(rows[n.line - 1 : n.line])) for n in nodes)))

    lines: list[Line] = []
    for item in items(top["dependencies"]):
        entries: dict[Text, Node] = item if isinstance(item, Table) else {Text(): item}
        for key, value in entries.items():
            chosen = re.fullmatch(r"sel\((.*)\)", key)  # mamba's form of a selector
            if key and key != "pip" and not chosen:
                raise read.problem(key, f"there is no key `{key[:60]}`.", "Write a package as pandas or pandas=1.1.")
            for each in items(value):
                line = Line(source, each.line, "conda", read.text(each, key or "dependencies").strip())
                line = replace(line, selectors=(*selectors(item, each), *(chosen.groups() if chosen else ())))
                lines += includes.expand(replace(line, kind="pip"), folder) if key == "pip" else [line]
    read.texts(top.get("channels"), "channels", channel_name)
    for each in items(top.get("channels")):
        lines.append(Line(source, each.line, "channel", located(str(each).strip(), folder), selectors(each)))
    variables = dict(read.variables(top.get("variables")))
    for key in table if isinstance(table := top.get("variables"), Table) else ():
        lines.append(Line(source, key.line, "variable", f"{key}={variables[key]}", selectors(key)))
    own = re.match(r"# (TensorFlow)?.*?(, CPU only)?, for \S+\. Written by gpuenv\.", text)
    request = Request(cpu=bool(own and own[2]), no_tf=bool(own and not own[1]))
    if own and (other := re.match(r"# TensorFlow \S+ (?:for (\S+) code|\(([\w-]+)\)),", text)):
        request = replace(request, compat=bool(other[1]), variant=other[2])
        if other[1]:  # its line names the release that stands in
            served = f"tensorflow{'' if request.cpu else '-gpu'}=={other[1]}.*"
            lines = [replace(line, text=served) if line.name in TENSORFLOW_PACKAGES else line for line in lines]
    name = next((as_name(re.split(r"[/\\]", read.text(each, "name"))[-1]) for each in items(top.get("name"))), None)
    return Spec(
        name,
        request,
        findings=tuple(ignored),
        has_lines=True,
        is_project=not own,
        environment_lines=tuple(lines),
        exported="prefix" in top,
    )
