/* tessera devices and tessera bench. */
#include "physics/constants.h"
#include "reference/sample.h"
#include "support/command.h"
#include "support/systems.h"

#include <stdlib.h>

static bool on_gpu(const tsr_test *t)
{
    return t->device.backend == TSR_BACKEND_CUDA || t->device.backend == TSR_BACKEND_OPENCL;
}

static const char *bench(tsr_test *t, const char *options)
{
    return formatted(t, "bench -backend %s -nt 1 -seconds 0 %s",
                     tsr_backend_name(t->device.backend), options);
}

static int count_shown(tsr_test *t, const char *phrase)
{
    int count = 0;
    for (const char *at = tsr_test_load(t, TERMINAL).bytes; (at = strstr(at, phrase)); at++)
        count++;
    return count;
}

/* The number of the JSON member `name` in its row, or NaN. */
static double member(tsr_test *t, const char *name, int row)
{
    const char *key = formatted(t, "\"%s\": ", name), *at = tsr_test_load(t, TERMINAL).bytes;
    for (int i = 0; i <= row; i++) {
        at = strstr(at, key);
        if (!at) return NAN;
        at += strlen(key);
    }
    return strtod(at, NULL);
}

static void expect_sound_rows(tsr_test *t, int rows)
{
    TSR_EXPECT_NEAR(t, count_shown(t, "\"error\""), rows, 0);
    for (int row = 0; row < rows; row++) {
        /* Rounding leaves 1e-6; a wrong flavour gives 1e-4 or more. */
        TSR_EXPECT_NEAR(t, member(t, "error", row), 0, 1e-5);
        TSR_EXPECT(t, member(t, "error", row) > 0);
        TSR_EXPECT(t, member(t, "useful", row) > 0.05 && member(t, "useful", row) < 1);
        const double pairs_us = member(t, "pairs_us", row);
        TSR_EXPECT(t, pairs_us > 0 && member(t, "step_us", row) >= pairs_us);
        TSR_EXPECT_NEAR(
            t, member(t, "pairs_per_s", row) * 1e-6 * pairs_us / member(t, "useful_pairs", 0), 1,
            2e-4); /* five digits */
    }
}

static void test_devices_lists_each_back_end_and_one_choice(tsr_test *t)
{
    tsr_device *device = NULL;
    if (!TSR_EXPECT_OK(t, tsr_device_open(&t->device, &(tsr_notes){0}, &device, &t->err))) return;
    const tsr_device_info info = *tsr_device_describe(device);
    tsr_device_close(device);

    run(t, info.backend == TSR_BACKEND_PLAIN ? "GMX_DISABLE_SIMD_KERNELS=1 devices" : "devices");
    TSR_EXPECT(t, shows(t, info.name) && count_shown(t, "[auto picks this]") == 1);
    TSR_EXPECT(t, shows(t, formatted(t, ": -backend %s", tsr_backend_name(info.backend))));
    run(t, "CUDA_VISIBLE_DEVICES= devices");
    TSR_EXPECT(t, shows(t, "CUDA: none\n    cannot be used: ") && shows(t, "\nOpenCL"));
    expect_refusal(t, "devices -all", "see tessera devices -h");
}

static void test_the_figures_of_a_row_agree(tsr_test *t)
{
    run(t, bench(t, "-atoms 3001 -kernel all -prune all -json"));
    const int kernels = on_gpu(t) ? 2 : 1;
    expect_sound_rows(t, 2 * kernels);
    TSR_EXPECT(t, shows(t, "\"kernel\": \"legacy\"") == on_gpu(t) && shows(t, "}\n]}\n"));
    TSR_EXPECT_NEAR(t, member(t, "atoms", 0), 3000, 0);
    /* As in an ideal gas, but for the room that a molecule takes, and the noise of the sample. */
    const double neighbours = 3 * TSR_WATER_DENSITY * 4 / 3 * TSR_PI * pow(0.9, 3);
    TSR_EXPECT_NEAR(t, member(t, "useful_pairs", 0) / (1500 * neighbours), 1, 0.02);
    for (int k = 0; k < kernels; k++)
        TSR_EXPECT(t, member(t, "useful", 2 * k + 1) > member(t, "useful", 2 * k));
}

