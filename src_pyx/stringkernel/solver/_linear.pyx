"""Linear SVMs by dual coordinate descent (Hsieh et al., 2008), a binary problem in each lane.

Each lane minimises ½ αᵀ(Q + D)α − Σα over 0 ≤ α ≤ U, where Q_ij = y_i y_j x_i·x_j. The hinge has
U = C and D = 0; the squared hinge has U = ∞ and D = 1 / 2C. With w = Σ y_i α_i x_i at hand, row
i has the gradient G = y_i w·x_i − 1 + D_i α_i, and its best α is α − G / (Q_ii + D_i), clipped.
The weights lie as [feature][lane], so one pass over a row's entries serves every lane.

The work goes in rounds. A round's first epoch visits every row, and a lane that it finds within
the tolerance is solved. The others go on over ever fewer rows (shrinking), and each waits for
the next round once those rows are within the tolerance.

No lane affects another: each shrinks and stops by itself, and the order of its rows depends only
on the round and the epoch. A problem's solution is therefore the same in any batch.
"""
cimport cython
from libc.math cimport INFINITY
from libc.stdint cimport int32_t, uint8_t, uint64_t

from stringkernel.simd.prefetch cimport prefetch
from stringkernel.simd.types cimport flag_t, index_t, is_set
from stringkernel.simd.vector cimport (
    LANES, any_lane, choose, equal, flush_subnormals, larger, less, load_lanes, mask, real,
    restore_subnormals, smaller, splat, store_lanes, vec
)

import numpy as np

cdef enum:
    MAX_WIDTH = 32  # lanes in a batch; twice as many take twice the memory and save little
    MAX_VECTORS = MAX_WIDTH // LANES
    LINE = 16  # columns, values or weights in a cache line
    CACHED_WEIGHTS = 1 << 20  # so few weights stay in cache, where prefetching only costs time
    PILES = 256

# A gradient under this fraction of the tolerance is not worth a pass that writes the weights.
# The hinge is stricter: its objective grows with such an error, and not with the error's square.
cdef real NEGLIGIBLE_FRACTION = 0.1, NEGLIGIBLE_HINGE_FRACTION = 0.03
# A row is shrunk when it presses on a bound with this fraction of the last epoch's worst violation.
cdef real SHRINKING_FRACTION = 0.5

cdef struct Matrix:
    const index_t* offsets
    const int32_t* columns
    const real* values

cdef struct Row:
    const int32_t* columns
    const real* values
    index_t size

cdef struct Visit:  # a row, and the two after it, whose memory is fetched meanwhile
    Row row
    Row next_row  # its weights are fetched
    Row later_row  # its entries are fetched


cdef Matrix borrow(X) except *:
    """Point to the arrays of a ``SparseRows``."""
    cdef const index_t[::1] offsets = X.offsets
    cdef const int32_t[::1] columns = X.columns
    cdef const real[::1] values = X.values
    if not values.shape[0]:
        return Matrix(&offsets[0], NULL, NULL)
    return Matrix(&offsets[0], &columns[0], &values[0])


cdef inline Row row_of(Matrix X, index_t i) noexcept nogil:
    cdef index_t first = X.offsets[i]
    return Row(X.columns + first, X.values + first, X.offsets[i + 1] - first)


cdef inline Visit visit_at(Matrix X, const index_t* order, index_t place, index_t last,
                           index_t n_weights) noexcept nogil:
    cdef Visit visit
    visit.row = row_of(X, order[place])
    visit.next_row = row_of(X, order[min(place + 1, last)])
    visit.later_row = row_of(X, order[min(place + 2, last)])
    if n_weights <= CACHED_WEIGHTS:
        visit.next_row.size = 0
    return visit


# A ``width`` is a number of lanes: a power of two, and a constant once the function is inlined.
# It takes either whole vectors or the first lanes of one, so a narrow batch moves little memory.

cdef inline int n_vectors(int width) noexcept nogil:
    return (width + LANES - 1) // LANES


