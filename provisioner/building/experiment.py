"""The rule for a build that is an experiment: it becomes an env only once it has computed correctly on the card."""

from __future__ import annotations

from collections.abc import Sequence

from provisioner.catalog.load import load_catalog
from provisioner.errors import Exit, GpuenvError
from provisioner.model import Env, Finding, faults

NOTICE = "This build is an experiment, so it must compute correctly on your card before it is kept."


def must_prove_itself(env: Env) -> bool:
    build = load_catalog().build_of(env.stack)
    return bool(build and build.caveat and env.stack.cuda and not env.forced)


def check_card_is_usable(env: Env) -> None:
    """Refuse, before anything is downloaded, a machine on which the kernel check couldn't use a GPU."""
    from provisioner.diagnosis.verify.device import choose_device

    if found := faults(choose_device(env, env.machine, allow_cpu=False).findings):
        message = f"This build is an experiment, and it can't be checked on a GPU here.\n{found[0].message}"
        hint = "Run the same command where the card can be used. To build it unchecked, add --force."
        raise GpuenvError("experiment-failed", message, hint, Exit.REFUSED, found)


def failure(findings: Sequence[Finding], log: str) -> GpuenvError:
    """The error for an experiment that failed its check, and whose env has been taken away again."""
    found = faults(findings)
    lines = ["The experiment failed its check on this card, so the env wasn't kept.", found[0].message]
    lines += [f"  {line}" for line in found[0].evidence[-4:]]
    steps = [found[0].fix] if found[0].code == "probe-hung" else []
    steps += ["For the other ways to use this card:  gpuenv versions"]
    steps += ["To keep the env and look into it, add --force. Don't trust its results.", f"The full log is {log}"]
    return GpuenvError("experiment-failed", "\n".join(lines), "\n".join(steps), Exit.FAULT, found)
