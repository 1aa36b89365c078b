"""Merges the findings of an interpreter's starts, and gives each the fix that suits this env."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import PurePosixPath, PureWindowsPath

from provisioner.catalog.causes import Causes
from provisioner.catalog.load import load_causes
from provisioner.catalog.schema import Catalog, libraries
from provisioner.decide.alternatives import nearest_working, request_for_candidate
from provisioner.decide.commands import adopt_fix, create_fix, repair_fix
from provisioner.decide.request import Request
from provisioner.diagnosis.diagnose import driver_ceiling_note, same_or_nearest
from provisioner.diagnosis.doctor import start_checks
from provisioner.diagnosis.doctor.inspection import ACTIVATED, BARE, Inspection, LibraryRow, inside
from provisioner.diagnosis.observation import missing_dependency
from provisioner.diagnosis.torch_cures import torch_cures
from provisioner.diagnosis.verify import tf1_layer
from provisioner.frameworks import TORCH
from provisioner.model import HOME_FOLDER, PLATFORMS, WINDOWS, Env, Finding, Fix, Machine, advice, faults
from provisioner.versions import minor_of

OUTDATED, NEEDS_ACTIVATION = "activation-outdated", "activation-needed"
BROKEN, DAMAGED = "python-broken", "files-damaged"
_MAY_REPEAT = ("drift", "gpu-memory", "package-import-failed", "package-needs-other-tensorflow", "registration-broken")
_ONLY_BARE = "With the env activated it works. This is what a program meets that starts its Python directly:"
_ALSO_BARE = "A program that starts this Python directly, without activating the env, meets this too:"
_KEEP_USER_SITE_OUT = "Set PYTHONNOUSERSITE=1 wherever Python is started, to keep that folder out."


@dataclass(frozen=True)
class Patient:
    """What `doctor` examines: an env, or an interpreter or launcher. With no field set, it is only the machine."""

    prefix: str = ""  # of its conda env or venv
    env: Env | None = None  # if gpuenv made or adopted that
    program: str = ""  # an interpreter or a launcher that is started only as given
    by_launcher: bool = False  # the env was named by gpuenv's launcher, so only that start is asked about
    unnamed: bool = False  # the user named nothing, so every env's registrations are examined

    @property
    def own(self) -> Env | None:
        """The env if gpuenv built it; None if it is adopted or unknown to gpuenv."""
        return self.env if self.env and not self.env.adopted else None


def rebuild_helps(finding: Finding) -> bool:
    """Say whether the fault lies in the env's own files."""
    outside = any(fix.kind == "outside" for fix in finding.fixes)
    cause = load_causes().by_code.get(finding.code)
    mends = cause.rebuild if cause else finding.code == tf1_layer.BROKEN
    return finding.severity == "error" and mends and not outside


