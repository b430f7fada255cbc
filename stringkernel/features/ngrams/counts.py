"""The n-grams of the training texts: counted once, then weighed for any subset of the texts."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stringkernel._typing import Floats, Ids, Indices
from stringkernel.features._counting import document_frequencies
from stringkernel.features.ngrams import _weighting
from stringkernel.features.ngrams._table import REMEDY, KeyTable
from stringkernel.features.ngrams.view import SHARD_OCCURRENCES, View
from stringkernel.features.ngrams.vocabulary import NGramVocabulary, Weights
from stringkernel.features.rows import ENTRY_SECONDS, Rows
from stringkernel.features.shards import Shard, join_shards
from stringkernel.runtime.memory import check_fits
from stringkernel.runtime.threads import even_ranges, run_ranges, stop_flag
from stringkernel.text.corpus import common_kind, offsets_of
from stringkernel.text.inputs import Text

MIN_DF = 2
FEW_TEXTS = 20  # a smaller corpus may share too few n-grams to learn from
MIN_NAMED_DF = 3  # a rarer n-gram is kept only as a hash
SMOOTHING = 4.0  # imaginary texts, spread over the classes, that hold every n-gram
MIN_DIVERGENCE = 1e-9


def _min_df(view: View, texts: list[Text], n_distinct: int, keys: NDArray[np.uint32]) -> Any:
    """Return the number of distinct texts that each n-gram needs to be a feature.

    A tiny corpus keeps every single symbol, apart from the words of strings: those would tell what
    a text says, and its characters are there to learn from.
    """
    if n_distinct >= FEW_TEXTS or (view.unit == "word" and any(isinstance(t, str) for t in texts)):
        return MIN_DF
    return np.where(keys & 7, MIN_DF, 1)  # these bits hold the length less one


def _frequencies(counts: Rows, n_features: int, groups: Indices, rows: Indices) -> tuple[Ids, int]:
    """Return how many distinct texts among ``rows`` hold each feature, and how many there are."""
    distinct = np.sort(rows[np.unique(groups[rows], return_index=True)[1]])
    work = partial(document_frequencies, counts.ids, n_features, counts.offsets, distinct)
    return counts.in_one_pass(work), len(distinct)


def _divergences(
    counts: Rows, n_features: int, rows: Indices, codes: Indices, masses: Floats
) -> Floats:
    """Return KL(p(class | feature) ‖ p(class)) for each feature."""
    order = np.argsort(codes, kind="stable")
    sizes, totals = np.bincount(codes), np.bincount(codes, masses)
    by_class = rows[order], masses[order], offsets_of(sizes[sizes > 0])
    priors = totals[sizes > 0] / totals.sum()
    work = partial(_weighting.class_divergences, counts.offsets, counts.ids, n_features)
    return counts.in_one_pass(lambda: work(*by_class, priors, SMOOTHING, stop_flag()))


def _select(counts: Rows, rows: Indices | None, columns: Ids, weights: Weights | None) -> Rows:
    """Return some rows under new columns, or else turn all of them into that in place."""
    out = counts
    if rows is None:
        rows = np.arange(len(counts.offsets) - 1)
    else:
        offsets = offsets_of(counts.sizes[rows])
        check_fits(8 * offsets[-1], "The weighted features", REMEDY)
        out = Rows.empty(0, offsets[-1])._replace(offsets=offsets)
    sizes = out.sizes
    work = partial(_weighting.select_rows, counts.offsets, counts.ids, counts.values)

    def select(some: range) -> tuple[int, int]:
        part, start = slice(some.start, some.stop), out.offsets[some.start]
        return start, work(rows[part], columns, weights, sizes[part], out.ids, out.values, start)

    return out.compact(run_ranges(select, sizes * ENTRY_SECONDS, "features"), sizes)


def _columns_of(kept: Indices, n_features: int) -> Ids:
    columns = np.full(n_features, -1, np.int32)
    columns[kept] = np.arange(len(kept))
    return columns


@dataclass(eq=False, repr=False)
class NGramCounts:
    """Damped counts. Features are ordered by falling document frequency, and then by key."""

    view: View
    texts: list[Text]
    groups: Indices  # equal texts share a number
    n_distinct: int
    kind: str | None
    keys: NDArray[np.uint32]
    frequencies: Ids  # the number of distinct texts that hold each feature
    rows: Rows

    @property
    def n_features(self) -> int:
        return len(self.keys)

    def label_weights(
        self, rows: Any, codes: Indices | None, sample_weights: Any = None
    ) -> Weights:
        """Return idf × KL(p(class | feature) ‖ p(class))^¼, learnt from ``rows`` alone.

        ``codes`` and ``sample_weights`` are for all texts. A document frequency counts distinct
        texts, while the classes' shares follow the weights. Without codes, the result is the idf.
        A feature that is too rare among ``rows`` gets 0.
        """
        rows = np.arange(len(self.groups))[slice(None) if rows is None else rows]
        weights = np.ones(len(rows)) if sample_weights is None else sample_weights[rows]
        rows, weights = rows[weights > 0], weights[weights > 0].astype(np.float64)
        frequencies, n_texts = self.frequencies, self.n_distinct
        if not np.array_equal(rows, np.arange(len(self.groups))):
            frequencies, n_texts = _frequencies(self.rows, self.n_features, self.groups, rows)
        result = np.log((1 + n_texts) / (1 + frequencies)) + 1
        if codes is not None and len(np.unique(codes[rows])) > 1:
            masses = weights * (n_texts / weights.sum())
            divergences = _divergences(self.rows, self.n_features, rows, codes[rows], masses)
            result *= np.sqrt(np.sqrt(np.maximum(divergences, MIN_DIVERGENCE)))
        is_kept = frequencies >= _min_df(self.view, self.texts, self.n_distinct, self.keys)
        return (result * is_kept).astype(np.float32)

    def weighted(self, weights: Weights, rows: Any) -> tuple[Rows, Indices]:
        """Return the normalised rows of some texts, and the feature that each column stands for.

        Only features whose weight is not 0 have a column. With ``rows=None``, the counts of all
        texts become the result, and afterwards only ``vocabulary`` can be called.
        """
        kept = np.flatnonzero(weights)
        wanted = None if rows is None else np.arange(len(self.groups))[rows]
        result = _select(self.rows, wanted, _columns_of(kept, self.n_features), weights)
        if rows is None:
            del self.rows
        return result, kept

    def vocabulary(self, weights: Weights) -> NGramVocabulary:
        """Return what it takes to give new texts the columns of ``weighted``."""
        kept = np.flatnonzero(weights)
        unnamed = NGramVocabulary(
            self.view, self.kind, self.keys[kept], weights[kept], kept[:0], []
        )
        return unnamed.named_from(self.texts, self.frequencies[kept] >= MIN_NAMED_DF)


def count_ngrams(view: View, texts: list[Text], groups: Indices) -> NGramCounts:
    """Count the n-grams of checked texts, and drop those that are too rare to be features."""
    kind, table = common_kind(texts, view.unit), KeyTable()

    def count_shard(some: range) -> Shard:
        counter = view.counter(texts[some.start : some.stop])
        offsets, keys, values = room = Rows.empty(len(some), counter.max_entries())
        counter.write_counts(offsets, keys.view(np.uint32), values)
        rows = room.filled()
        return rows, partial(table.add, rows.ids.view(np.uint32))

    rows = join_shards(count_shard, even_ranges(view.occurrences(texts), SHARD_OCCURRENCES), REMEDY)
    keys, groups = table.keys(), np.asarray(groups, np.int64)
    frequencies, n_distinct = _frequencies(rows, len(keys), groups, np.arange(len(texts)))
    kept = np.flatnonzero(frequencies >= _min_df(view, texts, n_distinct, keys))
    # This order keeps common features together in the cache, and tells nothing of any text.
    kept = kept[np.argsort(keys[kept] - (frequencies[kept].astype(np.int64) << 32))]
    rows = _select(rows, None, _columns_of(kept, len(keys)), None)
    return NGramCounts(view, texts, groups, n_distinct, kind, keys[kept], frequencies[kept], rows)
