from libc.stdint cimport int32_t, uint16_t, uint32_t, uint64_t

from stringkernel.features.ngrams._table cimport ngram_t
from stringkernel.simd.types cimport index_t
from stringkernel.text._tokens cimport Chars, Replacements

cdef enum:
    MAX_LENGTH = 8

cdef enum Form:
    STRING, BYTES, TOKEN_HASHES

cdef struct Source:
    Chars chars
    Form form

# The occurrences of one length in one spelling. The k-th starts at symbol `first + k`, and belongs
# to the entry `entries[start + k]`.
cdef struct Run:
    int length, spelling, first
    index_t start, size

cdef enum:  # spellings
    WRITTEN, PLAIN


cdef class Counter:
    # The view, and the texts.
    cdef bint is_word
    cdef bint is_wanted[MAX_LENGTH + 1]
    cdef int longest, head, first_spelling, last_spelling
    cdef int n_runs
    cdef const uint16_t[::1] table_of_replacements
    cdef Replacements replacements
    cdef list texts, hashed_tokens
    cdef Source* sources
    cdef index_t n_texts

    # The last text that was counted. Its first and last symbols are the marks.
    cdef int n_symbols
    cdef uint64_t* symbols[2]  # in each spelling
    cdef int32_t* starts  # where each symbol starts and ends in the text
    cdef int32_t* ends
    cdef Run runs[2 * MAX_LENGTH]
    cdef int32_t* entries
    cdef int n_entries  # its distinct n-grams, which are numbered from 1
    cdef ngram_t* keys
    cdef uint32_t* counts
    cdef float* values  # the counts, damped

    cdef int capacity
    cdef void* memory
    cdef uint64_t* prefixes[2]
    cdef int32_t* table

    cdef Source source_of(self, text) except *
    cdef int reserve(self, int n_symbols) except -1 nogil
    cdef int read(self, Source source) except -1 nogil
    cdef void tally(self, Run run, int shift) noexcept nogil
    cdef int count(self, index_t row) except -1 nogil
