"""Cut the space of all subsequences into slices that few texts touch and memory can hold.

Symbols are ranked from common to rare, and grouped into tiers. A subsequence belongs to the tier
of its rarest symbol, so only the texts that hold a symbol of that tier have it. A tier's
subsequences form a few boxes, each a range of ranks for every position.
"""

import math
from collections.abc import Iterator
from itertools import pairwise
from typing import NamedTuple

from stringkernel._typing import Indices

Box = tuple[range, ...]

SCATTER_FEATURES = 200  # adding a product to the matrix costs as much as this many features
MIN_TIER_TEXTS = 128  # rarer symbols share a tier, because each tier has a fixed cost


class Tier(NamedTuple):
    """Some ranks, and at most how many texts on each side hold one of them."""

    ranks: range
    n_rows: int
    n_columns: int

    def n_features(self, length: int) -> int:
        return self.ranks.stop**length - self.ranks.start**length

    def boxes(self, length: int) -> list[Box]:
        """Return a box for each position at which the tier's first symbol can stand."""
        commoner, either = range(self.ranks.start), range(self.ranks.stop)
        return [
            (commoner,) * k + (self.ranks,) + (either,) * (length - 1 - k)
            for k in range(length if commoner else 1)
        ]


class Alphabet(NamedTuple):
    """The symbols that two sets of texts share, by rank, and their tiers."""

    symbols: Indices
    tiers: list[Tier]


def rank_symbols(
    row_frequencies: Indices, n_rows: int, column_frequencies: Indices, n_columns: int, length: int
) -> Alphabet:
    """Rank the shared symbols, given how many texts on each side hold each."""
    common = min(len(row_frequencies), len(column_frequencies))
    pairs = row_frequencies[:common] * column_frequencies[:common]
    symbols = pairs.nonzero()[0]
    symbols = symbols[(-pairs[symbols]).argsort(kind="stable")]
    rows, columns = row_frequencies[symbols].tolist(), column_frequencies[symbols].tolist()
    cuts, n_texts = [0], 0
    for rank, (in_rows, in_columns) in enumerate(zip(rows, columns, strict=True)):
        if n_texts >= MIN_TIER_TEXTS:
            cuts.append(rank)
            n_texts = 0
        if len(cuts) == 1:  # the first tier takes every symbol that nearly all texts hold
            added = min((rank + 1) ** length - rank**length, 1 << 60)
            if added * n_rows * n_columns <= (added + SCATTER_FEATURES) * in_rows * in_columns:
                continue
            cuts.append(rank)
        n_texts += in_rows + in_columns
    tiers = [
        Tier(range(a, b), min(n_rows, sum(rows[a:b])), min(n_columns, sum(columns[a:b])))
        for a, b in pairwise([*cuts, len(symbols)])
        if a < b
    ]
    return Alphabet(symbols, tiers)


def box_size(box: Box) -> int:
    return math.prod(map(len, box))


def _subdivide(box: Box, widest: int) -> Iterator[Box]:
    """Cut along the earliest positions, which repeats the least counting."""
    size = box_size(box)
    if size <= widest:
        yield box
        return
    k = next(k for k, ranks in enumerate(box) if len(ranks) > 1)
    step = max(1, widest * len(box[k]) // size)
    for first in range(0, len(box[k]), step):
        yield from _subdivide((*box[:k], box[k][first : first + step], *box[k + 1 :]), widest)


def slices(tier: Tier, lengths: tuple[int, ...], widest: int) -> Iterator[list[Box]]:
    """Yield all the tier's features, as lists of boxes that hold at most ``widest``."""
    boxes: list[Box] = []
    room = widest
    for length in lengths:
        for whole in tier.boxes(length):
            for box in _subdivide(whole, widest):
                if box_size(box) > room:
                    yield boxes
                    boxes, room = [], widest
                boxes.append(box)
                room -= box_size(box)
    yield boxes
