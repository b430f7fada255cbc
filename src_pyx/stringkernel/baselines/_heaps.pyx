"""The k highest values that each query has been offered, and the rows that they came from."""
cimport cython

from stringkernel.simd.types cimport index_t

import numpy as np

ctypedef fused value_t:
    float
    double


cdef inline bint is_worse(double value, index_t row, double other,
                          index_t other_row) noexcept nogil:
    return value < other or (value == other and row > other_row)


@cython.final
cdef class Heaps:
    """A binary heap for each query, with its worst entry first.

    A query must be offered its rows in ascending order. Of equal values, it keeps the first.
    """

    cdef readonly object values, rows
    cdef double[:, ::1] heap_values
    cdef index_t[:, ::1] heap_rows
    cdef double[::1] floors  # the first value of each heap, side by side

    def __init__(self, index_t n_queries, index_t k):
        self.heap_values = self.values = np.full((n_queries, k), -np.inf)
        self.heap_rows = self.rows = np.zeros((n_queries, k), np.int64)
        self.floors = np.full(n_queries, -np.inf if k else np.inf)

    cdef void replace_worst(self, index_t query, double value, index_t row) noexcept nogil:
        cdef double* values = &self.heap_values[query, 0]
        cdef index_t* rows = &self.heap_rows[query, 0]
        cdef index_t k = self.heap_values.shape[1], at = 0, child = 1
        while child < k:
            if child + 1 < k:
                child += is_worse(values[child + 1], rows[child + 1], values[child], rows[child])
            if not is_worse(values[child], rows[child], value, row):
                break
            values[at], rows[at] = values[child], rows[child]
            at, child = child, 2 * child + 1
        values[at], rows[at] = value, row
        self.floors[query] = values[0]

    def offer(self, const value_t[:, ::1] tile, index_t top, index_t left, bint both_ways):
        """Offer tile[i, j] to query top + i as row left + j, and perhaps the other way round."""
        cdef const double* floors = &self.floors[0]
        cdef index_t i, j
        with nogil:
            for i in range(tile.shape[0]):
                for j in range(tile.shape[1]):
                    if tile[i, j] > floors[top + i]:
                        self.replace_worst(top + i, tile[i, j], left + j)
                    if both_ways and tile[i, j] > floors[left + j]:
                        self.replace_worst(left + j, tile[i, j], top + i)
