/* Each environment switch has its effect, and says so. */
#include "kernels/probes.h"
#include "support/command.h"
#include "support/kernels.h"
#include "support/systems.h"
#include "support/tpr_writer.h"

#include <stdlib.h>
#include <time.h>

enum { STEPS = 20, CALLS = STEPS + 1 };

static bool on_gpu(const tsr_test *t)
{
    return t->device.backend == TSR_BACKEND_CUDA || t->device.backend == TSR_BACKEND_OPENCL;
}

/* Writes md.tpr. */
static tsr_model *water(tsr_test *t)
{
    tsr_model *model = tsr_test_water(t, TSR_DODECAHEDRON, 2);
    model->settings.step_count = STEPS;
    model->settings.thermostat.kind = TSR_V_RESCALE;
    model->settings.output = (tsr_output_settings){
        .sample_interval = 10, .energy_interval = 10, .x_interval = 10, .f_interval = 10};
    tsr_test_write_tpr(t, "md.tpr", model, (tsr_tpr_style){0});
    return model;
}

static const char *mdrun(tsr_test *t, const char *variables, const char *options)
{
    return formatted(t, "%s%smdrun -backend %s -nt 1 -pin off -nstlist 10 -nobackup -s md %s",
                     variables, *variables ? " " : "", tsr_backend_name(t->device.backend),
                     options);
}

/* The files are named after the variable. Those of a run with none are "usual". */
static void run_with(tsr_test *t, const char *variable, bool acts)
{
    run(t, mdrun(t, formatted(t, "%s=1", variable), formatted(t, "-deffnm %s", variable)));
    const char *note =
        formatted(t, "NOTE: %s is set%s", variable, acts ? ": " : ", but changes nothing");
    TSR_EXPECT(t, shows(t, note) && tsr_test_file_says(t, formatted(t, "%s.log", variable), note));
}

static void run_as_usual(tsr_test *t)
{
    water(t);
    run(t, mdrun(t, "", "-deffnm usual"));
    TSR_EXPECT(t, !shows(t, " is set"));
}

static bool logs(tsr_test *t, const char *name, const char *phrase)
{
    return tsr_test_file_says(t, formatted(t, "%s.log", name), phrase);
}

static bool has_usual_bits(tsr_test *t, const char *name)
{
    return tsr_test_same_files(t, formatted(t, "%s.trr", name), "usual.trr");
}

/* Rounding differences of 1e-7 grow little in 20 steps. */
static void expect_usual_energies(tsr_test *t, const char *name)
{
    const tsr_test_energies *got = tsr_test_read_edr(t, formatted(t, "%s.edr", name));
    const tsr_test_energies *want = tsr_test_read_edr(t, "usual.edr");
    TSR_EXPECT(t, got->frame_count == 3);
    const int term = tsr_test_term(t, want, "Potential");
    const double scale = fabsf(want->frames[2].value[tsr_test_term(t, want, "Coulomb (SR)")]);
    for (int f = 0; f < 3; f++)
        TSR_EXPECT_NEAR(t, got->frames[f].value[term], want->frames[f].value[term], 1e-4 * scale);
}

typedef struct phase_counts {
    long calls, samples;
} phase_counts;

/* From the table at the end of the log. */
static phase_counts counts_of(tsr_test *t, const char *name, const char *phase)
{
    const char *label = formatted(t, "\n %-28s ", phase);
    char *at = strstr(tsr_test_load(t, formatted(t, "%s.log", name)).bytes, label);
    if (!at) return (phase_counts){0};
    const long calls = strtol(at + strlen(label), &at, 10);
    return (phase_counts){calls, strtol(at, NULL, 10)};
}

static void test_either_pair_kernel_can_be_forced(tsr_test *t)
{
    const char *legacy = "GMX_CUDA_NB_LEGACY", *standard = "GMX_CUDA_NB_DEFAULT";
    run_as_usual(t);
    run_with(t, legacy, on_gpu(t));
    run_with(t, standard, on_gpu(t));
    TSR_EXPECT(t, logs(t, legacy, "Pair kernel: legacy") == on_gpu(t));
    TSR_EXPECT(t, logs(t, standard, "Pair kernel: default") == on_gpu(t));
    TSR_EXPECT(t, tsr_test_same_files(t, formatted(t, "%s.trr", legacy),
                                      formatted(t, "%s.trr", standard)) != on_gpu(t));
    expect_usual_energies(t, legacy);
    expect_usual_energies(t, standard);
}

