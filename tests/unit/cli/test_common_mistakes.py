"""What a new user meets: help, completion, consoles, the docs' links, and common mistakes."""

import json
import os
import re
import shlex
import shutil
import subprocess
import sys
import venv

import pytest

from provisioner.cli.main import COMMANDS
from tests.support import CASES, TESTS, answer, codes, gpuenv
from tests.support.toy_env import put

ROOT = TESTS.parent
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/**/*.md"))]


def prose(page):
    return re.sub(r"(?s)```.*?```", "", page.read_text())


def anchors(page):
    titles = re.findall(r"(?m)^#+ (.*)", prose(page))
    return {re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-") for title in titles}


def links(page):
    for link in re.findall(r"\]\((?!\w+:)([^)\s]+)\)", prose(page)):
        path, _, anchor = link.partition("#")
        yield (page.parent / path).resolve() if path else page.resolve(), anchor


def adopted(prefix):
    venv.create(prefix, symlinks=True)
    return gpuenv("adopt", prefix).stdout


def test_every_relative_link_in_the_docs_resolves():
    found = [(page.name, target, anchor) for page in PAGES for target, anchor in links(page)]
    assert len(found) > len(PAGES)
    assert [(page, to, at) for page, to, at in found if not to.exists() or (at and at not in anchors(to))] == []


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


def test_bash_completes_commands_options_and_env_names(tmp_path):
    adopted(tmp_path / "course")
    put(tmp_path / "bin/gpuenv", f'#!/bin/sh\nexec {shlex.quote(sys.executable)} -m provisioner "$@"\n', 0o755)
    script = """
        eval "$(gpuenv --show-completion bash)"
        function=$(complete -p gpuenv | sed 's/.*-F //; s/ .*//')
        for line in "gpuenv ver" "gpuenv create --req" "gpuenv verify co" "gpuenv doctor co" "gpuenv register x kn"; do
            COMP_WORDS=($line); COMP_CWORD=$((${#COMP_WORDS[@]} - 1))
            $function gpuenv; echo "${COMPREPLY[*]}"
        done
    """
    env = {**os.environ, "PATH": f"{tmp_path / 'bin'}:{os.environ['PATH']}"}
    offered = subprocess.check_output(["bash", "-c", script], env=env, text=True).splitlines()
    assert offered == ["versions verify", "--require-gpu", "course", "course", "knime"]


@pytest.mark.parametrize("encoding", ["cp437", "ascii"])
def test_a_legacy_console_gets_ascii_and_survives_a_name_that_it_cannot_show(tmp_path, encoding):
    shutil.copy(CASES / "smi/201.log", tmp_path / "李.txt")
    for words, status in [(["versions"], 0), (["fleet", tmp_path], 0), (["verify", "李"], 2)]:
        done = gpuenv(*words, machine="rtx3080", env={"PYTHONIOENCODING": encoding}, text=False)
        shown = done.stdout + done.stderr
        assert done.returncode == status and shown.isascii() and b"\x1b" not in shown
        assert set(re.findall(rb"\\[ux]\w+", shown)) == (set() if words == ["versions"] else {rb"\u674e"})


@pytest.mark.parametrize(("no_color", "colored"), [("", True), ("1", False)])
def test_a_terminal_gets_colour_unless_no_color_is_set(no_color, colored):
    screen, terminal = os.openpty()
    env = {"NO_COLOR": no_color, "TERM": "xterm"}
    gpuenv("verify", "absent", env=env, capture_output=False, stdout=terminal, stderr=terminal)
    shown = os.read(screen, 4096)
    os.close(screen)
    os.close(terminal)
    assert b"There is no env" in shown and (b"\x1b[" in shown) == colored


def test_fleet_says_that_it_cannot_tell_a_card_whose_name_is_cut_off():
    cut_off, clear = CASES / "smi/202.log", CASES / "smi/205.log"
    result = answer("fleet", cut_off, clear)
    assert [each["verdict"] for each in result["machines"]] == ["unknown", "gpu"] and "gpu-unknown" in codes(result)
    text = gpuenv("fleet", cut_off).stdout
    assert "can't tell. The compute capability" in text and "nvidia-smi -q" in text


def test_fleet_does_not_ask_to_update_a_driver_that_needs_a_reboot(tmp_path):
    put(tmp_path / "pc.json", json.dumps(answer("detect", machine="needs-reboot")))
    text = gpuenv("fleet", tmp_path).stdout
    assert "repair the driver" in text and "update the driver" not in text


def test_hints_can_be_pasted_where_a_name_has_a_space(tmp_path):
    hint = gpuenv("fleet", CASES / "smi/205.log", "-o", "room 1.yml", cwd=tmp_path).stdout.partition("Next:")[2]
    assert shlex.split(hint) == ["gpuenv", "lock", "room 1.yml", "-o", "room 1.lock"]
    undo = shlex.split(re.search(r"Undo +(.*)", adopted(tmp_path / "my env"))[1])
    assert answer(*undo[1:])["prefix"] == str(tmp_path / "my env")


def test_an_env_with_nothing_to_check_is_not_called_verified(tmp_path):
    adopted(tmp_path / "bare")
    assert gpuenv("verify", "bare", machine="t4").stdout.strip().startswith("Nothing to verify")


@pytest.mark.parametrize(
    "words", ["create --lock room.yml", "bundle room.yml -o room.zip", "export room.yml --format pixi"]
)
def test_a_spec_given_for_a_lock_is_not_called_damaged(tmp_path, words):
    put(tmp_path / "room.yml", "format: 1\nname: room\ntensorflow: 2.3\n")
    error = answer(*words.split(), cwd=tmp_path, status=2)["error"]
    assert "isn't a gpuenv lock" in error["message"] and "gpuenv lock SPEC" in error["hint"]


@pytest.mark.parametrize("words", [["plan", "--spec"], ["detect", "--from"], ["fleet", CASES / "smi/205.log", "-o"]])
def test_a_folder_given_for_a_file_is_called_a_folder(tmp_path, words):
    assert answer(*words, tmp_path, status=2)["error"]["message"] == f"{tmp_path} is a folder."


def test_a_missing_folder_for_a_settings_file_does_not_become_the_file(tmp_path):
    adopted(tmp_path / "course")
    output = ("--output", f"{tmp_path}/new/")
    for host in ("r", "knime"):
        assert answer("register", "course", host, *output, status=2)["error"]["code"] == "no-such-folder"
    assert not (tmp_path / "new").exists()
    assert answer("register", "course", "modulefile", *output)["changed"]


def test_running_a_script_without_python_says_to_add_it(tmp_path):
    adopted(tmp_path / "course")
    done = gpuenv("run", "course", "--", "train.py")
    assert done.returncode == 2 and "put python before" in done.stderr
