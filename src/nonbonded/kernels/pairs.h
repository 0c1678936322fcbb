/* The 8x1 pair kernel. A warp takes one piece of the inner list. Every lane holds the whole
 * i-cluster, and runs one j-atom of each batch against it, with no branch or shuffle in between.
 *
 * TSR_FLAVOUR_...       the members of tsr_pair_flavour
 * TSR_OUTPUTS           a tsr_outputs
 * TSR_RESIDENT_WARPS    for each multiprocessor, which bounds the registers */
#ifndef TSR_NONBONDED_KERNELS_PAIRS_H
#define TSR_NONBONDED_KERNELS_PAIRS_H

#include "nonbonded/kernels/lists.h"
#include "physics/warp.h"

/* Most clusters of water have Lennard-Jones on their first three atoms only, once reordered. */
enum { TSR_FEW_LJ_ATOMS = 3 };

typedef struct tsr_pair_stage {
    tsr_warp warp;
#if !TSR_HAS_SHUFFLE
    tsr_vec3 forces[TSR_CLUSTER_SIZE][TSR_WARP_SIZE + 1];
#endif
} tsr_pair_stage;

/* One lane's view of the i-cluster, in its lj_order, and its sums so far. */
typedef struct tsr_lane {
    tsr_vec3 x[TSR_CLUSTER_SIZE];
    float q[TSR_CLUSTER_SIZE]; /* times the Coulomb factor */
    tsr_float2 lj[TSR_CLUSTER_SIZE];
    tsr_vec3 f[TSR_CLUSTER_SIZE];
    float coulomb_energy, lj_energy;
    tsr_tensor virial; /* about the first i-atom, which keeps it precise in any box */
} tsr_lane;

TSR_INLINE tsr_pair_flavour tsr_flavour(void)
{
    const tsr_pair_flavour flavour = {
        TSR_FLAVOUR_FORCE_DEGREE, TSR_FLAVOUR_ENERGY_DEGREE, (tsr_lj_rule)TSR_FLAVOUR_LJ_RULE,
        (tsr_modifier)TSR_FLAVOUR_LJ_MODIFIER, TSR_FLAVOUR_SHORTER_LJ_CUTOFF};
    return flavour;
}

TSR_INLINE void tsr_mix_lj(const tsr_pair_forces_args *a, tsr_float2 i, tsr_float2 j,
                           tsr_pair *pair)
{
    if (tsr_flavour().lj_rule == TSR_LJ_TABLE) {
        const tsr_float2 c = a->lj_table[tsr_float_bits(i.x) + tsr_float_bits(j.y)];
        pair->lj_a = c.x;
        pair->lj_b = c.y;
    } else {
        tsr_combine_lj(tsr_flavour().lj_rule, i.x, i.y, j.x, j.y, pair);
    }
}

/* lj_atoms and is_masked are constants. `excluded` has a bit for each slot of the i-cluster. */
TSR_INLINE void tsr_run_batch(const tsr_pair_forces_args *a, tsr_piece piece, tsr_u32 entry,
                              int lj_atoms, bool is_masked, tsr_u32 excluded, tsr_lane *lane)
{
    const int slot = tsr_entry_slot(entry);
    const tsr_float4 xq = a->xq[slot];
    const tsr_float2 lj = a->lj[slot];
    const tsr_vec3 x = tsr_add(tsr_xyz(xq), tsr_xyz(a->shifts[tsr_entry_shift(entry)]));
    const float weight = is_masked && tsr_entry_is_own(entry, piece.cluster) ? 0.5f : 1.0f;

    tsr_vec3 f = tsr_vec(0.0f, 0.0f, 0.0f);
    TSR_UNROLL
    for (int i = 0; i < TSR_CLUSTER_SIZE; i++) {
        const tsr_vec3 d = tsr_sub(lane->x[i], x);
        const bool is_kept = !is_masked || !(excluded >> tsr_lj_order_slot(piece.lj_order, i) & 1);
        tsr_pair pair;
        pair.r2 = tsr_norm2(d);
        pair.inv_r = is_kept ? tsr_rsqrt(pair.r2) : 0.0f;
        pair.keep = is_kept ? 1.0f : 0.0f;
        pair.qq = lane->q[i] * xq.w;
        if (i < lj_atoms) tsr_mix_lj(a, lane->lj[i], lj, &pair);
        const tsr_pair_terms terms = tsr_interact(tsr_flavour(), &a->constants, pair, i < lj_atoms);

        const bool is_inside = pair.r2 < a->constants.cutoff2;
        const float f_over_r = is_inside ? weight * terms.f_over_r : 0.0f;
        lane->f[i] = tsr_add_scaled(lane->f[i], f_over_r, d);
        f = tsr_add_scaled(f, -f_over_r, d);
        if (TSR_OUTPUTS >= TSR_WITH_ENERGY) {
            lane->coulomb_energy += is_inside ? weight * terms.coulomb : 0.0f;
            if (i < lj_atoms) lane->lj_energy += is_inside ? weight * terms.lj : 0.0f;
        }
    }
    if (TSR_OUTPUTS >= TSR_WITH_VIRIAL)
        lane->virial = tsr_add_outer(lane->virial, tsr_sub(x, lane->x[0]), f);
    const tsr_forces forces = TSR_FORCES(a);
    if (tsr_norm1(f) != 0.0f) tsr_add_force(forces, slot, f);
}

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
        tsr_run_batch(a, piece, entry, lj_atoms, true, a->masks[first + batch * TSR_BATCH_SIZE],
                      lane);
        entry = next;
    }
    TSR_NO_UNROLL
    for (; batch < piece.batches; batch++) {
        const tsr_u32 next = tsr_load_streaming(entries += TSR_BATCH_SIZE);
        tsr_run_batch(a, piece, entry, lj_atoms, false, 0, lane);
        entry = next;
    }
}

