"""Writes a bundle as an uncompressed zip, and reads one in place or from the folder that it was unpacked to."""

from __future__ import annotations

import contextlib
import hashlib
import io
import os
import stat
import threading
import zipfile
import zlib
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path
from typing import IO

from provisioner.bundles import manifest
from provisioner.bundles.manifest import MANIFEST, Manifest, Member
from provisioner.errors import GpuenvError, bad_input
from provisioner.model import Lock
from provisioner.packages import lockfile
from provisioner.system import files, parallel
from provisioner.system.download import sha256_of
from provisioner.system.folders import cache_folder

_CHUNK = 1 << 20
UNREADABLE = (OSError, EOFError, ValueError, OverflowError, RuntimeError, zipfile.BadZipFile, zlib.error)
_METHODS = (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED)  # someone may have zipped the folder again


class Bundle:
    """An open bundle, which is a zip or the folder that it was unpacked to.

    Use it in a `with`. Opening checks the structure, which is quick; whatever is read is checked by its hash.
    """

    def __init__(self, path: Path) -> None:
        self.path = path
        self._zip: zipfile.ZipFile | None = None
        self._cancelled = threading.Event()
        try:
            sizes = {} if path.is_dir() else self._open_zip()
            if not (MANIFEST in sizes if self._zip else (path / MANIFEST).is_file()):
                raise _not_a_bundle(path)
            self.manifest = manifest.loads(self._read_small(MANIFEST), str(path))
            self.members = {member.name: member for member in self.manifest.members}
            self._check_listing(sizes)
            text = self._read_small(manifest.LOCK)
            if member_for(manifest.LOCK, text) != self.members.get(manifest.LOCK):
                raise self._damaged("its lock has been changed")
            self.lock = lockfile.loads(text.decode("utf-8", "replace"), f"The lock in {path}")
            self._check_complete()
        except BaseException:
            self.__exit__()
            raise

    def __enter__(self) -> Bundle:
        return self

    def __exit__(self, *error: object) -> None:
        if self._zip:
            self._zip.close()

    @property
    def is_partial(self) -> bool:
        """Whether it was made with --since."""
        return self.manifest.left_out is not None

    def check(self) -> None:
        """Read every file, and raise if one has the wrong hash."""

        def read(member: Member) -> None:
            for _ in self._checked_chunks(member):
                pass

        largest_first = sorted(self.manifest.members, key=lambda member: -member.size)
        parallel.run([partial(read, member) for member in largest_first], self._cancelled)

    def extract(self, name: str, target: Path) -> None:
        """Make `target` a copy of that file, unless it is one."""
        member = self.members[name]
        if target.is_file() and sha256_of(target) == member.sha256:
            return
        with files.replacing(target) as file:
            file.writelines(self._checked_chunks(member))

    def _open_zip(self) -> dict[str, int]:
        if not self.path.is_file() or not os.access(self.path, os.R_OK):
            hint = "Check the path and the file's permissions."
            raise bad_input("unreadable-file", f"Can't read the bundle {self.path}.", hint)
        try:
            self._zip = zipfile.ZipFile(self.path)
        except UNREADABLE:
            if is_bundle(self.path):
                raise self._damaged("its end is missing or unreadable, as after a copy that was cut short") from None
            raise _not_a_bundle(self.path) from None
        entries = self._zip.infolist()
        if MANIFEST not in self._zip.namelist():
            raise self._damaged("its list of files is missing") if is_bundle(self.path) else _not_a_bundle(self.path)
        manifest.check_names((entry.orig_filename.removesuffix("/") for entry in entries), str(self.path))
        for entry in entries:
            if stat.S_ISLNK(entry.external_attr >> 16) or entry.compress_type not in _METHODS:
                raise self._damaged(f"{entry.filename} isn't a plain file")
        return {entry.filename: entry.file_size for entry in entries if not entry.is_dir()}

    def _check_listing(self, sizes: Mapping[str, int]) -> None:
        if extra := sorted(set(sizes) - set(self.members) - {MANIFEST}):
            raise self._damaged(f"{extra[0]} doesn't belong in it")
        for name, member in self.members.items():
            file = self.path / name
            size = sizes.get(name) if self._zip else file.stat().st_size if file.is_file() else None
            if size != member.size:
                raise self._damaged(f"{name} is missing" if size is None else f"{name} has the wrong size")

    def _check_complete(self) -> None:
        left_out = set(self.manifest.left_out or ())
        for locked in self.lock.stacks:
            if manifest.micromamba_name(locked.stack.platform) not in self.members:
                raise self._damaged("micromamba is missing")
            for package in manifest.packages_of(locked):
                member = self.members.get(manifest.name_of(package))
                if member.sha256 != package.sha256 if member else manifest.name_of(package) not in left_out:
                    raise self._damaged(f"it lacks the {package.filename} that its lock names")

    def _read_small(self, name: str) -> bytes:
        return b"".join(self._chunks(name, manifest.SIZE_LIMIT))

    def _checked_chunks(self, member: Member) -> Iterator[bytes]:
        digest = hashlib.sha256()
        for chunk in self._chunks(member.name, member.size):
            digest.update(chunk)
            yield chunk
        if digest.hexdigest() != member.sha256:
            raise self._damaged(f"{member.name} isn't the expected file")

    def _chunks(self, name: str, limit: int) -> Iterator[bytes]:
        try:
            with self._zip.open(name) if self._zip else (self.path / name).open("rb") as file:
                while chunk := file.read(_CHUNK):
                    if self._cancelled.is_set():
                        raise KeyboardInterrupt
                    if (limit := limit - len(chunk)) < 0:
                        raise self._damaged(f"{name} is too large")
                    yield chunk
        except (*UNREADABLE, KeyError):
            raise self._damaged(f"{name} can't be read, or isn't the expected file") from None

    def _damaged(self, why: str) -> GpuenvError:
        return manifest.damaged(str(self.path), why)


