"""Attribute a weighted sum of exact kernels to the positions of one text.

The chains through a matching cell are those that end there times all the ways to go on from there,
and the second kind is the first kind in the reversed texts. So a forward pass writes a trace of a
tile, and a backward pass over the reversed tile reads it. The backward pass climbs the table a
chunk of rows at a time. The forward state above each chunk is recomputed from a few checkpoints,
so memory grows with columns × log(rows).

A singleton is cut into strips, as in _dp.pyx. Each lane then lags one chunk behind its neighbour,
so what crosses between the strips is part of the state, and the backward pass finds it in order.
"""
cimport cython
from libc.string cimport memcpy

from stringkernel.kernels.subsequence.recurrence cimport (
    DECAYS, DEFERS_DECAY, MAX_LENGTH, READS_TRACE, WEIGHS, WRITES_TRACE, Span, Tile, fill,
    fill_scales, load_all_lanes, load_stage, load_strips, pass_on, run_tile,
)
from stringkernel.simd.types cimport flag_t, index_t, is_set
from stringkernel.simd.vector cimport (
    LANES, REGISTERS, flush_subnormals, lane, real, restore_subnormals, vec,
)

include "stringkernel/kernels/subsequence/batches.pxi"

cdef enum:
    HEIGHT = 32  # of a tile, whose trace stays in the second-level cache
    WIDTH = 32
    STRIDE = REGISTERS // 8
    SPARE_STEPS = 16  # of deferred decay, whose range is left for the coefficients
    N_SAVED = 16  # states that each recursion of `climb` keeps

n_lanes = LANES
strip_lag = (LANES - 1) * HEIGHT  # the rows by which the last strip is behind the first


cdef inline void run_traced(const Tile* tile, const int depth, const int variant,
                            int tracing) noexcept nogil:
    if tracing == WRITES_TRACE:
        run_tile(tile, depth, depth + 1, STRIDE, 1, variant | WRITES_TRACE)
    elif tracing == READS_TRACE:
        run_tile(tile, depth, depth + 1, STRIDE, 1, variant | READS_TRACE)
    else:
        run_tile(tile, depth, depth + 1, STRIDE, 1, variant)


cdef inline void run_at_depth(const Tile* tile, const int depth, bint defers,
                              int tracing) noexcept nogil:
    if defers:
        run_traced(tile, depth, DEFERS_DECAY, tracing)
    else:
        run_traced(tile, depth, DECAYS | WEIGHS, tracing)


cdef void run_any(const Tile* tile, int depth, bint defers, int tracing) noexcept nogil:
    """Run the copy of the recurrence that was compiled for these arguments."""
    if depth == 2:
        run_at_depth(tile, 2, defers, tracing)
    elif depth == 3:
        run_at_depth(tile, 3, defers, tracing)
    elif depth == 4:
        run_at_depth(tile, 4, defers, tracing)
    elif depth == 5:
        run_at_depth(tile, 5, defers, tracing)
    else:
        run_at_depth(tile, depth, defers, tracing)


