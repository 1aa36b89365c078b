"""Ways to take parts out of a lock's text."""

import re


def uncounted(text):
    """As the first release wrote it."""
    return re.sub(r"^count: .*\n", "", text, flags=re.MULTILINE)


def cuts(text):
    """The text, cut off after each line but the last."""
    return [text[: end.end()] for end in re.finditer("\n", text)][:-1]
