"""doctor on interpreters that gpuenv didn't make: real venvs and the real loader, with small stand-in libraries."""

import getpass
import json
import shlex
import shutil
import socket
import subprocess
import sys
from functools import partial

import pytest

from provisioner.catalog.load import load_libraries
from provisioner.envs import prefixes
from tests.support import codes, in_process
from tests.support.doctor import (
    arguments,
    cudnn,
    distribution,
    finding,
    foreign_env,
    printed,
    row,
    search_path,
    snapshot,
    toolkit,
)
from tests.support.toy_env import PYTHON, SITE, compile_library, put

CARD = "rtx2060s"
answer, gpuenv = partial(in_process.answer, driver=True), partial(in_process.gpuenv, driver=True)


@pytest.fixture(scope="module")
def cuda(tmp_path_factory):
    return toolkit(tmp_path_factory.mktemp("cuda"), "10.1")


@pytest.fixture(scope="module")
def good(tmp_path_factory):
    return cudnn(tmp_path_factory.mktemp("cudnn"), 7605)


@pytest.fixture
def working(cuda, good):
    return search_path(cuda, good)


@pytest.fixture
def env(tmp_path):
    return foreign_env(tmp_path / "Jürgen's env")


def doctor(*words, status=4, machine=CARD, **options):
    return answer("doctor", *words, status=status, machine=machine, **options)


def test_a_healthy_env_has_no_cause_and_is_left_as_it_was(env, working, good):
    before = snapshot(env)
    result = doctor(env, "--fix", status=0, env=working)
    assert (result["cause"], result["changed"], codes(result)) == (
        None,
        False,
        ["path-from-terminal", "driver-ceiling"],
    )
    assert str(good) in finding(result, "path-from-terminal")["evidence"]
    assert [(start["start"], start["gpus_registered"]) for start in result["starts"]] == [("activated", 1), ("bare", 1)]
    assert (row(result, "cudnn")["path"], row(result, "cudnn")["version"]) == (str(good / "libcudnn.so.7"), "7.6.5")
    assert snapshot(env) == before


def test_a_missing_cudnn_and_a_dead_folder(env, cuda, tmp_path):
    result = doctor("--python", env / "bin/python", env=search_path(tmp_path / "cuda-9.0", cuda))
    assert (result["cause"], printed(result)) == ("cudnn-missing", ["gpuenv create --tf 2.3"])
    assert f"LD_LIBRARY_PATH: {tmp_path / 'cuda-9.0'}" in finding(result, "dead-path-entry")["evidence"]


def test_another_cuda(env, good, tmp_path):
    result = doctor(env, env=search_path(toolkit(tmp_path / "cuda", "10.2"), good))
    assert result["cause"] == "cuda-version-mismatch"
    assert "libcudart.so.10.2" in [other["file"] for other in row(result, "cudart")["others"]]


def test_a_stale_cudnn_is_shown_with_the_one_that_it_hides(env, cuda, good, tmp_path):
    stale = cudnn(tmp_path / "stale", 7102)
    done = gpuenv("doctor", env, machine=CARD, env=search_path(cuda, stale, good))
    lines = [line.split() for line in done.stdout.splitlines()]
    assert ["libcudnn.so.7", "7.1.2", f"{stale}/libcudnn.so.7"] in lines
    assert ["shadowed", "7.6.5", f"{good}/libcudnn.so.7"] in lines
    assert (done.returncode, lines[-1]) == (4, ["Cause:", "library-shadowed"])
    assert doctor(env, env=search_path(cuda, stale))["cause"] == "cudnn-version-mismatch"


def test_a_damaged_cudnn_hides_a_good_one(env, cuda, good, tmp_path):
    bad = put(tmp_path / "bad/libcudnn.so.7")
    variables = search_path(cuda, bad.parent, good)
    result = doctor(env, env=variables)
    assert codes(result, "error") == ["library-shadowed"] and f"Delete {bad}," in result["findings"][0]["fix"]
    table = gpuenv("doctor", env, machine=CARD, env=variables).stdout
    assert ["shadowed", "7.6.5", f"{good}/libcudnn.so.7"] in map(str.split, table.splitlines())
    bad.unlink()
    assert doctor(env, status=0, env=variables)["gpus_registered"] == 1


def test_a_missing_link_is_cured_by_the_printed_command(env, cuda, tmp_path):
    folder = cudnn(tmp_path / "it's here", 7605)
    (folder / "libcudnn.so.7").rename(folder / "libcudnn.so.7.6.5")
    result = doctor(env, env=search_path(cuda, folder))
    assert result["cause"] == "cudnn-missing"
    subprocess.run(printed(result)[0], shell=True, check=True)
    assert doctor(env, status=0, env=search_path(cuda, folder))["gpus_registered"] == 1


