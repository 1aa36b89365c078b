"""What `register ENV knime` writes to a workspace or a lab's profile, and what it refuses."""

import re
from functools import partial
from pathlib import Path
from urllib.parse import unquote

import pytest

from provisioner.activation import env_files
from provisioner.hosts import Options
from provisioner.hosts.knime.settings import wire
from tests.support import codes
from tests.support.in_process import answer
from tests.support.knime import (
    DL,
    KERAS_CONDA,
    PACKAGES,
    SCRIPT,
    TF2_CONDA,
    knime_env,
    new_workspace,
    old_conda_env,
    prefs,
    read,
    register,
    save,
)
from tests.support.toy_env import put

THEIRS = b"#J\xfcrgen\r\neclipse.preferences.version=1\r\npythonEnvironmentType=conda\r\nserializerId=arrow\r\n"


@pytest.fixture
def make(tmp_path):
    return partial(knime_env, tmp_path)


@pytest.fixture
def workspace(tmp_path):
    return new_workspace(tmp_path / "Jürgen's workspace")


def test_the_workspace_is_merged_backed_up_and_restored(make, workspace):
    env = make()
    put(prefs(workspace)).write_bytes(THEIRS)
    result = register(env, "--workspace", workspace)
    assert result["files"] == [str(prefs(workspace))] and codes(result, "warning") == []
    assert read(prefs(workspace)) == {
        "eclipse.preferences.version": "1",
        "serializerId": "arrow",
        "pythonConfigSelection": "dl",
        "pythonEnvironmentType": "manual",
        "librarySelection": "tf2",
        "tf2ManualConfig": str(env_files.launcher(env)),
    }
    assert prefs(workspace).read_bytes().startswith(b"#J\xfcrgen\r\n")
    assert Path(result["backups"][0]).read_bytes() == THEIRS
    assert not register(env, "--workspace", workspace)["changed"]
    answer("unregister", env.prefix, "knime")
    assert prefs(workspace).read_bytes() == THEIRS


def test_keras_and_tf2_envs_share_a_workspace(make, workspace):
    keras = make("keras", tensorflow="1.15.5", profiles=("knime-keras",))
    tf2 = make(profiles=("knime-script", "knime-tf2"))
    register(keras, "--workspace", workspace)
    assert codes(register(tf2, "--workspace", workspace)) == []
    both = read(prefs(workspace))
    assert (both["manualConfig"], both["tf2ManualConfig"]) == tuple(str(env_files.launcher(e)) for e in (keras, tf2))
    assert read(prefs(workspace, SCRIPT))["python3Path"] == both["tf2ManualConfig"]
    answer("unregister", tf2.prefix, "knime", "--workspace", workspace)
    del both["tf2ManualConfig"]
    assert read(prefs(workspace)) == both and both["librarySelection"] == "keras"
    assert not prefs(workspace, SCRIPT).exists()


KERAS = {"tensorflow": "1.15.5", "profiles": ("knime-keras",)}
LEGACY, LEGACY_CONDA = "org.knime.python2", "python3CondaEnvironmentDirectoryPath"
MODE = "pythonEnvironmentType"


@pytest.fixture
def old(tmp_path):
    return old_conda_env(tmp_path / "old")


def everything(workspace):
    return {path.name: path.read_bytes() for path in workspace.rglob("*.prefs")}


@pytest.mark.parametrize(
    ("stack", "ours", "theirs", "library"),
    [({}, TF2_CONDA, KERAS_CONDA, "keras"), (KERAS, KERAS_CONDA, TF2_CONDA, "tf2")],
)
def test_the_other_nodes_keep_their_conda_env(make, workspace, old, stack, ours, theirs, library):
    env, working = make(**stack), {"pythonConfigSelection": "dl", MODE: "conda", theirs: old}
    save(workspace, DL, {**working, "librarySelection": library})
    before = everything(workspace)
    result = register(env, "--workspace", workspace)
    assert read(prefs(workspace)).items() >= {**working, "librarySelection": library, ours: env.prefix}.items()
    assert codes(result) == ["knime-conda-kept"] and not register(env, "--workspace", workspace)["changed"]
    answer("unregister", env.prefix, "knime")
    assert everything(workspace) == before


@pytest.mark.parametrize(
    ("mode", "key", "moved_to"), [("conda", LEGACY_CONDA, KERAS_CONDA), ("manual", "python3Path", "manualConfig")]
)
def test_nodes_that_follow_the_legacy_page_keep_its_env(make, workspace, old, mode, key, moved_to):
    env = make()
    save(workspace, LEGACY, {MODE: mode, key: old})
    before = everything(workspace)
    register(env, "--workspace", workspace)
    assert read(prefs(workspace)).items() >= {"pythonConfigSelection": "dl", MODE: mode, moved_to: old}.items()
    assert not register(env, "--workspace", workspace)["changed"]
    answer("unregister", env.prefix, "knime")
    assert everything(workspace) == before


@pytest.mark.parametrize("value", ["no_conda_environment_selected", "{}/gone", "{}/base"])
def test_a_conda_env_that_cannot_work_is_not_kept(make, workspace, tmp_path, value):
    put(tmp_path / "base/conda-meta/history")
    save(workspace, DL, {"pythonConfigSelection": "dl", KERAS_CONDA: value.format(tmp_path)})
    assert codes(register(make(), "--workspace", workspace)) == ["knime-other-nodes"]
    assert read(prefs(workspace)).items() >= {MODE: "manual", "librarySelection": "tf2"}.items()


