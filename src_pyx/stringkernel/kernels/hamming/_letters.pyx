"""Turn the characters of sequences into symbols, by a table."""
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_GET_LENGTH, PyUnicode_KIND, PyUnicode_READ

import numpy as np

from stringkernel.simd.types cimport index_t, symbol_t


def translate(list texts, const symbol_t[::1] table, symbol_t dropped):
    """Return the table's entry for each character or byte, and where each text starts.

    The last entry serves all characters beyond the table. The entry ``dropped`` is left out.
    """
    symbols, offsets = np.empty(sum(map(len, texts)), np.int32), np.zeros(len(texts) + 1, np.int64)
    cdef symbol_t[::1] out = symbols
    cdef index_t[::1] ends = offsets[1:]
    cdef index_t row, k, size = 0
    cdef unsigned kind, character, last = len(table) - 1
    cdef const void* data
    cdef symbol_t symbol
    for row in range(len(texts)):
        text = texts[row]
        if isinstance(text, bytes):
            text = text.decode("latin-1")
        elif not isinstance(text, str):
            raise TypeError(f"expected a string or bytes, got {type(text).__name__}")
        kind, data = PyUnicode_KIND(text), PyUnicode_DATA(text)
        for k in range(PyUnicode_GET_LENGTH(text)):
            character = PyUnicode_READ(kind, <void*> data, k)
            symbol = table[min(character, last)]
            if symbol != dropped:
                out[size] = symbol
                size += 1
        ends[row] = size
    return symbols[:size], offsets
