"""Says which package brought a library that is in the framework's way, and how the two can both work."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from provisioner.catalog.load import load_catalog, load_causes
from provisioner.decide.commands import create_fix
from provisioner.diagnosis.diagnose import same_or_nearest
from provisioner.diagnosis.doctor.clashes import Bringer, Clash, bringers_of, clashes_in, label
from provisioner.diagnosis.doctor.contents import Contents
from provisioner.diagnosis.doctor.inspection import Inspection
from provisioner.diagnosis.doctor.shared_env import versions_for_both
from provisioner.errors import GpuenvError
from provisioner.model import Finding, Fix, Origin, Request, Severity, advice
from provisioner.system.log import Progress
from provisioner.versions import minor_of

CLASH = "library-clash"
_SEVERITIES = ("error", "warning", "info")
_WRONG_CUDNN = ("cudnn-version-mismatch", "library-shadowed")


def with_clashes(
    findings: Sequence[Finding], contents: Contents, inspection: Inspection, progress: Progress
) -> tuple[Finding, ...]:
    """Add the finding for wheels that share a file, and replace each cure that would break another package."""
    clashes = list(clashes_in(contents)) if contents.extra else []
    shared = [clash for clash in clashes if clash.shared]
    brought = [clash for clash in clashes if clash.bringers or clash.shared]
    symptoms = [each for each in findings if _is_cured_by_wheels(each, contents)] if brought else []
    found = [each if each in symptoms else _with_owner(each, contents, inspection) for each in findings]
    if not (shared or symptoms):
        return tuple(found)
    cure, causes = _cure(brought, contents, progress), load_causes()
    lines = tuple(map(_line, shared or brought))
    if shared:
        severity: Severity = "error" if contents.env.machine.gpus else "warning"
        message = "\n".join((causes.by_code[CLASH].cause, *lines))
        cause = Finding(CLASH, severity, message, tuple(_files(shared)), cure)
    else:
        cause = replace(symptoms[0], message="\n".join((symptoms[0].message, *lines[:3])), fixes=cure)
    rest = [each for each in found if each not in symptoms]
    mine = (_SEVERITIES.index(cause.severity), causes.rank(cause.code))
    later = (n for n, each in enumerate(rest) if (_SEVERITIES.index(each.severity), causes.rank(each.code)) > mine)
    rest.insert(next(later, len(rest)), cause)
    return tuple(rest)


def _is_cured_by_wheels(finding: Finding, contents: Contents) -> bool:
    """Whether the finding's cure is to install the framework's own wheels.

    gpuenv's env was solved with all of its packages, so only a cuDNN that came later is of that kind.
    """
    if not contents.env.adopted:
        return finding.code == "cudnn-version-mismatch"
    return finding.code in load_causes().codes("library") and any(fix.kind == "pip" for fix in finding.fixes)


def _with_owner(finding: Finding, contents: Contents, inspection: Inspection) -> Finding:
    """Name the package whose cuDNN is loaded in place of the right one, such as one that holds a copy of its own."""
    loaded = [Path(row.path) for row in inspection.rows if row.name == "cudnn" and row.path]
    for path in loaded if finding.code in _WRONG_CUDNN else ():
        for package in contents.packages.values():
            site = package.site.resolve()
            if path.is_relative_to(site) and path.relative_to(site).as_posix() in package.paths:
                by = _brought_by(bringers_of(package.name, contents)) if package.name.startswith("nvidia-") else ""
                return replace(finding, message=f"{finding.message}\nThat cuDNN belongs to {label(package)}{by}.")
    return finding


def _brought_by(bringers: Sequence[Bringer]) -> str:
    return f", which {' and '.join(label(each.package) for each in bringers)} brought" if bringers else ""


def _line(clash: Clash) -> str:
    rival = label(clash.rival) + (_brought_by(clash.bringers) or ", which no package needs")
    if clash.own and clash.shared:
        verb = "has overwritten" if clash.overwritten else "was overwritten by"
        return f"{rival}, {verb} {label(clash.own)}."
    return f"{rival}, stands where {clash.wanted} belongs."


def _files(clashes: Sequence[Clash]) -> Iterator[str]:
    return (str(clash.rival.site / (clash.overwritten or clash.shared)[0]) for clash in clashes)


def _cure(clashes: Sequence[Clash], contents: Contents, progress: Progress) -> tuple[Fix, ...]:
    bringers = list({each.name: each for clash in clashes for each in clash.bringers}.values())
    installer, platform = contents.installer, contents.env.machine.platform
    twins = [clash for clash in clashes if clash.own or not clash.wanted.startswith(clash.rival.name)]
    rivals, owns = [clash.rival.name for clash in twins], [clash.own for clash in twins if clash.own]
    if not bringers:
        pins = (f"{each.name}=={each.version}" for each in owns)
        return (
            Fix("run", "Remove what no package needs", installer.remove(*rivals), platform),
            Fix("run", "Then put the files back", installer.reinstall(*pins), platform),
        )
    names = " and ".join(each.package.name for each in bringers)
    try:
        both = versions_for_both(contents, bringers, progress)
    except GpuenvError:
        unknown = f"The package index gave no answer, so gpuenv can't tell whether a version of {names} fits this env."
        return advice(unknown, *_two_envs(names, clashes, contents))
    if not both:
        none = f"No version of {names} can share NVIDIA's packages with this release or a later one, so use two envs."
        return advice(none, *_two_envs(names, clashes, contents))
    version = both[0].partition("==")[2]
    together = "these versions, which solve together"
    if not contents.env.adopted:
        request = Request(version, contents.env.stack.python, pip=both[1:], origin=_beside(contents))
        steps = [create_fix(f"Build an env with {together}", request, platform)]
    else:
        steps = [Fix("run", f"{'Then install' if twins else 'Install'} {together}", installer.install(*both), platform)]
        if twins:  # removing either takes the shared files away, and pip would count the other as whole
            removal = installer.remove(*rivals, *(each.name for each in owns))
            steps.insert(0, Fix("run", "Remove the packages that clash", removal, platform))
    first, *rest = _two_envs(names, clashes, contents)
    return (*steps, replace(first, alternative=True), *rest)


def _beside(contents: Contents) -> Origin:
    return Origin() if contents.env.adopted else Origin(name=f"{contents.env.name}-2")


def _two_envs(names: str, clashes: Sequence[Clash], contents: Contents) -> tuple[Fix, ...]:
    """Leave this env to the other package as it is, and build the framework a new one."""
    machine, release = replace(contents.env.machine, findings=()), minor_of(contents.env.stack.tensorflow or "")
    new = same_or_nearest(release, Request(origin=_beside(contents)), machine, load_catalog())
    keep = Fix("manual", f"Keep this env for {names} alone.")
    if lost := [f"{each.rival.name}=={each.rival.version}" for each in clashes if each.shared != each.overwritten]:
        text = f"Keep this env for {names} alone, and put its files back"
        keep = Fix("run", text, contents.installer.reinstall(*lost), machine.platform)
    text = f"Then build an env without {names}"
    return (
        keep,
        *(replace(fix, text=text, alternative=False) if fix.alternative and len(new) == 1 else fix for fix in new),
    )
