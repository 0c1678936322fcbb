/* Leap-frog with constraints, and the rescaling that may follow it. An item is a group. */
#ifndef TSR_UPDATE_KERNELS_LEAPFROG_H
#define TSR_UPDATE_KERNELS_LEAPFROG_H

#include "physics/forces.h"
#include "update/kernels/control.h"
#include "update/kernels/group.h"

/* Plain steps get a kernel without the code for any duty. */
#ifndef TSR_POSSIBLE_DUTIES
#define TSR_POSSIBLE_DUTIES (~0)
#endif

/* In nm. No sound simulation comes near it, and no pair list survives it. */
#define TSR_LONGEST_MOVE 2.0f

#define TSR_ARGS_move(ARRAY, VALUE)                                                   \
    TSR_FORCE_ARGS(ARRAY, VALUE)                                                      \
    TSR_SUM_ARGS(ARRAY, VALUE)                                                        \
    ARRAY(const tsr_placed_group, placed)                                             \
    ARRAY(const tsr_group_kind, kinds)                                                \
    ARRAY(tsr_float4, xq)                                                             \
    ARRAY(tsr_vec3, v)                                                                \
    ARRAY(tsr_control, control)                                                       \
    ARRAY(const tsr_bath, baths)                                                      \
    ARRAY(const tsr_vec3, drifts) /* by momentum group, and zero for atoms in none */ \
    VALUE(int, bath_count)                                                            \
    VALUE(int, momentum_group_count)                                                  \
    VALUE(int, duties)                                                                \
    VALUE(float, dt)                                                                  \
    VALUE(float, inverse_dt)
TSR_DECLARE_ARGS(move)

/* Whether atom i ends a run of atoms with the same label, such as their bath. */
TSR_INLINE bool tsr_ends_run(TSR_GLOBAL const int *labels, int atoms, int i)
{
    return i + 1 == atoms || labels[i + 1] != labels[i];
}

TSR_INLINE void tsr_sum_kinetic(tsr_sums sums, TSR_GLOBAL const tsr_group_kind *kind, int atoms,
                                const tsr_group_vectors *v)
{
    tsr_tensor twice = tsr_zero_tensor();
    TSR_UNROLL
    for (int i = 0; i < TSR_GROUP_ATOMS; i++) {
        if (i >= atoms) continue;
        twice = tsr_add_outer(twice, tsr_scale(kind->mass[i], v->of[i]), v->of[i]);
        if (!tsr_ends_run(kind->bath, atoms, i)) continue;
        tsr_add_tensor_sum(sums, tsr_kinetic_sum(kind->bath[i]), 0.5f, twice);
        twice = tsr_zero_tensor();
    }
}

TSR_INLINE void tsr_sum_momentum(const tsr_move_args *a, tsr_sums sums,
                                 TSR_GLOBAL const tsr_group_kind *kind, int atoms,
                                 const tsr_group_vectors *v)
{
    tsr_vec3 p = tsr_vec(0.0f, 0.0f, 0.0f);
    TSR_UNROLL
    for (int i = 0; i < TSR_GROUP_ATOMS; i++) {
        if (i >= atoms) continue;
        p = tsr_add_scaled(p, kind->mass[i], v->of[i]);
        if (!tsr_ends_run(kind->momentum_group, atoms, i)) continue;
        if (kind->momentum_group[i] < a->momentum_group_count) {
            const int first = tsr_momentum_sum(a->bath_count, kind->momentum_group[i]);
            tsr_add_sum(sums, first, p.x);
            tsr_add_sum(sums, first + 1, p.y);
            tsr_add_sum(sums, first + 2, p.z);
        }
        p = tsr_vec(0.0f, 0.0f, 0.0f);
    }
}

/* The force of a constraint is mass * fix / dt^2. */
TSR_INLINE void tsr_sum_constraint_virial(tsr_sums sums, TSR_GLOBAL const tsr_group_kind *kind,
                                          const tsr_group_vectors *arms,
                                          const tsr_group_vectors *fix, float inverse_dt)
{
    tsr_tensor virial = tsr_zero_tensor();
    TSR_UNROLL
    for (int i = 1; i < TSR_GROUP_ATOMS; i++)
        virial = tsr_add_outer(virial, arms->of[i],
                               tsr_scale(kind->mass[i] * inverse_dt * inverse_dt, fix->of[i]));
    tsr_add_virial(sums, virial);
}