def merge_findings(
    patient: Patient,
    judged: Sequence[tuple[Inspection, list[Finding]]],
    general: Iterable[Finding],
    machine: Machine,
    catalog: Catalog,
    causes: Causes,
    beside: Sequence[Finding] = (),
) -> tuple[Finding, ...]:
    """Make one sorted list of the findings of all starts, with their fixes. Its first fault is the cause.

    `general` are the findings that no start is needed for, and `beside` those of a PyTorch beside TensorFlow.
    """
    found = [*general]
    later: list[Finding] = []
    first, first_found = judged[0]
    outdated = any(finding.code == OUTDATED for finding in found)
    for inspection, findings in judged:
        only_bare = inspection is not first and not faults(first_found)
        with_fixes = [_with_fixes(finding, inspection, patient, machine, catalog, only_bare) for finding in findings]
        with_fixes = [] if only_bare and outdated else with_fixes  # they all follow from the missing hook
        if inspection is not first and not only_bare:  # the fault that the user sees in the terminal comes first
            new = [each for each in faults(with_fixes) if all(each.code != other.code for other in first_found)]
            with_fixes = [each for each in with_fixes if each not in new]
            later += [replace(each, message=f"{_ALSO_BARE}\n{each.message}") for each in new]
        lost = bool(first.origin and not inspection.python.get(first.framework.name))
        if only_bare and (faults(findings) or lost):
            with_fixes.append(_needs_activation(first, inspection, patient, machine.platform))
        found += [*with_fixes, *_user_site_leak(inspection, patient, machine.platform)]
    if first.python and not first.origin and not (patient.own or _activation_failed(first_found)):
        fix = _create_nearest("For an env that has it", None, Request(), machine, catalog)
        found.append(Finding("no-tensorflow", "warning", "This Python has no TensorFlow.", fixes=advice(fix)))
    found += [*later, *beside, *driver_ceiling_note(machine)]
    if patient.env:
        found = [_with_repair_command(finding, patient.env, outdated) for finding in found]

    def order(finding: Finding) -> tuple[int, bool, float]:
        rank = (
            causes.rank(finding.code)
            if finding.code in causes.by_code
            else causes.rank(causes.codes("symptom")[0]) - 0.5
        )
        return ("error", "warning", "info").index(finding.severity), finding in later, rank

    merged: dict[tuple[str, str], Finding] = {}
    for finding in sorted(found, key=order):
        repeats = finding.code in _MAY_REPEAT or (finding in beside and not patient.own)
        merged.setdefault((finding.code, finding.message if repeats else ""), finding)
    return tuple(merged.values())


def _activation_failed(findings: Iterable[Finding]) -> bool:
    return any(finding.code == "activation-failed" for finding in findings)


def _with_fixes(
    finding: Finding, inspection: Inspection, patient: Patient, machine: Machine, catalog: Catalog, only_bare: bool
) -> Finding:
    """Fit a finding's fixes to this env. `only_bare` says that Python works with the env activated."""
    platform = machine.platform
    if outside := _outside_package_advice(finding, inspection, patient, platform):
        return replace(finding, fixes=(Fix("outside", outside),))
    if patient.own or (finding.severity == "info" and not finding.fixes):
        return finding
    if only_bare and finding.severity == "error":
        absent = any(not row.path for row in inspection.rows)
        elsewhere = absent and not _env_has_them(finding.code, inspection, patient.prefix, platform)
        finding = replace(finding, message=f"{_ONLY_BARE}\n{finding.message}")
        if finding.code in load_causes().codes("library") and (elsewhere or patient.env):
            return replace(finding, fixes=_launcher_or_new(inspection, patient, machine, catalog))
        return replace(finding, fixes=advice(_adopt(patient, platform)))
    if not inspection.origin and finding.code == "library-shadowed" and not finding.fixes:
        return replace(finding, fixes=_libraries_only(inspection, machine, catalog))

    python = inspection.python.get("executable") or "python"
    fixes = tuple(_with_python(fix, python, platform) for fix in finding.fixes)
    if finding.code in load_causes().codes("library"):
        fixes = tuple(fix for fix in fixes if fix.kind != "adopt")  # here it is known whether that would help
        if _env_has_them(finding.code, inspection, patient.prefix, platform):
            fixes = (_adopt(patient, platform),)
        elif finding.code in start_checks.ABSENT and (steps := _search_path_fixes(inspection, platform)):
            fixes = (*steps, *fixes[-1:])
        elif len(fixes) == 1:
            fixes = (replace(fixes[0], alternative=False),)
    elif finding.code in load_causes().codes(
        "symptom"
    ):  # their usual cures are for gpuenv's own envs, or say to run doctor
        fixes = (*(fixes if finding.code == "probe-hung" else ()), *_new_env(inspection, machine, catalog))
    return replace(finding, fixes=fixes)


def _with_python(fix: Fix, python: str, platform: str) -> Fix:
    return replace(fix, argv=(python, *fix.argv[1:]), platform=platform) if fix.kind == "pip" else fix


def _create_nearest(text: str, version: str | None, request: Request, machine: Machine, catalog: Catalog) -> Fix | None:
    if machine.platform not in PLATFORMS or not (found := nearest_working(version, request, machine, catalog)):
        return None
    changed = request_for_candidate(found, request, machine, catalog)
    return create_fix(text.replace("{version}", found.version), changed, machine.platform)


