from libc.stdint cimport int32_t

from stringkernel.simd.types cimport index_t


cdef struct CentreWeights:
    const int32_t* values  # by distance from the middle window
    index_t last  # the distance from which they stay the same; 0 if all windows weigh 1


cdef inline CentreWeights centre_weights(const int32_t[::1] values) noexcept nogil:
    return CentreWeights(&values[0], values.shape[0] - 1)


cdef inline index_t weight_at(CentreWeights weights, index_t offset) noexcept nogil:
    """Return the weight of the window that lies ``offset`` places from the middle one."""
    return weights.values[min(offset if offset > 0 else -offset, weights.last)]
