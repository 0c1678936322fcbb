#include "nonbonded/cpu/lists.h"

#include <stdlib.h>

bool tsr_reserve_words(tsr_words *words, size_t more)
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

const tsr_u8 *tsr_find_near_atoms(tsr_list_maker *maker, int cluster, const tsr_u32 *entries,
                                  int count, float radius)
{
    if (!tsr_reserve_words(&maker->near, (size_t)count / sizeof(tsr_u32) + 1)) return NULL;
    tsr_u8 *near = (tsr_u8 *)maker->near.at;
    maker->kernels->find_near(maker->context, cluster, entries, count, radius, near);
    return near;
}

void tsr_free_shelf(tsr_shelf *shelf)
{
    free(shelf->outer_words.at);
    free(shelf->outer_traits.at);
    free(shelf->inner_words.at);
}

void tsr_free_list_maker(tsr_list_maker *maker)
{
    for (int c = 0; c < TSR_SHELF_CLUSTERS; c++) free(maker->found[c].at);
    free(maker->near.at);
}
