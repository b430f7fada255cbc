from libc.stdint cimport int32_t, int64_t, uint64_t

from stringkernel.simd.types cimport index_t, symbol_t

ctypedef int32_t feature_t  # the id of a subsequence; 0 is the empty one
ctypedef int64_t edge_t  # a prefix's id and the symbol that extends it

cdef struct Slot:
    edge_t key
    feature_t feature  # 0 while the slot is free
    int32_t entry  # for the caller's use; it starts at 0

cdef struct Table:
    Slot* slots
    uint64_t last  # the number of slots, which is a power of two, less one
    int shift


cdef inline edge_t key_of(feature_t parent, symbol_t symbol) noexcept nogil:
    return (<edge_t> parent << 32) | symbol


cdef inline uint64_t home_of(Table table, edge_t key) noexcept nogil:
    cdef uint64_t mixed = <uint64_t> key * 0x9E3779B97F4A7C15ULL
    return (mixed ^ (mixed >> 32)) * 0x9E3779B97F4A7C15ULL >> table.shift


cdef inline Slot* slot_of(Table table, edge_t key) noexcept nogil:
    """Return the slot that holds a key, or the free one where it belongs."""
    cdef uint64_t at = home_of(table, key)
    while table.slots[at].key != key and table.slots[at].feature:
        at = (at + 1) & table.last
    return &table.slots[at]


cdef class Trie:
    cdef Table table
    cdef object memory
    cdef readonly Trie base
    cdef readonly index_t first, end

    cdef int reserve(self, index_t more) except -1 nogil
    cdef feature_t find(self, edge_t key) noexcept nogil
