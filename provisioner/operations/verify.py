"""Check that an env uses the GPU, and that the packages which were asked for import."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

from provisioner.bundles import archive
from provisioner.catalog.load import load_knime_nodes
from provisioner.diagnosis.verify import against_lock
from provisioner.diagnosis.verify.results import Level, Verification
from provisioner.diagnosis.verify.run_probe import verify_env
from provisioner.errors import GpuenvError
from provisioner.hosts.knime import node_needs
from provisioner.hosts.registrations import hosts_of
from provisioner.model import Env, Machine, faults
from provisioner.operations.detect import detect
from provisioner.system.files import absolute
from provisioner.system.log import Progress, silent

__all__ = ["Level", "Verification", "verify"]


def verify(
    env: Env,
    level: Level = "kernels",
    machine: Machine | None = None,
    progress: Progress = silent,
    allow_cpu: bool = False,
    lock: str | Path | None = None,
) -> Verification:
    """Check the env through its launcher. A fault in it or in the machine is a finding, not an exception.

    A GPU env on a machine with no card is a fault, unless `allow_cpu` is true.
    With `lock`, which may also be a bundle, an env that doesn't have exactly that lock's files is one too.
    """
    wanted, machine = None if lock is None else archive.lock_in(lock), machine or detect()
    result = verify_env(env, level, machine, progress, allow_cpu)
    if lock is not None and wanted:
        option = "--bundle" if archive.is_bundle(absolute(lock)) else "--lock"
        result = against_lock.compared(result, env, machine, wanted, (option, str(lock)))
    found = node_needs.undeclared_faults(env, load_knime_nodes()) if _is_registered_with_knime(env) else []
    return replace(result, findings=(*result.findings, *found), ok=result.ok and not faults(found))


def _is_registered_with_knime(env: Env) -> bool:
    try:
        return "knime" in hosts_of(env.prefix)
    except GpuenvError:  # a damaged list of registrations is no fault of the env, and `register` reports it
        return False
