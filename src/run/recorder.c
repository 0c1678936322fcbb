#include "run/recorder.h"

#include "io/edr.h"
#include "io/g96.h"
#include "io/gro.h"
#include "io/log.h"
#include "io/pdb.h"
#include "io/pull_series.h"
#include "io/trr.h"
#include "io/whole.h"
#include "io/xtc.h"
#include "run/paths.h"

#include <string.h>
#include <strings.h>

typedef struct energy_point {
    double time, conserved;
} energy_point;

struct tsr_recorder {
    tsr_pool pool;
    const tsr_model *model;
    tsr_file_set set;

    tsr_energy_table table;
    tsr_energy_sums sums;
    int64_t uncounted_step; /* the first that the sums do not cover */
    bool has_sample;        /* in this part of the simulation */
    energy_point first_sample, last_sample;
    tsr_dhdl dhdl;

    tsr_pull_sums pull_sums;

    double frame_time; /* of a rerun's latest frame */

    void *xtc_scratch;
    tsr_vec3 *xtc_selection; /* NULL if all atoms are written */
};

static const tsr_file_kind pull_files[TSR_PULL_SERIES_COUNT] = {TSR_FILE_PULLX, TSR_FILE_PULLF};

static bool minimises(const tsr_recorder *r)
{
    return tsr_is_minimiser(r->model->settings.method);
}

static double time_of(const tsr_recorder *r, int64_t step)
{
    const tsr_settings *settings = &r->model->settings;
    if (settings->method == TSR_RERUN) return r->frame_time;
    return minimises(r) ? (double)step : settings->start_time + (double)step * settings->dt;
}

static tsr_status resume_sums(tsr_energy_sums *sums, const tsr_energy_sums *saved, tsr_error *err)
{
    if (saved->count == 0) return TSR_OK;
    if (saved->count != sums->count)
        return tsr_fail(err, TSR_ERR_INPUT,
                        "the checkpoint has %d energy terms, but the run input gives %d; to go on "
                        "with other settings, give it to gmx grompp -t, and leave out -cpi",
                        saved->count, sums->count);
    sums->recent_steps = saved->recent_steps;
    sums->recent_samples = saved->recent_samples;
    sums->total_steps = saved->total_steps;
    sums->total_samples = saved->total_samples;
    const size_t bytes = (size_t)sums->count * sizeof(double);
    memcpy(sums->recent_sum, saved->recent_sum, bytes);
    memcpy(sums->recent_scatter, saved->recent_scatter, bytes);
    memcpy(sums->total_sum, saved->total_sum, bytes);
    return TSR_OK;
}

static void prepare_pull_sums(tsr_recorder *r, const tsr_checkpoint *resume)
{
    const size_t size = (size_t)tsr_pull_reading_size(&r->model->settings.pull);
    double *values = TSR_NEW(&r->pool, double, size);
    if (values && resume && resume->pull_sums.values) {
        r->pull_sums = resume->pull_sums;
        memcpy(values, resume->pull_sums.values, size * sizeof *values);
    }
    r->pull_sums.values = values;
}

static tsr_status prepare(tsr_recorder *r, const tsr_file_request *request,
                          const tsr_checkpoint *resume, tsr_error *err)
{
    const tsr_topology *topology = &r->model->topology;
    TSR_TRY(tsr_energy_table_init(&r->table, r->model, &r->pool, err));
    r->sums = tsr_energy_sums_new(r->table.count, &r->pool);
    r->dhdl = tsr_dhdl_new(&r->model->settings, &r->pool);
    r->uncounted_step = resume ? resume->state.step : r->model->start.step;
    prepare_pull_sums(r, resume);
    if (r->model->settings.output.xtc_interval > 0) {
        r->xtc_scratch = tsr_pool_alloc(&r->pool, tsr_xtc_scratch_size(topology->atom_count), 1);
        if (topology->xtc_groups.of_atom)
            r->xtc_selection = TSR_NEW(&r->pool, tsr_vec3, topology->atom_count);
    }
    TSR_TRY(tsr_pool_status(&r->pool, err));
    if (resume) TSR_TRY(resume_sums(&r->sums, &resume->sums, err));
    if (resume) TSR_TRY(tsr_dhdl_resume(&r->dhdl, &resume->dhdl, err));
    return tsr_file_set_prepare(&r->set, request, &r->model->settings, resume, err);
}

