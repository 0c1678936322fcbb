/* Laws of the integrator and its constraints, reproducibility, and how a run fails. */
#include "support/runs.h"

#include <stdlib.h>
#include <string.h>

static tsr_model *make_vacuum(tsr_test *t, int count)
{
    tsr_vec3 box[3];
    tsr_test_box(TSR_CUBE, 3, box);
    tsr_model *model = tsr_test_scatter(t, count, box, 0.5);
    memset(model->topology.charge, 0, (size_t)count * sizeof(float));
    model->settings.potential.coulomb = TSR_COULOMB_REACTION_FIELD;
    return model;
}

static double conserved_energy_range(const tsr_test_trace *trace)
{
    double low = INFINITY, high = -INFINITY;
    for (int i = 0; i < trace->count; i++) {
        low = fmin(low, trace->frames[i].energies.conserved);
        high = fmax(high, trace->frames[i].energies.conserved);
    }
    return high - low;
}

/* A spring of 10 rad/ps swings for two periods. */
static double spring_energy_error(tsr_test *t, double dt)
{
    tsr_model *model = make_vacuum(t, 2);
    model->start.x[1] = tsr_add(model->start.x[0], tsr_vec(0.3f, 0.4f, 0));
    tsr_test_add(t, model, TSR_BONDS, (const int[]){0, 1}, (tsr_parameters){{0.4, 600}});
    model->settings.dt = dt;
    model->settings.output.energy_interval = 1;
    const tsr_test_trace trace = tsr_test_run(t, model, (int)(1.3 / dt));
    return conserved_energy_range(&trace);
}

/* Errors of 1% and 0.25% stand well above rounding. First order would give a ratio of 2. */
static void test_energy_error_is_of_second_order(tsr_test *t)
{
    TSR_EXPECT_NEAR(t, spring_energy_error(t, 0.02) / spring_energy_error(t, 0.01), 4, 0.1);
}

/* The lattice melts, which turns some 1000 kJ/mol into heat. Leap-frog's own error at 1 fs is a
 * fraction of a percent of that. Constraints hold to the rounding of coordinates, 2e-7 of 0.1 nm.
 */
static void test_a_solution_keeps_its_energy_and_constraints(tsr_test *t)
{
    tsr_model *model = tsr_test_solution(t, TSR_DODECAHEDRON, 2);
    model->settings.dt = 0.001;
    model->settings.output.energy_interval = model->settings.output.x_interval = 10;
    const tsr_test_trace trace = tsr_test_run(t, model, 150);
    if (!trace.last) return;
    const double heat = trace.last->energies.kinetic - trace.frames[0].energies.kinetic;
    TSR_EXPECT(t, heat > 500);
    TSR_EXPECT_NEAR(t, conserved_energy_range(&trace), 0, 0.005 * heat);
    for (int i = 0; i < trace.count; i++)
        TSR_EXPECT_NEAR(t, tsr_test_constraint_error(t, model, &trace.frames[i].state), 0, 1e-5);
}

static void test_a_new_run_starts_on_its_constraints(tsr_test *t)
{
    tsr_model *model = tsr_test_solution(t, TSR_DODECAHEDRON, 2);
    model->settings.continuation = false;
    for (int i = 0; i < model->topology.atom_count; i++)
        model->start.x[i].x += (float)tsr_test_uniform(t, -0.003, 0.003);
    const tsr_snapshot *first = tsr_test_run(t, model, 0).last;
    TSR_EXPECT(t, tsr_test_constraint_error(t, model, &model->start) > 0.01);
    if (first) TSR_EXPECT_NEAR(t, tsr_test_constraint_error(t, model, &first->state), 0, 1e-5);
}

/* In a gas of rigid molecules the constraints' virial cancels the kinetic energy of rotation, and
 * leaves the pressure to translation. A step turns a molecule by 0.03 rad; errors go as its square.
 */
static void test_constraint_virial_cancels_rotation(tsr_test *t)
{
    tsr_model *model = tsr_test_water(t, TSR_DODECAHEDRON, 2);
    const tsr_topology *top = &model->topology;
    double translation = 0;
    model->settings.dt = 0.001;
    for (int i = 0; i < top->atom_count; i += 3) {
        tsr_vec3 momentum = {0, 0, 0};
        for (int j = i; j < i + 3; j++) {
            top->charge[j] = 0;
            top->lj_type[j] = TSR_TEST_WATER_HYDROGEN;
            momentum = tsr_add_scaled(momentum, top->mass[j], model->start.v[j]);
        }
        translation += tsr_norm2(momentum) / (2 * (top->mass[i] + 2 * top->mass[i + 1]));
    }
    const tsr_snapshot *last = tsr_test_run(t, model, 5).last;
    if (!last) return;
    const tsr_energies *e = &last->energies;
    const double trace = e->virial[0][0] + e->virial[1][1] + e->virial[2][2];
    TSR_EXPECT_NEAR(t, (e->kinetic - trace) / translation, 1, 2e-3);
}

static tsr_vec3 mean_velocity(const tsr_model *model, const tsr_vec3 *v, int group)
{
    const tsr_topology *top = &model->topology;
    tsr_vec3 momentum = {0, 0, 0};
    float mass = 0;
    for (int i = 0; i < top->atom_count; i++) {
        if (tsr_group_of(&top->momentum_groups, i) != group) continue;
        momentum = tsr_add_scaled(momentum, top->mass[i], v[i]);
        mass += top->mass[i];
    }
    return tsr_scale(1 / mass, momentum);
}

