/* What coupling does to the atoms: it measures their motion, and rescales it. An item is a group.
 */
#ifndef TSR_UPDATE_KERNELS_RESCALE_H
#define TSR_UPDATE_KERNELS_RESCALE_H

#include "update/kernels/velocities.h"

/* A kernel of its own, so that no bit of a move depends on whether it is measured. */
TSR_ITEM_KERNEL_OF(measure, velocities)
{
    if (a->alarm->raised) return;
    const tsr_placed_group group = a->placed[item.index];
    TSR_GLOBAL const tsr_group_kind *kind = a->kinds + group.kind;
    const tsr_sums sums = TSR_SUMS(a, item.worker);
    tsr_group_vectors v;
    TSR_UNROLL
    for (int i = 0; i < TSR_GROUP_ATOMS; i++) v.of[i] = a->v[tsr_group_slot(group, i)];
    if (a->duties & TSR_DUTY_KINETIC) tsr_sum_kinetic(sums, true, kind, kind->shape.atoms, &v);
    if (a->duties & TSR_DUTY_MOMENTUM) tsr_sum_momentum(a, sums, true, kind, kind->shape.atoms, &v);
}

TSR_ITEM_KERNEL_OF(rescale, velocities)
{
    if (a->alarm->raised) return;
    const tsr_placed_group group = a->placed[item.index];
    TSR_GLOBAL const tsr_group_kind *kind = a->kinds + group.kind;
    const bool stretches = a->duties & TSR_DUTIES_STRETCHING;
    for (int i = 0; i < group.atoms; i++) {
        const int slot = group.first_slot + i, atom = tsr_leading_atom(kind, i);
        const int frozen = kind->frozen[atom];
        if (a->duties & TSR_DUTIES_ON_VELOCITIES)
            a->v[slot] = tsr_rescaled_velocity(a, kind, atom, a->v[slot]);
        if (!stretches) continue;
        const tsr_float4 xq = a->xq[slot];
        a->xq[slot] = tsr_xyzw(tsr_stretched(a, frozen, tsr_xyz(xq)), xq.w);
    }
    if (stretches && item.index == 0) tsr_stretch_box(a);
}

/* Keeps v(n) in topology order. */
TSR_ITEM_KERNEL_OF(store_whole_step, velocities)
{
    if (a->alarm->raised) return;
    const tsr_placed_group group = a->placed[item.index];
    for (int slot = group.first_slot; slot < group.first_slot + group.atoms; slot++)
        a->whole_v_of_atom[a->atom_of_slot[slot]] = a->v[slot];
}

#endif
