#include "cli/ranks.h"

#include "cli/commands.h"
#include "cli/environment.h"

#include <stdlib.h>

#if !TSR_WITH_MPI

tsr_status ranks_join(ranks *out, tsr_error *err)
{
    (void)out;
    if (!launcher_variable()) return TSR_OK;
    return refuse_copies("this tessera was built without MPI", "build it with this launcher's MPI",
                         err);
}

int ranks_leave(ranks *r, tsr_status status, tsr_error *err, int success)
{
    (void)r;
    return conclude_command(status, err) ? EXIT_FAILURE : success;
}

void ranks_print_library(FILE *stream)
{
    (void)fputs("none", stream);
}

#else

#include "base/clock.h"
#include "base/pool.h"
#include "base/signpost.h"
#include "device/processors.h"

#include <limits.h>
#include <math.h>
#include <mpi.h>
#include <string.h>
#include <unistd.h>
#if defined(OPEN_MPI)
#include <mpi-ext.h>
#endif

enum {
    TAG_OF_FAILURE = TSR_CHANNEL_COUNT,
    PAUSES_PER_TEST = 8 /* since the rank that is awaited may be on the same core */
};

/* Most errors strike all ranks alike, and rank 0 then has files to finish. So it gives up on a wait
 * only this long after another rank's error. */
static const double grace_seconds = 2;

typedef struct world {
    tsr_transport transport;
    tsr_pool pool;
    const ranks *ranks;
    MPI_Request *requests[TSR_CHANNEL_COUNT]; /* [2 size] */
    int request_counts[TSR_CHANNEL_COUNT];
    int *counts, *offsets; /* [size] */

    MPI_Comm last_word;  /* apart, since a rank that fails skips collectives of the others */
    MPI_Request failure; /* the sending of an error; on rank 0, a standing receive into the next */
    tsr_error error;
    int failed_rank; /* or 0 */
    int failures;
} world;

static bool has_heard_of_failure(world *w)
{
    if (w->transport.rank > 0 || w->failed_rank > 0) return w->failed_rank > 0;
    int has_come = 0;
    MPI_Status status;
    MPI_Test(&w->failure, &has_come, &status);
    if (has_come) w->failed_rank = status.MPI_SOURCE;
    return has_come;
}

static tsr_status blame_rank(const world *w, tsr_error *err)
{
    return tsr_fail(err, TSR_ERR_DEVICE, "on rank %d, %s", w->failed_rank, w->error.message);
}

static bool is_done(int count, MPI_Request *requests)
{
    /* In MPICH this is the address 1, which GCC takes for an empty array if it sees the value. */
    MPI_Status *const volatile ignored = MPI_STATUSES_IGNORE;
    int done = 0;
    MPI_Testall(count, requests, &done, ignored);
    return done;
}

static void await(world *w, int count, MPI_Request *requests)
{
    for (double deadline = INFINITY; !is_done(count, requests);) {
        for (int n = 0; n < PAUSES_PER_TEST; n++) tsr_relax();
        if (!has_heard_of_failure(w)) continue;
        deadline = fmin(deadline, tsr_seconds() + grace_seconds);
        if (tsr_seconds() < deadline) continue;
        tsr_error err;
        const tsr_status status = blame_rank(w, &err);
        if (w->ranks->on_failure) w->ranks->on_failure(w->ranks->context, &err);
        MPI_Abort(MPI_COMM_WORLD, conclude_command(status, &err));
    }
}

/* MPI counts in an int. No frame comes near that, and a mesh only on very few ranks. */
static int count_of(size_t bytes)
{
    tsr_error err;
    if (bytes > INT_MAX)
        MPI_Abort(MPI_COMM_WORLD,
                  conclude_command(
                      tsr_fail(&err, TSR_ERR_UNSUPPORTED,
                               "a message has %zu bytes, too many for MPI; use more ranks", bytes),
                      &err));
    return (int)bytes;
}

static void start(tsr_transport *self, tsr_channel channel, const tsr_message *messages, int count)
{
    world *w = (world *)self;
    MPI_Request *request = w->requests[channel];
    for (const tsr_message *m = messages; m < messages + count; m++, request++) {
        if (m->is_incoming)
            MPI_Irecv(m->data, count_of(m->bytes), MPI_BYTE, m->rank, (int)channel, MPI_COMM_WORLD,
                      request);
        else
            MPI_Isend(m->data, count_of(m->bytes), MPI_BYTE, m->rank, (int)channel, MPI_COMM_WORLD,
                      request);
    }
    w->request_counts[channel] = count;
}

static bool finish(tsr_transport *self, tsr_channel channel, bool waits)
{
    world *w = (world *)self;
    if (waits) await(w, w->request_counts[channel], w->requests[channel]);
    return waits || is_done(w->request_counts[channel], w->requests[channel]);
}

/* NOLINTBEGIN(clang-analyzer-optin.mpi.MPI-Checker): it knows of waits, but not of tests. */

static void sum(tsr_transport *self, int64_t *values, int count)
{
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, values, count, MPI_UINT64_T, MPI_SUM, MPI_COMM_WORLD, &request);
    await((world *)self, 1, &request);
}

static void share(tsr_transport *self, void *all, const size_t *starts)
{
    world *w = (world *)self;
    for (int r = 0; r < self->size; r++) {
        w->offsets[r] = count_of(starts[r]);
        w->counts[r] = count_of(starts[r + 1]) - w->offsets[r];
    }
    MPI_Request request;
    MPI_Iallgatherv(MPI_IN_PLACE, 0, MPI_DATATYPE_NULL, all, w->counts, w->offsets, MPI_BYTE,
                    MPI_COMM_WORLD, &request);
    await(w, 1, &request);
}

