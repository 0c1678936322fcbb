/* Pinning stays inside the affinity mask, and leaves no trace on other threads. */
#include "support/test.h"

#include <omp.h>
#include <sched.h>
#include <string.h>

enum { MAX_THREADS = 4 };

/* The affinity mask of each thread in the team. */
static void read_masks(int threads, cpu_set_t masks[MAX_THREADS])
{
#pragma omp parallel num_threads(threads)
    sched_getaffinity(0, sizeof *masks, &masks[omp_get_thread_num()]);
}

static void expect_pins(tsr_test *t, tsr_pinning pinning, int threads, bool pinned)
{
    cpu_set_t before[MAX_THREADS], during[MAX_THREADS], after[MAX_THREADS];
    t->device.pinning = pinning;
    t->device.threads = threads;
    tsr_device *device = NULL;
    read_masks(threads, before);
    TSR_EXPECT_OK(t, tsr_device_open(&t->device, &(tsr_notes){0}, &device, &t->err));
    read_masks(threads, during);
    tsr_device_close(device);
    read_masks(threads, after);

    TSR_EXPECT(t, memcmp(before, after, threads * sizeof *after) == 0);
    TSR_EXPECT(t, CPU_EQUAL(&during[0], &before[0])); /* which threads started later inherit */
    cpu_set_t unclaimed = before[0];
    for (int i = 1; i < threads; i++) {
        cpu_set_t claimed;
        CPU_AND(&claimed, &unclaimed, &during[i]);
        CPU_XOR(&unclaimed, &unclaimed, &claimed);
        if (pinned)
            TSR_EXPECT(t, CPU_COUNT(&during[i]) == 1 && CPU_COUNT(&claimed) == 1);
        else
            TSR_EXPECT(t, CPU_EQUAL(&during[i], &before[i]));
    }
}

static void test_threads_get_cores_of_their_own_only_when_asked(tsr_test *t)
{
    const int allowed = omp_get_num_procs();
    const bool left_to_us = omp_get_proc_bind() == omp_proc_bind_false;
    for (int threads = 1; threads <= MAX_THREADS; threads++) {
        expect_pins(t, TSR_PIN_OFF, threads, false);
        expect_pins(t, TSR_PIN_ON, threads, left_to_us && threads <= allowed);
        if (threads != allowed) expect_pins(t, TSR_PIN_AUTO, threads, false);
    }
}

TSR_TESTS(TSR_TEST(test_threads_get_cores_of_their_own_only_when_asked))
