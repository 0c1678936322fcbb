/* The types and operations of physics/real.h, with an atom, group or pair in each lane. A file
 * named *lanes_simd.c includes this before any formula.
 *
 * Roots and quotients are correctly rounded, each lane enters a sum by itself, and the build fuses
 * no multiply-add in these files. So a lane gets the bits that the plain back end would (but for
 * cube roots), whatever the width, the other lanes, or the outputs of the step. */
#ifndef TSR_PHYSICS_LANES_H
#define TSR_PHYSICS_LANES_H

#include "base/simd_records.h"
#include "physics/sums.h"

#define TSR_IN_LANES 1
#define TSR_REAL tsr_floats

typedef tsr_ints tsr_whole;
typedef tsr_ints tsr_truth; /* all bits or none */

typedef struct tsr_real3 {
    tsr_floats x, y, z;
} tsr_real3;

typedef struct tsr_real4 {
    tsr_floats x, y, z, w;
} tsr_real4;

typedef struct tsr_real_tensor {
    tsr_floats xx, yy, zz, xy, xz, yz;
} tsr_real_tensor;

/* Subtracting zero changes no bit, and takes no instruction. */
#define tsr_real_splat(value) ((value) - (tsr_floats){0})
#define tsr_real_vec(x, y, z) ((tsr_real3){tsr_real_splat(x), tsr_real_splat(y), tsr_real_splat(z)})
#define tsr_real_zero_tensor() ((tsr_real_tensor){.xx = {0}})

TSR_INLINE tsr_real3 tsr_real3_splat(tsr_vec3 v)
{
    return tsr_real_vec(v.x, v.y, v.z);
}

#define tsr_real_max(a, b) tsr_simd_max((a), (b))
#define tsr_real_if_below(x, limit, value) tsr_simd_if_below((x), tsr_splat(limit), (value))

#define tsr_truth_splat(condition) ((tsr_ints){0} - (int)(bool)(condition))
#define tsr_both(a, b) ((a) & (b))
#define tsr_either(a, b) ((a) | (b))
#define tsr_not(a) (~(a))
#define tsr_any(a) (tsr_simd_true_lanes(a) != 0)
#define tsr_all(a) (tsr_simd_true_lanes(a) == (1U << TSR_LANES) - 1)
#define tsr_choose(truth, yes, no) \
    tsr_lanes_choose((truth), tsr_real_splat(yes), tsr_real_splat(no))

TSR_INLINE tsr_floats tsr_lanes_choose(tsr_truth truth, tsr_floats yes, tsr_floats no)
{
    return (tsr_floats)((truth & (tsr_ints)yes) | (~truth & (tsr_ints)no));
}

#define TSR_EACH_LANE(lane, where)                         \
    for (unsigned left = tsr_simd_true_lanes(where), lane; \
         left && (lane = (unsigned)__builtin_ctz(left), true); left &= left - 1)
#define tsr_in_lane(value, lane) ((value)[lane])

/* For x > 0, to 1 unit in the last place. A third of the bits is within 4%; then come a step of
 * Halley's method and one of Newton's. */
TSR_INLINE tsr_floats tsr_lanes_cbrt(tsr_floats x)
{
    const tsr_floats third = __builtin_convertvector((tsr_ints)x, tsr_floats) * (1.0f / 3);
    const tsr_floats guess = (tsr_floats)(__builtin_convertvector(third, tsr_ints) + 0x2a510000);
    const tsr_floats cube = guess * guess * guess;
    const tsr_floats y = guess * ((cube + x + x) / (cube + cube + x));
    return y + (x / (y * y) - y) * (1.0f / 3);
}

TSR_COLD tsr_floats tsr_lane_by_lane(float (*function)(float), tsr_floats x)
{
    for (int lane = 0; lane < TSR_LANES; lane++) x[lane] = function(x[lane]);
    return x;
}

TSR_INLINE tsr_floats tsr_lanes_exp(tsr_floats x)
{
    return tsr_lane_by_lane(expf, x);
}

TSR_INLINE tsr_floats tsr_lanes_erf(tsr_floats x)
{
    return tsr_lane_by_lane(erff, x);
}

/* As in <tgmath.h>, a function's name now serves both kinds of argument. */
#define TSR_BY_TYPE(x, scalar, lanes) \
    _Generic((x), tsr_floats : (lanes), tsr_real3 : (lanes), default : (scalar))
#define TSR_LIKE(x, value) TSR_BY_TYPE(x, value, tsr_real_splat(value))

