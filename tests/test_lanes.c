/* What the simd back end runs in lanes has the bits of the plain one, with every instruction set
 * and however the batches fall (physics/lanes.h). The ordinary pair kernels make no such promise,
 * so these systems give them nothing to do. */
#include "support/end_states.h"
#include "support/listed.h"
#include "support/runs.h"
#include "support/water_sites.h"

#include <string.h>

enum { WIDEST = 16 };

static void use_plain(tsr_test *t)
{
    t->device = (tsr_device_request){TSR_BACKEND_PLAIN, .threads = 1, .pinning = TSR_PIN_OFF};
}

/* Three threads cut the work elsewhere than one. False after the last set. */
static bool use_next_set(tsr_test *t)
{
    t->device.backend = TSR_BACKEND_SIMD;
    t->device.threads = 3;
    while (++t->device.switches.isa < TSR_ISA_COUNT)
        if (tsr_processor_has(t->device.switches.isa)) return true;
    return false;
}

static bool are_equal(const tsr_vec3 *a, const tsr_vec3 *b, int count)
{
    for (int i = 0; i < count; i++)
        if (tsr_norm1(tsr_sub(a[i], b[i])) != 0) return false;
    return true;
}

/* Every set runs as the present device does. */
static void expect_same_runs(tsr_test *t, const tsr_model *model, int steps)
{
    const tsr_snapshot *want = tsr_test_run(t, model, steps).last;
    while (want && use_next_set(t)) {
        const tsr_snapshot *got = tsr_test_run(t, model, steps).last;
        if (!got) return;
        const tsr_energies *e = &got->energies, *wanted = &want->energies;
        TSR_EXPECT(t, are_equal(got->state.x, want->state.x, model->topology.atom_count));
        TSR_EXPECT(t, are_equal(got->state.v, want->state.v, model->topology.atom_count));
        TSR_EXPECT(t, e->conserved == wanted->conserved && e->kinetic == wanted->kinetic);
        TSR_EXPECT(t, e->constraint_rmsd == wanted->constraint_rmsd);
        for (int i = 0; i < 9; i++)
            TSR_EXPECT(t, e->pressure[i / 3][i % 3] == wanted->pressure[i / 3][i % 3]);
        const tsr_alchemy *alchemy = &model->settings.alchemy;
        for (int n = 0; alchemy->is_on && n < TSR_TEST_STATES; n++)
            TSR_EXPECT(t, tsr_reported_gap(alchemy, &e->alchemy, n) ==
                              tsr_reported_gap(alchemy, &wanted->alchemy, n));
    }
}

static void expect_plain_run(tsr_test *t, const tsr_model *model, int steps)
{
    use_plain(t);
    expect_same_runs(t, model, steps);
}

static void couple(tsr_model *model)
{
    tsr_settings *s = &model->settings;
    s->potential.coulomb = TSR_COULOMB_REACTION_FIELD;
    s->thermostat.kind = TSR_V_RESCALE;
    s->barostat.kind = TSR_C_RESCALE;
    s->momentum_interval = 10;
    s->list = (tsr_list_settings){10, s->potential.coulomb_cutoff + 0.1, -1, -1};
}

static tsr_model *without_pairs(tsr_model *model)
{
    for (int i = 0; i < model->topology.atom_count; i++) {
        model->topology.charge[i] = 0;
        model->topology.lj_type[i] = TSR_TEST_WATER_HYDROGEN;
    }
    couple(model);
    return model;
}

