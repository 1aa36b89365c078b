"""Detecting this machine through the simulated driver, whole or with parts missing."""

import json
import os
import subprocess
import time
from pathlib import Path

import pytest

from provisioner.diagnosis.verify.device import choose_device
from provisioner.errors import GpuenvError
from provisioner.machine.detect import detect
from provisioner.model import LINUX, Capability, Env, Gpu, Machine, Stack
from provisioner.operations.detect import target
from tests.support import MACHINES, answer, driver_variables, gpuenv
from tests.support.toy_env import put

CUDA, NVML, SMI = "libcuda.so.1", "libnvidia-ml.so.1", "nvidia-smi"
CARD = {
    "sys/bus/pci/devices/0000:01:00.0/vendor": "0x10de",
    "sys/bus/pci/devices/0000:01:00.0/class": "0x030000",
    "sys/bus/pci/devices/0000:01:00.0/device": "0x2206",
}
AUDIO = {"sys/bus/pci/devices/0000:01:00.1/vendor": "0x10de", "sys/bus/pci/devices/0000:01:00.1/class": "0x040300"}
LOADED = {"proc/driver/nvidia/version": "NVRM version: NVIDIA UNIX x86_64 Kernel Module  535.54.03  Tue Jun  6 2023"}


def simulator(name):
    """The variables that put a process on that machine, but for PATH."""
    return {key: value for key, value in driver_variables(name, {}).items() if key != "PATH"}


@pytest.fixture
def observe(tmp_path):
    """Detects a machine that has only these parts of the driver, and these files under its root."""

    def run(name, parts=(CUDA, NVML, SMI), files=None, **variables):
        folder = tmp_path / "driver"
        folder.mkdir()
        for part in parts:
            (folder / part).symlink_to(Path(simulator(name)["LD_LIBRARY_PATH"].split(os.pathsep)[0], part))
        for file, content in (files or {}).items():
            (tmp_path / file).parent.mkdir(parents=True, exist_ok=True)
            (tmp_path / file).write_text(content + "\n")
            (tmp_path / file).chmod(0o755)
        return detect(tmp_path, {**simulator(name), "PATH": str(folder), "LD_LIBRARY_PATH": str(folder), **variables})

    return run


def codes(machine):
    return [(finding.code, finding.severity) for finding in machine.findings]


def described(machine):
    return [f"{gpu.name}|{gpu.capability}|{gpu.memory_mib}" for gpu in machine.gpus]


@pytest.mark.parametrize("name", ["rtx2060s", "gtx680", "k80", "mixed", "rtx5090"])
@pytest.mark.parametrize("parts", [(CUDA, NVML), (CUDA, SMI)])
def test_a_healthy_machine(observe, name, parts):
    machine, expected = observe(name, parts), MACHINES[name]
    assert (described(machine), machine.findings) == (expected["gpus"], ())
    assert (machine.driver, machine.driver_cuda) == (expected["driver"], expected["cuda"])


def test_nvidia_smi_is_left_alone_when_the_libraries_answer(observe, tmp_path):
    machine = observe("t4", (CUDA, NVML), {"driver/nvidia-smi": f"#!/bin/sh\n: > '{tmp_path}/ran'"})
    assert machine.driver == "580.65.06"
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize("parts", [(NVML,), (SMI,)])
def test_a_driver_without_its_cuda_part(observe, parts):
    machine = observe("rtx3080", parts)
    assert (described(machine), codes(machine)) == (MACHINES["rtx3080"]["gpus"], [("driver-missing", "error")])
    assert "libcuda" in machine.findings[0].fix


@pytest.mark.parametrize("parts", [(), (CUDA, NVML, SMI)])
def test_no_card(observe, parts):
    machine = observe("t4", parts, AUDIO, SIMGPU_GPUS="", SIMGPU_NVML_ERROR="9", CUDA_VISIBLE_DEVICES="-1")
    assert (machine.gpus, machine.driver, machine.driver_cuda) == ((), None, None)
    assert codes(machine) == [("no-gpu", "warning")]


