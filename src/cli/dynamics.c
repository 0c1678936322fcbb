/* A run of molecular dynamics: when it stops, when it takes checkpoints, and what is timed. */
#include "base/clock.h"
#include "cli/mdrun.h"
#include "cli/progress.h"
#include "cli/signals.h"
#include "cli/timing.h"
#include "engine/inquest.h"

typedef struct dynamics {
    mdrun *run;
    tsr_simulation *simulation;
    int64_t first_step;
    tsr_span span;
    int search_interval; /* that the user asked for, or 0 */
    int64_t step;        /* of the latest snapshot */
    bool stopping;
    double next_checkpoint; /* by tsr_seconds, like the next; infinite for never */
    double half_time;       /* of -maxh, for -resethway */
    clocks timed_from;
    progress progress;
} dynamics;

static tsr_status choose_last_step(dynamics *d, tsr_error *err)
{
    const option_value *of = d->run->options.of;
    const tsr_settings *settings = &d->run->model.settings;
    const bool overridden = of[OPT_NSTEPS].integer >= -1;
    const int64_t count = overridden ? of[OPT_NSTEPS].integer : settings->step_count;
    const int64_t from = overridden ? d->first_step : settings->first_step;
    if (count < 0 || __builtin_add_overflow(from, count, &d->span.last_step))
        d->span.last_step = INT64_MAX;
    if (d->span.last_step >= d->first_step) return TSR_OK;
    return tsr_fail(err, TSR_ERR_INPUT,
                    "the checkpoint %s is at step %lld, but %s ends at step %lld; extend the run "
                    "with gmx convert-tpr, or give -nsteps",
                    of[OPT_CPI].text, (long long)d->first_step, of[OPT_S].text,
                    (long long)d->span.last_step);
}

static void choose_mark_step(dynamics *d)
{
    const option_value *of = d->run->options.of;
    const int64_t length = d->span.last_step - d->first_step;
    int64_t untimed = of[OPT_RESETSTEP].integer;
    if (of[OPT_RESETHWAY].on && d->span.last_step != INT64_MAX) untimed = length / 2;
    d->span.mark_step = untimed >= 0 && untimed < length ? d->first_step + untimed : -1;
    if (of[OPT_RESETSTEP].integer >= length)
        tsr_note(&d->run->notes, TSR_NOTE,
                 "NOTE: no step follows -resetstep %s, so the whole run is timed.",
                 of[OPT_RESETSTEP].text);
}

static void announce(const dynamics *d)
{
    const tsr_model *model = &d->run->model;
    const int64_t length = d->span.last_step - d->first_step;
    if (d->span.last_step == INT64_MAX) {
        tsr_note(&d->run->notes, TSR_NOTE, "Running '%s', %d atoms, until it is stopped.\n",
                 model->topology.title, model->topology.atom_count);
    } else {
        tsr_note(&d->run->notes, TSR_NOTE, "Running '%s', %d atoms, for %lld steps (%g ps).\n",
                 model->topology.title, model->topology.atom_count, (long long)length,
                 (double)length * model->settings.dt);
    }
}

static double checkpoint_period(const dynamics *d)
{
    const double minutes = d->run->options.of[OPT_CPT].real;
    return minutes >= 0 ? 60 * minutes : INFINITY;
}

static void start_clocks(dynamics *d)
{
    const mdrun *run = d->run;
    const option_value *of = run->options.of;
    read_clocks(&d->timed_from, d->first_step - 1, NULL);
    const double now = d->timed_from.wall;
    d->next_checkpoint = now + checkpoint_period(d);
    d->half_time = of[OPT_RESETHWAY].on ? (now + run->deadline) / 2 : INFINITY;
    d->progress = (progress){.first_step = d->first_step,
                             .last_step = d->span.last_step,
                             .dt = run->model.settings.dt,
                             .interval = (int)of[OPT_STEPOUT].integer,
                             .shown_step = d->first_step,
                             .started = now,
                             .deadline = run->deadline};
}

