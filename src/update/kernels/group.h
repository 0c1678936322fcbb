/* Update groups: the atoms that constraints tie together. One thread moves a group.
 * A virtual site that rides with no group is a group too, whose shape has no atoms. */
#ifndef TSR_UPDATE_KERNELS_GROUP_H
#define TSR_UPDATE_KERNELS_GROUP_H

#include "physics/constraints.h"

/* What groups have in common. A system has few kinds, so they stay in cache. */
typedef struct tsr_group_kind {
    tsr_group_shape shape;
    float mass[TSR_MAX_GROUP_ATOMS];
    int bath[TSR_MAX_GROUP_ATOMS];
    int momentum_group[TSR_MAX_GROUP_ATOMS]; /* the number of groups if in none */
    int frozen[TSR_MAX_GROUP_ATOMS];         /* bits 0, 1 and 2 for x, y and z */
    int in_network;                          /* the group is one atom, which a team moves */
    int has_rider; /* a virtual site, in the slot after the group's atoms */
    float rider_weight[TSR_MAX_GROUP_ATOMS];
} tsr_group_kind;

/* `v` without its frozen components. */
TSR_INLINE tsr_real3 tsr_mobile_part(int frozen, tsr_real3 v)
{
    const tsr_real zero = tsr_real_splat(0.0f);
    return tsr_real_vec((frozen & 1) ? zero : v.x, (frozen & 2) ? zero : v.y,
                        (frozen & 4) ? zero : v.z);
}

/* A group in spatial order. Its atoms fill consecutive slots, and are never split by the box. */
typedef struct tsr_placed_group {
    int first_slot;
    int atoms; /* with virtual sites */
    int kind;
} tsr_placed_group;

/* Beyond the group's last atom this repeats its slot. Such loads need no branch, so all are in
 * flight at once. */
TSR_INLINE int tsr_group_slot(tsr_placed_group group, int i)
{
    return group.first_slot + tsr_imin(i, group.atoms - 1);
}

/* The r f^T of a group's constraints, if an atom's force is its mass times `fix` times `factor`. */
TSR_INLINE tsr_real_tensor tsr_constraint_virial(TSR_GLOBAL const tsr_group_kind *kind,
                                                 const tsr_group_vectors *arms,
                                                 const tsr_group_vectors *fix, float factor)
{
    tsr_real_tensor virial = tsr_real_zero_tensor();
    TSR_UNROLL
    for (int i = 1; i < TSR_GROUP_ATOMS; i++)
        virial = tsr_add_outer(virial, arms->of[i], tsr_scale(kind->mass[i] * factor, fix->of[i]));
    return virial;
}

/* As a node of a network, a wholly frozen atom is infinitely heavy. */
TSR_INLINE float tsr_node_inverse_mass(TSR_GLOBAL const tsr_group_kind *kind)
{
    return kind->frozen[0] == 7 ? 0.0f : kind->shape.inverse_mass[0];
}

/* The kernel arguments for groups in topology order: group g has the atoms from
 * group_atoms[group_start[g]] up to the next group's. */
#define TSR_GROUP_ARGS(ARRAY, VALUE) \
    ARRAY(const int, group_start)    \
    ARRAY(const int, group_atoms)    \
    ARRAY(const int, group_kind)

#endif
