/* The laws of a crew, and of the ledgers that its workers add forces to. */
#include "device/atoms.h"
#include "support/test.h"

#include <sched.h>
#include <signal.h>
#include <stdatomic.h>
#include <string.h>

enum { MOST_WORKERS = 7, MOST_UNITS = 100 };
static const int sizes[] = {1, 2, 3, MOST_WORKERS};
enum { SIZES = sizeof sizes / sizeof *sizes };

/* Only `busy` is atomic, so that a race detector checks the order that the crew promises. */
typedef struct census {
    int visits[MOST_UNITS];
    atomic_int *busy, *clashes;
} census;

static void visit(void *context, int unit, int worker)
{
    census *c = context;
    if (atomic_fetch_add_explicit(c->busy + worker, 1, memory_order_relaxed)) ++*c->clashes;
    c->visits[unit]++;
    atomic_fetch_sub_explicit(c->busy + worker, 1, memory_order_relaxed);
}

static bool ran_once(census *c, int units)
{
    bool holds = true;
    for (int unit = 0; unit < MOST_UNITS; unit++) holds &= c->visits[unit] == (unit < units);
    memset(c->visits, 0, sizeof c->visits);
    return holds;
}

static int draw(tsr_test *t, int most)
{
    return (int)tsr_test_uniform(t, 0, most + 0.99);
}

static void run_rounds(tsr_test *t, tsr_crew *crew)
{
    enum { ROUNDS = 100, SIDES = TSR_MOST_SIDE_JOBS + 2 };
    const int size = tsr_crew_size(crew);
    atomic_int busy[MOST_WORKERS] = {0}, clashes = 0;
    census front = {.busy = busy, .clashes = &clashes}, sides[SIDES];
    for (int round = 0; round < ROUNDS; round++) {
        const int posted = draw(t, SIDES);
        int side_units[SIDES];
        for (int j = 0; j < posted; j++) {
            int firsts[MOST_WORKERS + 1] = {0};
            for (int w = 0; w < size; w++) firsts[w + 1] = firsts[w] + draw(t, MOST_UNITS / size);
            sides[j] = front;
            side_units[j] = firsts[size];
            tsr_crew_post(crew, firsts[size], j % 2 ? firsts : NULL, visit, &sides[j]);
            const int units = draw(t, j % 3 ? MOST_UNITS : 3);
            tsr_crew_run(crew, units, visit, &front);
            TSR_EXPECT(t, ran_once(&front, units));
        }
        tsr_crew_finish(crew);
        for (int j = 0; j < posted; j++) TSR_EXPECT(t, ran_once(&sides[j], side_units[j]));
    }
    TSR_EXPECT(t, clashes == 0);
}

static void test_each_unit_runs_once_and_a_worker_runs_one_at_a_time(tsr_test *t)
{
    for (int k = 0; k < 4 * SIZES; k++) {
        const int size = sizes[k / 4], cores = k & 2 ? size : (size + 1) / 2;
        tsr_crew *crew = NULL;
        if (TSR_EXPECT_OK(t, tsr_crew_create(size, cores, k & 1, &crew, &t->err)))
            run_rounds(t, crew);
        tsr_crew_destroy(crew);
    }
}

typedef struct trap {
    atomic_bool has_caught, is_open;
    sigset_t blocked;
} trap;

static void fall_in(void *context, int unit, int worker)
{
    (void)unit, (void)worker;
    trap *pit = context;
    pthread_sigmask(SIG_BLOCK, NULL, &pit->blocked);
    pit->has_caught = true;
    while (!pit->is_open) sched_yield();
}

/* Returns a crew of two whose second worker is held. */
static tsr_crew *catch_worker(tsr_test *t, trap *pit)
{
    tsr_crew *crew = NULL;
    if (!TSR_EXPECT_OK(t, tsr_crew_create(2, 2, true, &crew, &t->err))) return NULL;
    tsr_crew_post(crew, 1, NULL, fall_in, pit);
    while (!pit->has_caught) sched_yield();
    return crew;
}

static void let_go(tsr_crew *crew, trap *pit)
{
    pit->is_open = true;
    tsr_crew_finish(crew);
    tsr_crew_destroy(crew);
}

