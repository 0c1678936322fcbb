/* The tessera command, run as a user would, in the test's folder. */
#include "support/short_run.h"

#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static void expect_same_run(tsr_test *t)
{
    TSR_EXPECT(t, tsr_test_same_files(t, "md.xtc", "whole.xtc"));
    TSR_EXPECT(t, tsr_test_same_files(t, "md.trr", "whole.trr"));
    TSR_EXPECT(t, tsr_test_same_files(t, "md.edr", "whole.edr"));
    TSR_EXPECT(t, tsr_test_same_files(t, "md.gro", "whole.gro"));
}

static void test_help_and_version_need_no_input(tsr_test *t)
{
    run(t, "--help");
    TSR_EXPECT(t, shows(t, "mdrun"));
    run(t, "--version");
    TSR_EXPECT(t, shows(t, "tessera " TSR_VERSION "\n"));
    run(t, "mdrun -h");
    TSR_EXPECT(t, shows(t, "-x traj_comp.xtc") && shows(t, "-[no]append"));
}

static void test_a_bad_command_is_refused_by_name_and_touches_nothing(tsr_test *t)
{
    static const char *const cases[][2] = {
        {"grompp", "unknown command 'grompp'"},
        {"mdrun", "topol.tpr"},
        {"mdrun md.tpr", "'md.tpr' belongs to no option"},
        {"mdrun -deffnm", "-deffnm needs a value"},
        {"mdrun -deffnm md -fast", "unknown option -fast"},
        {"mdrun -deffnm md -nonsteps", "unknown option -nonsteps"},
        {"mdrun -deffnm md -nsteps=5", "-nsteps=5: a value follows its option after a space"},
        {"mdrun -deffnm md -cpi md.cpt\r", "'md.cpt' is followed by a carriage return"},
        {"mdrun -deffnm md -cpi \u2013v", "'\u2013v' starts with a typographic dash"},
        {"mdrun -deffnm md -cpt \u22121", "typographic dash"},
        {"mdrun -deffnm md -c out.ESP", "format .ESP"},
        {"mdrun -deffnm md -x out.tng", "format .tng"},
        {"mdrun -deffnm md -nsteps 1e6", "-nsteps takes a whole number"},
        {"mdrun -deffnm md -nsteps 99999999999999999999", "-nsteps must be at most"},
        {"mdrun -deffnm md -nt -1", "-nt must be at least 0"},
        {"mdrun -deffnm md -maxh 1,5", "-maxh takes a number"},
        {"mdrun -deffnm md -v maybe", "-v takes yes or no"},
        {"mdrun -deffnm md -pin yes", "-pin takes auto|on|inherit|off"},
        {"mdrun -deffnm md -gpu_id first", "-gpu_id takes"},
        {"mdrun -deffnm md -append -noappend", "append is given more than once"},
        {"mdrun -deffnm md -nb cpu -backend cuda", "-nb cpu contradicts -backend cuda"},
        {"mdrun -deffnm md -nb gpu -backend simd", "-nb gpu contradicts -backend simd"},
        {"mdrun -deffnm md -nb cpu -pme gpu", "-pme gpu contradicts -nb cpu"},
        {"mdrun -deffnm md -nt 1 -ntomp 2", "-nt 1 contradicts -ntomp 2"},
        {"mdrun -deffnm md -resethway -resetstep 5", "-resethway contradicts -resetstep"},
        {"mdrun -deffnm md -cpi -append", "there is no checkpoint"},
        {"mdrun -deffnm md -cpi junk", "junk.cpt is damaged or of another type"},
        {"mdrun -deffnm md -c absent/out", "absent/out.gro"},
        {"mdrun -deffnm md -nb gpu -gpu_id 99,", "error"},
    };
    water(t, TSR_NO_BAROSTAT);
    tsr_test_save(t, "md.log", "an earlier run", 14);
    tsr_test_save(t, "junk.cpt", "some text", 9);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_refusal(t, cases[i][0], cases[i][1]);
}

