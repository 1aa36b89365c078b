"""KNIME's profiles with real TensorFlow, started by real Java."""

import json
import subprocess
from dataclasses import replace
from pathlib import Path

import pytest

from provisioner.model import LINUX, Machine
from provisioner.operations.envs import find
from provisioner.operations.verify import verify
from tests.support import answer, codes
from tests.support.knime import kernel, new_workspace, prefs, read
from tests.support.real import real_env

KERAS_NODES = Path(__file__).parents[1] / "data/knime/keras_nodes.py"
# What it prints with the real TensorFlow 1.15.5 on a CPU: each epoch's loss and rate, and a hidden layer's output.
# There the gradients were passed through tf.tuple, or else a weight may change while a gradient still needs it.
ON_1_15 = [0.50486, 0.459377, 0.440079, 0.01, 0.01, 0.005, -0.589411, -0.54829, -0.640956]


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
def test_the_keras_nodes_train_on_an_rtx_3080_as_on_tensorflow_1_15(tmp_path):
    with real_env("rtx3080", "--for", "knime-keras") as real:
        assert (real.created["tensorflow"], real.created["serves"]) == ("2.5.3", "1.15")
        workspace = new_workspace(tmp_path / "workspace")
        assert codes(answer("register", real.prefix, "knime", "--workspace", workspace, env=real.env), "warning") == []

        # The simulated driver can't compute, so the launcher that KNIME was given starts without it.
        command = [read(prefs(workspace))["manualConfig"], KERAS_NODES]
        seen = json.loads(subprocess.check_output(command, cwd=tmp_path, timeout=300))
    assert seen["versions"] == ["1", "2.2.4"]
    assert seen["layers"] == [[[[None, width], "float32"] for width in (4, 3, 2)]] * 3
    assert seen["numbers"] == pytest.approx(ON_1_15, abs=1e-5)


@pytest.mark.extended
@pytest.mark.parametrize(
    ("tensorflow", "profile", "trial"),
    [("1.15", "knime-keras", "keras-model"), ("2.15", "knime-script", "table"), ("2.17", "knime-tf2", "tf2-model")],
)
def test_the_other_profiles_pass_their_trials(tensorflow, profile, trial):
    with real_env(None, "--cpu", "--tf", tensorflow, "--for", profile) as real:
        assert f"knime {trial}" in passed(answer("verify", real.prefix, env=real.env))
