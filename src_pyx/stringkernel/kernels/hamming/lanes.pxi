# Pieces of sequences, bit-sliced: a vector holds one bit of one position of WIDTH pieces.
#
# A position is a vector for each bit of its symbols, and then one that marks the pieces in which a
# whole window without a skipped letter starts there.
cimport cython
from libc.string cimport memset

from stringkernel.simd.vector cimport LANES, no_bits, or_different

cdef enum:
    WIDTH = 64 * LANES
    STRIP = 32  # the windows of a diagonal that are walked at once, within the L1 cache

N_LANES = WIDTH


cdef struct Lanes:
    bits* data
    index_t size  # positions
    const index_t* centres  # in each piece, the place of its sequence's middle window
    index_t centre_step  # 0 if every lane holds the same piece
    bint is_reversed


cdef uint64_t[::1] zero_vectors(index_t n):
    """Return the words of ``n`` vectors that start on a cache line."""
    memory = np.zeros(n * LANES + 16, np.uint64)
    return memory[-memory.ctypes.data % 64 // 8:]


cdef void mark_windows(bits* data, index_t size, int n_planes, int length) noexcept nogil:
    """Turn the marks of usable letters into marks of usable windows."""
    cdef index_t position, stride = n_planes + 1
    cdef bits* marks = data + n_planes
    cdef bits usable
    cdef int k
    for position in range(size):
        usable = no_bits()
        if position + length <= size:
            usable = marks[position * stride]
            for k in range(1, length):
                usable &= marks[(position + k) * stride]
        marks[position * stride] = usable


cdef void broadcast(bits* data, const symbol_t* symbols, index_t size, int n_planes,
                    int length) noexcept nogil:
    """Put one piece in every lane."""
    cdef index_t position
    cdef bits* planes
    cdef int plane
    for position in range(size):
        planes = data + position * (n_planes + 1)
        for plane in range(n_planes):
            planes[plane] = no_bits() - <index_t> (symbols[position] >> plane & 1)
        planes[n_planes] = no_bits() - <index_t> (symbols[position] >= 0)
    mark_windows(data, size, n_planes, length)


cdef Lanes reverse_complement(bits* data, const Lanes* lanes, int length) noexcept nogil:
    """Write the other strand of DNA to ``data``."""
    cdef index_t position, mirror
    cdef Lanes other = lanes[0]
    for position in range(lanes.size):
        mirror = lanes.size - 1 - position
        data[3 * position] = ~lanes.data[3 * mirror]
        data[3 * position + 1] = ~lanes.data[3 * mirror + 1]
        if mirror >= length - 1:
            data[3 * position + 2] = lanes.data[3 * (mirror - length + 1) + 2]
    other.data, other.is_reversed = data, True
    return other


@cython.final
cdef class Batches:
    """Pieces in batches of WIDTH. Each batch is followed by its own start, to be read as a ring."""

    cdef uint64_t[::1] memory
    cdef const index_t[::1] sizes, offsets, centres
    cdef readonly index_t n_pieces, n_batches, max_size
    cdef readonly int n_planes

    def __init__(self, const symbol_t[::1] symbols, pieces, int length, int n_planes):
        cdef const index_t[::1] starts = pieces.starts, sizes = pieces.sizes
        cdef index_t batch, first, position, size, stride = n_planes + 1
        cdef bits* data
        self.n_pieces, self.n_planes, self.centres = len(starts), n_planes, pieces.centres
        longest = np.maximum.reduceat(pieces.sizes, np.arange(0, len(starts), WIDTH))
        self.sizes, self.n_batches, self.max_size = longest, len(longest), longest.max(initial=0)
        self.offsets = np.append(0, np.cumsum((longest + STRIP + length) * stride))
        self.memory = zero_vectors(self.offsets[self.n_batches])
        cdef uint64_t[::1] scratch = zero_vectors(stride * self.max_size // LANES + 1)
        with nogil:
            for batch in range(self.n_batches):
                data, size = self.lanes(batch).data, self.sizes[batch]
                for first in range(batch * WIDTH, min((batch + 1) * WIDTH, self.n_pieces), 64):
                    transpose(<uint64_t*> data + first % WIDTH // 64, &scratch[0], size, n_planes,
                              &symbols[0], &starts[first], &sizes[first],
                              min(64, self.n_pieces - first))
                mark_windows(data, size, n_planes, length)
                for position in range((STRIP + length) * stride):
                    data[size * stride + position] = data[position]

    cdef inline Lanes lanes(self, index_t batch) noexcept nogil:
        return Lanes(<bits*> &self.memory[0] + self.offsets[batch], self.sizes[batch],
                     &self.centres[batch * WIDTH], 1, False)


cdef void transpose(uint64_t* words, uint64_t* scratch, index_t size, int n_planes,
                    const symbol_t* symbols, const index_t* starts, const index_t* sizes,
                    int n_pieces) noexcept nogil:
    """Write up to 64 pieces to one word of each vector."""
    cdef index_t position, n
    cdef const symbol_t* own
    cdef uint64_t* row
    cdef uint64_t bit
    cdef int piece, plane
    memset(scratch, 0, (n_planes + 1) * size * sizeof(uint64_t))
    for piece in range(n_pieces):
        own, n, bit = symbols + starts[piece], sizes[piece], (<uint64_t> 1) << piece
        for plane in range(n_planes):
            row = scratch + plane * size
            for position in range(n):
                row[position] |= bit & -<uint64_t> (own[position] >> plane & 1)
        row = scratch + n_planes * size
        for position in range(n):
            row[position] |= bit & -<uint64_t> (own[position] >= 0)
    for position in range(size):
        for plane in range(n_planes + 1):
            words[(position * (n_planes + 1) + plane) * LANES] = scratch[plane * size + position]


cdef inline bits mismatches(const bits* left, const bits* right, int n_planes) noexcept nogil:
    """Mark the lanes whose symbols differ at one position."""
    cdef bits found = left[0] ^ right[0]
    cdef int plane
    for plane in range(1, n_planes):
        found = or_different(found, left[plane], right[plane])
    return found