tsr_status tsr_recorder_create(const tsr_model *model, const tsr_file_request *request,
                               const tsr_checkpoint *resume, tsr_recorder **out, tsr_error *err)
{
    tsr_pool pool = {0};
    tsr_recorder *r = TSR_NEW(&pool, tsr_recorder, 1);
    *out = NULL;
    if (!r) return tsr_pool_status(&pool, err);
    r->pool = pool;
    r->model = model;
    const tsr_status status = prepare(r, request, resume, err);
    if (status == TSR_OK) {
        *out = r;
    } else {
        (void)tsr_recorder_close(r, &(tsr_error){0});
    }
    return status;
}

tsr_status tsr_recorder_open(tsr_recorder *r, const tsr_notes *notes, tsr_error *err)
{
    TSR_TRY(tsr_file_set_open(&r->set, notes, err));
    if (r->set.paths[TSR_FILE_EDR] && !r->set.continued[TSR_FILE_EDR])
        tsr_edr_write_names(&r->set.files[TSR_FILE_EDR], &r->table);
    tsr_file *heading = tsr_file_set_heading(&r->set, TSR_FILE_DHDL);
    if (heading) tsr_dhdl_put_heading(heading, &r->dhdl);
    for (tsr_pull_series series = 0; series < TSR_PULL_SERIES_COUNT; series++) {
        heading = tsr_file_set_heading(&r->set, pull_files[series]);
        if (heading) tsr_pull_put_heading(heading, &r->model->settings.pull, series);
    }
    return tsr_file_set_flush(&r->set, err);
}

tsr_file *tsr_recorder_log(tsr_recorder *r)
{
    return &r->set.files[TSR_FILE_LOG];
}

bool tsr_recorder_appends(const tsr_recorder *r)
{
    return r->set.continued[TSR_FILE_LOG];
}

static void count_steps_before(tsr_recorder *r, int64_t step)
{
    r->sums.recent_steps += step - r->uncounted_step;
    r->sums.total_steps += step - r->uncounted_step;
    r->uncounted_step = step;
}

static void log_note(void *log, tsr_note_level level, const char *line)
{
    (void)level;
    tsr_file_print(log, "%s\n", line);
}

static tsr_notes log_notes(tsr_recorder *r)
{
    return (tsr_notes){log_note, tsr_recorder_log(r)};
}

static tsr_status write_checkpoint(tsr_recorder *r, const tsr_state *state, tsr_error *err)
{
    count_steps_before(r, state->step);
    tsr_file_mark marks[TSR_STREAMED_FILES];
    tsr_checkpoint checkpoint = {.part = r->set.part,
                                 .time = time_of(r, state->step),
                                 .state = *state,
                                 .sums = r->sums,
                                 .pull_sums = r->pull_sums,
                                 .dhdl = r->dhdl.samples,
                                 .files = marks};
    memcpy(checkpoint.box_shape, r->model->settings.barostat.box_shape,
           sizeof checkpoint.box_shape);
    tsr_file_print(tsr_recorder_log(r), "Writing checkpoint, step %lld at %s\n\n",
                   (long long)state->step, tsr_date_now().text);
    TSR_TRY(tsr_file_set_mark(&r->set, marks, &checkpoint.file_count, err));
    const tsr_notes notes = log_notes(r);
    return tsr_checkpoint_store_put(&r->set.checkpoints, r->model, &checkpoint, &notes, err);
}

static tsr_status write_dhdl(tsr_recorder *r, const tsr_snapshot *snapshot, tsr_error *err)
{
    const double time = time_of(r, snapshot->state.step);
    if (tsr_has_dhdl_blocks(&r->model->settings))
        return tsr_dhdl_add_sample(&r->dhdl, snapshot, time, err);
    tsr_file *rows = tsr_file_set_rows(&r->set, TSR_FILE_DHDL);
    if (rows) tsr_dhdl_put_row(rows, &r->dhdl, snapshot, time);
    return TSR_OK;
}

