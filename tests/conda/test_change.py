"""`add`, `drop` and `update` on real envs."""

import json
import os
import stat
from pathlib import Path
from signal import SIGINT, SIGKILL

from provisioner.decide.commands import rebuild_fix
from provisioner.operations.envs import find
from tests.support import answer, codes, gpuenv, tiny
from tests.support.changing import contents, differences
from tests.support.doctor import finding
from tests.support.installed import conda_packages, python_packages, state
from tests.support.running import Running
from tests.support.tiny import NAME
from tests.support.toy_env import PYTHON, SITE, put

UNCHECKED = ("--verify", "none")


def earlier_release(mirror):
    tiny.wheel(mirror.root, "tensorflow", "2.21.0", ["numpy", "protobuf", "keras"])
    tiny.index_wheels(mirror.root)


def test_packages_come_and_go_in_place(mirror):
    prefix = Path(tiny.create(*UNCHECKED, "--shared")["prefix"])
    tiny.wheel(mirror.root, "plots", "1.0.0", ["numpy<2.2", "tqdm"])
    tiny.wheel(mirror.root, "h5py", "3.15.1")  # which nothing makes the env take
    tiny.index_wheels(mirror.root)
    put(prefix / SITE / "tqdm/__init__.py", "mine")
    with (prefix / "gpuenv/constraints.txt").open("a") as file:
        file.write("rich<9\n")
    tensorflow, asked = state(prefix / SITE / "tensorflow"), len(mirror.requests)

    umask = os.umask(0o077)
    try:
        done = answer("add", NAME, "plots")
    finally:
        os.umask(umask)
    assert differences(done) == ["+plots", "+tqdm", "~numpy"] and done["verification"]["ok"]
    assert "drift" not in codes(done) and not any("/conda/" in each.path for each in mirror.requests[asked:])
    assert (prefix / SITE / "tqdm/__init__.py.kept").read_text() == "mine" and "files-renamed" in codes(done)
    assert all(path.stat().st_mode & stat.S_IROTH for path in (*prefix.glob("**/plots/**/*"), *prefix.glob("gpuenv/*")))
    assert "plots==1.0.0" in (prefix / "gpuenv/environment.yml").read_text() and find(NAME).request.pip == ("plots",)
    before = state(prefix)
    assert not answer("add", NAME, "plots")["changed"] and state(prefix) == before
    assert not tiny.create(*UNCHECKED, "--pip", "plots")["changed"]

    done = answer("add", NAME, "--conda", "pandas", "hello", *UNCHECKED)
    assert differences(done) == ["+hello", "+pandas", "~numpy"] and done["moved"][0]["tool"] == "conda"
    said = gpuenv("drop", NAME, "pandas", "plots", "h5py", "absent")
    assert said.returncode == 0 and "Compared with" not in said.stdout
    assert "h5py stays, because tensorflow needs it" in said.stdout and "has no package absent" in said.stdout
    assert {name.split("-")[0] for name in python_packages(prefix)} == {
        "tensorflow",
        "numpy",
        "protobuf",
        "h5py",
        "keras",
    }
    assert "hello-1.0-0" in conda_packages(prefix) and not (prefix / SITE / "plots").exists()
    assert os.listdir(prefix / SITE / "tqdm") == ["__init__.py.kept"] and os.listdir(prefix.parent) == [NAME]
    assert (
        state(prefix / SITE / "tensorflow") == tensorflow
        and "rich<9" in (prefix / "gpuenv/constraints.txt").read_text()
    )
    assert not answer("drop", NAME, "pandas")["changed"]


def test_what_the_user_installed_by_hand_keeps_working(mirror, tmp_path):
    prefix = Path(tiny.create(*UNCHECKED, "--pip", "tqdm")["prefix"])
    tiny.wheel(mirror.root, "plots", "1.0.0", ["numpy<2.2"])
    tiny.index_wheels(mirror.root)
    own = tiny.wheel(tmp_path, "own", "1.0.0", ["tqdm", "numpy>=2.2"])
    assert gpuenv("run", NAME, "--", "python", "-m", "pip", "install", own).returncode == 0
    before = contents(prefix)
    assert "own needs numpy>=2.2" in answer("add", NAME, "plots", status=1)["error"]["message"]
    assert contents(prefix) == before
    done = answer("drop", NAME, "tqdm", *UNCHECKED)
    assert differences(done) == [] and done["findings"][0]["message"] == "tqdm stays, because own needs it."
    assert differences(answer("drop", NAME, "own", *UNCHECKED)) == ["-own", "-tqdm"]


