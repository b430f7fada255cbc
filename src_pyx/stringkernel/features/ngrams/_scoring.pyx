"""Texts against a fitted vocabulary: their rows, their scores, and where a score comes from."""
cimport cython
from libc.stdint cimport int32_t, uint8_t, uint64_t

from stringkernel.features.ngrams._counter cimport BYTES, PLAIN, STRING, Counter, Run
from stringkernel.features.ngrams._table cimport KeyTable, Slots, home_slot, ngram_t, slot_of
from stringkernel.features.ngrams._weighting cimport normalize
from stringkernel.simd.prefetch cimport AHEAD, prefetch
from stringkernel.simd.types cimport index_t
from stringkernel.text._tokens cimport Chars, PyUnicode_READ, mix

import numpy as np

cdef struct Example:  # an occurrence, and its lead in the Boyer-Moore majority vote
    uint64_t hashed
    int32_t lead, row, start, end
    uint8_t has_start, has_end  # whether it includes each mark


cdef inline void add_rows(double* sums, const float* coef, index_t width, const int32_t* columns,
                          const float* values, int size) noexcept nogil:
    """Add each value times its column's row of ``coef``, four at a time."""
    cdef const float* rows[4]
    cdef float factors[4]
    cdef int first, k
    cdef index_t j
    for first in range(0, size, 4):
        for k in range(4):
            prefetch(coef + columns[min(first + k + AHEAD, size - 1)] * width)
            rows[k] = coef + columns[min(first + k, size - 1)] * width
            factors[k] = values[first + k] if first + k < size else 0
        for j in range(width):
            sums[j] += (
                (factors[0] * rows[0][j] + factors[1] * rows[1][j])
                + (factors[2] * rows[2][j] + factors[3] * rows[3][j])
            )


