"""Every subsequence count of a text, for a box of the feature space, in one pass.

A box gives each position of a subsequence a range of symbols. counts[k] holds, for each prefix of
k symbols in the box, its occurrences so far, each times decay ** (symbols skipped since it began).
Reading symbol c adds counts[k] to the stretch of counts[k + 1] whose last symbol is c. Decay is
put off by letting a common scale grow, and dividing it out before it gets large.
"""
cimport cython
from libc.string cimport memset

import numpy as np

from stringkernel.kernels.subsequence.recurrence cimport MAX_LENGTH
from stringkernel.simd.types cimport flag_t, index_t, is_set, symbol_t
from stringkernel.simd.vector cimport LANES, flush_subnormals, restore_subnormals, splat, vec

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
