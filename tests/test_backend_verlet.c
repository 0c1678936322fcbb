/* Velocity Verlet: its whole-step velocities, its kinship with leap-frog, and its coupling. */
#include "support/runs.h"

static tsr_model *make_gas(tsr_test *t, int count)
{
    tsr_vec3 box[3];
    tsr_test_box(TSR_CUBE, 4, box);
    tsr_model *model = tsr_test_blank(t, count, box);
    model->start.x = tsr_test_scatter(t, count, box, 0)->start.x;
    model->settings.method = TSR_VELOCITY_VERLET;
    model->settings.potential.coulomb = TSR_COULOMB_REACTION_FIELD;
    model->settings.list = (tsr_list_settings){10, 0.4, -1, -1};
    tsr_test_set_cutoff(model, 0.3);
    tsr_test_heat(t, model, 300);
    return model;
}

/* Rigid molecules that feel no force. */
static tsr_model *make_rotors(tsr_test *t)
{
    tsr_model *model = tsr_test_water(t, TSR_DODECAHEDRON, 2);
    for (int i = 0; i < model->topology.atom_count; i++) {
        model->topology.charge[i] = 0;
        model->topology.lj_type[i] = TSR_TEST_WATER_HYDROGEN;
    }
    model->settings.method = TSR_VELOCITY_VERLET;
    model->settings.continuation = false;
    model->settings.dt = 0.001;
    return model;
}

static double largest_difference(const tsr_vec3 *a, const tsr_vec3 *b, int count)
{
    double largest = 0;
    for (int i = 0; i < count; i++) largest = fmax(largest, tsr_norm1(tsr_sub(a[i], b[i])));
    return largest;
}

/* Released from rest, the stretch is A cos(n theta) with sin(theta / 2) = omega dt / 2, and its
 * velocity the central difference of that. Only every seventh step splits its kick. */
static void test_a_spring_follows_the_exact_discrete_solution(tsr_test *t)
{
    const double amplitude = 0.1, stiffness = 600, dt = 0.02;
    tsr_model *model = make_gas(t, 2);
    model->start.x[1] = tsr_add(model->start.x[0], tsr_vec(0.5f, 0, 0));
    model->start.v[0] = model->start.v[1] = tsr_vec(0, 0, 0);
    tsr_test_add(t, model, TSR_BONDS, (const int[]){0, 1},
                 (tsr_parameters){{0.5 - amplitude, stiffness}});
    model->settings.continuation = false;
    model->settings.dt = dt;
    model->settings.output.v_interval = model->settings.output.energy_interval = 7;
    const tsr_test_trace trace = tsr_test_run(t, model, 40);
    const double mass = model->topology.mass[0] / 2;
    const double theta = 2 * asin(sqrt(stiffness / mass) * dt / 2);
    TSR_EXPECT(t, trace.count == 7);
    for (int i = 0; i < trace.count; i++) {
        const tsr_snapshot *s = &trace.frames[i];
        const double want = -amplitude * sin((double)s->state.step * theta) * sin(theta) / dt;
        TSR_EXPECT_NEAR(t, s->v[1].x - s->v[0].x, want,
                        5e-5); /* of 1 nm/ps, after 40 roundings of x */
        TSR_EXPECT_NEAR(t, s->energies.kinetic, 0.5 * mass * want * want, 5e-5 * mass);
    }
}

/* From the same v(-1/2) the two methods give the same positions, whether or not kicks are split. */
static void test_positions_are_those_of_leap_frog(tsr_test *t)
{
    tsr_model *model = tsr_test_water(t, TSR_DODECAHEDRON, 2);
    model->settings.continuation = true;
    model->settings.momentum_interval = 0;
    model->settings.dt = 0.001;
    model->settings.output.energy_interval = 2;
    const tsr_snapshot *want = tsr_test_run(t, model, 8).last;
    model->settings.method = TSR_VELOCITY_VERLET;
    const tsr_snapshot *got = tsr_test_run(t, model, 8).last;
    if (!got || !want) return;
    const int count = model->topology.atom_count;
    TSR_EXPECT_NEAR(t, largest_difference(got->state.x, want->state.x, count), 0, 5e-6);
    TSR_EXPECT(t, largest_difference(got->v, got->state.v, count) > 0.01);
}

/* v(n) stretches no bond, and the constraints' virial cancels the kinetic energy of rotation. A
 * step turns a molecule by 0.03 rad; errors go as its square. */
static void test_rigid_rotors_have_the_pressure_of_their_translation(tsr_test *t)
{
    const tsr_model *model = make_rotors(t);
    const tsr_topology *top = &model->topology;
    const tsr_snapshot *last = tsr_test_run(t, model, 5).last;
    if (!last) return;
    const tsr_vec3 *x = last->state.x, *v = last->v;
    double translation = 0;
    for (int i = 0; i < top->atom_count; i += 3) {
        tsr_vec3 momentum = {0, 0, 0};
        for (int j = i; j < i + 3; j++) {
            momentum = tsr_add_scaled(momentum, top->mass[j], v[j]);
            TSR_EXPECT_NEAR(t, tsr_dot(tsr_sub(x[j], x[i]), tsr_sub(v[j], v[i])), 0, 1e-5);
        }
        translation += tsr_norm2(momentum) / (2 * (top->mass[i] + 2 * top->mass[i + 1]));
    }
    const tsr_energies *e = &last->energies;
    const double trace = e->virial[0][0] + e->virial[1][1] + e->virial[2][2];
    TSR_EXPECT_NEAR(t, (e->kinetic - trace) / translation, 1, 2e-3);
}

