/* The pair lists of the CPU back ends. They come in shelves, each for a few consecutive i-clusters.
 * What a shelf holds does not depend on the thread that fills it. */
#ifndef TSR_NONBONDED_CPU_LISTS_H
#define TSR_NONBONDED_CPU_LISTS_H

#include "nonbonded/cpu/kernels.h"

enum { TSR_SHELF_CLUSTERS = 8 };

/* An array that grows. All zero is empty. */
typedef struct tsr_words {
    tsr_u32 *at;
    size_t count, capacity;
} tsr_words;

/* The j-clusters of an i-cluster. Those with which it has exclusions come first. */
typedef struct tsr_outer_list {
    size_t start; /* in the shelf's outer words */
    int excluding_end, end;
} tsr_outer_list;

/* All zero, but for the range of clusters, is a shelf of empty lists. */
typedef struct tsr_shelf {
    int first_cluster, cluster_count;
    tsr_outer_list outer[TSR_SHELF_CLUSTERS];
    tsr_inner_list inner[TSR_SHELF_CLUSTERS];
    tsr_words outer_words, inner_words;
} tsr_shelf;

/* The bits that are set in each byte. */
typedef struct tsr_bit_table {
    tsr_u32 steps[256][TSR_CLUSTER_SIZE]; /* from a cluster's entry to those of these atoms */
    tsr_u8 count[256];
} tsr_bit_table;

void tsr_tabulate_bits(tsr_bit_table *table);

/* What one thread needs to make lists. */
typedef struct tsr_list_maker {
    const tsr_pair_context *context;
    const tsr_cpu_kernels *kernels;
    const tsr_bit_table *bits;
    tsr_words entries, near; /* scratch */
} tsr_list_maker;

/* These return false if memory ran out. The shelf may then only be freed. */
bool tsr_search_shelf(tsr_list_maker *maker, tsr_shelf *shelf);
bool tsr_prune_shelf(tsr_list_maker *maker, tsr_shelf *shelf);

void tsr_free_shelf(tsr_shelf *shelf);
void tsr_free_list_maker(tsr_list_maker *maker);

#endif
