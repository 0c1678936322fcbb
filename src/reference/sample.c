#include "reference/sample.h"

#include <string.h>

/* Only the third box vector has a z, so most atoms can be turned away by that alone. */
static bool may_be_near(const tsr_configuration *at, int i, int j, double reach)
{
    const double height = at->box[2][2];
    double dz = fabs(at->x[i][2] - at->x[j][2]);
    if (dz > height) dz = fmod(dz, height);
    return dz < reach || height - dz < reach;
}

static tsr_status append(tsr_neighbourhood *around, tsr_neighbour next, int *capacity,
                         tsr_pool *pool, tsr_error *err)
{
    if (around->count == *capacity) {
        *capacity = 2 * *capacity + 512;
        tsr_neighbour *roomier = TSR_NEW(pool, tsr_neighbour, *capacity);
        if (!roomier) return tsr_pool_status(pool, err);
        if (around->count) memcpy(roomier, around->neighbours, (size_t)around->count * sizeof next);
        around->neighbours = roomier;
    }
    around->neighbours[around->count++] = next;
    return TSR_OK;
}

tsr_status tsr_find_neighbours(const tsr_configuration *at, int atom_count, int centre,
                               double reach, tsr_pool *pool, tsr_neighbourhood *out, tsr_error *err)
{
    *out = (tsr_neighbourhood){.centre = centre};
    for (int atom = 0, capacity = 0; atom < atom_count; atom++) {
        if (atom == centre || !may_be_near(at, atom, centre, reach)) continue;
        double d[3];
        const double r = tsr_nearest_image(at->box, at->x[atom], at->x[centre], reach, d);
        if (r < reach) TSR_TRY(append(out, (tsr_neighbour){atom, r}, &capacity, pool, err));
    }
    return TSR_OK;
}