static void test_a_run_writes_its_files_under_the_usual_names(tsr_test *t)
{
    const tsr_model *model = water(t, TSR_NO_BAROSTAT);
    run(t, MDRUN "-s md -v -cpi -dlb YES -reprod -ntmpi 1 -tunepme true -gpu_id 12,3");
    TSR_EXPECT(t, shows(t, "a run uses one, here 12") && shows(t, "-gpu_id changes nothing"));
    static const char *const names[] = {"traj.trr", "traj_comp.xtc", "confout.gro"};
    for (int i = 0; i < 3; i++) TSR_EXPECT(t, tsr_test_load(t, names[i]).size > 0);
    TSR_EXPECT(t, tsr_test_read_edr(t, "ener.edr")->frame_count == 3);
    TSR_EXPECT(t, checkpoint_step(t, model, "state.cpt") == 40);
    TSR_EXPECT(t, shows(t, " ns/day ") && shows(t, " left") && !shows(t, "\r"));

    static const char *const in_order[] = {
        "Command line:",  "Input Parameters:", "-dlb changes nothing", "PME is tuned",
        "Started mdrun",  "Energies (kJ/mol)", "A V E R A G E S",      "Time by phase",
        "\nPerformance:", "Finished mdrun"};
    const char *log = tsr_test_load(t, "md.log").bytes;
    for (size_t i = 0; log && i < sizeof in_order / sizeof *in_order; i++) {
        log = strstr(log, in_order[i]);
        tsr_test_check(t, log != NULL, __FILE__, __LINE__, "the log lacks %s", in_order[i]);
    }

    run(t, MDRUN "-s md.tpr -deffnm 100%s.\xc3\xa9 -x frames.300K -e E.EDR -nsteps 0");
    TSR_EXPECT(t, tsr_test_exists(t, "100%s.\xc3\xa9.log") && tsr_test_exists(t, "E.EDR"));
    TSR_EXPECT(t,
               tsr_test_exists(t, "frames.300K.xtc") && !tsr_test_exists(t, "100%s.\xc3\xa9.cpt"));
}

static void test_a_benchmark_times_its_second_half_and_saves_nothing(tsr_test *t)
{
    water(t, TSR_NO_BAROSTAT);
    run(t, MDRUN "-deffnm md -resethway -noconfout");
    TSR_EXPECT(t, tsr_test_file_says(t, "md.log", "steps 21 to 40"));
    TSR_EXPECT(t, !tsr_test_exists(t, "md.gro") && !tsr_test_exists(t, "md.cpt"));
    run(t, MDRUN "-deffnm md -resetstep 7 -cpt -1");
    TSR_EXPECT(t, tsr_test_file_says(t, "md.log", "steps 8 to 40"));
    TSR_EXPECT(t, tsr_test_exists(t, "#md.log.1#") && !tsr_test_exists(t, "md.cpt"));
    TSR_EXPECT(t, tsr_test_same_files(t, "md.edr", "#md.edr.1#"));
}

static void test_two_halves_are_one_run_to_the_bit(tsr_test *t)
{
    for (int kind = TSR_NO_BAROSTAT; kind <= TSR_PARRINELLO_RAHMAN; kind++) {
        const tsr_model *model = water(t, (tsr_barostat)kind);
        run(t, MDRUN "-s md -deffnm whole -cpt 0");
        run(t, MDRUN "-deffnm md -nsteps 10");
        run(t, MDRUN "-deffnm md -cpi -nsteps 20");
        TSR_EXPECT(t, checkpoint_step(t, model, "md.cpt") == 30);
        run(t, MDRUN "-deffnm md -cpi md.cpt -append");
        expect_same_run(t);
        run(t, MDRUN "-deffnm md -cpi"); /* a finished run stays as it is */
        expect_same_run(t);
    }
    run(t, MDRUN "-deffnm md -cpi -noappend -nsteps 20");
    TSR_EXPECT(t, tsr_test_read_edr(t, "md.part0004.edr")->frames[1].step == 60);
    expect_refusal(t, MDRUN "-deffnm md -cpi", "is at step 60, but md.tpr ends at step 40");
    run(t, MDRUN "-deffnm md -cpi -nsteps 0");
    TSR_EXPECT(t, shows(t, "used -noappend, so this one writes md.part0005.log"));
}