TSR_ITEM_KERNEL_OF(leap, move)
{
    const tsr_placed_group group = a->placed[item.index];
    const tsr_alarm alarm = *a->alarm;
    if (alarm.raised) return;
    if (item.index == 0) a->control->step++;
    const int duties = a->duties & TSR_POSSIBLE_DUTIES;
    const tsr_forces forces = TSR_FORCES(a);
    TSR_GLOBAL const tsr_group_kind *kind = a->kinds + group.kind;
    const tsr_group_shape shape = kind->shape;

    tsr_group_vectors x = tsr_zero_vectors(), v = x, f = x, move = x, fix;
    float charge[TSR_GROUP_ATOMS];
    TSR_UNROLL
    for (int i = 0; i < TSR_GROUP_ATOMS; i++) {
        /* Loads that repeat the last atom need no branch, so all are in flight at once. */
        const int slot = group.first_slot + tsr_imin(i, group.atoms - 1);
        const tsr_float4 xq = a->xq[slot];
        x.of[i] = tsr_xyz(xq);
        charge[i] = xq.w;
        v.of[i] = a->v[slot];
        f.of[i] = tsr_read_narrow_force(forces, slot);
    }
    float longest_move = 0.0f;
    TSR_UNROLL
    for (int i = 0; i < TSR_GROUP_ATOMS; i++) {
        if (i >= group.atoms) continue;
        const int slot = group.first_slot + i;
        const tsr_vec3 force = tsr_total_force(forces, slot, f.of[i], alarm.wide_forces);
        tsr_clear_force(forces, slot, alarm.wide_forces);
        const tsr_vec3 before = v.of[i];
        if (duties & TSR_DUTY_THERMOSTAT)
            v.of[i] = tsr_scale(a->baths[kind->bath[i]].scale, before);
        if (duties & TSR_DUTY_PISTON)
            v.of[i] = tsr_sub(v.of[i], tsr_multiply(a->control->friction, before));
        v.of[i] = tsr_add_scaled(v.of[i], a->dt * shape.inverse_mass[i], force);
        move.of[i] = tsr_scale(a->dt, v.of[i]);
        longest_move += tsr_norm1(move.of[i]);
    }

    const tsr_group_vectors arms = tsr_group_arms(group.atoms, &x);
    const bool constrained = tsr_constrain(&shape, &arms, &move, &fix);
    if (!constrained || !(longest_move < TSR_LONGEST_MOVE)) {
        tsr_raise(a->alarm, constrained ? TSR_ALARM_RUNAWAY : TSR_ALARM_CONSTRAINT,
                  group.first_slot);
        return;
    }
    TSR_UNROLL
    for (int i = 0; i < TSR_GROUP_ATOMS; i++) {
        if (i >= group.atoms) continue;
        x.of[i] = tsr_add(x.of[i], tsr_add(move.of[i], fix.of[i]));
        v.of[i] = tsr_add_scaled(v.of[i], a->inverse_dt, fix.of[i]);
        a->xq[group.first_slot + i] = tsr_xyzw(x.of[i], charge[i]);
        a->v[group.first_slot + i] = v.of[i];
    }

    const tsr_sums sums = TSR_SUMS(a, item.worker);
    if (duties & TSR_DUTY_KINETIC) tsr_sum_kinetic(sums, kind, group.atoms, &v);
    if (duties & TSR_DUTY_MOMENTUM) tsr_sum_momentum(a, sums, kind, group.atoms, &v);
    if ((duties & TSR_DUTY_PRESSURE) && group.atoms > 1) {
        tsr_sum_constraint_virial(sums, kind, &arms, &fix, a->inverse_dt);
        if (!shape.is_water)
            tsr_add_sum(sums, TSR_SUM_CONSTRAINT_ERROR, tsr_star_error(&shape, &x));
    }
}

TSR_ITEM_KERNEL_OF(rescale, move)
{
    if (a->alarm->raised) return;
    const tsr_placed_group group = a->placed[item.index];
    const tsr_vec3 stretch = a->control->stretch, velocity_scale = a->control->velocity_scale;
    for (int i = 0; i < group.atoms; i++) {
        const int slot = group.first_slot + i;
        tsr_vec3 v = a->v[slot];
        if (a->duties & TSR_DUTY_MOMENTUM)
            v = tsr_sub(v, a->drifts[a->kinds[group.kind].momentum_group[i]]);
        if (a->duties & TSR_DUTY_C_RESCALE) v = tsr_multiply(velocity_scale, v);
        a->v[slot] = v;
        if (!(a->duties & TSR_DUTIES_RESIZING)) continue;
        const tsr_float4 xq = a->xq[slot];
        a->xq[slot] = tsr_xyzw(tsr_multiply(stretch, tsr_xyz(xq)), xq.w);
    }
}

#endif
