#include "verify/trial.h"

#include "base/clock.h"
#include "model/soft_core.h"
#include "verify/drift.h"
#include "verify/misses.h"

#include <inttypes.h>

/* Lists are inspected until about this many atoms have been, but in no more lives than this. */
enum { INSPECTED_ATOMS = 50000, MOST_LIVES = 8 };

/* In each inspected life of the outer list: at the end of the first inner list's, and at its own.
 */
enum { OF_INNER, OF_OUTER, LIST_COUNT };

typedef struct inspection {
    int64_t mark; /* the step before the last that the list serves */
    int list;
} inspection;

typedef struct trial {
    tsr_model model;
    int64_t steps, steps_done;
    inspection inspections[LIST_COUNT * MOST_LIVES + 1]; /* the last has a mark of -1 */
    tsr_misses misses[LIST_COUNT];
    tsr_drift drift;
    bool mdrun_goes_on; /* it has stopped where mdrun would take shorter lists */
} trial;

int64_t tsr_usual_trial_steps(const tsr_subject *subject)
{
    const tsr_settings *settings = &subject->model.settings;
    const tsr_device_info *device = &subject->device;
    const bool is_slow = device->is_cpu && device->backend != TSR_BACKEND_SIMD;
    const double atom_steps = is_slow ? 2e6 : device->is_cpu ? 2e7 : 1e9;
    const double most = device->is_cpu ? 2000 : 10000;
    const double wanted = fmin(atom_steps / subject->model.topology.atom_count, most);
    const int64_t steps = 100 * (int64_t)ceil(fmax(wanted, subject->lists.search_interval) / 100);
    const bool ends_sooner = settings->step_count >= 0 && settings->step_count < steps;
    return ends_sooner && tsr_is_driven(settings) ? settings->step_count : steps;
}

/* The inspected lives are spread over the run, and end with its last whole one. */
static void plan_inspections(trial *t, const tsr_subject *subject)
{
    const int search = subject->lists.search_interval, prune = subject->lists.prune_interval;
    const int64_t first_step = t->model.settings.first_step;
    const int64_t first = (first_step + search - 1) / search;
    const int64_t lives = (first_step + t->steps + 1) / search - first;
    const int wanted = tsr_imax(INSPECTED_ATOMS / t->model.topology.atom_count, 1);
    const int64_t count =
        lives < tsr_imin(wanted, MOST_LIVES) ? lives : tsr_imin(wanted, MOST_LIVES);
    inspection *next = t->inspections;
    for (int n = 1; n <= count; n++) {
        const int64_t birth = (first + n * lives / count - 1) * search;
        if (prune < search) *next++ = (inspection){birth + prune - 2, OF_INNER};
        *next++ = (inspection){birth + search - 2, OF_OUTER};
    }
    next->mark = -1;
}

static trial new_trial(const tsr_model *model, int64_t steps)
{
    trial t = {.model = tsr_model_without_output(model), .steps = steps, .inspections = {{-1, 0}}};
    const int slow = tsr_imax(model->settings.slow.interval, 1);
    t.model.settings.output.sample_interval = slow * (steps >= 400 * (int64_t)slow ? 10 : 1);
    return t;
}

static tsr_status follow(trial *t, tsr_simulation *simulation, tsr_error *err)
{
    const tsr_settings *settings = &t->model.settings;
    const inspection *next = t->inspections;
    for (const tsr_snapshot *at = NULL; !at || !(at->due & TSR_DUE_LAST);) {
        TSR_TRY(tsr_simulation_advance(simulation, &at, err));
        t->steps_done = at->state.step - settings->first_step;
        if (at->due & TSR_DUE_SAMPLE)
            tsr_add_drift_sample(&t->drift, t->steps_done, t->steps, settings->dt, &at->energies);
        if (!(at->due & TSR_DUE_MARK)) continue;
        TSR_TRY(tsr_count_misses(tsr_simulation_system(simulation), &t->misses[next->list], err));
        tsr_simulation_move_mark(simulation, (++next)->mark);
    }
    return TSR_OK;
}

