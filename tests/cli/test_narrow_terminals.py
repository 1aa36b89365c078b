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


def test_fleet_fits_and_says_a_caveat_once(tmp_path):
    cards = ["RTX 4060,536.23", "RTX 4060,536.23", "RTX 2060 SUPER,441.22", "RTX 3080,441.22"]
    rows = [f"lab-pc-{number},windows,NVIDIA GeForce {card}" for number, card in enumerate(cards)]
    sheet = tmp_path / "room.csv"
    sheet.write_text("\n".join(["name,os,gpu,driver", *rows, "server,linux,8xH100,580.65.06"]))
    text = shown("fleet", sheet, "--for", "knime-tf2")
    assert text.splitlines()[0].split() == ["PC", "System", "Cards", "Driver", "Stack", "Verdict"]
    assert " ".join(text.split()).count("is older than this card") == 1 and "\nlab-pc-0, lab-pc-1: " in text
