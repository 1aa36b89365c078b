"""An Arm machine is known as one from its saved output, and gets no plan."""

import pytest

from provisioner.diagnosis.explain_failure import diagnose_observation, observe_log
from provisioner.machine import hardware
from provisioner.machine.arm import ARM, is_arm_card
from provisioner.machine.detect import card_table
from provisioner.machine.room.saved_files import pcs_in
from tests.support.choosing import refused

TABLE = """| NVIDIA-SMI {0}     Driver Version: {1}     CUDA Version: 12.6 |
| GPU  Name                 Persistence-M | Bus-Id          Disp.A | Volatile Uncorr. ECC |
|   0  {2}    {3}  | {4} |    N/A |
"""
GH200 = TABLE.format("560.35.03", "560.35.03", "NVIDIA GH200 480GB", "On", "00000009:01:00.0 Off")


@pytest.mark.parametrize(
    "text",
    [
        GH200,
        TABLE.format("580.95.05", "580.95.05", "NVIDIA GB10", "On", "0000000F:01:00.0 Off"),
        TABLE.format("540.4.0", "540.4.0", "Orin (nvgpu)", "N/A", "N/A      N/A"),
        TABLE.format("540.3.0", "N/A", "Orin (nvgpu)", "N/A", "N/A      N/A"),
        "GPU 0: NVIDIA Thor (UUID: GPU-1234)",
        "name, driver_version\nOrin (nvgpu), 540.4.0",
        "name, driver_version\nNVIDIA GB200, 570.124.06",
        "PC,GPU,OS\nrobot,Jetson AGX Orin,Ubuntu",
        "PC,GPU,OS\nnode,A100,Ubuntu 22.04 aarch64",
    ],
)
def test_saved_output_of_an_arm_machine_gets_no_plan(text):
    (pc,) = pcs_in(text, "saved")
    assert pc.machine.platform == ARM and len(pc.machine.gpus) == 1
    assert refused(pc.machine).code == "unsupported-platform"


def test_no_card_that_pcs_have_is_taken_for_arms():
    found = {
        card.name.split()[-1] for card in card_table().cards if is_arm_card(card.name) and "Jetson" not in card.name
    }
    assert {"GH200", "GB10"} <= found <= {"GH200", "GB10", "GB200", "GB300", "Thor", "Orin", "Xavier", "Spark"}
    assert not any(map(is_arm_card, ["NVIDIA H200", "NVIDIA B200", "GB102 [B200]", "GB202 [GeForce RTX 5090]"]))


def test_a_live_arm_machine_has_the_same_platform():
    assert hardware.subdir("linux", "aarch64") == ARM


def test_a_log_from_one_gets_no_command_that_builds_for_x86():
    log = "Could not load dynamic library 'libcudnn.so.8'; dlerror: libcudnn.so.8: cannot open shared object file"
    found = diagnose_observation(observe_log(f"{GH200}\ntensorflow==2.15.0\n{log}")).findings
    assert found and not [fix for finding in found for fix in finding.fixes if fix.kind == "create"]
