/* The prolate function, the split that is made of it, and the model that chooses that split. */
#include "engine/ewald_tuning.h"
#include "engine/list_buffer.h"
#include "engine/list_drift.h"
#include "mesh/coulomb_split.h"
#include "nonbonded/smooth_parts.h"
#include "physics/constants.h"
#include "physics/ewald.h"
#include "physics/prolate.h"
#include "support/end_states.h"
#include "support/systems.h"

#include <stdio.h>
#include <string.h>

static const double bandwidths[] = {8, 12.06, 14.35, TSR_PROLATE_MAX_BANDWIDTH};
enum { BANDWIDTH_COUNT = sizeof bandwidths / sizeof *bandwidths };

/* Of psi(x) cos(w x) from 0 to 1, by Simpson's rule: good to 1e-11. */
static double transform(const tsr_prolate *psi, double w)
{
    const int n = 2000;
    double sum = 0;
    for (int i = 0; i <= n; i++) {
        const double x = (double)i / n, weight = i == 0 || i == n ? 1 : 2 + 2 * (i % 2);
        sum += weight * tsr_prolate_at(psi, 0, x) * cos(w * x);
    }
    return sum / (3 * n);
}

static void test_psi_is_its_own_transform(tsr_test *t)
{
    for (int b = 0; b < BANDWIDTH_COUNT; b++) {
        const tsr_prolate psi = tsr_make_prolate(bandwidths[b]);
        for (int i = 0; i <= 22; i++)
            TSR_EXPECT_NEAR(t, transform(&psi, bandwidths[b] * 0.05 * i),
                            tsr_prolate_at(&psi, 0, 0.05 * i) / psi.power[0], 1e-9);
        const double zero = tsr_prolate_first_zero(&psi);
        TSR_EXPECT_NEAR(t, tsr_prolate_at(&psi, 0, zero), 0, 1e-11);
        for (int i = 0; i < 200; i++) TSR_EXPECT(t, tsr_prolate_at(&psi, 0, zero * i / 200) > 0);
    }
}

/* The eigenvalues are from Abramowitz and Stegun, table 21.1, with six decimals. */
static void test_psi_solves_its_equation(tsr_test *t)
{
    const double known[][2] = {{1, 0.319000}, {2, 1.127734}, {3, 2.136732}, {4, 3.172067}};
    for (int n = 0; n < 4; n++) {
        const double c = known[n][0];
        const tsr_prolate psi = tsr_make_prolate(c);
        for (int i = 0; i <= 10; i++) {
            const double x = 0.1 * i;
            const double flux =
                (1 - x * x) * tsr_prolate_at(&psi, 2, x) - 2 * x * tsr_prolate_at(&psi, 1, x);
            TSR_EXPECT_NEAR(t, c * c * x * x - flux / tsr_prolate_at(&psi, 0, x), known[n][1],
                            1e-6);
        }
    }
}

static tsr_potential prolate_potential(double bandwidth, double cutoff)
{
    return (tsr_potential){.coulomb = TSR_COULOMB_EWALD,
                           .coulomb_cutoff = cutoff,
                           .epsilon_r = 1,
                           .ewald_rtol = 1e-5,
                           .prolate_bandwidth = bandwidth};
}

static double rest_force(const tsr_potential *p, double r)
{
    return 1 / (r * r) - r * tsr_ewald_smooth_force(p, r * r);
}

/* Differences over 1e-4 nm are good to 1e-4 of a function that changes over 0.01 nm. */
static void test_the_rest_has_its_derivatives(tsr_test *t)
{
    const double rc = 1.1, h = 1e-4;
    for (int prolate = 0; prolate < 2; prolate++) {
        const tsr_potential p = prolate_potential(12 * prolate, rc);
        TSR_EXPECT_NEAR(t, tsr_ewald_smooth_energy(&p, rc * rc) * rc, prolate ? 1 : 1 - 1e-5,
                        1e-11);
        const double rise = tsr_ewald_smooth_energy(&p, pow(0.4 + h, 2)) -
                            tsr_ewald_smooth_energy(&p, pow(0.4 - h, 2));
        TSR_EXPECT_NEAR(t, -rise / (2 * h), 0.4 * tsr_ewald_smooth_force(&p, 0.16), 1e-6);

        const tsr_ewald_rest rest = tsr_ewald_rest_at_cutoff(&p);
        const double in = rest_force(&p, rc - h), at = rest_force(&p, rc);
        const double out = rest_force(&p, rc + h);
        TSR_EXPECT_NEAR(t, at * rc * rc / rest.first, 1, 1e-6);
        TSR_EXPECT_NEAR(t, (in - out) / (2 * h) * pow(rc, 3) / 2 / rest.second, 1, 1e-4);
        TSR_EXPECT_NEAR(t, (in - 2 * at + out) / (h * h) * pow(rc, 4) / 6 / rest.third, 1, 1e-3);
    }
}

