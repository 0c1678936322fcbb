/* How often the pair list is rebuilt and pruned, and how far beyond the cut-off it reaches. */
#ifndef TSR_ENGINE_LIST_BUFFER_H
#define TSR_ENGINE_LIST_BUFFER_H

#include "model/model.h"

/* The outer list is built on steps that are multiples of search_interval, and the inner list is
 * pruned from it on multiples of prune_interval, which divides search_interval. */
typedef struct tsr_list_plan {
    int search_interval, prune_interval;
    double outer_radius, inner_radius; /* nm */
} tsr_list_plan;

/* Depends on the model alone, never on timing or on a checkpoint, so that runs are reproducible.
 * search_interval is the user's -nstlist, or 0. The choice is stated in `notes`. */
tsr_status tsr_plan_lists(const tsr_model *model, bool on_gpu, int search_interval,
                          const tsr_notes *notes, tsr_list_plan *out, tsr_error *err);

#endif
