#include "model/group_energy.h"
#include "model/soft_core.h"
#include "reference/parts.h"

static double length(const double d[3])
{
    return sqrt(d[0] * d[0] + d[1] * d[1] + d[2] * d[2]);
}

/* Takes whole box vectors off d, to bring its component along that axis nearest to zero. */
static void wrap(const double box[3][3], int axis, double d[3])
{
    const double count = rint(d[axis] / box[axis][axis]);
    for (int i = 0; i <= axis; i++) d[i] -= count * box[axis][i];
}

double tsr_nearest_image(const double box[3][3], const double from[3], const double to[3],
                         double reach, double d[3])
{
    for (int i = 0; i < 3; i++) d[i] = to[i] - from[i];
    for (int axis = 2; axis >= 0; axis--) wrap(box, axis, d);
    double shortest = length(d);

    /* A better image has a z, and a y, no longer than `bound`. */
    const double bound = shortest < reach ? shortest : reach, first[3] = {d[0], d[1], d[2]};
    if (!isfinite(bound) || (2 * bound <= box[2][2] && 2 * bound <= box[1][1])) return shortest;
    const int layers = (int)(bound / box[2][2] + 0.5), rows = (int)(bound / box[1][1] + 0.5);
    for (int layer = -layers; layer <= layers; layer++)
        for (int row = -rows; row <= rows; row++) {
            double image[3];
            for (int i = 0; i < 3; i++) image[i] = first[i] + layer * box[2][i];
            wrap(box, 1, image);
            for (int i = 0; i < 3; i++) image[i] += row * box[1][i];
            wrap(box, 0, image);
            if (length(image) >= shortest) continue;
            shortest = length(image);
            for (int i = 0; i < 3; i++) d[i] = image[i];
        }
    return shortest;
}

static void widen(tsr_vec3 v, double out[3])
{
    out[0] = v.x;
    out[1] = v.y;
    out[2] = v.z;
}

tsr_status tsr_configuration_of(const tsr_state *state, int atom_count, tsr_pool *pool,
                                tsr_configuration *out, tsr_error *err)
{
    out->x = tsr_pool_alloc(pool, (size_t)atom_count, sizeof *out->x);
    TSR_TRY(tsr_pool_status(pool, err));
    out->step = state->step;
    for (int i = 0; i < 3; i++) widen(state->box[i], out->box[i]);
    for (int i = 0; i < atom_count; i++) widen(state->x[i], out->x[i]);
    return TSR_OK;
}

void tsr_reference_add_energy(const tsr_topology *top, tsr_term term, int i, int j, double energy,
                              tsr_reference *sum)
{
    const tsr_partition *groups = &top->energy_groups;
    sum->terms[term] += energy;
    sum->sizes[term] += fabs(energy);
    for (int n = 0; groups->count > 1 && n < TSR_GROUP_TERM_COUNT; n++)
        if (tsr_divided_term(n) == term)
            sum->groups[tsr_group_energy_index(groups->count, tsr_group_of(groups, i),
                                               tsr_group_of(groups, j), n)] += energy;
}

/* With pbc = xy, the same atoms in a periodic box that is `factor` times as tall. */
static tsr_configuration heightened(const tsr_model *model, const tsr_configuration *at,
                                    double factor)
{
    tsr_configuration tall = *at;
    for (int a = 0; model->settings.open_z && a < 3; a++) tall.box[2][a] *= factor;
    return tall;
}

tsr_configuration tsr_reference_alone(const tsr_model *model, const tsr_configuration *at)
{
    return heightened(model, at, 1e9);
}

static tsr_status open_sum(const tsr_model *model, tsr_pool *pool, tsr_reference *sum,
                           tsr_error *err)
{
    *sum = (tsr_reference){0};
    sum->f = tsr_pool_alloc(pool, (size_t)model->topology.atom_count, sizeof *sum->f);
    const int group_energies = tsr_model_group_sums(model);
    if (group_energies > 0) sum->groups = TSR_NEW(pool, double, group_energies);
    return tsr_pool_status(pool, err);
}

static void add_weighted(const tsr_model *model, double weight, const tsr_reference *part,
                         tsr_reference *sum)
{
    for (int term = 0; term < TSR_TERM_COUNT; term++)
        sum->terms[term] += weight * part->terms[term];
    for (int n = 0; n < tsr_model_group_sums(model); n++)
        sum->groups[n] += weight * part->groups[n];
    for (int a = 0; a < 3; a++) {
        for (int b = 0; b < 3; b++) sum->virial[a][b] += weight * part->virial[a][b];
        for (int i = 0; i < model->topology.atom_count; i++) sum->f[i][a] += weight * part->f[i][a];
    }
}

