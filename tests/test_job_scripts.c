/* Command lines and environments that were written for GROMACS. */
#include "support/short_run.h"

#include <sched.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

#define BRIEFLY "mdrun -deffnm md -nsteps 0 -nobackup "
#define ON_CPU BRIEFLY "-nb cpu "

static bool logs(tsr_test *t, const char *phrase)
{
    return tsr_test_file_says(t, "md.log", phrase);
}

static void test_options_that_place_tasks_change_nothing_and_say_so(tsr_test *t)
{
    water(t, TSR_NO_BAROSTAT);
    run(t, MDRUN "-s md -deffnm plain");
    run(t, "-quiet --nobackup " MDRUN "-quiet -nobackup -nocopyright --deffnm md -ntmpi 4 -npme 1 "
           "-ntomp_pme 2 -dd 3 1 1 --ddorder pp -noddcheck -rdd 1.4 -dds .9 -dlb n -gcom 20 "
           "-reprod -pme c -pmefft cpu -bonded cpu -nbfe cpu -update cpu -gputasks 0011 "
           "-xvg none -dhdl -px pull.xvg -replex 0 -noimdwait -pinoffset 0");
    TSR_EXPECT(t, tsr_test_same_files(t, "md.trr", "plain.trr"));
    static const char *const idle[] = {"npme",      "ntomp_pme", "dd",       "ddorder",
                                       "noddcheck", "rdd",       "dds",      "dlb",
                                       "gcom",      "reprod",    "gputasks", "pinoffset"};
    for (size_t i = 0; i < sizeof idle / sizeof *idle; i++) {
        const char *note = formatted(t, "NOTE: -%s changes nothing", idle[i]);
        tsr_test_check(t, shows(t, note) && logs(t, note), __FILE__, __LINE__, "no '%s'", note);
    }
    TSR_EXPECT(t, shows(t, "-ntmpi 4: a run has one rank") && !shows(t, "Command line"));
}

static void test_what_cannot_run_is_refused_by_name_and_a_typo_gets_a_suggestion(tsr_test *t)
{
    static const char *const cases[][2] = {
        {"-plumed plumed.dat", "-plumed is not implemented (PLUMED)"},
        {"--plumed", "--plumed is not implemented"},
        {"-multi 3", "-multi is not implemented"},
        {"-replex 500", "-replex needs -multidir"},
        {"-imdwait", "-imdwait is not implemented"},
        {"-debug", "-debug is not implemented"},
        {"-npme many", "-npme takes a whole number"},
        {"-cpi a b", "'b' belongs to no option"},
        {"-maxh 1 tunepme", "did you mean -tunepme?"},
        {"-nstesp 5", "unknown option -nstesp; did you mean -nsteps?"},
        {"-noapend", "did you mean -noappend?"},
        {"--gpu-id 0", "did you mean -gpu_id?"},
        {"-MAXH 1", "did you mean -maxh?"},
        {"-pinoff 1", "did you mean -pinoffset?"},
        {"-frobnicate", "unknown option -frobnicate; see tessera mdrun -h"},
        {"-anoptionwhosenameisfartoolongtobeatypo", "see tessera mdrun -h"},
        {"-gpu_id 0 -gputasks 00", "-gpu_id and -gputasks both choose the GPU"},
        {"-ntmpi 1 -nt 2 -ntomp 1", "-nt 2 contradicts -ntomp 1"},
    };
    water(t, TSR_NO_BAROSTAT);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++)
        expect_refusal(t, formatted(t, "mdrun -deffnm md %s", cases[i][0]), cases[i][1]);
}

static void test_threads_come_from_options_then_the_variable_then_the_mask(tsr_test *t)
{
    static const char *const cases[][2] = {
        {"OMP_NUM_THREADS=3 " ON_CPU "-pin off", "with 3 threads"},
        {"OMP_NUM_THREADS=3 " ON_CPU "-ntomp 1", "with 1 thread."},
        {"OMP_NUM_THREADS=1 " ON_CPU "-ntmpi 2", "with 2 threads"},
        {ON_CPU "-ntmpi 3 -ntomp 1", "with 3 threads"},
        {ON_CPU "-nt 2 -ntomp 1", "with 2 threads"}};
    water(t, TSR_NO_BAROSTAT);
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        run(t, cases[i][0]);
        tsr_test_check(t, logs(t, cases[i][1]), __FILE__, __LINE__, "%s", cases[i][0]);
    }

    cpu_set_t usual, one;
    CPU_ZERO(&one);
    CPU_SET(sched_getcpu(), &one);
    TSR_EXPECT(t, sched_getaffinity(0, sizeof usual, &usual) == 0);
    TSR_EXPECT(t, unsetenv("OMP_NUM_THREADS") == 0 && sched_setaffinity(0, sizeof one, &one) == 0);
    run(t, ON_CPU "-ntmpi 8 -pin on -pinoffset 1");
    TSR_EXPECT(t, sched_setaffinity(0, sizeof usual, &usual) == 0);
    TSR_EXPECT(t, logs(t, "with 1 thread.") && shows(t, "Threads are not pinned"));
}