cdef inline vec load(const real* lanes, int v, int width) noexcept nogil:
    return load_lanes(lanes + v * LANES, min(width, <int> LANES))


cdef inline void store(real* lanes, int v, int width, vec values) noexcept nogil:
    store_lanes(lanes + v * LANES, values, min(width, <int> LANES))


cdef inline void prefetch_lanes(const real* lanes, int width) noexcept nogil:
    cdef int line
    for line in range((width + LINE - 1) // LINE):
        prefetch(lanes + line * LINE)


cdef inline vec magnitude(vec values) noexcept nogil:
    return larger(values, -values)


cdef inline bint any_nonzero(vec values) noexcept nogil:
    return any_lane(less(splat(0), magnitude(values)))


cdef inline void look_ahead(Visit visit, index_t first, const real* weights, index_t stride,
                            int width) noexcept nogil:
    """Fetch what the coming rows need for one cache line of their entries."""
    cdef index_t k
    if first < visit.later_row.size:
        prefetch(visit.later_row.columns + first)
        prefetch(visit.later_row.values + first)
    for k in range(first, min(first + LINE, visit.next_row.size)):
        prefetch_lanes(weights + visit.next_row.columns[k] * stride, width)


cdef inline void add_entry(vec* sums, Row row, index_t k, const real* weights, index_t stride,
                           int width) noexcept nogil:
    cdef int v
    for v in range(n_vectors(width)):
        sums[v] += splat(row.values[k]) * load(weights + row.columns[k] * stride, v, width)


cdef inline void dot(vec* sums, Visit visit, const real* weights, index_t stride,
                     int width) noexcept nogil:
    """Set ``sums`` to the row's product with each lane of the weights."""
    cdef vec odd_sums[MAX_VECTORS]  # a second chain of additions hides their latency
    cdef index_t first = 0, k
    cdef int v
    for v in range(n_vectors(width)):
        sums[v] = odd_sums[v] = splat(0)
    while first + LINE <= visit.row.size:
        look_ahead(visit, first, weights, stride, width)
        for k in range(LINE // 2):
            add_entry(sums, visit.row, first + 2 * k, weights, stride, width)
            add_entry(odd_sums, visit.row, first + 2 * k + 1, weights, stride, width)
        first += LINE
    for k in range(first, visit.row.size):
        add_entry(sums, visit.row, k, weights, stride, width)
    while first < max(visit.next_row.size, visit.later_row.size):
        look_ahead(visit, first, weights, stride, width)
        first += LINE
    for v in range(n_vectors(width)):
        sums[v] += odd_sums[v]


cdef inline void add_row(real* weights, Row row, const vec* factors, int width) noexcept nogil:
    """Add the row, times a factor for each lane, to the weights."""
    cdef real* lanes
    cdef vec value
    cdef index_t k
    cdef int v
    for k in range(row.size):
        lanes, value = weights + <index_t> row.columns[k] * width, splat(row.values[k])
        for v in range(n_vectors(width)):
            store(lanes, v, width, load(lanes, v, width) + value * factors[v])


cdef inline uint8_t pile_of(index_t i, uint64_t n_rounds, uint64_t epoch) noexcept nogil:
    """Hash a row to one of the PILES."""
    cdef uint64_t mixed = (i + (epoch << 32) + (n_rounds << 48)) * 0x9E3779B97F4A7C15ULL
    return ((mixed ^ (mixed >> 32)) * 0xBF58476D1CE4E5B9ULL) >> 56


cdef object aligned_zeros(index_t n_rows, index_t width):
    """Return a matrix that starts on a cache line, so that no vector straddles two."""
    memory = np.zeros(n_rows * width + LINE, np.float32)
    first = -memory.ctypes.data // memory.itemsize % LINE
    return memory[first:first + n_rows * width].reshape(n_rows, width)


@cython.final
@cython.internal
cdef class Batch:
    """The state of one batch of problems. It borrows ``X``, which the caller keeps alive."""

    cdef Matrix X
    cdef const real[::1] squared_norms
    cdef const real[:, :] signed_costs
    cdef bint is_squared
    cdef real bias, tol, negligible_gradient
    cdef index_t max_epochs
    cdef const flag_t[::1] stop

    cdef real[:, ::1] weights  # the last row is the constant feature's
    cdef real[:, ::1] dual_coef  # y·α
    cdef real[:, ::1] active_costs  # the signed costs, with 0 where a lane has shrunk the row
    cdef index_t[::1] order, spare_order  # the first n_active rows are active in some lane
    cdef index_t n_active

    cdef real running[MAX_WIDTH]  # 1, or 0 in a lane that is done or waits for the next round
    cdef real violations[MAX_WIDTH]  # the worst of this epoch
    cdef real shrinking_thresholds[MAX_WIDTH]
    cdef index_t[::1] n_epochs
    cdef uint8_t[::1] is_solved

    def __init__(self, X, signed_costs, is_squared, bias, tol, max_epochs, stop):
        n_problems = signed_costs.shape[1]
        if not 1 <= n_problems <= MAX_WIDTH:
            raise ValueError(f"A batch holds 1 to {<int> MAX_WIDTH} problems; got {n_problems}")
        width = 1 << (n_problems - 1).bit_length()
        self.X, self.squared_norms, self.signed_costs = borrow(X), X.squared_norms, signed_costs
        self.is_squared, self.bias = is_squared, bias
        self.tol, self.max_epochs, self.stop = tol, max_epochs, stop
        fraction = NEGLIGIBLE_FRACTION if is_squared else NEGLIGIBLE_HINGE_FRACTION
        self.negligible_gradient = fraction * tol
        self.weights = aligned_zeros(X.n_features + 1, width)
        self.dual_coef = aligned_zeros(X.n_rows, width)
        self.active_costs = aligned_zeros(X.n_rows, width)
        self.order, self.spare_order = np.empty((2, X.n_rows), np.int64)
        self.n_epochs = np.zeros(n_problems, np.int64)
        self.is_solved = np.zeros(n_problems, np.uint8)
        for p in range(n_problems):
            self.shrinking_thresholds[p] = INFINITY

    cdef bint start_round(self) noexcept nogil:
        """Give the unfinished lanes all their rows back, and say whether there is such a lane."""
        cdef index_t n_problems = self.signed_costs.shape[1], i, p
        cdef bint has_work = False, is_active
        for p in range(n_problems):
            self.running[p] = not self.is_solved[p] and self.n_epochs[p] < self.max_epochs
            has_work |= self.running[p] != 0
        if not has_work:
            return False
        self.n_active = 0
        for i in range(self.order.shape[0]):
            is_active = False
            for p in range(n_problems):
                self.active_costs[i, p] = self.signed_costs[i, p] * self.running[p]
                is_active |= self.active_costs[i, p] != 0
            self.order[self.n_active] = i
            self.n_active += is_active
        return True

    cdef void run_round(self, uint64_t n_rounds) noexcept nogil:
        cdef uint64_t epoch = 0
        cdef bint has_work = True
        self.shuffle(n_rounds, epoch)  # one shuffle alone would leave runs of ascending rows
        while has_work and not is_set(&self.stop[0]):
            epoch += 1
            self.shuffle(n_rounds, epoch)
            self.run_epoch()
            has_work = self.end_epoch(saw_all_rows=epoch == 1)

    cdef bint end_epoch(self, bint saw_all_rows) noexcept nogil:
        """Apply each lane's stopping rule, and say whether any lane still runs."""
        cdef bint has_work = False, is_within_tol
        cdef index_t p
        for p in range(self.signed_costs.shape[1]):
            if self.running[p]:
                is_within_tol = self.violations[p] <= self.tol
                self.n_epochs[p] += 1
                self.is_solved[p] = is_within_tol and saw_all_rows
                self.running[p] = not is_within_tol and self.n_epochs[p] < self.max_epochs
                self.violations[p] = max(self.violations[p], self.tol)
                self.shrinking_thresholds[p] = SHRINKING_FRACTION * self.violations[p]
                self.violations[p] = 0
                has_work |= self.running[p] != 0
        return has_work

    cdef void shuffle(self, uint64_t n_rounds, uint64_t epoch) noexcept nogil:
        """Deal the active rows into random piles, and stack the piles.

        This is a stable sort by a hash, so the order of two rows does not depend on the others.
        """
        cdef index_t starts[PILES]
        cdef index_t place, pile, i, total = 0
        for pile in range(PILES):
            starts[pile] = 0
        for place in range(self.n_active):
            i = self.spare_order[place] = self.order[place]
            starts[pile_of(i, n_rounds, epoch)] += 1
        for pile in range(PILES):
            starts[pile], total = total, total + starts[pile]
        for place in range(self.n_active):
            i = self.spare_order[place]
            pile = pile_of(i, n_rounds, epoch)
            self.order[starts[pile]] = i
            starts[pile] += 1

    cdef void run_epoch(self) noexcept nogil:
        cdef index_t width = self.weights.shape[1]
        if width == 1:
            self.visit_rows(1)
        elif width == 2:
            self.visit_rows(2)
        elif width == 4:
            self.visit_rows(4)
        elif width == 8:
            self.visit_rows(8)
        elif width == 16:
            self.visit_rows(16)
        else:
            self.visit_rows(MAX_WIDTH)

    cdef inline void visit_rows(self, int width) noexcept nogil:
        """Update each active row, and keep those that some lane still needs."""
        cdef real* weights = &self.weights[0, 0]
        cdef index_t n_weights = self.weights.shape[0] * width, last = self.n_active - 1, place, i
        cdef vec products[MAX_VECTORS]
        cdef vec steps[MAX_VECTORS]
        cdef bint has_moved, is_active
        cdef Visit visit
        cdef int v
        self.n_active = 0
        for place in range(last + 1):
            if is_set(&self.stop[0]):
                return
            self.prefetch_state(self.order[min(place + 5, last)], width)
            i, visit = self.order[place], visit_at(self.X, &self.order[0], place, last, n_weights)
            dot(products, visit, weights, width, width)
            has_moved = is_active = False
            for v in range(n_vectors(width)):
                self.update(&steps[v], i, products[v], v, width)
                has_moved |= any_nonzero(steps[v])
                is_active |= any_nonzero(load(&self.active_costs[i, 0], v, width))
            if has_moved:
                add_row(weights, visit.row, steps, width)
            self.order[self.n_active] = i
            self.n_active += is_active

    cdef inline void prefetch_state(self, index_t i, int width) noexcept nogil:
        prefetch(&self.X.offsets[i])
        prefetch(&self.squared_norms[i])
        prefetch_lanes(&self.active_costs[i, 0], width)
        prefetch_lanes(&self.dual_coef[i, 0], width)

    cdef inline void update(self, vec* step, index_t i, vec product, int v,
                            int width) noexcept nogil:
        """Move row i to its best α in one vector of lanes; set ``step`` to the change in y·α."""
        cdef real* bias_weights = &self.weights[self.weights.shape[0] - 1, 0]
        cdef vec zero = splat(0), one = splat(1), bias = splat(self.bias)
        cdef vec signed_cost = load(&self.active_costs[i, 0], v, width)
        signed_cost *= load(self.running, v, width)
        cdef vec y = choose(less(signed_cost, zero), -one, one), cost = magnitude(signed_cost)
        cdef vec alpha = y * load(&self.dual_coef[i, 0], v, width)

        cdef vec diagonal = zero, upper = cost
        if self.is_squared:
            diagonal, upper = splat(0.5) / cost, splat(INFINITY)
        cdef vec score = product + bias * load(bias_weights, v, width)
        cdef vec gradient = y * score - one + diagonal * alpha, slope = magnitude(gradient)
        cdef vec curvature = diagonal + splat(self.squared_norms[i]) + bias * bias
        # An empty row may have no curvature: its step is then infinite, and ends at the bound.
        cdef vec best = smaller(larger(alpha - gradient / curvature, zero), upper)
        cdef mask is_skipped = equal(cost, zero) | less(slope, splat(self.negligible_gradient))
        best = choose(is_skipped, alpha, best)

        step[0] = y * (best - alpha)
        store(&self.dual_coef[i, 0], v, width, y * best)
        store(bias_weights, v, width, load(bias_weights, v, width) + bias * step[0])

        cdef mask rests = equal(best, alpha)
        cdef mask is_shrunk = rests & less(load(self.shrinking_thresholds, v, width), slope)
        cdef vec violation = choose(rests, zero, slope)
        store(self.violations, v, width, larger(load(self.violations, v, width), violation))
        store(&self.active_costs[i, 0], v, width, choose(is_shrunk, zero, signed_cost))


def solve(X, signed_costs, *, is_squared, bias, tol, max_epochs, stop):
    """Return the fields of a ``LinearSolution`` for 1 to MAX_WIDTH problems."""
    cdef Batch batch = Batch(X, signed_costs, is_squared, bias, tol, max_epochs, stop)
    cdef uint64_t n_rounds = 0
    with nogil:
        mode = flush_subnormals()
        while not is_set(&batch.stop[0]) and batch.start_round():
            batch.run_round(n_rounds)
            n_rounds += 1
        restore_subnormals(mode)
    n_problems = signed_costs.shape[1]
    weights = np.asarray(batch.weights)[:, :n_problems]
    return (
        weights[:X.n_features],
        weights[X.n_features] * np.float32(bias),
        np.asarray(batch.dual_coef)[:, :n_problems],
        np.asarray(batch.n_epochs),
        np.asarray(batch.is_solved).view(bool),
    )


def squared_norms(X):
    """Return the sum of squares of each row."""
    cdef Matrix matrix = borrow(X)
    cdef real[::1] norms = np.empty(X.n_rows, np.float32)
    cdef index_t i, k
    cdef double total
    cdef Row row
    with nogil:
        for i in range(norms.shape[0]):
            row, total = row_of(matrix, i), 0
            for k in range(row.size):
                total += row.values[k] * row.values[k]
            norms[i] = <real> total
    return np.asarray(norms)


cdef inline void multiply_row(real* out, index_t n_outputs, Visit visit, const real* coef,
                              index_t stride, int width) noexcept nogil:
    """Cover the outputs with runs of ``width``; the last may overlap the one before it."""
    cdef vec sums[MAX_VECTORS]
    cdef index_t run, first
    cdef int v
    for run in range((n_outputs + width - 1) // width):
        first = min(run * width, n_outputs - width)
        dot(sums, visit, coef + first, stride, width)
        for v in range(n_vectors(width)):
            store(out + first, v, width, sums[v])


def multiply(real[:, ::1] out, X, const index_t[::1] rows, const real[:, :] coef):
    """Set ``out`` to ``X[rows] @ coef``. Within a row of ``coef``, the entries are adjacent."""
    cdef Matrix matrix = borrow(X)
    cdef index_t n_outputs = out.shape[1], last = rows.shape[0] - 1, place
    cdef index_t stride = coef.strides[0] // <index_t> sizeof(real)
    cdef Visit visit
    with nogil:
        for place in range(last + 1):
            visit = visit_at(matrix, &rows[0], place, last, coef.shape[0] * stride)
            if n_outputs >= 16:
                multiply_row(&out[place, 0], n_outputs, visit, &coef[0, 0], stride, 16)
            elif n_outputs >= 8:
                multiply_row(&out[place, 0], n_outputs, visit, &coef[0, 0], stride, 8)
            elif n_outputs >= 4:
                multiply_row(&out[place, 0], n_outputs, visit, &coef[0, 0], stride, 4)
            elif n_outputs >= 2:
                multiply_row(&out[place, 0], n_outputs, visit, &coef[0, 0], stride, 2)
            else:
                multiply_row(&out[place, 0], n_outputs, visit, &coef[0, 0], stride, 1)
