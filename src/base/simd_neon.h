/* The SIMD layer for NEON, as documented in simd_avx2.h. Include base/simd.h, not this file. */
#ifndef TSR_BASE_SIMD_NEON_H
#define TSR_BASE_SIMD_NEON_H

#include <arm_neon.h>

TSR_SIMD_INLINE void tsr_simd_restore_mode(unsigned mode)
{
    __asm__ volatile("msr fpcr, %0" : : "r"((uint64_t)mode) : "memory");
}

TSR_SIMD_INLINE unsigned tsr_simd_flush_underflows(void)
{
    enum { FLUSH_TO_ZERO = 1 << 24 };
    uint64_t mode;
    __asm__ volatile("mrs %0, fpcr" : "=r"(mode));
    tsr_simd_restore_mode((unsigned)mode | FLUSH_TO_ZERO);
    return (unsigned)mode;
}

TSR_SIMD_INLINE tsr_floats tsr_splat(float value)
{
    return vdupq_n_f32(value);
}

/* NEON's own minimum and maximum treat NaN otherwise. */
TSR_SIMD_INLINE tsr_floats tsr_simd_min(tsr_floats a, tsr_floats b)
{
    return vbslq_f32(vcltq_f32(a, b), a, b);
}

TSR_SIMD_INLINE tsr_floats tsr_simd_max(tsr_floats a, tsr_floats b)
{
    return vbslq_f32(vcgtq_f32(a, b), a, b);
}

TSR_SIMD_INLINE tsr_ints tsr_simd_max_ints(tsr_ints a, tsr_ints b)
{
    return vmaxq_s32(a, b);
}

TSR_SIMD_INLINE unsigned tsr_simd_below(tsr_floats x, tsr_floats limit)
{
    return vaddvq_u32(vcltq_f32(x, limit) & (uint32x4_t){1, 2, 4, 8});
}

TSR_SIMD_INLINE tsr_floats tsr_simd_if_below(tsr_floats x, tsr_floats limit, tsr_floats value)
{
    return (tsr_floats)((x < limit) & (tsr_ints)value);
}

/* The instruction gives 8 bits, so this takes a Newton step. */
TSR_SIMD_INLINE tsr_floats tsr_simd_rsqrt_estimate(tsr_floats x)
{
    const float32x4_t y = vrsqrteq_f32(x);
    return y * vrsqrtsq_f32(x * y, y);
}

TSR_SIMD_INLINE tsr_floats tsr_simd_round_to_bits(tsr_floats x)
{
    return vreinterpretq_f32_s32(vcvtnq_s32_f32(x));
}

TSR_SIMD_INLINE tsr_floats tsr_simd_sqrt(tsr_floats x)
{
    return vsqrtq_f32(x);
}

TSR_SIMD_INLINE unsigned tsr_simd_true_lanes(tsr_ints truth)
{
    return vaddvq_u32((uint32x4_t)truth & (uint32x4_t){1, 2, 4, 8});
}

TSR_SIMD_INLINE tsr_floats tsr_simd_join(const tsr_quad *quads)
{
    return quads[0];
}

TSR_SIMD_INLINE tsr_floats tsr_simd_fill_quads(tsr_floats v, int word)
{
    return vdupq_n_f32(v[word]);
}

TSR_SIMD_INLINE float tsr_simd_sum(tsr_floats v)
{
    return vaddvq_f32(v);
}

TSR_SIMD_INLINE tsr_floats tsr_simd_repeat(tsr_quad quad)
{
    return quad;
}

TSR_SIMD_INLINE void tsr_simd_split(tsr_floats v, tsr_quad *quads)
{
    quads[0] = v;
}

TSR_SIMD_INLINE tsr_floats tsr_simd_permute(tsr_floats v, tsr_ints lane)
{
    return (tsr_floats){v[lane[0]], v[lane[1]], v[lane[2]], v[lane[3]]};
}

#define TSR_SIMD_SHUFFLE(a, b, i, j, k, l) ((tsr_floats){(a)[i], (a)[j], (b)[k], (b)[l]})

TSR_SIMD_INLINE tsr_floats tsr_simd_reciprocal_estimate(tsr_floats x)
{
    const float32x4_t y = vrecpeq_f32(x);
    return y * vrecpsq_f32(x, y);
}

TSR_SIMD_INLINE void tsr_simd_transpose(tsr_floats v[4])
{
    const float32x4_t xy02 = vzip1q_f32(v[0], v[2]), zw02 = vzip2q_f32(v[0], v[2]);
    const float32x4_t xy13 = vzip1q_f32(v[1], v[3]), zw13 = vzip2q_f32(v[1], v[3]);
    v[0] = vzip1q_f32(xy02, xy13);
    v[1] = vzip2q_f32(xy02, xy13);
    v[2] = vzip1q_f32(zw02, zw13);
    v[3] = vzip2q_f32(zw02, zw13);
}

TSR_SIMD_INLINE void tsr_simd_load_pairs(const void *array, const unsigned *offset,
                                         tsr_floats *first, tsr_floats *second)
{
    float32x2_t pair[TSR_LANES];
#pragma GCC unroll 4
    for (int lane = 0; lane < TSR_LANES; lane++)
        pair[lane] = vld1_f32((const float *)((const char *)array + offset[lane]));
    const float32x4_t low = vcombine_f32(pair[0], pair[1]), high = vcombine_f32(pair[2], pair[3]);
    *first = vuzp1q_f32(low, high);
    *second = vuzp2q_f32(low, high);
}

#endif