static void test_the_mesh_takes_the_transform(tsr_test *t)
{
    for (int b = 0; b < BANDWIDTH_COUNT; b++) {
        const tsr_potential p = prolate_potential(bandwidths[b], 0.9);
        const tsr_prolate psi = tsr_make_prolate(bandwidths[b]);
        const tsr_split split = tsr_make_coulomb_split(&p);
        for (int i = 1; i <= 40; i++) {
            const float m2 = (float)(i * i) / 1600 / split.width2;
            const double share = tsr_split_kernel(split, m2) * m2 / split.strength;
            const double want = transform(&psi, 2 * TSR_PI * sqrt((double)m2) * 0.9);
            TSR_EXPECT_NEAR(t, share, want, 1e-7 + 1e-6 * want); /* single precision */
        }
        TSR_EXPECT(t, tsr_split_kernel(split, 1.001f / split.width2) == 0);
    }
}

static void keep_note(void *context, tsr_note_level level, const char *line)
{
    (void)level;
    char *text = context;
    (void)snprintf(text + strlen(text), 1000 - strlen(text), "%s\n", line);
}

static tsr_model tuned(const tsr_model *input, char log[1000])
{
    tsr_model model = *input;
    log[0] = 0;
    tsr_tune_ewald(&model, true, &(tsr_notes){keep_note, log});
    return model;
}

static tsr_model *usual_water(tsr_test *t)
{
    tsr_model *model = tsr_test_water(t, TSR_CUBE, 3.6);
    tsr_test_set_cutoff(model, 1.0);
    tsr_test_set_mesh(model, 0.12, 4);
    return model;
}

static tsr_pair_parameters pair_parameters(tsr_test *t, const tsr_model *model)
{
    const tsr_nonbonded_setup setup = {.potential = model->settings.potential};
    tsr_pair_parameters p = {.constants.cutoff2 = (float)pow(setup.potential.coulomb_cutoff, 2)};
    TSR_EXPECT_OK(t, tsr_derive_smooth_parts(&setup, &t->pool, &p, &t->err));
    return p;
}

static void test_the_usual_input_gets_cheaper(tsr_test *t)
{
    const tsr_model *input = usual_water(t);
    char log[1000];
    const tsr_model model = tuned(input, log);
    const int *size = model.settings.mesh.size, *given = input->settings.mesh.size;
    TSR_EXPECT(t, model.settings.mesh.order == 4);
    TSR_EXPECT(t, size[0] * size[1] * size[2] < 0.55 * given[0] * given[1] * given[2]);
    TSR_EXPECT(t, strstr(log, "input: Gaussian") && strstr(log, "tuned: prolate"));
    const tsr_pair_flavour flavour = pair_parameters(t, &model).flavour;
    TSR_EXPECT(t, flavour.force_degree == 7 && flavour.uncentred);
    TSR_EXPECT(t, pair_parameters(t, input).flavour.force_degree == 12);
}

/* The jump that counts is that of the kernel's own polynomial, in single precision. */
static void test_the_force_jumps_no_more(tsr_test *t)
{
    tsr_model *input = usual_water(t);
    for (int trial = 0; trial < 40; trial++) {
        const double rc = tsr_test_uniform(t, 0.8, 1.5);
        tsr_test_set_cutoff(input, rc);
        input->settings.potential.ewald_rtol =
            trial % 2 ? 1e-5 : pow(10, tsr_test_uniform(t, -6, -4));
        char log[1000];
        const tsr_model model = tuned(input, log);
        if (!TSR_EXPECT(t, tsr_is_prolate(&model.settings.potential))) continue;
        const tsr_pair_parameters p = pair_parameters(t, &model);
        const float smooth = tsr_polynomial(p.constants.smooth_force, p.flavour.force_degree,
                                            p.constants.cutoff2 - p.constants.centre2);
        TSR_EXPECT(t, fabs(1 - smooth * pow(rc, 3)) <=
                          tsr_ewald_rest_at_cutoff(&input->settings.potential).first);
    }
}

static void expect_kept(tsr_test *t, const tsr_model *input, const char *reason)
{
    char log[1000];
    const tsr_model model = tuned(input, log);
    TSR_EXPECT(t, !tsr_is_prolate(&model.settings.potential) && strstr(log, reason));
    TSR_EXPECT(t, model.settings.mesh.size[0] == input->settings.mesh.size[0]);
}

