#include "nonbonded/cpu/lists.h"

#include "nonbonded/kernels/neighbours.h"

#include <stdlib.h>
#include <string.h>

/* Makes room for `more` words after the last. */
static bool reserve(tsr_words *words, size_t more)
{
    const size_t needed = words->count + more;
    if (words->at && needed <= words->capacity) return true;
    const size_t capacity = needed + needed / 4 + 64;
    tsr_u32 *at = realloc(words->at, capacity * sizeof *at);
    if (!at) return false;
    words->at = at;
    words->capacity = capacity;
    return true;
}

static bool append(tsr_words *words, const tsr_u32 *begin, const tsr_u32 *end)
{
    const size_t count = (size_t)(end - begin);
    if (!reserve(words, count)) return false;
    memcpy(words->at + words->count, begin, count * sizeof *begin);
    words->count += count;
    return true;
}

/* Which atoms of each j-cluster are within `radius`; NULL without memory. Valid until the next
 * call. */
static tsr_u8 *find_near(tsr_list_maker *maker, int cluster, const tsr_u32 *entries, int count,
                         float radius)
{
    if (!reserve(&maker->near, (size_t)tsr_divide_up(count, sizeof(tsr_u32)))) return NULL;
    tsr_u8 *near = (tsr_u8 *)maker->near.at;
    maker->kernels->find_near(maker->context, cluster, entries, count, radius, near);
    return near;
}

/* The j-clusters whose bounding boxes are within the outer radius. */
static bool find_neighbours(const tsr_pair_context *context, int cluster, tsr_words *found)
{
    const struct {
        TSR_SEARCH_ARGS(TSR_ARRAY_FIELD, TSR_VALUE_FIELD)
    } args = {TSR_BIND_SEARCH(context)};
    const tsr_search search = TSR_SEARCH(&args, cluster);

    for (int nc = -TSR_MAX_SHIFT_C; nc <= TSR_MAX_SHIFT_C; nc++) {
        const tsr_window window = tsr_open_window(&search, nc);
        for (int k = 0; k < window.columns; k++) {
            const tsr_run run = tsr_window_run(&search, window, k);
            if (!reserve(found, (size_t)(run.end - run.first))) return false;
            for (int j = run.first; j < run.end; j++) {
                found->at[found->count] = tsr_make_entry(j * TSR_CLUSTER_SIZE, run.shift);
                found->count += tsr_is_neighbour(&search, &run, j);
            }
        }
    }
    return true;
}

/* Keeps the j-clusters that have an atom within the outer radius, and spares each prune the rest.
 */
static bool drop_distant(tsr_list_maker *maker, int cluster, tsr_words *found)
{
    const int count = (int)found->count;
    const tsr_u8 *near = find_near(maker, cluster, found->at, count, maker->context->outer_radius);
    if (!near) return false;
    found->count = 0;
    for (int e = 0; e < count; e++) {
        found->at[found->count] = found->at[e];
        found->count += near[e] != 0;
    }
    return true;
}

static bool search_cluster(tsr_list_maker *maker, int cluster, tsr_words *words,
                           tsr_outer_list *list)
{
    const tsr_pair_context *context = maker->context;
    *list = (tsr_outer_list){.start = words->count};
    if (tsr_cluster_is_empty(context->clusters[cluster])) return true;

    tsr_words *found = &maker->entries;
    found->count = 0;
    if (!find_neighbours(context, cluster, found)) return false;
    const bool pruned_often = context->inner_radius < context->outer_radius;
    if (pruned_often && !drop_distant(maker, cluster, found)) return false;
    if (!reserve(words, found->count)) return false;

    tsr_u32 *entries = words->at + list->start;
    size_t others = 0;
    for (size_t e = 0; e < found->count; e++) {
        const int j_cluster = tsr_entry_slot(found->at[e]) / TSR_CLUSTER_SIZE;
        if (tsr_find_exclusions(context->exclusions, cluster, j_cluster) >= 0)
            entries[list->excluding_end++] = found->at[e];
        else
            found->at[others++] = found->at[e];
    }
    memcpy(entries + list->excluding_end, found->at, others * sizeof *entries);
    list->end = (int)found->count;
    words->count += found->count;
    return true;
}

bool tsr_search_shelf(tsr_list_maker *maker, tsr_shelf *shelf)
{
    shelf->outer_words.count = 0;
    for (int c = 0; c < shelf->cluster_count; c++)
        if (!search_cluster(maker, shelf->first_cluster + c, &shelf->outer_words, &shelf->outer[c]))
            return false;
    return true;
}

