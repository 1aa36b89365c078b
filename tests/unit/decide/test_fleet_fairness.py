"""No PC pays for the room's fewer stacks, and the driver updates that `fleet` names do save one."""

from dataclasses import replace

from hypothesis import Phase, given, reject, settings
from hypothesis import strategies as st

from provisioner.catalog.load import load_catalog
from provisioner.decide.compatibility import judge_stack
from provisioner.decide.from_lock import choose_from_lock
from provisioner.decide.request import Request
from provisioner.errors import GpuenvError
from provisioner.model import LINUX, WINDOWS, Lock, LockedStack
from provisioner.operations.plan import plan
from provisioner.versions import numbers
from tests.support.machines import pc, room
from tests.unit.decide.test_fleet import REQUESTS, rooms

KNIME = Request(profiles=("knime-tf2",))
ASKED = st.sampled_from([Request(), KNIME, Request(pip=("keras==2.3.1",)), Request("1.15", compat=True), *REQUESTS])


def release(stack):
    return numbers(stack.version_for_code)[:2]


def warnings(stack, machine, request):
    """What a PC's user is warned of with this stack, by the card and driver and by the hosts."""
    found = {each.code for each in judge_stack(stack, machine, load_catalog()) if each.severity != "info"}
    for_hosts = plan(Request(stack.version_for_code, profiles=request.profiles, cpu=True), pc()).findings
    return found | {each.code for each in for_hosts} | ({"stands-in"} if stack.serves else set())


def served(found, request):
    try:
        return room(found, request)
    except GpuenvError as error:  # a package that no release for one of the cards allows
        assert error.code == "package-conflict" and request.pip
        reject()


def given_to(covered):
    return [covered.stacks[seat.stack].tensorflow for seat in covered.seats]


@settings(max_examples=100, phases=[Phase.generate])  # shrinking a room takes minutes
@given(rooms, ASKED)
def test_the_lock_gives_no_pc_less_than_it_would_get_alone(found, request):
    covered = served(found, request)
    lock = Lock(tuple(LockedStack(stack, (), ()) for stack in covered.stacks), cpu_cards=covered.cpu_cards)
    on_windows = {release(stack) for stack in covered.stacks if stack.platform == WINDOWS}
    for machine in found:
        try:
            alone = plan(request, machine).stack
        except GpuenvError:
            continue
        got = choose_from_lock(lock, machine, load_catalog(), Request(cpu=request.cpu))[0].stack
        assert warnings(got, machine, request) <= warnings(alone, machine, request) or release(got) > release(alone)
        assert got.cuda or not (alone.cuda and machine.gpus)
        if release(got) < release(alone):
            assert machine.platform == LINUX and release(got) in on_windows
            assert release(got) == release(plan(request, pc(platform=WINDOWS)).stack)


@settings(max_examples=40, phases=[Phase.generate])
@given(rooms, ASKED)
def test_each_driver_update_that_is_named_saves_a_stack(found, request):
    covered = served(found, request)
    for finding in (each for each in covered.findings if each.code == "driver-saves-stack"):
        drivers = dict(line.split(": ") for line in finding.evidence)
        updated = [replace(each, driver=drivers.get(f"pc{n}", each.driver)) for n, each in enumerate(found)]
        assert len(room(updated, request).stacks) < len(covered.stacks)


def test_one_rtx_50_does_not_move_the_others_to_a_release_on_which_knime_fails():
    assert given_to(room([pc("12.0"), pc("8.9"), pc("8.9"), pc()], KNIME)) == ["2.19.1", *["2.17.1"] * 3]


def test_one_old_driver_holds_back_only_its_own_pc_and_is_named():
    covered = room([*[pc("7.5", platform=WINDOWS)] * 3, pc("7.5", platform=WINDOWS, driver="411.70"), pc("8.6")])
    assert given_to(covered) == [*["2.10.1"] * 3, "2.0.4", "2.10.1"]
    assert covered.findings[-1].fix == "Update the NVIDIA driver to 461.33 on pc3."


def test_no_update_is_named_where_a_card_calls_for_the_stack():
    assert [each.code for each in room([pc("12.0"), pc("8.9")]).findings] == ["several-versions"]


def test_linux_keeps_its_own_release_where_one_version_for_all_is_out_of_reach():
    found = [pc("7.5", platform=WINDOWS), pc("7.5"), pc("8.9", glibc="2.17")]
    assert given_to(room(found[:2])) == ["2.10.1", "2.10.1"]
    assert given_to(room(found)) == ["2.10.1", "2.22.0", "2.17.1"]
