"""In real shells and in Lmod, activation binds pip and uv to the env's caps, beside the user's own constraints."""

import json

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from provisioner.activation import launchers
from provisioner.activation.env_files import install
from provisioner.activation.model import Contents, build_activation, variables_set_by
from provisioner.activation.shells import SHELLS
from provisioner.model import LINUX, Env, Machine, Stack
from tests.support import answer
from tests.support.caps import GIVEN, NAMES, OTHER, capped, of
from tests.support.hosts import known_env, lmod
from tests.support.shells import SHOW, in_shell
from tests.support.toy_env import AWKWARD, put


@settings(max_examples=20)
@given(GIVEN, st.booleans())
def test_every_shell_binds_as_the_rule_says(shell, before, has_caps):
    env = Env(f"/{AWKWARD}", Stack(LINUX, "2.10.1", "3.10", None, None), Machine(LINUX))
    active = build_activation(env, Contents(python="bin/python", has_caps=has_caps))
    after = json.loads(in_shell(shell, launchers.shell_code(active, SHELLS[shell]) * 2 + SHOW, **before))
    assert of(after) == of(before | variables_set_by(active, before))
    assert OTHER not in str(of(after))


@pytest.mark.parametrize("before", [{}, dict.fromkeys(NAMES, "/mine.txt")])
def test_conda_binds_and_releases(shell, tmp_path, before):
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
