#include "engine/rerun.h"

#include "engine/evaluator.h"
#include "engine/explain.h"
#include "engine/schedule.h"
#include "model/check.h"

#include <string.h>

struct tsr_rerun {
    tsr_evaluator evaluator;
    tsr_model model; /* starts from the first frame, and borrows the input's other arrays */
    tsr_state frame; /* with the box as it was given */
    double time;
    tsr_vec3 *f;
    tsr_pull_staging pull;
};

static tsr_vec3 reduce_by(tsr_vec3 v, tsr_vec3 other, float ratio)
{
    return tsr_add_scaled(v, (float)-tsr_excess_skew(ratio), other);
}

/* Other programs skew their cells further than GROMACS does. Other vectors then span the same
 * lattice; but references that are fractions of the box would move with them. */
static void reduce_box(const tsr_model *model, tsr_vec3 box[3])
{
    if (model->settings.restraint_scaling != TSR_RESTRAINTS_FIXED) return;
    if (!(box[0].x > 0 && box[1].y > 0)) return;
    box[2] = reduce_by(box[2], box[1], box[2].y / box[1].y);
    box[2] = reduce_by(box[2], box[0], box[2].x / box[0].x);
    box[1] = reduce_by(box[1], box[0], box[1].x / box[0].x);
}

tsr_status tsr_rerun_check(const tsr_model *model, const tsr_state *frame, tsr_error *err)
{
    tsr_state state = {.x = frame->x, .v = model->start.v};
    memcpy(state.box, frame->box, sizeof state.box);
    reduce_box(model, state.box);
    return tsr_state_check(model, &state, err);
}

/* A site may share an update group with its first parent, and a group must be whole. */
static void join_sites(const tsr_model *model, tsr_state *state)
{
    const tsr_sites *sites = &model->topology.sites;
    const tsr_box box = tsr_model_box(model, state->box);
    for (int s = 0; s < sites->count; s++) {
        tsr_vec3 *x = &state->x[sites->atom[s]];
        const tsr_vec3 parent = state->x[sites->parents[sites->start[s]]];
        *x = tsr_sub(*x, tsr_nearest_lattice_vector(box, tsr_sub(*x, parent)));
    }
}

/* Keeps the frame, and yields it as the device is to see it. */
static tsr_status take_frame(tsr_rerun *r, const tsr_state *frame, tsr_state *out, tsr_error *err)
{
    TSR_TRY(tsr_rerun_check(&r->model, frame, err));
    r->frame.step = frame->step;
    memcpy(r->frame.box, frame->box, sizeof frame->box);
    memcpy(r->frame.x, frame->x, (size_t)r->model.topology.atom_count * sizeof(tsr_vec3));
    *out = r->frame;
    reduce_box(&r->model, out->box);
    join_sites(&r->model, out);
    return TSR_OK;
}

/* Their shares of dH/dlambda come from velocities and constraint forces. */
static tsr_status check_perturbation(const tsr_topology *top, tsr_error *err)
{
    if (!top->mass_b) return TSR_OK;
    int atom = 0;
    while (atom < top->atom_count && top->mass[atom] == top->mass_b[atom]) atom++;
    const tsr_interaction_list *constraints = &top->lists[TSR_CONSTRAINTS];
    for (int i = 0; i < constraints->count; i++) {
        const int set = constraints->parameters[i];
        if (top->parameters[set].value[0] != top->parameters_b[set].value[0])
            atom = tsr_imin(atom, constraints->atoms[2 * i]);
    }
    if (atom == top->atom_count) return TSR_OK;
    return tsr_fail(err, TSR_ERR_UNSUPPORTED,
                    "-rerun cannot find dH/dl with perturbed masses or constraints, which atom %d "
                    "has; give them the same values in both states",
                    atom + 1);
}

static tsr_status set_up(tsr_rerun *r, const tsr_engine_options *options, const tsr_state *first,
                         tsr_error *err)
{
    TSR_TRY(check_perturbation(&r->model.topology, err));
    tsr_pool *pool = &r->evaluator.system.pool;
    const int count = r->model.topology.atom_count;
    r->frame.x = TSR_NEW(pool, tsr_vec3, count);
    r->frame.v = TSR_NEW(pool, tsr_vec3, count);
    r->f = TSR_NEW(pool, tsr_vec3, count);
    TSR_TRY(tsr_pool_status(pool, err));
    r->model.settings.continuation = true;
    TSR_TRY(take_frame(r, first, &r->model.start, err));
    TSR_TRY(tsr_evaluator_open(&r->evaluator, &r->model, options, err));
    const tsr_system *system = &r->evaluator.system;
    if (system->pull) r->pull = tsr_pull_alloc_staging(system->pull);
    return tsr_device_status(system->device, err);
}

