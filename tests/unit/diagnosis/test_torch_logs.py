"""PyTorch's own messages give its own causes and cures. The wordings are those of 2.7, 2.10 and 2.16."""

from dataclasses import replace

import pytest

from provisioner.catalog.load import load_catalog
from provisioner.decide.choose import choose
from provisioner.model import LINUX, PLATFORMS
from provisioner.operations.explain import explain_text
from tests.support.in_process import answer, gpuenv
from tests.support.logs import CREATED, SMI, cause, missing

NO_CUDA = "AssertionError: Torch not compiled with CUDA enabled\n"
NO_KERNEL = "RuntimeError: CUDA error: no kernel image is available for execution on the device\n"
OLD_DRIVER = "RuntimeError: The NVIDIA driver on your system is too old (found version {}). Please update\n"
NO_DRIVER = "RuntimeError: Found no NVIDIA driver on your system. Please check that you have an NVIDIA GPU\n"
UNFIT = "UserWarning: \n{} with CUDA capability sm_{} is not compatible with the current PyTorch installation.\n"
FOUND = "UserWarning: \n    Found GPU0 {} which is of cuda capability {}.\n"
DROPPED = "    PyTorch no longer supports this GPU because it is too old.\n"
RANGE = "    Minimum and Maximum cuda capability supported by this version of PyTorch is\n    (7.0) - (12.0)\n"
NEWER = "UserWarning: Found GPU0 GeForce GTX 1070 which is of compute capability (CC) 6.1.\n"
KERAS = 'File "/env/lib/python3.12/site-packages/keras/src/backend/torch/core.py", line 211\n'


def collected(version, cuda, card, driver, available=True, system="Linux-6.8.0-x86_64-with-glibc2.36"):
    return (
        f"PyTorch version: {version}\nCUDA used to build PyTorch: {cuda}\nPython platform: {system}\n"
        f"Is CUDA available: {available}\nGPU models and configuration: GPU 0: {card}\n"
        f"Nvidia driver version: {driver}\n"
    )


ON_THE_CPU = collected("2.13.0+cpu", "Could not collect", "NVIDIA GeForce RTX 4060", "560.94", False, "Windows-11")
HEALTHY = collected("2.7.1+cu126", "12.6", "Tesla T4", "580.65.06")
FAULTS = [
    (NO_CUDA, "cpu-only-build"),
    (KERAS + NO_CUDA, "cpu-only-build"),
    (ON_THE_CPU, "cpu-only-build"),
    (UNFIT.format("NVIDIA GeForce RTX 5090", 120) + NO_KERNEL, "gpu-too-new"),
    (UNFIT.format("A100-SXM4-40GB", 80), "gpu-too-new"),
    (collected("2.7.1+cu126", "12.6", "NVIDIA GeForce RTX 5090", "580.65.06"), "gpu-too-new"),
    (NO_KERNEL + "GPU: RTX 5070 Ti", "gpu-too-new"),
    (NO_KERNEL, "gpu-too-new"),
    (NO_KERNEL + "GPU: GTX 1080", "gpu-too-old"),
    (UNFIT.format("Tesla V100-SXM2-16GB", 70), "gpu-too-old"),
    (FOUND.format("Tesla K80", 3.7) + DROPPED, "gpu-too-old"),
    (FOUND.format("NVIDIA GeForce GTX 680", 3.0) + DROPPED, "gpu-too-old"),
    (DROPPED, "gpu-too-old"),
    (FOUND.format("GeForce GTX 1070", 6.1) + RANGE, "gpu-too-old"),
    (NEWER, "gpu-too-old"),
    (collected("2.10.0+cu128", "12.8", "NVIDIA GeForce GTX 1070", "570.86"), "gpu-too-old"),
    (OLD_DRIVER.format(11040), "driver-too-old"),
    (OLD_DRIVER.format(10020) + SMI, "driver-too-old"),
    (collected("2.11.0+cu130", "13.0", "Tesla T4", "535.183.01", False), "driver-too-old"),
    (NO_DRIVER, "driver-missing"),
]


@pytest.mark.parametrize(("text", "code"), FAULTS, ids=[code for _, code in FAULTS])
def test_each_message_gives_its_cause_and_a_torch_that_the_machine_can_have(text, code):
    found = explain_text(text)
    assert [each.code for each in found.findings] == [code]
    requests = [fix.request for fix in found.findings[0].fixes if fix.request]
    seen = replace(found.observation.machine, findings=())
    assert requests and "TensorFlow" not in gpuenv("explain", "-", input=text).stdout
    for platform in (seen.platform,) if seen.platform else PLATFORMS:
        stacks = [choose(request, replace(seen, platform=platform), load_catalog()).stack for request in requests]
        assert all(stack.torch and not stack.tensorflow for stack in stacks)


def test_the_facts_of_collect_env():
    result = answer("explain", "-", input=HEALTHY)
    facts = result["facts"]
    assert (result["verdict"], facts["torch"], facts["tensorflow"]) == ("healthy", "2.7.1", None)
    assert (facts["platform"], facts["driver"], facts["gpus"][0]["name"]) == (LINUX, "580.65.06", "Tesla T4")


def test_without_a_card_no_kernel_image_has_two_candidates():
    assert explain_text(NO_KERNEL).candidates == ("gpu-too-new", "gpu-too-old")


def test_code_that_another_package_lacks_isnt_held_against_torch():
    found = explain_text(HEALTHY + NO_KERNEL)
    assert found.cause is None and "another package" in found.findings[0].message


def test_a_later_card_of_the_newest_generation_is_no_fault():
    assert cause(FOUND.format("NVIDIA GB10", 12.1) + RANGE) == "none"


def test_a_mac_gets_no_command():
    (found,) = explain_text("Python platform: macOS-15.1-arm64-arm-64bit\n" + NO_CUDA).findings
    assert found.code == "cpu-only-build" and "gpuenv create" not in found.fix and "TensorFlow" not in found.fix


def test_a_cpu_torch_in_a_post_about_tensorflow_is_only_a_warning():
    found = explain_text(ON_THE_CPU + "tensorflow 2.10.1\n" + missing("cudnn64_8.dll"))
    assert found.cause == "cudnn-missing"
    assert [each.severity for each in found.findings if each.code == "cpu-only-build"] == ["warning"]


def test_torchs_failure_beside_a_tensorflow_that_works_is_torchs():
    found = explain_text(f"tensorflow 2.15.0\n{CREATED}{UNFIT.format('GeForce GTX 1070', 61)}{NO_KERNEL}")
    assert [each.code for each in found.findings] == ["gpu-too-old"] and "--torch" in found.findings[0].fix


def test_an_unknown_fault_of_pytorchs_is_not_taken_for_tensorflows():
    found = explain_text("torch.OutOfMemoryError: CUDA out of memory. Tried to allocate 2.00 GiB")
    assert (found.verdict, found.observation.framework.name) == ("nothing-recognised", "torch")
