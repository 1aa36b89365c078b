"""Which of KNIME's nodes an env serves, and what it lacks for them."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from pathlib import Path

from provisioner.activation.scan import contents_of
from provisioner.catalog.schema import KnimeNodes
from provisioner.decide import profiles
from provisioner.decide.commands import create_fix, rebuild_fix
from provisioner.decide.request import Request, matching, package_name
from provisioner.model import Env, Finding, Fix, Stack, advice
from provisioner.packages.importable import importable_packages
from provisioner.probe_report import Step
from provisioner.quoting import shell_join
from provisioner.versions import numbers

LACKS = "knime-needs"
_SLOW = 0.6  # of KNIME's limit; the first start after a reboot is slower than the one that is timed


def declared_nodes(stack: Stack, known: Iterable[KnimeNodes]) -> list[KnimeNodes]:
    """The families of nodes that the env was made for, with --for."""
    return [nodes for nodes in known if nodes.profile.name in stack.profiles]


def inferred_nodes(stack: Stack, known: Iterable[KnimeNodes]) -> KnimeNodes:
    """The first family of nodes that the stack's TensorFlow suits, for an env that wasn't made for KNIME."""
    return next(nodes for nodes in known if _allows(nodes.made_for, _tensorflow_seen(stack)))


def modules(families: Sequence[KnimeNodes]) -> list[str]:
    """The modules that these nodes must be able to import. KNIME's testers add `imp`, which left Python in 3.12."""
    names = [name for nodes in families for name in ("imp", *map(package_name, nodes.needs))]
    return list(dict.fromkeys(names))


def trials(families: Sequence[KnimeNodes]) -> list[str]:
    """The names of the trials in probes/verify_knime.py that imitate these nodes."""
    return list(dict.fromkeys(trial for nodes in families for trial in nodes.trials))


def shortfalls(env: Env, nodes: KnimeNodes) -> list[Finding]:
    """Find what the env lacks for these nodes, from its files alone."""
    stack, profile = env.stack, nodes.profile
    installed = importable_packages(Path(env.prefix), stack.platform).pip
    variables = dict(stack.variables + contents_of(env).configured)
    new_env = _new_env_fix(env, nodes)
    absent = [name for name in map(package_name, nodes.needs) if name not in installed]
    unsuitable = _unsuitable(nodes.needs, installed)
    lacks = [*dict.fromkeys(absent), *unsuitable.values()]
    if not _allows(profile.python, stack.python):
        lacks.insert(0, f"Python {profile.python} (it has {stack.python})")
    if not _allows(profile.tensorflow, _tensorflow_seen(stack)):
        lacks.insert(0, f"TensorFlow {profile.tensorflow} (it has {stack.version_for_code})")
    for extra in profiles.additions([profile], _tensorflow_seen(stack)):
        if extra.tensorflow:
            lacks += [need for need in extra.pip if package_name(need) not in installed]
        lacks += [f"the variable {name}={value}" for name, value in extra.variables if name not in variables]
    if lacks:
        message = f"{profile.title} won't work with {env.name} as it is. It needs {'; '.join(lacks)}."
        return [Finding(LACKS, "warning", _with_reasons(message, nodes, unsuitable), fixes=advice(new_env))]
    fixes = advice("" if text_tensors_ruled_out(stack, [nodes]) else new_env)
    messages = (
        f"{profile.title} fail on text tensors without {unmet}. Numbers work, from KNIME 4.7.1 on."
        for unmet in _unsuitable(nodes.text_needs, installed).values()
    )
    return [Finding(profiles.HOST_CAVEAT, "warning", message, fixes=fixes) for message in messages]


def undeclared_faults(env: Env, known: Sequence[KnimeNodes]) -> list[Finding]:
    """Find what stops KNIME's nodes in an env that wasn't made for them, and whose probe therefore doesn't try them."""
    if declared_nodes(env.stack, known):
        return []
    command = shell_join(env.stack.platform, "gpuenv", "unregister", env.prefix, "knime")
    undo = f"Or, if KNIME shouldn't use this env:  {command}"
    return [
        replace(found, severity="error", fixes=(*found.fixes, *advice(undo))) if found.code == LACKS else found
        for found in shortfalls(env, inferred_nodes(env.stack, known))
    ]


