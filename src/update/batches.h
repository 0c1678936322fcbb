/* Update groups in batches, for the simd back end: groups of one kind, one in each lane. So all
 * that a kind holds, and every branch on it, stays scalar. No result depends on the batching. */
#ifndef TSR_UPDATE_BATCHES_H
#define TSR_UPDATE_BATCHES_H

#include "physics/lanes.h"
#include "update/kernels/group.h"

typedef struct tsr_group_batch {
    tsr_indices first_slots; /* the lanes beyond `count` repeat the first */
    int count, kind;
    int slots; /* of each group */
} tsr_group_batch;

typedef void tsr_batch_task(const void *args, const tsr_group_batch *batch, int worker);

TSR_INLINE void tsr_close_batch(tsr_group_batch *batch, tsr_batch_task *task, const void *args,
                                int worker)
{
    if (batch->count == 0) return;
    for (int lane = batch->count; lane < TSR_LANES; lane++)
        batch->first_slots.of[lane] = batch->first_slots.of[0];
    task(args, batch, worker);
    batch->count = 0;
}

/* Kinds that share a place among the open batches only make for smaller batches. */
TSR_INLINE void tsr_run_in_batches(const tsr_placed_group *placed, int begin, int end,
                                   tsr_batch_task *task, const void *args, int worker)
{
    enum { PLACES = 64 };
    tsr_group_batch open[PLACES];
    for (int place = 0; place < PLACES; place++) {
        open[place].count = 0;
        open[place].kind = -1;
    }
    for (int n = begin; n < end;) {
        const int kind = placed[n].kind;
        tsr_group_batch *batch = &open[(unsigned)kind % PLACES];
        if (batch->kind != kind) {
            tsr_close_batch(batch, task, args, worker);
            batch->kind = kind;
            batch->slots = placed[n].atoms;
        }
        int count = batch->count;
        do batch->first_slots.of[count++] = (unsigned)placed[n++].first_slot;
        while (count < TSR_LANES && n < end && placed[n].kind == kind);
        batch->count = count;
        if (count == TSR_LANES) tsr_close_batch(batch, task, args, worker);
    }
    for (int place = 0; place < PLACES; place++) tsr_close_batch(&open[place], task, args, worker);
}

TSR_INLINE tsr_truth tsr_counted_lanes(const tsr_group_batch *batch)
{
    return tsr_lane_numbers.all < batch->count;
}

/* A lane's first slot is `origin` and its index `beyond` that. */
typedef struct tsr_lane_slots {
    size_t origin;
    const tsr_indices *beyond;
} tsr_lane_slots;

TSR_INLINE tsr_lane_slots tsr_scattered_slots(const tsr_group_batch *batch)
{
    return (tsr_lane_slots){0, &batch->first_slots};
}

/* Whether the lanes' slots follow each other, as most do in a coarse-grained system. Code for that
 * case works out no addresses. */
TSR_INLINE bool tsr_is_one_row(const tsr_group_batch *batch)
{
    return batch->count == TSR_LANES && batch->slots == 1 &&
           batch->first_slots.of[TSR_LANES - 1] == batch->first_slots.of[0] + TSR_LANES - 1;
}

TSR_INLINE tsr_lane_slots tsr_row_slots(const tsr_group_batch *batch)
{
    return (tsr_lane_slots){batch->first_slots.of[0], &tsr_lane_numbers};
}

/* These four take an array by slot, advanced to the wanted atom of a group. */

TSR_INLINE tsr_real3 tsr_load_vectors(const tsr_vec3 *array, tsr_lane_slots at)
{
    tsr_floats words[4];
    tsr_simd_gather(array + at.origin, at.beyond, sizeof *array, 3, words);
    return (tsr_real3){words[0], words[1], words[2]};
}

TSR_INLINE void tsr_store_vectors(tsr_vec3 *array, tsr_lane_slots at, tsr_real3 v)
{
    tsr_floats words[4] = {v.x, v.y, v.z, v.z};
    tsr_simd_scatter(array + at.origin, at.beyond, sizeof *array, 3, words);
}

TSR_INLINE tsr_real3 tsr_load_positions(const tsr_float4 *xq, tsr_lane_slots at, tsr_real *charge)
{
    const tsr_real4 both = tsr_gather_float4(xq + at.origin, at.beyond);
    *charge = both.w;
    return tsr_real_xyz(both);
}

TSR_INLINE void tsr_store_positions(tsr_float4 *xq, tsr_lane_slots at, tsr_real3 x, tsr_real charge)
{
    tsr_floats words[4] = {x.x, x.y, x.z, charge};
    tsr_simd_scatter(xq + at.origin, at.beyond, sizeof *xq, 4, words);
}

#endif
