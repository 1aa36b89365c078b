"""Finds the known messages in a block of text, each with a line that is safe to print."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cache

from provisioner.catalog.causes import Form, Message
from provisioner.diagnosis.observation import Sign
from provisioner.system.redact import without_credentials

MAX_VALUES = 40  # different values of one message that are kept
_LIBRARY = r"((?:lib)?(?:cu|nvcu)[a-z_]{2,30}(?:64_\d{1,3}\.dll|\.dll|\.so(?:\.\d{1,3}){0,3}))"
_NOT_LITERAL = re.compile(r"\{lib\}|(?:\\.|\[(?:\\.|[^\]])*\])\??|[^()]\?")
_LETTERS = bytes(byte if 97 <= byte <= 122 else 32 for byte in range(256))
_RECORD = re.compile(r"\d{4}-\d\d-\d\d \d\d:\d\d:\d\d[.,]\d{1,6}:? |[IWEF]\d{4} \d\d:\d\d:[\d.]{2,20} {1,4}\d{1,9} ")
_SECRET = re.compile(
    r"(?i)((?:token|secret|passw(?:or)?d|pwd|credentials?|(?:api|access|private)[_-]?key)\w{0,20}['\"]?\]? ?[=:] ?"
    r"|--(?:token|password) |\b(?:bearer|authorization: \w{1,12}) )(?:'[^']*'|\"[^\"]*\"|\S+)"
    r"|\b(?:gh[pousr]_|github_pat_|hf_|sk-|xox[abp]-|AKIA|eyJ)[\w.-]{16,}"
)
_RULES_OUT = re.compile(r"\(\?<?!")
_BEFORE, _AFTER, _MARGIN = 160, 220, 2500
_END = 30_000  # characters; more than the start of TensorFlow prints


@dataclass(frozen=True)
class _Form:
    name: str
    source: str
    prose: bool
    words: tuple[str, ...]  # letters that every match holds, so that most forms need never be tried


@dataclass(frozen=True)
class Hit:
    """A match with the text around it. Most are overtaken by a later one, so making it fit to print can wait."""

    form: _Form
    values: tuple[str, ...]
    at: int
    before: str
    match: str
    after: str

    def sign(self) -> Sign:
        """Make the Sign of this match, with a line and values that are safe to print."""
        values = tuple(safe(value.replace("\n", " ")) for value in self.values)
        return Sign(self.form.name, _line(self.before, self.match, self.after), values, self.at)


@cache
def _forms(messages: tuple[Message, ...]) -> tuple[_Form, ...]:
    return tuple(
        _Form(message.name, form.pattern, form.prose, _words(form.pattern))
        for message in messages
        for form in message.forms
    )


def _words(form: str) -> tuple[str, ...]:
    """The runs of letters outside classes, choices, look-arounds and optional parts; the longest first."""

    def ungrouped(group: re.Match[str]) -> str:
        return " " if group[2] or "|" in group[1] or group[1].startswith(("?!", "?<")) else f" {group[1]} "

    rest = _NOT_LITERAL.sub(" ", form)
    while "(" in rest:
        rest = re.sub(r"\(([^()]*)\)(\?|\{0)?", ungrouped, rest)
    return tuple(sorted(set(re.findall(r"[a-z]+|[^\x00-\x7f]+", rest)), key=len, reverse=True))


@cache
def compiled(form: str) -> re.Pattern[str]:
    """Compile a message's form, in which `{lib}` is any CUDA library's file name and a space is any white space."""
    return re.compile(form.replace("{lib}", _LIBRARY).replace(" ", r"\s"), re.S)


def find(text: str, messages: Iterable[Message], offset: int, crowded: bool = False) -> Iterator[Hit]:
    """Find the last match of each value of each form. Of a crowded text, the end is enough where it has a match.

    `offset` is where this text starts in the whole log.
    """
    folded = text.lower().replace('"', "'").replace("`", "'")
    runs = set(folded.encode("ascii", "replace").translate(_LETTERS).split())
    letters = b" ".join([run if len(run) < 200 else run[:100] + run[-100:] for run in runs]).decode()
    has = cache(lambda word: word in (letters if word.isascii() else folded))
    starts = (len(text) - _END, 0) if crowded and len(text) > _END else (0,)
    for form in _forms(tuple(messages)):
        if (crowded and form.prose) or not all(map(has, form.words)):
            continue
        for start in starts:
            if last := {match.groups(): match for match in compiled(form.source).finditer(folded, start)}:
                break
        for match in sorted(last.values(), key=re.Match.start)[-MAX_VALUES:]:
            values = tuple(text[slice(*match.span(group))] for group in range(1, len(match.groups()) + 1))
            start, end = match.end() - len(match[0].lstrip()), match.start() + len(match[0].rstrip())
            before, after = text[max(0, start - _MARGIN) : start], text[end : end + _MARGIN]
            yield Hit(form, values, offset + start, before, text[start:end], after)


def find_cut(text: str, messages: Iterable[Message], offset: int) -> Iterator[Hit]:
    """Find the faults that match only without the line breaks, which a narrow window may put anywhere."""
    return find(text.replace("\n", ""), _joined(tuple(messages)), offset)


@cache
def _joined(messages: tuple[Message, ...]) -> tuple[Message, ...]:
    """The forms that are long enough not to arise by chance, made to match where a space was lost."""

    def fits(form: Form, message: Message) -> bool:
        # A form that rules something out needs its surroundings as they were.
        long = message.means or len(_words(form.pattern)) > 2
        return bool(long and not form.prose and not _RULES_OUT.search(form.pattern))

    return tuple(
        replace(
            message,
            forms=tuple(
                replace(form, pattern=form.pattern.replace(" ", " ?")) for form in message.forms if fits(form, message)
            ),
        )
        for message in messages
    )


def _line(before: str, match: str, after: str) -> str:
    """The line around a match, without its time stamp and without any records that were run together with it."""
    before, after = _RECORD.split(before.rpartition("\n")[2])[-1], _RECORD.split(after.partition("\n")[0])[0]
    # Secrets go first, since a cut could part one from the words that mark it.
    whole = safe(f"{before}{match}{after}".replace("\n", " "))
    first = max(0, min(len(safe(before)), len(whole)) - _BEFORE)
    last = first + _BEFORE + min(len(match), _AFTER) + _AFTER
    return f"{'...' if first else ''}{whole[first:last].strip()}{'...' if last < len(whole) else ''}"


def safe(text: str) -> str:
    """Take credentials out of a text, and the characters that would steer a terminal."""
    if not text.isprintable():
        text = "".join(letter if letter.isprintable() else " " * letter.isspace() for letter in text)
    return _SECRET.sub(lambda match: f"{match[1] or ''}***", without_credentials(text))