/* The solute has stars of every size, few of each. */
static void test_each_integrator_moves_mixed_groups(tsr_test *t)
{
    static const tsr_method methods[] = {TSR_LEAP_FROG, TSR_VELOCITY_VERLET,
                                         TSR_STOCHASTIC_DYNAMICS, TSR_BROWNIAN_DYNAMICS};
    for (size_t m = 0; m < sizeof methods / sizeof *methods; m++) {
        tsr_model *model = without_pairs(tsr_test_solution(t, TSR_DODECAHEDRON, 2));
        tsr_settings *s = &model->settings;
        s->method = methods[m];
        if (tsr_is_langevin(s->method)) s->thermostat.kind = TSR_NO_THERMOSTAT;
        if (s->method == TSR_LEAP_FROG) s->barostat.kind = TSR_PARRINELLO_RAHMAN;
        if (s->method == TSR_BROWNIAN_DYNAMICS) s->brownian_friction = 1e5;
        expect_plain_run(t, model, 21);
    }
}

static void test_riders_pass_on_their_forces(tsr_test *t)
{
    const tsr_model *water = tsr_test_water(t, TSR_DODECAHEDRON, 2);
    tsr_model *model = without_pairs(tsr_test_water_with_sites(t, water, TSR_TEST_FOUR_SITES));
    const int first_site = water->topology.atom_count;
    for (int site = first_site; site + 1 < model->topology.atom_count; site += 3)
        tsr_test_add(t, model, TSR_HARMONIC_POTENTIALS, (const int[]){site, site + 1},
                     (tsr_parameters){{0.3, 100}});
    expect_plain_run(t, model, 21);
}

static tsr_model *make_gas(tsr_test *t, int count)
{
    tsr_vec3 box[3];
    tsr_test_box(TSR_CUBE, 4, box);
    return without_pairs(tsr_test_scatter(t, count, box, 0.1));
}

/* There are more kinds than open batches, and one force needs 64 bits. */
static void test_free_atoms_of_many_kinds(tsr_test *t)
{
    enum { COUNT = 500 };
    tsr_model *model = make_gas(t, COUNT);
    model->topology.frozen = TSR_NEW(&t->pool, tsr_u8, COUNT);
    for (int i = 0; i < COUNT; i++) model->topology.mass[i] = (float)(i % 2 ? 72 : 100 + i % 200);
    tsr_test_heat(t, model, 300);
    for (int i = 10; i < COUNT; i += 10) model->topology.frozen[i] = (tsr_u8)(i / 10 % 8);
    model->start.x[3] = tsr_add(model->start.x[1], tsr_vec(0.5f, 0, 0));
    tsr_test_add(t, model, TSR_BONDS, (const int[]){1, 3}, (tsr_parameters){{0.4, 2e5}});
    expect_plain_run(t, model, 21);
}

/* Each atom's energy is below the coarse unit, and their sum is beyond the range of fine ones. */
static void test_a_sum_outgrows_its_fine_integer(tsr_test *t)
{
    enum { SIDE = 52, COUNT = SIDE * SIDE * SIDE };
    tsr_vec3 box[3];
    tsr_test_box(TSR_CUBE, SIDE, box);
    tsr_model *model = tsr_test_blank(t, COUNT, box);
    model->settings.potential.coulomb = TSR_COULOMB_REACTION_FIELD;
    for (int i = 0; i < COUNT; i++) {
        const int row = i / SIDE, layer = row / SIDE;
        model->topology.mass[i] = 5e5f;
        model->start.x[i] = tsr_vec((float)(i % SIDE), (float)(row % SIDE), (float)layer);
        model->start.v[i].x = i % 2 ? 1 : -1;
    }
    use_plain(t);
    t->device.backend = TSR_BACKEND_CPU;
    const tsr_snapshot *got = tsr_test_run(t, model, 0).last;
    if (got) TSR_EXPECT_NEAR(t, got->energies.kinetic, 2.5e5 * COUNT, 1e-7 * 2.5e5 * COUNT);
}

static void test_a_runaway_is_named_in_any_lane(tsr_test *t)
{
    for (int atom = 0; atom <= WIDEST; atom++) {
        tsr_model *model = make_gas(t, WIDEST + 1);
        model->start.v[atom].x = 2000;
        tsr_test_trace trace;
        use_plain(t);
        TSR_EXPECT(t, tsr_test_try_run(t, model, NULL, 2, &trace) == TSR_ERR_UNSTABLE);
        const tsr_error plain = t->err;
        while (use_next_set(t))
            TSR_EXPECT_FAILURE(t, tsr_test_try_run(t, model, NULL, 2, &trace), plain.message);
    }
}

