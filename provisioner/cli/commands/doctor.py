"""The command that examines a setup: doctor."""

import re
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from provisioner import __version__
from provisioner.cli import options as o
from provisioner.cli import render, views
from provisioner.errors import Exit, GpuenvError, bad_input
from provisioner.machine import machine_file

if TYPE_CHECKING:
    from provisioner.diagnosis.doctor.inspection import Inspection, LibraryFile, LibraryRow
    from provisioner.operations.doctor import Examination

_REPAIRS = {"activation": "Wrote the launchers and the hook again.", "rebuild": "Rebuilt the env from its lock."}
_TITLE = "gpuenv doctor"
_LOG_LINES = 40


def doctor(
    name: Annotated[
        str | None,
        typer.Argument(metavar="ENV", help="Any conda env or venv: a name or a folder.", autocompletion=o.env_names),
    ] = None,
    python: Annotated[str | None, o.option("--python", "PATH", "An interpreter, or a program's launcher.")] = None,
    fix: Annotated[bool, o.option("--fix", None, "Repair an env that gpuenv made.")] = False,
    bundle: Annotated[str | None, o.option("--bundle", "FILE", "With --fix: take the packages from here.")] = None,
    fresh: o.Fresh = False,
    report: Annotated[bool, o.option("--report", None, "Print Markdown for a forum, without your names.")] = False,
    output: Annotated[str | None, typer.Option("--output", "-o", metavar="FILE", help="Save that report.")] = None,
    conda_exe: o.CondaExe = None,
    verbose: o.Verbose = False,
    as_json: o.Json = False,
) -> None:
    """Find out why a TensorFlow or a PyTorch doesn't use the GPU. Without --fix, nothing is changed.

    \b
    gpuenv doctor py3_knime_tf2
    gpuenv doctor --python C:\\knime\\start.bat --report
    """
    from provisioner.building.ensure import Options
    from provisioner.diagnosis.doctor.forum_report import anonymous, private_names
    from provisioner.operations import doctor as operation
    from provisioner.system import files
    from provisioner.system.log import silent

    if bundle is not None and not fix:
        raise bad_input("conflicting-options", "--bundle is where --fix takes its packages from.", "Add --fix.")
    if fresh and not fix:
        raise bad_input("conflicting-options", "--fresh says how --fix rebuilds an env.", "Add --fix.")
    patient = operation.patient_for(name, python)
    if output is not None and Path(output).exists() and not files.read_text(output).startswith(f"## {_TITLE}"):
        raise bad_input("file-exists", f"{output} exists, and isn't an earlier report.", "Choose another name.")
    detail = render.progress if verbose else silent
    options = Options(fresh=fresh, conda_exe=conda_exe, bundle=bundle, progress=render.steps, detail=detail)
    try:
        examination = operation.fix(patient, options) if fix else operation.examine(patient, render.steps)
    except GpuenvError as error:
        if report or output is not None:  # the user will post the error instead
            error.message, error.hint = (anonymous(text, private_names()) for text in (error.message, error.hint))
        raise
    options.detail(examination.shown.report.log)
    data = _json(examination)
    lines = [*_setup_lines(examination), *_library_table(examination), *render.findings(examination.findings), ""]
    lines += [_REPAIRS[repair] for repair in examination.repairs]
    if fix and not examination.repairs:
        lines.append("Nothing was changed." + ("" if patient.env else " gpuenv repairs only the envs that it made."))
    lines.append(render.colored(_outcome(examination), "red" if examination.cause else "green"))
    if report or output is not None:
        data["report"] = _report(examination)
        if output is None:
            lines = [data["report"].rstrip("\n")]
        else:
            files.write(Path(output), data["report"])
            lines.append(f"The report is in {output}. Read it before you post it.")
    render.result(as_json, data, lines, Exit.FAULT if examination.cause else Exit.DONE)


def _json(examination: "Examination") -> dict[str, Any]:
    def start(inspection: "Inspection") -> dict[str, Any]:
        return {
            "python": inspection.python.get("executable"),
            "python_version": inspection.python.get("version"),
            "tensorflow": inspection.tensorflow,
            "torch": _torch_json(inspection.with_torch),
            "gpus_registered": inspection.registered,
            "libraries": [asdict(row) for row in inspection.rows],
        }

    return {
        "cause": examination.cause,
        "findings": render.findings_json(examination.findings),
        "prefix": examination.patient.prefix or None,
        **start(examination.shown),
        "starts": [{"start": inspection.start, **start(inspection)} for inspection in examination.sights],
        "machine": machine_file.to_json(examination.machine),
        "repairs": list(examination.repairs),
        "changed": bool(examination.repairs),
    }


