"""Works out why a package doesn't import, and which change to the env would cure that."""

from __future__ import annotations

import re
import sys
from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path

from packaging.requirements import InvalidRequirement, Requirement
from packaging.version import InvalidVersion, Version

from provisioner.catalog.imports import ImportRules, PackageRule
from provisioner.catalog.load import load_catalog
from provisioner.decide.commands import create_fix, rebuild_fix
from provisioner.decide.companions import is_in
from provisioner.decide.request import TENSORFLOW_PACKAGES, package_name
from provisioner.diagnosis.verify.installed_packages import InstalledPackage
from provisioner.diagnosis.verify.installer import Installer
from provisioner.diagnosis.verify.run_imports import Attempt
from provisioner.diagnosis.verify.working_releases import works_on
from provisioner.model import Env, Fix, Request
from provisioner.packages.constraints import tied_limits
from provisioner.packages.overrides import layer_release
from provisioner.versions import minor_of, numbers

_MISSING_MODULE = re.compile(r"No module named '([\w.]+)'")
_MISSING_LIBRARY = re.compile(r"(([\w+.-]+?)\.so[.\d]*): cannot open shared object")
_OLD_CPP_LIBRARY = re.compile(r"libstdc\+\+\.so\.6: version .(GLIBCXX|CXXABI)_[\d.]+' not found")
_FOR_NUMPY_1 = re.compile(
    r"numpy\.core\.\w+ failed to import|numpy\.dtype size changed|removed in the NumPy 2\.0|_ARRAY_API not found"
)
_LACKING_MODULE = re.compile(r"(?:cannot import name '\w+' from|No module named|AttributeError: module) '(\w+)")
_WANTS_OTHER_TENSORFLOW = re.compile(
    r"(?i)(requires|needs|expects) TensorFlow( version)? *[<>=\d]|undefined symbol: _ZN\d*K?\d*(tensorflow|tsl|absl)"
)
_PART_OF_TENSORFLOW = ("tensorflow", "tensorflow_core", "tensorflow_estimator", "keras")
_PART_OF_PYTHON = {*sys.stdlib_module_names, "distutils", "imp", "cgi"}  # with those that later Pythons have lost
# The packages for modules that are often imported and not declared.
_PACKAGE_OF = {
    "importlib_resources": "importlib-resources",
    "pkg_resources": "setuptools<81",
    "tf_keras": "tf-keras=={minor}.*",
}


@dataclass(frozen=True)
class Cure:
    """Why a package fails, and what to do."""

    cause: str  # a sentence; empty if the error says all that is known
    fixes: tuple[Fix, ...]
    needs_other_tensorflow: bool = False


def is_tied(name: str) -> bool:
    """Whether each version of this package works with only some releases of TensorFlow."""
    return name == "keras" or name in load_catalog().tied


def missing_module(attempt: Attempt) -> str | None:
    """The top-level module that the import couldn't find, if that is why it failed."""
    found = _MISSING_MODULE.search(attempt.errors[-1])
    return found[1] if found and "." not in found[1] else None


