"""explain names the cause that a log shows."""

import runpy
from dataclasses import replace

import pytest

from provisioner.catalog.load import load_causes
from provisioner.diagnosis.explain_failure import diagnose_observation
from provisioner.diagnosis.observation import Copy, Load, Observation, Package
from provisioner.model import LINUX, Machine
from provisioner.operations.explain import explain, explain_text
from tests.support import CASES, TESTS, codes
from tests.support.in_process import answer, gpuenv
from tests.support.logs import CREATED, EXPECTED, REPORTS, SMI, WRONG, cause, missing, sample


@pytest.mark.parametrize("case", EXPECTED, ids=lambda case: case["file"])
def test_each_sample_gets_its_cause_with_evidence_and_a_fix(case):
    found = explain(CASES / case["file"])
    assert (found.cause or "none") == case["cause"]
    assert found.verdict == ("healthy" if case["cause"] == "none" else "fault")
    assert all(finding.evidence and finding.fix for finding in found.findings if finding.severity == "error")


@pytest.mark.parametrize(("expected", "source", "text"), REPORTS, ids=[report[1][19:] for report in REPORTS])
def test_each_report_gets_its_cause(expected, source, text, request):
    request.applymarker(pytest.mark.xfail(source in WRONG, reason="a known miss", strict=True))
    assert cause(text) == expected


def test_a_build_without_cuda_on_an_unknown_system_is_not_offered_again():
    (finding,) = explain_text("TensorFlow version: 2.16.1\nBuilt with CUDA: False").findings
    assert finding.fix.endswith("gpuenv create")


def test_the_command_gives_the_facts_and_a_command_that_plan_accepts():
    result = answer("explain", CASES / "022.log", status=4)
    facts = result["facts"]
    assert (result["cause"], facts["platform"], facts["tensorflow"]) == ("cuda-libs-missing", "win-64", "2.1 to 2.3")
    assert "cudart64_101.dll" in facts["loaded"] and "cudnn64_7.dll" in facts["not_loaded"]
    assert "AVX2" in result["harmless"][0]["line"]
    options = result["findings"][0]["fix"].rpartition("gpuenv create ")[2].split()
    assert options == ["--tf", "2.3", "--for", "knime-tf2"]
    assert answer("plan", *options, "--gpu", facts["gpus"][0]["name"], "--platform", "win-64")["cuda"] == "10.1"


def test_a_healthy_log_and_unrelated_text_end_with_status_0():
    healthy = gpuenv("explain", "-", input=sample(6))
    assert healthy.returncode == 0 and "No fault" in healthy.stdout and "TensorRT is an optional" in healthy.stdout
    other = gpuenv("explain", "-", input="Dear all,\nthe printer on Ubuntu is out of memory.\n[]\n")
    assert other.returncode == 0 and other.stdout.startswith("Nothing recognised")
    empty = answer("explain", "-", input="")
    assert (empty["cause"], empty["verdict"], codes(empty)) == (None, "nothing-recognised", [])


def test_several_faults_come_in_the_order_to_fix_them():
    card = "name: GeForce RTX 3080 computeCapability: 8.6\n"
    found = explain_text(card + missing("cudart64_101.dll") + "TypeError: Descriptors cannot be created directly.")
    assert [f.code for f in found.findings] == ["protobuf-mismatch", "gpu-too-new", "cuda-libs-missing"]
    assert found.findings[1].fix.endswith("gpuenv create --tf 2.4")


def test_the_release_that_is_offered_is_not_the_one_that_is_refused():
    (finding,) = explain_text(sample(4)).findings
    assert finding.fix.endswith("--tf 2.22") and "2.22 can't" not in finding.message


def test_a_symptom_alone_lists_the_candidates_and_how_to_tell_them_apart():
    found = explain_text("UnknownError: Failed to get convolution algorithm.")
    assert found.candidates[:2] == ("gpu-memory", "cudnn-version-mismatch")
    assert all(load_causes().by_code[code].check in found.findings[0].message for code in found.candidates)
    assert explain_text(sample(24)).candidates == ()


