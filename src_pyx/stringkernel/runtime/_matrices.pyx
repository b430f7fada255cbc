"""Cache-friendly passes over a matrix of kernel values."""
from stringkernel.simd.types cimport index_t
from stringkernel.simd.vector cimport flush_subnormals, restore_subnormals

ctypedef fused value_t:
    float
    double

ctypedef fused tile_t:
    float
    double

cdef enum:
    SIDE = 64


def mirror(value_t[:, ::1] out, index_t first, index_t last):
    """Set out[i, j] and out[j, i] to their sum, for first <= i < last and j > i."""
    cdef value_t square[SIDE][SIDE + 1]
    cdef index_t n = out.shape[0], top = first, left, bottom, right, i, j
    with nogil:
        # Going through a small square keeps every access to the matrix along a row.
        while top < last:
            bottom = min(top + SIDE, last)
            left = top
            while left < n:
                right = min(left + SIDE, n)
                for j in range(left, right):
                    for i in range(top, bottom):
                        square[j - left][i - top] = out[j, i]
                for i in range(top, bottom):
                    for j in range(max(left, i + 1), right):
                        out[i, j] += square[j - left][i - top]
                for j in range(left, right):
                    for i in range(top, min(bottom, j)):
                        out[j, i] = out[i, j]
                left = right
            top = bottom


def add_tile(value_t[:, ::1] out, const index_t[::1] rows, const index_t[::1] columns,
             const tile_t[:, ::1] tile, bint upper_only):
    """Add tile[i, j] to out[rows[i], columns[j]], everywhere or only where j >= i."""
    cdef index_t i, j
    cdef value_t* row
    with nogil:
        for i in range(rows.shape[0]):
            row = &out[rows[i], 0]
            for j in range(i if upper_only else 0, columns.shape[0]):
                row[columns[j]] += <value_t> tile[i, j]


def product(left, right):
    """Return left @ right, with subnormal numbers read and written as 0."""
    cdef unsigned mode = flush_subnormals()
    try:
        return left @ right
    finally:
        restore_subnormals(mode)
