"""Real TensorFlow and CUDA, started by real R and Jupyter, and a C program in a libraries-only env."""

import json
import subprocess
from pathlib import Path

import pytest

from tests.support import answer, gpuenv, simulated
from tests.support.hosts import interrupted, kernel, printed, rscript
from tests.support.real import LIST_GPUS, real_env, stale_cudnn
from tests.support.toy_env import compile_library, put

ATTENTION = r"""
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
int main(void) {
    Dl_info where;
    void *cudnn = dlopen("libcudnn.so", RTLD_NOW);
    if (!cudnn) return 2;
    if (!dladdr(dlsym(cudnn, "cudnnCreateAttnDescriptor"), &where)) return 1;
    return puts(where.dli_fname) < 0;
}
"""


@pytest.fixture(scope="module")
def course():
    with real_env("rtx2070s", "--tf", "2.3", "--for", "r", "--for", "jupyter") as real:
        yield real


def system_cuda(folder):
    """CUDA 10.2, whose libraries have some of the names that 10.1's have, and old cuDNNs."""
    for major in (7, 8):
        stale_cudnn(folder, major)
    for name in ("cudart.so.10.2", "cublas.so.10", "cufft.so.10", "curand.so.10", "cusolver.so.10", "cusparse.so.10"):
        compile_library(folder / f"lib{name}", "int other_version;")
    return folder


def check_r(real, **variables):
    put(real.home / ".Renviron", "MINE=kept\n")
    answer("register", real.prefix, "r", env=real.env)
    program = LIST_GPUS.replace('"libcudnn" in', '"/libcu" in line and "libcuda." not in line and "libcurl" not in')
    code = f'stopifnot(Sys.getenv("MINE") == "kept")\nreticulate::py_run_string({json.dumps(program)})'
    count, *files = rscript(code, real.machine, HOME=real.home, **variables).partition("GPUS")[2].split()
    assert count == "1"
    assert len(files) > 5 and all(Path(file).is_relative_to(real.prefix) for file in files), files


def test_r_registers_the_gpu_despite_a_system_cuda(course, tmp_path):
    check_r(course, LD_LIBRARY_PATH=system_cuda(tmp_path))


def test_a_kernel_registers_the_gpu_and_can_be_interrupted(course, monkeypatch):
    monkeypatch.setenv("HOME", str(course.home))
    answer("register", course.prefix, "jupyter", "--name", "course", env=course.env)
    listing = subprocess.check_output([*simulated(course.machine), "env", "-0"], text=True)
    with kernel("course", **dict(entry.split("=", 1) for entry in listing.split("\0") if entry)) as (manager, client):
        assert printed(client, LIST_GPUS).split()[:2] == ["GPUS", "1"]
        assert interrupted(manager, client) == "KeyboardInterrupt"


@pytest.mark.extended
@pytest.mark.parametrize(("machine", "version"), [("rtx2070s", "2.0"), ("rtx3080", "2.10")])
def test_r_with_other_releases(machine, version, tmp_path):
    with real_env(machine, "--tf", version, "--for", "r") as real:
        check_r(real)
        check_r(real, LD_LIBRARY_PATH=system_cuda(tmp_path))


@pytest.mark.extended
def test_a_c_program_finds_the_envs_cudnn(tmp_path):
    program = tmp_path / "attention"
    subprocess.run(["cc", "-o", program, "-xc", "-", "-ldl"], input=ATTENTION, text=True, check=True)
    stale = {"LD_LIBRARY_PATH": stale_cudnn(tmp_path / "stale", 7)}
    assert subprocess.run([program], env=stale).returncode == 1
    with real_env("rtx2070s", "--no-tf", "--cuda", "10.0", "--cudnn", ">=7.5") as real:
        done = gpuenv("run", real.prefix, "--", program, env=real.env | stale)
        assert done.returncode == 0, done.stderr
        assert Path(done.stdout.strip()).is_relative_to(real.prefix)
