"""Products of sparse feature rows: with each other, and with primal weights.

Row i holds the features ``ids[offsets[i]:offsets[i + 1]]``. A feature that few columns have
goes through an inverted index, at one scalar step for each pair of texts that share it. A common
one goes through a dense panel of WIDTH columns, at one vector step for each LANES of them.
"""
from libc.stdint cimport int32_t, uint8_t, uint16_t
from libc.string cimport memset

from stringkernel.simd.prefetch cimport AHEAD, prefetch
from stringkernel.simd.types cimport flag_t, index_t, is_set
from stringkernel.simd.vector cimport (
    FLOAT32, LANES, flush_subnormals, lane, real, restore_subnormals, splat, vec,
)

import numpy as np

ctypedef fused value_t:
    float
    double

cdef enum:
    VECTORS = 8  # running sums held in registers
    HITS = 1024  # collected before their postings are read
    LISTS_AHEAD = 8
    LINES = 6  # of each list of postings, asked for in advance
    PANEL_BITS = 10
    PANEL = 1024  # features in a panel, which stays in the second-level cache

cdef packed struct Posting:
    int32_t column
    real value

cdef struct Hit:  # a row's value for a feature, and that feature's postings
    const Posting* first
    const Posting* end
    real value

WIDTH = VECTORS * LANES
N_LANES = LANES
cdef object REAL = np.float32 if FLOAT32 else np.float64


cdef inline int32_t known(int32_t feature, index_t n_features) noexcept nogil:
    """Send a feature that the columns lack to id 0, which no text has."""
    return feature if feature < n_features else 0


def index_rare(const index_t[::1] offsets, const int32_t[::1] ids, const value_t[::1] values,
               const int32_t[::1] sizes, const flag_t[::1] stop):
    """Return where each feature's postings start, and the postings, for features with a size."""
    cdef index_t n_features = sizes.shape[0], row, k, total = 0, at
    all_starts = np.empty(n_features + 1, np.int64)
    cdef index_t[::1] starts = all_starts
    with nogil:
        for k in range(n_features):
            total += sizes[k]
            starts[k] = total if sizes[k] else ~total
        starts[n_features] = total
    memory = np.empty((total + 1) * sizeof(Posting), np.uint8)
    cdef uint8_t[::1] view = memory
    cdef Posting* postings = <Posting*> &view[0]
    with nogil:
        # Lists fill from their ends. A negative start marks a feature that is left out.
        for row in range(offsets.shape[0] - 2, -1, -1):
            if is_set(&stop[0]):
                break
            for k in range(offsets[row + 1] - 1, offsets[row] - 1, -1):
                prefetch(&starts[ids[max(k - 2 * AHEAD, 0)]])
                prefetch(&postings[max(starts[ids[max(k - AHEAD, 0)]] - 1, 0)])
                at = starts[ids[k]]
                starts[ids[k]] = at - (at > 0)
                postings[at - 1 if at > 0 else total] = Posting(row, <real> values[k])
        for k in range(n_features):
            starts[k] = ~starts[k] if starts[k] < 0 else starts[k]
    return all_starts, memory


cdef inline void add_lists(real* sums, const Hit* hits, index_t n_hits,
                           index_t limit) noexcept nogil:
    """Add each hit's value times its postings, up to a column."""
    cdef const Posting* posting
    cdef const Hit* later
    cdef Hit hit
    cdef index_t k, line
    for k in range(-LISTS_AHEAD, n_hits):
        later = &hits[min(k + LISTS_AHEAD, max(n_hits - 1, 0))]
        for line in range(LINES):
            prefetch(min(<const char*> later.first + 64 * line, <const char*> later.end))
        if k < 0:
            continue
        hit = hits[k]
        posting = hit.first
        while posting + 4 <= hit.end and posting[3].column < limit:
            sums[posting[0].column] += hit.value * posting[0].value
            sums[posting[1].column] += hit.value * posting[1].value
            sums[posting[2].column] += hit.value * posting[2].value
            sums[posting[3].column] += hit.value * posting[3].value
            posting += 4
        while posting < hit.end and posting.column < limit:
            sums[posting.column] += hit.value * posting.value
            posting += 1


