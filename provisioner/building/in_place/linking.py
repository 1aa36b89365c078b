"""Takes single packages out of an env and puts others in, with every step in a journal."""

from __future__ import annotations

import contextlib
import json
import os
import posixpath
import re
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from typing import Any

from provisioner.building import bytecode, windows_commands
from provisioner.decide.request import canonical_name
from provisioner.envs import integrity, overridden_needs, ownership
from provisioner.envs.drift import Package
from provisioner.envs.journal import Journal, files_below
from provisioner.envs.user_files import KEPT
from provisioner.errors import GpuenvError
from provisioner.model import WINDOWS, CondaPackage, Env, PipPackage, Source
from provisioner.packages import inventory
from provisioner.packages.conda import package_cache
from provisioner.packages.conda.tool import Conda
from provisioner.packages.inventory import CondaRecord, Distribution
from provisioner.packages.pypi.uv import Pip, python_of
from provisioner.system import files, process
from provisioner.system.log import Log

_HISTORY = "conda-meta/history"
_LEFT_BY_CONDA = ("conda-meta/conda-meta.lock", "conda-meta/mamba.lock", ".messages.txt")  # when it is killed
_INFO = re.compile(r"site-packages/([^/-]+)[^/]*\.(?:dist|egg)-info(?:/|$)")


class StagingLog(Log):
    """A log whose `uv pip install` for an env can be sent to another folder, with commands that still start its Python.

    There the files can be listed before the env gets any, and a build that fails leaves nothing in the env.
    """

    _staging: tuple[str, str] | None = None  # the option that marks such a command, and the one to add

    @contextlib.contextmanager
    def staging(self, python: Path, folder: Path) -> Iterator[None]:
        self._staging = f"--python={python}", f"--prefix={folder}"
        try:
            yield
        finally:
            self._staging = None

    def run(
        self, command: Sequence[str | Path], *, env: Mapping[str, str], quiet: bool = False, **options: Any
    ) -> process.Result:
        if self._staging and "install" in command and self._staging[0] in command:
            command = [*command, self._staging[1]]
        return super().run(command, env=env, quiet=quiet, **options)