static void test_a_new_run_keeps_the_checkpoint_of_the_old_one(tsr_test *t)
{
    const tsr_model *model = water(t, TSR_NO_BAROSTAT);
    run(t, MDRUN "-deffnm md -nsteps 5");
    run(t, MDRUN "-deffnm md -cpi mistyped -cpt 0");
    run(t, MDRUN "-deffnm md -cpi -nsteps 10");
    TSR_EXPECT(t, checkpoint_step(t, model, "#md.cpt.1#") == 5);
    TSR_EXPECT(t, checkpoint_step(t, model, "md_prev.cpt") == 40);
    TSR_EXPECT(t, !tsr_test_exists(t, "#md.cpt.2#"));
}

static void expect_to_continue_exactly(tsr_test *t, const tsr_model *model)
{
    const long long step = checkpoint_step(t, model, "md.cpt");
    if (!TSR_EXPECT(t, step > 0 && !tsr_test_exists(t, "md.gro"))) return;
    TSR_EXPECT(t, tsr_test_file_says(t, "md.log", "Performance:"));
    run(t, MDRUN "-deffnm md -cpi -nsteps 15");
    char line[128];
    (void)snprintf(line, sizeof line, MDRUN "-s md -deffnm whole -nsteps %lld", step + 15);
    run(t, line);
    expect_same_run(t);
}

static void test_maxh_stops_with_a_checkpoint(tsr_test *t)
{
    const tsr_model *model = water(t, TSR_C_RESCALE);
    run(t, MDRUN "-deffnm md -nsteps -1 -maxh 1e-9");
    TSR_EXPECT(t, shows(t, "Run time exceeded"));
    expect_to_continue_exactly(t, model);
}

/* Returns once the run handles signals, which is before it makes its log. */
static pid_t start_endless_run(tsr_test *t, const char *variables)
{
    (void)unlink(tsr_test_path(t, "md.log"));
    const pid_t child =
        start(t, formatted(t, "%s" MDRUN "-deffnm md -nsteps -1 -maxh 0.1", variables));
    siginfo_t ended = {0};
    while (child > 0 && !tsr_test_exists(t, "md.log") && !ended.si_pid) {
        usleep(1000);
        (void)waitid(P_PID, child, &ended, WEXITED | WNOHANG | WNOWAIT);
    }
    return child;
}

static void expect_death(tsr_test *t, int status, int by_signal)
{
    tsr_test_check(t, WIFSIGNALED(status) && WTERMSIG(status) == by_signal, __FILE__, __LINE__,
                   "wait status %#x, not death by signal %d", status, by_signal);
}

static void test_a_signal_stops_with_a_checkpoint(tsr_test *t)
{
    const tsr_model *model = water(t, TSR_NO_BAROSTAT);
    for (int interrupts = 0; interrupts < 2; interrupts++) {
        (void)unlink(tsr_test_path(t, "md.gro"));
        const pid_t child = start_endless_run(t, "");
        if (child <= 0) return;
        kill(child, SIGUSR1);
        kill(child, interrupts ? SIGINT : SIGTERM);
        expect_exit(t, child, 1);
        TSR_EXPECT(
            t, tsr_test_file_says(t, "md.log", interrupts ? "the INT signal" : "the TERM signal"));
        TSR_EXPECT(t, shows(t, " ns/day"));
        expect_to_continue_exactly(t, model);
    }
}

