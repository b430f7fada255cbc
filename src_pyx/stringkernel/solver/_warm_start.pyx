"""A start for SMO when the features are listed: dual coordinate descent (Hsieh et al., 2008).

With K = XXᵀ + diag(singletons) and the weights w = Xᵀβ at hand, one variable's gradient costs a
pass over its own features, and no kernel value is needed. Variables move one at a time, so each
group's sum is held only by an augmented Lagrangian, whose multiplier becomes the intercept.
"""

from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint64_t

from stringkernel.simd.types cimport flag_t, index_t, is_set

import numpy as np

cdef double PENALTY = 0.1  # on a group's squared excess, as a fraction of the mean k(x, x)


cdef inline double dot(
    const double* w, const int32_t* features, const float* values, index_t size
) noexcept nogil:
    cdef double sums[4]
    cdef index_t k, lane
    sums = [0, 0, 0, 0]
    for k in range(0, size - 3, 4):
        for lane in range(4):
            sums[lane] += w[features[k + lane]] * values[k + lane]
    for k in range(size - size % 4, size):
        sums[0] += w[features[k]] * values[k]
    return sums[0] + sums[1] + sums[2] + sums[3]


cdef inline void add(
    double* w, const int32_t* features, const float* values, index_t size, double factor
) noexcept nogil:
    cdef index_t k
    for k in range(size):
        w[features[k]] += factor * values[k]


cdef void shuffle(index_t* order, index_t size, uint64_t* state) noexcept nogil:
    cdef index_t k, other
    for k in range(size - 1, 0, -1):
        state[0] = state[0] * 6364136223846793005ULL + 1442695040888963407ULL
        other = (state[0] >> 33) % (k + 1)
        order[k], order[other] = order[other], order[k]


def descend(
    const index_t[::1] offsets, const int32_t[::1] features, const float[::1] values,
    index_t n_features, const double[::1] singletons, const double[::1] diagonal,
    const index_t[::1] rows, const double[::1] linear, const double[::1] lower,
    const double[::1] upper, const double[::1] shift, double[::1] coef, index_t group_size,
    double[::1] biases, double tolerance, index_t max_epochs, index_t max_moves,
    const flag_t[::1] stop,
):
    """Improve ``coef`` in place until it is within ``tolerance``, and count the moves."""
    cdef double[::1] w = np.zeros(n_features + 1)
    cdef double[::1] row_sums = np.bincount(rows, coef, diagonal.shape[0])
    cdef index_t[::1] order = np.arange(rows.shape[0], dtype=np.int64)
    cdef index_t n = rows.shape[0], n_active = n, moves = 0, place, kept, k, row, first, size, _
    cdef index_t group
    cdef double penalty = PENALTY * np.mean(diagonal)
    cdef double g, step, top, bottom, last_top = INFINITY, last_bottom = -INFINITY
    cdef double excess[2]
    cdef const int32_t* columns = &features[0] if features.shape[0] else NULL
    cdef const float* entries = &values[0] if values.shape[0] else NULL
    cdef uint64_t state = 0
    cdef bint is_whole
    excess = [0, 0]
    with nogil:
        for row in range(row_sums.shape[0]):
            if row_sums[row]:
                first, size = offsets[row], offsets[row + 1] - offsets[row]
                add(&w[0], columns + first, entries + first, size, row_sums[row])
        for _ in range(max_epochs):
            shuffle(&order[0], n_active, &state)
            top = bottom = kept = 0
            is_whole = n_active == n
            for place in range(n_active):
                if moves == max_moves or is_set(&stop[0]):
                    break
                k = order[place]
                row, group = rows[k], k >= group_size
                first, size = offsets[row], offsets[row + 1] - offsets[row]
                g = linear[k] - biases[group] - penalty * excess[group]
                g -= singletons[row] * row_sums[row] + shift[k] * coef[k]
                g -= dot(&w[0], columns + first, entries + first, size)
                if (coef[k] == upper[k] and g > last_top) or (
                    coef[k] == lower[k] and g < last_bottom
                ):
                    continue  # shrink: it presses on its bound harder than any other violates
                order[place], order[kept] = order[kept], k
                kept += 1
                step = coef[k] + g / (diagonal[row] + shift[k] + penalty)
                step = min(max(step, lower[k]), upper[k])
                step, coef[k] = step - coef[k], step
                if step:
                    top, bottom = max(top, g), min(bottom, g)
                    add(&w[0], columns + first, entries + first, size, step)
                    row_sums[row] += step
                    excess[group] += step
                    moves += 1
            n_active, last_top, last_bottom = kept, top or INFINITY, bottom or -INFINITY
            for k in range(biases.shape[0]):
                biases[k] += penalty * excess[k]
            if top - bottom <= tolerance:
                if is_whole:
                    break
                n_active, last_top, last_bottom = n, INFINITY, -INFINITY
    return moves
