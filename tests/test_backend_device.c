/* The device interface means the same on every back end. */
#include "kernels/probes.h"
#include "support/kernels.h"

#include <stdlib.h>
#include <string.h>

static const char probes[] = "kernels/probes.h";

static tsr_device *open_device(tsr_test *t)
{
    tsr_device *device = NULL;
    if (!TSR_EXPECT_OK(t, tsr_device_open(&t->device, &(tsr_notes){0}, &device, &t->err))) abort();
    tsr_device_set_sources(device, tsr_test_sources);
    return device;
}

static void close_device(tsr_test *t, tsr_device *device)
{
    TSR_EXPECT_OK(t, tsr_device_finish(device, &t->err));
    tsr_device_close(device);
}

static void *fetch(tsr_test *t, tsr_device *device, const void *array, int count, size_t size)
{
    void *host = tsr_pool_alloc(&t->pool, count, size);
    tsr_download(device, host, array, count * size);
    return host;
}
#define FETCH(t, device, array, count) fetch((t), (device), (array), (count), sizeof *(array))

static void test_arrays_start_zeroed_and_keep_what_is_written(tsr_test *t)
{
    tsr_device *device = open_device(t);
    enum { BYTES = 3000001 }; /* no whole number of words, and enough for threads to share */
    tsr_u8 *pattern = TSR_NEW(&t->pool, tsr_u8, BYTES);
    const tsr_u8 *zeros = TSR_NEW(&t->pool, tsr_u8, BYTES);
    for (int i = 0; i < BYTES; i++) pattern[i] = (tsr_u8)(1 + i % 251);

    tsr_u8 *array = TSR_DEVICE_CLONE(device, pattern, BYTES);
    TSR_EXPECT(t, memcmp(FETCH(t, device, array, BYTES), pattern, BYTES) == 0);
    TSR_EXPECT(t, tsr_device_allocated_bytes(device) >= BYTES);

    enum { CLEARED = 2000004 };
    tsr_device_zero(device, TSR_STREAM_PAIRS, array, CLEARED);
    memset(pattern, 0, CLEARED);
    TSR_EXPECT(t, memcmp(FETCH(t, device, array, BYTES), pattern, BYTES) == 0);

    tsr_device_free(device, array);
    TSR_EXPECT(t, tsr_device_allocated_bytes(device) == 0);
    array = TSR_DEVICE_NEW(device, tsr_u8, BYTES); /* most likely the same memory */
    TSR_EXPECT(t, memcmp(FETCH(t, device, array, BYTES), zeros, BYTES) == 0);
    close_device(t, device);
}

static void test_empty_work_is_fine(tsr_test *t)
{
    tsr_device *device = open_device(t);
    const tsr_fold_args args = {.values = tsr_device_clone(device, NULL, 0, sizeof(tsr_u32))};
    TSR_EXPECT(t, args.values != NULL);
    tsr_device_zero(device, TSR_STREAM_MAIN, args.values, 0);
    tsr_launch_items(device, TSR_STREAM_MAIN, TSR_LOAD_ITEM_KERNEL(device, probes, NULL, fold), 0,
                     &args);
    tsr_download(device, NULL, args.values, 0);
    tsr_download_later(device, tsr_device_alloc_staging(device, 0), args.values, 0);
    tsr_event_wait(device, tsr_event_create(device, false));
    tsr_device_free(device, NULL);
    tsr_graph_free(device, NULL);
    close_device(t, device);
}

static void test_arguments_arrive_unchanged(tsr_test *t)
{
    tsr_device *device = open_device(t);
    const double want[] = {-7, 0.25, 4.5, 200, -0x1p40 - 1, 0, 1 + 0x1p-50};
    const tsr_echo_args args = {.out = TSR_DEVICE_NEW(device, double, 7),
                                .small = -7,
                                .real = 0.25f,
                                .vector = {1, 2, 3, 4.5f},
                                .byte = 200,
                                .large = (tsr_i64)want[4],
                                .precise = want[6]};
    tsr_launch_items(device, TSR_STREAM_MAIN, TSR_LOAD_ITEM_KERNEL(device, probes, NULL, echo), 1,
                     &args);
    const double *got = FETCH(t, device, args.out, 7);
    for (int i = 0; i < 7; i++) TSR_EXPECT_NEAR(t, got[i], want[i], 0);
    close_device(t, device);
}