/* At the mark the engine restarts its own clocks. At half of -maxh it cannot know to. */
static void restart_clocks(dynamics *d, bool at_mark)
{
    read_clocks(&d->timed_from, d->step, at_mark ? NULL : d->simulation);
    d->half_time = INFINITY;
    tsr_note(&d->run->notes, TSR_INFO, "Step %lld: the timing starts anew.\n", (long long)d->step);
}

static void consider_stopping(dynamics *d, double now)
{
    const mdrun *run = d->run;
    const bool signalled = stop_signal_count() > 0;
    if (d->stopping || (!signalled && now < run->deadline)) return;
    d->stopping = true;
    const long long left = tsr_simulation_request_stop(d->simulation) - d->step;
    if (signalled) {
        tsr_note(&run->notes, TSR_NOTE, "Received the %s signal, stopping within %lld steps\n",
                 stop_signal_name(), left);
    } else {
        tsr_note(&run->notes, TSR_NOTE,
                 "Step %lld: Run time exceeded %.3f hours, will terminate the run within %lld "
                 "steps\n",
                 (long long)d->step, 0.99 * run->options.of[OPT_MAXH].real, left);
    }
}

/* All that goes by the clock or by a signal. None of it changes the trajectory. */
static void attend(dynamics *d)
{
    mdrun *run = d->run;
    const double now = tsr_seconds();
    consider_stopping(d, now);
    if (now >= d->next_checkpoint && !d->stopping) {
        (void)tsr_simulation_request_checkpoint(d->simulation);
        d->next_checkpoint = now + checkpoint_period(d);
    }
    if (now >= d->half_time && !d->stopping) restart_clocks(d, false);
    if (take_status_request()) progress_show(&d->progress, &run->console, d->step, now);
    if (run->options.of[OPT_V].on) progress_update(&d->progress, &run->console, d->step, now);
}

/* A run that is cut short gets a checkpoint, even with -noconfout, but no final configuration. */
static unsigned due_for_files(const dynamics *d, unsigned due)
{
    const mdrun *run = d->run;
    if ((due & TSR_DUE_LAST) && (!run->finished || run->options.of[OPT_CONFOUT].on))
        due |= TSR_DUE_CHECKPOINT;
    if (!run->finished) due &= ~(unsigned)TSR_DUE_LAST;
    if (d->step == d->first_step) due &= ~(unsigned)TSR_DUE_CHECKPOINT;
    return due;
}

static tsr_status step_to_the_end(dynamics *d, tsr_error *err)
{
    mdrun *run = d->run;
    for (;;) {
        const tsr_snapshot *snapshot = NULL;
        TSR_TRY(tsr_simulation_advance(d->simulation, &snapshot, err));
        const bool is_last = snapshot->due & TSR_DUE_LAST;
        d->step = snapshot->state.step;
        run->finished = is_last && d->step == d->span.last_step;
        if ((snapshot->due & TSR_DUE_MARK) && !is_last) restart_clocks(d, true);

        tsr_snapshot output = *snapshot;
        output.due = due_for_files(d, snapshot->due);
        TSR_TRY(tsr_writer_submit(run->console.writer, &output, err));
        if (is_last) return TSR_OK;
        attend(d);
    }
}

/* A failure to write comes up again when the writer is drained. */
static void submit_late(void *writer, const tsr_snapshot *snapshot)
{
    (void)tsr_writer_submit(writer, snapshot, &(tsr_error){0});
}

/* Takes the next of the search intervals that may fit a box which has shrunk, if there is one. */
static bool shorten_lists(mdrun *run)
{
    enum { SHORT_INTERVAL = 10 };
    int *interval = &run->engine.search_interval;
    if (*interval == 1 || run->model.settings.list.drift_tolerance <= 0) return false;
    *interval = *interval == 0 || *interval > SHORT_INTERVAL ? SHORT_INTERVAL : 1;
    return true;
}

