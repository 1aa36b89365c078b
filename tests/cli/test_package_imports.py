"""Verification imports the packages that were asked for: the real probe, on small stand-in packages."""

from dataclasses import replace

import pytest

from provisioner.model import Source
from tests.support.packages import PackageEnv, commands, failed
from tests.support.toy_env import put

BROKEN = "raise ValueError('broken')"


@pytest.fixture
def toy(tmp_path):
    return PackageEnv(tmp_path / "env")


def test_a_plain_env_starts_no_second_probe(toy):
    toy.change(pip=("tensorflow-cpu==2.10.1",), conda=("python=3.10", "pip"))
    said = []
    assert [check.name for check in toy.verify(progress=said.append).checks] == ["import"]
    assert said == ["Checking the env", "Importing TensorFlow"]


def test_a_hundred_packages_that_pass_take_one_line(toy):
    for number in range(100):
        toy.pip(f"p{number:02}", "import sys; assert 'tensorflow' in sys.modules")
    toy.pip("unasked", BROKEN, asked=False)
    toy.change(pip=(*toy.env.stack.pip, "pywin32; sys_platform == 'win32'"))
    result = toy.verify()
    assert (result.ok, result.findings) == (True, ())
    assert [check.detail for check in result.checks[1:]] == ["imported p00, p01, p02, p03, p04 and 95 more"]


def test_packages_from_pip_conda_sources_and_earlier_additions_all_count(toy, tmp_path):
    toy.pip("Pillow", {"PIL/__init__.py": "", "PIL/Image.py": "raise ValueError(1)"})
    toy.conda("plots", {}, ["plots-base >=2"])
    toy.conda("plots-base", {"plots/__init__.py": "raise ValueError(2)"}, asked=False)
    toy.conda("ffmpeg", {})
    toy.pip("later", "raise ValueError(3)", asked=False)
    put(tmp_path / "project/net/__init__.py", "raise ValueError(4)")
    link = {"url": "file:///project", "dir_info": {"editable": True}}
    toy.pip("project", {"project.pth": f"{tmp_path}/project"}, asked=False, direct_url=link)
    toy.change(sources=(Source("file:///project", "project", editable=True),))
    toy.env = replace(toy.env, added=("later",))
    result = toy.verify()
    assert failed(result) == ["packages", "package later", "package pillow", "package plots", "package project"]
    assert [commands(finding) for finding in result.findings] == [
        ["add later<1.2", "drop later"],
        ["add pillow<1.2", "drop pillow"],
        ["add --conda plots-base<2.5", "drop plots"],
        ["drop project"],
    ]


def test_a_crash_an_exit_and_a_hang_are_named_and_hide_nothing(toy, monkeypatch):
    monkeypatch.setenv("GPUENV_VERIFY_TIMEOUT", "3")
    toy.pip("a-crash", "import os; os.abort()")
    toy.pip("b-exit", "raise SystemExit(0)")
    toy.pip("c-hang", "import time; time.sleep(600)")
    toy.pip("d-fine", "")
    toy.pip("e-broken", BROKEN)
    assert [(check.name, check.detail) for check in toy.verify().checks] == [
        ("import", "TensorFlow 2.10.1"),
        ("packages", "1 of 5 imported"),
        ("package a-crash", "Python stopped (signal 6)."),
        ("package b-exit", "SystemExit: 0"),
        ("package c-hang", "It didn't finish importing within 3 s."),
        ("package e-broken", "ValueError: broken"),
    ]


def test_packages_that_clash_only_with_each_other_pass(toy):
    for name in "abc":
        toy.pip(name, "import tensorflow as tf\nassert not hasattr(tf, 'flag')\ntf.flag = 1")
    assert toy.verify().ok


def test_one_broken_package_is_one_finding_though_half_of_it_imported(toy):
    toy.pip("base", {"base/__init__.py": f"import base.part\n{BROKEN}", "base/part.py": "x = 1"})
    toy.pip("user", "from base.part import x")
    (finding,) = toy.verify().findings
    assert finding.message.splitlines() == [
        "base 1.2.3 doesn't import beside TensorFlow.",
        "The same error stops user.",
    ]


def test_an_import_gets_no_display_no_arguments_and_none_of_the_users_folders(toy, tmp_path, monkeypatch):
    monkeypatch.setenv("DISPLAY", ":0")
    monkeypatch.setenv("HOME", str(tmp_path))
    monkeypatch.chdir(tmp_path)
    writes = "open('junk', 'w'); open(os.path.expanduser('~/junk'), 'w')"
    toy.pip("untidy", f"import os, sys; {writes}; assert 'DISPLAY' not in os.environ and not sys.argv[1:]")
    assert toy.verify().checks[-1].detail == "imported untidy"
    assert [*tmp_path.rglob("junk"), *toy.prefix.rglob("*.pyc")] == []


