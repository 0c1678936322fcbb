#include "verify/gromacs.h"

#include "io/edr.h"
#include "io/trr.h"
#include "model/soft_core.h"
#include "verify/workshop.h"

#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

typedef struct visit {
    const tsr_gromacs_request *request;
    const tsr_probe *probe;
    tsr_workshop workshop;
    const char *program;
    tsr_gromacs gromacs;
} visit;

/* The line that follows `label` and any blanks. It is empty without that label. */
typedef struct line {
    int length;
    const char *start;
} line;

static line line_after(const char *text, const char *label)
{
    const char *start = strstr(text, label);
    if (!start) return (line){0, ""};
    start += strlen(label);
    start += strspn(start, " \t\r\n");
    return (line){(int)strcspn(start, "\r\n"), start};
}

/* The shim, a link to it and a wrapper around it all hand mdrun to tessera, which names itself. */
static bool is_gromacs(visit *v, const char *program)
{
    const char *said;
    (void)tsr_workshop_run(&v->workshop, (const char *[]){program, "mdrun", "-version", NULL}, 60,
                           &said, &(tsr_error){0});
    if (strncmp(said, "tessera ", strlen("tessera ")) == 0 || strstr(said, "the shim of tessera"))
        return false;
    const line version = line_after(said, "GROMACS version:");
    (void)snprintf(v->gromacs.version, sizeof v->gromacs.version, "%.*s", version.length,
                   version.start);
    return true;
}

/* The programs run in another folder. */
static const char *absolute(visit *v, const char *path)
{
    if (path[0] == '/') return path;
    char *here = getcwd(NULL, 0);
    path = here ? tsr_workshop_join(&v->workshop, here, path) : "";
    free(here);
    return path;
}

static tsr_status find_gromacs(visit *v, tsr_error *err)
{
    const char *path = getenv("PATH");
    char *rest = path ? tsr_pool_string(&v->workshop.pool, path, strlen(path)) : NULL;
    while (rest) {
        const char *program =
            tsr_workshop_join(&v->workshop, absolute(v, strsep(&rest, ":")), "gmx");
        const bool is_folder = access(tsr_workshop_join(&v->workshop, program, "."), F_OK) == 0;
        if (is_folder || access(program, X_OK) != 0) continue;
        if (!v->workshop.folder) TSR_TRY(tsr_workshop_open(&v->workshop, err));
        if (!is_gromacs(v, program)) continue;
        v->program = program;
        return TSR_OK;
    }
    return tsr_fail(err, TSR_ERR_UNSUPPORTED, "PATH holds no gmx%s",
                    v->workshop.folder ? " but tessera's own shim" : "");
}

/* On the CPU it gets our threads; otherwise it picks its own device. Its files are called `name`.
 */
static tsr_status run_mdrun(visit *v, const char *name, const char *const *more, tsr_error *err)
{
    const tsr_subject *subject = &v->probe->subject;
    const bool on_host = !subject->device.runs_blocks;
    char threads[16], gpu[16];
    (void)snprintf(threads, sizeof threads, "%d", tsr_imin(subject->device.workers, 64));
    (void)snprintf(gpu, sizeof gpu, "%d", subject->options.device.gpu_id);
    const char *words[24] = {v->program, "mdrun", "-s",         absolute(v, v->request->input),
                             "-deffnm",  name,    "-notunepme", "-noconfout",
                             "-ntmpi",   "1"};
    const char **next = words + 10;
    if (on_host) *next++ = "-nb", *next++ = "cpu";
    if (on_host && !getenv("OMP_NUM_THREADS")) *next++ = "-ntomp", *next++ = threads;
    if (!on_host && subject->options.device.gpu_id > 0) *next++ = "-gpu_id", *next++ = gpu;
    while (*more) *next++ = *more++;

    /* Ten times what one slow core needs. */
    const double atom_steps =
        subject->model.topology.atom_count * (20 + (double)v->request->timed_steps);
    const char *said;
    tsr_error ending;
    if (tsr_workshop_run(&v->workshop, words, 120 + 2e-5 * atom_steps, &said, &ending) == TSR_OK)
        return TSR_OK;
    line reason = line_after(said, "Fatal error:");
    if (reason.length == 0) reason = line_after(said, "Error in user input:");
    return tsr_fail(err, TSR_ERR_IO, "%s mdrun failed: %s%s%.*s", v->program, ending.message,
                    reason.length > 0 ? ": " : "", reason.length, reason.start);
}

/* Whether each program moves the input's atoms onto the constraints, as well as it can. */
static bool constrains_start(const tsr_model *model)
{
    const tsr_interaction_list *lists = model->topology.lists;
    const bool has_constraints = lists[TSR_CONSTRAINTS].count + lists[TSR_SETTLES].count > 0 ||
                                 tsr_pull_has_constraint(&model->settings.pull);
    return has_constraints && !model->settings.continuation;
}

/* Gives it our own starting positions. GROMACS refuses this for some inputs, crashes with multiple
 * time steps, and takes a moving lambda for another. */
static tsr_status rerun_start(visit *v, tsr_error *err)
{
    const tsr_model *model = &v->probe->subject.model;
    const tsr_settings *s = &model->settings;
    const tsr_state *start = &v->probe->start;
    if (s->slow.interval > 0 || !tsr_lambda_is_fixed(s)) return TSR_ERR_UNSUPPORTED;
    const tsr_frame frame = {.step = start->step,
                             .time = s->start_time + (double)start->step * s->dt,
                             .lambda = tsr_alchemy_lambda(&s->alchemy, start->step, 0),
                             .atom_count = model->topology.atom_count,
                             .box = start->box,
                             .x = start->x};
    tsr_file file = {0};
    TSR_TRY(tsr_file_create(&file, tsr_workshop_join(&v->workshop, v->workshop.folder, "start.trr"),
                            err));
    tsr_trr_write(&file, &frame);
    TSR_TRY(tsr_file_close(&file, err));
    return run_mdrun(v, "rerun", (const char *[]){"-rerun", "start.trr", NULL}, err);
}

