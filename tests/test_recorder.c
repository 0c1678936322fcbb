/* A run's files as a whole: energies, restarts, backups and failures. The snapshots are made up,
 * as a function of the step, and go through the writer thread. */
#include "run/writer.h"
#include "support/files.h"
#include "support/systems.h"

#include <signal.h>
#include <string.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

typedef struct setup {
    tsr_test *t;
    tsr_model *model;
    tsr_file_request request;
    const tsr_checkpoint *resume;
    int64_t checkpoint_step; /* 0 for none */
    const tsr_vec3 *frame_v; /* if set, frames have these, and not the state's */
} setup;

static void name_files(setup *s, const char *stem)
{
    static const char *const extensions[TSR_FILE_KINDS] = {"log", "xtc", "trr", "edr", "xvg",
                                                           "xvg", "xvg", "gro", "cpt"};
    for (int kind = 0; kind < TSR_FILE_KINDS; kind++) {
        char name[64];
        (void)snprintf(name, sizeof name, "%s.%s", stem, extensions[kind]);
        s->request.paths[kind] = tsr_test_path(s->t, name);
    }
}

static setup new_setup(tsr_test *t)
{
    setup s = {.t = t, .model = tsr_test_solution(t, TSR_CUBE, 2), .request.max_backups = 2};
    s.model->settings.output = (tsr_output_settings){.sample_interval = 2,
                                                     .energy_interval = 10,
                                                     .x_interval = 10,
                                                     .xtc_interval = 5,
                                                     .xtc_precision = 1000};
    s.model->settings.thermostat.kind = TSR_V_RESCALE;
    name_files(&s, "md");
    return s;
}

/* The potential energy is the step's number. x and the energies of groups are overwritten, as an
 * engine's buffers would be. */
static tsr_snapshot snapshot_at(const setup *s, int64_t step, int64_t last, tsr_vec3 *x)
{
    static const tsr_bath_report bath = {.temperature = 300, .scale = 1};
    static double by_group[3 * TSR_GROUP_TERM_COUNT];
    for (int i = 0; i < 3 * TSR_GROUP_TERM_COUNT; i++) by_group[i] = (double)(100 * step + i);
    tsr_snapshot shot = {.state = s->model->start,
                         .v = s->frame_v ? s->frame_v : s->model->start.v};
    shot.state.step = step;
    shot.state.x = x;
    for (int i = 0; i < s->model->topology.atom_count; i++)
        x[i] = tsr_add(s->model->start.x[i], tsr_vec(0.01f * (float)step, 0, 0));
    shot.energies = (tsr_energies){.potential = (double)step,
                                   .kinetic = 100,
                                   .pressure = {{1}, {0, 2}, {0, 0, 6}},
                                   .constraint_rmsd = 0.5,
                                   .baths = &bath,
                                   .dipole = {1, 2, 3},
                                   .groups = by_group};
    if (step % 2 == 0) shot.due |= TSR_DUE_SAMPLE;
    if (step % 5 == 0) shot.due |= TSR_DUE_XTC;
    if (step % 10 == 0) shot.due |= TSR_DUE_ENERGY | TSR_DUE_X;
    if (step % 10 == 0 && s->frame_v) shot.due |= TSR_DUE_V;
    if (step == last) shot.due |= TSR_DUE_LAST | TSR_DUE_ENERGY | TSR_DUE_LOG;
    if (step > 0 && step == s->checkpoint_step) shot.due |= TSR_DUE_CHECKPOINT;
    return shot;
}

static tsr_status record_until(const setup *s, int64_t last)
{
    tsr_error *err = &s->t->err;
    tsr_vec3 *x = TSR_NEW(&s->t->pool, tsr_vec3, s->model->topology.atom_count);
    tsr_recorder *recorder = NULL;
    tsr_writer *writer = NULL;
    TSR_TRY(tsr_recorder_create(s->model, &s->request, s->resume, &recorder, err));
    tsr_status status = tsr_recorder_open(recorder, &(tsr_notes){0}, err);
    if (status == TSR_OK) status = tsr_writer_start(recorder, s->model, &writer, err);
    if (status == TSR_OK) tsr_writer_log(writer, "100%s started");
    for (int64_t step = s->resume ? s->resume->state.step : 0; !status && step <= last; step++) {
        const tsr_snapshot shot = snapshot_at(s, step, last, x);
        status = tsr_writer_submit(writer, &shot, err);
    }
    tsr_error later;
    const tsr_status finished = tsr_writer_finish(writer, status ? &later : err);
    if (status == TSR_OK) status = finished;
    if (status == TSR_OK) tsr_recorder_log_summary(recorder);
    const tsr_status closed = tsr_recorder_close(recorder, status ? &later : err);
    return status != TSR_OK ? status : closed;
}

