"""What gpuenv 0.1.0 stored still opens whole. tests/data/format-1/README.md says how each file was made."""

import json
import re
import shutil
from dataclasses import asdict, replace
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from provisioner.bundles import manifest
from provisioner.decide.request import Request
from provisioner.envs import record
from provisioner.hosts.edits import ledger
from provisioner.hosts.edits.ledger import Entry, Layer
from provisioner.machine import machine_file
from provisioner.model import LINUX, Capability, CondaPackage, Env, Gpu, Library, Machine, PipPackage, Stack
from provisioner.operations.detect import read_machine
from provisioner.operations.spec import read_spec
from provisioner.packages import lockfile
from provisioner.project import spec_writer
from provisioner.project.spec import MachineEntry, Spec
from tests.support.format_1 import FORMAT_1
from tests.support.in_process import answer
from tests.support.toy_env import put

PREFIX = "/home/ada/.conda/envs/course"
DEBIAN = "Debian GNU/Linux 12 (bookworm)"
H100 = Gpu("NVIDIA H100 80GB HBM3", Capability(9, 0), 81559, hidden=False)
PC01 = Machine(LINUX, (H100,), driver="580.65.06", driver_cuda="13.0", glibc="2.36", avx=True, os=DEBIAN, wsl=False)
VARIABLES = (("COURSE", "Übung 1, part 2"), ("DEBUG", "on"), ("LEVEL", "010"))
MAJORS = {"cudart": 12, "cublas": 12, "cufft": 11, "curand": 10, "cusolver": 11, "cusparse": 12, "cudnn": 9}
CUDA = ("cuda-version=12.6", "cuda-cudart", "libcublas", "libcufft", "libcurand", "libcusolver", "libcusparse")
CUDA += ("cuda-cupti", "cuda-nvrtc", "libnvjitlink", "cuda-nvcc-tools", "cudnn=9.10.2")
CPU_STACK = Stack(
    platform=LINUX,
    tensorflow="2.22.0",
    python="3.11",
    cuda=None,
    cudnn=None,
    glibc="2.28",
    channels=("conda-forge",),
    conda=("python=3.11", "pip", "hello"),
    pip=("tensorflow-cpu==2.22.0", "sourceonly", "tqdm<5,>=4"),
    caps=("numpy<3", "protobuf<8", "h5py<3.16", "keras<4"),
    variables=VARIABLES,
    variant="pypi",
)
GPU_STACK = replace(
    CPU_STACK,
    cuda="12.6",
    cudnn="9.10.2",
    libraries=tuple(Library(name, f"lib{name}.so.{major}") for name, major in MAJORS.items()),
    ptxas=True,
    conda=("python=3.11", "pip", *CUDA, "hello"),
    pip=("tensorflow==2.22.0", "sourceonly", "tqdm<5,>=4"),
    caps=(*CPU_STACK.caps, "nvidia-cudnn-cu12<9.11"),
)
OWN_RENVIRON = "# Ada's Übung\nRETICULATE_PYTHON=/usr/bin/python3\nEDITOR=nano\n".encode()


def stored(name):
    return (FORMAT_1 / name).read_bytes()


def test_a_machine_file_opens():
    assert read_machine(FORMAT_1 / "pc01.json") == PC01


def test_a_machine_file_keeps_what_was_wrong_with_the_driver():
    machine = read_machine(FORMAT_1 / "pc03.json")
    assert replace(machine, findings=()) == Machine(LINUX, glibc="2.36", avx=True, os=DEBIAN)
    (finding,) = machine.findings
    assert (finding.code, finding.severity) == ("driver-library-mismatch", "error")
    assert finding.evidence == ("cuInit returned 100", "nvmlInit returned 18")
    assert {"schema": 1, **machine_file.to_json(machine)} == {**json.loads(stored("pc03.json")), "avx2": None}


def test_a_spec_opens():
    request = Request("2.22", "3.11", conda=("hello",), pip=("tqdm>=4,<5", "sourceonly"), variables=VARIABLES)
    machines = (
        MachineEntry("pc01", platform=LINUX, gpu=("NVIDIA H100 80GB HBM3",), driver="580.65.06", glibc="2.36"),
        MachineEntry("pc02", platform=LINUX, gpu=("NVIDIA GeForce GTX 680",), driver="470.256.02", glibc="2.36"),
    )
    lab = read_spec(FORMAT_1 / "course.yml")
    assert lab.spec == Spec("course", request, machines)
    assert [str(pc.machine.gpus[0].capability) for pc in lab.pcs] == ["9.0", "3.0"]