def _torch_json(run: "Inspection | None") -> dict[str, Any] | None:
    if not run:
        return None
    facts = run.facts("import")
    build = {key: facts.get(key) or None for key in ("local", "cuda", "targets")}
    return {"version": run.torch, "imported": bool(facts), **build, "gpus_registered": run.registered}


def _setup_lines(examination: "Examination") -> list[str]:
    lines = views.machine_lines(examination.machine)
    patient, python = examination.patient, examination.shown.python
    lines += [f"Env     {patient.prefix}"] if patient.prefix else []
    if python and (patient.program or len(examination.sights) > 1):
        lines.append(f"Python  {python['version']}, {python['executable']}")
    runs = (run for each in examination.sights for run in (each, each.beside) if run)
    return lines + [f"Start   {run.start}: {_start_summary(run)}" for run in runs]


def _start_summary(inspection: "Inspection") -> str:
    if not inspection.python:
        return "Python doesn't start"
    if not inspection.origin:
        return "no TensorFlow"
    facts, torch = inspection.facts("import"), inspection.with_torch is inspection
    title = f"{inspection.framework.title} {(inspection.torch if torch else inspection.tensorflow) or ''}".strip()
    if not facts:
        return f"{title} wasn't imported"
    if torch:
        title += f", with CUDA {facts['cuda']}," if facts["cuda"] else ", without CUDA,"
    if claimed := facts.get("claims"):
        title += f", acting as {claimed},"
    if inspection.registered is None:
        return f"{title} imports"
    return f"{title} registers {inspection.registered or 'no'} GPU{'s' if inspection.registered > 1 else ''}"


def _library_table(examination: "Examination") -> list[str]:
    inspection = examination.shown
    rows = [("Library", "Version", f"File (started {inspection.start})" if len(examination.sights) > 1 else "File")]
    for row in inspection.rows:
        rows.append((row.file, row.version or "", row.path or render.colored("not loaded", "red")))
        others = row.others if inspection.wanted else row.namesakes  # with no TensorFlow, each version has its own row
        rows += [(f"  {_status_of_copy(other, row)}", other.version or "", other.path) for other in others]
    return ["", *render.table(rows)] if inspection.rows else []


def _status_of_copy(other: "LibraryFile", row: "LibraryRow") -> str:
    if other is row.unlinked:
        return "lacks its link"
    if other in row.behind_a_damaged[1:]:
        return "shadowed"
    if other not in row.namesakes:
        return "another version"
    if ".so" in row.error and row.file not in row.error:  # it was found, and something that it needs wasn't
        return "fails to load"
    if row.damaged and len(row.namesakes) == 1:
        return "fails to load"
    return "off the path" if not other.on_path else "shadowed" if row.path else "fails to load"


def _outcome(examination: "Examination") -> str:
    if examination.cause:
        return f"Cause: {examination.cause}"
    if examination.shown.registered:
        return f"No fault found: {examination.shown.framework.title} registers the GPU. Nothing was computed on it."
    return "No fault found. No GPU was used."


def _report(examination: "Examination") -> str:
    from provisioner.diagnosis.doctor.forum_report import markdown, private_names

    inspection = examination.shown
    chief = re.compile(r"tensorflow.*|torch.*|(tf-)?keras|numpy|protobuf|h5py|nvidia-.*")
    sections = {
        "Setup": _setup_lines(examination),
        "Findings": render.findings(examination.findings),
        "Libraries": _library_table(examination),
        "Packages": [f"{name} {version}" for name, version, _ in inspection.packages if chief.fullmatch(name)],
        "Variables": [f"{name}={value}" for name, value in sorted(inspection.variables.items())],
    }
    for run in filter(None, (inspection, inspection.beside)):
        last = run.report.log.splitlines()[-_LOG_LINES:]
        sections[f"The end of {run.framework.title}'s log"] = [line[:1000] for line in last]
    plain = ((heading, [re.sub(r"\x1b\[[0-9;]*m", "", line) for line in lines]) for heading, lines in sections.items())
    return markdown(f"{_TITLE} {__version__}. {_outcome(examination)}", plain, private_names())