def wrong_version(env: Env, module: Step, families: Iterable[KnimeNodes]) -> Finding | None:
    """Say why the version of a module that the probe imported doesn't suit the nodes; None if it does."""
    versions = {module.subject: version} if (version := module.facts["version"]) else {}
    for nodes in families:
        if unsuitable := _unsuitable(nodes.needs, versions):
            message = _with_reasons(f"{nodes.profile.title} need {'; '.join(unsuitable.values())}.", nodes, unsuitable)
            return Finding(LACKS, "error", message, (module.facts["path"],), _cure(env, nodes))
    return None


def text_tensors_ruled_out(stack: Stack, families: Iterable[KnimeNodes]) -> bool:
    """Whether the profile says that this TensorFlow rules out the packages that text tensors need."""
    extras = profiles.additions((nodes.profile for nodes in families), _tensorflow_seen(stack))
    return any(extra.caveat for extra in extras)


def slow_start(steps: Iterable[Step], families: Iterable[KnimeNodes]) -> Iterator[Finding]:
    """Warn if the imports took nearly as long as KNIME waits for them, or longer."""
    seconds = sum(step.seconds for step in steps if step.kind in ("import", "module"))
    limit = min((nodes.start_seconds for nodes in families if nodes.start_seconds), default=None)
    if limit and seconds > _SLOW * limit:
        message = f"Importing TensorFlow and the rest took {seconds:.0f} s, and KNIME gives up after {limit} s."
        enough = max(120, 4 * round(seconds)) * 1000
        fix = f"Add this line at the end of knime.ini, in KNIME's folder:  -Dknime.dl.installationtesttimeout={enough}"
        yield Finding("knime-slow-import", "warning", message, fixes=advice(fix))


def _cure(env: Env, nodes: KnimeNodes) -> tuple[Fix, ...]:
    """How to get suitable versions into an env that was made for these nodes, perhaps under looser caps."""
    if not _allows(nodes.profile.tensorflow, _tensorflow_seen(env.stack)):
        return (_new_env_fix(env, nodes),)
    relock = f"If {env.source} holds that version, lock its spec again with --upgrade." if env.source else ""
    return advice(relock, rebuild_fix(env))


def _new_env_fix(env: Env, nodes: KnimeNodes) -> Fix:
    """Suggest another env, for these nodes, with the packages that were asked for in this one."""
    asked = env.request or Request()
    request = Request(
        profiles=(nodes.profile.name,), cpu=asked.cpu, conda=asked.conda, pip=asked.pip, channels=asked.channels
    )
    return create_fix("Make an env that has it all", request, env.stack.platform)


def _unsuitable(needs: Iterable[str], installed: Mapping[str, str]) -> dict[str, str]:
    """The needs that an installed version breaks, each with the words that say so."""
    return {
        need: f"{need} (it has {version})"
        for need in needs
        if (version := installed.get(package_name(need))) and not _allows(re.sub(r"^[\w.-]+", "", need), version)
    }


def _with_reasons(message: str, nodes: KnimeNodes, broken: Iterable[str]) -> str:
    reasons = (f"Without {need}, {nodes.otherwise[need]}." for need in broken if need in nodes.otherwise)
    return "\n".join((message, *reasons))


def _tensorflow_seen(stack: Stack) -> str | None:
    """The release that KNIME finds. In a compatibility mode, that is the one which the env serves."""
    return _release(stack.version_for_code)


def _allows(wanted: str | None, version: str | None) -> bool:
    release = _release(version)
    return not wanted or bool(release and matching(wanted, [release], "package"))


def _release(version: str | None) -> str | None:
    """The plain numbers of a version. Other people's envs hold versions such as 2.2.0rc1 and 1.15.5+nv."""
    return ".".join(map(str, numbers(version or "")[:3])) or None
