/* Thermostat and barostats on an ideal gas, where their equations can be solved. */
#include "physics/constants.h"
#include "support/runs.h"

static tsr_model *make_gas(tsr_test *t, int count, tsr_test_shape shape, double temperature)
{
    tsr_vec3 box[3];
    tsr_test_box(shape, 4, box);
    tsr_model *model = tsr_test_blank(t, count, box);
    model->start.x = tsr_test_scatter(t, count, box, 0)->start.x;
    model->settings.potential.coulomb = TSR_COULOMB_REACTION_FIELD;
    tsr_test_set_cutoff(model, 0.3);
    tsr_test_heat(t, model, temperature);
    return model;
}

static tsr_heat_bath bath_of(double degrees_of_freedom, double temperature, double tau)
{
    return (tsr_heat_bath){
        .degrees_of_freedom = degrees_of_freedom, .temperature = temperature, .tau = tau};
}

static double volume_of(const tsr_state *state)
{
    return (double)state->box[0].x * state->box[1].y * state->box[2].z;
}

/* Temperatures relax as exp(-t / tau). A bath at 0 K has no noise; that of the warm one, with 3000
 * degrees of freedom, is at most 500 K sqrt(2 / 3000) = 13 K. */
static void test_each_bath_relaxes_at_its_own_rate(tsr_test *t)
{
    enum { COUNT = 3000, STEPS = 50 };
    static const char *names[] = {"Cooled", "Warmed", "Left alone"};
    tsr_heat_bath baths[] = {bath_of(COUNT, 0, 0.2), bath_of(COUNT, 600, 0.1),
                             bath_of(COUNT, 600, -1)};
    tsr_model *model = make_gas(t, COUNT, TSR_CUBE, 300);
    tsr_u8 *groups = TSR_NEW(&t->pool, tsr_u8, COUNT);
    for (int i = 0; i < COUNT; i++) groups[i] = (tsr_u8)(i % 3);
    model->topology.thermostat_groups = (tsr_partition){3, names, groups};
    model->settings.thermostat =
        (tsr_thermostat_settings){.kind = TSR_V_RESCALE, .interval = 10, .baths = baths};
    const tsr_test_trace trace = tsr_test_run(t, model, STEPS);
    if (!trace.last) return;

    const tsr_energies *before = &trace.frames[0].energies, *after = &trace.last->energies;
    const double time = STEPS * model->settings.dt, tolerances[] = {0.01, 40, 0.01};
    for (int i = 0; i < 3; i++) {
        const double left = baths[i].tau > 0 ? exp(-time / baths[i].tau) : 1;
        const double gap = before->baths[i].temperature - baths[i].temperature;
        TSR_EXPECT_NEAR(t, after->baths[i].temperature, baths[i].temperature + left * gap,
                        tolerances[i]);
    }
    TSR_EXPECT_NEAR(t, after->conserved, before->conserved, 1e-5 * before->kinetic);
}

static tsr_model *make_coupled_gas(tsr_test *t, tsr_thermostat kind, double temperature, double tau)
{
    enum { COUNT = 20 };
    tsr_model *model = make_gas(t, COUNT, TSR_CUBE, 300);
    tsr_thermostat_settings *thermostat = &model->settings.thermostat;
    thermostat->kind = kind;
    thermostat->interval = 1;
    thermostat->chain_length = kind == TSR_NOSE_HOOVER;
    thermostat->baths[0] = bath_of(3 * COUNT, temperature, tau);
    model->settings.output.energy_interval = 1;
    return model;
}

/* Each coupling closes dt / tau of the gap, unless that would scale velocities by more than 1.25.
 */
