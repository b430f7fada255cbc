"""Step 3: scale each text's weighted counts, which gives the final rows."""

from functools import lru_cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stringkernel._typing import Floats, Ids
from stringkernel.features import _normalizing, _trie
from stringkernel.features.counting import Counts
from stringkernel.features.rows import ENTRY_SECONDS, Rows
from stringkernel.features.settings import Settings
from stringkernel.runtime.threads import run_ranges, thread_limit


def length_factors(settings: Settings, norms: Floats) -> Floats:
    """Return what to multiply each text's features of each length by.

    The factor decay ** length is left out of the counts, where it could underflow.
    ``norms``, of shape (texts, lengths), holds the Euclidean norms of those features; the
    kernel is the inner product of the features once they are multiplied by the result.
    """
    weights = np.array(settings.length_weights)
    if settings.normalize is True:
        fractions = np.sqrt(weights / weights.sum())
        return np.divide(fractions, norms, out=np.zeros_like(norms), where=norms > 0)
    with np.errstate(divide="ignore", under="ignore"):
        logs = np.log(weights) / 2 + np.array(settings.lengths) * np.log(settings.decay)
        logs = np.where(norms > 0, logs, -np.inf)
        totals = np.logaddexp.reduce(2 * (logs + np.log(norms)), axis=1, keepdims=True)
        totals[totals == -np.inf] = 0
        if settings.normalize == "total":
            return np.exp(logs - totals / 2)
        _check_range(settings.dtype, totals)
        return np.exp(logs)


def _check_range(dtype: np.dtype[Any], logs: Floats) -> None:
    limits = np.finfo(dtype)
    outside = logs[(logs < np.log(limits.tiny)) | (logs > np.log(limits.max))]
    if len(outside):
        wider = "dtype=float64 or " if dtype == np.float32 else ""
        raise OverflowError(
            f"a text's kernel with itself is about 1e{outside[0] / np.log(10):.0f}, which "
            f"{dtype} cannot hold; use {wider}normalize=True"
        )


@lru_cache
def _length_index(lengths: tuple[int, ...]) -> NDArray[np.uint8]:
    """Return, for each length up to the greatest, its place among ``lengths``."""
    return np.searchsorted(lengths, np.arange(lengths[-1] + 1)).astype(np.uint8)


def normalize(counts: Counts, weights: Floats, columns: Ids) -> tuple[Rows, Floats]:
    """Turn the rows of ``counts``, in place, into weighted and normalised ones.

    Each id has a weight, and a column that takes its place. A feature of column -1 counts in its
    text's norm and is then dropped. The second result is each text's squared norm before that.
    """
    settings, (offsets, ids, values) = counts.settings, counts.rows
    by_id = weights, _length_index(settings.lengths).take(_trie.depths(counts.keys))
    squared_norms, sizes = np.empty(len(offsets) - 1), counts.rows.sizes

    def scale(texts: range) -> tuple[int, int]:
        part = slice(texts.start, texts.stop)
        entries = offsets[texts.start : texts.stop + 1], ids, values, *by_id
        norms = np.zeros((len(texts), len(settings.lengths)))
        _normalizing.weighted_norms(*entries, norms)
        factors = length_factors(settings, norms)
        squared_norms[part] = np.square(norms * factors).sum(axis=1)
        return _normalizing.scale_rows(*entries, factors, columns, sizes[part])

    with thread_limit(settings.n_jobs):
        kept = run_ranges(scale, sizes * ENTRY_SECONDS, "features")
    return counts.rows.compact(kept, sizes), squared_norms
