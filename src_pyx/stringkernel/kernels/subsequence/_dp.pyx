"""The exact kernel by dynamic programming: three ways to fill the vector lanes of recurrence.pxd.

- For most of a matrix, one text in every lane is compared with a batch of texts of similar size.
- For norms, each text of a batch is compared with itself.
- A single pair is cut into a strip of columns for each lane, and each lane runs one chunk of rows
  behind its neighbour.
"""
cimport cython

from stringkernel.kernels.subsequence.recurrence cimport (
    CHUNK_STEP, DECAYS, DEFERS_DECAY, MAX_LENGTH, MAX_STRIDE, ROW_PADDING, WEIGHS, Span, Tile, fill,
    fill_scales, load_all_lanes, load_lane, load_stage, load_strips, pass_on, run_tile,
)
from stringkernel.simd.types cimport flag_t, index_t, is_set
from stringkernel.simd.vector cimport (
    LANES, REGISTERS, flush_subnormals, lane, restore_subnormals, vec,
)

include "stringkernel/kernels/subsequence/batches.pxi"

cdef enum:
    MAX_CHUNK = 192  # rows of a tile
    MAX_PERIOD = 192
    TILE_BYTES = 28 * 1024  # a tile's columns and their state stay in the first-level cache

n_lanes = LANES


