from libc.stdint cimport int32_t, uint32_t

from stringkernel.simd.types cimport index_t

ctypedef uint32_t ngram_t  # an n-gram's key: 29 bits of its hash, then its length less one

cdef struct Slot:
    ngram_t key
    int32_t number  # the key's id plus one, or 0 while the slot is free

cdef struct Slots:
    Slot* first
    int shift  # 32 less the bits of their number
    uint32_t salt


cdef inline uint32_t home_of(ngram_t key, uint32_t salt, int shift) noexcept nogil:
    """Return where a search starts. The salt is random, so no text can crowd one place."""
    return (key * salt) >> shift


cdef inline Slot* home_slot(Slots slots, ngram_t key) noexcept nogil:
    return slots.first + home_of(key, slots.salt, slots.shift)


cdef inline Slot* slot_of(Slots slots, ngram_t key) noexcept nogil:
    """Return the slot that holds a key, or the free one where it belongs."""
    cdef uint32_t at = home_of(key, slots.salt, slots.shift)
    while (slots.first[at].key != key) & (slots.first[at].number != 0):
        at = (at + 1) & (<uint32_t> -1 >> slots.shift)
    return slots.first + at


cdef uint32_t SALT


cdef class KeyTable:
    cdef Slots slots
    cdef object memory
    cdef readonly index_t size

    cdef int grow(self) except -1
