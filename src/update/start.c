#include "update/start.h"

#include "physics/box.h"

#include <string.h>

/* What has to fit the constraints at the start. */
typedef enum fit {
    POSITIONS,
    STEP_BACK,     /* velocities of the half step before */
    INSTANT_SPEEDS /* velocities at the time of the positions */
} fit;

static void make_groups_whole(const tsr_groups *groups, tsr_box box, tsr_state *state)
{
    for (int g = 0; g < groups->count; g++) {
        const tsr_vec3 anchor = state->x[groups->atoms[groups->start[g]]];
        for (int n = groups->start[g] + 1; n < groups->start[g + 1]; n++) {
            tsr_vec3 *x = &state->x[groups->atoms[n]];
            *x = tsr_sub(*x, tsr_nearest_lattice_vector(box, tsr_sub(*x, anchor)));
        }
    }
}

/* One quantity being fitted. An atom's displacement is `time` times its velocity. */
typedef struct fitter {
    fit what;
    float time;
    tsr_box box;
    tsr_state *state;
} fitter;

static void apply_fix(const fitter *f, int atom, int frozen, tsr_vec3 fix)
{
    tsr_vec3 *value = f->what == POSITIONS ? &f->state->x[atom] : &f->state->v[atom];
    *value = tsr_add_scaled(*value, f->what == POSITIONS ? 1 : 1 / f->time,
                            tsr_mobile_part(frozen, fix));
}

static bool fit_group(const fitter *f, const tsr_group_kind *kind, const int *atoms)
{
    const tsr_group_shape *shape = &kind->shape;
    tsr_group_vectors x = tsr_zero_vectors(), move = x, fix;
    for (int i = 0; i < shape->atoms; i++) {
        x.of[i] = f->state->x[atoms[i]];
        move.of[i] = tsr_scale(f->time, f->state->v[atoms[i]]);
    }
    const tsr_group_vectors arms = tsr_group_arms(shape->atoms, &x);
    if (f->what == INSTANT_SPEEDS)
        fix = tsr_project(shape, &arms, &move);
    else if (!tsr_constrain(shape, &arms, &move, &fix))
        return false;
    for (int i = 0; i < shape->atoms; i++) apply_fix(f, atoms[i], kind->frozen[i], fix.of[i]);
    return true;
}

/* Returns an atom whose constraints cannot be met, or -1. */
static int fit_team(const fitter *f, const tsr_groups *groups, int team)
{
    const tsr_networks *networks = &groups->networks;
    const tsr_network net = networks->solver;
    const int *atoms = networks->atom_of_node;
    const tsr_vec3 *x = f->state->x, *v = f->state->v;
    TSR_EACH_NODE (node, net, team)
        net.shifts[node] =
            tsr_xyzw(tsr_scale(f->time, v[atoms[node]]),
                     tsr_node_inverse_mass(&groups->kinds[networks->kind_of_node[node]]));
    TSR_EACH_LINK (l, net, team)
        net.bonds[l] = tsr_xyzw(
            tsr_separation(f->box, x[atoms[net.links[l].first]], x[atoms[net.links[l].second]]), 0);
    const int failed = tsr_solve_network(
        net, (tsr_team){team, 0},
        f->what == INSTANT_SPEEDS ? TSR_KEEP_DIRECTIONS : TSR_KEEP_LENGTHS, false);
    if (failed >= 0) return atoms[net.links[failed].first];
    TSR_EACH_NODE (node, net, team)
        apply_fix(f, atoms[node], groups->kinds[networks->kind_of_node[node]].frozen[0],
                  tsr_add_scaled(tsr_xyz(net.shifts[node]), -f->time, v[atoms[node]]));
    return -1;
}

/* Likewise. */
static int fit_constraints(fitter f, const tsr_groups *groups)
{
    int failed = -1;
    for (int g = 0; g < groups->count && failed < 0; g++) {
        const tsr_group_kind *kind = &groups->kinds[groups->kind[g]];
        const int *atoms = &groups->atoms[groups->start[g]];
        if (kind->shape.atoms > 1 && !fit_group(&f, kind, atoms)) failed = atoms[0];
    }
    for (int team = 0; team < groups->networks.teams && failed < 0; team++)
        failed = fit_team(&f, groups, team);
    return failed;
}

static tsr_status constrain_start(const tsr_model *model, const tsr_groups *groups, tsr_box box,
                                  tsr_state *state, int *too_fast, tsr_error *err)
{
    const tsr_settings *settings = &model->settings;
    int failed = fit_constraints((fitter){POSITIONS, 0, box, state}, groups);
    if (failed < 0 && settings->method == TSR_VELOCITY_VERLET)
        failed = fit_constraints((fitter){INSTANT_SPEEDS, 1, box, state}, groups);
    if (failed >= 0)
        return tsr_fail(err, TSR_ERR_INPUT,
                        "before step %lld, the constraints on %s cannot be satisfied at the start. "
                        "Likely cause: the atoms of its molecule overlap or are out of order in "
                        "the starting structure, or its constraints contradict each other",
                        (long long)state->step, tsr_name_atom(&model->topology, failed).text);
    if (!tsr_is_dynamics(settings->method) || settings->method == TSR_VELOCITY_VERLET ||
        settings->method == TSR_BROWNIAN_DYNAMICS)
        return TSR_OK;
    tsr_groups_follow_lambda(groups, &settings->alchemy, state->step, -1);
    *too_fast = fit_constraints((fitter){STEP_BACK, (float)-settings->dt, box, state}, groups);
    return TSR_OK;
}