static void resume_from(setup *s, const char *name)
{
    tsr_test *t = s->t;
    tsr_checkpoint *c = TSR_NEW(&t->pool, tsr_checkpoint, 1);
    const char *path = tsr_test_path(t, name);
    TSR_EXPECT_OK(t, tsr_cpt_read(path, s->model, &(tsr_notes){0}, &t->pool, c, &t->err));
    s->resume = c;
    s->request.resumed = path;
    s->checkpoint_step = 0;
}

static setup interrupted_run(tsr_test *t)
{
    setup s = new_setup(t);
    s.checkpoint_step = 15;
    TSR_EXPECT_OK(t, record_until(&s, 27));
    resume_from(&s, "md.cpt");
    return s;
}

static void expect_refusal(const setup *s, const char *phrase)
{
    const uint64_t before = tsr_test_folder_digest(s->t);
    TSR_EXPECT_FAILURE(s->t, record_until(s, 40), phrase);
    TSR_EXPECT(s->t, tsr_test_folder_digest(s->t) == before);
}

static void expect_terms(tsr_test *t, const char *want)
{
    const tsr_test_energies *e = tsr_test_read_edr(t, "md.edr");
    char got[2048] = "";
    for (int i = 0, at = 0; i < e->term_count; i++) {
        const bool is_energy = strcmp(e->units[i], "kJ/mol") == 0;
        at += snprintf(got + at, sizeof got - at, is_energy ? "%s," : "%s[%s],", e->names[i],
                       e->units[i]);
    }
    tsr_test_check(t, strcmp(got, want) == 0, __FILE__, __LINE__, "the terms are %s", got);
}

#define TENSORS                                                                      \
    "Vir-XX,Vir-XY,Vir-XZ,Vir-YX,Vir-YY,Vir-YZ,Vir-ZX,Vir-ZY,Vir-ZZ,Pres-XX[bar],"   \
    "Pres-XY[bar],Pres-XZ[bar],Pres-YX[bar],Pres-YY[bar],Pres-YZ[bar],Pres-ZX[bar]," \
    "Pres-ZY[bar],Pres-ZZ[bar],#Surf*SurfTen[bar nm],"

static void test_terms_are_those_of_gromacs_in_its_order(tsr_test *t)
{
    setup s = new_setup(t);
    s.model->settings.barostat.kind = TSR_PARRINELLO_RAHMAN;
    s.model->settings.dispersion.energy = true;
    TSR_EXPECT_OK(t, record_until(&s, 0));
    expect_terms(t, "Bond,Connect Bonds,Harmonic Pot.,Angle,Restr. Angles,U-B,Proper Dih.,"
                    "Ryckaert-Bell.,Fourier Dih.,Improper Dih.,Per. Imp. Dih.,CMAP Dih.,LJ-14,"
                    "Coulomb-14,LJ (SR),Disper. corr.,Coulomb (SR),Coul. recip.,Position Rest.,"
                    "Potential,Kinetic En.,Total Energy,Conserved En.,Temperature[K],Pres. DC[bar],"
                    "Pressure[bar],Constr. rmsd[],Box-X[nm],Box-Y[nm],Box-Z[nm],Volume[nm^3],"
                    "Density[kg/m^3],pV,Enthalpy," TENSORS
                    "Box-Vel-XX[nm/ps],Box-Vel-YY[nm/ps],Box-Vel-ZZ[nm/ps],T-System[K],"
                    "Lamb-System[],");

    s.model = tsr_test_water(t, TSR_CUBE, 2);
    s.model->settings.method = TSR_STEEPEST_DESCENT;
    s.model->settings.potential.coulomb = TSR_COULOMB_REACTION_FIELD;
    tsr_recorder *recorder = NULL;
    if (TSR_EXPECT_OK(t, tsr_recorder_create(s.model, &s.request, NULL, &recorder, &t->err)))
        TSR_EXPECT_OK(t, tsr_recorder_open(recorder, &(tsr_notes){0}, &t->err));
    TSR_EXPECT_OK(t, tsr_recorder_close(recorder, &t->err));
    expect_terms(t, "LJ (SR),Coulomb (SR),Potential,Pressure[bar]," TENSORS "T-System[K],");
}