/* Every atom is perturbed, and some lose their Lennard-Jones term. A soft core takes a cube root,
 * and so has the same bits in lanes only. */
static void test_perturbed_pairs(tsr_test *t)
{
    tsr_model *model = tsr_test_solution(t, TSR_DODECAHEDRON, 2);
    couple(model);
    tsr_test_add_state_b(t, model, 1);
    tsr_test_perturb_solute(model);
    model->settings.alchemy.soft_core.alpha = 0;
    for (int i = 0; i < model->topology.atom_count; i++)
        model->topology.charge_b[i] = 0.9f * model->topology.charge[i] + 1e-3f;
    expect_plain_run(t, model, 3);

    model->settings.alchemy.soft_core.alpha = 0.5;
    model->settings.alchemy.soft_core.coulomb = true;
    use_plain(t);
    t->device.backend = TSR_BACKEND_CPU;
    expect_same_runs(t, model, 3);
}

/* Each term has `count` items, one of which is far too stiff for 32 bits. Torsions differ in
 * length, and some carry a pair. */
static tsr_model *make_chain(tsr_test *t, int count)
{
    tsr_model *model = tsr_listed_random_chain(t);
    for (int i = 0; i < count; i++) {
        const double k = i == count / 2 ? 1e7 : 100;
        TSR_LISTED_ADD(model, TSR_BONDS, i, 1, 0.1, k);
        TSR_LISTED_ADD(model, TSR_G96_BONDS, i, 1, 0.01, k);
        TSR_LISTED_ADD(model, TSR_MORSE_BONDS, i, 1, 0.15, 400, 20); /* which is not common */
        TSR_LISTED_ADD(model, TSR_ANGLES, i, 1, 2, k);
        TSR_LISTED_ADD(model, TSR_G96_ANGLES, i, 1, 0.3, k);
        TSR_LISTED_ADD(model, TSR_RESTRICTED_ANGLES, i, 1, 2, k);
        TSR_LISTED_ADD(model, TSR_UREY_BRADLEYS, i, 1, 2, k, 0.25, 2e4);
        TSR_LISTED_ADD(model, TSR_PROPER_DIHEDRALS, i, 1, 1, k, i % 7);
        TSR_LISTED_ADD(model, TSR_IMPROPER_DIHEDRALS, i, 1, 1, k);
        TSR_LISTED_ADD(model, TSR_PAIRS, i, 2 + i % 3, 1e-5, 1e-10);
    }
    return model;
}

static void test_common_terms_with_any_remainder(tsr_test *t)
{
    for (int count = 1; count <= 2 * WIDEST + 1; count++) {
        const tsr_model *model = make_chain(t, count);
        use_plain(t);
        const tsr_listed_result want = tsr_listed_evaluate(t, model, TSR_WITH_ENERGY);
        while (use_next_set(t)) {
            const tsr_listed_result got = tsr_listed_evaluate(t, model, TSR_WITH_ENERGY);
            TSR_EXPECT(t, got.alarm == want.alarm && are_equal(got.f, want.f, TSR_LISTED_ATOMS));
            for (int i = 0; i < TSR_SUM_FORCE_COUNT; i++)
                TSR_EXPECT(t, got.sums[i] == want.sums[i]);
        }
    }
}

TSR_TESTS(TSR_TEST(test_each_integrator_moves_mixed_groups),
          TSR_TEST(test_riders_pass_on_their_forces), TSR_TEST(test_free_atoms_of_many_kinds),
          TSR_TEST(test_a_sum_outgrows_its_fine_integer),
          TSR_TEST(test_a_runaway_is_named_in_any_lane), TSR_TEST(test_perturbed_pairs),
          TSR_TEST(test_common_terms_with_any_remainder))
