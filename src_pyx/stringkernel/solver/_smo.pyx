"""Sequential minimal optimisation, for every kind of support vector machine.

    maximise  linear·β − ½ βᵀ(K + D)β    with  lower ≤ β ≤ upper,  and Σβ fixed within each group

β carries the label's sign, so K holds plain kernel values. D is diagonal, and the gradient is
g = linear − (K + D)β. A group's KKT violation is the greatest gradient of a variable that can rise
less the least of one that can fall, and the group is solved once that is within the tolerance.

Each round picks the worst violators as a working set, which shrinks the others away. Their kernel
values are copied into a block that fits the CPU's cache, and pairs are chosen in it by the
second-order rule of Fan, Chen and Lin (2005): see `update_and_select_i` and `select_j`.
The block is in this build's precision and only proposes a step: β and g are float64 and follow K
itself, so each round corrects the last one's rounding.
"""

cimport cython
from cpython.exc cimport PyErr_CheckSignals
from libc.math cimport INFINITY, NAN, fabs
from libc.stdint cimport uint64_t
from libc.string cimport memset

from stringkernel.simd.prefetch cimport prefetch
from stringkernel.simd.types cimport flag_t, index_t, is_set
from stringkernel.simd.vector cimport (
    LANES, FLOAT32, choose, flush_subnormals, larger, largest, less, lowest_bit, real, reciprocal,
    restore_subnormals, splat, vec,
)

import numpy as np

cdef double BARRED = -1e30  # added to the merit of a variable that cannot move that way
cdef double FLAT = 1e-20 if FLOAT32 else 1e-200  # the least curvature, so that gains are finite
cdef double OVERSHOOT = 1.4  # as in successive over-relaxation; it saves a third of the steps

# A small round takes the leaders and only trims the violation, because solving so small a part
# exactly leads the rest astray. Once such rounds have cost as much as copying the values of all the
# violators would, a round takes them all and goes far.
cdef index_t FEW = 128, MAX_SIZE = 6144  # violators that are all taken at once, and at most
cdef double SMALL_FRACTION = 0.7, FULL_FRACTION = 1e-3  # of the violation, at which the round ends
cdef double PATIENCE = 1.5  # moves for each violator
cdef index_t STEPS = 30  # the most in a round, for each variable

cdef enum:
    BUCKETS = 32  # each gives a small round its worst violator in each direction
    STREAMS = 8  # rows that are read at once, to keep the memory bus busy
cdef index_t AHEAD = 3072 // sizeof(vec)  # how far a row of the block is prefetched

cdef index_t SIGNAL_STEPS = 50_000  # between looks at Ctrl-C, for work on the main thread

ctypedef fused value_t:
    float
    double


cdef inline index_t padded(index_t size) noexcept nogil:
    return (size + LANES - 1) // LANES * LANES


cdef aligned(index_t size):
    """Return the bytes of ``size`` reals, starting on a whole vector."""
    memory = np.empty(size * sizeof(real) + 64, np.uint8)
    cdef const unsigned char[::1] view = memory
    return memory[(-<size_t> &view[0]) % 64 :]


cdef inline double column_sum(const value_t** row, const double* factor, index_t c) noexcept nogil:
    cdef double total = factor[0] * row[0][c]
    cdef int r
    for r in range(1, STREAMS):
        total += factor[r] * row[r][c]
    return total


