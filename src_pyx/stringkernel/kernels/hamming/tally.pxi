# A counter for each lane, which adds up vectors of marks in about two operations each.
from stringkernel.simd.vector cimport any_bit, majority, odd

cdef enum:
    DEPTH = 32  # pairs.py keeps pieces short enough for this
    BACKLOG = 64


cdef struct Tally:
    bits digits[DEPTH]  # the lowest bit first
    bits eights[BACKLOG]  # carries out of the third digit, which are added many at a time
    index_t n_eights
    index_t padding[7]  # so that the next tally starts on a cache line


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


cdef inline void clear(Tally* tally) noexcept nogil:
    memset(tally.digits, 0, sizeof(tally.digits))
    tally.n_eights = 0


cdef inline void count_marks(Tally* tally, bits* marks, int n) noexcept nogil:
    """Add up to 64 marks to a tally. Those beyond ``n``, to a multiple of eight, are cleared."""
    cdef bits low[3]
    cdef bits* eights = tally.eights + tally.n_eights
    cdef int k
    for k in range(n, (n + 7) & ~7):
        marks[k] = no_bits()
    for k in range(3):
        low[k] = tally.digits[k]
    for k in range((n + 7) >> 3):
        eights[k] = add_eight(low, marks + 8 * k)
    for k in range(3):
        tally.digits[k] = low[k]
    tally.n_eights += (n + 7) >> 3
    if tally.n_eights > BACKLOG - 8:
        settle(tally)


cdef void settle(Tally* tally) noexcept nogil:
    """Add the waiting carries to the digits."""
    cdef bits middle[6]
    cdef bits carries[8]
    cdef bits carry
    cdef int k, n = tally.n_eights
    for k in range(n, (n + 7) & ~7):
        tally.eights[k] = no_bits()
    for k in range(6):
        middle[k] = tally.digits[3 + k]
    for k in range(8):
        carries[k] = add_eight(middle, tally.eights + 8 * k) if 8 * k < n else no_bits()
    carry = add_eight(middle + 3, carries)
    for k in range(6):
        tally.digits[3 + k] = middle[k]
    for k in range(9, DEPTH):
        if not any_bit(carry):
            break
        carry = add_two(tally.digits + k, carry, no_bits())
    tally.n_eights = 0


cdef inline void add_tally(Tally* tally, Tally* other) noexcept nogil:
    cdef bits carry = no_bits()
    cdef int k
    settle(other)
    for k in range(DEPTH):
        carry = add_two(tally.digits + k, other.digits[k], carry)


cdef void read_tally(index_t* counts, Tally* tally, int n_lanes) noexcept nogil:
    """Write the counts of the first lanes, up to a multiple of 64."""
    cdef index_t* some
    cdef uint64_t word, k
    cdef int bit, group, n_groups = (n_lanes + 63) // 64
    settle(tally)
    memset(counts, 0, 64 * n_groups * sizeof(index_t))
    for bit in range(DEPTH):
        if any_bit(tally.digits[bit]):
            for group in range(n_groups):
                word, some = (<const uint64_t*> &tally.digits[bit])[group], counts + 64 * group
                for k in range(64):
                    some[k] |= (word >> k & 1) << bit
