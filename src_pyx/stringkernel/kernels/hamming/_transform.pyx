"""Convolve a table over all DNA windows with a function of Hamming distance.

The Walsh–Hadamard transform turns that convolution into a product with an eigenvalue, which depends
only on how many letters of the frequency are not 0.

A window's slot in the table is (middle, v, u), from the high bits down. v is its first half, u is v
XOR the first half of its reverse complement, and the middle letter exists if the length is odd.
Both strands have the same u, and their v differ by u. So the spectrum of the other strand is this
one's with each frequency (α, β) moved to (α, β ^ α), within one row of the table. If the length is
odd, a window is stored as the strand whose middle letter is A or C, which halves the table.
docs/hamming-engine.md derives this.
"""
from libc.stdint cimport int32_t, uint32_t

import numpy as np

from stringkernel.kernels.hamming.centre cimport CentreWeights, centre_weights, weight_at
from stringkernel.simd.prefetch cimport prefetch
from stringkernel.simd.types cimport index_t, symbol_t
from stringkernel.simd.vector cimport LANES, real, swap_lanes, vec

cdef enum:
    GROUP = 16  # the frequencies that share all but their last two letters
    AHEAD = 64  # how many windows early a slot is asked for


cdef struct Layout:
    int length, half_bits, row_bits
    bint is_halved
    uint32_t size  # also the slot of every skipped window


cdef Layout read_layout(layout):
    return Layout(layout.length, layout.half_bits, layout.row_bits, layout.is_halved, layout.size)


cdef inline uint32_t slot_of(Layout layout, uint32_t forward, uint32_t reverse) noexcept nogil:
    """Return the slot of a window, given the base-4 numbers of its two strands."""
    cdef int rest = 2 * layout.length - layout.half_bits
    cdef uint32_t u = (forward ^ reverse) >> rest
    cdef uint32_t other = layout.is_halved & (forward >> (layout.half_bits + 1))
    cdef uint32_t strand = forward ^ ((forward ^ reverse) & -other)
    cdef uint32_t middle = (strand & ((1u << rest) - 1)) >> layout.half_bits
    return (middle << layout.half_bits | strand >> rest) << layout.row_bits | u


def slots_of_codes(layout, const index_t[::1] codes):
    """Return the slots of windows that are given as base-4 numbers."""
    slots = np.empty(len(codes), np.uint32)
    cdef uint32_t[::1] out = slots
    cdef Layout shape = read_layout(layout)
    cdef uint32_t reverse
    cdef index_t k
    cdef int place
    with nogil:
        for k in range(codes.shape[0]):
            reverse = 0
            for place in range(shape.length):
                reverse = reverse << 2 | (~codes[k] >> 2 * place & 3)
            out[k] = slot_of(shape, codes[k] & ((1u << 2 * shape.length) - 1), reverse)
    return slots


def find_slots(layout, const symbol_t[::1] symbols):
    """Return the slot of the window that starts at each symbol, and some more to read ahead in."""
    slots = np.empty(len(symbols) + AHEAD, np.uint32)
    cdef uint32_t[::1] out = slots
    cdef Layout shape = read_layout(layout)
    cdef index_t k, first, size, n_windows = max(0, len(symbols) - shape.length + 1)
    cdef uint32_t forward[256]
    cdef uint32_t reverse[256]
    cdef symbol_t signs[256]
    cdef const symbol_t* letters
    cdef int place
    with nogil:
        # Letter by letter over a run of windows, so that the compiler can use vectors.
        for first in range(0, n_windows, 256):
            size = min(256, n_windows - first)
            for k in range(size):
                forward[k] = reverse[k] = signs[k] = 0
            for place in range(shape.length):
                letters = &symbols[first + place]
                for k in range(size):
                    forward[k] = forward[k] << 2 | (letters[k] & 3)
                    reverse[k] |= (~letters[k] & 3) << 2 * place
                    signs[k] |= letters[k]
            for k in range(size):
                forward[k] = slot_of(shape, forward[k], reverse[k])
            for k in range(size):
                out[first + k] = shape.size if signs[k] < 0 else forward[k]
    slots[n_windows:] = shape.size
    return slots


