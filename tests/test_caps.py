"""Activation binds pip and uv to the env's caps, beside the user's own constraints."""

import json
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest
import uv
from hypothesis import given, settings
from hypothesis import strategies as st

from provisioner.activation import executables, launchers
from provisioner.activation.env_files import command_launcher, install, launcher
from provisioner.activation.model import Contents, build_activation, variables_set_by
from provisioner.activation.shells import SHELLS
from provisioner.model import LINUX, WINDOWS, Env, Machine, Stack
from tests.support import answer, gpuenv, tiny
from tests.support.hosts import known_env
from tests.support.toy_env import AWKWARD, SITE, put, seen, toy_env
from tests.test_hosts import lmod
from tests.test_shells import SHOW, in_shell, shell  # noqa: F401

NAMES = ("UV_CONSTRAINT", "PIP_CONSTRAINT")
OTHER = "file:///other%20env/gpuenv/constraints.txt"
VALUES = st.lists(st.sampled_from(["/mine.txt", "*", "", "-n", "it's", "$HOME", OTHER]), max_size=4).map(" ".join)
GIVEN = st.dictionaries(st.sampled_from(NAMES), VALUES)


def capped(prefix, **options):
    env = toy_env(prefix, **options)
    caps = put(prefix / "gpuenv/constraints.txt", "numpy<3\n").as_uri()
    install(env)
    return env, caps


def of(variables):
    return [variables.get(name) for name in NAMES]


def test_real_uv_and_pip_keep_to_the_caps_and_to_the_users_own(mirror, tmp_path, monkeypatch):
    prefix = Path(tiny.create("--verify", "none", "--prefix", tmp_path / "Jürgen's env 100%")["prefix"])
    mine = put(tmp_path / "mine.txt", "tqdm<4\n")
    monkeypatch.setenv("UV_DEFAULT_INDEX", f"{mirror.url}/simple")
    monkeypatch.setenv("UV_PYTHON", str(prefix / "bin/python"))  # the tiny Python passes for a venv's
    by_uv = [uv.find_uv_bin(), "pip", "install"]
    notebook = [prefix / "bin/python", "-c", "import subprocess, sys; sys.exit(subprocess.call(sys.argv[1:]))"]

    def succeeds(*command):
        return subprocess.run(command, capture_output=True).returncode == 0

    assert gpuenv("run", prefix, "--", *by_uv, "modest").returncode == 0
    assert [path.name for path in (prefix / SITE).glob("protobuf-*")] == ["protobuf-7.0.0.dist-info"]
    assert not succeeds(*notebook, *by_uv, "futuristic")
    for name in NAMES:
        monkeypatch.setenv(name, str(mine))
    for command in ([prefix / "gpuenv/run.sh", *by_uv], [prefix / "bin/pip", "install"]):
        assert [succeeds(*command, name) for name in ("modest", "futuristic", "tqdm")] == [True, False, False]

    # In an env that has no caps, the outer env's are gone, and nothing is left that uv trips over.
    monkeypatch.delenv("UV_CONSTRAINT")
    monkeypatch.setenv("UV_PYTHON", str(tmp_path / "venv/bin/python"))
    toy_env(tmp_path / "venv")
    answer("adopt", tmp_path / "venv")
    assert succeeds(prefix / "gpuenv/run.sh", tmp_path / "venv/gpuenv/run.sh", *by_uv, "futuristic")


def test_nested_starts_hold_only_the_innermost_envs_caps(tmp_path):
    (outer, outer_caps), (inner, caps) = capped(tmp_path / "outer"), capped(tmp_path / AWKWARD)
    mine = dict.fromkeys(NAMES, "/mine.txt")
    assert of(seen(launcher(outer))) == [outer_caps, None]
    for python in (launcher(inner), f"{inner.prefix}/bin/python"):
        nested = seen(command_launcher(inner), command_launcher(outer), python, **mine)
        assert of(nested) == [f"{caps} /mine.txt"] * 2


def test_the_envs_own_variable_is_added_to(tmp_path):
    env, caps = capped(tmp_path / "env", variables=(("UV_CONSTRAINT", "/team.txt"),))
    put(tmp_path / "env" / SITE / "tensorflow/__init__.py")
    install(replace(env, stack=replace(env.stack, libraries=())))
    code = "import os, tensorflow; print(os.environ['UV_CONSTRAINT'])"
    for python in (launcher(env), f"{env.prefix}/bin/python"):
        assert subprocess.check_output([python, "-c", code], env={}, text=True) == f"{caps} /team.txt\n"


@settings(max_examples=20)
@given(GIVEN, st.booleans())
def test_every_shell_binds_as_the_rule_says(shell, before, has_caps):  # noqa: F811
    env = Env(f"/{AWKWARD}", Stack(LINUX, "2.10.1", "3.10", None, None), Machine(LINUX))
    active = build_activation(env, Contents(python="bin/python", has_caps=has_caps))
    after = json.loads(in_shell(shell, launchers.shell_code(active, SHELLS[shell]) * 2 + SHOW, **before))
    assert of(after) == of(before | variables_set_by(active, before))
    assert OTHER not in str(of(after))


@given(GIVEN, st.booleans())
def test_the_exe_binds_as_the_rule_says(before, has_caps):
    env = Env(r"C:\My envs\tf", Stack(WINDOWS, "2.10.1", "3.10", None, None), Machine(WINDOWS))
    active = build_activation(env, Contents(python="python.exe", has_caps=has_caps))
    starter, after = {"__name__": "starter"}, dict(before)
    exec(executables.starter(active, "python.exe"), starter)
    starter["activate"](after)
    assert of(after) == of(before | variables_set_by(active, before))
    assert active.caps == ("file:///C:/My%20envs/tf/gpuenv/constraints.txt" if has_caps else "")


@pytest.mark.parametrize("before", [{}, dict.fromkeys(NAMES, "/mine.txt")])
def test_conda_binds_and_releases(shell, tmp_path, before):  # noqa: F811
    env, caps = capped(tmp_path / AWKWARD, conda=True)
    activate, deactivate = (
        f". {SHELLS[shell].quote(f'{env.prefix}/etc/conda/{folder}/zz-gpuenv.{SHELLS[shell].suffix}')}"
        for folder in ("activate.d", "deactivate.d")
    )
    code = "\n".join((activate, activate, SHOW, deactivate, SHOW, "true"))
    during, after = map(json.loads, in_shell(shell, code, **before).splitlines())
    assert of(during) == ([f"{caps} /mine.txt"] * 2 if before else [caps, None])
    assert of(after) == of(before)


def test_a_module_binds_uv_and_unloads(tmp_path):
    env = known_env(tmp_path / "my env")
    caps = put(tmp_path / "my env/gpuenv/constraints.txt").as_uri()
    install(env)
    done = answer("register", env.prefix, "modulefile")
    result = lmod(done, 'echo "$UV_CONSTRAINT"; module unload gpuenv; echo "$UV_CONSTRAINT"', UV_CONSTRAINT="/mine.txt")
    assert result.stdout.splitlines() == [f"{caps} /mine.txt", "/mine.txt"]