static tsr_status run(trial *t, const tsr_engine_options *options, tsr_error *err)
{
    const tsr_span span = {NULL, t->model.settings.first_step + t->steps, t->inspections[0].mark};
    tsr_simulation *simulation = NULL;
    TSR_TRY(tsr_simulation_create(&t->model, options, &span, &simulation, err));
    const tsr_status status = follow(t, simulation, err);
    t->mdrun_goes_on = tsr_end_simulation(simulation, &t->model, options, err) &&
                       t->model.settings.list.drift_tolerance > 0 && options->search_interval != 1;
    return status;
}

/* Whether a run has ended by what happened in it, and not by a fault of the machine. */
static bool is_stop(tsr_status status)
{
    return status != TSR_OK && status != TSR_ERR_MEMORY && status != TSR_ERR_DEVICE;
}

/* Why the lists cannot be inspected, or NULL. */
static const char *obstacle(const tsr_subject *subject)
{
    if (subject->lists.search_interval == 1) return "no list outlives its step";
    if (subject->options.device.switches.always_prune)
        return "the environment makes every step prune the list";
    return NULL;
}

/* What is missed at the end of a list's life appears at once with the next list. At the end of the
 * outer list's, that includes what the last inner list misses, which so counts twice. */
static void judge_misses(const trial *t, const tsr_subject *subject, tsr_findings *findings)
{
    static const char name[] = "Missed pairs";
    const tsr_misses *inner = &t->misses[OF_INNER], *oldest = &t->misses[OF_OUTER];
    if (oldest->steps == 0) {
        tsr_state_finding(findings, TSR_ON_RUN, name, TSR_NOT_CHECKED, "%s",
                          obstacle(subject)
                              ? obstacle(subject)
                              : "the run is shorter than the life of a list; raise -nsteps");
        return;
    }
    const double tolerance = t->model.settings.list.drift_tolerance;
    const int lives[LIST_COUNT] = {subject->lists.prune_interval, subject->lists.search_interval};
    tsr_measurement m = {NAN, 0, 0, tolerance > 0 ? tolerance : TSR_USUAL_TOLERANCE,
                         tolerance > 0 ? TSR_BY_TOLERANCE : TSR_BY_USUAL_TOLERANCE};
    for (int list = 0; list < LIST_COUNT; list++) {
        const tsr_misses *sum = &t->misses[list];
        if (sum->steps == 0) continue;
        const double span =
            t->model.settings.dt * lives[list] * sum->steps * t->model.topology.atom_count;
        m.error += sum->energy / span;
        m.spread = hypot(m.spread, sqrt(sum->energy2) / span);
    }
    tsr_finding *finding = tsr_judge(findings, TSR_ON_RUN, name, m);
    if (finding->outcome != TSR_NOT_CHECKED)
        tsr_remark(finding,
                   "at the ends of their lives, lists lack %" PRId64 " of %" PRId64
                   " pairs within the cut-off",
                   inner->missed + oldest->missed, inner->near + oldest->near);
    if (tsr_has_perturbed_atoms(&t->model.topology))
        tsr_state_finding(findings, TSR_ON_RUN, "Perturbed atoms' list", TSR_NOT_CHECKED,
                          "it is not read; what it misses shows in the drift");
}

/* The same forces and steps, with no thermostat, barostat or friction. */
static tsr_status judge_uncoupled(const tsr_subject *subject, int64_t steps, tsr_findings *findings,
                                  tsr_error *err)
{
    static const char name[] = "Drift, without coupling";
    trial t = new_trial(&subject->model, steps);
    tsr_settings *settings = &t.model.settings;
    const bool has_friction = settings->method == TSR_STOCHASTIC_DYNAMICS;
    if (has_friction) settings->method = TSR_LEAP_FROG;
    settings->thermostat.kind = TSR_NO_THERMOSTAT;
    settings->thermostat.chain_length = 0;
    settings->barostat.kind = TSR_NO_BAROSTAT;
    const tsr_status status = run(&t, &subject->options, err);
    if (status == TSR_OK) tsr_judge_drift(&t.model, &t.drift, name, findings);
    if (!is_stop(status)) return status;
    tsr_state_finding(findings, TSR_ON_RUN, name, has_friction ? TSR_NOT_CHECKED : TSR_FAILED,
                      "the run stopped: %s", err->message);
    return TSR_OK;
}

/* Nobody counts the work of friction and noise, and that of other coupling is counted only to first
 * order in its steps. So a run that does not pass as it is gets a second one. */
