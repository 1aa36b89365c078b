"""Unpacks a conda package. A large one gets a process of its own, which runs this module with ARCHIVE and FOLDER."""

from __future__ import annotations

import contextlib
import os
import sys
import tarfile
from pathlib import Path
from typing import Any

_BUFFER = 1 << 20
_WORTH_THREADS = 4 << 20


def unpack(archive: Path, folder: Path) -> None:
    from conda_package_streaming import extract, package_streaming

    if archive.name.endswith(".tar.bz2") and archive.stat().st_size > _WORTH_THREADS:
        with contextlib.suppress(ImportError):  # it has no wheel for every Python
            import indexed_bzip2

            def open_tar(**options: Any) -> tarfile.TarFile:
                return package_streaming.TarfileNoSameOwner.open(**options, bufsize=_BUFFER, copybufsize=_BUFFER)  # type: ignore[no-any-return]

            with indexed_bzip2.open(os.fspath(archive), parallelization=min(os.cpu_count() or 1, 8)) as stream:
                extract.extract_stream(package_streaming.tar_generator(stream, open_tar), folder)
            return
    extract.extract(archive, folder)


if __name__ == "__main__":
    try:
        unpack(Path(sys.argv[1]), Path(sys.argv[2]))
    except Exception as error:
        sys.exit(f"{type(error).__name__}: {error}")
