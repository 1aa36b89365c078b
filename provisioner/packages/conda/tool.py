"""Solves and links with conda, mamba or micromamba. The differences between them end here."""

from __future__ import annotations

import contextlib
import itertools
import json
import os
import re
import shutil
import threading
import time
import zlib
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from provisioner.decide.request import package_name
from provisioner.errors import GpuenvError
from provisioner.model import WINDOWS, CondaPackage, Stack
from provisioner.packages import inventory
from provisioner.packages.conda import condarc, handover, package_cache
from provisioner.packages.conda.index_cache import with_whole_indexes
from provisioner.packages.conda.locate import kind_of
from provisioner.packages.conda.reports import after_warnings, json_in, reported_settings
from provisioner.packages.constraints import condas_tensorflow
from provisioner.packages.tool_errors import as_unsolvable, tool_failure, unread_indexes
from provisioner.system import files, process
from provisioner.system.download import Network, download, is_served, is_silent
from provisioner.system.folders import (
    HOME_VARIABLE,
    cache_folder,
    package_folder,
    private_cache,
    scratch,
    settings_folder,
)
from provisioner.system.log import Log, Notice
from provisioner.system.redact import without_credentials

_ONLY_THE_TOOL_CAN = ("access-denied", "bad-address", "untrusted-certificate")  # it may have a login or a plug-in
_OUT_OF_REACH = (*_ONLY_THE_TOOL_CAN, "network", "not-found", "channel-not-allowed")
_NO_CHANNEL = "gpuenv-no-channel"
_NO_ROOM = 1 << 20
_ATTEMPTS = 3  # at a solve, each with the tool's own retries, which may come with no pause
# An env must outlive the cache.
_NO_SOFTLINKS = {
    f"{tool}_{key}": "false" for tool in ("CONDA", "MAMBA") for key in ("ALWAYS_SOFTLINK", "ALLOW_SOFTLINKS")
}


@dataclass(frozen=True)
class Solution:
    """The packages that a conda solve chose."""

    packages: tuple[CondaPackage, ...]
    for_python: frozenset[str]  # the names of those that pip would see as installed


