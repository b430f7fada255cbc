"""Count the n-grams of one text at a time, under hashed keys.

Model files hold the keys, so they must be the same on every platform and in every release:

- A character or a byte is its own symbol. A word or a token is the `mix` of its characters from
  WORD_SEED on, and an integer token that of its digits from NUMBER_SEED on.
- A text that has any symbol gets a mark at each end: a space, or START and END among words.
- An n-gram's hash is the `mix` of its symbols from NGRAM_SEED on, or from NGRAM_SEED + 1 in the
  spelling without accents. Its key is the hash's top 29 bits, followed by 3 bits for its length
  less one. A mark on its own is no n-gram.
"""
cimport cython
from cpython.mem cimport PyMem_RawFree, PyMem_RawMalloc
from libc.math cimport log
from libc.string cimport memset

from stringkernel.features.ngrams._table cimport SALT, home_of
from stringkernel.text._tokens cimport PyUnicode_READ, chars_of, mix, next_hashed_word, replaced

cdef enum:
    START = 2
    END = 3
    BLANK = 32
    N_TABULATED = 256

cdef uint64_t WORD_SEED = 0x243F6A8885A308D3ULL
cdef uint64_t NUMBER_SEED = 0x13198A2E03707344ULL
cdef uint64_t NGRAM_SEED = 0xA4093822299F31D0ULL


cdef inline float damp(uint32_t count) noexcept nogil:
    return <float> (1 + log(count))


cdef float[N_TABULATED] DAMPED = [damp(max(count, 1)) for count in range(N_TABULATED)]


cdef void* allocate(size_t n_bytes) except NULL nogil:
    cdef void* memory = PyMem_RawMalloc(n_bytes)
    if not memory:
        with gil:
            raise MemoryError(f"no room for {n_bytes:,} bytes to count a text's n-grams")
    return memory


