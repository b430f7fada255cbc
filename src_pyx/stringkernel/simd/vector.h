/* A vector type, and the few operations on it that Cython cannot express.
 *
 * VECTOR_BYTES is 16, 32 or 64, or 0 for one lane on compilers without vector types.
 * FLOAT32 picks float over double. Vectors may be loaded from any address that suits one lane.
 */
#ifndef STRINGKERNEL_VECTOR_H
#define STRINGKERNEL_VECTOR_H

#include <stdint.h>
#include <string.h>

#if defined(__SSE2__) || defined(_M_X64)
#include <immintrin.h>
/* Subnormal numbers are a hundred times slower on some x86 CPUs: read and write them as 0. */
static inline unsigned flush_subnormals(void) {
    unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | 0x8040);
    return mode;
}
#define restore_subnormals(mode) _mm_setcsr(mode)
#else
#define flush_subnormals() 0u
#define restore_subnormals(mode) ((void)(mode))
#endif

#if FLOAT32
typedef float real;
typedef int32_t lane_bits;
#define INTRINSIC(name) name##_ps
#else
typedef double real;
typedef int64_t lane_bits;
#define INTRINSIC(name) name##_pd
#endif

#if VECTOR_BYTES
typedef real vec __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(real)), may_alias));
typedef lane_bits bits __attribute__((vector_size(VECTOR_BYTES), aligned(sizeof(real)), may_alias));
#define LANES ((int)(VECTOR_BYTES / sizeof(real)))
#define splat(x) ((real)(x) - (vec){0})
#define lane(v, k) ((v)[k])
/* Callers pass sizes as constants, so that loops unroll into registers. That needs inlining. */
#undef CYTHON_INLINE
#define CYTHON_INLINE inline __attribute__((always_inline))
#else
typedef real vec;
typedef lane_bits bits;
#define LANES 1
#define splat(x) ((real)(x))
#define lane(v, k) (v)
#endif

/* A mask marks some lanes. choose(m, a, b) is a in those and b in the others;
 * add_where(m, a, x, w) is a + x * w in those and a in the others, if x is finite. Without masked
 * instructions the mask goes on w, so calls that share m and w cost one multiply-add each. */
#if VECTOR_BYTES == 64
#define REGISTERS 32
#if FLOAT32
typedef __mmask16 mask;
#define compare(a, b, how) _mm512_cmp_ps_mask(a, b, how)
#else
typedef __mmask8 mask;
#define compare(a, b, how) _mm512_cmp_pd_mask(a, b, how)
#endif
#define equal(a, b) compare(a, b, _CMP_EQ_OQ)
#define less(a, b) compare(a, b, _CMP_LT_OQ)
#define choose(m, a, b) ((vec)INTRINSIC(_mm512_mask_blend)(m, b, a))
#define add_where(m, a, x, w) ((vec)INTRINSIC(_mm512_mask3_fmadd)(x, w, a, m))
#else
#ifdef __aarch64__
#define REGISTERS 32
#else
#define REGISTERS 16
#endif
#if VECTOR_BYTES
typedef bits mask;
#if VECTOR_BYTES == 16 && defined(__SSE2__) /* GCC 12 can crash on the operators here */
#define equal(a, b) ((mask)INTRINSIC(_mm_cmpeq)(a, b))
#define less(a, b) ((mask)INTRINSIC(_mm_cmplt)(a, b))
#else
#define equal(a, b) ((mask)((a) == (b)))
#define less(a, b) ((mask)((a) < (b)))
#endif
#define choose(m, a, b) ((vec)(((bits)(a) & (m)) | ((bits)(b) & ~(m))))
#define add_where(m, a, x, w) ((a) + (x) * (vec)((bits)(w) & (m)))
#else
typedef int mask;
#define equal(a, b) ((a) == (b))
#define less(a, b) ((a) < (b))
#define choose(m, a, b) ((m) ? (a) : (b))
#define add_where(m, a, x, w) ((a) + (x) * ((m) ? (w) : 0))
#endif
#endif

/* Load or compute a value here, and once. Left alone, GCC reads memory again for each use and Clang
 * loads early, so that the recurrence waits for loads or runs out of registers. */
static CYTHON_INLINE vec in_register(vec a) {
#if VECTOR_BYTES && defined(__SSE2__)
    __asm__ volatile("" : "+v"(a));
#endif
    return a;
}

/* larger(a, b) and reciprocal(a) work lane by lane, and largest(a) across the lanes.
 * reciprocal may be right to only four digits. */
