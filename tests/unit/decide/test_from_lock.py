"""Which of a lock's stacks a machine gets."""

import pytest

from provisioner.catalog.load import load_catalog
from provisioner.decide.from_lock import choose_from_lock
from provisioner.decide.request import Request
from provisioner.errors import GpuenvError
from provisioner.model import WINDOWS
from tests.support.locks import ROOM
from tests.support.machines import machine


@pytest.mark.parametrize(
    ("on", "expected"),
    [
        (machine("8.6"), ("2.10.1", "11.2")),
        (machine("7.5", driver="440.44"), ("2.3.4", "10.1")),
        (machine(driver=None), ("2.10.1", None)),
        (machine("3.0"), ("2.10.1", None)),
        (machine("12.0"), "gpu-too-new"),
        (machine("8.6", driver="440.44"), "driver-too-old"),
        (machine("7.5", glibc="2.17"), "glibc-too-old"),
        (machine("7.5", platform=WINDOWS), "other-platform"),
    ],
)
def test_each_machine_gets_its_stack_and_never_the_cpu_by_surprise(on, expected):
    try:
        chosen, findings = choose_from_lock(ROOM, on, load_catalog(), Request())
    except GpuenvError as error:
        assert (error.code, error.status) == (expected, 3)
    else:
        assert (chosen.stack.tensorflow, chosen.stack.cuda) == expected
        assert chosen.stack.cuda or findings[0].code == "cpu-only"
