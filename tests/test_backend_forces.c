/* The whole engine's forces, energies and virial, against the reference and against laws. */
#include "physics/constants.h"
#include "support/runs.h"

/* Single precision rounds a coordinate by 1e-7 nm, which changes the force of a bond by 0.03 of a
 * typical 500 kJ/mol/nm. The mesh is fine enough to add less. */
#define FORCE_ERROR 1e-4

static void drop_constraints(tsr_model *model)
{
    model->topology.lists[TSR_CONSTRAINTS].count = model->topology.lists[TSR_SETTLES].count = 0;
    model->settings.dt = 1e-4;
}

/* Rounding grows with what is summed: the self energy alone is -100 kJ/mol for each atom. */
static void expect_energies(tsr_test *t, const tsr_energies *got, const tsr_reference *want,
                            int atom_count)
{
    for (int term = 0; term < TSR_TERM_COUNT; term++) {
        const bool is_coulomb = term == TSR_TERM_COULOMB || term == TSR_TERM_COULOMB_MESH;
        const double scale = fabs(want->terms[term]) + (is_coulomb ? 10 * atom_count : 100);
        tsr_test_check(t, fabs(got->terms[term] - want->terms[term]) <= 1e-5 * scale, __FILE__,
                       __LINE__, "term %d is %.9g, not %.9g", term, got->terms[term],
                       want->terms[term]);
    }
    TSR_EXPECT_NEAR(t, got->potential, want->potential, 2e-4 * atom_count);
}

/* Rounding is as for the terms that the groups divide. */
static void expect_groups(tsr_test *t, const tsr_topology *top, const double *got,
                          const double *want)
{
    if (!TSR_EXPECT(t, !got == !want) || !got || !want) return;
    for (int n = 0; n < tsr_group_energy_count(top->energy_groups.count); n++) {
        const bool is_coulomb = n % TSR_GROUP_TERM_COUNT == TSR_GROUP_COULOMB;
        TSR_EXPECT_NEAR(t, got[n], want[n],
                        1e-5 * (fabs(want[n]) + (is_coulomb ? 10 * top->atom_count : 100)));
    }
}

/* In the first twelve, each Coulomb form meets each modifier. The rest have LJ-PME. The other
 * choices turn at other rates. */
enum { FLAVOURS = 15 };
static tsr_model *make_flavour(tsr_test *t, int n)
{
    tsr_model *model = tsr_test_solution(t, n / 4 % 3, 1.8);
    tsr_settings *s = &model->settings;
    tsr_test_set_cutoff(model, 0.7);
    tsr_test_set_mesh(model, 0.05, 8);
    tsr_test_set_rule(model, (n + n / 3) % 3);
    tsr_test_scale_restraints(t, model, n / 2 % 3);
    s->potential.coulomb = n % 3;
    s->potential.lj_modifier = n < 12 ? n % 4 : n > 12;
    s->potential.lj_mesh = n < 12 ? TSR_NO_LJ_MESH : TSR_LJ_MESH_GEOMETRIC + n % 2;
    s->potential.lj_ewald_rtol = 1e-3;
    if (n % 4 == 2) tsr_test_set_energy_groups(t, model, 3);
    s->potential.coulomb_modifier = n % 5 ? TSR_MODIFIER_SHIFT : TSR_MODIFIER_NONE;
    s->potential.epsilon_r = n % 7 == 1 ? 2.5 : 1;
    s->potential.epsilon_rf = n % 2 ? 0 : 40;
    if (n >= 7) s->potential.lj_cutoff = 0.62;
    s->dispersion = (tsr_dispersion_settings){n > 0, n > 2, n > 5};
    if (n % 2) model->topology.charge[0] += 1;
    tsr_test_avoid_ties(t, model);
    return model;
}

/* The reference knows no constraints, so its virial can be had only without them. OpenCL on a CPU
 * takes a few flavours, in which each Coulomb form and each modifier occurs. */
