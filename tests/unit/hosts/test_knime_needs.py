"""The versions that break some release of KNIME: no plan allows one, and `register` and `verify` name each."""

import sys
from dataclasses import replace
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from provisioner.catalog.load import load_catalog, load_knime_nodes
from provisioner.decide.request import Request
from provisioner.hosts.knime import node_needs
from provisioner.model import LINUX, Env, Machine, Stack
from provisioner.operations.plan import plan
from provisioner.operations.verify import verify
from provisioner.probe_report import Step
from tests.support import codes
from tests.support.choosing import refused
from tests.support.in_process import answer
from tests.support.knime import PACKAGES, knime_env, new_workspace, register
from tests.support.toy_env import SITE, put

# Each was found by running KNIME's own modules: the last version that works, the first that doesn't, and who notices.
LIMITS = [
    ("knime-tf2", "numpy", "1.26.4", "2.0.0", "KNIME up to 5.4 can't start Python"),
    ("knime-tf2", "pandas", "1.5.3", "2.0.0", "KNIME up to 5.4 can't load a network"),
    ("knime-keras", "pandas", "1.5.3", "2.0.0", "KNIME up to 5.4 can't load a network"),
    ("knime-script", "pyarrow", "19.0.1", "20.0.0", "KNIME up to 5.5.0"),
    ("knime-script", "pandas", "2.3.3", "3.0.0", "every table"),
]
RELEASES = {"knime-tf2": "2.10.1", "knime-keras": "1.15.5", "knime-script": "2.15.1"}
each_limit = pytest.mark.parametrize(("profile", "package", "works", "fails", "reason"), LIMITS)


def nodes_of(profile):
    return next(nodes for nodes in load_knime_nodes() if nodes.profile.name == profile)


@pytest.mark.parametrize(("profile", "package", "fails"), [(row[0], row[1], row[3]) for row in LIMITS])
def test_no_release_is_planned_with_a_version_that_fails(profile, package, fails):
    wanted = Requirement(f"tensorflow{nodes_of(profile).profile.tensorflow or ''}").specifier
    releases = {build.release for build in load_catalog().builds if build.release in wanted}
    assert releases
    for release in releases:
        stack = plan(Request(tensorflow=release, profiles=(profile,), cpu=True), Machine(LINUX)).stack
        caps = [cap for cap in map(Requirement, stack.caps) if cap.name == package]
        assert any(fails not in cap.specifier for cap in caps), release


@each_limit
def test_register_refuses_it_and_says_why(tmp_path, profile, package, works, fails, reason):
    def env(version):
        stack = {"tensorflow": RELEASES[profile], "python": "3.8", "profiles": (profile,)}
        return knime_env(tmp_path, version, packages={**PACKAGES, package: version}, **stack)

    assert "knime-needs" not in codes(register(env(works), "--output", tmp_path / "good.epf"))
    error = register(env(fails), "--output", tmp_path / "bad.epf", status=3)["error"]
    assert error["code"] == "knime-needs" and f"(it has {fails})" in error["message"] and reason in error["message"]


@each_limit
def test_verify_calls_it_a_fault(profile, package, works, fails, reason):
    env = Env("/env", Stack(LINUX, RELEASES[profile], "3.8", None, None, profiles=(profile,)), Machine(LINUX))

    def judged(version):
        return node_needs.wrong_version(
            env, Step("module", package, {"version": version, "path": ""}), [nodes_of(profile)]
        )

    assert judged(works) is None
    assert judged(fails).severity == "error" and reason in judged(fails).message


def test_a_release_that_cannot_have_numpy_1_is_refused_and_is_not_rebuilt():
    assert refused(Machine(LINUX), tensorflow="2.22", profiles=("knime-tf2",), cpu=True).code == "host-mismatch"
    env = Env("/env", Stack(LINUX, "2.22.0", "3.11", None, None, profiles=("knime-tf2",)), Machine(LINUX))
    numpy = Step("module", "numpy", {"version": "2.4.6", "path": ""})
    (fix,) = node_needs.wrong_version(env, numpy, [nodes_of("knime-tf2")]).fixes
    assert "numpy<1.24" in plan(replace(fix.request, cpu=True), Machine(LINUX)).stack.caps


def test_every_reason_belongs_to_a_need():
    assert all(nodes.otherwise.keys() <= set(nodes.needs) for nodes in load_knime_nodes())


def test_numbers_are_not_said_to_work_where_nothing_does(tmp_path):
    env = knime_env(tmp_path, tensorflow="2.10.1", packages={**PACKAGES, "numpy": "2.0.2"})
    assert [finding.code for finding in node_needs.shortfalls(env, nodes_of("knime-tf2"))] == ["knime-needs"]


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="the toy env borrows this Python, and KNIME needs imp")
@pytest.mark.parametrize(("pandas", "found"), [("1.5.3", []), ("2.2.3", ["knime-needs"])])
def test_an_env_that_was_not_made_for_knime_is_judged_while_it_is_registered(tmp_path, pandas, found):
    stack = {"tensorflow": "2.10.1", "cuda": None, "cudnn": None, "libraries": (), "profiles": ()}
    env = knime_env(tmp_path, packages={**PACKAGES, "pandas": pandas}, **stack)
    put(Path(env.prefix, SITE, "tensorflow/__init__.py"), "__version__ = '2.10.1'")
    register(env, "--workspace", new_workspace(tmp_path / "workspace"))
    result = verify(env, "libraries", Machine(LINUX))
    assert [finding.code for finding in result.findings] == found and result.ok == (not found)
    answer("unregister", env.prefix, "knime")
    assert verify(env, "libraries", Machine(LINUX)).ok
