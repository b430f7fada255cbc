"""Unicode's normal forms in near-linear time.

``unicodedata`` orders the marks on a letter by insertion, so a pile of 100,000 takes seconds.
"""

import re
from itertools import groupby
from unicodedata import combining, is_normalized, normalize

from stringkernel.text._tokens import is_plain_latin

_PILE = re.compile(r"[^\w\x00-\u02ff]{64,}")


def nfd(text: str) -> str:
    """Return the NFD form, a character at a time."""
    parts = "".join(normalize("NFD", char) for char in text)
    runs = groupby(parts, key=lambda char: combining(char) > 0)
    return "".join(char for _, run in runs for char in sorted(run, key=combining))


def nfc(text: str) -> str:
    """Return the NFC form."""
    if is_plain_latin(text) or is_normalized("NFC", text):
        return text
    return normalize("NFC", _PILE.sub(lambda pile: nfd(pile[0]), text))