@pytest.mark.parametrize(
    ("tensorflow", "plugin", "values"),
    [
        ("1.15.5", DL, {"pythonConfigSelection": "dl", KERAS_CONDA: "{}"}),
        ("1.15.5", DL, {"pythonConfigSelection": "dl", MODE: "manual", "manualConfig": "{}/bin/python"}),
        ("1.15.5", LEGACY, {LEGACY_CONDA: "{}"}),
        ("2.10.1", DL, {"pythonConfigSelection": "dl", TF2_CONDA: "{}"}),
        ("2.0.4", SCRIPT, {MODE: "conda", LEGACY_CONDA: "{}"}),
        ("2.0.4", SCRIPT, {}),
    ],
)
def test_an_env_that_will_not_work_replaces_nothing(make, workspace, old, tensorflow, plugin, values):
    save(workspace, plugin, {key: value.format(old) for key, value in values.items()})
    before = everything(workspace)
    env = make(tensorflow=tensorflow, profiles=(), packages={"numpy": "1.18.5"})
    error = register(env, "--workspace", workspace, status=3)["error"]
    assert error["code"] == "knime-needs" and "pandas" in error["message"] and "create --for knime-" in error["hint"]
    assert everything(workspace) == before


@pytest.mark.parametrize("option", ["--output", "--profile-dir"])
def test_an_env_that_will_not_work_gets_no_file_for_unseen_workspaces(make, tmp_path, option):
    assert register(make(packages={}), option, tmp_path / "x.epf", status=3)["error"]["code"] == "knime-needs"
    assert not (tmp_path / "x.epf").exists()


def test_a_folder_that_is_no_workspace_is_refused(make, workspace, tmp_path):
    env = make()
    inside = put(workspace / "My flow/workflow.knime")
    for wrong in (tmp_path / "missing", tmp_path, inside, inside.parent):
        error = register(env, "--workspace", wrong, status=2)["error"]
        assert error["code"] == "not-a-workspace" and not (wrong / ".metadata").exists()
    assert error["hint"] == f"Did you mean {workspace}?"


@pytest.mark.parametrize("content", [b"path=C:\\users\\ann\n", "a=1\n".encode("utf-16")])
def test_preferences_that_java_would_misread_stay_as_they_are(make, workspace, content):
    put(prefs(workspace)).write_bytes(content)
    assert register(make(), "--workspace", workspace, status=2)["error"]["code"].startswith("settings-")
    assert prefs(workspace).read_bytes() == content


def test_a_lab_profile_holds_several_envs(make, tmp_path):
    folder = tmp_path / "lab profiles"
    register(make("keras", tensorflow="1.15.5", profiles=("knime-keras",)), "--profile-dir", folder)
    steps = register(make(), "--profile-dir", folder)["steps"]
    location, name = (steps[steps.index(option) + 1] for option in ("-profileLocation", "-profileList"))
    assert " " not in location
    (file,) = Path(unquote(location.removeprefix("file://")), name).glob("*.epf")
    assert "/keras/" in read(file)[f"/instance/{DL}/manualConfig"]
    assert "/tf2/" in read(file)[f"/instance/{DL}/tf2ManualConfig"]


def test_only_a_profile_escapes_what_knime_would_expand(make, workspace, tmp_path):
    wiring = wire(make(), Path("/${env:HOME}/${plain}"), Options(workspace=workspace, profile_dir=tmp_path))
    in_workspace, in_profile = (edit.values for edit in wiring.edits)
    assert in_workspace["tf2ManualConfig"] == "/${env:HOME}/${plain}"
    assert in_profile[f"/instance/{DL}/tf2ManualConfig"] == "/$${env:HOME}/${plain}"


@pytest.mark.parametrize(
    ("stack", "packages", "key", "warning"),
    [
        ({"tensorflow": "2.10.1"}, PACKAGES, "tf2ManualConfig", ""),
        ({"tensorflow": "2.0.4"}, PACKAGES, "python3Path", ""),
        ({"tensorflow": "2.5.3", "serves": "1.15"}, PACKAGES, "manualConfig", ""),
        ({"tensorflow": "2.22.0"}, PACKAGES, "tf2ManualConfig", r"TensorFlow >=2.2,<2.22 \(it has 2.22.0\)"),
        ({"tensorflow": None}, PACKAGES, "python3Path", ""),
        ({"tensorflow": "1.15.5+nv"}, {**PACKAGES, "h5py": "3.1.0"}, "manualConfig", r"h5py<3 \(it has 3.1.0\)"),
        ({"tensorflow": "2.15.1"}, {**PACKAGES, "numpy": "1.26.4"}, "tf2ManualConfig", "text tensors"),
        (
            {"tensorflow": "2.16.0rc0", "python": "3.12"},
            {"numpy": "1.23.5"},
            "tf2ManualConfig",
            r"Python <3.12 \(it has 3.12\); pandas; tf-keras==2.16.\*; the variable TF_USE_LEGACY_KERAS=1",
        ),
    ],
)
def test_an_env_without_a_profile_is_judged_by_what_it_holds(make, workspace, stack, packages, key, warning):
    result = register(make(profiles=(), packages=packages, **{"python": "3.8", **stack}), "--workspace", workspace)
    (file,) = result["files"]
    assert key in read(Path(file)) and "knime-nodes-inferred" in codes(result)
    warnings = [finding["message"] for finding in result["findings"] if finding["severity"] == "warning"]
    assert len(warnings) == bool(warning) and re.search(warning, "".join(warnings))
