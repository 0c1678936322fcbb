/* How an Ewald sum splits 1/r into a smooth part S(r), for the mesh, and the rest. Host only.
 *
 * r S(r) is the integral from 0 to r of a bell of unit area. The input's bell is a Gaussian, so
 * S = erf(beta r) / r. The prolate split's is psi(r / cutoff), which ends at the cut-off and needs
 * far fewer modes: Liang, Lu, Barnett, Greengard and Jiang, arXiv:2505.09727. */
#ifndef TSR_PHYSICS_EWALD_H
#define TSR_PHYSICS_EWALD_H

#include "physics/potential.h"

/* S(r), and -S'(r) / r, at r2 = r^2 from 0 to the cut-off. */
double tsr_ewald_smooth_energy(const tsr_potential *potential, double r2);
double tsr_ewald_smooth_force(const tsr_potential *potential, double r2);

/* -V', V'' and -V''' of V = 1/r - S at the cut-off, as fractions of those of 1/r. The first is the
 * jump in the force. */
typedef struct tsr_ewald_rest {
    double first, second, third;
} tsr_ewald_rest;

tsr_ewald_rest tsr_ewald_rest_at_cutoff(const tsr_potential *potential);

/* A pair kernel's polynomial may miss the prolate split's force by this share of the jump, and its
 * rounding may add as much. */
#define TSR_PROLATE_FIT_SHARE 0.055

#endif
