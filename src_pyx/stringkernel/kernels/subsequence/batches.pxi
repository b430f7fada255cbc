# The native view of batches.py's Batches, and aligned scratch memory.
cimport cython
from cpython.mem cimport PyMem_RawFree, PyMem_RawMalloc

from stringkernel.kernels.subsequence.recurrence cimport COLUMN_PADDING, Span, fill, load_lane
from stringkernel.simd.types cimport index_t, symbol_t
from stringkernel.simd.vector cimport vec


@cython.final
@cython.internal
cdef class Batches:
    """Texts in batches that share a vector. Batch b is order[bounds[b]:bounds[b + 1]]."""
    cdef const symbol_t[::1] symbols
    cdef const index_t[::1] offsets, order, bounds
    cdef const double[::1] weights

    def __init__(self, batched):
        corpus = batched.corpus
        self.symbols, self.offsets, self.weights = corpus.symbols, corpus.offsets, corpus.weights
        self.order, self.bounds = batched.order, batched.bounds

    cdef inline Span text(self, index_t place) noexcept nogil:
        cdef index_t first = self.offsets[self.order[place]]
        cdef Span text
        text.symbols, text.weights = &self.symbols[first], NULL
        text.size = self.offsets[self.order[place] + 1] - first
        if self.weights is not None:
            text.weights = &self.weights[first]
        return text

    cdef inline index_t width(self, index_t batch) noexcept nogil:
        return self.text(self.bounds[batch + 1] - 1).size

    cdef void load(self, vec* columns, index_t batch) noexcept nogil:
        """Put each text of the batch into its own lane."""
        cdef index_t place, first = self.bounds[batch], width = self.width(batch)
        fill(columns, width, COLUMN_PADDING)
        for place in range(first, self.bounds[batch + 1]):
            load_lane(columns, NULL, place - first, self.text(place), 0, width)


@cython.final
@cython.internal
cdef class Scratch:
    """Vectors that start on a cache line."""
    cdef void* memory
    cdef index_t count

    cdef vec* reserve(self, index_t count) except NULL nogil:
        """Return room for at least `count` vectors; what was there before may be gone."""
        if count >= self.count:
            PyMem_RawFree(self.memory)
            self.memory, self.count = PyMem_RawMalloc(count * sizeof(vec) + 64), count + 1
            if not self.memory:
                self.count = 0
                with gil:
                    raise MemoryError(f"no room for {count * sizeof(vec):,} bytes of kernel state")
        return <vec*> ((<size_t> self.memory + 63) & ~<size_t> 63)

    def __dealloc__(self):
        PyMem_RawFree(self.memory)
