/* Every flavour of the pair kernels against the reference: electrostatics by Lennard-Jones by the
 * source of its parameters by outputs, and on a GPU by kernel, with and without pruning.
 *
 * A GPU compiles hundreds of kernels for this, so each form of electrostatics is a test of its own,
 * to be run side by side. OpenCL on a CPU takes seconds for each, and runs one case of each form,
 * chosen so that every value of every axis occurs. */
#include "support/pair_checks.h"
#include "support/systems.h"

static const double OUTER_BUFFER = 0.1, INNER_BUFFER = 0.02; /* nm */

static const struct {
    tsr_modifier modifier;
    tsr_lj_mesh mesh;
} lj_forms[] = {
    {TSR_MODIFIER_NONE, TSR_NO_LJ_MESH},
    {TSR_MODIFIER_FORCE_SWITCH, TSR_NO_LJ_MESH},
    {TSR_MODIFIER_SHIFT, TSR_NO_LJ_MESH},
    {TSR_MODIFIER_POTENTIAL_SWITCH, TSR_NO_LJ_MESH},
    {TSR_MODIFIER_SHIFT, TSR_LJ_MESH_GEOMETRIC},
    {TSR_MODIFIER_SHIFT, TSR_LJ_MESH_LORENTZ_BERTHELOT},
};
enum { LJ_FORMS = sizeof lj_forms / sizeof *lj_forms, SOURCES = 3, CASES = LJ_FORMS * SOURCES };

typedef struct electrostatics {
    tsr_coulomb_form form;
    double ewald_rtol;
    bool tabulated, shorter_lj_cutoff;
} electrostatics;

/* Atoms n and count - 1 - n exclude each other too, unless they are in one molecule. Such pairs lie
 * at any distance: inside both cut-offs, between them, in the buffer and beyond. */
static void add_far_exclusions(tsr_test *t, tsr_topology *top)
{
    const int count = top->atom_count;
    int *start = TSR_NEW(&t->pool, int, count + 1);
    int *excluded = TSR_NEW(&t->pool, int, top->exclusion_start[count] + count);
    for (int i = 0, end = 0; i < count; start[++i] = end) {
        bool is_new = count - 1 - i != i;
        for (int k = top->exclusion_start[i]; k < top->exclusion_start[i + 1]; k++) {
            excluded[end++] = top->excluded[k];
            is_new &= top->excluded[k] != count - 1 - i;
        }
        if (is_new) excluded[end++] = count - 1 - i;
    }
    top->exclusion_start = start;
    top->excluded = excluded;
}

/* Every other water has a small oxygen, so that the combination rules differ plainly. */
static tsr_model *make_model(tsr_test *t, electrostatics coulomb)
{
    tsr_model *model = tsr_test_solution(t, TSR_DODECAHEDRON, 2.0);
    tsr_topology *top = &model->topology;
    for (int i = TSR_TEST_SOLUTE_ATOMS; i < top->atom_count; i += 6)
        top->lj_type[i] = TSR_TEST_HYDROGEN;
    add_far_exclusions(t, top);
    const int ghost = TSR_TEST_SOLUTE_ATOMS + 4; /* has no interaction, and lies on another atom */
    top->charge[ghost] = 0;
    model->start.x[ghost] = model->start.x[ghost + 2];
    const double cutoff = tsr_test_clear_radius(t, model, &model->start, 0.8);
    model->settings.potential = (tsr_potential){
        .coulomb = coulomb.form,
        .coulomb_modifier = TSR_MODIFIER_SHIFT,
        .coulomb_cutoff = cutoff,
        .epsilon_r = 1,
        .ewald_rtol = coulomb.ewald_rtol,
        .lj_modifier = TSR_MODIFIER_SHIFT,
        .lj_switch = 0.5,
        .lj_cutoff = coulomb.shorter_lj_cutoff ? tsr_test_clear_radius(t, model, &model->start, 0.7)
                                               : cutoff,
        .lj_ewald_rtol = 1e-3};
    t->device.switches.tabulated_ewald = coulomb.tabulated;
    return model;
}

