"""Count the subsequences of texts that skip at most max_gap symbols.

Occurrences grow from a block of starting positions, one symbol at a time. All keys of one length
are known before the first is looked up, so the waits for memory overlap. A text's *entries* are its
distinct subsequences of the wanted lengths, in an order that depends on that text alone.
"""
cimport cython
from libc.math cimport log1p, pow
from libc.stdint cimport int32_t, uint64_t
from libc.string cimport memcpy

from stringkernel.features._trie cimport (
    Slot, Table, Trie, edge_t, feature_t, home_of, key_of, slot_of,
)
from stringkernel.simd.prefetch cimport prefetch
from stringkernel.simd.types cimport flag_t, index_t, is_set, symbol_t

import numpy as np

ctypedef fused value_t:
    float
    double

cdef enum:
    MAX_BOUNDS = 128  # more than the greatest length
    BLOCK = 1024  # occurrences held at once, if one start has no more

cdef struct Occurrence:
    edge_t key
    feature_t feature
    int32_t entry  # counted from 1 across all the texts of an enumerator
    int32_t last  # the position of its last symbol
    int32_t gap
    int32_t prefix  # the occurrence that it extends


cdef (double, double) occurrences(index_t size, int longest, index_t max_gap) noexcept nogil:
    """Count the occurrences of lengths up to ``longest``: in a text, and from its first symbol."""
    cdef double total = 0, from_first = 0, ways
    cdef index_t n, k, gap
    for n in range(1, min(longest, size) + 1):
        gap, ways = min(max_gap, size - n), 1
        for k in range(1, min(n - 1, gap) + 1):
            ways = ways * (n + gap - k) / k
        from_first += ways
        total += ways * (size - n + 1 - gap + <double> gap / n)
    return total, from_first


def count_occurrences(const index_t[::1] offsets, int longest, index_t max_gap):
    """Return how many occurrences each text has, prefixes included."""
    result = np.empty(offsets.shape[0] - 1)
    cdef double[::1] totals = result
    cdef index_t row
    for row in range(totals.shape[0]):
        totals[row] = occurrences(offsets[row + 1] - offsets[row], longest, max_gap)[0]
    return result


