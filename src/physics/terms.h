/* The terms of the potential energy, in the order of an .edr file. */
#ifndef TSR_PHYSICS_TERMS_H
#define TSR_PHYSICS_TERMS_H

typedef enum tsr_term {
    TSR_TERM_BOND,
    TSR_TERM_HARMONIC,
    TSR_TERM_ANGLE,
    TSR_TERM_RESTRICTED_ANGLE,
    TSR_TERM_UREY_BRADLEY,
    TSR_TERM_PROPER_DIHEDRAL,
    TSR_TERM_RYCKAERT_BELLEMANS,
    TSR_TERM_FOURIER_DIHEDRAL,
    TSR_TERM_IMPROPER_DIHEDRAL,
    TSR_TERM_PERIODIC_IMPROPER,
    TSR_TERM_CMAP,
    TSR_TERM_LJ_14,
    TSR_TERM_COULOMB_14,
    TSR_TERM_LJ,
    TSR_TERM_DISPERSION_CORRECTION,
    TSR_TERM_COULOMB,
    TSR_TERM_COULOMB_MESH,
    TSR_TERM_LJ_MESH,
    TSR_TERM_POSITION_RESTRAINT,
    TSR_TERM_COUNT
} tsr_term;

/* What a force evaluation yields. Each level includes those before it. */
typedef enum tsr_outputs {
    TSR_FORCES_ONLY,
    TSR_WITH_VIRIAL,
    TSR_WITH_ENERGY,
    TSR_OUTPUTS_COUNT
} tsr_outputs;

#endif
