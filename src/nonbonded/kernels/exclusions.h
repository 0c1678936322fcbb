/* Exclusions by pair of clusters. Each i-cluster has a small hash table, keyed by j-cluster.
 * Where a key lands depends on timing; what a look-up finds does not. */
#ifndef TSR_NONBONDED_KERNELS_EXCLUSIONS_H
#define TSR_NONBONDED_KERNELS_EXCLUSIONS_H

#include "nonbonded/kernels/cluster.h"

typedef struct tsr_exclusion_table {
    TSR_GLOBAL int *keys; /* [clusters][width]: a j-cluster, or -1 */
    /* [clusters][width][8] bytes, one for each j-atom. Bit i is set if it excludes the cluster's
     * atom i. Every atom excludes itself. */
    TSR_GLOBAL tsr_u32 *masks;
    int width; /* a power of two */
} tsr_exclusion_table;

#define TSR_EXCLUSION_ARGS(ARRAY, VALUE) \
    ARRAY(int, exclusion_keys) ARRAY(tsr_u32, exclusion_masks) VALUE(int, exclusion_width)
#define TSR_EXCLUSIONS(a)                                               \
    {                                                                   \
        (a)->exclusion_keys, (a)->exclusion_masks, (a)->exclusion_width \
    }

TSR_INLINE size_t tsr_exclusion_place(tsr_exclusion_table table, int i_cluster, int probe)
{
    return (size_t)i_cluster * (size_t)table.width + (size_t)(probe & (table.width - 1));
}

/* The probe at which the clusters' masks are, or -1 if they exclude nothing. */
TSR_INLINE int tsr_find_exclusions(tsr_exclusion_table table, int i_cluster, int j_cluster)
{
    for (int probe = j_cluster; probe < j_cluster + table.width; probe++) {
        const int key = table.keys[tsr_exclusion_place(table, i_cluster, probe)];
        if (key == j_cluster) return probe;
        if (key < 0) break;
    }
    return -1;
}

/* The i-atoms that a j-atom excludes, as 8 bits. */
TSR_INLINE tsr_u32 tsr_exclusion_mask(tsr_exclusion_table table, int i_cluster, int j_slot)
{
    const int probe = tsr_find_exclusions(table, i_cluster, j_slot / TSR_CLUSTER_SIZE);
    if (probe < 0) return 0;
    const int j = j_slot % TSR_CLUSTER_SIZE;
    const tsr_u32 word = table.masks[2 * tsr_exclusion_place(table, i_cluster, probe) + j / 4];
    return (word >> (8 * (j % 4))) & 0xff;
}

/* Returns false if the table is full. Safe from an item that is the i-slot: the host gives a
 * cluster's items to one thread, and so needs no atomics. */
TSR_INLINE bool tsr_insert_exclusion(tsr_exclusion_table table, int i_slot, int j_slot)
{
    const int i_cluster = i_slot / TSR_CLUSTER_SIZE, i = i_slot % TSR_CLUSTER_SIZE;
    const int j_cluster = j_slot / TSR_CLUSTER_SIZE, j = j_slot % TSR_CLUSTER_SIZE;
    for (int probe = j_cluster; probe < j_cluster + table.width; probe++) {
        const size_t place = tsr_exclusion_place(table, i_cluster, probe);
        TSR_GLOBAL tsr_u32 *word = table.masks + 2 * place + j / 4;
        const tsr_u32 bit = 1U << (8 * (j % 4) + i);
#if defined(TSR_HOST)
        if (table.keys[place] >= 0 && table.keys[place] != j_cluster) continue;
        table.keys[place] = j_cluster;
        *word |= bit;
#else
        const int key = tsr_atomic_swap_if(table.keys + place, -1, j_cluster);
        if (key >= 0 && key != j_cluster) continue;
        tsr_atomic_or(word, bit);
#endif
        return true;
    }
    return false;
}

#endif