class Linker:
    """Changes the packages of one env. Paths are from the env's folder, with forward slashes."""

    def __init__(self, env: Env, journal: Journal, log: StagingLog, python: str) -> None:
        """`python` is the env's version of it once it is changed, such as "3.8". The tools must run through `log`."""
        self.renamed: list[Path] = []  # the user's files whose places a package took
        self._env, self._journal, self._log, self._python = env, journal, log, python
        self._site = "Lib/site-packages" if env.stack.platform == WINDOWS else f"lib/python{python}/site-packages"
        self._stage = journal.folder / "new"
        self._prefix, self._root = Path(env.prefix), files.long_path(Path(env.prefix))
        self._modules: list[str] = []  # the new ones

    def take_out(self, from_conda: Collection[str] = (), from_pip: Collection[str] = ()) -> None:
        """Take out the conda packages and the Python packages with these names. A file that another has too stays."""
        if not from_conda and not from_pip:
            return
        records, distributions = inventory.conda_records(self._prefix), inventory.distributions(self._prefix)
        of_conda = {info: record for record in records for info in record.infos}
        going: list[Package] = [each for each in records if canonical_name(each.name) in from_conda]
        going += [each for each in distributions if each.name in from_pip]
        paths = {path for each in going for path in self._files_of(each)}
        # Where pip's version replaces conda's, conda's record stays, as it does after `pip install`.
        replaced = [of_conda[e.info] for e in going if isinstance(e, Distribution) and e.info in of_conda]
        replaced += [each for each in records if canonical_name(each.name) in from_pip and each.infos]
        paths |= {file.path for record in replaced for file in record.files if "site-packages/" in file.path}
        staying: list[Package] = [each for each in records if each not in going and each not in replaced]
        staying += [each for each in distributions if each.name not in from_pip and each.info not in of_conda]
        paths -= {file.path for each in staying for file in each.files}
        for link in (each for each in going if each.listed_in.suffix == ".egg-link"):
            self._forget_linked_project(link.listed_in)
        self._journal.take_out(self._inside((*paths, *self._bytecode_of(paths))))

    def link_conda(self, conda: Conda, packages: Sequence[CondaPackage]) -> None:
        """Have conda link these packages, which are in its cache, in place of any Python packages that they hold."""
        if not packages:
            return
        expected = [path for package in packages for path in self._conda_paths(package)]
        self.take_out(from_pip=_python_names(expected))
        self._make_way(expected)
        self._journal.back_up([_HISTORY, ownership.UNLISTED, *_LEFT_BY_CONDA])
        history = (self._root / _HISTORY).read_bytes()
        has_scripts = any("-post-link." in path for path in expected)
        known = set(ownership.survey(self._prefix).users) if has_scripts else set()
        try:
            conda.link(self._prefix, package_cache.in_link_order(packages), offline=True)
        finally:
            if has_scripts:
                self._journal.note_new(made := ownership.unlisted(self._prefix, known))
                ownership.claim(self._prefix, made)
        # `link` starts the history anew, with two lines of its own.
        files.write(
            self._root / _HISTORY, history + b"".join((self._root / _HISTORY).read_bytes().splitlines(True)[2:])
        )
        windows_commands.mend_commands(self._prefix)

    def link_pip(self, pip: Pip, packages: Sequence[PipPackage], folder: Path | None = None) -> None:
        """Install these packages from the index or `folder`, in place of other versions. An sdist may need wheels."""
        wheels = [package for package in packages if package.filename.endswith(".whl")]
        stack = self._env.stack
        for some in filter(None, (wheels, [package for package in packages if package not in wheels])):
            with self._staged():
                pip.install(self._prefix, stack, some, folder)
                if damaged := integrity.damaged_wheels(self._stage, some):
                    self._log.say(f"The cache's copy of {', '.join(damaged)} was changed; fetching it again")
                    pip.forget(damaged)
                    pip.install(self._prefix, stack, some, folder, again=damaged)
                    integrity.trust_wheels(self._stage, [package for package in some if package.name in damaged])

    def link_sources(self, pip: Pip, sources: Sequence[Source]) -> None:
        """Install these folders, files and repositories, whose needs are there already."""
        for source in sources:
            with self._staged():
                pip.install_sources(self._prefix, self._env.stack, [source])

    @contextlib.contextmanager
    def _staged(self) -> Iterator[None]:
        """Have uv install beside the env during the block, and then move the packages in."""
        with self._log.staging(python_of(self._prefix, self._env.stack), self._stage):
            yield
        self.take_out(from_pip={each.name for each in inventory.distributions(self._stage)})
        stage = files.long_path(self._stage)
        paths = [path for path in files_below(stage) if path != ".lock"]
        self._make_way(paths)
        for path in paths:
            (self._root / path).parent.mkdir(parents=True, exist_ok=True)
            files.rename(stage / path, self._root / path)
        files.delete_tree(stage)

    def override_needs(self) -> None:
        """Write the stack's overrides into the metadata of the packages that ask for something else."""
        amended = overridden_needs.amended_files(self._prefix, self._env.stack)
        self._journal.back_up(amended)
        for path, content in amended.items():
            files.write(self._root / path, content)

    def compile(self) -> None:
        """Byte-compile the new modules, so that their first import is quick from a read-only folder too."""
        if self._modules and self._env.stack.python:
            python = python_of(self._prefix, self._env.stack)
            bytecode.compile_modules(python, self._log, self._modules, self._journal.folder / "modules.json")

    def _forget_linked_project(self, link: Path) -> None:
        """Take the folder that an old `pip install -e` linked off Python's path."""
        if (listing := link.with_name("easy-install.pth")).exists():
            self._journal.back_up([listing.relative_to(self._prefix).as_posix()])
            folder, lines = link.read_bytes().splitlines()[:1], listing.read_bytes().splitlines(keepends=True)
            files.write(listing, b"".join(line for line in lines if line.rstrip() not in folder))

    def _make_way(self, paths: Sequence[str]) -> None:
        """Empty the paths that new packages will fill. A file of the user's that is there gets a name beside it."""
        for path in sorted(set(paths) - set(self._inside(paths))):
            raise self._in_the_way(posixpath.dirname(path))
        for folder in sorted(ownership.folders_above(paths)):
            if os.path.lexists(self._root / folder) and not (self._root / folder).is_dir():
                raise self._in_the_way(folder)
        taken = [path for path in paths if os.path.lexists(self._root / path)]
        users = set(ownership.survey(self._prefix).users) if taken else set()
        for path in taken:
            if ownership.is_folder(self._root / path):
                raise self._in_the_way(path)
            if users & {path, *ownership.folders_above([path])}:
                self._keep_beside(path)
        modules = [path for path in paths if path.endswith(".py") and "site-packages/" in path]
        tag = f"cpython-{self._python.replace('.', '')}"
        compiled = (re.sub(r"([^/]+)\.py$", rf"__pycache__/\1.{tag}.pyc", path) for path in modules)
        self._journal.take_out((*paths, *compiled))
        self._modules += modules

    def _keep_beside(self, path: str) -> None:
        place = path + KEPT
        while os.path.lexists(self._root / place):
            place += KEPT
        self._journal.take_out([place])
        shutil.copy2(self._root / path, self._root / place, follow_symlinks=False)
        self.renamed.append(self._prefix / place)

    def _in_the_way(self, path: str) -> GpuenvError:
        message = f"A new package has to put its files at {self._prefix / path}, where something else is."
        return GpuenvError("file-in-the-way", message, "Move or rename that, then run the same command again.")

    def _inside(self, paths: Iterable[str]) -> list[str]:
        """Keep the paths that no `..`, link or junction leads out of the env."""
        paths, real = list(paths), os.path.realpath(self._prefix)
        folders = {posixpath.dirname(path) for path in paths}
        inside = {each for each in folders if Path(os.path.realpath(self._prefix / each)).is_relative_to(real)}
        return [path for path in paths if posixpath.dirname(path) in inside and ".." not in path.split("/")]

    def _files_of(self, package: Package) -> Iterator[str]:
        yield from (file.path for file in package.files)
        if isinstance(package, CondaRecord):
            yield package.listed_in.relative_to(self._prefix).as_posix()
        else:
            yield from (package.info, *files_below(self._root, package.info))

    def _bytecode_of(self, paths: Collection[str]) -> Iterator[str]:
        for folder in {posixpath.dirname(path) for path in paths if path.endswith(".py")}:
            for cached in files_below(self._root, posixpath.join(folder, "__pycache__")):
                if posixpath.join(folder, posixpath.basename(cached).partition(".")[0] + ".py") in paths:
                    yield cached

    def _conda_paths(self, package: CondaPackage) -> Iterator[str]:
        """Yield the paths that linking a cached conda package fills."""
        info, windows = package_cache.folder_of(package) / "info", self._env.stack.platform == WINDOWS
        commands = "Scripts" if windows else "bin"
        yield f"conda-meta/{package.name}-{package.version}-{package.build}.json"
        try:
            listed = [entry["_path"] for entry in json.loads((info / "paths.json").read_bytes())["paths"]]
        except FileNotFoundError:  # as in the oldest packages
            listed = (info / "files").read_text("utf-8").splitlines()
        for path in listed:
            top, _, rest = path.partition("/")
            yield {"site-packages": f"{self._site}/{rest}", "python-scripts": f"{commands}/{rest}"}.get(top, path)
        with contextlib.suppress(FileNotFoundError, KeyError, TypeError):
            for entry in json.loads((info / "link.json").read_bytes())["noarch"]["entry_points"]:
                name = entry.partition("=")[0].strip()
                yield from (f"{commands}/{name}{ending}" for ending in ((".exe", "-script.py") if windows else ("",)))


def _python_names(paths: Iterable[str]) -> set[str]:
    """The names of the Python packages whose .dist-info or .egg-info is among these paths."""
    return {canonical_name(found[1]) for path in paths if "-info" in path and (found := _INFO.search(path))}
