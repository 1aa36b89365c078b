"""The real probes, run on small C libraries and a stand-in TensorFlow module."""

import os
import shutil
import subprocess
import sys
import tempfile
from dataclasses import replace
from pathlib import Path

import pytest

from provisioner.activation import env_files
from provisioner.catalog.load import load_libraries
from provisioner.errors import GpuenvError
from provisioner.model import LINUX, Env, Finding, Gpu, Library, Machine, Stack
from provisioner.operations.verify import verify

BARE = Machine(LINUX)
WORKSTATION = Machine(LINUX, (Gpu("GeForce RTX 3080", None),), "460.39")
LIBRARIES = (
    Library("cudart", "libcudart.so.11.0"),
    Library("cublas", "libcublas.so.11"),
    Library("cudnn", "libcudnn.so.8"),
)
SOURCES = {
    "libcudart.so.11.0": "int cudaRuntimeGetVersion(int *v) { *v = 11020; return 0; }",
    "libcublas.so.11": "int cublasGetProperty(int which, int *v) { *v = which ? 4 : 11; return 0; }",
    "libcudnn.so.8": "long cudnnGetVersion(void) { return 8101; }",
    **{
        f"lib{part}.so.8": f"int {check}(void) {{ return 0; }}"
        for part, check in load_libraries()["cudnn"].parts["8"].items()
    },
}
TENSORFLOW = """
import ctypes, os, tempfile, time
from types import SimpleNamespace as Names
__version__ = "2.10.1"
errors = Names(NotFoundError=OSError)
load_op_library = ctypes.CDLL
config = Names(experimental=Names(list_physical_devices=lambda kind: ["GPU:0"]))
tempfile.mkstemp()
os.write(1, b"noise \\xff with no end of line")
"""


def compile_library(path, source):
    path.parent.mkdir(parents=True, exist_ok=True)
    subprocess.run(["cc", "-shared", "-fPIC", "-o", path, "-x", "c", "-"], input=source.encode(), check=True)


def script(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)


@pytest.fixture(scope="module")
def compiled(tmp_path_factory):
    folder = tmp_path_factory.mktemp("compiled")
    for file, source in SOURCES.items():
        compile_library(folder / file, source)
    return folder


@pytest.fixture
def prefix(tmp_path, compiled):
    prefix = tmp_path / "Jürgen's env"
    shutil.copytree(compiled, prefix / "lib")
    (prefix / "site").mkdir()
    (prefix / "site" / "tensorflow.py").write_text(TENSORFLOW)
    return prefix


@pytest.fixture
def env(prefix):
    """Its launchers put the env's libraries last, so that a stale copy can win."""
    env = Env(str(prefix), Stack(LINUX, "2.10.1", "3.10", "11.2", "8.1", LIBRARIES), BARE)
    paths = f'export LD_LIBRARY_PATH="$LD_LIBRARY_PATH:{prefix}/lib" PYTHONPATH="{prefix}/site"'
    script(env_files.launcher(env), f'{paths}\nexec "{sys.executable}" "$@"')
    script(env_files.command_launcher(env), f'{paths}\nexec "$@"')
    return env


def tensorflow_also(prefix, code):
    (prefix / "site" / "tensorflow.py").write_text(TENSORFLOW + code)


def codes(result):
    return [finding.code for finding in result.findings]


def test_a_healthy_env_passes_and_nothing_is_left_behind(env, prefix, tmp_path, monkeypatch):
    work = tmp_path / "work"
    work.mkdir()
    (work / "tensorflow.py").write_text("raise SystemExit('the current folder was searched')")
    monkeypatch.chdir(work)
    before = set(tmp_path.rglob("*"))
    tensorflow_also(prefix, "print('scratch', tempfile.gettempdir())")
    said = []
    result = verify(env, "libraries", WORKSTATION, said.append)
    assert (result.ok, result.device, result.findings) == (True, "gpu", ())
    assert [(library.path, library.version) for library in result.libraries[:3]] == [
        (f"{prefix}/lib/libcudart.so.11.0", "11.2"),
        (f"{prefix}/lib/libcublas.so.11", "11.4.4"),
        (f"{prefix}/lib/libcudnn.so.8", "8.1.1"),
    ]
    assert said[:2] == ["Checking the env", "Importing TensorFlow"]
    assert result.import_seconds > 0 and "noise" in result.log
    assert set(tmp_path.rglob("*")) == before
    scratch = Path(result.log.partition("scratch ")[2].splitlines()[0])
    assert scratch.parent == Path(tempfile.gettempdir()) and not scratch.exists()


def test_a_prefix_reached_through_a_link_is_still_the_env(env, prefix, tmp_path):
    (tmp_path / "link").symlink_to(prefix)
    assert codes(verify(replace(env, prefix=str(tmp_path / "link")), "libraries", BARE, allow_cpu=True)) == [
        "verified-on-cpu"
    ]


