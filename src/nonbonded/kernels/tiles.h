/* The legacy pair kernel. It reads the outer list itself, as tiles of the i-cluster against half a
 * j-cluster, eight to a batch. A warp takes one part of a row.
 *
 * It is compiled with the macros of batch.h, TSR_RESIDENT_WARPS, and
 * TSR_PRUNES   run every tile, and mark those that have no pair within the inner radius;
 *              otherwise marked tiles are skipped */
#ifndef TSR_NONBONDED_KERNELS_TILES_H
#define TSR_NONBONDED_KERNELS_TILES_H

#include "nonbonded/kernels/batch.h"

/* `entry` is of a single atom. A tile holds its cluster's padding too, which must not meet the
 * padding of the i-cluster. */
TSR_INLINE float tsr_run_tiles(const tsr_pair_forces_args *a, tsr_u32 entry, int lj_atoms,
                               bool is_masked, tsr_lane *lane)
{
    const tsr_exclusion_table exclusions = TSR_EXCLUSIONS(a);
    tsr_j_atom j = tsr_load_j_atom(a, entry, 0);
    if (j.x.x > 0.5f * TSR_FAR_AWAY) j.x.x = -TSR_FAR_AWAY;
    if (!is_masked) return tsr_run_batch(a, entry, j, lj_atoms, false, lane);
    j.excluded = tsr_exclusion_mask(exclusions, lane->cluster, tsr_entry_slot(entry));
    return tsr_run_batch(a, entry, j, lj_atoms, true, lane);
}

TSR_INLINE void tsr_run_and_prune(const tsr_pair_forces_args *a, tsr_row part, int lj_atoms,
                                  tsr_lane *lane)
{
    const int atom = TSR_LANE % TSR_CLUSTER_SIZE;
    TSR_NO_UNROLL
    for (int first = 0; first < part.count; first += TSR_CLUSTERS_PER_BATCH) {
        const int n = first + TSR_LANE / TSR_CLUSTER_SIZE;
        const tsr_u32 entry =
            tsr_tile_entry(n < part.count ? a->outer[part.first + n] : TSR_FILLER, 0);
        const float nearest2 = tsr_run_tiles(a, entry + tsr_make_entry(atom, 0), lj_atoms,
                                             first < part.with_exclusions, lane);
        const tsr_u32 near =
            tsr_ballot(&lane->stage->warp, nearest2 < a->inner_radius * a->inner_radius) >>
            TSR_LANE;
        if (atom == 0 && n < part.count)
            a->outer[part.first + n] =
                entry | (near & 0x0f ? 0 : tsr_tile_mark(0)) | (near & 0xf0 ? 0 : tsr_tile_mark(1));
    }
}

/* Unmarked tiles wait in a ring until they fill a batch. */
TSR_INLINE void tsr_run_unmarked(const tsr_pair_forces_args *a, tsr_row part, int lj_atoms,
                                 TSR_LOCAL tsr_u32 *ring, tsr_lane *lane)
{
    const int tiles_per_batch = TSR_BATCH_SIZE / TSR_TILE_ATOMS, side = TSR_LANE % 2;
    int read = 0, queued = 0, done = 0, masked = 0;
    TSR_NO_UNROLL
    while (read < part.count || done < queued) {
        if (read < part.count && queued - done < tiles_per_batch) {
            const int n = read + TSR_LANE / 2;
            const tsr_u32 entry = n < part.count ? a->outer[part.first + n] : ~0U;
            const bool is_live = !(entry & tsr_tile_mark(side));
            const tsr_u32 live = tsr_ballot(&lane->stage->warp, is_live);
            if (is_live)
                ring[(queued + tsr_count_below(live)) & (TSR_TILE_RING - 1)] =
                    tsr_tile_entry(entry, side);
            if (read < part.with_exclusions)
                masked += tsr_popcount(
                    live << (TSR_WARP_SIZE -
                             tsr_imin(2 * (part.with_exclusions - read), TSR_WARP_SIZE)));
            queued += tsr_popcount(live);
            read += TSR_WARP_SIZE / 2;
            tsr_warp_barrier();
        } else {
            const int tile = done + TSR_LANE / TSR_TILE_ATOMS;
            const tsr_u32 entry = tile < queued ? ring[tile & (TSR_TILE_RING - 1)] : TSR_FILLER;
            tsr_run_tiles(a, entry + tsr_make_entry(TSR_LANE % TSR_TILE_ATOMS, 0), lj_atoms,
                          done < masked, lane);
            done += tiles_per_batch;
        }
    }
}

TSR_INLINE void tsr_run_part(const tsr_pair_forces_args *a, tsr_row part, int lj_atoms,
                             TSR_LOCAL tsr_tile_stage *stage, tsr_lane *lane)
{
    if (TSR_PRUNES)
        tsr_run_and_prune(a, part, lj_atoms, lane);
    else
        tsr_run_unmarked(a, part, lj_atoms, stage->ring, lane);
}

TSR_WARP_KERNEL(pair_forces, TSR_RESIDENT_WARPS, tsr_tile_stage)
{
    const int cluster = TSR_WARP_INDEX / a->row_parts;
    if (cluster >= a->cluster_count) return;
    const tsr_row part =
        tsr_part_of_row(a->rows[cluster], TSR_WARP_INDEX % a->row_parts, a->row_parts);
    if (part.count == 0) return;
    tsr_lane lane;
    tsr_open_lane(a, cluster, tsr_float_bits(a->clusters[cluster].low.w), &shared->i, &lane);
    if (tsr_lj_order_count(lane.lj_order) <= TSR_FEW_LJ_ATOMS)
        tsr_run_part(a, part, TSR_FEW_LJ_ATOMS, shared, &lane);
    else
        tsr_run_part(a, part, TSR_CLUSTER_SIZE, shared, &lane);
    tsr_close_lane(a, &lane);
}

#endif
