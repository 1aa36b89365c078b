"""A cure changes something and can be followed on that machine, and explain faults no pair that plan accepts."""

import shlex
from dataclasses import replace

import pytest

from provisioner.catalog.load import load_catalog, load_causes
from provisioner.decide.choose import choose
from provisioner.decide.request import Request, overlap, package_name
from provisioner.errors import GpuenvError
from provisioner.model import LINUX, PLATFORMS, WINDOWS, Capability, Gpu, Machine
from provisioner.operations.explain import explain_text
from tests.support.in_process import answer
from tests.support.logs import CASE_TEXTS, CREATED, missing, sample

CATALOG = load_catalog()
EXAMPLES = {each.name: each.forms[0].example for each in load_causes().messages.values() if each.means}
SETTINGS = (
    "",
    "TensorFlow version: 2.18.0\nPython 3.12.1 on win32\n",
    "TensorFlow version: 2.10.1\nPython 3.10.9 on win32\nname: NVIDIA GeForce RTX 5090 computeCapability: 12.0\n",
    "TensorFlow version: 2.17.0\n/usr/lib/aarch64-linux-gnu\n",
    "$ pip install tensorflow[and-cuda]\ntensorflow 2.20.0\nprotobuf 6.31.1\nnumpy 2.1.3\nh5py 3.14.0\n/home/ann\n",
)


def obstacles(text):
    """Yield each reason why a step of a cure for this text is useless, or can't be followed."""
    found = explain_text(text)
    seen = replace(found.observation.machine, findings=())
    typed = [line.replace('"', "").replace("'", "") for line in text.lower().splitlines() if " install " in line]
    for finding in found.findings:
        if finding.severity == "error" and not finding.fixes:
            yield f"{finding.code} has no cure"
        for fix in finding.fixes:
            if seen.platform not in ("", *PLATFORMS) and "gpuenv create" in str(fix):
                yield f"{fix} on {seen.platform}"
            elif fix.request:
                try:
                    stack = choose(fix.request, replace(seen, platform=seen.platform or fix.platform), CATALOG).stack
                except GpuenvError as error:
                    yield f"{fix}: {error.message}"
                    continue
                if seen.gpus and not (stack.cuda or fix.request.cpu):
                    yield f"{fix} leaves the GPU unused"
            elif "install" in fix.argv:
                wanted = [word for word in fix.argv[fix.argv.index("install") + 1 :] if word[0] != "-"]
                if any(all(each in line for each in wanted) for line in typed):
                    yield f"{fix} was just run"
                has = [f"{each.name}=={each.version}" for each in found.observation.installed(package_name(wanted[0]))]
                if has and "[" not in wanted[0] and "--force-reinstall" not in fix.argv and overlap(has[-1], wanted[0]):
                    yield f"{fix} changes nothing"
                if "[and-cuda]" in wanted[0] and seen.platform not in ("", LINUX):
                    yield f"{fix} on {seen.platform}"


def test_the_cure_of_every_case_holds():
    assert {name: found for name, text in CASE_TEXTS.items() if (found := list(obstacles(text)))} == {}


@pytest.mark.parametrize("setting", SETTINGS, ids=["alone", "windows", "rtx-50", "arm", "installed"])
def test_the_cure_of_every_message_holds(setting):
    assert {name: found for name, text in EXAMPLES.items() if (found := list(obstacles(setting + text)))} == {}


def test_the_printed_command_is_one_that_plan_accepts():
    options = shlex.split(explain_text(sample(425)).findings[0].fix.rpartition("gpuenv create ")[2])
    assert options == ["--tf", "1.15", "--compat"]
    assert answer("plan", *options, "--gpu", "RTX 4090", "--platform", LINUX)["tensorflow"].startswith("2.5")


DESCRIPTORS = "TypeError: Descriptors cannot be created directly.\n"
BUILDER = "ImportError: cannot import name 'builder' from 'google.protobuf.internal'\n"
SKIPPED = "tensorflow 2.18.0\nCannot dlopen some GPU libraries.\n"
IN_CONDA = "C:\\Users\\ann\\miniconda3\\envs\\tf\\python.exe\ntensorflow 2.10.1\n"
WRONG_CUDA = IN_CONDA + missing("cudart64_110.dll") + "cudatoolkit 10.1.243 h74a9793_0\n"


