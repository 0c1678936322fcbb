/* Clusters, periodic shifts and list entries. */
#ifndef TSR_NONBONDED_KERNELS_CLUSTER_H
#define TSR_NONBONDED_KERNELS_CLUSTER_H

#include "physics/box.h"

enum { TSR_CLUSTER_SIZE = 8 };

/* Padding slots lie at this coordinate on each axis, in nm. */
#define TSR_FAR_AWAY 1e5f

typedef struct tsr_cluster {
    tsr_float4 low;  /* the bounding box at the last search; w holds the bits of `lj_order` */
    tsr_float4 high; /* below `low` for an empty cluster; bit i of w: atom i has Lennard-Jones */
} tsr_cluster;

TSR_INLINE bool tsr_cluster_is_empty(tsr_cluster cluster)
{
    return cluster.high.x < cluster.low.x;
}

/* An lj_order lists a cluster's slots, 3 bits each, those with Lennard-Jones first. Their number
 * follows. Padding stays last. */
TSR_INLINE int tsr_lj_order_slot(int lj_order, int place)
{
    return (lj_order >> (3 * place)) & 7;
}

TSR_INLINE int tsr_lj_order_count(int lj_order)
{
    return lj_order >> (3 * TSR_CLUSTER_SIZE);
}

/* Under every tsr_lj_rule, an atom without Lennard-Jones has all bits zero. */
TSR_INLINE bool tsr_has_lj(tsr_float2 lj)
{
    return (tsr_float_bits(lj.x) | tsr_float_bits(lj.y)) != 0;
}

/* A shift is the lattice vector that is added to a j-atom. These ranges suffice while the outer
 * radius plus twice the grid's reach is below ax, by and cz. Half lists need no negative a. */
enum {
    TSR_MAX_SHIFT_A = 3,
    TSR_MAX_SHIFT_B = 2,
    TSR_MAX_SHIFT_C = 1,
    TSR_SHIFTS_B = 2 * TSR_MAX_SHIFT_B + 1,
    TSR_SHIFTS_C = 2 * TSR_MAX_SHIFT_C + 1,
    TSR_NO_SHIFT = TSR_MAX_SHIFT_B * TSR_SHIFTS_C + TSR_MAX_SHIFT_C,
    TSR_SHIFT_BITS = 6,
    TSR_SHIFT_COUNT = 1 << TSR_SHIFT_BITS,
    TSR_FAR_SHIFT = TSR_SHIFT_COUNT - 1 /* out of everyone's range: it makes a filler of any atom */
};

TSR_INLINE int tsr_shift_index(int na, int nb, int nc)
{
    return TSR_NO_SHIFT + (na * TSR_SHIFTS_B + nb) * TSR_SHIFTS_C + nc;
}

TSR_INLINE tsr_vec3 tsr_shift_vector(tsr_box box, int shift)
{
    if (shift == TSR_FAR_SHIFT) return tsr_vec(-TSR_FAR_AWAY, 0.0f, 0.0f);
    const int na = shift / (TSR_SHIFTS_B * TSR_SHIFTS_C);
    const int nb = shift / TSR_SHIFTS_C % TSR_SHIFTS_B - TSR_MAX_SHIFT_B;
    const int nc = shift % TSR_SHIFTS_C - TSR_MAX_SHIFT_C;
    return tsr_lattice_vector(box, (float)na, (float)nb, (float)nc);
}

/* A list entry: a slot and a shift. An outer entry has the first slot of its cluster. */
enum { TSR_MAX_SLOTS = 1 << (32 - TSR_SHIFT_BITS) };

TSR_INLINE tsr_u32 tsr_make_entry(int slot, int shift)
{
    return ((tsr_u32)slot << TSR_SHIFT_BITS) | (tsr_u32)shift;
}

TSR_INLINE int tsr_entry_slot(tsr_u32 entry)
{
    return (int)(entry >> TSR_SHIFT_BITS);
}

TSR_INLINE int tsr_entry_shift(tsr_u32 entry)
{
    return (int)(entry & (TSR_SHIFT_COUNT - 1));
}

/* Pairs within a cluster are listed both ways, and count half. */
TSR_INLINE bool tsr_entry_is_own(tsr_u32 entry, int cluster)
{
    return tsr_entry_slot(entry) / TSR_CLUSTER_SIZE == cluster &&
           tsr_entry_shift(entry) == TSR_NO_SHIFT;
}

#endif