/* These hold on a machine with NVIDIA GPUs too. */
static void test_hidden_gpus_are_not_used(tsr_test *t)
{
    water(t, TSR_NO_BAROSTAT);
    expect_refusal(t, "CUDA_VISIBLE_DEVICES= " BRIEFLY "-backend cuda",
                   "CUDA_VISIBLE_DEVICES is ''");
    for (int negative = 0; negative < 2; negative++) {
        run(t, formatted(t, "CUDA_VISIBLE_DEVICES=%s devices", negative ? "-1" : ""));
        TSR_EXPECT(t, shows(t, "CUDA: none") && !shows(t, ", sm_"));
    }
    run(t, "GMX_DISABLE_GPU_DETECTION=1 " BRIEFLY "-nt 1");
    TSR_EXPECT(t, shows(t, "the run is on the CPU") && logs(t, "with 1 thread."));
    expect_refusal(t, "GMX_DISABLE_GPU_DETECTION=1 " BRIEFLY "-pme gpu",
                   "GMX_DISABLE_GPU_DETECTION");
    expect_refusal(t, "GMX_GPU_ID=99, " BRIEFLY, "error");
    expect_refusal(t, "GMX_GPU_ID=0 " BRIEFLY "-gpu_id 0", "-gpu_id and GMX_GPU_ID both");

    /* OpenCL's loader finds no driver in an empty folder. */
    run(t, formatted(t, "OCL_ICD_VENDORS=%s CUDA_VISIBLE_DEVICES=99 " BRIEFLY "-nt 1", t->folder));
    TSR_EXPECT(t, shows(t, "the run is on the CPU") && shows(t, "CUDA_VISIBLE_DEVICES is '99'"));
}

static void test_several_copies_are_refused_but_one_in_a_large_job_runs(tsr_test *t)
{
    static const char *const several[] = {"OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_RANK=0",
                                          "PMI_SIZE=2 PMI_RANK=1",
                                          "SLURM_NTASKS=2 SLURM_STEP_NUM_TASKS=2 SLURM_PROCID=0",
                                          "SLURM_STEP_NUM_TASKS=1 OMPI_COMM_WORLD_SIZE=2"};
    static const char *const single[] = {"SLURM_NTASKS=8 SLURM_NPROCS=8 SLURM_PROCID=0",
                                         "SLURM_NTASKS=8 SLURM_STEP_NUM_TASKS=1",
                                         "SLURM_STEP_NUM_TASKS=2 OMPI_COMM_WORLD_SIZE=1"};
    water(t, TSR_NO_BAROSTAT);
    for (size_t i = 0; i < sizeof several / sizeof *several; i++) {
        expect_refusal(t, formatted(t, "%s " ON_CPU "-nt 1", several[i]), "has started 2 copies");
        TSR_EXPECT(t, shows(t, "built without MPI") || shows(t, "give srun --mpi=pmix"));
    }
    for (size_t i = 0; i < sizeof single / sizeof *single; i++)
        run(t, formatted(t, "%s " ON_CPU "-nt 1", single[i]));
}

static void test_gmx_maxbackup_limits_the_backups(tsr_test *t)
{
    water(t, TSR_NO_BAROSTAT);
    for (int i = 0; i < 2; i++) run(t, "GMX_MAXBACKUP=1 " MDRUN "-deffnm md -nsteps 0");
    expect_refusal(t, "GMX_MAXBACKUP=1 " MDRUN "-deffnm md", "md.log has 1 backups already");
    run(t, "GMX_MAXBACKUP=-1 " MDRUN "-deffnm md -nsteps 0");
    TSR_EXPECT(t, tsr_test_exists(t, "#md.log.1#") && !tsr_test_exists(t, "#md.log.2#"));
}

