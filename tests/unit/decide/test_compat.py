"""The compatibility mode: a later build runs an old release's code, on cards that the release itself can't use."""

from dataclasses import replace

import pytest

from provisioner.catalog.load import load_catalog
from provisioner.decide.choose import default_name
from provisioner.decide.commands import rebuild_fix
from provisioner.decide.from_lock import choose_from_lock
from provisioner.decide.request import Request
from provisioner.decide.request_edits import plan_after
from provisioner.model import WINDOWS, Env, Lock, LockedStack
from provisioner.operations.plan import environment_text, plan
from provisioner.packages.constraints import tied_limits
from tests.support.choosing import refused
from tests.support.in_process import answer
from tests.support.machines import machine, room
from tests.support.projects import write

RTX_20, RTX_30, H100 = machine("7.5"), machine("8.6"), machine("9.0")
OLD_PINS = "tensorflow-gpu==1.14.0\ntensorboard==1.14.0\ntensorflow-estimator==1.14.0\ngast==0.2.2\nnumpy==1.16.4\n"


def held(stack):
    return stack.tensorflow, stack.serves, stack.python, stack.cuda


@pytest.mark.parametrize(
    ("asked", "on", "expected"),
    [
        (Request("1.15"), RTX_30, ("2.5.3", "1.15", "3.7", "11.2")),
        (Request("1.13.1"), machine("8.9", platform=WINDOWS), ("2.5.3", "1.13", "3.7", "11.2")),
        (Request("1"), H100, ("2.5.3", "1.15", "3.7", "11.8")),
        (Request("2.1"), RTX_30, ("2.5.3", "2.1", "3.7", "11.2")),
        (Request("2.4"), H100, ("2.5.3", "2.4", "3.8", "11.8")),
        (Request("1.15"), machine("7.5", "8.6"), ("2.5.3", "1.15", "3.7", "11.2")),
        (Request("1.15", variant="pypi"), RTX_30, ("2.5.3", "1.15", "3.7", "11.2")),
        (Request("1.15", variant="tf1-compat", cpu=True), RTX_20, ("2.5.3", "1.15", "3.7", None)),
        (Request("1.15"), RTX_20, ("1.15.5", None, "3.7", "10.0")),
        (Request("1.15"), machine("5.0"), ("1.15.5", None, "3.7", "10.0")),  # though it starts slowly there
        (Request("1.15"), machine(), ("1.15.5", None, "3.7", "10.0")),
        (Request("1.15", cpu=True), RTX_30, ("1.15.5", None, "3.7", None)),
        (Request("2.4"), RTX_30, ("2.4.4", None, "3.8", "11.0")),
        (Request("<2.7"), H100, ("2.6.5", None, "3.9", "11.8")),
    ],
)
def test_a_build_stands_in_only_where_the_real_one_cannot_run(asked, on, expected):
    request = replace(asked, compat=True)
    chosen = plan(request, on)
    assert held(chosen.stack) == expected
    assert ("compat-mode" in [finding.code for finding in chosen.findings]) == bool(chosen.stack.serves)
    assert plan(rebuild_fix(Env("/env", chosen.stack, on, request=request)).request, on).stack == chosen.stack


def test_it_is_never_taken_unasked():
    assert refused(RTX_30, tensorflow="1.15", profiles=("knime-keras",)).code == "gpu-too-new"
    assert refused(RTX_20, tensorflow="1.15", python="3.8", compat=True).code == "python-mismatch"
    assert plan(Request(profiles=("knime-tf2",), pip=("tensorflow-addons==0.11.2",)), RTX_30).stack.serves is None
    hint = refused(RTX_30, tensorflow="1.15.2", pip=("tqdm",)).hint
    assert hint.endswith(":  gpuenv create --tf 1.15.2 --compat --pip tqdm") and "\n" not in hint


def test_keras_nodes_take_it_by_themselves_and_keep_it():
    request = Request(profiles=("knime-keras",))
    chosen = plan(request, RTX_30)
    stack = chosen.stack
    assert (stack.serves, default_name(stack)) == ("1.15", "tf-1.15-compat-knime-keras")
    assert "keras==2.2.4" in stack.pip and set(stack.overrides) == {"keras-nightly<0", "h5py>=2.10,<3"}
    assert "compat-mode" in [finding.code for finding in chosen.findings]
    env = Env("/env", stack, RTX_30, request=request)
    assert plan(rebuild_fix(env).request, RTX_30).stack == stack
    added = plan_after(env, request, replace(request, pip=("tqdm",)), load_catalog()).stack
    assert added == replace(stack, pip=(*stack.pip, "tqdm"))


