/* Update groups: the atoms that constraints tie together. One thread moves a group. */
#ifndef TSR_UPDATE_KERNELS_GROUP_H
#define TSR_UPDATE_KERNELS_GROUP_H

#include "physics/constraints.h"

/* What groups have in common. A system has few kinds, so they stay in cache. */
typedef struct tsr_group_kind {
    tsr_group_shape shape;
    float mass[TSR_MAX_GROUP_ATOMS];
    int bath[TSR_MAX_GROUP_ATOMS];
    int momentum_group[TSR_MAX_GROUP_ATOMS]; /* the number of groups if in none */
} tsr_group_kind;

/* A group in spatial order. Its atoms fill consecutive slots, and are never split by the box. */
typedef struct tsr_placed_group {
    int first_slot;
    int atoms;
    int kind;
} tsr_placed_group;

/* The kernel arguments for groups in topology order: group g has the atoms from
 * group_atoms[group_start[g]] up to the next group's. */
#define TSR_GROUP_ARGS(ARRAY, VALUE) \
    ARRAY(const int, group_start)    \
    ARRAY(const int, group_atoms)    \
    ARRAY(const int, group_kind)

#endif
