"""Compare sequences pair by pair, with one bit of a vector for each pair.

A walk counts whole numbers, such as the pairs of windows at each distance, and the weights are
applied once at the end. So a value does not depend on how sequences were cut or put into lanes.
"""
from libc.stdint cimport uint64_t

import numpy as np

from stringkernel.simd.types cimport index_t, is_set, symbol_t
from stringkernel.simd.vector cimport bits

include "stringkernel/kernels/hamming/lanes.pxi"
include "stringkernel/kernels/hamming/tally.pxi"
include "stringkernel/kernels/hamming/walks.pxi"

ctypedef fused value_t:
    float
    double


def count_in_lanes(Walk walk, Batches left, Batches right):
    """Return the counts of each left piece against the right piece of the same number."""
    result = np.zeros((left.n_pieces, walk.n_classes))
    cdef double[:, ::1] out = result
    cdef uint64_t[::1] scratch = zero_vectors((walk.n_planes + 1) * left.max_size)
    cdef index_t batch
    cdef int n_lanes, lane, k
    cdef Lanes a, b
    with nogil:
        for batch in range(left.n_batches):
            a, b = left.lanes(batch), right.lanes(batch)
            n_lanes = min(WIDTH, left.n_pieces - batch * WIDTH)
            walk.count(&a, &b, n_lanes, <bits*> &scratch[0])
            for lane in range(n_lanes):
                for k in range(walk.n_classes):
                    out[batch * WIDTH + lane, k] = walk.counts[k, lane]
    return result


def add_rows(value_t[:, :] out, Walk walk, const double[::1] weights,
             const symbol_t[::1] symbols, rows, const double[::1] row_factors,
             const index_t[::1] first_columns, Batches columns, const index_t[::1] column_owners,
             const double[::1] column_factors):
    """Add the weighted counts of the pieces ``rows`` against the columns to their owners' cells.

    Each row starts at the piece that ``first_columns`` gives for its owner.
    """
    cdef const index_t[::1] starts = rows.starts, sizes = rows.sizes
    cdef const index_t[::1] centres = rows.centres, owners = rows.owners
    cdef index_t room = (walk.n_planes + 1) * rows.sizes.max(initial=0)
    cdef uint64_t[::1] memory = zero_vectors(2 * room)
    cdef double[::1] sums = np.zeros(walk.n_classes)
    cdef bits* data = <bits*> &memory[0]
    cdef index_t piece, row, batch, column, owner, first, last
    cdef Lanes left, right
    cdef double value
    cdef int k
    with nogil:
        for piece in range(starts.shape[0]):
            row = owners[piece]
            left = Lanes(data, sizes[piece], &centres[piece], 0, False)
            broadcast(data, &symbols[starts[piece]], left.size, walk.n_planes, walk.length)
            for batch in range(first_columns[row] // WIDTH, columns.n_batches):
                if is_set(&walk.stop[0]):
                    break
                first, last = batch * WIDTH, min((batch + 1) * WIDTH, columns.n_pieces)
                right = columns.lanes(batch)
                walk.count(&left, &right, last - first, data + room)
                for column in range(max(first, first_columns[row]), last):
                    for k in range(walk.n_classes):
                        sums[k] += walk.counts[k, column - first]
                    owner = column_owners[column]
                    if column + 1 == columns.n_pieces or column_owners[column + 1] != owner:
                        value = 0
                        for k in range(walk.n_classes):
                            value += weights[k] * sums[k]
                            sums[k] = 0
                        out[row, owner] += value * (row_factors[row] * column_factors[owner])
