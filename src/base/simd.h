/* Vectors as wide as the instruction set that the including file is compiled for. Arithmetic and
 * comparisons are the compiler's own vector operators; simd_avx2.h documents the rest. */
#ifndef TSR_BASE_SIMD_H
#define TSR_BASE_SIMD_H

#include <string.h>

#if defined(__AVX512F__)
enum { TSR_LANES = 16 };
#else
enum { TSR_LANES = 8 };
#endif

typedef float tsr_floats __attribute__((vector_size(4 * TSR_LANES)));
typedef int tsr_ints __attribute__((vector_size(4 * TSR_LANES)));
typedef unsigned tsr_uints __attribute__((vector_size(4 * TSR_LANES)));

#define TSR_SIMD_INLINE static inline __attribute__((always_inline))

#if defined(__AVX512F__)
#include "base/simd_avx512.h"
#else
#include "base/simd_avx2.h"
#endif

/* Makes this thread round tiny results to zero, and returns the mode to restore. Without it, some
 * processors take a hundred cycles for each underflow. */
TSR_SIMD_INLINE unsigned tsr_simd_flush_underflows(void)
{
    const unsigned mode = _mm_getcsr();
    _mm_setcsr(mode | _MM_FLUSH_ZERO_ON);
    return mode;
}

TSR_SIMD_INLINE void tsr_simd_restore_mode(unsigned mode)
{
    _mm_setcsr(mode);
}

/* From any address. */
TSR_SIMD_INLINE tsr_uints tsr_simd_load(const unsigned *words)
{
    tsr_uints v;
    memcpy(&v, words, sizeof v);
    return v;
}

TSR_SIMD_INLINE tsr_floats tsr_simd_abs(tsr_floats x)
{
    return (tsr_floats)((tsr_uints)x & 0x7fffffffU);
}

/* One Newton step from the estimate: good to about 3 units in the last place. */
TSR_SIMD_INLINE tsr_floats tsr_simd_rsqrt(tsr_floats x)
{
    const tsr_floats y = tsr_simd_rsqrt_estimate(x);
    return (-0.5f * y) * (x * y * y - 3.0f);
}

#endif
