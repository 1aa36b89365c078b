"""The hook's guard against a card that the env can't use."""

from hypothesis import given
from hypothesis import strategies as st

from provisioner.activation.card_guard import build_guard
from provisioner.catalog.load import load_catalog
from provisioner.decide import compatibility
from provisioner.model import LINUX, Capability, Env, Gpu, Machine, Stack, faults


@given(st.sampled_from(list(load_catalog().releases.values())), st.integers(1, 30), st.integers(0, 9))
def test_the_guard_refuses_what_the_rules_refuse(release, major, minor):
    known, stack = load_catalog(), Stack(LINUX, release.release, "3.8", release.built_cuda, release.built_cudnn)
    machine = Machine(LINUX, (Gpu("card", Capability(major, minor)),))
    refused = bool(faults(compatibility.judge_stack(stack, machine, known)))
    assert build_guard(Env("/env", stack, Machine(LINUX)), known).refuses(machine) == refused
