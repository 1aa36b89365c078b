"""The Python API is the list in the reference, and each of its names is where the release had it."""

import importlib
import inspect
import pkgutil
import re

import pytest

from provisioner import operations
from provisioner.cli.main import COMMANDS
from provisioner.decide.request import Request
from provisioner.errors import GpuenvError
from tests.support import TESTS

SECTION = (TESTS.parent / "docs/reference.md").read_text("utf-8").partition("## Python API")[2].partition("\n## ")[0]
ROWS = [
    [re.findall(r"`([^`]+)`", cell) for cell in line.split("|")[1:-1]]
    for line in SECTION.splitlines()
    if line.startswith("| `")
]


def test_every_command_and_every_module_has_a_row():
    assert {command.split()[0] for row in ROWS for command in row[0]} == set(COMMANDS)
    assert {row[1][0] for row in ROWS} == {module.name for module in pkgutil.iter_modules(operations.__path__)}


@pytest.mark.parametrize("row", ROWS, ids=lambda row: row[1][0])
def test_a_module_exports_what_is_listed(row):
    _, (name,), functions, values = row
    module = importlib.import_module(f"provisioner.operations.{name}")
    assert sorted(module.__all__) == sorted([*functions, *values]) and all(hasattr(module, each) for each in values)
    for function in (getattr(module, each) for each in functions):
        assert function.__module__ == module.__name__ and inspect.getdoc(function)


def test_a_program_plans_for_a_machine_and_reads_a_refusal():
    from provisioner.operations.detect import target
    from provisioner.operations.plan import plan

    machine = target(["RTX 3080"], "536.23", "win-64")
    assert plan(Request(tensorflow="2.10", pip=("pandas",)), machine).stack.cudnn.startswith("8.")
    with pytest.raises(GpuenvError) as refused:
        plan(Request(tensorflow="2.3"), machine)
    assert (refused.value.code, refused.value.status) == ("gpu-too-new", 3) and "--tf 2.4" in refused.value.hint
    assert isinstance(refused.value.findings[0].fix, str)
