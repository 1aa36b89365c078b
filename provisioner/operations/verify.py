"""Check that an env uses the GPU, and that the packages which were asked for import."""

from __future__ import annotations

from provisioner.diagnosis.verify.results import Level, Verification
from provisioner.diagnosis.verify.run_probe import verify_env
from provisioner.model import Env, Machine
from provisioner.operations.detect import detect
from provisioner.system.log import Progress, silent

__all__ = ["Level", "Verification", "verify"]


def verify(
    env: Env,
    level: Level = "kernels",
    machine: Machine | None = None,
    progress: Progress = silent,
    allow_cpu: bool = False,
) -> Verification:
    """Check the env through its launcher. A fault in it or in the machine is a finding, not an exception.

    A GPU env on a machine with no card is a fault, unless `allow_cpu` is true.
    """
    return verify_env(env, level, machine or detect(), progress, allow_cpu)
