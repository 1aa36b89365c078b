"""Gives one share of the running Python's library its bytecode: compile_share.py STORE SHARE SHARES [LISTING].

STORE is the folder that keeps bytecode for later envs, or "" for none. LISTING is a JSON list of the modules to take.

An entry of the store is a .pyc file that is named after its source's content and the Python that compiled it. It names
its source by a relative path, which Python replaces with the real one at each import. It ends in a checksum, which
Python ignores. Nothing is ever written through an entry, since envs have hard links to it.
"""

import contextlib
import gc
import hashlib
import json
import marshal
import os
import struct
import sys
import sysconfig
import warnings
import zlib
from importlib.util import MAGIC_NUMBER
from typing import Iterable, Iterator, Optional, Tuple

NEVER_IMPORTED = ("test", "tests", "idle_test", "__pycache__")
OWN_TO_ONE_ENV = "_gpuenv_"  # the hook's modules, which hold the env's variables
COMPILER = MAGIC_NUMBER + sys.version.encode()
START = MAGIC_NUMBER + (bytes(4) if sys.version_info >= (3, 7) else b"")  # then come the source's time and size
HEADER_SIZE = len(START) + 8
ENDING = ".{}.pyc".format(sys.implementation.cache_tag)
BINARY = getattr(os, "O_BINARY", 0)


class Compiler:
    """Links each module's bytecode from the store, and compiles what isn't there."""

    def __init__(self, library: str, store: str) -> None:
        self.library, self.store = library, store
        self.umask = os.umask(0)
        os.umask(self.umask)
        self.can_link = False
        with contextlib.suppress(OSError):
            self.can_link = os.stat(store).st_dev == os.stat(library).st_dev

    def provide(self, module: str) -> None:
        """`module` is a path from the library's folder."""
        path = self.library + os.sep + module
        folder, _, name = path.rpartition(os.sep)
        target = folder + os.sep + "__pycache__" + os.sep + name[:-3] + ENDING
        source, status = read(path)
        header = START + struct.pack("<II", int(status.st_mtime) & 0xFFFFFFFF, len(source) & 0xFFFFFFFF)
        with contextlib.suppress(FileNotFoundError):
            if read(target, HEADER_SIZE)[0] == header:  # it came with its package
                return
            os.unlink(target)

        mode = (status.st_mode | 0o200) & 0o644 & ~self.umask
        key = hashlib.sha256(b"\0".join((COMPILER, os.fsencode(module), source))).hexdigest()[:32]
        entry = self.store + os.sep + key if self.store and not name.startswith(OWN_TO_ONE_ENV) else ""
        stored, stored_mode = intact(entry, key) or (b"", 0)
        body = stored[HEADER_SIZE:] or compiled(source, module, key)
        fits = stored[:HEADER_SIZE] == header and stored_mode & mode == mode
        with contextlib.suppress(OSError):  # the store is full or was just cleaned, or its disk has no hard links
            if entry and not fits and (self.can_link or not stored):
                write(entry, header + body, mode)
            if entry and self.can_link:
                link(entry, target)
                if read(target, HEADER_SIZE)[0] == header:  # or another build has just put its own there
                    return
        os.makedirs(os.path.dirname(target), exist_ok=True)
        write(target, header + body, mode)


def compiled(source: bytes, module: str, key: str) -> bytes:
    code = marshal.dumps(compile(source, module, "exec", dont_inherit=True))
    return code + checksum(code, key)


def checksum(code: bytes, key: str) -> bytes:
    return struct.pack("<I", zlib.crc32(code, int(key[:8], 16)))


def intact(entry: str, key: str) -> Optional[Tuple[bytes, int]]:
    """The entry's content and permissions, unless it is missing, or was cut short or changed through an env."""
    try:
        content, status = read(entry)
    except OSError:
        return None
    whole = len(content) > HEADER_SIZE + 4 and content[-4:] == checksum(content[HEADER_SIZE:-4], key)
    return (content, status.st_mode) if whole else None


def read(path: str, size: int = 0) -> Tuple[bytes, os.stat_result]:
    """A file's content, or its start, and its status. `open` would take twice as long."""
    descriptor = os.open(path, os.O_RDONLY | BINARY)
    try:
        status = os.fstat(descriptor)
        return os.read(descriptor, size or status.st_size), status
    finally:
        os.close(descriptor)


def write(path: str, content: bytes, mode: int) -> None:
    partial = "{}.{}".format(path, int.from_bytes(os.urandom(3), "big"))  # as Python names its own
    descriptor = os.open(partial, os.O_WRONLY | os.O_CREAT | os.O_EXCL | BINARY, mode)
    try:
        with open(descriptor, "wb") as file:
            file.write(content)
        os.replace(partial, path)
    except OSError:
        os.unlink(partial)
        raise


def link(entry: str, target: str) -> None:
    try:
        os.link(entry, target)
    except FileNotFoundError:
        os.makedirs(os.path.dirname(target), exist_ok=True)
        os.link(entry, target)


def modules_in(library: str) -> Iterator[str]:
    for folder, folders, names in os.walk(library):
        start = (folder + os.sep)[len(library) + 1 :]
        # TensorFlow has API modules named test; other folders of that name are test suites.
        folders[:] = [name for name in folders if name not in NEVER_IMPORTED or (name == "test" and "_api" in start)]
        yield from (start + name for name in names if name.endswith(".py"))


def provide_all(library: str, store: str, modules: Iterable[str]) -> None:
    compiler = Compiler(library, store)
    for module in modules:
        with contextlib.suppress(Exception):  # what this Python can't read or compile is left for import to report
            compiler.provide(module)


def main(store: str, share: str, shares: str, listing: str = "") -> None:
    gc.disable()
    warnings.simplefilter("ignore")
    library = os.path.dirname(sysconfig.get_path("purelib"))
    if listing:
        paths = json.loads(read(listing)[0].decode())
        modules = iter([os.path.relpath(os.path.join(sys.prefix, path), library) for path in paths])
    else:
        modules = modules_in(library)
    provide_all(library, store, (each for each in modules if zlib.crc32(os.fsencode(each)) % int(shares) == int(share)))


if __name__ == "__main__":
    main(*sys.argv[1:])
