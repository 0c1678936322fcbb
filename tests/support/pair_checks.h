/* Holds the results of a pair rig against the double-precision reference. */
#ifndef TSR_TESTS_PAIR_CHECKS_H
#define TSR_TESTS_PAIR_CHECKS_H

#include "support/pair_rig.h"

/* A radius a little below `limit` that no pair is within 2e-6 nm of. The force jumps at a cut-off,
 * and float and double must agree on which side each pair lies. */
double tsr_test_clear_radius(tsr_test *t, const tsr_model *model, const tsr_state *state,
                             double limit);

/* Forces and all sums, for `least_outputs` and all above. The rig holds `state`. */
void tsr_rig_expect_reference(tsr_pair_rig *rig, const tsr_state *state, tsr_outputs least_outputs);

#endif
