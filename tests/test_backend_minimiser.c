/* Steepest descent goes down, keeps the constraints, and finds a known minimum. */
#include "engine/minimiser.h"
#include "support/runs.h"

typedef struct descent {
    tsr_trial first, best, last;
    tsr_state state; /* of the best */
    tsr_vec3 *f;
} descent;

/* An accepted trial is lower than all before it, and lengthens the step; any other halves it. */
static tsr_status descend(tsr_test *t, tsr_model *model, int most_trials, descent *out)
{
    const int count = model->topology.atom_count;
    tsr_minimiser *minimiser = NULL;
    model->settings.method = TSR_STEEPEST_DESCENT;
    *out = (descent){.state = model->start, .f = TSR_NEW(&t->pool, tsr_vec3, count)};
    out->state.x = TSR_NEW(&t->pool, tsr_vec3, count);
    TSR_TRY(tsr_minimiser_create(model, &(tsr_engine_options){.device = t->device}, &minimiser,
                                 &t->err));

    tsr_status status = tsr_minimiser_try(minimiser, &out->first, &t->err);
    out->best = out->last = out->first;
    double step = model->settings.descent_step;
    while (status == TSR_OK && out->last.verdict == TSR_DESCENT_GOES_ON &&
           out->last.number < most_trials) {
        status = tsr_minimiser_try(minimiser, &out->last, &t->err);
        const bool is_lower = out->last.energies.potential < out->best.energies.potential;
        TSR_EXPECT(t, out->last.accepted == is_lower);
        TSR_EXPECT_NEAR(t, out->last.step / step, 1, 1e-9);
        step *= is_lower ? 1.2 : 0.5;
        if (is_lower) out->best = out->last;
    }
    if (status == TSR_OK) status = tsr_minimiser_best(minimiser, out->state.x, out->f, &t->err);
    tsr_minimiser_destroy(minimiser);
    return status;
}

/* Water that points anywhere has some 20 kJ/mol to lose for each molecule. */
static void test_a_solution_descends_on_its_constraints(tsr_test *t)
{
    tsr_model *model = tsr_test_solution(t, TSR_DODECAHEDRON, 2);
    const int count = model->topology.atom_count;
    model->settings.potential.coulomb = TSR_COULOMB_REACTION_FIELD;
    descent d;
    if (!TSR_EXPECT_OK(t, descend(t, model, 40, &d))) return;
    TSR_EXPECT(t, d.best.energies.potential < d.first.energies.potential - 3 * count);
    TSR_EXPECT_NEAR(t, d.best.energies.potential, tsr_test_reference(t, model, &d.state).potential,
                    2e-4 * count);
    TSR_EXPECT_NEAR(t, tsr_test_constraint_error(t, model, &d.state), 0, 1e-5);
    TSR_EXPECT_NEAR(t, sqrtf(tsr_norm2(d.f[d.best.max_force_atom])) / d.best.max_force, 1, 1e-5);
    for (int i = 0; i < count; i++)
        TSR_EXPECT(t, sqrtf(tsr_norm2(d.f[i])) < 1.00001 * d.best.max_force);
}

static tsr_model *make_dimer(tsr_test *t, float gap)
{
    tsr_vec3 box[3];
    tsr_test_box(TSR_CUBE, 3, box);
    tsr_model *model = tsr_test_blank(t, 2, box);
    model->settings.potential.coulomb = TSR_COULOMB_REACTION_FIELD;
    model->topology.lj_type[0] = model->topology.lj_type[1] = TSR_TEST_CARBON;
    model->start.x[1] = tsr_vec(0.6f * gap, 0.8f * gap, 0);
    return model;
}

/* The second start has a force of 1e21 kJ/mol/nm. At the minimum the curvature is 220 kJ/mol/nm^2,
 * so a force below 0.1 puts the atoms within 5e-4 nm of it. */
static void test_a_dimer_finds_its_minimum_even_from_a_clash(tsr_test *t)
{
    static const float gaps[] = {0.5f, 0.01f};
    for (int i = 0; i < 2; i++) {
        tsr_model *model = make_dimer(t, gaps[i]);
        model->settings.descent_tolerance = 0.1;
        const tsr_lj_pair lj =
            model->topology.lj_table[TSR_TEST_CARBON * (TSR_TEST_TYPE_COUNT + 1)];
        descent d;
        tsr_configuration at;
        double apart[3];
        if (!TSR_EXPECT_OK(t, descend(t, model, 100, &d))) continue;
        TSR_EXPECT(t, d.last.verdict == TSR_DESCENT_CONVERGED);
        TSR_EXPECT_OK(t, tsr_configuration_of(&d.state, 2, &t->pool, &at, &t->err));
        TSR_EXPECT_NEAR(t,
                        tsr_nearest_image((const double(*)[3])at.box, at.x[0], at.x[1], 1, apart),
                        pow(2 * lj.c12 / lj.c6, 1.0 / 6), 5e-4);
    }
}

static void test_an_unreachable_tolerance_stalls(tsr_test *t)
{
    tsr_model *model = make_dimer(t, 0.5f);
    model->settings.descent_tolerance = 0;
    descent d;
    TSR_EXPECT_OK(t, descend(t, model, 200, &d));
    TSR_EXPECT(t, d.last.verdict == TSR_DESCENT_STALLED);
}

static void test_coincident_atoms_are_named(tsr_test *t)
{
    descent d;
    TSR_EXPECT_FAILURE(t, descend(t, make_dimer(t, 0), 10, &d), "(X of ATM ");
}

TSR_TESTS(TSR_TEST(test_a_solution_descends_on_its_constraints),
          TSR_TEST(test_a_dimer_finds_its_minimum_even_from_a_clash),
          TSR_TEST(test_an_unreachable_tolerance_stalls), TSR_TEST(test_coincident_atoms_are_named))
