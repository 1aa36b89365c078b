"""The search for a stack that solves, and the loosening of a freeze's pins."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.building.earlier import as_built
from provisioner.building.loosen import exact_pins, loosen, steps
from provisioner.building.search import search
from provisioner.envs.stored_request import for_the_record
from provisioner.errors import GpuenvError
from provisioner.model import LINUX, Capability, Env, Gpu, Machine, Origin, Request, Source
from provisioner.operations.plan import plan
from provisioner.packages.unsolvable import Unsolvable
from tests.support.toy_solver import ToySolver

MACHINE = Machine(LINUX, (Gpu("RTX 2060", Capability(7, 5)),), "560.35", "12.6")


def found(solver, **asked):
    request = Request(**asked)
    return search(plan(request, MACHINE), request, solver, lambda line: None)


def versions(solved):
    return solved.plan.stack.tensorflow, solved.plan.stack.python


def changed(solved):
    return {change.package: change.got for change in solved.locked.changes}


def test_a_first_choice_that_solves_is_kept():
    solved = found(ToySolver({"toy": {"1.0": []}}), pip=("toy",))
    assert solved.plan == plan(Request(pip=("toy",)), MACHINE) and not solved.locked.changes


def test_a_python_with_wheels_beats_compiling():
    solved = found(ToySolver({"toy": {"1.0": ["python<=3.7"]}}, ["toy"]), tensorflow="2.4.0", pip=("toy==1.0",))
    assert versions(solved) == ("2.4.0", "3.7") and changed(solved) == {"python": "3.7"}
    assert "no wheel of toy" in solved.plan.reasons[0]


@pytest.mark.parametrize("fixed", [{"python": "3.8"}, {}])
def test_it_compiles_where_no_allowed_python_has_a_wheel(fixed):
    solver = ToySolver({"toy": {"1.0": ["python<=3.7" if fixed else "python<3"]}}, ["toy"])
    solved = found(solver, tensorflow="2.4.0", pip=("toy",), **fixed)
    assert versions(solved) == ("2.4.0", "3.8") and not any("passed over" in line for line in solved.plan.reasons)


@pytest.mark.parametrize("spec", ["toy", "toy==2.0"])
def test_tensorflow_makes_way_for_a_package_in_one_step(spec):
    solver = ToySolver({"toy": {"1.0": [], "2.0": ["tensorflow<=2.10"]}})
    solved = found(solver, pip=(spec,))
    assert versions(solved)[0] == "2.10.0" and ("toy", "2.0") in [(p.name, p.version) for p in solved.locked.pip]
    assert solver.calls <= 6


def test_a_fixed_version_never_moves():
    with pytest.raises(Unsolvable, match=r"2\.15\.1"):
        found(ToySolver({"toy": {"1.0": ["tensorflow<=2.10"]}}), tensorflow="2.15", pip=("toy",))


@pytest.mark.parametrize("tool", ["pip", "conda"])
def test_a_misspelt_package_fails_at_once_with_the_first_error(tool):
    solver = ToySolver({})
    with pytest.raises(Unsolvable, match=f"no toyy for {plan(Request(), MACHINE).stack.tensorflow}"):
        found(solver, **{tool: ("toyy",)})
    assert solver.calls <= 4


def test_a_handwritten_pin_is_named_and_not_loosened():
    with pytest.raises(Unsolvable) as caught:
        found(ToySolver({"toy": {"1.1": []}}), pip=("toy==1.0",), origin=Origin(spec="requirements.txt"))
    assert "requirements.txt asks for toy==1.0" in caught.value.hint


@pytest.mark.parametrize("tool", ["pip", "conda"])
def test_a_freeze_loses_the_fewest_pins_and_stays_near_them(tool):
    index = {
        "toy-gone": {"1.2.9": [], "1.9": [], "7.0": []},
        "toy-base": {"1.0": [], "2.0": [], "9.0": []},
        "toy-a": {"1.0": ["toy-base>=2"], "0.9": []},
        "toy-fine": {"1.0": [], "1.0.1": []},
    }
    pins = ("toy-gone==1.2.3", "toy-base==1.0", "toy-a==1.0", "toy-fine==1.0", "toy-never==1.0")
    changes = changed(found(ToySolver(index), tensorflow="2.10.1", frozen=True, **{tool: pins}))
    assert changes.pop("toy-gone") == "1.2.9" and changes.pop("toy-never") == ""
    assert changes in ({"toy-a": "0.9"}, {"toy-base": "2.0"})


def test_a_freeze_changes_python_rather_than_a_pin():
    index = {"toy": {"1.0": ["python<=3.7"], "1.1": []}}
    solved = found(ToySolver(index), tensorflow="2.4.0", frozen=True, pip=("toy==1.0", "toy-never==1"))
    assert changed(solved) == {"python": "3.7", "toy-never": ""}


@pytest.mark.parametrize("how", [{"hashes": (("toy", "x"),)}, {"origin": Origin(added=(("--pip", "toy==1.0"),))}])
def test_a_pin_with_a_hash_or_from_the_command_line_never_gives_way(how):
    with pytest.raises(Unsolvable):
        found(ToySolver({"toy": {"1.1": []}}), tensorflow="2.10.1", frozen=True, pip=("toy==1.0",), **how)


def test_a_chosen_file_must_have_one_of_the_listed_hashes():
    solver = ToySolver({"toy": {"1.0": []}})
    assert found(solver, pip=("toy==1.0",), hashes=(("toy", "other"), ("toy", "toy1.0"))).locked.pip
    with pytest.raises(GpuenvError, match=r"toy-1\.0\.whl") as caught:
        found(solver, pip=("toy==1.0",), hashes=(("toy", "other"),))
    assert caught.value.code == "wrong-hash"


def test_a_looser_pin_keeps_its_channel_extras_and_marker():
    assert steps("lab::openssl=1.0.2t")[1] == "lab::openssl>=1.0,<1.1"
    assert steps('toy[gui]==2; os_name == "nt"')[-1] == 'toy[gui]; os_name == "nt"'


NAMES, VERSIONS = ["toy-a", "toy-b", "toy-c"], ["1.0", "1.1", "2.0", "5.0"]
LIMITS = st.lists(st.tuples(*map(st.sampled_from, (NAMES, ["<", ">="], VERSIONS))).map("".join), max_size=1)


@given(
    st.fixed_dictionaries({name: st.dictionaries(st.sampled_from(VERSIONS), LIMITS) for name in NAMES}),
    st.tuples(*[st.sampled_from(VERSIONS)] * len(NAMES)),
)
def test_no_loosened_pin_could_be_put_back(index, pinned):
    request = Request(pip=tuple(f"{name}=={version}" for name, version in zip(NAMES, pinned, strict=True)))
    solver, stack = ToySolver(index), replace(plan(Request("2.10"), MACHINE).stack, pip=request.pip)
    try:
        done = loosen(stack, "pip", exact_pins(request, "pip", stack), solver, lambda line: None)
    except Unsolvable:
        with pytest.raises(Unsolvable):
            solver.part("pip", replace(stack, pip=tuple(name for name in NAMES if index[name])))
        return
    solver.part("pip", done.stack)
    assert {change.asked for change in done.changes} == set(stack.pip) - set(done.stack.pip)
    for change in done.changes:
        others = (spec for spec in done.stack.pip if not spec.startswith(change.package))
        with pytest.raises(Unsolvable):
            solver.part("pip", replace(stack, pip=(*others, change.asked)))


def test_an_env_from_before_dates_were_chosen_is_up_to_date_unless_one_is_asked_for(tmp_path):
    first = plan(Request("2.10"), MACHINE)
    dated, env = (
        replace(first, stack=replace(first.stack, as_of="2022-11-17")),
        Env(str(tmp_path), first.stack, MACHINE),
    )
    assert as_built(dated, Request("2.10", project=True), env).stack == env.stack
    assert as_built(dated, Request("2.10", as_of="2022-11-17"), env) is None


def test_a_stored_source_has_no_login(tmp_path):
    given = ("git+https://me:hunter2@example.org/a/b.git@v1", "git+ssh://git@example.org/a/b.git@v1")
    stored = for_the_record(Request(sources=tuple(map(Source, given))), tmp_path)
    assert [each.address for each in stored.sources] == ["git+https://example.org/a/b.git@v1", given[1]]


def test_a_release_that_holds_a_package_far_back_is_passed_over_unless_all_do():
    class Holding(ToySolver):
        def whole(self, stack, wheels_only):
            held = stack.tensorflow.startswith(releases)
            return super().whole(replace(stack, pip=("toy<2",)) if held else stack, wheels_only)

    first, solver = plan(Request(), MACHINE).stack.tensorflow, Holding({"toy": {"1.0": [], "2.0": []}})
    releases = first
    assert versions(solved := found(solver, pip=("toy",)))[0] != first and "held back to 1.0" in solved.plan.reasons[0]
    releases = ""
    assert versions(solved := found(solver, pip=("toy",)))[0] == first and not solved.plan.changes


def test_a_floor_gives_way_to_packages_that_need_a_later_python():
    asked = {"tensorflow": ">=1.13.1,<=1.15.5", "fallbacks": (">=2.0.0,<=2.15.1", ">=2.16.1"), "pip": ("toy",)}
    solved = found(ToySolver({"toy": {"1.0": ["python>=3.10"]}}), **asked)
    assert versions(solved) == ("2.15.1", "3.11")
    assert [change.asked for change in solved.locked.changes] == ["tensorflow==1.15.5", "python==3.7"]
    with pytest.raises(Unsolvable, match=r"1\.15\.5"):
        found(ToySolver({}), **asked)


def test_a_fault_of_the_network_is_no_reason_to_leave_a_conda_build():
    class Unreachable(ToySolver):
        def part(self, tool, stack):
            raise GpuenvError("network", "The server answered 503.", "Try again.")

    first = plan(Request(), Machine(LINUX, (Gpu("RTX 5090", Capability(12, 0)),), "580.65"))
    with pytest.raises(GpuenvError) as caught:
        search(first, Request(), Unreachable({}), lambda line: None)
    assert (first.stack.variant, caught.value.code) == ("conda-forge", "network")
