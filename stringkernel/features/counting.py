"""Step 1: count the subsequences of packed texts.

Each thread counts a shard of the texts under local ids, in a table that fits its cache. The shards'
distinct features then join one trie, in order, so the ids do not depend on the threads.
"""

from functools import partial
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from stringkernel._typing import Floats, Ids
from stringkernel.features import _counting
from stringkernel.features._trie import REMEDY, Trie
from stringkernel.features.settings import Settings
from stringkernel.features.vocabulary import Vocabulary
from stringkernel.runtime.memory import check_fits
from stringkernel.runtime.threads import Task, even_ranges, run, stop_flag, thread_limit
from stringkernel.text.corpus import Corpus

SHARD_OCCURRENCES = 1 << 21
OCCURRENCE_SECONDS = 1e-8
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


class Shard:
    """The damped counts of consecutive texts, as entries of local ``ids`` and ``values``."""

    global_ids: Ids  # for each local id, the feature's id in the shared trie

    def __init__(
        self, settings: Settings, corpus: Corpus, texts: range, room: int, dtype: np.dtype[Any]
    ) -> None:
        self.texts = slice(texts.start, texts.stop)
        self.ends = np.empty(len(texts), np.int64)
        self.ids, self.values = np.empty(room, np.int32), np.empty(room, dtype)
        enumerator = _enumerator(settings, corpus.sizes[self.texts].max(initial=0))
        packed = corpus.symbols, corpus.offsets[texts.start : texts.stop + 1]
        self.keys = _counting.count_features(
            enumerator, *packed, settings.counts, self.ends, self.ids, self.values, stop_flag()
        )
        self.ids.resize(self.ends[-1] if texts else 0, refcheck=False)
        self.values.resize(len(self.ids), refcheck=False)


class Counts(NamedTuple):
    """The counted features of a corpus, which ``trie`` numbers."""

    settings: Settings
    corpus: Corpus
    trie: Trie
    shards: list[Shard]
    dtype: np.dtype[Any]

    def vocabulary(self) -> Vocabulary:
        """Learn the document frequency of each feature."""
        total = np.zeros(self.trie.end, np.int32)
        for shard in self.shards:
            total[shard.global_ids] += _counting.document_frequencies(shard.ids, len(shard.keys))
        return Vocabulary.learn(self.settings, self.corpus, total, self.trie)


def count(settings: Settings, corpus: Corpus, base: Trie | None = None) -> Counts:
    """Count each text's features. Those that ``base`` has keep their ids."""
    # Features that are not normalised can leave the range of float32.
    dtype = settings.dtype if settings.normalize else np.dtype(np.float64)
    read = corpus.heads(settings.head) if settings.head else corpus
    occurrences = _occurrences(settings, read)
    sizes: list[tuple[int, int]] = []

    def count_shard(texts: range, room: int) -> Shard:
        shard = Shard(settings, read, texts, room, dtype)
        # A kernel holds entries twice: in its rows, and in an inverted index.
        sizes.append((2 * (shard.ids.nbytes + shard.values.nbytes) + shard.keys.nbytes, room))
        if len(sizes) == 2:  # enough to tell how much the rest will take
            n_bytes, n_done = np.sum(sizes, axis=0)
            check_fits(n_bytes * (occurrences.sum() / n_done), "The list of features", REMEDY)
        return shard

    tasks = [
        Task(partial(count_shard, texts, int(room)), room * OCCURRENCE_SECONDS)
        for texts, room in even_ranges(occurrences, SHARD_OCCURRENCES)
    ]
    with thread_limit(settings.n_jobs):
        shards: list[Shard] = run(tasks, "features")
    trie = Trie(base, max(len(shard.keys) for shard in shards))
    for shard in shards:
        shard.global_ids = trie.merge(shard.keys)
    return Counts(settings, corpus, trie, shards, dtype)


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
