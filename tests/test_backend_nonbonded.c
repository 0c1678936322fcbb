/* Search, prune and pair forces against the double-precision reference. */
#include "support/pair_checks.h"
#include "support/systems.h"

#include <string.h>

static const double OUTER_BUFFER = 0.1, INNER_BUFFER = 0.02; /* nm */

/* With a plain cut-off, a missing pair shows however long it is. */
static void use_plain_cutoff(tsr_test *t, tsr_model *model, const tsr_state *state, double about)
{
    model->settings.potential.coulomb = TSR_COULOMB_CUTOFF;
    tsr_test_set_cutoff(model, tsr_test_clear_radius(t, model, state, about));
}

static void check_model(tsr_test *t, tsr_model *model, tsr_outputs least_outputs)
{
    tsr_pair_rig rig;
    if (!tsr_rig_open(t, model, OUTER_BUFFER, INNER_BUFFER, TSR_NARROW_FORCE_LIMIT, &rig)) return;
    tsr_rig_expect_reference(&rig, &model->start, least_outputs);
    tsr_rig_close(&rig);
}

/* The outer radius is over half the box, so a cluster meets others, and itself, in several images.
 */
static void test_every_pair_is_found_in_any_box(tsr_test *t)
{
    for (tsr_test_shape shape = 0; shape < TSR_SHAPE_COUNT; shape++) {
        tsr_model *model = tsr_test_solution(t, shape, 2.0);
        use_plain_cutoff(t, model, &model->start, 0.99);
        check_model(t, model, TSR_WITH_ENERGY);
    }
    for (int signs = 0; signs < 8; signs++) {
        const float bx = signs & 1 ? 1 : -1, cx = signs & 2 ? 1 : -1, cy = signs & 4 ? 1 : -1;
        const tsr_vec3 most_skewed[3] = {{2, 0, 0}, {bx, 2, 0}, {cx, cy, 1.6f}};
        tsr_model *model = tsr_test_scatter(t, 100, most_skewed, 0.27);
        use_plain_cutoff(t, model, &model->start, 0.9);
        check_model(t, model, TSR_WITH_ENERGY);
    }
}

/* From clusters that are mostly padding and as tall as the box, to lists of over 600 atoms. */
static void test_every_pair_is_found_at_any_density(tsr_test *t)
{
    const tsr_vec3 box[3] = {{2.5f, 0, 0}, {0, 3, 0}, {0, 0, 6}};
    for (int count = 1; count < 300; count = 3 * count - 1) {
        tsr_model *gas = tsr_test_scatter(t, count, box, 0.27);
        use_plain_cutoff(t, gas, &gas->start, 1.2);
        check_model(t, gas, TSR_WITH_ENERGY);
    }
    tsr_model *water = tsr_test_water(t, TSR_CUBE, 2.6);
    use_plain_cutoff(t, water, &water->start, 1.25);
    check_model(t, water, TSR_WITH_ENERGY);
}

/* One atom excludes all the others, which outgrows the first table of exclusions. */
static void test_exclusions_may_reach_any_cluster(tsr_test *t)
{
    enum { COUNT = 400 };
    const tsr_vec3 box[3] = {{3, 0, 0}, {0, 3, 0}, {0, 0, 3}};
    tsr_model *model = tsr_test_scatter(t, COUNT, box, 0.27);
    tsr_topology *top = &model->topology;
    top->excluded = TSR_NEW(&t->pool, int, 2 * COUNT);
    for (int atom = 1; atom < COUNT; atom++) top->excluded[atom - 1] = atom;
    for (int atom = 1; atom <= COUNT; atom++) top->exclusion_start[atom] = COUNT - 2 + atom;
    use_plain_cutoff(t, model, &model->start, 1.4);
    check_model(t, model, TSR_WITH_ENERGY);
}

/* Every atom moves by `distance`, and then all, with the box, are scaled. */
static tsr_state displace(tsr_test *t, const tsr_model *model, double distance, float scale)
{
    tsr_state moved = {.x = TSR_NEW(&t->pool, tsr_vec3, model->topology.atom_count)};
    for (int d = 0; d < 3; d++) moved.box[d] = tsr_scale(scale, model->start.box[d]);
    for (int atom = 0; atom < model->topology.atom_count; atom++) {
        const double z = tsr_test_uniform(t, -1, 1), angle = tsr_test_uniform(t, 0, 2 * M_PI);
        const tsr_vec3 way = {sqrt(1 - z * z) * cos(angle), sqrt(1 - z * z) * sin(angle), z};
        moved.x[atom] = tsr_scale(scale, tsr_add_scaled(model->start.x[atom], distance, way));
    }
    return moved;
}