static tsr_status judge_energy(const trial *t, const tsr_subject *subject, tsr_findings *findings,
                               tsr_error *err)
{
    const tsr_settings *settings = &t->model.settings;
    if (settings->method == TSR_BROWNIAN_DYNAMICS) {
        tsr_state_finding(findings, TSR_ON_RUN, "Drift", TSR_NOT_CHECKED,
                          "Brownian dynamics conserves no energy");
        return TSR_OK;
    }
    if (settings->method != TSR_STOCHASTIC_DYNAMICS) {
        tsr_finding *finding = tsr_judge_drift(&t->model, &t->drift, "Drift", findings);
        const bool is_coupled = settings->thermostat.kind != TSR_NO_THERMOSTAT ||
                                settings->barostat.kind != TSR_NO_BAROSTAT;
        if (finding->outcome == TSR_PASSED || !is_coupled || tsr_energy_leak(&t->model))
            return TSR_OK;
        if (!finding->measured.basis) return TSR_OK; /* a second run would be as short */
        tsr_excuse(finding, "the work of coupling blurs it, so the next line decides");
    }
    return judge_uncoupled(subject, t->steps, findings, err);
}

/* The run that the input asks for may have ended before the trouble. */
static void report_stop(const trial *t, const tsr_error *err, tsr_findings *findings)
{
    if (t->mdrun_goes_on) {
        tsr_state_finding(findings, TSR_ON_RUN, "Drift", TSR_NOT_CHECKED,
                          "the box shrank below what these lists need, where mdrun goes on with "
                          "shorter ones; verify with -nstlist 10, or else 1");
        return;
    }
    const int64_t asked = t->model.settings.step_count;
    const bool is_past_end = asked >= 0 && t->steps_done >= asked;
    tsr_state_finding(findings, TSR_ON_RUN, "The run", is_past_end ? TSR_NOT_CHECKED : TSR_FAILED,
                      "it stopped%s: %s", is_past_end ? ", after the input's last step" : "",
                      err->message);
}

tsr_status tsr_judge_trial(const tsr_subject *subject, int64_t steps, tsr_findings *findings,
                           tsr_error *err)
{
    const tsr_method method = subject->model.settings.method;
    if (!tsr_is_dynamics(method)) {
        tsr_state_finding(findings, TSR_ON_RUN, "Missed pairs, drift", TSR_NOT_CHECKED,
                          "a minimiser makes a new list for each step, and conserves no energy");
        return TSR_OK;
    }
    trial t = new_trial(&subject->model, steps);
    if (!obstacle(subject)) plan_inspections(&t, subject);
    const tsr_status status = run(&t, &subject->options, err);
    const bool has_stopped = is_stop(status);
    if (status != TSR_OK && !has_stopped) return status;
    if (has_stopped && t.misses[OF_OUTER].steps == 0)
        tsr_state_finding(findings, TSR_ON_RUN, "Missed pairs", TSR_NOT_CHECKED,
                          "the run stopped first");
    else
        judge_misses(&t, subject, findings);

    if (!has_stopped) return judge_energy(&t, subject, findings, err);
    report_stop(&t, err, findings);
    return TSR_OK;
}

tsr_status tsr_time_trial(const tsr_subject *subject, int64_t steps, double *speed, tsr_error *err)
{
    const tsr_settings *settings = &subject->model.settings;
    const tsr_span span = {NULL, settings->first_step + steps, settings->first_step + steps / 2};
    tsr_simulation *simulation = NULL;
    TSR_TRY(tsr_simulation_create(&subject->model, &subject->options, &span, &simulation, err));
    tsr_status status = TSR_OK;
    double start = 0;
    for (const tsr_snapshot *at = NULL; status == TSR_OK && !(at && (at->due & TSR_DUE_LAST));) {
        status = tsr_simulation_advance(simulation, &at, err);
        if (status == TSR_OK && (at->due & TSR_DUE_MARK)) start = tsr_seconds();
    }
    const double ns = 1e-3 * settings->dt * (double)(span.last_step - span.mark_step);
    if (status == TSR_OK) *speed = ns * 86400 / (tsr_seconds() - start);
    tsr_simulation_destroy(simulation);
    return status;
}
