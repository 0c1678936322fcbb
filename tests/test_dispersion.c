#include "model/dispersion.h"
#include "physics/constants.h"
#include "support/test.h"

enum { ATOMS = 60, TYPES = 3 };

/* Atoms of random types, of which each even one excludes the next. */
static tsr_model *mixture(tsr_test *t, tsr_modifier modifier, bool repulsion)
{
    tsr_model *model = TSR_NEW(&t->pool, tsr_model, 1);
    tsr_topology *topology = &model->topology;
    *topology = (tsr_topology){.atom_count = ATOMS,
                               .lj_type = TSR_NEW(&t->pool, int, ATOMS),
                               .lj_type_count = TYPES,
                               .lj_table = TSR_NEW(&t->pool, tsr_lj_pair, TYPES * TYPES),
                               .exclusion_start = TSR_NEW(&t->pool, int, ATOMS + 1),
                               .excluded = TSR_NEW(&t->pool, int, ATOMS)};
    for (int a = 1; a < TYPES; a++) /* type 0 has no Lennard-Jones */
        for (int b = 1; b <= a; b++)
            topology->lj_table[a * TYPES + b] = topology->lj_table[b * TYPES + a] =
                (tsr_lj_pair){tsr_test_uniform(t, 1e-3, 3e-3), tsr_test_uniform(t, 1e-4, 3e-4)};
    for (int i = 0; i < ATOMS; i++) {
        topology->lj_type[i] = (int)tsr_test_uniform(t, 0, TYPES);
        topology->excluded[i] = i ^ 1;
        topology->exclusion_start[i + 1] = i + 1;
    }
    model->settings.potential =
        (tsr_potential){.lj_modifier = modifier, .lj_switch = 0.9, .lj_cutoff = 1.2};
    model->settings.dispersion = (tsr_dispersion_settings){true, true, repulsion};
    return model;
}

static tsr_lj_pair mean_by_counting(const tsr_topology *topology)
{
    tsr_lj_pair mean = {0, 0};
    const double pairs = ATOMS * (ATOMS - 2) / 2.0;
    for (int i = 0; i < ATOMS; i++)
        for (int j = 0; j < i; j++) {
            if (j == (i ^ 1)) continue;
            const tsr_lj_pair pair =
                topology->lj_table[topology->lj_type[i] * TYPES + topology->lj_type[j]];
            mean.c6 += pair.c6 / pairs;
            mean.c12 += pair.c12 / pairs;
        }
    return mean;
}

static tsr_dispersion correction(tsr_test *t, const tsr_model *model)
{
    tsr_dispersion d = {NAN, NAN, NAN};
    TSR_EXPECT_OK(t, tsr_dispersion_correction(model, &d, &t->err));
    return d;
}

static void expect_equal(tsr_test *t, tsr_dispersion got, tsr_dispersion want, double tolerance)
{
    TSR_EXPECT_NEAR(t, got.energy_constant, want.energy_constant, tolerance);
    TSR_EXPECT_NEAR(t, got.energy_volume, want.energy_volume, tolerance);
    TSR_EXPECT_NEAR(t, got.virial_volume, want.virial_volume, tolerance);
}

static void test_plain_and_shifted_tails_have_their_closed_forms(tsr_test *t)
{
    tsr_model *model = mixture(t, TSR_MODIFIER_NONE, false);
    const double c6 = mean_by_counting(&model->topology).c6;
    const double tail = 2 * TSR_PI / 3 * ATOMS * ATOMS * c6 / pow(1.2, 3);
    expect_equal(t, correction(t, model), (tsr_dispersion){0, -tail, tail}, 1e-12);
    model->settings.potential.lj_cutoff = 1.1985;
    TSR_EXPECT_NEAR(t, correction(t, model).virial_volume, tail * pow(1.2 / 1.1985, 3), 1e-12);

    model->settings.potential.lj_cutoff = 1.2;
    model->settings.potential.lj_modifier = TSR_MODIFIER_SHIFT;
    const double self = ATOMS * c6 / (2 * pow(1.2, 6));
    expect_equal(t, correction(t, model), (tsr_dispersion){self, -2 * tail, tail}, 1e-12);
    model->settings.potential.lj_cutoff = 1.1985; /* is rounded up, as in GROMACS */
    expect_equal(t, correction(t, model), (tsr_dispersion){self, -2 * tail, tail}, 1e-12);
    model->settings.potential.lj_cutoff = 1.2f; /* a little above 1.2, and not rounded up */
    expect_equal(t, correction(t, model), (tsr_dispersion){self, -2 * tail, tail}, 1e-12);

    model->settings.dispersion.pressure = false;
    TSR_EXPECT(t, correction(t, model).virial_volume == 0);
    model->settings.dispersion.energy = false;
    expect_equal(t, correction(t, model), (tsr_dispersion){0, 0, 0}, 0);
}