static void couple(tsr_model *model, tsr_thermostat kind, int interval, double tau)
{
    tsr_thermostat_settings *thermostat = &model->settings.thermostat;
    thermostat->kind = kind;
    thermostat->interval = interval;
    thermostat->chain_length = kind == TSR_NOSE_HOOVER ? 5 : 0;
    thermostat->baths[0].degrees_of_freedom = 3 * model->topology.atom_count;
    thermostat->baths[0].temperature = 400;
    thermostat->baths[0].tau = tau;
    model->settings.momentum_interval = 0;
}

/* The gas gains what the chain loses, whether its halves meet at one step or lie apart. */
static void test_a_chain_heats_and_keeps_the_books(tsr_test *t)
{
    for (int interval = 1; interval <= 2; interval++) {
        tsr_model *model = make_gas(t, 20);
        couple(model, TSR_NOSE_HOOVER, interval, 0.1);
        model->settings.output.energy_interval = 2;
        const tsr_test_trace trace = tsr_test_run(t, model, 20);
        if (!trace.last) return;
        const tsr_energies *first = &trace.frames[0].energies;
        const double heat = trace.last->energies.kinetic - first->kinetic;
        TSR_EXPECT(t, heat > 0.1 * first->kinetic);
        for (int i = 1; i < trace.count; i++)
            TSR_EXPECT_NEAR(t, trace.frames[i].energies.conserved, first->conserved, 1e-3 * heat);
    }
}

/* The energies of step n come before its coupling, and the frame's velocities agree with them. */
static void test_berendsen_acts_on_the_whole_step(tsr_test *t)
{
    enum { COUNT = 20, INTERVAL = 3 };
    tsr_model *model = make_gas(t, COUNT);
    couple(model, TSR_BERENDSEN_THERMOSTAT, INTERVAL, 10 * INTERVAL * model->settings.dt);
    const tsr_test_trace trace = tsr_test_run(t, model, 4 * INTERVAL);
    const tsr_snapshot *first = trace.frames, *last = trace.last;
    if (!last) return;
    const double gap = first->energies.temperature - 400;
    TSR_EXPECT_NEAR(t, last->energies.temperature, 400 + pow(0.9, 4) * gap, 1e-3);
    TSR_EXPECT_NEAR(t, last->energies.conserved / first->energies.conserved, 1, 1e-6);
    double kinetic = 0;
    for (int i = 0; i < COUNT; i++)
        kinetic += 0.5 * model->topology.mass[i] * tsr_norm2(last->v[i]);
    TSR_EXPECT_NEAR(t, kinetic / last->energies.kinetic, 1, 1e-6);
}

/* A last step splits its kick where the whole run does not. That must leave no trace, nor must a
 * stop at the first step, or between the halves of a chain. */
static void expect_exact_restarts(tsr_test *t, int first_step)
{
    enum { COUNT = 8, STEPS = 14 };
    static const int stops[] = {0, 4, 11};
    tsr_model *model = make_gas(t, COUNT);
    for (int i = 0; i < COUNT; i += 2)
        tsr_test_add(t, model, TSR_BONDS, (const int[]){i, i + 1}, (tsr_parameters){{0.5, 100}});
    couple(model, TSR_NOSE_HOOVER, 3, 0.1);
    model->settings.continuation = false;
    model->settings.momentum_interval = 6;
    model->settings.barostat.kind = TSR_C_RESCALE;
    model->settings.barostat.interval = 3;
    model->settings.first_step = model->start.step = first_step;
    const tsr_snapshot *want = tsr_test_run(t, model, first_step + STEPS).last;
    for (size_t i = 0; want && i < sizeof stops / sizeof *stops; i++) {
        const tsr_snapshot *stop = tsr_test_run(t, model, first_step + stops[i]).last;
        tsr_test_trace rest = {0};
        if (!stop ||
            !TSR_EXPECT_OK(t, tsr_test_try_run(t, model, &stop->state, first_step + STEPS, &rest)))
            return;
        TSR_EXPECT(t, largest_difference(rest.last->state.x, want->state.x, COUNT) == 0);
        TSR_EXPECT(t, largest_difference(rest.last->v, want->v, COUNT) == 0);
        TSR_EXPECT(t, rest.last->energies.conserved == want->energies.conserved);
    }
}

static void test_a_restart_is_exact_at_any_step(tsr_test *t)
{
    expect_exact_restarts(t, 0);
    expect_exact_restarts(t, 7);
}

TSR_TESTS(TSR_TEST(test_a_spring_follows_the_exact_discrete_solution),
          TSR_TEST(test_positions_are_those_of_leap_frog),
          TSR_TEST(test_rigid_rotors_have_the_pressure_of_their_translation),
          TSR_TEST(test_a_chain_heats_and_keeps_the_books),
          TSR_TEST(test_berendsen_acts_on_the_whole_step),
          TSR_TEST(test_a_restart_is_exact_at_any_step))
