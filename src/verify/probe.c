#include "verify/probe.h"

#include "engine/evaluator.h"
#include "engine/explain.h"
#include "engine/inquest.h"

#include <string.h>

/* One evaluation, and where its results go. What is NULL is not wanted. */
typedef struct reading {
    const tsr_model *model;
    const tsr_engine_options *options;
    bool is_first; /* it makes the choices and the start, which the others use */
    double *terms, (*virial)[3];
    tsr_vec3 *f;
} reading;

tsr_model tsr_model_without_output(const tsr_model *model)
{
    tsr_model quiet = *model;
    quiet.settings.output = (tsr_output_settings){0};
    quiet.settings.alchemy.output.interval = 0;
    return quiet;
}

static void ignore_snapshot(void *context, const tsr_snapshot *snapshot)
{
    (void)context, (void)snapshot;
}

bool tsr_end_simulation(tsr_simulation *simulation, const tsr_model *model,
                        const tsr_engine_options *options, tsr_error *err)
{
    if (!tsr_simulation_failure(simulation)) {
        tsr_simulation_destroy(simulation);
        return false;
    }
    tsr_inquest inquest = {0};
    tsr_inquest_hold(&inquest, simulation, model, options, (tsr_witness){ignore_snapshot, NULL},
                     err);
    const bool lists_are_too_long = inquest.may_continue && inquest.cutoff_fits;
    tsr_inquest_close(&inquest);
    return lists_are_too_long;
}

static size_t vector_bytes(const tsr_model *model)
{
    return (size_t)model->topology.atom_count * sizeof(tsr_vec3);
}

static void keep_choices(const reading *r, const tsr_system *system, tsr_probe *probe)
{
    tsr_subject *subject = &probe->subject;
    subject->model.settings.potential = system->model->settings.potential;
    subject->model.settings.mesh = system->model->settings.mesh;
    subject->device = *tsr_device_describe(system->device);
    subject->lists = system->lists;
    probe->start.step = system->start.step;
    memcpy(probe->start.box, system->start.box, sizeof probe->start.box);
    memcpy(probe->start.x, system->start.x, vector_bytes(r->model));
    memcpy(probe->start.v, system->start.v, vector_bytes(r->model));
}

static void keep_energies(const reading *r, const tsr_energies *energies)
{
    if (r->terms) memcpy(r->terms, energies->terms, sizeof energies->terms);
    if (r->virial) memcpy(r->virial, energies->virial, sizeof energies->virial);
}

/* Energies are due at the last step of a run, and at the first of a new one. */
static tsr_status read_step(const reading *r, tsr_probe *probe, tsr_error *err)
{
    tsr_model model = tsr_model_without_output(r->model);
    model.settings.output.f_interval = r->f ? 1 : 0;
    const tsr_span span = {r->is_first ? NULL : &probe->start,
                           model.settings.first_step + (r->terms || r->virial ? 0 : 1), -1};
    tsr_simulation *simulation = NULL;
    TSR_TRY(tsr_simulation_create(&model, r->options, &span, &simulation, err));
    if (r->is_first) keep_choices(r, tsr_simulation_system(simulation), probe);
    const tsr_snapshot *snapshot = NULL;
    const tsr_status status = tsr_simulation_advance(simulation, &snapshot, err);
    if (status == TSR_OK) keep_energies(r, &snapshot->energies);
    if (status == TSR_OK && r->f) memcpy(r->f, snapshot->f, vector_bytes(&model));
    tsr_end_simulation(simulation, &model, r->options, err);
    return status;
}

static tsr_status evaluate(const reading *r, tsr_evaluator *e, tsr_probe *probe, tsr_error *err)
{
    TSR_TRY(tsr_evaluator_open(e, r->model, r->options, err));
    const tsr_system *system = &e->system;
    if (r->is_first) keep_choices(r, system, probe);
    do tsr_evaluator_queue(e);
    while (!tsr_evaluator_finish(e));
    if (r->f) tsr_download(system->device, r->f, system->domain.f_of_atom, vector_bytes(r->model));
    TSR_TRY(tsr_device_status(system->device, err));
    if (!tsr_is_clash(e->alarm)) return tsr_system_explain(system, e->alarm, e->step, err);
    probe->are_forces_void = e->alarm.raised;
    probe->are_energies_void = !tsr_is_usable(e->alarm);
    keep_energies(r, &e->energies);
    return TSR_OK;
}

