/* A system, its settings and its starting state, free of any file format. */
#ifndef TSR_MODEL_MODEL_H
#define TSR_MODEL_MODEL_H

#include "base/pool.h"
#include "model/settings.h"
#include "model/state.h"
#include "model/topology.h"

/* Release it with tsr_pool_free(&model.pool), which owns every array. */
typedef struct tsr_model {
    tsr_pool pool;
    tsr_topology topology;
    tsr_settings settings;
    tsr_state start; /* v is never NULL */
} tsr_model;

#endif
