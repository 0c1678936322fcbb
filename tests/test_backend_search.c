/* The pair list misses no pair that an all-pairs search finds, and holds none twice.
 *
 * Every atom has the same charge, and the potential is cut off without a shift. A wrong pair then
 * changes two forces by at least the force at the cut-off. Rounding is worst in the clump, where
 * coordinates of 30 nm bring it to an eighth of that. */
#include "physics/box.h"
#include "physics/constants.h"
#include "support/pulling.h"
#include "support/runs.h"

#define CHARGE 0.125f

static void make_each_pair_count(tsr_model *model, double cutoff)
{
    for (int i = 0; i < model->topology.atom_count; i++) {
        model->topology.charge[i] = CHARGE;
        model->topology.lj_type[i] = TSR_TEST_WATER_HYDROGEN;
    }
    model->settings.potential.coulomb = TSR_COULOMB_CUTOFF;
    model->settings.potential.coulomb_modifier = TSR_MODIFIER_NONE;
    tsr_test_set_cutoff(model, cutoff);
}

static void expect_every_pair(tsr_test *t, tsr_model *model, int step)
{
    const tsr_snapshot *got = tsr_test_forces_at(t, model, step);
    if (!got) return;
    const tsr_reference want = tsr_test_reference(t, model, &got->state);
    const double cutoff = model->settings.potential.coulomb_cutoff;
    const double least_force = TSR_COULOMB_CONSTANT * CHARGE * CHARGE / (cutoff * cutoff);
    for (int i = 0; i < model->topology.atom_count; i++) {
        const tsr_vec3 f = {(float)want.f[i][0], (float)want.f[i][1], (float)want.f[i][2]};
        TSR_EXPECT_NEAR(t, tsr_norm1(tsr_sub(got->f[i], f)), 0, 0.5 * least_force);
    }
    TSR_EXPECT_NEAR(t, got->energies.potential, want.potential, 1e-5 * want.potential + 1e-3);
}

static tsr_vec3 random_vector(tsr_test *t, double reach)
{
    const float x = (float)tsr_test_uniform(t, -reach, reach);
    const float y = (float)tsr_test_uniform(t, -reach, reach);
    return tsr_vec(x, y, (float)tsr_test_uniform(t, -reach, reach));
}

/* Each atom also jumps to an image of its own, which breaks the molecules. */
static void shift_at_random(tsr_test *t, tsr_model *model)
{
    const tsr_box box = tsr_make_box(model->start.box[0], model->start.box[1], model->start.box[2]);
    const tsr_vec3 shift = random_vector(t, 1.5);
    for (int i = 0; i < model->topology.atom_count; i++) {
        const tsr_vec3 jump = tsr_nearest_lattice_vector(box, random_vector(t, 2));
        model->start.x[i] = tsr_add(model->start.x[i], tsr_add(shift, jump));
    }
}

static void test_shifted_boxes_of_each_shape(tsr_test *t)
{
    for (int trial = 0; trial < 4 * TSR_SHAPE_COUNT; trial++) {
        const double edge = tsr_test_uniform(t, 1.8, 2.4);
        tsr_model *model = tsr_test_water(t, trial % TSR_SHAPE_COUNT, edge);
        if (trial % 2) model = tsr_test_scatter(t, 300 + trial, model->start.box, 0.1);
        make_each_pair_count(model, tsr_test_uniform(t, 0.25, 0.45) * edge);
        shift_at_random(t, model);
        tsr_test_avoid_ties(t, model);
        expect_every_pair(t, model, 0);
    }
}

/* A cluster then spans the box, and meets several images of another, and of itself. */
static void test_a_few_atoms_in_a_skewed_box_just_over_twice_the_cutoff(tsr_test *t)
{
    for (int trial = 0; trial < 24; trial++) {
        const tsr_vec3 sides = tsr_add(tsr_vec(2, 2, 2), random_vector(t, 0.4));
        tsr_vec3 skew = random_vector(t, 0.5);
        if (trial % 2)
            skew =
                tsr_vec(copysignf(0.5f, skew.x), copysignf(0.5f, skew.y), copysignf(0.5f, skew.z));
        const tsr_vec3 box[3] = {{sides.x, 0, 0},
                                 {skew.x * sides.x, sides.y, 0},
                                 {skew.y * sides.x, skew.z * sides.y, sides.z}};
        tsr_model *model = tsr_test_scatter(t, 1 + trial * trial / 12 + trial, box, 0.1);
        make_each_pair_count(model,
                             0.995 * tsr_box_longest_cutoff(tsr_make_box(box[0], box[1], box[2])));
        shift_at_random(t, model);
        tsr_test_avoid_ties(t, model);
        expect_every_pair(t, model, 0);
    }
}

/* `sites` cubed atoms on a rough lattice around a corner of a box of 30 nm. */
static tsr_model *make_clump(tsr_test *t, int sites, double spacing)
{
    tsr_vec3 box[3];
    tsr_test_box(TSR_CUBE, 30, box);
    const tsr_vec3 *lattice = tsr_test_rock_salt(t, sites, spacing)->start.x;
    tsr_model *model = tsr_test_blank(t, sites * sites * sites, box);
    const tsr_vec3 centre = tsr_scale(0.5f, lattice[model->topology.atom_count - 1]);
    for (int i = 0; i < model->topology.atom_count; i++)
        model->start.x[i] = tsr_add(tsr_sub(lattice[i], centre), random_vector(t, 0.2 * spacing));
    return model;
}

