# What a word is, for every module that reads words straight from a string.
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from stringkernel.simd.types cimport index_t

cdef extern from "Python.h":
    int PyUnicode_KIND(object text)
    char* PyUnicode_DATA(object text)
    uint32_t PyUnicode_READ(int kind, const void* data, Py_ssize_t index) nogil
    str PyUnicode_FromKindAndData(int kind, const void* data, Py_ssize_t size)

cdef struct Chars:  # some characters of a string, which take `kind` bytes each
    const void* data
    int size
    int kind

cdef struct Replacements:  # what to read in place of each code point below `size`
    const uint16_t* table
    uint32_t size

cdef enum:
    UNKNOWN, SPACE, LETTER, MARK, SIGN

cdef uint8_t roles[0x110000]  # of each code point, filled in when it is first met

cdef int learn_role(uint32_t code) except -1 with gil


cdef inline Chars chars_of(text) except *:
    if not isinstance(text, str):
        raise TypeError("only a string has words")
    return Chars(PyUnicode_DATA(text), str.__len__(text), PyUnicode_KIND(text))


cdef inline uint32_t replaced(Replacements replacements, uint32_t code) noexcept nogil:
    return replacements.table[code] if code < replacements.size else code


cdef inline uint64_t mix(uint64_t hashed, uint64_t symbol) noexcept nogil:
    """Extend a hash by one symbol. Model files hold such hashes, so this must never change."""
    return ((hashed << 27 | hashed >> 37) ^ symbol) * 0x9E3779B97F4A7C15ULL


cdef inline bint next_hashed_word(Chars text, int* end, Chars* word, Replacements replacements,
                                  uint64_t seed, uint64_t* hashes) except -1 nogil:
    """Find the next word from `end` on, if there is one, and move `end` past it.

    hashes[0] is set to the hash of the word as it is written, and hashes[1] with its replacements.
    """
    cdef int at = end[0], start, role, first = SPACE
    cdef uint32_t code = 0
    while at < text.size and first == SPACE:
        code = PyUnicode_READ(text.kind, text.data, at)
        first = roles[code] or learn_role(code)
        at += 1
    if first == SPACE:
        return False
    cdef uint64_t written = mix(seed, code), plain = mix(seed, replaced(replacements, code))
    start = at - 1
    while at < text.size:
        code = PyUnicode_READ(text.kind, text.data, at)
        role = roles[code] or learn_role(code)
        if role != MARK and (role != LETTER or first == SIGN):
            break
        written, plain = mix(written, code), mix(plain, replaced(replacements, code))
        at += 1
    end[0], hashes[0], hashes[1] = at, written, plain
    word[0] = Chars(<const char*> text.data + <index_t> start * text.kind, at - start, text.kind)
    return True


cdef inline bint next_word(Chars text, int* end, Chars* word) except -1 nogil:
    cdef uint64_t unused[2]
    return next_hashed_word(text, end, word, Replacements(NULL, 0), 0, unused)
