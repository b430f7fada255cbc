"""Every subsequence count of a text, for a box of the feature space, in one pass.

A box gives each position of a subsequence a range of symbols. counts[k] holds, for each prefix of
k symbols in the box, its occurrences so far, each times decay ** (symbols skipped since it began).
Reading symbol c adds counts[k] to the stretch of counts[k + 1] whose last symbol is c. Decay is
put off by letting a common scale grow, and dividing it out before it gets large.

Primal weights over all subsequences are attributed to a text's positions by a second pass, which
runs backwards and holds what each prefix can still gain.
"""
cimport cython
from libc.math cimport pow
from libc.string cimport memset

import numpy as np

from stringkernel.kernels.subsequence.recurrence cimport MAX_LENGTH
from stringkernel.simd.types cimport flag_t, index_t, is_set, symbol_t
from stringkernel.simd.vector cimport LANES, flush_subnormals, lane, restore_subnormals, splat, vec

ctypedef fused value_t:
    float
    double


cdef inline void add_multiple(double* target, const double* source, index_t size,
                              double factor) noexcept nogil:
    cdef index_t k, whole = size // LANES
    for k in range(whole):
        (<vec*> target)[k] += (<const vec*> source)[k] * splat(factor)
    for k in range(whole * LANES, size):
        target[k] += source[k] * factor


cdef inline double dot(const double* a, const double* b, index_t size) noexcept nogil:
    cdef index_t k, whole = size // LANES
    cdef vec sums = splat(0)
    cdef double total = 0
    for k in range(whole):
        sums += (<const vec*> a)[k] * (<const vec*> b)[k]
    for k in range(LANES):
        total += lane(sums, k)
    for k in range(whole * LANES, size):
        total += a[k] * b[k]
    return total


@cython.final
@cython.internal
cdef class Counter:
    cdef int length
    cdef index_t low[MAX_LENGTH]
    cdef size_t span[MAX_LENGTH]
    cdef index_t size[MAX_LENGTH + 1]
    cdef double* counts[MAX_LENGTH + 1]
    cdef double[::1] memory
    cdef double decay, max_scale

    def __init__(self, box, decay, max_scale):
        cdef int k
        self.length, self.decay, self.max_scale, self.size[0] = len(box), decay, max_scale, 1
        for k, symbols in enumerate(box):
            self.low[k], self.span[k] = symbols.start, len(symbols)
            self.size[k + 1] = self.size[k] * len(symbols)
        self.memory = np.empty(sum([self.size[k] for k in range(self.length + 1)]))
        self.counts[0] = &self.memory[0]
        for k in range(self.length):
            self.counts[k + 1] = self.counts[k] + self.size[k]

    cdef void count(self, const symbol_t* ranks, const double* weights, index_t n_symbols,
                    const flag_t* stop) noexcept nogil:
        cdef int top = self.length - 1, k
        cdef double scale = 1, growth = 1 / self.decay, gain, weight
        cdef index_t i, j
        cdef size_t place
        cdef bint rescale
        memset(self.counts[0], 0, self.memory.shape[0] * sizeof(double))
        for i in range(n_symbols):
            weight = weights[i] if weights else 1
            rescale = scale * growth > self.max_scale
            gain = weight / scale if rescale else weight * growth
            self.counts[0][0] = scale  # the empty prefix never decays
            for k in range(top, -1, -1):
                if rescale and k < top:
                    for j in range(self.size[k + 1]):
                        self.counts[k + 1][j] *= self.decay / scale
                place = ranks[i] - self.low[k]
                if place < self.span[k]:
                    add_multiple(self.counts[k + 1] + place * self.size[k], self.counts[k],
                                 self.size[k], weight / scale if k == top else gain)
            scale = 1 if rescale else scale * growth
            if is_set(stop):
                return


def fill_box(value_t[:, :] out, corpus, const index_t[::1] rows, const double[:] factors, box,
             double decay, double max_scale, const flag_t[::1] stop):
    """Set out[r] to the counts of text rows[r] in the box, times factors[rows[r]].

    The first symbol of a subsequence varies fastest along a row.
    """
    cdef Counter counter = Counter(box, decay, max_scale)
    cdef const symbol_t[::1] ranks = corpus.symbols
    cdef const index_t[::1] offsets = corpus.offsets
    cdef const double[::1] weights = corpus.weights
    cdef const double* counts = counter.counts[counter.length]
    cdef const symbol_t* text = NULL
    cdef const double* text_weights = NULL
    cdef value_t* row
    cdef index_t r, j, first, size
    cdef double factor
    cdef unsigned mode = flush_subnormals()
    with nogil:
        for r in range(rows.shape[0]):
            first, factor, row = offsets[rows[r]], factors[rows[r]], &out[r, 0]
            size = offsets[rows[r] + 1] - first
            if size:
                text = &ranks[first]
                if weights is not None:
                    text_weights = &weights[first]
            counter.count(text, text_weights, size, &stop[0])
            for j in range(out.shape[1]):
                row[j] = <value_t> (counts[j] * factor)
        restore_subnormals(mode)