/* Why GROMACS's energy need not agree, or NULL. See docs/compatibility.md. */
static const char *known_difference(const tsr_model *model, const tsr_energy_row *row,
                                    bool starts_alike)
{
    const tsr_settings *s = &model->settings;
    if (!starts_alike) return "GROMACS constrains the start less closely, and cannot rerun ours";
    if (row->has[TSR_TERM_LJ_MESH] && s->potential.lj_mesh != TSR_NO_LJ_MESH &&
        tsr_has_perturbed_atoms(&model->topology))
        return "GROMACS's LJ-PME is known to go wrong with perturbed atoms";
    if (row->has[TSR_TERM_COULOMB_MESH] && s->mesh.slab && !s->open_z)
        return "GROMACS splits a molecule that lies across the top of a 3dc box";
    if (!row->has[TSR_TERM_PULL]) return NULL;
    for (int n = 0; n < s->pull.coordinate_count; n++) {
        const tsr_pull_coordinate *c = &s->pull.coordinates[n];
        if (s->method == TSR_BROWNIAN_DYNAMICS && s->brownian_friction == 0)
            return "GROMACS weights a pull group by the squares of its masses in bd";
        if (c->groups[0] == 0 && tsr_pull_link_count(c->geometry) > 1)
            return "GROMACS starts every link of such a pull coordinate at its origin";
    }
    return NULL;
}

/* GROMACS adds energies in floats. One thread has one sum for a listed term, which loses its small
 * parts as it grows: 7e-5 of the angles of 128,000 atoms. */
static double limit_of_difference(const tsr_model *model, const tsr_energy_row *row)
{
    const bool is_listed = !row->has[TSR_TERM_LJ] && !row->has[TSR_TERM_COULOMB];
    const double growth = pow(fmax(model->topology.atom_count / 1e4, 1), is_listed ? 1.5 : 0.5);
    return 2 * row->limit + 2e-5 * growth * row->size;
}

static tsr_status compare_energies(visit *v, tsr_audit *audit, tsr_error *err)
{
    const tsr_model *model = &v->probe->subject.model;
    const bool has_rerun = constrains_start(model) && rerun_start(v, err) == TSR_OK;
    if (!has_rerun) TSR_TRY(run_mdrun(v, "first", (const char *[]){"-nsteps", "0", NULL}, err));
    const tsr_contents file =
        tsr_workshop_read(&v->workshop, has_rerun ? "rerun.edr" : "first.edr");
    double terms[TSR_TERM_COUNT], potential;
    if (!tsr_edr_read_terms(file.bytes, file.size, terms, &potential))
        return tsr_fail(err, TSR_ERR_IO, "%s mdrun wrote no energies that can be read", v->program);

    const tsr_energy_row *last = &audit->rows.of[audit->rows.count - 1];
    double all_limits = 0;
    for (const tsr_energy_row *row = audit->rows.of; row <= last; row++) {
        if (row->obstacle) {
            tsr_state_finding(&audit->findings, TSR_ON_GROMACS, row->name, TSR_NOT_CHECKED, "%s",
                              row->obstacle);
            continue;
        }
        const double theirs = row == last ? potential : tsr_row_energy(row, terms);
        const double limit = row == last ? all_limits : limit_of_difference(model, row);
        const tsr_measurement measured = {theirs, tsr_row_energy(row, v->probe->reported) - theirs,
                                          0, limit, row->basis};
        all_limits += limit;
        tsr_finding *finding = tsr_judge(&audit->findings, TSR_ON_GROMACS, row->name, measured);
        tsr_excuse(finding, known_difference(model, row, has_rerun || !constrains_start(model)));
        if (!isfinite(theirs)) tsr_excuse(finding, "GROMACS's energy is not finite");
    }
    return TSR_OK;
}

static tsr_status measure_speed(visit *v, tsr_error *err)
{
    char steps[24];
    (void)snprintf(steps, sizeof steps, "%" PRId64, v->request->timed_steps);
    TSR_TRY(run_mdrun(v, "timed", (const char *[]){"-nsteps", steps, "-resethway", NULL}, err));
    const char *log = tsr_workshop_read(&v->workshop, "timed.log").bytes;
    v->gromacs.speed = strtod(line_after(log, "\nPerformance:").start, NULL);
    v->gromacs.used_gpu = strstr(log, "selected for this run") != NULL;
    if (v->gromacs.speed > 0) return TSR_OK;
    return tsr_fail(err, TSR_ERR_IO, "the log of %s mdrun gives none", v->program);
}

tsr_gromacs tsr_compare_with_gromacs(const tsr_gromacs_request *request, tsr_audit *audit)
{
    visit v = {request, &audit->probe, .workshop.is_interrupted = request->is_interrupted};
    tsr_error err;
    if (find_gromacs(&v, &err) != TSR_OK || compare_energies(&v, audit, &err) != TSR_OK)
        tsr_state_finding(&audit->findings, TSR_ON_GROMACS, "Energies, speed", TSR_NOT_CHECKED,
                          "%s", err.message);
    else if (request->timed_steps > 0 && measure_speed(&v, &err) != TSR_OK)
        tsr_state_finding(&audit->findings, TSR_ON_GROMACS, "Speed", TSR_NOT_CHECKED, "%s",
                          err.message);
    tsr_workshop_close(&v.workshop);
    return v.gromacs;
}