static void test_dipole_and_pairs_of_groups_are_reported(tsr_test *t)
{
    static const char *names[] = {"A%s", "rest"};
    setup s = new_setup(t);
    s.model->topology.energy_groups = (tsr_partition){2, names, NULL};
    TSR_EXPECT_OK(t, record_until(&s, 20));
    const tsr_test_energies *e = tsr_test_read_edr(t, "md.edr");
    TSR_EXPECT(t, e->frames[1].value[tsr_test_term(t, e, "Coul-14:A%s-rest")] == 1006);
    TSR_EXPECT(t, tsr_test_file_says(t, "md.log", "Epot (kJ/mol)        Coul-SR          LJ-SR  "));
    TSR_EXPECT(t, tsr_test_file_says(t, "md.log", " rest-rest    1.00800e+03    1.00900e+03  "));

    s.model = tsr_test_water(t, TSR_CUBE, 2); /* it has no 1-4 pairs */
    s.model->topology.energy_groups = (tsr_partition){2, names, NULL};
    s.model->settings.output = new_setup(t).model->settings.output;
    s.model->settings.potential.lj_mesh = TSR_LJ_MESH_GEOMETRIC;
    s.model->settings.mesh.slab = true;
    TSR_EXPECT_OK(t, record_until(&s, 0));
    expect_terms(t, "LJ (SR),Coulomb (SR),Coul. recip.,LJ recip.,Potential,Kinetic En.,"
                    "Total Energy,Temperature[K],Pressure[bar]," TENSORS
                    "Mu-X[D],Mu-Y[D],Mu-Z[D],Coul-SR:A%s-A%s,LJ-SR:A%s-A%s,Coul-SR:A%s-rest,"
                    "LJ-SR:A%s-rest,Coul-SR:rest-rest,LJ-SR:rest-rest,T-System[K],");
    e = tsr_test_read_edr(t, "md.edr");
    const double debye = 3.335641e-30 / 1.602177e-28; /* C m, over C m for each e nm */
    TSR_EXPECT_NEAR(t, e->frames[0].value[tsr_test_term(t, e, "Mu-Z")], 3 / debye, 1e-4);
    TSR_EXPECT(t, e->frames[0].value[tsr_test_term(t, e, "LJ-SR:rest-rest")] == 9);
    TSR_EXPECT(t, tsr_test_file_says(t, "md.log", "Total Dipole (D)\n    4.80320e+01"));
}

static void test_derived_terms_follow_their_definitions(tsr_test *t)
{
    setup s = new_setup(t);
    s.model->settings.barostat.kind = TSR_C_RESCALE;
    s.model->settings.barostat.pressure[2] = 4; /* a mean of 2 bar */
    const int atoms = s.model->topology.atom_count;
    for (int i = 0; i < atoms; i++) s.model->topology.mass[i] = 8;
    TSR_EXPECT_OK(t, record_until(&s, 10));

    const double pv = 2e5 * 8e-27 * 6.02214076e23 / 1000; /* Pa m^3, per mole, in kJ */
    const struct {
        const char *name;
        double value;
    } want[] = {{"Total Energy", 110},  {"Pressure", 3},
                {"Volume", 8},          {"pV", pv},
                {"Enthalpy", 110 + pv}, {"Density", 1.660539 * atoms},
                {"#Surf*SurfTen", 9},   {"T-System", 300}};
    const tsr_test_energies *e = tsr_test_read_edr(t, "md.edr");
    for (size_t i = 0; i < sizeof want / sizeof *want; i++) /* to single precision */
        TSR_EXPECT_NEAR(t, e->frames[1].value[tsr_test_term(t, e, want[i].name)], want[i].value,
                        2e-7 * want[i].value);
}