def _would_load(row: LibraryRow) -> bool:
    """Whether it would load if it were found."""
    return not (row.damaged or missing_dependency(row.error))


def _search_path_fixes(inspection: Inspection, platform: str) -> list[Fix]:
    """Say how to let the loader find the missing files, where the machine has them all."""
    variable, path = ("PATH", PureWindowsPath) if platform == WINDOWS else ("LD_LIBRARY_PATH", PurePosixPath)
    steps = []
    for row in (row for row in inspection.rows if not row.path):
        copy = row.unlinked or next((other for other in row.namesakes if not other.on_path), None)
        if not copy or not _would_load(row):
            return []
        folder = path(copy.path).parent
        if copy is row.unlinked:
            link = ("ln", "-s", copy.path, str(folder / row.file))
            steps.append(Fix("run", "Make the link that is missing", link, platform))
        if not copy.on_path:
            steps.append(Fix("manual", f"Put {folder} on {variable}, wherever Python is started."))
    return list(dict.fromkeys(steps))


def _outside_package_advice(finding: Finding, inspection: Inspection, patient: Patient, platform: str) -> str | None:
    """The cure for an unfit package that comes from outside the env, and hides the env's own."""
    cause = load_causes().by_code.get(finding.code)
    folders = [folder for name, _, folder in inspection.packages if cause and name == cause.package]
    within = [inside(folder, patient.prefix, platform) for folder in folders]
    if not any(within) or within[0]:
        return None
    hides = f"It comes from {folders[0]}, and hides the env's own."
    if inside(folders[0], inspection.python.get("user_site", ""), platform) and not patient.own:
        return f"{hides} {_KEEP_USER_SITE_OUT}"
    return f"{hides} Take that folder off PYTHONPATH."


def _launcher_or_new(inspection: Inspection, patient: Patient, machine: Machine, catalog: Catalog) -> tuple[Fix, ...]:
    """Suggest a new env, since the hook loads only what the env holds. A launcher also runs its activation scripts."""
    adopt = adopt_fix("For KNIME or Jupyter, a launcher is enough", patient.prefix, machine.platform)
    return advice(
        "Only activation puts them on the search path, so R and editors, which use no launcher, miss them.",
        *_new_env(inspection, machine, catalog),
        None if patient.env else adopt,
    )


def _new_env(inspection: Inspection, machine: Machine, catalog: Catalog) -> tuple[Fix, ...]:
    if inspection.framework is TORCH:
        return torch_cures(minor_of(inspection.torch or ""), machine, catalog)
    minor, machine = minor_of(inspection.tensorflow or ""), replace(machine, findings=())
    return tuple(replace(fix, alternative=False) for fix in same_or_nearest(minor, Request(), machine, catalog))


def terminal_path_warning(
    bare: Inspection, folders: Sequence[str], machine: Machine, catalog: Catalog
) -> Iterator[Finding]:
    """Warn that CUDA loads only because this terminal's LD_LIBRARY_PATH names `folders`."""
    if bare.start == BARE and bare.registered and folders:
        message = (
            "CUDA loads through this terminal's LD_LIBRARY_PATH. If a shell's start-up file sets that, "
            "a program that you start from the desktop, such as KNIME or RStudio, lacks it and would use the CPU."
        )
        fixes = advice("Start that program from this terminal.", *_new_env(bare, machine, catalog))
        yield Finding("path-from-terminal", "warning", message, tuple(folders), fixes=fixes)


def embedding_warning(bare: Inspection, patient: Patient, platform: str) -> Iterator[Finding]:
    """Warn that CUDA would not load in a program that embeds libpython, such as R.

    conda's python has its lib folder built in as a search path, and such a program doesn't.
    """
    folder = f"{bare.python.get('base')}/lib"
    searched = [entry.rstrip("/") for entry in bare.variables.get("LD_LIBRARY_PATH", "").split(":")]
    files = tuple(row.path for row in bare.rows if row.path and row.path.rpartition("/")[0] == folder)
    if platform != WINDOWS and bare.framework is not TORCH and bare.registered and files and folder not in searched:
        message = "CUDA loads only because this python looks in its own lib folder. R doesn't, and would use the CPU."
        for_r = Request(tensorflow=minor_of(bare.tensorflow or ""), profiles=("r",))
        fix = create_fix("For R, build an env that has its own", for_r, platform)
        fix = _adopt(patient, platform) if inside(folder, patient.prefix, platform) else fix
        yield Finding(NEEDS_ACTIVATION, "warning", message, files, advice(fix))


