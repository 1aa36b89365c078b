"""What `setup` plans, refuses and registers, with envs that are there already."""

from dataclasses import replace
from pathlib import Path

import pytest

from provisioner.diagnosis.verify.results import Verification
from provisioner.envs import prefixes
from provisioner.operations.create import Options
from provisioner.operations.detect import target
from provisioner.operations.setup import plan_setup, setup
from provisioner.system.folders import envs_folder
from tests.support import codes
from tests.support.guided import envs_in, have_cpu_envs, have_env, install_knime
from tests.support.hosts import snapshot
from tests.support.in_process import answer, gpuenv
from tests.support.knime import DL, new_workspace, prefs, save
from tests.support.toy_env import put

RTX_4060 = target(["RTX 4060"], "560.94", "linux-64")
BOTH = ["knime-keras", "knime-tf2"]


@pytest.fixture
def workspace(own_home, tmp_path):
    install_knime(own_home / "knime", new_workspace(tmp_path / "my flows"))
    return tmp_path / "my flows"


@pytest.fixture
def envs():
    return [have_env(name, name) for name in BOTH]


def run(*options, status=0, machine="rtx4060"):
    return answer("setup", *options, "--verify", "none", status=status, machine=machine)


def test_what_two_envs_share_is_counted_once():
    chosen = plan_setup(["KNIME"], machine=target(["RTX 4060"], "560.94", "win-64"))
    keras, tf2 = (part.plan for part in chosen.parts)
    assert (keras.stack.serves, tf2.stack.tensorflow, keras.stack.cuda) == ("1.15", "2.10.1", tf2.stack.cuda)
    assert tf2.download_mb < chosen.download_mb < tf2.download_mb + keras.download_mb / 2


@pytest.mark.parametrize(
    ("card", "driver", "code"),
    [("RTX 5070", "576.02", "gpu-too-new"), ("RTX 4060", "441.22", "driver-too-old"), ("none", None, "no-gpu")],
)
def test_an_unusable_card_gets_a_cpu_env_only_on_request(card, driver, code, own_home):
    machine = target([card], driver, "win-64")
    done = setup(plan_setup(["knime", "r"], machine=machine))
    assert [(each.state, each.error.code) for each in done.results] == [("refused", code)] * 3
    assert (done.status, done.steps, done.plan.download_mb) == (3, (), 0) and not (
        own_home / "knime-workspace"
    ).exists()
    parts = plan_setup(["knime"], allow_cpu=True, machine=machine).parts
    assert [(part.name, part.stack.cuda) for part in parts] == [("knime-keras-cpu", None), ("knime-tf2-cpu", None)]


def test_allow_cpu_keeps_the_gpu_for_the_env_that_can_use_it():
    keras, tf2 = plan_setup(["knime"], allow_cpu=True, machine=target(["RTX 5090"], "580.65", "linux-64")).parts
    assert keras.stack.cuda is None and tf2.stack.cuda


def test_cpu_envs_stay_until_the_gpu_can_be_used(workspace):
    have_cpu_envs()
    assert run("knime", "--yes", machine=None, status=3)["changed"] is False
    assert [each["state"] for each in run("knime", "--yes", "--allow-cpu", machine=None)["envs"]] == ["cpu", "cpu"]
    again = gpuenv("setup", "knime", "--verify", "none")
    assert again.returncode == 0 and "no GPU is used" in again.stdout and "ready" not in again.stdout
    assert [(part.name, part.env) for part in plan_setup(["knime"], machine=RTX_4060).parts] == [
        (n, None) for n in BOTH
    ]


def test_a_broken_driver_does_not_move_a_host_to_an_old_cpu_env(workspace, envs):
    have_cpu_envs()
    run("knime", "--yes")
    run("knime", "--yes", machine=None, status=3)
    assert envs_in(workspace) == BOTH


def test_both_envs_are_registered_and_a_second_run_touches_nothing(workspace, envs, own_home):
    done = run("knime", "--yes")
    assert done["changed"] and done["workspaces"] == [str(workspace)] and envs_in(workspace) == BOTH
    assert [each["state"] for each in done["envs"]] == ["unchecked"] * 2 and codes(done) == []
    files = [file for folder in (own_home, workspace) for file in folder.rglob("*") if file.is_file()]
    times = [file.stat().st_mtime_ns for file in files]
    again = run("knime")  # with nothing to do, there is nothing to confirm
    assert (again["changed"], again["download_mb"], again["steps"]) == (False, 0, done["steps"])
    assert times == [file.stat().st_mtime_ns for file in files]


def test_an_env_that_fails_its_check_replaces_no_setting(workspace, envs):
    save(workspace, DL, {"pythonEnvironmentType": "manual", "tf2ManualConfig": str(put(workspace / "start.sh"))})
    before = snapshot(workspace)
    done = setup(plan_setup(["knime"], machine=RTX_4060), Options(verify="libraries"))
    assert [each.state for each in done.results] == ["failed"] * 2 and done.status == 4 and not done.steps
    assert snapshot(workspace) == before