static tsr_status add_long_coulomb(const tsr_model *model, const tsr_configuration *at,
                                   unsigned parts, tsr_pool *scratch, tsr_reference *sum,
                                   tsr_error *err)
{
    const tsr_configuration meshed = heightened(model, at, model->settings.walls.mesh_z_factor);
    if (model->settings.potential.coulomb != TSR_COULOMB_EWALD) return TSR_OK;
    if (parts & TSR_REFERENCE_DIPOLE) TSR_TRY(tsr_reference_dipole(model, at, scratch, sum, err));
    if (parts & TSR_REFERENCE_MESH) return tsr_reference_mesh(model, &meshed, scratch, sum, err);
    if (!(parts & TSR_REFERENCE_RECIPROCAL)) return TSR_OK;
    return tsr_reference_reciprocal(model, &meshed, scratch, sum, err);
}

/* A field is the same in both states, and goes with these. */
static tsr_status add_long_lj(const tsr_model *model, const tsr_configuration *at, unsigned parts,
                              tsr_pool *scratch, tsr_reference *sum, tsr_error *err)
{
    const tsr_configuration meshed = heightened(model, at, model->settings.walls.mesh_z_factor);
    if (parts & TSR_REFERENCE_EXTERNAL) tsr_reference_external(model, at, sum);
    if (parts & TSR_REFERENCE_DISPERSION)
        TSR_TRY(tsr_reference_dispersion(model, at, scratch, sum, err));
    if (model->settings.potential.lj_mesh == TSR_NO_LJ_MESH) return TSR_OK;
    if (parts & TSR_REFERENCE_MESH) return tsr_reference_lj_mesh(model, &meshed, scratch, sum, err);
    if (!(parts & TSR_REFERENCE_RECIPROCAL)) return TSR_OK;
    return tsr_reference_lj_reciprocal(model, &meshed, scratch, sum, err);
}

/* Adds `weight` times the parts that are linear in this component of lambda, for one state. */
static tsr_status add_state(const tsr_model *model, const tsr_configuration *at, unsigned parts,
                            tsr_lambda_component component, double weight, tsr_reference *sum,
                            tsr_error *err)
{
    if (weight == 0) return TSR_OK;
    tsr_pool scratch = {0};
    tsr_reference state;
    tsr_status status = open_sum(model, &scratch, &state, err);
    if (status == TSR_OK)
        status = (component == TSR_LAMBDA_COULOMB ? add_long_coulomb : add_long_lj)(
            model, at, parts, &scratch, &state, err);
    if (status == TSR_OK) add_weighted(model, weight, &state, sum);
    tsr_pool_free(&scratch);
    return status;
}

static tsr_status add_both_states(const tsr_model *model, const tsr_configuration *at,
                                  unsigned parts, tsr_lambda_component component,
                                  tsr_reference *sum, tsr_error *err)
{
    const tsr_model in_b = tsr_model_in_state_b(model);
    const double lambda = tsr_alchemy_lambda(&model->settings.alchemy, at->step, component);
    TSR_TRY(add_state(model, at, parts, component, 1 - lambda, sum, err));
    return add_state(&in_b, at, parts, component, lambda, sum, err);
}

tsr_status tsr_reference_evaluate(const tsr_model *model, const tsr_configuration *at,
                                  unsigned parts, tsr_pool *pool, tsr_reference *out,
                                  tsr_error *err)
{
    TSR_TRY(open_sum(model, pool, out, err));
    const tsr_configuration alone = tsr_reference_alone(model, at);
    if (parts & TSR_REFERENCE_PAIRS) TSR_TRY(tsr_reference_pairs(model, &alone, out, err));
    if (parts & TSR_REFERENCE_BONDED) tsr_reference_bonded(model, &alone, out);
    TSR_TRY(add_both_states(model, at, parts, TSR_LAMBDA_COULOMB, out, err));
    TSR_TRY(add_both_states(model, at, parts, TSR_LAMBDA_LJ, out, err));
    for (int term = 0; term < TSR_TERM_COUNT; term++) out->potential += out->terms[term];
    return TSR_OK;
}
