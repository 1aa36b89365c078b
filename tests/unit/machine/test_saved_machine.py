"""A machine saved as gpuenv's JSON, and files that hold no machine."""

import json

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.errors import Exit, GpuenvError
from provisioner.machine import machine_file
from provisioner.machine.room.saved_files import pcs_in
from provisioner.model import Capability, Finding, Gpu, Machine, advice
from provisioner.operations.detect import read_machine
from tests.support.smi import TWO_CARDS

GPUS = st.builds(
    Gpu,
    st.text(),
    st.none() | st.builds(Capability, st.integers(1, 12), st.integers(0, 9)),
    st.none() | st.integers(1, 10**6),
    st.booleans(),
)
FINDINGS = st.builds(
    Finding, st.text(), st.sampled_from(["error", "info"]), st.text(), st.tuples(st.text()), st.text().map(advice)
)


@given(st.lists(GPUS, max_size=3), st.lists(FINDINGS, max_size=2), st.none() | st.booleans())
def test_json_round_trip(gpus, findings, avx):
    machine = Machine("linux-64", tuple(gpus), "440.100", "10.2", "2.31", avx, "Debian", True, tuple(findings))
    assert machine_file.from_json(json.loads(json.dumps(machine_file.to_json(machine))), "x") == machine


def test_short_json_saved_by_powershell(tmp_path):
    file = tmp_path / "machine.json"
    file.write_text('PS> gpuenv detect --json\r\n{"platform": "win-64", "gpus": [{"name": "RTX 3080"}]}', "utf-16")
    assert read_machine(file) == Machine("win-64", (Gpu("RTX 3080", Capability(8, 6)),))


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("", "is empty"),
        ("name, age\nAda, 36", "neither"),
        (TWO_CARDS[:200], "not the lines that name the cards"),
        ('{"schema": 2}', "newer gpuenv"),
        ('{"schema": 1, "error": {"message": "It broke."}}', "It broke"),
        ('{"platform": "linux-64"}', "`gpus` is missing"),
        ('{"platform": "linux-64", "gpus": [], "driver": 440.100}', "`driver` must be text"),
        ('{"platform": "linux-64", "gpus": [], "avx": "no"}', "true or false"),
        ('{"platform": "linux-64", "gpus": [{"name": "a", "compute_capability": "x"}]}', "gpus[0].compute_capability"),
        ('{"platform": "linux-64",\n"gpus": [', "line 2"),
        pytest.param('{"gpus": ' + "[" * 100_000, "nested more than 20 deep", id="deep"),
    ],
)
def test_bad_files(text, said):
    with pytest.raises(GpuenvError) as caught:
        pcs_in(text, "pc.txt")
    assert caught.value.status == Exit.USAGE
    assert caught.value.message.startswith("pc.txt")
    assert said in caught.value.message


def test_a_spec_is_not_taken_for_a_sheet():
    spec = "tensorflow: 1.14\nmachines:\n" + "  - {name: pc, platform: linux-64, gpu: RTX 4090, driver: 550.54}\n" * 2
    with pytest.raises(GpuenvError, match=r"lab\.yml is a spec"):
        pcs_in(spec, "lab.yml")
