#include "bias/pull.h"

#include "bias/kernels/pull_constraints.h"
#include "bias/kernels/pull_forces.h"
#include "bias/pull_tables.h"

#include <inttypes.h>
#include <string.h>

enum {
    /* A pass of a team over its threads' members is a chain of three loads. Four of them take about
     * as long as the launch that they save. */
    MOST_MEMBERS_FOR_ONE_TEAM = 4 * TSR_TEAM_THREADS,
    MOST_RING_DOUBLES = 1 << 16
};

/* The kernels also run on the host, to prepare a start. There a slot is an atom. */
typedef struct rehearsal {
    tsr_pull_args args;
    tsr_box box;
    tsr_clock clock;
    tsr_alarm alarm;
} rehearsal;

struct tsr_pull {
    tsr_device *device;
    const tsr_model *model;
    const tsr_kernel *forces, *constraints; /* the latter may be NULL */
    tsr_pull_args args;
    bool has_potential;
    int64_t forced_fetch_interval; /* 0 if the ring is large enough */
    rehearsal host;
    double *loaded_centres;
    double *ordered_readings;
};

static size_t reading_size(const tsr_pull *pull)
{
    return (size_t)tsr_pull_reading_size(&pull->model->settings.pull);
}

static size_t ring_doubles(const tsr_pull *pull)
{
    return (size_t)pull->args.ring_size * reading_size(pull);
}

static size_t centre_bytes(const tsr_pull *pull)
{
    return 2 * (size_t)pull->args.body_count * sizeof(tsr_dvec3);
}

static void size_ring(tsr_pull *pull, int fetch_interval)
{
    const int interval = pull->args.reading_interval =
        tsr_pull_reading_interval(&pull->model->settings.pull);
    if (interval == 0) return;
    const int needed = (fetch_interval - 1) / interval + 1;
    pull->args.ring_size =
        tsr_imin(needed, tsr_imax(1, MOST_RING_DOUBLES / (int)reading_size(pull)));
    if (pull->args.ring_size < needed)
        pull->forced_fetch_interval = (int64_t)pull->args.ring_size * interval;
}

static void set_up_rehearsal(tsr_pull *pull, tsr_pool *pool)
{
    const int atoms = pull->model->topology.atom_count;
    tsr_pull_args *a = &pull->host.args;
    int *slot_of_atom = TSR_NEW(pool, int, atoms);
    for (int atom = 0; slot_of_atom && atom < atoms; atom++) slot_of_atom[atom] = atom;
    a->slot_of_atom = slot_of_atom;
    a->xq = TSR_NEW(pool, tsr_float4, atoms);
    a->box = &pull->host.box;
    a->clock = &pull->host.clock;
    a->alarm = &pull->host.alarm;
    a->sums = TSR_NEW(pool, tsr_i64, 0); /* nothing is added */
    a->tallies = TSR_NEW(pool, tsr_i64, a->body_count * TSR_PULL_TALLIES);
    a->centres = TSR_NEW(pool, tsr_dvec3, 2 * a->body_count);
    a->weightings = TSR_NEW(pool, tsr_pull_weighting, a->body_count);
    a->troubles = TSR_NEW(pool, int, a->coordinate_count);
    a->old_x = TSR_NEW(pool, tsr_vec3, a->member_count);
    a->moves = TSR_NEW(pool, tsr_dvec3, a->group_count * TSR_PULL_MOVES);
    a->impulses = TSR_NEW(pool, double, a->coordinate_count);
    a->copies = 1;
    a->members_per_team = a->all_member_count;
}

