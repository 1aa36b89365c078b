"""`setup`, and a spec with both of KNIME's envs, built for real from the tiny packages."""

import shlex
import threading

import pytest

from tests.support import answer, bundles, gpuenv, guided, json_of
from tests.support.guided import Terminal, envs_in, install_knime
from tests.support.knime import new_workspace
from tests.support.running import PATIENCE, listed
from tests.support.toy_env import put

ON_CPU = ["knime-keras-cpu", "knime-tf2-cpu"]
COURSE = ["course-knime-keras", "course-knime-tf2"]
SPEC = "name: course\nfor: [knime-keras, knime-tf2]\ntensorflow: 2.17\ncpu: true\n"
LIBRARIES = ("--verify", "libraries")


@pytest.fixture
def workspace(mirror, own_home, tmp_path):
    guided.stock(mirror.root)
    install_knime(own_home / "knime", new_workspace(tmp_path / "my flows"))
    return tmp_path / "my flows"


def test_a_stop_or_a_failure_keeps_the_finished_env_and_the_next_run_does_the_rest(workspace, mirror):
    reached, released = threading.Event(), threading.Event()

    def hold(handler):
        if "tf_keras-" in handler.path and not released.is_set():
            reached.set()
            released.wait(PATIENCE)

    mirror.faults.append(hold)
    with Terminal("setup", *LIBRARIES) as terminal:
        terminal.answer("Which shall gpuenv set up?", "1")
        terminal.answer("Which do you use?")
        terminal.answer("[y/N]", "y")
        terminal.expect("Download")
        terminal.answer("Go on?")
        terminal.expect("building the env knime-tf2-cpu")
        assert reached.wait(PATIENCE)
        terminal.press("\x03")
        assert "Run the same command again" in terminal.end(130)
    released.set()
    assert envs_in(workspace) == [ON_CPU[0], None] and listed() == {ON_CPU[0]: True}

    options = ("setup", "knime", "--yes", "--allow-cpu", *LIBRARIES)
    page = (mirror.root / "simple/tf-keras").rename(mirror.root / "away")
    failed = answer(*options, status=1)
    assert [each["state"] for each in failed["envs"]] == ["cpu", "failed"] and not failed["ok"]
    page.rename(mirror.root / "simple/tf-keras")
    assert [each["changed"] for each in answer(*options)["envs"]] == [False, True] and envs_in(workspace) == ON_CPU

    asked = []
    mirror.faults.append(lambda handler: asked.append(handler.path))
    assert not answer(*options)["changed"] and asked == []


def test_a_gpu_that_is_only_seen_is_not_called_ready(workspace, mirror, own_home):
    (mirror.root / "conda").rename(mirror.root / "moved")
    done = answer("setup", "r", "--yes", "--channel", f"{mirror.url}/moved/conda-forge", *LIBRARIES, machine="h100")
    assert [(each["name"], each["state"]) for each in done["envs"]] == [("tf-r", "gpu-seen")]
    assert done["envs"][0]["prefix"] in (own_home / ".Renviron").read_text()


def test_one_bundle_installs_both_envs_on_a_bare_pc(workspace, mirror, tools, tmp_path, monkeypatch):
    bundles.stock(mirror.root, tools["micromamba"])
    monkeypatch.setenv("GPUENV_MICROMAMBA_URL", f"{mirror.url}/release")
    spec, lock, bundle = put(tmp_path / "course.yml", SPEC), tmp_path / "course.lock", tmp_path / "course.zip"
    stacks = answer("lock", spec, "-o", lock)["stacks"]
    assert [(each["env"], each["tensorflow"]) for each in stacks] == [
        ("knime-keras", "1.15.5"),
        ("knime-tf2", "2.17.1"),
    ]
    assert not answer("lock", spec, "-o", lock)["changed"]
    answer("bundle", lock, "-o", bundle)
    script, path = bundles.unpacked(bundle, tmp_path / "stick") / "install.sh", bundles.bare_path(tmp_path / "bin")
    done = json_of(bundles.on_bare_pc("sh", script, *LIBRARIES, "--json", path=path), 0)
    assert [each["name"] for each in done["envs"]] == COURSE and done["ok"] and done["changed"]

    again = gpuenv("create", "--lock", lock, "--verify", "none")
    assert again.stdout.count("nothing changed") == 2
    answer(*shlex.split(again.stdout.splitlines()[-1].partition(":  gpuenv ")[2]))
    assert envs_in(workspace) == COURSE


@pytest.mark.extended
def test_each_env_of_a_spec_is_updated_from_its_own_part(workspace, tmp_path):
    text = "cpu: true\nenvs:\n  a: {for: knime-keras}\n  b: {for: knime-tf2, pip: [%s]}\n"
    spec = put(tmp_path / "course.yml", text % "missing")
    done = answer("create", spec, "--name", "my", "--verify", "none", status=1)
    assert done["error"]["code"] == "unsolvable" and listed() == {"my-a": True}
    put(spec, text % "")
    assert answer("create", spec, "--name", "my-b", "--verify", "none")["next"][0][:4] == [
        "gpuenv",
        "register",
        "my-b",
        "knime",
    ]
    put(spec, text % "tqdm")
    assert not answer("update", "my-a", "--verify", "none")["changed"]
    assert [each["name"] for each in answer("update", "my-b", "--verify", "none")["added"]] == ["tqdm"]
