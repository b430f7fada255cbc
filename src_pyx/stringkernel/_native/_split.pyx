"""Split a weighted sum of exact kernels over the positions of one text.

The chains through a matching cell are those that end there times those that start there, and the
second kind is the first kind in the reversed texts. Both come from the sweep of sweep.pxd. The
reversed sweep climbs the table a chunk of rows at a time, and the forward state above each chunk
is rebuilt by bisection, so memory grows with columns × log(rows).
"""
cimport cython
from libc.string cimport memcpy

from stringkernel._native.sweep cimport MAX_LENGTH, Span, Tile, fill, load_all_lanes, sweep
from stringkernel._native.types cimport flag_t, index_t, is_set
from stringkernel._native.vector cimport (
    LANES, flush_subnormals, lane, real, restore_subnormals, splat, vec,
)

include "lineup.pxi"

cdef enum:
    HEIGHT = 32  # of a tile; its two traces stay in the second-level cache
    WIDTH = 32
    STRIDE = 4
    CELLS = HEIGHT * WIDTH

n_lanes = LANES


cdef inline void sweep_levels(const Tile* tile, const int levels, const int band) noexcept nogil:
    if tile.trace:
        sweep(tile, levels, levels + 1, STRIDE, band, True, True)
    else:
        sweep(tile, levels, levels + 1, STRIDE, band, True, False)


cdef inline vec through(const vec* ending, const vec* starting, index_t width, const vec* shares,
                        const int levels) noexcept nogil:
    """Add up the chains through a row's cells, each times the share for its length."""
    cdef vec sums[MAX_LENGTH]
    cdef vec total = splat(0)
    cdef index_t j
    cdef int a, b
    fill(sums, levels + 1, 0)
    for j in range(width):
        for a in range(levels + 1):
            for b in range(levels + 1 - a):
                sums[a + b] += (
                    ending[j * (levels + 1) + a] * starting[(width - 1 - j) * (levels + 1) + b]
                )
    for a in range(levels + 1):
        total += sums[a] * shares[a]
    return total


@cython.final
cdef class Splitter:
    """One thread's walk over the table of the text against a group."""
    cdef Span text
    cdef int levels
    cdef index_t width, n_tiles
    cdef real decay
    cdef real ones[HEIGHT]
    cdef vec shares[MAX_LENGTH]
    cdef vec rows[2][HEIGHT]  # as given, and reversed
    cdef vec weights[2][HEIGHT]
    cdef vec* columns[2]
    cdef vec* traces[2]
    cdef vec* edges  # the forward state at the left of each tile of a chunk
    cdef vec* below  # the reversed sweep's state
    cdef double[::1] out
    cdef const flag_t[::1] stop

    cdef int load_rows(self, index_t chunk) noexcept nogil:
        """Load a chunk of the text, padded to whole strides, and return its height."""
        cdef int k, height = min(<index_t> HEIGHT, self.text.size - chunk * HEIGHT)
        height = (height + STRIDE - 1) // STRIDE * STRIDE
        fill(self.weights[0], height, 1)
        load_all_lanes(self.rows[0], self.weights[0], self.text, chunk * HEIGHT, height)
        for k in range(height):
            self.rows[1][k] = self.rows[0][height - 1 - k]
            self.weights[1][k] = self.weights[0][height - 1 - k]
        return height

    cdef void cross(self, bint backwards, int height, index_t left, int width, vec* down,
                    const vec* across_in, vec* across_out, bint traced) noexcept nogil:
        cdef Tile tile
        tile.height, tile.width, tile.decay = height, width, self.decay
        tile.rows, tile.weights = self.rows[backwards], self.weights[backwards]
        tile.columns, tile.down = self.columns[backwards] + left, down
        tile.start, tile.finish, tile.totals = self.ones, self.ones, NULL
        tile.across_in, tile.across_out = across_in, across_out
        tile.trace = self.traces[backwards] if traced else NULL
        if self.levels == 2:
            sweep_levels(&tile, 2, 3)
        elif self.levels == 3:
            sweep_levels(&tile, 3, 4)
        elif self.levels == 4:
            sweep_levels(&tile, 4, 5)
        else:
            sweep_levels(&tile, self.levels, 1)

    cdef void descend(self, index_t chunk, vec* state, index_t n_tiles) noexcept nogil:
        """Take the forward state of the first tiles past a chunk, and note their edges."""
        cdef int height = self.load_rows(chunk)
        cdef index_t t, edge = HEIGHT * self.levels
        for t in range(n_tiles):
            self.cross(False, height, t * WIDTH, min(<index_t> WIDTH, self.width - t * WIDTH),
                       state + t * WIDTH * self.levels, self.edges + t * edge,
                       self.edges + (t + 1) * edge, False)

    cdef void split_chunk(self, index_t chunk, vec* state) noexcept nogil:
        cdef int levels = self.levels, height, width, i, k
        cdef index_t t, left, mirrored, top = chunk * HEIGHT, step
        cdef vec* spare = state + self.width * levels
        cdef vec* from_right = self.edges + self.n_tiles * HEIGHT * levels
        cdef const vec* ending
        cdef const vec* starting
        cdef vec total
        memcpy(spare, state, self.width * levels * sizeof(vec))
        self.descend(chunk, spare, self.n_tiles - 1)
        height = self.load_rows(chunk)
        fill(from_right, HEIGHT * levels, 0)
        for t in range(self.n_tiles - 1, -1, -1):
            left = t * WIDTH
            width = min(<index_t> WIDTH, self.width - left)
            mirrored, step = self.width - left - width, width * (levels + 1)
            self.cross(False, height, left, width, state + left * levels,
                       self.edges + t * HEIGHT * levels, NULL, True)
            self.cross(True, height, mirrored, width, self.below + mirrored * levels,
                       from_right, from_right, True)
            for i in range(min(height, self.text.size - top)):
                ending = self.traces[0] + i * step
                starting = self.traces[1] + (height - 1 - i) * step
                if levels == 4:
                    total = through(ending, starting, width, self.shares, 4)
                else:
                    total = through(ending, starting, width, self.shares, levels)
                total /= self.weights[0][i]  # both directions weighed this match
                for k in range(LANES):
                    self.out[top + i] += lane(total, k)

    cdef void climb(self, index_t first, index_t last, vec* state) noexcept nogil:
        """Split the chunks from last - 1 up to first, given the forward state above the first."""
        cdef index_t middle = (first + last) // 2, chunk
        cdef vec* lower = state + self.width * self.levels
        if is_set(&self.stop[0]):
            return
        if last - first == 1:
            self.split_chunk(first, state)
            return
        memcpy(lower, state, self.width * self.levels * sizeof(vec))
        for chunk in range(first, middle):
            if not is_set(&self.stop[0]):
                self.descend(chunk, lower, self.n_tiles)
        self.climb(middle, last, lower)
        self.climb(first, middle, state)


