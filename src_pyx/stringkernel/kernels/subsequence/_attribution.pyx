"""Split a weighted sum of exact kernels over the positions of one text.

The chains through a matching cell are those that end there times all the ways to go on from there,
and the second kind is the first kind in the reversed texts. So a sweep writes a trace of a tile,
and a sweep of the reversed tile reads it. The reversed sweep climbs the table a chunk of rows at a
time, and the forward state above each chunk is rebuilt from a few that were kept, so memory grows
with columns × log(rows).
"""
cimport cython
from libc.string cimport memcpy

from stringkernel.kernels.subsequence.recurrence cimport (
    DECAYS, MAX_LENGTH, READS_TRACE, WEIGHS, WRITES_TRACE, Span, Tile, fill, load_all_lanes, sweep,
)
from stringkernel.simd.types cimport flag_t, index_t, is_set
from stringkernel.simd.vector cimport (
    LANES, flush_subnormals, lane, real, restore_subnormals, vec,
)

include "stringkernel/kernels/subsequence/batches.pxi"

cdef enum:
    HEIGHT = 32  # of a tile, whose trace stays in the second-level cache
    WIDTH = 32
    STRIDE = 4
    KEPT = 12  # states at each depth of the climb

n_lanes = LANES


cdef inline void sweep_traced(const Tile* tile, const int levels, const int band, const int way,
                              int tracing) noexcept nogil:
    if tracing == WRITES_TRACE:
        sweep(tile, levels, levels + 1, STRIDE, band, way | WRITES_TRACE)
    elif tracing == READS_TRACE:
        sweep(tile, levels, levels + 1, STRIDE, band, way | READS_TRACE)
    else:
        sweep(tile, levels, levels + 1, STRIDE, band, way)


cdef void sweep_any(const Tile* tile, int levels, bint weighs, int tracing) noexcept nogil:
    """Run the copy of the sweep that was compiled for these arguments."""
    if weighs or not 2 <= levels <= 5:
        sweep_traced(tile, levels, 1, DECAYS | WEIGHS, tracing)
    elif levels == 2:
        sweep_traced(tile, 2, 3, DECAYS, tracing)
    elif levels == 3:
        sweep_traced(tile, 3, 4, DECAYS, tracing)
    elif levels == 4:
        sweep_traced(tile, 4, 5, DECAYS, tracing)
    else:
        sweep_traced(tile, 5, 6, DECAYS, tracing)


@cython.final
@cython.internal
cdef class Splitter:
    """One thread's walk over the table of the text against a group."""
    cdef Span text
    cdef Tile tile
    cdef int levels
    cdef index_t width, n_tiles
    cdef real start[2][HEIGHT]  # each pair is for the texts as given, and reversed
    cdef vec rows[2][HEIGHT]
    cdef vec weights[2][HEIGHT]
    cdef vec* columns[2]
    cdef vec shares[MAX_LENGTH]
    cdef vec through[HEIGHT]
    cdef vec* edges  # the forward state at the left of each tile of a chunk
    cdef vec* below  # the reversed sweep's state
    cdef double[::1] out
    cdef const flag_t[::1] stop

    cdef void load_rows(self, index_t chunk) noexcept nogil:
        """Load a chunk of the text, padded to whole strides."""
        cdef int k, height = min(<index_t> HEIGHT, self.text.size - chunk * HEIGHT)
        self.tile.height = height = (height + STRIDE - 1) // STRIDE * STRIDE
        fill(self.weights[0], height, 1)
        load_all_lanes(self.rows[0], self.weights[0], self.text, chunk * HEIGHT, height)
        for k in range(height):
            self.rows[1][k] = self.rows[0][height - 1 - k]
            self.weights[1][k] = self.weights[0][height - 1 - k]

    cdef void cross(self, index_t t, vec* state, const vec* across_in, vec* across_out,
                    int tracing) noexcept nogil:
        """Sweep tile t of the loaded chunk."""
        cdef bint side = tracing == READS_TRACE
        cdef Tile* tile = &self.tile
        cdef index_t left = t * WIDTH
        tile.width = min(<index_t> WIDTH, self.width - left)
        if side:
            left = self.width - left - tile.width
        tile.rows, tile.weights, tile.start = self.rows[side], self.weights[side], self.start[side]
        tile.columns, tile.down = self.columns[side] + left, state + left * self.levels
        tile.across_in, tile.across_out = across_in, across_out
        sweep_any(tile, self.levels, self.text.weights != NULL, tracing)

    cdef void descend(self, index_t chunk, vec* state, index_t n_tiles) noexcept nogil:
        """Take the forward state of the first tiles past a chunk, and note their edges."""
        cdef index_t t, edge = HEIGHT * self.levels
        self.load_rows(chunk)
        for t in range(n_tiles):
            self.cross(t, state, self.edges + t * edge, self.edges + (t + 1) * edge, 0)

    cdef void split_chunk(self, index_t chunk, vec* state) noexcept nogil:
        cdef index_t t, i, top = chunk * HEIGHT, edge = HEIGHT * self.levels
        cdef vec* spare = state + self.width * self.levels
        cdef vec* from_right = self.edges + self.n_tiles * edge
        cdef int k
        memcpy(spare, state, self.width * self.levels * sizeof(vec))
        self.descend(chunk, spare, self.n_tiles - 1)
        fill(from_right, edge, 0)
        fill(self.through, HEIGHT, 0)
        for t in range(self.n_tiles - 1, -1, -1):
            self.cross(t, state, self.edges + t * edge, NULL, WRITES_TRACE)
            self.cross(t, self.below, from_right, from_right, READS_TRACE)
        for i in range(min(<index_t> HEIGHT, self.text.size - top)):
            for k in range(LANES):
                self.out[top + i] += lane(self.through[self.tile.height - 1 - i], k)

    cdef void climb(self, index_t first, index_t last, vec* state) noexcept nogil:
        """Split the chunks from last - 1 up to first, given the forward state above the first."""
        cdef index_t step = (last - first + KEPT - 1) // KEPT, size = self.width * self.levels
        cdef index_t n_parts = (last - first + step - 1) // step, part, chunk
        if last - first == 1:
            self.split_chunk(first, state)
            return
        for part in range(1, n_parts):
            memcpy(state + part * size, state + (part - 1) * size, size * sizeof(vec))
            for chunk in range(first + (part - 1) * step, first + part * step):
                if is_set(&self.stop[0]):
                    return
                self.descend(chunk, state + part * size, self.n_tiles)
        for part in range(n_parts - 1, -1, -1):
            if not is_set(&self.stop[0]):
                chunk = first + part * step
                self.climb(chunk, min(chunk + step, last), state + part * size)


