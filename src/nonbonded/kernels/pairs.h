/* The default pair kernel: a warp takes one piece of the inner list, whose batches are single
 * j-atoms. It is compiled with the macros of batch.h, and TSR_RESIDENT_WARPS. */
#ifndef TSR_NONBONDED_KERNELS_PAIRS_H
#define TSR_NONBONDED_KERNELS_PAIRS_H

#include "nonbonded/kernels/batch.h"

/* The list has a spare batch at its end, for the load that runs ahead. */
TSR_INLINE void tsr_run_piece(const tsr_pair_forces_args *a, tsr_piece piece, tsr_u32 entry,
                              int lj_atoms, tsr_lane *lane)
{
    const size_t first = (size_t)piece.first_batch * TSR_BATCH_SIZE + TSR_LANE;
    TSR_GLOBAL const tsr_u32 *entries = a->inner + first;
    int batch = 0;
    TSR_NO_UNROLL
    for (; batch < piece.masked_batches; batch++) {
        const tsr_u32 next = tsr_load_streaming(entries += TSR_BATCH_SIZE);
        const tsr_u32 excluded = a->masks[first + batch * TSR_BATCH_SIZE];
        tsr_run_batch(a, entry, tsr_load_j_atom(a, entry, excluded), lj_atoms, true, lane);
        entry = next;
    }
    TSR_NO_UNROLL
    for (; batch < piece.batches; batch++) {
        const tsr_u32 next = tsr_load_streaming(entries += TSR_BATCH_SIZE);
        tsr_run_batch(a, entry, tsr_load_j_atom(a, entry, 0), lj_atoms, false, lane);
        entry = next;
    }
}

TSR_WARP_KERNEL(pair_forces, TSR_RESIDENT_WARPS, tsr_i_stage)
{
    const tsr_piece piece = a->pieces[TSR_WARP_INDEX];
    if (TSR_WARP_INDEX >= (int)(a->use->inner >> 32)) return;
    const tsr_u32 entry =
        tsr_load_streaming(a->inner + (size_t)piece.first_batch * TSR_BATCH_SIZE + TSR_LANE);
    tsr_lane lane;
    tsr_open_lane(a, piece.cluster, piece.lj_order, shared, &lane);
    if (tsr_lj_order_count(piece.lj_order) <= TSR_FEW_LJ_ATOMS)
        tsr_run_piece(a, piece, entry, TSR_FEW_LJ_ATOMS, &lane);
    else
        tsr_run_piece(a, piece, entry, TSR_CLUSTER_SIZE, &lane);
    tsr_close_lane(a, &lane);
}

#endif
