"""Finds a card's compute capability from its name, as people type it or as a tool prints it."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterable
from dataclasses import dataclass
from typing import TYPE_CHECKING

from provisioner.errors import GpuenvError, bad_input
from provisioner.model import Capability, Gpu

if TYPE_CHECKING:
    from provisioner.catalog.schema import CardNames

_LONGEST = 200
_HOW = (
    "give its compute capability, such as --gpu 8.6. "
    "On that machine, `gpuenv detect` or `nvidia-smi --query-gpu=name,compute_cap --format=csv` shows both."
)
# Parts of a name that never change the capability: memory, form factor, MIG slice, vGPU profile, board maker.
_PACKAGING = re.compile(
    r"\bmig\b.*|\(r\)|\(tm\)|\b\d{1,3} ?(?:gb?|gib|go)\b|\b\d{3,6} ?mi?b\b|-\d{1,3}[abcq]$|sxm\d?|hbm\de?|\bg?ddr\dx?\b"
    r"|\bpg\d{3}-\d{3}\b|\brev\b.*"
    r"|\b(?:nvl|cnx|mac|ls|ac|oc|fe|lhr|oem|dgxs|fhhl|grid|asus|evga|gigabyte|msi|palit|pny|zotac)\b"
)
_LAPTOP = re.compile("laptop|mobile|notebook")
_FILLER = re.compile(
    "nvidia|corporation|laptop|mobile|notebook|desktop|embedded|graphicscard|gpu|withmaxqdesign|maxq|pcie"
    "|generation|edition|founders|collectors|workstation|server|active|lovelace|litehashrate|refresh"
)
_SERIES = re.compile("geforce|quadro|tesla|gtx|gts|gt|rtx|pro|ada|blackwell|pascal")  # people leave these out
_TIMES = re.compile(r"(?i)([1-9]\d?) ?[x\u00d7*] ?(.+)|(.+?)(?: \(?[x\u00d7] ?|(?<=\d)[x\u00d7])([1-9]\d?)\)?")
_CAPABILITY = re.compile(
    r"(?:(?:sm|cc|compute|capability|cap)[ _:=-]*){0,2}"
    r"(?:(\d{1,2})[.,](\d)|(?<=\D)(\d{1,2})(\d)[af]?|(\d)(\d))(?: ?\+ ?ptx| gpu)?"
)


@dataclass(frozen=True)
class Card:
    name: str
    capability: Capability
    model: str  # "3080ti"
    series: frozenset[str]  # {"geforce", "rtx"}


@dataclass(frozen=True)
class CardTable:
    cards: tuple[Card, ...]
    capabilities: frozenset[Capability]


def build_card_table(names: CardNames) -> CardTable:
    """Prepare the content of gpus.yaml for look-ups."""
    cards = []
    for capability, families in names.cards.items():
        for family, models in families.items():
            for model in models:
                name = f"{family} {model}"
                cards.append(Card(name, _capability(capability), *_split(name)))
    return CardTable(tuple(cards), frozenset(map(_capability, [*names.cards, *names.other_capabilities])))


def counted(text: str) -> list[str]:
    """The name once for each card, where the text may give their number: "8xH100", "2 x RTX 3090", "A100 (x4)"."""
    times = _TIMES.fullmatch(" ".join(text[:_LONGEST].split()))
    return [times[2] or times[3]] * int(times[1] or times[4]) if times else [text]


def parse_gpu(text: str, known: CardTable) -> Gpu:
    """Find the card that a user means by `text`, a name or a capability. An unknown or ambiguous one is refused."""
    typed = _plain(text).strip("\"'\u201c\u201d\u2018\u2019 ")
    if match := _CAPABILITY.fullmatch(typed):
        capability = Capability(*(int(part) for part in match.groups() if part))
        if capability not in known.capabilities and capability.major <= max(known.capabilities).major:
            raise bad_input(
                "unknown-gpu",
                f"No NVIDIA card has compute capability {capability}. (A CUDA version is a different number.)",
                f"Give the card's name, or one of {', '.join(map(str, sorted({c.capability for c in known.cards})))}.",
            )
        return Gpu(f"compute capability {capability} GPU", capability)
    cut = typed.endswith("...")
    found = _beginning_with(typed, known) if cut else _named(typed, known)
    if agreed := _agreed(found):
        return Gpu(text.strip() if cut else found[0].name, agreed)
    raise _ambiguous(text, found, known) if found else _unknown(text, known)


def capability_of(name: str, known: CardTable) -> Capability | None:
    """Look up the capability of a card that a tool names, perhaps cut short with "...".

    Returns None unless all of the cards that match agree.
    """
    name = _plain(name)
    if name.endswith("..."):
        return _agreed(_beginning_with(name, known))
    model, series = _split(name)
    exact = [card for card in known.cards if (card.model, card.series) == (model, series)]
    return _agreed(exact or _named(name, known))


def _capability(text: str) -> Capability:
    return Capability(*map(int, text.split(".")))


def _plain(text: str) -> str:
    text = re.sub("[\u00ae\u2122]", " ", text[:_LONGEST])
    return " ".join(unicodedata.normalize("NFKC", text).casefold().split())


def _split(name: str) -> tuple[str, frozenset[str]]:
    letters = _FILLER.sub("", re.sub(r"[\W_]", "", _PACKAGING.sub(" ", name.lower().replace("_", " "))))
    return _SERIES.sub("", letters), frozenset(_SERIES.findall(letters))


def _named(name: str, known: CardTable) -> list[Card]:
    model, series = _split(name)
    models = {model, re.sub(r"(?<=\d{4})s$", "super", model)}
    if _LAPTOP.search(name):
        models.add(f"{model}m")  # a laptop's GTX 960 is a 960M, which has another chip
    same = [card for card in known.cards if card.model in models]
    # Failing the series as given, allow for the usual slips: "Tesla A100", "Quadro RTX A4000", "GTX 3080".
    return (
        [card for card in same if series <= card.series]
        or [card for card in same if series - {"tesla", "quadro"} <= card.series and "geforce" not in card.series]
        or [card for card in same if series <= {"geforce", "gtx", "rtx"} and _is_recent_geforce(card)]
    )


def _is_recent_geforce(card: Card) -> bool:
    return "geforce" in card.series and card.capability.major >= 6


def _words(name: str) -> str:
    return re.sub(r"[\W_]+", " ", name.lower()).removeprefix("nvidia ")


def _beginning_with(cut: str, known: CardTable) -> list[Card]:
    stem = _words(cut.removesuffix("..."))
    spelled = [(f"{_words(card.name).strip()} ", card) for card in known.cards]
    longer = [card for words, card in spelled if words.startswith(stem)]
    if longer:
        return longer
    # The cut fell in a part that the table leaves out, as in "A100 80G...".
    whole = [(words, card) for words, card in spelled if stem.startswith(words)]
    longest = max((len(words) for words, _ in whole), default=0)
    return [card for words, card in whole if len(words) == longest]


def _agreed(cards: Iterable[Card]) -> Capability | None:
    capabilities = {card.capability for card in cards}
    return capabilities.pop() if len(capabilities) == 1 else None


def _ambiguous(text: str, found: list[Card], known: CardTable) -> GpuenvError:
    model, series = _split(_plain(text))
    if model.isalpha():  # a family, such as TITAN
        found = [card for card in known.cards if card.model.startswith(model) and series <= card.series]
    listed = ", ".join(f"{card.name} ({card.capability})" for card in found[:12]) + (", ..." * (len(found) > 12))
    one_name = len({card.name for card in found}) == 1
    return bad_input(
        "ambiguous-gpu",
        f"{text.strip()[:_LONGEST]!r} fits cards of different compute capabilities: {listed}.",
        f"That name was sold with different chips, so {_HOW}" if one_name else f"Give the card's full name, or {_HOW}",
    )


def _unknown(text: str, known: CardTable) -> GpuenvError:
    import difflib

    typed, shown = _plain(text), repr(text.strip()[:_LONGEST])
    if re.search(r"\b(amd|radeon|rx ?\d+|intel|iris|arc|apple)\b", typed):
        return bad_input(
            "unknown-gpu",
            f"{shown} is not an NVIDIA card, and CUDA runs only on those.",
            "Name the machine's NVIDIA card, or give --gpu none if it has none.",
        )
    model, series = _split(typed)

    def likeness(card: Card) -> float:
        return difflib.SequenceMatcher(None, model, card.model).ratio() + 0.1 * len(series & card.series)

    nearest = sorted(known.cards, key=lambda card: (likeness(card), card.capability), reverse=True)[:4]
    names = ", ".join(dict.fromkeys(card.name for card in nearest if likeness(card) >= 0.6))
    return bad_input(
        "unknown-gpu",
        f"gpuenv knows no card called {shown}." + (f" Similar names: {names}." if names else ""),
        f"Check the name, or {_HOW}",
    )