static void test_a_second_signal_shows_in_the_exit_status(tsr_test *t)
{
    const tsr_model *model = water(t, TSR_NO_BAROSTAT);
    const pid_t child = start_endless_run(t, "");
    if (child <= 0) return;
    static const int both_at_once[] = {SIGSTOP, SIGTERM, SIGINT, SIGCONT};
    for (int i = 0; i < 4; i++) kill(child, both_at_once[i]);
    expect_exit(t, child, 2);
    expect_to_continue_exactly(t, model);
}

/* The run hangs as it reports the first signal, because its stderr is a pipe that is full. */
static void test_a_third_signal_aborts_a_run_that_hangs(tsr_test *t)
{
    water(t, TSR_NO_BAROSTAT);
    TSR_EXPECT(t, setrlimit(RLIMIT_CORE, &(struct rlimit){0}) == 0);
    TSR_EXPECT(t, mkfifo(tsr_test_path(t, TERMINAL), 0600) == 0);
    const int pipe = open(tsr_test_path(t, TERMINAL), O_RDWR | O_NONBLOCK | O_CLOEXEC);
    if (!TSR_EXPECT(t, pipe >= 0)) return;
    const pid_t child = start_endless_run(t, "");
    while (write(pipe, "", 1) == 1) continue;
    int status = 0;
    while (child > 0 && waitpid(child, &status, WNOHANG) == 0) {
        kill(child, SIGINT);
        usleep(1000);
    }
    close(pipe);
    expect_death(t, status, SIGABRT);
    TSR_EXPECT(t, !tsr_test_exists(t, "md.cpt"));
}

static void test_variables_turn_the_handlers_off(tsr_test *t)
{
    static const char *const variables[] = {"GMX_NO_TERM=1 ", "GMX_NO_INT=1 ", "GMX_NO_USR1=1 "};
    static const int signals[] = {SIGTERM, SIGINT, SIGUSR1};
    water(t, TSR_NO_BAROSTAT);
    for (int i = 0; i < 3; i++) {
        (void)signal(signals[i], SIG_DFL); /* a shell's background job starts with INT ignored */
        const pid_t child = start_endless_run(t, variables[i]);
        int status = 0;
        if (child > 0 && kill(child, signals[i]) == 0) waitpid(child, &status, 0);
        expect_death(t, status, signals[i]);
    }
}

static void test_an_extended_input_goes_on_in_the_same_files(tsr_test *t)
{
    tsr_model *model = water(t, TSR_C_RESCALE);
    model->settings.first_step = model->start.step = 100;
    model->settings.step_count = 30; /* off the grid of nstenergy: its last frame must go again */
    tsr_test_write_tpr(t, "md.tpr", model, (tsr_tpr_style){0});
    run(t, MDRUN "-deffnm md");
    model->settings.step_count = 60;
    tsr_test_write_tpr(t, "longer.tpr", model, (tsr_tpr_style){0});
    run(t, MDRUN "-s longer -deffnm md -cpi");
    run(t, MDRUN "-s longer -deffnm whole");
    expect_same_run(t);
    TSR_EXPECT(t, checkpoint_step(t, model, "md.cpt") == 160);
}

static void test_cpnum_keeps_every_checkpoint(tsr_test *t)
{
    const tsr_model *model = water(t, TSR_NO_BAROSTAT);
    run(t, MDRUN "-s md -deffnm whole");
    run(t, MDRUN "-deffnm md -cpnum -cpt 0");
    for (int step = 10; step <= 40; step += 10)
        TSR_EXPECT(t, checkpoint_step(t, model, formatted(t, "md_step%d.cpt", step)) == step);
    TSR_EXPECT(t, !tsr_test_exists(t, "md.cpt") && !tsr_test_exists(t, "md_prev.cpt"));
    run(t, MDRUN "-deffnm md -cpi md_step20 -cpt 0");
    expect_same_run(t);
    TSR_EXPECT(t, tsr_test_exists(t, "md_step30.cpt") && tsr_test_exists(t, "md_step40.cpt"));
    run(t, MDRUN "-deffnm md -cpnum");
    TSR_EXPECT(t, tsr_test_exists(t, "#md_step40.cpt.1#"));
}