static void test_a_job_does_not_wait_for_an_absent_worker(tsr_test *t)
{
    trap pit = {0};
    tsr_crew *crew = catch_worker(t, &pit);
    if (!crew) return;
    atomic_int busy[2] = {0}, clashes = 0;
    census front = {.busy = busy, .clashes = &clashes};
    tsr_crew_run(crew, MOST_UNITS, visit, &front);
    TSR_EXPECT(t, ran_once(&front, MOST_UNITS));
    let_go(crew, &pit);
}

static void test_signals_are_left_to_the_caller(tsr_test *t)
{
    sigset_t before, after;
    pthread_sigmask(SIG_BLOCK, NULL, &before);
    trap pit = {0};
    tsr_crew *crew = catch_worker(t, &pit);
    if (!crew) return;
    pthread_sigmask(SIG_BLOCK, NULL, &after);
    let_go(crew, &pit);
    static const int signals[] = {SIGINT, SIGTERM, SIGUSR1};
    for (int k = 0; k < 3; k++) {
        TSR_EXPECT(t, sigismember(&pit.blocked, signals[k]));
        TSR_EXPECT(t, sigismember(&before, signals[k]) == sigismember(&after, signals[k]));
    }
    TSR_EXPECT(t, !sigismember(&pit.blocked, SIGSEGV));
}

/* No address space holds such a stack. */
static void test_threads_that_cannot_start_are_an_error(tsr_test *t)
{
    pthread_attr_t usual, absurd;
    pthread_getattr_default_np(&usual);
    pthread_attr_init(&absurd);
    pthread_attr_setstacksize(&absurd, (size_t)1 << 60);
    pthread_setattr_default_np(&absurd);
    t->device.threads = 3;
    tsr_device *device = NULL;
    TSR_EXPECT_FAILURE(t, tsr_device_open(&t->device, &(tsr_notes){0}, &device, &t->err),
                       "only 1 of 3 threads could be started");
    pthread_setattr_default_np(&usual);
    pthread_attr_destroy(&usual);
    pthread_attr_destroy(&absurd);
}

enum { SLOTS = 5 * TSR_BLOCK_SLOTS + TSR_MARK_SLOTS, PUSHES = 40 };

static int pushed_slot(int seed, int unit)
{
    return (seed * 131 + unit * 37) % SLOTS;
}

/* The x component wraps. */
static void push(const void *args, int unit, int worker, tsr_ledger ledger)
{
    (void)worker;
    const int seed = *(const int *)args;
    tsr_enter_fixed(ledger, pushed_slot(seed, unit), INT32_MAX, -seed, unit);
}

/* There are more rounds than a ledger keeps its pages for, and at times more jobs than it holds. */
static void expect_sums(tsr_test *t, tsr_device *device)
{
    enum { JOBS = 2400 };
    const tsr_atoms atoms = tsr_atoms_create(device, SLOTS, SLOTS, TSR_SUM_FORCE_COUNT);
    tsr_u32 want[3][SLOTS] = {0}, got[3][SLOTS];
    for (int seed = 0; seed < JOBS; seed++) {
        tsr_launch_forces(atoms.ledgers, seed % 20 < 10 ? TSR_STREAM_MAIN : TSR_STREAM_PAIRS,
                          (tsr_force_job){push, PUSHES, NULL, &seed, sizeof seed});
        for (int unit = 0; unit < PUSHES; unit++) {
            want[0][pushed_slot(seed, unit)] += INT32_MAX;
            want[1][pushed_slot(seed, unit)] -= (tsr_u32)seed;
            want[2][pushed_slot(seed, unit)] += (tsr_u32)unit;
        }
    }
    tsr_download(device, got, atoms.forces.narrow, sizeof got);
    TSR_EXPECT(t, memcmp(got, want, sizeof got) == 0);
}

static void test_all_that_is_entered_is_collected_once(tsr_test *t)
{
    for (int k = 0; k < SIZES; k++) {
        t->device.threads = sizes[k];
        tsr_device *device = NULL;
        if (TSR_EXPECT_OK(t, tsr_device_open(&t->device, &(tsr_notes){0}, &device, &t->err)))
            expect_sums(t, device);
        tsr_device_close(device);
    }
}

TSR_TESTS(TSR_TEST(test_each_unit_runs_once_and_a_worker_runs_one_at_a_time),
          TSR_TEST(test_a_job_does_not_wait_for_an_absent_worker),
          TSR_TEST(test_signals_are_left_to_the_caller),
          TSR_TEST(test_threads_that_cannot_start_are_an_error),
          TSR_TEST(test_all_that_is_entered_is_collected_once))