static void test_the_log_names_the_variables_that_are_not_read(tsr_test *t)
{
    water(t, TSR_NO_BAROSTAT);
    run(t, "GMX_CUDA_GRAPH=1 GMX_NO_INT=1 GMX_CYCLE_ALL=1 " ON_CPU "-nt 1");
    TSR_EXPECT(t, logs(t, "GMX_CUDA_GRAPH is set, but tessera does not read it"));
    TSR_EXPECT(t, !logs(t, "GMX_NO_INT") && !logs(t, "GMX_CYCLE_ALL is set, but tessera"));
}

static void test_stepout_spaces_the_progress_and_nice_lowers_the_priority(tsr_test *t)
{
    water(t, TSR_NO_BAROSTAT);
    const pid_t child = start(t, MDRUN "-deffnm md -v -stepout 20 -nice 19");
    siginfo_t ended;
    TSR_EXPECT(t, waitid(P_PID, child, &ended, WEXITED | WNOWAIT) == 0);
    TSR_EXPECT(t, getpriority(PRIO_PROCESS, child) == 19);
    expect_exit(t, child, 0);
    TSR_EXPECT(t, shows(t, "step 20 ") && !shows(t, "step 10 ") && !shows(t, "step 30 "));
}

/* The number in a fixed column of the line that comes `lines` after the first with `phrase`. */
static double number_in(tsr_test *t, const char *name, const char *phrase, int lines, int column)
{
    const char *line = strstr(tsr_test_load(t, name).bytes, phrase);
    for (; line && lines > 0; lines--) line = strchr(line + 1, '\n');
    return line ? strtod(line + (*line == '\n') + column, NULL) : NAN;
}

static void test_the_final_configuration_is_the_same_in_each_format(tsr_test *t)
{
    const tsr_model *model = water(t, TSR_NO_BAROSTAT);
    const tsr_vec3 *box = model->start.box;
    const int last = model->topology.atom_count;
    run(t, MDRUN "-deffnm md -nsteps 2");
    run(t, MDRUN "-deffnm md -nsteps 2 -c md.g96");
    run(t, MDRUN "-deffnm md -nsteps 2 -c md.PDB");

    /* Each tolerance is half of the format's last digit, and a little. */
    const double z = number_in(t, "md.g96", "POSITION", last, 54);
    TSR_EXPECT_NEAR(t, number_in(t, "md.gro", model->topology.title, last + 1, 36), z, 6e-4);
    TSR_EXPECT_NEAR(t, number_in(t, "md.PDB", "MODEL", last, 46), 10 * z, 6e-4);
    TSR_EXPECT_NEAR(t, number_in(t, "md.gro", model->topology.title, last + 1, 60),
                    number_in(t, "md.g96", "VELOCITY", last, 54), 6e-5);
    TSR_EXPECT_NEAR(t, number_in(t, "md.g96", "BOX", 1, 8 * 15), box[2].y, 1e-9);
    TSR_EXPECT_NEAR(t, number_in(t, "md.PDB", "CRYST1", 0, 24), 10 * box[0].x, 6e-4);
    TSR_EXPECT(t, tsr_test_file_says(t, "md.PDB", "  60.00  60.00  90.00 P 1"));
    TSR_EXPECT(t, tsr_test_file_says(t, "md.PDB", "\nATOM      2  HW1 SOL     1    "));
}

/* Four atoms in a row, 1 nm apart, which is the length of a style's extra constraint. */
static tsr_model *row_of_atoms(tsr_test *t)
{
    tsr_vec3 box[3];
    tsr_test_box(TSR_CUBE, 4, box);
    tsr_model *model = tsr_test_blank(t, 4, box);
    for (int i = 0; i < 4; i++) model->start.x[i].x = (float)i;
    tsr_test_set_mesh(model, 0.5, 4);
    return model;
}

