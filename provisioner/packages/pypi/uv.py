"""Resolves and installs the pip part, with uv."""

from __future__ import annotations

import os
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from pathlib import Path
from urllib.parse import urlsplit

from provisioner.catalog.load import all_tested_pins
from provisioner.decide.request import package_name
from provisioner.errors import GpuenvError
from provisioner.model import WINDOWS, PipPackage, Stack, Variables
from provisioner.packages import constraints
from provisioner.packages.pypi import indexes, pip_config
from provisioner.packages.tool_errors import as_unsolvable, tool_failure
from provisioner.packages.unsolvable import Unsolvable
from provisioner.system import parallel, process
from provisioner.system.download import Network, sha256_of, size_of
from provisioner.system.folders import private_cache, scratch
from provisioner.system.log import Log
from provisioner.system.redact import with_escaped_login, without_credentials
from provisioner.versions import numbers

_NEEDS_SOURCE = re.compile(r"Wheels are required for `([\w.-]+)`|([\w.-]+?)[=<>]\S* (?:has|have) no usable wheels")
_OWN_INDEX_HINT = (
    "A lock names no hosts. If its spec named an index or a folder, "
    "set PIP_EXTRA_INDEX_URL to that address or PIP_FIND_LINKS to that folder."
)


def python_of(prefix: Path, stack: Stack) -> Path:
    """The path of the Python in a conda env."""
    return prefix / ("python.exe" if stack.platform == WINDOWS else "bin/python")


