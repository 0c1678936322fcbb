/* Pruning on a GPU: a warp for each i-cluster, a lane for each atom of four j-clusters. The atoms
 * that are kept gather in shared memory, and leave it a piece at a time.
 *
 * TSR_PIECE_BATCHES   the most batches in a piece
 * TSR_REFINES         also drop from the outer list the clusters with no atom within its radius;
 *                     right only at the positions of the search */
#ifndef TSR_NONBONDED_KERNELS_PRUNE_H
#define TSR_NONBONDED_KERNELS_PRUNE_H

#include "nonbonded/kernels/lists.h"

enum { TSR_PIECE_SIZE = TSR_PIECE_BATCHES * TSR_BATCH_SIZE };

typedef struct tsr_prune_stage {
    tsr_u32 entries[TSR_PIECE_SIZE + TSR_BATCH_SIZE];
    tsr_u8 masks[TSR_PIECE_SIZE + TSR_BATCH_SIZE];
    tsr_warp warp;
} tsr_prune_stage;

/* The i-cluster, ready for |xi - xj|^2 = |xj|^2 + (|xi|^2 - 2 xi . xj) about its first atom. */
typedef struct tsr_prune_probe {
    tsr_vec3 origin;
    tsr_float4 atoms[TSR_CLUSTER_SIZE]; /* -2 xi and |xi|^2. Padding repeats the first atom */
    float rounding;                     /* bounds the error of that form near the radius */
} tsr_prune_probe;

TSR_INLINE tsr_prune_probe tsr_load_probe(const tsr_prune_rows_args *a, int cluster)
{
    tsr_prune_probe probe;
    probe.origin = tsr_xyz(a->xq[cluster * TSR_CLUSTER_SIZE]);
    TSR_UNROLL
    for (int i = 1; i < TSR_CLUSTER_SIZE; i++) {
        const tsr_vec3 x = tsr_xyz(a->xq[cluster * TSR_CLUSTER_SIZE + i]);
        const tsr_vec3 arm =
            x.x == TSR_FAR_AWAY ? tsr_vec(0.0f, 0.0f, 0.0f) : tsr_sub(x, probe.origin);
        probe.atoms[i] = tsr_xyzw(tsr_scale(-2.0f, arm), tsr_norm2(arm));
    }
    const tsr_cluster bounds = a->clusters[cluster];
    const float extent =
        tsr_norm1(tsr_sub(tsr_xyz(bounds.high), tsr_xyz(bounds.low))) + a->outer_radius;
    probe.rounding = 2e-6f * extent * extent;
    return probe;
}

/* The squared distance to the nearest i-atom, or a little less. */
TSR_INLINE float tsr_probe_distance2(const tsr_prune_probe *probe, tsr_vec3 x)
{
    const tsr_vec3 arm = tsr_sub(x, probe->origin);
    float least = 0.0f;
    TSR_UNROLL
    for (int i = 1; i < TSR_CLUSTER_SIZE; i++) {
        const tsr_float4 p = probe->atoms[i];
        least = tsr_min(least, p.w + p.x * arm.x + p.y * arm.y + p.z * arm.z);
    }
    return least - probe->rounding + arm.x * arm.x + arm.y * arm.y + arm.z * arm.z;
}

/* Writes the first `count` staged entries as a piece. The first `masked` of them have masks. */
TSR_INLINE void tsr_write_piece(const tsr_prune_rows_args *a, int cluster, int count, int masked,
                                TSR_LOCAL tsr_prune_stage *stage)
{
    tsr_piece piece = {cluster, 0, 0, (short)tsr_divide_up(count, TSR_BATCH_SIZE),
                       (short)tsr_divide_up(tsr_imin(masked, count), TSR_BATCH_SIZE)};
    if (TSR_LANE == 0) {
        piece.lj_order = tsr_float_bits(a->clusters[cluster].low.w);
        const tsr_i64 use = tsr_atomic_add_i64(&a->use->inner, ((tsr_i64)1 << 32) + piece.batches);
        const tsr_i64 index = use >> 32, first_batch = use & 0xffffffffL;
        const bool fits =
            index < a->piece_capacity && first_batch + piece.batches <= a->batch_capacity;
        piece.first_batch = fits ? (int)first_batch : -1;
        if (fits)
            a->pieces[index] = piece;
        else
            tsr_raise(a->alarm, TSR_ALARM_LIST_FULL, -1);
    }
    piece.first_batch = tsr_shuffle(&stage->warp, piece.first_batch, 0);
    tsr_warp_barrier();

    const int end = piece.first_batch < 0 ? 0 : piece.batches * TSR_BATCH_SIZE;
    const size_t first = (size_t)piece.first_batch * TSR_BATCH_SIZE;
    for (int n = TSR_LANE; n < end; n += TSR_BATCH_SIZE)
        a->inner[first + n] = n < count ? stage->entries[n] : TSR_FILLER;
    for (int n = TSR_LANE; n < tsr_imin(end, piece.masked_batches * TSR_BATCH_SIZE);
         n += TSR_BATCH_SIZE)
        a->masks[first + n] = n < masked ? stage->masks[n] : 0;
    tsr_warp_barrier();
}

