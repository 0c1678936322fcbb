/* Rigid three-site water, for models that are built rather than read.
 * TIP3P: Jorgensen et al., J. Chem. Phys. 79, 926 (1983). */
#ifndef TSR_MODEL_WATER_H
#define TSR_MODEL_WATER_H

#include "model/model.h"

#define TSR_WATER_DENSITY 33.4     /* molecules / nm^3 */
#define TSR_WATER_SIGMA 0.315061   /* of the oxygen, in nm */
#define TSR_WATER_EPSILON 0.636386 /* kJ/mol */

/* The Lennard-Jones types of its atoms. The table is the caller's. */
enum { TSR_WATER_OXYGEN, TSR_WATER_HYDROGEN };

/* The two directions may have any length, and are not parallel. */
typedef struct tsr_water_pose {
    tsr_vec3 oxygen;
    tsr_vec3 axis;   /* from the oxygen to between the hydrogens */
    tsr_vec3 normal; /* the molecule's plane faces this way, as nearly as the axis allows */
} tsr_water_pose;

/* Appends molecules at rest to a model that has no water and no division into groups yet, and may
 * have no atoms. The arrays that grow are replaced by ones from `pool`. */
tsr_status tsr_add_water(tsr_model *model, const tsr_water_pose *poses, int count, tsr_pool *pool,
                         tsr_error *err);

#endif
