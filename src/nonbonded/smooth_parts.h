/* Fits the smooth parts of a potential (see physics/pair.h) with polynomials, or tabulates them. */
#ifndef TSR_NONBONDED_SMOOTH_PARTS_H
#define TSR_NONBONDED_SMOOTH_PARTS_H

#include "nonbonded/parameters.h"

/* Sets the members of `p` that concern them. A table is taken from `pool`. */
tsr_status tsr_derive_smooth_parts(const tsr_nonbonded_setup *setup, tsr_pool *pool,
                                   tsr_pair_parameters *p, tsr_error *err);

#endif
