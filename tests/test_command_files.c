/* The command's files among other runs, old checkpoints, and the limits of the system. */
#include "run/recorder.h"
#include "support/short_run.h"

#include <sys/resource.h>

static void keep_copy(tsr_test *t, const char *name, const char *copy)
{
    const tsr_test_file file = tsr_test_load(t, name);
    tsr_test_save(t, copy, file.bytes, file.size);
}

static void expect_whole_run(tsr_test *t)
{
    static const char *const kinds[] = {"xtc", "trr", "edr", "gro"};
    if (!tsr_test_exists(t, "whole.gro")) run(t, MDRUN "-s md -deffnm whole");
    for (size_t i = 0; i < sizeof kinds / sizeof *kinds; i++)
        TSR_EXPECT(t, tsr_test_same_files(t, formatted(t, "md.%s", kinds[i]),
                                          formatted(t, "whole.%s", kinds[i])));
}

static void test_the_advice_on_a_damaged_checkpoint_works(tsr_test *t)
{
    const tsr_model *model = water(t, TSR_C_RESCALE);
    run(t, MDRUN "-deffnm md -cpt 0 -nsteps 30");
    const tsr_test_file file = tsr_test_load(t, "md.cpt");
    file.bytes[file.size / 2] ^= 1;
    tsr_test_save(t, "md.cpt", file.bytes, file.size);
    keep_copy(t, "md.cpt", "damaged");
    expect_refusal(t, MDRUN "-deffnm md -cpi", "the same command with -cpi md_prev.cpt");
    run(t, MDRUN "-deffnm md -cpi md_prev.cpt");
    expect_whole_run(t);
    TSR_EXPECT(t, checkpoint_step(t, model, "md.cpt") == 40);
    TSR_EXPECT(t, checkpoint_step(t, model, "md_prev.cpt") == 20);
    TSR_EXPECT(t, tsr_test_same_files(t, "#md.cpt.1#", "damaged"));
}

static void test_both_old_checkpoints_are_backed_up_when_they_are_in_the_way(tsr_test *t)
{
    const tsr_model *model = water(t, TSR_NO_BAROSTAT);
    run(t, MDRUN "-deffnm md -cpt 0 -nsteps 20");
    run(t, MDRUN "-s md -deffnm aside -cpo md -nsteps 0");
    TSR_EXPECT(t, checkpoint_step(t, model, "md.cpt") == 20);
    run(t, MDRUN "-s md -deffnm other -cpo md -cpt 0");
    TSR_EXPECT(t, checkpoint_step(t, model, "#md.cpt.1#") == 20);
    TSR_EXPECT(t, checkpoint_step(t, model, "#md_prev.cpt.1#") == 10);
    TSR_EXPECT(t, checkpoint_step(t, model, "md_prev.cpt") == 30);

    /* They would not fit the files that replace theirs. */
    run(t, MDRUN "-s md -deffnm other -cpo md -nsteps 0 -nobackup");
    TSR_EXPECT(t, !tsr_test_exists(t, "md.cpt") && !tsr_test_exists(t, "md_prev.cpt"));
}

/* The first run is a recorder of this process, so that its files stand still. */
static void test_a_second_run_on_any_file_of_the_first_is_refused(tsr_test *t)
{
    static const char *const extensions[TSR_FILE_KINDS] = {
        "log", "xtc", "trr", "edr", [TSR_FILE_GRO] = "gro", "cpt"};
    static const char *const shared[] = {"-g md", "-x md", "-o md", "-e md", "-c md", "-cpo md"};
    const tsr_model *model = water(t, TSR_NO_BAROSTAT);
    run(t, MDRUN "-s md -deffnm first -nsteps 10");
    tsr_file_request request = {.max_backups = 1};
    for (int kind = 0; kind < TSR_FILE_KINDS; kind++)
        if (extensions[kind])
            request.paths[kind] = tsr_test_path(t, formatted(t, "md.%s", extensions[kind]));
    tsr_recorder *running = NULL;
    if (!TSR_EXPECT_OK(t, tsr_recorder_create(model, &request, NULL, &running, &t->err))) return;
    TSR_EXPECT_OK(t, tsr_recorder_open(running, &(tsr_notes){0}, &t->err));

    expect_refusal(t, MDRUN "-deffnm md -nobackup", "md.log is locked");
    expect_refusal(t, MDRUN "-deffnm md -cpi first -noappend", "already running");
    expect_refusal(t, MDRUN "-deffnm md -rerun first.xtc", "md.log is locked");
    for (size_t i = 0; i < sizeof shared / sizeof *shared; i++)
        expect_refusal(t, formatted(t, MDRUN "-s md -deffnm second %s", shared[i]),
                       "already running");
    run(t, MDRUN "-s md -deffnm second -nsteps 1");

    /* As after `timeout -s KILL`, which does not wait for its command to end. */
    const pid_t next = start(t, MDRUN "-deffnm md -cpi -nsteps 1");
    for (siginfo_t ended = {0}; !ended.si_pid && !shows(t, "Waiting"); usleep(1000))
        (void)waitid(P_PID, (id_t)next, &ended, WEXITED | WNOHANG | WNOWAIT);
    TSR_EXPECT_OK(t, tsr_recorder_close(running, &t->err));
    expect_exit(t, next, 0);
}