class Cures:
    """Finds cures for the packages of one env."""

    def __init__(
        self,
        env: Env,
        installed: Mapping[str, InstalledPackage],
        rules: ImportRules,
        installer: Installer | None = None,
    ) -> None:
        self._env, self._installed, self._rules, self._installer = env, installed, rules, installer

    def of(self, attempt: Attempt) -> Cure:
        package, text = self._installed[attempt.name], "\n".join(attempt.errors)
        cure = (
            self._for_library(package, text)
            or self._for_cpp_library(package, text)
            or self._for_ended_package(package)
            or self._for_known_limit(attempt)
            or self._for_earlier_release(package)
            or self._for_numpy(text)
            or self._for_python(package, attempt)
            or self._for_missing_module(package, attempt)
            or self._for_tensorflow(package, text)
            or self._for_other_version(package, attempt)
        )
        fixes = cure.fixes
        removal = self._command("If you don't need it, remove it", "drop", attempt.name)
        if not any(fix.argv == removal.argv for fix in fixes):
            fixes += (removal,)
        if self._env.source:  # its packages must stay as its lock has them
            changes = [" ".join(fix.argv[3:]) for fix in fixes if fix.argv[1:2] == ("add",)][:1]
            words = f"add {changes[0]}" if changes else f"change or remove {attempt.name}"
            text = f"This env is from {self._env.source}. In the spec that this was made from, {words}, and lock again."
            fixes = (Fix("manual", text),)
        return Cure(cure.cause, fixes, cure.needs_other_tensorflow)

    def owners(self, attempt: Attempt) -> list[InstalledPackage]:
        """The packages that the traceback passes through, innermost first."""
        found: dict[str, InstalledPackage] = {}
        for file, _ in reversed(attempt.frames):
            path = Path(file).as_posix().partition("site-packages/")[2]
            found |= {each.name: each for each in self._installed.values() if path in each.paths}
        return list(found.values())

    def _suppliers(self, attempt: Attempt) -> list[InstalledPackage]:
        """The packages, other than TensorFlow, whose module lacks the name that the import wanted."""
        lacking = _LACKING_MODULE.search(attempt.errors[-1])
        files = {f"{lacking[1]}/__init__.py", f"{lacking[1]}.py"} if lacking else set()
        others = (each for each in self._installed.values() if each.name not in TENSORFLOW_PACKAGES)
        return [each for each in others if not files.isdisjoint(each.paths)]

    def _for_library(self, package: InstalledPackage, text: str) -> Cure | None:
        found = _MISSING_LIBRARY.search(text)
        if not found or found[2].startswith("libtensorflow"):
            return None
        fixes: list[Fix] = []
        if headless := self._rule(package).headless:
            fixes.append(self._command("If you need no windows, remove it", "drop", package.name))
            fixes.append(self._command("Then add its twin without them", "add", f"{headless}=={package.version}"))
        if supplies := self._rules.libraries.get(found[2]):
            text = "Add the library from conda"
            fixes.append(self._command(text, "add", "--conda", *supplies, alternative=bool(fixes)))
        else:
            fixes.append(Fix("outside", f"Install the system's package that holds {found[1]}."))
        return Cure(f"It needs the library {found[1]}, which this machine lacks.", tuple(fixes))

    def _for_cpp_library(self, package: InstalledPackage, text: str) -> Cure | None:
        """Cure a conda package that is built for a newer C++ library than the system's. pip's wheels need less."""
        if not (package.conda and _OLD_CPP_LIBRARY.search(text)):
            return None
        infos = (re.match(r"([^/-]+)-[^/]*\.(dist|egg)-info", path) for path in package.paths)
        pip_name = next((info[1] for info in infos if info), package.name)
        fixes = (
            self._command("Remove conda's build", "drop", package.name),
            self._command("Then add pip's", "add", pip_name),
        )
        return Cure("TensorFlow has loaded the system's libstdc++, which is too old for conda's build.", fixes)

    def _for_ended_package(self, package: InstalledPackage) -> Cure | None:
        """Cure a tied package of which no version works with this release."""
        catalog, release = load_catalog(), minor_of(self._env.stack.version_for_code or "")
        tied = catalog.tied.get(package.name)
        if not (tied and release) or package.from_source or is_in(release, tied.tensorflow):
            return None
        suited = [each for each in catalog.releases if is_in(each, tied.tensorflow)]
        by_distance = suited if numbers(release) < numbers(suited[0]) else suited[::-1]
        nearest = next(filter(self._suits_machine, by_distance), by_distance[0])
        fix = self._move("To keep it, move the env to one of those", nearest, package.name)
        cause = f"It has versions for TensorFlow {suited[0]} to {suited[-1]}, and none for {release}."
        return Cure(cause, (fix,), True)

    def _for_earlier_release(self, package: InstalledPackage) -> Cure | None:
        """Cure a tied package that was made for an earlier release, by naming the version for this one."""
        catalog, stack = load_catalog(), self._env.stack
        if not (tied := catalog.tied.get(package.name)) or not stack.tensorflow or package.from_source:
            return None
        release = minor_of((stack.tensorflow if tied.follows_build else stack.version_for_code) or "")
        fitting = release if tied.same_number else tied.newest.get(release)
        if not fitting or numbers(package.version)[:2] >= numbers(fitting)[:2]:
            return None
        spec = f"{package.name}=={fitting}{'.*' if tied.same_number else ''}"
        fix = self._command("Install the version that fits", "add", *self._spec(package, spec))
        return Cure(f"It is older than the version for TensorFlow {release}, which is {fitting}.", (fix,), True)

    def _for_known_limit(self, attempt: Attempt) -> Cure | None:
        """Cure a failure in a package whose version lies outside what is known to work with this TensorFlow."""
        stack = self._env.stack
        packages = (self._installed[attempt.name], *self.owners(attempt), *self._suppliers(attempt))
        involved = {each.name: each for each in packages}
        broken: dict[str, str] = {}
        for limit in (*tied_limits(replace(stack, conda=(), pip=(), as_of=None)), *stack.caps):
            if (each := involved.get(package_name(limit))) and not _allows(limit, each.version):
                broken.setdefault(each.name, limit)
        if not broken:
            return None
        listed = " and ".join(f"{name} {involved[name].version}" for name in broken)
        listed = "this version" if list(broken) == [attempt.name] else listed
        fixes = []
        for flags in ((), ("--conda",)):
            if limits := [limit for name, limit in broken.items() if involved[name].conda == bool(flags)]:
                fixes.append(self._command("Install a version that fits", "add", *flags, *limits))
        tied = any(map(is_tied, broken))
        return Cure(f"TensorFlow {stack.tensorflow} doesn't work with {listed}.", tuple(fixes), tied)

    def _for_numpy(self, text: str) -> Cure | None:
        """Cure a package that was written or compiled for numpy 1, in an env that has numpy 2."""
        numpy = self._installed.get("numpy")
        if not (numpy and numbers(numpy.version) >= (2,) and _FOR_NUMPY_1.search(text)):
            return None
        fix = self._command("Install numpy 1", "add", *self._spec(numpy, "numpy<2"))
        return Cure(f"It was made for numpy 1, and the env has {numpy.version}.", (fix,))

    def _for_python(self, package: InstalledPackage, attempt: Attempt) -> Cure | None:
        """Cure a package that wants a name which this Python's own library has lost, or doesn't have yet."""
        lacking = _LACKING_MODULE.search(attempt.errors[-1])
        if not lacking or lacking[1] not in _PART_OF_PYTHON:
            return None
        culprit, stack = (*self.owners(attempt), package)[0], self._env.stack
        fixes = [Fix("manual", "Build the env with a Python of that package's time, which --python chooses.")]
        if not culprit.from_source:
            other = self._spec(culprit, f"{culprit.name}!={culprit.version}")
            fixes = [self._command("Try another version", "add", *other), replace(fixes[0], alternative=True)]
        subject = "It" if culprit is package else f"It uses {culprit.name} {culprit.version}, which"
        return Cure(f"{subject} is written for another Python than {stack.python}.", tuple(fixes))

    def _for_missing_module(self, package: InstalledPackage, attempt: Attempt) -> Cure | None:
        module, stack = missing_module(attempt), self._env.stack
        if module is None or module == "tensorflow":
            return None
        if module == package.module:
            fixes = (Fix("first", "If you have moved its project's folder, move it back."),) * package.from_source
            return Cure("Its files aren't where it was installed.", (*fixes, rebuild_fix(self._env)))
        if module == "tf_keras" and numbers(stack.tensorflow or "") < (2, 14):  # there is none for those releases
            return self._other_tensorflow(package, newer=True)
        if spec := _PACKAGE_OF.get(module):
            fix = self._command("Add it", "add", spec.format(minor=minor_of(stack.tensorflow or "")))
        else:  # the index's package of the same name may be a stranger's
            command = self._command("", "add", "PACKAGE").argv
            fix = Fix("manual", f"Add the package that holds {module}", command, stack.platform)
        return Cure(f"It imports {module}, which isn't installed.", (fix,))

    def _for_tensorflow(self, package: InstalledPackage, text: str) -> Cure | None:
        lacking = _LACKING_MODULE.search(text)
        if not (_WANTS_OTHER_TENSORFLOW.search(text) or (lacking and lacking[1] in _PART_OF_TENSORFLOW)):
            return None
        if self._env.stack.tensorflow is None:
            return Cure("It needs TensorFlow, and this env has none.", ())
        if "tensorflow.contrib" in text or "no attribute 'contrib'" in text:
            if layer_release(self._env.stack):
                return Cure("It needs a part of tf.contrib that the compatibility mode lacks.", (), True)
            fix = self._move("Move the env to it", "1.15", package.name)
            return Cure(f"It needs TensorFlow 1, and this env has {self._env.stack.tensorflow}.", (fix,), True)
        newer = re.search(r"(?i)TensorFlow(?: version)? *>= *(\d+\.\d+)", text)
        return self._other_tensorflow(package, newer=bool(newer), release=newer[1] if newer else None)

    def _other_tensorflow(self, package: InstalledPackage, newer: bool, release: str | None = None) -> Cure:
        """Cure a package that is made for another release: a later one if `newer`, or else an unknown one."""
        fixes = []
        if not package.from_source:
            other = _older(package) if newer else f"{package.name}!={package.version}"
            text = "Try an older version" if newer else "Try another version, from this TensorFlow's time"
            fixes.append(self._command(text, "add", *self._spec(package, other)))
        move = self._move("Move the env to the TensorFlow that it needs", release or "VERSION", package.name)
        fixes.append(replace(move, kind=move.kind if release else "manual", alternative=bool(fixes)))
        return Cure(f"It is made for another TensorFlow than {self._env.stack.version_for_code}.", tuple(fixes), True)

    def _for_other_version(self, package: InstalledPackage, attempt: Attempt) -> Cure:
        """Suggest an older version of the package that has dropped a name, or else of the one that failed."""
        if attempt.hung:
            return Cure("", (Fix("manual", "If it is only slow, set GPUENV_VERIFY_TIMEOUT to more seconds."),))
        held = {*TENSORFLOW_PACKAGES, *map(package_name, self._env.stack.caps)}
        free = [each for each in self.owners(attempt) if each.name not in held]
        culprit = (*self._suppliers(attempt), *free, package)[0]
        if culprit.from_source:
            return Cure("", (Fix("manual", f"Mend the code of {culprit.name}, or use another version of it."),))
        cause = "" if culprit is package else f"The fault shows in {culprit.name} {culprit.version}, which it uses."
        return Cure(cause, (self._command("Try an older version", "add", *self._spec(culprit, _older(culprit))),))

    def _rule(self, package: InstalledPackage) -> PackageRule:
        return self._rules.packages.get(package.name, PackageRule())

    def _spec(self, package: InstalledPackage, spec: str) -> tuple[str, ...]:
        return ("--conda", spec) if package.conda else (spec,)

    def _suits_machine(self, release: str) -> bool:
        return works_on(release, self._env.machine, load_catalog())

    def _move(self, text: str, release: str, name: str) -> Fix:
        """Suggest another release for the package `name`. An env that isn't gpuenv's is left for a new one."""
        if self._installer is None:
            return self._command(text, "update", "--tf", release)
        cpu = release in load_catalog().releases and not self._suits_machine(release)
        request, machine = Request(tensorflow=release, pip=(name,), cpu=cpu), self._env.machine
        where = ", on the CPU since it can't use this card" if request.cpu else ""
        return create_fix(f"Build an env with the TensorFlow that it needs{where}", request, machine.platform)

    def _command(self, text: str, command: str, *words: str, alternative: bool = False) -> Fix:
        argv: tuple[str, ...] = ("gpuenv", command, self._env.prefix, *words)
        if self._installer and command == "drop":
            argv = self._installer.remove(*words, conda=self._installed[words[0]].conda)
        elif self._installer:
            argv = self._installer.install(*(word for word in words if word != "--conda"), conda="--conda" in words)
        return Fix("run", text, argv, self._env.stack.platform, alternative=alternative)


def _older(package: InstalledPackage) -> str:
    """A limit to the releases before the package's own. A mere patch less would seldom help."""
    release = minor_of(package.version)
    return f"{package.name}<{release if any(numbers(release)) else package.version}"


def _allows(limit: str, version: str) -> bool:
    try:
        return Requirement(limit).specifier.contains(Version(version), prereleases=True)
    except (InvalidRequirement, InvalidVersion):
        return True
