/* The pair lists of a GPU, and the arguments of the kernels that write and read them.
 *
 * Rows and pieces get their places from atomic cursors, so places vary from run to run. What each
 * holds does not, and neither do the sums, which are in fixed point. */
#ifndef TSR_NONBONDED_KERNELS_LISTS_H
#define TSR_NONBONDED_KERNELS_LISTS_H

#include "nonbonded/kernels/exclusions.h"
#include "nonbonded/kernels/neighbours.h"
#include "physics/forces.h"
#include "physics/pair.h"
#include "physics/sums.h"

/* A batch is one j-atom for each lane of a warp. */
enum { TSR_BATCH_SIZE = 32 };

/* An i-cluster's part of the outer list. */
typedef struct tsr_row {
    int first, count;
    int with_exclusions; /* these entries come first */
} tsr_row;

/* An i-cluster's part of the inner list is cut into pieces, each the work of one warp. */
typedef struct tsr_piece {
    int cluster, lj_order;
    int first_batch;
    short batches;
    short masked_batches; /* the first so many have exclusion masks */
} tsr_piece;

/* What the lists asked for, whether or not it fitted. */
typedef struct tsr_list_use {
    tsr_i64 outer_entries;
    tsr_i64 inner; /* pieces in the upper half, batches in the lower */
    int is_frozen; /* an alarm was up before this kernel began */
} tsr_list_use;

/* One item. It runs before each search and each prune. */
#define TSR_ARGS_open_list(ARRAY, VALUE) \
    ARRAY(tsr_list_use, use)             \
    ARRAY(const tsr_alarm, alarm)        \
    VALUE(int, is_outer)
TSR_DECLARE_ARGS(open_list)

TSR_ITEM_KERNEL(open_list)
{
    (void)item;
    a->use->is_frozen = a->alarm->raised;
    if (a->alarm->raised) return;
    if (a->is_outer) a->use->outer_entries = 0;
    a->use->inner = 0;
}

#define TSR_ARGS_search_clusters(ARRAY, VALUE) \
    TSR_SEARCH_ARGS(ARRAY, VALUE)              \
    TSR_EXCLUSION_ARGS(ARRAY, VALUE)           \
    ARRAY(tsr_row, rows)                       \
    ARRAY(tsr_u32, outer)                      \
    ARRAY(tsr_list_use, use)                   \
    ARRAY(tsr_alarm, alarm)                    \
    VALUE(int, outer_capacity)
TSR_DECLARE_ARGS(search_clusters)

#define TSR_ARGS_prune_rows(ARRAY, VALUE)                                      \
    TSR_EXCLUSION_ARGS(ARRAY, VALUE)                                           \
    ARRAY(const tsr_float4, xq)                                                \
    ARRAY(const tsr_float4, shifts)                                            \
    ARRAY(const tsr_cluster, clusters)                                         \
    ARRAY(tsr_row, rows)                                                       \
    ARRAY(tsr_u32, outer)                                                      \
    ARRAY(tsr_piece, pieces)                                                   \
    ARRAY(tsr_u32, inner)                                                      \
    ARRAY(tsr_u8, masks) /* beside `inner`; written for masked batches only */ \
    ARRAY(tsr_list_use, use)                                                   \
    ARRAY(tsr_alarm, alarm)                                                    \
    VALUE(int, piece_capacity)                                                 \
    VALUE(int, batch_capacity)                                                 \
    VALUE(float, inner_radius)                                                 \
    VALUE(float, outer_radius)
TSR_DECLARE_ARGS(prune_rows)

#define TSR_ARGS_pair_forces(ARRAY, VALUE) \
    TSR_FORCE_ARGS(ARRAY, VALUE)           \
    TSR_SUM_ARGS(ARRAY, VALUE)             \
    ARRAY(const tsr_float4, xq)            \
    ARRAY(const tsr_float4, shifts)        \
    ARRAY(const tsr_float2, lj)            \
    ARRAY(const tsr_float2, lj_table)      \
    ARRAY(const tsr_piece, pieces)         \
    ARRAY(const tsr_u32, inner)            \
    ARRAY(const tsr_u8, masks)             \
    ARRAY(const tsr_list_use, use)         \
    VALUE(tsr_pair_constants, constants)
TSR_DECLARE_ARGS(pair_forces)

#endif
