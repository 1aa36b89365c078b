"""Covering a room: the fewest stacks, each PC's verdict, and their agreement with what a lock installs."""

import json
import random
import shutil
import time
from dataclasses import replace
from itertools import combinations

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from provisioner.catalog.load import load_catalog
from provisioner.decide.fleet import choose_for_room
from provisioner.decide.from_lock import choose_from_lock
from provisioner.decide.request import Request
from provisioner.decide.set_cover import fewest
from provisioner.errors import GpuenvError
from provisioner.machine import driver_findings
from provisioner.machine.machine_file import to_json
from provisioner.model import LINUX, WINDOWS, Lock, LockedStack, Machine
from provisioner.operations.fleet import fleet
from provisioner.operations.plan import plan
from provisioner.operations.spec import read_spec
from tests.support import CASES, codes
from tests.support.in_process import answer, gpuenv
from tests.support.machines import CARDS, DRIVERS, pc, room

BROKEN = (driver_findings.missing(LINUX, False, ()),)
REQUESTS = [Request(), Request("2.3"), Request("2.10"), Request("2.18"), Request(">=2.4"), Request(cpu=True)]
REQUESTS += [Request(profiles=("knime-tf2",)), Request(profiles=("knime-keras",)), Request(cuda="11.8")]


machines = st.builds(
    lambda cards, **more: pc(*cards, **more),
    st.lists(st.sampled_from([*CARDS, None]), max_size=2),
    driver=st.sampled_from([*DRIVERS, None]),
    platform=st.sampled_from([LINUX, WINDOWS]),
    glibc=st.sampled_from([None, "2.17", "2.27", "2.35"]),
    avx=st.sampled_from([True] * 9 + [False]),
    findings=st.sampled_from([()] * 9 + [BROKEN]),
)
rooms = st.lists(machines, min_size=1, max_size=6).map(lambda found: [*found, pc("7.5")])


def shape(covered):
    return [(stack.platform, stack.tensorflow, stack.cuda) for stack in covered.stacks]


def save(folder, found):
    folder.mkdir(exist_ok=True)
    for n, machine in enumerate(found):
        (folder / f"pc{n:04}.json").write_text(json.dumps(to_json(machine)))
    return str(folder)


@given(st.lists(st.frozensets(st.integers(0, 7), min_size=1), min_size=1, max_size=8))
def test_the_cover_is_as_small_as_trying_everything_finds(needs):
    versions = "aabbccde"

    def cost(some):
        return len(some), len({versions[n] for n in some})

    every = [some for size in range(9) for some in combinations(range(8), size) if all(n & {*some} for n in needs)]
    chosen = fewest([needs], versions)
    assert tuple(chosen) in every and cost(chosen) == min(map(cost, every))


def test_the_cover_beats_the_greedy_choice():
    needs = [{0, 1}, {0, 1, 3}, {1, 4}, {0, 2}, {0, 2, 5}, {2, 6}]  # 0 meets the most, and is of no use
    assert fewest([map(frozenset, needs)], "abcdefg") == [1, 2]


@settings(max_examples=150)
@given(rooms, st.sampled_from(REQUESTS))
def test_each_verdict_is_what_the_lock_then_does_on_that_pc(found, request):
    covered = room(found, request)
    lock = Lock(tuple(LockedStack(stack, (), ()) for stack in covered.stacks), cpu_cards=covered.cpu_cards)
    assert {seat.stack for seat in covered.seats} - {None} == set(range(len(lock.stacks)))
    for seat in covered.seats:
        machine = seat.pc.machine
        assert seat.verdict == "gpu" or seat.findings
        if seat.verdict in ("update-driver", "unsupported"):
            with pytest.raises(GpuenvError):
                choose_from_lock(lock, machine, load_catalog(), Request())
        if seat.verdict == "update-driver":
            machine = replace(machine, driver=seat.driver, findings=())
            assert not machine.gpus or choose_from_lock(lock, machine, load_catalog(), Request())[0].stack.cuda
        elif seat.verdict != "unsupported" and not (machine.findings and not machine.gpus):
            stack = choose_from_lock(lock, machine, load_catalog(), Request())[0].stack
            assert stack == covered.stacks[seat.stack]
            assert (seat.verdict in ("gpu", "unknown")) == bool(stack.cuda and machine.gpus)
            assert seat.verdict != "gpu" or all(gpu.capability for gpu in machine.gpus)


@given(machines.filter(lambda machine: machine.gpus), st.sampled_from(REQUESTS[:5]))
def test_a_pc_gets_the_gpu_exactly_where_plan_would_give_it(machine, request):
    try:
        planned = plan(request, machine).stack
    except GpuenvError:
        assert room([machine, pc()], request).seats[0].verdict not in ("gpu", "unknown")
    else:
        alone = room([machine], request)
        verdict = "gpu" if all(gpu.capability for gpu in machine.gpus) else "unknown"
        assert (alone.stacks, alone.seats[0].verdict) == ((planned,), verdict)