def test_dates_and_tied_packages_go_by_the_release_served_unless_they_are_compiled():
    catalog, stack = load_catalog(), plan(Request("2.1", compat=True, project=True), RTX_30).stack
    probability = catalog.tied["tensorflow-probability"].newest["2.1"]
    assert stack.as_of == catalog.dates["2.1"] and "keras>=2.4,<2.5" in stack.caps  # Keras 2.4 came out later
    assert {f"tensorflow-probability<={probability}", "tensorflow-text<2.6"} <= set(tied_limits(stack))


def test_a_room_gives_old_cards_the_real_release_and_so_does_its_lock():
    fleet = room([RTX_20, machine("5.0"), RTX_30, H100], Request("1.15", compat=True))
    given = [fleet.stacks[seat.stack] for seat in fleet.seats]
    assert [(stack.serves, stack.cuda) for stack in given] == [(None, "10.0")] * 2 + [("1.15", "11.8")] * 2
    lock = Lock(tuple(LockedStack(stack, (), ()) for stack in reversed(fleet.stacks)))
    assert [
        choose_from_lock(lock, seat.pc.machine, load_catalog(), Request())[0].stack for seat in fleet.seats
    ] == given
    (idle,) = room([RTX_20, RTX_30], Request("1.15")).findings
    assert idle.code == "cpu-only" and "--compat" in idle.fix


def test_a_pc_without_a_card_shares_the_only_stack_that_its_system_can_load():
    fleet = room([machine(glibc="2.17"), RTX_30, machine("3.0")], Request("1.13", compat=True))
    assert [fleet.stacks[seat.stack].serves for seat in fleet.seats] == ["1.13", "1.13", None]


@pytest.mark.parametrize("asked", [("--for", "knime-keras"), ("--spec", "requirements.txt", "--compat")])
def test_the_spec_that_fleet_writes_serves_the_mixed_room(asked, tmp_path):
    sheet = "name,gpu,os\nold,RTX 2060,Windows\nnew,RTX 4060,Windows\n"
    write(tmp_path, {"room.csv": sheet, "requirements.txt": OLD_PINS})
    stacks = answer("fleet", "room.csv", *asked, "-o", "room.yml", cwd=tmp_path)["stacks"]
    assert {stack["machines"][0]: bool(stack["serves"]) for stack in stacks} == {"old": False, "new": True}
    for card, installed in (("RTX 2060", "1."), ("RTX 4060", "2.5.3")):
        found = answer("plan", "room.yml", "--gpu", card, "--platform", "win-64", cwd=tmp_path)
        assert found["tensorflow"].startswith(installed)


def test_a_projects_pins_of_tensorflows_parts_give_way(tmp_path):
    write(tmp_path, {"requirements.txt": OLD_PINS + "Keras==2.2.4\nh5py==2.9.0\ntqdm==4.32.1\n"})
    hint = answer("plan", ".", "--gpu", "8.6", cwd=tmp_path, status=3)["error"]["hint"]
    assert hint.endswith("gpuenv create --spec . --compat")
    found = answer("plan", ".", "--compat", "--gpu", "8.6", cwd=tmp_path)
    assert (found["tensorflow"], found["serves"]) == ("2.5.3", "1.14")
    changed = {"tensorflow", "tensorboard", "tensorflow-estimator", "gast", "numpy", "h5py"}
    assert {change["package"] for change in found["changes"]} == changed
    assert {"Keras==2.2.4", "tqdm==4.32.1", "numpy", "gast"} <= set(found["pip"])
    real = answer("plan", ".", "--compat", "--gpu", "7.5", cwd=tmp_path)
    assert (real["tensorflow"], real["serves"], real["changes"]) == ("1.14.0", None, [])


@pytest.mark.parametrize("request_", [Request("1.14", compat=True), Request("2.14", variant="conda-forge")])
def test_gpuenvs_own_environment_file_gives_the_same_build_again(request_, tmp_path):
    chosen = plan(request_, RTX_30)
    write(tmp_path, {"environment.yml": environment_text(chosen, request_)})
    again = answer("plan", "environment.yml", "--gpu", "8.6", cwd=tmp_path)
    stack = chosen.stack
    assert (again["tensorflow"], again["serves"], again["build"]) == (stack.tensorflow, stack.serves, stack.variant)