@cython.final
cdef class Counter:
    """Some texts under one view, and the memory to count any one of them. It serves one thread."""

    def __cinit__(self, view, list texts):
        for length in view.lengths:
            if not 1 <= length <= MAX_LENGTH:
                raise ValueError(f"an n-gram cannot have length {length}")
            self.is_wanted[<int> length], self.longest = True, max(self.longest, <int> length)
        self.is_word, self.head = view.unit == "word", min(view.head or 1 << 30, 1 << 30)
        self.first_spelling = PLAIN if view.strip_accents is True else WRITTEN
        self.last_spelling = PLAIN if view.strip_accents else WRITTEN
        self.n_runs = len(set(view.lengths)) * (self.last_spelling - self.first_spelling + 1)
        if view.strip_accents:
            self.table_of_replacements = view.replacements
            self.replacements.table = &self.table_of_replacements[0]
            self.replacements.size = self.table_of_replacements.shape[0]
        self.texts, self.hashed_tokens, self.n_texts = texts[:], [], len(texts)
        self.sources = <Source*> allocate((self.n_texts + 1) * sizeof(Source))
        cdef index_t row
        for row in range(self.n_texts):
            self.sources[row] = self.source_of(self.texts[row])

    def __dealloc__(self):
        PyMem_RawFree(self.sources)
        PyMem_RawFree(self.memory)

    def max_entries(self):
        """Return a bound on the number of distinct n-grams, summed over the texts."""
        cdef index_t row, total = 0
        for row in range(self.n_texts):
            total += min(self.sources[row].chars.size, self.head) + 2
        return total * self.n_runs

    cdef Source source_of(self, text) except *:
        """Point at a text's memory, or at its tokens' hashes, so that reading needs no GIL."""
        if isinstance(text, str):
            return Source(chars_of(text), STRING)
        if isinstance(text, bytes):
            return Source(Chars(<const char*> text, bytes.__len__(text), 1), BYTES)
        cdef int size = len(text), k, at
        self.hashed_tokens.append(bytearray(2 * size * sizeof(uint64_t)))
        cdef char* data = self.hashed_tokens[len(self.hashed_tokens) - 1]
        cdef uint64_t* hashes = <uint64_t*> data
        cdef uint32_t code
        cdef Chars chars
        for k in range(size):
            token = text[k]
            hashes[0] = hashes[1] = WORD_SEED if isinstance(token, str) else NUMBER_SEED
            token = token if isinstance(token, str) else str(int(token))
            chars = chars_of(token)
            for at in range(chars.size):
                code = PyUnicode_READ(chars.kind, chars.data, at)
                hashes[WRITTEN] = mix(hashes[WRITTEN], code)
                hashes[PLAIN] = mix(hashes[PLAIN], replaced(self.replacements, code))
            hashes += 2
        return Source(Chars(data, size, 2 * sizeof(uint64_t)), TOKEN_HASHES)

    cdef int reserve(self, int n_symbols) except -1 nogil:
        if n_symbols <= self.capacity:
            return 0
        cdef index_t size = n_symbols + n_symbols // 4, room = size * self.n_runs + 2
        PyMem_RawFree(self.memory)
        self.memory, self.capacity = NULL, 0
        self.memory = allocate((40 + 64) * size + 16 * room)  # of which the table takes 64
        self.capacity, self.symbols[0] = size, <uint64_t*> self.memory
        self.symbols[1] = self.symbols[0] + size
        self.prefixes[0], self.prefixes[1] = self.symbols[1] + size, self.symbols[1] + 2 * size
        self.starts = <int32_t*> (self.prefixes[1] + size)
        self.ends = self.starts + size
        self.entries = self.ends + size
        self.keys = <ngram_t*> (self.entries + room)
        self.counts = self.keys + room
        self.values = <float*> (self.counts + room)
        self.table = <int32_t*> (self.values + room)
        return 0

    cdef int read(self, Source source) except -1 nogil:
        """Turn a text into symbols."""
        cdef Chars chars = source.chars, word
        cdef int size = min(chars.size, self.head), n = 0, end = 0
        self.reserve(size + 2)
        cdef Replacements replacements = self.replacements
        cdef uint64_t* written = self.symbols[WRITTEN] + 1
        cdef uint64_t* plain = self.symbols[PLAIN] + 1
        cdef int32_t* starts = self.starts + 1
        cdef int32_t* ends = self.ends + 1
        cdef uint64_t hashes[2]
        cdef bint has_words = source.form == TOKEN_HASHES or source.form == STRING and self.is_word
        if has_words and source.form == STRING:
            while n < size and next_hashed_word(
                chars, &end, &word, replacements, WORD_SEED, hashes
            ):
                written[n], plain[n] = hashes[WRITTEN], hashes[PLAIN]
                starts[n], ends[n] = end - word.size, end
                n += 1
            size = n
        else:
            if source.form == BYTES:
                replacements.size = 0
            for n in range(size):
                starts[n], ends[n] = n, n + 1
                if has_words:
                    written[n] = (<const uint64_t*> chars.data)[2 * n + WRITTEN]
                    plain[n] = (<const uint64_t*> chars.data)[2 * n + PLAIN]
                else:
                    written[n] = PyUnicode_READ(chars.kind, chars.data, n)
                    plain[n] = replaced(replacements, written[n])
        self.symbols[WRITTEN][0] = self.symbols[PLAIN][0] = START if has_words else BLANK
        written[size] = plain[size] = END if has_words else BLANK
        self.n_symbols = size + 2 if size else 0
        return 0

    cdef void tally(self, Run run, int shift) noexcept nogil:
        """Replace the keys of a run by their entries, and add to the entries' counts."""
        cdef int32_t* entries = self.entries + run.start
        cdef int32_t* table = self.table
        cdef ngram_t* keys = self.keys
        cdef uint32_t* counts = self.counts
        cdef uint32_t salt = SALT, at
        cdef int32_t n_entries = self.n_entries, entry, is_new
        cdef ngram_t key
        cdef index_t k
        for k in range(run.size):
            # A free slot points at entry 0, so one test finds either the key or its place.
            keys[0] = key = entries[k]
            at = home_of(key, salt, shift)
            while keys[table[at]] != key:
                at = (at + 1) & (<uint32_t> -1 >> shift)
            counts[n_entries + 1] = 0
            is_new = table[at] == 0
            n_entries += is_new
            entry = table[at] + (n_entries & -is_new)
            table[at], entries[k], keys[entry] = entry, entry, key
            counts[entry] += 1
        self.n_entries = n_entries

    cdef int count(self, index_t row) except -1 nogil:
        """Find the entries of one text, by rising length and then by first occurrence."""
        self.read(self.sources[row])
        cdef int size = self.n_symbols, n_runs = 0, length, spelling, shift = 31, k
        cdef const uint64_t* last_symbols
        cdef uint64_t* prefixes
        cdef Run run = Run(0, 0, 0, 0, 0)
        while 1 << (32 - shift) < 4 * size * (self.last_spelling - self.first_spelling + 1):
            shift -= 1
        self.n_entries = 0
        for length in range(1, self.longest + 1):
            if self.is_wanted[length]:
                memset(self.table, 0, sizeof(int32_t) << (32 - shift))
            for spelling in range(self.first_spelling, self.last_spelling + 1):
                prefixes, last_symbols = self.prefixes[spelling], self.symbols[spelling]
                for k in range(size - length + 1):
                    prefixes[k] = mix(
                        prefixes[k] if length > 1 else NGRAM_SEED + spelling,
                        last_symbols[k + length - 1],
                    )
                if not self.is_wanted[length]:
                    continue
                run = Run(length, spelling, length == 1, run.start + run.size, 0)
                run.size = max(0, size - length + 1 - 2 * run.first)
                for k in range(run.size):
                    self.entries[run.start + k] = <ngram_t> (
                        prefixes[run.first + k] >> 35 << 3 | (length - 1)
                    )
                self.tally(run, shift)
                self.runs[n_runs] = run
                n_runs += 1
        for k in range(1, self.n_entries + 1):
            self.values[k] = (
                DAMPED[self.counts[k]] if self.counts[k] < N_TABULATED else damp(self.counts[k])
            )
        return 0

    def write_counts(self, index_t[::1] offsets, ngram_t[::1] keys, float[::1] values):
        """Write each text's keys and damped counts as a sparse row."""
        cdef index_t row, k
        with nogil:
            for row in range(self.n_texts):
                self.count(row)
                for k in range(self.n_entries):
                    keys[offsets[row] + k] = self.keys[k + 1]
                    values[offsets[row] + k] = self.values[k + 1]
                offsets[row + 1] = offsets[row] + self.n_entries