static void test_either_form_of_ewald_can_be_forced(tsr_test *t)
{
    const char *table = "GMX_GPU_NB_TAB_EWALD", *formula = "GMX_GPU_NB_ANA_EWALD";
    run_as_usual(t);
    run_with(t, table, true);
    run_with(t, formula, true);
    TSR_EXPECT(t, logs(t, table, "Ewald from a table") && !has_usual_bits(t, table));
    TSR_EXPECT(t, !logs(t, formula, "Ewald from a table") && has_usual_bits(t, formula));
    expect_usual_energies(t, table);
}

static void test_no_step_or_every_step_is_timed(tsr_test *t)
{
    static const char *const synonyms[] = {"GMX_DISABLE_GPU_TIMING", "GMX_DISABLE_CUDA_TIMING",
                                           "GMX_DISABLE_OCL_TIMING"};
    const char *phase = "Update, constraints", *all = "GMX_CYCLE_ALL";
    run_as_usual(t);
    const phase_counts usual = counts_of(t, "usual", phase);
    TSR_EXPECT(t,
               usual.calls == CALLS && usual.samples > 0 && (usual.samples < CALLS) == on_gpu(t));
    for (int i = 0; i < 3; i++) {
        run_with(t, synonyms[i], on_gpu(t));
        const phase_counts counts = counts_of(t, synonyms[i], phase);
        TSR_EXPECT(t, counts.calls == CALLS && counts.samples == (on_gpu(t) ? 0 : CALLS));
        TSR_EXPECT(t, logs(t, synonyms[i], "0    not timed") == on_gpu(t));
        TSR_EXPECT(t, has_usual_bits(t, synonyms[i]));
    }
    run_with(t, all, on_gpu(t));
    TSR_EXPECT(t, counts_of(t, all, phase).samples == CALLS && has_usual_bits(t, all));
}

static void test_launches_and_waits_change_no_bit(tsr_test *t)
{
    const char *singly = "GMX_DISABLE_CUDALAUNCH";
    const bool has_graphs = t->device.backend == TSR_BACKEND_CUDA;
    run_as_usual(t);
    run_with(t, singly, has_graphs);
    TSR_EXPECT(t, logs(t, "usual", "Launches: graphs") == has_graphs);
    TSR_EXPECT(t, logs(t, singly, "Launches: one kernel at a time") == on_gpu(t));
    TSR_EXPECT(t, has_usual_bits(t, singly));
    run_with(t, "GMX_CUDA_STREAMSYNC", on_gpu(t));
    run_with(t, "GMX_NO_CUDA_STREAMSYNC", on_gpu(t));
    TSR_EXPECT(t, has_usual_bits(t, "GMX_CUDA_STREAMSYNC") &&
                      has_usual_bits(t, "GMX_NO_CUDA_STREAMSYNC"));
}

static double thread_seconds(void)
{
    struct timespec used;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &used);
    return (double)used.tv_sec + 1e-9 * (double)used.tv_nsec;
}

enum { WAITS = 16 };

/* The processor time that this thread spends in so many waits for a busy device. */
static double cost_of_waits(tsr_test *t, const char *variable, tsr_device_info *info)
{
    tsr_device *device = NULL;
    setenv(variable, "1", 1);
    TSR_EXPECT_OK(t, tsr_read_switches(&t->device.switches, &t->err));
    unsetenv(variable);
    if (!TSR_EXPECT_OK(t, tsr_device_open(&t->device, &(tsr_notes){0}, &device, &t->err))) return 0;
    *info = *tsr_device_describe(device);
    tsr_device_set_sources(device, tsr_test_sources);
    const int items = info->is_cpu ? 1 << 22 : 1 << 26;
    const tsr_kernel *fold = TSR_LOAD_ITEM_KERNEL(device, "kernels/probes.h", NULL, fold);
    const tsr_fold_args args = {.values = TSR_DEVICE_NEW(device, tsr_u32, items)};
    tsr_event *done = tsr_event_create(device, false);
    double seconds = 0;
    for (int wait = 0; wait < WAITS; wait++) {
        for (int k = 0; k < 20; k++) tsr_launch_items(device, TSR_STREAM_MAIN, fold, items, &args);
        tsr_event_record(device, TSR_STREAM_MAIN, done);
        const double before = thread_seconds();
        tsr_event_wait(device, done);
        seconds += thread_seconds() - before;
    }
    TSR_EXPECT_OK(t, tsr_device_finish(device, &t->err));
    tsr_device_close(device);
    return seconds;
}