/* Another list of terms than GROMACS's would keep each from appending to the other's file. */
static void test_constraints_of_function_2_alone_have_no_rmsd(tsr_test *t)
{
    tsr_model *model = row_of_atoms(t);
    const tsr_tpr_style function_2 = {.extra = {63, 2, 2}};
    tsr_test_write_tpr(t, "md.tpr", model, function_2);
    run(t, ON_CPU "-quiet");
    const int terms = tsr_test_read_edr(t, "md.edr")->term_count;

    tsr_test_add(t, model, TSR_CONSTRAINTS, (const int[]){2, 3}, (tsr_parameters){{1}});
    tsr_test_write_tpr(t, "md.tpr", model, function_2);
    run(t, ON_CPU "-quiet");
    const tsr_test_energies *both = tsr_test_read_edr(t, "md.edr");
    TSR_EXPECT(t, tsr_test_term(t, both, "Constr. rmsd") > 0 && both->term_count == terms + 1);
}

static void test_a_shake_tolerance_that_is_not_met_gets_a_note(tsr_test *t)
{
    static const struct {
        bool lincs;
        double tolerance;
        bool is_noted;
    } cases[] = {{false, 1e-7, true}, {false, 2e-6, false}, {true, 1e-7, false}};
    tsr_model *model = row_of_atoms(t);
    tsr_test_add(t, model, TSR_CONSTRAINTS, (const int[]){2, 3}, (tsr_parameters){{1}});
    for (size_t n = 0; n < sizeof cases / sizeof *cases; n++) {
        model->settings.lincs = cases[n].lincs;
        tsr_test_write_tpr(t, "md.tpr", model,
                           (tsr_tpr_style){.edit = {"shake-tol", cases[n].tolerance}});
        run(t, ON_CPU "-quiet");
        TSR_EXPECT(t, shows(t, "NOTE: shake-tol") == cases[n].is_noted);
        TSR_EXPECT(t, logs(t, "NOTE: shake-tol") == cases[n].is_noted);
    }
}

static void test_parts_are_numbered_on_from_simulation_part(tsr_test *t)
{
    tsr_model *model = water(t, TSR_NO_BAROSTAT);
    model->settings.simulation_part = 5;
    tsr_test_write_tpr(t, "md.tpr", model, (tsr_tpr_style){0});
    for (int n = 0; n < 2; n++) run(t, MDRUN "-deffnm md -nsteps 1 -cpi -noappend");
    TSR_EXPECT(t, tsr_test_exists(t, "md.part0001.log") && tsr_test_exists(t, "md.part0006.log"));
}

static void test_closed_standard_streams_leave_the_files_alone(tsr_test *t)
{
    water(t, TSR_NO_BAROSTAT);
    run(t, MDRUN "-s md -deffnm open");
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_addchdir_np(&actions, t->folder);
    for (int stream = 0; stream < 3; stream++) posix_spawn_file_actions_addclose(&actions, stream);
    char *words[] = {TSR_COMMAND, "mdrun", "-nb",     "cpu", "-nt", "1",
                     "-nstlist",  "10",    "-deffnm", "md",  NULL};
    pid_t child = 0;
    TSR_EXPECT(
        t, posix_spawn(&child, TSR_COMMAND, &actions, NULL, words, clean_environment(t, 0)) == 0);
    posix_spawn_file_actions_destroy(&actions);
    expect_exit(t, child, 0);
    TSR_EXPECT(t, tsr_test_same_files(t, "md.trr", "open.trr"));
    TSR_EXPECT(t, tsr_test_same_files(t, "md.xtc", "open.xtc"));
}

TSR_TESTS(TSR_TEST(test_options_that_place_tasks_change_nothing_and_say_so),
          TSR_TEST(test_what_cannot_run_is_refused_by_name_and_a_typo_gets_a_suggestion),
          TSR_TEST(test_threads_come_from_options_then_the_variable_then_the_mask),
          TSR_TEST(test_hidden_gpus_are_not_used),
          TSR_TEST(test_several_copies_are_refused_but_one_in_a_large_job_runs),
          TSR_TEST(test_gmx_maxbackup_limits_the_backups),
          TSR_TEST(test_the_log_names_the_variables_that_are_not_read),
          TSR_TEST(test_stepout_spaces_the_progress_and_nice_lowers_the_priority),
          TSR_TEST(test_the_final_configuration_is_the_same_in_each_format),
          TSR_TEST(test_constraints_of_function_2_alone_have_no_rmsd),
          TSR_TEST(test_a_shake_tolerance_that_is_not_met_gets_a_note),
          TSR_TEST(test_parts_are_numbered_on_from_simulation_part),
          TSR_TEST(test_closed_standard_streams_leave_the_files_alone))