def scatter(real[::1] table, const uint32_t[::1] slots, const index_t[::1] starts,
            const index_t[::1] n_windows, const int32_t[::1] weights, const double[::1] coef):
    """Add each sequence's coefficient, times a window's weight, to the slots of its windows."""
    cdef CentreWeights centre = centre_weights(weights)
    cdef real* values = &table[0]
    cdef const uint32_t* own
    cdef index_t row, k, n
    cdef real value
    with nogil:
        for row in range(starts.shape[0]):
            own, n, value = &slots[starts[row]], n_windows[row], coef[row]
            if value == 0:
                continue
            for k in range(n):
                prefetch(values + own[k + AHEAD])
                values[own[k]] += value * weight_at(centre, k - n // 2) if centre.last else value


def gather(double[::1] out, const real[::1] table, const uint32_t[::1] slots,
           const index_t[::1] starts, const index_t[::1] n_windows, const int32_t[::1] weights):
    """Write the weighted sum of the table over each sequence's windows."""
    cdef CentreWeights centre = centre_weights(weights)
    cdef const real* values = &table[0]
    cdef const uint32_t* own
    cdef index_t row, k, n
    cdef double total, value
    with nogil:
        for row in range(starts.shape[0]):
            own, n, total = &slots[starts[row]], n_windows[row], 0
            for k in range(n):
                prefetch(values + own[k + AHEAD])
                value = values[own[k]]
                total += value * weight_at(centre, k - n // 2) if centre.last else value
            out[row] = total


cdef inline void butterflies(vec* data, index_t stride, int radix) noexcept nogil:
    """Transform along ``radix`` stretches of ``stride`` vectors. ``radix`` is a constant."""
    cdef vec x[8]
    cdef vec other
    cdef index_t k
    cdef int i, level
    for k in range(stride):
        for i in range(radix):
            x[i] = data[k + i * stride]
        for level in range(3):
            for i in range(radix):
                if i >> level & 1:
                    other = x[i ^ 1 << level]
                    x[i ^ 1 << level] = other + x[i]
                    x[i] = other - x[i]
        for i in range(radix):
            data[k + i * stride] = x[i]


cdef inline index_t split(vec* data, index_t size, index_t smallest) noexcept nogil:
    """Transform along the top three bits, or those above ``smallest``; return a part's size."""
    if size >= 8 * smallest:
        butterflies(data, size // 8, 8)
        return size // 8
    if size == 4 * smallest:
        butterflies(data, smallest, 4)
    else:
        butterflies(data, smallest, 2)
    return smallest


cdef void across_vectors(vec* row, index_t size) noexcept nogil:
    """Transform a row along every bit but those that number the lanes."""
    cdef index_t first, part = size, next_part = 1
    while part > 1:
        first = 0
        while first < size:
            next_part = split(row + first, part, 1)
            first += part
        part = next_part


cdef inline vec across_lanes(vec x, const vec* signs) noexcept nogil:
    cdef int level
    for level in range(4):
        if 1 << level < LANES:
            x = swap_lanes(x, 1 << level) + x * signs[level]
    return x


cdef struct Spectrum:
    Layout layout
    # [middle letter is not 0][last two letters of α][other letters that are not 0][own, mirrored]
    const real* factors
    index_t n_orders
    real signs[4][GROUP]  # -1 in the lanes whose number has that bit
    unsigned char n_letters[256]  # the letters of a byte that are not 0


cdef void convolve_row(vec* row, index_t number, const Spectrum* spectrum) noexcept nogil:
    """Finish the transform of one row, multiply by the eigenvalues, and start the way back."""
    cdef index_t size = (1 << spectrum.layout.row_bits) // LANES
    cdef index_t alpha = number & ((1 << spectrum.layout.half_bits) - 1)
    cdef index_t kind = (number > alpha) * GROUP + alpha % GROUP
    cdef const real* factors = spectrum.factors + kind * spectrum.n_orders * 2 * GROUP
    cdef const real* own
    cdef index_t k, mirror, group
    cdef int level, lanes_apart = alpha % LANES
    cdef vec signs[4]
    cdef vec x, y, mixed
    for level in range(4):
        signs[level] = (<const vec*> spectrum.signs[level])[0]
    across_vectors(row, size)
    for k in range(size):
        mirror = k ^ (alpha // LANES)
        if mirror < k:
            continue
        group = k * LANES // GROUP
        own = factors + 2 * GROUP * (
            spectrum.n_letters[group] + spectrum.n_letters[group ^ (alpha // GROUP)]
        ) + k * LANES % GROUP
        x = across_lanes(row[k], signs)
        y = swap_lanes(across_lanes(row[mirror], signs), lanes_apart)
        mixed = (<const vec*> own)[0] * y + (<const vec*> (own + GROUP))[0] * x
        row[mirror] = across_lanes(swap_lanes(mixed, lanes_apart), signs)
        mixed = (<const vec*> own)[0] * x + (<const vec*> (own + GROUP))[0] * y
        row[k] = across_lanes(mixed, signs)
    across_vectors(row, size)


cdef void convolve_part(vec* table, index_t first, index_t size,
                        const Spectrum* spectrum) noexcept nogil:
    """Go down to the rows and back up, depth first, so that each level stays in some cache."""
    cdef index_t k, part, row_size = (1 << spectrum.layout.row_bits) // LANES
    if size == row_size:
        convolve_row(table + first, first // row_size, spectrum)
        return
    part = split(table + first, size, row_size)
    for k in range(size // part):
        convolve_part(table, first + k * part, part, spectrum)
    split(table + first, size, row_size)


def convolve(real[::1] table, layout, const real[:, :, :, :, ::1] factors):
    """Transform the table, multiply it by the factors of ``spectral_factors``, and transform it."""
    cdef Spectrum spectrum
    cdef int level, k
    spectrum.layout, spectrum.n_orders = read_layout(layout), factors.shape[2]
    spectrum.factors = &factors[0, 0, 0, 0, 0]
    for level in range(4):
        for k in range(GROUP):
            spectrum.signs[level][k] = -1 if k >> level & 1 else 1
    for k in range(256):
        spectrum.n_letters[k] = spectrum.n_letters[k >> 2] + (k & 3 != 0) if k else 0
    with nogil:
        convolve_part(<vec*> &table[0], 0, spectrum.layout.size // LANES, &spectrum)
    table[spectrum.layout.size] = 0
