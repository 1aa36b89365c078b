"""What `verify` makes of its probe's report."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.diagnosis.explain_failure import explainer
from provisioner.diagnosis.verify.checks import judge_verification
from provisioner.diagnosis.verify.device import DeviceChoice, choose_device
from provisioner.model import LINUX, WINDOWS, Capability, Env, Finding, Gpu, Machine, Stack
from provisioner.probe_report import ProbeReport, Step

CARD = Gpu("GeForce RTX 3080", Capability(8, 6))
BARE = Machine(LINUX)
WORKSTATION = Machine(LINUX, (CARD,), "460.39")
ENV = Env("/envs/tf", Stack(LINUX, "2.10.1", "3.10", "11.2", "8.1.0", ptxas=True), BARE)
GPU, CPU = DeviceChoice("gpu", 1), DeviceChoice("cpu")


def with_stack(**changes):
    return replace(ENV, stack=replace(ENV.stack, **changes))


def judged(*steps, env=ENV, where=GPU, **report):
    return judge_verification(env, "kernels", where, ProbeReport(steps, **report), explainer(env, WORKSTATION))


def codes(result):
    return [finding.code for finding in result.findings]


def library(name, file="libx.so", **facts):
    return Step("library", name, {"file": file, "in_env": True, "path": f"/envs/tf/lib/{file}", **facts})


@pytest.mark.parametrize(
    ("env", "machine", "device", "expected", "ok"),
    [
        (ENV, WORKSTATION, "gpu", [], True),
        (ENV, BARE, "cpu", ["verified-on-cpu"], True),
        (ENV, replace(BARE, findings=(Finding("no-gpu", "warning", ""),)), "cpu", ["verified-on-cpu"], True),
        (replace(ENV, machine=replace(WORKSTATION, driver=None)), BARE, "cpu", ["verified-on-cpu"], True),
        (replace(ENV, machine=WORKSTATION), BARE, "cpu", ["driver-missing"], False),
        (ENV, replace(WORKSTATION, gpus=(replace(CARD, hidden=True),)), "cpu", ["gpu-hidden"], False),
        (ENV, replace(BARE, findings=(Finding("driver-hung", "error", ""),)), "cpu", ["driver-hung"], False),
        (with_stack(cuda=None), replace(BARE, findings=(Finding("driver-missing", "error", ""),)), "cpu", [], True),
    ],
)
def test_only_a_machine_that_never_had_a_card_may_pass_on_the_cpu(env, machine, device, expected, ok):
    result = judged(env=env, where=choose_device(env, machine))
    assert (result.device, codes(result), result.ok) == (device, expected, ok)


def test_hidden_cards_are_not_expected():
    assert choose_device(ENV, replace(WORKSTATION, gpus=(CARD, replace(CARD, hidden=True), CARD))).gpus == 2


SMALL = "Ignoring visible gpu device (device: 1) with core count: 4. Adjust TF_MIN_GPU_MULTIPROCESSOR_COUNT."
OLD = "Ignoring visible gpu device (device: 0) with Cuda compute capability 3.0. The minimum required Cuda is 3.5."


@pytest.mark.parametrize(
    ("count", "expected", "log", "found", "ok"),
    [
        (2, 2, "", [], True),
        (0, 1, "", ["gpu-not-registered"], False),
        (1, 2, "", ["gpu-not-registered"], False),
        (1, 2, SMALL, ["gpu-skipped"], True),
        (1, 3, f"10:01 {SMALL}\n10:02 {SMALL}", ["gpu-not-registered"], False),
        (0, 1, OLD, ["gpu-too-old"], False),
    ],
)
def test_every_visible_gpu_must_register(count, expected, log, found, ok):
    result = judged(Step("devices", facts={"count": count}), where=DeviceChoice("gpu", expected), log=log)
    assert (codes(result), result.ok) == (found, ok)


@given(st.integers(7, 9), st.integers(0, 12), st.integers(0, 12), st.integers(0, 9))
def test_cudnn_needs_the_same_major_and_at_least_the_minor(major, minor, floor, patch):
    result = judged(library("cudnn", version=f"{major}.{minor}.{patch}"), env=with_stack(cudnn=f"8.{floor}.5"))
    assert codes(result) == ([] if major == 8 and minor >= floor else ["cudnn-version-mismatch"])


@pytest.mark.parametrize(
    ("cuda", "step", "ok"),
    [
        ("11.2", library("cudart", version="11.8"), True),
        ("11.2", library("cudart", version="11.0"), False),
        ("10.1", library("cudart", version="10.2"), False),
        ("11.2", library("cufft", "libcufft.so.10", version="10.4.1"), True),
        ("10.0", library("cufft", "cufft64_100.dll", version="10.0.0"), True),
        ("11.0", library("cusolver", "libcusolver.so.10", version="11.1.0"), False),
    ],
)
def test_cuda_versions(cuda, step, ok):
    assert codes(judged(step, env=with_stack(cuda=cuda))) == ([] if ok else ["cuda-version-mismatch"])


def test_a_runtime_that_wants_a_driver_is_a_fault_only_where_there_is_one():
    assert codes(judged(library("cudart", status=35), where=CPU)) == []
    assert codes(judged(library("cudart", status=35))) == ["driver-too-old"]


def test_a_runtime_that_gives_no_version_is_judged_by_its_real_file_name():
    assert judged(library("cudart", "libcudart.so.11.2.152", status=36)).ok
    assert codes(judged(library("cudart", "libcudart.so.11.0.221", status=36))) == ["cuda-version-mismatch"]


def test_a_folder_that_merely_starts_like_the_prefix_is_outside_it():
    assert codes(judged(library("cudnn", path="/envs/tf-old/lib/libcudnn.so.8"))) == ["library-shadowed"]


def test_windows_paths_ignore_case():
    env = replace(with_stack(platform=WINDOWS), prefix=r"C:\Envs\tf")
    assert judged(library("cudnn", path=r"c:\envs\TF\Library\bin\cudnn64_8.dll"), env=env).ok
    assert not judged(library("cudnn", path=r"D:\Envs\tf\Library\bin\cudnn64_8.dll"), env=env).ok


def test_missing_libraries_are_one_finding_ahead_of_what_they_cause():
    gone = [library(name, f"lib{name}.so", unloadable="no such file") for name in ("cublas", "cufft")]
    result = judged(Step("devices", facts={"count": 0}), *gone)
    assert codes(result) == ["cuda-libs-missing", "gpu-not-registered"]
    assert len(result.findings[0].evidence) == 2
    assert result.findings[0].fix.endswith("gpuenv doctor --fix /envs/tf")
    assert "gpuenv create --replace --tf 2.10.1 --python 3.10 --prefix /envs/tf" in result.findings[1].fix


@pytest.mark.parametrize(
    ("deviation", "devices", "found"),
    [
        (8e-4, ["GPU:0"], []),
        (0.0, ["XLA_GPU:0"], []),
        (0.2, ["GPU:0"], ["wrong-results"]),
        (float("nan"), ["GPU:0"], ["wrong-results"]),
        (0.0, ["CPU:0", "GPU:0"], ["kernel-misplaced"]),
        (0.0, ["GPU:1"], ["kernel-misplaced"]),
        (0.0, [], ["kernel-misplaced"]),
    ],
)
def test_a_kernel_must_be_right_and_run_where_it_was_put(deviation, devices, found):
    assert codes(judged(Step("matmul", "GPU:0", {"deviation": deviation, "devices": devices}))) == found


def test_xla_on_the_gpu_is_required_only_of_a_stack_with_ptxas():
    crash = {"unfinished": Step("xla", "GPU:0"), "status": -6}
    assert codes(judged(**crash)) == ["probe-crashed"]
    result = judged(env=with_stack(ptxas=False), **crash)
    assert (codes(result), result.ok) == (["xla-unavailable"], True)
    assert not judged(Step("xla", "CPU:0", error="InternalError"), env=with_stack(ptxas=False), where=CPU).ok


def test_xla_is_not_blamed_where_nothing_computes():
    steps = (Step(kind, "GPU:0", error="odd") for kind in ("matmul", "xla"))
    assert codes(judged(*steps, env=with_stack(ptxas=False))) == ["kernel-failed"]


def test_a_release_that_links_the_driver_is_excused_only_without_a_card():
    step = Step("import", error="ImportError: libcuda.so.1: cannot open shared object file")
    assert (codes(judged(step, where=CPU)), judged(step, where=CPU).ok) == (["import-needs-driver"], True)
    assert not judged(step).ok


@pytest.mark.parametrize(
    ("step", "code"),
    [
        (Step("import", error="TypeError: Descriptors cannot be created directly."), "protobuf-mismatch"),
        (Step("import", error="AttributeError: _ARRAY_API not found"), "numpy-mismatch"),
        (Step("import", error="ModuleNotFoundError: No module named 'tensorflow'"), "import-failed"),
        (Step("import", facts={"version": "2.1.0", "path": "/other/tf.py"}), "tensorflow-version-mismatch"),
        (Step("matmul", "GPU:0", error="InternalError: CUBLAS_STATUS_ALLOC_FAILED"), "gpu-memory"),
        (Step("keras", "GPU:0", error="UnknownError: no such operation"), "kernel-failed"),
    ],
)
def test_a_failure_names_its_cause(step, code):
    (finding,) = judged(step).findings
    assert (finding.code, finding.severity) == (code, "error")
    assert finding.evidence and finding.fix


def test_a_symptom_gets_the_cause_that_the_log_holds():
    failed = Step("conv", "GPU:0", error="UnknownError: Failed to get convolution algorithm.")
    refused = "Loaded runtime CuDNN library: 8.0.5 but source was compiled with: 8.1.0."
    (finding,) = judged(failed, log=refused).findings
    assert (finding.code, finding.evidence[0]) == ("cudnn-version-mismatch", refused)
    assert "gpuenv create --replace" in finding.fix
    assert codes(judged(failed)) == ["gpu-memory"]


def test_the_env_that_has_just_failed_is_not_offered_as_the_cure():
    step = Step("matmul", "GPU:0", error="Status: API call is not supported in the installed CUDA driver")
    (own,), (adopted,) = (judged(step, env=env).findings for env in (ENV, replace(ENV, adopted=True)))
    assert own.code == "driver-too-old" and "Update the NVIDIA driver" in own.fix and "create" not in own.fix
    assert adopted.fix.endswith("gpuenv create --tf 2.10")


@pytest.mark.parametrize(("error", "code"), [("NOT_SUPPORTED", "driver-failed"), ("OUT_OF_MEMORY", "gpu-memory")])
def test_memory_is_not_blamed_where_the_driver_names_another_reason(error, code):
    step = Step("matmul", "GPU:0", error=f"failed call to cuDevicePrimaryCtxRetain: CUDA_ERROR_{error}")
    assert codes(judged(step)) == [code]


def test_the_log_names_why_no_gpu_registered():
    log = "kernel version 470.141.3 does not match DSO version 515.65.1"
    (finding,) = judged(Step("devices", facts={"count": 0}), log=log).findings
    assert finding.code == "driver-library-mismatch" and "Reboot" in finding.fix
