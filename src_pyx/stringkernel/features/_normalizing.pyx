"""Weigh and normalise counted features, in two passes over their entries.

Text i has the entries up to ``ends[i]``. For each id, ``weights`` holds the feature's weight and
``length_index`` the place of its length among the kernel's lengths.
"""
from libc.math cimport sqrt
from libc.stdint cimport uint8_t

from stringkernel.features._trie cimport feature_t
from stringkernel.simd.types cimport index_t

ctypedef fused value_t:
    float
    double


def weighted_norms(const index_t[::1] ends, const feature_t[::1] ids, const value_t[::1] values,
                   const double[::1] weights, const uint8_t[::1] length_index,
                   double[:, ::1] norms):
    """Set each text's norm at each length. ``norms`` must start as zeros."""
    cdef index_t row, k = 0, n
    cdef double value, total
    with nogil:
        for row in range(ends.shape[0]):
            while k < ends[row]:
                n, total = length_index[ids[k]], 0
                while k < ends[row] and length_index[ids[k]] == n:
                    value = values[k] * weights[ids[k]]
                    total += value * value
                    k += 1
                norms[row, n] += total
            for n in range(norms.shape[1]):
                norms[row, n] = sqrt(norms[row, n])


def write_scaled(const index_t[::1] ends, const feature_t[::1] ids, const value_t[::1] values,
                 const double[::1] weights, const uint8_t[::1] length_index,
                 const double[:, ::1] factors, const feature_t[::1] new_ids, feature_t[::1] out_ids,
                 value_t[::1] out_values):
    """Write each entry under its new id, times its weight and its text's factor for its length."""
    cdef index_t row, k = 0
    cdef feature_t old
    with nogil:
        for row in range(ends.shape[0]):
            while k < ends[row]:
                old = ids[k]
                out_ids[k] = new_ids[old]
                out_values[k] = <value_t> (
                    values[k] * weights[old] * factors[row, length_index[old]]
                )
                k += 1