cdef void add_rows(
    const value_t* matrix, index_t stride, const index_t* rows, const double* coef, index_t n_rows,
    const index_t* columns, index_t n_columns, double* out,
) noexcept nogil:
    """Add Σ coef[r] matrix[rows[r], columns] to out. Without columns, the first ones are meant."""
    cdef const value_t* row[STREAMS]
    cdef double factor[STREAMS]
    cdef index_t batch, first, r, k
    for batch in range((n_rows + STREAMS - 1) // STREAMS):
        first = batch * STREAMS
        for r in range(STREAMS):
            row[r] = matrix + stride * rows[min(first + r, n_rows - 1)]
            factor[r] = coef[first + r] if first + r < n_rows else 0
        if columns == NULL:
            for k in range(n_columns):
                out[k] += column_sum(&row[0], factor, k)
        else:
            for k in range(n_columns):
                out[k] += column_sum(&row[0], factor, columns[k])


cdef void copy_rows(
    const value_t* matrix, index_t stride, const index_t* rows, index_t n_rows,
    const index_t* columns, index_t size, double scale, real* out,
) noexcept nogil:
    """Write scale × matrix[rows][:, columns] to out."""
    cdef const value_t* row[4]
    cdef index_t first, r, k, c
    for first in range(0, n_rows - 3, 4):
        for r in range(4):
            row[r] = matrix + stride * rows[first + r]
        for k in range(size):
            c = columns[k]
            for r in range(4):
                out[(first + r) * size + k] = <real> (row[r][c] * scale)
    for r in range(n_rows - n_rows % 4, n_rows):
        row[0] = matrix + stride * rows[r]
        for k in range(size):
            out[r * size + k] = <real> (row[0][columns[k]] * scale)


cdef bint is_ascending(const index_t[::1] values) noexcept:
    cdef index_t k, n_falls = 0
    for k in range(1, values.shape[0]):
        n_falls += values[k] <= values[k - 1]
    return n_falls == 0


@cython.final
cdef class Columns:
    """Some columns of a float32 or float64 matrix whose rows are contiguous."""

    cdef const float[:, :] singles
    cdef const double[:, :] doubles
    cdef const index_t[::1] columns
    cdef double[::1] sums
    cdef index_t first, span, stride
    cdef bint is_float32, is_scattered, is_contiguous

    def __init__(self, matrix, columns):
        self.is_float32 = matrix.itemsize == 4
        if self.is_float32:
            self.singles = matrix
        else:
            self.doubles = matrix
        self.stride = matrix.strides[0] // matrix.itemsize
        self.columns = columns
        self.first = columns.min()
        self.span = columns.max() + 1 - self.first
        self.is_scattered = 4 * len(columns) < self.span
        self.is_contiguous = self.span == len(columns) and is_ascending(self.columns)
        self.sums = np.empty(max(self.span, len(columns)))

    cdef void copy(
        self, const index_t* rows, index_t n_rows, const index_t* columns, index_t size,
        double scale, real* out,
    ) noexcept nogil:
        if self.is_float32:
            copy_rows(&self.singles[0, 0], self.stride, rows, n_rows, columns, size, scale, out)
        else:
            copy_rows(&self.doubles[0, 0], self.stride, rows, n_rows, columns, size, scale, out)

    cdef void add(
        self, const index_t* rows, const double* coef, index_t n_rows, double* out,
        const flag_t* stop,
    ) noexcept nogil:
        """Add Σ coef[r] matrix[rows[r], columns] to out."""
        cdef index_t n = self.columns.shape[0], k, done, some
        cdef const index_t* columns = &self.columns[0] if self.is_scattered else NULL
        cdef index_t first = 0 if self.is_scattered else self.first
        cdef index_t width = n if self.is_scattered else self.span
        cdef double* sums = out if self.is_scattered or self.is_contiguous else &self.sums[0]
        if sums != out:
            memset(sums, 0, width * sizeof(double))
        for done in range(0, n_rows, 64):
            if is_set(stop):
                return
            some = min(64, n_rows - done)
            if self.is_float32:
                add_rows(
                    &self.singles[0, first], self.stride, rows + done, coef + done, some,
                    columns, width, sums,
                )
            else:
                add_rows(
                    &self.doubles[0, first], self.stride, rows + done, coef + done, some,
                    columns, width, sums,
                )
        for k in range(n if sums != out else 0):
            out[k] += sums[self.columns[k] - first]

    def combine(self, const index_t[::1] rows, const double[::1] coef, const flag_t[::1] stop):
        """Return ``coef @ matrix[rows][:, columns]`` in float64."""
        result = np.zeros(self.columns.shape[0])
        cdef double[::1] out = result
        if rows.shape[0]:
            with nogil:
                self.add(&rows[0], &coef[0], rows.shape[0], &out[0], &stop[0])
        return result


cdef struct Leaders:
    # Variable k is in bucket k % BUCKETS. These are each bucket's worst violators.
    double tops[BUCKETS]  # the greatest gradient of a variable that can rise
    double bottoms[BUCKETS]  # the least of one that can fall
    index_t risers[BUCKETS]
    index_t fallers[BUCKETS]
    double top, bottom  # of all the buckets


cdef Leaders find_leaders(
    const double* g, const double* coef, const double* lower, const double* upper,
    index_t first, index_t last,
) noexcept nogil:
    cdef Leaders found
    cdef double rise, fall
    cdef index_t start, b, k
    for b in range(BUCKETS):
        found.tops[b], found.bottoms[b] = -INFINITY, INFINITY
        found.risers[b] = found.fallers[b] = first
    start = first
    while start < last:
        for b in range(min(<index_t> BUCKETS, last - start)):
            k = start + b
            rise = fall = g[k]
            rise = rise if coef[k] != upper[k] else -INFINITY
            fall = fall if coef[k] != lower[k] else INFINITY
            found.risers[b] = k if rise > found.tops[b] else found.risers[b]
            found.fallers[b] = k if fall < found.bottoms[b] else found.fallers[b]
            found.tops[b] = max(found.tops[b], rise)
            found.bottoms[b] = min(found.bottoms[b], fall)
        start += BUCKETS
    found.top, found.bottom = -INFINITY, INFINITY
    for b in range(BUCKETS):
        found.top, found.bottom = max(found.top, found.tops[b]), min(found.bottom, found.bottoms[b])
    return found


cdef inline void set_bit(uint64_t* bitmap, size_t k, bint value) noexcept nogil:
    bitmap[k // 64] |= (<uint64_t> value) << (k % 64)


cdef index_t count_above(const float* merits, index_t size, float threshold) noexcept nogil:
    cdef int count = 0
    cdef index_t k
    for k in range(size):
        count += merits[k] > threshold
    return count


cdef void mark_best(const float* merits, index_t size, index_t limit, flag_t* marks) noexcept nogil:
    """Mark about the ``limit`` greatest merits, and no more, among those in (0, 1]."""
    cdef float low = 0, high = 0, middle
    cdef index_t count = count_above(merits, size, 0), found, k, _
    if count > limit:
        high, count = 1, 0
        for _ in range(16):
            middle = (low + high) / 2
            found = count_above(merits, size, middle)
            if found > limit:
                low = middle
                continue
            high, count = middle, found
            if 16 * count >= 15 * limit:
                low = high
                break
    for k in range(size):
        marks[k] |= merits[k] > high
    for k in range(size if low < high else 0):  # ties
        if low < merits[k] <= high and count < limit:
            marks[k] = 1
            count += 1


@cython.final
cdef class Variables:
    """A problem's variables. Those from ``group_size`` on, if any, are a second group."""

    cdef const double[::1] lower, upper, shift  # the last is the diagonal of D
    cdef double[::1] coef, gradient
    cdef float[:, ::1] merits  # how badly each variable wants to rise, and to fall: at most 1
    cdef flag_t[::1] marks
    cdef uint64_t[::1] bitmap
    cdef index_t[::1] chosen
    cdef index_t n_violators  # variables that could be in a pair that gains
    cdef index_t size, n_groups
    cdef index_t starts[3]
    cdef index_t chosen_starts[3]
    cdef Leaders leaders[2]
    cdef double biases[2]  # the middle of each group's violation
    cdef double violation

    def __init__(self, lower, upper, shift, coef, gradient, index_t group_size):
        self.lower, self.upper, self.shift = lower, upper, shift
        self.coef, self.gradient = coef, gradient
        self.size = len(coef)
        self.n_groups = 2 if group_size < self.size else 1
        self.starts = [0, group_size, self.size]
        self.merits = np.empty((2, self.size), np.float32)
        self.marks = np.empty(self.size, np.uint8)
        self.bitmap = np.zeros(self.size // 64 + 1, np.uint64)
        self.chosen = np.empty(self.size + 1, np.int64)

    cdef void measure(self) noexcept nogil:
        """Find the leaders and the violation, which is NaN if a gradient is not finite."""
        cdef const double* g = &self.gradient[0]
        cdef const double* coef = &self.coef[0]
        cdef const double* lower = &self.lower[0]
        cdef const double* upper = &self.upper[0]
        cdef double top, bottom
        cdef index_t group, first, last, k, violators = 0, n_finite = 0
        self.violation = 0
        for group in range(self.n_groups):
            first, last = self.starts[group], self.starts[group + 1]
            self.leaders[group] = find_leaders(g, coef, lower, upper, first, last)
            top, bottom = self.leaders[group].top, self.leaders[group].bottom
            self.biases[group] = (top + bottom) / 2 if top > bottom else 0
            self.violation = max(self.violation, top - bottom)
            for k in range(first, last):
                violators += (
                    (g[k] > bottom) & (coef[k] != upper[k]) | (g[k] < top) & (coef[k] != lower[k])
                )
                n_finite += fabs(g[k]) < INFINITY
        self.n_violators = violators
        if n_finite < self.size:
            self.violation = NAN

    cdef index_t select_leaders(self) noexcept nogil:
        """After ``measure``, list the leaders that are violators in order, and return how many."""
        cdef index_t group, b, word, count = 0
        cdef uint64_t* bitmap = &self.bitmap[0]  # which is all zeros between calls
        cdef Leaders* found
        for group in range(self.n_groups):
            self.chosen_starts[group], found = count, &self.leaders[group]
            for b in range(BUCKETS):
                set_bit(bitmap, found.risers[b], found.tops[b] > found.bottom)
                set_bit(bitmap, found.fallers[b], found.bottoms[b] < found.top)
            for word in range(self.starts[group] // 64, self.starts[group + 1] // 64 + 1):
                while bitmap[word]:
                    self.chosen[count] = 64 * word + lowest_bit(bitmap[word])
                    bitmap[word] &= bitmap[word] - 1
                    count += 1
        self.chosen_starts[self.n_groups] = count
        return count

    cdef void rate(self, index_t group) noexcept nogil:
        """Find the merits of a group's variables."""
        cdef const double* g = &self.gradient[0]
        cdef const double* coef = &self.coef[0]
        cdef const double* lower = &self.lower[0]
        cdef const double* upper = &self.upper[0]
        cdef float* rise = &self.merits[0, 0]
        cdef float* fall = &self.merits[1, 0]
        cdef double top = self.leaders[group].top, bottom = self.leaders[group].bottom, scale = 0
        cdef index_t k
        if top > bottom:
            scale = 1 / (top - bottom)
        else:
            top = bottom = 0
        for k in range(self.starts[group], self.starts[group + 1]):
            rise[k] = <float> ((g[k] - bottom) * scale) * <float> (coef[k] != upper[k])
            fall[k] = <float> ((top - g[k]) * scale) * <float> (coef[k] != lower[k])

    cdef index_t select(self, index_t limit) noexcept nogil:
        """After ``measure``, list up to ``limit`` of the worst violators, and return how many."""
        cdef index_t group, way, first, size, k, count = 0
        cdef index_t quota = limit // (2 * self.n_groups) if self.n_violators > limit else limit
        cdef flag_t* marks = &self.marks[0]
        cdef index_t* chosen = &self.chosen[0]
        memset(marks, 0, self.size)
        for group in range(self.n_groups):
            first = self.starts[group]
            size = self.starts[group + 1] - first
            self.rate(group)
            for way in range(2):
                mark_best(&self.merits[way, first], size, quota, marks + first)
            self.chosen_starts[group] = count
            for k in range(first, first + size):
                chosen[count] = k
                count += marks[k]
        self.chosen_starts[self.n_groups] = count
        return count

    def max_violation(self):
        """Return the larger of the groups' violations, or NaN if a gradient is not finite."""
        self.measure()
        return self.violation

    def working_set(self, index_t limit):
        """Return up to ``limit`` (4 or more) of the worst violators, in order."""
        self.measure()
        return np.array(self.chosen[: self.select(limit)])


cdef struct Choice:
    index_t index
    double merit


cdef inline Choice best_lane(vec merits, vec indices) noexcept nogil:
    cdef real merit = largest(merits)
    return Choice(<index_t> largest(choose(less(merits, splat(merit)), splat(0), indices)), merit)


cdef inline Choice update_and_select_i(
    vec* g, const vec* row_i, const vec* row_j, double step, const vec* rise_bars,
    const vec* indices, index_t first, index_t last,
) noexcept nogil:
    """Apply a step to the gradient, and find its top among the variables that can rise."""
    cdef vec best = splat(BARRED), size = splat(step), index = indices[first], where = index, merit
    cdef index_t v
    for v in range(first, last):
        prefetch(row_j + v + AHEAD)
        g[v] = g[v] - size * (row_i[v] - row_j[v])
        merit = g[v] + rise_bars[v]
        where = choose(less(best, merit), index, where)
        index = index + splat(LANES)
        best = larger(best, merit)
    return best_lane(best, where)


cdef inline Choice select_j(
    const vec* g, const vec* row_i, const vec* halves, const vec* fall_bars, const vec* indices,
    double g_i, double half_i, index_t first, index_t last, double* violation,
) noexcept nogil:
    """Find the j with the best (g_i − g_j)² / (K_ii + K_jj − 2 K_ij), and update ``violation``."""
    cdef vec zero = splat(0), best = zero, widest = zero, slope, merit
    cdef vec index = indices[first], where = index
    cdef vec top = splat(g_i), half = splat(half_i), flat = splat(FLAT)
    cdef index_t v
    for v in range(first, last):
        prefetch(row_i + v + AHEAD)
        slope = larger(top - g[v] + fall_bars[v], zero)
        widest = larger(widest, slope)
        merit = slope * slope * reciprocal(larger(half + halves[v] - row_i[v], flat))
        where = choose(less(best, merit), index, where)
        index = index + splat(LANES)
        best = larger(best, merit)
    violation[0] = max(violation[0], <double> largest(widest))
    return best_lane(best, where)


@cython.final
cdef class Solver:
    """Improves ``variables`` in place. Variable k stands for row ``rows[k]`` of ``matrix``.

    ``diagonal`` is that of K + D.
    """

    cdef Variables variables
    cdef Columns matrix
    cdef const index_t[::1] rows
    cdef const double[::1] diagonal
    cdef const flag_t[::1] stop
    cdef readonly index_t iterations

    # The working set. Each group starts on a whole vector, and the padding can never move.
    # Kernel values are multiplied by ``scale`` and the gradient is divided by the violation.
    cdef index_t width, n_copied
    cdef index_t starts[3]
    cdef double scale
    cdef index_t[::1] members, member_rows, slots, free, listed_rows
    cdef double[::1] coef, lower, upper, steps  # the last are negated, as the gradient needs them
    cdef real* g
    cdef real* halves  # of the diagonal
    cdef real* rise_bars
    cdef real* fall_bars
    cdef real* indices
    cdef real* block  # rows are copied in on first use; ``slots`` says where
    cdef unsigned char[::1] memory, block_memory

    def __init__(self, Variables variables, matrix, rows, diagonal, stop):
        self.variables, self.rows, self.diagonal, self.stop = variables, rows, diagonal, stop
        self.matrix = Columns(matrix, rows)
        cdef index_t width = padded(min(variables.size, MAX_SIZE)) + 2 * LANES, k
        self.members, self.member_rows, self.slots = np.empty((3, width), np.int64)
        self.free, self.listed_rows = np.empty((2, width), np.int64)
        self.coef, self.lower, self.upper, self.steps = np.empty((4, width))
        self.memory = aligned(5 * width)
        self.g = <real*> &self.memory[0]
        self.block_memory = aligned(1)
        self.halves = self.g + width
        self.rise_bars = self.g + 2 * width
        self.fall_bars = self.g + 3 * width
        self.indices = self.g + 4 * width
        for k in range(width):
            self.indices[k] = k

    cdef inline void set_coef(self, index_t k, double value) noexcept nogil:
        self.coef[k] = value
        self.rise_bars[k] = 0 if value < self.upper[k] else BARRED
        self.fall_bars[k] = 0 if value > self.lower[k] else BARRED

    cdef inline void move(self, index_t k, double step, double room, double bound) noexcept nogil:
        """Take a step. Rounding never leaves the variable short of its bound, or past it."""
        cdef double value = bound if step == room else self.coef[k] + step
        self.set_coef(k, min(max(value, self.lower[k]), self.upper[k]))

    cdef int load(self, Variables whole) except -1 nogil:
        """Take in the chosen variables, and make room for their block."""
        cdef index_t group, c, member, k = 0, end
        cdef double top = 0
        for c in range(whole.chosen_starts[whole.n_groups]):
            top = max(top, fabs(self.diagonal[whole.chosen[c]]))
        self.scale = 1 / top if top > 1e-300 else 1
        for group in range(whole.n_groups):
            self.starts[group] = k // LANES
            c, end = whole.chosen_starts[group], whole.chosen_starts[group + 1]
            for c in range(c, c + padded(end - c)):
                member = self.members[k] = whole.chosen[min(c, end - 1)]
                self.member_rows[k] = self.rows[member]
                self.slots[k] = -1
                self.g[k] = (whole.gradient[member] - whole.biases[group]) / whole.violation
                self.halves[k] = self.diagonal[member] * self.scale / 2
                self.lower[k] = whole.lower[member] if c < end else whole.coef[member]
                self.upper[k] = whole.upper[member] if c < end else whole.coef[member]
                self.set_coef(k, whole.coef[member])
                k += 1
        self.starts[whole.n_groups] = k // LANES
        self.width, self.n_copied = k, 0
        if k * k * <index_t> sizeof(real) > self.block_memory.shape[0]:
            with gil:
                self.block_memory = aligned(k * k)
        self.block = <real*> &self.block_memory[0]
        return 0

    cdef void copy_in(self, const index_t* some, index_t count) noexcept nogil:
        """Append the rows of some of the working set to the block."""
        cdef index_t c, k, first = self.n_copied * self.width
        for c in range(count):
            self.listed_rows[c] = self.member_rows[some[c]]
        self.matrix.copy(
            &self.listed_rows[0], count, &self.member_rows[0], self.width, self.scale,
            self.block + first,
        )
        for c in range(count):
            k = some[c]
            self.slots[k] = first + c * self.width
            self.block[self.slots[k] + k] += self.variables.shift[self.members[k]] * self.scale
        self.n_copied += count

    cdef void copy_free_rows(self) noexcept nogil:
        """A long round moves every free variable, and their rows are faster to copy together."""
        cdef index_t k, count = 0
        for k in range(self.width):
            self.free[count] = k
            count += self.lower[k] < self.coef[k] < self.upper[k]
        self.copy_in(&self.free[0], count)

    cdef inline real* row(self, index_t k) noexcept nogil:
        if self.slots[k] < 0:
            self.copy_in(&k, 1)
        return self.block + self.slots[k]

    cdef void optimize(self, double tolerance, index_t limit) noexcept nogil:
        """Move pairs until the working set's violation is that fraction of the whole one."""
        cdef double unit = self.variables.violation * self.scale, step = 0, violation, gain
        cdef double curvature, room_i, room_j, overshoot = OVERSHOOT if self.width > 32 else 1
        cdef real* row_i = self.halves  # any finite values serve the first step, which is 0
        cdef real* row_j = self.halves
        cdef index_t i = 0, j = 0, group, first, last, done
        cdef Choice up, down
        for done in range(limit + 1):
            violation = gain = 0
            for group in range(self.variables.n_groups):
                first, last = self.starts[group], self.starts[group + 1]
                if first == last:
                    continue
                up = update_and_select_i(
                    <vec*> self.g, <vec*> row_i, <vec*> row_j, step, <vec*> self.rise_bars,
                    <vec*> self.indices, first, last,
                )
                if up.merit < BARRED / 2:
                    continue
                down = select_j(
                    <vec*> self.g, <vec*> self.row(up.index), <vec*> self.halves,
                    <vec*> self.fall_bars, <vec*> self.indices, up.merit, self.halves[up.index],
                    first, last, &violation,
                )
                if down.merit > gain:
                    i, j, gain = up.index, down.index, down.merit
            if violation <= tolerance or gain == 0 or done == limit or is_set(&self.stop[0]):
                return
            row_i, row_j = self.row(i), self.row(j)
            curvature = 2 * max(<double> self.halves[i] + self.halves[j] - row_i[j], FLAT)
            room_i, room_j = self.upper[i] - self.coef[i], self.coef[j] - self.lower[j]
            step = overshoot * unit * (<double> self.g[i] - self.g[j]) / curvature
            step = min(step, room_i, room_j)
            self.move(i, step, room_i, self.upper[i])
            self.move(j, -step, -room_j, self.lower[j])
            step /= unit
            self.iterations += 1

    cdef index_t store(self, Variables whole) noexcept nogil:
        """Hand the working set back, update every gradient, and return how many moved."""
        cdef index_t k, count = 0
        for k in range(self.width):
            if self.lower[k] < self.upper[k] and self.coef[k] != whole.coef[self.members[k]]:
                self.listed_rows[count] = self.member_rows[k]
                self.steps[count] = whole.coef[self.members[k]] - self.coef[k]
                whole.coef[self.members[k]] = self.coef[k]
                whole.gradient[self.members[k]] += whole.shift[self.members[k]] * self.steps[count]
                count += 1
        self.matrix.add(
            &self.listed_rows[0], &self.steps[0], count, &whole.gradient[0], &self.stop[0]
        )
        return count

    cdef double drift(self, Variables whole) noexcept nogil:
        """Return how far rounding took the block's gradient from the true one, in violations."""
        cdef double worst = 0, exact
        cdef index_t group, k
        for group in range(whole.n_groups):
            for k in range(self.starts[group] * LANES, self.starts[group + 1] * LANES):
                exact = (whole.gradient[self.members[k]] - whole.biases[group]) / whole.violation
                if self.lower[k] < self.upper[k]:  # which the padding is not
                    worst = max(worst, fabs(exact - self.g[k]))
        return worst

    def run(self, double tolerance, index_t max_iter):
        """Work until ``tolerance`` is met, or rounding or ``max_iter`` forbids it."""
        cdef Variables whole = self.variables
        cdef index_t size, moved, waited = 0, next_look = SIGNAL_STEPS
        cdef double fraction
        cdef bint takes_all
        cdef unsigned mode
        with nogil:
            while self.iterations < max_iter and not is_set(&self.stop[0]):
                whole.measure()
                if not whole.violation > tolerance:
                    break
                takes_all = whole.n_violators <= FEW or (
                    whole.n_violators <= MAX_SIZE and waited > PATIENCE * whole.n_violators
                )
                size = whole.select(MAX_SIZE) if takes_all else whole.select_leaders()
                fraction = FULL_FRACTION if takes_all else SMALL_FRACTION
                fraction = max(fraction, 0.9 * tolerance / whole.violation)
                self.load(whole)
                mode = flush_subnormals()
                if takes_all:
                    self.copy_free_rows()
                self.optimize(fraction, min(STEPS * size, max_iter - self.iterations))
                restore_subnormals(mode)
                moved = self.store(whole)
                if not moved or self.drift(whole) > 0.25:
                    break
                waited = 0 if takes_all else waited + moved
                if self.iterations >= next_look:
                    next_look = self.iterations + SIGNAL_STEPS
                    with gil:
                        PyErr_CheckSignals()
