"""Step 1: count the subsequences of packed texts.

Each thread counts a shard of the texts under local ids, in a table that fits its cache. The shards'
distinct features then join one trie, in order, so the ids do not depend on the threads.
"""

from functools import partial
from threading import Lock
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from stringkernel._typing import Floats, Ids
from stringkernel.features import _counting
from stringkernel.features._trie import REMEDY, Trie
from stringkernel.features.rows import Rows
from stringkernel.features.settings import Settings
from stringkernel.features.vocabulary import Vocabulary
from stringkernel.runtime.memory import check_fits
from stringkernel.runtime.threads import Task, even_ranges, run, stop_flag, thread_limit
from stringkernel.text.corpus import Corpus, offsets_of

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


def _count_shard(
    settings: Settings, corpus: Corpus, texts: range, room: int
) -> tuple[Rows, NDArray[np.int64]]:
    # Features that are not normalised can leave the range of float32.
    values = np.empty(room, settings.dtype if settings.normalize else np.float64)
    rows = Rows(np.zeros(len(texts) + 1, np.int64), np.empty(room, np.int32), values)
    enumerator = _enumerator(settings, corpus.sizes[texts.start : texts.stop].max(initial=0))
    packed = corpus.symbols, corpus.offsets[texts.start : texts.stop + 1]
    keys = _counting.count_features(enumerator, *packed, settings.counts, *rows, stop_flag())
    return rows.trim(), keys


class _Merger:
    """Appends shards to one set of rows, in order, while later shards are still being counted."""

    def __init__(self, rooms: list[int], copies: int) -> None:
        self.rooms, self.copies = rooms, copies
        self.trie, self.lock = Trie(), Lock()
        self.waiting: dict[int, tuple[Rows, NDArray[np.int64]]] = {}
        self.sizes: list[NDArray[np.int64]] = []
        self.ids, self.values, self.end = np.empty(0, np.int32), np.empty(0), 0

    def append_waiting(self) -> None:
        """Append the shards whose turn has come, unless another thread is doing so."""
        if self.lock.acquire(blocking=False):
            try:
                while shard := self.waiting.pop(len(self.sizes), None):
                    self._append(*shard)
            finally:
                self.lock.release()

    def _append(self, rows: Rows, keys: NDArray[np.int64]) -> None:
        self.sizes.append(rows.sizes)
        start, end = self.end, self.end + len(rows.ids)
        if end > len(self.ids) or not start:
            n_done = sum(self.rooms[: len(self.sizes)])
            n_left = sum(self.rooms) - n_done
            expected = end * (1 + n_left / n_done)
            n_bytes = self.copies * expected * (4 + rows.values.itemsize)
            check_fits(n_bytes, "The list of features", REMEDY)
            room = int(min(1.25 * expected, end + n_left))  # unwritten pages take no memory
            ids, values = np.empty(room, np.int32), np.empty(room, rows.values.dtype)
            ids[:start], values[:start] = self.ids[:start], self.values[:start]
            self.ids, self.values = ids, values
        _counting.renumber(rows.ids, self.trie.merge(keys), self.ids[start:end])
        self.values[start:end], self.end = rows.values, end


def count(settings: Settings, corpus: Corpus, base: Trie | None = None, copies: int = 1) -> Counts:
    """Count each text's features, or refuse early if so many ``copies`` of them cannot fit."""
    read = corpus.heads(settings.head) if settings.head else corpus
    shards = even_ranges(_occurrences(settings, read), SHARD_OCCURRENCES)
    rooms = [int(room) for _, room in shards]
    # Tasks of equal cost start in order, so that few shards have to wait for their turn.
    seconds = sum(rooms) / len(rooms) * OCCURRENCE_SECONDS
    if len(shards) == 1:
        work = partial(_count_shard, settings, read, range(len(read)), rooms[0])
        ((rows, keys),) = run([Task(work, seconds)], "features")
    else:
        merger = _Merger(rooms, copies)

        def add_shard(k: int) -> None:
            merger.waiting[k] = _count_shard(settings, read, shards[k][0], rooms[k])
            merger.append_waiting()

        with thread_limit(settings.n_jobs):
            run([Task(partial(add_shard, k), seconds) for k in range(len(shards))], "features")
        merger.append_waiting()
        rows = Rows(offsets_of(np.concatenate(merger.sizes)), merger.ids, merger.values).trim()
        keys = merger.trie.keys()
        if base is None:
            return Counts(
                settings, corpus, rows, keys, merger.trie, np.arange(len(keys), dtype="i4")
            )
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