@cython.final
cdef class Lookup:
    """The column and the weight of each key. Many threads may use it at once."""
    cdef KeyTable table
    cdef const float[::1] weights

    def __cinit__(self, keys, weights):
        self.table, self.weights = KeyTable(len(keys)), weights
        self.table.add(keys, np.empty(len(keys), np.int32))
        if not self.table.size == len(keys) == len(weights):
            raise ValueError("a vocabulary needs distinct keys, and a weight for each")

    cdef inline int32_t column_of(self, ngram_t key) noexcept nogil:
        return slot_of(self.table.slots, key).number - 1

    cdef int project(self, Counter counter, int32_t* columns, float* values,
                     float* factor) noexcept nogil:
        """Write the normalised row of the counted text, and return its size."""
        cdef Slots slots = self.table.slots
        cdef int n = counter.n_entries, size = 0, k
        for k in range(1, min(n, 2 * AHEAD) + 1):
            prefetch(home_slot(slots, counter.keys[k]))
        for k in range(1, n + 1):
            prefetch(home_slot(slots, counter.keys[min(k + 2 * AHEAD, n)]))
            values[size], columns[size] = counter.values[k], self.column_of(counter.keys[k])
            size += columns[size] >= 0
        for k in range(size):
            values[k] *= self.weights[columns[k]]
        factor[0] = normalize(values, size)
        return size

    def write_rows(self, Counter counter, index_t[::1] offsets, int32_t[::1] columns,
                   float[::1] values):
        """Write each text's normalised features as a sparse row."""
        cdef index_t row, at
        cdef float factor
        with nogil:
            for row in range(counter.n_texts):
                counter.count(row)
                at = offsets[row]
                offsets[row + 1] = at + self.project(counter, &columns[at], &values[at], &factor)

    def score(self, Counter counter, const float[:, ::1] coef):
        """Return the product of each text's row with ``coef``."""
        cdef index_t width = coef.shape[1], row
        cdef int32_t* columns
        cdef int size
        cdef float factor
        if coef.shape[0] != self.table.size:
            raise ValueError(f"coef must have {self.table.size} rows; got {coef.shape[0]}")
        result = np.zeros((counter.n_texts, width))
        cdef double[:, ::1] out = result
        with nogil:
            for row in range(counter.n_texts if width and coef.shape[0] else 0):
                counter.count(row)
                columns = counter.entries  # the occurrences are not needed here
                size = self.project(counter, columns, counter.values, &factor)
                add_rows(&out[row, 0], &coef[0, 0], width, columns, counter.values, size)
        return result

    def attribute(self, Counter counter, const float[:] coef):
        """Return what each symbol of the first text adds to its score, and the symbols' spans.

        An n-gram's term is shared equally among its occurrences, and then among their symbols,
        leaving out the marks.
        """
        if coef.shape[0] != self.table.size:
            raise ValueError(f"coef must have {self.table.size} values; got {coef.shape[0]}")
        counter.count(0)
        cdef int last = max(counter.n_symbols - 1, 1), r, first, end, symbol, entry, column
        cdef int32_t[::1] columns = np.empty(counter.n_entries + 1, np.int32)
        cdef float[::1] values = np.empty(counter.n_entries + 1, np.float32)
        all_terms, all_spans = np.zeros(last + 1), np.zeros((last + 1, 2), np.int64)
        cdef double[::1] terms = all_terms
        cdef index_t[:, ::1] spans = all_spans
        cdef float factor
        cdef double term
        cdef index_t k
        cdef Run run
        self.project(counter, &columns[0], &values[0], &factor)
        for r in range(counter.n_runs):
            run = counter.runs[r]
            for k in range(run.size):
                entry = counter.entries[run.start + k]
                column = self.column_of(counter.keys[entry])
                if column < 0:
                    continue
                term = <double> counter.values[entry] * self.weights[column] * factor * coef[column]
                first, end = max(run.first + k, 1), min(run.first + k + run.length, last)
                for symbol in range(first, end):
                    terms[symbol] += term / counter.counts[entry] / (end - first)
        for k in range(1, last):
            spans[k, 0], spans[k, 1] = counter.starts[k], counter.ends[k]
        return all_terms[1:last], all_spans[1:last]

    def find_examples(self, Counter counter, const uint8_t[::1] is_wanted):
        """Return, for each column that is wanted and occurs, a piece of a text, and otherwise None.

        Where texts write an n-gram with different accents, a majority vote chooses among them.
        """
        cdef uint8_t[::1] memory = np.zeros((self.table.size + 1) * sizeof(Example), np.uint8)
        cdef Example* examples = <Example*> &memory[0]
        cdef index_t row, column
        if is_wanted.shape[0] != self.table.size:
            raise ValueError("is_wanted must have a value for each column")
        with nogil:
            for row in range(counter.n_texts if self.table.size else 0):
                counter.count(row)
                self.vote(counter, row, &is_wanted[0], examples)
        return [piece_of(counter, examples[column]) for column in range(self.table.size)]

    cdef void vote(self, Counter counter, index_t row, const uint8_t* is_wanted,
                   Example* examples) noexcept nogil:
        """Give each n-gram of the counted text one vote, for the way it is first written there."""
        cdef Chars chars = counter.sources[row].chars
        cdef int32_t* columns = <int32_t*> counter.counts  # the counts are not needed here
        cdef int n = counter.n_entries, last = counter.n_symbols - 1, seen = 0, r, k, at
        cdef Example found
        cdef Example* leader
        cdef Run run
        for k in range(1, n + 1):
            prefetch(home_slot(self.table.slots, counter.keys[min(k + 2 * AHEAD, n)]))
            columns[k] = self.column_of(counter.keys[k])
        for r in range(counter.n_runs):
            run = counter.runs[r]
            for k in range(run.first, run.first + run.size):
                if counter.entries[run.start + k - run.first] <= seen:
                    continue
                seen += 1
                prefetch(&examples[max(columns[min(seen + AHEAD, n)], 0)])
                if columns[seen] < 0 or not is_wanted[columns[seen]]:
                    continue
                found = Example(
                    0, 1, row, counter.starts[max(k, 1)],
                    counter.ends[min(k + run.length, last) - 1], k == 0, k + run.length > last,
                )
                if run.spelling == PLAIN and counter.sources[row].form == STRING:
                    for at in range(found.start, found.end):
                        found.hashed = mix(found.hashed, PyUnicode_READ(chars.kind, chars.data, at))
                leader = &examples[columns[seen]]
                if leader.lead:
                    leader.lead += 1 if leader.hashed == found.hashed else -1
                else:
                    leader[0] = found


cdef object piece_of(Counter counter, Example example):
    if not example.end:
        return None
    piece = counter.texts[example.row][example.start:example.end]
    form = counter.sources[example.row].form
    if example.has_start | example.has_end and (
        form == BYTES or form == STRING and not counter.is_word
    ):
        mark = b" " if form == BYTES else " "
        return mark * example.has_start + piece + mark * example.has_end
    return piece
