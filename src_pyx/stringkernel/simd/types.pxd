# The types that every module shares, named for their role.
from libc.stdint cimport int32_t, int64_t, uint8_t

ctypedef int32_t symbol_t  # a code point, a byte or a token's number; never negative in a text
ctypedef int64_t index_t  # a position, an offset or the number of a row
ctypedef uint8_t flag_t  # set by another thread to stop the work (runtime/threads.py)


cdef inline bint is_set(const flag_t* flag) noexcept nogil:
    return (<const volatile flag_t*> flag)[0]
