"""Writes and reads the lock: every file of every stack, one to a line. It names channels, never hosts."""

from __future__ import annotations

import contextlib
import re
from collections.abc import Iterable, Iterator
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any

from provisioner.decide.request import TENSORFLOW_PACKAGES, canonical_name
from provisioner.decide.variables import check_variables
from provisioner.errors import GpuenvError, bad_input
from provisioner.model import PLATFORMS, WINDOWS, Lock, LockedStack, describe
from provisioner.packages import overrides, stored_stack
from provisioner.system import documents, files, yaml_file
from provisioner.system.yaml_file import one_line

NEWEST_FORMAT = 2
SIZE_LIMIT = 1 << 20
_MARK = "# A gpuenv lock."
_AGAIN = "Get an unchanged copy, or lock again:  gpuenv lock SPEC -o FILE --upgrade"
# What a lock holds ends up in paths, addresses and requirement files.
_WORD = r"\w[\w.+!-]{0,250}"
_NUMBER = r"\d{1,9}(\.\d{1,9}){0,3}"
_CHANNEL = rf"{_WORD}(/{_WORD})*"
_SHA256 = r"[0-9a-f]{64}"
_ADDRESS = r"(file|https?)://[!-~]+|git\+(file|https?|ssh|git)://[!-~]+@[0-9a-f]{40}([0-9a-f]{24})?(#[!-~]*)?"


def format_of(lock: Lock) -> int:
    """The oldest format that can hold the lock. A reader of format 1 would take several envs' stacks for one env's."""
    return 2 if any(each.env for each in lock.stacks) else stored_stack.format_for(each.stack for each in lock.stacks)


def dumps(lock: Lock) -> str:
    stacks = [_to_data(locked) for locked in lock.stacks]
    lines = [f"{_MARK} Install it with `gpuenv create --lock FILE`. Don't edit it.", f"format: {format_of(lock)}"]
    # It comes before the stacks, even with the keys sorted, so no cut leaves stacks without it.
    lines.append(f"count: {_count(stacks)}  # of the values under `stacks`, to show a cut")
    lines += [f"{key}: {one_line(getattr(lock, key))}" for key in ("name", "spec", "cpu_cards")]
    lines.append("stacks:")
    for locked, data in zip(lock.stacks, stacks, strict=True):
        lines += [f"  # {describe(locked.stack)}, for {locked.stack.platform}", "  - stack:"]
        lines += [f"      {key}: {one_line(value)}" for key, value in data["stack"].items()]
        lines += [f"    env: {one_line(locked.env)}"] if locked.env else []
        for part in (key for key in ("changes", "conda", "pip") if key in data):
            lines.append(f"    {part}:{'' if data[part] else ' []'}")
            lines += [f"      - {one_line(package)}" for package in data[part]]
    return "\n".join(lines) + "\n"


def _to_data(locked: LockedStack) -> dict[str, Any]:
    data = asdict(locked) | {"stack": stored_stack.to_data(locked.stack)}
    return {key: value for key, value in data.items() if value or key not in ("changes", "env")}


@lru_cache(maxsize=4)  # one command may ask for an env's lock several times, and parsing is slow
def loads(text: str, source: str) -> Lock:
    try:
        data = yaml_file.typed(yaml_file.load(text, source, "bad-lock"))
    except GpuenvError as error:
        if text.startswith(_MARK):
            raise damaged(source, error.message.removeprefix(f"{source}, ")) from None
        raise
    if not isinstance(data, dict) or type(data.get("format")) is not int or _is_spec(data):
        if text.startswith(_MARK):
            raise damaged(source, "it has no format")
        hint = "To make one from a spec or an environment.yml:  gpuenv lock SPEC -o FILE"
        raise bad_input("bad-lock", f"{source} isn't a gpuenv lock.", f"{hint}\n`create` takes a spec with --spec.")
    documents.check_format(data["format"], NEWEST_FORMAT, source)
    count = data.get("count", 0)  # the first locks had none
    if type(count) is not int or _count(data.get("stacks")) < count:
        raise damaged(source, "a part is missing, as after a copy that was cut short")
    try:
        lock = documents.parse(Lock, data)
        for locked in lock.stacks:
            check_variables(locked.stack.variables, locked.stack.platform)
    except (documents.InvalidField, GpuenvError) as error:
        raise damaged(source, str(error)) from None
    faults = [fault for locked in lock.stacks for fault in _faults(locked)] if lock.stacks else ["it has no stack"]
    if len({locked.env is None for locked in lock.stacks}) > 1:
        faults.append("a stack doesn't say which env it is for")
    if not count:
        faults += _signs_of_a_cut(lock, text)
    if faults:
        raise damaged(source, faults[0])
    return lock


def damaged(source: str, why: str) -> GpuenvError:
    """The error for a damaged lock."""
    return bad_input("bad-lock", f"{source} is damaged: {why.rstrip('.')}.", _AGAIN)


