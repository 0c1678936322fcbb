/* The radius that a pair list needs, to miss no more than GROMACS's would on the same input. */
#ifndef TSR_ENGINE_LIST_RADIUS_H
#define TSR_ENGINE_LIST_RADIUS_H

#include "engine/list_drift.h"

/* The allowances are for tsr_estimate_misses, which describes a list of single atom pairs. */
typedef struct tsr_list_limits {
    tsr_drift_model drift; /* with the input's Ewald split */
    bool is_tuned;
    tsr_drift_model tuned_drift;
    double dt;
    double largest_radius; /* that the box has room for */
    tsr_list_misses outer, inner;
} tsr_list_limits;

tsr_status tsr_list_limits_make(const tsr_model *model, double temperature, tsr_list_limits *out,
                                tsr_error *err);

/* The least radius, in steps of 0.001 nm from the cut-off, at which a list that serves `interval`
 * steps stays within `allowed`: the pairs and the pressure as means over those steps, and the
 * energy for each ps. Infinite if the box has no room for it. */
double tsr_least_list_radius(const tsr_list_limits *limits, tsr_list_misses allowed, int interval);

#endif
