cdef extern from "vector.h" nogil:
    # Declared as scalars so that Cython emits plain + and *; the C compiler sees vectors.
    ctypedef double real
    ctypedef double vec
    ctypedef long mask
    ctypedef long bits

    enum:
        LANES
        REGISTERS
        FLOAT32

    vec splat(double value)
    real lane(vec values, int k)
    mask equal(vec a, vec b)
    mask less(vec a, vec b)
    vec choose(mask where, vec a, vec b)
    vec add_where(mask where, vec a, vec x, vec factor)
    vec in_register(vec a)
    vec larger(vec a, vec b)
    vec smaller(vec a, vec b)
    vec reciprocal(vec a)
    real largest(vec a)
    bint any_lane(mask where)
    vec load_lanes(const real* source, int n)
    void store_lanes(real* target, vec a, int n)
    vec swap_lanes(vec a, int k)
    bits no_bits()
    bint any_bit(bits a)
    bits odd(bits a, bits b, bits c)
    bits majority(bits a, bits b, bits c)
    bits or_different(bits a, bits b, bits c)
    bits and_different(bits a, bits b, bits c)
    int lowest_bit(unsigned long long word)
    unsigned flush_subnormals()
    void restore_subnormals(unsigned mode)
