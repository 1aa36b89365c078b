"""Which stack a request gets on a machine, and what a refusal says."""

import shlex

import pytest
from hypothesis import given
from hypothesis import strategies as st

from provisioner.decide.request import Request
from provisioner.errors import Exit
from provisioner.model import LINUX, WINDOWS, Finding, Gpu, Machine, faults
from provisioner.operations.plan import plan, versions
from provisioner.versions import minor_of
from tests.support.choosing import refused
from tests.support.machines import CARDS, DRIVERS, machine

MINORS = ["1.13", "1.14", "1.15", *(f"2.{minor}" for minor in range(23))]


def span(first, last):
    return MINORS[MINORS.index(first) : MINORS.index(last) + 1]


def working(on):
    return [each.tensorflow for each in versions(on) if each.verdict != "refused"]


@pytest.mark.parametrize(
    ("on", "expected"),
    [
        (machine("7.5"), MINORS),
        (machine("7.5", platform=WINDOWS), span("1.13", "2.10")),
        (machine("3.0", driver="470.256.02"), []),
        (machine("3.7", driver="470.256.02"), span("1.13", "2.11")),
        (machine("5.0"), span("1.13", "2.2") + span("2.4", "2.16")),
        (machine("6.1", driver="410.104"), span("1.13", "2.0")),
        (machine("7.5", driver="440.100"), span("1.13", "2.3")),
        (machine("8.6"), span("2.4", "2.22")),
        (machine("8.0", driver="450.80.02"), span("2.4", "2.12")),
        (machine("9.0"), span("2.5", "2.22")),
        (machine("9.0", driver="535.183"), span("2.5", "2.16")),
        (machine("12.0"), ["2.19", "2.22"]),
        (machine("12.0", driver="560.35"), []),
        (machine("5.2", "8.6"), span("2.4", "2.16")),
        (machine("7.5", glibc="2.17"), span("1.15", "2.17")),
        (machine("7.5", avx=False), []),
        (machine("7.5", driver="526.98", wsl=True), span("1.13", "2.14")),
        (machine("7.5", driver=None, driver_cuda="10.1"), span("1.13", "2.3")),
        (machine("7.5", driver="450"), span("1.13", "2.14")),
    ],
)
def test_the_releases_that_work(on, expected):
    assert working(on) == expected


@pytest.mark.parametrize(
    ("tf", "on", "code"),
    [
        ("2.2", machine("5.0"), "slow-first-start"),
        ("2.15", machine("9.0"), "slow-first-start"),
        ("2.10", machine("8.9"), "unconfirmed"),
        ("2.22", machine("12.0"), "unconfirmed"),
        ("2.14", machine("8.6", driver="460.39"), "driver-behind"),
        ("2.3", Machine(LINUX, (Gpu("GeForce GTX TIT...", None),), "460.39"), "gpu-unknown"),
        ("2.3", Machine(LINUX), "no-gpu"),
    ],
)
def test_caveats_are_stated(tf, on, code):
    assert next(f.code for f in plan(Request(tf), on).findings if f.severity == "warning") == code


@pytest.mark.parametrize(
    ("tf", "on", "code", "command"),
    [
        ("2.3", machine("8.6"), "gpu-too-new", "gpuenv create --tf 2.3 --compat"),
        ("1.15", machine("8.6"), "gpu-too-new", "gpuenv create --tf 1.15 --compat"),
        ("2.3", machine("5.0"), "gpu-too-old", "gpuenv create --tf 2.4"),
        ("2.18", machine("12.0"), "gpu-too-new", "gpuenv create --tf 2.19"),
        ("2.15", machine("8.6", platform=WINDOWS), "cpu-only-build", "gpuenv create --tf 2.10"),
        ("2.10", machine("7.5", driver="440.44"), "driver-too-old", "gpuenv create --tf 2.3"),
        ("2.3", machine("3.0"), "gpu-too-old", "gpuenv create --tf 2.3 --cpu"),
        ("2.20", machine("7.5", glibc="2.17"), "glibc-too-old", "gpuenv create --tf 2.17"),
        ("2.22", machine("3.7", "12.0"), "gpu-too-old", "gpuenv create --tf 2.22 --gpu 12.0"),
    ],
)
def test_a_refusal_names_the_nearest_command(tf, on, code, command):
    error = refused(on, tensorflow=tf)
    assert (error.status, error.code) == (Exit.REFUSED, code)
    assert error.hint.splitlines()[0].endswith(command)
    forced = plan(Request(tf, force=True), on)
    assert code in [finding.code for finding in forced.findings] and not faults(forced.findings)


def test_with_no_version_asked_an_old_driver_is_the_cause():
    error = refused(machine("6.1", driver="384.130"))
    assert error.code == "driver-too-old" and "410.48" in error.message


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        *[("2.3", "2.3.4"), ("2.3.1", "2.3.1"), ("2.10", "2.10.1"), ("2.1", "2.1.4"), ("2,10", "2.10.1")],
        *[("v2.3", "2.3.4"), ("1", "1.15.5"), ("1.x", "1.15.5"), ("==2.3.*", "2.3.4"), (">=2.4,<2.11", "2.10.1")],
        *[("~=2.4.0", "2.4.4"), ("==2.3", "2.3.0"), (None, "2.22.0")],
    ],
)
def test_versions_as_typed(typed, expected):
    assert plan(Request(typed), machine("7.5")).stack.tensorflow == expected


