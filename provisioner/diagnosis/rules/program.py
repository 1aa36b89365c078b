"""The rules of diagnosis for a program, a model or a package that was made for another TensorFlow or Keras."""

from __future__ import annotations

from collections.abc import Iterator
from dataclasses import replace

from provisioner.decide.companions import has_keras_3, is_in
from provisioner.decide.request import canonical_name
from provisioner.diagnosis.cures import pip_install
from provisioner.diagnosis.evidence import Evidence
from provisioner.diagnosis.hypothesis import Hypothesis
from provisioner.diagnosis.wanted_env import wanted_env
from provisioner.model import Fix, Request, advice

_KERAS_2 = ("keras-2-wanted", "keras-2-imported", "keras-internals-imported", "old-optimizer-arguments")
_TENSORFLOW_1 = ("tensorflow-1-name", "estimator")


def other_keras(evidence: Evidence) -> Iterator[Hypothesis]:
    """Find code or a model for Keras 2 under Keras 3, or the other way round."""
    observed, catalog = evidence.observed, evidence.catalog
    pip = tuple(name for name in _companions(evidence, "companion-frame") if name != "tf-keras")
    if lines := observed.lines("keras-3-wanted"):
        fixes = wanted_env(evidence, Request(keras="3", pip=pip), None, "Build an env with Keras 3")
        yield Hypothesis("keras-mismatch", lines, "It is for Keras 3, and this is Keras 2.", fixes=fixes)
    elif lines := observed.lines(*_KERAS_2):
        capped = _within_caps(evidence, *_KERAS_2)
        release = capped or [each for each in catalog.releases if not has_keras_3(each, catalog)][-1]
        detail = f"It is for the Keras 2 that came with TensorFlow up to {release}."
        request = Request(tensorflow=release, keras="2", pip=pip)
        fixes = wanted_env(evidence, request, release, "Build an env with Keras 2")
        yield Hypothesis("keras-mismatch", lines, detail, fixes=(*(() if capped else _add_keras_2(evidence)), *fixes))


def _add_keras_2(evidence: Evidence) -> tuple[Fix, ...]:
    """Suggest tf-keras for the env as it is. It must be of TensorFlow's release, or pip would replace TensorFlow."""
    release, keras_2 = _release(evidence), evidence.catalog.keras_2
    if not (release and has_keras_3(release, evidence.catalog)):
        return ()
    settings = " and ".join(f"{name}={value}" for name, value in keras_2.variables)
    packages = (spec.replace("{minor}", release) for spec in keras_2.pip)
    return (pip_install(f"If the code uses tf.keras, set {settings} before Python starts, and run", *packages),)


def tensorflow_1_code(evidence: Evidence) -> Iterator[Hypothesis]:
    """Find code that uses what a later TensorFlow took out."""
    if release := _within_caps(evidence, *_TENSORFLOW_1):
        request = Request(tensorflow=release, pip=_companions(evidence, "companion-frame"))
        # A log doesn't always name KNIME's nodes, and only the Keras nodes run such code.
        if evidence.observed.profiles == ("knime-tf2",):
            evidence = replace(evidence, observed=replace(evidence.observed, profiles=("knime-keras",)))
        fixes = wanted_env(evidence, request, release, "Build an env that runs it unchanged")
        yield Hypothesis("tensorflow-1-code", evidence.observed.lines(*_TENSORFLOW_1), fixes=fixes)


def companion_of_another_release(evidence: Evidence) -> Iterator[Hypothesis]:
    """Find a package that is tied to TensorFlow, and fails on this release of it."""
    for name in _companions(evidence, "companion-failed")[-1:]:
        tied, release = evidence.catalog.tied[name], _release(evidence)
        release = release if release and is_in(release, tied.tensorflow) else None
        version = release and (f"{release}.*" if tied.same_number else tied.newest.get(release))
        mend = pip_install(f"For TensorFlow {release}", f"{name}=={version}") if version else None
        request = Request(tensorflow=release, pip=(name,))
        fixes = advice(mend, *wanted_env(evidence, request, release, "Build an env in which the two suit each other"))
        lines = evidence.observed.lines("companion-failed")
        yield Hypothesis("companion-mismatch", lines, f"The package is {name}.", fixes=fixes)


def pandas_in_knime(evidence: Evidence) -> Iterator[Hypothesis]:
    """Find a pandas that has lost what KNIME's own code calls."""
    if (lines := evidence.observed.lines("pandas-2")) and evidence.observed.signs_of("knime", "knime-keras"):
        yield Hypothesis("pandas-mismatch", lines)


def _companions(evidence: Evidence, message: str) -> tuple[str, ...]:
    names = (canonical_name(sign.values[0].replace(" ", "-")) for sign in evidence.observed.signs_of(message))
    return tuple(dict.fromkeys(name for name in names if name in evidence.catalog.tied or name == "keras"))


def _within_caps(evidence: Evidence, *messages: str) -> str | None:
    """The last release that meets the caps of those of these messages that were found. None if none has a cap."""
    caps = {evidence.causes.messages[sign.name].cap for sign in evidence.observed.signs_of(*messages)}
    limit = ",".join(sorted(cap.removeprefix("tensorflow") for cap in caps if cap))
    return [release for release in evidence.catalog.releases if is_in(release, limit)][-1] if limit else None


def _release(evidence: Evidence) -> str | None:
    """The release that is installed, if the text leaves only one."""
    return evidence.builds[0].release if len(evidence.builds) == 1 else None
