"""Resolves and installs the pip part, with uv."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from datetime import date
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from provisioner.errors import GpuenvError
from provisioner.model import WINDOWS, PipPackage, Source, Stack, Variables
from provisioner.packages.pypi import pip_config, sources
from provisioner.packages.pypi.runner import Uv, exact_pin, target_options, write_lines
from provisioner.system import parallel, process
from provisioner.system.download import Network, size_of
from provisioner.system.folders import scratch
from provisioner.system.log import Log

if TYPE_CHECKING:  # these are slow to import, and an env that is built doesn't need them
    from provisioner.packages.pypi.compiler import PythonFor
    from provisioner.packages.pypi.resolution import Resolution

_OWN_INDEX_HINT = (
    "A lock names no hosts. If its spec named an index or a folder, "
    "set PIP_EXTRA_INDEX_URL to that address or PIP_FIND_LINKS to that folder."
)


def python_of(prefix: Path, stack: Stack) -> Path:
    """The path of the Python in a conda env."""
    return prefix / ("python.exe" if stack.platform == WINDOWS else "bin/python")


class Pip:
    """Chooses, fetches and installs pip packages by running uv with the user's settings."""

    def __init__(
        self, log: Log, network: Network, settings: Variables = (), python_for: PythonFor | None = None
    ) -> None:
        """`settings` are pip's, by their names in pip.conf. They outrank the user's own.

        `python_for` supplies the Python on which a source package tells its needs. Without it, gpuenv's own does.
        """
        self.log = log
        self.settings = settings
        self._uv = Uv(log, network, settings)
        self._python_for = python_for

    def choose(
        self, stack: Stack, preferred: Mapping[str, str], wheels_only: bool = False, afresh: bool = False
    ) -> Resolution:
        """Choose the stack's pip packages, and complete its sources.

        A `preferred` version is kept wherever it fits. `afresh` says that no env or lock has those versions yet,
        so that the stack's day may outrank some.
        A package that the settings' own index or folder has comes from there, whatever the public index has.
        """
        from provisioner.packages.pypi import resolution
        from provisioner.packages.pypi.compiler import Compiler

        if not stack.pip and not stack.sources:
            return resolution.Resolution()
        stack = replace(stack, sources=tuple(map(sources.without_login, stack.sources)))
        with scratch() as folder:
            return resolution.resolve(
                Compiler(self._uv, stack, folder, self._python_for), preferred, wheels_only, afresh
            )

    def resolve(self, stack: Stack, preferred: Mapping[str, str]) -> dict[PipPackage, str]:
        """Choose the stack's pip packages, and return each with its address."""
        return self.choose(stack, preferred).files

    def versions_as_of(self, stack: Stack, day: str, names: Iterable[str]) -> dict[str, str]:
        """The newest version that each of these packages had a wheel of on that day, within the stack's caps."""
        from provisioner.packages.pypi.compiler import Compiler, Terms

        terms = Terms((), stack.caps, day=date.fromisoformat(day))
        with scratch() as folder:
            wheels = [Compiler(self._uv, stack, folder, None).wheel(terms, name) for name in names]
        return {each.package.name: each.package.version for each in wheels if each and each.uploaded}

    def locate(self, stack: Stack, packages: Sequence[PipPackage]) -> dict[PipPackage, str]:
        """Where the user's index has exactly these files. An address has the index's password, if it needs one."""
        from provisioner.packages.pypi import pylock

        if not packages:
            return {}
        with scratch() as folder:
            pins = write_lines(folder / "pins.txt", (exact_pin(each.name, each.version) for each in packages))
            sdists = [f"--no-binary={each.name}" for each in packages if not each.filename.endswith(".whl")]
            command = ["compile", "--quiet", *target_options(stack), "--only-binary=:all:", *sdists, "--no-deps", pins]
            uv = self._uv.for_stack(stack)
            command += uv.for_exact_pins
            self._check_locked(uv.pip([*command, "-o", "pylock.toml"], folder), "find the pip packages")
            places = pylock.places((folder / "pylock.toml").read_text(encoding="utf-8"))
            if absent := [package.filename for package in packages if package.filename not in places]:
                hint = f"Use the index that the lock was made with, or lock again with --upgrade.\n{_OWN_INDEX_HINT}"
                raise GpuenvError("not-found", f"The package index doesn't have {', '.join(absent)}.", hint)
            urls = dict(pylock.hashed(pylock.File(each, places[each.filename]), folder) for each in packages)
        return {package: pip_config.with_login(url, uv.environment) for package, url in urls.items()}

    def network(self, url: str) -> Network:
        """How to fetch that address as uv would."""
        return self._uv.network(url)

    def prefetch(self, stack: Stack, packages: Sequence[PipPackage]) -> None:
        """Download and unpack the wheels into uv's cache, which needs no env yet."""
        if wheels := [package for package in packages if package.filename.endswith(".whl")]:
            with scratch() as folder:
                target = [*target_options(stack), "--target", str(folder / "unused")]
                # uv can download only by installing, which for a cached stack is a third of the whole build.
                trial = self._install(stack, wheels, [*target, "--dry-run"], folder)
                if trial.ok and "Would download" not in trial.stderr and "Would install" in trial.stderr:
                    return
                if trial.ok:
                    trial = self._install(stack, wheels, target, folder)
                self._check_locked(trial, "download the pip packages")

    def cached_size(self, stack: Stack, packages: Sequence[PipPackage]) -> int | None:
        """What the wheels take when unpacked, if uv's cache has them all."""
        wheels = [package for package in packages if package.filename.endswith(".whl")]
        with scratch() as folder:
            target = [*target_options(stack), "--offline", "--target", str(folder / "unused")]
            if self._install(stack, wheels, target, folder).ok:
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
        from provisioner.packages.pypi import builds, installation, malformed, uv_output

        if not packages:
            return
        python = python_of(prefix, stack)
        offline = ["--no-index", "--offline", "--find-links", str(wheels)] if wheels else []
        into = [f"--python={python}", *(f"--reinstall-package={name}" for name in again), *offline]
        check = partial(self._uv.check if wheels else self._check_locked, doing="install the pip packages")
        with scratch() as folder:
            # Most sdists build with the env's own setuptools, which the lock covers.
            result = self._install(stack, packages, [*into, "--no-build-isolation"], folder)
            if not builds.is_build_failure(self._uv, result):
                return check(result)
            sdists = [package for package in packages if not package.filename.endswith(".whl")]
            check(self._install(stack, [package for package in packages if package not in sdists], into, folder))
            for sdist in sdists:
                self.log.say(f"Building {sdist.name} {sdist.version} from its source")
                attempt = partial(self._install, stack, [sdist], into, folder)
                result = installation.build(self._uv, prefix, stack, attempt, folder, isolated_first=False)
                if uv_output.built_malformed(result.stderr):
                    url = (wheels / sdist.filename).as_uri() if wheels else self.locate(stack, [sdist])[sdist]
                    file = malformed.fetch_sdist(self._uv, sdist, url, folder)
                    result = installation.install_malformed(self._uv, python, prefix, stack, file, offline, folder)
                if builds.is_build_failure(self._uv, result):
                    raise builds.build_error(self._uv, stack, f"{sdist.name}=={sdist.version}", result, True)
                check(result)

    def install_sources(self, prefix: Path, stack: Stack, completed: Iterable[Source]) -> None:
        """Install folders, files and repositories from a solved stack. What they need must be there already."""
        from provisioner.packages.pypi.installation import install_source

        for source in completed:
            self.log.say(f"Installing {source.name} from {sources.path_of(source) or source.address}")
            sources.check_present(source)
            with scratch() as folder:
                install_source(self._uv, python_of(prefix, stack), prefix, stack, source, folder)

    def forget(self, names: Sequence[str]) -> None:
        """Take these packages out of uv's cache."""
        if names:
            result = self.log.run([self._uv.program, "cache", "clean", "--", *names], env=self._uv.environment)
            self._uv.check(result, "clear damaged packages from the cache")

    def _install(
        self,
        stack: Stack,
        packages: Sequence[PipPackage],
        options: Sequence[str],
        folder: Path,
        more: Sequence[str] = (),
    ) -> process.Result:
        lines = (f"{exact_pin(each.name, each.version)} --hash=sha256:{each.sha256}" for each in packages)
        wanted = write_lines(folder / "requirements.txt", lines)
        uv = self._uv if "--no-index" in options else self._uv.for_stack(stack)
        command = ["install", "--no-deps", "--require-hashes", "-r", wanted, *uv.for_exact_pins]
        return uv.pip([*command, *options, *more], folder)

    def _check_locked(self, result: process.Result, doing: str) -> None:
        """Raise if uv failed on a lock's packages.

        Every file is chosen by now, so one that isn't there, or is another, may be on an index that isn't named.
        """
        try:
            self._uv.check(result, doing)
        except GpuenvError as error:
            if error.code == "unsolvable":
                quoted = error.message.partition("\n")[2]
                message = f"Couldn't {doing}: the package index doesn't have one that the lock names.\n{quoted}"
                raise GpuenvError("not-found", message, f"{_OWN_INDEX_HINT}\nThe full log is {self.log.path}") from None
            if error.code == "wrong-hash" and not self.settings:
                error.hint = f"{_OWN_INDEX_HINT}\n{error.hint}"
            raise