static void test_a_frame_sums_the_samples_since_the_one_before(tsr_test *t)
{
    const setup s = new_setup(t);
    TSR_EXPECT_OK(t, record_until(&s, 15));
    const tsr_test_energies *e = tsr_test_read_edr(t, "md.edr");
    const int p = tsr_test_term(t, e, "Potential"), rmsd = tsr_test_term(t, e, "Constr. rmsd");
    const tsr_test_energy_frame *f = e->frames;
    TSR_EXPECT(t, e->frame_count == 3 && f[0].steps == 1 && f[0].samples == 0);
    TSR_EXPECT(t, f[1].step == 10 && f[1].time == 10 * 0.002 && f[1].dt == 0.002);
    /* 2, 4, 6, 8, 10; then 12 and 14, for the last step is no sample. */
    TSR_EXPECT(t,
               f[1].steps == 10 && f[1].samples == 5 && f[1].sum[p] == 30 && f[1].scatter[p] == 40);
    TSR_EXPECT(t,
               f[2].steps == 5 && f[2].samples == 2 && f[2].sum[p] == 26 && f[2].scatter[p] == 2);
    TSR_EXPECT(t, f[2].value[p] == 15 && f[2].value[rmsd] == 0.5f && f[2].sum[rmsd] == 0);

    TSR_EXPECT(t, tsr_test_file_says(t, "md.log", "100%s started\n"));
    TSR_EXPECT(t, tsr_test_file_says(t, "md.log", "\n             15        0.03000\n"));
    TSR_EXPECT(t, tsr_test_file_says(t, "md.log", " Pressure (bar)"));
    const char *averages = strstr(tsr_test_load(t, "md.log").bytes, "over 16 steps using 8 frames");
    TSR_EXPECT(t, averages && strstr(averages, "    7.00000e+00"));
}

static void test_only_the_chosen_group_is_compressed(tsr_test *t)
{
    const setup s = new_setup(t);
    const int atoms = s.model->topology.atom_count;
    tsr_u8 *group = s.model->topology.xtc_groups.of_atom = TSR_NEW(&t->pool, tsr_u8, atoms);
    for (int i = 0; i < atoms; i++) group[i] = i != 7;
    TSR_EXPECT_OK(t, record_until(&s, 0));
    tsr_test_file file = tsr_test_load(t, "md.xtc");
    file.at = file.size - 16;
    TSR_EXPECT(t, tsr_test_int(&file) == 1);
    TSR_EXPECT(t, tsr_test_float(&file) == s.model->start.x[7].x);
}

static void test_appending_gives_the_files_of_an_unbroken_run(tsr_test *t)
{
    setup s = interrupted_run(t);
    s.checkpoint_step = 40;
    TSR_EXPECT_OK(t, record_until(&s, 40));
    s.resume = NULL;
    name_files(&s, "whole");
    TSR_EXPECT_OK(t, record_until(&s, 40));
    TSR_EXPECT(t, tsr_test_same_files(t, "md.xtc", "whole.xtc"));
    TSR_EXPECT(t, tsr_test_same_files(t, "md.trr", "whole.trr"));
    TSR_EXPECT(t, tsr_test_same_files(t, "md.edr", "whole.edr"));
    TSR_EXPECT(t, tsr_test_same_files(t, "md.gro", "whole.gro"));
    TSR_EXPECT(t, tsr_test_file_says(t, "md.log", "over 41 steps using 21 frames"));

    resume_from(&s, "md.cpt");
    TSR_EXPECT(t, s.resume->state.step == 40 && s.resume->part == 2);
    resume_from(&s, "md_prev.cpt");
    TSR_EXPECT(t, s.resume->state.step == 15 && !tsr_test_exists(t, "md.cpt.tmp"));
}

/* In velocity Verlet, frames have the velocities of their own step, and the state those of half a
 * step before. */
static void test_frames_and_checkpoints_each_get_their_own_velocities(tsr_test *t)
{
    setup s = new_setup(t);
    const int atoms = s.model->topology.atom_count;
    tsr_vec3 *v = TSR_NEW(&t->pool, tsr_vec3, atoms);
    v[atoms - 1] = tsr_vec(7, 8, 9);
    s.frame_v = v;
    s.checkpoint_step = 10;
    TSR_EXPECT_OK(t, record_until(&s, 10));
    TSR_EXPECT(t, tsr_test_file_says(t, "md.gro", "  7.0000  8.0000  9.0000\n"));
    tsr_test_file trr = tsr_test_load(t, "md.trr");
    trr.at = trr.size - sizeof(float);
    TSR_EXPECT(t, tsr_test_float(&trr) == 9);
    resume_from(&s, "md.cpt");
    TSR_EXPECT(t, s.resume->state.v[atoms - 1].z == s.model->start.v[atoms - 1].z);
}