static void test_berendsen_closes_the_gap_within_its_limit(tsr_test *t)
{
    for (int limited = 0; limited < 2; limited++) {
        tsr_model *model = make_coupled_gas(t, TSR_BERENDSEN_THERMOSTAT, limited ? 1e7 : 500, 0.02);
        const tsr_test_trace trace = tsr_test_run(t, model, 6);
        if (!trace.last) return;
        const double left = 1 - model->settings.dt / 0.02;
        for (int n = 1; n < trace.count; n++) {
            const double before = trace.frames[n - 1].energies.temperature;
            const double want = limited ? 1.25 * 1.25 * before : 500 + left * (before - 500);
            TSR_EXPECT_NEAR(t, trace.frames[n].energies.temperature / want, 1, 1e-6);
        }
    }
}

/* With tau = dt, Berendsen's thermostat sets the temperature of v(n + 1/2) to the bath's at step n.
 */
static void test_annealing_follows_its_points(tsr_test *t)
{
    static const double single[] = {310, 320, 330, 340, 340, 280, 270, 260, 260, 260, 260, 260};
    static const double periodic[] = {310, 320, 330, 340, 340, 280, 270, 260, 310, 320, 330, 340};
    for (int repeats = 0; repeats < 2; repeats++) {
        const double dt = 1.0 / 512; /* exact, so that steps fall on the jumps */
        tsr_model *model = make_coupled_gas(t, TSR_BERENDSEN_THERMOSTAT, 1000, dt);
        model->settings.dt = dt;
        model->settings.start_time = dt;
        double times[] = {0, 4 * dt, 5 * dt, 5 * dt, 8 * dt, 8.000001 * dt};
        double temperatures[] = {300, 340, 340, 290, 260, 260};
        model->settings.thermostat.baths[0].annealing =
            (tsr_annealing){6, repeats, times, temperatures};
        const tsr_test_trace trace = tsr_test_run(t, model, 11);
        const double *want = repeats ? periodic : single;
        for (int n = 2; n < trace.count; n++) /* the first coupling may be at its limit */
            TSR_EXPECT_NEAR(t, trace.frames[n].energies.temperature, (want[n - 1] + want[n]) / 2,
                            1e-3);
    }
}

/* Near T0, d^2 T / dt^2 = -2 (2 pi / tau)^2 (T - T0). What the gas gains, the bath loses. */
static void test_nose_hoover_oscillates_with_its_period(tsr_test *t)
{
    enum { PERIOD = 200 };
    tsr_model *model = make_coupled_gas(t, TSR_NOSE_HOOVER, 300, -1);
    tsr_heat_bath *bath = model->settings.thermostat.baths;
    const tsr_snapshot *uncoupled = tsr_test_run(t, model, 3).last;
    if (!uncoupled) return;
    const double gap = 0.01 * uncoupled->energies.temperature;
    bath->temperature = uncoupled->energies.temperature - gap;
    bath->tau = sqrt(2) * PERIOD * model->settings.dt;
    const tsr_test_trace trace = tsr_test_run(t, model, PERIOD);
    const tsr_energies *first = &trace.frames[0].energies;
    for (int n = 0; n < trace.count; n++) {
        const tsr_energies *e = &trace.frames[n].energies;
        /* The friction was 0 a step before the first. The amplitude bends the curve by 1%. */
        TSR_EXPECT_NEAR(t, (e->temperature - bath->temperature) / gap,
                        cos(2 * TSR_PI * (n + 1) / PERIOD), 0.015);
        TSR_EXPECT_NEAR(t, e->conserved, first->conserved, 0.01 * 0.01 * first->kinetic);
    }
}

static void expect_moments(tsr_test *t, const double *samples, int count, double mean,
                           double variance, double independent_samples)
{
    double sum = 0, squares = 0;
    for (int i = 0; i < count; i++) {
        sum += samples[i];
        squares += (samples[i] - mean) * (samples[i] - mean);
    }
    /* Four standard errors. The 2.5 is the normal 2, and the excess kurtosis of these laws. */
    TSR_EXPECT_NEAR(t, sum / count, mean, 4 * sqrt(variance / independent_samples));
    TSR_EXPECT_NEAR(t, squares / count / variance, 1, 4 * sqrt(2.5 / independent_samples));
}

