"""`explain` on what real installers, Keras and TensorFlow printed, and the commands in which it ends."""

import pytest

from provisioner.operations.explain import explain_text
from tests.support import CASES
from tests.support.logs import CREATED, cause

ERRORS = CASES.parent / "errors"
KERAS_2 = ("keras-mismatch", "--tf 2.15 --keras 2")
TENSORFLOW_1 = ("tensorflow-1-code", "--tf 1.15 --compat")
INSTALLS = {  # the cause, the options of the last `create`, and a word of the reason
    "pip-no-wheel": ("python-unsupported", "", "32-bit"),
    "pip-old-release": ("python-unsupported", "--tf 2.10.1", "Python 3.7 to 3.10"),
    "pip-new-release": ("python-unsupported", "--tf 2.16.1", "Python 3.9 to 3.12"),
    "pip-old-gpu": ("python-unsupported", "--tf 1.15 --compat", "3.7"),
    "pip-addons": ("python-unsupported", "--pip tensorflow-addons", "32-bit"),
    "pip-text": ("python-unsupported", "--pip tensorflow-text==2.10.0", "32-bit"),
    "pip-no-such": ("install-failed", "--tf 2.15", "no 2.15.7"),
    "pip-stub": ("install-failed", "", "tensorflow-gpu"),
    "pip-offline": ("install-failed", "", "reach its index"),
    "pip-conflict": ("install-failed", "--tf 2.5.3 --cpu", "failed"),
    "pip-extra-windows": ("cpu-only-build", "--tf 2.10", "nvidia-nccl-cu12"),
    "uv-no-wheel": ("python-unsupported", "", "32-bit"),
    "uv-old-release": ("python-unsupported", "--tf 2.10.1", "Python 3.7 to 3.10"),
    "uv-new-release": ("python-unsupported", "--tf 2.17.1", "Python 3.9 to 3.12"),
    "uv-stub": ("install-failed", "", "tensorflow-gpu"),
    "uv-conflict": ("install-failed", "--tf 2.17.1", "failed"),
    "uv-extra-tensorrt": ("install-failed", "--tf 2.15.0", "tensorrt"),
    "uv-extra-windows": ("cpu-only-build", "--tf 2.10", "nvidia-nccl-cu12"),
    "conda-no-driver": ("install-failed", "--tf 2.14", "no NVIDIA driver"),
    "mamba-no-driver": ("install-failed", "--tf 2.14", "no NVIDIA driver"),
    "conda-python": ("python-unsupported", "--tf 2.10", "Python 3.7 to 3.10"),
    "mamba-python": ("python-unsupported", "--tf 2.10", "Python 3.7 to 3.10"),
    "conda-not-found": ("install-failed", "--tf 2.14", "channels"),
    "conda-windows": ("install-failed", "--tf 2.10", "channels"),
}
PROGRAMS = {
    **{path.stem: KERAS_2 for path in ERRORS.glob("keras-*.log")},
    **{path.stem: TENSORFLOW_1 for path in ERRORS.glob("tf1-*.log")},
    "keras-addons": ("keras-mismatch", "--tf 2.15 --keras 2 --pip tensorflow-addons"),
    "keras-probability": ("keras-mismatch", "--tf 2.15 --keras 2 --pip tensorflow-probability"),
    "keras-engine": ("keras-mismatch", "--tf 2.12 --keras 2"),
    "keras-lr": ("keras-mismatch", "--tf 2.10 --keras 2"),
    "keras-2-reads-3": ("keras-mismatch", "--keras 3"),
    "keras-estimator": ("tensorflow-1-code", "--tf 2.15"),
    "companion-hub": ("companion-mismatch", "--pip tensorflow-hub"),
    "companion-text": ("companion-mismatch", "--pip tensorflow-text"),
    "r-no-tensorflow": ("no-tensorflow", "--for r"),
    "executable-stack": ("executable-stack", "--build pypi"),
}
LONG_PATH = (
    "Collecting tensorflow==2.10.1\n  Downloading tensorflow-2.10.1-cp310-cp310-win_amd64.whl (455.9 MB)\n"
    "ERROR: Could not install packages due to an OSError: [Errno 2] No such file or directory: 'C:\\\\{}.h'\n"
)
NO_DEVICE = "E cuda_driver.cc:267] failed call to cuInit: CUDA_ERROR_NO_DEVICE: no CUDA-capable device is detected\n"
INTEL = "00:02.0 VGA compatible controller: Intel Corporation UHD Graphics 620 (rev 07)\n"