static bool takes_cuda_memory(void)
{
#if defined(MPIX_CUDA_AWARE_SUPPORT) || defined(MPIX_GPU_SUPPORT_CUDA) /* Open MPI, MPICH 4 */
    return !getenv("GMX_DISABLE_DIRECT_GPU_COMM") && MPIX_Query_cuda_support();
#else
    return false;
#endif
}

/* Launchers give ranks masks that are either the same or apart, so the lowest processor tells. */
static void find_place(ranks *r)
{
    tsr_processor_mask mask = {0};
    int lowest = 0;
    if (sched_getaffinity(0, sizeof mask, mask.sets) == 0)
        while (!CPU_ISSET_S(lowest, sizeof mask, mask.sets)) lowest++;
    MPI_Comm node, alike;
    MPI_Comm_split_type(MPI_COMM_WORLD, MPI_COMM_TYPE_SHARED, 0, MPI_INFO_NULL, &node);
    MPI_Comm_split(node, lowest, 0, &alike);
    MPI_Comm_rank(node, &r->node_rank);
    MPI_Comm_rank(alike, &r->mask_rank);
    MPI_Comm_size(alike, &r->mask_size);
    MPI_Comm_free(&alike);
    MPI_Comm_free(&node);
}

static tsr_status open_world(ranks *r, int rank, int size, tsr_error *err)
{
    tsr_pool pool = {0};
    world *w = TSR_NEW(&pool, world, 1);
    if (!w) return tsr_pool_status(&pool, err);
    *w = (world){.transport = {rank, size, takes_cuda_memory(), start, finish, sum, share},
                 .ranks = r,
                 .failure = MPI_REQUEST_NULL,
                 .counts = TSR_NEW(&pool, int, size),
                 .offsets = TSR_NEW(&pool, int, size)};
    for (int c = 0; c < TSR_CHANNEL_COUNT; c++)
        w->requests[c] = TSR_NEW(&pool, MPI_Request, 2 * size);
    w->pool = pool;
    TSR_TRY(tsr_pool_status(&pool, err));
    find_place(r);
    MPI_Comm_dup(MPI_COMM_WORLD, &w->last_word);
    if (rank == 0)
        MPI_Irecv(&w->error, sizeof w->error, MPI_BYTE, MPI_ANY_SOURCE, TAG_OF_FAILURE,
                  w->last_word, &w->failure);
    r->transport = &w->transport;
    return TSR_OK;
}

tsr_status ranks_join(ranks *out, tsr_error *err)
{
    if (!launcher_variable()) return TSR_OK;
    int provided = 0, rank = 0, size = 0;
    MPI_Init_thread(NULL, NULL, MPI_THREAD_FUNNELED, &provided);
    MPI_Comm_rank(MPI_COMM_WORLD, &rank);
    MPI_Comm_size(MPI_COMM_WORLD, &size);
    if (size > 1) return open_world(out, rank, size, err);
    MPI_Finalize();
    return refuse_copies(
        "the MPI that tessera was built with does not know that launcher",
        "use that MPI's mpirun, give srun --mpi=pmix for Open MPI or --mpi=pmi2 for MPICH", err);
}

/* How many ranks after the first have failed, or -1 if some are stuck waiting for one that has. */
static int count_failures(world *w, tsr_status status, const tsr_error *err)
{
    const bool is_first = w->transport.rank == 0;
    w->failures = !is_first && status != TSR_OK;
    if (w->failures)
        MPI_Isend(err, sizeof *err, MPI_BYTE, 0, TAG_OF_FAILURE, w->last_word, &w->failure);
    MPI_Request request;
    MPI_Iallreduce(MPI_IN_PLACE, &w->failures, 1, MPI_INT, MPI_SUM, w->last_word, &request);
    for (double deadline = INFINITY; !is_done(1, &request); usleep(1000)) {
        if (is_first && (status != TSR_OK || has_heard_of_failure(w)))
            deadline = fmin(deadline, tsr_seconds() + grace_seconds);
        if (tsr_seconds() > deadline) return -1;
    }
    return w->failures;
}

/* No receive may be open at the end, and no message unread. The first message stays. */
static void read_failures(world *w, int count)
{
    if (count == 0) MPI_Cancel(&w->failure);
    while (count > 0 && !has_heard_of_failure(w)) continue;
    for (tsr_error later; count > 1; count--)
        MPI_Recv(&later, sizeof later, MPI_BYTE, MPI_ANY_SOURCE, TAG_OF_FAILURE, w->last_word,
                 MPI_STATUS_IGNORE);
}

int ranks_leave(ranks *r, tsr_status status, tsr_error *err, int success)
{
    world *w = (world *)r->transport;
    if (!w) return conclude_command(status, err) ? EXIT_FAILURE : success;
    const int failures = count_failures(w, status, err);
    int exit_status = EXIT_SUCCESS;
    if (w->transport.rank == 0) {
        if (failures >= 0) read_failures(w, failures);
        if (status == TSR_OK && w->failed_rank > 0) status = blame_rank(w, err);
        exit_status = conclude_command(status, err) ? EXIT_FAILURE : success;
    }
    if (failures < 0) MPI_Abort(MPI_COMM_WORLD, exit_status);
    MPI_Wait(&w->failure, MPI_STATUS_IGNORE);
    MPI_Comm_free(&w->last_word);
    MPI_Finalize();
    tsr_pool_free(&w->pool);
    return exit_status;
}

/* NOLINTEND(clang-analyzer-optin.mpi.MPI-Checker) */

void ranks_print_library(FILE *stream)
{
    char text[MPI_MAX_LIBRARY_VERSION_STRING];
    MPI_Get_library_version(text, &(int){0});
    (void)fprintf(stream, "%.*s", (int)strcspn(text, ",\n"), text);
}

#endif