STORE = "C:\\Program Files\\WindowsApps\\PythonSoftwareFoundation.Python.3.8_x64\\python.exe\n"
DLL = "ImportError: DLL load failed while importing _pywrap_tensorflow_internal: "
SKIPPED = "Cannot dlopen some GPU libraries.\n"
NO_DEVICE = "failed call to cuInit: CUDA_ERROR_NO_DEVICE\n"
REFUSED = "Loaded runtime CuDNN library: 8.0.4 but source was compiled with: 8.1.0.\n"
CUT_OFF = "Failed to load the native TensorFlow runtime.\n"
AVX2 = "Your CPU supports instructions that this TensorFlow binary was not compiled to use: AVX2\n"
CARD = "name: GeForce RTX 2060 SUPER computeCapability: 7.5\n"
NO_MODULE = "kernel driver does not appear to be running on this host\n"
NO_DECODE = "AttributeError: 'str' object has no attribute 'decode'\n"
SYMBOLIC = "NotImplementedError: Cannot convert a symbolic Tensor (inputs:0) to a numpy array.\n"
NO_SUCH_DEVICE = "InvalidArgumentError (see above for traceback): available devices: /job:localhost/task:0/cpu:0\n"
REFUSED_EARLY = "Loaded runtime CuDNN library: 7102 (compatibility version 7100) but source was compiled with 7004\n"
IMPORTING = 'File "/env/tensorflow/__init__.py", line 41, in <module>\n'
DESCRIPTORS = "TypeError: Descriptors cannot be created directly.\n"
OLD_PTXAS = "We fallback to the NVIDIA driver for some compilation. Value 'sm_86' is not defined for option\n"
UPGRADED = (
    "tensorflow/stream_executor/x.cc:44] Successfully opened dynamic library libcudart.so.10.0\n"
    "name: GeForce RTX 3080 major: 8 minor: 6\n"
    "This TensorFlow binary is optimized to use available CPU instructions\n" + CREATED
)
ALL_OF_2_22 = (
    *("libcudart.so.12", "libcublas.so.12", "libcublasLt.so.12", "libcufft.so.11", "libcusolver.so.11"),
    *("libcusparse.so.12", "libcudnn.so.9"),
)
NOT_IN_CUDA_12 = ("libcudart.so.11.0", "libcublas.so.11", "libcublasLt.so.11", "libcufft.so.10", "libcusparse.so.11")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (SMI + missing("libcudart.so.10.0"), "cuda-libs-missing"),
        (SMI + missing("libcudart.so.10.0") + "Cuda compilation tools, release 10.2, V10", "cuda-version-mismatch"),
        (SMI + missing("libcudart.so.11.0"), "driver-too-old"),
        (missing("libcudart.so.11.0") + "LD_LIBRARY_PATH: /usr/local/cuda-11.4/lib64", "cuda-libs-missing"),
        (missing("libcudart.so.11.0") + "LD_LIBRARY_PATH: /usr/local/cuda-12.1/lib64", "cuda-version-mismatch"),
        (missing("cudnn64_7.dll") + "cudnn   8.1.0.77   h3e0f4f4_0", "cudnn-version-mismatch"),
        (missing("cudart64_110.dll") + STORE, "store-python"),
        (missing("cudart64_110.dll") + CREATED, "none"),
        (CREATED + missing("cudart64_110.dll"), "cuda-libs-missing"),
        ("Could not find cuda drivers on your machine\n" + CREATED, "none"),
        (DLL + "Das angegebene Modul wurde nicht gefunden.", "msvc-runtime-missing"),
        (DLL + "Eine DLL-Initialisierungsroutine ist fehlgeschlagen.", "cpu-no-avx"),
        (DLL + "动态链接库(DLL)初始化例程失败。", "cpu-no-avx"),
        ("ImportError: DLL load failed while importing QtCore: not found", "none"),
        ('env: CUDA_VISIBLE_DEVICES="-1"\nfailed call to cuInit: CUDA_ERROR_NO_DEVICE', "gpu-hidden"),
        ("failed call to cuInit: CUDA_ERROR_STUB_LIBRARY", "library-shadowed"),
        ("failed call to cuInit: CUDA_ERROR_UNKNOWN: unknown error", "driver-failed"),
        ("OOM when allocating tensor with shape[9] on /device:CPU:0 by allocator cpu", "none"),
        ("tensorflow_core\\python, in swig_import_helper\nImportError: DLL load failed: x", "msvc-runtime-missing"),
        ("RuntimeWarning: numpy.dtype size changed, may indicate binary incompatibility", "none"),
        ("ValueError: numpy.dtype size changed, may indicate binary incompatibility", "numpy-mismatch"),
        ("library 'libnvinfer.so.7'; dlerror: libcublas.so.12: cannot open shared object file", "none"),
        (DLL + "initialization routine failed.\nIntel(R) Core(TM) i7-8700", "msvc-runtime-missing"),
        (DLL + "The specified module could not be found.\nIntel Celeron N4000", "cpu-no-avx"),
        ("failed call to cuInit: CUDA\\_ERROR\\_NO\\_DEVICE", "gpu-hidden"),
        ("cupy: CUDARuntimeError: no kernel image is available for execution on the device", "none"),
        ("$ ./encoder\nIllegal instruction (core dumped)", "none"),
        ("Which cuDNN goes with CUDA 11.2? I read that libcudnn is a separate download.", "none"),
        ("tensorflow   2.3.0   mkl_py38h8c0d9a2_0", "cpu-only-build"),
        (missing(*NOT_IN_CUDA_12), "cuda-version-mismatch"),
        (missing(*NOT_IN_CUDA_12, "libcurand.so.10", "libcusolver.so.11"), "cuda-libs-missing"),
        (missing("cudart64_101.dll"), "cuda-libs-missing"),
        (missing("cudart64_101.dll") + "I have CUDA 10.", "cuda-libs-missing"),
        (missing("cudart64_101.dll") + "I have CUDA 11.", "cuda-version-mismatch"),
        (missing("cublas64_90.dll") + "I have CUDA 9.", "cuda-libs-missing"),
        (missing("cudart64_101.dll") + "Should I install CUDA 11?", "cuda-libs-missing"),
        ('[name: "/device:CPU:0"\n, name: "/device:XLA_GPU:0"\n]', "cuda-libs-missing"),
        ('[name: "/device:CPU:0"\n, name: "/device:XLA_GPU:0"\n, name: "/device:GPU:0"\n]', "none"),
        (CREATED + 'else:\n    print("No GPU found")', "none"),
        (SKIPPED + "$ ldconfig -p | grep cudnn\nlibcudnn.so.8 (libc6,x86-64)", "cuda-libs-missing"),
        (SKIPPED + "tensorflow/tsl/cuda/cudart_stub.cc:28]\ncuda-version 12.2", "cuda-version-mismatch"),
        (NO_DEVICE + "CUDA_VISIBLE_DEVICES is set to none\nwas unable to find libcuda.so DSO", "gpu-hidden"),
        (NO_DEVICE + "was unable to find libcuda.so DSO", "driver-missing"),
        ("could not dlopen DSO: libcublas.so.10.0; dlerror: No such file", "cuda-libs-missing"),
        ("Not built with GPU enabled. Skip GPU library dlopen check.", "cpu-only-build"),
        ("version GLIBCXX_3.4.21 not defined in file libstdc++.so.6", "libstdcxx-too-old"),
        ("Status: all CUDA-capable devices are busy or unavailable", "gpu-memory"),
        ("ResourceExhaustedError: data/a.tfrecord; Too many open files", "none"),
        ("Num GPUs Available: 1\nloss: nan\nRTX 3080", "none"),
        ("Ignoring visible gpu device (device: 1, name: Quadro P400) with core count: 2.\n" + CREATED, "none"),
        ("tensorflow   2.3.0\nnumpy   1.19.2", "none"),
        ("tensorflow   2.3.0\nnumpy   1.19.2\nSegmentation fault", "numpy-mismatch"),
        ("/home/x/lib/python3.6\nImportError: No module named '_pywrap_tensorflow'", "none"),
        ("tensorflow\nLoaded runtime CuDNN library: 7.0", "cudnn-version-mismatch"),
        (DLL + "Procedura inicjowania biblioteki (DLL) nie powiodła się.", "cpu-no-avx"),
        ("\tlibcudnn.so.7 => not found", "cudnn-missing"),
        (missing("cudart64_110.dll") + "My Python 3.9 is not from the Microsoft Store.", "cuda-libs-missing"),
        (missing("cudart64_110.dll", "cublas64_11.dll", "cusolver64_10.dll") + "CUDA 11.1", "cuda-libs-missing"),
        (missing("cusolver64_10.dll") + "CUDA 11.1", "cuda-version-mismatch"),
        (missing("libcufft.so.10", "libcusparse.so.11", "libcudnn.so.8"), "cuda-version-mismatch"),
        (missing("libcusparse.so.11", "libcudnn.so.8"), "cuda-libs-missing"),
        (missing("libcudart.so.10.0") + "PATH=/usr/local/cuda-10.0/bin\nI have CUDA 10.1", "cuda-version-mismatch"),
        ("Loaded cuDNN version 8600\nThe kernel has died.\nWindows 10", "zlib-missing"),
        ("Loaded cuDNN version 8600\nThe kernel has died.\nUbuntu", "none"),
        ("Loaded cuDNN version 8100\nThe kernel has died.\nWindows 10", "none"),
        (" *** caught illegal operation ***", "cpu-no-avx"),
        (missing(*ALL_OF_2_22), "cuda-libs-missing"),
        ("CUDA/cuDNN version: 10.0\n" + missing("cudart64_101.dll") + "Is CUDA 10.1 a must?", "cuda-version-mismatch"),
        ("CUDA/cuDNN version: 10.1, 8.0.2\n" + missing("libcudnn.so.7"), "cudnn-version-mismatch"),
        (missing("libcublas.so.8.0") + "I use CUDA version 10.1", "cuda-version-mismatch"),
        (missing("libcudart.so.11.0") + "/opt/lib64/libcudart.so.11.2.152", "cuda-libs-missing"),
        ("ImportError: libcudnn.so.6 cannot open shared object file", "cudnn-missing"),
        ("import torch, tensorflow\n" + REFUSED, "library-shadowed"),
        ("failed call to cuInit: CUresult(-1)", "library-shadowed"),
        ("failed call to cuInit: CUresult(-1)\n" + NO_MODULE, "driver-missing"),
        (AVX2 + "It runs.", "none"),
        (AVX2 + CREATED + "It doesn't use my GPU fully.", "none"),
        ("support Op 'NcclAllReduce'\nRegistered devices: [CPU]\n<no registered kernels>", "cpu-only-build"),
        ("ptxas exited with non-zero error code 256\nCan't find libdevice directory", "libdevice-missing"),
        (NO_DECODE, "h5py-mismatch"),
        ('Traceback (most recent call last):\n  File "jwt.py", line 3\n' + NO_DECODE, "none"),
        (CUT_OFF, "import-failed"),
        (CUT_OFF + "tensorflow-gpu 1.13.1\nCUDA 10.1", "cuda-version-mismatch"),
        (NO_DEVICE + NO_MODULE + CARD + missing("libcudnn.so.7") + SKIPPED, "cudnn-missing"),
        (missing("libcuda.so.1") + CARD + missing("libcudnn.so.7") + SKIPPED, "cudnn-missing"),
        (NO_DEVICE + "Another script finds it:\n" + CARD, "gpu-hidden"),
        (IMPORTING + DESCRIPTORS + CREATED, "none"),
        (CREATED + IMPORTING + DESCRIPTORS, "protobuf-mismatch"),
        (IMPORTING + DESCRIPTORS + SKIPPED, "cuda-libs-missing"),
        (UPGRADED, "gpu-too-new"),
        ("org.knime.python2\n" + UPGRADED, "none"),
        (IMPORTING + "_ARRAY_API not found\n" + CREATED + "ValueError: setting an element", "numpy-mismatch"),
        ("Illegal instruction (core dumped)", "cpu-no-avx"),
        ("ffmpeg is installed, and spleeter says: _ARRAY_API not found", "numpy-mismatch"),
        ("ImportError: libcublas.so.9.0: 无法打开共享对象文件", "cuda-libs-missing"),
        ("ImportError\uff1alibcudnn.so.7\uff1acannot open shared object file", "cudnn-missing"),
        ("libcudnn.so.7: version `libcudnn.so.7' not found", "cudnn-version-mismatch"),
        ("could not find cudnnConvolutionBackwardData_v2 in cudnn DSO", "cudnn-version-mismatch"),
        ("could not find cudnnCreate in cudnn DSO", "cudnn-missing"),
        ("Couldn't open CUDA library libcupti.so.8.0.", "cuda-libs-missing"),
        (missing("libcupti.so.10.1") + CREATED, "none"),
        (SYMBOLIC + "numpy 1.19.5", "none"),
        (SYMBOLIC + "tensorflow 2.7.0", "none"),
        ("is_built_with_cuda() # False\nExpected:\nis_built_with_cuda() # True", "cpu-only-build"),
        (NO_SUCH_DEVICE + "RTX 2080, CUDA 10.0", "cpu-only-build"),
        ("TF 2.16.1 on Windows, in Docker Desktop. Num GPUs Available: 0", "gpu-not-registered"),
        ("line 4090, TF1.15\nBlas SGEMM launch failed", "gpu-memory"),
        ("TF1.15\nTrain on 3060 samples, validate on 4090 samples", "none"),
        ("CUDNN_STATUS_ARCH_MISMATCH", "gpu-too-old"),
        ("$ nvidia-smi\nNo devices were found\n" + NO_DEVICE, "driver-failed"),
        ("#SBATCH -p gpu\nnvidia-smi\nNo devices were found\n" + NO_DEVICE, "gpu-hidden"),
        ("Kernel driver in use: nouveau", "driver-missing"),
        ("libstdc++.so.6: Version »CXXABI_1.3.15« nicht gefunden", "libstdcxx-too-old"),
        ("tensorflow crashes.\nFaulting module name: MSVCP140.dll, version: 14.24", "msvc-runtime-missing"),
        ("tf.test.is_built_with_cuda() gives False", "cpu-only-build"),
        (SKIPPED + "FROM nvidia/cuda:12.5.1-cudnn-runtime-ubuntu22.04", "cuda-libs-missing"),
        ("must be instance of same class: expected tensorflow.A got str.", "none"),
        ("The kernel died when I imported tensorflow.\nIntel Celeron N4000", "cpu-no-avx"),
        ("The kernel died when I imported tensorflow.\nIntel Core i7-8700", "none"),
        ("name: Tesla V100 major: 7 minor: 0\ninvalid device function", "gpu-too-new"),
        ("name: Tesla K80 major: 3 minor: 7\ninvalid device function", "gpu-too-old"),
        (missing("libcublas.so.10.0") + "With CUDA 10.1. They say CUDA 10 works.", "cuda-version-mismatch"),
        ("/lib/libcudnn.so: undefined symbol: cudnnConvolutionBackwardData_v3", "cudnn-version-mismatch"),
        ("/lib/libcudnn_ops.so.9: undefined symbol: cudnnGetLibConfig", "library-shadowed"),
        ("Internal: no supported devices found for platform CUDA", "gpu-too-old"),
        ("No OpKernel was registered to support Op 'CudnnRNN' Registered devices: [CPU, GPU]", "none"),
        ("However this machine only has: ['/cpu:0', '/xla_gpu:0', '/gpu:0']", "none"),
        ("tensorflow 2.4.1\n" + OLD_PTXAS, "ptxas-missing"),
        ("tensorflow 2.3.1\n" + OLD_PTXAS, "gpu-too-new"),
        ("RTX 5070, tensorflow: CUDA_ERROR_INVALID_HANDLE", "gpu-too-new"),
        ("GTX 1080, tensorflow: CUDA_ERROR_INVALID_HANDLE", "none"),
        (REFUSED_EARLY + "cudnn 7.3.1", "cudnn-version-mismatch"),
        (REFUSED_EARLY + "cudnn 7.0.5", "library-shadowed"),
        ("InternalError: Failed to create session.", "gpu-memory"),
        ("the cuDNN plugin): INTERNAL: cuDNN error: CUDNN_STATUS_INTERNAL_ERROR", "none"),
    ],
)
def test_look_alikes_are_told_apart(text, expected):
    assert cause(text) == expected