def real(name):
    """The output, below a prompt that shows its system."""
    prompt = "" if name.endswith("windows") else "ada@ubuntu:~$\n"
    return prompt + (ERRORS / f"{name}.log").read_text(encoding="utf-8")


def commands(text, kind="create"):
    """The arguments of the first finding's commands of this kind."""
    fixes = explain_text(text).findings[0].fixes
    return [" ".join(fix.argv[2 if kind == "create" else 4 :]) for fix in fixes if fix.kind == kind]


@pytest.mark.parametrize("name", INSTALLS)
def test_a_failed_install_ends_in_the_command_that_gives_what_was_wanted(name):
    code, options, reason = INSTALLS[name]
    found = explain_text(real(name))
    (finding,) = found.findings
    assert (finding.code, " ".join(finding.fixes[-1].argv)) == (code, f"gpuenv create {options}".strip())
    assert reason in finding.message
    assert (found.tensorflow, found.observation.packages) == (None, ())


@pytest.mark.parametrize("name", PROGRAMS)
def test_a_program_gets_the_env_that_it_was_made_for(name):
    assert (cause(real(name)), commands(real(name))[-1]) == PROGRAMS[name]


@pytest.mark.parametrize("path", [*ERRORS.glob("fine-*"), *ERRORS.glob("typo-*")], ids=lambda path: path.stem)
def test_warnings_and_mistakes_in_the_program_are_no_fault_of_the_setup(path):
    assert cause(real(path.stem)) == "none"


@pytest.mark.parametrize("name", INSTALLS)
@pytest.mark.parametrize("later", ["Successfully installed keras-2.10.0 tensorflow-2.10.1\n", CREATED])
def test_a_failure_that_was_got_past_does_not_count(name, later):
    found = explain_text(real(name) + later)
    assert found.cause is None
    assert {package.version for package in found.observation.installed("tensorflow")} <= {"2.10.1"}
    assert cause(later + real(name)) == INSTALLS[name][0]


def test_upgrading_pip_gets_past_nothing():
    assert cause(real("pip-no-wheel") + "Successfully installed pip-24.0\n") == "python-unsupported"


def test_another_packages_failure_counts_only_where_it_stops_tensorflows_install():
    failure = "ERROR: No matching distribution found for sklearn-extras==9.1\n"
    assert cause(failure) == "none"
    found = explain_text("Collecting tensorflow==2.9.1 (from -r requirements.txt (line 1))\n" + failure)
    assert (found.cause, found.observation.packages) == ("install-failed", ())
    assert "sklearn-extras" in found.findings[0].message


@pytest.mark.parametrize(
    ("asked", "options"),
    [
        ("tensorflow<2.11,>=2.4", "--tf <2.11,>=2.4"),
        ("tensorflow==2.9.*", "--tf 2.9"),
        ("tensorflow==2.15.0.post1", "--tf 2.15.0"),
        ("tensorflow==1.4.0", "--tf 1.13 --compat"),
        ("tensorflow-gpu==2.13.0", "--tf 2.13.0"),
    ],
)
def test_the_versions_that_were_asked_for_are_kept(asked, options):
    assert commands(f"ERROR: No matching distribution found for {asked}\n")[0] == options


@pytest.mark.parametrize("asked", ["tensorflow~=2", "tensorflow==2..", "tensorflow==9*9", "tensorflow-text==2..*.1"])
def test_a_version_that_is_none_still_gives_a_command(asked):
    (options,) = commands(f"ERROR: No matching distribution found for {asked}\n")
    assert ".." not in options and "*" not in options and not options.startswith("--tf 1")


