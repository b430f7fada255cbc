"""From packed texts to feature rows.

Each thread lists a batch of texts under numbers of its own, in a table that fits its cache. The
batches' distinct features then join one trie, in order, so threads never change a number.
"""

from functools import partial
from typing import Any

import numpy as np
from numpy.typing import NDArray

from stringkernel._typing import Floats
from stringkernel.features import _counting, _trie
from stringkernel.features._trie import REMEDY
from stringkernel.features.rows import ENTRY_SECONDS, Rows, stretches
from stringkernel.features.settings import Settings
from stringkernel.features.vocabulary import Rarity
from stringkernel.runtime.memory import check_fits
from stringkernel.runtime.threads import Task, run, stop_flag
from stringkernel.text.corpus import Corpus, offsets_of

BATCH_STEPS = 1 << 21  # a step visits one occurrence
STEP_SECONDS = 1e-8
STEP_BYTES = 20  # set aside for an entry, its value and its running sum

# A text may take FREE_STEPS, or else STEPS_PER_SYMBOL for each symbol up to MAX_STEPS in all.
FREE_STEPS = 10**7
STEPS_PER_SYMBOL = 10**4
MAX_STEPS = 5 * 10**8


def _max_gap(settings: Settings) -> int:
    return min(settings.max_gap or 0, MAX_STEPS)


def _start_walk(settings: Settings, size: int) -> _counting.Walk:
    return _counting.Walk(settings.lengths, _max_gap(settings), settings.decay, size)


def _count_steps(settings: Settings, corpus: Corpus) -> NDArray[np.int64]:
    steps = _counting.count_steps(corpus.offsets, settings.lengths[-1], _max_gap(settings))
    if (most := steps.max(initial=0)) > FREE_STEPS:
        size = corpus.sizes[steps.argmax()]
        if most > min(STEPS_PER_SYMBOL * size, MAX_STEPS):
            raise ValueError(
                f"length={settings.lengths[-1]} with max_gap={settings.max_gap} gives {most:.2g} "
                f"occurrences in a text of {size:,} symbols, too many to list. {REMEDY}"
            )
        check_fits(most * STEP_BYTES, f"Listing a text of {size:,} symbols", REMEDY)
    return offsets_of(steps.astype(np.int64) + 1)


class _Batch:
    """The entries of consecutive texts, before they are weighted."""

    numbers: NDArray[np.int32]  # of its nodes, in the shared trie

    def __init__(
        self, settings: Settings, corpus: Corpus, texts: slice, n_steps: int, dtype: np.dtype[Any]
    ) -> None:
        self.texts = texts
        offsets = corpus.offsets[texts.start : texts.stop + 1]
        self.ends = np.empty(len(offsets) - 1, np.int64)
        self.nodes, self.values = np.empty(n_steps, np.int32), np.empty(n_steps, dtype)
        walk = _start_walk(settings, corpus.sizes[texts].max(initial=0))
        self.keys = _counting.list_entries(
            walk, corpus.symbols, offsets, settings.counts, *self._entries(), stop_flag()
        )
        self.size = int(self.ends[-1]) if len(self.ends) else 0
        self.nodes.resize(self.size, refcheck=False)
        self.values.resize(self.size, refcheck=False)

    def _entries(self) -> tuple[NDArray[np.int64], NDArray[np.int32], NDArray[Any]]:
        return self.ends, self.nodes, self.values

    def _weights(self, settings: Settings, rarity: Rarity | None) -> Floats:
        if rarity is None:
            return np.ones(len(self.keys))
        if settings.idf == "subsequence":
            return rarity.of(self.numbers, settings.min_df)
        weights = rarity.of(self.keys.astype(np.int32))
        _trie.products(self.keys, weights)
        return weights

    def finish(
        self, settings: Settings, rarity: Rarity | None, rows: Rows, diagonal: Floats, start: int
    ) -> None:
        """Move the entries into ``rows``, weighted and normalised."""
        columns = np.searchsorted(settings.lengths, np.arange(settings.lengths[-1] + 1))
        by_node = self._weights(settings, rarity), columns.astype(np.uint8)[_trie.depths(self.keys)]
        norms = np.zeros((len(self.ends), len(settings.lengths)))
        _counting.measure(*self._entries(), *by_node, norms)
        factors = settings.factors(norms)
        out = rows.nodes[start:], rows.values[start:]
        _counting.finish(*self._entries(), *by_node, factors, self.numbers, *out)
        rows.offsets[1:][self.texts] = self.ends + start
        diagonal[self.texts] = np.square(norms * factors).sum(axis=1)
        del self.nodes, self.values, self.keys, self.numbers