class Pip:
    """Chooses, fetches and installs pip packages by running uv with the user's settings."""

    def __init__(self, log: Log, network: Network, settings: Variables = ()) -> None:
        """`settings` are pip's, by their names in pip.conf. They outrank the user's own."""
        import uv

        self.log = log
        self.settings = settings
        self._uv = uv.find_uv_bin()
        self._environment = pip_config.uv_environment(os.environ, network, settings)
        if any(without_credentials(value) != value for key, value in self._environment.items() if key[:3] == "UV_"):
            private_cache("uv")  # uv notes each file's address there, with any token
        self._network = network
        self._index = pip_config.index_options(os.environ, settings)

    def resolve(self, stack: Stack, preferred: Mapping[str, str]) -> dict[PipPackage, str]:
        """Choose the stack's pip packages, and return each with its address.

        A `preferred` version is kept wherever it fits.
        A package that the settings' own index or folder has comes from there, whatever the public index has.
        """
        if not stack.pip:
            return {}
        narrowed: dict[str, list[str]] = {}
        own: dict[str, indexes.Files] = {}
        while True:
            try:
                found = self._resolve(stack, preferred, [each for lines in narrowed.values() for each in lines])
            except GpuenvError as error:
                if not isinstance(error, Unsolvable) or not narrowed:
                    raise
                has = "; ".join(f"{name} {', '.join(map(str, sorted(set(own[name].values()))))}" for name in narrowed)
                message = f"The spec's own index or folder has no version that fits. It has {has}."
                hint = (
                    "gpuenv takes no public package in its place. Ask for one of those versions, or add one there.\n"
                    "If it only holds copies of public packages, name it in PIP_EXTRA_INDEX_URL and not in the spec."
                )
                raise Unsolvable(f"{message}\n{error.message}", hint, "pip", error.packages) from None
            own = own | self._own_files(stack, {package.name for package in found})
            from_elsewhere = [each for each in found if each.name in own and each.filename not in own[each.name]]
            if not from_elsewhere:
                return found
            for each in from_elsewhere:
                first, last = min(own[each.name].values()).public, max(own[each.name].values()).public
                narrowed.setdefault(each.name, []).append(f"{each.name}>={first},<={last},!={each.version}")

    def _resolve(self, stack: Stack, preferred: Mapping[str, str], more_caps: Sequence[str]) -> dict[PipPackage, str]:
        """Run uv's resolver.

        Wheels come first: an old Python gets the last version that has one, not a newer one to compile.
        """
        from provisioner.packages.pypi import pylock  # it is slow to import, and an env that is built doesn't need it

        from_source: set[str] = set()
        with scratch() as folder:
            _write_lines(folder / "wanted.txt", stack.pip)
            _write_lines(folder / "caps.txt", (*stack.caps, *more_caps))
            _write_lines(folder / "excluded.txt", constraints.other_tensorflows(stack) if stack.tensorflow else ())
            _write_lines(folder / "pins.txt", (f"{name}=={version}" for name, version in preferred.items()))
            compile_ = ["compile", "--quiet", *self._target(stack), "--excludes", "excluded.txt"]
            while True:
                sources = ["--only-binary=:all:", *(f"--no-binary={name}" for name in sorted(from_source))]
                result = self._run([*compile_, *sources, "wanted.txt", "-c", "caps.txt", "-o", "pins.txt"], folder)
                needed = {first or second for first, second in _NEEDS_SOURCE.findall(result.stderr)} - from_source
                if result.ok or not needed:
                    break
                from_source |= needed
            if not result.ok:
                error = tool_failure("choose the pip packages", result.stderr, result.tail(12), str(self.log.path))
                raise as_unsolvable(error, "pip", result.stderr, map(package_name, stack.pip))
            result = self._run([*compile_, *sources, "pins.txt", "--no-deps", "-o", "pylock.toml"], folder)
            self._check(result, "choose the pip packages")
            found = pylock.files((folder / "pylock.toml").read_text(encoding="utf-8"), stack)
            return dict(_hashed(package, place, folder) for package, place in found.items())

    def locate(self, stack: Stack, packages: Sequence[PipPackage]) -> dict[PipPackage, str]:
        """Where the user's index has exactly these files. An address has the index's password, if it needs one."""
        from provisioner.packages.pypi import pylock

        if not packages:
            return {}
        with scratch() as folder:
            _write_lines(folder / "pins.txt", (f"{package.name}=={package.version}" for package in packages))
            sources = [f"--no-binary={each.name}" for each in packages if not each.filename.endswith(".whl")]
            command = [
                "compile",
                "--quiet",
                *self._target(stack),
                "--only-binary=:all:",
                *sources,
                "--no-deps",
                "pins.txt",
            ]
            self._check_locked(self._run([*command, "-o", "pylock.toml"], folder), "find the pip packages")
            places = pylock.places((folder / "pylock.toml").read_text(encoding="utf-8"))
            if absent := [package.filename for package in packages if package.filename not in places]:
                hint = f"Use the index that the lock was made with, or lock again with --upgrade.\n{_OWN_INDEX_HINT}"
                raise GpuenvError("not-found", f"The package index doesn't have {', '.join(absent)}.", hint)
            urls = dict(_hashed(package, places[package.filename], folder) for package in packages)
        return {package: pip_config.with_login(url, self._environment) for package, url in urls.items()}

    def network(self, url: str) -> Network:
        """How to fetch that address as uv would."""
        return pip_config.network_for(url, self._environment, self._network)

    def prefetch(self, stack: Stack, packages: Sequence[PipPackage]) -> None:
        """Download and unpack the wheels into uv's cache, which needs no env yet."""
        if wheels := [package for package in packages if package.filename.endswith(".whl")]:
            with scratch() as folder:
                target = [*self._target(stack), "--target", str(folder / "unused")]
                self._check_locked(self._install(wheels, target, folder), "download the pip packages")

    def cached_size(self, stack: Stack, packages: Sequence[PipPackage]) -> int | None:
        """What the wheels take when unpacked, if uv's cache has them all."""
        wheels = [package for package in packages if package.filename.endswith(".whl")]
        with scratch() as folder:
            target = [*self._target(stack), "--offline", "--target", str(folder / "unused")]
            if self._install(wheels, target, folder).ok:
                return sum(file.lstat().st_size for file in folder.rglob("*"))
        return None

    def download_size(self, stack: Stack, packages: Sequence[PipPackage]) -> int | None:
        """The sum of the files' sizes, if the index tells them."""
        urls = self.locate(stack, packages).values()
        sizes = parallel.run([partial(size_of, url, self.network(url)) for url in urls])
        return None if None in sizes else sum(filter(None, sizes))

    def install(
        self,
        prefix: Path,
        stack: Stack,
        packages: Sequence[PipPackage],
        wheels: Path | None = None,
        again: Sequence[str] = (),
    ) -> None:
        """Install exactly these files, from the index or else from the folder `wheels`. `again` forces some anew."""
        into = [f"--python={python_of(prefix, stack)}", *(f"--reinstall-package={name}" for name in again)]
        with scratch() as folder:
            if packages:
                offline = ["--no-index", "--offline", "--find-links", str(wheels)] if wheels else []
                # The few sdists are built with the env's own setuptools, which the lock covers.
                result = self._install(packages, [*into, "--no-build-isolation", *offline], folder)
                if not result.ok and not wheels and any(not each.filename.endswith(".whl") for each in packages):
                    result = self._install(packages, into, folder)
                (self._check if wheels else self._check_locked)(result, "install the pip packages")

    def forget(self, names: Sequence[str]) -> None:
        """Take these packages out of uv's cache."""
        if names:
            result = self.log.run([self._uv, "cache", "clean", "--", *names], env=self._environment)
            self._check(result, "clear damaged packages from the cache")

    def _install(self, packages: Sequence[PipPackage], options: Sequence[str | Path], folder: Path) -> process.Result:
        _write_lines(folder / "requirements.txt", (f"{p.name}=={p.version} --hash=sha256:{p.sha256}" for p in packages))
        return self._run(["install", "--no-deps", "--require-hashes", "-r", "requirements.txt", *options], folder)

    def _target(self, stack: Stack) -> list[str]:
        """uv's options for the stack's Python and platform."""
        glibc = "2_17" if numbers(stack.glibc or "2.17") < (2, 27) else "2_28"
        platform = "x86_64-pc-windows-msvc" if stack.platform == WINDOWS else f"x86_64-manylinux_{glibc}"
        # With no patch number, uv would take a package for "3.8.1 or later" to be too new.
        return ["--python", sys.executable, "--python-version", f"{stack.python}.99", "--python-platform", platform]

    def _run(self, arguments: Sequence[str | Path], folder: Path) -> process.Result:
        index = [option for option in self._index if option not in arguments]
        as_named = "--offline" in arguments or self._order == pip_config.index_order(self._environment)
        ordered = {} if as_named else {"UV_INDEX": " ".join(self._order)}
        return self.log.run([self._uv, "pip", *arguments, *index], env=self._environment | ordered, cwd=folder)

    @cached_property
    def _order(self) -> list[str]:
        """The indexes, private ones first: people name theirs as the main index as often as they name it an extra."""
        named = pip_config.index_order(self._environment)
        if self._index or sum(index.startswith(("http://", "https://")) for index in named) < 2:
            return named
        usual = pip_config.index_order(pip_config.uv_environment(os.environ, self._network))
        return indexes.private_first(named, usual[-1] if usual else None, self.network)

    def _own_files(self, stack: Stack, names: set[str]) -> dict[str, indexes.Files]:
        """What the settings' private indexes and folders have of these packages.

        TensorFlow's own needs are known to be public, and many an index holds an old copy of some.
        """
        given = {name: list(map(with_escaped_login, value.split())) for name, value in self.settings}
        has_default = self._environment.keys() & {"UV_DEFAULT_INDEX", "UV_INDEX_URL"}
        before_public = self._order[:-1] if has_default else self._order
        named = () if self._index else (*given.get("extra-index-url", ()), *given.get("index-url", ()))
        private, links = [index for index in named if index in before_public], given.get("find-links", [])
        if not private and not links:
            return {}
        public = set(map(package_name, all_tested_pins(stack.platform)))
        return indexes.offered(names - public, private, links, self.network)

    def _check_locked(self, result: process.Result, doing: str) -> None:
        """Raise if uv failed on a lock's packages.

        Every file is chosen by now, so one that isn't there, or is another, may be on an index that isn't named.
        """
        try:
            self._check(result, doing)
        except GpuenvError as error:
            if error.code == "unsolvable":
                quoted = error.message.partition("\n")[2]
                message = f"Couldn't {doing}: the package index doesn't have one that the lock names.\n{quoted}"
                raise GpuenvError("not-found", message, f"{_OWN_INDEX_HINT}\nThe full log is {self.log.path}") from None
            if error.code == "wrong-hash" and not self.settings:
                error.hint = f"{_OWN_INDEX_HINT}\n{error.hint}"
            raise

    def _check(self, result: process.Result, doing: str) -> None:
        if not result.ok:
            raise tool_failure(doing, result.stderr, result.tail(12), str(self.log.path))


def _write_lines(file: Path, lines: Iterable[str]) -> None:
    file.write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")


def _hashed(package: PipPackage, place: str, folder: Path) -> tuple[PipPackage, str]:
    """The package with its sha256, which is computed for a local file that has none, and the file's address."""
    from urllib.request import url2pathname

    url = place if "://" in place else (folder / place).resolve().as_uri()
    if package.sha256:
        return package, url
    if url.startswith("file:"):
        return replace(package, sha256=sha256_of(Path(url2pathname(urlsplit(url).path)))), url
    raise GpuenvError(
        "no-hash",
        f"The package index gives no sha256 for {package.filename}, so the download couldn't be checked.",
        "Use an index that does, or put the file in a folder and point PIP_FIND_LINKS at it.",
    )
