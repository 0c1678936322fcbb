#include "verify/yardstick.h"

#include "reference/cells.h"

#include <float.h>
#include <stdlib.h>

static const double most_mesh_points = 0x1p28; /* 4 GB */
static const double notable_jump = 0.01;       /* kJ/mol/nm */

static double resolution_of(const tsr_model *model, const tsr_configuration *at)
{
    double extent = 0;
    for (int a = 0; a < 3; a++) {
        extent = fmax(extent, fabs(at->box[0][a]) + fabs(at->box[1][a]) + fabs(at->box[2][a]));
        for (int i = 0; i < model->topology.atom_count; i++)
            extent = fmax(extent, fabs(at->x[i][a]));
    }
    return FLT_EPSILON * extent;
}

typedef struct tie_search {
    const tsr_model *model;
    int64_t step;
    double width; /* nm */
    tsr_yardstick *out;
} tie_search;

static void add_tie(const tie_search *s, const tsr_near_pair *pair, double cutoff)
{
    if (fabs(pair->r - cutoff) > s->width) return;
    const tsr_pair_energy in =
        tsr_reference_pair(s->model, s->step, pair->i, pair->j, nextafter(cutoff, 0));
    const tsr_pair_energy out = tsr_reference_pair(s->model, s->step, pair->i, pair->j, cutoff);
    const double jump =
        fabs(in.coulomb.slope - out.coulomb.slope) + fabs(in.lj.slope - out.lj.slope);
    s->out->tied_coulomb += fabs(in.coulomb.value - out.coulomb.value);
    s->out->tied_lj += fabs(in.lj.value - out.lj.value);
    s->out->tied_virial += jump * cutoff / 2;
    if (jump > notable_jump) s->out->is_tied[pair->i] = s->out->is_tied[pair->j] = true;
}

static void add_ties(void *context, const tsr_near_pair *pair)
{
    const tie_search *s = context;
    const tsr_potential *potential = &s->model->settings.potential;
    add_tie(s, pair, potential->coulomb_cutoff);
    if (potential->lj_cutoff < potential->coulomb_cutoff) add_tie(s, pair, potential->lj_cutoff);
}

static void tie_parents(const tsr_sites *sites, bool *is_tied)
{
    for (bool has_grown = true; has_grown;) {
        has_grown = false;
        for (int s = 0; s < sites->count; s++)
            for (int n = sites->start[s]; is_tied[sites->atom[s]] && n < sites->start[s + 1]; n++) {
                has_grown |= !is_tied[sites->parents[n]];
                is_tied[sites->parents[n]] = true;
            }
    }
}

static tsr_status find_ties(const tsr_model *model, const tsr_configuration *at, tsr_yardstick *out,
                            tsr_error *err)
{
    tie_search search = {model, at->step, 2 * out->resolution, out};
    const tsr_configuration alone = tsr_reference_alone(model, at);
    TSR_TRY(tsr_visit_near_pairs(&alone, model->topology.atom_count,
                                 model->settings.potential.coulomb_cutoff + search.width,
                                 (tsr_pair_visitor){add_ties, &search}, err));
    tie_parents(&model->topology.sites, out->is_tied);
    return TSR_OK;
}

static void jitter(const tsr_configuration *at, int count, double width)
{
    unsigned short seed[3] = {1, 2, 3};
    for (int i = 0; i < count; i++)
        for (int a = 0; a < 3; a++) at->x[i][a] += width * (erand48(seed) - 0.5);
}

static tsr_status evaluate(const tsr_model *model, const tsr_configuration *at, bool lacks_mesh,
                           tsr_pool *pool, tsr_reference *out, tsr_error *err)
{
    const unsigned parts = (TSR_REFERENCE_ALL & ~TSR_REFERENCE_RECIPROCAL) | TSR_REFERENCE_DIPOLE |
                           (lacks_mesh ? 0 : TSR_REFERENCE_MESH);
    TSR_TRY(tsr_reference_evaluate(model, at, parts, pool, out, err));
    return tsr_reference_spread_sites(model, at, pool, out, err);
}

tsr_status tsr_make_yardstick(const tsr_model *model, const tsr_state *state, tsr_pool *pool,
                              tsr_yardstick *out, tsr_error *err)
{
    const int count = model->topology.atom_count;
    *out = (tsr_yardstick){.is_tied = TSR_NEW(pool, bool, count)};
    tsr_configuration at;
    TSR_TRY(tsr_configuration_of(state, count, pool, &at, err));
    TSR_TRY(tsr_reference_place_sites(model, &at, pool, err));
    out->resolution = resolution_of(model, &at);
    out->volume = at.box[0][0] * at.box[1][1] * at.box[2][2];
    TSR_TRY(find_ties(model, &at, out, err));

    const tsr_model converged = tsr_converged_model(model, &at);
    const int *size = converged.settings.mesh.size;
    out->lacks_mesh = (double)size[0] * size[1] * size[2] > most_mesh_points;
    TSR_TRY(evaluate(&converged, &at, out->lacks_mesh, pool, &out->exact, err));
    jitter(&at, count, out->resolution);
    return evaluate(model, &at, out->lacks_mesh, pool, &out->asked, err);
}
