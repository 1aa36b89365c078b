"""Runs a command once for each env of a spec, a lock or a bundle, and joins the results."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

from provisioner.cli import render
from provisioner.decide.several_envs import SeveralEnvs
from provisioner.errors import Exit, GpuenvError, file_error


class Report(NamedTuple):
    """A result that is yet to be printed."""

    data: dict[str, Any]
    lines: list[str]
    status: Exit = Exit.DONE


def one_or_several(one: Callable[[], Report], several: Callable[[Sequence[str]], Report], file: str | None) -> Report:
    """Return what `one` gives. If the file turns out to hold several envs, give their keys to `several` instead."""
    try:
        return one()
    except SeveralEnvs as found:
        if file == "-":  # it can't be read again
            raise
        keys = found.envs
    return several(keys)


def for_each(keys: Sequence[str], one: Callable[[str], Report]) -> Report:
    """Report on each env. One that fails doesn't stop the others."""
    reports = {}
    for key in keys:
        try:
            reports[key] = one(key)
        except (GpuenvError, OSError) as error:
            problem = error if isinstance(error, GpuenvError) else file_error(error)
            data = {"error": (said := render.error_json(problem)), "findings": render.findings_json(problem.findings)}
            reports[key] = Report(data, [render.colored(said["message"], "red"), said["hint"]], problem.status)
    return joined(reports)


def joined(reports: dict[str, Report]) -> Report:
    """Put the envs' reports under their keys. The status is that of the first which failed."""
    parts = [{"env": key, **report.data} for key, report in reports.items()]
    status = next((report.status for report in reports.values() if report.status), Exit.DONE)
    data: dict[str, Any] = {"envs": parts, "ok": not status}
    data |= {"changed": any(part.get("changed") for part in parts)}
    data |= next(({"error": part["error"]} for part in parts if "error" in part), {})
    found = [finding for part in parts for finding in part["findings"]]
    data["findings"] = [finding for number, finding in enumerate(found) if finding not in found[:number]]
    lines = [line for key, report in reports.items() for line in ("", f"== {key} ==", *report.lines)]
    return Report(data, lines, status)