def _env_has_them(code: str, inspection: Inspection, prefix: str, platform: str) -> bool:
    """Whether the files are in the env, and only the loader fails to look there."""

    def held(row: LibraryRow) -> bool:
        return any(inside(other.path, prefix, platform) for other in row.namesakes) and _would_load(row)

    absent = [row for row in inspection.rows if not row.path]
    if code == "library-shadowed":
        absent += [row for row in inspection.rows if row.name == "cudnn"]
    return code != "store-python" and bool(absent) and all(map(held, absent))


def _adopt(patient: Patient, platform: str) -> Fix:
    return adopt_fix("Make the env's libraries load however Python is started", patient.prefix, platform)


def _needs_activation(activated: Inspection, bare: Inspection, patient: Patient, platform: str) -> Finding:
    def outcome(inspection: Inspection) -> str:
        if not inspection.facts("import") or inspection.framework is not activated.framework:
            return f"{activated.framework.title} can't be imported"
        return f"{inspection.registered or 0} GPU, {sum(bool(row.path) for row in inspection.rows)} libraries load"

    launcher = f"{patient.prefix}/{HOME_FOLDER}/python.sh"
    if platform == WINDOWS:
        launcher = f"{patient.prefix}\\{HOME_FOLDER}\\python.exe"
    return Finding(
        NEEDS_ACTIVATION,
        "error",
        "It works in a terminal, with the env activated. It fails when a program such as KNIME or R starts Python.",
        (f"{ACTIVATED}: {outcome(activated)}", f"{bare.start}: {outcome(bare)}"),
        advice(f"{'Give' if patient.env else 'Once it is adopted, give'} that program the env's launcher, {launcher}"),
    )


def _user_site_leak(inspection: Inspection, patient: Patient, platform: str) -> Iterator[Finding]:
    if patient.prefix and (packages := start_checks.user_site_packages(inspection, patient.prefix, platform)):
        message = "Packages from `pip install --user` get into the env."
        fix = f"If the env isn't meant to use them: {_KEEP_USER_SITE_OUT}"
        yield Finding("user-site-leak", "warning", message, packages, advice("" if patient.own else fix))


def _libraries_only(inspection: Inspection, machine: Machine, catalog: Catalog) -> tuple[Fix, ...]:
    """Suggest an env of the CUDA whose runtime loads here, since the program was most likely built for that."""
    loaded = {row.file.lower() for row in inspection.rows if row.path}
    versions = [v for v, cuda in catalog.cuda.items() if libraries(cuda, "", machine.platform)[0].file in loaded]
    fixes = advice("Remove the old copies, or take their folders off the search path.")
    text, version = "Build an env of CUDA {version} and cuDNN alone", versions[0] if versions else None
    create = _create_nearest(text, version, Request(no_tf=True), replace(machine, findings=()), catalog)
    if create and create.request:
        start = ("gpuenv", "run", f"cuda-{create.request.cuda}", "--", "PROGRAM")
        fixes += (replace(create, alternative=True), Fix("run", "Then start the program in it", start))
    return fixes


def _with_repair_command(finding: Finding, env: Env, outdated: bool) -> Finding:
    """Make `doctor --fix` the whole cure of a finding that it can mend."""
    of_start = outdated and finding.code in (OUTDATED, NEEDS_ACTIVATION, "library-shadowed")
    if not of_start and (env.adopted or not rebuild_helps(finding)):
        return finding
    return replace(finding, fixes=(*(fix for fix in finding.fixes if fix.kind == "first"), repair_fix(env)))
