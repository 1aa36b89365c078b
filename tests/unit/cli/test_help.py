"""`--help`, for gpuenv and for each command."""

import re

import pytest

from provisioner.cli.main import COMMANDS
from provisioner.cli.parsing import TASKS
from tests.support.in_process import gpuenv


def test_each_command_has_one_whole_line_under_a_task():
    sections = [part.splitlines() for part in gpuenv("--help", env={"COLUMNS": 80}).stdout.split("\n\n")]
    rows = [row for title, *rows in sections if title[:-1] in TASKS for row in rows]
    assert sorted(row.split()[0].rstrip(",") for row in rows) == sorted(COMMANDS)
    assert [row for row in rows if row.endswith("...")] == []


def test_the_options_of_create_are_grouped_by_task():
    sections = {part.partition(":")[0]: part for part in gpuenv("create", "--help").stdout.split("\n\n")}
    assert "--tf" in sections["Choose the versions"] and "-n, --name" in sections["Name and place the env"]
    assert "--lock" in sections["Start from a file"] and "-q, --quiet" in sections["Other options"]


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_is_ascii_and_names_no_python_type(command):
    text = gpuenv(command, "--help", env={"COLUMNS": 80}).stdout
    assert not re.search(r"<\w.*>|\b(TEXT|str)\b", text) and max(map(len, text.splitlines())) <= 80
    assert f"gpuenv {command}" in text.partition("\n")[2] and text.isascii()


def test_help_is_a_word_too_and_a_usage_error_points_at_its_commands_help():
    assert gpuenv("help").stdout == gpuenv("--help").stdout != ""
    assert gpuenv("help", "lock").stdout == gpuenv("lock", "--help").stdout != ""
    assert gpuenv("create", "--tf").stderr.endswith("gpuenv create --help\n")
    assert gpuenv("craete").stderr.endswith("gpuenv --help\n")
