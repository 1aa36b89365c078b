"""The release that a request gets when it allows several."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from provisioner.catalog.load import load_catalog
from provisioner.decide.request import Request
from provisioner.model import LINUX, WINDOWS
from provisioner.operations.plan import plan, versions
from provisioner.versions import minor_of
from tests.support.choosing import refused
from tests.support.machines import CARDS, DRIVERS, machine, room

BRANCHES = [*DRIVERS, "452.39", "456.71", "515.65", "525.147", "528.49", "537.13", "545.29", "550.144", "555.42.06"]
machines = st.builds(
    lambda cards, driver, platform: machine(*cards, driver=driver, platform=platform),
    st.lists(st.sampled_from(CARDS[2:]), min_size=1, max_size=2),
    st.sampled_from(BRANCHES),
    st.sampled_from([LINUX, LINUX, WINDOWS]),
)


def warnings(judged):
    return {finding.code for finding in judged.findings if finding.severity == "warning"}


@pytest.mark.parametrize(
    ("on", "request_", "release", "caveats"),
    [
        (machine("8.0", driver="535.183.01"), Request(), "2.15", set()),
        (machine("8.0", driver=None, driver_cuda="12.2"), Request(), "2.15", set()),
        (machine("8.0", driver="535.183.01"), Request(">=2.4"), "2.15", set()),
        (machine("8.6", driver="550.144.03"), Request(), "2.17", set()),
        (machine("8.6", driver="470.256.02"), Request(), "2.11", set()),
        (machine("8.6", driver="555.42.06"), Request(), "2.22", set()),
        (machine("9.0", driver="535.183.01"), Request(), "2.16", {"driver-behind"}),
        (machine("8.0", driver="535.183.01"), Request("2.22"), "2.22", {"driver-behind"}),
        (machine("8.0", driver="535.183.01"), Request(pip=("numpy>=2",)), "2.22", {"driver-behind"}),
    ],
)
def test_plan_and_fleet_avoid_a_release_that_may_fail(on, request_, release, caveats):
    chosen = plan(request_, on)
    assert (minor_of(chosen.stack.tensorflow), warnings(chosen)) == (release, caveats)
    assert room([on], request_).stacks == (chosen.stack,)


def test_the_plan_says_how_to_get_the_newest():
    assert "--tf 2.22" in plan(Request(), machine("8.0", driver="535.183.01")).reasons[0]


@settings(max_examples=200)
@given(machines)
def test_the_default_is_the_newest_release_without_a_caveat(on):
    working = [each for each in versions(on) if each.verdict != "refused"]
    if not working:
        assert refused(on)
        return
    chosen = plan(Request(), on)
    if clean := [each.tensorflow for each in working if each.verdict == "native"]:
        assert (minor_of(chosen.stack.tensorflow), warnings(chosen)) == (clean[-1], set())
    if "driver-behind" in warnings(chosen):
        assert all(warnings(each) & {"driver-behind", "slow-first-start"} for each in working)
    assert room([on]).stacks == (chosen.stack,)


@given(st.lists(machines, min_size=1, max_size=4))
def test_no_pc_of_a_room_gets_a_risk_that_it_would_be_spared_alone(found):
    for seat in room([*found, machine("7.5")]).seats:
        if seat.verdict == "gpu" and "driver-behind" in warnings(seat):
            assert warnings(plan(Request(), seat.pc.machine)) & {"driver-behind", "slow-first-start"}


def test_only_the_pc_with_an_old_driver_gets_the_release_that_it_was_made_for():
    fleet = room([machine("8.0", driver="535.183.01"), machine("8.9"), machine()])
    assert [fleet.releases[seat.stack] for seat in fleet.seats] == ["2.15", "2.22", "2.22"]


@pytest.mark.parametrize("release", ["2.20", "2.21", "2.22", None])
def test_numpy_2_6_is_past_the_cap(release):
    assert refused(machine("7.5"), tensorflow=release, pip=("numpy>=2.6",)).code == "package-conflict"
    assert "numpy<2.6" in plan(Request(release, pip=("numpy==2.5.5",)), machine("7.5")).stack.caps


def test_every_release_caps_numpy_below_2_6():
    for release in load_catalog().releases:
        assert refused(machine(), tensorflow=release, pip=("numpy==2.6.0",)).code == "package-conflict"
