"""What `clean` takes for gpuenv's own, and what it says that frees."""

import os
import subprocess
import sys
from pathlib import Path

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.errors import GpuenvError
from provisioner.operations import clean
from provisioner.system import cache_use, files
from provisioner.system.disk_usage import Usage
from provisioner.system.folders import cache_folder, home_folder, scratch
from provisioner.system.log import Log
from tests.support.toy_env import put

BIG = "x" * 100_000
THEIRS = (
    "thesis.docx",
    "data/results.json",
    "files/0123456789abcdef/notes.txt",
    "files/holiday/photos.zip",
    "wheels/mine-1.0-py3-none-any.whl",
    "python/3.8/finished",
    "tmp/draft.txt",
    "tmp/step-one/draft.txt",
    "solve/puzzle.py",
    "checked/list.txt",
    "libraries/books.json",
    "certificates/company.pem",
    "micromamba/envs/work/conda-meta/history",
    "bytecode-0/notes",
)
PACKAGES = ("pkgs/zlib-1.3-0/info/repodata_record.json", "pkgs/zlib-1.3-0.conda", "uv/archive-v0/abc/six.py")


def fill(folder, names):
    return [put(folder / name, BIG) for name in names]


def use_cache():
    cache_use.hold(Log("test"))


def there(paths):
    return [path.exists() for path in paths]


@pytest.mark.parametrize("everything", [False, True])
def test_the_users_files_in_the_caches_folder_stay(tmp_path, monkeypatch, everything):
    monkeypatch.setenv("GPUENV_CACHE", str(tmp_path))
    theirs = fill(tmp_path, THEIRS)
    use_cache()
    theirs += fill(tmp_path, ("pkgs/notes.txt", "pkgs/mine-1.0-0.conda", "uv/notes.txt"))
    theirs += fill(home_folder(), ("logs/diary.log", "registrations/ledger.json"))
    ours = fill(tmp_path, (*PACKAGES, "files/0123456789abcdef/a-1-py3-none-any.whl", f"bytecode-0/{'a' * 32}"))
    assert 500_000 < clean.disk_use([]).cache < 600_000
    assert 500_000 < clean.clean(everything).freed_bytes < 600_000
    assert all(there(theirs)) and not any(there(ours))


@pytest.mark.parametrize("case", ["there first", "used later", "named", "linked"])
def test_condas_and_uvs_own_caches_stay(own_home, tmp_path, monkeypatch, case):
    cache = own_home / ".cache"
    monkeypatch.setenv("GPUENV_CACHE", str(cache if case == "used later" else tmp_path / "cache"))
    if case == "linked":
        cache_folder().mkdir()
        for name in ("pkgs", "uv"):
            put(tmp_path / name / cache_use.MADE_BY_GPUENV)
            (cache_folder() / name).symlink_to(tmp_path / name)
    if case in ("used later", "named"):
        use_cache()
    if case == "used later":
        put(cache / "conda-meta/history")
    if case == "named":
        monkeypatch.setenv("CONDA_PKGS_DIRS", f"{cache_folder()}/pkgs")
        monkeypatch.setenv("UV_CACHE_DIR", f"{cache_folder()}/uv")
    theirs = fill(cache_folder(), PACKAGES)
    use_cache()
    done = clean.clean(everything=True)
    assert all(there(theirs)) and done.freed_bytes < 100_000
    assert [finding.code for finding in done.findings] == ["other-cache"] * 2


def test_the_usual_cache_of_the_last_release_has_no_marks_and_is_cleaned():
    ours = fill(cache_folder(), PACKAGES)
    assert clean.clean().findings == () and not any(there(ours))


def test_what_an_unknown_env_links_to_stays_and_frees_nothing(tmp_path):
    ours = fill(cache_folder(), PACKAGES)
    os.link(ours[2], tmp_path / "six.py")
    assert 200_000 < clean.clean().freed_bytes < 300_000 and there(ours) == [False, False, True]
    assert clean.clean(everything=True).freed_bytes < 100_000 and not any(there(ours))
    assert (tmp_path / "six.py").read_text() == BIG


def test_only_all_deletes_logs_and_the_bundles_that_nothing_uses():
    old = fill(home_folder(), ("logs/x-20240101-101010-7.log", "ansible-bundle/abc123.unpacked"))
    runtimes = fill(home_folder(), (f"runtime/{letter * 10}/gpuenv-ready" for letter in "abc"))
    for age, mark in enumerate(runtimes):
        os.utime(mark, (age, age))
    put(home_folder() / "bin/gpuenv", f"#!{runtimes[1].parent}/bin/python")
    assert not clean.clean().freed and all(there(old))
    assert set(clean.clean(everything=True).freed) == {"logs", "bundles"}
    assert not any(there(old)) and there(runtimes) == [False, True, True]


def test_nothing_is_deleted_while_the_cache_is_in_use():
    ours, log = fill(cache_folder(), PACKAGES), Log("build")
    with scratch(), pytest.raises(GpuenvError, match="Another gpuenv"):
        clean.clean()
    cache_use.hold(log)
    with pytest.raises(GpuenvError, match="Another gpuenv"):
        clean.clean()
    assert all(there(ours))
    del log
    assert clean.clean().freed and not any(there(ours))


def test_a_killed_user_of_the_cache_is_no_obstacle():
    code = "import os; from provisioner.system import cache_use, log; cache_use.hold(a := log.Log('x')); os._exit(0)"
    subprocess.run([sys.executable, "-c", code], check=True)
    assert list(cache_folder().glob("tmp/use-*"))
    clean.clean()
    assert not list(cache_folder().glob("tmp/use-*"))


def test_what_cannot_be_deleted_is_named_and_not_counted_and_goes_next_time(monkeypatch):
    ours = fill(cache_folder(), PACKAGES[2:])

    def refuse(path, patience):
        raise PermissionError

    with monkeypatch.context() as patch:
        patch.setattr(files, "delete_tree", refuse)
        done = clean.clean()
    assert (done.freed_bytes, [finding.code for finding in done.findings]) == (0, ["not-deleted"])
    assert not ours[0].parent.exists(), "uv would trust what is left of it"
    assert clean.clean().freed_bytes >= 100_000


def test_cleaning_an_empty_home_writes_nothing(own_home):
    assert not clean.clean(everything=True).freed and list(own_home.iterdir()) == []


@given(st.lists(st.tuples(st.integers(0, 20_000), st.integers(1, 3), st.integers(0, 1)), max_size=5))
def test_a_file_counts_once_and_frees_space_only_with_its_last_name(tmp_path_factory, described):
    top = tmp_path_factory.mktemp("usage")
    (inside := top / "inside").mkdir()
    (inside / "link").symlink_to(top)
    size = own = sum(Path.lstat(each).st_blocks for each in (inside, inside / "link")) * 512
    for number, (length, names, elsewhere) in enumerate(described):
        file = put(inside / str(number), "x" * length)
        for other in (*(inside / f"{number}-{n}" for n in range(1, names)), *[top / str(number)] * elsewhere):
            os.link(file, other)
        size += file.stat().st_blocks * 512
        own += 0 if elsewhere else file.stat().st_blocks * 512
    usage = Usage([inside])
    assert (usage.size, usage.own_size) == (size, own)