@pytest.mark.parametrize("parts", [(), (CUDA, NVML)])
def test_a_card_without_a_driver(observe, parts):
    names = "1002  AMD\n\t2206  X [Y]\n10de  NVIDIA Corporation\n# note\n\t2206  GA102 [GeForce RTX 3080]\n10df  Other"
    files = CARD | AUDIO | {"usr/share/misc/pci.ids": names}
    machine = observe("t4", parts, files, SIMGPU_GPUS="", SIMGPU_NVML_ERROR="9")
    assert (machine.gpus, machine.driver) == ((Gpu("GeForce RTX 3080", Capability(8, 6)),), None)
    assert codes(machine) == [("driver-missing", "error")]


@pytest.mark.parametrize("parts", [(CUDA, NVML), (SMI,)])
def test_a_driver_that_needs_a_reboot(observe, parts):
    machine = observe("needs-reboot", parts, CARD | LOADED)
    assert (codes(machine), machine.driver) == ([("driver-library-mismatch", "error")], None)
    assert machine.gpus == (Gpu("NVIDIA card (PCI 10de:2206)", None),)
    assert "the running driver is 535.54.03" in machine.findings[0].evidence


@pytest.mark.parametrize(
    ("error", "code"),
    [
        ("34", "library-shadowed"),
        ("35", "driver-too-old"),
        ("100", "driver-failed"),
        ("803", "driver-library-mismatch"),
        ("999", "driver-failed"),
        ("crash", "driver-failed"),
    ],
)
def test_cuda_fails_to_start(observe, error, code):
    machine = observe("t4", SIMGPU_CUDA_ERROR=error)
    assert (codes(machine), described(machine)) == ([(code, "error")], MACHINES["t4"]["gpus"])


def test_a_hanging_driver_is_cut_off(observe):
    started = time.monotonic()
    machine = observe("hangs", GPUENV_DRIVER_TIMEOUT="2")
    assert time.monotonic() - started < 15
    assert (codes(machine), described(machine)) == ([("driver-hung", "error")], MACHINES["hangs"]["gpus"])


@pytest.mark.parametrize("value", ["soon", "0", "nan", "inf"])
def test_a_bad_time_limit(observe, value):
    with pytest.raises(GpuenvError, match="GPUENV_DRIVER_TIMEOUT"):
        observe("t4", GPUENV_DRIVER_TIMEOUT=value)


@pytest.mark.parametrize(
    ("name", "parts", "value", "hidden", "severity"),
    [
        ("k80", (CUDA, NVML), "1", [True, False], "info"),
        ("k80", (CUDA, NVML), "1,0", [False, False], None),
        ("mixed", (CUDA, NVML), "", [True, True], "error"),
        ("mixed", (CUDA, SMI), "1", [True, False], "info"),
        ("mixed", (CUDA,), "-1", [True, True], "error"),
    ],
)
def test_hidden_cards_stay_listed(observe, name, parts, value, hidden, severity):
    machine = observe(name, parts, CUDA_VISIBLE_DEVICES=value)
    assert ([gpu.hidden for gpu in machine.gpus], described(machine)) == (hidden, MACHINES[name]["gpus"])
    assert codes(machine) == ([("gpu-hidden", severity)] if severity else [])


def test_wsl_on_a_processor_without_avx(observe):
    files = {
        "proc/sys/kernel/osrelease": "5.15.90.1-microsoft-standard-WSL2",
        "proc/cpuinfo": "processor\t: 0\nflags\t\t: fpu sse2 avx_vnni",
        "etc/os-release": 'NAME=Ubuntu\nPRETTY_NAME="Ubuntu 22.04 LTS"',
    }
    machine = observe("t4", (), files)
    assert (machine.wsl, machine.avx, machine.avx2, machine.os) == (True, False, False, "Ubuntu 22.04 LTS")
    assert f"glibc {machine.glibc}" == subprocess.check_output(["getconf", "GNU_LIBC_VERSION"], text=True).strip()
    assert "never inside WSL" in machine.findings[0].fix