static void test_without_appending_parts_are_numbered(tsr_test *t)
{
    setup s = interrupted_run(t);
    const size_t first_size = tsr_test_load(t, "md.xtc").size;
    s.request.appending = TSR_APPEND_NEVER;
    s.checkpoint_step = 30;
    TSR_EXPECT_OK(t, record_until(&s, 30));
    TSR_EXPECT(t, tsr_test_load(t, "md.xtc").size == first_size);
    TSR_EXPECT(t, tsr_test_read_edr(t, "md.part0002.edr")->frames[0].step == 20);

    resume_from(&s, "md.cpt");
    s.request.appending = TSR_APPEND_ALWAYS;
    expect_refusal(&s, "the earlier run used -noappend");
    s.request.appending = TSR_APPEND_IF_POSSIBLE;
    name_files(&s, "md.part0002");
    TSR_EXPECT_OK(t, record_until(&s, 40));
    TSR_EXPECT(t, tsr_test_exists(t, "md.part0003.gro"));
}

static void test_a_wrong_continuation_changes_nothing(tsr_test *t)
{
    setup s = interrupted_run(t);
    const tsr_test_file edr = tsr_test_load(t, "md.edr"); /* the last that is checked */
    edr.bytes[40] ^= 1;
    tsr_test_save(t, "md.edr", edr.bytes, edr.size);
    expect_refusal(&s, "md.edr: its checksum is wrong");
    edr.bytes[40] ^= 1;
    tsr_test_save(t, "md.edr", edr.bytes, 100);
    expect_refusal(&s, "md.edr: its checksum is wrong");
    TSR_EXPECT(t, unlink(tsr_test_path(t, "md.edr")) == 0);
    expect_refusal(&s, "md.edr: No such file");
    name_files(&s, "other");
    expect_refusal(&s, "md.log, which is not an output");
    s.model->settings.dispersion.energy = true;
    expect_refusal(&s, "energy terms");
}

static void test_a_running_simulation_is_left_alone(tsr_test *t)
{
    setup s = interrupted_run(t);
    tsr_recorder *running = NULL;
    TSR_EXPECT_OK(t, tsr_recorder_create(s.model, &s.request, s.resume, &running, &t->err));
    expect_refusal(&s, "already running");
    s.resume = NULL;
    expect_refusal(&s, "already running");
    TSR_EXPECT_OK(t, tsr_recorder_close(running, &t->err));
}

static void test_of_two_runs_that_start_together_one_gets_the_files(tsr_test *t)
{
    setup s = new_setup(t);
    const tsr_notes quiet = {0};
    for (s.request.max_backups = 0; s.request.max_backups < 2; s.request.max_backups++) {
        tsr_recorder *runs[2] = {0};
        for (int i = 0; i < 2; i++)
            TSR_EXPECT_OK(t, tsr_recorder_create(s.model, &s.request, NULL, &runs[i], &t->err));
        if (!runs[0] || !runs[1]) return;
        TSR_EXPECT_OK(t, tsr_recorder_open(runs[0], &quiet, &t->err));
        TSR_EXPECT(t, tsr_recorder_open(runs[1], &quiet, &t->err) == TSR_ERR_IO);
        TSR_EXPECT(t, strstr(t->err.message, "already running") != NULL);
        for (int i = 0; i < 2; i++) TSR_EXPECT_OK(t, tsr_recorder_close(runs[i], &t->err));
    }
}

static void test_old_files_are_backed_up_to_a_limit(tsr_test *t)
{
    setup s = new_setup(t);
    tsr_test_save(t, "md.xtc", "first", 5);
    tsr_test_save(t, "md.gro", "second", 6);
    for (int run = 0; run < 2; run++) TSR_EXPECT_OK(t, record_until(&s, 0));
    TSR_EXPECT(t, tsr_test_file_says(t, "#md.xtc.1#", "first"));
    TSR_EXPECT(t, tsr_test_file_says(t, "#md.gro.1#", "second"));
    TSR_EXPECT(t, tsr_test_same_files(t, "#md.xtc.2#", "md.xtc"));
    expect_refusal(&s, "md.xtc has 2 backups");
    s.request.max_backups = 0;
    TSR_EXPECT_OK(t, record_until(&s, 0));
    TSR_EXPECT(t, !tsr_test_exists(t, "#md.edr.2#"));
}

