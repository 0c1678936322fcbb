/* The step of an update group that is held in registers: one by a thread, or groups of one kind
 * by the lanes of a SIMD register. */
#ifndef TSR_UPDATE_KERNELS_ADVANCE_H
#define TSR_UPDATE_KERNELS_ADVANCE_H

#include "update/kernels/move.h"

/* The vectors mean nothing beyond the shape's atoms. */
typedef struct tsr_held_group {
    tsr_whole first_slot;
    tsr_truth counted; /* see tsr_add_real_sum */
    int kind_index;
    TSR_GLOBAL const tsr_group_kind *kind;
    tsr_group_shape shape;
    tsr_group_vectors x, v, f, noise;
    tsr_group_vectors arms, move, fix; /* as in physics/constraints.h */
    tsr_real charge[TSR_GROUP_ATOMS];
} tsr_held_group;

#define TSR_EACH_ATOM(i, g)                   \
    TSR_UNROLL                                \
    for (int i = 0; i < TSR_GROUP_ATOMS; i++) \
        if (i < (g).shape.atoms)

TSR_INLINE bool tsr_has_rider(const tsr_move_args *a, const tsr_held_group *g)
{
    return TSR_TRAIT(a, TSR_HAS_RIDERS) && g->kind->has_rider;
}

/* Corrects the displacements and the velocities, for which they take 1 / inverse_time. Returns
 * false, and raises the alarm, if that is not possible. */
TSR_INLINE bool tsr_constrain_move(const tsr_move_args *a, tsr_held_group *g, float inverse_time)
{
    const tsr_truth constrained = tsr_constrain(&g->shape, &g->arms, &g->move, &g->fix);
    tsr_real distance = tsr_real_splat(0.0f);
    TSR_EACH_ATOM (i, *g) {
        const tsr_real3 allowed = tsr_mobile(a, g->kind, i, g->fix.of[i]);
        g->move.of[i] = tsr_add(g->move.of[i], allowed);
        g->v.of[i] = tsr_add_scaled(g->v.of[i], inverse_time, allowed);
        distance += tsr_norm1(g->move.of[i]);
    }
    const tsr_truth is_sound = tsr_both(constrained, distance < TSR_LONGEST_MOVE);
    if (tsr_all(is_sound)) return true;
    TSR_EACH_LANE (lane, tsr_not(is_sound))
        tsr_raise(a->alarm,
                  tsr_in_lane(constrained, lane) ? TSR_ALARM_RUNAWAY : TSR_ALARM_CONSTRAINT,
                  tsr_in_lane(g->first_slot, lane));
    return false;
}

/* As in GROMACS, both rounds of stochastic dynamics count, with the same factor. */
TSR_INLINE void tsr_add_star_slope(const tsr_move_args *a, tsr_sums sums, int duties,
                                   const tsr_held_group *g)
{
    if (!tsr_wants_constraint_slope(a, duties) || g->shape.is_water) return;
    tsr_add_real_sum(sums, g->counted, a->constraint_slope_sum,
                     tsr_star_slope(g->kind, a->group_ramps + g->kind_index, &g->arms, &g->fix,
                                    tsr_force_per_fix(a)));
}

/* Returns false, and raises the alarm, if the group cannot be moved. */
TSR_INLINE bool tsr_advance_group(const tsr_move_args *a, tsr_sums sums, int duties,
                                  tsr_held_group *g)
{
    g->arms = tsr_group_arms(g->shape.atoms, &g->x);
    g->move = tsr_zero_vectors();
    TSR_EACH_ATOM (i, *g) {
        if (TSR_TRAIT(a, TSR_IS_BROWNIAN))
            g->v.of[i] = tsr_stirred(a, g->kind, i, g->v.of[i], g->noise.of[i]);
        g->v.of[i] = tsr_kicked(a, duties, g->kind, i, g->v.of[i], g->f.of[i]);
        g->move.of[i] = tsr_scale(a->dt, g->v.of[i]);
    }
    if (!tsr_constrain_move(a, g, a->inverse_dt)) return false;
    const bool is_measured = (duties & TSR_DUTY_PRESSURE) && g->shape.atoms > 1;
    if (is_measured)
        tsr_add_real_virial(
            sums, g->counted,
            tsr_constraint_virial(g->kind, &g->arms, &g->fix, tsr_force_per_fix(a)));
    tsr_add_star_slope(a, sums, duties, g);

    if (TSR_TRAIT(a, TSR_HAS_FRICTION)) {
        TSR_EACH_ATOM (i, *g) {
            const tsr_real3 stirred = tsr_stirred(a, g->kind, i, g->v.of[i], g->noise.of[i]);
            g->move.of[i] =
                tsr_add_scaled(g->move.of[i], 0.5f * a->dt, tsr_sub(stirred, g->v.of[i]));
            g->v.of[i] = stirred;
        }
        if (!tsr_constrain_move(a, g, 2.0f * a->inverse_dt)) return false;
        tsr_add_star_slope(a, sums, duties, g);
    }
    TSR_EACH_ATOM (i, *g) g->x.of[i] = tsr_add(g->x.of[i], g->move.of[i]);
    if (is_measured && !g->shape.is_water)
        tsr_add_real_sum(sums, g->counted, TSR_SUM_CONSTRAINT_ERROR,
                         tsr_star_error(&g->shape, &g->x));
    return true;
}

TSR_INLINE tsr_real3 tsr_rider_position(const tsr_held_group *g)
{
    tsr_real3 arm = tsr_real_vec(0.0f, 0.0f, 0.0f);
    TSR_EACH_ATOM (i, *g) {
        if (i > 0)
            arm = tsr_add_scaled(arm, g->kind->rider_weight[i], tsr_sub(g->x.of[i], g->x.of[0]));
    }
    return tsr_add(g->x.of[0], arm);
}

#endif
