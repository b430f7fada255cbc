# The recurrence of the subsequence kernel, over one tile of cells, with a pair of texts in each
# vector lane (Lodhi, Saunders, Shawe-Taylor, Cristianini and Watkins, JMLR 2, 2002).
#
# One text runs down the rows i, the other across the columns j. A chain is a series of matching
# cells that moves down and right; it weighs decay ** (rows skipped + columns skipped), and the
# kernel of length n adds up the chains of n matches. For chains of `level` matches,
#
#     down[j, level]   adds those that end in column j, decayed down to the current row,
#     across[i, level] adds `down` over the columns passed so far, decayed to the current column,
#
# and a match extends across[i, level] into down[j, level + 1]. Memory is linear in the sizes of
# the texts.
#
# A chain's weight depends only on its first and last cells. So the DEFERS_DECAY variant never
# decays a sum: a chain starts at decay ** -(i + j), and is multiplied by decay ** (i + j) where it
# ends. That leaves one add and one multiply-add for each cell and level. To keep the sums in range,
# j starts again at 0 after each period of columns, where `across` is rescaled, and the caller
# rescales `down` between chunks of rows. The variant that DECAYS at every cell suits any decay,
# and the one that also WEIGHS multiplies each match by its symbol's weight.
from libc.string cimport memmove

from stringkernel.simd.types cimport index_t, symbol_t
from stringkernel.simd.vector cimport (
    LANES, REGISTERS, add_where, choose, equal, in_register, mask, real, splat, vec,
)

cdef enum:
    MAX_LENGTH = 100
    MAX_STRIDE = 4  # rows that share one visit to `down`
    CHUNK_STEP = 12  # chunks of rows are a multiple of this, and so of every stride
    ROW_PADDING = -2  # the two paddings match no symbol, nor each other
    COLUMN_PADDING = -1


cdef enum:  # variants of the recurrence, which combine as bits
    DEFERS_DECAY = 0
    DECAYS = 1
    WEIGHS = 2
    WRITES_TRACE = 4
    READS_TRACE = 8  # over the reversed tile; see _attribution.pyx


cdef struct Tile:
    int height  # rows are read and written up to the next multiple of the stride
    int width
    int period  # columns between rescalings of `across`
    real decay
    const vec* rows
    const vec* columns
    const vec* weights  # for each row, the weight of a match
    const vec* start  # at i + j, the weight of an empty chain; see `fill_scales`
    const vec* finish  # at i + j, the factor that applies the deferred decay
    vec* down  # [width, depth], in and out
    const vec* across_in  # [height, depth], or NULL at the left edge
    vec* across_out  # or NULL at the right edge
    vec* totals  # [depth + 1], out: totals[n - 1] adds the chains of n matches that end here
    vec* trace  # the same for each cell and level, in the order of the visits
    const vec* coef  # with READS_TRACE: for each level, the weight of starting a chain there
    vec* through  # with READS_TRACE, out: for each row, its chains times those of the trace


cdef inline void fill(vec* vectors, index_t count, double value) noexcept nogil:
    cdef index_t k
    for k in range(count):
        vectors[k] = splat(value)


cdef inline void fill_scales(vec* start, vec* finish, int count, double decay, int depth,
                             double scale) noexcept nogil:
    """Fill a tile's tables. With DECAYS nothing is deferred, so pass a decay of 1.

    A chain of `level` matches then counts decay ** (2 * (level - depth)) times its weight.
    """
    cdef double first = scale * decay ** (-2 * depth), power = 1
    cdef int k
    for k in range(count):
        start[k], finish[k] = splat(first / power), splat(power)
        power *= decay