static void test_impossible_names_are_refused_before_any_file_is_made(tsr_test *t)
{
    setup s = new_setup(t);
    s.request.paths[TSR_FILE_CPT] = tsr_test_path(t, "absent/md.cpt");
    expect_refusal(&s, "absent/md.cpt: its folder does not exist");
    name_files(&s, "md");
    TSR_EXPECT(t, mkdir(s.request.paths[TSR_FILE_GRO], 0700) == 0);
    expect_refusal(&s, "md.gro: Is a directory");
    tsr_test_save(t, "md.tpr", "input", 5);
    s.request.inputs[0] = tsr_test_path(t, "md.tpr");
    TSR_EXPECT(t, symlink("md.tpr", s.request.paths[TSR_FILE_EDR]) == 0);
    expect_refusal(&s, "md.edr is the same file as");
}

/* A limit on the size of files stands in for a full disk. */
static void test_a_failed_write_names_the_file_and_keeps_the_checkpoint(tsr_test *t)
{
    setup s = interrupted_run(t);
    TSR_EXPECT(t, unlink(tsr_test_path(t, "md.gro")) == 0);
    struct rlimit usual;
    TSR_EXPECT(t, getrlimit(RLIMIT_FSIZE, &usual) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    const struct rlimit low = {tsr_test_load(t, "md.trr").size + 100, usual.rlim_max};
    TSR_EXPECT(t, setrlimit(RLIMIT_FSIZE, &low) == 0);
    s.checkpoint_step = 40;
    const tsr_status status = record_until(&s, 40);
    TSR_EXPECT(t, setrlimit(RLIMIT_FSIZE, &usual) == 0);
    TSR_EXPECT_FAILURE(t, status, "md.trr: File too large");
    TSR_EXPECT(t, !tsr_test_exists(t, "md.gro"));

    resume_from(&s, "md.cpt");
    TSR_EXPECT_OK(t, record_until(&s, 40));
    TSR_EXPECT(t, tsr_test_read_edr(t, "md.edr")->frame_count == 5);
}

/* Frames of 3.6 MB come faster than they are written, so the queue fills and must lose none. */
static void test_a_full_queue_holds_the_caller_back(tsr_test *t)
{
    enum { ATOMS = 300000, LAST = 200 };
    setup s = new_setup(t);
    const tsr_output_settings output = s.model->settings.output;
    s.model = tsr_test_blank(t, ATOMS, s.model->start.box);
    s.model->settings.output = output;
    s.request.paths[TSR_FILE_GRO] = NULL;
    s.request.max_backups = 0;
    TSR_EXPECT(t, symlink("/dev/null", s.request.paths[TSR_FILE_TRR]) == 0);
    TSR_EXPECT_OK(t, record_until(&s, LAST));
    const tsr_test_energies *e = tsr_test_read_edr(t, "md.edr");
    TSR_EXPECT(t, e->frame_count == LAST / 10 + 1);
    for (int i = 0; i < e->frame_count; i++) TSR_EXPECT(t, e->frames[i].step == 10 * i);
}

TSR_TESTS(TSR_TEST(test_terms_are_those_of_gromacs_in_its_order),
          TSR_TEST(test_dipole_and_pairs_of_groups_are_reported),
          TSR_TEST(test_derived_terms_follow_their_definitions),
          TSR_TEST(test_a_frame_sums_the_samples_since_the_one_before),
          TSR_TEST(test_only_the_chosen_group_is_compressed),
          TSR_TEST(test_appending_gives_the_files_of_an_unbroken_run),
          TSR_TEST(test_frames_and_checkpoints_each_get_their_own_velocities),
          TSR_TEST(test_without_appending_parts_are_numbered),
          TSR_TEST(test_a_wrong_continuation_changes_nothing),
          TSR_TEST(test_a_running_simulation_is_left_alone),
          TSR_TEST(test_of_two_runs_that_start_together_one_gets_the_files),
          TSR_TEST(test_old_files_are_backed_up_to_a_limit),
          TSR_TEST(test_impossible_names_are_refused_before_any_file_is_made),
          TSR_TEST(test_a_failed_write_names_the_file_and_keeps_the_checkpoint),
          TSR_TEST(test_a_full_queue_holds_the_caller_back))
