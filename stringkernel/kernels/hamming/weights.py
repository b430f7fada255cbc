"""What a pair of windows weighs: a table by their Hamming distance, and a weight for each place.

The tables are worked out in whole numbers. docs/hamming-engine.md gives the formulas.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import takewhile
from math import comb

import numpy as np

from stringkernel._typing import Floats, Ids

WEIGHTINGS = ("truncated", "full", "counts")


@dataclass(frozen=True, eq=False)
class Windows:
    """The kernel ``Σ w(i) w(j) weights[distance(s_i, t_j)]`` over all windows of two sequences.

    Attributes
    ----------
    weights : ndarray
        By distance. Pairs that are further apart weigh 0.
    reverse_complement : bool
        Whether the windows of the other strand of t count too.
    centre_weights : ndarray
        w, by distance from the middle window. Windows that are further away have the last value.
    """

    length: int
    weights: Floats
    reverse_complement: bool = False
    centre_weights: Ids = field(default_factory=lambda: np.ones(1, np.int32))


def krawtchouk(length: int, order: int, x: int) -> int:
    """Return the Krawtchouk polynomial of this order, for windows over four letters, at ``x``."""
    return sum(
        (-1) ** i * 3 ** (order - i) * comb(x, i) * comb(length - x, order - i)
        for i in range(order + 1)
    )


def _overlap(f: Sequence[int], length: int, n_letters: int, distance: int) -> int:
    """Return Σ f[d(u, z)] f[d(v, z)] over all words z, for words u and v at this distance.

    z leaves both words in ``both`` of the places where they agree. In the other places it has a
    third letter ``third`` times, and the letter of v ``as_v`` times.
    """
    return sum(
        comb(length - distance, both) * (n_letters - 1) ** both
        * comb(distance, third) * (n_letters - 2) ** third
        * comb(distance - third, as_v)
        * f[both + third + as_v] * f[both + distance - as_v]
        for both in range(length - distance + 1)
        for third in range(distance + 1)
        for as_v in range(distance - third + 1)
        if max(both + third + as_v, both + distance - as_v) < len(f)
    )  # fmt: skip


@lru_cache(maxsize=64)
def gapped_weights(length: int, k: int, max_mismatches: int, weighting: str) -> tuple[float, ...]:
    """Return the gapped k-mer kernel's table (Ghandi, Lee, Mohammad-Noori and Beer, 2014)."""
    distances = range(max_mismatches + 1)
    if weighting == "counts":
        return tuple(float(comb(length - m, k)) for m in distances)
    # The filter that estimates counts of whole windows from gapped k-mers, times 4 ** length.
    full = [sum(krawtchouk(length, j, m) for j in range(k + 1)) for m in range(length + 1)]
    if weighting == "full":
        return tuple(full[m] / 4**length for m in distances)
    truncated = list(takewhile(lambda value: value > 0, full))
    return tuple(_overlap(truncated, length, 4, m) / 16**length for m in distances)


@lru_cache(maxsize=64)
def mismatch_weights(length: int, mismatches: int, n_letters: int) -> tuple[float, ...]:
    """Return how many words lie within ``mismatches`` of both of two windows, by their distance."""
    distances = range(min(2 * mismatches, length) + 1)
    return tuple(float(_overlap([1] * (mismatches + 1), length, n_letters, m)) for m in distances)


@lru_cache(maxsize=8)
def centre_weights(half_life: float, max_weight: int) -> Ids:
    """Return whole weights that halve every ``half_life`` places, from ``max_weight`` down to 1."""
    weights = [max_weight]
    while weights[-1] > 1:
        # The floor depends on the last bit at multiples of half_life, so the order is LS-GKM's.
        decayed = max_weight * math.exp(-math.log(2) * len(weights) / half_life)
        weights.append(min(max_weight, math.floor(decayed + 1)))
    return np.array(weights, np.int32)


def eigenvalues(length: int, weights: Sequence[float]) -> Floats:
    """Return a table's eigenvalue for the frequencies with 0, 1, ... letters that are not 0."""
    return np.array(
        [
            math.fsum(weight * krawtchouk(length, m, order) for m, weight in enumerate(weights))
            for order in range(length + 1)
        ]
    )