/* The .gro is the largest file. */
static void test_a_configuration_that_does_not_fit_is_reported_and_left_out(tsr_test *t)
{
    water(t, TSR_NO_BAROSTAT);
    run(t, MDRUN "-deffnm md -nsteps 1");
    struct rlimit usual;
    TSR_EXPECT(t, getrlimit(RLIMIT_FSIZE, &usual) == 0);
    const struct rlimit low = {tsr_test_load(t, "md.gro").size - 1, usual.rlim_max};
    keep_copy(t, "md.gro", "whole.gro");
    TSR_EXPECT(t, unlink(tsr_test_path(t, "md.gro")) == 0 && setrlimit(RLIMIT_FSIZE, &low) == 0);
    const pid_t child = start(t, MDRUN "-deffnm md -nsteps 1");
    TSR_EXPECT(t, setrlimit(RLIMIT_FSIZE, &usual) == 0);
    expect_exit(t, child, 1);
    expect_last_line(t, TERMINAL, "cannot write md.gro: File too large");
    expect_last_line(t, "md.log", "cannot write md.gro: File too large");
    TSR_EXPECT(t, !tsr_test_exists(t, "md.gro") && !tsr_test_exists(t, "md.gro.tmp"));

    TSR_EXPECT(t, symlink("/dev/full", tsr_test_path(t, "full.gro")) == 0);
    expect_exit(t, start(t, MDRUN "-deffnm md -cpi -nsteps 0 -nobackup -c full.gro"), 1);
    expect_last_line(t, TERMINAL, "cannot write full.gro: No space left");
    run(t, MDRUN "-deffnm md -cpi -nsteps 0");
    TSR_EXPECT(t, tsr_test_same_files(t, "md.gro", "whole.gro"));
}

static void test_a_run_outlives_the_reader_of_its_stderr(tsr_test *t)
{
    water(t, TSR_NO_BAROSTAT);
    int ends[2];
    if (!TSR_EXPECT(t, pipe2(ends, O_CLOEXEC) == 0)) return;
    close(ends[0]);
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, t->folder);
    posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
    char *words[] = {TSR_COMMAND, "mdrun", "-nb",     "cpu", "-nt", "1",
                     "-nstlist",  "10",    "-deffnm", "md",  "-v",  NULL};
    pid_t child = 0;
    TSR_EXPECT(
        t, posix_spawn(&child, TSR_COMMAND, &actions, NULL, words, clean_environment(t, 0)) == 0);
    posix_spawn_file_actions_destroy(&actions);
    close(ends[1]);
    expect_exit(t, child, 0);
    expect_whole_run(t);
}

TSR_TESTS(TSR_TEST(test_the_advice_on_a_damaged_checkpoint_works),
          TSR_TEST(test_both_old_checkpoints_are_backed_up_when_they_are_in_the_way),
          TSR_TEST(test_a_second_run_on_any_file_of_the_first_is_refused),
          TSR_TEST(test_a_configuration_that_does_not_fit_is_reported_and_left_out),
          TSR_TEST(test_a_run_outlives_the_reader_of_its_stderr))