@pytest.mark.parametrize(
    "words",
    [
        "cuda{major} is installed",
        "CUDA/cuDNN version: {major} / 7.4",
        "CUDA Driver Version / Runtime Version   10.1 / {major}.0",
    ],
)
def test_the_writers_own_cuda_is_read(words):
    causes = [cause(missing("libcublas.so.9.0") + words.format(major=major)) for major in (9, 10)]
    assert causes == ["cuda-libs-missing", "cuda-version-mismatch"]


def test_the_drivers_ceiling_is_no_toolkit_even_in_prose():
    assert cause(missing("libcublas.so.9.0") + "nvidia-smi says CUDA Version: 10.2") == "cuda-libs-missing"


def test_another_programs_illegal_instruction_is_only_a_warning():
    found = explain_text("$ ./encoder\nIllegal instruction (core dumped)")
    assert (found.verdict, [each.severity for each in found.findings]) == ("nothing-recognised", ["warning"])


def test_an_old_cudnn_may_hide_a_newer_unless_the_text_lists_the_old_one():
    assert explain_text(REFUSED).candidates == ("cudnn-version-mismatch", "library-shadowed")
    assert explain_text(REFUSED + "cudnn 8.0.4").candidates == ()


@pytest.mark.parametrize(("beside", "code"), [(SMI, "driver-too-old"), ("cudnn 8.5.0", "cudnn-version-mismatch")])
def test_a_misfit_beside_a_registered_gpu_is_a_warning(beside, code):
    found = explain_text(f"tensorflow 2.12.1\n{CREATED}{beside}")
    assert [(each.code, each.severity) for each in found.findings] == [(code, "warning")]