static void write_energies(tsr_recorder *r, const tsr_snapshot *snapshot)
{
    const int64_t step = snapshot->state.step;
    const double time = time_of(r, step);
    /* Rejected trials do not count, nor do the steps between a rerun's frames. */
    if (!tsr_is_dynamics(r->model->settings.method)) r->uncounted_step = step;
    count_steps_before(r, step + 1);
    tsr_energy_table_fill(&r->table, &snapshot->energies, snapshot->state.box);
    if (snapshot->due & TSR_DUE_SAMPLE) {
        tsr_energy_sums_add(&r->sums, &r->table);
        r->last_sample = (energy_point){time, snapshot->energies.conserved};
        if (!r->has_sample) r->first_sample = r->last_sample;
        r->has_sample = true;
    }
    if ((snapshot->due & TSR_DUE_ENERGY) && r->set.paths[TSR_FILE_EDR]) {
        const tsr_dhdl *blocks = tsr_has_dhdl_blocks(&r->model->settings) ? &r->dhdl : NULL;
        tsr_edr_write_frame(&r->set.files[TSR_FILE_EDR], &r->table, &r->sums, blocks, step, time,
                            minimises(r) ? 0 : r->model->settings.dt);
        tsr_energy_sums_start_frame(&r->sums);
        r->dhdl.samples.row_count = 0;
    }
    if (!(snapshot->due & TSR_DUE_LOG)) return;
    tsr_log_energies(tsr_recorder_log(r), &r->table, step, time);
    if (!tsr_lambda_is_fixed(&r->model->settings))
        tsr_log_lambdas(tsr_recorder_log(r), "Current", snapshot->energies.alchemy.lambda);
}

static tsr_frame frame_of(const tsr_recorder *r, const tsr_snapshot *snapshot, unsigned parts)
{
    const tsr_state *state = &snapshot->state;
    const tsr_settings *settings = &r->model->settings;
    const double lambda = settings->method == TSR_RERUN
                              ? snapshot->energies.alchemy.lambda[TSR_LAMBDA_FEP]
                              : tsr_alchemy_lambda(&settings->alchemy, state->step, TSR_LAMBDA_FEP);
    return (tsr_frame){.step = state->step,
                       .time = time_of(r, state->step),
                       .lambda = lambda,
                       .atom_count = r->model->topology.atom_count,
                       .box = state->box,
                       .x = parts & TSR_DUE_X ? state->x : NULL,
                       .v = parts & TSR_DUE_V ? snapshot->v : NULL,
                       .f = parts & TSR_DUE_F ? snapshot->f : NULL};
}

static tsr_status write_compressed(tsr_recorder *r, const tsr_snapshot *snapshot, tsr_error *err)
{
    tsr_frame frame = frame_of(r, snapshot, TSR_DUE_X);
    if (r->xtc_selection) {
        int count = 0;
        for (int i = 0; i < frame.atom_count; i++)
            if (tsr_group_of(&r->model->topology.xtc_groups, i) == 0)
                r->xtc_selection[count++] = frame.x[i];
        frame.x = r->xtc_selection;
        frame.atom_count = count;
    }
    /* GROMACS cuts the precision to an integer. */
    const float precision = fmaxf(truncf((float)r->model->settings.output.xtc_precision), 1.0f);
    return tsr_xtc_write(&r->set.files[TSR_FILE_XTC], &frame, precision, r->xtc_scratch, err);
}

static tsr_status make_whole(const tsr_model *model, const tsr_state *state, tsr_error *err)
{
    if (model->settings.periodic_molecules) return TSR_OK;
    return tsr_make_whole(&model->topology, tsr_model_box(model, state->box), state->x, err);
}

static tsr_status write_configuration(tsr_recorder *r, const tsr_snapshot *snapshot, tsr_error *err)
{
    const tsr_topology *topology = &r->model->topology;
    const char *path = r->set.paths[TSR_FILE_GRO];
    TSR_TRY(make_whole(r->model, &snapshot->state, err));
    tsr_file *file = NULL;
    TSR_TRY(tsr_file_set_configuration(&r->set, &file, err));
    const tsr_frame frame = frame_of(r, snapshot, minimises(r) ? TSR_DUE_X : TSR_DUE_X | TSR_DUE_V);
    const char *format = tsr_path_extension(path);
    if (strcasecmp(format, ".gro") == 0)
        tsr_gro_write(file, topology, &frame);
    else if (strcasecmp(format, ".g96") == 0)
        tsr_g96_write(file, topology, &frame);
    else
        tsr_pdb_write(file, topology, &frame);
    TSR_TRY(tsr_file_sync(file, err));
    const tsr_notes notes = log_notes(r);
    const tsr_status status = tsr_back_up(path, r->set.max_backups, &notes, err);
    if (status != TSR_OK) tsr_draft_discard(&r->set.configuration); /* it would replace the old */
    return status;
}

