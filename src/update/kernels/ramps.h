/* Masses and constraint lengths that follow lambda.
 *
 * Kinds of group and links always hold the values at the present lambda, so a move knows nothing of
 * it. Their ramps are kept apart, for slow growth and for dH/dlambda. SETTLE has no state B. */
#ifndef TSR_UPDATE_KERNELS_RAMPS_H
#define TSR_UPDATE_KERNELS_RAMPS_H

#include "update/kernels/group.h"

typedef struct tsr_ramp {
    float in_a, change;
} tsr_ramp;

typedef struct tsr_group_ramps {
    tsr_ramp mass[TSR_MAX_GROUP_ATOMS];
    tsr_ramp length[TSR_MAX_GROUP_ATOMS - 1]; /* of a star */
} tsr_group_ramps;

/* By kind and by link. */
#define TSR_RAMP_ARGS(ARRAY, VALUE)           \
    ARRAY(const tsr_group_ramps, group_ramps) \
    ARRAY(const tsr_ramp, link_ramps)         \
    VALUE(int, constraint_slope_sum) /* 0 if the constraints' dH/dlambda is not wanted */

TSR_INLINE float tsr_ramp_at(tsr_ramp ramp, float lambda)
{
    return ramp.in_a + lambda * ramp.change;
}

TSR_INLINE void tsr_ramp_kind(TSR_GLOBAL tsr_group_kind *kind,
                              TSR_GLOBAL const tsr_group_ramps *ramps, float mass_lambda,
                              float length_lambda)
{
    for (int i = 0; i < kind->shape.atoms; i++) {
        kind->mass[i] = tsr_ramp_at(ramps->mass[i], mass_lambda);
        kind->shape.inverse_mass[i] = 1.0f / kind->mass[i];
        if (i > 0 && !kind->shape.is_water)
            kind->shape.length[i - 1] = tsr_ramp_at(ramps->length[i - 1], length_lambda);
    }
}

/* dH/dlambda of a constraint is the force with which it pushes its atoms apart, times the change of
 * its length. The other
 * arguments are those of tsr_constraint_virial. */
TSR_INLINE tsr_real tsr_star_slope(TSR_GLOBAL const tsr_group_kind *kind,
                                   TSR_GLOBAL const tsr_group_ramps *ramps,
                                   const tsr_group_vectors *arms, const tsr_group_vectors *fix,
                                   float factor)
{
    tsr_real slope = tsr_real_splat(0.0f);
    TSR_UNROLL
    for (int i = 1; i < TSR_GROUP_ATOMS; i++) {
        const float change = ramps->length[i - 1].change;
        if (change != 0.0f)
            slope += change * kind->mass[i] * tsr_dot(fix->of[i], tsr_unit(arms->of[i]));
    }
    return factor * slope;
}

/* Likewise, with those of tsr_link_virial. */
TSR_INLINE float tsr_link_slope(tsr_ramp length, tsr_float4 bond, float factor)
{
    return factor * length.change * bond.w * sqrtf(tsr_norm2(tsr_xyz(bond)));
}

#endif