def test_cards_that_nvidia_smi_cuts_to_one_name_stay_apart():
    rows = "".join(f"|   {n}  NVIDIA GeForce ...  Off  | 00000000:0{n + 1}:00.0 Off |   N/A |\n" for n in (0, 1))
    log = "name: NVIDIA GeForce GTX 1080 Ti major: 6 minor: 1\nname: NVIDIA GeForce RTX 3090 major: 8 minor: 6\n"
    assert [str(gpu.capability) for gpu in explain_text(SMI + rows + log).observation.machine.gpus] == ["6.1", "8.6"]


SHAPES = "Traceback (most recent call last):\nValueError: Shapes (3,) and (4,) are incompatible\n"
ON_WINDOWS = "OS Platform: Windows 11\nTensorFlow version: 2.13.0\nGPU model and memory: _No response_\n"


def test_a_build_for_the_cpu_is_the_cause_only_of_a_post_about_the_gpu():
    other = explain_text(ON_WINDOWS + SHAPES)
    assert other.cause is None
    assert (other.findings[0].code, other.findings[0].severity) == ("cpu-only-build", "warning")
    assert cause(ON_WINDOWS + "Training doesn't use my GPU.") == "cpu-only-build"


@pytest.mark.parametrize(
    "text",
    [
        '"python.defaultInterpreterPath": "C:\\Users\\ann\\Python311\\python.exe"',
        "- TensorFlow version: 1.14.0\n- Keras version: 2.2.4\nThe validation loss makes no sense.",
        SHAPES,
    ],
)
def test_a_post_about_something_else_has_no_finding(text):
    assert explain_text(text).findings == ()


