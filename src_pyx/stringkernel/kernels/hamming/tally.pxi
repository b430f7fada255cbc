# A tally is a bit-sliced counter for each lane: DEPTH vectors, the lowest bit first.
from stringkernel.simd.vector cimport any_bit, majority, odd

cdef enum:
    DEPTH = 32  # pairs.py keeps pieces short enough for this


cdef inline bits add_two(bits* total, bits a, bits b) noexcept nogil:
    """Add two marks to one bit of a tally, and return the carry."""
    cdef bits carry = majority(total[0], a, b)
    total[0] = odd(total[0], a, b)
    return carry


cdef inline bits add_eight(bits* low, const bits* marks) noexcept nogil:
    """Add eight marks to three bits of a tally, as Harley and Seal count bits; return the carry."""
    cdef bits a = add_two(low, marks[0], marks[1])
    cdef bits b = add_two(low, marks[2], marks[3])
    cdef bits fours = add_two(low + 1, a, b)
    a = add_two(low, marks[4], marks[5])
    b = add_two(low, marks[6], marks[7])
    return add_two(low + 2, fours, add_two(low + 1, a, b))


cdef inline void count_marks(bits* tally, bits* marks, int n) noexcept nogil:
    """Add up to STRIP marks to a tally. Those beyond ``n``, to a multiple of eight, are cleared."""
    cdef bits low[6]
    cdef bits eights[8]
    cdef bits carry, both
    cdef int k
    for k in range(n, (n + 7) & ~7):
        marks[k] = no_bits()
    for k in range(6):
        low[k] = tally[k]
    for k in range(8):
        eights[k] = add_eight(low, marks + 8 * k) if 8 * k < n else no_bits()
    carry = add_eight(low + 3, eights)
    for k in range(6):
        tally[k] = low[k]
    # The next bits change too often for a branch to be predicted.
    for k in range(6, DEPTH):
        if k >= 12 and not any_bit(carry):
            break
        both = tally[k] & carry
        tally[k] ^= carry
        carry = both


cdef inline void add_tally(bits* tally, const bits* other) noexcept nogil:
    cdef bits carry = no_bits()
    cdef int k
    for k in range(DEPTH):
        carry = add_two(tally + k, other[k], carry)


cdef void read_tally(index_t* counts, const bits* tally, int n_lanes) noexcept nogil:
    """Write the counts of the first lanes, up to a multiple of 64."""
    cdef index_t* some
    cdef uint64_t word, k
    cdef int bit, group, n_groups = (n_lanes + 63) // 64
    memset(counts, 0, 64 * n_groups * sizeof(index_t))
    for bit in range(DEPTH):
        if any_bit(tally[bit]):
            for group in range(n_groups):
                word, some = (<const uint64_t*> (tally + bit))[group], counts + 64 * group
                for k in range(64):
                    some[k] |= (word >> k & 1) << bit
