/* The pair search on a GPU: a warp for each i-cluster, a lane for each nearby column. The warp
 * walks the columns twice, to count and then to fill, so rows are tight in size and fixed in order.
 */
#ifndef TSR_NONBONDED_KERNELS_SEARCH_H
#define TSR_NONBONDED_KERNELS_SEARCH_H

#include "nonbonded/kernels/lists.h"

/* Where the next entries of a row go: those with exclusions from its front, the rest from its back.
 */
typedef struct tsr_row_cursor {
    int front, back;
} tsr_row_cursor;

TSR_INLINE tsr_run tsr_lane_run(const tsr_search *s, tsr_window window, int first_column)
{
    tsr_run run = tsr_window_run(s, window, first_column + TSR_LANE);
    if (first_column + TSR_LANE >= window.columns) run.end = run.first;
    return run;
}

/* With a margin, so that the second walk finds no more, however differently it rounds. */
TSR_INLINE int tsr_count_neighbours(tsr_search *s, TSR_LOCAL tsr_warp *warp)
{
    const float radius = s->radius;
    s->radius += 1e-5f * (tsr_norm1(s->high) + tsr_norm1(s->low) + radius);
    int count = 0;
    for (int nc = -TSR_MAX_SHIFT_C; nc <= TSR_MAX_SHIFT_C; nc++) {
        const tsr_window window = tsr_open_window(s, nc);
        for (int k = 0; k < window.columns; k += TSR_WARP_SIZE) {
            const tsr_run run = tsr_lane_run(s, window, k);
            for (int j = run.first; j < run.end; j++) count += tsr_is_neighbour(s, &run, j);
        }
    }
    s->radius = radius;
    return tsr_warp_scan(warp, count).y;
}

/* Lists the neighbours among the first 32 clusters of each lane's run. */
TSR_INLINE void tsr_list_neighbours(const tsr_search_clusters_args *a, const tsr_search *s,
                                    const tsr_run *run, tsr_row_cursor *cursor,
                                    TSR_LOCAL tsr_warp *warp)
{
    const tsr_exclusion_table exclusions = TSR_EXCLUSIONS(a);
    const int length = tsr_imin(run->end - run->first, 32);
    tsr_u32 near = 0, excluding = 0;
    for (int n = 0; n < length; n++) {
        if (!tsr_is_neighbour(s, run, run->first + n)) continue;
        near |= 1U << n;
        if (tsr_find_exclusions(exclusions, s->cluster, run->first + n) >= 0) excluding |= 1U << n;
    }
    const tsr_int2 sums =
        tsr_warp_scan(warp, (tsr_popcount(excluding) << 16) + tsr_popcount(near & ~excluding));
    int front = cursor->front + (sums.x >> 16), back = cursor->back - (sums.x & 0xffff);
    for (int n = 0; n < length; n++) {
        if (!(near >> n & 1)) continue;
        const int place = (excluding >> n & 1) ? front++ : --back;

        a->outer[place] = tsr_make_entry((run->first + n) * TSR_CLUSTER_SIZE, run->shift);
    }
    cursor->front += sums.y >> 16;
    cursor->back -= sums.y & 0xffff;
}

TSR_BLOCK_KERNEL(search_clusters, TSR_WARP_SIZE, 24, tsr_warp)
{
    const int cluster = TSR_BLOCK_INDEX;
    if (a->use->is_frozen) return;
    tsr_row row = {0, 0, 0};
    if (tsr_cluster_is_empty(a->clusters[cluster])) {
        if (TSR_LANE == 0) a->rows[cluster] = row;
        return;
    }
    tsr_search s = TSR_SEARCH(a, cluster);
    row.count = tsr_count_neighbours(&s, shared);
    if (TSR_LANE == 0) {
        const tsr_i64 first = tsr_atomic_add_i64(&a->use->outer_entries, row.count);
        row.first = first + row.count <= a->outer_capacity ? (int)first : -1;
        if (row.first < 0) tsr_raise(a->alarm, TSR_ALARM_LIST_FULL, -1);
    }
    row.first = tsr_shuffle(shared, row.first, 0);
    if (row.first < 0) return;

    tsr_row_cursor cursor = {row.first, row.first + row.count};
    for (int nc = -TSR_MAX_SHIFT_C; nc <= TSR_MAX_SHIFT_C; nc++) {
        const tsr_window window = tsr_open_window(&s, nc);
        for (int k = 0; k < window.columns; k += TSR_WARP_SIZE)
            for (tsr_run run = tsr_lane_run(&s, window, k); tsr_ballot(shared, run.first < run.end);
                 run.first += 32)
                tsr_list_neighbours(a, &s, &run, &cursor, shared);
    }
    for (int n = cursor.front + TSR_LANE; n < cursor.back; n += TSR_WARP_SIZE)
        a->outer[n] = TSR_FILLER;
    row.with_exclusions = cursor.front - row.first;
    if (TSR_LANE == 0) a->rows[cluster] = row;
    if (!TSR_HAS_SHUFFLE) tsr_warp_barrier(); /* see physics/block.h */
}

#endif
