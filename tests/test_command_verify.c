/* `tessera verify`, with stand-ins for GROMACS. */
#include "support/command.h"
#include "support/systems.h"
#include "support/tpr_writer.h"

#include <signal.h>
#include <sys/stat.h>

#define VERIFY "verify -nb cpu -nt 1 -s "

/* It is tessera under another name, so it agrees. A case is tried first. */
static void install_gromacs(tsr_test *t, const char *folder, const char *special_case)
{
    char script[1024];
    const int size = snprintf(script, sizeof script,
                              "#!/bin/sh\nHOME='%s'\nPATH=/usr/bin:/bin\ncase \"$*\" in\n%s\n"
                              "*-version) echo 'GROMACS version:   1999.9'; exit;;\nesac\n"
                              "exec '" TSR_COMMAND "' \"$@\"\n",
                              t->folder, special_case);
    const char *name = formatted(t, "%s/gmx", folder);
    (void)mkdir(tsr_test_path(t, folder), 0700);
    tsr_test_save(t, name, script, (size_t)size);
    TSR_EXPECT(t, chmod(tsr_test_path(t, name), 0700) == 0);
}

static tsr_model *write_input(tsr_test *t, const char *name)
{
    tsr_model *model = tsr_test_water(t, TSR_CUBE, 1.8);
    model->settings.step_count = 1000;
    tsr_test_write_tpr(t, name, model, (tsr_tpr_style){0});
    return model;
}

/* Temporary files go to a folder, which must be empty afterwards. */
static pid_t start_verify(tsr_test *t, const char *path, const char *words)
{
    (void)mkdir(tsr_test_path(t, "tmp"), 0700);
    return start(t, formatted(t, "TMPDIR=tmp PATH=%s " VERIFY "%s", path, words));
}

static void verify(tsr_test *t, const char *path, const char *words, int exit_status)
{
    const uint64_t before = tsr_test_folder_digest(t);
    expect_exit(t, start_verify(t, path, words), exit_status);
    TSR_EXPECT(t, rmdir(tsr_test_path(t, "tmp")) == 0 && tsr_test_folder_digest(t) == before);
    if (exit_status != 1)
        expect_last_line(t, TERMINAL, exit_status == 0 ? "Verdict: PASS" : "Verdict: FAIL");
}

static void test_the_verdict_is_the_exit_status(tsr_test *t)
{
    tsr_model *model = write_input(t, "md.tpr");
    verify(t, "none", "md -nsteps 20", 0);
    TSR_EXPECT(t, shows(t, "tuned to") && shows(t, "not checked: PATH holds no gmx"));
    verify(t, "none", "md -nsteps 20 -notunepme -nstlist 10 -nogmx", 0);
    TSR_EXPECT(t, !shows(t, "tuned to") && shows(t, "every 10 steps") && !shows(t, "GROMACS"));
    verify(t, "none", "missing", 1);
    verify(t, "none", "md -maxh 1", 1);
    model->settings.dt = 0.05;
    tsr_test_write_tpr(t, "wild.tpr", model, (tsr_tpr_style){0});
    verify(t, "none", "wild", 2);
}

static void test_gromacs_is_compared_and_timed(tsr_test *t)
{
    write_input(t, "$(a);*%s.tpr");
    install_gromacs(t, "real", "");
    verify(t, "real", "$(a);*%s.tpr -nsteps 100", 0);
    TSR_EXPECT(t, shows(t, "against GROMACS 1999.9") && shows(t, "difference") &&
                      shows(t, "ns/day, GROMACS"));
}

static void test_a_gromacs_that_disagrees_fails(tsr_test *t)
{
    tsr_model *model = write_input(t, "md.tpr");
    model->topology.lj_table[TSR_TEST_OXYGEN * (TSR_TEST_TYPE_COUNT + 1)].c6 *= 1.001;
    tsr_test_write_tpr(t, "other.tpr", model, (tsr_tpr_style){0});
    install_gromacs(t, "real", "*-deffnm*) shift 3; set -- mdrun -s \"$HOME/other.tpr\" \"$@\";;");
    verify(t, "real", "md -nsteps 1", 2);
}

static void test_the_shim_is_not_taken_for_gromacs(tsr_test *t)
{
    write_input(t, "md.tpr");
    const char *shim = formatted(t, "%.*s/libexec/tessera",
                                 (int)(strrchr(TSR_COMMAND, '/') - TSR_COMMAND), TSR_COMMAND);
    install_gromacs(t, "wrapper", formatted(t, "*) exec '%s/gmx' \"$@\";;", shim));
    install_gromacs(t, "real", "");
    verify(t, formatted(t, "%s:wrapper", shim), "md -nsteps 1", 0);
    TSR_EXPECT(t, shows(t, "no gmx but tessera's own shim"));
    verify(t, formatted(t, "%s::wrapper:real", shim), "md -nsteps 1", 0);
    TSR_EXPECT(t, shows(t, "GROMACS 1999.9") && shows(t, "difference"));
}

static void test_a_gromacs_that_fails_is_reported(tsr_test *t)
{
    static const char *const cases[][2] = {
        {"*-deffnm*) printf 'Fatal error:\\nversion_too_old\\n' >&2; exit 1;;", "version_too_old"},
        {"*-deffnm*) mkdir -p litter/more; kill -s KILL $$;;", "signal 9"},
        {"*-deffnm*) echo nonsense >rerun.edr; exit;;", "no energies"},
        {"*-resethway*) exit;;", "gives none"}};
    write_input(t, "md.tpr");
    for (int n = 0; n < 4; n++) {
        install_gromacs(t, "real", cases[n][0]);
        verify(t, "real", n < 3 ? "md -nsteps 1" : "md -nsteps 100", 0);
        TSR_EXPECT(t, shows(t, cases[n][1]));
    }
}

static void test_an_interruption_leaves_no_file(tsr_test *t)
{
    write_input(t, "md.tpr");
    const int signals[] = {SIGTERM, SIGHUP};
    for (int n = 0; n < 2; n++) {
        (void)signal(signals[n], SIG_DFL);
        install_gromacs(
            t, "real",
            formatted(t, "*-deffnm*) : >litter; kill -%d $PPID; sleep 600;;", signals[n]));
        const pid_t child = start_verify(t, "real", "md -nsteps 1");
        int status = 0;
        TSR_EXPECT(t, waitpid(child, &status, 0) == child && WIFSIGNALED(status) &&
                          WTERMSIG(status) == signals[n]);
        TSR_EXPECT(t, rmdir(tsr_test_path(t, "tmp")) == 0);
    }
}

TSR_TESTS(TSR_TEST(test_the_verdict_is_the_exit_status),
          TSR_TEST(test_gromacs_is_compared_and_timed),
          TSR_TEST(test_a_gromacs_that_disagrees_fails),
          TSR_TEST(test_the_shim_is_not_taken_for_gromacs),
          TSR_TEST(test_a_gromacs_that_fails_is_reported),
          TSR_TEST(test_an_interruption_leaves_no_file))