/* A pair comes closer by at most twice the distance that each atom moves, and by 0.01 nm as the
 * box shrinks by 1%. The atoms keep 0.25 nm apart. */
static void check_buffer(tsr_test *t, double outer, double inner, bool with_prune)
{
    tsr_vec3 box[3];
    tsr_test_box(TSR_OCTAHEDRON, 4, box);
    tsr_model *model = tsr_test_scatter(t, 400, box, 0.38);
    const tsr_box cell = tsr_make_box(box[0], box[1], box[2]);
    for (tsr_vec3 *x = model->start.x; x < model->start.x + model->topology.atom_count; x++)
        *x = tsr_sub(*x, tsr_brick_offset(cell, *x));
    const tsr_state moved = displace(t, model, ((with_prune ? outer : inner) - 0.011) / 2, 0.99f);
    use_plain_cutoff(t, model, &moved, 1.0);

    tsr_pair_rig rig;
    if (!tsr_rig_open(t, model, outer, inner, TSR_NARROW_FORCE_LIMIT, &rig)) return;
    tsr_rig_place(&rig, &moved);
    if (with_prune) tsr_rig_prune(&rig, false);
    tsr_rig_expect_reference(&rig, &moved, TSR_WITH_ENERGY);
    tsr_rig_close(&rig);
}

static void test_a_prune_finds_every_pair_within_the_outer_buffer(tsr_test *t)
{
    check_buffer(t, 0.13, 0, true);
}

static void test_forces_find_every_pair_within_the_inner_buffer(tsr_test *t)
{
    check_buffer(t, 0.13, 0.13, false);
}

/* Every pair within the cut-off has a slot, and even in so small a box a fifth of the slots are
 * such. */
static void test_slots_hold_the_pairs_in_range(tsr_test *t)
{
    tsr_model *model = tsr_test_water(t, TSR_CUBE, 2.4);
    const tsr_state *start = &model->start;
    const tsr_box box = tsr_make_box(start->box[0], start->box[1], start->box[2]);
    const double cutoff = model->settings.potential.coulomb_cutoff;
    int64_t in_range = 0;
    for (int i = 0; i < model->topology.atom_count; i++)
        for (int j = 0; j < i; j++)
            in_range += tsr_norm2(tsr_separation(box, start->x[i], start->x[j])) < cutoff * cutoff;
    tsr_pair_rig rig;
    if (!tsr_rig_open(t, model, OUTER_BUFFER, INNER_BUFFER, TSR_NARROW_FORCE_LIMIT, &rig)) return;
    tsr_rig_forces(&rig, TSR_FORCES_ONLY);
    const int64_t slots = tsr_nonbonded_slots(rig.nonbonded);
    TSR_EXPECT(t, slots >= in_range && slots <= 5 * in_range);
    tsr_rig_close(&rig);
}

static void test_an_alarm_leaves_the_lists_alone(tsr_test *t)
{
    tsr_model *model = tsr_test_solution(t, TSR_CUBE, 2.0);
    use_plain_cutoff(t, model, &model->start, 0.7);
    tsr_pair_rig rig;
    if (!tsr_rig_open(t, model, OUTER_BUFFER, INNER_BUFFER, TSR_NARROW_FORCE_LIMIT, &rig)) return;
    const tsr_state scrambled = displace(t, model, 0.5, 1.0f);
    tsr_rig_set_alarm(&rig, TSR_ALARM_RUNAWAY);
    tsr_rig_place(&rig, &scrambled);
    tsr_rig_prune(&rig, true);
    tsr_rig_set_alarm(&rig, 0);
    tsr_rig_place(&rig, &model->start);
    tsr_rig_expect_reference(&rig, &model->start, TSR_WITH_ENERGY);
    tsr_rig_close(&rig);
}

/* Two oxygens, `distance` apart along x, among other atoms. */
static tsr_model *make_clash(tsr_test *t, float distance)
{
    const tsr_vec3 box[3] = {{3, 0, 0}, {0, 3, 0}, {0, 0, 3}};
    tsr_model *model = tsr_test_scatter(t, 100, box, 0.45);
    model->topology.lj_type[1] = TSR_TEST_OXYGEN;
    model->start.x[1] = tsr_add(model->start.x[0], tsr_vec(distance, 0, 0));
    use_plain_cutoff(t, model, &model->start, 1.0);
    return model;
}