def split(double[::1] out, double decay, query, lineup, const double[:, ::1] shares, groups, stop):
    """Add to out[i] the chains through position i of the query, against some groups of texts.

    A chain of n matches with text j counts shares[j, n - 1] times its weight.
    """
    cdef Splitter walk = Splitter()
    cdef Lineup texts = Lineup(lineup), alone = Lineup(query)
    cdef Scratch scratch = Scratch()
    cdef int levels = shares.shape[1] - 1, level
    cdef index_t n_chunks = (out.shape[0] + HEIGHT - 1) // HEIGHT, group, place, j, width
    cdef index_t n_states = int(n_chunks).bit_length() + 3
    cdef index_t first_group = groups.start, last_group = groups.stop
    cdef unsigned mode = flush_subnormals()
    walk.text, walk.levels, walk.decay = alone.text(0), levels, decay
    walk.out, walk.stop = out, stop
    for j in range(HEIGHT):
        walk.ones[j] = 1
    try:
        with nogil:
            for group in range(first_group, last_group):
                walk.width = width = texts.width(group)
                walk.n_tiles = (width + WIDTH - 1) // WIDTH
                walk.traces[0] = scratch.reserve(
                    2 * CELLS * (levels + 1) + (walk.n_tiles + 1) * HEIGHT * levels
                    + width * (2 + n_states * levels)
                )
                walk.traces[1] = walk.traces[0] + CELLS * (levels + 1)
                walk.edges = walk.traces[1] + CELLS * (levels + 1)
                walk.columns[0] = walk.edges + (walk.n_tiles + 1) * HEIGHT * levels
                walk.columns[1] = walk.columns[0] + width
                walk.below = walk.columns[1] + width

                texts.load(walk.columns[0], group)
                for j in range(width):
                    walk.columns[1][j] = walk.columns[0][width - 1 - j]
                fill(walk.shares, levels + 1, 0)
                for place in range(texts.bounds[group], texts.bounds[group + 1]):
                    for level in range(levels + 1):
                        (<real*> &walk.shares[level])[place - texts.bounds[group]] = shares[
                            texts.order[place], level
                        ]
                fill(walk.edges, HEIGHT * levels, 0)
                fill(walk.below, 2 * width * levels, 0)  # with the forward state that follows it
                walk.climb(0, n_chunks, walk.below + width * levels)
    finally:
        restore_subnormals(mode)
