"""Writes small projects, and shows what gpuenv reads from them before any version is chosen."""

from pathlib import Path

import pytest

from provisioner.errors import GpuenvError
from provisioner.model import LINUX
from provisioner.operations.spec import read_spec
from provisioner.project.conditions import ConditionTarget
from provisioner.project.line_sorting import request_of

CASES = Path(__file__).parent.parent / "data" / "projects"


def write(folder, files):
    """Write these files, by their paths from the folder, and return the folder."""
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text, encoding="utf-8")
    return folder


def asked(path, on=LINUX, python="3.8", extras=()):
    """What a file or folder asks for, as an `EnvironmentRequest`."""
    return request_of(read_spec(path).spec, ConditionTarget(on, python), extras)


def limits(found, part="tensorflow"):
    return ["|".join(limit.choices) for limit in found.about(part)]


def noted(found, code):
    """The message and the evidence of the findings with this code, as one text."""
    return "\n".join(line for each in found.findings if each.code == code for line in (each.message, *each.evidence))


def refusal(path):
    with pytest.raises(GpuenvError) as caught:
        asked(path)
    assert caught.value.status == 2 and caught.value.hint
    return caught.value
