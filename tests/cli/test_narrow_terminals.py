"""Tables on a real pseudo-terminal."""

import pytest

from tests.support.guided import Terminal


def shown(*words, columns=80):
    with Terminal(*words, columns=columns) as terminal:
        text = terminal.end()
    assert [line for line in text.splitlines() if len(line) >= columns] == []
    return text


@pytest.mark.parametrize("columns", [60, 80])
def test_versions_fits_and_says_a_caveat_once(columns):
    text = shown("versions", "--gpu", "rtx4060", "--driver", "536.23", "--platform", "win-64", columns=columns)
    assert text.count("Its Windows build has no GPU code.") == 1 and "\n2.11 to 2." in text