cdef inline void run_tile(const Tile* tile, const int depth, const int min_level, const int stride,
                          const int n_sums, const int variant) noexcept nogil:
    """Cross the tile, filling totals[min_level:]. Constant arguments keep the state in registers.

    Each step takes `stride` rows through all levels. The rows share `n_sums` sums for each total.
    """
    cdef vec across[MAX_STRIDE][MAX_LENGTH]
    cdef vec ends[MAX_STRIDE][MAX_LENGTH]
    cdef vec through[MAX_STRIDE]
    cdef vec held_rows[MAX_STRIDE]
    cdef bint holds_rows = REGISTERS > 16 or min_level == depth  # else the registers are full
    cdef mask match[MAX_STRIDE]
    cdef vec decay = splat(tile.decay), start = tile.start[0], one = in_register(splat(1))
    cdef vec column, down, empty, chains, matched
    cdef const vec* columns = tile.columns
    cdef const vec* starts
    cdef const vec* rows
    cdef const vec* weights
    cdef const vec* finishes
    cdef vec* state
    cdef vec* trace = tile.trace
    cdef const vec* coef = tile.coef
    cdef index_t i = 0, j, left, count, width = tile.width
    cdef int r, k, level

    for level in range(min_level, depth + 1):
        tile.totals[level] = splat(0)
    if variant & READS_TRACE:
        trace += tile.height * width * (depth + 1)
    while i < tile.height:
        rows, weights = tile.rows + i, tile.weights + i
        starts, finishes = tile.start + i, tile.finish + i
        for r in range(stride):
            held_rows[r], across[r][0], through[r] = rows[r], splat(0), splat(0)
            for level in range(depth):
                across[r][level + 1] = (
                    tile.across_in[(i + r) * depth + level] if tile.across_in else splat(0)
                )
            for level in range(min_level, depth + 1):
                ends[r][level] = splat(0)
        state, left = tile.down, 0
        while left < width:
            count = width if variant & DECAYS else min(<index_t> tile.period, width - left)
            for j in range(count):
                column = in_register(columns[left + j])
                for r in range(stride):
                    match[r] = equal(held_rows[r] if holds_rows else rows[r], column)
                    if not variant & DECAYS:
                        k = r % n_sums
                        for level in range(min_level, depth + 1):
                            chains = across[r][level] if level else starts[j + r]
                            ends[k][level] = add_where(match[r], ends[k][level], chains,
                                                       finishes[j + r - k])
                for level in range(depth, -1, -1):  # so that each level reads the next unchanged
                    down = in_register(state[level]) if level < depth else splat(0)
                    for r in range(stride):
                        empty = start if variant & DECAYS else starts[j + r]
                        if variant & READS_TRACE:
                            chains = across[r][level] + coef[level] * empty
                            trace -= 1
                            through[r] += chains * trace[0]
                        else:
                            chains = across[r][level] if level else empty
                        if variant & WEIGHS:
                            chains *= weights[r]
                        matched = choose(match[r], chains, splat(0))
                        if variant & WRITES_TRACE:
                            trace[0] = matched
                            trace += 1
                        if variant & DECAYS and level >= min_level:
                            ends[r % n_sums][level] += matched
                        if level < depth and variant & DECAYS:
                            across[r][level + 1] = decay * across[r][level + 1] + down
                            down = decay * down + matched
                        elif level < depth:
                            across[r][level + 1] = in_register(across[r][level + 1] + down)
                            down = add_where(match[r], down, chains, one)
                    if level < depth:
                        state[level] = down
                state += depth
            left += count
            if not variant & DECAYS:
                for r in range(stride):
                    for level in range(depth):
                        across[r][level + 1] *= tile.finish[count]
        for r in range(n_sums):
            for level in range(min_level, depth + 1):
                tile.totals[level] += ends[r][level] * tile.finish[r]
        for r in range(stride):
            if variant & READS_TRACE:
                tile.through[i + r] += through[r] * tile.finish[tile.height + width - 2]
            if tile.across_out:
                for level in range(depth):
                    tile.across_out[(i + r) * depth + level] = across[r][level + 1]
        i += stride


cdef struct Span:
    const symbol_t* symbols
    const double* weights  # for each symbol, or NULL
    index_t size


cdef inline void load_lane(vec* symbols, vec* weights, int lane, Span text, index_t first,
                           index_t count) noexcept nogil:
    """Write text[first:first + count], as far as it exists, into one lane of the vectors."""
    cdef index_t k
    for k in range(max(0, -first), min(count, text.size - first)):
        (<real*> symbols)[k * LANES + lane] = text.symbols[first + k]
        if weights and text.weights:
            (<real*> weights)[k * LANES + lane] = text.weights[first + k] ** 2


cdef inline void load_all_lanes(vec* symbols, vec* weights, Span text, index_t first,
                                index_t count) noexcept nogil:
    """Write text[first:first + count] into every lane, with padding past its end."""
    cdef index_t k, present = min(count, text.size - first)
    for k in range(present):
        symbols[k] = splat(text.symbols[first + k])
    fill(symbols + present, count - present, ROW_PADDING)
    if text.weights:
        for k in range(present):
            weights[k] = splat(text.weights[first + k] ** 2)


cdef inline void load_strips(vec* columns, Span text, index_t width) noexcept nogil:
    """Cut the text into a strip of `width` columns for each lane."""
    cdef int k
    fill(columns, width, COLUMN_PADDING)
    for k in range(LANES):
        load_lane(columns, NULL, k, text, k * width, width)


cdef inline void load_stage(vec* rows, vec* weights, Span text, index_t stage,
                            int height) noexcept nogil:
    """Load a chunk of rows for each strip, one chunk behind that of the strip to its left."""
    cdef int k
    fill(rows, height, ROW_PADDING)
    for k in range(LANES):
        load_lane(rows, weights, k, text, (stage - k) * height, height)


cdef inline void pass_on(vec* across, index_t count, bint leftwards) noexcept nogil:
    """Move what leaves each strip into the lane of the next."""
    cdef real* lanes = <real*> across
    cdef index_t k
    if count:
        memmove(lanes + (not leftwards), lanes + leftwards, count * sizeof(vec) - sizeof(real))
    for k in range(count):
        lanes[k * LANES + (LANES - 1) * leftwards] = 0