tsr_status tsr_rerun_create(const tsr_model *model, const tsr_engine_options *options,
                            const tsr_state *first, tsr_rerun **out, tsr_error *err)
{
    tsr_pool pool = {0};
    tsr_rerun *r = TSR_NEW(&pool, tsr_rerun, 1);
    if (!r) return tsr_pool_status(&pool, err);
    r->evaluator.system.pool = pool;
    r->model = *model;
    const tsr_status status = set_up(r, options, first, err);
    if (status == TSR_OK)
        *out = r;
    else
        tsr_rerun_destroy(r);
    return status;
}

void tsr_rerun_destroy(tsr_rerun *rerun)
{
    if (rerun) tsr_system_close(&rerun->evaluator.system);
}

tsr_status tsr_rerun_set_lambda(tsr_rerun *rerun, double lambda, tsr_error *err)
{
    if (!isfinite(lambda)) return tsr_fail(err, TSR_ERR_INPUT, "lambda is %g", lambda);
    tsr_evaluator_set_lambda(&rerun->evaluator, lambda);
    return TSR_OK;
}

tsr_status tsr_rerun_begin(tsr_rerun *rerun, const tsr_state *frame, double time, tsr_error *err)
{
    tsr_state state;
    if (!isfinite(time)) return tsr_fail(err, TSR_ERR_INPUT, "the time is %g", time);
    TSR_TRY(take_frame(rerun, frame, &state, err));
    rerun->time = time;
    tsr_evaluator_load(&rerun->evaluator, &state, time);
    tsr_evaluator_queue(&rerun->evaluator);
    return TSR_OK;
}

static unsigned due_at(const tsr_settings *settings, int64_t step)
{
    const tsr_output_settings *output = &settings->output;
    unsigned due = TSR_DUE_ENERGY | TSR_DUE_LOG;
    if (settings->alchemy.output.interval > 0) due |= TSR_DUE_DHDL;
    if (tsr_is_on(step, output->x_interval)) due |= TSR_DUE_X;
    if (tsr_is_on(step, output->v_interval)) due |= TSR_DUE_V;
    if (tsr_is_on(step, output->f_interval)) due |= TSR_DUE_F;
    return due;
}

/* A sum that overflowed has lost its largest part. What is left must not pass for a result. */
static void void_results(tsr_rerun *r)
{
    tsr_evaluator *e = &r->evaluator;
    const tsr_atoms *atoms = &e->system.domain.atoms;
    e->energies.potential = INFINITY;
    for (int term = 0; term < TSR_TERM_COUNT; term++) e->energies.terms[term] = NAN;
    for (int c = 0; c < TSR_LAMBDA_COUNT; c++) e->energies.alchemy.curved_slopes[c] = NAN;
    for (int sum = 0; sum < atoms->sum_count; sum++) e->staged_totals[sum] = NAN;
    for (int atom = 0; atom < atoms->count; atom++) r->f[atom] = tsr_vec(NAN, NAN, NAN);
}

static tsr_status report_pulling(tsr_rerun *r, tsr_snapshot *snapshot, tsr_error *err)
{
    const tsr_system *system = &r->evaluator.system;
    const tsr_pull_span span = {r->frame.step, r->frame.step, false};
    tsr_pull_fetch(system->pull, span, r->pull);
    TSR_TRY(tsr_device_finish(system->device, err));
    tsr_pull_report(system->pull, span, r->pull, snapshot);
    return TSR_OK;
}

tsr_status tsr_rerun_finish(tsr_rerun *rerun, tsr_snapshot *snapshot, tsr_clash *clash,
                            tsr_error *err)
{
    tsr_evaluator *e = &rerun->evaluator;
    const tsr_domain *domain = &e->system.domain;
    const unsigned due = due_at(&rerun->model.settings, rerun->frame.step);
    while (!tsr_evaluator_finish(e)) tsr_evaluator_queue(e);
    const size_t bytes = (size_t)domain->atoms.count * sizeof(tsr_vec3);
    if (due & TSR_DUE_X) tsr_download(domain->device, rerun->frame.x, domain->x_of_atom, bytes);
    if (due & TSR_DUE_F) tsr_download(domain->device, rerun->f, domain->f_of_atom, bytes);
    TSR_TRY(tsr_device_status(domain->device, err));
    if (!tsr_is_clash(e->alarm))
        return tsr_system_explain(&e->system, e->alarm, rerun->frame.step, err);

    *clash = e->alarm.raised ? TSR_CLASH_CAPS_FORCES : TSR_NO_CLASH;
    if (!tsr_is_usable(e->alarm)) {
        *clash = TSR_CLASH_OVERFLOWS;
        void_results(rerun);
    }
    *snapshot = (tsr_snapshot){.due = due,
                               .state = rerun->frame,
                               .time = rerun->time,
                               .v = rerun->frame.v,
                               .f = rerun->f,
                               .energies = e->energies};
    return e->system.pull ? report_pulling(rerun, snapshot, err) : TSR_OK;
}
