"""Weigh and normalise counted features, in two passes over their entries.

Text i has the entries from ``offsets[i]`` to ``offsets[i + 1]``. For each id, ``weights`` holds the
feature's weight and ``length_index`` the place of its length among the kernel's lengths.
"""
from libc.math cimport sqrt
from libc.stdint cimport uint8_t

from stringkernel.features._trie cimport feature_t
from stringkernel.simd.prefetch cimport AHEAD, prefetch
from stringkernel.simd.types cimport index_t

ctypedef fused value_t:
    float
    double


def weighted_norms(const index_t[::1] offsets, const feature_t[::1] ids, const value_t[::1] values,
                   const double[::1] weights, const uint8_t[::1] length_index,
                   double[:, ::1] norms):
    """Set each text's norm at each length. ``norms`` must start as zeros."""
    cdef index_t row, k = offsets[0], last = offsets[norms.shape[0]] - 1, n
    cdef double value, total
    with nogil:
        for row in range(norms.shape[0]):
            while k < offsets[row + 1]:
                n, total = length_index[ids[k]], 0
                while k < offsets[row + 1] and length_index[ids[k]] == n:
                    prefetch(&weights[ids[min(k + 2 * AHEAD, last)]])
                    value = values[k] * weights[ids[k]]
                    total += value * value
                    k += 1
                norms[row, n] += total
            for n in range(norms.shape[1]):
                norms[row, n] = sqrt(norms[row, n])


def scale_rows(const index_t[::1] offsets, feature_t[::1] ids, value_t[::1] values,
               const double[::1] weights, const uint8_t[::1] length_index,
               const double[:, ::1] factors, const feature_t[::1] columns, index_t[::1] sizes):
    """Multiply each entry by its weight and by its text's factor, and replace its id by a column.

    Entries of column -1 are dropped and the others move up. Sets each text's new size, and returns
    where the entries now start and end.
    """
    cdef index_t row, k, start, end = offsets[0], last = offsets[sizes.shape[0]] - 1
    cdef feature_t old, column
    with nogil:
        for row in range(sizes.shape[0]):
            start = end
            for k in range(offsets[row], offsets[row + 1]):
                old = ids[min(k + 2 * AHEAD, last)]
                prefetch(&columns[old])
                prefetch(&weights[old])
                old = ids[k]
                ids[end] = column = columns[old]
                values[end] = <value_t> (values[k] * weights[old] * factors[row, length_index[old]])
                end += column >= 0
            sizes[row] = end - start
    return offsets[0], end