/* At constant pressure and temperature, N atoms have a kinetic energy of 3 N / 2 and a volume of
 * N + 1, in units of kT and kT / P, and so have the variances. */
static void test_the_ensemble_is_isothermal_and_isobaric(tsr_test *t)
{
    enum { COUNT = 20, SAMPLES = 800, INTERVAL = 10 };
    tsr_model *model = make_gas(t, COUNT, TSR_CUBE, 300);
    tsr_settings *s = &model->settings;
    const double kt = TSR_BOLTZMANN * 300, volume_unit = volume_of(&model->start) / (COUNT + 1);
    const double pressure = TSR_BAR_PER_ENERGY_DENSITY * kt / volume_unit;
    s->thermostat.kind = TSR_V_RESCALE;
    s->thermostat.baths[0] = bath_of(3 * COUNT, 300, s->dt);
    s->thermostat.interval = s->barostat.interval = 2;
    s->barostat.kind = TSR_C_RESCALE;
    s->barostat.tau = 2 * INTERVAL * s->dt;
    for (int d = 0; d < 3; d++) {
        s->barostat.pressure[d] = pressure;
        s->barostat.compressibility[d] = 1 / pressure;
    }
    s->output.energy_interval = INTERVAL;
    s->list = (tsr_list_settings){100, 0.4, -1, -1};
    const tsr_test_trace trace = tsr_test_run(t, model, SAMPLES * INTERVAL);
    if (!trace.last) return;

    double kinetic[SAMPLES], volume[SAMPLES];
    for (int i = 0; i < SAMPLES; i++) {
        kinetic[i] = trace.frames[i + 1].energies.kinetic / kt;
        volume[i] = volume_of(&trace.frames[i + 1].state) / volume_unit;
    }
    expect_moments(t, kinetic, SAMPLES, 1.5 * COUNT, 1.5 * COUNT, SAMPLES);
    expect_moments(t, volume, SAMPLES, COUNT + 1, COUNT + 1, SAMPLES / 4.0);
}

/* A gas at rest pushes back with nothing. The box is squeezed in x and y, and if z is free,
 * stretched in z. Atoms keep their places in the box. Gives the logarithm of each side's growth. */
static bool squeeze(tsr_test *t, tsr_barostat kind, tsr_test_shape shape, bool semi_isotropic,
                    int steps, double strain[3])
{
    tsr_model *model = make_gas(t, 8, shape, 0);
    tsr_barostat_settings *barostat = &model->settings.barostat;
    barostat->kind = kind;
    barostat->geometry = semi_isotropic ? TSR_SEMI_ISOTROPIC : TSR_ISOTROPIC;
    barostat->temperature = 0;
    barostat->pressure[0] = barostat->pressure[1] = 3000;
    barostat->pressure[2] = semi_isotropic ? -1500 : 3000;
    const tsr_snapshot *last = tsr_test_run(t, model, steps).last;
    if (!last) return false;

    const tsr_vec3 *before = model->start.box, *after = last->state.box;
    const tsr_vec3 growth = {after[0].x / before[0].x, after[1].y / before[1].y,
                             after[2].z / before[2].z};
    double d[3];
    tsr_configuration at;
    TSR_EXPECT_OK(t, tsr_configuration_of(&last->state, 8, &t->pool, &at, &t->err));
    for (int i = 0; i < 3; i++)
        TSR_EXPECT_NEAR(t, tsr_norm1(tsr_sub(after[i], tsr_multiply(growth, before[i]))), 0, 1e-5);
    for (int i = 0; i < 8; i++) {
        const tsr_vec3 x = tsr_multiply(growth, model->start.x[i]);
        TSR_EXPECT_NEAR(t,
                        tsr_nearest_image((const double(*)[3])at.box, at.x[i],
                                          (const double[]){x.x, x.y, x.z}, 1, d),
                        0, 1e-4);
    }
    strain[0] = logf(growth.x), strain[1] = logf(growth.y), strain[2] = logf(growth.z);
    return true;
}