@pytest.mark.parametrize("typed", ["", "two", "2.3.9", "1.12", "9", ">9", "2.3; rm", "2.3\n2.4"])
def test_bad_versions(typed):
    assert refused(machine("7.5"), tensorflow=typed).status == Exit.USAGE


@pytest.mark.parametrize(
    ("request_", "expected"),
    [
        (Request("1.15"), ("1.15.5", "3.7", "10.0", "7.6.5")),
        (Request("2.4"), ("2.4.4", "3.8", "11.0", "8.0.5")),
        (Request("2.5", python="3.6"), ("2.5.2", "3.6", "11.2", "8.1.0")),
        (Request(python="3.7"), ("2.11.0", "3.7", "11.2", "8.1.0")),
        (Request(cuda="10.1"), ("2.3.4", "3.8", "10.1", "7.6.5")),
        (Request("2.10", cuda="11.8", cudnn="8.6"), ("2.10.1", "3.10", "11.8", "8.6")),
        (Request("2.10", cuda="11.2.2", cudnn="8.1"), ("2.10.1", "3.10", "11.2", "8.1.0")),
        (Request("2.3", cpu=True), ("2.3.4", "3.8", None, None)),
    ],
)
def test_parts_follow_each_other(request_, expected):
    stack = plan(request_, machine("7.5")).stack
    assert (stack.tensorflow, stack.python, stack.cuda, stack.cudnn) == expected


@pytest.mark.parametrize(
    ("request_", "code"),
    [
        ({"tensorflow": "2.3", "python": "3.10"}, "python-mismatch"),
        ({"tensorflow": "2.3", "cuda": "10.2"}, "cuda-version-mismatch"),
        ({"tensorflow": "2.4", "cuda": "11.2"}, "cuda-version-mismatch"),
        ({"tensorflow": "1.15", "cudnn": "7.4"}, "cudnn-version-mismatch"),
        ({"tensorflow": "2.22", "cudnn": "9.3"}, "cudnn-version-mismatch"),
        ({"tensorflow": "2.22", "cudnn": "9.12"}, "gpu-too-old"),
        ({"tensorflow": "2.10", "pip": ("numpy>=2",)}, "package-conflict"),
    ],
)
def test_parts_that_do_not_fit(request_, code):
    error = refused(machine("6.1"), **request_)
    assert (error.code, error.status) == (code, Exit.REFUSED)


@pytest.mark.parametrize("kind", ["conda", "pip"])
@pytest.mark.parametrize("spec", ["--index-url=x", "-e .", "a\n--pre", "$(id)", "tensorflow", "", "a @ file:///b"])
def test_bad_packages(kind, spec):
    assert refused(machine("7.5"), **{kind: (spec,)}).code == "bad-package"


def test_a_broken_driver_is_refused_but_no_card_is_not():
    broken = machine("7.5", driver=None, findings=(Finding("driver-missing", "error", "No driver."),))
    assert refused(broken).code == "driver-missing"
    assert plan(Request(cpu=True), broken).stack.cuda is None
    assert plan(Request("2.3"), Machine(LINUX)).stack.cuda == "10.1"
    assert refused(Machine(LINUX), require_gpu=True).status == Exit.REFUSED
    assert refused(Machine("osx-arm64")).code == "unsupported-platform"


machines = st.builds(
    lambda cards, driver, platform: machine(*cards, driver=driver, platform=platform),
    st.lists(st.sampled_from(CARDS), min_size=1, max_size=2),
    st.sampled_from(DRIVERS),
    st.sampled_from([LINUX, WINDOWS]),
)


@given(machines, st.sampled_from(MINORS))
def test_plan_agrees_with_versions_and_its_advice_works(on, tf):
    if tf in working(on):
        assert not faults(plan(Request(tf), on).findings)
        return
    words = shlex.split(refused(on, tensorflow=tf).hint.partition("gpuenv create")[2].splitlines()[0])
    cards = words[-1:] if "--gpu" in words else [str(gpu.capability) for gpu in on.gpus]
    build = words[words.index("--build") + 1] if "--build" in words else None
    asked = Request(words[1], cpu="--cpu" in words, compat="--compat" in words, variant=build)
    advised = plan(asked, machine(*cards, driver=on.driver, platform=on.platform))
    assert minor_of(advised.stack.version_for_code) == words[1]


@given(machines, st.sampled_from(CARDS))
def test_a_newer_driver_never_hurts_and_another_card_never_helps(on, card):
    cards = [str(gpu.capability) for gpu in on.gpus]
    assert set(working(on)) <= set(working(machine(*cards, driver="600.1", platform=on.platform)))
    assert set(working(machine(*cards, card, driver=on.driver, platform=on.platform))) <= set(working(on))


@pytest.mark.parametrize(("typed", "wanted"), [("2.99", "tensorflow==2.99.*"), ("2.22.7", "tensorflow==2.22.7")])
def test_a_release_newer_than_the_catalogue_can_be_tried(typed, wanted):
    assert f"gpuenv create --tf {typed} --force" in refused(machine("8.6"), tensorflow=typed).hint
    tried = plan(Request(typed, force=True), machine("8.6"))
    assert (tried.stack.pip, tried.stack.cuda) == ((wanted,), "12.6")
    assert "unknown-release" in [finding.code for finding in tried.findings]