static tsr_status take(reading r, tsr_probe *probe, tsr_error *err)
{
    if (tsr_is_dynamics(r.model->settings.method)) return read_step(&r, probe, err);
    tsr_evaluator evaluator = {0};
    const tsr_status status = evaluate(&r, &evaluator, probe, err);
    tsr_system_close(&evaluator.system);
    return status;
}

/* A copy with one more set, which is all zero. */
static tsr_parameters *with_empty_set(const tsr_parameters *sets, int count, tsr_pool *pool)
{
    tsr_parameters *more = TSR_NEW(pool, tsr_parameters, count + 1);
    for (int n = 0; more && n < count; n++) more[n] = sets[n];
    return more;
}

/* Connections take their place, since a dipole is that of whole molecules. */
static tsr_status remove_constraints(tsr_topology *top, tsr_pool *pool, tsr_error *err)
{
    static const tsr_interaction types[] = {TSR_CONNECTIONS, TSR_CONSTRAINTS, TSR_SETTLES};
    size_t most = 0;
    for (int n = 0; n < 3; n++) most += 2 * (size_t)top->lists[types[n]].count;
    tsr_interaction_list links = {.atoms = TSR_NEW(pool, int, 2 * most),
                                  .parameters = TSR_NEW(pool, int, most)};
    top->parameters = with_empty_set(top->parameters, top->parameter_count, pool);
    if (top->parameters_b)
        top->parameters_b = with_empty_set(top->parameters_b, top->parameter_count, pool);
    TSR_TRY(tsr_pool_status(pool, err));
    int *next = links.atoms;
    for (int n = 0; n < 3; n++) {
        tsr_interaction_list *list = &top->lists[types[n]];
        const int width = tsr_interaction_atoms(types[n]);
        for (const int *entry = list->atoms; list->count > 0; list->count--, entry += width)
            for (int other = 1; other < width; other++) {
                *next++ = entry[0], *next++ = entry[other];
                links.parameters[links.count++] = top->parameter_count;
            }
    }
    top->parameter_count++;
    top->lists[TSR_CONNECTIONS] = links;
    return TSR_OK;
}

/* The reference knows neither pulling nor the forces of constraints. A barostat would ask for the
 * virial on the plain step. */
static tsr_status take_bare_readings(tsr_probe *probe, tsr_pool *pool, tsr_error *err)
{
    const tsr_engine_options *options = &probe->subject.options;
    tsr_model bare = probe->subject.model;
    bare.settings.pull = (tsr_pull_settings){0};
    bare.settings.barostat.kind = TSR_NO_BAROSTAT;
    if (tsr_is_dynamics(bare.settings.method)) {
        TSR_TRY(take((reading){&bare, options, .f = probe->f[TSR_PLAIN_STEP]}, probe, err));
        TSR_TRY(remove_constraints(&bare.topology, pool, err));
    }
    return take((reading){&bare, options, .virial = probe->virial, .f = probe->f[TSR_ENERGY_STEP]},
                probe, err);
}

tsr_status tsr_probe_start(const tsr_model *model, const tsr_engine_options *options,
                           tsr_pool *pool, tsr_probe *out, tsr_error *err)
{
    const int count = model->topology.atom_count;
    *out = (tsr_probe){.subject = {*model, *options}};
    out->subject.options.keep_ewald_split = true;
    out->subject.options.notes = (tsr_notes){0};
    out->start.x = TSR_NEW(pool, tsr_vec3, count);
    out->start.v = TSR_NEW(pool, tsr_vec3, count);
    out->f[TSR_ENERGY_STEP] = TSR_NEW(pool, tsr_vec3, count);
    if (tsr_is_dynamics(model->settings.method))
        out->f[TSR_PLAIN_STEP] = TSR_NEW(pool, tsr_vec3, count);
    TSR_TRY(tsr_pool_status(pool, err));
    TSR_TRY(take((reading){model, options, .is_first = true, .terms = out->reported}, out, err));
    return take_bare_readings(out, pool, err);
}
