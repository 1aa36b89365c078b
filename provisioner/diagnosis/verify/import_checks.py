"""Checks that the packages which were asked for import beside TensorFlow."""

from __future__ import annotations

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from provisioner.catalog.imports import ImportRules, PackageRule, load_import_rules
from provisioner.decide.request import canonical_name, matching
from provisioner.diagnosis.verify.import_cures import Cures, is_tied, missing_module
from provisioner.diagnosis.verify.installed_packages import InstalledPackage, installed_packages, module_of
from provisioner.diagnosis.verify.installer import Installer
from provisioner.diagnosis.verify.results import Check
from provisioner.diagnosis.verify.run_imports import Attempt, Run, attempt_all
from provisioner.model import Env, Finding, advice

_NAMES_SHOWN = 5
_FRAMEWORKS = ("tensorflow", "keras", "tf_keras")  # a package is here to work with these, so their lack is a fault


@dataclass(frozen=True)
class PackageChecks:
    checks: tuple[Check, ...] = ()
    findings: tuple[Finding, ...] = ()
    log: str = ""


def check_packages(
    env: Env,
    names: Sequence[str],
    run: Run,
    limit: float,
    installed: Mapping[str, InstalledPackage] | None = None,
    installer: Installer | None = None,
) -> PackageChecks:
    """Import those of these packages that are installed and have a module. `limit` is the seconds for each.

    One that isn't installed was ruled out by its marker, or is reported as drift. For a Python that isn't gpuenv's,
    `installed` is what it can import, and `installer` spells the cures.
    """
    installed, rules = installed or installed_packages(Path(env.prefix)), load_import_rules()
    proofs: dict[str, str] = {}
    unchecked: dict[str, str] = {}
    for name in names:
        rule = rules.packages.get(name, PackageRule())
        if rule.loaded_by_tensorflow or name not in installed or not (module := module_of(installed[name], installed)):
            continue
        if rule.skip:
            unchecked[name] = rule.skip
        elif _has_proof(name, rule, env):
            proofs[name] = rule.proof
        else:
            module = rule.module if rule.module and installed[name].has(rule.module) else module
            proofs[name] = f"__import__({module!r})"
    attempts, log = attempt_all(proofs, run, limit)
    failed = []
    for attempt in attempts:
        if attempt.errors and (reason := _excuse(attempt, env, installed, rules)):
            unchecked[attempt.name] = f"{reason} ({_first_line(attempt)})"
        elif attempt.errors:
            failed.append(attempt)
    findings = _faults(failed, env, installed, Cures(env, installed, rules, installer)) if failed else []
    if unchecked:
        lines = tuple(f"{name}: {reason}" for name, reason in unchecked.items())
        fix = "If your code uses one of them, try it where you will run that code."
        findings.append(Finding("packages-unchecked", "warning", "Some packages weren't checked.", lines, advice(fix)))
    checks = [Check(f"package {each.name}", False, _first_line(each), each.seconds) for each in failed]
    passed = [each.name for each in attempts if not each.errors]
    if passed or failed:
        seconds = sum(each.seconds for each in attempts if each not in failed)
        checks.insert(0, Check("packages", not failed, _summary(passed, len(failed)), seconds))
    return PackageChecks(tuple(checks), tuple(findings), log)


def _has_proof(name: str, rule: PackageRule, env: Env) -> bool:
    release = env.stack.version_for_code
    if release is None:
        return bool(rule.proof) and not is_tied(name)
    return bool(rule.proof and matching(rule.tensorflow, [release], "TensorFlow"))


def _excuse(attempt: Attempt, env: Env, installed: Mapping[str, InstalledPackage], rules: ImportRules) -> str | None:
    """Why this failure shows no fault in the env, if it is one that a sound package has by design."""
    package, rule = installed[attempt.name], rules.packages.get(attempt.name, PackageRule())
    text = "\n".join((*attempt.errors, *attempt.last_words[-1:]))
    for excuse in rules.excuses.values():
        # A project that is for another system can't run here, and running it is what the env is for.
        holds = excuse.platform is None or (excuse.platform == env.stack.platform and not package.from_source)
        if holds and any(re.search(form, text) for form in excuse.forms):
            return excuse.reason
    if rule.also_for in installed and _imported(attempt):
        return f"it imports, but can serve only {rule.also_for}"
    missing = missing_module(attempt)
    if missing is None or missing in _FRAMEWORKS or package.from_source or is_tied(package.name):
        return None
    add_on = re.match(r"(\w+)contrib-", package.name)  # as in sphinxcontrib-jsmath
    host = add_on[1] if add_on else missing
    if host not in installed and (add_on or _plugs_into(package, host)):
        return f"it is a plug-in for {host}, which the env doesn't have"
    return None


def _imported(attempt: Attempt) -> bool:
    """Whether a package that failed did import, and it was its proof that then raised the error."""
    return [file for file, _ in attempt.frames[-1:]] == ["<string>"] and not missing_module(attempt)


def _plugs_into(package: InstalledPackage, host: str) -> bool:
    """Whether the package offers itself to `host` by an entry point, as in pytest11 or flake8.extension."""
    groups: list[str] = []
    for path in package.paths:
        if path.endswith("-info/entry_points.txt") and (file := package.site / path).is_file():
            groups += re.findall(r"^\[(.+)\]", file.read_text("utf-8", "replace"), re.MULTILINE)
    start = re.escape(canonical_name(host))
    return any(re.match(rf"{start}\d*(-|$)", canonical_name(group)) for group in groups)


def _faults(
    failed: Sequence[Attempt], env: Env, installed: Mapping[str, InstalledPackage], cures: Cures
) -> list[Finding]:
    alike: dict[object, list[Attempt]] = {}
    for attempt in failed:  # one broken package can stop many others, all at the same line
        place = attempt.frames[-1:] if attempt.frames and attempt.frames[-1][0] != "<string>" else attempt.name
        alike.setdefault((attempt.errors[-1], place), []).append(attempt)
    findings = []
    for group in alike.values():
        first = min(group, key=lambda each: len(cures.owners(each)))  # the nearest to the fault
        package, cure = installed[first.name], cures.of(first)
        label = first.name if package.version == "editable" else f"{first.name} {package.version}"
        fault = "imports, but doesn't work" if _imported(first) else "doesn't import"
        message = f"{label} {fault}{' beside TensorFlow' if env.stack.tensorflow else ''}. {cure.cause}".strip()
        if others := [each.name for each in group if each is not first]:
            message += f"\nThe same error stops {', '.join(others)}."
        code = "package-needs-other-tensorflow" if cure.needs_other_tensorflow else "package-import-failed"
        findings.append(Finding(code, "error", message, _evidence(first), cure.fixes))
    return findings


def _evidence(attempt: Attempt) -> tuple[str, ...]:
    said = [line.rstrip()[:300] for line in attempt.errors[-1].splitlines() if line.strip()]
    said[2:-2] = ["..."] if said[4:] else []  # a long error may have its point at either end
    files = [f"at {file}, line {line}" for file, line in attempt.frames[1:] if not file.startswith("<")]
    return (*said, *files[-1:], *attempt.last_words)


def _first_line(attempt: Attempt) -> str:
    line = " ".join(attempt.errors[-1].split())
    return line if len(line) <= 100 else f"{line[:97]}..."


def _summary(passed: Sequence[str], failures: int) -> str:
    if failures:
        return f"{len(passed)} of {len(passed) + failures} imported"
    more = len(passed) - _NAMES_SHOWN
    return f"imported {', '.join(passed[:_NAMES_SHOWN])}{f' and {more} more' if more > 0 else ''}"
