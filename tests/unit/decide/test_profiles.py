import pytest

from provisioner.decide.request import Request
from provisioner.errors import Exit
from provisioner.operations.plan import plan
from tests.support.choosing import refused
from tests.support.machines import machine


def test_keras_nodes_get_tensorflow_1():
    stack = plan(Request(profiles=("knime-keras",)), machine("7.5")).stack
    assert (stack.tensorflow, stack.python) == ("1.15.5", "3.7")
    assert {"h5py<3", "numpy<1.19"} <= set(stack.caps) and "numpy<1.24" not in stack.caps


def test_keras_nodes_on_an_rtx_50_name_what_works():
    error = refused(machine("12.0"), profiles=("knime-keras",))
    assert (error.code, error.status) == ("gpu-too-new", Exit.REFUSED)
    assert "Keras nodes" in error.message
    assert "gpuenv create --tf 2.19 --for knime-tf2" in error.hint
    assert "gpuenv create --tf 1.15 --for knime-keras --cpu" in error.hint


def test_a_release_with_a_caveat_is_the_last_resort():
    usual = plan(Request(profiles=("KNIME_TF2",)), machine("8.6")).stack
    assert (usual.tensorflow, usual.python) == ("2.17.1", "3.11")
    assert "tf-keras==2.17.*" in usual.pip and ("TF_USE_LEGACY_KERAS", "1") in usual.variables
    newest = plan(Request(profiles=("knime-tf2",)), machine("12.0"))
    assert (newest.stack.tensorflow, newest.stack.python) == ("2.19.1", "3.11")
    assert "host-caveat" in [finding.code for finding in newest.findings]


@pytest.mark.parametrize(
    ("request_", "code", "hint"),
    [
        ({"tensorflow": "2.3", "profiles": ("knime-keras",)}, "host-mismatch", "--tf 1.15 --for knime-keras"),
        ({"tensorflow": "2.0", "profiles": ("knime-tf2",)}, "host-mismatch", "--tf 2.2 --for knime-tf2"),
        ({"python": "3.12", "profiles": ("knime-script",)}, "host-mismatch", "--for knime-script"),
        ({"profiles": ("knime-keras", "knime-tf2")}, "host-mismatch", "--for knime-"),
        ({"profiles": ("knime",)}, "bad-profile", "knime-script"),
        ({"no_tf": True, "cuda": "10.0", "cudnn": "8"}, "cudnn-version-mismatch", "7.6.5"),
        ({"no_tf": True, "tensorflow": "2.3"}, "conflicting-options", "Leave out"),
    ],
)
def test_what_a_host_cannot_use(request_, code, hint):
    error = refused(machine("7.5"), **request_)
    assert error.code == code and hint in error.hint


def test_libraries_alone_are_checked_against_the_machine():
    wanted = {"no_tf": True, "cuda": "10.0", "cudnn": ">=7.5"}
    stack = plan(Request(**wanted), machine("6.1", driver="410.104")).stack
    assert (stack.tensorflow, stack.python, stack.conda) == (None, None, ("cudatoolkit=10.0", "cudnn=7.6.5"))
    assert refused(machine("6.1", driver="390.157"), **wanted).code == "driver-too-old"
    error = refused(machine("8.6"), **wanted)
    assert error.code == "gpu-too-new" and "gpuenv create --no-tf --cuda 11.0" in error.hint
