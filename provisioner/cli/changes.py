"""What the add, drop and update commands share: their options and their report."""

from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Annotated, Literal

from provisioner.cli import options as o
from provisioner.cli import render, views
from provisioner.cli.layout import Prose
from provisioner.errors import Exit

if TYPE_CHECKING:
    from provisioner.operations.change import Changed, PackageChange
    from provisioner.operations.create import Options

_MOST_ROWS = 8  # beyond these, the packages share lines
Level = Literal["none", "libraries", "kernels"]
QuickVerify = Annotated[Level, o.option("--verify", None, "How far to check. Default: libraries.")]


def build_options(verify: Level, conda_exe: str | None, verbose: bool) -> "Options":
    from provisioner.operations.create import Options
    from provisioner.system.log import silent

    detail = render.progress if verbose else silent
    return Options(verify=verify, conda_exe=conda_exe, progress=render.steps, detail=detail)


def report(done: "Changed", as_json: bool) -> None:
    """Print what was added, moved and removed, and how the check went."""
    env, verification = done.env, done.verification
    kinds = {"added": done.added, "moved": done.moved, "removed": done.removed}
    data = {
        "name": env.name,
        "prefix": env.prefix,
        **views.stack_json(env.stack),
        "changed": done.changed,
        "ok": done.ok,
        **{kind: [asdict(each) for each in packages] for kind, packages in kinds.items()},
        "personal_folder": done.personal_folder and str(done.personal_folder),
        "log": done.log and str(done.log),
        "verification": verification and views.verification_json(verification),
        "findings": render.findings_json((*(verification.findings if verification else ()), *done.findings)),
    }
    rows: list[tuple[str, ...]] = [
        (kind.title(), each.name, _versions(each), each.tool) for kind, some in kinds.items() for each in some
    ]
    if rows[_MOST_ROWS:] and not render.steps.verbose:
        rows = [(kind.title(), _some_of(some)) for kind, some in kinds.items() if some]
    lines = views.brief_verification_lines(verification) if verification else []
    lines += [*(["", *render.table(rows)] if rows else []), *render.findings(done.findings)]
    if not done.changed:
        outcome = f"The env {env.name} is as it was before." if not done.ok else f"Nothing changed in {env.name}."
    elif done.personal_folder:
        outcome = f"Only your account has this change to {env.name}. Your packages are in:  {done.personal_folder}"
    elif not done.ok:
        outcome = f"The env {env.name} was changed, and still fails its check."
    else:
        outcome = f"The env {env.name} was changed." if rows else f"The request of {env.name} changed, and no package."
        outcome += "" if verification else f" To check it:  {views.command('verify', env.name)}"
    lines += [*([""] if lines else []), Prose(outcome), *([f"  Log  {done.log}"] if done.log and not done.ok else [])]
    render.result(as_json, data, lines, Exit.DONE if done.ok else Exit.FAULT)


def _some_of(packages: Sequence["PackageChange"]) -> str:
    return ", ".join(f"{each.name} {_versions(each)}" for each in packages)


def _versions(package: "PackageChange") -> str:
    if package.before == package.after:
        return f"{package.after}, another build"
    return " -> ".join(filter(None, (package.before, package.after)))
