"""Which files `bundle --since` packs, and what `verify --lock` says of two locks."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.bundles import difference
from provisioner.decide.request import Request
from provisioner.diagnosis.verify.against_lock import compared
from provisioner.diagnosis.verify.results import Verification
from provisioner.envs.env_lock import lock_file
from provisioner.envs.lock_id import held_by, lock_id
from provisioner.model import CondaPackage, Env, Finding, Lock, LockedStack, PipPackage
from provisioner.operations.plan import plan
from provisioner.packages.lockfile import write_lock
from tests.support.machines import pc
from tests.support.tiny import sha256

CARD = pc("7.5")
GPU, OLDER = (plan(Request(release, python="3.8"), CARD).stack for release in ("2.10", "2.3"))
CPU = plan(Request("2.10", python="3.8", cpu=True), CARD).stack
PASSED = Verification("libraries", "gpu", True, (), (), (), "", None)


def locked(stack=GPU, conda=None, pip=None, env=None):
    from_conda = (
        CondaPackage(name, version, "0", "conda-forge", "noarch", f"{name}-{version}-0.conda", digest, 1)
        for name, version in {"python": "3.8", **(conda or {})}.items()
        for digest in [sha256(f"conda {name} {version}".encode())]
    )
    wheels = (
        PipPackage(name, version, f"{name}-{version}.whl", sha256(f"{name} {version}".encode()))
        for name, version in {"tensorflow": stack.tensorflow, **(pip or {})}.items()
    )
    return LockedStack(stack, tuple(from_conda), tuple(wheels), env=env)


def names(stack):
    return {each.name for each in (*stack.conda, *stack.pip)}


def on_top(stack):
    return {each.name: each for each in (*stack.conda, *stack.pip)}


some = st.dictionaries(st.sampled_from("abc"), st.sampled_from("12"))
stacks = st.builds(locked, conda=some, pip=some)


@given(stacks, stacks)
def test_swapping_the_needed_files_gives_what_a_new_install_has(old, new):
    needed = difference.needed(old, new)
    taken_out = {each.name for each in set(old.conda) - set(new.conda)} | (
        {each.name for each in old.pip} - {each.name for each in new.pip}
    )
    assert {name: each for name, each in on_top(old).items() if name not in taken_out} | on_top(needed) == on_top(new)
    assert not names(needed) & {"python", "tensorflow"}


def test_a_stack_is_compared_only_with_those_whose_pcs_will_get_it():
    old = Lock((locked(pip={"a": "1"}), locked(CPU), locked(OLDER)))
    new = Lock(tuple(locked(stack, pip={"a": "1"}) for stack in (GPU, CPU, OLDER)))
    assert list(map(names, difference.since(old, new))) == [set(), {"a"}, {"a"}]
    assert names(difference.since(old, Lock(new.stacks[:1]))[0]) == {"a", "tensorflow"}  # those of 2.3 move up


@pytest.mark.parametrize("change", [{"python": "3.9"}, {"platform": "win-64"}, {"overrides": ("h5py<4",)}])
def test_a_stack_that_installs_its_files_otherwise_is_packed_whole(change):
    new = locked(replace(GPU, **change))
    assert difference.since(Lock((locked(),)), Lock((new,))) == [new]


def test_the_id_stands_for_the_files_and_the_settings_alone():
    assert lock_id(locked()) == lock_id(locked(replace(GPU, caps=()), env="a")) == "a07fde75"  # it never changes
    others = locked(pip={"a": "1"}), locked(replace(GPU, variables=(("A", "1"),))), locked()
    assert len(set(map(lock_id, others))) == 3


@pytest.fixture
def check(tmp_path):
    def run(has, *stacks, name="course", result=PASSED):
        env = Env(str(tmp_path / name), GPU, CARD)
        write_lock(lock_file(env), Lock((has,))) if has else None
        return compared(result, env, CARD, Lock(stacks, "course"), ("--lock", "a.lock"))

    return run


def test_another_lock_is_a_fault_that_lists_the_differences_and_shows_no_variable(check):
    new = locked(replace(GPU, variables=(("TOKEN", "new secret"),)), pip={"a": "2", "c": "1"})
    result = check(locked(replace(GPU, variables=(("TOKEN", "secret"),)), pip={"a": "1", "b": "1"}), locked(CPU), new)
    assert not result.ok and result.findings[0].evidence == (
        "TOKEN differs from the lock's",
        "a is 1, not 2",
        "b 1 isn't in the lock",
        "c 1 is missing",
    )


def test_another_stack_of_the_lock_passes_with_a_warning(check):
    result = check(locked(CPU), locked(pip={"a": "1"}), locked(CPU))
    assert result.ok and [each.code for each in result.findings] == ["other-stack"]


def test_an_env_of_several_must_have_its_own_part(check):
    both = locked(env="a"), locked(pip={"b": "1"}, env="b")
    assert check(locked(), *both, name="course-a").ok and check(locked(), *both, name="renamed").ok
    assert check(locked(), *both, name="course-b").findings[0].fixes[0].argv[4:6] == ("--env", "b")


def test_an_env_that_has_changed_or_has_no_lock_fails(check):
    assert not check(None, locked()).ok
    assert not check(locked(), locked(), result=replace(PASSED, findings=(Finding("drift", "warning", "Added."),))).ok


def test_a_damaged_lock_has_no_id(tmp_path):
    write_lock(lock_file(env := Env(str(tmp_path), GPU, CARD)), Lock((locked(),)))
    assert held_by(env).id == lock_id(locked())
    lock_file(env).write_text("# A gpuenv lock.")
    assert held_by(env) is None