cdef inline void run_strided(const Tile* tile, const int depth, const int min_level,
                             const int variant) noexcept nogil:
    """Process as many rows at once as the registers hold."""
    cdef int n_totals = depth + 1 - min_level, free = REGISTERS - 2
    cdef int row_registers = depth + 1  # its state, and its symbol or its mask
    cdef int stride = min(<int> MAX_STRIDE, free // (row_registers + n_totals))
    cdef int n_sums = stride
    if stride <= REGISTERS // 16:  # more rows fit if they share their sums, and wait for them
        stride, n_sums = max(1, min(<int> MAX_STRIDE, (free - n_totals) // row_registers)), 1
    run_tile(tile, depth, min_level, stride, n_sums, variant)


cdef inline void run_at_depth(const Tile* tile, const int depth, int min_level,
                              bint per_row) noexcept nogil:
    if per_row:
        run_strided(tile, depth, 0, DECAYS | WEIGHS)
    elif min_level == depth:
        run_strided(tile, depth, depth, DEFERS_DECAY)
    elif min_level:
        run_strided(tile, depth, 1, DEFERS_DECAY)
    else:
        run_strided(tile, depth, 0, DEFERS_DECAY)


cdef void run_any(const Tile* tile, int depth, int min_level, bint per_row) noexcept nogil:
    """Run the copy of the recurrence that was compiled for these arguments."""
    if depth == 0:
        run_at_depth(tile, 0, 0, per_row)
    elif depth == 1:
        run_at_depth(tile, 1, min_level, per_row)
    elif depth == 2:
        run_at_depth(tile, 2, min_level, per_row)
    elif depth == 3:
        run_at_depth(tile, 3, min_level, per_row)
    elif depth == 4:
        run_at_depth(tile, 4, min_level, per_row)
    elif depth == 5:
        run_at_depth(tile, 5, min_level, per_row)
    elif depth == 6:
        run_at_depth(tile, 6, min_level, per_row)
    elif depth == 7:
        run_at_depth(tile, 7, min_level, per_row)
    elif per_row:
        run_tile(tile, depth, min_level, MAX_STRIDE, MAX_STRIDE, DECAYS | WEIGHS)
    else:
        run_tile(tile, depth, min_level, MAX_STRIDE, MAX_STRIDE, DEFERS_DECAY)


@cython.final
@cython.internal
cdef class Table:
    """One thread's state for tables of cells. A comparison leaves its kernels in `totals`."""
    cdef Tile tile
    cdef int depth, min_level, n_lengths, chunk
    cdef int lengths[MAX_LENGTH]
    cdef bint per_row  # True: decay at every row, and weigh the matches
    cdef double decay
    cdef double unscale[MAX_LENGTH]
    cdef double totals[MAX_LENGTH][LANES]
    cdef Scratch row_memory, column_memory
    cdef vec* rows
    cdef vec* weights
    cdef vec* across
    cdef vec* columns
    cdef index_t width
    cdef const flag_t[::1] stop

    def __init__(self, scaling, stop):
        cdef int k, n_factors, reach = scaling.deferred_steps
        cdef double growth
        cdef vec* start
        cdef vec* finish
        self.stop, self.decay, self.n_lengths = stop, scaling.decay, len(scaling.lengths)
        for k in range(self.n_lengths):
            self.lengths[k] = scaling.lengths[k]
        self.min_level, self.depth = self.lengths[0] - 1, self.lengths[self.n_lengths - 1] - 1
        self.per_row = reach <= CHUNK_STEP
        if self.per_row:
            self.chunk, self.tile.period, growth = MAX_CHUNK, 0, 1
        else:  # rescaling costs more between rows, so they get two thirds of the steps
            self.chunk = max(1, min(2 * reach // 3, MAX_CHUNK) // CHUNK_STEP) * CHUNK_STEP
            self.tile.period, growth = min(reach - self.chunk, MAX_PERIOD), self.decay
        for k in range(self.n_lengths):
            self.unscale[k] = growth ** (2 * (self.depth + 1 - self.lengths[k]))

        n_factors = self.chunk + self.tile.period + 1
        self.row_memory, self.column_memory = Scratch(), Scratch()
        start = self.row_memory.reserve(2 * n_factors + (self.chunk + 1) * (self.depth + 2))
        finish = start + n_factors
        fill_scales(start, finish, n_factors, growth, self.depth, scaling.scale)
        self.rows = finish + n_factors
        self.weights = self.rows + self.chunk
        self.across = self.weights + self.chunk
        fill(self.weights, self.chunk, 1)
        self.tile.decay, self.tile.start, self.tile.finish = self.decay, start, finish
        self.tile.rows, self.tile.weights = self.rows, self.weights
        self.tile.totals = self.across + self.chunk * self.depth

    cdef int widen(self, index_t width) except -1 nogil:
        """Make room for `width` columns, with their state after them."""
        self.width = width
        self.columns = self.column_memory.reserve(width * (self.depth + 1))
        return 0

    cdef void cross(self, int height, int rows_above, bint is_strip) noexcept nogil:
        """Take the loaded rows across all columns. `rows_above` is the last chunk's height."""
        cdef int depth = self.depth, n, k
        cdef index_t widest = max(8, TILE_BYTES // <index_t> ((depth + 1) * sizeof(vec)))
        cdef index_t n_tiles = (self.width + widest - 1) // widest, left = 0, t, j
        cdef Tile* tile = &self.tile
        cdef vec carry = tile.finish[rows_above]
        if not rows_above:
            for n in range(self.n_lengths):
                for k in range(LANES):
                    self.totals[n][k] = 0
        tile.height = height
        for t in range(n_tiles):
            tile.width = (self.width - left) // (n_tiles - t)
            tile.columns = self.columns + left
            tile.down = self.columns + self.width + left * depth
            tile.across_in = self.across if t or is_strip else NULL
            tile.across_out = self.across if t + 1 < n_tiles or is_strip else NULL
            if not rows_above:
                fill(tile.down, tile.width * depth, 0)
            elif not self.per_row:
                for j in range(tile.width * depth):
                    tile.down[j] *= carry
            run_any(tile, depth, self.min_level, self.per_row)
            for n in range(self.n_lengths):
                for k in range(LANES):
                    self.totals[n][k] += lane(tile.totals[self.lengths[n] - 1], k) * self.unscale[n]
            left += tile.width
            if is_set(&self.stop[0]):
                return

    cdef void compare_batch(self, Span text) noexcept nogil:
        """Compare one text with the batch in the columns."""
        cdef index_t top = 0
        cdef int height
        while top < text.size and not is_set(&self.stop[0]):
            height = min(self.chunk, text.size - top)
            load_all_lanes(self.rows, self.weights, text, top, min(self.chunk, height + MAX_STRIDE))
            self.cross(height, min(top, self.chunk), False)
            top += height

    cdef void compare_selves(self, Batches texts, index_t batch) noexcept nogil:
        """Compare each text of the batch in the columns with itself."""
        cdef index_t top = 0, place, first = texts.bounds[batch]
        while top < self.width and not is_set(&self.stop[0]):
            fill(self.rows, self.chunk, ROW_PADDING)
            for place in range(first, texts.bounds[batch + 1]):
                load_lane(self.rows, self.weights, place - first, texts.text(place), top,
                          self.chunk)
            self.cross(min(self.chunk, self.width - top), min(top, self.chunk), False)
            top += self.chunk

    cdef int compare_pair(self, Span rows, Span columns) except -1 nogil:
        """Compare one pair, using all lanes. The kernel is left in lane 0."""
        if rows.size > columns.size:
            rows, columns = columns, rows
        # Short chunks let the last lanes start early; long ones rescale less often.
        cdef int height = min(self.chunk, (rows.size // (128 * CHUNK_STEP) + 1) * CHUNK_STEP)
        cdef index_t n_across = height * self.depth, stage
        cdef int k, n
        self.widen((columns.size + LANES - 1) // LANES)
        load_strips(self.columns, columns, self.width)
        fill(self.across, n_across, 0)
        for stage in range((rows.size + height - 1) // height + LANES - 1):
            load_stage(self.rows, self.weights, rows, stage, height)
            self.cross(height, height if stage else 0, True)
            if is_set(&self.stop[0]):
                break
            pass_on(self.across, n_across, False)
        for n in range(self.n_lengths):
            for k in range(1, LANES):
                self.totals[n][0] += self.totals[n][k]
        return 0


def self_kernels(scaling, batched, batches, double[:, ::1] out, stop):
    """Set out[i, k] to scale times text i's kernel with itself at the k-th length."""
    cdef Table table = Table(scaling, stop)
    cdef Batches texts = Batches(batched)
    cdef index_t first_batch = batches.start, last_batch = batches.stop, batch, first, place
    cdef int n
    cdef unsigned mode = flush_subnormals()
    try:
        with nogil:
            for batch in range(first_batch, last_batch):
                first = texts.bounds[batch]
                if texts.bounds[batch + 1] - first == 1:
                    table.compare_pair(texts.text(first), texts.text(first))
                else:
                    table.widen(texts.width(batch))
                    texts.load(table.columns, batch)
                    table.compare_selves(texts, batch)
                for place in range(first, texts.bounds[batch + 1]):
                    for n in range(table.n_lengths):
                        out[texts.order[place], n] = table.totals[n][place - first]
    finally:
        restore_subnormals(mode)


ctypedef fused value_t:
    float
    double


def accumulate(value_t[:, :, :] out, scaling, row_batches, const double[:, ::1] row_factors, places,
               column_batches, const double[:, ::1] column_factors, batches, bint triangular, stop):
    """Add the kernel of the texts at some places against some batches to out[:, row, column].

    `out` has a plane for each length, or one for their sum. With `triangular`, both sides are
    the same, and a text is compared only with those at its own place or later.
    """
    cdef Table table = Table(scaling, stop)
    cdef Batches rows = Batches(row_batches), columns = Batches(column_batches)
    cdef index_t first_batch = batches.start, last_batch = batches.stop, batch, first, last
    cdef index_t first_place = places.start, last_place = places.stop, end, place, other, i, j
    cdef double value, unscale = 1 / scaling.scale
    cdef bint is_summed = out.shape[0] == 1
    cdef int n
    cdef unsigned mode = flush_subnormals()
    try:
        with nogil:
            for batch in range(first_batch, last_batch):
                first, last = columns.bounds[batch], columns.bounds[batch + 1]
                if last - first > 1:
                    table.widen(columns.width(batch))
                    columns.load(table.columns, batch)
                end = min(last, last_place) if triangular else last_place
                for place in range(first_place, end):
                    if last - first > 1:
                        table.compare_batch(rows.text(place))
                    else:
                        table.compare_pair(rows.text(place), columns.text(first))
                    if is_set(&table.stop[0]):
                        break
                    i = rows.order[place]
                    for other in range(max(first, place) if triangular else first, last):
                        j, value = columns.order[other], 0
                        for n in range(table.n_lengths):
                            value += (table.totals[n][other - first] * row_factors[i, n] * unscale
                                      * column_factors[j, n])
                            if not is_summed:
                                out[n, i, j] += <value_t> value
                                value = 0
                        out[0, i, j] += <value_t> value
    finally:
        restore_subnormals(mode)