/* The choices mean the same on every back end, and a GPU would compile each. */
static void test_every_choice_runs_its_own_flavour(tsr_test *t)
{
    if (on_gpu(t)) return;
    run(t, bench(t, "-atoms 900 -coulomb all -source all -json -v"));
    expect_sound_rows(t, 18);
    TSR_EXPECT(t, count_shown(t, "Ewald from a table") == 6);
    TSR_EXPECT(t, count_shown(t, "geometric rule") == 6 && count_shown(t, "table of types") == 6);
    run(t, bench(t, "-atoms 900 -lj all -outputs all -json"));
    expect_sound_rows(t, 18);
}

static void test_the_table_has_a_row_for_each_case(tsr_test *t)
{
    run(t, formatted(t, "GMX_GPU_NB_TAB_EWALD=1 %s", bench(t, "-atoms 3000 -outputs ALL")));
    TSR_EXPECT(t, shows(t, "3000 atoms of water") && shows(t, " pairs_us "));
    TSR_EXPECT(t, count_shown(t, "\nauto    ewald ") == 3 && shows(t, " virial "));
    TSR_EXPECT(t, shows(t, "GMX_GPU_NB_TAB_EWALD is set, but changes nothing in tessera bench"));
}

static void test_a_bad_request_is_refused_by_name(tsr_test *t)
{
    run(t, "bench --help");
    TSR_EXPECT(t, shows(t, "-coulomb cut|rf|ewald"));
    expect_refusal(t, bench(t, "-atoms 30"), "a cut-off of 0.9 nm takes 804 to");
    expect_refusal(t, bench(t, "-atoms 1e6"), "-atoms takes a whole number");
    expect_refusal(t, bench(t, "-cutoff 9"), "the cut-off must be from");
    expect_refusal(t, bench(t, "-lj soft"), "-lj takes cut|");
    expect_refusal(t, bench(t, "-deffnm md"), "see tessera bench -h");
    expect_refusal(t, "bench -seconds -1", "-seconds must be");
    if (!on_gpu(t)) expect_refusal(t, bench(t, "-atoms 900 -kernel legacy"), "is for a GPU");
}

static void test_a_neighbourhood_gives_the_force_of_all_pairs(tsr_test *t)
{
    for (tsr_test_shape shape = 0; shape < TSR_SHAPE_COUNT; shape++) {
        const tsr_model *model = tsr_test_solution(t, shape, 2.2);
        const int count = model->topology.atom_count;
        tsr_configuration at;
        TSR_EXPECT_OK(t, tsr_configuration_of(&model->start, count, &t->pool, &at, &t->err));
        for (int atom = 0; atom < count; atom++)
            for (int d = 0; d < 3; d++) at.x[atom][d] += (atom % 5 - 2) * at.box[2][d];
        for (int centre = 0; centre < count; centre += 17) {
            tsr_neighbourhood around;
            double got[3], want[3];
            TSR_EXPECT_OK(t, tsr_find_neighbours(&at, count, centre,
                                                 model->settings.potential.coulomb_cutoff, &t->pool,
                                                 &around, &t->err));
            tsr_reference_force_from(model, &at, &around, got);
            tsr_reference_pair_force(model, &at, centre, want);
            for (int d = 0; d < 3; d++) TSR_EXPECT_NEAR(t, got[d], want[d], 0);
        }
    }
}

TSR_TESTS(TSR_TEST(test_devices_lists_each_back_end_and_one_choice),
          TSR_TEST(test_the_figures_of_a_row_agree),
          TSR_TEST(test_every_choice_runs_its_own_flavour),
          TSR_TEST(test_the_table_has_a_row_for_each_case),
          TSR_TEST(test_a_bad_request_is_refused_by_name),
          TSR_TEST(test_a_neighbourhood_gives_the_force_of_all_pairs))