def test_another_cudas_file_is_not_one_that_lacks_its_link(env, good, tmp_path):
    table = gpuenv("doctor", env, machine=CARD, env=search_path(toolkit(tmp_path / "cuda", "10.0"), good)).stdout
    assert "libcublas.so.10.0" in table and "lacks its link" not in table


def test_the_folder_of_a_cuda_that_is_off_the_path_is_named(env, good, tmp_path):
    folder = toolkit(tmp_path / "cuda/lib64", "10.1")
    result = doctor(env, env={"CUDA_HOME": folder.parent, **search_path(good)})
    assert result["findings"][0]["fix"].startswith(f"Put {folder} on LD_LIBRARY_PATH")


def test_a_library_whose_own_dependency_is_gone_is_not_sent_to_adopt(env, cuda, good, tmp_path):
    for folder in (cuda, good):
        shutil.copytree(folder, env / "lib", dirs_exist_ok=True)
    compile_library(tmp_path / "gone/libhelper.so.1", "int helper;")
    link = ["cc", "-shared", "-o", env / "lib/libcusparse.so.10", "-Wl,--no-as-needed", "-l:libhelper.so.1"]
    subprocess.run([*link, f"-L{tmp_path / 'gone'}"], check=True)
    result = doctor(env, env=search_path(env / "lib"))
    assert "needs libhelper.so.1" in result["findings"][0]["message"]
    assert printed(result) == ["gpuenv create --tf 2.3"]


def test_another_toolkit_is_not_blamed_where_the_right_one_lacks_a_file(env, cuda, good, tmp_path):
    fewer = shutil.copytree(cuda, tmp_path / "fewer", ignore=shutil.ignore_patterns("libcusolver*"))
    other = toolkit(tmp_path / "other/lib64", "12.6")
    (other / "libcusolver.so.11").unlink()
    assert doctor(env, env={"CUDA_HOME": other.parent, **search_path(fewer, good)})["cause"] == "cuda-libs-missing"


def test_files_that_two_toolkits_share_do_not_hide_that_the_cuda_is_another(tmp_path):
    env = foreign_env(tmp_path / "env", "2.13.1")
    toolkit(env / "lib", "10.1")
    result = doctor(env, machine="rtx3080")
    assert row(result, "cufft")["others"][0]["file"] == row(result, "cufft")["file"]
    assert result["cause"] == "cuda-version-mismatch"


def test_the_one_file_that_is_nowhere_is_named(env, cuda, good):
    shutil.copytree(cuda, env / "lib", dirs_exist_ok=True, ignore=shutil.ignore_patterns("libcusolver*"))
    assert "There is no libcusolver.so.10, on or off" in doctor(env, env=search_path(good))["findings"][0]["message"]


def test_a_damaged_library_in_the_env_is_not_sent_to_adopt(env, cuda):
    result = doctor(env, env=search_path(cuda, put(env / "lib/libcudnn.so.7").parent))
    assert printed(result) == ["gpuenv create --tf 2.3"]


@pytest.mark.parametrize(("gone", "cause"), [(False, "files-damaged"), (True, "cudnn-missing")])
def test_a_broken_wheel_is_installed_by_force(env, cuda, working, gone, cause):
    file = cudnn(env / SITE / "nvidia/cudnn/lib", 7605) / "libcudnn.so.7"
    record = f"nvidia/cudnn/lib/libcudnn.so.7,,{file.stat().st_size}\nnvidia/cudnn/lib/libcudnn_unused.so.7,,1\n"
    put(env / SITE / "nvidia_cudnn_cu10-7.6.5.dist-info/RECORD", record)
    variables = search_path(cuda, file.parent)
    assert doctor(env, status=0, env=working)["cause"] is None
    assert shlex.split(printed(doctor(env, env=variables))[0])[:2] == ["gpuenv", "adopt"]  # it works when activated
    file.unlink() if gone else file.write_bytes(file.read_bytes()[:2000])
    result = doctor(env, env=variables)
    assert codes(result, "error") == [cause]
    forced = ["-m", "pip", "install", "--force-reinstall", "--no-deps", "nvidia-cudnn-cu10==7.6.5"]
    assert list(map(shlex.split, printed(result))) == [[f"{env}/bin/python", *forced]]


