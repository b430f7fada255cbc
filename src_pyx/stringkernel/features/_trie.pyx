"""Feature ids: a number for each subsequence, without collisions.

A subsequence is its prefix's id and its last symbol. That pair fits one 64-bit key at any
length and for any alphabet, and a hash table holds the whole key.
"""
cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.stdint cimport INT32_MAX, uint8_t

from stringkernel.simd.prefetch cimport AHEAD, prefetch

import numpy as np

from stringkernel.runtime.memory import check_fits

REMEDY = "Lower max_gap or length, or use max_gap=None, which lists nothing"


@cython.final
cdef class Trie:
    """Ids from ``first`` up to ``end`` for the subsequences that ``base`` lacks.

    A trie only reads its base, which must not grow any more.
    """

    def __init__(self, Trie base=None, index_t expected=0):
        self.base = base
        self.first = self.end = 1 if base is None else base.end
        self.reserve(max(expected, 4))

    cdef int reserve(self, index_t more) except -1 nogil:
        """Make room for more features, so that the table stays at most five eighths full."""
        cdef Table old = self.table
        cdef uint64_t needed = (self.end - self.first + more) * 8 // 5 + 1, at
        cdef int bits = 3
        cdef int64_t[::1] memory
        if needed <= old.last:
            return 0
        while (<uint64_t> 1 << bits) <= needed:
            bits += 1
        with gil:
            if self.end + more > INT32_MAX:
                raise MemoryError(f"The texts have over 2 billion subsequences. {REMEDY}")
            check_fits(sizeof(Slot) << bits, "The table of features", REMEDY)
            memory = np.zeros(<index_t> 2 << bits, np.int64)
            self.table = Table(<Slot*> &memory[0], (<uint64_t> 1 << bits) - 1, 64 - bits)
            with nogil:
                for at in range(old.last + 1 if old.slots else 0):
                    if old.slots[at].feature:
                        slot_of(self.table, old.slots[at].key)[0] = old.slots[at]
            self.memory = memory
        return 0

    cdef feature_t find(self, edge_t key) noexcept nogil:
        """Return the id of a key here or in a base, or 0."""
        cdef feature_t feature = 0
        if key >> 32 < self.first and self.base is not None:
            feature = self.base.find(key)
        return feature or slot_of(self.table, key).feature

    def keys(self):
        """Return the key of every feature, by id."""
        result = np.zeros(self.end, np.int64)
        if self.base is not None:
            result[:self.first] = self.base.keys()
        cdef edge_t[::1] keys = result
        cdef uint64_t at
        with nogil:
            for at in range(self.table.last + 1):
                keys[self.table.slots[at].feature] = self.table.slots[at].key
        return result

    def merge(self, const edge_t[::1] keys):
        """Add the features of another trie, given its keys, and return their ids here."""
        cdef index_t n = keys.shape[0], k
        result = np.zeros(n, np.int32)
        cdef feature_t[::1] ids = result
        cdef edge_t key
        cdef Slot* slot
        cdef Trie root = self
        cdef bint has_base = self.base is not None
        while root.base is not None:
            root = root.base
        with nogil:
            self.reserve(n)
            for k in range(1, n):
                if k % (1 << 20) == 0:
                    with gil:
                        PyErr_CheckSignals()
                key = keys[min(k + AHEAD, n - 1)]
                key = key_of(ids[key >> 32], <symbol_t> key)
                prefetch(&root.table.slots[home_of(root.table, key)])
                key = key_of(ids[keys[k] >> 32], <symbol_t> keys[k])
                if has_base and key >> 32 < self.first:
                    ids[k] = self.base.find(key)
                if not ids[k]:
                    slot = slot_of(self.table, key)
                    if not slot.feature:
                        slot.key, slot.feature = key, self.end
                        self.end += 1
                    ids[k] = slot.feature
        return result

    def __reduce__(self):
        return _restore, (self.base, self.keys())


def _restore(base, keys):
    trie = Trie(base)
    trie.merge(keys)
    return trie


def depths(const edge_t[::1] keys):
    """Return the length of each feature's subsequence."""
    result = np.zeros(keys.shape[0], np.uint8)
    cdef uint8_t[::1] depth = result
    cdef index_t k
    with nogil:
        for k in range(1, keys.shape[0]):
            depth[k] = depth[keys[k] >> 32] + 1
    return result


def products(const edge_t[::1] keys, double[::1] weights):
    """Turn the weight of each feature's last symbol into the product over all its symbols."""
    cdef index_t k
    weights[0] = 1
    with nogil:
        for k in range(1, keys.shape[0]):
            weights[k] *= weights[keys[k] >> 32]
