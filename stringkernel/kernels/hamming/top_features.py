"""The windows, or the runs at a position, that weigh most in a sequence kernel's score."""

from collections.abc import Callable
from typing import TYPE_CHECKING

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from stringkernel._typing import Floats, Ids, Indices
from stringkernel.kernels.combined import merge_top_features
from stringkernel.kernels.hamming.sequences import Sequences, ragged_ranges
from stringkernel.kernels.hamming.transform import WindowTable
from stringkernel.kernels.hamming.windows import bases_of, reverse_complements, window_weights

if TYPE_CHECKING:
    from stringkernel.kernels.hamming.operator import HammingOperator
    from stringkernel.kernels.hamming.weighted_degree import WeightedDegreeOperator

NOISE = 1e-12  # a weight below this fraction of the greatest is rounding


def _name(sequences: Sequences, symbols: Ids | Indices) -> str:
    if letters := sequences.alphabet.letters:
        return "".join(letters[symbol] for symbol in symbols)
    return sequences.corpus.name_of(symbols.tolist())


def _top(weights: Floats, k: int, name: Callable[[int], str]) -> dict[str, float]:
    positive = np.flatnonzero(weights > NOISE * np.abs(weights).max(initial=0))
    best = positive[np.argsort(-weights[positive], kind="stable")[:k]]
    return {name(place): float(weights[place]) for place in best.tolist()}


def top_windows(support: "HammingOperator", coef: Floats, k: int) -> dict[str, float]:
    """Return the windows that add most to a score, before it is divided by the query's norm.

    With tables they are found among all windows, each named by the lesser of its two strands.
    Otherwise they are found among those of the rows with a positive coefficient.
    """
    windows, length = support.windows, support.windows.length
    if support.has_fast_matvec:
        codes = np.arange(4**length)
        if windows.reverse_complement:
            codes = codes[codes <= reverse_complements(length)]
        weights = WindowTable.of(windows, support.sequences, coef * support.factors).at(codes)
        return _top(weights, k, lambda at: _name(support.sequences, bases_of(codes[at], length)))
    sequences = support.sequences.subset(np.flatnonzero(coef > 0)).detach()
    if not len(starts := np.flatnonzero(window_weights(sequences, windows))):
        return {}
    found = sliding_window_view(sequences.symbols, length)
    starts = starts[np.unique(found[starts], axis=0, return_index=True)[1]]
    sizes = np.full(len(starts), length)
    alone = support.over(Sequences(sequences.alphabet, sequences.corpus, starts, sizes))
    weights = support.matvec(coef[:, None])(alone)[:, 0] / alone.factors / windows.centre_weights[0]
    return _top(weights, k, lambda at: _name(sequences, found[starts[at]]))


def top_runs(support: "WeightedDegreeOperator", coef: Floats, k: int) -> dict[str, float]:
    """Return the support's runs that add most to a score, named as in "GT at 31"."""
    sequences, shifts = support.sequences.detach(), support.shift_factors
    symbols, sizes = sequences.symbols, sequences.sizes
    values = np.repeat(coef * support.factors, sizes)
    places = ragged_ranges(sizes)
    room, stride = np.repeat(sizes, sizes) - places, sizes.max(initial=0) + len(shifts)
    starts, words, tops = np.arange(len(symbols)), np.zeros(len(symbols), np.int64), []
    for size, run_weight in enumerate(support.run_weights, 1):
        last = symbols.take(starts + size - 1, mode="clip")
        goes_on = (room[starts] >= size) & (last >= 0)
        starts, words = starts[goes_on], (words << 31 | last)[goes_on]
        words = np.unique(words, return_inverse=True)[1]
        keys, firsts, features = np.unique(
            words * stride + places[starts], return_index=True, return_inverse=True
        )
        unshifted, weights = np.bincount(features, values[starts]), np.zeros(len(keys))
        for shift, factor in shifts.items():
            others = np.searchsorted(keys, keys + shift).clip(max=len(keys) - 1)
            weights += run_weight * factor * unshifted[others] * (keys[others] == keys + shift)

        def name(feature: int, size: int = size, starts: Indices = starts[firsts]) -> str:
            start = starts[feature]
            return f"{_name(sequences, symbols[start : start + size])} at {places[start] + 1}"

        tops.append(_top(weights, k, name))
    return merge_top_features(tops, k)