static tsr_pull_args upload_tables(tsr_device *device, const tsr_pull_args *host,
                                   const tsr_atoms *atoms)
{
    const tsr_device_info *info = tsr_device_describe(device);
    const int copies = info->runs_blocks ? 1 : info->workers;
    const int bodies = host->body_count, coordinates = host->coordinate_count;
    const int ends = 2 * TSR_PULL_LINKS * coordinates;
    const int movers = host->has_constraint ? host->member_count : 0;
    return (tsr_pull_args){
        TSR_BIND_FORCES(atoms),
        TSR_BIND_SUMS(atoms),
        TSR_BIND_LAMBDAS(atoms),
        .xq = atoms->xq,
        .slot_of_atom = atoms->slot_of_atom,
        .box = atoms->box,
        .clock = atoms->clock,
        .coordinates = TSR_DEVICE_CLONE(device, host->coordinates, coordinates),
        .bodies = TSR_DEVICE_CLONE(device, host->bodies, bodies),
        .members = TSR_DEVICE_CLONE(device, host->members, host->all_member_count),
        .ends = TSR_DEVICE_CLONE(device, host->ends, ends),
        .tallies = TSR_DEVICE_NEW(device, tsr_i64, (size_t)copies * bodies * TSR_PULL_TALLIES),
        .centres = TSR_DEVICE_NEW(device, tsr_dvec3, 2 * bodies),
        .weightings = TSR_DEVICE_NEW(device, tsr_pull_weighting, bodies),
        .pushes = TSR_DEVICE_NEW(device, tsr_vec3, ends),
        .troubles = TSR_DEVICE_NEW(device, int, coordinates),
        .movers = TSR_DEVICE_CLONE(device, host->movers, movers),
        .old_x = TSR_DEVICE_NEW(device, tsr_vec3, movers),
        .moves = TSR_DEVICE_NEW(device, tsr_dvec3, host->group_count * TSR_PULL_MOVES),
        .impulses = TSR_DEVICE_NEW(device, double, coordinates),
        .tolerance = host->tolerance,
        .per_radius2 = host->per_radius2,
        .coordinate_count = coordinates,
        .group_count = host->group_count,
        .body_count = bodies,
        .copies = copies,
        .has_constraint = host->has_constraint,
        .has_lambda = atoms->lambdas.path != NULL,
        .member_count = host->member_count,
        .all_member_count = host->all_member_count};
}

tsr_status tsr_pull_create(tsr_device *device, const tsr_model *model, const tsr_atoms *atoms,
                           tsr_vec3 *v, int fetch_interval, tsr_pool *pool, tsr_pull **out,
                           tsr_error *err)
{
    const tsr_pull_settings *settings = &model->settings.pull;
    *out = NULL;
    if (settings->coordinate_count == 0) return TSR_OK;
    tsr_pull *pull = TSR_NEW(pool, tsr_pull, 1);
    if (!pull) return tsr_pool_status(pool, err);
    *pull = (tsr_pull){
        .device = device, .model = model, .has_potential = tsr_pull_has_potential(settings)};
    TSR_TRY(tsr_pull_make_tables(model, pool, &pull->host.args, err));
    set_up_rehearsal(pull, pool);
    pull->args = upload_tables(device, &pull->host.args, atoms);
    pull->args.v = v;
    size_ring(pull, fetch_interval);
    pull->args.readings = TSR_DEVICE_NEW(device, double, ring_doubles(pull));
    pull->ordered_readings = TSR_NEW(pool, double, ring_doubles(pull));
    pull->loaded_centres = TSR_NEW(pool, double, 3 * settings->group_count);
    TSR_TRY(tsr_pool_status(pool, err));

    pull->forces = TSR_LOAD_ITEM_KERNEL(device, "bias/kernels/pull_forces.h", NULL, pull_forces);
    if (pull->args.has_constraint && tsr_is_dynamics(model->settings.method))
        pull->constraints =
            TSR_LOAD_ITEM_KERNEL(device, "bias/kernels/pull_constraints.h", NULL, pull_constraints);
    *out = pull;
    return tsr_device_status(device, err);
}

static tsr_status explain(const tsr_pull *pull, const int *troubles, int64_t step, tsr_error *err)
{
    int index = 0;
    while (index + 1 < pull->args.coordinate_count && !troubles[index]) index++;
    const int trouble = troubles[index];
    const int geometry = pull->model->settings.pull.coordinates[index].geometry;
    const char *cause =
        "is a constraint that cannot be met; check that its groups are apart and free to "
        "move, that its reference is near its value, and that no other constraint contradicts it";
    if (trouble & TSR_PULL_TOO_FAR)
        cause = geometry == TSR_PULL_DIRECTION
                    ? "spans more than 0.49 of the box, where the nearest image changes; use a "
                      "larger box, or geometry = direction-periodic"
                    : "spans more than 0.49 of the box, where the nearest image changes; use a "
                      "larger box";
    if (trouble & TSR_PULL_EMPTY_CYLINDER)
        cause = "has no atom in its cylinder; raise pull-cylinder-r";
    if (trouble & TSR_PULL_BAD_REFERENCE)
        cause = geometry == TSR_PULL_DISTANCE
                    ? "has a negative reference distance; check its init and rate"
                    : "has a reference angle outside 0 to 180 degrees; check its init and rate";
    return tsr_fail(err, TSR_ERR_UNSTABLE, "at step %" PRId64 " pull coordinate %d %s", step,
                    index + 1, cause);
}

