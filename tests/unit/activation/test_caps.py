"""The Windows launcher binds pip and uv to an env's caps."""

from hypothesis import given
from hypothesis import strategies as st

from provisioner.activation import executables
from provisioner.activation.model import Contents, build_activation, variables_set_by
from provisioner.model import WINDOWS, Env, Machine, Stack
from tests.support.caps import GIVEN, of


@given(GIVEN, st.booleans())
def test_the_exe_binds_as_the_rule_says(before, has_caps):
    env = Env(r"C:\My envs\tf", Stack(WINDOWS, "2.10.1", "3.10", None, None), Machine(WINDOWS))
    active = build_activation(env, Contents(python="python.exe", has_caps=has_caps))
    starter, after = {"__name__": "starter"}, dict(before)
    exec(executables.starter(active, "python.exe"), starter)
    starter["activate"](after)
    assert of(after) == of(before | variables_set_by(active, before))
    assert active.caps == ("file:///C:/My%20envs/tf/gpuenv/constraints.txt" if has_caps else "")
