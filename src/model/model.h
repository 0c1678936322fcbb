/* A system, its settings and its starting state, free of any file format. */
#ifndef TSR_MODEL_MODEL_H
#define TSR_MODEL_MODEL_H

#include "base/pool.h"
#include "model/settings.h"
#include "model/state.h"
#include "model/topology.h"
#include "physics/box.h"

/* Release it with tsr_pool_free(&model.pool), which owns every array. */
typedef struct tsr_model {
    tsr_pool pool;
    tsr_topology topology;
    tsr_settings settings;
    tsr_state start; /* v is never NULL */
} tsr_model;

static inline bool tsr_is_annealed(const tsr_model *model)
{
    for (int b = 0; b < model->topology.thermostat_groups.count; b++)
        if (model->settings.thermostat.baths[b].annealing.points > 0) return true;
    return false;
}

/* GROMACS has two engines for md-vv, which differ a little in how they start and what they report.
 * It takes the modular one unless a run has one of these features. */
static inline bool tsr_is_modular_verlet(const tsr_model *model)
{
    const tsr_topology *topology = &model->topology;
    return model->settings.method == TSR_VELOCITY_VERLET && topology->sites.count == 0 &&
           !topology->frozen && topology->lists[TSR_DISTANCE_RESTRAINTS].count == 0 &&
           !tsr_is_annealed(model);
}

/* Whether velocity Verlet takes the run input's velocities as v(0), and not as v(-1/2). */
static inline bool tsr_starts_at_whole_step(const tsr_model *model)
{
    return !(model->settings.continuation && tsr_is_modular_verlet(model));
}

/* The box with these vectors, open or periodic as the model says. */
static inline tsr_box tsr_model_box(const tsr_model *model, const tsr_vec3 vectors[3])
{
    const tsr_wall_settings *walls = &model->settings.walls;
    const tsr_box box = tsr_make_box(vectors[0], vectors[1], vectors[2]);
    if (!model->settings.open_z) return box;
    return tsr_open_box(box, walls->count == 2 ? (float)walls->mesh_z_factor : 1.0f);
}

/* A state with room for all its arrays. */
tsr_state tsr_state_new(const tsr_model *model, tsr_pool *pool);
/* `to` is from tsr_state_new, and keeps its own arrays. `from` has baths. */
void tsr_state_copy(const tsr_model *model, tsr_state *to, tsr_state from);

#endif