/* The mean density promises no neighbours, but every pair is within the cut-off. */
static void test_a_dense_clump_in_a_huge_box(tsr_test *t)
{
    tsr_model *model = make_clump(t, 12, 0.08);
    make_each_pair_count(model, 1.7);
    expect_every_pair(t, model, 0);
}

/* A cluster of a thin vapour is hundreds of nm long. Its distance test must still find the pairs
 * that lie just inside a list without a buffer, here across the box's faces along x. */
static void test_pairs_at_the_edge_of_the_list_in_a_tall_box(tsr_test *t)
{
    enum { PAIRS = 32 };
    const float side = 3, height = 4000, cutoff = 0.9f, distance = 0.999f * cutoff;
    const tsr_vec3 box[3] = {{side, 0, 0}, {0, side, 0}, {0, 0, height}};
    tsr_model *model = tsr_test_blank(t, 2 * PAIRS, box);
    for (int n = 0; n < PAIRS; n++) {
        const float z = (float)tsr_test_uniform(t, n + 0.1, n + 0.9) * height / PAIRS;
        model->start.x[2 * n] = tsr_vec(0.5f * distance, 1, z);
        model->start.x[2 * n + 1] = tsr_vec(side - 0.5f * distance, 1, z);
    }
    make_each_pair_count(model, cutoff);
    model->settings.list.interval = 1;
    expect_every_pair(t, model, 0);
}

enum { STEPS = 20 };

/* Heavy atoms fly inwards, so the buffers overflow while later steps are already queued. */
static tsr_model *make_implosion(tsr_test *t, int search_interval)
{
    tsr_model *model = make_clump(t, 12, 1.6);
    make_each_pair_count(model, 1.7);
    model->settings.list.interval = search_interval;
    for (int i = 0; i < model->topology.atom_count; i++) {
        model->topology.mass[i] = 1e4f;
        model->start.v[i] =
            tsr_scale((float)(-0.95 / (STEPS * model->settings.dt)), model->start.x[i]);
    }
    return model;
}

static void test_an_overflow_loses_no_reading_of_pulling(tsr_test *t)
{
    enum { SLOWER = 8, SLOW_STEPS = SLOWER * STEPS, INTERVAL = 4 }; /* so that a list lasts */
    tsr_model *model = make_implosion(t, INTERVAL);
    model->settings.dt /= SLOWER;
    model->settings.list.drift_tolerance = -1;
    const int from = tsr_test_add_pull_group(t, model, 0, 1),
              to = tsr_test_add_pull_group(t, model, 1, 1);
    tsr_test_add_pull(t, model, (tsr_pull_coordinate){.groups = {from, to}});
    model->settings.pull.intervals[TSR_PULL_X] = 1;
    model->settings.output.x_interval = INTERVAL;
    const tsr_test_trace trace = tsr_test_run(t, model, SLOW_STEPS);
    const double gap = sqrtf(tsr_norm2(tsr_sub(model->start.x[1], model->start.x[0])));
    int step = 0;
    for (const tsr_snapshot *at = trace.frames; at < trace.frames + trace.count; at++) {
        const double *reading = at->pull.values;
        for (int n = 0; n < at->pull.count; n++, step++) {
            TSR_EXPECT_NEAR(t, reading[TSR_READ_VALUE], gap * (1 - 0.95 * step / SLOW_STEPS), 1e-3);
            reading += tsr_pull_reading_size(&model->settings.pull);
        }
    }
    TSR_EXPECT(t, step == SLOW_STEPS + 1);
}

/* The steps that were queued must be done once, and no more. */
static void test_a_clump_that_forms_during_the_run(tsr_test *t)
{
    tsr_model *model = make_implosion(t, 1);
    const int count = model->topology.atom_count;
    expect_every_pair(t, model, STEPS);

    const tsr_snapshot *last = tsr_test_run(t, model, STEPS).last;
    const tsr_box box = tsr_make_box(model->start.box[0], model->start.box[1], model->start.box[2]);
    for (int i = 0; last && i < count; i++) {
        const tsr_vec3 goal = tsr_scale(0.05f, model->start.x[i]);
        TSR_EXPECT_NEAR(t, tsr_norm1(tsr_separation(box, goal, last->state.x[i])), 0, 1e-3);
    }
}

TSR_TESTS(TSR_TEST(test_shifted_boxes_of_each_shape),
          TSR_TEST(test_a_few_atoms_in_a_skewed_box_just_over_twice_the_cutoff),
          TSR_TEST(test_a_dense_clump_in_a_huge_box),
          TSR_TEST(test_pairs_at_the_edge_of_the_list_in_a_tall_box),
          TSR_TEST(test_a_clump_that_forms_during_the_run),
          TSR_TEST(test_an_overflow_loses_no_reading_of_pulling))
