"""Step 3: scale each text's weighted counts, which gives the final rows."""

from functools import partial
from typing import Any

import numpy as np

from stringkernel._typing import Floats
from stringkernel.features import _normalizing, _trie
from stringkernel.features.counting import Counts, Shard
from stringkernel.features.rows import ENTRY_SECONDS, Rows
from stringkernel.features.settings import Settings
from stringkernel.features.weighting import Weights
from stringkernel.runtime.threads import Task, run, thread_limit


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


def normalize(counts: Counts, weights: Weights) -> tuple[Rows, Floats]:
    """Return the weighted, normalised rows and their squared norms.

    Each shard of ``counts`` is freed once it is written, so the entries are never held twice.
    """
    settings, n_texts = counts.settings, len(counts.corpus)
    size = sum(len(shard.ids) for shard in counts.shards)
    offsets, squared_norms = np.zeros(n_texts + 1, np.int64), np.empty(n_texts)
    rows = Rows(offsets, np.empty(size, np.int32), np.empty(size, counts.dtype))
    length_index = np.searchsorted(settings.lengths, np.arange(settings.lengths[-1] + 1))

    def write(shard: Shard, start: int) -> None:
        entries = shard.ends, shard.ids, shard.values
        by_id = weights(shard), length_index.astype(np.uint8)[_trie.depths(shard.keys)]
        norms = np.zeros((len(shard.ends), len(settings.lengths)))
        _normalizing.weighted_norms(*entries, *by_id, norms)
        factors = length_factors(settings, norms)
        out = rows.ids[start:], rows.values[start:]
        _normalizing.write_scaled(*entries, *by_id, factors, shard.global_ids, *out)
        offsets[1:][shard.texts] = shard.ends + start
        squared_norms[shard.texts] = np.square(norms * factors).sum(axis=1)
        del shard.ids, shard.values, shard.keys, shard.global_ids

    tasks, start = [], 0
    for shard in counts.shards:
        tasks.append(Task(partial(write, shard, start), len(shard.ids) * ENTRY_SECONDS))
        start += len(shard.ids)
    with thread_limit(settings.n_jobs):
        run(tasks, "features")
    return rows, squared_norms
