/* How coupling measures and rescales the motion of a group, or of groups of one kind in the lanes
 * of a SIMD register. */
#ifndef TSR_UPDATE_KERNELS_VELOCITIES_H
#define TSR_UPDATE_KERNELS_VELOCITIES_H

#include "update/kernels/control.h"
#include "update/kernels/group.h"

#define TSR_ARGS_velocities(ARRAY, VALUE)                                             \
    TSR_SUM_ARGS(ARRAY, VALUE)                                                        \
    ARRAY(tsr_alarm, alarm)                                                           \
    ARRAY(const tsr_placed_group, placed)                                             \
    ARRAY(const tsr_group_kind, kinds)                                                \
    ARRAY(tsr_float4, xq)                                                             \
    ARRAY(tsr_vec3, v)                                                                \
    ARRAY(tsr_box, box)                                                               \
    ARRAY(const int, atom_of_slot)                                                    \
    ARRAY(tsr_vec3, whole_v_of_atom) /* v(n), in velocity Verlet */                   \
    ARRAY(const tsr_bath, baths)                                                      \
    ARRAY(const tsr_control, control)                                                 \
    ARRAY(const tsr_vec3, drifts) /* by momentum group, and zero for atoms in none */ \
    VALUE(int, bath_count)                                                            \
    VALUE(int, momentum_group_count)                                                  \
    VALUE(int, duties)
TSR_DECLARE_ARGS(velocities)

/* Whether atom i ends a run of atoms with the same label, such as their bath. */
TSR_INLINE bool tsr_ends_run(TSR_GLOBAL const int *labels, int atoms, int i)
{
    return i + 1 == atoms || labels[i + 1] != labels[i];
}

TSR_INLINE void tsr_sum_kinetic(tsr_sums sums, tsr_truth counted,
                                TSR_GLOBAL const tsr_group_kind *kind, int atoms,
                                const tsr_group_vectors *v)
{
    tsr_real_tensor twice = tsr_real_zero_tensor();
    TSR_UNROLL
    for (int i = 0; i < TSR_GROUP_ATOMS; i++) {
        if (i >= atoms) continue;
        twice = tsr_add_outer(twice, tsr_scale(kind->mass[i], v->of[i]), v->of[i]);
        if (!tsr_ends_run(kind->bath, atoms, i)) continue;
        tsr_add_real_tensor_sum(sums, counted, tsr_kinetic_sum(kind->bath[i]), 0.5f, twice);
        twice = tsr_real_zero_tensor();
    }
}

TSR_INLINE void tsr_sum_momentum(const tsr_velocities_args *a, tsr_sums sums, tsr_truth counted,
                                 TSR_GLOBAL const tsr_group_kind *kind, int atoms,
                                 const tsr_group_vectors *v)
{
    tsr_real3 p = tsr_real_vec(0.0f, 0.0f, 0.0f);
    TSR_UNROLL
    for (int i = 0; i < TSR_GROUP_ATOMS; i++) {
        if (i >= atoms) continue;
        p = tsr_add_scaled(p, kind->mass[i], v->of[i]);
        if (!tsr_ends_run(kind->momentum_group, atoms, i)) continue;
        if (kind->momentum_group[i] < a->momentum_group_count) {
            const int first = tsr_momentum_sum(a->bath_count, kind->momentum_group[i]);
            tsr_add_real_sum(sums, counted, first, p.x);
            tsr_add_real_sum(sums, counted, first + 1, p.y);
            tsr_add_real_sum(sums, counted, first + 2, p.z);
        }
        p = tsr_real_vec(0.0f, 0.0f, 0.0f);
    }
}

enum {
    TSR_DUTIES_ON_VELOCITIES = TSR_DUTY_MOMENTUM | TSR_DUTY_CLOSE_CHAIN | TSR_DUTY_RESCALE_CELL
};

/* Whose laws slot i of a group follows. A site that rides on it follows linearly, and is as frozen
 * as the first atom. */
TSR_INLINE int tsr_leading_atom(TSR_GLOBAL const tsr_group_kind *kind, int i)
{
    return i < kind->shape.atoms ? i : 0;
}

TSR_INLINE tsr_real3 tsr_rescaled_velocity(const tsr_velocities_args *a,
                                           TSR_GLOBAL const tsr_group_kind *kind, int i,
                                           tsr_real3 v)
{
    if (a->duties & TSR_DUTY_MOMENTUM)
        v = tsr_sub(v, tsr_mobile_part(kind->frozen[i],
                                       tsr_real3_splat(a->drifts[kind->momentum_group[i]])));
    if (a->duties & TSR_DUTY_CLOSE_CHAIN) v = tsr_scale(a->baths[kind->bath[i]].closing_scale, v);
    if (a->duties & TSR_DUTY_RESCALE_CELL)
        v = tsr_multiply(tsr_real3_splat(a->control->velocity_scale), v);
    return v;
}

TSR_INLINE tsr_real3 tsr_stretched(const tsr_velocities_args *a, int frozen, tsr_real3 old)
{
    const tsr_real3 x = tsr_times_triangle(old, a->control->stretch);
    return tsr_real_vec((frozen & 1) ? old.x : x.x, (frozen & 2) ? old.y : x.y,
                        (frozen & 4) ? old.z : x.z);
}

/* No barostat halves or doubles a side in one move, unless it has gone wild. */
TSR_INLINE void tsr_stretch_box(const tsr_velocities_args *a)
{
    *a->box = tsr_box_of_triangle(*a->box, tsr_load_triangle(a->control->next_box));
    for (int d = 0; d < 3; d++)
        if (!(a->control->stretch[d] > 0.5f && a->control->stretch[d] < 2.0f))
            tsr_raise(a->alarm, TSR_ALARM_BOX_JUMP, -1);
}

#endif
