"""What a person sees of `create`: on a real pseudo-terminal of 80 columns, and through a pipe."""

import os
import re
import time

import pytest

from tests.support import gpuenv, tiny
from tests.support.guided import Terminal

CREATE = ("create", *tiny.STACK, "--verify", "libraries", "-n", "course")
CARD = {"machine": "t4"}
SLOW = ("--conda", "slow", "--pip", "heavy")


@pytest.fixture
def trickle(mirror):
    """The packages of SLOW. Half of each arrives bit by bit, and the rest once the returned list is emptied."""
    tiny.conda_package(mirror.root / "conda/conda-forge", "slow", "1.0", {"slow/noise": os.urandom(8 * 10**6)})
    tiny.wheel(mirror.root, "heavy", "1.0", source=f"# {os.urandom(5 * 10**6).hex()}\n")
    tiny.index_wheels(mirror.root)
    held = ["slow-", "heavy-"]

    def send(handler):
        if handler.command != "GET" or "Range" in handler.headers or not any(name in handler.path for name in held):
            return False
        data, sent = handler.file.read_bytes(), 0
        handler.send_file(data, cut_at=0)
        while held:
            step = len(data) // 50 if sent < len(data) // 2 else 0
            handler.wfile.write(data[sent : sent + step])
            sent += step
            time.sleep(0.2)
        handler.wfile.write(data[sent:])
        return True

    mirror.faults.append(send)
    yield held
    held.clear()


def test_downloads_have_bars_which_leave_nothing_behind(trickle):
    with Terminal(*CREATE, *SLOW, env={"NO_COLOR": ""}, **CARD) as terminal:
        terminal.see(r"(?m)^  conda +━.* [\d.]+/8\.\d MB [\d.]+ [kM]B/s, .* left$")
        terminal.see(r"(?m)^  pip +━.* ~[1-9][\d.]+/[\d.]+ MB")
        terminal.press("\x03")
        terminal.end(130)
    assert re.search(r"\nFetching [^\n]*\nStopped\.\nRun the same command again to finish\.$", terminal.screen())
    assert "━" not in terminal.screen() and "\x1b[?25l" not in terminal.text  # which would hide the cursor

    trickle.clear()
    with Terminal(*CREATE, "--conda", "slow", **CARD) as terminal:
        terminal.end()
    steps, _, ending = terminal.screen().partition("\nVerified")
    begun = [line.split()[0] for line in steps.partition("\nBuilding course")[2].splitlines()[1:]]
    assert begun == ["Fetching", "Installing", "Installing", "Byte-compiling", "Checking"], steps
    assert "The env course is ready." in ending and ending.endswith("Try       gpuenv run course -- python")
    assert "━" not in terminal.screen() and not re.search(r"(?m)^ok ", terminal.screen())


def test_a_pipe_gets_each_step_once_in_plain_text_and_verbose_gets_the_checks(mirror):
    done = gpuenv(*CREATE, env={"PYTHONPROFILEIMPORTTIME": 1}, **CARD)
    steps = [line for line in done.stderr.splitlines() if line and not line.startswith("import time:")]
    assert done.returncode == 0 and len(set(steps)) == len(steps) and "Byte-compiling" in steps
    assert not re.search(r"(?m)\x1b|\| +rich$", done.stderr + done.stdout)
    assert len(done.stdout.strip().splitlines()) <= 8 and "the GPU is seen" in done.stdout
    assert re.search(r"(?m)^ok +import", gpuenv(*CREATE, "-v", **CARD).stdout)


def test_verify_names_the_libraries_in_one_row_and_their_files_with_verbose(mirror):
    prefix, words = tiny.create(**CARD)["prefix"], ("verify", tiny.NAME, "--level", "libraries")
    with Terminal(*words, **CARD) as terminal:
        text = terminal.end()
    assert re.search(r"ok +libraries\s+cudart 12\.6, ", terminal.screen()) and "libcudnn" not in text
    assert f"{prefix}/lib/libcudnn.so.9" in gpuenv(*words, "-v", **CARD).stdout


def test_quiet_leaves_the_result(mirror):
    with Terminal(*CREATE, "-q", **CARD) as terminal:
        terminal.end()
    assert terminal.screen().strip().startswith("Verified") and "The env course is ready." in terminal.screen()
    assert "course" in gpuenv("ls").stdout
    assert gpuenv("rm", "-n", "course", "-y").returncode == 0 and "course" not in gpuenv("ls").stdout
