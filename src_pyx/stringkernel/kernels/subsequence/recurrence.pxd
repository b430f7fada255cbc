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
# and a match extends across[i, level] into down[j, level + 1]. That is one multiply-add and one
# masked add for each cell and level, and memory linear in the sizes of the texts.
#
# A quick sweep never decays `down`. It starts the chains of row i at decay ** -i instead, and its
# caller rescales between chunks of rows. One that DECAYS at every row suits any decay, and one
# that also WEIGHS multiplies each match by its symbol's weight.
from stringkernel.simd.types cimport index_t, symbol_t
from stringkernel.simd.vector cimport LANES, add_where, choose, equal, mask, real, splat, vec

cdef enum:
    MAX_LENGTH = 100
    MAX_STRIDE = 4  # rows that share one visit to `down`
    MAX_BAND = 8
    CHUNK_STEP = 12  # chunks of rows are a multiple of this, and so of every stride
    ROW_PADDING = -2  # two symbols that match nothing, not even each other
    COLUMN_PADDING = -1


cdef enum:  # the ways of a sweep, which combine
    QUICK = 0
    DECAYS = 1
    WEIGHS = 2
    WRITES_TRACE = 4
    READS_TRACE = 8  # over the reversed tile; see _attribution.pyx


cdef struct Tile:
    int height  # the sweep may read and write up to the next multiple of its stride
    int width
    real decay
    const vec* rows
    const vec* columns
    const vec* weights  # for each row, the weight of a match
    const real* start  # for each row, the weight of an empty chain
    const real* finish  # for each row, what undoes the quick sweep's scale
    vec* down  # [width, levels], in and out
    const vec* across_in  # [height, levels], or NULL at the left edge
    vec* across_out  # or NULL at the right edge
    vec* totals  # [levels + 1], out: totals[n - 1] adds the chains of n matches that end here
    vec* trace  # [height, width, levels + 1], the same for each cell
    const vec* shares  # with READS_TRACE: for each level, the weight of starting a chain there
    vec* through  # with READS_TRACE, out: for each row, its chains times those of the trace


cdef inline void fill(vec* vectors, index_t count, double value) noexcept nogil:
    cdef index_t k
    for k in range(count):
        vectors[k] = splat(value)


cdef inline void sweep(const Tile* tile, const int levels, const int lowest, const int stride,
                       const int band, const int way) noexcept nogil:
    """Cross the tile, filling totals[lowest:]. Constant arguments keep the state in registers.

    Each step takes `stride` rows through `band` levels, which is 1 or all levels + 1 of them.
    """
    cdef vec across[MAX_STRIDE][MAX_LENGTH]
    cdef vec ends[MAX_STRIDE][MAX_LENGTH]
    cdef vec through[MAX_STRIDE]
    cdef vec held_rows[MAX_STRIDE]
    # Several totals take the registers, so a row's constants are then read again at each column.
    cdef bint holds = lowest >= levels
    cdef mask match[MAX_STRIDE]
    cdef vec down[MAX_BAND]
    cdef vec decay = splat(tile.decay), chains
    cdef const vec* columns = tile.columns
    cdef const vec* rows
    cdef const vec* weights
    cdef const real* start
    cdef vec* state
    cdef vec* trace = tile.trace
    cdef const vec* last_traced = NULL
    cdef const vec* shares = tile.shares
    cdef index_t i = 0, j, cell, width = tile.width
    cdef int r, level, step, top, k

    for level in range(lowest, levels + 1):
        tile.totals[level] = splat(0)
    fill(down, band, 0)
    if way & READS_TRACE:
        last_traced = trace + tile.height * width * (levels + 1) - 1
    while i < tile.height:
        rows, weights, start = tile.rows + i, tile.weights + i, tile.start + i
        for r in range(stride):
            held_rows[r], across[r][0], through[r] = rows[r], splat(start[r]), splat(0)
            for level in range(levels):
                across[r][level + 1] = (
                    tile.across_in[(i + r) * levels + level] if tile.across_in else splat(0)
                )
            for level in range(lowest, levels + 1):
                ends[r][level] = splat(0)
        state = tile.down
        for j in range(width):
            for r in range(stride):
                match[r] = equal(held_rows[r] if holds else rows[r], columns[j])
            for step in range((levels + 1) // band):
                top = levels - step * band  # downwards, so each level reads the next unchanged
                for k in range(band):
                    if top - k < levels:
                        down[k] = state[top - k]
                for r in range(stride):
                    for k in range(band):
                        level = top - k
                        chains = across[r][level] if level or holds else splat(start[r])
                        cell = (i + r) * width + j
                        if way & READS_TRACE:
                            chains += shares[level]
                            through[r] += chains * last_traced[-cell * (levels + 1) - level]
                        if way & WEIGHS:
                            chains *= weights[r]
                        if way & WRITES_TRACE:
                            trace[cell * (levels + 1) + level] = choose(match[r], chains, splat(0))
                        if level >= lowest:
                            ends[r][level] = add_where(match[r], ends[r][level], chains)
                        if level < levels:
                            across[r][level + 1] = decay * across[r][level + 1] + down[k]
                            if way & DECAYS:
                                down[k] *= decay
                            down[k] = add_where(match[r], down[k], chains)
                for k in range(band):
                    if top - k < levels:
                        state[top - k] = down[k]
            state += levels
        for r in range(stride):
            for level in range(lowest, levels + 1):
                tile.totals[level] += ends[r][level] * splat(tile.finish[i + r])
            if way & READS_TRACE:
                tile.through[i + r] += through[r]
            if tile.across_out:
                for level in range(levels):
                    tile.across_out[(i + r) * levels + level] = across[r][level + 1]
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