/* The true r^-p minus the modified one. */
static double lost(const tsr_potential *potential, int p, double r)
{
    if (r > potential->lj_cutoff) return pow(r, -p);
    const double past = fmax(r - potential->lj_switch, 0), s = past / 0.3;
    if (potential->lj_modifier == TSR_MODIFIER_POTENTIAL_SWITCH)
        return pow(fmax(r, 0.1), -p) * (10 * pow(s, 3) - 15 * pow(s, 4) + 6 * pow(s, 5));
    const tsr_power_modifier m = tsr_modify_power(potential, p);
    return m.a * pow(past, 3) / 3 + m.b * pow(past, 4) / 4 + m.c;
}

static double lost_energy(const tsr_potential *potential, tsr_lj_pair lj, double r)
{
    return lj.c12 * lost(potential, 12, r) - lj.c6 * lost(potential, 6, r);
}

/* Thin shells, each a factor further out than the last, from 0.001 to 1000 nm. */
static void test_every_continuous_modifier_matches_a_sum_over_shells(tsr_test *t)
{
    for (tsr_modifier m = TSR_MODIFIER_SHIFT; m <= TSR_MODIFIER_POTENTIAL_SWITCH; m++) {
        const tsr_model *model = mixture(t, m, true);
        const tsr_potential *potential = &model->settings.potential;
        const tsr_lj_pair lj = mean_by_counting(&model->topology);
        tsr_dispersion want = {-ATOMS / 2.0 * lost_energy(potential, lj, 0), 0, 0};
        for (int shell = -70000; shell < 70000; shell++) {
            const double inner = 1.2 * exp(1e-4 * shell), outer = 1.2 * exp(1e-4 * (shell + 1));
            const double r = (inner + outer) / 2;
            const double pairs = ATOMS * ATOMS * 2 * TSR_PI * r * r * (outer - inner);
            const double slope =
                (lost_energy(potential, lj, outer) - lost_energy(potential, lj, inner)) /
                (outer - inner);
            want.energy_volume += pairs * lost_energy(potential, lj, r);
            want.virial_volume += pairs * r * slope / 6;
        }
        /* Values are about 5, and the midpoint rule is good to about 1e-7 of that. */
        expect_equal(t, correction(t, model), want, 2e-6);
    }
}

static void test_lj_pme_leaves_only_what_the_mesh_lacks(tsr_test *t)
{
    tsr_model *model = mixture(t, TSR_MODIFIER_NONE, false);
    tsr_lj_pair *table = model->topology.lj_table;
    const tsr_lj_pair a = table[TYPES + 1], b = table[2 * TYPES + 2];
    const double sigma = (pow(a.c12 / a.c6, 1.0 / 6) + pow(b.c12 / b.c6, 1.0 / 6)) / 2;
    const double geometric = sqrt(a.c6 * b.c6);
    const double arithmetic = a.c6 * b.c6 / sqrt(a.c12 * b.c12) * pow(sigma, 6);
    table[TYPES + 2].c6 = table[2 * TYPES + 1].c6 = geometric;
    const double if_geometric = correction(t, model).virial_volume;
    table[TYPES + 2].c6 = table[2 * TYPES + 1].c6 = arithmetic;
    const double lack = correction(t, model).virial_volume - if_geometric;
    TSR_EXPECT(t, lack > 1e-6);

    model->settings.potential.lj_mesh = TSR_LJ_MESH_GEOMETRIC;
    expect_equal(t, correction(t, model), (tsr_dispersion){0, -lack, lack}, 1e-12);
    model->settings.potential.lj_mesh = TSR_LJ_MESH_LORENTZ_BERTHELOT;
    expect_equal(t, correction(t, model), (tsr_dispersion){0, 0, 0}, 1e-12);
}

static void test_a_system_without_pairs_has_no_correction(tsr_test *t)
{
    tsr_model *model = mixture(t, TSR_MODIFIER_SHIFT, true);
    model->topology.atom_count = 2;
    model->topology.lj_type[0] = model->topology.lj_type[1] = 1;
    expect_equal(t, correction(t, model), (tsr_dispersion){0, 0, 0}, 0);
}

TSR_TESTS(TSR_TEST(test_plain_and_shifted_tails_have_their_closed_forms),
          TSR_TEST(test_every_continuous_modifier_matches_a_sum_over_shells),
          TSR_TEST(test_lj_pme_leaves_only_what_the_mesh_lacks),
          TSR_TEST(test_a_system_without_pairs_has_no_correction))