@cython.final
@cython.internal
cdef class Attributor:
    """A state holds a number for each prefix of k < length symbols, from `first[k]` on."""
    cdef int length
    cdef index_t n_ranks
    cdef index_t first[MAX_LENGTH + 1]
    cdef const double* primal[MAX_LENGTH]  # of the subsequences that extend prefixes of k symbols
    cdef double share[MAX_LENGTH]  # of each position in such a subsequence, or 0
    cdef double* gains  # the state of the backward pass
    cdef double decay
    cdef const symbol_t[::1] ranks
    cdef const double[::1] weights
    cdef double[::1] out
    cdef const flag_t[::1] stop

    cdef void advance(self, double* counts, const double* before, index_t start,
                      index_t end) noexcept nogil:
        """Take the counts of prefixes past some symbols. The longest are decayed only once."""
        cdef int top = self.length - 1, k
        cdef double remaining = pow(self.decay, end - start), weight
        cdef index_t i, j, size
        for j in range(self.first[top]):
            counts[j] = before[j]
        for j in range(self.first[top], self.first[top + 1]):
            counts[j] = before[j] * remaining
        counts[0] = 1
        for i in range(start, end):
            for k in range(top, 0, -1):
                weight = 1 if self.weights is None else self.weights[i]
                if k == top:
                    weight *= pow(self.decay, end - 1 - i)
                else:
                    for j in range(self.first[k], self.first[k + 1]):
                        counts[j] *= self.decay
                if self.ranks[i] < self.n_ranks:
                    size = self.first[k] - self.first[k - 1]
                    add_multiple(counts + self.first[k] + self.ranks[i] * size,
                                 counts + self.first[k - 1], size, weight)

    cdef void step_back(self, index_t i, const double* counts) noexcept nogil:
        """Attribute position i, given the counts before it, and take the gains past it."""
        cdef double weight = 1 if self.weights is None else self.weights[i]
        cdef index_t j, size, stretch
        cdef double* gains
        cdef double* added = self.gains + self.first[self.length]
        cdef int k
        memset(added, 0, self.first[self.length] * sizeof(double))
        for k in range(self.length if self.ranks[i] < self.n_ranks else 0):
            size, gains = self.first[k + 1] - self.first[k], added + self.first[k]
            stretch = self.ranks[i] * size
            if self.share[k]:
                add_multiple(gains, self.primal[k] + stretch, size, weight * self.share[k])
            if k + 1 < self.length:
                add_multiple(gains, self.gains + self.first[k + 1] + stretch, size, weight)
        self.out[i] = dot(counts, added, self.first[self.length])
        for j in range(self.first[self.length]):
            self.gains[j] = self.gains[j] * self.decay + added[j]

    cdef void climb(self, index_t start, index_t end, double* counts) noexcept nogil:
        """Attribute from end - 1 back to start, by halves, so that few states are kept."""
        cdef double* later = counts + self.first[self.length]
        cdef index_t middle
        while end - start > 1 and not is_set(&self.stop[0]):
            middle = (start + end) // 2
            self.advance(later, counts, start, middle)
            self.climb(middle, end, later)
            end = middle
        self.step_back(start, counts)


def attribute(double[::1] out, corpus, index_t n_ranks, primal, shares, double decay, stop):
    """Set out[i] to the sum over the occurrences, in one text, that match its position i.

    An occurrence of n symbols counts shares[n] times its weight times its entry in primal[n].
    """
    cdef Attributor table = Attributor()
    cdef const double[::1] entries
    cdef int k
    table.length, table.n_ranks, table.decay = max(primal), n_ranks, decay
    table.ranks, table.weights, table.out, table.stop = corpus.symbols, corpus.weights, out, stop
    for k in range(table.length):
        table.first[k + 1] = table.first[k] * n_ranks + 1
        if k + 1 in primal:
            entries = primal[k + 1]
            table.primal[k], table.share[k] = &entries[0], shares[k + 1]
    n_states = int(out.shape[0]).bit_length() + 3  # two for the gains, and one for each halving
    cdef double[:, ::1] states = np.zeros((n_states, table.first[table.length]))
    table.gains, states[2, 0] = &states[0, 0], 1
    cdef unsigned mode = flush_subnormals()
    with nogil:
        table.climb(0, out.shape[0], &states[2, 0])
        restore_subnormals(mode)
