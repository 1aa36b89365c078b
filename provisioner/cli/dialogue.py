"""The questions that `setup` asks on a terminal. Each is asked again until its answer makes sense."""

from __future__ import annotations

import re
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from provisioner.cli import render
from provisioner.errors import GpuenvError, bad_input

if TYPE_CHECKING:
    from provisioner.hosts.discovery import FoundHost

Answer = TypeVar("Answer")
_YES, _NO = ("y", "yes"), ("n", "no")


def not_confirmed(message: str = "Nothing was changed.") -> GpuenvError:
    return bad_input("not-confirmed", message, "To go on without being asked, add --yes.")


def agrees(question: str, default: bool) -> bool:
    def read(text: str) -> bool:
        if text and text.lower() not in (*_YES, *_NO):
            raise bad_input("usage", "Type y for yes, or n for no.", "")
        return text.lower() in _YES if text else default

    return _ask(f"{question} [{'Y/n' if default else 'y/N'}]", read)


def which_hosts(hosts: Sequence[FoundHost]) -> list[str]:
    """Ask which of the hosts to set up. The user has been shown them, with their numbers."""
    from provisioner.hosts.discovery import guided_name

    usual = ",".join(str(number) for number, host in enumerate(hosts, 1) if host.folder)

    def read(text: str) -> list[str]:
        if not (words := _words(text or usual)):
            raise _not_listed(len(hosts))
        return [hosts[_index(word, len(hosts))].name if word.isdecimal() else guided_name(word) for word in words]

    return _ask(
        f"Which shall gpuenv set up? Type their numbers{f', or press Enter for {usual}' if usual else ''}:", read
    )


def which_workspaces(found: Sequence[Path]) -> tuple[Path, ...]:
    """Ask which of KNIME's workspaces to set up. The user may type the folder of one that wasn't found."""
    from provisioner.hosts.knime import workspaces

    listed = found or workspaces.chosen((), ())
    rows = [(f"  {number}", str(folder), "" if found else "(new)") for number, folder in enumerate(listed, 1)]
    render.aside(["", "KNIME's workspaces:" if found else "No workspace was found.", *render.table(rows)])

    def read(text: str) -> tuple[Path, ...]:
        words = _words(text) or ["1"]
        if all(word.isdecimal() for word in words):
            return workspaces.chosen([listed[_index(word, len(listed))] for word in words], ())
        return workspaces.chosen([text.strip("\"'")], ())  # Explorer's "Copy as path" adds quotes

    return _ask("Which do you use? Type their numbers or another folder, or press Enter for 1:", read)


def wait_for_knime(error: GpuenvError) -> bool:
    """Ask the user to close KNIME. False if they would rather stop."""
    render.progress(f"\n{error.message}")
    answer = render.ask("Save your work and close KNIME. Then press Enter, or type n to stop:")
    return answer is not None and answer.lower() not in _NO


def _ask(question: str, read: Callable[[str], Answer]) -> Answer:
    while (text := render.ask(question)) is not None:
        try:
            return read(text)
        except GpuenvError as error:
            render.progress(f"{error.message} {error.hint}".rstrip())
    raise not_confirmed()


def _words(text: str) -> list[str]:
    return re.findall(r"[^\s,;]+", text)


def _index(word: str, count: int) -> int:
    if len(word) > 3 or not 1 <= int(word) <= count:
        raise _not_listed(count)
    return int(word) - 1


def _not_listed(count: int) -> GpuenvError:
    return bad_input("usage", f"Type a number from 1 to {count}.", "")