static void test_some_inputs_keep_their_split(tsr_test *t)
{
    const tsr_model *water = usual_water(t);
    tsr_model m[11];
    for (int n = 0; n < 11; n++) m[n] = *water;
    m[0].settings.method = TSR_STEEPEST_DESCENT;
    expect_kept(t, &m[0], "minimisation");
    m[1].topology.energy_groups.count = 2;
    expect_kept(t, &m[1], "energy groups");
    m[2].settings.potential.lj_mesh = TSR_LJ_MESH_GEOMETRIC;
    expect_kept(t, &m[2], "LJ-PME");
    m[3].settings.mesh.slab = true;
    expect_kept(t, &m[3], "3dc");
    m[4].settings.mesh.epsilon_surface = 1;
    expect_kept(t, &m[4], "epsilon-surface");
    m[5].settings.potential.ewald_rtol = 1e-7;
    expect_kept(t, &m[5], "ewald-rtol");
    m[6].settings.slow = (tsr_slow_forces){2, TSR_SLOW_MESH};
    expect_kept(t, &m[6], "multiple time steps");
    m[7].settings.open_z = true;
    expect_kept(t, &m[7], "pbc = xy");
    m[8].settings.barostat.kind = m[9].settings.barostat.kind = TSR_PARRINELLO_RAHMAN;
    m[8].settings.barostat.geometry = TSR_ANISOTROPIC;
    expect_kept(t, &m[8], "anisotropic");
    m[9].settings.thermostat.baths[0].annealing.points = 2;
    expect_kept(t, &m[9], "annealing");
    m[10].topology.charge[0] += 1;
    expect_kept(t, &m[10], "net charge");
}

static void test_perturbed_charges_are_tuned_if_neutral(tsr_test *t)
{
    tsr_model *input = usual_water(t);
    tsr_test_add_state_b(t, input, 0);
    memset(input->topology.charge_b, 0, 3 * sizeof(float));
    tsr_model neutral = *input, charged = *input;
    tsr_tune_ewald(&neutral, false, &(tsr_notes){0});
    TSR_EXPECT(t, tsr_is_prolate(&neutral.settings.potential));

    charged.topology.charge_b[0] = 1;
    char log[1000] = "";
    tsr_tune_ewald(&charged, false, &(tsr_notes){keep_note, log});
    TSR_EXPECT(t, !tsr_is_prolate(&charged.settings.potential) && strstr(log, "in state B"));
}

static double missed_energy(tsr_test *t, const tsr_model *model, tsr_list_plan plan, int steps)
{
    tsr_drift_model drift;
    TSR_EXPECT_OK(t, tsr_drift_model_make(model, tsr_starting_temperature(model), &drift, &t->err));
    return tsr_estimate_misses(&drift, TSR_FREE_FLIGHT, plan.inner_radius,
                               steps * model->settings.dt)
        .energy;
}

/* The prolate split's force rises faster inside the cut-off, so a missed pair costs more. */
static void test_lists_miss_no_more_energy(tsr_test *t)
{
    const tsr_model *input = usual_water(t);
    char log[1000];
    const tsr_model model = tuned(input, log);
    const tsr_notes silence = {0};
    tsr_list_plan before, after;
    TSR_EXPECT_OK(t, tsr_plan_lists(input, true, 7, &silence, &before, &t->err));
    TSR_EXPECT_OK(t, tsr_plan_lists(&model, true, 7, &silence, &after, &t->err));
    TSR_EXPECT(t, after.inner_radius > before.inner_radius);
    TSR_EXPECT(t, missed_energy(t, &model, after, 6) <= missed_energy(t, input, before, 6));
    TSR_EXPECT_OK(t, tsr_plan_lists(input, true, 100, &silence, &before, &t->err));
    TSR_EXPECT_OK(t, tsr_plan_lists(&model, true, 100, &silence, &after, &t->err));
    TSR_EXPECT(t, after.outer_radius > before.outer_radius);
}

TSR_TESTS(TSR_TEST(test_psi_is_its_own_transform), TSR_TEST(test_psi_solves_its_equation),
          TSR_TEST(test_the_rest_has_its_derivatives), TSR_TEST(test_the_mesh_takes_the_transform),
          TSR_TEST(test_the_usual_input_gets_cheaper), TSR_TEST(test_the_force_jumps_no_more),
          TSR_TEST(test_some_inputs_keep_their_split),
          TSR_TEST(test_perturbed_charges_are_tuned_if_neutral),
          TSR_TEST(test_lists_miss_no_more_energy))
