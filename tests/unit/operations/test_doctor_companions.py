"""doctor imports TensorFlow's companions in a Python that gpuenv didn't make: the real probe, on stand-in packages."""

import shlex

import pytest

from tests.support import codes
from tests.support.doctor import finding, foreign_env, printed
from tests.support.in_process import answer
from tests.support.toy_env import SITE, put

OTHER, FAILED = "package-needs-other-tensorflow", "package-import-failed"
BROKEN = "raise ImportError('unfit')"


def package(site, name, version, code=BROKEN, needs=None):
    module, info = name.replace("-", "_"), f"{name.replace('-', '_')}-{version}.dist-info"
    put(site / module / "__init__.py", code)
    put(site / info / "METADATA", f"Name: {name}\nVersion: {version}\n" + f"Requires-Dist: {needs}\n" * bool(needs))
    put(site / info / "RECORD", f"{module}/__init__.py,,\n")
    return site / info


@pytest.mark.parametrize(
    ("tensorflow", "name", "version", "spec"),
    [
        ("2.10.1", "tensorflow-addons", "0.23.0", "tensorflow-addons<=0.18.0"),
        ("2.10.1", "tensorflow-addons", "0.11.2", "tensorflow-addons==0.18.0"),
        ("2.17.1", "tensorflow-text", "2.15.0", "tensorflow-text==2.17.*"),
    ],
)
def test_the_cure_names_the_version_that_fits_and_holds_tensorflow(tmp_path, tensorflow, name, version, spec):
    env = foreign_env(tmp_path / "Jürgen's env", tensorflow)
    package(env / SITE, name, version)
    result = answer("doctor", env, status=4)
    pip = [str(env / "bin/python"), "-m", "pip"]
    assert codes(result, "error") == [OTHER]
    assert list(map(shlex.split, printed(result))) == [
        [*pip, "install", spec, f"tensorflow=={tensorflow}"],
        [*pip, "uninstall", "-y", name],
    ]


@pytest.mark.parametrize(("machine", "release"), [("rtx4090", "2.15"), ("rtx2060s", "2.14")])
def test_a_companion_with_no_version_for_the_release_gets_an_env_that_plans(tmp_path, machine, release):
    env = foreign_env(tmp_path / "env", "2.17.1")
    package(env / SITE, "tensorflow-addons", "0.23.0")
    command = printed(answer("doctor", env, status=4, machine=machine), OTHER)[0]
    assert command == f"gpuenv create --tf {release} --pip tensorflow-addons"
    answer("plan", *command.split()[2:], machine=machine)


def test_each_failure_is_named_wherever_the_package_lies_and_the_users_own_code_is_not_run(tmp_path):
    env = foreign_env(tmp_path / "env", "2.10.1")
    package(tmp_path / "elsewhere", "cells", "1.0", "raise ValueError(1)", needs="tensorflow>=2")
    package(env / SITE, "nets", "1.0", "raise ValueError(2)", needs="tensorflow")
    package(env / SITE, "tensorflow-hub", "0.12.0", "import tensorflow")
    package(env / SITE, "unrelated", "1.0")
    put(package(env / SITE, "mine", "1.0", needs="tensorflow") / "direct_url.json", "{}")
    result = answer("doctor", env, status=4, env={"PYTHONPATH": str(tmp_path / "elsewhere")})
    assert [each["message"].split()[0] for each in result["findings"] if each["code"] == FAILED] == ["cells", "nets"]
    assert codes(result, "error") == [FAILED, FAILED] and "ValueError: 1" in finding(result, FAILED)["evidence"]
