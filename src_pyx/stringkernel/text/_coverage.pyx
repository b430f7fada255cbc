"""Count the short n-grams of texts in a hashed table, and measure how many of a text's are in it.

Each character but a space has three n-grams: itself, the pair that it ends, and the triple that
it is the middle of. A table's size is a power of two, and each byte is one n-gram's credit.
"""
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ
from libc.stdint cimport uint8_t, uint32_t, uint64_t

from stringkernel.simd.types cimport index_t

import numpy as np

cdef enum:
    MAX_CHARACTERS = 1000  # that are read from the start of a text
    SPACE = 32
    KNOWN = 2  # the credit from which an n-gram is known
    COUNTED = 128  # marks the n-grams of the text that is being added

KNOWN_CREDIT = KNOWN

# What one text adds: a character is known from one text, and a longer n-gram from two.
cdef uint8_t[3] CREDITS = [2, 1, 1]


cdef index_t find_slots(str text, index_t n_slots, uint32_t* slots) noexcept:
    """Write the slots of a text's n-grams, three for each character, and return their number."""
    cdef int kind = PyUnicode_KIND(text), n
    cdef void* data = PyUnicode_DATA(text)
    cdef index_t size = min(len(text), MAX_CHARACTERS), at, count = 0
    cdef uint64_t[3] symbols = [SPACE, SPACE, SPACE]  # a character, the one before, the one after
    cdef uint64_t hashed
    for at in range(size):
        symbols[1], symbols[0] = symbols[0], PyUnicode_READ(kind, data, at)
        symbols[2] = PyUnicode_READ(kind, data, at + 1) if at + 1 < size else SPACE
        hashed = 0
        for n in range(3):
            hashed = (hashed + symbols[n] + 1) * 0x9E3779B97F4A7C15ULL
            slots[count + n] = (hashed >> 40) & (n_slots - 1)
        count += 3 * (symbols[0] != SPACE)
    return count


def add_texts(uint8_t[::1] table, texts):
    """Credit each n-gram once for each string that holds it."""
    cdef uint32_t[3 * MAX_CHARACTERS] slots
    cdef index_t count, k
    cdef uint8_t credit
    for text in texts:
        count = find_slots(text, table.shape[0], slots)
        for k in range(count):
            credit = table[slots[k]]
            table[slots[k]] = (credit + CREDITS[k % 3] * (credit < 2 * KNOWN)) | COUNTED
        for k in range(count):
            table[slots[k]] &= COUNTED - 1


def known_shares(const uint8_t[::1] table, list texts, bint leave_out=False):
    """Return the share of each string's n-grams that are known, or 0 if it has none.

    With ``leave_out``, the strings are in the table, and their own credit does not count.
    """
    result = np.zeros(len(texts))
    cdef double[::1] shares = result
    cdef uint32_t[3 * MAX_CHARACTERS] slots
    cdef index_t row, count, k, n, known
    for row, text in enumerate(texts):
        count, known = find_slots(text, table.shape[0], slots), 0
        for k in range(0, count, 3):
            for n in range(3):
                known += table[slots[k + n]] >= KNOWN + leave_out * CREDITS[n]
        shares[row] = <double> known / max(count, 1)
    return result
