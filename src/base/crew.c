/* A share is one word, from which a unit is taken by compare-and-swap. Whoever holds a unit that it
 * has not yet counted as done keeps the job from ending, and only then reads what the job is. So a
 * worker that comes late needs no notion of which job it has missed. */
#include "base/crew.h"

#include "base/signpost.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>

enum { APART = 128 }; /* bytes: processors fetch cache lines in pairs */

typedef struct share {
    uint32_t first, end;
} share;

typedef struct member {
    _Alignas(APART) _Atomic share left;
    tsr_crew *crew;
    pthread_t thread;
} member;

struct tsr_crew {
    int size, started;
    tsr_patience of_workers, of_leader;

    _Alignas(APART) tsr_signpost jobs; /* counts them */
    tsr_task *task;
    void *context;
    atomic_bool is_dismissed;

    _Alignas(APART) tsr_signpost undone; /* units of the job */
    member members[];
};

/* A unit from the near end of a worker's own share or the far end of another's, or -1. */
static int take_unit(member *owner, bool is_own)
{
    share left = atomic_load_explicit(&owner->left, memory_order_relaxed);
    while (left.first < left.end) {
        const share rest = {left.first + is_own, left.end - !is_own};
        if (atomic_compare_exchange_weak(&owner->left, &left, rest))
            return (int)(is_own ? left.first : rest.end);
    }
    return -1;
}

/* Goes down through the workers, since the far end of the share below adjoins one's own. */
static void take_part(tsr_crew *crew, int worker)
{
    uint32_t done = 0;
    for (int visited = 0, owner = worker; visited < crew->size; visited++) {
        for (int unit; (unit = take_unit(&crew->members[owner], owner == worker)) >= 0; done++)
            crew->task(crew->context, unit, worker);
        owner = (owner ? owner : crew->size) - 1;
    }
    if (done && atomic_fetch_sub(&crew->undone.value, done) == done) tsr_wake(&crew->undone);
}

static void *serve(void *argument)
{
    const member *self = argument;
    tsr_crew *crew = self->crew;
    for (uint32_t seen = 0;;) {
        seen = tsr_await_change(&crew->jobs, seen, crew->of_workers);
        if (atomic_load(&crew->is_dismissed)) return NULL;
        take_part(crew, (int)(self - crew->members));
    }
}

static void call_workers(tsr_crew *crew)
{
    atomic_fetch_add(&crew->jobs.value, 1);
    tsr_wake(&crew->jobs);
}

/* Without `firsts`, the shares are even. */
static void run(tsr_crew *crew, int units, const int *firsts, tsr_task *task, void *context)
{
    if (crew->size == 1 || units <= 1) {
        for (int unit = 0; unit < units; unit++) task(context, unit, 0);
        return;
    }
    crew->task = task;
    crew->context = context;
    atomic_store_explicit(&crew->undone.value, (uint32_t)units, memory_order_relaxed);
    for (int w = 0, first = 0; w < crew->size; w++) {
        const int end = firsts ? firsts[w + 1] : tsr_part_start(units, w + 1, crew->size);
        const share whole = {(uint32_t)first, (uint32_t)end};
        atomic_store_explicit(&crew->members[w].left, whole, memory_order_release);
        first = end;
    }
    call_workers(crew);
    take_part(crew, 0);
    for (uint32_t undone = atomic_load(&crew->undone.value); undone > 0;)
        undone = tsr_await_change(&crew->undone, undone, crew->of_leader);
}

void tsr_crew_run(tsr_crew *crew, int units, tsr_task *task, void *context)
{
    run(crew, units, NULL, task, context);
}

void tsr_crew_run_shares(tsr_crew *crew, const int *firsts, tsr_task *task, void *context)
{
    run(crew, firsts[crew->size], firsts, task, context);
}

/* A thread inherits its signal mask. Returns 0, or why the next thread did not start. */
static int start_threads(tsr_crew *crew)
{
    static const int faults[] = {SIGSEGV, SIGBUS, SIGFPE, SIGILL};
    sigset_t blocked, usual;
    sigfillset(&blocked);
    for (size_t k = 0; k < sizeof faults / sizeof *faults; k++) sigdelset(&blocked, faults[k]);
    pthread_sigmask(SIG_BLOCK, &blocked, &usual);
    int cause = 0;
    while (cause == 0 && crew->started < crew->size) {
        member *next = &crew->members[crew->started];
        next->crew = crew;
        cause = pthread_create(&next->thread, NULL, serve, next);
        crew->started += cause == 0;
    }
    pthread_sigmask(SIG_SETMASK, &usual, NULL);
    return cause;
}

tsr_status tsr_crew_create(int size, bool spins, tsr_crew **out, tsr_error *err)
{
    *out = NULL;
    const size_t bytes = sizeof(tsr_crew) + (size_t)size * sizeof(member);
    tsr_crew *crew = aligned_alloc(APART, bytes);
    if (!crew) return tsr_fail(err, TSR_ERR_MEMORY, "out of host memory for %d threads", size);
    memset(crew, 0, bytes);
    crew->size = size;
    crew->started = 1;
    if (spins) {
        /* Nothing goes on without the leader, so it never hands its time slice to a stranger. */
        crew->of_workers = (tsr_patience){.spin_until = 30e-6, .yield_until = 2e-3};
        crew->of_leader = (tsr_patience){.spin_until = 200e-6};
    }
    const int cause = start_threads(crew), started = crew->started;
    if (cause == 0) {
        *out = crew;
        return TSR_OK;
    }
    tsr_crew_destroy(crew);
    return tsr_fail(err, TSR_ERR_MEMORY,
                    "only %d of %d threads could be started (%s): ask for fewer, or raise the "
                    "limits on processes and on memory",
                    started, size, strerror(cause));
}

void tsr_crew_destroy(tsr_crew *crew)
{
    if (!crew) return;
    atomic_store(&crew->is_dismissed, true);
    call_workers(crew);
    for (int w = 1; w < crew->started; w++) pthread_join(crew->members[w].thread, NULL);
    free(crew);
}

int tsr_crew_size(const tsr_crew *crew)
{
    return crew->size;
}

pthread_t tsr_crew_thread(const tsr_crew *crew, int worker)
{
    return worker == 0 ? pthread_self() : crew->members[worker].thread;
}
