"""Trace the characters of a rewritten text back to the text as given.

*Offsets* have shape (characters of the rewritten text, 2): character ``i`` came from
``original[offsets[i, 0]:offsets[i, 1]]``, which is never empty.
"""

import unicodedata
from itertools import pairwise
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from stringkernel.text.normal_forms import nfc

Offsets: TypeAlias = NDArray[np.int64]


def unchanged_offsets(size: int) -> Offsets:
    """Return the offsets of a text that was left as it is."""
    return np.add.outer(np.arange(size, dtype=np.int64), (0, 1))


def joins_previous(char: str) -> bool:
    """Tell whether normalisation may merge or swap ``char`` with what comes before it."""
    # Besides marks, only the vowels and finals of Hangul and two Kirat Rai vowels compose.
    return (
        unicodedata.category(char)[0] == "M"
        or "\u1161" <= char <= "\u11c2"
        or char in "\U00016d67\U00016d68"
    )


def align_nfc(text: str) -> tuple[str, Offsets]:
    """Return the NFC form of ``text`` and its offsets."""
    normal = nfc(text)
    if normal == text:
        return text, unchanged_offsets(len(text))
    joiners = set(filter(joins_previous, set(text)))
    starts = [at for at, char in enumerate(text) if at == 0 or char not in joiners]
    clusters = list(pairwise([*starts, len(text)]))
    sizes = [len(nfc(text[start:end])) for start, end in clusters]
    return normal, np.repeat(np.array(clusters, np.int64), sizes, axis=0)


def spread(values: NDArray[np.float64], offsets: Offsets, size: int) -> NDArray[np.float64]:
    """Share each value equally among the positions of its span, out of ``size``; the sum is kept.

    Any spans will do, such as those of words. Positions that no span covers get exactly 0.
    """
    if len(offsets):  # a pile of marks shares one wide span, which should be walked only once
        firsts = np.flatnonzero(np.diff(offsets, axis=0, prepend=-1).any(axis=1))
        values, offsets = np.add.reduceat(values, firsts), offsets[firsts]
    starts = offsets[:, 0]
    widths = offsets[:, 1] - starts
    if (covered := widths.sum()) > len(widths):
        values = np.repeat(values / widths, widths)
        starts = np.arange(covered) + np.repeat(offsets[:, 1] - widths.cumsum(), widths)
    return np.bincount(starts, values, size).astype(np.float64, copy=False)
