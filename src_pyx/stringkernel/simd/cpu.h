/* Which builds this CPU can run. The builtins also check that the OS saves the wide registers. */
#if defined(__x86_64__) && defined(__GNUC__)
#define has(feature) __builtin_cpu_supports(feature)
#else
#define has(feature) 0
#endif

#define runs_avx2() (has("avx2") && has("fma"))
#define runs_avx512() (runs_avx2() && has("avx512f") && has("avx512dq") && has("avx512vl"))
