"""What users put in an env survives remove and every kind of rebuild, on envs that the real create made."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from tests.support import answer, gpuenv, tiny
from tests.support.doctor import finding
from tests.support.installed import state
from tests.support.running import Running
from tests.support.tiny import NAME, create
from tests.support.toy_env import SITE, put

OWN = (
    "scripts/train.py",
    "Library/paper.pdf",
    "share/mydata/a.csv",
    "bin/mine",
    "gpuenv/notes",
    f"{SITE}/keras/mine.py",
)
CREATE = ("create", *tiny.STACK, "--verify", "libraries")
POWERLESS = ["setpriv", "--bounding-set=-all", "--inh-caps=-all"] if os.geteuid() == 0 else []
as_root = pytest.mark.skipif(os.geteuid() != 0, reason="only root can make a file of another account")


@pytest.fixture
def prefix(mirror):
    return Path(create("--verify", "none")["prefix"])


def files_in(folder):
    return sorted(path.relative_to(folder).as_posix() for path in folder.rglob("*") if not path.is_dir())


def powerless(*arguments, status=0):
    with Running(*arguments, before=POWERLESS) as running:
        return running.answer(status)


def test_every_rebuild_and_remove_keep_the_users_files(prefix, tmp_path):
    for name in OWN:
        put(prefix / name, "mine" * 250)
    (prefix / "share/linked").symlink_to(put(tmp_path / "outside/big", "x" * 10_000).parent)
    prefix.chmod(0o700)
    assert create("--replace")["changed"] and create("--update", "--pip", "tqdm")["changed"]
    (prefix / "lib/libcudnn.so.9").unlink()
    assert answer("doctor", NAME, "--fix", machine="h100")["repairs"] == ["rebuild"]
    assert create("--replace", "--fresh")["changed"] and os.listdir(prefix.parent) == [NAME]
    assert prefix.stat().st_mode & 0o777 == 0o700

    asked = gpuenv("remove", NAME).stderr
    assert "(6.1 kB) will be kept" in asked and str(prefix / "scripts") in asked
    removed = answer("remove", NAME, "--yes")
    assert str(prefix / "share/mydata") in removed["kept"] and 6000 < removed["kept_bytes"] < 6200
    assert files_in(prefix) == sorted(OWN) and (prefix / "share/linked/big").exists()
    assert answer("list")["envs"] == []


def test_remove_all_takes_the_users_files_but_not_what_a_link_leads_to(prefix, tmp_path):
    for name in OWN:
        put(prefix / name, "mine")
    (prefix / "share/linked").symlink_to(put(tmp_path / "outside/data", "mine").parent)
    assert answer("remove", NAME, "--yes", "--all")["kept"] == []
    assert os.listdir(prefix.parent) == [] and (tmp_path / "outside/data").exists()


@pytest.mark.parametrize("kind", ["conda", "micromamba"])
def test_nothing_is_left_of_what_packages_and_their_scripts_installed(kind, tools, mirror):
    script = 'mkdir -p "$PREFIX/share/made/empty"; echo cache > "$PREFIX/share/made/cache"\n'
    tiny.conda_package(mirror.root / "conda/conda-forge", "maker", "1.0", {"bin/.maker-post-link.sh": script})
    prefix = Path(create("--conda", "maker", "--conda-exe", tools[kind])["prefix"])
    assert (prefix / "share/made/cache").exists()
    subprocess.run([tools[kind], "install", "-qy", "-p", prefix, "hello"], check=True, capture_output=True)
    assert gpuenv("run", NAME, "--", "python", "-m", "pip", "install", "tqdm", "numpy==2.0.0").returncode == 0
    assert answer("remove", NAME, "--yes")["kept"] == [] and not prefix.exists()


def test_a_users_file_that_a_new_package_also_has_is_kept_beside_it(prefix):
    put(prefix / "bin/hello", "mine")
    made = create("--replace", "--conda", "hello")
    assert finding(made, "files-renamed")["evidence"] == [str(prefix / "bin/hello.kept")]
    assert (prefix / "bin/hello.kept").read_text() == "mine" and "echo hello" in (prefix / "bin/hello").read_text()


@pytest.mark.parametrize("place", ["share/datasets", "datasets"])
def test_a_mounted_folder_stays_mounted_and_whole(place, prefix, tmp_path):
    data = put(tmp_path / "data/images/1.png", "precious").parents[1]
    (prefix / place).mkdir()
    command = shlex.join([sys.executable, "-m", "provisioner"])
    script = f"""set -e; mount --bind "$1" "$0/{place}"
    {command} {shlex.join(CREATE)} --replace --pip tqdm >&2
    {command} run {NAME} -- python -c 'import tqdm'; cat "$0/{place}/images/1.png"; ls -A "$0/.."
    {command} remove {NAME} --yes --all >&2; cat "$0/{place}/images/1.png" """
    namespace = ["unshare", "--map-root-user", "--mount"]
    if subprocess.run([*namespace, "true"]).returncode:
        pytest.skip("this system doesn't allow a mount namespace")
    done = subprocess.run([*namespace, "sh", "-c", script, prefix, data], capture_output=True, text=True)
    assert done.stdout == f"precious{NAME}\nprecious", done.stderr
    assert files_in(data) == ["images/1.png"] and files_in(prefix) == []


def test_write_protected_folders_are_carried_as_they_are(prefix):
    own = [put(prefix / name, "mine") for name in ("data/raw/a.csv", "share/b.csv")]
    subprocess.run(["chmod", "-R", "a-w", prefix / "data", prefix / "share"], check=True)
    assert powerless(*CREATE, "--replace")["changed"] and os.listdir(prefix.parent) == [NAME]
    assert all(map(Path.exists, own)) and (prefix / "data").stat().st_mode & 0o222 == 0
    assert [env["ready"] for env in powerless("list")["envs"]] == [True]
    assert powerless("remove", NAME, "--yes", "--all")["kept"] == [] and not prefix.exists()


@as_root
def test_another_accounts_data_stays_and_its_packages_are_refused_beforehand(prefix):
    data = put(prefix / "results/run.log", "mine")
    for path in (data, data.parent):
        os.chown(path, 4321, 4321)
    assert powerless(*CREATE, "--replace")["changed"] and data.exists() and os.listdir(prefix.parent) == [NAME]

    os.chown(prefix / SITE / "keras", 4321, 4321)
    before = state(prefix)
    for command in ((*CREATE, "--replace"), ("remove", NAME, "--yes")):
        error = powerless(*command, status=1)["error"]
        assert error["code"] == "not-writable" and str(prefix / SITE / "keras") in error["message"]
    assert state(prefix) == before and [env["ready"] for env in powerless("list")["envs"]] == [True]


@as_root
def test_what_can_be_neither_moved_nor_merged_is_named_and_the_env_works(prefix):
    os.chown(put(prefix / "bin/hello/run.log", "mine").parent, 4321, 4321)
    made = powerless(*CREATE, "--replace", "--conda", "hello")
    leftovers = prefix.with_name(f"{NAME}-leftovers-1")
    assert made["ok"] and str(leftovers) in finding(made, "leftovers")["message"]
    assert files_in(leftovers) == ["bin/hello/run.log"] and [env["name"] for env in answer("list")["envs"]] == [NAME]