def cut_off(locked: LockedStack, requirements: Iterable[str], extras: Iterable[str] = ()) -> list[str]:
    """The packages that these requirements need in this stack, and whose lines would follow its last one.

    Its pip packages are sorted by name and come last, so these are what a cut takes away.
    """
    from packaging.requirements import InvalidRequirement, Requirement

    stack, windows = locked.stack, locked.stack.platform == WINDOWS
    target = {
        "os_name": "nt" if windows else "posix",
        "sys_platform": "win32" if windows else "linux",
        "platform_system": "Windows" if windows else "Linux",
        "platform_machine": "AMD64" if windows else "x86_64",
        "python_version": stack.python or "",
        "python_full_version": f"{stack.python}.99",  # as in the solve
        "implementation_version": f"{stack.python}.99",
    }
    last = max((canonical_name(wheel.name) for wheel in locked.pip), default="")
    supplied = {*(canonical_name(package.name) for package in locked.conda), *TENSORFLOW_PACKAGES}
    supplied |= {*(source.name for source in stack.sources), *overrides.left_out(stack)}
    found: list[str] = []
    for line in requirements:
        with contextlib.suppress(InvalidRequirement, ValueError, KeyError):  # what can't be read proves nothing
            need = Requirement(line)
            applies = not need.marker or any(need.marker.evaluate({**target, "extra": each}) for each in ("", *extras))
            if applies and canonical_name(need.name) > last and canonical_name(need.name) not in supplied:
                found.append(canonical_name(need.name))
    return found


def _signs_of_a_cut(lock: Lock, text: str) -> Iterator[str]:
    """Say what shows that a lock without a count was cut short."""
    for locked in lock.stacks[-1:]:
        if lost := cut_off(locked, locked.stack.pip):
            yield f"it ends before {lost[0]}, which its stack asks for"
    if re.fullmatch(r"  # .*, for \S+", text.rstrip().rpartition("\n")[2]):
        yield "it ends with the title of a stack"


def _count(data: Any) -> int:
    """Count the values in `data`, with the lists and tables themselves."""
    inner = data.values() if isinstance(data, dict) else data if isinstance(data, list | tuple) else ()
    return 1 + sum(map(_count, inner))


def _is_spec(data: dict[str, Any]) -> bool:
    """Whether this is a spec and not the start of a lock. Both have `format` and `name`."""
    return not data.keys() & {"spec", "stacks"} and bool(data.keys() - {"format", "count", "name", "cpu_cards"})


def _faults(locked: LockedStack) -> Iterator[str]:
    """Say which values in a locked stack are invalid, and what it lacks."""
    stack = locked.stack
    shapes: list[tuple[str | None, str]] = [(stack.platform, "|".join(PLATFORMS)), (stack.tensorflow, _WORD)]
    shapes += [(stack.torch, _NUMBER), (stack.torch_variant, r"[a-z]+\d{0,4}")]
    shapes.append((stack.as_of, r"\d{4}-\d\d-\d\d"))
    shapes += [(text, _NUMBER) for text in (stack.python, stack.cuda, stack.cudnn, stack.serves)]
    shapes += [(stack.glibc, r"2\.\d\d?"), *((name, _CHANNEL) for name in stack.channels)]
    shapes += [
        (text, _WORD) for text in (stack.variant, *stack.profiles, *(library.file for library in stack.libraries))
    ]
    shapes += [(text, r"\w[ -~]*") for text in (*stack.conda, *stack.pip)]
    shapes += [(cap, rf"{_WORD}[<>=!][\w.,*<>=!]+") for cap in (*stack.caps, *stack.overrides)]
    if locked.env is not None and not re.fullmatch(r"\w([\w.+-]{0,62}\w)?", locked.env):
        yield f"{locked.env[:80]!r} can't be an env's name"
    for source in stack.sources:
        shapes += [(source.address, _ADDRESS), *((text, _WORD) for text in (source.name, *source.extras))]
        if source.editable and not source.address.startswith("file:"):
            yield f"{source.name[:80]!r} is editable, and isn't a folder"
    for package in locked.conda:
        shapes += [(text, _WORD) for text in (package.name, package.version, package.build, package.subdir)]
        shapes += [(package.channel, _CHANNEL), (package.filename, rf"{_WORD}\.(conda|tar\.bz2)")]
        shapes.append((package.sha256, _SHA256))
    for wheel in locked.pip:
        shapes += [(wheel.name, _WORD), (wheel.version, _WORD), (wheel.filename, _WORD), (wheel.sha256, _SHA256)]
    for text, shape in shapes:
        if text is not None and not re.fullmatch(shape, text, re.ASCII):
            yield f"{text[:80]!r} isn't a valid value"
    from_conda = {package.name for package in locked.conda}
    if not from_conda or (stack.python and "python" not in from_conda):
        yield "conda packages are missing from it"
    names = from_conda | {wheel.name for wheel in locked.pip}
    for framework in stack.frameworks:
        if names.isdisjoint(framework.distributions):
            yield f"{framework.title} is missing from it"


def read_lock(path: str | Path) -> Lock:
    return loads(files.read_text(path, SIZE_LIMIT), str(path))


def write_lock(path: Path, lock: Lock) -> bool:
    """Write the lock, and return whether the file changed."""
    return files.write(path, dumps(lock))