def test_what_cannot_import_by_design_is_one_warning(toy):
    toy.pip("clicker", "import os; os.environ['DISPLAY']")
    toy.pip("wincertstore", "from ctypes import WinDLL")
    toy.pip("lint-more", "import nolinter", entry_points="[nolinter.extension]\nX = lint_more")
    toy.pip("nodocscontrib-math", "import nodocutils")
    toy.pip("kaggle", BROKEN)
    toy.pip("tensorflow-io-gcs-filesystem", BROKEN)
    result = toy.verify()
    (finding,) = result.findings
    assert (result.ok, finding.code, len(finding.evidence)) == (True, "packages-unchecked", 5)


@pytest.mark.parametrize(
    ("name", "version", "files", "code", "cure"),
    [
        (
            "opencv-python",
            "4.5.1.48",
            {"cv2/__init__.py": "raise ImportError('libGL.so.1: cannot open shared object file: No such file')"},
            "package-import-failed",
            ["drop opencv-python", "add opencv-python-headless==4.5.1.48", "add --conda libgl libglib"],
        ),
        (
            "tensorflow-probability",
            "0.25.0",
            "def __getattr__(name): raise ImportError('It requires TensorFlow version >= 2.18')",
            "package-needs-other-tensorflow",
            ["add tensorflow-probability<=0.18"],
        ),
        ("transformers", "5.0.0", "", "package-needs-other-tensorflow", ["add transformers<"]),
        ("slim", "1.0", "import tensorflow.contrib", "package-needs-other-tensorflow", ["update --tf 1.15"]),
        ("templates", "2.0", "from markup import gone", "package-import-failed", ["add markup<1.2"]),
        ("dated", "2.0", "from collections import Iterable", "package-import-failed", ["add dated!=2.0"]),
        ("careless", "2.0", "import undeclared", "package-import-failed", ["add PACKAGE", "drop careless"]),
    ],
)
def test_a_failure_gets_the_cure_that_fits(toy, name, version, files, code, cure):
    toy.pip("markup", "", asked=False)
    toy.pip(name, files, version)
    result = toy.verify()
    (finding,) = result.findings
    assert (result.ok, finding.code) == (False, code)
    assert finding.message.startswith(f"{name} {version} ")
    assert [given[: len(start)] for given, start in zip(commands(finding), cure, strict=False)] == cure


def test_a_conda_build_that_the_systems_cpp_library_is_too_old_for_is_swapped_for_pips(toy):
    error = "/lib/libstdc++.so.6: version `CXXABI_1.3.15' not found"
    toy.conda("plots-base", {"plots/__init__.py": f"raise ImportError({error!r})", "plots-2.5.dist-info/METADATA": ""})
    assert commands(toy.verify().findings[0]) == ["drop plots-base", "add plots"]


def test_transformers_without_tensorflow_models_is_only_a_warning_beside_torch(toy):
    toy.pip("transformers", "", "5.0.0")
    toy.pip("torch", "")
    assert [finding.code for finding in toy.verify().findings] == ["packages-unchecked"]


def test_an_env_from_a_lock_is_told_to_change_its_spec(toy):
    toy.pip("bad", BROKEN)
    toy.env = replace(toy.env, source="course.lock")
    (fix,) = toy.verify().findings[0].fixes
    assert fix.kind == "manual" and "add bad<1.2, and lock again" in fix.text


def test_a_module_that_knime_needs_is_reported_once(toy):
    toy.pip("pandas", BROKEN)
    toy.change(profiles=("knime-script",))
    names = failed(toy.verify())
    assert "module pandas" in names and "package pandas" not in names


def test_packages_are_not_blamed_when_tensorflow_is_broken(toy):
    toy.pip("user", "import tensorflow")
    put(toy.site / "tensorflow/__init__.py", BROKEN)
    assert failed(toy.verify()) == ["import"]


@pytest.mark.parametrize(("numpy", "offered"), [("2.1.0", True), ("1.23.5", False)])
def test_a_package_for_numpy_1_is_offered_numpy_1_where_the_env_has_2(toy, numpy, offered):
    toy.pip("numpy", "", numpy, asked=False)
    toy.pip("shapes", "raise ImportError('numpy.core.multiarray failed to import')")
    assert ("add numpy<2" in commands(toy.verify().findings[0])) == offered
