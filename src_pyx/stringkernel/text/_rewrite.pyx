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

import numpy as np

cdef extern from "Python.h":
    uint32_t* PyUnicode_AsUCS4Copy(object text) except NULL
    str PyUnicode_FromKindAndData(int kind, const void* data, Py_ssize_t size)

cdef enum:
    CODE_POINTS = 0x110000
    MAX_CLUSTERS = 50000  # this many are remembered at once
    MAX_CLUSTER_SIZE = 32  # longer clusters are not remembered
    SPACE = 32

cdef enum:  # an entry of the table: these flags, over the code point that a character becomes
    CODE = (1 << 21) - 1
    KNOWN = 1 << 21
    JOINS = 1 << 22
    ONE_TO_ONE = 1 << 23

cdef enum:  # where a character occurs in the pairs
    SECOND = 1
    FIRST = 2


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
    cdef dict pairs, clusters
    cdef uint32_t[::1] table
    cdef uint8_t[::1] places

    def __cinit__(self, rule, joins, dict pairs not None):
        self.rule, self.joins, self.pairs, self.clusters = rule, joins, pairs, {}
        # Only the pages that are written to take up memory.
        self.table = np.zeros(CODE_POINTS, np.uint32)
        self.places = np.zeros(CODE_POINTS, np.uint8)
        for first, second in pairs:
            self.places[ord(first)] |= FIRST
            self.places[ord(second)] |= SECOND

    def rewrite(self, text):
        """Return the rewritten text."""
        return self.run(text, False)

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

    cdef int tidy(self, Output* out) except -1:
        cdef uint32_t* chars = out.chars
        cdef index_t* spans = out.spans
        cdef const uint8_t* places = &self.places[0]
        cdef uint32_t code, previous = SPACE
        cdef index_t at, kept = 0
        for at in range(out.size):
            chars[kept] = code = chars[at]
            if spans:
                spans[2 * kept], spans[2 * kept + 1] = spans[2 * at], spans[2 * at + 1]
            if (places[previous] >> 1) & places[code] and kept:
                pair = self.pairs.get(PyUnicode_FromKindAndData(4, chars + kept - 1, 2))
                if pair is not None:
                    chars[kept - 1], chars[kept] = ord(pair[0]), ord(pair[1])
            kept += (code != SPACE) | (previous != SPACE)
            previous = code
        out.size = kept - (kept > 0 and previous == SPACE)
        return 0
