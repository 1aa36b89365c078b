"""The bytecode in the cache, with real Pythons in small venvs."""

import os
import shutil
import subprocess
import sys
import sysconfig
import venv
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import pytest

from provisioner.building import bytecode
from provisioner.probes import compile_share
from provisioner.system.log import Log

SOURCE = "VALUE = 1\n\n\nclass Outer:\n    def fail(self):\n        raise KeyError(VALUE)\n"
PYC = f"__pycache__/toy.{sys.implementation.cache_tag}.pyc"


@pytest.fixture(autouse=True)
def own_cache(tmp_path, monkeypatch):
    monkeypatch.setenv("GPUENV_CACHE", str(tmp_path / "cache"))


class Toy:
    """An env with one module."""

    def __init__(self, prefix, source=SOURCE, time=1e9):
        venv.create(prefix, symlinks=True)
        self.prefix, self.python = prefix, prefix / "bin/python"
        self.site = Path(sysconfig.get_path("purelib", "venv", {"base": prefix}))
        self.source, self.pyc = self.site / "toy.py", self.site / PYC
        self.source.write_text(source)
        os.utime(self.source, (time, time))

    def compiled(self):
        bytecode.compile_env(self.python, Log("toy"))
        return self

    def run(self, code="print(toy.VALUE)"):
        command = [self.python, "-I", "-c", f"import toy; {code}"]
        return subprocess.run(command, capture_output=True, text=True, check=False)

    def uses_its_bytecode(self):
        before = self.pyc.stat().st_ino
        return self.run().stdout == "1\n" and self.pyc.stat().st_ino == before  # Python replaces what it can't use


def test_a_second_env_links_the_bytecode_and_names_its_own_files(tmp_path):
    first, second = (Toy(tmp_path / name).compiled() for name in ("first", "second"))
    assert second.uses_its_bytecode()
    assert second.pyc.samefile(first.pyc)
    result = second.run("import inspect; print(inspect.getsourcefile(toy.Outer.fail)); toy.Outer().fail()")
    assert result.stdout == f"{second.source}\n"
    assert f'File "{second.source}", line 6, in fail\n    raise KeyError(VALUE)' in result.stderr
    assert os.fsencode(tmp_path) not in second.pyc.read_bytes()


def test_another_source_of_the_same_size_and_time_gets_its_own_bytecode(tmp_path):
    Toy(tmp_path / "first").compiled()
    assert Toy(tmp_path / "second", SOURCE.replace("1", "2")).compiled().run().stdout == "2\n"


def test_an_edit_in_one_env_stays_there(tmp_path):
    first, second = (Toy(tmp_path / name).compiled() for name in ("first", "second"))
    first.source.write_text(SOURCE.replace("1", "2"))
    assert first.run().stdout == "2\n"
    assert second.uses_its_bytecode()


def test_a_source_with_another_time_gets_bytecode_that_python_accepts(tmp_path):
    first, second = Toy(tmp_path / "first").compiled(), Toy(tmp_path / "second", time=2e9).compiled()
    assert first.uses_its_bytecode()
    assert second.uses_its_bytecode()


@pytest.mark.parametrize(
    "damage", [lambda b: b"", lambda b: b[:20], lambda b: b[:-9], lambda b: b.replace(b"VALUE", b"OTHER")]
)
def test_damaged_bytecode_is_not_passed_on(tmp_path, damage):
    first = Toy(tmp_path / "first").compiled()
    first.pyc.write_bytes(damage(first.pyc.read_bytes()))
    second = Toy(tmp_path / "second").compiled()
    assert second.uses_its_bytecode()
    assert Toy(tmp_path / "third").compiled().pyc.samefile(second.pyc)


def test_an_env_outlives_the_cache(tmp_path):
    env = Toy(tmp_path / "env").compiled()
    shutil.rmtree(tmp_path / "cache")
    assert env.uses_its_bytecode()


def test_an_env_is_compiled_where_the_cache_can_have_no_store(tmp_path):
    (tmp_path / "cache").write_text("")
    assert Toy(tmp_path / "env").compiled().uses_its_bytecode()


def test_a_store_that_is_another_accounts_is_not_used(tmp_path, monkeypatch):
    other = os.geteuid() + 1
    monkeypatch.setattr(os, "geteuid", lambda: other)
    assert Toy(tmp_path / "env").compiled().uses_its_bytecode()
    assert not list((tmp_path / "cache").glob("*/*"))


def test_without_hard_links_the_bytecode_is_copied_and_not_compiled_again(tmp_path, monkeypatch):
    first, second = Toy(tmp_path / "first").compiled(), Toy(tmp_path / "second", time=2e9)

    def refuse(*arguments):
        raise PermissionError

    with monkeypatch.context() as patch:
        patch.setattr(os, "link", refuse)
        patch.setattr(compile_share, "compiled", refuse)
        compile_share.provide_all(str(second.site.parent), str(bytecode.store()), ["site-packages/toy.py"])
    assert not second.pyc.samefile(first.pyc)
    assert second.uses_its_bytecode()


def test_an_earlier_umask_neither_closes_nor_opens_a_later_envs_bytecode(tmp_path):
    envs, before = [Toy(tmp_path / name) for name in ("closed", "open", "usual")], os.umask(0o022)
    try:
        for env, umask in zip(envs, (0o077, 0, 0o022), strict=True):
            env.source.chmod(0o666)
            os.umask(umask)
            env.compiled()
    finally:
        os.umask(before)
    assert [env.pyc.stat().st_mode & 0o777 for env in envs] == [0o600, 0o644, 0o644]
    assert bytecode.store().stat().st_mode & 0o777 == 0o700


def test_the_hooks_variables_stay_out_of_the_cache_and_a_bad_file_stops_nothing(tmp_path):
    env = Toy(tmp_path / "env")
    (env.site / "_gpuenv_cuda.py").write_text("TOKEN = 'secret'")
    (env.site / "old.py").write_text("print 'two'")
    env.compiled()
    assert sorted(file.name.partition(".")[0] for file in env.pyc.parent.iterdir()) == ["_gpuenv_cuda", "toy"]
    assert [entry.samefile(env.pyc) for entry in bytecode.store().iterdir()] == [True]


def test_builds_at_once_each_get_all_their_bytecode(tmp_path):
    envs = [Toy(tmp_path / str(number), time=1e9 + number) for number in range(3)]
    for env in envs:
        for number in range(200):
            shutil.copy2(env.source, env.site / f"toy{number}.py")
    with ThreadPoolExecutor() as pool:
        list(pool.map(Toy.compiled, envs))
    for env in envs:
        before = {file.name: file.stat().st_ino for file in env.pyc.parent.iterdir()}
        assert env.run("print(sum(__import__(f'toy{n}').VALUE for n in range(200)))").stdout == "200\n"
        assert len(before) == 201
        assert before == {file.name: file.stat().st_ino for file in env.pyc.parent.iterdir()}


def test_added_modules_alone_are_linked_from_the_same_store(tmp_path):
    first, second = Toy(tmp_path / "first").compiled(), Toy(tmp_path / "second")
    for name in ("größe.py", "other.py"):
        (second.site / name).write_text("")
    added = [(second.site / name).relative_to(second.prefix).as_posix() for name in ("toy.py", "größe.py")]
    bytecode.compile_modules(second.python, Log("toy"), added, tmp_path / "modules.json")
    assert second.pyc.samefile(first.pyc)
    assert sorted(file.name.partition(".")[0] for file in second.pyc.parent.iterdir()) == ["größe", "toy"]