def test_the_path_limit_shows_in_pips_hint_or_in_the_paths_length():
    hint = "HINT: This error might have occurred since this system does not have Windows Long Path support enabled.\n"
    half = 'File "C:\\env\\tensorflow\\__init__.py", line 37, in <module>\n'
    for text in (LONG_PATH.format("a") + hint, LONG_PATH.format("a" * 260), LONG_PATH.format("a" * 260) + half):
        assert "260 characters" in explain_text(text).findings[0].message
        assert commands(text) == ["--tf 2.10.1"]
    assert "260 characters" not in explain_text(LONG_PATH.format("a")).findings[0].message


def test_a_text_that_shows_no_system_gets_a_command_for_each():
    fixes = explain_text("ERROR: No matching distribution found for tensorflow==2.16.1\n").findings[0].fixes
    assert [(fix.platform, *fix.argv[3:]) for fix in fixes] == [
        ("linux-64", "2.16.1"),
        ("win-64", "2.16.1", "--cpu"),
        ("win-64", "2.10"),
    ]


def test_a_mac_gets_no_create():
    text = real("conda-python").replace("Platform: linux-64", "Platform: osx-arm64")
    assert (cause(text), commands(text)) == ("python-unsupported", [])


def test_windows_gets_the_release_on_the_cpu_or_the_last_one_for_its_gpu():
    assert commands(real("pip-extra-windows")) == ["--tf 2.16.1 --cpu", "--tf 2.10"]
    keras_3 = "C:\\Users\\ada> python train.py\nImportError: cannot import name 'ops' from 'keras'\n"
    assert commands(keras_3)[-1].endswith("--cpu")


@pytest.mark.parametrize(("card", "options"), [("GTX 1080", "--tf 1.15"), ("RTX 4090", "--tf 1.15 --compat")])
def test_tensorflow_1_code_gets_the_mode_on_a_card_that_needs_it(card, options):
    assert commands(f"GPU: {card}\n{real('tf1-session')}")[0] == options


def test_a_known_release_is_mended_in_place():
    version = "TensorFlow version: 2.17.1\n"
    assert commands(version + real("keras-groups"), "pip") == ["tf-keras==2.17.*"]
    assert commands(version + real("companion-text"), "pip") == ["tensorflow-text==2.17.*"]
    assert commands(version + real("keras-generator"), "pip") == []  # it imports `keras`, which stays Keras 3


def test_pandas_2_is_a_fault_only_under_knime():
    error = "ModuleNotFoundError: No module named 'pandas.util.testing'\n"
    assert cause(f"import tensorflow\n{error}") == "none"
    in_knime = f'File "/opt/knime/plugins/org.knime.dl.python_5.4.0/py/DLPythonNetwork.py", line 53\n{error}'
    assert (cause(in_knime), commands(in_knime, "pip")) == ("pandas-mismatch", ["pandas<2"])


def test_a_missing_tensorflow_follows_from_a_failed_install_or_activation():
    error = "ModuleNotFoundError: No module named 'tensorflow'\n"
    assert [each.code for each in explain_text(real("pip-no-wheel") + error).findings] == ["python-unsupported"]
    assert cause(f"Activating Python environment failed.\n{error}") == "activation-failed"
    assert cause(error + CREATED) == "none"
    assert cause(error.replace("tensorflow", "tensorflow_hub")) == "none"


def test_another_makers_card_gets_no_advice_on_drivers():
    assert [each.code for each in explain_text(INTEL + NO_DEVICE).findings] == ["no-nvidia-card"]
    assert commands(INTEL + NO_DEVICE) == ["--cpu"]
    assert cause(f"{INTEL}01:00.0 3D controller: NVIDIA Corporation GP108M (rev a1)\n{NO_DEVICE}") == "gpu-hidden"
    assert cause(CREATED.strip() + ":  -> device: 0, name: Vega 20, pci bus id: 0000:26:00.0\n") == "none"