def test_a_failure_or_a_kill_leaves_the_env_as_it_was(gates, mirror):
    breaking = {f"{SITE}/zzz.pth": "import sys; sys.modules['tensorflow'] = None\n"}
    tiny.conda_package(mirror.root / "conda/conda-forge", "breaking", "1.0", breaking, ["python"])
    prefix = Path(tiny.create(*UNCHECKED)["prefix"])
    put(prefix / "notebook.ipynb", "mine")
    before = contents(prefix)
    for stage, number, packages in (
        ("link", SIGKILL, ("--conda", "gate", "pandas")),
        ("verify", SIGINT, ("--conda", "gate")),
        ("pip-install", SIGKILL, ("gated", "numpy<2.1")),
    ):
        gates.close(stage)
        with Running("add", NAME, *packages) as running:
            running.reach(lambda stage=stage: gates.reached(stage))
            running.stop(number)
        gates.open()
        assert contents(prefix) == before and os.listdir(prefix.parent) == [NAME], stage

    done = answer("add", NAME, "--conda", "breaking", status=4)
    assert not done["changed"] and "old-env-kept" in codes(done) and contents(prefix) == before


def test_update_reads_the_project_again_and_keeps_what_was_added_and_dropped(mirror, tmp_path):
    earlier_release(mirror)
    text = f"dependencies:\n- python={PYTHON}\n- pip:\n  - tensorflow>=2.20\n  - tqdm\n"
    project = put(tmp_path / "environment.yml", text)
    answer("create", "--spec", project, "--name", "lab", "--tf", "2.21", *UNCHECKED)
    answer("add", "lab", "--conda", "hello", *UNCHECKED)
    assert differences(answer("drop", "lab", "tqdm", *UNCHECKED)) == ["-tqdm"]
    before = state(find("lab").prefix)
    assert not answer("update", "lab")["changed"] and state(find("lab").prefix) == before
    project.write_text(f"{text}  - modest\n")
    done = answer("update", "lab", *UNCHECKED)
    assert differences(done) == ["+modest"] and done["tensorflow"] == "2.21.0"
    suggested = rebuild_fix(find("lab")).argv
    assert answer(*suggested[1:], "--dry-run")["pip"] == list(find("lab").stack.pip) and "hello" in suggested
    again = ("create", "--spec", project, "--name", "lab", "--tf", "2.21", *UNCHECKED)
    assert "gpuenv update lab" in answer(*again, status=2)["error"]["hint"]
    assert finding(answer(*again, "--replace"), "packages-kept")["evidence"] == ["hello 1.0"]
    project.unlink()
    assert answer("update", "lab", status=2)["error"]["code"] == "project-gone"


def test_update_moves_an_env_without_a_stored_request_to_another_release(mirror):
    earlier_release(mirror)
    prefix = Path(tiny.create(*UNCHECKED, "--name", "lab", "--pip", "tqdm", "--conda", "hello")["prefix"])
    record = json.loads((prefix / "gpuenv/record.json").read_text())
    (prefix / "gpuenv/record.json").write_text(json.dumps({key: record[key] for key in record.keys() - {"request"}}))
    done = answer("update", "lab", "--tf", "2.21", *UNCHECKED)
    assert done["tensorflow"] == "2.21.0" and differences(done) == ["~tensorflow", "-h5py"]
    assert (find("lab").request.pip, find("lab").request.conda) == (("tqdm",), ("hello",))
    assert not answer("update", "lab", "--tf", "2.21", *UNCHECKED)["changed"]


def test_a_folder_is_added_and_dropped_though_another_package_is_broken(mirror, tmp_path):
    tiny.wheel(mirror.root, "broken", "1.0.0", source="raise ImportError")
    tiny.index_wheels(mirror.root)
    prefix = Path(tiny.create(*UNCHECKED, "--pip", "broken")["prefix"])
    built = tiny.wheel(tmp_path, "own", "1.0.0", ["tqdm"])
    put(built.with_name("backend.py"), tiny.BACKEND)
    system = 'requires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
    put(built.with_name("pyproject.toml"), f"[build-system]\n{system}")
    done = answer("add", NAME, "./files", cwd=tmp_path, status=4)
    assert differences(done) == ["+own", "+tqdm"] and "drift" not in codes(done)
    assert [source.name for source in find(NAME).request.sources] == ["own"]
    assert not answer("add", NAME, built.parent)["changed"]
    assert "packages-kept" not in codes(answer(*rebuild_fix(find(NAME)).argv[1:], *UNCHECKED))
    assert [source.name for source in find(NAME).stack.sources] == ["own"]
    assert differences(answer("drop", NAME, "own", *UNCHECKED)) == ["-own", "-tqdm"]
    assert not (prefix / SITE / "own").exists() and find(NAME).stack.sources == ()
    answer("add", NAME, built.parent, *UNCHECKED)
    assert "packages-kept" in codes(tiny.create(*UNCHECKED, "--replace")) and (prefix / SITE / "own").exists()


def test_another_release_is_offered_only_if_the_env_is_in_the_way(mirror):
    tiny.create(*UNCHECKED)
    for words, offered in (
        (["tqmd"], False),
        (["tqdm==99"], False),
        (["--conda", "helo"], False),
        (["futuristic"], True),
    ):
        error = answer("add", NAME, *words, status=1)["error"]
        assert (error["code"], "--tf VERSION" in error["hint"]) == ("unsolvable", offered), error
