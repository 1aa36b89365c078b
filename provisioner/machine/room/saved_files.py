"""Reads PCs from the files, folders and patterns that the user names."""

from __future__ import annotations

import glob
import os
from collections import Counter
from collections.abc import Iterable
from dataclasses import replace
from pathlib import Path

from provisioner.errors import GpuenvError, bad_input
from provisioner.machine.arm import with_processor_of_cards
from provisioner.machine.detect import card_table, usual_platform, with_capabilities
from provisioner.machine.machine_file import SavedPc
from provisioner.machine.room import saved_text
from provisioner.model import Pc
from provisioner.system import files

_NOT_MACHINES = (".yml", ".yaml", ".lock", ".md", ".ini", ".db", ".zip", ".toml")
_SHOWN = 10


def read_pcs(places: Iterable[str], base: Path = Path()) -> list[Pc]:
    """Read every PC in these places, and give each a name. One error reports the bad files together.

    A place is a file, FILE#NAME, a folder, or a pattern, which cmd.exe doesn't expand.
    """
    paths = list({os.path.abspath(path): path for place in places for path in _files(place, base)}.values())
    stems = Counter(Path(file).stem for file in {file_and_part(path)[0] for path in paths})
    found: dict[tuple[str, str | None], Pc] = {}
    errors = []
    for path in paths:
        file = file_and_part(path)[0]
        title = Path(file).stem if stems[Path(file).stem] == 1 else file
        try:
            for each in read_saved(path):
                name = each.part if each.host else f"{title}-{each.part}" if each.part else title
                found[os.path.abspath(file), each.part] = Pc(
                    name or title, each.machine, None if file == "-" else file, each.part
                )
        except GpuenvError as error:
            errors.append(error)
    if errors:
        lines = [error.message for error in errors[:_SHOWN]]
        lines += [f"{len(errors) - _SHOWN} more files can't be read."] if len(errors) > _SHOWN else []
        raise bad_input(errors[0].code, "\n".join(lines), errors[0].hint)
    names = Counter(pc.name for pc in found.values())
    return [replace(pc, name=place_of(pc)) if pc.part and names[pc.name] > 1 else pc for pc in found.values()]


def place_of(pc: Pc, file: str | None = None) -> str:
    """Write the place, FILE or FILE#NAME, that `read_pcs` reads as this PC alone. `file` is another path to it."""
    return f"{file or pc.file or '-'}{f'#{pc.part}' if pc.part else ''}"


def _files(place: str, base: Path) -> list[str]:
    if "\0" in place or not place.strip():
        raise bad_input("unreadable-file", f"{place!r} isn't a file's name.", "Name a saved `gpuenv detect --json`.")
    path = str(base / os.path.expanduser(place))
    if os.path.isdir(path):
        names = [name for name in os.listdir(path) if name[0] != "." and not name.lower().endswith(_NOT_MACHINES)]
        found = [os.path.join(path, name) for name in names]
    elif not os.path.exists(file_and_part(path)[0]) and any(sign in place for sign in "*?["):
        found = [str(base / name) for name in glob.glob(os.path.expanduser(place), root_dir=base)]
    else:
        return [path]
    if files := sorted(filter(os.path.isfile, found)):
        return files
    hint = "On each PC, run:  gpuenv detect --json > NAME.json"
    raise bad_input("no-machines", f"There are no machine files in {path}.", hint)


def read_saved(path: str | Path) -> list[SavedPc]:
    """Read the PCs in a sheet, or in saved nvidia-smi or `detect --json` output.

    "-" is standard input, and FILE#NAME is one of a file's PCs.
    """
    file, part = file_and_part(str(path))
    found = pcs_in(files.read_text(file), source_name(file))
    if part is None:
        return found
    if chosen := [pc for pc in found if (pc.part or "1").casefold() == part.casefold()]:
        return chosen
    raise bad_input("no-such-pc", f"{file} has no PC called {part!r}.", f"It has {part_names(found)}.")


def file_and_part(place: str) -> tuple[str, str | None]:
    """Splits FILE#NAME. Either may have a # of its own."""
    if not os.path.exists(place):
        for at in reversed([at for at, sign in enumerate(place) if sign == "#"]):
            if os.path.isfile(place[:at]):
                return place[:at], place[at + 1 :]
    return place, None


def source_name(path: str | Path) -> str:
    return "standard input" if str(path) == "-" else str(path)


def pcs_in(text: str, source: str) -> list[SavedPc]:
    """Read the PCs in a file's text, and look up their cards' capabilities. `source` names the file in errors."""
    return [
        replace(pc, machine=with_processor_of_cards(replace(pc.machine, gpus=with_capabilities(pc.machine.gpus))))
        for pc in saved_text.parse(text, source, card_table(), usual_platform())
    ]


def part_names(found: list[SavedPc]) -> str:
    """List, for a message, the names that can follow FILE#."""
    return ", ".join(pc.part or "1" for pc in found[:10]) + ", ..." * (len(found) > 10)
