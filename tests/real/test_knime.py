"""KNIME's profiles with real TensorFlow, started by real Java."""

from dataclasses import replace

import pytest

from provisioner.model import LINUX, Machine
from provisioner.operations.envs import find
from provisioner.operations.verify import verify
from tests.support import answer, codes
from tests.support.knime import kernel, new_workspace
from tests.support.real import real_env


def passed(result):
    return {check["name"] for check in result["checks"] if check["passed"]}


def test_a_kernel_that_java_starts_has_the_gpu_and_the_nodes_work(tmp_path):
    with real_env("rtx2060s", "--tf", "2.3", "--for", "knime-tf2") as real:
        workspace = new_workspace(tmp_path / "workspace")
        result = answer("register", real.prefix, "knime", "--workspace", workspace, env=real.env)
        assert codes(result, "warning") == []
        gpus = "len(tensorflow.config.list_physical_devices('GPU'))"
        ran = kernel(workspace, "tf2ManualConfig", gpus, machine="rtx2060s")
        assert ran["attached"] and ran["ended"] and ran["facts"]["answer"] == 1

        # The simulated driver can't compute, so the trials run on the CPU, as on a PC without a card.
        env = replace(find(str(real.prefix)), machine=Machine(LINUX))
        checked = verify(env, "kernels", Machine(LINUX), allow_cpu=True)
        assert checked.ok, checked.findings
        assert {"module pandas", "knime tf2-model", "knime strings"} <= {check.name for check in checked.checks}


@pytest.mark.extended
@pytest.mark.parametrize(
    ("tensorflow", "profile", "trial"),
    [("1.15", "knime-keras", "keras-model"), ("2.15", "knime-script", "table"), ("2.17", "knime-tf2", "tf2-model")],
)
def test_the_other_profiles_pass_their_trials(tensorflow, profile, trial):
    with real_env(None, "--cpu", "--tf", tensorflow, "--for", profile) as real:
        assert f"knime {trial}" in passed(answer("verify", real.prefix, env=real.env))
