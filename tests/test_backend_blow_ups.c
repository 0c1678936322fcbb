/* A run that fails says at which step, through which interaction, and why. */
#include "engine/inquest.h"
#include "physics/sums.h"
#include "support/runs.h"

#include <string.h>

static void count_snapshot(void *count, const tsr_snapshot *snapshot)
{
    (void)snapshot;
    ++*(int *)count;
}

typedef struct outcome {
    tsr_state before;
    bool may_continue;
    int64_t delivered_step;
    int witnessed;
} outcome;

/* The message is left in t->err. */
static outcome blow_up(tsr_test *t, const tsr_model *model)
{
    const tsr_engine_options options = {.device = t->device, .keep_ewald_split = true};
    outcome out = {.before = tsr_state_new(model, &t->pool), .delivered_step = -1};
    tsr_simulation *simulation = NULL;
    if (!TSR_EXPECT_OK(t, tsr_simulation_create(model, &options, &(tsr_span){NULL, 9000, -1},
                                                &simulation, &t->err)))
        return out;
    const tsr_snapshot *snapshot = NULL;
    tsr_status status;
    while ((status = tsr_simulation_advance(simulation, &snapshot, &t->err)) == TSR_OK &&
           !(snapshot->due & TSR_DUE_LAST))
        out.delivered_step = snapshot->state.step;
    if (!TSR_EXPECT(t, status == TSR_ERR_UNSTABLE)) {
        tsr_simulation_destroy(simulation);
        return out;
    }
    tsr_inquest inquest = {0};
    tsr_inquest_hold(&inquest, simulation, model, &options,
                     (tsr_witness){count_snapshot, &out.witnessed}, &t->err);
    tsr_state_copy(model, &out.before, *inquest.before);
    out.may_continue = inquest.may_continue;
    tsr_inquest_close(&inquest);
    for (int atom = 0; atom < model->topology.atom_count; atom++)
        TSR_EXPECT(t, isfinite(tsr_norm1(out.before.x[atom]) + tsr_norm1(out.before.v[atom])));
    return out;
}

#define EXPECT_SAID(t, phrase)                                                                  \
    tsr_test_check(t, strstr((t)->err.message, phrase), __FILE__, __LINE__, "no \"%s\" in: %s", \
                   phrase, (t)->err.message)

/* Atoms at rest, far apart and without charge. Only 6 and 31 interact. */
static tsr_model *make_vacuum(tsr_test *t)
{
    tsr_vec3 box[3];
    tsr_test_box(TSR_CUBE, 8, box);
    tsr_model *model = tsr_test_blank(t, 40, box);
    model->settings.potential.coulomb = TSR_COULOMB_REACTION_FIELD;
    for (int atom = 0; atom < 40; atom++)
        model->start.x[atom] = tsr_vec(0.2f * (float)atom, 1 + 0.15f * (float)atom, 4);
    model->topology.lj_type[6] = model->topology.lj_type[31] = TSR_TEST_CARBON;
    return model;
}

static void test_an_overlap_is_traced_to_its_pair(tsr_test *t)
{
    static const float gaps[] = {0, 1e-4f, 0.05f};
    for (int i = 0; i < 3; i++) {
        tsr_model *model = make_vacuum(t);
        model->topology.block_count = 3;
        model->topology.blocks =
            (tsr_molecule_block[]){{"Chain", 1, 10}, {"None", 0, 1}, {"%s Trimer", 10, 3}};
        model->start.x[31] = tsr_add(model->start.x[6], tsr_vec(gaps[i], 0, 0));
        TSR_EXPECT(t, blow_up(t, model).before.step == 0);
        EXPECT_SAID(t, "at step 0 atom ");
        EXPECT_SAID(t, "the Lennard-Jones interaction of atom 7 (");
        EXPECT_SAID(t, ", in molecule 1, Chain) and atom 32 (");
        EXPECT_SAID(t, ", in molecule 9, %s Trimer)");
        EXPECT_SAID(t, "minimise it first");
    }
}

/* A clash shoots the atoms apart, and some steps later they reach the end of a weak tether. */
static void test_the_onset_is_found_before_the_alarm(tsr_test *t)
{
    tsr_model *model = make_vacuum(t);
    model->start.x[31] = tsr_add(model->start.x[6], tsr_vec(0, 0, 0.17f));
    tsr_test_add(t, model, TSR_FENE_BONDS, (const int[]){6, 31}, (tsr_parameters){{2, 1e-6}});
    TSR_EXPECT(t, blow_up(t, model).before.step == 0);
    TSR_EXPECT(t, !strstr(t->err.message, "at step 0 atom"));
    EXPECT_SAID(t, "At step 0 the Lennard-Jones interaction of atom 7 (");
}

