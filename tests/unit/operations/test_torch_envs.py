"""`doctor` and `adopt` on envs that hold PyTorch, alone or beside TensorFlow."""

import json
import shutil
from pathlib import Path

import pytest

from provisioner.activation import env_files
from provisioner.activation.card_guard import guard_of
from provisioner.catalog.load import load_catalog
from provisioner.diagnosis.rules.torch_build import judge_installed
from provisioner.envs import prefixes
from provisioner.model import LINUX, Capability, Env, Gpu, Machine, Stack
from tests.support import codes
from tests.support.doctor import TENSORFLOW, arguments, distribution, finding, foreign_env, printed
from tests.support.in_process import answer, gpuenv
from tests.support.toy_env import PYTHON, SITE, plain_venv, put
from tests.support.toy_torch import CPU, CU126, CU130, OLDER, RECENT, add_torch

FAULTS = [
    (CPU, "t4", "cpu-only-build"),
    (CU130, "k80", "gpu-too-old"),
    (CU126, "rtx5090", "gpu-too-new"),
    (CU130, "a100", "driver-too-old"),
]


@pytest.fixture
def prefix(tmp_path):
    return tmp_path / "Jürgen's env"


def with_tensorflow(prefix):
    """An env whose TensorFlow lists a GPU."""
    return foreign_env(
        prefix,
        "2.20.0",
        source=TENSORFLOW.format(version="2.20.0", gpu=True, files=[]).replace("not handles[0].cuInit(0)", "True"),
    )


def assert_plan_accepts(result, code, machine):
    _, *options = arguments(printed(result, code)[-1])
    plan = answer("plan", *options, machine=machine)
    assert plan["torch"] and plan["cuda"] and not plan["tensorflow"]


def test_doctor_describes_a_torch_that_works(prefix):
    result = answer("doctor", "--python", add_torch(prefix, *CU130) / "bin/python", machine="h100")
    build = {"version": "2.11.0", "local": "cu130", "cuda": "13.0", "targets": RECENT.split()}
    assert result["torch"] == {**build, "imported": True, "gpus_registered": 1}
    assert (result["tensorflow"], result["gpus_registered"], codes(result, "warning")) == (None, 1, [])
    report = gpuenv("doctor", prefix, "--report", machine="h100").stdout
    assert "PyTorch 2.11.0, with CUDA 13.0, registers 1 GPU" in report and "TensorFlow" not in report


@pytest.mark.parametrize(("build", "machine", "code"), FAULTS)
def test_doctor_and_adopt_tell_the_faults_apart(prefix, build, machine, code):
    examined = answer("doctor", add_torch(prefix, *build), status=4, machine=machine)
    adopted = answer("adopt", prefix, machine=machine)
    assert codes(examined, "error") == codes(adopted, "warning") == [code]
    assert finding(examined, code)["fix"] == finding(adopted, code)["fix"]
    assert "TensorFlow" not in json.dumps([examined["findings"], adopted["findings"]])
    assert_plan_accepts(examined, code, machine)


@pytest.mark.parametrize(
    ("changes", "code", "said"),
    [
        ({"more": "raise OSError('libcudnn.so.9: cannot open shared object file')"}, "import-failed", "libcudnn.so.9"),
        ({"more": "import os; os._exit(3)"}, "probe-crashed", "importing PyTorch"),
        ({"gpus": 0}, "gpu-not-registered", "PyTorch lists no GPU"),
    ],
)
def test_a_torch_that_fails_for_no_known_reason(prefix, changes, code, said):
    result = answer("doctor", add_torch(prefix, *CU130, **changes), status=4, machine="t4")
    assert codes(result, "error") == [code] and result["torch"]["version"] == "2.11.0"
    assert said in json.dumps(result["findings"]) and "TensorFlow" not in json.dumps(result["findings"])
    assert_plan_accepts(result, code, "t4")


def test_with_no_card_a_cpu_wheel_is_only_a_warning(prefix):
    assert "cpu-only-build" in codes(answer("doctor", add_torch(prefix, *CPU)), "warning")


def test_a_cpu_torch_beside_tensorflow_is_only_a_warning_and_isnt_recorded(prefix):
    result = answer("doctor", add_torch(with_tensorflow(prefix), *CPU), machine="t4", status=4)
    assert finding(result, "cpu-only-build")["severity"] == "warning"
    assert (result["gpus_registered"], result["torch"]["gpus_registered"]) == (1, 0)
    adopted = answer("adopt", prefix, machine="t4")
    assert (adopted["tensorflow"], adopted["torch"]) == ("2.20.0", None) and "cpu-only-build" in codes(adopted)


