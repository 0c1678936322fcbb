/* Moves update groups. An item is a group. */
#ifndef TSR_UPDATE_KERNELS_MOVE_GROUPS_H
#define TSR_UPDATE_KERNELS_MOVE_GROUPS_H

#include "update/kernels/advance.h"

/* Returns false for a group that is not for this kernel to move. */
TSR_INLINE bool tsr_hold_group(const tsr_move_args *a, tsr_placed_group placed, bool with_wide,
                               bool takes_forces, tsr_held_group *g)
{
    const tsr_forces forces = TSR_FORCES(a);
    g->first_slot = placed.first_slot;
    g->counted = true;
    g->kind_index = placed.kind;
    g->kind = a->kinds + placed.kind;
    g->shape = g->kind->shape;
    TSR_UNROLL
    for (int i = 0; i < TSR_GROUP_ATOMS; i++) {
        const int slot = tsr_group_slot(placed, i);
        const tsr_float4 xq = a->xq[slot];
        g->x.of[i] = tsr_xyz(xq);
        g->charge[i] = xq.w;
        g->v.of[i] = a->v[slot];
        g->f.of[i] = tsr_read_narrow_force(forces, slot);
        g->noise.of[i] = TSR_TRAIT(a, TSR_HAS_FRICTION | TSR_IS_BROWNIAN)
                             ? a->noise[slot]
                             : tsr_vec(0.0f, 0.0f, 0.0f);
    }
    const int last_slot = placed.first_slot + placed.atoms - 1;
    tsr_vec3 on_rider = tsr_vec(0.0f, 0.0f, 0.0f);
    if (TSR_TRAIT(a, TSR_HAS_RIDERS)) on_rider = tsr_read_force(forces, last_slot, with_wide);
    if (TSR_TRAIT(a, TSR_HAS_BYSTANDERS) && (g->kind->in_network || g->shape.atoms == 0))
        return false;

    TSR_EACH_ATOM (i, *g) {
        g->f.of[i] = tsr_total_force(forces, placed.first_slot + i, g->f.of[i], with_wide);
        if (takes_forces) tsr_clear_force(forces, placed.first_slot + i, with_wide);
        if (tsr_has_rider(a, g))
            g->f.of[i] = tsr_add_scaled(g->f.of[i], g->kind->rider_weight[i], on_rider);
    }
    if (takes_forces && tsr_has_rider(a, g)) tsr_clear_force(forces, last_slot, with_wide);
    return true;
}

TSR_INLINE void tsr_release_group(const tsr_move_args *a, const tsr_held_group *g)
{
    TSR_EACH_ATOM (i, *g) {
        a->xq[g->first_slot + i] = tsr_xyzw(g->x.of[i], g->charge[i]);
        a->v[g->first_slot + i] = g->v.of[i];
    }
    if (!tsr_has_rider(a, g)) return;
    const tsr_vec3 rider = tsr_rider_position(g);
    TSR_GLOBAL tsr_float4 *xq = a->xq + g->first_slot + g->shape.atoms;
    xq->x = rider.x;
    xq->y = rider.y;
    xq->z = rider.z;
}

TSR_ITEM_KERNEL_OF(move_groups, move)
{
    const tsr_placed_group placed = a->placed[item.index];
    const tsr_alarm alarm = *a->alarm;
    if (alarm.raised) return;
    const int duties = a->duties & TSR_POSSIBLE_DUTIES;
    const bool is_real = !(duties & TSR_DUTY_REHEARSAL);
    if (item.index == 0 && is_real) a->clock->step++;
    tsr_held_group g;
    if (!tsr_hold_group(a, placed, alarm.wide_forces, is_real, &g)) return;
    const tsr_sums sums = TSR_SUMS(a, item.worker);
    if (tsr_advance_group(a, sums, duties, &g) && is_real) tsr_release_group(a, &g);
}

#if TSR_WITH_HALF_KICK
/* The first half of velocity Verlet. It keeps the forces. */
TSR_ITEM_KERNEL_OF(kick_groups, move)
{
    const tsr_alarm alarm = *a->alarm;
    tsr_held_group g;
    if (alarm.raised || !tsr_hold_group(a, a->placed[item.index], alarm.wide_forces, false, &g))
        return;
    tsr_group_vectors v = tsr_zero_vectors();
    TSR_EACH_ATOM (i, g)
        v.of[i] = tsr_kicked(a, a->duties & TSR_DUTY_PISTON, g.kind, i, g.v.of[i], g.f.of[i]);
    const tsr_group_vectors arms = tsr_group_arms(g.shape.atoms, &g.x);
    const tsr_group_vectors fix = tsr_project(&g.shape, &arms, &v);
    TSR_EACH_ATOM (i, g)
        a->v[g.first_slot + i] = tsr_mobile(a, g.kind, i, tsr_add(v.of[i], fix.of[i]));
}
#endif

#endif
