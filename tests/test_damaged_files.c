/* A damaged file is refused by name, or else it is still a file that can be run: most formats have
 * no checksum. With the sanitizers, this is also the fuzzer's short seeded run. */
#include "io/tpr.h"
#include "support/command.h"
#include "support/damage.h"
#include "support/readers.h"
#include "support/samples.h"

#define MDRUN "mdrun -nb cpu -nt 1 -pin off "

static const char *const extensions[] = {"tpr", "cpt", "xtc", "trr", "gro"};
enum { TPR, CPT, KINDS = sizeof extensions / sizeof *extensions };

typedef struct sample {
    const char *name;
    tsr_model model;
    tsr_test_file files[KINDS]; /* a minimiser leaves some empty */
} sample;

static sample run_sample(tsr_test *t, int number)
{
    sample s = {.name = tsr_test_write_sample(t, number)};
    run(t, formatted(t, MDRUN "-deffnm %s", s.name));
    const char *path = tsr_test_path(t, formatted(t, "%s.tpr", s.name));
    TSR_EXPECT_OK(t, tsr_tpr_read(path, &s.model, &t->err));
    for (int kind = 0; kind < KINDS; kind++) {
        const char *name = formatted(t, "%s.%s", s.name, extensions[kind]);
        s.files[kind] = tsr_test_load(t, name);
        if (s.files[kind].size > 0)
            TSR_EXPECT_OK(t, tsr_test_read(tsr_test_path(t, name), &s.model, &t->err));
    }
    return s;
}

/* Writes a damaged copy under `name`, and returns whether its reader refuses it. A checkpoint gets
 * a new seal, so that it is as defenceless as one of GROMACS. */
static bool damage_and_read(tsr_test *t, const sample *s, int kind, const char *name,
                            unsigned *seed)
{
    const tsr_test_file file = s->files[kind];
    char *bytes = tsr_pool_string(&t->pool, file.bytes, file.size);
    const size_t size = tsr_test_damage(bytes, file.size, seed);
    tsr_test_reseal(bytes, size);
    const char *path = tsr_test_path(t, name);
    (void)unlink(path); /* a file that is overwritten waits for the disk */
    tsr_test_save(t, name, bytes, size);
    const tsr_status status = tsr_test_read(path, &s->model, &t->err);
    tsr_test_check(t, status == TSR_OK || tsr_test_is_clean_refusal(path, status, &t->err),
                   __FILE__, __LINE__, "a copy of %s: %s", s->name, t->err.message);
    return status != TSR_OK;
}

static void test_readers_refuse_by_name(tsr_test *t)
{
    enum { TRIALS = 150 };
    unsigned seed = 2026;
    int refused[KINDS] = {0};
    for (int number = 0; number < TSR_TEST_SAMPLES; number++) {
        sample s = run_sample(t, number);
        for (int kind = 0; kind < KINDS; kind++) {
            const char *name = formatted(t, "damaged.%s", extensions[kind]);
            for (int trial = 0; trial < TRIALS && s.files[kind].size > 0; trial++)
                refused[kind] += damage_and_read(t, &s, kind, name, &seed);
        }
        tsr_pool_free(&s.model.pool);
    }
    /* A .trr file is nearly all positions and velocities, which its reader does not judge. */
    for (int kind = 0; kind < KINDS; kind++) TSR_EXPECT(t, refused[kind] > TRIALS / 2);
}

static const char *command_for(tsr_test *t, const sample *s, int kind, const char *name)
{
    if (kind == TPR) return formatted(t, MDRUN "-nsteps 2 -deffnm %s -s %s", s->name, name);
    if (kind == CPT) return formatted(t, MDRUN "-nsteps 2 -deffnm %s -cpi %s", s->name, name);
    return formatted(t, MDRUN "-deffnm %s -rerun %s", s->name, name);
}

/* A sanitizer exits with 1 too, but has the last word. */
static void expect_orderly_end(tsr_test *t, const char *line)
{
    int status = 0;
    const pid_t child = start(t, line);
    const bool exited = child > 0 && waitpid(child, &status, 0) == child && WIFEXITED(status);
    tsr_test_check(t, exited && !shows(t, "Sanitizer") && !shows(t, "runtime error"), __FILE__,
                   __LINE__, "%s: wait status %#x, after:\n%s", line, status,
                   tsr_test_load(t, TERMINAL).bytes);
    if (exited && WEXITSTATUS(status) != 0) TSR_EXPECT(t, shows(t, "tessera: error: "));
}

/* What the reader refuses leaves the outputs of the earlier run as they are. What it lets through
 * may be run, or blow up, but nothing worse. */
static void test_the_command_loses_nothing_and_never_crashes(tsr_test *t)
{
    enum { CHECKPOINTS = 4, TRIALS = 16 };
    unsigned seed = 2027;
    int refused = 0, accepted = 0;
    for (int number = 0; number < TSR_TEST_SAMPLES; number++) {
        sample s = run_sample(t, number);
        for (int trial = 0; trial < TRIALS; trial++) {
            const int kind = trial < CHECKPOINTS ? CPT : TPR; /* before the outputs are replaced */
            if (s.files[kind].size == 0) continue;
            const char *name = formatted(t, "damaged.%s", extensions[kind]);
            const bool is_refused = damage_and_read(t, &s, kind, name, &seed);
            if (is_refused)
                expect_refusal(t, command_for(t, &s, kind, name), name);
            else
                expect_orderly_end(t, command_for(t, &s, kind, name));
            ++*(is_refused ? &refused : &accepted);
        }
        tsr_pool_free(&s.model.pool);
    }
    TSR_EXPECT(t, refused > 30 && accepted > 30);
}

/* The frames before a damaged one are evaluated, so a rerun may have begun its output. */
static void test_a_rerun_never_crashes(tsr_test *t)
{
    enum { TRIALS = 10 };
    unsigned seed = 2028;
    sample s = run_sample(t, 0);
    for (int kind = CPT + 1; kind < KINDS; kind++)
        for (int trial = 0; trial < TRIALS; trial++) {
            const char *name = formatted(t, "damaged.%s", extensions[kind]);
            const bool is_refused = damage_and_read(t, &s, kind, name, &seed);
            expect_orderly_end(t, command_for(t, &s, kind, name));
            if (is_refused) expect_last_line(t, TERMINAL, name);
        }
    tsr_pool_free(&s.model.pool);
}

TSR_TESTS(TSR_TEST(test_readers_refuse_by_name),
          TSR_TEST(test_the_command_loses_nothing_and_never_crashes),
          TSR_TEST(test_a_rerun_never_crashes))
