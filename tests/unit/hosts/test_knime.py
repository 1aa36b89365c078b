"""`register ENV knime` through the real command line, with real Java on KNIME's side."""

import json
import re
import subprocess
from pathlib import Path
from urllib.parse import unquote

import pytest

from provisioner.activation import env_files
from provisioner.envs import prefixes
from provisioner.hosts import Options
from provisioner.hosts.knime import properties
from provisioner.hosts.knime.settings import PREFS, wire
from tests.support import answer, codes, gpuenv, jvm
from tests.support.knime import DL, SCRIPT, SPEC, TESTER, from_java, kernel, new_workspace, prefs, read
from tests.support.toy_env import AWKWARD, SITE, build_cudnn, put, toy_env

PACKAGES = {"numpy": "1.23.5", "pandas": "1.5.3", "Keras": "2.2.4", "h5py": "2.10.0", "py4j": "0.10", "pyarrow": "12.0"}
THEIRS = b"#J\xfcrgen\r\neclipse.preferences.version=1\r\npythonEnvironmentType=conda\r\nserializerId=arrow\r\n"


@pytest.fixture
def make(tmp_path):
    def make(name="tf2", *, packages=PACKAGES, **stack):
        env = toy_env(tmp_path / name, **{"profiles": ("knime-tf2",), **stack})
        for package, version in packages.items():
            put(Path(env.prefix, SITE, f"{package}-{version}.dist-info/METADATA"))
        prefixes.write(env)
        env_files.install(env)
        return env

    return make


@pytest.fixture
def workspace(tmp_path):
    return new_workspace(tmp_path / "Jürgen's workspace")


def register(env, *options, **more):
    return answer("register", env.prefix, "knime", *options, **more)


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
KERAS_CONDA, TF2_CONDA = "kerasCondaEnvironmentDirectoryPath", "tf2CondaEnvironmentDirectoryPath"
LEGACY, LEGACY_CONDA = "org.knime.python2", "python3CondaEnvironmentDirectoryPath"
MODE = "pythonEnvironmentType"


@pytest.fixture
def old(tmp_path):
    """A conda env that somebody set up by hand."""
    for file in ("conda-meta/history", "lib/python3.7/site-packages/tensorflow/__init__.py", "bin/python"):
        put(tmp_path / "old" / file)
    return str(tmp_path / "old")


def save(workspace, plugin, values):
    put(prefs(workspace, plugin), properties.merge(PREFS.blank, values))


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


def test_on_conda_the_bare_python_has_its_cuda_and_memory_growth(make, workspace, old):
    env = make()
    build_cudnn(Path(env.prefix, "lib"), 8)
    env_files.install(env)
    save(workspace, DL, {"pythonConfigSelection": "dl", KERAS_CONDA: old})
    register(env, "--workspace", workspace)
    code = "import os, tensorflow; print(*tensorflow.versions, os.environ['TF_FORCE_GPU_ALLOW_GROWTH'])"
    python = Path(read(prefs(workspace))[TF2_CONDA], "bin/python")
    assert subprocess.check_output([python, "-c", code], env={}, text=True).split() == ["8", "8", "true"]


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


def test_nothing_changes_while_java_holds_the_workspace(make, workspace):
    env, lock = make(), workspace / ".metadata/.lock"
    with jvm.locked(lock):
        assert register(env, "--workspace", workspace, status=1)["error"]["code"] == "workspace-open"
    assert not prefs(workspace).exists()
    register(env, "--workspace", workspace)
    registered = prefs(workspace).read_bytes()
    with jvm.locked(lock):
        assert answer("unregister", env.prefix, "knime", status=1)["error"]["code"] == "workspace-open"
    assert prefs(workspace).read_bytes() == registered
    answer("unregister", env.prefix, "knime")
    assert list((workspace / ".metadata").iterdir()) == [lock]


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


def test_without_a_workspace_there_is_a_file_to_import(make, tmp_path):
    env = make("Jürgen's env")
    said = gpuenv("register", env.prefix, "knime", cwd=tmp_path).stdout
    file = tmp_path / "Jürgen's env-knime.epf"
    assert "File > Import Preferences" in said and f"Pick {file}" in said
    with jvm.loader() as java:
        pairs = java(file.read_bytes())
    assert pairs["file_export_version"] == "3.0"
    assert pairs[f"/instance/{DL}/tf2ManualConfig"] == str(env_files.launcher(env))
    theirs = put(tmp_path / "mine.epf", "mine=1\n")
    assert register(env, "--output", theirs, status=2)["error"]["code"] == "file-in-use"
    assert register(env, "--output", tmp_path / "x.txt", status=2)["error"]["code"] == "usage"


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
        ({"tensorflow": None}, PACKAGES, "python3Path", ""),
        ({"tensorflow": "1.15.5+nv"}, {**PACKAGES, "h5py": "3.1.0"}, "manualConfig", r"h5py<3 \(it has 3.1.0\)"),
        ({"tensorflow": "2.15.1"}, {**PACKAGES, "numpy": "1.26.4"}, "tf2ManualConfig", "text tensors"),
        (
            {"tensorflow": "2.16.0rc0", "python": "3.12"},
            {"numpy": "1.23.5"},
            "tf2ManualConfig",
            r"Python <3.12 \(it has 3.12\); pandas>=0.20; tf-keras==2.16.\*; the variable TF_USE_LEGACY_KERAS=1",
        ),
    ],
)
def test_an_env_without_a_profile_is_judged_by_what_it_holds(make, workspace, stack, packages, key, warning):
    result = register(make(profiles=(), packages=packages, **{"python": "3.8", **stack}), "--workspace", workspace)
    (file,) = result["files"]
    assert key in read(Path(file)) and "knime-nodes-inferred" in codes(result)
    warnings = [finding["message"] for finding in result["findings"] if finding["severity"] == "warning"]
    assert len(warnings) == bool(warning) and re.search(warning, "".join(warnings))


def test_java_starts_the_registered_launcher_as_a_tester_and_as_a_kernel(make, workspace, tmp_path):
    env = make(AWKWARD)
    build_cudnn(Path(env.prefix, "lib"), 8)
    env_files.install(env)
    register(env, "--workspace", workspace)
    arguments = ["3", "-m", "pandas", "-o", SPEC]
    tester = put(tmp_path / "R&D 50%/tester.py", TESTER)
    said = from_java("test", prefs(workspace), "tf2ManualConfig", tester, *arguments)
    assert said.splitlines() == ["first line", json.dumps(arguments)]
    stale = str(build_cudnn(tmp_path / "stale", 7))
    ran = kernel(workspace, "tf2ManualConfig", "tensorflow.versions", PYTHONPATH="/theirs", LD_LIBRARY_PATH=stale)
    facts = {"answer": [8, 8], "path": f"/theirs:{workspace}/plug ins", "growth": "true"}
    assert ran == {"attached": True, "ended": True, "facts": facts}
