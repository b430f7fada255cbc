"""Find words, and number tokens without copying the numbers that are already given out."""
from cpython.dict cimport PyDict_GetItemWithError
from cpython.exc cimport PyErr_CheckSignals
from cpython.object cimport PyObject
from cpython.unicode cimport PyUnicode_DATA, PyUnicode_KIND, PyUnicode_READ, PyUnicode_Substring
from libc.stdint cimport uint8_t

from stringkernel.simd.types cimport index_t, symbol_t

import unicodedata

import numpy as np

cdef enum:
    UNKNOWN, SPACE, LETTER, MARK, SIGN

cdef uint8_t roles[0x110000]  # of each code point, filled in when it is first met


cdef int learn_role(Py_UCS4 code) except -1:
    cdef str character = code, category = unicodedata.category(character)
    if character.isspace() or character in "\u200b\ufeff":
        role = SPACE
    elif category[0] == "M" or category in ("Cf", "Pc"):
        role = LETTER if category == "Pc" else MARK
    else:
        role = LETTER if category[0] in "LN" else SIGN
    roles[<int> code] = role
    return role


cdef inline int role_at(int kind, void* data, index_t at) except -1:
    cdef Py_UCS4 code = PyUnicode_READ(kind, data, at)
    return roles[<int> code] or learn_role(code)


cdef inline bint next_word(text, index_t size, index_t* start, index_t* end) except -1:
    """Move [start, end) on to the next word, if there is one."""
    cdef int kind = PyUnicode_KIND(text), role, first = SPACE
    cdef void* data = PyUnicode_DATA(text)
    cdef index_t at = end[0]
    while at < size and first == SPACE:
        first = role_at(kind, data, at)
        at += 1
    start[0] = at - 1
    while at < size:
        role = role_at(kind, data, at)
        if role != MARK and (role != LETTER or first == SIGN):
            break
        at += 1
    end[0] = at
    return first != SPACE


def word_spans(text):
    """Return the start and end of each word of a string."""
    cdef index_t size = len(text), start = 0, end = 0
    if not isinstance(text, str):
        raise TypeError("only a string has words")
    spans = []
    while next_word(text, size, &start, &end):
        spans.append((start, end))
    return spans


cdef inline symbol_t number_of(token, list known, dict new, index_t n_known) except -1:
    cdef PyObject* found
    for numbers in known:
        found = PyDict_GetItemWithError(numbers, token)
        if found:
            return <object> found
    found = PyDict_GetItemWithError(new, token)
    if found:
        return <object> found
    number = n_known + len(new)
    new[str.__str__(token) if isinstance(token, str) else int(token)] = number
    return number


def number_tokens(list texts, list known):
    """Return the symbols and offsets of strings' words and of token lists, and the new numbers.

    ``known`` holds dicts that number tokens from 0 without a hole. They are only read.
    """
    cdef index_t n_known = sum(map(len, known)), count = 0, row, size, start = 0, end
    cdef dict new = {}
    all_symbols = np.empty(sum(map(len, texts)), np.int32)
    all_offsets = np.zeros(len(texts) + 1, np.int64)
    cdef symbol_t[::1] symbols = all_symbols
    cdef index_t[::1] offsets = all_offsets
    for row, text in enumerate(texts):
        size, end = len(text), 0
        if isinstance(text, str):
            while next_word(text, size, &start, &end):
                word = PyUnicode_Substring(text, start, end)
                symbols[count] = number_of(word, known, new, n_known)
                count += 1
        else:
            for end in range(size):
                symbols[count] = number_of(text[end], known, new, n_known)
                count += 1
        offsets[row + 1] = count
        PyErr_CheckSignals()
    return all_symbols[:count].copy(), all_offsets, new
