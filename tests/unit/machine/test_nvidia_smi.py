"""nvidia-smi's output is read in each of its forms."""

import json
import re
import time

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.errors import Exit, GpuenvError
from provisioner.machine import machine_file as machine_format
from provisioner.machine import nvidia_smi
from provisioner.machine.room.saved_files import pcs_in
from provisioner.model import Capability, Gpu
from provisioner.operations.detect import read_machine
from tests.support.smi import QUERY, SMI, TWO_CARDS


@pytest.mark.parametrize("case", json.loads((SMI / "expected.json").read_text()), ids=lambda case: case["file"])
def test_saved_tables(case):
    found = machine_format.to_json(read_machine(SMI / case["file"]))
    assert found["driver"] == case["driver"]
    assert [{"name": gpu["name"], "cc": gpu["compute_capability"]} for gpu in found["gpus"]] == case["gpus"]


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        ("201.log", ("linux-64", False, None, 4038)),
        ("203.log", ("win-64", False, "12.5", 6141)),
        ("204.log", ("linux-64", False, "11.6", 81920)),
        ("205.log", ("linux-64", True, "13.1", 16376)),
    ],
)
def test_platform_cuda_and_memory(file, expected):
    machine = read_machine(SMI / file)
    assert (machine.platform, machine.wsl, machine.driver_cuda, machine.gpus[-1].memory_mib) == expected


@pytest.mark.parametrize(
    "paste",
    [
        lambda text: re.sub(" +", " ", text),
        lambda text: text.replace("\n", " "),
        lambda text: text.replace(" ", "\u00a0").replace("...", "\u2026"),
        lambda text: text.replace("|", " "),
        lambda text: "".join(f"> \x1b[32m{line}\x1b[0m\n\n" for line in text.splitlines()),
        lambda text: f"I ssh from PS C:\\Users\\me> and had Driver Version: 390.48 before.\n{text}\nAny idea?",
        lambda text: (SMI / "203.log").read_text() + text + text,
    ],
)
def test_a_table_survives_pasting(paste):
    assert nvidia_smi.parse(paste(TWO_CARDS)) == nvidia_smi.parse(TWO_CARDS)


def test_the_banner_of_the_newest_drivers():
    text = TWO_CARDS.replace("Driver Version", "KMD Version").replace("CUDA Version: 11.6", "CUDA UMD Version: 13.3")
    assert (nvidia_smi.parse(text).driver, nvidia_smi.parse(text).cuda) == ("510.108.03", "13.3")


@pytest.mark.parametrize(
    ("text", "driver", "memory"),
    [
        (QUERY, "536.23", 15360),
        ("GPU 0: Tesla T4 (UUID: GPU-1a)\n  MIG 1g.5gb Device 0: (UUID: MIG-2b)\n", None, None),
        ("memory.total [MiB], name, driver_version\n15360 MiB, Tesla T4, 440.100\n", "440.100", 15360),
        ("name, compute_cap\nNVIDIA Graphics Device, 7.5\n", None, None),
        ("$ nvidia-smi --query-gpu=name,driver_version --format=csv,noheader\nTesla T4, 440.100\n", "440.100", None),
        (
            "<nvidia_smi_log><driver_version>440.100</driver_version><product_name>Tesla T4</product_name>",
            "440.100",
            None,
        ),
    ],
)
def test_the_other_outputs(text, driver, memory):
    (machine,) = {pc.machine for pc in pcs_in(text, "x")}
    assert (machine.driver, [(gpu.capability, gpu.memory_mib) for gpu in machine.gpus]) == (driver, [((7, 5), memory)])


def test_a_list_gives_the_names_that_the_table_cuts():
    text = (SMI / "202.log").read_text() + "GPU 0: GeForce GTX TITAN X (UUID: GPU-1a)\n"
    (pc,) = pcs_in(text, "x")
    assert pc.machine.gpus == (Gpu("GeForce GTX TITAN X", Capability(5, 2), 12209),)


@pytest.mark.parametrize(
    ("text", "code"),
    [
        ((SMI / "206.log").read_text(), "driver-missing"),
        ("'nvidia-smi' is not recognized as an internal or external command,", "driver-missing"),
        ("nvidia-smi : The term 'nvidia-smi' is not recognized as the name of a cmdlet", "driver-missing"),
        ("bash: nvidia-smi: command not found", "driver-missing"),
        ("Failed to initialize NVML: Driver/library version mismatch", "driver-library-mismatch"),
        ("Failed to initialize NVML: Unknown Error", "driver-failed"),
        ("No devices were found", "no-gpu"),
    ],
)
def test_complaints(text, code):
    (pc,) = pcs_in(text, "x")
    (finding,) = pc.machine.findings
    assert (finding.code, finding.evidence) == (code, (text.strip(),))


@pytest.mark.parametrize("piece", [" ", "\n", "0 a", "1 ", "| 0 A ", "NVIDIA-SMI 440.1 ", "GPU 0: ", "name,", "{"])
def test_a_megabyte_of_near_misses_is_read_in_time(piece):
    started = time.process_time()
    assert nvidia_smi.parse(piece * (1_000_000 // len(piece))) is None
    assert time.process_time() - started < 10


@given(st.integers(0, len(TWO_CARDS)), st.integers(0, len(TWO_CARDS)), st.text(max_size=5))
def test_a_damaged_table_gives_a_machine_or_a_usage_error(start, end, junk):
    try:
        pcs = pcs_in(TWO_CARDS[:start] + junk + TWO_CARDS[end:], "x")
    except GpuenvError as error:
        assert error.status == Exit.USAGE
    else:
        assert pcs
        assert all(1 <= len(pc.machine.gpus) <= 2 for pc in pcs)
