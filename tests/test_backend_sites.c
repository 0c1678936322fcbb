/* Virtual sites: where they are, how fast they go, and that their forces are a gradient. */
#include "physics/box.h"
#include "support/runs.h"
#include "update/start.h"

/* Each molecule has four atoms and then a site. */
enum { ATOMS = 5, SITE = 4 };

static const struct recipe {
    tsr_site_form form;
    int parents;
    float weights[4];
    tsr_vec3 offset; /* from atom 0, for the arms below */
} recipes[] = {
    {TSR_SITE_LINEAR, 1, {1}, {0, 0, 0}},
    {TSR_SITE_LINEAR, 4, {0.1f, 0.2f, 0.3f, 0.4f}, {0.05f, 0.03f, 0.04f}},
    {TSR_SITE_ON_BOND, 2, {0, -0.07f}, {-0.07f, 0, 0}},
    {TSR_SITE_IN_PLANE, 3, {0, 0.75f, 0.05f}, {0.04f, 0.03f, 0}},
    {TSR_SITE_AT_ANGLE, 3, {0, -0.03f, 0.08f}, {-0.03f, 0.08f, 0}},
    {TSR_SITE_OUT_OF_PLANE, 3, {6, -0.3f, 0.2f}, {-0.01f, 0.02f, 0.06f}},
    {TSR_SITE_OVER_PLANE, 4, {0, 1.0f / 3, 1.0f / 3, 0.06f}, {0.0489898f, 0.0244949f, 0.0244949f}},
    {TSR_SITE_ALONG_NORMAL, 4, {0, 1, 1, 0.1f}, {0.0707107f, 0, 0.0707107f}},
};
static const tsr_vec3 arms[SITE] = {{0, 0, 0}, {0.1f, 0, 0}, {0.1f, 0.1f, 0}, {0, 0, 0.1f}};
enum { MOLECULES = sizeof recipes / sizeof *recipes, GRANDCHILD = MOLECULES * ATOMS };

static void add_site(tsr_test *t, tsr_model *model, int atom, const struct recipe *recipe,
                     const int *parents)
{
    tsr_test_add_site(t, model, atom, recipe->form, recipe->parents, parents, recipe->weights);
}

/* The molecules straddle a face of the box, and springs join their sites. One more site, listed
 * first, is built on two of those. */
static tsr_model *make_model(tsr_test *t, double jitter)
{
    tsr_vec3 box[3];
    tsr_test_box(TSR_DODECAHEDRON, 3, box);
    tsr_model *model = tsr_test_blank(t, GRANDCHILD + 1, box);
    add_site(t, model, GRANDCHILD, &recipes[2], (const int[]){4 * ATOMS + SITE, 5 * ATOMS + SITE});
    for (int m = 0; m < MOLECULES; m++) {
        const int first = m * ATOMS;
        for (int i = 0; i < SITE; i++) {
            const tsr_vec3 noise = tsr_vec((float)tsr_test_normal(t), (float)tsr_test_normal(t),
                                           (float)tsr_test_normal(t));
            const tsr_vec3 origin = tsr_vec(-0.05f, 0.3f * (float)m, 0.2f * (float)(m % 3));
            model->start.x[first + i] =
                tsr_add_scaled(tsr_add(origin, arms[i]), (float)jitter, noise);
            model->start.v[first + i] = tsr_vec(0.4f * noise.y, 0.4f * noise.z, 0.4f * noise.x);
        }
        add_site(t, model, first + SITE, &recipes[m],
                 (const int[]){first, first + 1, first + 2, first + 3});
        tsr_test_add(t, model, TSR_BONDS, (const int[]){first + SITE, m > 0 ? first - 1 : 1},
                     (tsr_parameters){{0.2, 1000}});
    }
    tsr_test_add(t, model, TSR_BONDS, (const int[]){GRANDCHILD, 2 * ATOMS},
                 (tsr_parameters){{0.2, 1000}});
    return model;
}

static tsr_vec3 separation(const tsr_state *state, tsr_vec3 from, tsr_vec3 to)
{
    return tsr_separation(tsr_make_box(state->box[0], state->box[1], state->box[2]), from, to);
}

/* `from`, with the atoms moved by `time` times their velocities, stretched along x, and with the
 * sites placed anew. */
static tsr_state displaced(tsr_test *t, const tsr_model *model, const tsr_state *from, float time,
                           float strain)
{
    tsr_model moved = *model;
    moved.start =
        (tsr_state){.x = TSR_NEW(&t->pool, tsr_vec3, model->topology.atom_count), .v = from->v};
    const tsr_vec3 stretch = tsr_vec(1 + strain, 1, 1);
    for (int i = 0; i < 3; i++) moved.start.box[i] = tsr_multiply(stretch, from->box[i]);
    for (int i = 0; i < model->topology.atom_count; i++)
        moved.start.x[i] = tsr_multiply(stretch, tsr_add_scaled(from->x[i], time, from->v[i]));
    tsr_groups groups;
    tsr_state placed;
    TSR_EXPECT_OK(t, tsr_groups_find(&moved, &t->pool, &groups, &t->err));
    TSR_EXPECT_OK(t,
                  tsr_prepare_start(&moved, &groups, NULL, &t->pool, &placed, &(int){0}, &t->err));
    return placed;
}