cdef index_t states_needed(index_t n_chunks) noexcept:
    if n_chunks == 1:
        return 2
    return min(n_chunks, <index_t> KEPT) + states_needed((n_chunks + KEPT - 1) // KEPT)


def split(double[::1] out, double decay, query, lineup, const double[:, ::1] shares, groups, stop):
    """Add to out[i] the chains through position i of the query, against some groups of texts.

    A chain of n matches with text j counts shares[j, n - 1] times its weight.
    """
    cdef Splitter walk = Splitter()
    cdef Lineup texts = Lineup(lineup), alone = Lineup(query)
    cdef Scratch scratch = Scratch()
    cdef int levels = shares.shape[1] - 1, level
    cdef index_t n_chunks = (out.shape[0] + HEIGHT - 1) // HEIGHT, group, place, j, width
    cdef index_t n_states = 1 + states_needed(n_chunks), n_traced = HEIGHT * WIDTH * (levels + 1)
    cdef index_t first_group = groups.start, last_group = groups.stop
    cdef real* lanes
    cdef unsigned mode = flush_subnormals()
    walk.text, walk.levels, walk.out, walk.stop = alone.text(0), levels, out, stop
    walk.tile.decay, walk.tile.shares, walk.tile.through = decay, walk.shares, walk.through
    for j in range(HEIGHT):
        walk.start[0][j], walk.start[1][j] = 1, 0  # reversed chains start from the shares
    try:
        with nogil:
            for group in range(first_group, last_group):
                walk.width = width = texts.width(group)
                walk.n_tiles = (width + WIDTH - 1) // WIDTH
                walk.tile.trace = scratch.reserve(
                    n_traced + (walk.n_tiles + 1) * HEIGHT * levels
                    + width * (2 + n_states * levels)
                )
                walk.edges = walk.tile.trace + n_traced
                walk.columns[0] = walk.edges + (walk.n_tiles + 1) * HEIGHT * levels
                walk.columns[1] = walk.columns[0] + width
                walk.below = walk.columns[1] + width

                texts.load(walk.columns[0], group)
                for j in range(width):
                    walk.columns[1][j] = walk.columns[0][width - 1 - j]
                fill(walk.shares, levels + 1, 0)
                for level in range(levels + 1):
                    lanes = <real*> &walk.shares[levels - level]
                    for place in range(texts.bounds[group], texts.bounds[group + 1]):
                        lanes[place - texts.bounds[group]] = shares[texts.order[place], level]
                fill(walk.edges, HEIGHT * levels, 0)
                fill(walk.below, 2 * width * levels, 0)  # with the forward state that follows it
                walk.climb(0, n_chunks, walk.below + width * levels)
    finally:
        restore_subnormals(mode)