static void expect_each_item_once(tsr_test *t, tsr_device *device, int count)
{
    enum { BEYOND = 256 };
    const int workers = tsr_device_describe(device)->workers;
    const tsr_tally_args args = {TSR_DEVICE_NEW(device, int, count + BEYOND),
                                 TSR_DEVICE_NEW(device, tsr_i64, workers + BEYOND)};
    tsr_launch_items(device, TSR_STREAM_BONDED, TSR_LOAD_ITEM_KERNEL(device, probes, NULL, tally),
                     count, &args);
    const int *visits = FETCH(t, device, args.visits, count + BEYOND);
    for (int i = 0; i < count + BEYOND; i++) TSR_EXPECT(t, visits[i] == (i < count));

    const tsr_i64 *sums = FETCH(t, device, args.index_sums, workers);
    tsr_i64 total = 0;
    for (int w = 0; w < workers; w++) total += sums[w];
    TSR_EXPECT(t, total == (tsr_i64)count * (count - 1) / 2 << 20);
}

static void test_each_item_runs_once_on_any_number_of_threads(tsr_test *t)
{
    const int counts[] = {1, 63, 64, 65, 127, 128, 129, 100003};
    for (t->device.threads = 1; t->device.threads <= 3; t->device.threads += 2) {
        tsr_device *device = open_device(t);
        for (size_t i = 0; i < sizeof counts / sizeof *counts; i++)
            expect_each_item_once(t, device, counts[i]);
        close_device(t, device);
    }
}

static void test_blocks_share_memory_and_see_their_defines(tsr_test *t)
{
    tsr_device *device = open_device(t);
    const bool runs_blocks = tsr_device_describe(device)->runs_blocks;
    enum { BLOCKS = 5, COUNT = BLOCKS * PROBE_THREADS };
    int start[COUNT];
    for (int i = 0; i < COUNT; i++) start[i] = i;
    for (int offset = -1000; offset <= 1000; offset += 2000) {
        const tsr_define defines[] = {{"OFFSET", offset}, {0}};
        const tsr_reverse_args args = {TSR_DEVICE_CLONE(device, start, COUNT)};
        tsr_kernel *reverse = TSR_LOAD_BLOCK_KERNEL(device, probes, defines, reverse);
        if (offset > 0) /* more than a launch gets without asking, and less than any GPU has */
            tsr_kernel_configure(device, reverse, 56 << 10, TSR_PREFER_SHARED);
        tsr_launch_blocks(device, TSR_STREAM_PAIRS, reverse, BLOCKS, PROBE_THREADS, &args);
        const int *got = FETCH(t, device, args.values, COUNT);
        for (int i = 0; i < COUNT && runs_blocks; i++)
            TSR_EXPECT(t, got[i] == (i ^ (PROBE_THREADS - 1)) + offset);
    }
    if (runs_blocks)
        TSR_EXPECT_OK(t, tsr_device_status(device, &t->err));
    else
        TSR_EXPECT_FAILURE(t, tsr_device_status(device, &t->err), "cannot run tsr_reverse_kernel");
    tsr_device_close(device);
}

enum { FOLDED = 200000, ROUNDS = 10 };

/* Passes the array from the main stream through the others and back. Returns what `value` becomes.
 */
static tsr_u32 relay(tsr_device *device, const tsr_kernel *fold, tsr_u32 *array, tsr_u32 value)
{
    tsr_fold_args args = {.values = array};
    for (int s = 0; s < TSR_STREAM_COUNT; s++) {
        args.term = s + 1;
        tsr_launch_items(device, s, fold, FOLDED, &args);
        tsr_stream_wait(device, (s + 1) % TSR_STREAM_COUNT, s);
        value = 3 * value + args.term;
    }
    return value;
}

static void expect_all(tsr_test *t, const tsr_u32 *values, tsr_u32 want)
{
    int wrong = 0;
    for (int i = 0; i < FOLDED; i++) wrong += !values || values[i] != want;
    TSR_EXPECT_NEAR(t, wrong, 0, 0);
}

