"""A student with a real account of their own, on an admin's real TensorFlow."""

import os
import sys
from pathlib import Path

import pytest

from tests.support import answer, json_of, simulated
from tests.support.conda_tools import CACHE
from tests.support.real import LIST_GPUS
from tests.support.second_account import SecondAccount

pytestmark = [pytest.mark.extended, pytest.mark.skipif(os.geteuid() != 0, reason="it needs a second account")]


def test_a_student_adds_packages_and_keeps_the_gpu(tmp_path):
    (tmp_path / "lab").mkdir()
    student, card = SecondAccount(tmp_path / "student", tmp_path / "lab"), simulated("rtx2060s")
    admin = {"GPUENV_HOME": tmp_path / "lab", "GPUENV_CACHE": CACHE}
    made = answer("create", "--tf", "2.3", "--shared", "--verify", "none", machine="rtx2060s", env=admin)
    prefix = Path(made["prefix"])

    def gpuenv(*arguments):
        return json_of(student.run(*card, sys.executable, "-m", "provisioner", *arguments, "--json"), 0)

    done = gpuenv("add", prefix, "pandas", "tqdm==4.60.0")
    added = {each["name"] for each in done["added"]}
    assert {"pandas", "pytz"} <= added and "numpy" not in added and done["verification"]["device"] == "gpu"
    assert [each["after"] for each in gpuenv("add", prefix, "tqdm==4.61.0")["moved"]] == ["4.61.0"]
    assert student.run(prefix / "bin/pip", "install", "--user", "toolz").returncode == 0
    for python in ("gpuenv/python.sh", "bin/python"):
        started = student.run(*card, prefix / python, "-c", f"import pandas, toolz\n{LIST_GPUS}")
        assert "GPUS 1" in started.stdout, started.stderr
    assert {"pandas", "pytz"} <= {each["name"] for each in gpuenv("drop", prefix, "pandas")["removed"]}
    answer("remove", prefix, "--yes", env=admin)