/* Leap-frog is unstable once omega dt is over 2; here it is 8. */
static void test_a_stiff_bond_is_named_with_its_period(tsr_test *t)
{
    tsr_model *model = make_vacuum(t);
    model->start.x[21] = tsr_add(model->start.x[5], tsr_vec(0.100001f, 0, 0));
    tsr_test_add(t, model, TSR_BONDS, (const int[]){5, 21}, (tsr_parameters){{0.1, 1e8}});
    blow_up(t, model);
    EXPECT_SAID(t, "the bond of atom 6 (");
    EXPECT_SAID(t, "a period of 0.0015 ps");
}

static void test_wild_starting_velocities_are_blamed(tsr_test *t)
{
    /* A hydrogen leaves the plane of its water by five bond lengths in a step. */
    tsr_model *model = tsr_test_water(t, TSR_DODECAHEDRON, 2);
    const tsr_vec3 *x = &model->start.x[30];
    const tsr_vec3 normal = tsr_cross(tsr_sub(x[1], x[0]), tsr_sub(x[2], x[0]));
    model->start.v[31] = tsr_scale(250 / sqrtf(tsr_norm2(normal)), normal);
    for (int is_new = 0; is_new < 2; is_new++) { /* a new run first constrains its velocities */
        model->settings.continuation = !is_new;
        TSR_EXPECT(t, blow_up(t, model).before.step == 0);
        EXPECT_SAID(t, "at step 0 atom 31 (");
        EXPECT_SAID(t, "constraints");
        EXPECT_SAID(t, "starting velocities");
    }
}

/* Ordinary forces and velocities do wild things in such a step, but are not to blame. */
static void test_a_long_time_step_is_blamed(tsr_test *t)
{
    tsr_model *model = tsr_test_water(t, TSR_DODECAHEDRON, 2);
    model->settings.dt = 0.05;
    for (int is_new = 0; is_new < 2; is_new++) {
        model->settings.continuation = !is_new;
        TSR_EXPECT(t, blow_up(t, model).before.step == 0);
        EXPECT_SAID(t, "the time step, dt = 0.05 ps, is too long");
        EXPECT_SAID(t, "about 0.002 ps");
    }
}

/* It breaks many waters at once, also beyond the cut-off. */
static void test_a_huge_charge_is_blamed_whatever_the_threads(tsr_test *t)
{
    tsr_model *model = tsr_test_water(t, TSR_DODECAHEDRON, 2);
    model->topology.charge[90] = 500;
    const int threads = t->device.threads;
    t->device.threads = 1;
    blow_up(t, model);
    EXPECT_SAID(t, "atom 91 has a charge of 500 e");
    const tsr_error alone = t->err;
    t->device.threads = 3;
    blow_up(t, model);
    if (t->device.backend == TSR_BACKEND_SIMD) EXPECT_SAID(t, alone.message);
    t->device.threads = threads;
}

/* The atom coasts to the end of a FENE bond, whose force then has no value. That takes longer than
 * any device goes without keeping a state. */
static void test_a_late_failure_is_timed_to_the_step(tsr_test *t)
{
    enum { STEP = 5432 };
    const float move = 0x1p-13f; /* nm, which positions add up without rounding */
    tsr_model *model = make_vacuum(t);
    model->settings.dt = 0x1p-9;
    model->start.x[20] = tsr_vec(1, 1, 1);
    model->start.x[21] = tsr_vec(1.25f, 1, 1);
    model->start.v[21].x = move / (float)model->settings.dt;
    tsr_test_add(t, model, TSR_FENE_BONDS, (const int[]){20, 21},
                 (tsr_parameters){{0.25 + (STEP - 0.5) * move, 1e-12}});
    const outcome out = blow_up(t, model);
    EXPECT_SAID(t, "at step 5432 atom 2");
    EXPECT_SAID(t, "the FENE bond of atom 21 (");
    TSR_EXPECT(t, out.before.step == STEP && !out.may_continue);
    TSR_EXPECT_NEAR(t, out.before.x[21].x, 1.25 + STEP * move, 1e-6);
}

static tsr_model *make_squeezed(tsr_test *t, tsr_test_shape shape, double pressure)
{
    tsr_model *model = make_vacuum(t);
    tsr_test_box(shape, 2.4, model->start.box);
    tsr_test_set_cutoff(model, 1);
    tsr_settings *settings = &model->settings;
    settings->list.drift_tolerance = 0.005;
    settings->barostat = (tsr_barostat_settings){.kind = TSR_C_RESCALE,
                                                 .interval = 3,
                                                 .tau = 1,
                                                 .pressure = {pressure, pressure, pressure},
                                                 .compressibility = {1e-4, 1e-4, 1e-4}};
    for (int row = 0; row < 3; row++) {
        const tsr_vec3 side = tsr_scale(1 / model->start.box[0].x, model->start.box[row]);
        memcpy(settings->barostat.box_shape[row], &side, sizeof side);
    }
    return model;
}

