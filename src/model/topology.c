#include "model/topology.h"

int tsr_interaction_atoms(tsr_interaction type)
{
    static const int atoms[TSR_INTERACTION_COUNT] = {
        [TSR_BONDS] = 2,
        [TSR_CONNECTIONS] = 2,
        [TSR_HARMONIC_POTENTIALS] = 2,
        [TSR_ANGLES] = 3,
        [TSR_RESTRICTED_ANGLES] = 3,
        [TSR_UREY_BRADLEYS] = 3,
        [TSR_PROPER_DIHEDRALS] = 4,
        [TSR_RYCKAERT_BELLEMANS] = 4,
        [TSR_FOURIER_DIHEDRALS] = 4,
        [TSR_IMPROPER_DIHEDRALS] = 4,
        [TSR_PERIODIC_IMPROPERS] = 4,
        [TSR_CMAPS] = 5,
        [TSR_PAIRS] = 2,
        [TSR_POSITION_RESTRAINTS] = 1,
        [TSR_CONSTRAINTS] = 2,
        [TSR_SETTLES] = 3,
    };
    return atoms[type];
}