/* What needs no kernel of its own turns with `turn`. */
static void set_case(tsr_test *t, tsr_model *model, int n, int turn)
{
    tsr_potential *potential = &model->settings.potential;
    tsr_test_set_rule(model, (tsr_test_rule)(n / LJ_FORMS));
    potential->lj_mesh = lj_forms[n % LJ_FORMS].mesh;
    potential->lj_modifier = lj_forms[n % LJ_FORMS].modifier;
    if (potential->lj_mesh != TSR_NO_LJ_MESH && turn % 7 < 2)
        potential->lj_modifier = TSR_MODIFIER_NONE;
    potential->coulomb_modifier = turn % 4 == 3 ? TSR_MODIFIER_NONE : TSR_MODIFIER_SHIFT;
    potential->epsilon_r = turn % 5 == 1 ? 2 : 1;
    potential->epsilon_rf = turn % 5 < 2 ? 60 : 0;
    tsr_test_set_energy_groups(t, model, turn % 4 < 2 ? 3 : 1);
}

static void check(tsr_test *t, tsr_model *model, bool legacy, double outer_buffer,
                  tsr_outputs least_outputs)
{
    t->device.switches.legacy_kernel = legacy;
    tsr_pair_rig rig;
    if (!tsr_rig_open(t, model, outer_buffer, fmin(outer_buffer, INNER_BUFFER),
                      TSR_NARROW_FORCE_LIMIT, &rig))
        return;
    tsr_rig_expect_reference(&rig, &model->start, least_outputs);
    tsr_rig_close(&rig);
}

/* `row` numbers the forms of electrostatics. */
static void check_cases(tsr_test *t, int row, electrostatics coulomb)
{
    const tsr_device_info device = tsr_test_describe_device(t);
    tsr_model *model = make_model(t, coulomb);
    if (tsr_test_compiles_slowly(&device)) {
        set_case(t, model, row % LJ_FORMS + LJ_FORMS * (row % SOURCES), row);
        const bool legacy = row == 1 || row == 4;
        check(t, model, legacy, OUTER_BUFFER, row == 0 ? TSR_FORCES_ONLY : TSR_WITH_ENERGY);
        return;
    }
    for (int n = 0; n < CASES; n++) {
        set_case(t, model, n, n + row);
        for (int legacy = 0; legacy <= device.runs_blocks; legacy++) {
            check(t, model, legacy, OUTER_BUFFER, TSR_FORCES_ONLY);
            if (!tsr_test_check(t, !t->failures, __FILE__, __LINE__,
                                "with form %d of Lennard-Jones, rule %d, %s kernel", n % LJ_FORMS,
                                n / LJ_FORMS, legacy ? "legacy" : "default"))
                return;
        }
    }
}

static void test_cutoff(tsr_test *t)
{
    check_cases(t, 0, (electrostatics){.form = TSR_COULOMB_CUTOFF});
}

static void test_reaction_field(tsr_test *t)
{
    check_cases(t, 1, (electrostatics){.form = TSR_COULOMB_REACTION_FIELD});
}

static void test_analytical_ewald(tsr_test *t)
{
    check_cases(t, 2, (electrostatics){TSR_COULOMB_EWALD, 1e-5, .tabulated = false});
}

static void test_tabulated_ewald(tsr_test *t)
{
    check_cases(t, 3, (electrostatics){TSR_COULOMB_EWALD, 1e-5, .tabulated = true});
}

static void test_tabulated_ewald_with_two_cutoffs(tsr_test *t)
{
    check_cases(
        t, 4,
        (electrostatics){TSR_COULOMB_EWALD, 1e-5, .tabulated = true, .shorter_lj_cutoff = true});
}

static void test_analytical_ewald_with_two_cutoffs(tsr_test *t)
{
    check_cases(t, 5, (electrostatics){TSR_COULOMB_EWALD, 1e-5, .shorter_lj_cutoff = true});
}

/* The tolerances set the degrees of the polynomials. The host has separate code for some degrees,
 * and runs every case. A GPU takes the degree as a number, and runs one case at either extreme. */
static void test_every_degree(tsr_test *t)
{
    static const double tolerances[][2] = {{1e-8, 1e-5}, {1e-2, 1e-2}, {3e-3, 1e-3}, {1e-3, 1e-4}};
    const tsr_device_info device = tsr_test_describe_device(t);
    const bool on_host = !device.runs_blocks;
    const int rows = on_host ? 4 : 2 - tsr_test_compiles_slowly(&device);
    for (int row = 0; row < rows; row++) {
        tsr_model *model = make_model(t, (electrostatics){TSR_COULOMB_EWALD, tolerances[row][0],
                                                          .shorter_lj_cutoff = row % 2});
        model->settings.potential.lj_ewald_rtol = tolerances[row][1];
        for (int n = on_host ? 0 : CASES - 1; n < CASES; n++) {
            set_case(t, model, n, n + row);
            check(t, model, false, OUTER_BUFFER, on_host ? TSR_FORCES_ONLY : TSR_WITH_ENERGY);
            if (!tsr_test_check(t, !t->failures, __FILE__, __LINE__, "in row %d, case %d", row, n))
                return;
        }
    }
}

