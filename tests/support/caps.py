"""Helpers for tests of how activation binds pip and uv to an env's caps."""

from hypothesis import strategies as st

from provisioner.activation.env_files import install
from tests.support.toy_env import put, toy_env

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