static void test_streams_events_and_staging_keep_their_order(tsr_test *t)
{
    tsr_device *device = open_device(t);
    const tsr_kernel *fold = TSR_LOAD_ITEM_KERNEL(device, probes, NULL, fold);
    tsr_u32 *array = TSR_DEVICE_NEW(device, tsr_u32, FOLDED);
    tsr_u32 *staging = tsr_device_alloc_staging(device, FOLDED * sizeof *array);
    tsr_event *start = tsr_event_create(device, true), *copied = tsr_event_create(device, true);
    tsr_u32 want = 0;
    for (int round = 0; round < ROUNDS; round++) {
        tsr_event_record(device, TSR_STREAM_MAIN, start);
        const tsr_u32 at_copy = relay(device, fold, array, want);
        tsr_download_later(device, staging, array, FOLDED * sizeof *array);
        tsr_event_record(device, TSR_STREAM_MAIN, copied);
        want = relay(device, fold, array, at_copy);
        tsr_event_wait(device, copied);
        expect_all(t, staging, at_copy);
        TSR_EXPECT(t, tsr_event_seconds(device, start, copied) > 0);
    }
    expect_all(t, FETCH(t, device, array, FOLDED), want);
    close_device(t, device);
}

static void test_a_graph_runs_only_when_launched(tsr_test *t)
{
    tsr_device *device = open_device(t);
    const tsr_kernel *fold = TSR_LOAD_ITEM_KERNEL(device, probes, NULL, fold);
    tsr_u32 *running = TSR_DEVICE_NEW(device, tsr_u32, FOLDED);
    tsr_u32 *restarted = TSR_DEVICE_NEW(device, tsr_u32, FOLDED);
    tsr_graph_begin(device);
    if (!tsr_device_describe(device)->has_graphs) {
        TSR_EXPECT_FAILURE(t, tsr_device_status(device, &t->err), "has no graphs");
        tsr_device_close(device);
        return;
    }
    tsr_stream_wait(device, TSR_STREAM_MAIN, TSR_STREAM_PAIRS); /* which holds nothing yet */
    tsr_device_zero(device, TSR_STREAM_MAIN, restarted, FOLDED * sizeof *restarted);
    const tsr_u32 once = relay(device, fold, restarted, 0);
    relay(device, fold, running, 0);
    tsr_graph *graph = tsr_graph_end(device);
    expect_all(t, FETCH(t, device, running, FOLDED), 0);

    tsr_u32 want = 0, growth = 1;
    for (int s = 0; s < TSR_STREAM_COUNT; s++) growth *= 3;
    for (int round = 0; round < ROUNDS; round++) {
        tsr_graph_launch(device, graph);
        want = relay(device, fold, running, growth * want + once);
    }
    tsr_graph_free(device, graph);
    expect_all(t, FETCH(t, device, running, FOLDED), want);
    expect_all(t, FETCH(t, device, restarted, FOLDED), once);

    tsr_graph_begin(device);
    tsr_device_zero(device, TSR_STREAM_PAIRS, running, sizeof *running);
    TSR_EXPECT_FAILURE(t, tsr_device_status(device, &t->err), "must wait for the main one");
    tsr_device_close(device);
}

static void test_the_first_failure_sticks(tsr_test *t)
{
    tsr_device *device = open_device(t);
    int value = 7;
    const int *array = TSR_DEVICE_CLONE(device, &value, 1);
    TSR_EXPECT(t, !tsr_device_alloc(device, 1000000000, 1000000)); /* a petabyte */

    tsr_device_fail(device, TSR_ERR_INPUT, "a later failure");
    TSR_EXPECT(t, !TSR_DEVICE_NEW(device, int, 1));
    TSR_EXPECT(t, !tsr_event_create(device, false));
    tsr_launch_items(device, TSR_STREAM_MAIN, TSR_LOAD_ITEM_KERNEL(device, probes, NULL, fold), 1,
                     &(tsr_fold_args){0});
    tsr_download(device, &value, array, sizeof value);
    TSR_EXPECT(t, value == 0);
    TSR_EXPECT(t, tsr_device_status(device, &t->err) == TSR_ERR_MEMORY);
    TSR_EXPECT_FAILURE(t, tsr_device_finish(device, &t->err), "1000000000.0 MB more were needed");
    tsr_device_close(device);
}

static void test_running_out_of_memory_says_how_much_was_needed(tsr_test *t)
{
    tsr_device *device = open_device(t);
    TSR_EXPECT(t, TSR_DEVICE_NEW(device, int, 500000) != NULL);
    TSR_EXPECT(t, !tsr_device_alloc(device, SIZE_MAX, SIZE_MAX));
    TSR_EXPECT_FAILURE(t, tsr_device_status(device, &t->err), "needed, beside the 2.0 MB");
    TSR_EXPECT_FAILURE(t, tsr_device_status(device, &t->err), tsr_device_describe(device)->name);
    tsr_device_close(device);

    device = open_device(t);
    TSR_EXPECT(t, !tsr_device_alloc_staging(device, 1000000000000000));
    TSR_EXPECT_FAILURE(t, tsr_device_status(device, &t->err), "1000000000.0 MB more were needed");
    tsr_device_close(device);
}

