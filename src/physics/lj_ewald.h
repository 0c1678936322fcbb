/* LJ-PME splits r^-6 into a smooth part h(r) = (1 - g(beta r)) / r^6, for the mesh, and the rest,
 * with g(x) = exp(-x^2) (1 + x^2 + x^4 / 2). Host only.
 * Wennberg et al., J. Chem. Theory Comput. 11, 5737 (2015). */
#ifndef TSR_PHYSICS_LJ_EWALD_H
#define TSR_PHYSICS_LJ_EWALD_H

#include "physics/potential.h"

/* In 1/nm: g(beta lj_cutoff) = lj_ewald_rtol. */
double tsr_lj_ewald_beta(const tsr_potential *potential);

/* h(r), and -h'(r) / r, at r2 = r^2. */
double tsr_lj_smooth_energy(const tsr_potential *potential, double r2);
double tsr_lj_smooth_force(const tsr_potential *potential, double r2);

/* The mesh's C6 between two types is a function of what each has with itself: under the geometric
 * rule strength_i strength_j, and under Lorentz-Berthelot that times (radius_i + radius_j)^6. */
typedef struct tsr_mesh_lj_type {
    double strength, radius;
} tsr_mesh_lj_type;

tsr_mesh_lj_type tsr_mesh_lj_type_of(tsr_lj_mesh rule, tsr_lj_pair with_itself);
double tsr_mesh_c6(tsr_lj_mesh rule, tsr_mesh_lj_type i, tsr_mesh_lj_type j);

#endif