static double energy_at(tsr_test *t, const tsr_model *model, const tsr_state *from, float time,
                        float strain)
{
    const tsr_state state = displaced(t, model, from, time, strain);
    return tsr_test_reference(t, model, &state).terms[TSR_TERM_BOND];
}

static void test_each_form_is_where_geometry_puts_it(tsr_test *t)
{
    const tsr_model *model = make_model(t, 0);
    const tsr_state state = displaced(t, model, &model->start, 0, 0);
    for (int m = 0; m < MOLECULES; m++) {
        const tsr_vec3 *x = &state.x[(size_t)m * ATOMS];
        TSR_EXPECT_NEAR(t, tsr_norm1(tsr_sub(separation(&state, x[0], x[SITE]), recipes[m].offset)),
                        0, 2e-6);
    }
}

/* Central differences over 0.001 nm are good to about 1e-3, between curvature and rounding. */
static void test_sites_follow_their_parents_and_pass_on_the_gradient(tsr_test *t)
{
    tsr_model *model = make_model(t, 0.015);
    const tsr_snapshot *last = tsr_test_forces_at(t, model, 7);
    if (!last) return;
    const tsr_state *state = &last->state;
    const float h = 0.002f;
    const tsr_state here = displaced(t, model, state, 0, 0);
    const tsr_state before = displaced(t, model, state, -h, 0),
                    after = displaced(t, model, state, h, 0);
    for (int s = 0; s < model->topology.sites.count; s++) {
        const int atom = model->topology.sites.atom[s];
        const tsr_vec3 v = tsr_scale(0.5f / h, separation(state, before.x[atom], after.x[atom]));
        TSR_EXPECT_NEAR(t, tsr_norm1(separation(state, here.x[atom], state->x[atom])), 0, 3e-6);
        TSR_EXPECT_NEAR(t, tsr_norm1(tsr_sub(v, state->v[atom])), 0, 5e-3);
        TSR_EXPECT(t, tsr_norm1(last->f[atom]) == 0);
    }
    /* One molecule at a time, so that errors cannot cancel. */
    for (int first = 0; first < GRANDCHILD; first += ATOMS) {
        tsr_state one = *state;
        double power = 0;
        one.v = TSR_NEW(&t->pool, tsr_vec3, GRANDCHILD + 1);
        for (int i = first; i < first + SITE; i++)
            power += tsr_dot(last->f[i], one.v[i] = state->v[i]);
        TSR_EXPECT_NEAR(
            t, (energy_at(t, model, &one, -h, 0) - energy_at(t, model, &one, h, 0)) / (2 * h),
            power, 0.5);
    }
    const double slope =
        (energy_at(t, model, state, 0, h) - energy_at(t, model, state, 0, -h)) / (2 * h);
    TSR_EXPECT_NEAR(t, last->energies.virial[0][0], 0.5 * slope, 0.05);
}

/* The move spreads a rider's force itself, unless forces are written. Both ways must agree. */
static void test_a_rider_moves_its_group_as_any_site_would(tsr_test *t)
{
    tsr_model *model = make_model(t, 0);
    for (int i = 1; i < SITE; i++)
        tsr_test_add(t, model, TSR_CONSTRAINTS, (const int[]){ATOMS, ATOMS + i},
                     (tsr_parameters){{sqrtf(tsr_norm2(arms[i]))}});
    tsr_groups groups;
    TSR_EXPECT_OK(t, tsr_groups_find(model, &t->pool, &groups, &t->err));
    TSR_EXPECT(t, groups.sites.start[1] == 2);
    const tsr_snapshot *riding = tsr_test_run(t, model, 20).last;
    model->settings.output.f_interval = 1;
    const tsr_snapshot *spread = tsr_test_run(t, model, 20).last;
    if (!riding || !spread) return;
    const tsr_state placed = displaced(t, model, &riding->state, 0, 0);
    for (int i = 0; i < model->topology.atom_count; i++) {
        TSR_EXPECT_NEAR(t, tsr_norm1(tsr_sub(riding->state.v[i], spread->state.v[i])), 0, 1e-3);
        TSR_EXPECT_NEAR(t, tsr_norm1(separation(&placed, riding->state.x[i], placed.x[i])), 0,
                        3e-6);
    }
}

static void test_parents_in_a_line_are_refused(tsr_test *t)
{
    tsr_model *model = make_model(t, 0);
    tsr_vec3 *x = &model->start.x[(size_t)4 * ATOMS];
    x[2] = tsr_vec(0.25f, x[0].y, x[0].z);
    x[1].x = 0.125f;
    x[0].x = 0;
    tsr_test_trace trace;
    TSR_EXPECT_FAILURE(t, tsr_test_try_run(t, model, NULL, 1, &trace), "atom 25 has no position");
}

TSR_TESTS(TSR_TEST(test_each_form_is_where_geometry_puts_it),
          TSR_TEST(test_sites_follow_their_parents_and_pass_on_the_gradient),
          TSR_TEST(test_a_rider_moves_its_group_as_any_site_would),
          TSR_TEST(test_parents_in_a_line_are_refused))