class Listing:
    """The features of a corpus, numbered in ``trie``, which extends ``base``."""

    def __init__(self, settings: Settings, corpus: Corpus, base: _trie.Trie | None) -> None:
        self.settings, self.n_texts = settings, len(corpus)
        # Features that are not normalised can leave the range of float32.
        self.dtype = settings.dtype if settings.normalize else np.dtype(np.float64)
        if settings.head:
            corpus = corpus.heads(settings.head)
        steps = _count_steps(settings, corpus)
        sizes: list[tuple[int, int]] = []

        def list_batch(first: int, last: int) -> _Batch:
            n_steps = steps[last] - steps[first]
            batch = _Batch(settings, corpus, slice(first, last), n_steps, self.dtype)
            # Entries are held twice: in their batch or an index, and in the final rows.
            sizes.append((2 * batch.size * (4 + self.dtype.itemsize) + batch.keys.nbytes, n_steps))
            if len(sizes) == 2:  # enough to tell how much the rest will take
                n_bytes, n_done = np.sum(sizes, axis=0)
                check_fits(n_bytes * (steps[-1] / n_done), "The list of features", REMEDY)
            return batch

        tasks = [
            Task(partial(list_batch, first, last), (steps[last] - steps[first]) * STEP_SECONDS)
            for first, last in stretches(steps, BATCH_STEPS)
        ]
        self.batches: list[_Batch] = run(tasks, "features")
        self.trie = _trie.Trie(base, max(len(batch.keys) for batch in self.batches))
        for batch in self.batches:
            batch.numbers = self.trie.absorb(batch.keys)

    def frequencies(self) -> NDArray[np.int32]:
        """Return the number of texts that hold each feature."""
        total = np.zeros(self.trie.end, np.int32)
        for batch in self.batches:
            total[batch.numbers] += _counting.tally(batch.nodes, len(batch.numbers))
        return total

    def finish(self, rarity: Rarity | None) -> tuple[Rows, Floats]:
        """Return the final rows and their squared norms. This uses the listing up."""
        size = sum(batch.size for batch in self.batches)
        offsets, diagonal = np.zeros(self.n_texts + 1, np.int64), np.empty(self.n_texts)
        rows = Rows(offsets, np.empty(size, np.int32), np.empty(size, self.dtype))
        tasks, start = [], 0
        for batch in self.batches:
            work = partial(batch.finish, self.settings, rarity, rows, diagonal, start)
            tasks.append(Task(work, batch.size * ENTRY_SECONDS))
            start += batch.size
        run(tasks, "features")
        return rows, diagonal


def split_terms(settings: Settings, symbols: NDArray[np.int32], terms: Floats) -> Floats:
    """Share a term for each entry of one text among the positions that its occurrences match."""
    read = symbols[: settings.head]
    walk = _start_walk(settings, len(read))
    work = Task(
        lambda: _counting.split_terms(walk, read, terms, stop_flag()), len(terms) * STEP_SECONDS
    )
    shares = np.zeros(len(symbols))
    shares[: len(read)] = run([work], "features")[0]
    return shares


def spell(keys: NDArray[np.int64], node: int, corpus: Corpus) -> str:
    """Return the name of the subsequence that has this number."""
    symbols = []
    while node:
        node, symbol = divmod(int(keys[node]), 1 << 32)
        symbols.append(symbol)
    return corpus.spell(symbols[::-1])