/* Each side's strain grows at the rate -compressibility (P0 - P) / (3 tau). */
static void test_c_rescale_and_berendsen_creep_at_their_rate(tsr_test *t)
{
    const double want = -4.5e-5 * 3000 * 0.2 / (3 * 2);
    for (int n = 0; n < 4; n++) {
        const bool semi = n % 2;
        double strain[3];
        if (!squeeze(t, n < 2 ? TSR_C_RESCALE : TSR_BERENDSEN_BAROSTAT, TSR_OCTAHEDRON, semi, 100,
                     strain))
            return;
        for (int d = 0; d < 3; d++)
            TSR_EXPECT_NEAR(t, strain[d], semi && d == 2 ? -want / 2 : want, 2e-6);
    }
}

/* In a cube, the strain accelerates at -4 pi^2 compressibility (P0 - P) / (3 tau^2). Ten kicks,
 * each followed by a drift, go 55 / 50 as far as the smooth motion. Terms of the order of the
 * strain, 1%, are left out. */
static void test_parrinello_rahman_accelerates_at_its_rate(tsr_test *t)
{
    const double want = -4 * TSR_PI * TSR_PI * 4.5e-5 * 3000 / (3 * 2 * 2) * 55 * 0.02 * 0.02;
    for (int semi = 0; semi < 2; semi++) {
        double strain[3];
        if (!squeeze(t, TSR_PARRINELLO_RAHMAN, TSR_CUBE, semi, 100, strain)) return;
        for (int d = 0; d < 3; d++)
            TSR_EXPECT_NEAR(t, strain[d] / want, semi && d == 2 ? -0.5 : 1, 0.01);
    }
}

/* A gas at rest has no tension, so one of 8000 bar nm widens a box 4 nm high as -2000 bar would.
 * The rates are those above, but for the 1/2 that Berendsen's barostat has in place of 1/3. */
static void test_a_surface_tension_widens_the_plane(tsr_test *t)
{
    const double creep = 4.5e-5 * 2000 * 0.2 / 2;
    const double swing = 4 * TSR_PI * TSR_PI * 4.5e-5 * 2000 / (3 * 2 * 2) * 55 * 0.02 * 0.02;
    const double want[] = {[TSR_C_RESCALE] = creep / 3,
                           [TSR_PARRINELLO_RAHMAN] = swing,
                           [TSR_BERENDSEN_BAROSTAT] = creep / 2};
    for (tsr_barostat kind = TSR_C_RESCALE; kind <= TSR_BERENDSEN_BAROSTAT; kind++) {
        tsr_model *model = make_gas(t, 8, TSR_CUBE, 0);
        tsr_barostat_settings *barostat = &model->settings.barostat;
        barostat->kind = kind;
        barostat->geometry = TSR_SURFACE_TENSION;
        barostat->temperature = barostat->pressure[2] = 0;
        barostat->pressure[0] = barostat->pressure[1] = 8000;
        model->start.box[0].x = model->start.box[1].y = 3.5f; /* the height alone counts */
        const tsr_snapshot *last = tsr_test_run(t, model, 100).last;
        if (!last) return;
        const double tolerance = 0.01; /* the strain */
        TSR_EXPECT_NEAR(t, log(last->state.box[0].x / 3.5) / want[kind], 1, tolerance);
        TSR_EXPECT_NEAR(t, last->state.box[1].y / last->state.box[0].x, 1, 1e-5);
        TSR_EXPECT(t, last->state.box[2].z == 4);
    }
}

/* A steady stress shears b along x through several box lengths. The box stays reduced, and yet the
 * lattice and the atoms follow the strain of the box that was never reduced. */
