"""Which of KNIME's nodes an env serves, and what it lacks for them."""

from __future__ import annotations

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence

from provisioner.catalog.schema import KnimeNodes
from provisioner.decide import profiles
from provisioner.decide.commands import create_fix
from provisioner.decide.request import Request, matching, package_name
from provisioner.model import Env, Finding, Stack, advice
from provisioner.probe_report import Step
from provisioner.versions import numbers

LACKS = "knime-needs"
_SLOW = 0.6  # of KNIME's limit; the first start after a reboot is slower than the one that is timed


def declared_nodes(stack: Stack, known: Iterable[KnimeNodes]) -> list[KnimeNodes]:
    """The families of nodes that the env was made for, with --for."""
    return [nodes for nodes in known if nodes.profile.name in stack.profiles]


def inferred_nodes(stack: Stack, known: Iterable[KnimeNodes]) -> KnimeNodes:
    """The first family of nodes that the stack's TensorFlow suits, for an env that wasn't made for KNIME."""
    return next(nodes for nodes in known if _allows(nodes.profile.tensorflow, stack.tensorflow))


def modules(families: Sequence[KnimeNodes]) -> list[str]:
    """The modules that these nodes must be able to import. KNIME's testers add `imp`, which left Python in 3.12."""
    names = [name for nodes in families for name in ("imp", *map(package_name, nodes.needs))]
    return list(dict.fromkeys(names))


def trials(families: Sequence[KnimeNodes]) -> list[str]:
    """The names of the trials in probes/verify_knime.py that imitate these nodes."""
    return list(dict.fromkeys(trial for nodes in families for trial in nodes.trials))


def shortfalls(
    env: Env, nodes: KnimeNodes, installed: Mapping[str, str], variables: Collection[str]
) -> Iterator[Finding]:
    """Find what the env lacks for these nodes, from its packages' versions and its variables' names alone."""
    stack, profile = env.stack, nodes.profile
    new_env = create_fix("Make an env that has it all", _with_its_packages(env, profile.name), stack.platform)
    lacks = [*filter(None, (_unmet(need, installed.get(package_name(need))) for need in nodes.needs))]
    if not _allows(profile.python, stack.python):
        lacks.insert(0, f"Python {profile.python} (it has {stack.python})")
    for extra in profiles.additions([profile], _release(stack.tensorflow)):
        if extra.tensorflow:
            lacks += [need for need in extra.pip if package_name(need) not in installed]
        lacks += [f"the variable {name}={value}" for name, value in extra.variables if name not in variables]
    if lacks:
        message = f"{profile.title} won't work with {env.name} as it is. It needs {'; '.join(lacks)}."
        yield Finding(LACKS, "warning", message, fixes=advice(new_env))
    for need in nodes.text_needs:
        if (version := installed.get(package_name(need))) and (unmet := _unmet(need, version)):
            message = f"{profile.title} fail on text tensors without {unmet}. Numbers work."
            yield Finding(
                profiles.HOST_CAVEAT,
                "warning",
                message,
                fixes=advice("" if text_tensors_ruled_out(stack, [nodes]) else new_env),
            )


def wrong_version(module: str, version: str, families: Iterable[KnimeNodes]) -> str | None:
    """Say why this version of a module doesn't suit the nodes; None if it does."""
    for nodes in families:
        for need in nodes.needs:
            if version and package_name(need) == module and (unmet := _unmet(need, version)):
                return f"{nodes.profile.title} need {unmet}."
    return None


def text_tensors_ruled_out(stack: Stack, families: Iterable[KnimeNodes]) -> bool:
    """Whether the profile says that this TensorFlow rules out the packages that text tensors need."""
    extras = profiles.additions((nodes.profile for nodes in families), _release(stack.tensorflow))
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


def _with_its_packages(env: Env, profile: str) -> Request:
    """A request for another env, for this profile, with the packages that were asked for in this one."""
    asked = env.request or Request()
    return Request(profiles=(profile,), conda=asked.conda, pip=asked.pip, channels=asked.channels)


def _unmet(need: str, version: str | None) -> str | None:
    if version is None:
        return need
    return None if _allows(re.sub(r"^[\w.-]+", "", need), version) else f"{need} (it has {version})"


def _allows(wanted: str | None, version: str | None) -> bool:
    release = _release(version)
    return not wanted or bool(release and matching(wanted, [release], "package"))


def _release(version: str | None) -> str | None:
    """The plain numbers of a version. Other people's envs hold versions such as 2.2.0rc1 and 1.15.5+nv."""
    return ".".join(map(str, numbers(version or "")[:3])) or None
