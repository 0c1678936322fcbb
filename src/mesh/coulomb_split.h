/* The long-range part of a Coulomb potential, as the mesh's kernels take it. Host only. */
#ifndef TSR_MESH_COULOMB_SPLIT_H
#define TSR_MESH_COULOMB_SPLIT_H

#include "mesh/kernels/modes.h"
#include "physics/potential.h"

tsr_split tsr_make_coulomb_split(const tsr_potential *potential);

#endif