static void test_a_sheared_box_stays_reduced(tsr_test *t)
{
    enum { COUNT = 8, STEPS = 200, KICKS = STEPS / 10 };
    for (int piston = 0; piston < 2; piston++) {
        tsr_model *model = make_gas(t, COUNT, TSR_CUBE, 0);
        tsr_barostat_settings *barostat = &model->settings.barostat;
        *barostat =
            (tsr_barostat_settings){.kind = piston ? TSR_PARRINELLO_RAHMAN : TSR_BERENDSEN_BAROSTAT,
                                    .geometry = TSR_ANISOTROPIC,
                                    .interval = 10,
                                    .tau = 2,
                                    .pressure[3] = piston ? -300 : -1350,
                                    .compressibility[3] = 0.01};
        model->settings.list = (tsr_list_settings){10, 0.4, -1, -1};
        model->settings.output.x_interval = 10;
        const tsr_test_trace trace = tsr_test_run(t, model, STEPS);
        if (!trace.last) return;
        for (int n = 0; n < trace.count; n++)
            TSR_EXPECT(t, fabsf(trace.frames[n].state.box[1].x) <= 2.002f);

        const double stress = -2 * barostat->compressibility[3] * barostat->pressure[3] / 3;
        const double shear = piston
                                 ? stress * TSR_PI * TSR_PI * 0.02 * 0.02 * KICKS * (KICKS + 1) / 2
                                 : stress * 0.01 * KICKS;
        TSR_EXPECT(t, shear > 1.5);
        TSR_EXPECT_NEAR(t, remainder(trace.last->state.box[1].x - 4 * shear, 4), 0, 1e-4);
        const tsr_configuration at = tsr_test_configuration(t, model, &trace.last->state);
        for (int i = 0; i < COUNT; i++) {
            const tsr_vec3 x = model->start.x[i];
            double d[3];
            TSR_EXPECT_NEAR(t,
                            tsr_nearest_image((const double(*)[3])at.box, at.x[i],
                                              (const double[]){x.x + shear * x.y, x.y, x.z}, 3, d),
                            0, 1e-4);
        }
    }
}

/* Atom 0 is frozen along x, and so stays behind there while the box shrinks and the others' common
 * velocity is removed. It still counts in the mass, as in GROMACS. */
static void test_a_frozen_dimension_is_neither_scaled_nor_stopped(tsr_test *t)
{
    enum { COUNT = 8 };
    tsr_model *model = make_gas(t, COUNT, TSR_CUBE, 0);
    model->topology.frozen = TSR_NEW(&t->pool, tsr_u8, COUNT);
    model->topology.frozen[0] = TSR_FROZEN_X;
    model->start.x[0] = tsr_vec(1, 2, 3);
    for (int i = 1; i < COUNT; i++) model->start.v[i].x = 1;
    tsr_settings *s = &model->settings;
    s->continuation = true;
    s->momentum_interval = 10;
    s->barostat.kind = TSR_BERENDSEN_BAROSTAT;
    for (int d = 0; d < 3; d++) s->barostat.pressure[d] = 30000;
    const tsr_snapshot *last = tsr_test_run(t, model, 5).last;
    if (!last) return;
    const double growth = last->state.box[0].x / 4;
    TSR_EXPECT(t, growth < 0.999 && last->state.x[0].x == 1 && last->state.v[0].x == 0);
    TSR_EXPECT_NEAR(t, last->state.x[0].y, 2 * growth, 1e-6);
    TSR_EXPECT_NEAR(t, last->state.v[1].x, 1.0 / COUNT, 1e-6);
}

TSR_TESTS(TSR_TEST(test_each_bath_relaxes_at_its_own_rate),
          TSR_TEST(test_the_ensemble_is_isothermal_and_isobaric),
          TSR_TEST(test_berendsen_closes_the_gap_within_its_limit),
          TSR_TEST(test_annealing_follows_its_points),
          TSR_TEST(test_nose_hoover_oscillates_with_its_period),
          TSR_TEST(test_c_rescale_and_berendsen_creep_at_their_rate),
          TSR_TEST(test_a_surface_tension_widens_the_plane),
          TSR_TEST(test_a_sheared_box_stays_reduced),
          TSR_TEST(test_parrinello_rahman_accelerates_at_its_rate),
          TSR_TEST(test_a_frozen_dimension_is_neither_scaled_nor_stopped))
