cdef extern from * nogil:
    """
    #ifdef __GNUC__
    #define prefetch(address) __builtin_prefetch(address)
    #else
    #define prefetch(address) ((void)(address))
    #endif
    """
    void prefetch(const void* address)

cdef enum:
    AHEAD = 16  # how many steps early a loop asks for memory that it will read at random
