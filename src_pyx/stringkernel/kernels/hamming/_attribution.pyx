"""Share the terms of a sequence kernel among a query's letters, one pair of windows at a time.

The support is one long run of letters, taken in blocks that fit the cache. A count of mismatches
slides along each diagonal, in a loop that compilers vectorise. Few pairs are close enough to
count, and only those are read letter by letter.
"""

from libc.stdint cimport int32_t, uint8_t
from libc.string cimport memchr

import numpy as np

from stringkernel.simd.types cimport flag_t, index_t, is_set

ctypedef fused letter_t:
    uint8_t
    int32_t

cdef enum:
    BLOCK = 4096


cdef inline int distance(const letter_t* u, const letter_t* z, int length) noexcept nogil:
    cdef int q, mismatches = 0
    for q in range(length):
        mismatches += u[q] != z[q]
    return mismatches


cdef inline void slide(
    uint8_t* counts, const letter_t* u, const letter_t* z, int length, index_t size
) noexcept nogil:
    """Turn the distances from window u - 1 to each z + j - 1 into those from u to z + j."""
    cdef letter_t leaving = (u - 1)[0], entering = u[length - 1]
    cdef index_t j
    counts[0] = distance(u, z, length)
    for j in range(1, size):
        counts[j] += <uint8_t> (z[j + length - 1] != entering) - <uint8_t> (z[j - 1] != leaving)


cdef inline void mark(
    uint8_t* marks, const uint8_t* counts, uint8_t max_distance, index_t size
) noexcept nogil:
    cdef index_t j
    for j in range(size):
        marks[j] = counts[j] <= max_distance


cdef inline void share(
    double* out, int n_columns, const letter_t* u, const letter_t* z, int length, int m,
    const double* shares, double weight,
) noexcept nogil:
    """Add one pair's term: to one column, or to the column of each of z's letters."""
    cdef double agreeing = weight * shares[m], differing = weight * shares[m - 1] if m else 0
    cdef int q
    if n_columns == 1:
        for q in range(length):
            out[q] += agreeing * (u[q] == z[q] or m == length)
        return
    for q in range(length):
        out[q * n_columns + z[q]] += agreeing if u[q] == z[q] else differing
        if m == length:
            out[q * n_columns + u[q]] += agreeing


def add_pairs(
    double[:, ::1] out,
    const letter_t[::1] query,
    const double[::1] query_weights,
    const letter_t[::1] support,
    const double[::1] support_weights,
    const int32_t[::1] owners,
    const double[::1] coef,
    int length,
    const double[::1] shares,
    const flag_t[::1] stop,
):
    """Add to ``out``, which has a row for each of the query's letters.

    The weights are those of the windows that start at each letter, and 0 where none does. A support
    window also has the factor ``coef[owners[j]]``. ``shares[m]`` is what a letter gets of a pair at
    distance m. With more than one column, every letter of a window with a weight must be a column.
    """
    cdef index_t n_query = query.shape[0] - length + 1, n_support = support.shape[0] - length + 1
    if n_query < 1:
        return
    cdef uint8_t[::1] diagonals = np.empty(BLOCK + n_query, np.uint8)
    cdef uint8_t marks[BLOCK + 1]
    cdef uint8_t* counts
    cdef const letter_t* z
    cdef index_t first = 0, size, i, j
    cdef double weight
    with nogil:
        while first < n_support and not is_set(&stop[0]):
            size, z = min(<index_t> BLOCK, n_support - first), &support[first]
            marks[size] = 1  # where every search ends
            for i in range(n_query):
                counts = &diagonals[n_query - i]
                if i:
                    slide(counts, &query[i], z, length, size)
                else:
                    for j in range(size):
                        counts[j] = distance(&query[0], z + j, length)
                if query_weights[i] == 0:
                    continue
                mark(marks, counts, shares.shape[0] - 1, size)
                j = -1
                while True:
                    j = <uint8_t*> memchr(marks + j + 1, 1, size - j) - marks
                    if j == size:
                        break
                    weight = support_weights[first + j]
                    if weight != 0:
                        weight *= query_weights[i] * coef[owners[first + j]]
                        share(
                            &out[i, 0], out.shape[1], &query[i], z + j, length, counts[j],
                            &shares[0], weight,
                        )
            first += BLOCK


def add_runs(
    double[:, ::1] out,
    const int32_t[::1] query,
    const int32_t[::1] support,
    const index_t[::1] starts,
    const index_t[::1] sizes,
    const double[::1] coef,
    index_t shift,
    const double[:, ::1] shares,
):
    """Add what the weighted-degree kernel gives each letter i, facing the letters ``i + shift``.

    ``shares[a, b]`` is the share of a matching letter that has a matches before it and b after it.
    ``out`` is as for `add_pairs`.
    """
    cdef int32_t[::1] before = np.empty(query.shape[0], np.int32)
    cdef int32_t run, letter, longest = shares.shape[0] - 1
    cdef bint has_columns = out.shape[1] > 1, agrees
    cdef index_t v, i, first = max(0, -shift), last
    with nogil:
        for v in range(coef.shape[0]):
            last, run = min(query.shape[0], sizes[v] - shift), 0
            for i in range(first, last):
                before[i] = run
                agrees = (query[i] == support[starts[v] + i + shift]) & (query[i] >= 0)
                run = min(run + 1, longest) * agrees
            run = 0
            for i in range(last - 1, first - 1, -1):
                letter = support[starts[v] + i + shift]
                agrees = query[i] == letter
                if letter >= 0 and query[i] >= 0:
                    out[i, letter * has_columns] += (
                        coef[v] * shares[before[i], run] * (agrees | has_columns)
                    )
                run = min(run + 1, longest) * (agrees & (letter >= 0))