/* The lane's j-atom in the batch of outer entries that starts at `first`. */
TSR_INLINE tsr_u32 tsr_outer_atom(const tsr_prune_rows_args *a, tsr_row row, int first)
{
    const int n = first + TSR_LANE / TSR_CLUSTER_SIZE;
    const tsr_u32 entry = n < row.count ? a->outer[row.first + n] : TSR_FILLER;
    return entry + tsr_make_entry(TSR_LANE % TSR_CLUSTER_SIZE, 0);
}

/* Keeps the batch's clusters that have an atom in `near`. A row only shrinks, so this writes no
 * entry that is yet to be read. */
TSR_INLINE void tsr_refine_row(const tsr_prune_rows_args *a, tsr_u32 entry, tsr_u32 near,
                               tsr_u32 with_exclusions, tsr_row *refined)
{
    near |= near >> 4;
    near |= near >> 2;
    near = (near | near >> 1) & 0x01010101U; /* at each cluster's first lane */
    if (near >> TSR_LANE & 1)
        a->outer[refined->first + refined->count + tsr_count_below(near)] = entry;
    refined->count += tsr_popcount(near);
    refined->with_exclusions += tsr_popcount(near & with_exclusions);
}

TSR_BLOCK_KERNEL(prune_rows, TSR_WARP_SIZE, 28, tsr_prune_stage)
{
    const int cluster = TSR_BLOCK_INDEX;
    const tsr_row row = a->rows[cluster];
    if (a->use->is_frozen || row.count == 0) return;
    const tsr_prune_probe probe = tsr_load_probe(a, cluster);
    const tsr_exclusion_table exclusions = TSR_EXCLUSIONS(a);
    tsr_row refined = {row.first, 0, 0};
    int staged = 0, masked = 0;

    /* Loads run ahead: entries by two batches, positions by one. */
    tsr_u32 entry = tsr_outer_atom(a, row, 0),
            next = tsr_outer_atom(a, row, TSR_CLUSTERS_PER_BATCH);
    tsr_float4 x = a->xq[tsr_entry_slot(entry)], shift = a->shifts[tsr_entry_shift(entry)];
    for (int first = 0; first < row.count; first += TSR_CLUSTERS_PER_BATCH) {
        const tsr_vec3 image = tsr_add(tsr_xyz(x), tsr_xyz(shift));
        const tsr_u32 after_next = tsr_outer_atom(a, row, first + 2 * TSR_CLUSTERS_PER_BATCH);
        x = a->xq[tsr_entry_slot(next)];
        shift = a->shifts[tsr_entry_shift(next)];

        const float r2 = tsr_probe_distance2(&probe, image);
        const bool is_kept = r2 < a->inner_radius * a->inner_radius;
        const tsr_u32 kept = tsr_ballot(&shared->warp, is_kept);
        const int place = staged + tsr_count_below(kept);
        if (is_kept) shared->entries[place] = entry;
        staged += tsr_popcount(kept);

        tsr_u32 with_exclusions = 0; /* lanes */
        if (first < row.with_exclusions) {
            const int clusters = tsr_imin(row.with_exclusions - first, TSR_CLUSTERS_PER_BATCH);
            with_exclusions = ~0U >> (TSR_BATCH_SIZE - clusters * TSR_CLUSTER_SIZE);
            if (is_kept)
                shared->masks[place] =
                    (tsr_u8)tsr_exclusion_mask(exclusions, cluster, tsr_entry_slot(entry));
            masked += tsr_popcount(kept & with_exclusions);
        }
        if (TSR_REFINES)
            tsr_refine_row(a, entry,
                           tsr_ballot(&shared->warp, r2 < a->outer_radius * a->outer_radius),
                           with_exclusions, &refined);

        const bool is_last = first + TSR_CLUSTERS_PER_BATCH >= row.count;
        while (staged >= (is_last ? 1 : TSR_PIECE_SIZE)) {
            const int count = tsr_imin(staged, TSR_PIECE_SIZE);
            tsr_write_piece(a, cluster, count, masked, shared);
            staged -= count;
            masked = tsr_imax(masked - count, 0);
            if (TSR_LANE < staged) {
                shared->entries[TSR_LANE] = shared->entries[TSR_PIECE_SIZE + TSR_LANE];
                shared->masks[TSR_LANE] = shared->masks[TSR_PIECE_SIZE + TSR_LANE];
            }
            tsr_warp_barrier();
        }
        entry = next;
        next = after_next;
    }
    if (TSR_REFINES && TSR_LANE == 0) a->rows[cluster] = refined;
}

#endif