@pytest.mark.parametrize(
    ("file", "source", "code"),
    [
        ("libcudnn.so.8", None, "cudnn-missing"),
        ("libcudnn_cnn_train.so.8", None, "cudnn-missing"),
        ("libcublas.so.11", None, "cuda-libs-missing"),
        ("libcublas.so.11", "int empty;", "cuda-libs-missing"),
        ("libcudnn_ops_infer.so.8", "int empty;", "cudnn-missing"),
        ("libcudnn_ops_infer.so.8", "int cudnnOpsInferVersionCheck(void) { return 14; }", "cudnn-version-mismatch"),
        ("libcudnn.so.8", "long cudnnGetVersion(void) { return 8005; }", "cudnn-version-mismatch"),
        ("libcudnn.so.8", "long cudnnGetVersion(void) { return 91002; }", "cudnn-version-mismatch"),
        ("libcudart.so.11.0", "int cudaRuntimeGetVersion(int *v) { *v = 11000; return 0; }", "cuda-version-mismatch"),
    ],
)
def test_a_missing_empty_or_wrong_library_fails(env, prefix, file, source, code):
    (prefix / "lib" / file).unlink()
    if source:
        compile_library(prefix / "lib" / file, source)
    result = verify(env, "libraries", WORKSTATION)
    assert (result.ok, codes(result)) == (False, [code])
    assert file in result.findings[0].evidence[0]


def test_a_copy_from_elsewhere_fails_even_at_the_right_version(env, prefix, tmp_path, monkeypatch):
    compile_library(tmp_path / "stale" / "libcudnn.so.8", SOURCES["libcudnn.so.8"])
    monkeypatch.setenv("LD_LIBRARY_PATH", str(tmp_path / "stale"))
    result = verify(env, "libraries", WORKSTATION)
    assert codes(result) == ["library-shadowed"] and str(tmp_path / "stale") in result.findings[0].evidence[0]
    (prefix / "lib" / "libcudnn.so.8").unlink()
    assert codes(verify(env, "libraries", WORKSTATION)) == ["cudnn-missing"]


def test_ptxas_and_libdevice_are_sought_where_xla_looks(env, prefix, monkeypatch):
    env = replace(env, stack=replace(env.stack, ptxas=True))
    monkeypatch.setenv("XLA_FLAGS", f'--xla_gpu_cuda_data_dir=/old --xla_gpu_cuda_data_dir="{prefix}" --other')
    assert codes(verify(env, "libraries", WORKSTATION)) == ["ptxas-missing", "libdevice-missing"]
    script(prefix / "bin" / "ptxas", "echo 'Cuda compilation tools, release 11.8, V11.8.89'")
    (prefix / "nvvm" / "libdevice").mkdir(parents=True)
    (prefix / "nvvm" / "libdevice" / "libdevice.10.bc").write_bytes(b"BC\xc0\xde")
    assert verify(env, "libraries", WORKSTATION).ok


def test_a_libraries_only_env_needs_no_python_of_its_own(env, prefix):
    env_files.launcher(env).unlink()
    env = replace(env, stack=replace(env.stack, tensorflow=None, python=None))
    result = verify(env, machine=WORKSTATION)
    assert (result.ok, result.level, len(result.libraries)) == (True, "libraries", len(SOURCES))
    (prefix / "lib" / "libcudnn.so.8").unlink()
    assert codes(verify(env, machine=WORKSTATION)) == ["cudnn-missing"]


def test_a_crash_names_its_step_and_keeps_the_earlier_ones(env, prefix):
    (prefix / "site" / "numpy.py").write_text(
        "import os\ndef __getattr__(name):\n    os.write(2, b'last words'); os.abort()"
    )
    result = verify(env, "kernels", WORKSTATION)
    (finding,) = result.findings
    assert finding.code == "probe-crashed" and "matrix product on GPU:0" in finding.message
    assert "last words" in finding.evidence
    assert [check.name for check in result.checks if not check.passed] == ["matmul GPU:0"]
    assert len(result.libraries) == len(SOURCES)


@pytest.mark.parametrize(
    ("code", "found"), [("os._exit(0)", "probe-crashed"), ("os.kill(os.getpid(), 4)", "cpu-no-avx")]
)
def test_a_probe_that_ends_early_never_passes(env, prefix, code, found):
    tensorflow_also(prefix, code)
    assert codes(verify(env, "libraries", WORKSTATION)) == [found]


def test_a_hang_is_cut_short(env, prefix, monkeypatch):
    tensorflow_also(prefix, "time.sleep(600)")
    monkeypatch.setenv("GPUENV_VERIFY_TIMEOUT", "2")
    (finding,) = verify(env, "libraries", WORKSTATION).findings
    assert finding.code == "probe-hung" and "importing TensorFlow" in finding.message


def test_a_hung_driver_is_not_entered_again(env):
    result = verify(env, machine=replace(BARE, findings=(Finding("driver-hung", "error", ""),)))
    assert (result.ok, result.checks) == (False, ())


def test_a_missing_launcher_is_a_finding(env):
    os.remove(env_files.launcher(env))
    assert codes(verify(env, machine=WORKSTATION)) == ["start-failed"]


@pytest.mark.parametrize("text", ["soon", "0", "-5", "nan", "inf"])
def test_a_bad_time_limit_is_refused(env, monkeypatch, text):
    monkeypatch.setenv("GPUENV_VERIFY_TIMEOUT", text)
    with pytest.raises(GpuenvError, match="GPUENV_VERIFY_TIMEOUT"):
        verify(env, machine=BARE)
