"""What verification adds for KNIME's profiles."""

import sys
from dataclasses import replace
from pathlib import Path

import pytest

from provisioner.activation import env_files
from provisioner.catalog.load import load_catalog, load_knime_nodes
from provisioner.diagnosis.explain_failure import explainer
from provisioner.diagnosis.verify import checks
from provisioner.diagnosis.verify.device import DeviceChoice
from provisioner.hosts.knime import node_needs
from provisioner.model import LINUX, Env, Machine, Stack
from provisioner.operations.verify import verify
from provisioner.probe_report import TRIALS, ProbeReport, Step
from provisioner.probes import verify_knime
from tests.support.toy_env import SITE, put, toy_env

NO_OBJECT = "AttributeError: module 'numpy' has no attribute 'object'."


def judged(profile, tensorflow, *seen, import_seconds=1.0):
    env = Env("/env", Stack(LINUX, tensorflow, "3.8", None, None, profiles=(profile,)), Machine(LINUX))
    imported = Step("import", facts={"version": tensorflow, "path": "/env/tf"}, seconds=import_seconds)
    nodes = node_needs.declared_nodes(env.stack, load_knime_nodes())
    result = checks.judge_verification(
        env, "kernels", DeviceChoice("cpu"), ProbeReport((imported, *seen)), explainer(env, env.machine), nodes
    )
    return result.ok, [finding.code for finding in result.findings], result.findings


def test_every_knime_profile_has_nodes_and_every_trial_exists():
    profiles = {name for name in load_catalog().profiles if name.startswith("knime")}
    assert {nodes.profile.name for nodes in load_knime_nodes()} == profiles
    assert set(node_needs.trials(load_knime_nodes())) == set(verify_knime.TRIALS) == set(TRIALS)


def test_slow_imports_get_the_knime_ini_line():
    pandas = Step("module", "pandas", {"version": "1.5.3", "path": ""}, seconds=9.0)
    assert judged("knime-tf2", "2.3.4", pandas)[:2] == (True, [])
    assert judged("knime-script", "2.3.4", pandas, import_seconds=31.0)[:2] == (True, [])
    ok, _, (finding,) = judged("knime-tf2", "2.3.4", pandas, import_seconds=31.0)
    assert ok and "40 s" in finding.message and finding.fix.endswith("-Dknime.dl.installationtesttimeout=160000")


def test_text_tensors_may_fail_only_where_the_profile_says_so():
    strings = Step("knime", "strings", error=NO_OBJECT)
    assert judged("knime-tf2", "2.15.1", strings)[:2] == (False, ["numpy-mismatch"])
    assert judged("knime-tf2", "2.19.1", strings)[:2] == (True, ["host-caveat"])


@pytest.mark.parametrize("deviation", [0.5, float("nan")])
def test_a_network_that_comes_back_wrong_is_a_fault(deviation):
    trial = Step("knime", "tf2-model", {"deviation": deviation})
    assert judged("knime-tf2", "2.3.4", trial)[:2] == (False, ["wrong-results"])


@pytest.mark.skipif(sys.version_info >= (3, 12), reason="the toy env borrows this Python, and KNIME needs imp")
def test_the_probe_finds_a_missing_module_and_an_old_one(tmp_path):
    env = toy_env(tmp_path / "env", cuda=None, cudnn=None, libraries=(), profiles=("knime-script",))
    site = Path(env.prefix, SITE)
    put(site / "tensorflow/__init__.py", "__version__ = '2.10.1'")
    for name, version in {"numpy": "1.23.5", "pandas": "1.5.3", "pyarrow": "4.0.1"}.items():
        put(site / f"{name}.py", f"__version__ = {version!r}")
    put(site / "py4j.py", "import its_missing_part")
    env_files.install(env)
    result = verify(env, "libraries", Machine(LINUX))
    assert [check.name for check in result.checks if not check.passed] == ["module py4j", "module pyarrow"]
    missing, old = result.findings
    assert not result.ok and "py4j, which KNIME needs" in missing.message and "pyarrow>=5" in old.message
    assert verify(replace(env, stack=replace(env.stack, profiles=())), "libraries", Machine(LINUX)).ok