#if TSR_HAS_SHUFFLE
TSR_INLINE tsr_vec3 tsr_exchange(TSR_LOCAL tsr_warp *warp, tsr_vec3 v, int bits)
{
    return tsr_vec(tsr_bits_float(tsr_shuffle_xor(warp, tsr_float_bits(v.x), bits)),
                   tsr_bits_float(tsr_shuffle_xor(warp, tsr_float_bits(v.y), bits)),
                   tsr_bits_float(tsr_shuffle_xor(warp, tsr_float_bits(v.z), bits)));
}
#endif

/* The warp's total force on i-atom TSR_LANE / 4. */
TSR_INLINE tsr_vec3 tsr_total_i_force(tsr_lane *lane, TSR_LOCAL tsr_pair_stage *stage)
{
#if TSR_HAS_SHUFFLE
    /* In each round a lane hands half of its atoms to a partner, and takes over the other half. */
    TSR_UNROLL
    for (int kept = TSR_CLUSTER_SIZE / 2; kept >= 1; kept /= 2) {
        const bool is_upper = TSR_LANE & (4 * kept);
        TSR_UNROLL
        for (int i = 0; i < TSR_CLUSTER_SIZE / 2; i++) {
            if (i >= kept) continue;
            const tsr_vec3 lower = lane->f[i], upper = lane->f[i + kept];
            lane->f[i] =
                tsr_add(tsr_select(is_upper, upper, lower),
                        tsr_exchange(&stage->warp, tsr_select(is_upper, lower, upper), 4 * kept));
        }
    }
    const tsr_vec3 f = tsr_add(lane->f[0], tsr_exchange(&stage->warp, lane->f[0], 2));
    return tsr_add(f, tsr_exchange(&stage->warp, f, 1));
#else
    TSR_UNROLL
    for (int i = 0; i < TSR_CLUSTER_SIZE; i++) stage->forces[i][TSR_LANE] = lane->f[i];
    tsr_warp_barrier();
    tsr_vec3 f = tsr_vec(0.0f, 0.0f, 0.0f);
    if (TSR_LANE % 4 == 0)
        for (int other = 0; other < TSR_WARP_SIZE; other++)
            f = tsr_add(f, stage->forces[TSR_LANE / 4][other]);
    return f;
#endif
}

TSR_INLINE void tsr_add_lane_sums(const tsr_pair_forces_args *a, tsr_lane *lane)
{
    const tsr_sums sums = TSR_SUMS(a, TSR_GPU_WORKER);
    if (TSR_OUTPUTS >= TSR_WITH_VIRIAL) {
        TSR_UNROLL
        for (int i = 1; i < TSR_CLUSTER_SIZE; i++)
            lane->virial = tsr_add_outer(lane->virial, tsr_sub(lane->x[i], lane->x[0]), lane->f[i]);
        tsr_add_virial(sums, lane->virial);
    }
    if (TSR_OUTPUTS >= TSR_WITH_ENERGY) {
        tsr_add_sum(sums, TSR_TERM_COULOMB, lane->coulomb_energy);
        tsr_add_sum(sums, TSR_TERM_LJ, lane->lj_energy);
    }
}

TSR_BLOCK_KERNEL(pair_forces, TSR_WARP_SIZE, TSR_RESIDENT_WARPS, tsr_pair_stage)
{
    const tsr_piece piece = a->pieces[TSR_BLOCK_INDEX];
    if (TSR_BLOCK_INDEX >= (int)(a->use->inner >> 32)) return;
    const tsr_u32 entry =
        tsr_load_streaming(a->inner + (size_t)piece.first_batch * TSR_BATCH_SIZE + TSR_LANE);
    const int first_slot = piece.cluster * TSR_CLUSTER_SIZE;

    tsr_lane lane;
    lane.coulomb_energy = lane.lj_energy = 0.0f;
    lane.virial = tsr_zero_tensor();
    TSR_UNROLL
    for (int i = 0; i < TSR_CLUSTER_SIZE; i++) {
        const int slot = first_slot + tsr_lj_order_slot(piece.lj_order, i);
        const tsr_float4 xq = a->xq[slot];
        lane.x[i] = tsr_xyz(xq);
        lane.q[i] = a->constants.coulomb_factor * xq.w;
        lane.lj[i] = a->lj[slot];
        lane.f[i] = tsr_vec(0.0f, 0.0f, 0.0f);
    }
    if (tsr_lj_order_count(piece.lj_order) <= TSR_FEW_LJ_ATOMS)
        tsr_run_piece(a, piece, entry, TSR_FEW_LJ_ATOMS, &lane);
    else
        tsr_run_piece(a, piece, entry, TSR_CLUSTER_SIZE, &lane);

    tsr_add_lane_sums(a, &lane);
    const tsr_vec3 f = tsr_total_i_force(&lane, shared);
    const tsr_forces forces = TSR_FORCES(a);
    if (TSR_LANE % 4 == 0)
        tsr_add_force(forces, first_slot + tsr_lj_order_slot(piece.lj_order, TSR_LANE / 4), f);
    /* Without it, PoCL 3.1 sends every lane the way of lane 0 at the branches above. */
    if (!TSR_HAS_SHUFFLE) tsr_warp_barrier();
}

#endif