/* From clusters that are nearly all of one group, to the most groups there can be. The lists of the
 * second are used once, so the legacy kernel does not prune. */
static void test_energy_groups(tsr_test *t)
{
    tsr_model *model = make_model(t, (electrostatics){.form = TSR_COULOMB_REACTION_FIELD});
    set_case(t, model, 1 + LJ_FORMS, 1); /* its kernels are in the cache by now */
    for (int legacy = tsr_test_describe_device(t).runs_blocks; legacy >= 0; legacy--) {
        tsr_test_set_energy_groups(t, model, 3); /* the middle one stays empty */
        for (int i = 0; i < model->topology.atom_count; i++)
            model->topology.energy_groups.of_atom[i] = i < TSR_TEST_SOLUTE_ATOMS ? 2 : 0;
        check(t, model, legacy, OUTER_BUFFER, TSR_WITH_ENERGY);
        tsr_test_set_energy_groups(t, model, TSR_MAX_ENERGY_GROUPS);
        check(t, model, legacy, 0, TSR_WITH_ENERGY);
    }
}

/* A CPU lists the atoms by the terms that they share with a cluster. In one slab of the box every
 * kind of atom is mixed; the others lack all charges, or all Lennard-Jones. */
static void test_atoms_may_lack_either_term(tsr_test *t)
{
    if (tsr_test_describe_device(t).runs_blocks) return;
    tsr_model *model = make_model(t, (electrostatics){TSR_COULOMB_EWALD, .ewald_rtol = 1e-5});
    tsr_topology *top = &model->topology;
    for (int i = TSR_TEST_SOLUTE_ATOMS; i < top->atom_count; i++) {
        const double x = model->start.x[i].x / model->start.box[0].x;
        const int slab = (int)(3 * (x - floor(x)));
        if (slab == 1 || (slab == 0 && i % 5 < 2)) top->charge[i] = 0;
        if (slab == 2) top->lj_type[i] = top->lj_type[TSR_TEST_SOLUTE_ATOMS + 1];
    }
    for (int n = 0; n < CASES && !t->failures; n++) {
        set_case(t, model, n, n);
        check(t, model, false, OUTER_BUFFER, TSR_FORCES_ONLY);
    }
}

/* A CPU copies a small table for each cluster, and reads a large one in place. Each type is one of
 * the usual ones, at a strength that follows no rule. */
static void test_a_table_may_have_many_types(tsr_test *t)
{
    if (tsr_test_describe_device(t).runs_blocks) return;
    static const int variant_counts[] = {9, 140};
    for (int v = 0; v < 2; v++) {
        tsr_model *model = make_model(t, (electrostatics){.form = TSR_COULOMB_REACTION_FIELD});
        tsr_topology *top = &model->topology;
        const int usual = TSR_TEST_TYPE_COUNT, types = usual * variant_counts[v];
        tsr_lj_pair *table = TSR_NEW(&t->pool, tsr_lj_pair, types * types);
        for (int i = 0; i < types; i++)
            for (int j = 0; j < types; j++) {
                const tsr_lj_pair pair = top->lj_table[i % usual * usual + j % usual];
                const double strength = 1 + 0.5 * sin(i * j);
                table[i * types + j] = (tsr_lj_pair){strength * pair.c6, strength * pair.c12};
            }
        top->lj_table = table;
        top->lj_type_count = types;
        for (int i = 0; i < top->atom_count; i++) {
            top->lj_type[i] += usual * (i / 3 % variant_counts[v]);
            if (i % 4 == 0) top->charge[i] = 0;
        }
        check(t, model, false, OUTER_BUFFER, TSR_FORCES_ONLY);
    }
}

TSR_TESTS(TSR_TEST(test_cutoff), TSR_TEST(test_reaction_field), TSR_TEST(test_analytical_ewald),
          TSR_TEST(test_tabulated_ewald), TSR_TEST(test_tabulated_ewald_with_two_cutoffs),
          TSR_TEST(test_analytical_ewald_with_two_cutoffs), TSR_TEST(test_every_degree),
          TSR_TEST(test_energy_groups), TSR_TEST(test_atoms_may_lack_either_term),
          TSR_TEST(test_a_table_may_have_many_types))
