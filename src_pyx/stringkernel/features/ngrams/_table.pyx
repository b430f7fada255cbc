"""Ids for the keys of n-grams, counted from 0 in the order in which they are added."""
cimport cython

from stringkernel.simd.prefetch cimport AHEAD, prefetch

import numpy as np

from stringkernel.runtime.memory import check_fits

REMEDY = "Use fewer or shorter texts, or views with fewer lengths"

SALT = <uint32_t> (hash("n-gram") & 0xFFFFFFFF | 1)  # no result depends on it


@cython.final
cdef class KeyTable:
    """A hash table that is at most half full. Many threads may read it once it has its keys."""

    def __cinit__(self, index_t expected=0):
        self.slots = Slots(NULL, 32 - max(<object> (2 * expected), 1).bit_length() + 1, SALT)
        self.grow()

    cdef int grow(self) except -1:
        cdef Slots old = self.slots
        cdef index_t n_slots = <index_t> 2 << (32 - old.shift), at
        if old.shift == 1:
            raise MemoryError(f"The texts have over a billion n-grams. {REMEDY}")
        check_fits(n_slots * sizeof(Slot), "The table of n-grams", REMEDY)
        cdef index_t[::1] memory = np.zeros(n_slots, np.int64)
        cdef Slots new = Slots(<Slot*> &memory[0], old.shift - 1, old.salt)
        with nogil:
            for at in range(n_slots // 2 if old.first else 0):
                if old.first[at].number:
                    slot_of(new, old.first[at].key)[0] = old.first[at]
        self.slots, self.memory = new, memory
        return 0

    def add(self, const ngram_t[::1] keys, int32_t[::1] ids):
        """Add the keys that are new, and write the id of each key."""
        cdef index_t n = keys.shape[0], k = 0, size = self.size, limit
        cdef Slots slots
        cdef Slot* slot
        cdef int32_t is_new
        while k < n:
            if size >= <index_t> 1 << (31 - self.slots.shift):
                self.grow()
            slots, limit = self.slots, <index_t> 1 << (31 - self.slots.shift)
            with nogil:
                while k < n and size < limit:
                    prefetch(home_slot(slots, keys[min(k + 2 * AHEAD, n - 1)]))
                    slot = slot_of(slots, keys[k])
                    is_new = slot.number == 0
                    size += is_new
                    slot[0] = Slot(keys[k], slot.number + (<int32_t> size & -is_new))
                    ids[k] = slot.number - 1
                    k += 1
            self.size = size

    def keys(self):
        """Return the key of each id."""
        result = np.empty(self.size + 1, np.uint32)
        cdef ngram_t[::1] keys = result
        cdef index_t at
        with nogil:
            for at in range(<index_t> 1 << (32 - self.slots.shift)):
                keys[self.slots.first[at].number] = self.slots.first[at].key
        return result[1:]