/* A sleep costs microseconds, where the device works for milliseconds. NVIDIA's OpenCL polls even
 * when it is asked to block. */
static void test_a_blocking_wait_sleeps_and_a_polling_one_does_not(tsr_test *t)
{
    if (!on_gpu(t)) return;
    tsr_device_info info = {0};
    const double polling = cost_of_waits(t, "GMX_NO_CUDA_STREAMSYNC", &info);
    const double blocking = cost_of_waits(t, "GMX_CUDA_STREAMSYNC", &info);
    if (info.backend == TSR_BACKEND_CUDA || !info.architecture)
        tsr_test_check(t, polling > 3 * blocking, __FILE__, __LINE__,
                       "polling used %g s, blocking %g s", polling, blocking);
}

static void test_energies_or_pruning_at_every_step(tsr_test *t)
{
    const char *energy = "GMX_GPU_ALWAYS_ENER", *prune = "GMX_GPU_ALWAYS_PRUNE";
    run_as_usual(t);
    run_with(t, energy, true);
    run_with(t, prune, true);
    TSR_EXPECT(t, counts_of(t, "usual", "Pair forces, energy").calls == 3);
    TSR_EXPECT(t, counts_of(t, energy, "Pair forces, energy").calls == CALLS);
    TSR_EXPECT(t, counts_of(t, "usual", "Prune").calls < CALLS / 2);
    TSR_EXPECT(t, counts_of(t, prune, "Prune").calls == CALLS);
    expect_usual_energies(t, energy);
    expect_usual_energies(t, prune);
}

static void test_a_run_without_energies_can_be_continued(tsr_test *t)
{
    const char *never = "GMX_GPU_NEVER_ENER", *set = "GMX_GPU_NEVER_ENER=1";
    run_as_usual(t);
    run_with(t, never, true);
    TSR_EXPECT(t, counts_of(t, never, "Pair forces").calls == CALLS);
    TSR_EXPECT(t, !tsr_test_exists(t, "GMX_GPU_NEVER_ENER.edr"));
    TSR_EXPECT(t, logs(t, "usual", "Energies (kJ") && !logs(t, never, "Energies (kJ"));

    run(t, mdrun(t, set, "-deffnm halves -nsteps 10"));
    run(t, mdrun(t, set, "-deffnm halves -cpi"));
    TSR_EXPECT(t, tsr_test_same_files(t, "halves.trr", "GMX_GPU_NEVER_ENER.trr"));

    run(t, mdrun(t, set, "-deffnm mixed -nsteps 10"));
    run(t, mdrun(t, "", "-deffnm mixed -cpi"));
    const tsr_test_energies *got = tsr_test_read_edr(t, "mixed.edr");
    const tsr_test_energies *want = tsr_test_read_edr(t, "usual.edr");
    const int term = tsr_test_term(t, want, "Temperature");
    TSR_EXPECT(t, got->frame_count == 2);
    for (int f = 0; f < 2; f++) /* of 300 to 1000 K */
        TSR_EXPECT_NEAR(t, got->frames[f].value[term], want->frames[f + 1].value[term], 0.05);

    expect_refusal(t, mdrun(t, set, "-deffnm usual -cpi"), "usual.edr");
}

static void test_what_needs_energies_refuses_to_go_without(tsr_test *t)
{
    const char *line = mdrun(t, "GMX_GPU_NEVER_ENER=1", "-deffnm md");
    tsr_model *model = water(t);
    model->settings.barostat.kind = TSR_C_RESCALE;
    tsr_test_write_tpr(t, "md.tpr", model, (tsr_tpr_style){0});
    expect_refusal(t, line, "GMX_GPU_NEVER_ENER is set, but a barostat");
    model->settings.barostat.kind = TSR_NO_BAROSTAT;
    model->settings.method = TSR_STEEPEST_DESCENT;
    tsr_test_write_tpr(t, "md.tpr", model, (tsr_tpr_style){0});
    expect_refusal(t, line, "GMX_GPU_NEVER_ENER is set, but a minimiser");
}

