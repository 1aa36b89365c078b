"""Formats machines, plans, stacks and verifications as lines and as JSON."""

from __future__ import annotations

import sys
from collections import Counter
from collections.abc import Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from provisioner.cli import render
from provisioner.cli.layout import Prose, Whole
from provisioner.machine import machine_file
from provisioner.model import LINUX, WINDOWS, Change, Gpu, LockedStack, Machine, Plan, Stack, describe
from provisioner.quoting import shell_join

if TYPE_CHECKING:
    from provisioner.diagnosis.verify.results import Check, Verification


def card(gpu: Gpu) -> str:
    details = [f"compute capability {gpu.capability or 'unknown'}"] if "capability" not in gpu.name else []
    details += [f"{gpu.memory_mib} MiB"] if gpu.memory_mib else []
    details += ["hidden"] if gpu.hidden else []
    return gpu.name + (f" ({', '.join(details)})" if details else "")


def command(*words: str) -> str:
    """Write a gpuenv command, quoted so that it can be pasted on this computer."""
    return Whole(shell_join(WINDOWS if sys.platform == "win32" else LINUX, "gpuenv", *words))


def size(count: int) -> str:
    """Write a number of bytes in the unit that reads best."""
    for unit, scale in (("GB", 10**9), ("MB", 10**6), ("kB", 10**3)):
        if count >= scale:
            return f"{count / scale:.1f} {unit}"
    return f"{count} bytes"


def some_paths(paths: Sequence[Path], most: int = 20) -> list[str]:
    return [*(f"  {path}" for path in paths[:most]), *([f"  and {len(paths) - most} more"] if paths[most:] else [])]


def machine_lines(machine: Machine) -> list[str]:
    system = [machine.platform, machine.os, machine.wsl and "WSL2", machine.glibc and f"glibc {machine.glibc}"]
    with_avx = "AVX but no AVX2" if machine.avx2 is False else "AVX"
    system.append({True: with_avx, False: "no AVX", None: None}[machine.avx])
    cards = Counter(map(card, machine.gpus))
    ceiling = f" (runs CUDA up to {machine.driver_cuda})" if machine.driver_cuda else ""
    return render.table(
        [
            ("System", ", ".join(part for part in system if part)),
            *(
                [("Card", f"{count} x " * (count > 1) + each) for each, count in cards.items()]
                or [("Card", "none found")]
            ),
            ("Driver", (machine.driver or ("unknown" if machine.gpus else "none")) + ceiling),
        ]
    )


def stack_json(stack: Stack) -> dict[str, Any]:
    keys = ("platform", "tensorflow", "torch", "serves", "python", "cuda", "cudnn", "profiles")
    builds = {
        "build": stack.version and stack.variant_of(stack.framework),
        "torch_build": stack.torch and stack.torch_variant,
    }
    return {**{key: getattr(stack, key) for key in keys}, **builds}


def holds(locked: LockedStack) -> str:
    """Name a locked stack's versions, and its env if the lock has several."""
    return f"{locked.env}: " * bool(locked.env) + describe(locked.stack)


def plan_json(plan: Plan) -> dict[str, Any]:
    return {
        **stack_json(plan.stack),
        **{key: getattr(plan.stack, key) for key in ("channels", "conda", "pip", "caps", "overrides")},
        "machine": machine_file.to_json(plan.machine),
        "as_of": plan.stack.as_of,
        "sources": [asdict(source) for source in plan.stack.sources],
        "changes": changes_json(plan.changes),
        "reasons": plan.reasons,
        "download_mb": plan.download_mb,
        "disk_mb": plan.disk_mb,
        "findings": render.findings_json(plan.findings),
    }


def plan_lines(plan: Plan) -> list[str]:
    return [*machine_lines(plan.machine), Prose(f"Choice  {render.colored(describe(plan.stack), 'green')}")]


def changes_json(changes: Sequence[Change]) -> list[dict[str, Any]]:
    return [asdict(change) for change in changes]


def change_lines(changes: Sequence[Change], most: int | None = 12) -> list[str]:
    """Say what was changed, under each reason once. Beyond `most`, the changes are only counted."""
    by_reason: dict[str, list[str]] = {}
    for change in changes[:most]:
        asked = change.asked or change.package
        by_reason.setdefault(change.why, []).append(
            f"{asked} -> {change.got}" if change.got else f"{asked} is left out"
        )
    lines = [line for why, each in by_reason.items() for line in (Prose(f"- {why}"), *(f"    {text}" for text in each))]
    if most is not None and changes[most:]:
        lines.append(f"- There are {len(changes) - most} more, which --json lists.")
    return ["", "Changes:", *lines] if lines else []


def packages_json(locked: LockedStack) -> dict[str, Any]:
    return {"conda": [asdict(each) for each in locked.conda], "pip": [asdict(each) for each in locked.pip]}


def package_lines(locked: LockedStack) -> list[str]:
    """List every package of a solved stack, with where it comes from."""
    rows = [(each.name, each.version, each.channel) for each in locked.conda]
    rows += [
        (each.name, each.version, "pip" if each.filename.endswith(".whl") else "pip, built from source")
        for each in locked.pip
    ]
    rows += [(each.name, "", each.address) for each in locked.stack.sources]
    return render.table([("Package", "Version", "From"), *sorted(rows)])


def verification_json(verification: Verification) -> dict[str, Any]:
    data = {key: value for key, value in asdict(replace(verification, findings=())).items() if key != "log"}
    return data | {"findings": render.findings_json(verification.findings)}


def brief_verification_lines(verification: Verification) -> list[str]:
    """Say what was proved after a build. The checks that passed are listed only with --verbose."""
    lines = verification_lines(verification, render.steps.verbose)
    return ["", *lines] if lines[0] else lines


def _checks_in_short(verification: Verification) -> list[Check]:
    """The checks, with one in place of all the libraries that passed. Their files are named only with --verbose."""
    versions = {library.name: library.version for library in verification.libraries}
    versions |= {"ptxas": None, "libdevice": None}
    good = [check for check in verification.checks if check.passed and check.name in versions]
    if not good or render.steps.verbose:
        return list(verification.checks)
    named = [f"{check.name} {versions[check.name]}" for check in good if versions[check.name]]
    more = f" and {len(good) - len(named)} more" * (len(good) > len(named))
    detail = ", ".join(named) + more if named else ", ".join(check.name for check in good)
    joined = replace(good[0], name="libraries", detail=detail)
    return [joined if check is good[0] else check for check in verification.checks if check not in good[1:]]


def verification_lines(verification: Verification, passed_too: bool = True) -> list[str]:
    rows = [
        (render.colored("ok", "green") if check.passed else render.colored("FAILED", "red"), check.name, check.detail)
        for check in _checks_in_short(verification)
        if passed_too or not check.passed
    ]
    if not verification.ok:
        outcome = render.colored("Verification failed.", "red")
    elif not verification.checks:
        outcome = render.colored("Nothing to verify: this env has no framework and no CUDA.", "yellow")
    elif verification.import_seconds is None and verification.libraries:
        outcome = render.colored("Verified: the libraries load.", "green") + " Nothing was run on a GPU."
    elif verification.device == "cpu":
        outcome = render.colored("Verified on the CPU only: no GPU was used.", "yellow")
    elif verification.level == "kernels":
        outcome = render.colored("Verified: it computes on the GPU.", "green")
    else:
        outcome = (
            render.colored("Verified: the libraries load and the GPU is seen.", "green") + " Nothing was run on it."
        )
    return [*render.table(rows), *render.findings(verification.findings), "", outcome]