static void test_each_flavour_matches_the_reference(tsr_test *t)
{
    const tsr_device_info device = tsr_test_describe_device(t);
    for (int n = 0; n < FLAVOURS; n++) {
        if (tsr_test_compiles_slowly(&device) && n != 1 && n != 3 && n != 8 && n != 14) continue;
        t->device.switches.legacy_kernel = device.runs_blocks && n % 5 == 3;
        t->device.switches.tabulated_ewald = n == 5 || n == 8;
        tsr_model *model = make_flavour(t, n);
        const int count = model->topology.atom_count, failures = t->failures;
        const bool is_rigid = n / 3 == 2;
        if (!is_rigid) drop_constraints(model);
        const tsr_snapshot *got = tsr_test_forces_at(t, model, 0);
        if (!got) return;
        const tsr_reference want = tsr_test_reference(t, model, &model->start);
        tsr_test_expect_forces(t, got->f, &want, count, FORCE_ERROR);
        expect_energies(t, &got->energies, &want, count);
        expect_groups(t, &model->topology, got->energies.groups, want.groups);
        for (int i = 0; i < 9 && !is_rigid; i++)
            TSR_EXPECT_NEAR(t, got->energies.virial[i / 3][i % 3], want.virial[i / 3][i % 3], 0.1);
        tsr_test_check(t, t->failures == failures, __FILE__, __LINE__, "in flavour %d", n);
    }
}

/* Steps without energies run other kernels, on a list that has been rebuilt, pruned and aged, in a
 * box that has changed. A pair that such a list misses is at the cut-off, and has next to no force.
 */
static void test_forces_stay_right_during_a_run(tsr_test *t)
{
    tsr_model *model = tsr_test_solution(t, TSR_DODECAHEDRON, 2.2);
    tsr_test_set_cutoff(model, 0.8);
    tsr_test_set_mesh(model, 0.06, 8);
    model->settings.potential.lj_modifier = TSR_MODIFIER_FORCE_SWITCH;
    model->settings.barostat.kind = TSR_C_RESCALE;
    model->settings.output.f_interval = model->settings.output.x_interval = 27;
    const tsr_test_trace trace = tsr_test_run(t, model, 55);
    if (!trace.last || !TSR_EXPECT(t, trace.count == 4)) return;
    for (int i = 1; i <= 2; i++) {
        const tsr_reference want = tsr_test_reference(t, model, &trace.frames[i].state);
        tsr_test_expect_forces(t, trace.frames[i].f, &want, model->topology.atom_count,
                               3 * FORCE_ERROR);
    }
}

/* Along the force itself, the energy changes by some 100 kJ/mol and is good to 0.01. The mesh is a
 * usual one, whose forces are the exact gradient of its own energy. */
static void test_force_is_minus_the_gradient(tsr_test *t)
{
    tsr_model *model = tsr_test_solution(t, TSR_OCTAHEDRON, 1.8);
    drop_constraints(model);
    const tsr_snapshot *centre = tsr_test_forces_at(t, model, 0);
    if (!centre) return;
    double mismatch = 0, work = 0;
    for (int sign = -1; sign <= 1; sign += 2) {
        for (int i = 0; i < model->topology.atom_count; i++) {
            const tsr_vec3 x = centre->state.x[i], f = centre->f[i];
            model->start.x[i] = tsr_add_scaled(x, (float)sign * 4e-7f, f);
            work += (float)sign * tsr_dot(f, tsr_sub(model->start.x[i], x));
        }
        const tsr_snapshot *moved = tsr_test_forces_at(t, model, 0);
        if (!moved) return;
        mismatch += sign * moved->energies.potential;
    }
    TSR_EXPECT(t, work > 10);
    TSR_EXPECT_NEAR(t, -mismatch / work, 1, 1e-3);
}

/* An ewald-rtol of 1e-6 sets the error. A Coulomb energy E has a virial of trace -E / 2. */
static void test_rock_salt_has_its_madelung_constant(tsr_test *t)
{
    tsr_model *model = tsr_test_rock_salt(t, 8, 0.25);
    model->settings.potential.ewald_rtol = 1e-6;
    tsr_test_set_mesh(model, 0.05, 8);
    const tsr_snapshot *got = tsr_test_forces_at(t, model, 0);
    if (!got) return;
    const double unit = -512 * TSR_COULOMB_CONSTANT / (2 * 0.25);
    TSR_EXPECT_NEAR(t, got->energies.potential / unit, 1.747564595, 1e-5);
    for (int d = 0; d < 3; d++)
        TSR_EXPECT_NEAR(t, -6 * got->energies.virial[d][d] / unit, 1.747564595, 2e-4);
    for (int i = 0; i < 512; i++) TSR_EXPECT_NEAR(t, tsr_norm1(got->f[i]), 0, 0.05);
}