static void test_the_cpu_can_go_without_simd(tsr_test *t)
{
    const char *variable = "GMX_DISABLE_SIMD_KERNELS";
    run_as_usual(t);
    if (on_gpu(t)) {
        run_with(t, variable, false);
    } else if (t->device.backend == TSR_BACKEND_SIMD) {
        expect_refusal(t, mdrun(t, "GMX_DISABLE_SIMD_KERNELS=1", "-deffnm md"),
                       "GMX_DISABLE_SIMD_KERNELS contradicts -backend simd");
    } else {
        run(t, "GMX_DISABLE_SIMD_KERNELS= mdrun -nb cpu -nt 1 -pin off -nstlist 10 -deffnm md");
        TSR_EXPECT(t, logs(t, "md", "Back end plain") && logs(t, "md", "NOTE: GMX_DISABLE_SIMD"));
        TSR_EXPECT(t, has_usual_bits(t, "md"));
    }
}

static void test_an_instruction_set_can_be_forced(tsr_test *t)
{
    if (t->device.backend != TSR_BACKEND_SIMD) return;
    static const char *const spellings[TSR_ISA_COUNT] = {
        [TSR_ISA_AVX2] = "avx2", [TSR_ISA_AVX512] = "AVX_512", [TSR_ISA_NEON] = "Neon"};
    water(t);
    for (tsr_isa isa = TSR_ISA_NONE + 1; isa < TSR_ISA_COUNT; isa++) {
        const char *line = mdrun(t, formatted(t, "TESSERA_SIMD=%s", spellings[isa]), "-deffnm md");
        if (tsr_processor_has(isa)) {
            run(t, line);
            TSR_EXPECT(t, shows(t, "NOTE: TESSERA_SIMD is set: "));
            TSR_EXPECT(t, logs(t, "md", formatted(t, "Pair kernel: 8x1, %s", tsr_isa_name(isa))));
        } else {
            expect_refusal(t, line,
                           formatted(t, "%s, which this processor lacks", tsr_isa_name(isa)));
        }
    }
    expect_refusal(t, mdrun(t, "TESSERA_SIMD=avx", "-deffnm md"), "TESSERA_SIMD is 'avx'");
}

static void test_a_contradiction_names_both_and_touches_nothing(tsr_test *t)
{
    static const char *const pairs[][2] = {{"GMX_CUDA_NB_LEGACY", "GMX_CUDA_NB_DEFAULT"},
                                           {"GMX_GPU_NB_TAB_EWALD", "GMX_GPU_NB_ANA_EWALD"},
                                           {"GMX_CUDA_STREAMSYNC", "GMX_NO_CUDA_STREAMSYNC"},
                                           {"GMX_GPU_ALWAYS_ENER", "GMX_GPU_NEVER_ENER"},
                                           {"GMX_DISABLE_GPU_TIMING", "GMX_CYCLE_ALL"},
                                           {"GMX_DISABLE_CUDA_TIMING", "GMX_CYCLE_ALL"},
                                           {"GMX_DISABLE_OCL_TIMING", "GMX_CYCLE_ALL"},
                                           {"GMX_DISABLE_SIMD_KERNELS", "TESSERA_SIMD"}};
    water(t);
    tsr_test_save(t, "md.log", "an earlier run", 14);
    for (size_t i = 0; i < sizeof pairs / sizeof *pairs; i++)
        expect_refusal(t,
                       mdrun(t, formatted(t, "%s=1 %s=1", pairs[i][0], pairs[i][1]), "-deffnm md"),
                       formatted(t, "%s contradicts %s", pairs[i][0], pairs[i][1]));
}

TSR_TESTS(TSR_TEST(test_either_pair_kernel_can_be_forced),
          TSR_TEST(test_either_form_of_ewald_can_be_forced),
          TSR_TEST(test_no_step_or_every_step_is_timed),
          TSR_TEST(test_launches_and_waits_change_no_bit),
          TSR_TEST(test_a_blocking_wait_sleeps_and_a_polling_one_does_not),
          TSR_TEST(test_energies_or_pruning_at_every_step),
          TSR_TEST(test_a_run_without_energies_can_be_continued),
          TSR_TEST(test_what_needs_energies_refuses_to_go_without),
          TSR_TEST(test_the_cpu_can_go_without_simd),
          TSR_TEST(test_an_instruction_set_can_be_forced),
          TSR_TEST(test_a_contradiction_names_both_and_touches_nothing))
