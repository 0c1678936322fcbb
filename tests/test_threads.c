/* No bit of a run depends on its threads, or on other runs in the process. */
#include "support/runs.h"

#include <stdlib.h>
#include <string.h>

enum { LAST_STEP = 23, VARIANTS = 3 };

/* A run has searches, changes of the box, and frames between the searches. */
static const tsr_model *make_variant(tsr_test *t, int variant)
{
    tsr_model *model = tsr_test_solution(t, TSR_DODECAHEDRON, 2.6);
    tsr_settings *s = &model->settings;
    s->thermostat.kind = TSR_V_RESCALE;
    s->barostat.kind = variant == 1 ? TSR_PARRINELLO_RAHMAN : TSR_C_RESCALE;
    s->barostat.interval = 4;
    s->momentum_interval = 4;
    s->list = (tsr_list_settings){10, s->potential.coulomb_cutoff + 0.1, -1, -1};
    s->output = (tsr_output_settings){.sample_interval = 4,
                                      .energy_interval = 4,
                                      .x_interval = 6,
                                      .v_interval = 6,
                                      .f_interval = 6};
    if (variant == 1) s->slow = (tsr_slow_forces){2, TSR_SLOW_MESH | TSR_SLOW_DIHEDRALS};
    if (variant == 2) {
        s->slow = (tsr_slow_forces){2, TSR_SLOW_MESH | TSR_SLOW_NONBONDED};
        tsr_test_set_energy_groups(t, model, 2);
    }
    return model;
}

static bool same_bytes(const void *a, const void *b, size_t bytes)
{
    return a && b ? memcmp(a, b, bytes) == 0 : a == b;
}

static void expect_same_frames(tsr_test *t, const tsr_model *model, tsr_test_trace want,
                               tsr_test_trace got)
{
    const bool are_whole = want.last && got.last && want.count == got.count;
    TSR_EXPECT(t, are_whole);
    if (!are_whole) return;
    const size_t bytes = (size_t)model->topology.atom_count * sizeof(tsr_vec3);
    for (int n = 0; n < want.count; n++) {
        const tsr_snapshot *a = &want.frames[n], *b = &got.frames[n];
        TSR_EXPECT(t, same_bytes(a->state.x, b->state.x, bytes));
        TSR_EXPECT(t, same_bytes(a->state.v, b->state.v, bytes));
        TSR_EXPECT(t, same_bytes(a->f, b->f, bytes));
        TSR_EXPECT(t, same_bytes(a->state.box, b->state.box, sizeof a->state.box));
        TSR_EXPECT(t, same_bytes(&a->energies, &b->energies, offsetof(tsr_energies, baths)));
    }
}

static void test_any_number_of_threads_gives_the_same_bits(tsr_test *t)
{
    static const int counts[] = {2, 3, 7};
    setenv("OMP_WAIT_POLICY", "passive", 1); /* so that all take turns, on however few cores */
    t->device.backend = TSR_BACKEND_CPU;
    for (int variant = 0; variant < VARIANTS; variant++) {
        const tsr_model *model = make_variant(t, variant);
        t->device.threads = 1;
        const tsr_test_trace alone = tsr_test_run(t, model, LAST_STEP);
        TSR_EXPECT(t, alone.last && alone.last->state.box[2].z != model->start.box[2].z);
        for (size_t k = 0; k < sizeof counts / sizeof *counts; k++) {
            t->device.threads = counts[k];
            expect_same_frames(t, model, alone, tsr_test_run(t, model, LAST_STEP));
        }
    }
}

typedef struct guest {
    tsr_test test;
    const tsr_model *model;
    tsr_test_trace trace;
    pthread_t thread;
} guest;

static void *run_guest(void *argument)
{
    guest *g = argument;
    g->trace = tsr_test_run(&g->test, g->model, LAST_STEP);
    return NULL;
}

static void test_runs_in_one_process_leave_each_other_alone(tsr_test *t)
{
    enum { GUESTS = 3 };
    t->device.backend = TSR_BACKEND_CPU;
    t->device.threads = 2;
    const tsr_model *model = make_variant(t, 0);
    guest guests[GUESTS];
    int started = 0;
    for (; started < GUESTS; started++) {
        guest *g = &guests[started];
        *g = (guest){.test.device = t->device, .model = model};
        if (!TSR_EXPECT(t, pthread_create(&g->thread, NULL, run_guest, g) == 0)) break;
    }
    for (int k = 0; k < started; k++) pthread_join(guests[k].thread, NULL);
    const tsr_test_trace alone = tsr_test_run(t, model, LAST_STEP);
    for (int k = 0; k < started; k++) {
        expect_same_frames(t, model, alone, guests[k].trace);
        tsr_pool_free(&guests[k].test.pool);
    }
}

TSR_TESTS(TSR_TEST(test_any_number_of_threads_gives_the_same_bits),
          TSR_TEST(test_runs_in_one_process_leave_each_other_alone))