def test_an_unknown_error_is_shown_and_is_no_cause():
    found = explain_text(f"tensorflow\n{CREATED}{SHAPES}")
    (finding,) = found.findings
    assert (found.cause, finding.code, finding.severity) == (None, "unknown-error", "warning")
    assert "Shapes (3,)" in finding.evidence[0]


def test_of_the_versions_that_a_post_names_the_log_picks_one():
    log = CREATED + "name: GeForce RTX 3090, pci bus id: 0000:01:00.0, compute capability: 8.6\n"
    found = explain_text(f"I have tensorflow 2.8.0.\n{log}Where do I get tensorflow 2.2.0?")
    assert (found.tensorflow, found.cause) == ("2.8.0", None)


def test_the_drivers_cuda_version_is_explained():
    assert explain_text(SMI + missing("libcudnn.so.7")).findings[-1].code == "driver-ceiling"


def test_facts_from_a_probe_go_through_the_same_rules():
    load = Load("libcudnn.so.7", True, picked=Copy("/usr/lib/libcudnn.so.7", "7.4.2"))
    seen = Observation(Machine(LINUX), "2.3.4", True, 1, (load,))
    assert diagnose_observation(seen).cause == "cudnn-version-mismatch"
    shadowing = replace(load, others=(Copy("/env/lib/libcudnn.so.7", "7.6.5"),))
    assert diagnose_observation(replace(seen, loads=(shadowing,))).cause == "library-shadowed"
    (drift,) = diagnose_observation(replace(seen, loads=(), packages=(Package("h5py", "3.1.0"),))).findings
    assert (drift.code, drift.severity) == ("h5py-mismatch", "warning") and 'install "h5py<3"' in drift.fix


def test_the_page_of_causes_is_current():
    script = runpy.run_path(str(TESTS.parent / "scripts" / "write_causes.py"))
    assert script["PAGE"].read_text(encoding="utf-8") == script["page"](), "run scripts/write_causes.py"
