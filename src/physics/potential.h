/* The form of the non-bonded potential. */
#ifndef TSR_PHYSICS_POTENTIAL_H
#define TSR_PHYSICS_POTENTIAL_H

#include "physics/dialect.h"

typedef enum tsr_coulomb_form {
    TSR_COULOMB_CUTOFF,
    TSR_COULOMB_REACTION_FIELD,
    TSR_COULOMB_EWALD
} tsr_coulomb_form;

typedef enum tsr_modifier {
    TSR_MODIFIER_NONE,
    TSR_MODIFIER_SHIFT,
    TSR_MODIFIER_FORCE_SWITCH,    /* Lennard-Jones only */
    TSR_MODIFIER_POTENTIAL_SWITCH /* Lennard-Jones only */
} tsr_modifier;

/* LJ-PME, and the combination rule of its mesh. */
typedef enum tsr_lj_mesh {
    TSR_NO_LJ_MESH,
    TSR_LJ_MESH_GEOMETRIC,
    TSR_LJ_MESH_LORENTZ_BERTHELOT
} tsr_lj_mesh;

#if defined(TSR_HOST)
/* V = c12 / r^12 - c6 / r^6 */
typedef struct tsr_lj_pair {
    double c6, c12;
} tsr_lj_pair;

/* Lengths in nm. */
typedef struct tsr_potential {
    tsr_coulomb_form coulomb;
    tsr_modifier coulomb_modifier;
    double coulomb_cutoff;
    double epsilon_r;  /* 0 is infinity */
    double epsilon_rf; /* 0 is infinity */
    double ewald_rtol; /* erfc(beta coulomb_cutoff) */

    tsr_modifier lj_modifier;
    double lj_switch;
    double lj_cutoff;    /* at most coulomb_cutoff */
    tsr_lj_mesh lj_mesh; /* with no modifier, or a shift */
    double lj_ewald_rtol;

    /* Above 0, the prolate split replaces the Gaussian: see physics/ewald.h. No input sets it. */
    double prolate_bandwidth;
} tsr_potential;

static inline bool tsr_is_prolate(const tsr_potential *potential)
{
    return potential->prolate_bandwidth > 0;
}

/* 1 / (4 pi eps_0 eps_r), in kJ nm / (mol e^2). */
double tsr_coulomb_factor(const tsr_potential *potential);

/* The Ewald splitting coefficient, in 1/nm. */
double tsr_ewald_beta(const tsr_potential *potential);

/* With t = max(r - lj_switch, 0), a force switch turns r^-p into
 * r^-p - a t^3 / 3 - b t^4 / 4 - c. The other modifiers have a = b = 0, and c is their shift. */
typedef struct tsr_power_modifier {
    double a, b, c;
} tsr_power_modifier;

tsr_power_modifier tsr_modify_power(const tsr_potential *potential, int p);
#endif

#endif