def test_one_version_serves_both_systems_and_the_pcs_without_a_use_for_their_card():
    covered = room([pc("8.6", platform=WINDOWS), pc(platform=WINDOWS), pc("6.1"), pc("3.0"), pc()])
    assert shape(covered) == [(LINUX, "2.10.1", "11.2"), (WINDOWS, "2.10.1", "11.2"), (LINUX, "2.10.1", None)]
    assert [seat.stack for seat in covered.seats] == [1, 1, 0, 2, 2]
    assert [finding.code for finding in covered.findings] == ["cpu-only"]


def test_a_card_that_is_useless_on_windows_still_serves_on_linux():
    covered = room([pc("12.0", platform=WINDOWS), pc("12.0"), pc("3.0")])
    assert [seat.verdict for seat in covered.seats] == ["cpu-only", "gpu", "cpu-only"]
    lock = Lock(tuple(LockedStack(stack, (), ()) for stack in covered.stacks), cpu_cards=covered.cpu_cards)
    assert choose_from_lock(lock, pc("12.0"), load_catalog(), Request())[0].stack.cuda == "12.8"


def test_of_several_versions_a_cpu_stack_takes_its_own_platforms():
    covered = room([pc("12.0"), pc("8.6", platform=WINDOWS), pc("3.0", platform=WINDOWS)])
    assert shape(covered)[1:] == [(WINDOWS, "2.10.1", "11.2"), (WINDOWS, "2.10.1", None)]
    assert covered.seats[2].findings[0].code == "gpu-too-old"


def test_an_old_driver_gets_an_older_tensorflow_unless_one_is_asked_for():
    found = [pc("8.6"), pc("7.5", driver="440.100")]
    assert [version for _, version, _ in shape(room(found))] == ["2.22.0", "2.3.4"]
    assert [each.code for each in room(found).findings] == ["several-versions", "driver-saves-stack"]
    seat = room(found, Request("2.10")).seats[1]
    assert (seat.verdict, seat.driver) == ("update-driver", "450.80.02")


def test_a_stack_suits_the_oldest_system_and_the_pc_with_most_cards():
    (stack,) = room([pc("8.0", "8.0", glibc="2.35"), pc("7.5", glibc="2.17"), pc()], Request("2.17")).stacks
    assert (stack.tensorflow, stack.glibc) == ("2.17.1", "2.17") and "nccl" in stack.conda


@settings(max_examples=30)
@given(rooms, st.sampled_from(REQUESTS))
def test_the_written_spec_gives_the_same_stacks(tmp_path_factory, found, request):
    folder = tmp_path_factory.mktemp("room")
    first = fleet([save(folder / "pcs", found)], request, output=folder / "specs/room.yml").fleet
    lab = read_spec(folder / "specs/room.yml")
    again = choose_for_room(lab.spec.request, lab.pcs, load_catalog())
    assert (again.stacks, again.cpu_cards) == (first.stacks, first.cpu_cards)
    assert [(s.pc.name, s.verdict) for s in again.seats] == [(s.pc.name, s.verdict) for s in first.seats]


def test_a_thousand_machines_are_quick(tmp_path):
    one_of = random.Random(1).choice
    found = [pc(one_of(CARDS), driver=one_of(DRIVERS), platform=one_of([LINUX, WINDOWS])) for _ in range(1000)]
    folder = save(tmp_path, found)
    started = time.process_time()
    assert len(fleet([folder]).fleet.seats) == 1000
    assert time.process_time() - started < 4


def test_the_command_takes_folders_and_wildcards_and_names_a_bad_file(tmp_path):
    save(tmp_path / "a", [pc("8.6"), pc("7.5", driver="440.44"), pc(), Machine("osx-arm64")])
    shutil.copy(CASES / "smi/202.log", tmp_path / "smi.log")
    words = ("fleet", "a", "*.log", "--tf", "2.10", "-o", "room.yml")
    result = answer(*words, cwd=tmp_path)
    assert [each["verdict"] for each in result["machines"][:4]] == ["gpu", "update-driver", "cpu-only", "unsupported"]
    assert (result["tensorflow"], result["machines"][4]["name"]) == ("2.10.1", "smi")
    assert "unsupported-machine" in codes(result)
    assert "update the driver to at least 450.80.02" in gpuenv(*words, "--name", "new", cwd=tmp_path).stdout

    edited = (tmp_path / "room.yml").read_text() + "pip: [tqdm]\n"
    (tmp_path / "room.yml").write_text(edited)
    assert answer(*words, cwd=tmp_path, status=2)["error"]["code"] == "file-exists"
    assert (tmp_path / "room.yml").read_text() == edited
    (tmp_path / "a/pc0001.json").write_text("")
    assert "pc0001.json is empty" in answer("fleet", tmp_path / "a", status=2)["error"]["message"]


def test_a_pc_without_a_card_shares_no_stack_that_an_old_driver_holds_back():
    assert shape(room([pc("8.6"), pc()])) == [(LINUX, "2.22.0", "12.6")]
    assert shape(room([pc("8.6", driver="535.183.01"), pc()])) == [(LINUX, "2.15.1", "12.2"), (LINUX, "2.22.0", None)]
