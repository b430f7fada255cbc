"""Apply a text cleaner's rules at table speed. The rules themselves are in text/cleaner.py.

A text is cut into clusters: a character and the marks that join it. Python is asked once what
each distinct cluster becomes; the answer goes into a table by code point or, for anything but one
character to one, into a dictionary. A second pass squeezes spaces and replaces pairs.
"""
cimport cython
from cpython.mem cimport PyMem_Free, PyMem_Realloc
from libc.stdint cimport uint8_t, uint32_t
from libc.string cimport memcpy

from stringkernel.simd.types cimport index_t
from stringkernel.text._tokens cimport Chars, PyUnicode_FromKindAndData, PyUnicode_READ, chars_of

import numpy as np

cdef extern from "Python.h":
    uint32_t* PyUnicode_AsUCS4Copy(object text) except NULL

cdef enum:
    CODE_POINTS = 0x110000
    MAX_CLUSTERS = 50000  # this many are remembered at once
    MAX_CLUSTER_SIZE = 32  # longer clusters are not remembered
    SPACE = 32
    BLOCK = 1 << 17  # characters that are rewritten for each release of the GIL

cdef enum:  # an entry of the table: these flags, over the code point that a character becomes
    CODE = (1 << 21) - 1
    KNOWN = 1 << 21
    JOINS = 1 << 22
    ONE_TO_ONE = 1 << 23


cdef struct Output:
    uint32_t* chars
    index_t* spans  # a start and an end for each character, or NULL if they are not wanted
    index_t size
    index_t capacity


cdef void* resized(void* block, size_t n_bytes) except NULL:
    block = PyMem_Realloc(block, n_bytes)
    if block == NULL:
        raise MemoryError
    return block


cdef int reserve(Output* out, index_t capacity, bint with_spans) except -1:
    out.chars = <uint32_t*> resized(out.chars, capacity * sizeof(uint32_t))
    if with_spans:
        out.spans = <index_t*> resized(out.spans, 2 * capacity * sizeof(index_t))
    out.capacity = capacity
    return 0


cdef inline void put(Output* out, uint32_t code, index_t start, index_t end) noexcept:
    out.chars[out.size] = code
    if out.spans:
        out.spans[2 * out.size] = start
        out.spans[2 * out.size + 1] = end
    out.size += 1


