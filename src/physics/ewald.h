/* How an Ewald sum splits 1/r into a smooth part, for the mesh, and the rest. Host only. */
#ifndef TSR_PHYSICS_EWALD_H
#define TSR_PHYSICS_EWALD_H

#include "physics/potential.h"

/* The smooth part S(r), and -S'(r) / r, at r2 = r^2 from 0 to the cut-off. */
double tsr_ewald_smooth_energy(const tsr_potential *potential, double r2);
double tsr_ewald_smooth_force(const tsr_potential *potential, double r2);

#endif
