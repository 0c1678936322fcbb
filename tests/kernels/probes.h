/* Kernels that probe the device layer. */
#ifndef TSR_TESTS_KERNELS_PROBES_H
#define TSR_TESTS_KERNELS_PROBES_H

#include "physics/block.h"

/* Arguments of every width and alignment, to show that host and device agree on the layout. */
// clang-format off
#define TSR_ARGS_echo(ARRAY, VALUE)                                                   \
    VALUE(int, small) ARRAY(double, out) VALUE(float, real) VALUE(tsr_float4, vector) \
    VALUE(tsr_u8, byte) VALUE(tsr_i64, large) ARRAY(const int, absent) VALUE(double, precise)
// clang-format on
TSR_DECLARE_ARGS(echo)
TSR_ITEM_KERNEL(echo)
{
    (void)item;
    a->out[0] = (double)a->small;
    a->out[1] = (double)a->real;
    a->out[2] = (double)a->vector.w;
    a->out[3] = (double)a->byte;
    a->out[4] = (double)a->large;
    a->out[5] = a->absent ? 1.0 : 0.0;
    a->out[6] = a->precise;
}

/* Counts the visits to each item, and adds up the indices by worker. */
#define TSR_ARGS_tally(ARRAY, VALUE) ARRAY(int, visits) ARRAY(tsr_i64, index_sums)
TSR_DECLARE_ARGS(tally)
TSR_ITEM_KERNEL(tally)
{
    tsr_atomic_add(a->visits + item.index, 1);
    tsr_worker_add(a->index_sums + item.worker, 0, (tsr_i64)item.index << 20);
}

/* x -> 3 x + term. Two of these do not commute, so the result shows their order. */
#define TSR_ARGS_fold(ARRAY, VALUE) ARRAY(tsr_u32, values) VALUE(tsr_u32, term)
TSR_DECLARE_ARGS(fold)
TSR_ITEM_KERNEL(fold)
{
    a->values[item.index] = 3 * a->values[item.index] + a->term;
}

/* Each block reverses its part of the array through shared memory, and adds OFFSET. */
#define PROBE_THREADS 64
#define TSR_ARGS_reverse(ARRAY, VALUE) ARRAY(int, values)
TSR_DECLARE_ARGS(reverse)

#if !defined(TSR_HOST) && defined(OFFSET)
typedef struct reverse_shared {
    int values[PROBE_THREADS];
} reverse_shared;

TSR_BLOCK_KERNEL(reverse, PROBE_THREADS, 1, reverse_shared)
{
    TSR_GLOBAL int *mine = a->values + TSR_BLOCK_INDEX * PROBE_THREADS + TSR_THREAD_INDEX;
    shared->values[TSR_THREAD_INDEX] = *mine;
    tsr_block_barrier();
    *mine = shared->values[PROBE_THREADS - 1 - TSR_THREAD_INDEX] + OFFSET;
}
#endif

#endif