tsr_status tsr_pull_explain(const tsr_pull *pull, int64_t step, tsr_error *err)
{
    int *troubles = pull->host.args.troubles;
    tsr_download(pull->device, troubles, pull->args.troubles,
                 (size_t)pull->args.coordinate_count * sizeof *troubles);
    return explain(pull, troubles, step, err);
}

/* Finds the centres at a step on the host, from the positions that are there. */
static void rehearse_centres(tsr_pull *pull, int64_t step, int occasion)
{
    tsr_pull_args args = pull->host.args;
    args.occasion = occasion;
    args.phases = TSR_PULL_TALLY | TSR_PULL_CENTRES;
    pull->host.clock.step = step;
    tsr_pull_forces_loop(&args, 0, 1, 0);
}

/* Sets the centres of the step before the state's. */
static void start_rehearsal(tsr_pull *pull, const tsr_state *state)
{
    const tsr_model *model = pull->model;
    rehearsal *host = &pull->host;
    host->box = tsr_model_box(model, state->box);
    host->clock = (tsr_clock){0, model->settings.start_time, model->settings.dt};
    for (int atom = 0; atom < model->topology.atom_count; atom++)
        host->args.xq[atom] = tsr_xyzw(state->x[atom], 0);
    rehearse_centres(pull, state->step - 1, TSR_PULL_FROM_ATOMS);
    const double *given = state->pull_centres;
    for (int g = 0; given && g < host->args.group_count; g++, given += 3)
        if (host->args.bodies[g].method == TSR_CENTRE_BY_PREVIOUS &&
            isfinite(given[0] + given[1] + given[2]))
            tsr_centres_at(&host->args, state->step - 1)[g] =
                tsr_dvec(given[0], given[1], given[2]);
}

tsr_status tsr_pull_constrain_start(tsr_pull *pull, const tsr_state *state, tsr_error *err)
{
    rehearsal *host = &pull->host;
    start_rehearsal(pull, state);
    tsr_pull_args args = host->args;
    args.v = state->v;
    args.phases = TSR_PULL_TALLY_MOVES | TSR_PULL_SOLVE | TSR_PULL_CORRECT;
    const bool steps_back = pull->model->settings.method != TSR_VELOCITY_VERLET;
    const int last = steps_back ? TSR_PULL_START_VELOCITIES : TSR_PULL_START_POSITIONS;
    for (args.occasion = TSR_PULL_START_POSITIONS; args.occasion <= last; args.occasion++) {
        rehearse_centres(pull, state->step, TSR_PULL_IN_STEP);
        host->clock.step++;
        tsr_pull_constraints_loop(&args, 0, 1, 0);
    }
    for (int atom = 0; atom < pull->model->topology.atom_count; atom++)
        state->x[atom] = tsr_xyz(args.xq[atom]);
    return host->alarm.raised ? explain(pull, args.troubles, state->step, err) : TSR_OK;
}

double *tsr_pull_load(tsr_pull *pull, const tsr_state *state)
{
    if (!pull->model->settings.pull.follows_centres) return NULL;
    const tsr_pull_args *host = &pull->host.args;
    start_rehearsal(pull, state);
    tsr_upload(pull->device, pull->args.centres, host->centres, centre_bytes(pull));
    return memcpy(pull->loaded_centres, tsr_centres_at(host, state->step - 1),
                  tsr_pull_centre_bytes(&pull->model->settings.pull));
}

/* A run of phases. Only a phase over members has any. */
typedef struct stage {
    int phases, members;
} stage;

/* A stage with few members shares the launch of its neighbours. */
static void launch(const tsr_pull *pull, tsr_stream stream, const tsr_kernel *kernel,
                   tsr_pull_args args, const stage *stages, int count)
{
    for (int s = 0; s < count;) {
        const int members = stages[s].members;
        const bool is_wide = members > MOST_MEMBERS_FOR_ONE_TEAM;
        args.phases = stages[s++].phases;
        while (!is_wide && s < count && stages[s].members <= MOST_MEMBERS_FOR_ONE_TEAM)
            args.phases |= stages[s++].phases;
        args.members_per_team = is_wide ? TSR_TEAM_THREADS : MOST_MEMBERS_FOR_ONE_TEAM;
        tsr_launch_teams(pull->device, stream, kernel,
                         is_wide ? tsr_divide_up(members, TSR_TEAM_THREADS) : 1, TSR_TEAM_THREADS,
                         &args);
    }
}

