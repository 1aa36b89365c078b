"""How `add` and `drop` change a request and its stack, and the request of an env that has none stored."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.catalog.load import load_catalog
from provisioner.decide import request_edits as edits
from provisioner.decide.choose import choose
from provisioner.decide.request import package_name
from provisioner.envs.inferred_request import inferred_request
from provisioner.model import LINUX, WINDOWS, Env, Machine, Origin, Request, Source

NAMES = st.sampled_from(["pandas", "tqdm", "scikit-learn", "rich"])
STEPS = st.lists(st.tuples(st.sampled_from(["pip", "conda", "drop"]), NAMES, st.sampled_from(["", "<9"])), max_size=8)


def env_of(request, platform=LINUX, prefix="/envs/lab"):
    return Env(prefix, choose(request, Machine(platform), load_catalog()).stack, Machine(platform))


@given(STEPS)
def test_the_last_word_on_each_package_counts_also_when_the_spec_is_read_again(steps):
    request, last = Request(pip=("pandas==1.0", "tqdm"), origin=Origin(spec="lab.yml", listed=("pandas", "tqdm"))), {}
    for kind, name, limit in steps:
        if kind == "drop":
            request = edits.without_packages(request, [name])
        else:
            request = edits.with_packages(request, Request(**{kind: (name + limit,)}))
        last[name] = (kind, name + limit)
    beside = edits.beside_spec(request)
    for kind in ("pip", "conda"):
        wanted = {spec for each, spec in last.values() if each == kind}
        assert set(getattr(beside, kind)) == wanted
        assert {spec for spec in getattr(request, kind) if package_name(spec) in last} == wanted
    for name in ("pandas", "tqdm"):
        assert (name in beside.dropped) == (name not in edits.asked_names(request))
    assert set(beside.dropped) <= {"pandas", "tqdm"}


def test_what_was_given_beside_a_spec_comes_back():
    beside = Request("2.10", keras="2", extras=("a", "b"), profiles=("r",), cpu=True)
    stored = Request(python="3.8", origin=Origin(spec="lab.yml", given=edits.given_beside_spec(beside)))
    assert edits.beside_spec(stored) == beside


def test_a_change_gives_the_stack_that_create_would():
    before = Request("2.10", pip=("tqdm",))
    after = edits.with_packages(before, Request(pip=("rich",), conda=("jq",)))
    assert edits.plan_after(env_of(before), before, after, load_catalog()).stack == env_of(after).stack


def test_a_change_keeps_what_the_catalogue_would_now_choose_otherwise():
    before = Request(pip=("tqdm==4.0", "rich==1.0"))
    env = env_of(replace(before, tensorflow="2.9.1", python="3.8", pip=("tqdm", "rich")))
    env = replace(env, stack=replace(env.stack, caps=("numpy<1.20",)))
    after = edits.with_packages(before, Request(pip=("rich>=2",)))
    stack = edits.plan_after(env, before, after, load_catalog()).stack
    assert stack == replace(env.stack, pip=(*(spec for spec in env.stack.pip if spec != "rich"), "rich>=2"))


@pytest.mark.parametrize("platform", [LINUX, WINDOWS])
@pytest.mark.parametrize(
    "asked",
    [
        Request("1.15.5", conda=("jq",), pip=("tqdm<5",), profiles=("knime-keras",)),
        Request("2.3.4", python="3.6", pip=("rich",), channels=("bioconda",), variables=(("A", "b"),)),
        Request("2.10.1", cpu=True, profiles=("jupyter",)),
        Request(no_tf=True, cuda="10.0", conda=("jq",)),
    ],
)
def test_the_request_of_an_env_without_one_is_worked_out(asked, platform, tmp_path):
    assert inferred_request(env_of(asked, platform, str(tmp_path))) == asked


def test_a_package_that_is_refused_today_can_be_dropped_or_mended():
    env, broken = env_of(Request("2.10", pip=("tqdm",))), ("tqdm", "protobuf==4.0")
    env = replace(env, stack=replace(env.stack, pip=(*env.stack.pip, broken[1])))
    before = Request("2.10", pip=broken)
    for after in (
        edits.without_packages(before, ["protobuf"]),
        edits.with_packages(before, Request(pip=("protobuf",))),
    ):
        assert set(edits.plan_after(env, before, after, load_catalog()).stack.pip) == set(env_of(after).stack.pip)


def test_another_revision_of_a_repository_replaces_the_one_that_was_added():
    first, second = (Request(sources=(Source(f"git+file:///lib@{tag}", extras=("gui",)),)) for tag in ("v1", "v2"))
    solved = replace(env_of(Request("2.10")).stack, sources=(Source("git+file:///lib@0123abc", "own"),))
    request = edits.with_source_names(edits.with_packages(Request(origin=Origin(spec="lab.yml")), first), solved)
    assert edits.asks_for(request, first) and not edits.asks_for(request, second)
    assert edits.with_packages(request, second).origin.added == (("--pip", "own[gui] @ git+file:///lib@v2"),)
