"""An env's launchers and hook bind pip and uv to its caps."""

import subprocess
from dataclasses import replace

from provisioner.activation.env_files import command_launcher, install, launcher
from tests.support.caps import NAMES, capped, of
from tests.support.toy_env import AWKWARD, SITE, put, seen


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