@pytest.mark.parametrize(
    ("text", "cure"),
    [
        (DESCRIPTORS, 'pip install "protobuf<3.21"'),
        (DESCRIPTORS + "tensorflow 2.10.1", 'pip install "protobuf<3.20"'),
        (sample(414), 'pip install "protobuf<6"'),
        (BUILDER + "tensorflow 2.15.0\nprotobuf 3.19.6", 'pip install "protobuf>=3.20.3,<5"'),
        (BUILDER + "tensorflow 2.15.0", 'pip install --upgrade "protobuf<5"'),
        ("AttributeError: 'str' object has no attribute 'decode'", 'pip install "h5py<3"'),
        ("A module that was compiled using NumPy 1.x cannot be run", 'pip install "numpy<2"'),
        (SKIPPED, 'pip install "tensorflow[and-cuda]"'),
        (sample(415), "gpuenv adopt"),
        (sample(431), "JetPack"),
        (WRONG_CUDA, "conda install -c conda-forge"),
        (missing("libcudnn.so.7") + "dlerror: /opt/a b/libcudnn.so.7: file too short", "Delete that file"),
        ("tensorflow 1.15.0\nno kernel image is available", "--tf 1.15 --compat"),
    ],
)
def test_the_cheapest_cure_is_given(text, cure):
    assert cure in explain_text(text).findings[0].fix


@pytest.mark.parametrize(
    ("text", "useless"),
    [
        (sample(414).replace("2.20.0", "2.21.0"), "pip install"),
        (missing("libcudart.so.10.1"), "pip install"),
        (missing("libcudart.so.10.1") + "/opt/libcudnn.so.7: file too short", "Delete"),
        (WRONG_CUDA + "conda install -c conda-forge cudatoolkit=11.2 cudnn=8.1.0", "conda install"),
    ],
)
def test_a_useless_cure_is_not_given(text, useless):
    assert useless not in explain_text(text).findings[0].fix


def test_a_wrong_cuda_in_a_conda_env_gets_the_packages_that_create_would_install():
    (fix,) = (each for each in explain_text(WRONG_CUDA).findings[0].fixes if each.argv[:1] == ("conda",))
    stack = choose(Request(tensorflow="2.10"), Machine(WINDOWS, (Gpu("card", Capability(7, 5)),)), CATALOG).stack
    assert "cudatoolkit=11.2" in fix.argv and set(fix.argv[4:]) <= set(stack.conda)


def test_where_the_system_is_unknown_and_matters_each_gets_its_command():
    fixes = [each for each in explain_text("tensorflow 2.15.0\n" + BUILDER).findings[0].fixes if each.request]
    assert [(each.platform, each.request.tensorflow) for each in fixes] == [(LINUX, "2.15"), (WINDOWS, "2.10")]
    assert "on Linux or WSL2" in str(fixes[0]) and "On Windows itself" in str(fixes[1])


CARDS = [Capability(*each) for each in ((3, 5), (5, 0), (6, 1), (7, 5), (8, 6), (8, 9), (9, 0), (10, 0), (12, 0))]
COMPILED = (
    "TensorFlow was not built with CUDA kernel binaries compatible with compute capability {}. "
    "CUDA kernels will be jit-compiled from PTX, which could take 30 minutes or longer.\n"
)


@pytest.mark.parametrize("platform", PLATFORMS)
def test_no_pair_that_plan_accepts_is_a_fault(platform):
    accepted, faulted = 0, []
    for build in (each for each in CATALOG.builds if not each.stands_in):
        for card in CARDS:
            request = Request(tensorflow=build.release, variant=build.variant, require_gpu=True)
            try:
                choose(request, Machine(platform, (Gpu("Card", card),)), CATALOG)
            except GpuenvError:
                continue
            accepted += 1
            start = f"tensorflow {build.latest}\non {'win32' if platform == WINDOWS else 'linux'}\n"
            start += f"name: Card computeCapability: {card}\n"
            warning = "" if build.kernels.native(card) else COMPILED.format(card)
            faulted += [text for text in {start + warning, start + warning + CREATED} if explain_text(text).cause]
    assert accepted > 50 and faulted == []


@pytest.mark.parametrize(
    "text", [COMPILED.format("9.0"), COMPILED.format("12.0") + CREATED, COMPILED.partition(". ")[2]]
)
def test_compiling_from_ptx_is_a_warning_until_something_fails(text):
    assert [(each.code, each.severity) for each in explain_text(text).findings] == [("slow-first-start", "warning")]
    assert explain_text(text + "Failed to load PTX text as a module").cause == "gpu-too-new"


def test_compiling_from_ptx_is_a_fault_in_a_release_that_plan_refuses():
    assert explain_text("tensorflow 2.20.0\n" + COMPILED.format("12.0")).cause == "gpu-too-new"


def test_a_report_is_told_nothing_that_is_for_another_system_or_command():
    assert "no GPU build for Windows" not in explain_text(sample(431)).findings[0].message
    assert "doctor" not in explain_text(sample(420)).findings[0].message