void tsr_tabulate_bits(tsr_bit_table *table)
{
    *table = (tsr_bit_table){0};
    for (int byte = 0; byte < 256; byte++)
        for (int j = 0; j < TSR_CLUSTER_SIZE; j++)
            if (byte >> j & 1) table->steps[byte][table->count[byte]++] = tsr_make_entry(j, 0);
}

/* Appends the chosen atoms of a j-cluster, and returns the new end. It writes a whole cluster's
 * worth of entries, which takes no branch. */
static tsr_u32 *append_atoms(const tsr_bit_table *restrict bits, tsr_u32 cluster_entry,
                             tsr_u32 chosen, tsr_u32 *restrict end)
{
    for (int j = 0; j < TSR_CLUSTER_SIZE; j++) end[j] = cluster_entry + bits->steps[chosen][j];
    return end + bits->count[chosen];
}

static tsr_u32 atoms_with_lj(const tsr_pair_context *context, tsr_u32 cluster_entry)
{
    const int cluster = tsr_entry_slot(cluster_entry) / TSR_CLUSTER_SIZE;
    return (tsr_u32)tsr_float_bits(context->clusters[cluster].high.w);
}

/* Appends the entries to `words`, and then the masks. */
static bool prune_cluster(tsr_list_maker *maker, const tsr_u32 *outer, tsr_outer_list range,
                          tsr_words *words, tsr_inner_list *list)
{
    const tsr_pair_context *context = maker->context;
    const size_t most = (size_t)range.end * TSR_CLUSTER_SIZE;
    const size_t most_masks = (size_t)range.excluding_end * TSR_CLUSTER_SIZE;
    maker->entries.count = 0;
    if (!reserve(&maker->entries, 2 * most + most_masks) || !reserve(words, most_masks))
        return false;
    tsr_u8 *near = find_near(maker, list->cluster, outer, range.end, context->inner_radius);
    if (!near) return false;

    tsr_u32 *const with_lj = maker->entries.at, *const without_lj = with_lj + most;
    tsr_u32 *const masks = without_lj + most;
    int excluding = 0;
    for (int e = 0; e < range.excluding_end; e++) {
        for (int j = 0; j < TSR_CLUSTER_SIZE; j++) {
            const tsr_u32 entry = outer[e] + tsr_make_entry(j, 0);
            masks[excluding] =
                tsr_exclusion_mask(context->exclusions, list->cluster, tsr_entry_slot(entry));
            words->at[words->count + (size_t)excluding] = entry;
            const int taken = (masks[excluding] != 0) & (near[e] >> j);
            near[e] ^= taken << j;
            excluding += taken;
        }
    }
    words->count += (size_t)excluding;

    tsr_u32 *with_lj_end = with_lj, *without_lj_end = without_lj;
    for (int e = 0; e < range.end; e++) {
        const tsr_u32 entry = outer[e], chosen = near[e], has_lj = atoms_with_lj(context, entry);
        with_lj_end = append_atoms(maker->bits, entry, chosen & has_lj, with_lj_end);
        without_lj_end = append_atoms(maker->bits, entry, chosen & ~has_lj, without_lj_end);
    }
    list->excluding_end = excluding;
    list->lj_end = excluding + (int)(with_lj_end - with_lj);
    list->end = list->lj_end + (int)(without_lj_end - without_lj);
    return append(words, with_lj, with_lj_end) && append(words, without_lj, without_lj_end) &&
           append(words, masks, masks + excluding);
}

bool tsr_prune_shelf(tsr_list_maker *maker, tsr_shelf *shelf)
{
    shelf->inner_words.count = 0;
    for (int c = 0; c < shelf->cluster_count; c++) {
        const tsr_outer_list outer = shelf->outer[c];
        shelf->inner[c] = (tsr_inner_list){.cluster = shelf->first_cluster + c};
        if (outer.end > 0 && !prune_cluster(maker, shelf->outer_words.at + outer.start, outer,
                                            &shelf->inner_words, &shelf->inner[c]))
            return false;
    }
    if (!reserve(&shelf->inner_words, TSR_LIST_OVERRUN)) return false;

    /* The words no longer move. */
    const tsr_u32 *next = shelf->inner_words.at;
    for (tsr_inner_list *list = shelf->inner; list < shelf->inner + shelf->cluster_count; list++) {
        list->entries = next;
        list->masks = next + list->end;
        next = list->masks + list->excluding_end;
    }
    return true;
}

void tsr_free_shelf(tsr_shelf *shelf)
{
    free(shelf->outer_words.at);
    free(shelf->inner_words.at);
}

void tsr_free_list_maker(tsr_list_maker *maker)
{
    free(maker->entries.at);
    free(maker->near.at);
}
