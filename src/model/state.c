#include "model/model.h"

#include <string.h>

tsr_state tsr_state_new(const tsr_model *model, tsr_pool *pool)
{
    const tsr_topology *topology = &model->topology;
    return (tsr_state){.x = TSR_NEW(pool, tsr_vec3, topology->atom_count),
                       .v = TSR_NEW(pool, tsr_vec3, topology->atom_count),
                       .baths = TSR_NEW(pool, tsr_bath_state, topology->thermostat_groups.count),
                       .pull_centres = TSR_NEW(pool, double, 3 * model->settings.pull.group_count)};
}

void tsr_state_copy(const tsr_model *model, tsr_state *to, tsr_state from)
{
    const tsr_topology *topology = &model->topology;
    const size_t bytes = (size_t)topology->atom_count * sizeof(tsr_vec3);
    from.x = memcpy(to->x, from.x, bytes);
    from.v = memcpy(to->v, from.v, bytes);
    from.baths = memcpy(to->baths, from.baths,
                        (size_t)topology->thermostat_groups.count * sizeof *from.baths);
    if (from.pull_centres)
        from.pull_centres = memcpy(to->pull_centres, from.pull_centres,
                                   tsr_pull_centre_bytes(&model->settings.pull));
    *to = from;
}