/* Without a mesh or restraints, all forces come in opposite pairs. */
static void test_momentum_is_conserved(tsr_test *t)
{
    const tsr_vec3 drift = {0.3f, -0.2f, 0.1f};
    tsr_model *model = tsr_test_solution(t, TSR_OCTAHEDRON, 1.8);
    model->settings.potential.coulomb = TSR_COULOMB_REACTION_FIELD;
    model->topology.lists[TSR_POSITION_RESTRAINTS].count = 0;
    for (int i = 0; i < model->topology.atom_count; i++)
        model->start.v[i] = tsr_add(model->start.v[i], drift);
    const tsr_snapshot *last = tsr_test_run(t, model, 50).last;
    if (!last) return;
    TSR_EXPECT_NEAR(t, tsr_norm1(tsr_sub(mean_velocity(model, last->state.v, 0), drift)), 0, 1e-5);
}

/* Two groups of a gas stop, and the atoms in neither fly on. */
static void test_momentum_is_removed_by_group(tsr_test *t)
{
    static const char *names[] = {"First", "Second"};
    tsr_model *model = make_vacuum(t, 30);
    tsr_u8 *groups = TSR_NEW(&t->pool, tsr_u8, 30);
    tsr_test_heat(t, model, 300);
    for (int i = 0; i < 30; i++) {
        groups[i] = (tsr_u8)(i % 3);
        model->topology.mass[i] = (float)(1 + i);
        model->topology.lj_type[i] = TSR_TEST_WATER_HYDROGEN;
        model->start.v[i].z += 1;
    }
    model->topology.momentum_groups = (tsr_partition){2, names, groups};
    model->settings.momentum_interval = 10;
    const tsr_snapshot *last = tsr_test_run(t, model, 3).last;
    for (int i = 0; last && i < 30; i++) {
        const tsr_vec3 removed = tsr_sub(model->start.v[i], last->state.v[i]);
        const tsr_vec3 drift = mean_velocity(model, model->start.v, groups[i]);
        TSR_EXPECT_NEAR(t, tsr_norm1(groups[i] < 2 ? tsr_sub(removed, drift) : removed), 0, 1e-5);
    }
}

static tsr_model *make_coupled_solution(tsr_test *t, tsr_barostat barostat)
{
    tsr_model *model = tsr_test_solution(t, TSR_DODECAHEDRON, 2);
    tsr_settings *s = &model->settings;
    s->thermostat.kind = TSR_V_RESCALE;
    s->barostat.kind = barostat;
    s->momentum_interval = 20;
    s->dispersion = (tsr_dispersion_settings){.energy = true, .pressure = true};
    s->list = (tsr_list_settings){10, s->potential.coulomb_cutoff + 0.1, -1, -1};
    return model;
}

static void expect_same_bits(tsr_test *t, const tsr_model *model, const tsr_snapshot *a,
                             const tsr_snapshot *b)
{
    if (!a || !b) return;
    const size_t bytes = (size_t)model->topology.atom_count * sizeof(tsr_vec3);
    TSR_EXPECT(t, !memcmp(a->state.x, b->state.x, bytes) && !memcmp(a->state.v, b->state.v, bytes));
    TSR_EXPECT(t, a->state.box[2].z == b->state.box[2].z);
    TSR_EXPECT(t, a->energies.conserved == b->energies.conserved);
    TSR_EXPECT(t, a->energies.pressure[0][1] == b->energies.pressure[0][1]);
    for (int term = 0; term < TSR_TERM_COUNT; term++)
        TSR_EXPECT(t, a->energies.terms[term] == b->energies.terms[term]);
}

static void test_same_bits_from_run_to_run_and_for_any_threads(tsr_test *t)
{
    const tsr_model *model = make_coupled_solution(t, TSR_C_RESCALE);
    t->device.threads = 1;
    const tsr_snapshot *first = tsr_test_run(t, model, 25).last;
    for (; t->device.threads <= 3; t->device.threads++)
        expect_same_bits(t, model, first, tsr_test_run(t, model, 25).last);
}

/* The list is set by hand, so step 20 is a search step. */
static void test_same_bits_across_a_restart(tsr_test *t)
{
    for (int barostat = TSR_C_RESCALE; barostat <= TSR_PARRINELLO_RAHMAN; barostat++) {
        const tsr_model *model = make_coupled_solution(t, barostat);
        const tsr_snapshot *middle = tsr_test_run(t, model, 20).last;
        tsr_test_trace rest;
        if (!middle || !TSR_EXPECT_OK(t, tsr_test_try_run(t, model, &middle->state, 35, &rest)))
            return;
        expect_same_bits(t, model, tsr_test_run(t, model, 35).last, rest.last);
    }
}

TSR_TESTS(TSR_TEST(test_energy_error_is_of_second_order),
          TSR_TEST(test_a_solution_keeps_its_energy_and_constraints),
          TSR_TEST(test_a_new_run_starts_on_its_constraints),
          TSR_TEST(test_constraint_virial_cancels_rotation), TSR_TEST(test_momentum_is_conserved),
          TSR_TEST(test_momentum_is_removed_by_group),
          TSR_TEST(test_same_bits_from_run_to_run_and_for_any_threads),
          TSR_TEST(test_same_bits_across_a_restart))