def test_a_crash_of_torch_doesnt_hide_tensorflow(prefix):
    add_torch(with_tensorflow(prefix), *CU126, more="import os; os._exit(3)")
    result = answer("doctor", prefix, status=4, machine="t4")
    assert result["gpus_registered"] == 1 and "PyTorch" in finding(result, "probe-crashed")["message"]


@pytest.mark.parametrize(("build", "torch"), [(CU126, "2.7.1"), (CU130, None)])
def test_beside_tensorflow_only_a_torch_for_the_same_cuda_is_recorded(prefix, build, torch):
    assert answer("adopt", add_torch(with_tensorflow(prefix), *build), machine="t4")["torch"] == torch


def test_an_old_driver_with_a_newer_libcuda_is_no_fault():
    facts = {"version": "2.11.0", "local": "cu130", "cuda": "13.0", "targets": RECENT.split()}
    machines = (Machine(LINUX, (Gpu("H100", Capability(9, 0)),), "535.183.01", cuda) for cuda in ("13.0", "12.2"))
    found = [[each.code for each in judge_installed(facts, machine, load_catalog())] for machine in machines]
    assert found == [[], ["driver-too-old"]]


def from_conda(prefix, *packages):
    for package in packages:
        name, version = package.split()
        record = {"name": name, "version": version, "build": "0", "files": []}
        put(prefix / f"conda-meta/{name}-{version}-0.json", json.dumps(record))


@pytest.mark.parametrize(
    ("build", "listed", "variant", "guarded"),
    [
        (CU126, None, "pypi", True),
        (("2.7.1+cu128", "12.8", RECENT), "2.7.1+cu128", "cu128", True),
        (("2.7.1", "12.6", f"{OLDER} compute_90"), None, "conda", False),
        (("2.7.1+cu128", "12.8", RECENT), None, "unknown", False),
        (("2.7.0a0+git1341794", "12.8", RECENT), "2.7.0a0+git1341794", "unknown", False),
        (("2.7.0.dev20250310+cu126", "12.6", OLDER), "2.7.0.dev20250310+cu126", "unknown", False),
        (("1.12.1+cu113", "11.3", OLDER), "1.12.1+cu113", "unknown", False),
    ],
)
def test_only_a_builds_own_row_guards_the_cards(prefix, build, listed, variant, guarded):
    add_torch(prefix, *build, listed=listed)
    from_conda(prefix, *(["pytorch 2.7.1"] if variant == "conda" else []))
    adopted = answer("adopt", prefix, machine="t4")
    assert (adopted["torch"], adopted["torch_build"]) == (build[0].partition("+")[0], variant)
    assert (adopted["cuda"], adopted["findings"]) == (build[1], [])
    assert bool(guard_of(prefixes.read(prefix))) == guarded
    assert answer("verify", prefix, "--level", "libraries", machine="t4")["ok"]
    assert answer("adopt", prefix, machine="t4")["changed"] is False


def test_a_wheel_gets_its_own_cudnn_and_not_condas(prefix):
    add_torch(prefix, *CU126)
    from_conda(prefix, "cudnn 9.1.0")
    distribution(prefix / SITE, "nvidia_cudnn_cu12", "9.5.1.17")
    for folder in ("lib", f"{SITE}/nvidia/cudnn/lib"):
        put(prefix / folder / "libcudnn.so.9")
    assert answer("adopt", prefix, machine="t4")["cudnn"] == "9.5.1.17"
    assert env_files.activation_of(prefixes.read(prefix)).preload == (f"{SITE}/nvidia/cudnn/lib/libcudnn.so.9",)
    assert "cuda-libs-missing" not in codes(answer("register", prefix, "r"))


@pytest.fixture
def own(prefix):
    stack = Stack(LINUX, None, PYTHON, "13.0", "9.19.0", torch="2.11.0")
    env = Env(str(add_torch(plain_venv(prefix), *CU130)), stack, Machine(LINUX))
    prefixes.write(env)
    env_files.install(env)
    return prefix


def test_fix_writes_the_launchers_of_a_torch_env_again(own):
    Path(own, "gpuenv/python.sh").unlink()
    assert answer("doctor", own, status=4, machine="t4")["cause"] == "activation-outdated"
    mended = answer("doctor", "--fix", own, machine="t4")
    assert (mended["repairs"], mended["gpus_registered"]) == (["activation"], 1)


@pytest.mark.parametrize(
    ("build", "code"),
    [(None, "import-failed"), (("2.11.0+cpu", None, ""), "cpu-only-build"), (CU126, "torch-version-mismatch")],
)
def test_an_env_of_gpuenvs_that_lost_its_torch_is_to_be_repaired(own, build, code):
    shutil.rmtree(own / SITE / "torch")
    if build:
        add_torch(own, *build)
    result = answer("doctor", own, status=4, machine="t4")
    assert result["cause"] == code and arguments(printed(result)[0]) == ["doctor", "--fix", str(own)]
