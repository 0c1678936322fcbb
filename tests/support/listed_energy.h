/* The energy of listed interactions in double precision, straight from the textbook forms. Tests
 * differentiate it numerically, so it shares no gradient with the product. */
#ifndef TSR_TESTS_LISTED_ENERGY_H
#define TSR_TESTS_LISTED_ENERGY_H

#include "model/model.h"
#include "physics/terms.h"

typedef struct tsr_test_point {
    double at[3];
} tsr_test_point;

/* Molecules in x are whole. Position restraints and CMAP grids are not read: the maps are taken to
 * be tsr_test_cmap. Adds to `terms`, and returns the total. */
double tsr_test_listed_energy(const tsr_model *model, const tsr_test_point *x,
                              double terms[TSR_TERM_COUNT]);

/* A smooth periodic map for each grid number: E, dE/dphi, dE/dpsi and d2E/dphi dpsi. */
void tsr_test_cmap(int grid, double phi, double psi, double out[4]);

#endif
