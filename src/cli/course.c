#include "cli/course.h"

#include "engine/inquest.h"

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

tsr_status course_begin(course *c, tsr_error *err)
{
    mdrun *run = c->run;
    tsr_status status;
    do status = tsr_simulation_create(&run->model, &run->engine, &c->span, &c->simulation, err);
    while (status == TSR_ERR_UNSTABLE && c->span.resume && shorten_lists(run));
    if (status == TSR_OK && run->engine.search_interval != c->search_interval)
        tsr_note(&run->notes, TSR_NOTE,
                 "NOTE: the box has become too small for the pair list, so from step %lld on "
                 "nstlist is %d, which is slower.",
                 (long long)c->span.resume->step, run->engine.search_interval);
    return status;
}

/* A checkpoint if the run could go on from where it stopped, or else the structure before the
 * trouble. The error says which. */
static void save_remains(course *c, const tsr_inquest *inquest, tsr_error *err)
{
    mdrun *run = c->run;
    const tsr_state *before = inquest->before;
    const bool checkpoints =
        inquest->may_continue && before->step > c->first_step && run->options.of[OPT_CPT].real >= 0;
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

tsr_status course_recover(course *c, tsr_error *err)
{
    mdrun *run = c->run;
    tsr_inquest inquest = {0};
    tsr_inquest_hold(&inquest, c->simulation, &run->model, &run->engine,
                     (tsr_witness){submit_late, run->console.writer}, err);
    c->simulation = NULL;
    tsr_status status = TSR_ERR_UNSTABLE;
    if (inquest.may_continue && inquest.cutoff_fits && shorten_lists(run)) {
        tsr_state state = *inquest.before;
        state.origin = NULL;
        c->span.resume = &state;
        status = course_begin(c, err);
        c->span.resume = NULL;
    }
    if (status != TSR_OK) save_remains(c, &inquest, err);
    tsr_inquest_close(&inquest);
    return status;
}
