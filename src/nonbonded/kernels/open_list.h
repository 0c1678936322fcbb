/* Runs before each search and each prune on a GPU. One item. */
#ifndef TSR_NONBONDED_KERNELS_OPEN_LIST_H
#define TSR_NONBONDED_KERNELS_OPEN_LIST_H

#include "nonbonded/kernels/lists.h"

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

#endif
