"""The machine to plan for, as options and files describe it."""

import pytest

from provisioner.errors import Exit, GpuenvError
from provisioner.machine import hardware
from provisioner.machine.description import parse_driver
from provisioner.model import Capability, Gpu, Machine
from provisioner.operations.detect import target
from tests.support import CASES


def codes(machine):
    return [(finding.code, finding.severity) for finding in machine.findings]


def test_subdirs():
    pairs = [("darwin", "arm64"), ("darwin", "x86_64"), ("linux", "aarch64"), ("win", "AMD64"), ("win", "ARM64")]
    assert [hardware.subdir(*pair) for pair in pairs] == ["osx-arm64", "osx-64", "linux-aarch64", "win-64", "win-arm64"]


def test_options_override_a_file():
    machine = target(["T4"], machine_file=str(CASES / "smi" / "203.log"))
    assert machine == Machine("win-64", (Gpu("Tesla T4", Capability(7, 5)),), "555.99", "12.5")
    broken = str(CASES / "smi" / "206.log")
    assert codes(target(["T4"], machine_file=broken)) == [("driver-missing", "error")]
    assert codes(target(["T4"], "550", machine_file=broken)) == []


@pytest.mark.parametrize(
    ("typed", "release"),
    [("31.0.15.3623", "536.23"), ("27.21.14.5671", "456.71"), ("30.0.15.1000", "510.00"), (" R470 ", "470")],
)
def test_driver_forms(typed, release):
    assert parse_driver(typed) == release


@pytest.mark.parametrize(
    "options", [{"driver": "11.2"}, {"driver": ""}, {"platform": "osx-arm64"}, {"gpus": ["none", "T4"]}]
)
def test_bad_options(options):
    with pytest.raises(GpuenvError) as caught:
        target(**options)
    assert caught.value.status == Exit.USAGE
