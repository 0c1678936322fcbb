/* Random sequential addition: Widom, J. Chem. Phys. 44, 3888 (1966). */
#include "bench/liquid.h"

#include "physics/box.h"
#include "physics/random.h"

/* In nm. Spheres of this diameter fill 0.27 of water's volume; random addition jams at 0.38. */
static const float OXYGEN_GAP = 0.25f;

/* The oxygens so far, chained by cell. Links count from 1. */
typedef struct packing {
    float edge;
    tsr_box box;
    int cells; /* along an edge */
    int *first_in_cell, *next;
    tsr_water_pose *poses;
} packing;

static int cell_at(const packing *p, tsr_vec3 x, int dx, int dy, int dz)
{
    const float scale = (float)p->cells / p->edge;
    const int n = p->cells;
    const int i = ((int)(x.x * scale) + dx + n) % n, j = ((int)(x.y * scale) + dy + n) % n;
    return (i * n + j) * n + ((int)(x.z * scale) + dz + n) % n;
}

static bool is_vacant(const packing *p, tsr_vec3 x)
{
    static const int steps[3] = {0, -1, 1};
    for (int near = 0; near < 27; near++) {
        const int cell = cell_at(p, x, steps[near / 9], steps[near / 3 % 3], steps[near % 3]);
        for (int link = p->first_in_cell[cell]; link; link = p->next[link - 1]) {
            const tsr_vec3 d = tsr_separation(p->box, x, p->poses[link - 1].oxygen);
            if (tsr_norm2(d) < OXYGEN_GAP * OXYGEN_GAP) return false;
        }
    }
    return true;
}

static tsr_vec3 random_place(tsr_random *random, float edge)
{
    float along[3];
    for (int d = 0; d < 3; d++) along[d] = edge * (float)tsr_random_uniform(random);
    return tsr_vec(along[0], along[1], along[2]);
}

static tsr_vec3 random_direction(tsr_random *random)
{
    double normals[4] = {0};
    tsr_random_normals(random, normals);
    tsr_random_normals(random, normals + 2);
    return tsr_vec((float)normals[0], (float)normals[1], (float)normals[2]);
}

static void add_molecule(packing *p, int index)
{
    tsr_random random = tsr_random_stream(0, TSR_RANDOM_LIQUID, index, 0);
    tsr_water_pose *pose = &p->poses[index];
    do pose->oxygen = random_place(&random, p->edge);
    while (!is_vacant(p, pose->oxygen));
    pose->axis = random_direction(&random);
    pose->normal = random_direction(&random);
    int *first = &p->first_in_cell[cell_at(p, pose->oxygen, 0, 0, 0)];
    p->next[index] = *first;
    *first = index + 1;
}

tsr_status tsr_build_liquid(int molecules, tsr_model *model, tsr_error *err)
{
    tsr_pool scratch = {0};
    const float edge = (float)cbrt(molecules / TSR_WATER_DENSITY);
    const int cells = (int)(edge / OXYGEN_GAP);
    tsr_vec3 *box = model->start.box;
    box[0].x = box[1].y = box[2].z = edge;
    packing p = {.edge = edge,
                 .box = tsr_make_box(box[0], box[1], box[2]),
                 .cells = cells,
                 .first_in_cell = TSR_NEW(&scratch, int, cells *cells *cells),
                 .next = TSR_NEW(&scratch, int, molecules),
                 .poses = TSR_NEW(&scratch, tsr_water_pose, molecules)};
    tsr_status status = tsr_pool_status(&scratch, err);
    for (int i = 0; status == TSR_OK && i < molecules; i++) add_molecule(&p, i);
    if (status == TSR_OK) status = tsr_add_water(model, p.poses, molecules, &model->pool, err);
    tsr_pool_free(&scratch);
    return status;
}
