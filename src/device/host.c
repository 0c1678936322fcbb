/* The driver of the simd and plain back ends: all work runs at once, on OpenMP threads. */
#include "base/clock.h"
#include "device/driver.h"
#include "device/pinning.h"

#include <omp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

enum {
    CACHE_LINE = 64,
    MIN_PARALLEL_ITEMS = 64, /* fewer take less time than waking the team */
    CHUNKS_PER_THREAD = 8,   /* evens out items whose cost varies along the range */
    MIN_PARALLEL_BYTES = 1 << 20
};

static void host_close(tsr_device *device)
{
    tsr_unpin_threads(device->state);
}

static void host_release(tsr_device *device, tsr_handle_kind kind, void *handle)
{
    (void)device, (void)kind;
    free(handle);
}

static void host_finish(tsr_device *device)
{
    (void)device;
}

static void host_stream_wait(tsr_device *device, tsr_stream waiter, tsr_stream signaller)
{
    (void)device, (void)waiter, (void)signaller;
}

static void *host_alloc(tsr_device *device, size_t bytes)
{
    (void)device;
    void *array = NULL;
    return posix_memalign(&array, CACHE_LINE, bytes) == 0 ? array : NULL;
}

static void host_copy(tsr_device *device, void *to, const void *from, size_t bytes)
{
    (void)device;
    memcpy(to, from, bytes);
}

static void host_zero(tsr_device *device, tsr_stream stream, void *array, size_t bytes)
{
    (void)stream;
    const int parts = bytes < MIN_PARALLEL_BYTES ? 1 : device->info.workers;
#pragma omp parallel for num_threads(parts) schedule(static)
    for (int part = 0; part < parts; part++) {
        const size_t begin = bytes * part / parts, end = bytes * (part + 1) / parts;
        memset((char *)array + begin, 0, end - begin);
    }
}

/* The team is whole or absent: libgomp ends the threads that a smaller team leaves out, and
 * their pinning with them. Chunks are dealt in a fixed order, so data stays in its core's cache. */
static void host_launch(tsr_device *device, tsr_stream stream, const tsr_launch *launch)
{
    (void)stream;
    tsr_item_loop *loop = launch->kernel->host_loop;
    const int workers = device->info.workers;
    if (workers == 1 || (launch->blocks == 1 && launch->count < MIN_PARALLEL_ITEMS)) {
        loop(launch->args, 0, launch->count, 0);
        return;
    }
    const tsr_i64 count = launch->count;
    const int chunks = workers * CHUNKS_PER_THREAD;
#pragma omp parallel for num_threads(workers) schedule(static, 1)
    for (int chunk = 0; chunk < chunks; chunk++)
        loop(launch->args, (int)(count * chunk / chunks), (int)(count * (chunk + 1) / chunks),
             omp_get_thread_num());
}

/* An event is a clock reading. */
static void *host_event_create(tsr_device *device, bool timed)
{
    (void)timed;
    double *seconds = calloc(1, sizeof *seconds);
    if (!seconds) tsr_device_fail(device, TSR_ERR_MEMORY, "out of host memory");
    return seconds;
}

static void host_event_record(tsr_device *device, tsr_stream stream, void *event)
{
    (void)device, (void)stream;
    *(double *)event = tsr_seconds();
}

static void host_event_wait(tsr_device *device, void *event)
{
    (void)device, (void)event;
}

static double host_event_seconds(tsr_device *device, const void *from, const void *to)
{
    (void)device;
    return *(const double *)to - *(const double *)from;
}

const tsr_driver tsr_host_driver = {
    .close = host_close,
    .release = host_release,
    .finish = host_finish,
    .stream_wait = host_stream_wait,
    .alloc = host_alloc,
    .alloc_staging = host_alloc,
    .upload = host_copy,
    .download = host_copy,
    .zero = host_zero,
    .launch = host_launch,
    .event_create = host_event_create,
    .event_record = host_event_record,
    .event_wait = host_event_wait,
    .event_seconds = host_event_seconds,
};

/* Linux names x86 processors in /proc/cpuinfo. Others stay "the CPU". */
static void name_processor(tsr_device_info *info)
{
    (void)snprintf(info->name, sizeof info->name, "the CPU");
    FILE *file = fopen("/proc/cpuinfo", "re");
    if (!file) return;
    char line[sizeof info->name];
    while (fgets(line, sizeof line, file))
        if (sscanf(line, "model name : %255[^\n]", info->name) == 1) break;
    (void)fclose(file);
}

bool tsr_open_host(tsr_device *device, const tsr_device_request *request, const tsr_notes *notes)
{
    /* OpenMP's default is OMP_NUM_THREADS, or else the size of the affinity mask. */
    const int threads = request->threads ? request->threads : omp_get_max_threads();
    if (threads < 1 || threads > TSR_MAX_THREADS)
        tsr_device_fail(device, TSR_ERR_INPUT, "cannot run on %d threads: ask for 1 to %d", threads,
                        TSR_MAX_THREADS);
    if (request->backend == TSR_BACKEND_SIMD && request->switches.no_simd)
        tsr_device_fail(device, TSR_ERR_INPUT,
                        "GMX_DISABLE_SIMD_KERNELS contradicts -backend simd");
    const tsr_isa isa = request->switches.isa ? request->switches.isa : tsr_fastest_isa();
    if (request->backend == TSR_BACKEND_SIMD && isa == TSR_ISA_NONE)
        tsr_device_fail(
            device, TSR_ERR_UNSUPPORTED,
            "the simd back end needs AVX2 with FMA, or NEON, which this processor lacks: use "
            "the plain back end");
    if (device->status != TSR_OK) return true;

    const bool wants_simd = request->backend != TSR_BACKEND_PLAIN && !request->switches.no_simd;
    const bool simd = wants_simd && isa != TSR_ISA_NONE;
    if (wants_simd && !simd)
        tsr_note(notes, TSR_NOTE,
                 "This processor has neither AVX2 with FMA nor NEON, so the slower plain back end "
                 "runs.");
    device->driver = &tsr_host_driver;
    device->info = (tsr_device_info){.backend = simd ? TSR_BACKEND_SIMD : TSR_BACKEND_PLAIN,
                                     .is_cpu = true,
                                     .isa = simd ? isa : TSR_ISA_NONE,
                                     .workers = threads,
                                     .multiprocessors = threads};
    name_processor(&device->info);
    tsr_note(notes, TSR_INFO, "Back end %s on %s, with %d thread%s.",
             tsr_backend_name(device->info.backend), device->info.name, threads,
             threads == 1 ? "" : "s");
    if (threads > omp_get_num_procs())
        tsr_note(notes, TSR_NOTE, "%d threads share %d hardware thread%s, which is slow.", threads,
                 omp_get_num_procs(), omp_get_num_procs() == 1 ? "" : "s");
    device->state = tsr_pin_threads(request->pinning, request->pin_layout, threads, notes);
    return true;
}