/* Each move takes 0.2% off the sides. */
static void test_a_shrinking_box_lasts_until_twice_the_cutoff(tsr_test *t)
{
    for (tsr_test_shape shape = 0; shape < TSR_SHAPE_COUNT; shape++) {
        const outcome out = blow_up(t, make_squeezed(t, shape, 1e4));
        EXPECT_SAID(t, "a larger system, or a shorter cut-off");
        TSR_EXPECT(t, out.may_continue);
        TSR_EXPECT(t, out.before.box[0].x >= 2 && out.before.box[0].x < 2.005);
        TSR_EXPECT(t, out.witnessed == out.before.step - out.delivered_step - 1);
    }
}

static void test_a_box_that_jumps_is_blamed_on_the_barostat(tsr_test *t)
{
    static const double pressures[] = {1e6, 1e30, -1e7, -1e30};
    for (int i = 0; i < 4; i++) {
        TSR_EXPECT(t, !blow_up(t, make_squeezed(t, TSR_CUBE, pressures[i])).may_continue);
        EXPECT_SAID(t, "far from ref-p");
    }
}

/* A cloud of small charges pushes a heavy ion with 2^18 kJ/mol/nm, which is 0 in 32 bits. No
 * cluster of the cloud pushes hard enough to be summed in 64. */
static void test_a_force_that_would_wrap_around_is_refused(tsr_test *t)
{
    enum { SIDE = 10, COUNT = SIDE * SIDE * SIDE + 1 };
    tsr_vec3 box[3];
    tsr_test_box(TSR_CUBE, 4, box);
    tsr_model *model = tsr_test_blank(t, COUNT, box);
    model->settings.potential.coulomb = TSR_COULOMB_REACTION_FIELD;
    model->settings.output.f_interval = 1;
    for (int n = 0; n < COUNT - 1; n++) {
        const int layer = n / (SIDE * SIDE), row = n / SIDE % SIDE;
        model->start.x[n] = tsr_add_scaled(tsr_vec(1.4f, 1.91f, 1.91f), 0.02f,
                                           tsr_vec((float)layer, (float)row, (float)(n % SIDE)));
        model->topology.charge[n] = 0.01f;
    }
    float *ion = &model->topology.charge[COUNT - 1];
    *ion = 1;
    for (int side = -1; side <= 1; side += 2) { /* whichever of the two holds the other's list */
        model->start.x[COUNT - 1] = tsr_vec(1.49f + 0.5f * (float)side, 2, 2);
        const tsr_configuration at = tsr_test_configuration(t, model, &model->start);
        double f[3];
        tsr_reference_pair_force(model, &at, COUNT - 1, f);
        *ion *= (float)(0x1p18 / fabs(f[0]));
        tsr_test_trace trace;
        const tsr_status status = tsr_test_try_run(t, model, NULL, 0, &trace);
        if (status == TSR_OK)
            TSR_EXPECT_NEAR(t, trace.last->f[COUNT - 1].x, side * 0x1p18, 10);
        else
            TSR_EXPECT_FAILURE(t, status, "atom 1001 ");
    }
}

/* 2^18 contributions just below the coarse unit are twice the range of the fine integer. */
static void test_sums_carry_whatever_the_workers(tsr_test *t)
{
    enum { COUNT = 1 << 18 };
    const float value = -0x1.fffffep17f;
    for (int workers = 1; workers <= 7; workers += 3) {
        tsr_i64 values[2 * 7] = {0};
        tsr_alarm alarm = {0};
        for (int n = 0; n < COUNT; n++)
            tsr_add_sum((tsr_sums){values + 2 * (n % workers), &alarm}, 0, value);
        TSR_EXPECT(t, tsr_take_sum(values, 2, workers, 0) == (double)value * COUNT);
    }
    tsr_i64 brimming[2] = {INT64_MAX / 4 * 3, 0};
    TSR_EXPECT(t, isnan(tsr_take_sum(brimming, 2, 1, 0)));
}

TSR_TESTS(TSR_TEST(test_an_overlap_is_traced_to_its_pair),
          TSR_TEST(test_the_onset_is_found_before_the_alarm),
          TSR_TEST(test_a_stiff_bond_is_named_with_its_period),
          TSR_TEST(test_wild_starting_velocities_are_blamed),
          TSR_TEST(test_a_long_time_step_is_blamed),
          TSR_TEST(test_a_huge_charge_is_blamed_whatever_the_threads),
          TSR_TEST(test_a_late_failure_is_timed_to_the_step),
          TSR_TEST(test_a_shrinking_box_lasts_until_twice_the_cutoff),
          TSR_TEST(test_a_box_that_jumps_is_blamed_on_the_barostat),
          TSR_TEST(test_a_force_that_would_wrap_around_is_refused),
          TSR_TEST(test_sums_carry_whatever_the_workers))
