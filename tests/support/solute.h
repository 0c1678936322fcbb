/* The solute of tsr_test_solution. */
#ifndef TSR_TESTS_SOLUTE_H
#define TSR_TESTS_SOLUTE_H

#include "support/systems.h"

static inline tsr_vec3 tsr_test_unit(tsr_vec3 v)
{
    return tsr_scale(1 / sqrtf(tsr_norm2(v)), v);
}

/* Turns the first TSR_TEST_SOLUTE_ATOMS of a blank model into the solute. It lies across a corner
 * of the box. */
void tsr_test_build_solute(tsr_test *t, tsr_model *model);

#endif