/* Pairs of atoms whose forces run from 1e2 to 1e10 kJ/mol/nm, and a spring of 1e7. A force goes as
 * r^-13, so it has 13 times the relative rounding of its distance. */
static void test_huge_forces_are_summed_right(tsr_test *t)
{
    enum { PAIRS = 8 };
    tsr_vec3 box[3];
    tsr_test_box(TSR_CUBE, 4, box);
    tsr_model *model = tsr_test_blank(t, 2 * PAIRS + 2, box);
    model->settings.potential.coulomb = TSR_COULOMB_CUTOFF;
    model->settings.dt = 1e-7;
    for (int i = 0; i < 2 * PAIRS; i++) {
        const int pair = i / 2;
        const tsr_vec3 corner = {(float)(pair & 1), (float)(pair >> 1 & 1), (float)(pair >> 2)};
        const float gap = (float)(i % 2) * 0.3f * powf(0.82f, (float)pair);
        model->start.x[i] = tsr_add_scaled(tsr_scale(2, corner), gap, tsr_vec(0.6f, 0.48f, 0.64f));
        model->topology.lj_type[i] = TSR_TEST_OXYGEN;
    }
    const int spring[2] = {2 * PAIRS, 2 * PAIRS + 1};
    model->start.x[spring[0]] = tsr_vec(1, 1, 1);
    model->start.x[spring[1]] = tsr_vec(1, 1.5f, 1.25f);
    tsr_test_add(t, model, TSR_BONDS, spring, (tsr_parameters){{0.1, 2e7}});

    const tsr_snapshot *got = tsr_test_forces_at(t, model, 0);
    if (!got) return;
    const tsr_reference want = tsr_test_reference(t, model, &model->start);
    for (int i = 0; i < model->topology.atom_count; i++)
        TSR_EXPECT_NEAR(t, got->f[i].y / want.f[i][1], 1, 1e-4);
    TSR_EXPECT_NEAR(t, got->energies.potential / want.potential, 1, 1e-4);
    TSR_EXPECT_NEAR(t, got->energies.virial[0][1] / want.virial[0][1], 1, 1e-4);
}

/* Many moderate forces on one atom can leave the range of a 32-bit sum, though none does alone. */
static void test_many_springs_on_one_atom_are_summed_right(tsr_test *t)
{
    static const int spring_counts[] = {12, 25, 38, 50};
    for (int n = 0; n < 4; n++) {
        tsr_vec3 box[3];
        tsr_test_box(TSR_CUBE, 3, box);
        const int springs = spring_counts[n];
        tsr_model *model = tsr_test_blank(t, springs + 1, box);
        model->settings.potential.coulomb = TSR_COULOMB_CUTOFF;
        model->settings.output.f_interval = 1;
        for (int i = 1; i <= springs; i++) {
            model->start.x[i] = tsr_vec(0.6f, 0.001f * (float)i, 0);
            tsr_test_add(t, model, TSR_BONDS, (const int[]){0, i}, (tsr_parameters){{0.1, 1e4}});
        }
        const tsr_snapshot *got = tsr_test_forces_at(t, model, 0);
        if (got) TSR_EXPECT_NEAR(t, got->f[0].x / (5000.0 * springs), 1, 0.01);
    }
}

TSR_TESTS(TSR_TEST(test_each_flavour_matches_the_reference),
          TSR_TEST(test_forces_stay_right_during_a_run), TSR_TEST(test_force_is_minus_the_gradient),
          TSR_TEST(test_rock_salt_has_its_madelung_constant),
          TSR_TEST(test_huge_forces_are_summed_right),
          TSR_TEST(test_many_springs_on_one_atom_are_summed_right))
