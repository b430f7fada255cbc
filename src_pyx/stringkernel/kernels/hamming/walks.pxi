# The two ways to compare the pieces in two sets of lanes.
from libc.stdint cimport int32_t

from stringkernel.kernels.hamming.centre cimport CentreWeights, centre_weights, weight_at
from stringkernel.simd.types cimport flag_t
from stringkernel.simd.vector cimport and_different, lowest_bit

cdef enum:
    MAX_LENGTH = 32


cdef class Walk:
    """Counts matches of several classes in each lane. It holds one thread's scratch space."""

    cdef int length, n_classes, n_planes
    cdef const flag_t[::1] stop
    cdef uint64_t[::1] tally_memory, mark_memory
    cdef Tally* tallies
    cdef bits* marks
    cdef index_t[:, ::1] counts  # by class and lane

    cdef allocate(self, int n_tallies, int n_marks):
        self.tally_memory = zero_vectors(n_tallies * sizeof(Tally) // sizeof(bits))
        self.mark_memory = zero_vectors(n_marks)
        self.tallies, self.marks = <Tally*> &self.tally_memory[0], <bits*> &self.mark_memory[0]
        self.counts = np.zeros((self.n_classes, WIDTH), np.int64)

    cdef void count(self, const Lanes* left, const Lanes* right, int n_lanes,
                    bits* scratch) noexcept nogil:
        """Fill ``counts``. ``scratch`` has room for a copy of ``left``."""


cdef inline void slide(bits* marks, const bits* left, const bits* right, int n_windows, int length,
                       int n_classes, int n_planes, int n_bits) noexcept nogil:
    """Walk along a diagonal, and mark the lanes whose windows are at each distance.

    The distance is a counter of ``n_bits`` vectors. At each step it gains the mismatch that enters
    the window, and loses the one that leaves.
    """
    cdef bits seen[STRIP + MAX_LENGTH]
    cdef bits counter[6]
    cdef bits change, carry, leaving, usable, mark
    cdef bits* some
    cdef int step, bit, fours, stride = n_planes + 1
    for bit in range(n_bits):
        counter[bit] = no_bits()
    seen[0] = no_bits()
    for step in range(length - 1):
        change = mismatches(left + step * stride, right + step * stride, n_planes)
        seen[step + 1] = change
        for bit in range(n_bits):
            carry = change & counter[bit]
            counter[bit] ^= change
            change = carry
    cdef const bits* left_end = left + (length - 1) * stride
    cdef const bits* right_end = right + (length - 1) * stride
    for step in range(n_windows):
        change = mismatches(left_end + step * stride, right_end + step * stride, n_planes)
        seen[step + length] = change
        leaving = seen[step]
        change ^= leaving
        for bit in range(n_bits):
            carry = and_different(change, counter[bit], leaving)
            counter[bit] ^= change
            change = carry
        usable = left[step * stride + n_planes] & right[step * stride + n_planes]
        for fours in range((n_classes + 3) >> 2):
            mark = usable
            for bit in range(2, n_bits):
                mark &= counter[bit] if fours >> (bit - 2) & 1 else ~counter[bit]
            some = marks + 4 * fours * STRIP + step
            some[0] = mark & ~counter[1] & ~counter[0]
            if 4 * fours + 1 < n_classes:
                some[STRIP] = mark & ~counter[1] & counter[0]
                some[2 * STRIP] = mark & counter[1] & ~counter[0]
                some[3 * STRIP] = mark & counter[1] & counter[0]


cdef inline void slide_planes(bits* marks, const bits* left, const bits* right, int n_windows,
                              int length, int n_classes, int n_planes) noexcept nogil:
    """Give ``slide`` the usual sizes as constants."""
    if length > 15 or n_classes > 8:
        slide(marks, left, right, n_windows, length, n_classes, n_planes, 6)
    elif n_classes <= 4:
        slide(marks, left, right, n_windows, length, 4, n_planes, 4)
    elif n_classes == 5:
        slide(marks, left, right, n_windows, length, 5, n_planes, 4)
    else:
        slide(marks, left, right, n_windows, length, 8, n_planes, 4)


@cython.final
cdef class WindowWalk(Walk):
    """Counts the pairs of windows at each Hamming distance, on every diagonal."""

    cdef bint has_two_strands
    cdef const int32_t[::1] weights

    def __init__(self, windows, int n_planes, stop):
        self.length, self.n_classes, self.n_planes = windows.length, len(windows.weights), n_planes
        self.has_two_strands, self.weights = windows.reverse_complement, windows.centre_weights
        self.stop = stop
        self.allocate(self.n_classes, (self.n_classes + 3) * STRIP)

    cdef void count(self, const Lanes* left, const Lanes* right, int n_lanes,
                    bits* scratch) noexcept nogil:
        cdef bint is_weighted = self.weights.shape[0] > 1
        cdef Lanes other
        cdef int distance
        for distance in range(self.n_classes):
            clear(self.tallies + distance)
        if is_weighted:
            memset(&self.counts[0, 0], 0, self.n_classes * WIDTH * sizeof(index_t))
        self.walk(left, right)
        if self.has_two_strands:
            other = reverse_complement(scratch, left, self.length)
            self.walk(&other, right)
        if not is_weighted:
            for distance in range(self.n_classes):
                read_tally(&self.counts[distance, 0], self.tallies + distance, n_lanes)

    cdef void walk(self, const Lanes* left, const Lanes* right) noexcept nogil:
        """Slide each strip of the left windows once around the ring of the right ones."""
        cdef index_t n_windows = left.size - self.length + 1, stride = self.n_planes + 1
        cdef index_t n_strips = (n_windows + STRIP - 1) // STRIP, first = 0, offset
        cdef int n, distance, strip = ((n_windows + n_strips - 1) // n_strips + 7) & ~7
        cdef const bits* a
        cdef const bits* b
        while first < n_windows and not is_set(&self.stop[0]):
            n, a = min(strip, n_windows - first), left.data + first * stride
            for offset in range(right.size):
                b = right.data + offset * stride
                if self.n_planes == 2:
                    slide_planes(self.marks, a, b, n, self.length, self.n_classes, 2)
                elif self.n_planes == 5:
                    slide_planes(self.marks, a, b, n, self.length, self.n_classes, 5)
                else:
                    slide_planes(self.marks, a, b, n, self.length, self.n_classes, self.n_planes)
                if self.weights.shape[0] > 1:
                    self.weigh_marks(left, first, right, offset, n)
                    continue
                for distance in range(self.n_classes):
                    count_marks(self.tallies + distance, self.marks + distance * STRIP, n)
            first += strip

    cdef void weigh_marks(self, const Lanes* left, index_t first, const Lanes* right,
                          index_t offset, int n) noexcept nogil:
        """Add the centre weights of each marked pair. Each lane has its own, so no tally can."""
        cdef CentreWeights weights = centre_weights(self.weights)
        cdef const uint64_t* words = <const uint64_t*> self.marks
        cdef bits near[STRIP]
        cdef int found[STRIP * LANES]
        cdef int distance, k, d, place, bit, lane, n_found = 0
        cdef index_t i, j
        cdef uint64_t word
        memset(near, 0, sizeof(near))
        for d in range(self.n_classes):
            for k in range(n):
                near[k] |= self.marks[d * STRIP + k]
        # Few words have a mark. Listing them first spares a branch that cannot be predicted.
        for k in range(n * LANES):
            found[n_found] = k
            n_found += (<const uint64_t*> near)[k] != 0
        for k in range(n_found):
            place = found[k]
            word = (<const uint64_t*> near)[place]
            i, j = first + place // LANES, offset + place // LANES
            while j >= right.size:
                j -= right.size
            if left.is_reversed:
                i = left.size - self.length - i
            while word:
                bit, distance = lowest_bit(word), 0
                for d in range(1, self.n_classes):
                    distance += d * (words[d * STRIP * LANES + place] >> bit & 1)
                lane = place % LANES * 64 + bit
                self.counts[distance, lane] += (
                    weight_at(weights, i - left.centres[lane * left.centre_step])
                    * weight_at(weights, j - right.centres[lane])
                )
                word &= word - 1


@cython.final
cdef class DegreeWalk(Walk):
    """Counts the runs of matches that start in the first ``n_starts`` positions, for each shift.

    A run of j letters counts degree - j + 1 times.
    """

    cdef int degree
    cdef index_t n_starts

    def __init__(self, int degree, int shifts, index_t n_starts, int n_planes, stop):
        self.length, self.n_classes, self.n_planes = 1, shifts + 1, n_planes
        self.degree, self.n_starts, self.stop = degree, n_starts, stop
        self.allocate(degree + 1, 2 * STRIP + degree)

    cdef void count(self, const Lanes* left, const Lanes* right, int n_lanes,
                    bits* scratch) noexcept nogil:
        cdef Tally* total = self.tallies + self.degree
        cdef int shift, j
        for shift in range(self.n_classes):
            if is_set(&self.stop[0]):
                return
            for j in range(self.degree + 1):
                clear(self.tallies + j)
            self.walk(left, right, shift)
            if shift:
                self.walk(right, left, shift)
            for j in range(self.degree):
                if j:
                    add_tally(self.tallies, self.tallies + j)
                add_tally(total, self.tallies)
            read_tally(&self.counts[shift, 0], total, n_lanes)

    cdef void walk(self, const Lanes* left, const Lanes* right, int shift) noexcept nogil:
        """Add the runs of each length on one diagonal to that length's tally."""
        cdef index_t strip, first, size = min(left.size - shift, right.size)
        cdef int planes = self.n_planes
        cdef bits* runs = self.marks
        cdef bits* matches = self.marks + STRIP
        cdef const bits* a
        cdef const bits* b
        cdef bits alive
        cdef int n, k, j
        for strip in range((min(size, self.n_starts) + STRIP - 1) // STRIP):
            first = strip * STRIP
            n = min(<index_t> STRIP, min(size, self.n_starts) - first)
            for k in range(n + self.degree):
                matches[k] = no_bits()
                if first + k < size:
                    a = left.data + (first + k + shift) * (planes + 1)
                    b = right.data + (first + k) * (planes + 1)
                    matches[k] = a[planes] & b[planes] & ~mismatches(a, b, planes)
            for k in range(n):
                runs[k] = matches[k]
            for j in range(self.degree):
                count_marks(self.tallies + j, runs, n)
                alive = no_bits()
                for k in range(n):
                    runs[k] &= matches[k + j + 1]
                    alive |= runs[k]
                if not any_bit(alive):
                    break