def add_rare(real[:, ::1] out, const index_t[::1] offsets, const int32_t[::1] ids,
             const value_t[::1] values, const index_t[::1] starts, const uint8_t[::1] memory,
             double weight, bint below_diagonal, index_t first, index_t last,
             const flag_t[::1] stop):
    """Add the indexed features' products to some rows of ``out``."""
    cdef const Posting* postings = <const Posting*> &memory[0]
    cdef Hit hits[HITS]
    cdef index_t n_features = starts.shape[0] - 1, final = ids.shape[0] - 1, row, k, n_hits
    cdef int32_t feature
    with nogil:
        mode = flush_subnormals()
        for row in range(first, last):
            k = offsets[row]
            while k < offsets[row + 1] and not is_set(&stop[0]):
                n_hits = 0
                while k < offsets[row + 1] and n_hits < HITS:
                    prefetch(&starts[known(ids[min(k + 2 * AHEAD, final)], n_features)])
                    feature = known(ids[k], n_features)
                    hits[n_hits] = Hit(&postings[starts[feature]], &postings[starts[feature + 1]],
                                       <real> (weight * values[k]))
                    n_hits += starts[feature] < starts[feature + 1]
                    k += 1
                add_lists(&out[row, 0], hits, n_hits, row if below_diagonal else out.shape[1])
        restore_subnormals(mode)


cdef void distribute(const index_t[::1] offsets, const int32_t[::1] ids, const value_t[::1] values,
                     const int32_t[::1] ranks, index_t[:, ::1] bounds, uint16_t* places,
                     real* gathered, const flag_t* stop) noexcept nogil:
    """Advance a row's bound in a panel for each ranked entry; with ``places``, also store it."""
    cdef index_t row, k, at, rank, final = ids.shape[0] - 1
    for row in range(offsets.shape[0] - 1):
        if is_set(stop):
            return
        for k in range(offsets[row], offsets[row + 1]):
            prefetch(&ranks[known(ids[min(k + 2 * AHEAD, final)], ranks.shape[0])])
            rank = ranks[known(ids[k], ranks.shape[0])] - 1
            if rank >= 0:
                at = bounds[rank >> PANEL_BITS, row + 1]
                bounds[rank >> PANEL_BITS, row + 1] = at + 1
                if places:
                    places[at], gathered[at] = rank & (PANEL - 1), <real> values[k]