static void test_a_failure_in_mid_run_ends_the_log_and_stderr(tsr_test *t)
{
    water(t, TSR_NO_BAROSTAT);
    TSR_EXPECT(t, symlink("/dev/full", tsr_test_path(t, "md.xtc")) == 0);
    expect_exit(t, start(t, MDRUN "-deffnm md -nobackup"), 1);
    expect_last_line(t, TERMINAL, "cannot write md.xtc: No space left");
    expect_last_line(t, "md.log", "cannot write md.xtc: No space left");
    TSR_EXPECT(t, !tsr_test_exists(t, "md.gro"));
}

static void test_a_minimisation_reports_each_accepted_step(tsr_test *t)
{
    tsr_model *model = tsr_test_water(t, TSR_DODECAHEDRON, 2);
    model->settings.method = TSR_STEEPEST_DESCENT;
    model->settings.step_count = 12;
    tsr_test_write_tpr(t, "em.tpr", model, (tsr_tpr_style){0});
    run(t, MDRUN "-deffnm em -v");
    TSR_EXPECT(t, shows(t, "-nstlist changes nothing"));
    TSR_EXPECT(t, shows(t, "Step=   12, Dmax="));
    TSR_EXPECT(t, tsr_test_file_says(t, "em.log", "did not converge to Fmax < 10 in 13 steps."));
    TSR_EXPECT(t, tsr_test_exists(t, "em.gro") && !tsr_test_exists(t, "em.cpt"));
    TSR_EXPECT(t, tsr_test_load(t, "em.trr").size == 120 + 12 * (size_t)model->topology.atom_count);

    const tsr_test_energies *e = tsr_test_read_edr(t, "em.edr");
    const int p = tsr_test_term(t, e, "Potential");
    if (!TSR_EXPECT(t, e->frame_count > 5)) return;
    for (const tsr_test_energy_frame *f = e->frames + 1; f < e->frames + e->frame_count; f++)
        TSR_EXPECT(t, f->value[p] < f[-1].value[p] && f->time == (double)f->step && f->steps == 1);

    model->settings.descent_tolerance = 1e9;
    tsr_test_write_tpr(t, "em.tpr", model, (tsr_tpr_style){0});
    run(t, MDRUN "-deffnm em");
    TSR_EXPECT(t, shows(t, "converged to Fmax < 1e+09 in 1 steps"));
}

TSR_TESTS(TSR_TEST(test_help_and_version_need_no_input),
          TSR_TEST(test_a_bad_command_is_refused_by_name_and_touches_nothing),
          TSR_TEST(test_a_run_writes_its_files_under_the_usual_names),
          TSR_TEST(test_a_benchmark_times_its_second_half_and_saves_nothing),
          TSR_TEST(test_two_halves_are_one_run_to_the_bit),
          TSR_TEST(test_a_new_run_keeps_the_checkpoint_of_the_old_one),
          TSR_TEST(test_maxh_stops_with_a_checkpoint),
          TSR_TEST(test_a_signal_stops_with_a_checkpoint),
          TSR_TEST(test_a_second_signal_shows_in_the_exit_status),
          TSR_TEST(test_a_third_signal_aborts_a_run_that_hangs),
          TSR_TEST(test_variables_turn_the_handlers_off),
          TSR_TEST(test_an_extended_input_goes_on_in_the_same_files),
          TSR_TEST(test_cpnum_keeps_every_checkpoint),
          TSR_TEST(test_a_failure_in_mid_run_ends_the_log_and_stderr),
          TSR_TEST(test_a_minimisation_reports_each_accepted_step))
