"""Passes over counted n-grams: what the labels say of each, and rows under given weights."""
from libc.math cimport log
from libc.stdint cimport int32_t

from stringkernel.simd.types cimport flag_t, is_set

import numpy as np


def class_divergences(const index_t[::1] offsets, const int32_t[::1] ids, index_t n_features,
                      const index_t[::1] rows, const double[::1] masses, const index_t[::1] bounds,
                      const double[::1] priors, double smoothing, const flag_t[::1] stop):
    """Return KL(p(class | feature) ‖ p(class)) for each feature.

    Class c has ``rows[bounds[c]:bounds[c + 1]]``, each with a positive mass. If the rows that hold
    a feature have the mass N in class c and T in all, p(c | feature) is
    (N + smoothing · p(c)) / (T + smoothing). Only the classes with N > 0 are visited.
    """
    result = np.zeros(n_features)
    cdef double[::1] sums = result, totals = np.zeros(n_features), held = np.zeros(n_features)
    cdef int32_t[::1] touched = np.empty(n_features + 1, np.int32)
    cdef index_t c, r, k, n_touched
    cdef int32_t feature
    cdef double mass, prior, n
    with nogil:
        for c in range(priors.shape[0]):
            n_touched, prior = 0, smoothing * priors[c]
            for r in range(bounds[c], bounds[c + 1]):
                if is_set(&stop[0]):
                    break
                mass = masses[r]
                for k in range(offsets[rows[r]], offsets[rows[r] + 1]):
                    touched[n_touched] = feature = ids[k]
                    n_touched += held[feature] == 0
                    held[feature] += mass
            for k in range(n_touched):
                feature = touched[k]
                n, held[feature] = held[feature], 0
                totals[feature] += n
                sums[feature] += (n + prior) * log(1 + n / prior)
        for k in range(n_features):
            n = totals[k]
            sums[k] = sums[k] / (n + smoothing) - log(1 + n / smoothing)
    return result


def select_rows(const index_t[::1] offsets, const int32_t[::1] ids, const float[::1] values,
                const index_t[::1] rows, const int32_t[::1] columns, const float[::1] weights,
                index_t[::1] sizes, int32_t[::1] out_ids, float[::1] out_values, index_t start):
    """Write some rows from ``start`` on, set their sizes, and return where they end.

    Each id becomes its column, and those of column -1 are dropped. If there are ``weights``, the
    values are weighted and normalised. The output may be the input, from the first row's place.
    """
    cdef index_t r, k, end = start
    cdef int32_t feature
    cdef bint is_weighted = weights is not None
    with nogil:
        for r in range(rows.shape[0]):
            start = end
            for k in range(offsets[rows[r]], offsets[rows[r] + 1]):
                feature = ids[k]
                out_values[end] = values[k] * weights[feature] if is_weighted else values[k]
                out_ids[end] = columns[feature]
                end += columns[feature] >= 0
            sizes[r] = end - start
            if is_weighted and end > start:
                normalize(&out_values[start], end - start)
    return end
