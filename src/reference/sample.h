/* Pair forces on a few atoms of a large system, in time proportional to its size. */
#ifndef TSR_REFERENCE_SAMPLE_H
#define TSR_REFERENCE_SAMPLE_H

#include "reference/reference.h"

typedef struct tsr_neighbour {
    int atom;
    double r; /* nm, by the nearest image */
} tsr_neighbour;

typedef struct tsr_neighbourhood {
    int centre, count;
    tsr_neighbour *neighbours;
} tsr_neighbourhood;

/* All other atoms closer to `centre` than `reach`, found by trying each. They lie in `pool`. */
tsr_status tsr_find_neighbours(const tsr_configuration *at, int atom_count, int centre,
                               double reach, tsr_pool *pool, tsr_neighbourhood *out,
                               tsr_error *err);

/* The centre's force of TSR_REFERENCE_PAIRS, if the reach covers the cut-off. One
 * neighbourhood serves any number of potentials. */
void tsr_reference_force_from(const tsr_model *model, const tsr_configuration *at,
                              const tsr_neighbourhood *around, double f[3]);

#endif
