"""Step 1: count the subsequences of packed texts.

Each thread counts a shard of the texts under local ids, in a table that fits its cache. The shards'
distinct features then join one trie, in order, so the ids do not depend on the threads.
"""

from functools import partial
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stringkernel._typing import Floats, Ids, Indices
from stringkernel.features import _counting
from stringkernel.features._trie import REMEDY, Trie
from stringkernel.features.rows import Rows
from stringkernel.features.settings import Settings
from stringkernel.features.shards import OCCURRENCE_SECONDS, Shard, join_shards
from stringkernel.features.vocabulary import Vocabulary
from stringkernel.runtime.memory import check_fits
from stringkernel.runtime.threads import Task, even_ranges, run, stop_flag, thread_limit
from stringkernel.text.corpus import Corpus

SHARD_OCCURRENCES = 1 << 21
OCCURRENCE_BYTES = 20  # for an entry's id, its value and its running sum

# A text may have FREE_OCCURRENCES, or else MAX_PER_SYMBOL for each symbol up to MAX_OCCURRENCES.
FREE_OCCURRENCES = 10**7
MAX_PER_SYMBOL = 10**4
MAX_OCCURRENCES = 5 * 10**8


def _max_gap(settings: Settings) -> int:
    return min(settings.max_gap or 0, MAX_OCCURRENCES)


def _enumerator(settings: Settings, size: int) -> _counting.Enumerator:
    return _counting.Enumerator(settings.lengths, _max_gap(settings), settings.decay, size)


def _occurrences(settings: Settings, corpus: Corpus) -> NDArray[np.int64]:
    """Return a bound on each text's occurrences, or refuse a text that has too many."""
    counts = _counting.count_occurrences(corpus.offsets, settings.lengths[-1], _max_gap(settings))
    if (largest := counts.max(initial=0)) > FREE_OCCURRENCES:
        size = corpus.sizes[counts.argmax()]
        if largest > min(MAX_PER_SYMBOL * size, MAX_OCCURRENCES):
            raise ValueError(
                f"length={settings.lengths[-1]} with max_gap={settings.max_gap} gives {largest:.2g}"
                f" occurrences in a text of {size:,} symbols, too many to list. {REMEDY}"
            )
        check_fits(largest * OCCURRENCE_BYTES, f"Listing a text of {size:,} symbols", REMEDY)
    return counts.astype(np.int64) + 1


class Counts(NamedTuple):
    """The damped counts of a corpus, under ids of its own that are in order of first occurrence."""

    settings: Settings
    corpus: Corpus
    rows: Rows
    keys: NDArray[np.int64]  # for each of those ids, its prefix's id and its last symbol
    trie: Trie  # which extends the base that ``count`` was given
    trie_ids: Ids  # for each of those ids, the same feature's id in ``trie``

    def vocabulary(self) -> Vocabulary:
        """Learn the document frequency of each feature, from counts that have no base."""
        frequencies = _counting.document_frequencies(self.rows.ids, len(self.keys))
        return Vocabulary.learn(self.settings, self.corpus, frequencies, self.trie, self.keys)


def count(settings: Settings, corpus: Corpus, base: Trie | None = None, copies: int = 1) -> Counts:
    """Count each text's features, or refuse early if so many ``copies`` of them cannot fit."""
    read = corpus.heads(settings.head) if settings.head else corpus
    occurrences = _occurrences(settings, read)

    def count_texts(texts: range) -> tuple[Rows, Indices]:
        part = slice(texts.start, texts.stop)
        # Features that are not normalised can leave the range of float32.
        dtype = settings.dtype if settings.normalize else np.float64
        offsets, ids, values = rows = Rows.empty(len(texts), occurrences[part].sum(), dtype)
        enumerator = _enumerator(settings, read.sizes[part].max(initial=0))
        packed = read.symbols, read.offsets[texts.start : texts.stop + 1], settings.counts
        keys = _counting.count_features(enumerator, *packed, offsets, ids, values, stop_flag())
        return rows.trim() if len(shards) == 1 else rows.filled(), keys

    def count_shard(texts: range) -> Shard:
        rows, keys = count_texts(texts)
        return rows, lambda out: _counting.renumber(rows.ids, own.merge(keys), out)

    if len(shards := even_ranges(occurrences, SHARD_OCCURRENCES)) == 1:
        task = Task(partial(count_texts, shards[0][0]), shards[0][1] * OCCURRENCE_SECONDS)
        ((rows, keys),) = run([task], "features")
    else:
        own = Trie()
        with thread_limit(settings.n_jobs):
            rows, keys = join_shards(count_shard, shards, REMEDY, copies), own.keys()
        if base is None:
            return Counts(settings, corpus, rows, keys, own, np.arange(len(keys), dtype=np.int32))
    trie = Trie(base, len(keys))
    return Counts(settings, corpus, rows, keys, trie, trie.merge(keys))


def attribute_terms(settings: Settings, symbols: Ids, terms: Floats) -> Floats:
    """Share a term for each entry of one text among the positions that its occurrences match."""
    read = symbols[: settings.head]
    work = partial(_counting.attribute_terms, _enumerator(settings, len(read)), read, terms)
    task = Task(lambda: work(stop_flag()), len(terms) * OCCURRENCE_SECONDS)
    values = np.zeros(len(symbols))
    values[: len(read)] = run([task], "features")[0]
    return values


def feature_name(keys: NDArray[np.int64], feature: int, corpus: Corpus) -> str:
    """Return the subsequence that has this id, in a trie with these keys."""
    symbols = []
    while feature:
        feature, symbol = divmod(int(keys[feature]), 1 << 32)
        symbols.append(symbol)
    return corpus.name_of(symbols[::-1])