@cython.final
cdef class Rewriter:
    """Rewrites each cluster by ``rule``, keeps single inner spaces, and replaces ``pairs``.

    ``joins(char)`` tells whether a character belongs to the cluster before it. ``pairs`` maps
    two characters of the rewritten text to two others.
    """

    cdef object rule, joins
    cdef dict clusters
    cdef uint32_t[::1] table
    cdef uint8_t[::1] places  # from 1 for the characters of the pairs, and 0 for all others
    cdef uint32_t[:, :, ::1] pairs  # by two places: what the pair becomes, or zeros

    def __cinit__(self, rule, joins, dict pairs not None):
        self.rule, self.joins, self.clusters = rule, joins, {}
        # Only the pages that are written to take up memory.
        self.table = np.zeros(CODE_POINTS, np.uint32)
        self.places = np.zeros(CODE_POINTS, np.uint8)
        letters = sorted(set("".join(pairs)))
        for place, letter in enumerate(letters, 1):
            self.places[ord(letter)] = place
        self.pairs = np.zeros((len(letters) + 1, len(letters) + 1, 2), np.uint32)
        for (first, second), result in pairs.items():
            for k in range(2):
                self.pairs[self.places[ord(first)], self.places[ord(second)], k] = ord(result[k])

    def rewrite(self, text):
        """Return the rewritten text."""
        return self.run(text, False)

    def rewrite_all(self, tuple texts):
        """Return the rewritten strings. Those without clusters are done without the GIL."""
        cdef index_t n_texts = len(texts), first = 0, last, size, row
        cdef uint8_t[::1] memory = np.empty((n_texts + 1) * sizeof(Chars), np.uint8)
        cdef Chars* chars = <Chars*> &memory[0]
        cdef uint32_t[::1] block = np.empty(BLOCK + 1, np.uint32)
        cdef list results = []
        while first < n_texts:
            last, size = first, 0
            while last < n_texts and size + str.__len__(texts[last]) <= BLOCK:
                chars[last] = chars_of(texts[last])
                size, last = size + chars[last].size, last + 1
            with nogil:
                size = 0
                for row in range(first, last):
                    chars[row] = self.map_characters(chars[row], &block[size])
                    size += chars[row].size
            if last == first:  # a text that is longer than a block
                chars[first].data, last = NULL, first + 1
            for row in range(first, last):
                results.append(
                    PyUnicode_FromKindAndData(4, chars[row].data, chars[row].size)
                    if chars[row].data else self.run(texts[row], False)
                )
            first = last
        return results

    cdef Chars map_characters(self, Chars text, uint32_t* chars) noexcept nogil:
        """Rewrite a text into ``chars`` if the table maps it one to one, or else return NULL."""
        cdef const uint32_t* table = &self.table[0]
        cdef uint32_t entry, faults = 0
        cdef Output out = Output(chars, NULL, text.size, text.size)
        cdef int at
        for at in range(text.size):
            entry = table[PyUnicode_READ(text.kind, text.data, at)]
            chars[at] = entry & CODE
            faults |= entry ^ ONE_TO_ONE
        if faults & (ONE_TO_ONE | JOINS):
            return Chars(NULL, 0, 4)
        self.tidy(&out)
        return Chars(chars, out.size, 4)

    def align(self, text):
        """Return the rewritten text and its offsets, as text/alignment.py defines them."""
        return self.run(text, True)

    cdef object run(self, text, bint with_spans):
        cdef Output out = Output(NULL, NULL, 0, 0)
        cdef index_t[:, ::1] offsets
        cdef uint32_t* chars = PyUnicode_AsUCS4Copy(text)
        try:
            size = len(text) if type(text) is str else str.__len__(text)
            reserve(&out, size + 1, with_spans)
            self.map_clusters(chars, size, &out)
            self.tidy(&out)
            rewritten = PyUnicode_FromKindAndData(4, out.chars, out.size)
            if not with_spans:
                return rewritten
            offsets = array = np.empty((out.size, 2), np.int64)
            if out.size:
                memcpy(&offsets[0, 0], out.spans, 2 * out.size * sizeof(index_t))
            return rewritten, array
        finally:
            PyMem_Free(chars)
            PyMem_Free(out.chars)
            PyMem_Free(out.spans)

    cdef uint32_t learn(self, uint32_t code) except 0:
        cdef uint32_t entry = KNOWN
        character = chr(code)
        if self.joins(character):
            entry |= JOINS
        if len(result := self.rule(character)) == 1:
            entry |= ONE_TO_ONE | <uint32_t> ord(result)
        self.table[code] = entry
        return entry

    cdef inline uint32_t entry(self, uint32_t code) except 0:
        return self.table[code] or self.learn(code)

    cdef str recall(self, const uint32_t* chars, index_t size):
        cluster = PyUnicode_FromKindAndData(4, chars, size)
        if (result := self.clusters.get(cluster)) is None:
            result = self.rule(cluster)
            if len(self.clusters) >= MAX_CLUSTERS:
                self.clusters.clear()
            if size <= MAX_CLUSTER_SIZE:
                self.clusters[cluster] = result
        return result

    cdef int map_clusters(self, const uint32_t* chars, index_t size, Output* out) except -1:
        """``chars`` ends in a NUL past ``size``; ``out`` has room for what is left, one to one."""
        cdef index_t start = 0, end, needed
        cdef uint32_t entry, following = self.entry(chars[0])
        cdef Py_UCS4 code
        while start < size:
            entry = following
            end = start + 1
            following = self.entry(chars[end])
            if entry & ONE_TO_ONE and not following & JOINS:
                put(out, entry & CODE, start, end)
            else:
                while following & JOINS and end < size:
                    end += 1
                    following = self.entry(chars[end])
                result = self.recall(chars + start, end - start)
                needed = out.size + len(result) + size - end
                if needed > out.capacity:
                    reserve(out, needed + needed // 2, out.spans != NULL)
                for code in result:
                    put(out, <uint32_t> code, start, end)
            start = end
        return 0

    cdef void tidy(self, Output* out) noexcept nogil:
        cdef uint32_t* chars = out.chars
        cdef index_t* spans = out.spans
        cdef const uint8_t* places = &self.places[0]
        cdef const uint32_t* pairs = &self.pairs[0, 0, 0]
        cdef const uint32_t* pair
        cdef uint32_t code, previous = SPACE
        cdef index_t n_places = self.pairs.shape[0], at, kept = 0
        for at in range(out.size):
            chars[kept] = code = chars[at]
            if spans:
                spans[2 * kept], spans[2 * kept + 1] = spans[2 * at], spans[2 * at + 1]
            pair = pairs + 2 * (places[previous] * n_places + places[code])
            if pair[0] and kept:
                chars[kept - 1], chars[kept] = pair[0], pair[1]
            kept += (code != SPACE) | (previous != SPACE)
            previous = code
        out.size = kept - (kept > 0 and previous == SPACE)
