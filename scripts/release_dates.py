"""Writes envspecs/frameworks/tensorflow/dates.yaml from the package index's upload times.

A release's date is the day before TensorFlow's next minor release. Until then, whoever published a package made it
work with that release. The file also gives the newest version that each tied package had on each of those days.
"""

from __future__ import annotations

import argparse
import contextlib
import textwrap
from collections.abc import Callable, Iterable, Mapping
from datetime import date, timedelta
from functools import partial

import requests
from packaging.utils import InvalidSdistFilename, InvalidWheelFilename, parse_sdist_filename, parse_wheel_filename
from packaging.version import Version

from provisioner.catalog.load import DATES, load_catalog
from provisioner.catalog.schema import Catalog, Tied
from provisioner.system.datafiles import ENVSPECS
from provisioner.versions import numbers

Uploads = Mapping[Version, date]  # the day on which each final version first appeared
HEADER = """# Written by scripts/release_dates.py from the package index's upload times.
# `dates` has the day before the next minor release, for each release but the newest.
# `newest` has each tied package's newest version on that day.
format: 1
"""


def read_uploads(index: str, package: str) -> Uploads:
    """Ask the index when each final version of the package appeared. Withdrawn files don't count."""
    accept = {"Accept": "application/vnd.pypi.simple.v1+json"}
    response = requests.get(f"{index.rstrip('/')}/{package}/", headers=accept, timeout=60)
    response.raise_for_status()
    found: dict[Version, date] = {}
    for file in response.json()["files"]:
        if not file.get("upload-time"):
            raise SystemExit(f"The index gives no upload time for {file['filename']}. Name another with --index.")
        name, day = file["filename"], date.fromisoformat(file["upload-time"][:10])
        with contextlib.suppress(InvalidWheelFilename, InvalidSdistFilename):
            version = (parse_wheel_filename(name) if name.endswith(".whl") else parse_sdist_filename(name))[1]
            if not version.is_prerelease and not file.get("yanked"):
                found[version] = min(day, found.get(version, day))
    return found


def release_dates(releases: Iterable[str], tensorflow: Uploads) -> dict[str, date]:
    """Give each release the day before a higher one next appeared. 2.0 came before 1.15, so it doesn't end 1.15."""
    first: dict[tuple[int, ...], date] = {}
    for version, day in tensorflow.items():
        first[version.release[:2]] = min(day, first.get(version.release[:2], day))
    dates = {}
    for release in releases:
        own = numbers(release)
        if later := [day for minor, day in first.items() if minor > own and day > first[own]]:
            dates[release] = min(later) - timedelta(days=1)
    return dates


def newest_versions(tied: Tied, uploads: Uploads, dates: Mapping[str, date]) -> dict[str, str]:
    """Give the package's newest version on each release's date, where it had one."""
    usable = {version: day for version, day in uploads.items() if not tied.below or version < Version(tied.below)}
    found = {}
    for release, last_day in dates.items():
        if release in tied.instead:
            found[release] = tied.instead[release]
        elif versions := [version for version, day in usable.items() if day <= last_day]:
            found[release] = str(max(versions))
    return found


def text(catalog: Catalog, uploads_of: Callable[[str], Uploads]) -> str:
    dates = release_dates(catalog.releases, uploads_of("tensorflow"))
    lines = [HEADER, "dates:", *(f"  {release}: {day}" for release, day in dates.items()), "", "newest:"]
    for name, tied in catalog.tied.items():
        if not tied.same_number:
            pairs = (
                f"{release}:~{version}" for release, version in newest_versions(tied, uploads_of(name), dates).items()
            )
            row = textwrap.fill(f"{{{', '.join(pairs)}}}", 120, initial_indent="    ", subsequent_indent="     ")
            lines += [f"  {name}:", row.replace("~", " ")]  # the ~ kept each pair on one line
    return "\n".join(lines) + "\n"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--index", required=True, help="the address of an index that gives upload times")
    uploads_of = partial(read_uploads, parser.parse_args().index)
    (ENVSPECS / DATES).write_text(text(load_catalog(), uploads_of), encoding="utf-8")


if __name__ == "__main__":
    main()