def test_a_setting_that_goes_is_named_first_and_comes_back_with_unregister(workspace, envs):
    save(workspace, DL, {"pythonEnvironmentType": "manual", "tf2ManualConfig": str(put(workspace / "start.sh"))})
    before = snapshot(workspace)
    assert f"take the place of {workspace / 'start.sh'}" in gpuenv("setup", "knime", machine="rtx4060").stderr
    assert codes(run("knime", "--yes")) == ["python-replaced"]
    for name in BOTH:
        answer("unregister", name, "knime")
    assert snapshot(workspace) == before


def test_without_a_terminal_nothing_is_guessed(workspace, envs, own_home, tmp_path):
    for options in ([], ["knime"]):
        assert run(*options, status=2)["error"]["code"] == "not-confirmed"
    other = new_workspace(own_home / "knime-workspace")
    assert str(other) in run("knime", status=2)["error"]["message"] and envs_in(workspace) == [None, None]
    assert codes(run("knime", "--yes")) == ["other-workspaces"]
    assert (envs_in(workspace), envs_in(other)) == (BOTH, [None, None])
    assert run("--yes", "--workspace", workspace, "--workspace", other)["changed"] and envs_in(other) == BOTH


def test_with_no_workspace_knimes_default_is_prepared(envs, own_home):
    assert codes(run("knime", "--yes")) == ["host-not-found", "workspace-new"]
    assert envs_in(own_home / "knime-workspace") == BOTH


@pytest.mark.parametrize(
    ("options", "code"),
    [
        ([], "no-host"),
        (["vscode"], "unknown-host"),
        (["knime", "--workspace", "nowhere"], "not-a-workspace"),
        (["r", "--workspace", "."], "conflicting-options"),
    ],
)
def test_bad_input_is_named(options, code, monkeypatch):
    monkeypatch.setattr("provisioner.hosts.programs.folders_named", lambda pattern: [])
    assert answer("setup", "--yes", *options, status=2, env={"PATH": ""})["error"]["code"] == code


def test_damaged_preferences_stop_it_before_any_build(workspace):
    put(prefs(workspace), "a=\\u12")
    assert run("knime", "--yes", status=2)["error"]["code"] == "settings-damaged" and not envs_folder().exists()


def test_a_name_that_something_else_has_is_left_alone(workspace):
    put(envs_folder() / "knime-keras/conda-meta/history")
    have_env("knime-tf2", "jupyter")
    have_env("knime-tf2-2", "knime-tf2", tensorflow="2.3.4", cuda="10.1", cudnn="7.6.5")  # from before the new card
    parts = plan_setup(["knime"], machine=RTX_4060).parts
    assert [(part.name, part.env) for part in parts] == [("knime-keras-2", None), ("knime-tf2-3", None)]
    assert have_env("knime-tf2-3", "knime-tf2") == plan_setup(["knime"], machine=RTX_4060).parts[1].env


def test_a_stopped_build_keeps_its_name():
    prefixes.write(replace(have_env("knime-tf2", "knime-tf2"), ready=False))
    part = plan_setup(["knime"], machine=RTX_4060).parts[1]
    assert (part.name, part.env) == ("knime-tf2", None)


def test_the_users_own_env_is_taken_only_if_the_host_has_it_or_it_is_from_a_lock(workspace):
    def planned():
        return [part.name for part in plan_setup(["knime"], machine=RTX_4060).parts]

    course, _ = have_env("course", "knime-keras"), have_env("thesis", "knime-tf2")
    assert planned() == BOTH
    prefixes.write(replace(course, source="course.zip"))
    answer("register", "thesis", "knime", "--workspace", workspace)
    assert planned() == ["course", "thesis"]


def test_r_is_registered_once(own_home):
    env = have_env("tf-r", "r")
    done = run("RStudio", "--yes")
    assert done["changed"] and "Restart R" in done["steps"][0] and env.prefix in (own_home / ".Renviron").read_text()
    assert not run("r")["changed"] and Path(done["envs"][0]["host_launcher"]).exists()


def test_r_on_the_cpu_is_promised_no_gpu():
    have_env("tf-r-cpu", "r", cuda=None, cudnn=None, libraries=())
    assert "GPU" not in "".join(run("r", "--yes", "--allow-cpu", machine=None)["steps"])


@pytest.mark.parametrize(
    ("level", "device", "state"),
    [("kernels", "gpu", "ready"), ("libraries", "gpu", "gpu-seen"), ("kernels", "cpu", "cpu")],
)
def test_only_an_env_that_has_computed_on_the_gpu_is_ready(workspace, envs, monkeypatch, level, device, state):
    passed = Verification(level, device, True, (), (), (), "", 1.0)
    monkeypatch.setattr("provisioner.operations.setup.verify", lambda *arguments: passed)
    assert [each.state for each in setup(plan_setup(["knime"], machine=RTX_4060)).results] == [state] * 2


def test_the_launchers_of_an_earlier_gpuenv_are_renewed(workspace, envs):
    launcher = Path(run("knime", "--yes")["envs"][1]["host_launcher"])
    text = launcher.read_text()
    launcher.write_text(text.replace("\n", "\n# earlier\n", 1))
    assert [each["changed"] for each in run("knime")["envs"]] == [False, True] and launcher.read_text() == text
