/* All pairs of atoms within a distance, in time proportional to their number. */
#ifndef TSR_REFERENCE_CELLS_H
#define TSR_REFERENCE_CELLS_H

#include "reference/reference.h"

typedef struct tsr_near_pair {
    int i, j;
    double d[3], r; /* from j to the nearest image of i, and its length */
} tsr_near_pair;

typedef struct tsr_pair_visitor {
    void (*visit)(void *context, const tsr_near_pair *pair);
    void *context;
} tsr_pair_visitor;

/* Visits each pair of different atoms that are closer than `reach`, once. Empty space costs
 * nothing. */
tsr_status tsr_visit_near_pairs(const tsr_configuration *at, int atom_count, double reach,
                                tsr_pair_visitor visitor, tsr_error *err);

/* The components of x along the box vectors. */
static inline void tsr_box_fractions(const double box[3][3], const double x[3], double s[3])
{
    s[2] = x[2] / box[2][2];
    s[1] = (x[1] - s[2] * box[2][1]) / box[1][1];
    s[0] = (x[0] - s[2] * box[2][0] - s[1] * box[1][0]) / box[0][0];
}

/* Row a is the gradient of the component along box vector a. */
void tsr_reciprocal_vectors(const double box[3][3], double star[3][3]);

#endif