@cython.final
@cython.internal
cdef class Attributor:
    """One thread's state for the table of the text against a batch."""
    cdef Span text
    cdef Tile tile
    cdef int depth
    cdef index_t width, n_tiles
    cdef bint in_strips
    cdef index_t state_size  # `down`, then with strips what enters them
    cdef bint defers
    cdef double growth  # the decay if it is deferred, or else 1
    cdef vec start[HEIGHT + WIDTH]
    cdef vec finish[HEIGHT + WIDTH]
    cdef vec rows[2][HEIGHT]  # each pair is for the texts as given, and reversed
    cdef vec weights[2][HEIGHT]
    cdef vec* columns[2]
    cdef vec coef[MAX_LENGTH]
    cdef vec through[HEIGHT]
    cdef vec* edges  # the forward state at the left of each tile of a chunk
    cdef vec* below  # the state of the backward pass
    cdef Scratch memory
    cdef double[::1] out
    cdef const flag_t[::1] stop

    cdef void load_rows(self, index_t chunk) noexcept nogil:
        """Load a chunk of the text, padded to whole strides."""
        cdef int k, height = HEIGHT
        fill(self.weights[0], height, 1)
        if self.in_strips:
            load_stage(self.rows[0], self.weights[0], self.text, chunk, height)
        else:
            height = min(<index_t> HEIGHT, self.text.size - chunk * HEIGHT)
            height = (height + STRIDE - 1) // STRIDE * STRIDE
            load_all_lanes(self.rows[0], self.weights[0], self.text, chunk * HEIGHT, height)
        self.tile.height = height
        for k in range(height):
            self.rows[1][k] = self.rows[0][height - 1 - k]
            self.weights[1][k] = self.weights[0][height - 1 - k]

    cdef void cross(self, index_t t, vec* state, const vec* across_in, vec* across_out,
                    int tracing) noexcept nogil:
        """Run the recurrence over tile t of the loaded chunk."""
        cdef bint side = tracing == READS_TRACE
        cdef Tile* tile = &self.tile
        cdef index_t left = t * WIDTH, j
        cdef vec carry = self.finish[tile.height]
        tile.width = min(<index_t> WIDTH, self.width - left)
        if side:
            left = self.width - left - tile.width
        tile.rows, tile.weights = self.rows[side], self.weights[side]
        tile.columns, tile.down = self.columns[side] + left, state + left * self.depth
        tile.across_in, tile.across_out = across_in, across_out
        run_any(tile, self.depth, self.defers, tracing)
        for j in range(tile.width * self.depth):
            tile.down[j] *= carry

    cdef void descend(self, index_t chunk, vec* state, index_t n_tiles) noexcept nogil:
        """Take the forward state of the first tiles past a chunk, and note their edges."""
        cdef index_t t, edge = HEIGHT * self.depth
        cdef vec* entering = state + self.width * self.depth
        self.load_rows(chunk)
        if self.in_strips:
            memcpy(self.edges, entering, edge * sizeof(vec))
        for t in range(n_tiles):
            self.cross(t, state, self.edges + t * edge, self.edges + (t + 1) * edge, 0)
        if self.in_strips and n_tiles == self.n_tiles:
            memcpy(entering, self.edges + n_tiles * edge, edge * sizeof(vec))
            pass_on(entering, edge, False)

    cdef void attribute_chunk(self, index_t chunk, vec* state) noexcept nogil:
        cdef index_t t, i, top, edge = HEIGHT * self.depth
        cdef double unscale = self.growth ** (2 * self.depth)
        cdef vec* spare = state + self.state_size
        cdef vec* from_right = self.below + self.width * self.depth
        cdef int k
        memcpy(spare, state, self.state_size * sizeof(vec))
        self.descend(chunk, spare, self.n_tiles - 1)
        if self.in_strips:
            pass_on(from_right, edge, True)
        else:
            fill(from_right, edge, 0)
        fill(self.through, HEIGHT, 0)
        for t in range(self.n_tiles - 1, -1, -1):
            self.cross(t, state, self.edges + t * edge, NULL, WRITES_TRACE)
            self.cross(t, self.below, from_right, from_right, READS_TRACE)
        for k in range(LANES):
            top = (chunk - k * self.in_strips) * HEIGHT
            for i in range(min(<index_t> HEIGHT, self.text.size - top) if top >= 0 else 0):
                self.out[top + i] += lane(self.through[self.tile.height - 1 - i], k) * unscale

    cdef void climb(self, index_t first, index_t last, vec* state) noexcept nogil:
        """Attribute the chunks from last - 1 up to first, given the forward state above them."""
        cdef index_t step = (last - first + N_SAVED - 1) // N_SAVED, size = self.state_size
        cdef index_t n_parts = (last - first + step - 1) // step, part, chunk
        if last - first == 1:
            self.attribute_chunk(first, state)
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

    cdef int attribute_batch(self, Batches texts, index_t batch,
                             const double[:, ::1] coef) except -1 nogil:
        cdef index_t first = texts.bounds[batch], n_texts = texts.bounds[batch + 1] - first, j
        cdef index_t n_chunks = (self.text.size + HEIGHT - 1) // HEIGHT, width = texts.width(batch)
        cdef int depth = self.depth, edge = HEIGHT * depth, level, k
        cdef int n_traced = HEIGHT * WIDTH * (depth + 1)
        self.in_strips = n_texts == 1
        if self.in_strips:
            width, n_chunks = (width + LANES - 1) // LANES, n_chunks + LANES - 1
        self.width, self.n_tiles = width, (width + WIDTH - 1) // WIDTH
        self.state_size = width * depth + self.in_strips * edge
        self.tile.trace = self.memory.reserve(
            n_traced + (self.n_tiles + 2) * edge + width * (2 + depth)
            + states_needed(n_chunks) * self.state_size
        )
        self.edges = self.tile.trace + n_traced
        self.columns[0] = self.edges + (self.n_tiles + 1) * edge
        self.columns[1] = self.columns[0] + width
        self.below = self.columns[1] + width

        if self.in_strips:
            load_strips(self.columns[0], texts.text(first), width)
        else:
            texts.load(self.columns[0], batch)
        for j in range(width):
            self.columns[1][j] = self.columns[0][width - 1 - j]
        for k in range(LANES):  # a lane past the last text holds a strip of it, or only padding
            j = texts.order[first + min(k, n_texts - 1)]
            for level in range(depth + 1):
                (<real*> &self.coef[level])[k] = coef[j, depth - level] * self.growth ** (2 * level)
        fill(self.edges, edge, 0)
        fill(self.below, width * depth + edge + self.state_size, 0)  # with the first forward state
        self.climb(0, n_chunks, self.below + width * depth + edge)
        return 0


cdef index_t states_needed(index_t n_chunks) noexcept nogil:
    if n_chunks == 1:
        return 2
    return min(n_chunks, <index_t> N_SAVED) + states_needed((n_chunks + N_SAVED - 1) // N_SAVED)


def attribute(double[::1] out, scaling, query, batched, const double[:, ::1] coef, batches, stop):
    """Add to out[i] the chains through position i of the query, against some batches of texts.

    A chain of n matches with text j counts coef[j, n - 1] times its weight.
    """
    cdef Attributor table = Attributor()
    cdef Batches texts = Batches(batched), alone = Batches(query)
    cdef index_t first_batch = batches.start, last_batch = batches.stop, batch
    cdef unsigned mode = flush_subnormals()
    table.text, table.depth, table.out, table.stop = alone.text(0), coef.shape[1] - 1, out, stop
    table.memory = Scratch()
    table.defers = scaling.deferred_steps >= HEIGHT + WIDTH + SPARE_STEPS
    table.growth = scaling.decay if table.defers else 1
    fill_scales(table.start, table.finish, HEIGHT + WIDTH, table.growth, table.depth, 1)
    table.tile.start, table.tile.finish, table.tile.period = table.start, table.finish, WIDTH
    table.tile.decay, table.tile.coef, table.tile.through = scaling.decay, table.coef, table.through
    try:
        with nogil:
            for batch in range(first_batch, last_batch):
                table.attribute_batch(texts, batch, coef)
    finally:
        restore_subnormals(mode)