def test_a_launcher_whose_activation_fails_is_the_cause(tmp_path):
    script = f'#!/bin/sh\nactivate tf || echo Activating python environment failed\nexec {sys.executable} "$@"\n'
    (launcher := put(tmp_path / "start.sh", script)).chmod(0o755)
    result = doctor("--python", launcher)
    assert result["cause"] == "activation-failed" and "no-tensorflow" not in codes(result)
    assert "Activating python environment failed" in result["findings"][0]["evidence"]


def test_the_fault_that_shows_in_the_terminal_comes_before_that_of_a_bare_start(env, cuda):
    shutil.copytree(cuda, env / "lib", dirs_exist_ok=True)
    assert codes(doctor(env), "error") == ["cuda-libs-missing", "cudnn-missing"]
    put(env / "etc/conda/activate.d/cuda.sh", 'export LD_LIBRARY_PATH="$VIRTUAL_ENV/lib:$LD_LIBRARY_PATH"\n')
    result = doctor(env)
    assert codes(result, "error") == ["cudnn-missing", "cuda-libs-missing"]
    assert "without activating" in result["findings"][1]["message"]


def test_nvidias_wheels_are_not_called_missing_while_the_import_fails(tmp_path):
    env = foreign_env(tmp_path / "env", "2.17.1", source="raise ImportError('numpy.core.umath failed to import')")
    cudnn(toolkit(env / SITE / "nvidia/all/lib", "12.6"), 8907)
    compile_library(env / SITE / "nvidia/all/lib/libcublasLt.so.12", "int empty;")
    assert codes(doctor(env, machine="rtx4090"), "error") == ["numpy-mismatch"]


def test_the_table_follows_the_release_in_curand_and_cublaslt(tmp_path):
    def names(version):
        result = doctor(foreign_env(tmp_path / version, version), machine="rtx3080")
        return {each["name"] for each in result["libraries"]} & {"curand", "cublaslt"}

    assert [*map(names, ("2.3.4", "2.13.1", "2.14.1"))] == [{"curand"}, {"curand", "cublaslt"}, {"cublaslt"}]


def test_a_launcher_into_an_env_of_gpuenv_is_not_told_to_adopt_it(env, cuda, good, tmp_path):
    for folder in (cuda, good):
        shutil.copytree(folder, env / "lib", dirs_exist_ok=True)
    answer("adopt", env, machine=CARD)
    launcher = put(tmp_path / "start.sh", f'#!/bin/sh\nexec "{env}/bin/python" "$@"\n', 0o644)
    result = doctor("--python", launcher, status=0)
    assert codes(result, "warning") == ["launcher-not-executable"]
    subprocess.run(*printed(result, "launcher-not-executable"), shell=True, check=True)
    (env / SITE / "_gpuenv_hook.pth").unlink()
    assert arguments(*printed(doctor("--python", launcher), "activation-outdated"))[:2] == ["doctor", "--fix"]
    (env / prefixes._RECORD).write_text("{")
    assert doctor("--python", launcher)["cause"] == "cuda-libs-missing"
    shutil.rmtree(env)
    assert "which is gone" in doctor(env.name, status=2)["error"]["message"]


def test_libraries_in_the_env_that_the_loader_misses_are_cured_by_adopt(env, cuda, good):
    for folder in (cuda, good):
        shutil.copytree(folder, env / "lib", dirs_exist_ok=True)
    result = doctor(env)
    assert result["cause"] == "cuda-libs-missing"
    answer(*arguments(*printed(result)), machine=CARD)
    result = doctor(env, status=0, env=search_path(env / "lib"))
    assert (result["gpus_registered"], codes(result, "warning")) == (1, [])

    (env / SITE / "_gpuenv_hook.pth").unlink()
    assert codes(doctor(env), "error") == ["activation-outdated", "activation-needed"]
    assert doctor(env, "--fix", status=0)["repairs"] == ["activation"]


@pytest.mark.parametrize("in_a_terminal", [False, True])
def test_it_works_activated_and_not_bare(env, cuda, good, in_a_terminal):
    for folder in (cuda, good):
        shutil.copytree(folder, env / "lib", dirs_exist_ok=True)
    put(env / "etc/conda/activate.d/cuda.sh", 'export LD_LIBRARY_PATH="$VIRTUAL_ENV/lib:$LD_LIBRARY_PATH"\n')
    result = doctor(env, env={"VIRTUAL_ENV": env, **search_path(env / "lib")} if in_a_terminal else {})
    assert [start["gpus_registered"] for start in result["starts"]] == [1, 0]
    assert codes(result, "error") == ["cuda-libs-missing", "activation-needed"]
    assert arguments(*printed(result)) == ["adopt", str(env)]


