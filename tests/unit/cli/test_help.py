"""`--help`, for gpuenv and for each command."""

import pytest

from provisioner.cli.main import COMMANDS
from tests.support.in_process import gpuenv


def test_no_summary_is_cut_off_in_the_list_of_commands():
    rows = gpuenv("--help", env={"COLUMNS": 80}).stdout.partition("Commands:\n")[2].splitlines()
    assert [row.split()[0] for row in rows] == list(COMMANDS)
    assert [row for row in rows if row.endswith("...")] == []


@pytest.mark.parametrize("command", COMMANDS)
def test_help_has_an_example_and_is_ascii(command):
    text = gpuenv(command, "--help").stdout
    assert f"gpuenv {command}" in text.partition("\n")[2] and text.isascii()


def test_help_is_a_word_too_and_a_usage_error_points_at_its_commands_help():
    assert gpuenv("help").stdout == gpuenv("--help").stdout != ""
    assert gpuenv("help", "lock").stdout == gpuenv("lock", "--help").stdout != ""
    assert gpuenv("create", "--tf").stderr.endswith("gpuenv create --help\n")
    assert gpuenv("craete").stderr.endswith("gpuenv --help\n")
