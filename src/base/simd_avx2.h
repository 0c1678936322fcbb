/* The SIMD layer for AVX2 with FMA. Include base/simd.h, not this file. */
#ifndef TSR_BASE_SIMD_AVX2_H
#define TSR_BASE_SIMD_AVX2_H

#include <immintrin.h>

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

TSR_SIMD_INLINE tsr_floats tsr_splat(float value)
{
    return _mm256_set1_ps(value);
}

/* Where either is NaN, these two yield b. */
TSR_SIMD_INLINE tsr_floats tsr_simd_min(tsr_floats a, tsr_floats b)
{
    return _mm256_min_ps(a, b);
}

TSR_SIMD_INLINE tsr_floats tsr_simd_max(tsr_floats a, tsr_floats b)
{
    return _mm256_max_ps(a, b);
}

TSR_SIMD_INLINE tsr_ints tsr_simd_max_ints(tsr_ints a, tsr_ints b)
{
    return (tsr_ints)_mm256_max_epi32((__m256i)a, (__m256i)b);
}

/* A bit for each lane in which x < limit. */
TSR_SIMD_INLINE unsigned tsr_simd_below(tsr_floats x, tsr_floats limit)
{
    return (unsigned)_mm256_movemask_ps(_mm256_cmp_ps(x, limit, _CMP_LT_OQ));
}

/* `value` where x < limit, else 0. */
TSR_SIMD_INLINE tsr_floats tsr_simd_if_below(tsr_floats x, tsr_floats limit, tsr_floats value)
{
    return _mm256_and_ps(_mm256_cmp_ps(x, limit, _CMP_LT_OQ), value);
}

/* To 11 bits or more. The bits differ between makers of processors. */
TSR_SIMD_INLINE tsr_floats tsr_simd_rsqrt_estimate(tsr_floats x)
{
    return _mm256_rsqrt_ps(x);
}

/* The bits of the nearest int. The value must fit. */
TSR_SIMD_INLINE tsr_floats tsr_simd_round_to_bits(tsr_floats x)
{
    return _mm256_castsi256_ps(_mm256_cvtps_epi32(x));
}

/* Correctly rounded. */
TSR_SIMD_INLINE tsr_floats tsr_simd_sqrt(tsr_floats x)
{
    return _mm256_sqrt_ps(x);
}

/* A bit for each lane in which a comparison came out true. */
TSR_SIMD_INLINE unsigned tsr_simd_true_lanes(tsr_ints truth)
{
    return (unsigned)_mm256_movemask_ps((__m256)truth);
}

/* TSR_LANES / 4 quads, side by side. */
TSR_SIMD_INLINE tsr_floats tsr_simd_join(const tsr_quad *quads)
{
    return _mm256_set_m128(quads[1], quads[0]);
}

/* Each quad of the vector is filled with one of its own four words. */
TSR_SIMD_INLINE tsr_floats tsr_simd_fill_quads(tsr_floats v, int word)
{
    return _mm256_permutevar_ps(v, _mm256_set1_epi32(word));
}

TSR_SIMD_INLINE float tsr_simd_sum(tsr_floats v)
{
    const __m128 four = _mm256_castps256_ps128(v) + _mm256_extractf128_ps(v, 1);
    const __m128 two = four + _mm_movehl_ps(four, four);
    return two[0] + two[1];
}

TSR_SIMD_INLINE tsr_floats tsr_simd_repeat(tsr_quad quad)
{
    return _mm256_set_m128(quad, quad);
}

/* The inverse of tsr_simd_join. */
TSR_SIMD_INLINE void tsr_simd_split(tsr_floats v, tsr_quad *quads)
{
    quads[0] = _mm256_castps256_ps128(v);
    quads[1] = _mm256_extractf128_ps(v, 1);
}

/* Lane n becomes v[lane[n]]. */
TSR_SIMD_INLINE tsr_floats tsr_simd_permute(tsr_floats v, tsr_ints lane)
{
    return _mm256_permutevar8x32_ps(v, (__m256i)lane);
}

/* In each quad, words i and j of a's, then k and l of b's. The four are constants. */
#define TSR_SIMD_SHUFFLE(a, b, i, j, k, l) _mm256_shuffle_ps((a), (b), _MM_SHUFFLE(l, k, j, i))

/* To 11 bits or more, as tsr_simd_rsqrt_estimate. */
TSR_SIMD_INLINE tsr_floats tsr_simd_reciprocal_estimate(tsr_floats x)
{
    return _mm256_rcp_ps(x);
}

/* A quad is an aligned record of four words, and row n holds the quads of lanes n, n + 4, and so
 * on. This turns four rows into the first to fourth words of all lanes, and back. */
TSR_SIMD_INLINE void tsr_simd_transpose(tsr_floats v[4])
{
    const __m256 xy01 = _mm256_unpacklo_ps(v[0], v[1]), zw01 = _mm256_unpackhi_ps(v[0], v[1]);
    const __m256 xy23 = _mm256_unpacklo_ps(v[2], v[3]), zw23 = _mm256_unpackhi_ps(v[2], v[3]);
    v[0] = _mm256_shuffle_ps(xy01, xy23, 0x44);
    v[1] = _mm256_shuffle_ps(xy01, xy23, 0xee);
    v[2] = _mm256_shuffle_ps(zw01, zw23, 0x44);
    v[3] = _mm256_shuffle_ps(zw01, zw23, 0xee);
}

/* Each lane's record of two floats. Blends are quicker than the gather instructions. */
TSR_SIMD_INLINE void tsr_simd_load_pairs(const void *array, const unsigned *offset,
                                         tsr_floats *first, tsr_floats *second)
{
    __m256d pair[TSR_LANES];
#pragma GCC unroll 8
    for (int lane = 0; lane < TSR_LANES; lane++) {
        double both;
        memcpy(&both, (const char *)array + offset[lane], sizeof both);
        pair[lane] = _mm256_set1_pd(both);
    }
    const __m256d lanes_0145 = _mm256_blend_pd(_mm256_blend_pd(pair[0], pair[1], 0xa),
                                               _mm256_blend_pd(pair[4], pair[5], 0xa), 0xc);
    const __m256d lanes_2367 = _mm256_blend_pd(_mm256_blend_pd(pair[2], pair[3], 0xa),
                                               _mm256_blend_pd(pair[6], pair[7], 0xa), 0xc);
    *first = _mm256_shuffle_ps(_mm256_castpd_ps(lanes_0145), _mm256_castpd_ps(lanes_2367), 0x88);
    *second = _mm256_shuffle_ps(_mm256_castpd_ps(lanes_0145), _mm256_castpd_ps(lanes_2367), 0xdd);
}

#endif