def test_cuda_that_only_a_script_knows_is_off_the_path_and_adopt_is_not_its_cure(env, working, cuda, own_home):
    put(
        env / "etc/conda/activate.d/cuda.sh",
        'export LD_LIBRARY_PATH="{LD_LIBRARY_PATH}:$LD_LIBRARY_PATH"'.format(**working),
    )
    result = doctor(env)
    assert codes(result, "error") == ["cuda-libs-missing", "activation-needed"]
    assert str(cuda / "libcudart.so.10.1") in [other["path"] for other in row(result, "cudart")["others"]]
    create, adopt = printed(result)
    launcher = answer(*arguments(adopt), machine=CARD)["launcher"]
    assert printed(doctor(env)) == [create] == ["gpuenv create --tf 2.3"]
    assert doctor("--python", launcher, status=0)["gpus_registered"] == 1
    for host in ("r", "vscode"):
        assert codes(answer("register", env, host), "warning") == ["cuda-libs-missing"]


def test_a_package_from_outside_is_not_cured_by_pip(env, working, tmp_path):
    distribution(env / SITE, "protobuf", "3.20.3")
    distribution(tmp_path / "mine", "protobuf", "4.25.3")
    result = doctor(env, env={**working, "PYTHONPATH": tmp_path / "mine"})
    assert (result["cause"], printed(result)) == ("protobuf-mismatch", [])
    assert "off PYTHONPATH" in finding(result, "protobuf-mismatch")["fix"]


def test_a_launcher_is_examined_as_it_is(env, working, tmp_path):
    script = f'#!/bin/sh\ncd /\necho Hello\nexport LD_LIBRARY_PATH="{working["LD_LIBRARY_PATH"]}:$LD_LIBRARY_PATH"\n'
    launcher = put(tmp_path / "start.sh", script + f'exec "{env}/bin/python" "$@"\n', 0o755)
    result = doctor("--python", launcher, status=0)
    assert (result["prefix"], result["gpus_registered"], len(result["starts"])) == (str(env), 1, 1)


@pytest.mark.parametrize(
    ("machine", "variables", "cause"),
    [
        ("rtx3080", {}, "gpu-too-new"),
        ("gtx1070", {}, "driver-too-old"),
        ("needs-reboot", {}, "driver-library-mismatch"),
        ("hangs", {"GPUENV_DRIVER_TIMEOUT": 3}, "driver-hung"),
        (CARD, {"CUDA_VISIBLE_DEVICES": "3"}, "gpu-hidden"),
        (CARD, {"SIMGPU_PROGRAMS": "4711|/opt/knime/python|7900"}, "gpu-memory"),
    ],
)
def test_faults_of_the_machine(env, working, machine, variables, cause):
    result = doctor(env, machine=machine, env={**working, **variables})
    assert codes(result, "error") == [cause]
    if cause == "gpu-memory":
        assert finding(result, cause)["evidence"] == ["/opt/knime/python (process 4711): 7900 MiB"]


def test_a_library_that_the_build_does_without_is_no_fault(env, cuda, good, tmp_path):
    module = env / SITE / "tensorflow/__init__.py"
    module.write_text(module.read_text().replace("'libcurand.so.10', ", ""))
    fewer = shutil.copytree(cuda, tmp_path / "fewer", ignore=shutil.ignore_patterns("libcurand*"))
    result = doctor(env, status=0, env=search_path(fewer, good))
    assert (result["gpus_registered"], row(result, "curand")["path"]) == (1, None)


def test_a_cpu_only_build(tmp_path):
    result = doctor(foreign_env(tmp_path / "env", gpu=False))
    assert (codes(result, "error"), printed(result)) == (["cpu-only-build"], ["gpuenv create --tf 2.3"])


@pytest.mark.parametrize(
    ("source", "cause"),
    [
        ("raise TypeError('Descriptors cannot not be created directly.')", "protobuf-mismatch"),
        ("import os; os.kill(os.getpid(), 4)", "cpu-no-avx"),
        ("import os; os.abort()", "probe-crashed"),
        ("import time; time.sleep(600)", "probe-hung"),
        ("raise RuntimeError('odd')", "import-failed"),
    ],
)
def test_the_table_is_there_when_the_import_fails(tmp_path, working, source, cause):
    limit = {"GPUENV_VERIFY_TIMEOUT": 8} if cause == "probe-hung" else {}
    result = doctor(foreign_env(tmp_path / "env", source=source), env={**working, **limit})
    assert (result["cause"], row(result, "cudnn")["version"]) == (cause, "7.6.5")