#define sqrtf(x) TSR_BY_TYPE(x, sqrtf, tsr_simd_sqrt)(x)
#define fabsf(x) TSR_BY_TYPE(x, fabsf, tsr_simd_abs)(x)
#define cbrtf(x) TSR_BY_TYPE(x, cbrtf, tsr_lanes_cbrt)(x)
#define expf(x) TSR_BY_TYPE(x, expf, tsr_lanes_exp)(x)
#define erff(x) TSR_BY_TYPE(x, erff, tsr_lanes_erf)(x)
#define tsr_min(a, b) TSR_BY_TYPE(a, tsr_min, tsr_simd_min)(a, TSR_LIKE(a, b))
#define tsr_max(a, b) TSR_BY_TYPE(a, tsr_max, tsr_simd_max)(a, TSR_LIKE(a, b))

#define TSR_NUMBER tsr_floats
#define TSR_VECTOR tsr_real3
#define TSR_TENSOR tsr_real_tensor
#define TSR_NAME(name) name##_lanes
#include "physics/algebra.h"

#define TSR_FOR(v, name) TSR_BY_TYPE(v, name, name##_lanes)
#define tsr_add(a, b) TSR_FOR(a, tsr_add)(a, b)
#define tsr_sub(a, b) TSR_FOR(a, tsr_sub)(a, b)
#define tsr_scale(s, v) TSR_FOR(v, tsr_scale)(TSR_LIKE(v, s), v)
#define tsr_add_scaled(a, s, b) TSR_FOR(b, tsr_add_scaled)(a, TSR_LIKE(b, s), b)
#define tsr_multiply(a, b) TSR_FOR(a, tsr_multiply)(a, b)
#define tsr_dot(a, b) TSR_FOR(a, tsr_dot)(a, b)
#define tsr_norm2(v) TSR_FOR(v, tsr_norm2)(v)
#define tsr_norm1(v) TSR_FOR(v, tsr_norm1)(v)
#define tsr_unit(v) TSR_FOR(v, tsr_unit)(v)
#define tsr_cross(a, b) TSR_FOR(a, tsr_cross)(a, b)
#define tsr_add_outer(t, a, b) TSR_FOR(a, tsr_add_outer)(t, a, b)

TSR_INLINE tsr_vec3 tsr_vec_in_lane(tsr_real3 v, unsigned lane)
{
    return tsr_vec(v.x[lane], v.y[lane], v.z[lane]);
}

TSR_INLINE void tsr_set_lane(tsr_real3 *v, unsigned lane, tsr_vec3 value)
{
    v->x[lane] = value.x;
    v->y[lane] = value.y;
    v->z[lane] = value.z;
}

TSR_INLINE tsr_real4 tsr_gather_float4(const tsr_float4 *array, const tsr_indices *index)
{
    tsr_floats words[4];
    tsr_simd_gather(array, index, sizeof *array, 4, words);
    return (tsr_real4){words[0], words[1], words[2], words[3]};
}

TSR_INLINE tsr_real3 tsr_real_xyz(tsr_real4 v)
{
    return (tsr_real3){v.x, v.y, v.z};
}

TSR_INLINE tsr_ints tsr_round_lanes(tsr_floats x)
{
    return (tsr_ints)tsr_simd_round_to_bits(x);
}

TSR_COLD void tsr_add_lane_by_lane(tsr_sums sums, tsr_truth counted, int index, tsr_floats value)
{
    TSR_EACH_LANE (lane, counted) tsr_add_sum(sums, index, value[lane]);
}

/* The fine integer of a lane is found in two exact parts, whose totals fit 32 bits. */
TSR_INLINE void tsr_add_real_sum(tsr_sums sums, tsr_truth counted, int index, tsr_floats value)
{
    enum { LOW_RANGE = 1 << 20 };
    value = tsr_choose(counted, value, 0.0f);
    if (!tsr_all(fabsf(value) < TSR_SUM_COARSE_UNIT)) {
        tsr_add_lane_by_lane(sums, counted, index, value);
        return;
    }
    const tsr_floats scaled = value * (TSR_SUM_FINE_SCALE / LOW_RANGE);
    const tsr_ints high = tsr_round_lanes(scaled);
    const tsr_ints low =
        tsr_round_lanes((scaled - __builtin_convertvector(high, tsr_floats)) * (float)LOW_RANGE);
    tsr_i64 *fine = sums.values + 2 * (size_t)index;
    *fine += (tsr_i64)tsr_simd_sum_ints(high) * LOW_RANGE + tsr_simd_sum_ints(low);
    if (tsr_is_brimming(*fine)) fine[1] += tsr_carry(fine);
}

static __attribute__((noinline, unused)) void tsr_add_real_tensor_sum(tsr_sums sums,
                                                                      tsr_truth counted, int first,
                                                                      float factor,
                                                                      tsr_real_tensor t)
{
    const tsr_floats elements[] = {t.xx, t.yy, t.zz, t.xy, t.xz, t.yz};
    TSR_UNROLL
    for (int e = 0; e < 6; e++) tsr_add_real_sum(sums, counted, first + e, factor * elements[e]);
}

#include "physics/real.h"

#endif