@pytest.mark.parametrize(("flags", "avx2"), [("avx f16c", False), ("avx fma avx2", True)])
def test_avx2_is_told_apart_from_avx(observe, flags, avx2):
    machine = observe("t4", (), {"proc/cpuinfo": f"flags\t\t: fpu {flags}"})
    assert (machine.avx, machine.avx2) == (True, avx2)


@pytest.fixture
def hidden_t4(monkeypatch):
    for key, value in (simulator("t4") | {"CUDA_VISIBLE_DEVICES": "-1"}).items():
        monkeypatch.setenv(key, value)


def test_another_machine_takes_nothing_from_this_driver(hidden_t4):
    here, card = target(), (Gpu("GeForce RTX 3080", Capability(8, 6)),)
    assert (here.driver, codes(here)) == ("580.65.06", [("gpu-hidden", "error")])
    system = {"glibc": here.glibc, "avx": here.avx, "avx2": here.avx2, "os": here.os, "wsl": here.wsl}
    assert target(["3080"]) == Machine(here.platform, card, **system)
    assert target(["3080"], "460,39", "Windows") == Machine("win-64", card, "460.39")
    assert target(platform="win") == Machine("win-64", (Gpu("Tesla T4", Capability(7, 5), 15360),))
    assert (target(["none"]).gpus, codes(target(["none"]))) == ((), [("no-gpu", "warning")])


def test_a_driver_alone_overrides_this_one(hidden_t4):
    machine = target(driver="440.100")
    assert (machine.driver, machine.driver_cuda, machine.gpus) == ("440.100", None, target().gpus)


def test_a_refusal_for_a_hidden_card_says_how_to_leave_it_out():
    hiding = {"machine": "mixed", "env": {"CUDA_VISIBLE_DEVICES": "0", "CUDA_DEVICE_ORDER": "PCI_BUS_ID"}}
    line = answer("plan", "--tf", "2.3", status=3, **hiding)["error"]["hint"].splitlines()[-1]
    assert "hides the NVIDIA GeForce RTX 3090" in line
    assert answer("plan", "--tf", "2.3", *line.partition(":  ")[2].split(), **hiding)["cuda"] == "10.1"
    assert "hides" not in answer("plan", "--tf", "2.3", status=3, machine="mixed")["error"]["hint"]


def test_fleet_does_not_ask_to_update_a_driver_that_needs_a_reboot(tmp_path):
    put(tmp_path / "pc.json", json.dumps(answer("detect", machine="needs-reboot")))
    text = gpuenv("fleet", tmp_path).stdout
    assert "repair the driver" in text and "update the driver" not in text


@pytest.mark.parametrize("parts", [(CUDA, NVML), (CUDA, SMI)])
@pytest.mark.parametrize("chosen", [{}, {"CUDA_VISIBLE_DEVICES": "MIG-00000000-0000-0000-0000-000000000001"}])
def test_with_mig_only_the_card_that_cuda_lists_is_expected(observe, parts, chosen):
    machine = observe("mig", parts, **chosen)
    assert (described(machine), codes(machine)) == (MACHINES["mig"]["gpus"], [("gpu-hidden", "info")])
    assert "MIG is on" in machine.findings[0].message
    where = choose_device(Env("/env", Stack(LINUX, "2.10.1", "3.10", "11.2", "8.1"), machine), machine)
    assert (where.device, where.gpus) == ("gpu", 1)


def test_mig_without_an_instance_is_not_cured_by_a_reboot(observe):
    (finding,) = observe("mig", SIMGPU_MIG="none").findings
    assert finding.severity == "error" and "create an instance" in finding.fix and "Reboot" not in finding.fix
