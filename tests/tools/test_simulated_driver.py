"""The simulated driver, and the stand-in for it that in-process tests use, describe the same machines."""

import pytest

from tests.support import answer, in_process


@pytest.mark.parametrize("machine", sorted({*in_process.WORKING_MACHINES} - {"mig"}))  # only the driver has MIG
def test_a_machine_is_detected_alike_in_process_and_through_the_driver(machine):
    detected = answer("detect", machine=machine)
    assert detected["gpus"] and in_process.answer("detect", machine=machine) == detected
