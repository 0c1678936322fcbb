/* The part of the SIMD layer that the plain back end's mesh needs, for any processor. It is
 * documented in simd_avx2.h. Include base/simd.h, not this file. */
#ifndef TSR_BASE_SIMD_PLAIN_H
#define TSR_BASE_SIMD_PLAIN_H

#include <math.h>

TSR_SIMD_INLINE tsr_floats tsr_splat(float value)
{
    return (tsr_floats){value, value, value, value};
}

TSR_SIMD_INLINE tsr_floats tsr_simd_max(tsr_floats a, tsr_floats b)
{
    return (tsr_floats)(((a > b) & (tsr_ints)a) | (~(a > b) & (tsr_ints)b));
}

TSR_SIMD_INLINE unsigned tsr_simd_below(tsr_floats x, tsr_floats limit)
{
    const tsr_ints bits = (x < limit) & (tsr_ints){1, 2, 4, 8};
    return (unsigned)(bits[0] | bits[1] | bits[2] | bits[3]);
}

TSR_SIMD_INLINE tsr_floats tsr_simd_if_below(tsr_floats x, tsr_floats limit, tsr_floats value)
{
    return (tsr_floats)((x < limit) & (tsr_ints)value);
}

TSR_SIMD_INLINE tsr_floats tsr_simd_rsqrt_estimate(tsr_floats x)
{
    return 1.0f / (tsr_floats){sqrtf(x[0]), sqrtf(x[1]), sqrtf(x[2]), sqrtf(x[3])};
}

TSR_SIMD_INLINE tsr_floats tsr_simd_reciprocal_estimate(tsr_floats x)
{
    return 1.0f / x;
}

TSR_SIMD_INLINE tsr_floats tsr_simd_round_to_bits(tsr_floats x)
{
    return (tsr_floats)(tsr_ints){(int)lrintf(x[0]), (int)lrintf(x[1]), (int)lrintf(x[2]),
                                  (int)lrintf(x[3])};
}

TSR_SIMD_INLINE tsr_floats tsr_simd_join(const tsr_quad *quads)
{
    return quads[0];
}

TSR_SIMD_INLINE tsr_floats tsr_simd_fill_quads(tsr_floats v, int word)
{
    return tsr_splat(v[word]);
}

TSR_SIMD_INLINE float tsr_simd_sum(tsr_floats v)
{
    return (v[0] + v[2]) + (v[1] + v[3]);
}

TSR_SIMD_INLINE void tsr_simd_transpose(tsr_floats v[4])
{
    const tsr_floats a = v[0], b = v[1], c = v[2], d = v[3];
#pragma GCC unroll 4
    for (int n = 0; n < 4; n++) v[n] = (tsr_floats){a[n], b[n], c[n], d[n]};
}

#endif
