"""The questions of `setup`, on a real pseudo-terminal. The PC has no card, and its envs for the CPU are there."""

import fcntl

import pytest

from tests.support import answer
from tests.support.guided import Terminal, envs_in, have_cpu_envs, install_knime
from tests.support.knime import new_workspace

ON_CPU, UNSET = ["knime-keras-cpu", "knime-tf2-cpu"], [None, None]
QUICK = ("--verify", "none")


@pytest.fixture
def workspaces(own_home, tmp_path):
    have_cpu_envs()
    found = [new_workspace(tmp_path / name) for name in ("last", "Jürgen's flows")]
    install_knime(own_home / "knime_5.4.0", *found)
    return found


def test_a_wrong_answer_is_asked_again(workspaces, tmp_path):
    typed = new_workspace(tmp_path / "not listed")
    with Terminal("setup", *QUICK) as terminal:
        for reply in ("4", "spss", "KNIME"):
            terminal.answer("Which shall gpuenv set up?", reply)
        for reply in ("0", tmp_path / "typo", f'"{typed}"'):
            terminal.answer("Which do you use?", reply)
        terminal.expect("No NVIDIA card was found.")
        for reply in ("maybe", " Y "):
            terminal.answer("[y/N]", reply)
        terminal.answer("Go on? [Y/n]")
        text = terminal.end()
    assert [envs_in(each) for each in (typed, *workspaces)] == [ON_CPU, UNSET, UNSET]
    assert text.count("for the CPU only") == 2 and "ready" not in text and "Start KNIME" in text


def test_enter_never_chooses_the_cpu(workspaces):
    with Terminal("setup", "knime") as terminal:
        terminal.answer("Which do you use?")
        terminal.answer("[y/N]")
        assert "NOT SET UP" in terminal.end(3)
    assert envs_in(workspaces[0]) == UNSET


@pytest.mark.parametrize(("keys", "status"), [("n\n", 2), ("\x04", 2), ("\x03", 130)], ids=["no", "Ctrl-D", "Ctrl-C"])
def test_anything_but_yes_changes_nothing(workspaces, keys, status):
    with Terminal("setup", "knime", "--allow-cpu", *QUICK) as terminal:
        terminal.answer("Which do you use?", "1, 2")
        terminal.expect("Go on? [Y/n] ")
        terminal.press(keys)
        terminal.end(status)
    assert list(map(envs_in, workspaces)) == [UNSET, UNSET]


def test_it_waits_until_knime_is_closed(workspaces):
    options = ("setup", "--workspace", workspaces[1], "--allow-cpu", *QUICK)
    with (workspaces[1] / ".metadata/.lock").open("w") as lock, Terminal(*options) as terminal:
        fcntl.lockf(lock, fcntl.LOCK_EX)
        assert answer(*options, "--yes", status=1)["error"]["code"] == "workspace-open"
        terminal.answer("Go on?")
        terminal.answer("close KNIME")
        terminal.expect("close KNIME")
        fcntl.lockf(lock, fcntl.LOCK_UN)
        terminal.press("\n")
        terminal.end()
        fcntl.lockf(lock, fcntl.LOCK_EX)
        assert not answer(*options, "--yes")["changed"]  # with nothing to change, KNIME may stay open
    assert envs_in(workspaces[1]) == ON_CPU


def test_several_hosts_with_one_problem_are_named_as_a_list(workspaces):
    with Terminal("setup", "knime", "jupyter", "--yes", columns=200) as terminal:
        assert "Keras nodes, KNIME's TensorFlow 2 nodes, and Jupyter kernels:" in terminal.end(3)
