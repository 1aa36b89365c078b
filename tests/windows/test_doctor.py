"""Broken Windows setups under Wine, with real Python and TensorFlow. CUDA's DLLs are stand-ins."""

import shutil

import pytest

from provisioner.catalog.load import load_libraries
from tests.support import codes, wine, wine_stack
from tests.support.doctor import printed, row
from tests.support.toy_env import put

pytestmark = pytest.mark.extended

COUNT = "import tensorflow as tf; print(len(tf.config.list_physical_devices('GPU')))"
# Windows leaves PATH out of a packaged app's search for DLLs. Wine has no such apps, so the loader is shown no PATH.
AS_PACKAGED = "import ctypes; ctypes.WinDLL('kernel32').SetEnvironmentVariableW('PATH', r'C:\\windows\\system32')\n"
MAJORS = {"cublas": 11, "cufft": 10, "curand": 10, "cusolver": 10, "cusparse": 11}
PROPERTY = "int %sGetProperty(int which, int *value) { *value = which ? 0 : %d; return 0; }"
CUDA_11_0 = {
    ("cudatoolkit", "11.0.3"): {
        "cudart64_110.dll": "int cudaRuntimeGetVersion(int *value) { *value = 11000; return 0; }",
        "cublasLt64_11.dll": PROPERTY % ("cublasLt", 11),
        **{f"{name}64_{major}.dll": PROPERTY % (name, major) for name, major in MAJORS.items()},
    },
    ("cudnn", "8.0.5.39"): {
        "cudnn64_8.dll": "long long cudnnGetVersion(void) { return 8005; }",
        **{
            f"{part}64_8.dll": f"int {check}(void) {{ return 0; }}"
            for part, check in load_libraries()["cudnn"].parts["8"].items()
        },
    },
}


@pytest.fixture
def pc():
    with wine.user("ann") as user:
        user.env["GPUENV_VERIFY_TIMEOUT"] = "800"  # on a busy machine, Wine takes minutes to import TensorFlow
        yield user


def by_hand(prefix, tensorflow):
    wine.conda_env(prefix, "python=3.8", "vc14_runtime")
    newer = put(prefix / "overrides.txt", "termcolor>=2\nwrapt>=1.13\n")  # the pinned ones have no wheels
    wine.pip_install(prefix, "3.8", f"tensorflow=={tensorflow}", "protobuf<3.21", "--override", newer)
    return prefix


def words(command):
    program, *rest = command.split()
    assert program == "gpuenv"
    return rest


def test_it_works_in_a_terminal_and_not_in_knime(pc):
    prefix, machine = by_hand(pc.home / ".conda/envs/py3_knime_tf2", "2.3.4"), "rtx2060s"
    for dll in wine_stack.dlls():
        shutil.copy(dll, prefix / "Library/bin")
    result = pc.answer("doctor", "py3_knime_tf2", status=4, machine=machine)
    assert codes(result, "error") == ["cuda-libs-missing", "activation-needed"]
    assert [start["gpus_registered"] for start in result["starts"]] == [1, 0]
    assert [(other["version"], other["on_path"]) for other in row(result, "cudnn")["others"]] == [("7.6.5", False)]

    launcher = pc.home / "my start.bat"
    folder = wine.windows(prefix)
    launcher.write_text(f'@set "PATH={folder}\\Library\\bin;%PATH%"\r\n@"{folder}\\python.exe" %*\r\n')
    assert pc.answer("doctor", "--python", launcher, machine=machine)["gpus_registered"] == 1

    pc.answer(*words(*printed(result)), machine=machine)
    done = pc.run(prefix / "python.exe", "-c", COUNT, machine=machine)
    assert done.stdout == "1\n", done.stderr


def test_the_stores_python_with_every_dll_on_path(pc):
    store = by_hand(pc.home / "WindowsApps/PythonSoftwareFoundation.Python.3.8", "2.4.1")
    shutil.rmtree(store / "conda-meta")
    for dll in (store / "Library/bin").glob("*.dll"):  # the Store's has what it needs beside it
        shutil.copy(dll, store)
    (store / "Lib/site-packages/packaged.pth").write_text(AS_PACKAGED)
    channel, machine = wine_stack.build_channel(pc.home / "cuda", CUDA_11_0), "rtx3080"
    variables = {"PATH": f"{wine.windows(store)};{wine.windows(channel / 'dlls')};{wine.SYSTEM_PATH}"}
    result = pc.answer("doctor", status=4, machine=machine, env=variables)
    assert (result["cause"], result["tensorflow"], result["gpus_registered"]) == ("store-python", "2.4.1", 0)
    assert all(each["path"] is None and each["others"][0]["on_path"] for each in result["libraries"])

    with wine_stack.micromamba_release() as release:  # the channel holds the stand-ins, on which no kernel runs
        command = (*words(*printed(result)), "--channel", channel, "--verify", "none")
        created = pc.answer(*command, machine=machine, env=variables | release)
    done = pc.run(created["host_launcher"], "-c", COUNT, machine=machine, env=variables)
    assert done.stdout == "1\n", done.stderr
