"""A log may hold many runs. This leaves out the faults that a later one got past, and states how the last ended."""

from __future__ import annotations

from dataclasses import replace

from provisioner.catalog.causes import Causes
from provisioner.diagnosis.observation import Load, Observation
from provisioner.versions import numbers

_NO_GPU = ("libraries-skipped", "init-failed", "gpu-none", "no-device")
# What keeps TensorFlow from starting on the GPU. A log that later shows it started has got past these.
_OF_THE_START = {
    *("libraries-skipped", "driver-mismatch", "driver-insufficient", "no-avx", "illegal-instruction", "msvc"),
    *("dll-failed", "dll-not-started", "glibc", "cpu-build"),
}
_OF_THE_DRIVER = {  # a run that names the card has got past these
    *("init-failed", "no-device", "no-kernel-module", "no-libcuda", "stub-driver", "stub-answer", "driver-mismatch"),
    *("kernel-version", "libcuda-version"),
}
_OF_THE_IMPORT = {"protobuf", "protobuf-4", "numpy", "numpy-2", "libstdcxx"}
_AFTER_THE_IMPORT = ("card", "gpu-created", "libraries-skipped", "init-failed")
_LASTING = {"card", "card-named", "knime", "knime-keras", "tensorflow", "windows", "linux", "wsl"}


def latest_run(seen: Observation, causes: Causes) -> Observation:
    """With `registered` and `loads`."""
    if seen.seen("knime", "knime-keras"):  # a program's log is in order; a post may end with the release that works
        seen = _past(seen, set(causes.messages) - _LASTING, _upgraded(seen, causes) - 1)
    # A post may show a run that works beside the one that it is about, so only a later fault replaces the driver's.
    skipped = _last(seen, "libraries-skipped")
    card_found = max((sign.at for sign in seen.seen("card") if sign.at < skipped), default=-1)
    seen = _past(seen, _OF_THE_DRIVER, card_found)
    imported = _last(seen, *_AFTER_THE_IMPORT)
    if seen.seen("in-the-import") and _last(seen, "last-words", *_OF_THE_IMPORT) < imported:
        seen = _past(seen, {*_OF_THE_IMPORT, "last-words"}, imported)
    registered, since = _registered(seen)
    seen = _past(seen, _OF_THE_START, since)
    return replace(seen, registered=registered, loads=_loads(seen, since, card_found))


def _last(seen: Observation, *names: str) -> int:
    return max((sign.at for sign in seen.seen(*names)), default=-1)


def _past(seen: Observation, names: set[str], place: int) -> Observation:
    return replace(seen, signs=tuple(sign for sign in seen.signs if sign.at > place or sign.name not in names))


def _upgraded(seen: Observation, causes: Causes) -> int:
    """The place of the last line that the release of the lines before it can't have printed; 0 if there is none."""
    place, first, last = 0, numbers("0"), numbers("99")
    for sign in seen.signs:
        message = causes.messages[sign.name]
        since, until = numbers(message.since or "0"), numbers(message.until or "99")
        first, last = max(first, since), min(last, until)
        if first > last:
            place, first, last = sign.at, since, until
    return place


def _registered(seen: Observation) -> tuple[int | None, int]:
    """How many GPUs TensorFlow had in the end; and if it had any, where it said so."""
    said = seen.seen("gpu-created", "gpu-count", *_NO_GPU)
    if not said:
        return 0 if seen.seen("empty-list") and seen.seen("cpu-features", "onednn") else None, -1
    last = said[-1]
    word = last.values[0].lower() if last.name == "gpu-count" else str(last.name == "gpu-created").lower()
    count = int(word) if word.isdecimal() else int(word == "true")
    if count and word == "true" and last.name == "gpu-count" and seen.seen("cpu-build", *_NO_GPU):
        count = 0  # PyTorch says the same words, and older releases count the CPU's stand-in for XLA
    return count, last.at if count else -1


def _loads(seen: Observation, since: int, card_found: int) -> tuple[Load, ...]:
    latest = {sign.values[0].lower(): sign for sign in seen.seen("opened", "not-opened")}
    loads = ((Load(sign.values[0], sign.name == "opened", sign.line), sign.at) for sign in latest.values())
    return tuple(
        load for load, at in loads if load.loaded or at > max(since, card_found if load.name == "cuda" else -1)
    )
