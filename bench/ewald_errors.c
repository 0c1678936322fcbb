/* Measures the errors of the input's PME and of the tuned split against converged Ewald, as means
 * over the starting configurations of one or more run inputs. The reference takes time in
 * proportion to the square of the number of atoms. */
#include "engine/simulation.h"
#include "io/tpr.h"
#include "physics/constants.h"
#include "reference/reference.h"

#include <stdio.h>
#include <string.h>

typedef struct errors {
    double force, energy, pressure; /* r.m.s.; for each atom; bar */
} errors;

/* Leaves only Coulomb forces, between atoms at rest, for one step that reports everything. */
static void keep_only_charges(tsr_model *model)
{
    tsr_topology *top = &model->topology;
    tsr_settings *settings = &model->settings;
    memset(top->lj_table, 0, sizeof(tsr_lj_pair) * top->lj_type_count * top->lj_type_count);
    memset(model->start.v, 0, sizeof(tsr_vec3) * top->atom_count);
    for (int type = 0; type < TSR_INTERACTION_COUNT; type++) top->lists[type].count = 0;
    settings->dt = 1e-6;
    settings->list.interval = 1;
    settings->output =
        (tsr_output_settings){.sample_interval = 1, .energy_interval = 1, .f_interval = 1};
}

static void add_errors(const tsr_snapshot *got, const tsr_reference *want, int count, errors *sum)
{
    double squares = 0, virial = 0;
    for (int i = 0; i < count; i++)
        squares += pow(got->f[i].x - want->f[i][0], 2) + pow(got->f[i].y - want->f[i][1], 2) +
                   pow(got->f[i].z - want->f[i][2], 2);
    for (int d = 0; d < 3; d++) virial += got->energies.virial[d][d] - want->virial[d][d];
    const tsr_vec3 *box = got->state.box;
    sum->force += sqrt(squares / count);
    sum->energy += (got->energies.potential - want->potential) / count;
    sum->pressure -= 2 * TSR_BAR_PER_ENERGY_DENSITY * virial / (3 * box[0].x * box[1].y * box[2].z);
}

static tsr_status measure(const tsr_model *model, bool tuned, const tsr_reference *want,
                          errors *sum, tsr_error *err)
{
    const tsr_engine_options options = {.keep_ewald_split = !tuned};
    const tsr_span span = {NULL, model->start.step, -1};
    tsr_simulation *simulation = NULL;
    const tsr_snapshot *got = NULL;
    tsr_status status = tsr_simulation_create(model, &options, &span, &simulation, err);
    while (status == TSR_OK && !(got && got->due & TSR_DUE_F))
        status = tsr_simulation_advance(simulation, &got, err);
    if (status == TSR_OK) add_errors(got, want, model->topology.atom_count, sum);
    tsr_simulation_destroy(simulation);
    return status;
}

static tsr_status measure_both(tsr_model *model, errors sums[2], tsr_error *err)
{
    if (model->settings.potential.coulomb != TSR_COULOMB_EWALD ||
        model->settings.method != TSR_LEAP_FROG)
        return tsr_fail(err, TSR_ERR_INPUT, "give inputs for dynamics with coulombtype = PME");
    keep_only_charges(model);
    tsr_model converged = *model;
    converged.settings.potential.ewald_rtol = 1e-9;
    tsr_configuration at;
    tsr_reference want;
    TSR_TRY(
        tsr_configuration_of(&model->start, model->topology.atom_count, &model->pool, &at, err));
    TSR_TRY(tsr_reference_evaluate(&converged, &at, TSR_REFERENCE_ALL, &model->pool, &want, err));
    TSR_TRY(measure(model, false, &want, &sums[0], err));
    return measure(model, true, &want, &sums[1], err);
}

int main(int argc, char **argv)
{
    if (argc < 2) {
        (void)fprintf(stderr, "usage: ewald_errors FILE.tpr...\n");
        return 1;
    }
    errors sums[2] = {{0}};
    for (int n = 1; n < argc; n++) {
        tsr_model model = {0};
        tsr_error err;
        tsr_status status = tsr_tpr_read(argv[n], &model, &err);
        if (status == TSR_OK) status = measure_both(&model, sums, &err);
        tsr_pool_free(&model.pool);
        if (status != TSR_OK) {
            (void)fprintf(stderr, "ewald_errors: %s\n", err.message);
            return 1;
        }
    }
    for (int tuned = 0; tuned < 2; tuned++)
        printf("%s: force %.3g kJ/mol/nm, energy %+.1e kJ/mol an atom, pressure %+.2f bar\n",
               tuned ? "tuned" : "input", sums[tuned].force / (argc - 1),
               sums[tuned].energy / (argc - 1), sums[tuned].pressure / (argc - 1));
    return 0;
}