@cython.final
cdef class Enumerator:
    """Finds occurrences block by block. Length n has ``found[bounds[n - 1]:bounds[n]]``."""

    cdef Trie trie
    cdef Occurrence* found
    cdef double* powers  # of the decay
    cdef double[::1] memory
    cdef index_t bounds[MAX_BOUNDS]
    cdef bint is_wanted[MAX_BOUNDS]
    cdef int longest
    cdef index_t max_gap, n_starts, capacity, n_entries, max_entries

    def __init__(self, lengths, index_t max_gap, double decay, index_t size):
        """Make room for texts of up to ``size`` symbols."""
        for n in lengths:
            self.is_wanted[n] = True
        self.longest = max(lengths)
        self.max_gap = min(max_gap, size)
        cdef double total, from_first
        total, from_first = occurrences(size, self.longest, self.max_gap)
        self.max_entries = <index_t> total + 2
        self.n_starts = max(1, BLOCK // <index_t> (from_first + 1))
        self.capacity = self.n_starts * <index_t> (from_first + 1)
        self.trie = Trie(None, min(self.max_entries, 16 * BLOCK))
        cdef index_t gap, words = self.capacity * sizeof(Occurrence) // sizeof(double)
        self.memory = np.empty(words + self.max_gap + 1)
        self.found, self.powers = <Occurrence*> &self.memory[0], &self.memory[words]
        for gap in range(self.max_gap + 1):
            self.powers[gap] = pow(decay, gap)

    cdef int visit(self, const symbol_t* text, index_t size, index_t start,
                   index_t earlier) except -1 nogil:
        """Find a block's occurrences. Entries up to ``earlier`` belong to other texts."""
        cdef Occurrence* found = self.found
        cdef Occurrence prefix
        cdef index_t count = 0, k, at, max_gap = self.max_gap
        cdef int n
        cdef edge_t key
        if self.trie.end * 2 + self.capacity * 2 > <index_t> self.trie.table.last:
            self.trie.reserve(min(self.capacity, self.max_entries))
        cdef Table table = self.trie.table
        for at in range(start, min(start + self.n_starts, size)):
            found[count] = Occurrence(key_of(0, text[at]), 0, 0, at, 0, 0)
            count += 1
        for n in range(1, self.longest + 1):
            self.bounds[n] = count
            self.assign_ids(table, self.bounds[n - 1], count, earlier, self.is_wanted[n])
            for k in range(self.bounds[n - 1], self.bounds[n] if n < self.longest else 0):
                prefix = found[k]
                for at in range(prefix.last + 1, min(prefix.last + 2 + max_gap - prefix.gap, size)):
                    key = key_of(prefix.feature, text[at])
                    prefetch(&table.slots[home_of(table, key)])
                    found[count] = Occurrence(key, 0, 0, at, prefix.gap + at - prefix.last - 1, k)
                    count += 1
        return 0

    cdef inline void assign_ids(self, Table table, index_t first, index_t last, index_t earlier,
                                bint is_wanted) noexcept nogil:
        """Give occurrences their ids and entries, without branches that depend on the text."""
        cdef Occurrence* found = self.found
        cdef int32_t end = self.trie.end, n_entries = self.n_entries, feature, entry, is_new
        cdef Slot* slot
        cdef index_t k
        for k in range(first, last):
            slot = slot_of(table, found[k].key)
            is_new = slot.feature == 0
            feature = slot.feature + (end & -is_new)
            end += is_new
            is_new = (slot.entry <= earlier) & is_wanted
            n_entries += is_new
            entry = slot.entry + ((n_entries - slot.entry) & -is_new)
            slot[0] = Slot(found[k].key, feature, entry)
            found[k].feature, found[k].entry = feature, entry
        self.trie.end, self.n_entries = end, n_entries


cdef struct Memo:
    double count
    double logarithm


cdef inline double remembered_log1p(Memo* memos, double count) noexcept nogil:
    """Return log1p(count) from 256 memos: a corpus has few distinct counts."""
    cdef uint64_t bits
    memcpy(&bits, &count, sizeof(bits))
    cdef Memo* memo = &memos[bits * 0x9E3779B97F4A7C15ULL >> 56]
    if memo.count != count:
        memo[0] = Memo(count, log1p(count))
    return memo.logarithm


def count_features(Enumerator finder, const symbol_t[::1] symbols, const index_t[::1] offsets,
                   str counts, index_t[::1] bounds, feature_t[::1] ids, value_t[::1] values,
                   const flag_t[::1] stop):
    """Write the texts' entries and damped counts as sparse rows. Return the ids' keys."""
    cdef double[::1] sums = np.zeros(finder.max_entries)
    cdef bint is_log = counts == "log", is_binary = counts == "binary"
    cdef Memo memos[256]
    cdef Occurrence* one
    cdef index_t row, size, start, earlier, k
    cdef int n
    cdef double count
    with nogil:
        for k in range(256):
            memos[k] = Memo(0, 0)
        for row in range(offsets.shape[0] - 1):
            size, start, earlier = offsets[row + 1] - offsets[row], 0, finder.n_entries
            while start < size and not is_set(&stop[0]):
                finder.visit(&symbols[offsets[row]], size, start, earlier)
                for n in range(1, finder.longest + 1):
                    if not finder.is_wanted[n]:
                        continue
                    for k in range(finder.bounds[n - 1], finder.bounds[n]):
                        one = &finder.found[k]
                        ids[one.entry - 1] = one.feature
                        sums[one.entry - 1 - earlier] += finder.powers[one.gap]
                start += finder.n_starts
            for k in range(finder.n_entries - earlier):
                count = remembered_log1p(memos, sums[k]) if is_log else 1 if is_binary else sums[k]
                values[earlier + k], sums[k] = <value_t> count, 0
            bounds[row + 1] = finder.n_entries
    return finder.trie.keys()


def attribute_terms(Enumerator finder, const symbol_t[::1] text, const double[::1] terms,
                    const flag_t[::1] stop):
    """Share each entry's term among its occurrences by weight, then among their positions."""
    cdef index_t size = text.shape[0], start = 0, k, e
    result = np.zeros(size)
    cdef double[::1] out = result, totals = np.zeros(terms.shape[0])
    cdef double[::1] flows = np.zeros(finder.capacity)
    # Weights are relative to an entry's tightest occurrence, so that they cannot all underflow.
    cdef int32_t[::1] min_gap = np.full(terms.shape[0], finder.max_gap, np.int32)
    cdef Occurrence* one
    cdef int n
    with nogil:
        while start < size and not is_set(&stop[0]):
            finder.visit(&text[0], size, start, 0)
            for k in range(finder.bounds[finder.longest]):
                one, e = &finder.found[k], finder.found[k].entry - 1
                if e >= 0:
                    if one.gap < min_gap[e]:
                        totals[e] *= finder.powers[min_gap[e] - one.gap]
                        min_gap[e] = one.gap
                    totals[e] += finder.powers[one.gap - min_gap[e]]
            start += finder.n_starts
        start = 0
        while start < size and not is_set(&stop[0]):
            finder.visit(&text[0], size, start, 0)
            for n in range(finder.longest, 0, -1):
                for k in range(finder.bounds[n - 1], finder.bounds[n]):
                    one, e = &finder.found[k], finder.found[k].entry - 1
                    if e >= 0:
                        flows[k] += terms[e] * finder.powers[one.gap - min_gap[e]] / (totals[e] * n)
                    out[one.last] += flows[k]
                    if n > 1:
                        flows[one.prefix] += flows[k]
                    flows[k] = 0
            start += finder.n_starts
    return result


def renumber(const feature_t[::1] ids, const feature_t[::1] new_ids, feature_t[::1] out):
    """Set ``out`` to ``new_ids[ids]``, without the wider copy of ``ids`` that NumPy would make."""
    cdef index_t k
    with nogil:
        for k in range(ids.shape[0]):
            out[k] = new_ids[ids[k]]


def document_frequencies(const feature_t[::1] ids, index_t n_ids, const index_t[::1] offsets=None,
                         const index_t[::1] rows=None):
    """Return the number of texts that hold each feature or symbol.

    ``offsets`` says where each text starts, and ``rows`` which of the texts count. Without them,
    all texts count, and no id may recur within a text.
    """
    result = np.zeros(n_ids, np.int32)
    cdef int32_t[::1] counts = result, last_text
    cdef index_t text, k
    if offsets is None:
        with nogil:
            for k in range(ids.shape[0]):
                counts[ids[k]] += 1
        return result
    last_text = np.zeros(n_ids, np.int32)
    if rows is None:
        rows = np.arange(offsets.shape[0] - 1, dtype=np.int64)
    with nogil:
        for text in range(rows.shape[0]):
            for k in range(offsets[rows[text]], offsets[rows[text] + 1]):
                counts[ids[k]] += last_text[ids[k]] <= text
                last_text[ids[k]] = text + 1
    return result