def is_bundle(path: Path) -> bool:
    """Whether it is a bundle or the start of one. The manifest comes first, and a zip has that name at byte 30."""
    with contextlib.suppress(OSError):
        if not path.is_file():
            return (path / MANIFEST).is_file()
        with path.open("rb") as file:
            start = file.read(30 + len(MANIFEST))
        if start.startswith(b"PK\3\4") and start[30:] == MANIFEST.encode():
            return True
    return False


def lock_in(path: str | Path) -> Lock:
    """Read a lock file, or the lock of a bundle."""
    place = files.absolute(path)
    if not (place.is_dir() or is_bundle(place) or (place.is_file() and zipfile.is_zipfile(place))):
        return lockfile.read_lock(path)
    with Bundle(place) as bundle:
        return bundle.lock


def member_for(name: str, content: bytes) -> Member:
    """The manifest's entry for a file with this content."""
    return Member(name, hashlib.sha256(content).hexdigest(), len(content))


def write(target: Path, listed: Manifest, contents: Mapping[str, bytes | Path]) -> None:
    """Write a bundle that replaces `target` in one step. The same files give the same bytes."""
    from filelock import FileLock

    listing = manifest.dumps(listed)
    cache_folder().mkdir(parents=True, exist_ok=True)
    with (
        FileLock(cache_folder() / f"bundle-{zlib.crc32(os.fsencode(target)):08x}.lock"),
        files.replacing(target, durable=True) as file,  # the target may be a stick that is pulled next
        zipfile.ZipFile(file, "w") as archive,
    ):
        _add(archive, member_for(MANIFEST, listing), io.BytesIO(listing))
        for member in listed.members:
            content = contents[member.name]
            with content.open("rb") if isinstance(content, Path) else io.BytesIO(content) as source:
                _add(archive, member, source)


def _add(archive: zipfile.ZipFile, member: Member, source: IO[bytes]) -> None:
    entry, digest = zipfile.ZipInfo(member.name), hashlib.sha256()
    entry.file_size, entry.create_system = member.size, 3  # the size settles whether it needs zip64; 3 is Unix
    entry.external_attr = (stat.S_IFREG | (0o755 if member.name.endswith((".sh", "/micromamba")) else 0o644)) << 16
    with archive.open(entry, "w") as file:
        while chunk := source.read(_CHUNK):
            digest.update(chunk)
            file.write(chunk)
    if digest.hexdigest() != member.sha256:
        raise GpuenvError("wrong-hash", f"{member.name} changed in the cache meanwhile.", "Run the same command again.")


def _not_a_bundle(path: Path) -> GpuenvError:
    return bad_input("bad-bundle", f"{path} isn't a gpuenv bundle.", "Make one:  gpuenv bundle LOCK -o FILE")
