"""Find words, and number tokens without copying the numbers that are already given out."""
cimport cython
from cpython.dict cimport PyDict_GetItemWithError
from cpython.exc cimport PyErr_CheckSignals
from cpython.mem cimport PyMem_RawCalloc, PyMem_RawFree
from cpython.object cimport PyObject
from libc.stdint cimport uint8_t, uint16_t, uint32_t, uint64_t

from stringkernel.simd.types cimport index_t, symbol_t

import unicodedata

import numpy as np

cdef uint64_t SEED = <Py_ssize_t> hash("word")  # Python's random seed; no result depends on it


cdef int learn_role(uint32_t code) except -1 with gil:
    cdef str character = chr(code), category = unicodedata.category(character)
    if character.isspace() or character in "\u200b\ufeff":
        role = SPACE
    elif category[0] == "M" or category in ("Cf", "Pc"):
        role = LETTER if category == "Pc" else MARK
    else:
        role = LETTER if category[0] in "LN" else SIGN
    roles[code] = role
    return role


def is_plain_latin(text):
    """Say whether a string has only Latin letters and common signs, which NFC never changes."""
    cdef Chars chars = chars_of(text)
    cdef const uint16_t* codes = <const uint16_t*> chars.data
    cdef uint16_t has_other = 0
    cdef int at
    for at in range(chars.size if chars.kind == 2 else 0):
        has_other |= (
            (codes[at] >= 0x300) & (<uint16_t> (codes[at] - 0x1E00) >= 0x100)
            & (<uint16_t> (codes[at] - 0x2010) >= 0xB0)
        )
    return chars.kind < 4 and not has_other


def hash_strings(list texts):
    """Return a hash of each string that is the same in every process."""
    result = np.empty(len(texts), np.uint64)
    cdef uint64_t[::1] hashes = result
    cdef uint64_t hashed
    cdef index_t row, at
    cdef Chars chars
    for row in range(hashes.shape[0]):
        chars = chars_of(texts[row])
        hashed = mix(0, chars.size)
        for at in range(chars.size):
            hashed = mix(hashed, PyUnicode_READ(chars.kind, chars.data, at))
        hashes[row] = hashed
    return result


def word_spans(text):
    """Return the start and end of each word of a string."""
    cdef Chars chars = chars_of(text), word
    cdef int end = 0
    spans = []
    while next_word(chars, &end, &word):
        spans.append((end - word.size, end))
    return spans


cdef struct Slot:
    Chars word  # its first occurrence; the size is 0 while the slot is free
    uint64_t hashed
    symbol_t number


cdef inline bint are_equal(Chars a, Chars b) noexcept nogil:
    cdef int k
    if a.size != b.size:
        return False
    for k in range(a.size):
        if PyUnicode_READ(a.kind, a.data, k) != PyUnicode_READ(b.kind, b.data, k):
            return False
    return True


@cython.final
@cython.internal
cdef class WordTable:
    """A hash table that numbers words without making Python strings of them."""
    cdef Slot* slots
    cdef int bits
    cdef index_t size

    def __dealloc__(self):
        PyMem_RawFree(self.slots)

    cdef inline Slot* find(self, Chars word, uint64_t hashed) noexcept nogil:
        cdef uint64_t at = hashed >> (64 - self.bits)
        while self.slots[at].word.size and not (
            self.slots[at].hashed == hashed and are_equal(self.slots[at].word, word)
        ):
            at = (at + 1) & ((<uint64_t> 1 << self.bits) - 1)
        return &self.slots[at]

    cdef int grow(self) except -1 nogil:
        cdef Slot* old = self.slots
        cdef index_t n_old = <index_t> 1 << self.bits if old else 0, k
        cdef int bits = max(self.bits + 1, 12)
        cdef Slot* slots = <Slot*> PyMem_RawCalloc(<size_t> 1 << bits, sizeof(Slot))
        if not slots:
            with gil:
                raise MemoryError("no room for the table of words")
        self.slots, self.bits = slots, bits
        for k in range(n_old):
            if old[k].word.size:
                self.find(old[k].word, old[k].hashed)[0] = old[k]
        PyMem_RawFree(old)
        return 0

    cdef inline symbol_t number(self, Chars word, uint64_t hashed) except -1 nogil:
        if 3 * self.size + 3 > <index_t> 1 << self.bits:
            self.grow()
        cdef Slot* slot = self.find(word, hashed)
        if not slot.word.size:
            slot[0] = Slot(word, hashed, self.size)
            self.size += 1
        return slot.number


def split_words(tuple texts):
    """Return the symbols and sizes of some strings, and the word that each symbol stands for.

    Words are numbered in the order in which they first occur. Other threads may run meanwhile.
    """
    cdef index_t n_texts = len(texts), n_chars = 0, count = 0, row, k
    cdef uint8_t[::1] memory = np.empty((n_texts + 1) * sizeof(Chars), np.uint8)
    cdef Chars* chars = <Chars*> &memory[0]
    for row in range(n_texts):
        chars[row] = chars_of(texts[row])
        n_chars += chars[row].size
    all_symbols, all_sizes = np.empty(n_chars, np.int32), np.zeros(n_texts, np.int64)
    cdef symbol_t[::1] symbols = all_symbols
    cdef index_t[::1] sizes = all_sizes
    cdef Replacements as_written = Replacements(NULL, 0)
    cdef WordTable table = WordTable()
    cdef Chars word
    cdef uint64_t hashes[2]
    cdef int end
    with nogil:
        table.grow()
        for row in range(n_texts):
            end, k = 0, count
            while next_hashed_word(chars[row], &end, &word, as_written, SEED, hashes):
                symbols[count] = table.number(word, hashes[0])
                count += 1
            sizes[row] = count - k
    cdef list words = [None] * table.size
    for k in range(<index_t> 1 << table.bits):
        word = table.slots[k].word
        if word.size:
            row = table.slots[k].number
            words[row] = PyUnicode_FromKindAndData(word.kind, word.data, word.size)
    return all_symbols[:count], all_sizes, words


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
    cdef index_t n_known = sum(map(len, known)), count = 0, row, k
    cdef Chars chars, word
    cdef int end
    cdef dict new = {}
    all_symbols = np.empty(sum(map(len, texts)), np.int32)
    all_offsets = np.zeros(len(texts) + 1, np.int64)
    cdef symbol_t[::1] symbols = all_symbols
    cdef index_t[::1] offsets = all_offsets
    for row, text in enumerate(texts):
        if isinstance(text, str):
            chars, end = chars_of(text), 0
            while next_word(chars, &end, &word):
                token = PyUnicode_FromKindAndData(word.kind, word.data, word.size)
                symbols[count] = number_of(token, known, new, n_known)
                count += 1
        else:
            for k in range(len(text)):
                symbols[count] = number_of(text[k], known, new, n_known)
                count += 1
        offsets[row + 1] = count
        PyErr_CheckSignals()
    return all_symbols[:count].copy(), all_offsets, new
