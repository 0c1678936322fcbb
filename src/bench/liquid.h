/* A box of water to measure on. */
#ifndef TSR_BENCH_LIQUID_H
#define TSR_BENCH_LIQUID_H

#include "model/water.h"

/* A cube at water's density, always the same for one count. Molecules lie and point at random,
 * with no two oxygens closer than in the liquid: a lattice would favour some grids over others.
 * Sets the atoms and the box of an all-zero model, but no Lennard-Jones table. */
tsr_status tsr_build_liquid(int molecules, tsr_model *model, tsr_error *err);

#endif
