/* The reciprocal Ewald sum in double precision, straight from its definition and for a few atoms.
 * It shares no code with src/mesh. */
#ifndef TSR_TESTS_MESH_SUMS_H
#define TSR_TESTS_MESH_SUMS_H

#include "base/pool.h"
#include "model/settings.h"
#include "physics/vector.h"

typedef struct tsr_charge_cloud {
    int count;
    tsr_float4 *xq;
    tsr_vec3 box[3];
} tsr_charge_cloud;

typedef struct tsr_mesh_sums {
    double energy;
    double virial[6];   /* in the order of a tsr_tensor */
    double (*force)[3]; /* [count] */
} tsr_mesh_sums;

/* Over the modes of `mesh`, with the terms of a net charge. Order 0 takes exact plane waves, which
 * is Ewald's sum; any other interpolates them by B-splines, which is smooth PME. */
tsr_mesh_sums tsr_sum_modes(tsr_pool *pool, const tsr_charge_cloud *cloud,
                            const tsr_potential *potential, tsr_mesh_settings mesh);

#endif