/* At 0.15 nm the force is 1.5e6 kJ/mol/nm, ten times the range of the narrow sums. */
static void test_large_forces_are_kept(tsr_test *t)
{
    check_model(t, make_clash(t, 0.15f), TSR_FORCES_ONLY);
}

static void test_coincident_atoms_raise_an_alarm(tsr_test *t)
{
    tsr_pair_rig rig;
    if (!tsr_rig_open(t, make_clash(t, 0), OUTER_BUFFER, INNER_BUFFER, TSR_NARROW_FORCE_LIMIT,
                      &rig))
        return;
    TSR_EXPECT(t, tsr_rig_forces(&rig, TSR_FORCES_ONLY).alarm != 0);
    tsr_rig_close(&rig);
}

static tsr_pair_results evaluate(tsr_test *t, tsr_model *model, int threads, float narrow_limit)
{
    const tsr_state start = model->start; /* the rig moves atoms into the brick: spare these */
    const size_t bytes = sizeof *start.x * (size_t)model->topology.atom_count;
    model->start.x = memcpy(tsr_pool_alloc(&t->pool, bytes, 1), start.x, bytes);
    t->device.threads = threads;
    tsr_pair_results results = {.f = start.v};
    tsr_pair_rig rig;
    if (tsr_rig_open(t, model, OUTER_BUFFER, INNER_BUFFER, narrow_limit, &rig)) {
        results = tsr_rig_forces(&rig, TSR_WITH_ENERGY);
        tsr_rig_close(&rig);
    }
    model->start = start;
    return results;
}

static void test_bits_do_not_depend_on_the_threads(tsr_test *t)
{
    tsr_model *model = tsr_test_solution(t, TSR_CUBE, 3.2);
    tsr_test_set_energy_groups(t, model, 2);
    const size_t bytes = sizeof(tsr_vec3) * (size_t)model->topology.atom_count;
    const tsr_pair_results one = evaluate(t, model, 1, TSR_NARROW_FORCE_LIMIT);
    for (int threads = 2; threads <= 7; threads += 5) {
        const tsr_pair_results many = evaluate(t, model, threads, TSR_NARROW_FORCE_LIMIT);
        TSR_EXPECT(t, memcmp(one.f, many.f, bytes) == 0);
        TSR_EXPECT(t, memcmp(one.sums, many.sums, sizeof one.sums) == 0);
        for (int n = 0; one.groups && many.groups && n < tsr_group_energy_count(2); n++)
            TSR_EXPECT(t, one.groups[n] == many.groups[n]);
    }
}

/* As in a minimiser. */
static void test_a_narrow_limit_of_zero_uses_only_the_wide_sums(tsr_test *t)
{
    tsr_model *model = tsr_test_solution(t, TSR_DODECAHEDRON, 2.0);
    use_plain_cutoff(t, model, &model->start, 0.8);
    tsr_pair_rig rig;
    if (!tsr_rig_open(t, model, 0, 0, 0.0f, &rig)) return;
    tsr_rig_expect_reference(&rig, &model->start, TSR_WITH_ENERGY);

    const size_t bytes = sizeof(int) * 3 * (size_t)rig.atoms.slots;
    void *narrow = tsr_pool_alloc(&t->pool, bytes, 1);
    tsr_nonbonded_forces(rig.nonbonded, TSR_STREAM_MAIN, TSR_WITH_ENERGY);
    tsr_download(rig.device, narrow, rig.atoms.forces.narrow, bytes);
    TSR_EXPECT(t, memcmp(narrow, tsr_pool_alloc(&t->pool, bytes, 1), bytes) == 0);
    tsr_rig_close(&rig);
}

TSR_TESTS(TSR_TEST(test_every_pair_is_found_in_any_box),
          TSR_TEST(test_every_pair_is_found_at_any_density),
          TSR_TEST(test_exclusions_may_reach_any_cluster),
          TSR_TEST(test_a_prune_finds_every_pair_within_the_outer_buffer),
          TSR_TEST(test_forces_find_every_pair_within_the_inner_buffer),
          TSR_TEST(test_slots_hold_the_pairs_in_range),
          TSR_TEST(test_an_alarm_leaves_the_lists_alone), TSR_TEST(test_large_forces_are_kept),
          TSR_TEST(test_coincident_atoms_raise_an_alarm),
          TSR_TEST(test_bits_do_not_depend_on_the_threads),
          TSR_TEST(test_a_narrow_limit_of_zero_uses_only_the_wide_sums))
