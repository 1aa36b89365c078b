"""scripts/read_wheel.py, on wheels that hold a small compiled library."""

import struct
import subprocess
import sys
import zipfile

import pytest

from provisioner.catalog.load import load_catalog
from provisioner.model import Capability
from tests.support import TESTS
from tests.support.choosing import copied_catalogue


def fatbin(*entries):
    body = b""
    for kind, arch, text in entries:
        body += struct.pack("<H2xIQI4xHHI8xQ8xQ", kind, 64, len(text), 0, 5, 8, arch, 0, 0) + text
    return struct.pack("<IHHQ", 0xBA55ED50, 1, 16, len(body)) + body


def compile_into(folder, source):
    command = ["cc", "-shared", "-nostdlib", "-o", folder / "lib.so", "-xc", "-"]
    subprocess.run(command, input=source, text=True, check=True)


def verdict_on(wheel):
    command = [sys.executable, TESTS.parent / "scripts/read_wheel.py", wheel]
    return subprocess.run(command, capture_output=True, text=True)


def read_wheel(folder, version, generated_target):
    """The script's verdict on a wheel whose library has kernels in .nv_fatbin and generated ones outside it."""

    def array(name, data, section=""):
        return f"{section} const unsigned char {name}[] = {{{','.join(map(str, data))}}};\n"

    main = fatbin(*((2, arch, b"code") for arch in (60, 70, 80, 89, 90)), (1, 90, b".target sm_90\n"))
    generated = fatbin(
        *((2, arch, b"code") for arch in (60, 70, 80, 89)), (1, 90, f".target {generated_target}\n".encode())
    )
    source = array("a", main, '__attribute__((section(".nv_fatbin")))') + array("b", generated)
    compile_into(folder, source)
    wheel = folder / f"tensorflow-{version}-cp312-cp312-manylinux_2_27_x86_64.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.write(folder / "lib.so", "tensorflow/libtensorflow_cc.so.2")
        archive.writestr("tensorflow/include/cuda_config.h", '#define TF_CUDNN_VERSION "10"\n')
        archive.writestr("t.dist-info/METADATA", "Requires-Dist: numpy<2.5,>=1.26\n")
    return verdict_on(wheel)


def test_a_new_wheel_gives_its_row(tmp_path):
    row = read_wheel(tmp_path, "2.99.0", "sm_90a").stdout
    assert "kernels: {sass: [6.0, 7.0, 8.0, 8.9, 9.0], ptx: [9.0], isa: 8.5}" in row
    assert "generated: {sass: [6.0, 7.0, 8.0, 8.9], ptx_exact: [9.0], isa: 8.5}" in row
    assert "caps: [numpy<2.5]" in row
    assert "unused: [curand]" in row and "extra: and-cuda" in row
    with copied_catalogue(tmp_path / "envspecs", row):
        assert load_catalog().releases["2.99"].generated.compilable(Capability(9, 0))


@pytest.mark.parametrize(
    ("version", "cudnn", "said"),
    [
        ("2.7.1", "9.5.1.17", "agrees"),
        ("2.7.1", "9.1.0.70", "pins 9.1.0"),
        ("2.99.0", "9.30.0.1", "built_cudnn: 9.30.0"),
    ],
)
def test_a_wheel_of_pytorch_is_compared_with_its_own_rows(version, cudnn, said, tmp_path):
    code = fatbin(*((2, arch, b"code") for arch in (50, 60, 70, 75, 80, 86, 90)))
    source = f'__attribute__((section(".nv_fatbin"))) const unsigned char a[] = {{{",".join(map(str, code))}}};'
    compile_into(tmp_path, source)
    wheel = tmp_path / f"torch-{version}-cp312-cp312-manylinux_2_28_x86_64.whl"
    with zipfile.ZipFile(wheel, "w") as archive:
        archive.write(tmp_path / "lib.so", "torch/lib/libtorch_cuda.so")
        archive.writestr("torch/version.py", "cuda: Optional[str] = '12.6'\n")
        archive.writestr("t.dist-info/METADATA", f"Requires-Dist: nvidia-cudnn-cu12=={cudnn}\n")
    done = verdict_on(wheel)
    assert said in done.stdout and "built_cuda: the" not in done.stdout and done.returncode == ("pins" in said)


@pytest.mark.parametrize(("target", "differs"), [("sm_90a", True), ("sm_90", False)])
def test_a_known_wheel_gives_its_differences(target, differs, tmp_path):
    done = read_wheel(tmp_path, "2.22.0", target)
    assert done.returncode == 1 and "the wheel asks for cudnn 10; the row gives 9" in done.stdout
    assert ("generated.ptx_exact: the wheel has [9.0]" in done.stdout) == differs