def gather_common(const index_t[::1] offsets, const int32_t[::1] ids, const value_t[::1] values,
                  const int32_t[::1] ranks, index_t n_common, const flag_t[::1] stop):
    """Return the entries of features that have a rank (from 1), by panel and then by row.

    The result is the bounds, of shape (panels, rows + 1), the places in a panel, and the values.
    """
    all_bounds = np.zeros(((n_common + PANEL - 1) // PANEL, offsets.shape[0]), np.int64)
    cdef index_t[:, ::1] bounds = all_bounds
    cdef index_t panel, row, count, total = 0
    with nogil:
        distribute(offsets, ids, values, ranks, bounds, NULL, NULL, &stop[0])
        for panel in range(bounds.shape[0]):
            for row in range(bounds.shape[1]):
                count, bounds[panel, row] = bounds[panel, row], total
                total += count
    all_places, all_values = np.empty(total, np.uint16), np.empty(total, REAL)
    cdef uint16_t[::1] places = all_places
    cdef real[::1] gathered = all_values
    if total:
        with nogil:
            distribute(offsets, ids, values, ranks, bounds, &places[0], &gathered[0], &stop[0])
    return all_bounds, all_places, all_values


cdef inline void add_row(real* out, index_t width, const vec* panel, const uint16_t* places,
                         const real* values, index_t count) noexcept nogil:
    cdef vec sums[VECTORS]
    cdef real spilled[VECTORS * LANES]
    cdef vec value
    cdef index_t k
    cdef int v
    for v in range(VECTORS):
        sums[v] = splat(0)
        prefetch(out + v * LANES)
    for k in range(count):
        value = splat(values[k])
        for v in range(VECTORS):
            sums[v] += value * panel[places[k] * VECTORS + v]
    if width == VECTORS * LANES:
        for v in range(VECTORS):
            (<vec*> out)[v] += sums[v]
    else:
        for v in range(VECTORS):
            (<vec*> spilled)[v] = sums[v]
        for k in range(width):
            out[k] += spilled[k]


def add_common(real[:, ::1] out, tuple rows, tuple columns, double weight, bint below_diagonal,
               index_t left, const flag_t[::1] stop):
    """Add the gathered features' products to WIDTH columns of ``out``, from ``left`` on."""
    cdef const index_t[:, ::1] bounds = rows[0], column_bounds = columns[0]
    cdef const uint16_t[::1] places = rows[1], column_places = columns[1]
    cdef const real[::1] values = rows[2], column_values = columns[2]
    cdef real[::1] memory = np.empty(PANEL * WIDTH + 64, REAL)
    cdef real* panel = <real*> ((<size_t> &memory[0] + 63) & ~<size_t> 63)
    cdef index_t width = min(VECTORS * LANES, out.shape[1] - left), p, row, j, k
    with nogil:
        mode = flush_subnormals()
        for p in range(bounds.shape[0]):
            memset(panel, 0, PANEL * VECTORS * sizeof(vec))
            for j in range(width):
                for k in range(column_bounds[p, left + j], column_bounds[p, left + j + 1]):
                    panel[column_places[k] * VECTORS * LANES + j] = weight * column_values[k]
            for row in range(left + 1 if below_diagonal else 0, out.shape[0]):
                if is_set(&stop[0]):
                    break
                k = bounds[p, row]
                if k < bounds[p, row + 1]:
                    add_row(&out[row, left], min(width, row - left) if below_diagonal else width,
                            <vec*> panel, &places[k], &values[k], bounds[p, row + 1] - k)
        restore_subnormals(mode)


def primal_weights(const index_t[::1] offsets, const int32_t[::1] ids, const value_t[::1] values,
                   const real[:, ::1] coef, index_t n_features, const flag_t[::1] stop):
    """Return the weights ``rows.T @ coef`` as links, scales and a table.

    Feature f weighs ``scales[f] * table[links[f]]``. Most features are in one text only, and link
    to that text's row of ``coef``.
    """
    cdef index_t n_rows = coef.shape[0], n_outputs = coef.shape[1], n_links = n_rows + 1
    cdef index_t row, k, j, link, final = ids.shape[0] - 1
    all_links = np.zeros(n_features, np.int32)
    all_scales = np.zeros(n_features, np.float32 if value_t is float else np.float64)
    cdef int32_t[::1] links = all_links
    cdef value_t[::1] scales = all_scales
    with nogil:
        for row in range(n_rows):
            if is_set(&stop[0]):
                break
            for k in range(offsets[row], offsets[row + 1]):
                prefetch(&links[ids[min(k + AHEAD, final)]])
                link = links[ids[k]]
                if not link:
                    links[ids[k]], scales[ids[k]] = row + 1, values[k]
                elif link <= n_rows:
                    links[ids[k]], scales[ids[k]] = n_links, 1
                    n_links += 1
    all_table = np.zeros((n_links + LANES, n_outputs), REAL)  # whole vectors may be read
    all_table[1:n_rows + 1] = coef
    cdef real[:, ::1] table = all_table
    with nogil:
        for row in range(n_rows):
            if is_set(&stop[0]):
                break
            for k in range(offsets[row], offsets[row + 1]):
                prefetch(&links[ids[min(k + 2 * AHEAD, final)]])
                prefetch(&table[links[ids[min(k + AHEAD, final)]], 0])
                link = links[ids[k]]
                if link > n_rows:
                    for j in range(n_outputs):
                        table[link, j] += values[k] * coef[row, j]
    return all_links, all_scales, all_table


def score(real[:, ::1] out, const index_t[::1] offsets, const int32_t[::1] ids,
          const value_t[::1] values, const int32_t[::1] links, const value_t[::1] scales,
          const real[:, ::1] table, index_t first, index_t last):
    """Set some rows of ``out`` to their products with the weights from ``primal_weights``."""
    cdef index_t n_features = links.shape[0], n_outputs = out.shape[1], final = ids.shape[0] - 1
    cdef index_t row, k, j
    cdef int32_t feature
    cdef int v
    cdef vec sums
    with nogil:
        for row in range(first, last):
            j = 0
            while j < n_outputs:
                sums = splat(0)
                for k in range(offsets[row], offsets[row + 1]):
                    feature = known(ids[min(k + 2 * AHEAD, final)], n_features)
                    prefetch(&links[feature])
                    prefetch(&scales[feature])
                    prefetch(&table[links[known(ids[min(k + AHEAD, final)], n_features)], j])
                    feature = known(ids[k], n_features)
                    sums += (splat(<real> values[k] * scales[feature])
                             * (<const vec*> &table[links[feature], j])[0])
                for v in range(min(LANES, n_outputs - j)):
                    out[row, j + v] = lane(sums, v)
                j += LANES