static void test_a_launch_that_is_refused_names_its_kernel(tsr_test *t)
{
    tsr_device *device = open_device(t);
    const tsr_device_info *info = tsr_device_describe(device);
    if (info->runs_blocks) {
        const tsr_define defines[] = {{"OFFSET", 1000}, {0}};
        const tsr_reverse_args args = {TSR_DEVICE_NEW(device, int, PROBE_THREADS)};
        tsr_launch_blocks(device, TSR_STREAM_MAIN,
                          TSR_LOAD_BLOCK_KERNEL(device, probes, defines, reverse), 1,
                          2 * info->max_block_threads, &args);
        TSR_EXPECT_FAILURE(t, tsr_device_finish(device, &t->err), "to launch tsr_reverse_kernel");
    }
    tsr_device_close(device);
}

static void expect_load_failure(tsr_test *t, const char *file, const char *phrase)
{
    static const tsr_source sources[] = {
        {"empty.h", "#include \"physics/dialect.h\"\n"},
        {"outer.h", "#if 0\n#include \"inner.h\"\n#endif\n#include \"inner.h\"\n"},
        {"inner.h", "#ifndef INNER_H\n#define INNER_H\n#if 0\n#include \"physics/box.h\"\n#endif\n"
                    "#error on line six\n#endif\n"},
        {0}};
    tsr_device *device = open_device(t);
    tsr_device_set_sources(device, sources);
    if (tsr_device_describe(device)->runs_blocks) {
        TSR_EXPECT(t, !TSR_LOAD_ITEM_KERNEL(device, file, NULL, fold));
        TSR_EXPECT_FAILURE(t, tsr_device_status(device, &t->err), phrase);
    } else {
        TSR_EXPECT(t, TSR_LOAD_ITEM_KERNEL(device, file, NULL, fold) != NULL);
    }
    tsr_device_close(device);
}

static void test_a_bad_kernel_file_is_named(tsr_test *t)
{
    expect_load_failure(t, "absent.h", "absent.h is not a kernel source");
    expect_load_failure(t, "empty.h", "empty.h has no kernel tsr_fold_kernel");
    expect_load_failure(t, "outer.h",
                        t->device.backend == TSR_BACKEND_CUDA ? "inner.h(6)" : "inner.h:6");
}

static void test_a_request_is_met_or_refused(tsr_test *t)
{
    tsr_device *device = open_device(t);
    const tsr_device_info info = *tsr_device_describe(device);
    close_device(t, device);
    TSR_EXPECT(t, info.backend == t->device.backend);

    const tsr_notes quiet = {0};
    const tsr_device_request absurd = {.backend = info.backend, .gpu_id = 99, .threads = 99999};
    TSR_EXPECT_FAILURE(t, tsr_device_open(&absurd, &quiet, &device, &t->err),
                       info.runs_blocks ? "device 99" : "99999 threads");
    TSR_EXPECT(t, device == NULL);

    /* PoCL's CPU device is only for those who ask for it. */
    if (!strstr(info.name, "pthread-") && !strstr(info.name, "cpu-")) return;
    t->device.backend = TSR_BACKEND_AUTO;
    device = open_device(t);
    TSR_EXPECT(t, tsr_device_describe(device)->backend != TSR_BACKEND_OPENCL);
    close_device(t, device);
}

TSR_TESTS(TSR_TEST(test_arrays_start_zeroed_and_keep_what_is_written),
          TSR_TEST(test_empty_work_is_fine), TSR_TEST(test_arguments_arrive_unchanged),
          TSR_TEST(test_each_item_runs_once_on_any_number_of_threads),
          TSR_TEST(test_blocks_share_memory_and_see_their_defines),
          TSR_TEST(test_streams_events_and_staging_keep_their_order),
          TSR_TEST(test_a_graph_runs_only_when_launched), TSR_TEST(test_the_first_failure_sticks),
          TSR_TEST(test_running_out_of_memory_says_how_much_was_needed),
          TSR_TEST(test_a_launch_that_is_refused_names_its_kernel),
          TSR_TEST(test_a_bad_kernel_file_is_named), TSR_TEST(test_a_request_is_met_or_refused))
