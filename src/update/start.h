/* Makes a state fit to start from. On the host, in topology order. */
#ifndef TSR_UPDATE_START_H
#define TSR_UPDATE_START_H

#include "update/groups.h"

/* Copies `resume`, or without one the model's start, to arrays from `pool`. Groups come out whole,
 * and the baths complete. A new run that is no continuation gets its positions and velocities
 * constrained, and its centre-of-mass motion removed; any new run gets its virtual sites placed.
 * If an atom moves too far in a step for its velocity to be constrained, `too_fast` is set to it,
 * and no step may be done from the state. */
tsr_status tsr_prepare_start(const tsr_model *model, const tsr_groups *groups,
                             const tsr_state *resume, tsr_pool *pool, tsr_state *out, int *too_fast,
                             tsr_error *err);

#endif