/* An atom that is no virtual site, as the integrator sees it. */
typedef struct mover {
    tsr_vec3 *v;
    double mass;
    int bath, momentum_group, frozen;
} mover;

/* Fills `movers`, and returns how many there are. */
static int list_movers(const tsr_groups *groups, const tsr_state *state, mover *movers)
{
    int count = 0;
    for (int g = 0; g < groups->count; g++) {
        const tsr_group_kind *kind = &groups->kinds[groups->kind[g]];
        for (int i = 0; i < kind->shape.atoms; i++)
            movers[count++] = (mover){&state->v[groups->atoms[groups->start[g] + i]], kind->mass[i],
                                      kind->bath[i], kind->momentum_group[i], kind->frozen[i]};
    }
    return count;
}

/* Momentum along z is kept between walls, which exchange it with the atoms. */
static void remove_momentum(const tsr_model *model, const mover *movers, int count)
{
    const int kept = model->settings.walls.count > 0 ? TSR_FROZEN_Z : 0;
    struct momentum {
        double x, y, z, mass;
    } sums[UINT8_MAX + 1] = {{0}};
    for (const mover *m = movers; m < movers + count; m++) {
        struct momentum *p = &sums[m->momentum_group];
        *p = (struct momentum){p->x + m->mass * m->v->x, p->y + m->mass * m->v->y,
                               p->z + m->mass * m->v->z, p->mass + m->mass};
    }
    for (const mover *m = movers; m < movers + count; m++) {
        if (m->momentum_group == model->topology.momentum_groups.count) continue;
        const struct momentum p = sums[m->momentum_group];
        const tsr_vec3 drift =
            tsr_vec((float)(p.x / p.mass), (float)(p.y / p.mass), (float)(p.z / p.mass));
        *m->v = tsr_sub(*m->v, tsr_mobile_part(m->frozen | kept, drift));
    }
}

static void measure_kinetic(const mover *movers, int count, int baths, tsr_state *state)
{
    for (int b = 0; b < baths; b++)
        memset(state->baths[b].kinetic, 0, sizeof state->baths[b].kinetic);
    for (const mover *m = movers; m < movers + count; m++) {
        const double v[3] = {m->v->x, m->v->y, m->v->z};
        for (int i = 0; i < 3; i++)
            for (int j = 0; j < 3; j++)
                state->baths[m->bath].kinetic[i][j] += 0.5 * m->mass * v[i] * v[j];
    }
    state->has_kinetic = true;
}

static tsr_status prepare(const tsr_model *model, const tsr_groups *groups, bool is_new,
                          tsr_pool *scratch, tsr_state *state, int *too_fast, tsr_error *err)
{
    const tsr_topology *topology = &model->topology;
    const tsr_settings *settings = &model->settings;
    mover *movers = TSR_NEW(scratch, mover, topology->atom_count);
    TSR_TRY(tsr_pool_status(scratch, err));
    const int count = list_movers(groups, state, movers);

    const tsr_box box = tsr_model_box(model, state->box);
    make_groups_whole(groups, box, state);
    if (is_new && !settings->continuation) {
        for (const mover *m = movers; m < movers + count; m++)
            *m->v = tsr_mobile_part(m->frozen, *m->v);
        TSR_TRY(constrain_start(model, groups, box, state, too_fast, err));
        if (settings->momentum_interval > 0) remove_momentum(model, movers, count);
    }
    tsr_groups_follow_lambda(groups, &settings->alchemy, state->step, 0);
    if (!state->has_kinetic)
        measure_kinetic(movers, count, topology->thermostat_groups.count, state);
    if (!is_new) return TSR_OK; /* a checkpoint has its sites in place, to the bit */
    return tsr_site_table_place(&groups->sites, box, state, err);
}

tsr_status tsr_prepare_start(const tsr_model *model, const tsr_groups *groups,
                             const tsr_state *resume, tsr_pool *pool, tsr_state *out, int *too_fast,
                             tsr_error *err)
{
    const tsr_state *from = resume ? resume : &model->start;
    const size_t atoms = (size_t)model->topology.atom_count;
    const size_t baths = (size_t)model->topology.thermostat_groups.count;
    *out = *from;
    if (!resume) out->step = model->settings.first_step;
    out->x = TSR_NEW(pool, tsr_vec3, atoms);
    out->v = TSR_NEW(pool, tsr_vec3, atoms);
    out->baths = TSR_NEW(pool, tsr_bath_state, baths);
    out->has_kinetic = from->has_kinetic && from->baths;
    TSR_TRY(tsr_pool_status(pool, err));
    memcpy(out->x, from->x, atoms * sizeof *out->x);
    memcpy(out->v, from->v, atoms * sizeof *out->v);
    if (from->baths) memcpy(out->baths, from->baths, baths * sizeof *out->baths);

    tsr_pool scratch = {0};
    const tsr_status status = prepare(model, groups, !resume, &scratch, out, too_fast, err);
    tsr_pool_free(&scratch);
    return status;
}
