/* The SIMD layer for AVX-512, as documented in simd_avx2.h. Include base/simd.h, not this file. */
#ifndef TSR_BASE_SIMD_AVX512_H
#define TSR_BASE_SIMD_AVX512_H

#include <immintrin.h>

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
    return _mm512_set1_ps(value);
}

TSR_SIMD_INLINE tsr_floats tsr_simd_min(tsr_floats a, tsr_floats b)
{
    return _mm512_min_ps(a, b);
}

TSR_SIMD_INLINE tsr_floats tsr_simd_max(tsr_floats a, tsr_floats b)
{
    return _mm512_max_ps(a, b);
}

TSR_SIMD_INLINE tsr_ints tsr_simd_max_ints(tsr_ints a, tsr_ints b)
{
    return (tsr_ints)_mm512_max_epi32((__m512i)a, (__m512i)b);
}

TSR_SIMD_INLINE unsigned tsr_simd_below(tsr_floats x, tsr_floats limit)
{
    return _mm512_cmp_ps_mask(x, limit, _CMP_LT_OQ);
}

TSR_SIMD_INLINE tsr_floats tsr_simd_if_below(tsr_floats x, tsr_floats limit, tsr_floats value)
{
    return _mm512_maskz_mov_ps(_mm512_cmp_ps_mask(x, limit, _CMP_LT_OQ), value);
}

TSR_SIMD_INLINE tsr_floats tsr_simd_rsqrt_estimate(tsr_floats x)
{
    return _mm512_rsqrt14_ps(x);
}

TSR_SIMD_INLINE tsr_floats tsr_simd_round_to_bits(tsr_floats x)
{
    return _mm512_castsi512_ps(_mm512_cvtps_epi32(x));
}

TSR_SIMD_INLINE tsr_floats tsr_simd_sqrt(tsr_floats x)
{
    return _mm512_sqrt_ps(x);
}

TSR_SIMD_INLINE unsigned tsr_simd_true_lanes(tsr_ints truth)
{
    return _mm512_movepi32_mask((__m512i)truth);
}

TSR_SIMD_INLINE tsr_floats tsr_simd_join(const tsr_quad *quads)
{
    __m512 v = _mm512_insertf32x4(_mm512_castps128_ps512(quads[0]), quads[1], 1);
    v = _mm512_insertf32x4(v, quads[2], 2);
    return _mm512_insertf32x4(v, quads[3], 3);
}

TSR_SIMD_INLINE tsr_floats tsr_simd_fill_quads(tsr_floats v, int word)
{
    return _mm512_permutevar_ps(v, _mm512_set1_epi32(word));
}

TSR_SIMD_INLINE float tsr_simd_sum(tsr_floats v)
{
    return _mm512_reduce_add_ps(v);
}

TSR_SIMD_INLINE tsr_floats tsr_simd_repeat(tsr_quad quad)
{
    return _mm512_broadcast_f32x4(quad);
}

TSR_SIMD_INLINE void tsr_simd_split(tsr_floats v, tsr_quad *quads)
{
    quads[0] = _mm512_castps512_ps128(v);
    quads[1] = _mm512_extractf32x4_ps(v, 1);
    quads[2] = _mm512_extractf32x4_ps(v, 2);
    quads[3] = _mm512_extractf32x4_ps(v, 3);
}

TSR_SIMD_INLINE tsr_floats tsr_simd_permute(tsr_floats v, tsr_ints lane)
{
    return _mm512_permutexvar_ps((__m512i)lane, v);
}

#define TSR_SIMD_SHUFFLE(a, b, i, j, k, l) _mm512_shuffle_ps((a), (b), _MM_SHUFFLE(l, k, j, i))

TSR_SIMD_INLINE tsr_floats tsr_simd_reciprocal_estimate(tsr_floats x)
{
    return _mm512_rcp14_ps(x);
}

TSR_SIMD_INLINE void tsr_simd_transpose(tsr_floats v[4])
{
    const __m512 xy01 = _mm512_unpacklo_ps(v[0], v[1]), zw01 = _mm512_unpackhi_ps(v[0], v[1]);
    const __m512 xy23 = _mm512_unpacklo_ps(v[2], v[3]), zw23 = _mm512_unpackhi_ps(v[2], v[3]);
    v[0] = _mm512_shuffle_ps(xy01, xy23, 0x44);
    v[1] = _mm512_shuffle_ps(xy01, xy23, 0xee);
    v[2] = _mm512_shuffle_ps(zw01, zw23, 0x44);
    v[3] = _mm512_shuffle_ps(zw01, zw23, 0xee);
}

/* The offsets are below 2^31. */
TSR_SIMD_INLINE void tsr_simd_load_pairs(const void *array, const unsigned *offset,
                                         tsr_floats *first, tsr_floats *second)
{
    const __m256i *halves = (const __m256i *)offset;
    const __m512 low = _mm512_castpd_ps(_mm512_i32gather_pd(_mm256_loadu_si256(halves), array, 1));
    const __m512 high =
        _mm512_castpd_ps(_mm512_i32gather_pd(_mm256_loadu_si256(halves + 1), array, 1));
    const tsr_uints even = {0, 2, 4, 6, 8, 10, 12, 14, 16, 18, 20, 22, 24, 26, 28, 30};
    *first = _mm512_permutex2var_ps(low, (__m512i)even, high);
    *second = _mm512_permutex2var_ps(low, (__m512i)(even + 1), high);
}

#endif
