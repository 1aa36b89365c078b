"""Leaves out the faults that a later run in the same log got past, and states how the last run ended."""

from __future__ import annotations

from dataclasses import replace

from provisioner.catalog.causes import Causes
from provisioner.diagnosis.observation import Load, Observation
from provisioner.versions import numbers

_NO_GPU = ("libraries-skipped", "init-failed", "gpu-none", "no-device")
# What keeps TensorFlow from starting on the GPU. A log that later shows it started has got past these.
_START_FAULTS = {
    *("libraries-skipped", "driver-mismatch", "driver-insufficient", "no-avx", "illegal-instruction", "msvc"),
    *("dll-failed", "dll-not-started", "glibc", "cpu-build"),
}
_DRIVER_FAULTS = {  # a run that names the card has got past these
    *("init-failed", "no-device", "no-kernel-module", "no-libcuda", "stub-driver", "stub-answer", "driver-mismatch"),
    *("kernel-version", "libcuda-version"),
}
_AFTER_THE_IMPORT = ("card", "gpu-created", "libraries-skipped", "init-failed")
_LASTING = {"card", "card-named", "knime", "knime-keras", "tensorflow", "windows", "linux", "wsl", "arm", "mac"}


def latest_run(observed: Observation, causes: Causes) -> Observation:
    """Drop the signs of faults that were later overcome, and fill in the observation's `registered` and `loads`."""
    # A program's log is in order; a post may end with the release that works.
    if observed.signs_of("knime", "knime-keras"):
        lasting = {sign.name for sign in observed.signs_of(*_LASTING)}
        observed = observed.dropping(*(set(causes.messages) - lasting), up_to=_upgraded(observed, causes) - 1)
    # A post may show a run that works beside the one that it is about, so only a later fault replaces the driver's.
    skipped = observed.last("libraries-skipped")
    card_found = max((sign.at for sign in observed.signs_of("card") if sign.at < skipped), default=-1)
    observed = observed.dropping(*_DRIVER_FAULTS, up_to=card_found)
    imported, stops = observed.last(*_AFTER_THE_IMPORT), set(causes.codes("import"))
    of_import = [name for name, message in causes.messages.items() if stops.intersection(message.means)]
    if observed.signs_of("in-the-import") and observed.last("last-words", *of_import) < imported:
        observed = observed.dropping("last-words", *of_import, up_to=imported)
    registered, since = _registered(observed)
    observed = observed.dropping(*_START_FAULTS, up_to=since)
    return replace(observed, registered=registered, loads=_loads(observed, since, card_found))


def _upgraded(observed: Observation, causes: Causes) -> int:
    """The position of the last line that the release of the lines before it can't have printed; 0 if there is none."""
    position, first, last = 0, numbers("0"), numbers("99")
    for sign in observed.signs:
        message = causes.messages[sign.name]
        since, until = numbers(message.since or "0"), numbers(message.until or "99")
        first, last = max(first, since), min(last, until)
        if first > last:
            position, first, last = sign.at, since, until
    return position


def _registered(observed: Observation) -> tuple[int | None, int]:
    """How many GPUs TensorFlow had in the end; and if it had any, where it said so."""
    said = observed.signs_of("gpu-created", "gpu-count", *_NO_GPU)
    if not said:
        return 0 if observed.signs_of("empty-list") and observed.signs_of("cpu-features", "onednn") else None, -1
    last = said[-1]
    word = last.values[0].lower() if last.name == "gpu-count" else str(last.name == "gpu-created").lower()
    count = int(word) if word.isdecimal() else int(word == "true")
    if count and word == "true" and last.name == "gpu-count" and observed.signs_of("cpu-build", *_NO_GPU):
        count = 0  # PyTorch says the same words, and older releases count the CPU's stand-in for XLA
    return count, last.at if count else -1


def _loads(observed: Observation, since: int, card_found: int) -> tuple[Load, ...]:
    latest = {sign.values[0].lower(): sign for sign in observed.signs_of("opened", "not-opened")}
    loads = ((Load(sign.values[0], sign.name == "opened", sign.line), sign.at) for sign in latest.values())
    return tuple(
        load for load, at in loads if load.loaded or at > max(since, card_found if load.name == "cuda" else -1)
    )
