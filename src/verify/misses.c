#include "verify/misses.h"

#include "model/soft_core.h"
#include "nonbonded/kernels/cluster.h"
#include "physics/ewald.h"
#include "reference/cells.h"

#include <stdlib.h>

typedef struct census {
    const tsr_model *model;
    tsr_misses *sum;
    tsr_box box;
    tsr_configuration at; /* by atom */
    int *slot_of_atom;
    int clusters;
    size_t *start;    /* by cluster, and two more: of its entries */
    tsr_u32 *entries; /* sorted within each cluster */
} census;

static tsr_status fetch_atoms(const tsr_system *system, census *c, tsr_pool *pool, tsr_error *err)
{
    const tsr_atoms *atoms = &system->domain.atoms;
    tsr_float4 *xq = TSR_NEW(pool, tsr_float4, atoms->slots);
    tsr_state state = {.x = TSR_NEW(pool, tsr_vec3, atoms->count)};
    c->slot_of_atom = TSR_NEW(pool, int, atoms->count);
    TSR_TRY(tsr_pool_status(pool, err));
    tsr_download(system->device, &c->box, atoms->box, sizeof c->box);
    tsr_download(system->device, xq, atoms->xq, (size_t)atoms->slots * sizeof *xq);
    tsr_download(system->device, c->slot_of_atom, atoms->slot_of_atom,
                 (size_t)atoms->count * sizeof(int));
    TSR_TRY(tsr_device_status(system->device, err));
    for (int atom = 0; atom < atoms->count; atom++)
        state.x[atom] = tsr_xyz(xq[c->slot_of_atom[atom]]);
    state.box[0] = c->box.a, state.box[1] = c->box.b, state.box[2] = c->box.c;
    return tsr_configuration_of(&state, atoms->count, pool, &c->at, err);
}

static void count_entries(void *context, int cluster, const tsr_u32 *entries, int count)
{
    (void)entries;
    ((census *)context)->start[cluster + 2] += (size_t)count;
}

static void copy_entries(void *context, int cluster, const tsr_u32 *entries, int count)
{
    const census *c = context;
    for (int n = 0; n < count; n++) c->entries[c->start[cluster + 1]++] = entries[n];
}

static int compare_entries(const void *left, const void *right)
{
    const tsr_u32 a = *(const tsr_u32 *)left, b = *(const tsr_u32 *)right;
    return (a > b) - (a < b);
}

static tsr_status fetch_list(const tsr_system *system, census *c, tsr_pool *pool, tsr_error *err)
{
    c->clusters = system->domain.atoms.slots / TSR_CLUSTER_SIZE;
    c->start = TSR_NEW(pool, size_t, c->clusters + 2);
    TSR_TRY(tsr_pool_status(pool, err));
    tsr_nonbonded_read_list(system->nonbonded, (tsr_list_reader){count_entries, c});
    for (int n = 0; n <= c->clusters; n++) c->start[n + 1] += c->start[n];
    c->entries = TSR_NEW(pool, tsr_u32, c->start[c->clusters + 1]);
    TSR_TRY(tsr_pool_status(pool, err));
    tsr_nonbonded_read_list(system->nonbonded, (tsr_list_reader){copy_entries, c});
    TSR_TRY(tsr_device_status(system->device, err));
    for (int n = 0; n < c->clusters; n++)
        qsort(c->entries + c->start[n], c->start[n + 1] - c->start[n], sizeof(tsr_u32),
              compare_entries);
    return TSR_OK;
}

/* Whether the cluster of atom i lists atom j in the image from which sign * d leads to i. */
static bool lists(const census *c, int i, int j, double sign, const double d[3])
{
    const int cluster = c->slot_of_atom[i] / TSR_CLUSTER_SIZE, slot = c->slot_of_atom[j];
    size_t low = c->start[cluster];
    const size_t end = c->start[cluster + 1];
    for (size_t high = end; low < high;) {
        const size_t middle = low + (high - low) / 2;
        if (tsr_entry_slot(c->entries[middle]) < slot)
            low = middle + 1;
        else
            high = middle;
    }
    for (; low < end && tsr_entry_slot(c->entries[low]) == slot; low++) {
        const tsr_vec3 shift = tsr_shift_vector(c->box, tsr_entry_shift(c->entries[low]));
        const double *to = c->at.x[i], *from = c->at.x[j];
        const double apart = fabs(to[0] - from[0] - shift.x - sign * d[0]) +
                             fabs(to[1] - from[1] - shift.y - sign * d[1]) +
                             fabs(to[2] - from[2] - shift.z - sign * d[2]);
        if (apart < c->model->settings.potential.coulomb_cutoff) return true;
    }
    return false;
}

/* The reference knows only the Gaussian split. The tuned one leaves a pair this much more. */
static double tuned_excess(const tsr_model *model, int i, int j, double r)
{
    const tsr_potential *tuned = &model->settings.potential;
    if (!tsr_is_prolate(tuned)) return 0;
    tsr_potential gaussian = *tuned;
    gaussian.prolate_bandwidth = 0;
    return tsr_coulomb_factor(tuned) * model->topology.charge[i] * model->topology.charge[j] *
           (tsr_ewald_smooth_energy(&gaussian, r * r) - tsr_ewald_smooth_energy(tuned, r * r));
}

static double work_of(const tsr_model *model, int i, int j, double r)
{
    const tsr_potential *potential = &model->settings.potential;
    const double edge = nextafter(potential->coulomb_cutoff, 0);
    const tsr_pair_energy here = tsr_reference_pair(model, 0, i, j, r);
    double work = here.coulomb.value - tsr_reference_pair(model, 0, i, j, edge).coulomb.value +
                  tuned_excess(model, i, j, r) - tuned_excess(model, i, j, edge);
    if (r < potential->lj_cutoff)
        work += here.lj.value -
                tsr_reference_pair(model, 0, i, j, nextafter(potential->lj_cutoff, 0)).lj.value;
    return work;
}

static void look_up(void *context, const tsr_near_pair *pair)
{
    const census *c = context;
    const tsr_topology *top = &c->model->topology;
    const int i = pair->i, j = pair->j;
    if (tsr_atom_is_perturbed(top, i) || tsr_atom_is_perturbed(top, j)) return;
    c->sum->near++;
    if (lists(c, i, j, 1, pair->d) || lists(c, j, i, -1, pair->d)) return;
    const double work = work_of(c->model, i, j, pair->r);
    c->sum->missed += work != 0;
    c->sum->energy += fabs(work);
    c->sum->energy2 += work * work;
}

static tsr_status take_census(const tsr_system *system, tsr_misses *sum, tsr_pool *pool,
                              tsr_error *err)
{
    census c = {.model = system->model, .sum = sum};
    TSR_TRY(fetch_atoms(system, &c, pool, err));
    TSR_TRY(fetch_list(system, &c, pool, err));
    sum->steps++;
    const tsr_configuration alone = tsr_reference_alone(c.model, &c.at);
    return tsr_visit_near_pairs(&alone, c.model->topology.atom_count,
                                c.model->settings.potential.coulomb_cutoff,
                                (tsr_pair_visitor){look_up, &c}, err);
}

tsr_status tsr_count_misses(const tsr_system *system, tsr_misses *sum, tsr_error *err)
{
    tsr_pool pool = {0};
    const tsr_status status = take_census(system, sum, &pool, err);
    tsr_pool_free(&pool);
    return status;
}