class Conda:
    """One conda, mamba or micromamba program, with the user's settings."""

    def __init__(self, executable: Path, log: Log, channels: Iterable[str] = ()) -> None:
        """Ask the tool for its settings. Addresses among `channels` say where those channels are."""
        self.executable = executable
        self.log = log
        self.kind = kind_of(executable)
        self._variables: dict[str, str] = {}
        config = reported_settings(executable, self._environment(), log)
        self.settings = condarc.settings(config, channels)
        self._variables = handover.trust(self.kind, self.settings.network)
        self._stand_in: str | None = None  # the channel that is asked in conda-forge's place
        self._variables["CONDA_REMOTE_READ_TIMEOUT_SECS"] = str(self.settings.network.timeout)
        self._users_caches = [Path(folder) for folder in config.get("pkgs_dirs") or ()]
        # A setting that is marked #!final outranks the variables.
        self._must_softlink = any(config.get(key) is True for key in ("always_softlink", "allow_softlinks"))

    def url(self, package: CondaPackage) -> str:
        return f"{self.settings.address(package.channel)}/{package.subdir}/{package.filename}"

    def source(self, package: CondaPackage) -> str:
        """The address to download the package from, unless the settings forbid its channel."""
        self.settings.check_allowed(self.settings.address(package.channel))
        return self.url(package)

    def solve(self, stack: Stack, extra: Sequence[str] = ()) -> Solution:
        """Choose the conda packages for the stack and the `extra` specs.

        The solve depends on the stack alone, not on this machine: the rules have judged the driver.
        """
        for attempt in range(1, _ATTEMPTS):
            try:
                return self._solve(stack, extra)
            except GpuenvError as error:
                if attempt == 1 and error.code in _OUT_OF_REACH and self._find_stand_in(stack):
                    continue
                if error.code != "network":
                    raise
                self.log.say(f"{error.message.splitlines()[0]} Trying again.")
                time.sleep(self.settings.network.backoff * 3**attempt)
        return self._solve(stack, extra)

    def _find_stand_in(self, stack: Stack) -> bool:
        """If conda-forge is out of reach, look among the given channels for a mirror whose name doesn't say so.

        A mirror has Python and pip, which a lab's own channel hardly does.
        """
        others = [name for name in self.settings.given if name != "conda-forge"]
        usual = self.settings.address("conda-forge")
        index = f"{usual}/{stack.platform}/repodata.json"
        if not others or (self.settings.allows(usual) and is_served(index, self.settings.network)):
            return False
        for name in others:
            with contextlib.suppress(GpuenvError):
                self._solve(replace(stack, channels=(name,), conda=("python", "pip")), ())
                self.log.say(Notice(f"conda-forge can't be used at {usual}, so the channel {name} takes its place."))
                self._stand_in = name
                return True
        return False

    def _solve(self, stack: Stack, extra: Sequence[str]) -> Solution:
        if self._stand_in:
            names = (self._stand_in if name == "conda-forge" else name for name in stack.channels)
            stack = replace(stack, channels=tuple(dict.fromkeys(names)))
        addresses = self.settings.members(*stack.channels)
        for address in addresses:
            self.settings.check_allowed(address)
        # mamba caches an index under the channel's name, so it would go on using that of an earlier mirror.
        source = zlib.crc32(" ".join(addresses).encode())
        virtual = {
            "CONDA_OVERRIDE_CUDA": f"{stack.cuda.partition('.')[0]}.99" if stack.cuda else "",
            # conda-forge builds its later TensorFlows only for processors with AVX2, as their rows say.
            "CONDA_OVERRIDE_ARCHSPEC": "x86_64_v3" if condas_tensorflow(stack) else "x86_64",
        }
        if stack.platform == WINDOWS:
            virtual["CONDA_OVERRIDE_WIN"] = "10"
        else:
            virtual |= {"CONDA_OVERRIDE_GLIBC": stack.glibc or "2.17", "CONDA_OVERRIDE_LINUX": "3.10"}
        with scratch() as folder:
            command = [str(self.executable), "create", "--dry-run", "--json", "--yes", "--prefix", str(folder / "env")]
            channels, variables = self._channels(stack, folder)
            command += ["--no-default-packages"] if self.kind == "conda" else []
            command += ["--no-pin", "--platform", stack.platform, *channels, *stack.conda, *extra]
            # conda gives addresses and hashes only for what isn't in its cache, so this one holds only indexes.
            # The tool notes each one's address there, with any token.
            indexes = (private_cache("solve") or folder) / f"{self.kind}-{source:08x}"
            if os.name == "nt" and not str(indexes).isascii():
                # mamba's own parser can't open an index there, and takes the channel to be empty. libsolv's can.
                variables["MAMBA_EXPERIMENTAL_REPODATA_PARSING"] = "false"
            env = self._environment(virtual | variables | {"CONDA_PKGS_DIRS": str(indexes)})
            answer = with_whole_indexes(partial(self._dry_run, command, env, folder, stack), indexes, self.log)
        records = self._records(answer["actions"])
        return Solution(
            tuple(sorted((self._package(record, stack) for record in records), key=lambda package: package.name)),
            frozenset(
                r["name"] for r in records if any(re.match(r"python\b(?![_-])", d) for d in r.get("depends") or ())
            ),
        )

    def cache(
        self,
        package: CondaPackage,
        on_size: Callable[[int], None] = lambda size: None,
        cancelled: threading.Event | None = None,
    ) -> bool:
        """Download and unpack a package into the cache. Returns False if `link` must have the tool fetch it."""
        try:
            package_cache.fetch(package, self.source(package), self.settings.network, self.log, on_size, cancelled)
        except GpuenvError as error:
            if error.code not in _ONLY_THE_TOOL_CAN:
                raise
            self.log.note(f"{error.message} Leaving it to {self.kind}.")
            return False
        return True

    def link(self, prefix: Path, packages: Sequence[CondaPackage], offline: bool = False) -> None:
        """Install exactly these files, in this order, into an empty env."""
        # R's reticulate finds conda by the env's first `create` line.
        began = f"==> {time.strftime('%Y-%m-%d %H:%M:%S')} <==\n# cmd: {self.executable} create --prefix {prefix}\n"
        files.write(prefix / "conda-meta/history", began)
        if not offline:
            self._fetch([package for package in packages if not package_cache.is_ready(package)])
        with scratch() as folder:
            # A package in the cache needs no password, and the tool would copy one into conda-meta.
            urls = {package: without_credentials(self.url(package)) for package in packages}
            options = ["--offline", *([] if self.kind == "conda" else ["--no-pyc"])]
            result = self._install(prefix, urls, options, package_folder(), folder)
        absent = [p.name for p in packages if not inventory.has_conda_record(prefix, p.name, p.version, p.build)]
        if not result.ok or absent:
            lines = [*result.tail(10)] if not result.ok else [f"It left out {', '.join(absent)}."]
            raise tool_failure("install the conda packages", result.stdout + result.stderr, lines, str(self.log.path))
        if self._must_softlink:
            _copy_in_softlinked(prefix)

    def _fetch(self, packages: Sequence[CondaPackage]) -> None:
        """Have the tool download into a private cache, since it records each address with its token."""
        if not packages:
            return
        with scratch() as folder:
            files.write(folder / "env/conda-meta/history", "")
            urls = {package: self.source(package) for package in packages}
            result = self._install(folder / "env", urls, ["--download-only"], folder / "pkgs", folder)
            for package, url in urls.items():
                found = (cache.glob(f"**/{package.filename}") for cache in (folder / "pkgs", *self._users_caches))
                archive = next(itertools.chain.from_iterable(found), None)
                if not result.ok or archive is None:
                    output, lines = result.stdout + result.stderr, result.tail(10)
                    raise tool_failure("download the conda packages", output, lines, str(self.log.path))
                with package_cache.locked(package):
                    download(archive.as_uri(), package_folder() / package.filename, package.sha256, Network())
                package_cache.fetch(package, url, self.settings.network, self.log)

    def _install(
        self, prefix: Path, urls: Mapping[CondaPackage, str], options: Sequence[str], cache: Path, folder: Path
    ) -> process.Result:
        explicit = folder / "explicit.txt"
        lines = [f"{url}#{package.sha256}" for package, url in urls.items()]
        explicit.write_text("\n".join(["@EXPLICIT", *lines, ""]), encoding="utf-8")
        command = [str(self.executable), "install", "--yes", "--quiet", f"--prefix={prefix}", f"--file={explicit}"]
        # An explicit list needs no channel, and conda checks any against its allow-list and Anaconda's terms.
        command += ["--override-channels", f"--channel={_NO_CHANNEL}", *options]
        # Nothing is solved, so the tool needn't ask the driver or Windows for their versions, which can fail.
        variables = {"CONDA_PKGS_DIRS": str(cache), "CONDA_OVERRIDE_CUDA": "99", "CONDA_OVERRIDE_WIN": "10"}
        variables |= self._handed_over({_NO_CHANNEL: ()}, urls.values(), folder)
        return self.log.run(command, env=self._environment(variables), cwd=folder)

    def _dry_run(self, command: list[str], env: dict[str, str], folder: Path, stack: Stack) -> dict[str, Any]:
        """Run the solve once. Return the tool's JSON answer, or raise an error that names the cause."""
        doing, network, log = "choose the conda packages", self.settings.network, str(self.log.path)
        places = self.settings.members(*stack.channels)
        indexes = [f"{address}/{stack.platform}/repodata.json" for address in places]
        result = self.log.run(
            [*command, *([] if self.kind == "conda" else ["--log-level=warning"])],
            env=env,
            cwd=folder,
            quiet=True,
            timeout=network.timeout,  # mamba's own limit on a stall can't be set, and comes to eight minutes
            worth_waiting=lambda: not any(is_silent(index, network) for index in indexes),
        )
        if result.timed_out:
            raise tool_failure(doing, "timed out", indexes, log)
        answer = json_in(result.stdout)
        solved = result.ok and "actions" in answer
        if not solved and shutil.disk_usage(folder).free < _NO_ROOM:  # mamba saves empty indexes, and blames them
            files.delete_tree(Path(env["CONDA_PKGS_DIRS"]))
            raise tool_failure(doing, "no space left", [str(cache_folder())], log)
        for line in unread_indexes(result.stderr):
            error = tool_failure(doing, line, [line], log)
            # A channel may lack a platform, which a server tells with 404 or 403. The last, conda-forge, lacks none.
            lacking = error.code in ("not-found", "access-denied") or "[file:" in line
            needed = error.code == "access-denied" or without_credentials(indexes[-1]) in without_credentials(line)
            if not lacking or (needed and not solved):
                raise error
        if solved:
            return answer
        asked = [package_name(spec) for spec in stack.conda]
        logged = [entry.get("message", "") for entry in answer.get("log_history") or () if isinstance(entry, dict)]
        if answer.get("solver_problems"):  # these may say only "unsupported request"; mamba's log says why
            told = "\n".join([after_warnings(result.stderr), *(text for text in logged if "not solve" in text)])
            reasons = [line for line in told.splitlines() if line[:1] == " "]
            reasons = reasons or answer["solver_problems"]
            error = tool_failure(doing, "solver_problems", reasons[:15], log)
            raise as_unsolvable(error, "conda", "\n".join(reasons), asked)
        said = [line for line in str(answer.get("message", "")).splitlines() if line.strip()]
        rest = replace(result, stderr=after_warnings(result.stderr)).tail(8)
        lines = said[:15] or logged[-8:] or rest or [f"{self.kind} ended with the status {result.status}."]
        causes = (str(answer.get(key, "")) for key in ("exception_name", "caused_by"))
        error = tool_failure(doing, "\n".join([after_warnings(result.stderr), *lines, *causes]), lines, log)
        raise as_unsolvable(error, "conda", "\n".join(said or lines), asked)

    def _records(self, actions: Any) -> list[Any]:
        """The full record of each package in a solve.

        conda leaves out the details of a package that is in one of the user's pkgs_dirs. They are there.
        """
        if self.kind != "conda":
            return list(actions["LINK"])
        fetched = {record["name"]: record for record in actions.get("FETCH", ())}
        return [fetched.get(link["name"]) or self._cached_record(link) for link in actions["LINK"]]

    def _cached_record(self, link: Any) -> Any:
        for cache in self._users_caches:
            with contextlib.suppress(OSError, ValueError, KeyError):
                record = json.loads((cache / link["dist_name"] / "info/repodata_record.json").read_bytes())
                return {**record, "url": f"{link['base_url']}/{link['platform']}/{record['fn']}"}
        raise GpuenvError(
            "tool-failed",
            f"conda's cache has {link['dist_name']}, but not the record of where it came from.",
            "Run `conda clean --all`, then the same command again.",
        )

    def _channels(self, stack: Stack, folder: Path) -> tuple[list[str], dict[str, str]]:
        """The options and the variables that name the stack's channels. An address with a secret is in neither."""
        named: dict[str, tuple[str, ...]] = {}
        words: list[str] = []
        for name in stack.channels:
            members = self.settings.members(name)
            if name == "local" or (self.kind == "conda" and name not in self.settings.addresses):
                words.append(name)
            elif self.kind == "conda" and not _needs_its_name(name, members, stack):
                words += members  # conda would read its deny-list with a name's new meaning
            else:
                named[name] = members
                words.append(name)
        options = ["--override-channels", *(f"--channel={word}" for word in words)]
        return options, self._handed_over(named, self.settings.members(*stack.channels), folder)

    def _handed_over(self, channels: Mapping[str, Sequence[str]], urls: Iterable[str], folder: Path) -> dict[str, str]:
        if self.kind == "conda":
            return handover.settings_file(channels, {}, folder) | handover.token_logins(urls, folder)
        return handover.settings_file(channels, self.settings.network.proxies, folder)

    def _package(self, record: Any, stack: Stack) -> CondaPackage:
        address, subdir, _ = record["url"].rsplit("/", 2)
        if not record.get("sha256"):
            raise GpuenvError(
                "no-hash",
                f"The channel gives no sha256 for {record['fn']}, so the download couldn't be checked.",
                "Ask for a newer version of that package, or have the channel indexed again.",
            )
        return CondaPackage(
            name=record["name"],
            version=record["version"],
            build=record["build"],
            channel=self.settings.name_of(address, stack.channels),
            subdir=subdir,
            filename=record["fn"],
            sha256=record["sha256"],
            size=record.get("size") or 0,
        )

    def _environment(self, extra: dict[str, str] | None = None) -> dict[str, str]:
        inherited = {key: value for key, value in os.environ.items() if key not in ("PYTHONHOME", "PYTHONPATH")}
        inherited.pop("MAMBA_PKGS_DIRS", None)
        inherited.pop("CONDA_SOFTLINK", None)  # conda refuses a setting under both of its names
        return {
            HOME_VARIABLE: str(settings_folder()),
            **inherited,
            "NO_COLOR": "1",
            "CONDA_NOTIFY_OUTDATED_CONDA": "false",
            **_NO_SOFTLINKS,
            **self._variables,
            **(extra or {}),
        }


def _needs_its_name(name: str, members: Sequence[str], stack: Stack) -> bool:
    """Whether a channel's address can't stand for it on a command line: it holds a secret, or a spec names it."""
    secret = any(without_credentials(address) != address for address in members)
    return secret or any(spec.startswith(f"{name}::") for spec in stack.conda)


def _copy_in_softlinked(prefix: Path) -> None:
    """Replace each symbolic link into the package cache with the file itself."""
    cache = package_folder().resolve()
    for link in [path for path in prefix.rglob("*") if path.is_symlink()]:
        source = link.parent / link.readlink()
        if source.parent.resolve().is_relative_to(cache):
            files.delete_file(link)
            shutil.copy2(source, link)