def test_a_lock_opens():
    lock = lockfile.read_lock(FORMAT_1 / "course.lock")
    digest = "f14564c3d3fe82f243e728d8c9ceda8c793960ca8a2e7e447be5fe68a80f0bb5"
    assert (lock.name, lock.spec, lock.cpu_cards) == ("course", digest, ("3.0",))
    assert [each.stack for each in lock.stacks] == [GPU_STACK, CPU_STACK]
    assert [(len(each.conda), len(each.pip)) for each in lock.stacks] == [(15, 7), (3, 5)]
    for locked, written in zip(lock.stacks, YAML(typ="safe").load(stored("course.lock"))["stacks"], strict=True):
        assert locked.conda == tuple(CondaPackage(**package) for package in written["conda"])
        assert locked.pip == tuple(PipPackage(**package) for package in written["pip"])


def test_the_lock_is_up_to_date_for_its_spec(tmp_path):
    file = Path(shutil.copy(FORMAT_1 / "course.lock", tmp_path))
    result = answer("lock", FORMAT_1 / "course.yml", "-o", file, env={"GPUENV_CONDA": "no-such-conda"})
    assert result["changed"] is False and file.read_bytes() == stored("course.lock")


def test_a_lock_and_a_spec_are_written_again_line_for_line():
    """So a lab that keeps them in git sees only what has changed. YAML has two escapes for Ü."""
    lock = lockfile.dumps(lockfile.read_lock(FORMAT_1 / "course.lock")).replace(r"\xDC", r"\u00dc")
    assert re.sub("count: .*\n", "", lock) == stored("course.lock").decode()
    spec = spec_writer.dumps(read_spec(FORMAT_1 / "course.yml").spec).replace(r"\xDC", r"\u00dc")
    assert spec == stored("course.yml").decode().partition("\n")[2]


def test_a_record_opens(monkeypatch):
    monkeypatch.setenv("HOME", "/home/ada")
    env = Env(PREFIX, GPU_STACK, PC01, ready=True, adopted=False, source="/home/ada/course.lock", forced=None)
    assert record.loads(stored("record.json"), PREFIX) == env
    assert record.loads(stored("record.json"), "/opt/lab/course") == replace(env, prefix="/opt/lab/course", shared=True)


def test_an_env_with_that_record_is_listed(own_home):
    put(own_home / ".conda/envs/course/gpuenv/record.json", stored("record.json").decode())
    put(own_home / ".conda/envs/course/bin/python")
    (env,) = answer("list")["envs"]
    assert (env["name"], env["ready"], env["tensorflow"], env["cuda"]) == ("course", True, "2.22.0", "12.6")


def test_a_ledger_opens():
    modules, module = "/home/ada/.gpuenv/modulefiles", stored("course.lua")
    assert ledger.loads(stored("ledger.json"), "ledger.json") == [
        Entry(
            path="/home/ada/.Renviron",
            host="r",
            syntax="renviron",
            base=OWN_RENVIRON,
            written=stored("Renviron"),
            layers=(Layer(PREFIX, {"RETICULATE_PYTHON": f"'{PREFIX}/gpuenv/bin/python'"}),),
            backup="/home/ada/.gpuenv/registrations/backups/f172a32a5c5d-Renviron",
        ),
        Entry(
            path=f"{modules}/gpuenv/course.lua",
            host="modulefile",
            syntax="whole",
            base=None,
            written=module,
            layers=(Layer(PREFIX, {"": module.decode()}),),
            folders=(f"{modules}/gpuenv", modules),
        ),
    ]


@pytest.mark.parametrize("added", [b"", b"TZ=UTC\n"], ids=["untouched", "edited-since"])
def test_a_registration_can_be_undone(own_home, added):
    places = {
        "ledger.json": ".gpuenv/registrations/ledger.json",
        "course.lua": ".gpuenv/modulefiles/gpuenv/course.lua",
        "Renviron": ".Renviron",
    }
    for name, place in places.items():
        put(own_home / place).write_bytes(stored(name).replace(b"/home/ada", bytes(own_home)))
    renviron = own_home / ".Renviron"
    renviron.write_bytes(renviron.read_bytes() + added)
    assert answer("unregister", "course", "r")["changed"] and renviron.read_bytes() == OWN_RENVIRON + added
    assert answer("unregister", "course", "modulefile")["changed"] and not (own_home / ".gpuenv/modulefiles").exists()


def test_a_bundles_manifest_opens_and_is_written_again_as_it_was():
    content = stored("bundle/gpuenv-bundle.json")
    opened = manifest.loads(content, "it")
    assert (opened.format, opened.micromamba, len(opened.members)) == (1, "2.3.3", 26)
    assert [asdict(member) for member in opened.members] == json.loads(content)["members"]
    assert manifest.dumps(opened) == content