def test_packages_beyond_the_caps(env, working):
    distribution(env / SITE, "numpy", "1.19.5")
    distribution(env / SITE, "h5py", "3.1.0")
    result = doctor(env, env=working)
    assert (codes(result, "error"), codes(result, "warning")) == (
        ["h5py-mismatch"],
        ["numpy-mismatch", "path-from-terminal"],
    )
    assert printed(result)[0].endswith("/bin/python' -m pip install 'h5py<3'")


def test_user_site_leaks_until_it_is_switched_off(env, working, own_home):
    config, user = env / "pyvenv.cfg", own_home / f".local/lib/python{PYTHON}/site-packages"
    config.write_text(config.read_text().replace("packages = false", "packages = true"))
    distribution(user, "keras", "2.4.3")
    distribution(user, "black", "22.1")
    result = json.loads(gpuenv("doctor", env, "--json", machine=CARD, env=working).stdout)
    assert finding(result, "user-site-leak")["evidence"] == [f"keras 2.4.3 in {user}"]
    assert "PYTHONNOUSERSITE=1" in finding(result, "user-site-leak")["fix"]
    assert "--user" not in gpuenv("doctor", env, machine=CARD, env=working | {"PYTHONNOUSERSITE": "1"}).stdout


def test_each_part_of_cudnn_must_load(tmp_path):
    env, folder = foreign_env(tmp_path / "env", "2.11.1"), cudnn(toolkit(tmp_path / "cuda", "11.2"), 8100)
    for part, check in load_libraries()["cudnn"].parts["8"].items():
        compile_library(folder / f"lib{part}.so.8", f"int {check}(void) {{ return 0; }}")
    put(folder / "bin/ptxas", "#!/bin/sh\n", 0o755)
    put(folder / "nvvm/libdevice/libdevice.10.bc")
    flags = {"XLA_FLAGS": f"--xla_gpu_cuda_data_dir={folder}"}
    assert doctor(env, status=0, machine="rtx3080", env=search_path(folder) | flags)["cause"] is None
    (folder / "libcudnn_cnn_train.so.8").unlink()
    assert doctor(env, machine="rtx3080", env=search_path(folder) | flags)["cause"] == "cudnn-missing"


def test_shadows_are_listed_without_tensorflow(cuda, good, tmp_path):
    stale = cudnn(tmp_path / "stale", 7102)
    result = doctor(env={**search_path(cuda, stale, good), "PATH": shutil.which("cc").rpartition("/")[0]})
    assert (result["cause"], printed(result)[0]) == ("library-shadowed", "gpuenv create --no-tf --cuda 10.1")
    assert doctor("--python", sys.executable, status=0, env=search_path(cuda, good, stale))["cause"] is None


def test_without_tensorflow_the_table_has_each_file_once(cuda, tmp_path):
    other = toolkit(tmp_path / "other", "10.0")
    table = gpuenv("doctor", "--python", sys.executable, machine=CARD, env=search_path(cuda, other)).stdout
    assert [table.count(str(file)) for file in (cuda / "libcudart.so.10.1", other / "libcudart.so.10.0")] == [1, 1]


def test_the_report_names_neither_user_nor_computer(own_home, cuda):
    host, user = socket.gethostname(), getpass.getuser()
    source = f"raise RuntimeError('{user} on {host}: https://ann:hunter2@mirror.example/x, MY_TOKEN=abc123')"
    env = foreign_env(own_home / "env", source=source)
    done = gpuenv("doctor", env, "--report", machine=CARD, env=search_path(cuda))
    assert done.returncode == 4 and done.stdout.startswith("## gpuenv doctor")
    assert "~/env/bin/python" in done.stdout and "cudnn-missing" in done.stdout and "<user> on <" in done.stdout
    assert not [word for word in (str(own_home), "hunter2", "mirror.example", "abc123") if word in done.stdout]


def test_a_tensorflow_that_acts_as_1_x_is_shown_with_both_versions(env, working):
    file = env / SITE / "tensorflow/__init__.py"
    core = "import sys; sys.modules['tensorflow.python.framework.versions'] = Names(__version__=__version__)"
    file.write_text(f"{file.read_text()}{core}\n__version__ = '1.15.5'\n")
    done = gpuenv("doctor", env, machine=CARD, env=working)
    assert "TensorFlow 2.3.4, acting as 1.15.5, registers 1 GPU" in done.stdout
