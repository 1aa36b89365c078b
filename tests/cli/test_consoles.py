"""Colour on a terminal, and consoles that can't show every letter."""

import os
import re
import shutil

import pytest

from tests.support import CASES, gpuenv


@pytest.mark.parametrize("encoding", ["cp437", "ascii"])
def test_a_legacy_console_gets_ascii_and_survives_a_name_that_it_cannot_show(tmp_path, encoding):
    shutil.copy(CASES / "smi/201.log", tmp_path / "李.txt")
    versions = ["versions", "--gpu", "rtx3080", "--driver", "460.39"]
    for words, status in [(versions, 0), (["fleet", tmp_path], 0), (["verify", "李"], 2)]:
        done = gpuenv(*words, env={"PYTHONIOENCODING": encoding}, text=False)
        shown = done.stdout + done.stderr
        assert done.returncode == status and shown.isascii() and b"\x1b" not in shown
        assert set(re.findall(rb"\\[ux]\w+", shown)) == (set() if words == versions else {rb"\u674e"})


@pytest.mark.parametrize(("no_color", "colored"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_no_color_is_set(no_color, colored):
    screen, terminal = os.openpty()
    env = {"NO_COLOR": no_color, "TERM": "xterm"}
    gpuenv("verify", "absent", env=env, capture_output=False, stdout=terminal, stderr=terminal)
    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"There is no env" in shown and (b"\x1b[" in shown) == colored
