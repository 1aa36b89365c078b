"""Tells whether an earlier bundle holds anything of the user's, before a new one takes its place."""

from __future__ import annotations

import hashlib
import struct
import zipfile
from dataclasses import dataclass
from functools import partial
from pathlib import Path, PurePosixPath
from typing import IO

from provisioner.bundles import manifest
from provisioner.bundles.archive import UNREADABLE, member_for
from provisioner.bundles.manifest import MANIFEST, Manifest, Member
from provisioner.errors import GpuenvError
from provisioner.system import parallel

_HEADER = struct.Struct("<4s18xIHH")  # before each file: a mark, the file's size, the lengths of its name and extras
_FILE, _LISTING, _END = b"PK\3\4", b"PK\1\2", b"PK\5\6"
_END_SIZE = 22
_ZIP64 = 0xFFFFFFFF


@dataclass(frozen=True)
class BundleState:
    """Whether an existing bundle is still as gpuenv wrote it."""

    recipe: str | None = None  # of a bundle that is whole and as gpuenv wrote it
    changes: tuple[str, ...] = ()  # what replacing it would lose, or might


def state_of(file: Path) -> BundleState:
    """Find what the user has changed in a bundle.

    Decay doesn't count, and can be told apart: a zip tool gives a file that it changes a new checksum, and a bad disk
    or copy doesn't.
    """
    try:
        with zipfile.ZipFile(file) as archive:
            with archive.open(MANIFEST) as entry:
                listing = entry.read(manifest.SIZE_LIMIT)
            return _compare_with_manifest(file, archive, listing)
    except (*UNREADABLE, KeyError):
        with file.open("rb") as stream:
            return BundleState() if _is_cut_short(stream, file) else BundleState(changes=("it is too damaged to tell",))


def _compare_with_manifest(file: Path, archive: zipfile.ZipFile, listing: bytes) -> BundleState:
    listed = _parse_manifest(listing, file)
    if listed is None:
        return BundleState(changes=(f"{MANIFEST} was changed",))
    members = {member.name: member for member in (member_for(MANIFEST, listing), *listed.members)}
    folders = {f"{parent}/" for name in members for parent in PurePosixPath(name).parents}
    entries = [entry for entry in archive.infolist() if entry.filename not in folders]
    changes = [f"{entry.filename[:120]!r} was added" for entry in entries if entry.filename not in members]
    changes += [f"{name} was taken out" for name in sorted(members.keys() - set(archive.namelist()))]
    with file.open("rb") as stream:
        stream.seek(-_END_SIZE, 2)
        changes += [] if stream.read(len(_END)) == _END else ["a comment or other text was added at its end"]
    if changes:
        return BundleState(changes=tuple(changes))
    hashes = parallel.run([partial(_sha256, archive, entry, members[entry.filename]) for entry in entries])
    for entry, found in zip(entries, hashes, strict=True):
        if found not in (None, members[entry.filename].sha256):
            changes.append(f"{entry.filename} was changed")
    return BundleState(None if changes or None in hashes else listed.recipe, tuple(changes))


def _sha256(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, member: Member) -> str | None:
    """An entry's hash.

    It is None if gpuenv's own file has decayed, and "" for another file that needn't or can't be read.
    """
    if entry.file_size != member.size or entry.compress_type not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
        return ""
    try:
        with archive.open(entry) as stream:
            return _digest(stream, member.size)
    except UNREADABLE:
        return None


def _is_cut_short(stream: IO[bytes], file: Path) -> bool:
    """Whether it is the start of a bundle and no more. The manifest comes first, and then its files in order."""
    length = file.stat().st_size
    waiting: list[Member] | None = None
    listing_size = 100  # what a zip's list of files can take, with the records that end it
    while len(header := stream.read(_HEADER.size)) == _HEADER.size:
        mark, size, name_length, extra_length = _HEADER.unpack(header)
        if waiting == []:
            return mark == _LISTING and length - stream.tell() < listing_size
        name = stream.read(name_length + extra_length)[:name_length].decode("ascii", "replace")
        listing_size += 80 + name_length
        if mark != _FILE or not (waiting[0].name if waiting else MANIFEST).startswith(name):
            return False
        if waiting is None:
            if len(listing := stream.read(min(size, manifest.SIZE_LIMIT))) < size:
                return stream.tell() == length
            if (listed := _parse_manifest(listing, file)) is None:
                return False
            waiting = list(listed.members)
            continue
        member = waiting.pop(0)
        if size not in (member.size, _ZIP64):
            return False
        if length - stream.tell() < member.size:
            return True
        if _digest(stream, member.size) != member.sha256:
            return False
    return True


def _parse_manifest(listing: bytes, file: Path) -> Manifest | None:
    try:
        return manifest.loads(listing, str(file))
    except GpuenvError as error:
        if error.code == "newer-format":
            raise
        return None


def _digest(stream: IO[bytes], size: int) -> str:
    digest = hashlib.sha256()
    while chunk := stream.read(min(size, 1 << 20)):
        digest.update(chunk)
        size -= len(chunk)
    return digest.hexdigest()