void tsr_pull_forces(const tsr_pull *pull, tsr_stream stream, tsr_pull_request request)
{
    tsr_pull_args args = pull->args;
    args.occasion = TSR_PULL_IN_STEP;
    args.outputs = (int)request.outputs;
    args.sums_slope = request.sums_slope;
    const stage stages[] = {{TSR_PULL_TALLY, args.member_count},
                            {TSR_PULL_CENTRES, 0},
                            {TSR_PULL_TALLY_CYLINDERS, args.all_member_count - args.member_count},
                            {TSR_PULL_MEASURE, 0},
                            {TSR_PULL_PUSH, args.all_member_count}};
    const int count = sizeof stages / sizeof *stages;
    launch(pull, stream, pull->forces, args, stages,
           request.pushes && pull->has_potential ? count : count - 1);
}

bool tsr_pull_constrains(const tsr_pull *pull)
{
    return pull && pull->constraints;
}

void tsr_pull_constrain(const tsr_pull *pull, tsr_outputs outputs)
{
    const bool is_stirred = pull->model->settings.method == TSR_STOCHASTIC_DYNAMICS;
    tsr_pull_args args = pull->args;
    args.occasion = is_stirred ? TSR_PULL_AFTER_STIRRED_MOVE : TSR_PULL_AFTER_MOVE;
    args.outputs = (int)outputs;
    const stage stages[] = {{TSR_PULL_TALLY_MOVES, args.member_count},
                            {TSR_PULL_SOLVE, 0},
                            {TSR_PULL_CORRECT, args.member_count}};
    launch(pull, TSR_STREAM_MAIN, pull->constraints, args, stages, sizeof stages / sizeof *stages);
}

tsr_pull_staging tsr_pull_alloc_staging(const tsr_pull *pull)
{
    const size_t ring_bytes = ring_doubles(pull) * sizeof(double);
    return (tsr_pull_staging){
        .ring = ring_bytes > 0 ? tsr_device_alloc_staging(pull->device, ring_bytes) : NULL,
        .centres = tsr_device_alloc_staging(pull->device, centre_bytes(pull))};
}

bool tsr_pull_must_fetch(const tsr_pull *pull, int64_t step)
{
    return pull->forced_fetch_interval > 0 && step % pull->forced_fetch_interval == 0;
}

/* Which steps of the span have a reading. */
static tsr_pull_readings readings_in(const tsr_pull *pull, tsr_pull_span span)
{
    const int interval = pull->args.reading_interval;
    if (interval == 0 || span.first < 0) return (tsr_pull_readings){0};
    const int64_t first = span.first + (interval - span.first % interval) % interval;
    return (tsr_pull_readings){
        .count = first > span.last ? 0 : (int)((span.last - first) / interval + 1),
        .first_step = first};
}

void tsr_pull_fetch(const tsr_pull *pull, tsr_pull_span span, tsr_pull_staging staging)
{
    if (readings_in(pull, span).count > 0)
        tsr_download_later(pull->device, staging.ring, pull->args.readings,
                           ring_doubles(pull) * sizeof(double));
    if (span.with_centres && pull->model->settings.pull.follows_centres)
        tsr_download_later(pull->device, staging.centres, pull->args.centres, centre_bytes(pull));
}

void tsr_pull_report(tsr_pull *pull, tsr_pull_span span, tsr_pull_staging staging,
                     tsr_snapshot *snapshot)
{
    tsr_pull_readings readings = readings_in(pull, span);
    for (int n = 0; n < readings.count; n++) {
        const int64_t step = readings.first_step + (int64_t)n * pull->args.reading_interval;
        memcpy(pull->ordered_readings + (size_t)n * reading_size(pull),
               staging.ring + tsr_reading_place(&pull->args, step),
               reading_size(pull) * sizeof(double));
    }
    readings.values = pull->ordered_readings;
    snapshot->pull = readings;
    if (span.with_centres && pull->model->settings.pull.follows_centres)
        snapshot->state.pull_centres =
            staging.centres + 3 * ((span.last - 1) & 1) * pull->args.body_count;
}
