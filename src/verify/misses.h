/* Counts the pairs within the cut-off that the engine's pair list lacks, from the list itself. */
#ifndef TSR_VERIFY_MISSES_H
#define TSR_VERIFY_MISSES_H

#include "engine/system.h"

/* Sums over some steps. All zero is none. */
typedef struct tsr_misses {
    int steps;
    int64_t near, missed; /* pairs; a missed one exerts a force */
    /* In kJ/mol, the work of each missed pair's force from the cut-off inwards: the sum without
     * signs, and that of the squares. */
    double energy, energy2;
} tsr_misses;

/* For a system at rest after a step: adds what its list lacks at the new positions. Perturbed atoms
 * have another list, and are left out. */
tsr_status tsr_count_misses(const tsr_system *system, tsr_misses *sum, tsr_error *err);

#endif