/* The readings before the snapshot's own step, or that of this step. */
static void write_pulling(tsr_recorder *r, const tsr_snapshot *snapshot, bool is_own)
{
    const tsr_pull_settings *pull = &r->model->settings.pull;
    for (int n = 0; n < snapshot->pull.count; n++) {
        const int64_t step =
            snapshot->pull.first_step + (int64_t)n * tsr_pull_reading_interval(pull);
        const double *reading =
            snapshot->pull.values + (size_t)n * (size_t)tsr_pull_reading_size(pull);
        if ((step == snapshot->state.step) != is_own) continue;
        for (tsr_pull_series series = 0; series < TSR_PULL_SERIES_COUNT; series++) {
            tsr_file *text = tsr_file_set_rows(&r->set, pull_files[series]);
            if (text)
                tsr_pull_put_reading(text, pull, series, step, time_of(r, step), reading,
                                     &r->pull_sums);
        }
    }
}

tsr_status tsr_recorder_write(tsr_recorder *r, const tsr_snapshot *snapshot, tsr_error *err)
{
    const unsigned due = snapshot->due;
    r->frame_time = snapshot->time;
    write_pulling(r, snapshot, false);
    /* First, because a run that continues from it writes this step's output again. */
    if ((due & TSR_DUE_CHECKPOINT) && r->set.paths[TSR_FILE_CPT])
        TSR_TRY(write_checkpoint(r, &snapshot->state, err));
    if (due & TSR_DUE_DHDL) TSR_TRY(write_dhdl(r, snapshot, err));
    write_pulling(r, snapshot, true);
    if (due & TSR_HAS_ENERGIES) write_energies(r, snapshot);
    if (due & (TSR_DUE_X | TSR_DUE_V | TSR_DUE_F)) {
        const tsr_frame frame = frame_of(r, snapshot, due);
        tsr_trr_write(&r->set.files[TSR_FILE_TRR], &frame);
    }
    if (due & TSR_DUE_XTC) TSR_TRY(write_compressed(r, snapshot, err));
    TSR_TRY(tsr_file_set_flush(&r->set, err));
    if ((due & TSR_DUE_LAST) && r->set.paths[TSR_FILE_GRO])
        TSR_TRY(write_configuration(r, snapshot, err));
    return TSR_OK;
}

tsr_status tsr_recorder_write_structure(tsr_recorder *r, const tsr_state *state, const char **path,
                                        tsr_error *err)
{
    char ending[40];
    (void)snprintf(ending, sizeof ending, "_step%lld.gro", (long long)state->step);
    *path = tsr_path_with_ending(&r->pool, r->set.paths[TSR_FILE_LOG], ending);
    TSR_TRY(tsr_pool_status(&r->pool, err));
    TSR_TRY(make_whole(r->model, state, err));
    const tsr_notes notes = log_notes(r);
    const tsr_frame frame = frame_of(r, &(tsr_snapshot){.state = *state}, TSR_DUE_X);
    tsr_draft draft = {0};
    tsr_status status = tsr_draft_open(&draft, *path, err);
    if (status == TSR_OK) tsr_gro_write(&draft.file, &r->model->topology, &frame);
    if (status == TSR_OK) status = tsr_draft_complete(&draft, err);
    if (status == TSR_OK) status = tsr_back_up(*path, r->set.max_backups, &notes, err);
    if (status == TSR_OK) status = tsr_draft_publish(&draft, *path, err);
    tsr_draft_discard(&draft);
    return status;
}

void tsr_recorder_log_summary(tsr_recorder *r)
{
    const energy_point first = r->first_sample, last = r->last_sample;
    const double span = last.time - first.time;
    if (span > 0)
        tsr_file_print(
            tsr_recorder_log(r),
            "Energy conservation over simulation part #%d of length %g ps, time %g to %g ps\n"
            "  Conserved energy drift: %.2e kJ/mol/ps per atom\n\n",
            r->set.part, span, first.time, last.time,
            (last.conserved - first.conserved) / (span * r->model->topology.atom_count));
    tsr_log_averages(tsr_recorder_log(r), &r->table, &r->sums);
}

tsr_status tsr_recorder_finish(tsr_recorder *r, tsr_error *err)
{
    return tsr_file_set_finish(&r->set, err);
}

tsr_status tsr_recorder_close(tsr_recorder *r, tsr_error *err)
{
    if (!r) return TSR_OK;
    const tsr_status status = tsr_file_set_close(&r->set, err);
    tsr_dhdl_free_samples(&r->dhdl);
    tsr_pool_free(&r->pool);
    return status;
}