#if VECTOR_BYTES == 64
#define larger(a, b) ((vec)INTRINSIC(_mm512_max)(a, b))
#define reciprocal(a) ((vec)INTRINSIC(_mm512_rcp14)(a))
#define largest(a) INTRINSIC(_mm512_reduce_max)(a)
#else
#if VECTOR_BYTES == 32
#define larger(a, b) ((vec)INTRINSIC(_mm256_max)(a, b))
#else
static inline vec larger(vec a, vec b) { return choose(less(a, b), b, a); }
#endif
#define reciprocal(a) (splat(1) / (a))
static inline real largest(vec a) {
    real best = lane(a, 0);
    for (int k = 1; k < LANES; k++) best = lane(a, k) > best ? lane(a, k) : best;
    return best;
}
#endif

/* smaller(a, b) works lane by lane. any_lane(m) says whether a mask marks a lane. */
#if VECTOR_BYTES == 64
#define smaller(a, b) ((vec)INTRINSIC(_mm512_min)(a, b))
#define any_lane(m) ((m) != 0)
#elif VECTOR_BYTES == 32
#define smaller(a, b) ((vec)INTRINSIC(_mm256_min)(a, b))
#define any_lane(m) (_mm256_movemask_epi8((__m256i)(m)) != 0)
#else
static inline vec smaller(vec a, vec b) { return choose(less(a, b), a, b); }
static inline int any_lane(mask m) {
    lane_bits found = 0;
    for (int k = 0; k < LANES; k++) found |= lane(m, k);
    return found != 0;
}
#endif

/* Read or write the first n lanes, and touch no memory beyond them; the others are read as 0.
 * n is a constant power of two, at most LANES. */
static CYTHON_INLINE vec load_lanes(const real* from, int n) {
    if (n == LANES) return *(const vec*)from;
#if FLOAT32 && VECTOR_BYTES == 64
    if (n == 8) return _mm512_zextps256_ps512(_mm256_loadu_ps(from));
    if (n == 4) return _mm512_zextps128_ps512(_mm_loadu_ps(from));
#elif FLOAT32 && VECTOR_BYTES == 32
    if (n == 4) return _mm256_zextps128_ps256(_mm_loadu_ps(from));
#endif
#if VECTOR_BYTES
    if (n == 2) return (vec){from[0], from[1]};
    if (n == 1) return (vec){from[0]};
#endif
    vec a = splat(0);
    memcpy(&a, from, n * sizeof(real));
    return a;
}
static CYTHON_INLINE void store_lanes(real* to, vec a, int n) {
    if (n == LANES) *(vec*)to = a;
    else memcpy(to, &a, n * sizeof(real));
}

/* Lane i of swap_lanes(a, k) is lane i ^ k of a, for k below LANES. */
static CYTHON_INLINE vec swap_lanes(vec a, int k) {
#if VECTOR_BYTES && !defined(__clang__)
    static const lane_bits numbers[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    return __builtin_shuffle(a, *(const bits*)numbers ^ k);
#else
    vec swapped = a;
    for (int i = 0; i < LANES; i++) lane(swapped, i) = lane(a, i ^ k);
    return swapped;
#endif
}

/* A vector as plain bits. These functions of three are one instruction each with AVX-512. */
#define no_bits() ((bits){0})
#define ODD(a, b, c) ((a) ^ (b) ^ (c))
#define MAJORITY(a, b, c) (((a) & (b)) | (((a) ^ (b)) & (c)))
#define OR_DIFFERENT(a, b, c) ((a) | ((b) ^ (c)))
#define AND_DIFFERENT(a, b, c) ((a) & ((b) ^ (c)))
#if VECTOR_BYTES == 64
#define ternary(f, a, b, c) \
    ((bits)_mm512_ternarylogic_epi64((__m512i)(a), (__m512i)(b), (__m512i)(c), f(0xF0, 0xCC, 0xAA)))
#define any_bit(a) (_mm512_test_epi64_mask((__m512i)(a), (__m512i)(a)) != 0)
#else
#define ternary(f, a, b, c) f(a, b, c)
#if VECTOR_BYTES == 32
#define any_bit(a) (!_mm256_testz_si256((__m256i)(a), (__m256i)(a)))
#else
#define any_bit(a) any_lane_bits(a)
static inline int any_lane_bits(bits a) {
    lane_bits found = 0;
    for (int k = 0; k < LANES; k++) found |= lane(a, k);
    return found != 0;
}
#endif
#endif
#define odd(a, b, c) ternary(ODD, a, b, c)
#define majority(a, b, c) ternary(MAJORITY, a, b, c)
#define or_different(a, b, c) ternary(OR_DIFFERENT, a, b, c)
#define and_different(a, b, c) ternary(AND_DIFFERENT, a, b, c)

/* The place of the lowest bit that is set. The word is not 0. */
#ifdef __GNUC__
#define lowest_bit(word) __builtin_ctzll(word)
#else
#include <intrin.h>
static inline int lowest_bit(uint64_t word) {
    unsigned long place;
    _BitScanForward64(&place, word);
    return (int)place;
}
#endif

#endif