static tsr_status create_simulation(dynamics *d, tsr_error *err)
{
    mdrun *run = d->run;
    tsr_status status;
    do status = tsr_simulation_create(&run->model, &run->engine, &d->span, &d->simulation, err);
    while (status == TSR_ERR_UNSTABLE && d->span.resume && shorten_lists(run));
    if (status == TSR_OK && run->engine.search_interval != d->search_interval)
        tsr_note(&run->notes, TSR_NOTE,
                 "NOTE: the box has become too small for the pair list, so from step %lld on "
                 "nstlist is %d, which is slower.",
                 (long long)d->span.resume->step, run->engine.search_interval);
    return status;
}

/* A checkpoint if the run could go on from where it stopped, or else the structure before the
 * trouble. The error says which. */
static void save_remains(dynamics *d, const tsr_inquest *inquest, tsr_error *err)
{
    mdrun *run = d->run;
    const tsr_state *before = inquest->before;
    const bool checkpoints =
        inquest->may_continue && before->step > d->first_step && isfinite(checkpoint_period(d));
    if (checkpoints)
        submit_late(run->console.writer, &(tsr_snapshot){TSR_DUE_CHECKPOINT, .state = *before});

    tsr_error later;
    const char *path = NULL;
    tsr_status status = mdrun_drain_output(run, TSR_OK, &later);
    if (status == TSR_OK && before && !checkpoints)
        status = tsr_recorder_write_structure(run->recorder, before, &path, &later);
    if (status != TSR_OK)
        tsr_extend_message(err, ". Besides, %s", later.message);
    else if (checkpoints)
        tsr_extend_message(err, ". The checkpoint holds step %lld", (long long)before->step);
    else if (path)
        tsr_extend_message(err, ". The structure before step %lld is in %s",
                           (long long)before->step, path);
}

/* Returns TSR_OK if the run goes on, in a new simulation. */
static tsr_status look_into_failure(dynamics *d, tsr_error *err)
{
    mdrun *run = d->run;
    tsr_inquest inquest = {0};
    tsr_inquest_hold(&inquest, d->simulation, &run->model, &run->engine,
                     (tsr_witness){submit_late, run->console.writer}, err);
    d->simulation = NULL;
    tsr_status status = TSR_ERR_UNSTABLE;
    if (inquest.may_continue && inquest.cutoff_fits && shorten_lists(run)) {
        tsr_state state = *inquest.before;
        state.origin = NULL;
        d->span.resume = &state;
        status = create_simulation(d, err);
        d->span.resume = NULL;
        d->stopping = false;
    }
    if (status == TSR_OK)
        restart_clocks(d, true);
    else
        save_remains(d, &inquest, err);
    tsr_inquest_close(&inquest);
    return status;
}

static tsr_status simulate(dynamics *d, tsr_error *err)
{
    announce(d);
    start_clocks(d);
    for (;;) {
        const tsr_status status = step_to_the_end(d, err);
        if (!tsr_simulation_failure(d->simulation)) return status;
        TSR_TRY(look_into_failure(d, err));
    }
}

/* The time includes the wait for the last output, so a backlog cannot flatter the figure. */
static void conclude(dynamics *d)
{
    clocks end;
    read_clocks(&end, d->step, d->simulation);
    tsr_recorder_log_summary(d->run->recorder);
    report_timing(&d->run->notes, &d->run->model, &d->timed_from, &end);
}

tsr_status run_dynamics(mdrun *run, tsr_error *err)
{
    dynamics d = {.run = run, .span.resume = run->resume ? &run->resume->state : NULL};
    d.first_step = run->resume ? run->resume->state.step : run->model.start.step;
    TSR_TRY(choose_last_step(&d, err));
    choose_mark_step(&d);
    d.search_interval = run->engine.search_interval;
    TSR_TRY(create_simulation(&d, err));

    tsr_status status = mdrun_start_output(run, err);
    if (status == TSR_OK) status = simulate(&d, err);
    status = mdrun_drain_output(run, status, err);
    if (status == TSR_OK) conclude(&d);
    tsr_simulation_destroy(d.simulation);
    return status;
}
