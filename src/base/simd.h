/* Vectors as wide as the instruction set that the including file is compiled for. Arithmetic and
 * comparisons are the compiler's own vector operators; simd_avx2.h documents the rest. */
#ifndef TSR_BASE_SIMD_H
#define TSR_BASE_SIMD_H

#include "base/isa.h"

#include <string.h>

#if defined(TSR_PLAIN_VECTORS)
#define TSR_SIMD_NAME(name) name##_plain
#define TSR_SIMD_LAYER "base/simd_plain.h"
enum { TSR_LANES = 4 };
#elif defined(__AVX512F__)
#define TSR_SIMD_NAME(name) name##_avx512
#define TSR_SIMD_LAYER "base/simd_avx512.h"
enum { TSR_LANES = 16 };
#elif defined(__AVX2__)
#define TSR_SIMD_NAME(name) name##_avx2
#define TSR_SIMD_LAYER "base/simd_avx2.h"
enum { TSR_LANES = 8 };
#elif defined(__aarch64__)
#define TSR_SIMD_NAME(name) name##_neon
#define TSR_SIMD_LAYER "base/simd_neon.h"
enum { TSR_LANES = 4 };
#else
#error "Only files named *_simd.c may include this one: see base/isa.h."
#endif

typedef float tsr_floats __attribute__((vector_size(4 * TSR_LANES)));
typedef int tsr_ints __attribute__((vector_size(4 * TSR_LANES)));
typedef unsigned tsr_uints __attribute__((vector_size(4 * TSR_LANES)));
typedef float tsr_quad __attribute__((vector_size(16)));

#define TSR_SIMD_INLINE static inline __attribute__((always_inline))

#include TSR_SIMD_LAYER

/* From any address. */
TSR_SIMD_INLINE tsr_uints tsr_simd_load(const unsigned *words)
{
    tsr_uints v;
    memcpy(&v, words, sizeof v);
    return v;
}

/* A row, as for tsr_simd_transpose. Each lane's quad starts at array[index[lane]], aligned or not.
 */
TSR_SIMD_INLINE tsr_floats tsr_simd_load_quads(const float *array, const unsigned *index, int row)
{
    tsr_quad quads[TSR_LANES / 4];
#pragma GCC unroll 4
    for (int n = 0; n < TSR_LANES / 4; n++)
        memcpy(&quads[n], array + index[row + 4 * n], sizeof *quads);
    return tsr_simd_join(quads);
}

/* words[n][lane] = array[index[lane] + n] */
TSR_SIMD_INLINE void tsr_simd_load_columns(const float *array, const unsigned *index,
                                           tsr_floats words[4])
{
#pragma GCC unroll 4
    for (int row = 0; row < 4; row++) words[row] = tsr_simd_load_quads(array, index, row);
    tsr_simd_transpose(words);
}

TSR_SIMD_INLINE tsr_floats tsr_simd_abs(tsr_floats x)
{
    return (tsr_floats)((tsr_uints)x & 0x7fffffffU);
}

/* One Newton step from the estimate: good to 2 units in the last place. */
TSR_SIMD_INLINE tsr_floats tsr_simd_reciprocal(tsr_floats x)
{
    const tsr_floats y = tsr_simd_reciprocal_estimate(x);
    return y + y * (1.0f - x * y);
}

/* One Newton step from the estimate: good to about 3 units in the last place. */
TSR_SIMD_INLINE tsr_floats tsr_simd_rsqrt(tsr_floats x)
{
    const tsr_floats y = tsr_simd_rsqrt_estimate(x);
    return (-0.5f * y) * (x * y * y - 3.0f);
}

#endif
