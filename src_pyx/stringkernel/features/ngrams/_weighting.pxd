from libc.math cimport sqrt

from stringkernel.simd.types cimport index_t


cdef inline float normalize(float* values, index_t size) noexcept nogil:
    """Give a row a norm of 1, and return the factor that this took."""
    cdef double[4] sums = [0, 0, 0, 0]
    cdef index_t k, j
    for k in range(size // 4):
        for j in range(4):
            sums[j] += <double> values[4 * k + j] * values[4 * k + j]
    for k in range(size // 4 * 4, size):
        sums[0] += <double> values[k] * values[k]
    cdef double total = sums[0] + sums[1] + sums[2] + sums[3]
    cdef float factor = <float> (1 / sqrt(total)) if total else 0
    for k in range(size):
        values[k] *= factor
    return factor
