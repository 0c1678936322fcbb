/* Lambda's path, and the files of a free-energy run: dhdl.xvg, the energy file, checkpoints. */
#include "io/edr_blocks.h"
#include "io/tpr.h"
#include "io/xvg.h"
#include "support/short_run.h"

#include <signal.h>
#include <stdlib.h>
#include <sys/resource.h>

enum { STATES = 3, MAX_ROWS = 16 };
/* The columns of the window below. */
enum { TIME, POTENTIAL, COULOMB_SLOPE, LJ_SLOPE, FIRST_GAP, PV = FIRST_GAP + STATES, COLUMNS };

static tsr_alchemy three_states(void)
{
    static double states[STATES][TSR_LAMBDA_COUNT] = {
        [1] = {[TSR_LAMBDA_COULOMB] = 0.5, [TSR_LAMBDA_LJ] = 0.25},
        [2] = {[TSR_LAMBDA_COULOMB] = 1, [TSR_LAMBDA_LJ] = 1}};
    return (tsr_alchemy){
        .is_on = true,
        .state_count = STATES,
        .states = states[0],
        .start_state = 1,
        .start_lambda = -1,
        .foreign_count = STATES,
        .is_separate = {[TSR_LAMBDA_COULOMB] = true, [TSR_LAMBDA_LJ] = true},
        .soft_core = {.alpha = 0.5, .power = 1, .sigma = 0.3, .coulomb = true},
        .output = {
            .interval = 5, .own_file = true, .slopes = true, .energy = TSR_PRINT_POTENTIAL_ENERGY}};
}

static void *copy_of(tsr_test *t, const void *items, int count, size_t size)
{
    return memcpy(tsr_pool_alloc(&t->pool, (size_t)count, size), items, (size_t)count * size);
}

/* Writes md.tpr, in which the first water vanishes. */
static tsr_model *window(tsr_test *t, tsr_alchemy alchemy)
{
    tsr_model *model = water(t, TSR_C_RESCALE);
    tsr_topology *top = &model->topology;
    top->mass_b = top->mass;
    top->parameters_b = top->parameters;
    top->charge_b = copy_of(t, top->charge, top->atom_count, sizeof *top->charge);
    top->lj_type_b = copy_of(t, top->lj_type, top->atom_count, sizeof *top->lj_type);
    for (int i = 0; i < 3; i++) top->charge_b[i] = 0;
    top->lj_type_b[0] = TSR_TEST_WATER_HYDROGEN;
    model->settings.alchemy = alchemy;
    tsr_test_write_tpr(t, "md.tpr", model, (tsr_tpr_style){0});
    return model;
}

typedef struct table {
    int rows;
    double of[MAX_ROWS][COLUMNS];
} table;

static table read_rows(tsr_test *t, const char *name, int columns)
{
    table out = {0};
    char *rest = tsr_test_load(t, name).bytes;
    for (char *line = NULL; (line = strsep(&rest, "\n")) && rest && out.rows < MAX_ROWS;) {
        if (*line == '#' || *line == '@') continue;
        for (int c = 0; c < columns; c++) {
            const char *start = line;
            out.of[out.rows][c] = strtod(line, &line);
            TSR_EXPECT(t, line > start);
        }
        TSR_EXPECT(t, *line == '\0');
        out.rows++;
    }
    return out;
}

static void test_lambda_follows_the_states_and_stops_at_their_ends(tsr_test *t)
{
    tsr_alchemy a = three_states();
    TSR_EXPECT(t, tsr_alchemy_lambda(&a, 1000, TSR_LAMBDA_LJ) == 0.25);
    a.lambda_per_step = 1.0 / 64;
    TSR_EXPECT(t, tsr_alchemy_lambda(&a, 0, TSR_LAMBDA_LJ) == 0.25);
    TSR_EXPECT(t, tsr_alchemy_lambda(&a, 16, TSR_LAMBDA_LJ) == 0.625);
    TSR_EXPECT(t, tsr_alchemy_lambda(&a, 1000, TSR_LAMBDA_LJ) == 1);
    a.lambda_per_step = -1.0 / 64;
    TSR_EXPECT(t, tsr_alchemy_lambda(&a, 16, TSR_LAMBDA_COULOMB) == 0.25);
    TSR_EXPECT(t, tsr_alchemy_lambda(&a, 1000, TSR_LAMBDA_COULOMB) == 0);

    a.start_state = -1;
    a.start_lambda = 0.75;
    a.lambda_per_step = 0;
    TSR_EXPECT(t, tsr_alchemy_lambda(&a, 16, TSR_LAMBDA_LJ) == 0.75);
    a.state_count = 0;
    a.lambda_per_step = 1.0 / 64;
    TSR_EXPECT(t, tsr_alchemy_lambda(&a, 32, TSR_LAMBDA_MASS) == 1.25);
}

static void test_the_heading_is_what_analysis_programs_parse(tsr_test *t)
{
    window(t, three_states());
    run(t, MDRUN "-s md -nsteps 5");
    static const char *const lines[] = {
        "@    xaxis  label \"Time (ps)\"\n",
        "\"T = 300 (K) \\xl\\f{} state 1: (coul-lambda, vdw-lambda) = (0.5000, 0.2500)\"\n",
        "@ s0 legend \"Potential Energy (kJ/mol)\"\n",
        "@ s2 legend \"dH/d\\xl\\f{} vdw-lambda = 0.2500\"\n",
        "@ s5 legend \"\\xD\\f{}H \\xl\\f{} to (1.0000, 1.0000)\"\n",
        "@ s6 legend \"pV (kJ/mol)\"\n0.0000 "};
    for (size_t i = 0; i < sizeof lines / sizeof *lines; i++)
        tsr_test_check(t, tsr_test_file_says(t, "dhdl.xvg", lines[i]), __FILE__, __LINE__, "no %s",
                       lines[i]);
    run(t, MDRUN "-s md -nsteps 5 -xvg none");
    TSR_EXPECT(t, tsr_test_exists(t, "#dhdl.xvg.1#") && !tsr_test_file_says(t, "dhdl.xvg", "@"));
    TSR_EXPECT(t, read_rows(t, "dhdl.xvg", COLUMNS).rows == 2);
}

/* Each potential is a sum of floats of 10^4 kJ/mol in all. A rerun keeps the input's Ewald
 * split, so the runs that it is compared with must too. */
#define ENERGY_ROUNDING 0.02

static void test_a_gap_is_the_potential_of_a_rerun_in_that_state_less_ours(tsr_test *t)
{
    tsr_model *model = window(t, three_states());
    run(t, MDRUN "-deffnm md -nsteps 20 -notunepme");
    const table ours = read_rows(t, "md.xvg", COLUMNS);
    const tsr_test_energies *e = tsr_test_read_edr(t, "md.edr");
    const double *last = ours.of[4];
    TSR_EXPECT(t, ours.rows == 5 && fabs(last[FIRST_GAP]) > 1);
    TSR_EXPECT_NEAR(t, e->frames[1].value[tsr_test_term(t, e, "dVvdw/dl")], last[LJ_SLOPE], 1e-4);
    TSR_EXPECT_NEAR(t, e->frames[1].value[tsr_test_term(t, e, "pV")], last[PV], 1e-6);
    for (int state = 0; state < STATES; state++) {
        tsr_test_write_tpr(t, "other.tpr", model,
                           (tsr_tpr_style){.edit = {"init-lambda-state", state}});
        run(t, MDRUN "-deffnm other -rerun md.trr");
        const table other = read_rows(t, "other.xvg", COLUMNS);
        TSR_EXPECT(t, other.rows == 2);
        TSR_EXPECT_NEAR(t, other.of[1][POTENTIAL] - last[POTENTIAL], last[FIRST_GAP + state],
                        ENERGY_ROUNDING);
        TSR_EXPECT_NEAR(t, other.of[1][FIRST_GAP + 1], -last[FIRST_GAP + state], ENERGY_ROUNDING);
    }
}

static void test_a_rerun_of_slow_growth_takes_lambda_from_the_frames(tsr_test *t)
{
    tsr_alchemy growth = three_states();
    growth = (tsr_alchemy){.is_on = true,
                           .start_state = -1,
                           .start_lambda = 0.1,
                           .lambda_per_step = 0.02,
                           .soft_core = growth.soft_core,
                           .output = growth.output};
    window(t, growth);
    run(t, MDRUN "-deffnm md -nsteps 20 -notunepme");
    growth.lambda_per_step = 0;
    window(t, growth);
    run(t, MDRUN "-s md -deffnm again -rerun md.trr");
    TSR_EXPECT(t, shows(t, "replaces init-lambda"));
    TSR_EXPECT(t, tsr_test_file_says(t, "again.log", "components:[     0.5000 "));
    const table first = read_rows(t, "md.xvg", 3), again = read_rows(t, "again.xvg", 3);
    for (int c = 0; c < 3; c++) TSR_EXPECT_NEAR(t, again.of[1][c], first.of[4][c], ENERGY_ROUNDING);
}

static void test_a_restart_cuts_the_rows_back_and_repeats_them_to_the_bit(tsr_test *t)
{
    tsr_alchemy growth = three_states();
    growth.lambda_per_step = 0.01;
    tsr_model *model = window(t, growth);
    run(t, MDRUN "-s md -deffnm whole");
    run(t, MDRUN "-deffnm md -cpi -nsteps 15");
    FILE *torn = fopen(tsr_test_path(t, "md.xvg"), "ae");
    TSR_EXPECT(t, torn && fputs("0.0400 -12", torn) >= 0 && fclose(torn) == 0);
    tsr_test_write_tpr(t, "other.tpr", model, (tsr_tpr_style){.edit = {"init-lambda-state", 0}});
    expect_refusal(t, MDRUN "-s other -deffnm md -cpi", "is of init-lambda-state 1");
    run(t, MDRUN "-deffnm md -cpi -noappend -cpo part");
    TSR_EXPECT(t, read_rows(t, "md.part0002.xvg", COLUMNS).rows == 6);
    TSR_EXPECT(t, tsr_test_file_says(t, "md.part0002.xvg", "@ s0 legend"));
    run(t, MDRUN "-deffnm md -cpi");
    TSR_EXPECT(t, tsr_test_same_files(t, "md.xvg", "whole.xvg"));
    TSR_EXPECT(t, tsr_test_same_files(t, "md.trr", "whole.trr"));
}

static void test_samples_for_the_energy_file_outlive_a_restart(tsr_test *t)
{
    tsr_alchemy alchemy = three_states();
    alchemy.output.own_file = false;
    window(t, alchemy);
    run(t, MDRUN "-s md -deffnm whole");
    run(t, MDRUN "-deffnm md -nsteps 15");
    run(t, MDRUN "-deffnm md -cpi");
    TSR_EXPECT(t, tsr_test_same_files(t, "md.edr", "whole.edr") && !tsr_test_exists(t, "md.xvg"));
}

/* The blocks of a frame with one series, the slope of a lone lambda, past those about the run. */
static tsr_test_file blocks_of(tsr_test *t, int bins, const double *slopes, int count)
{
    const tsr_settings settings = {.dt = 0.5,
                                   .alchemy = {.is_on = true,
                                               .start_lambda = 0.25,
                                               .is_separate = {true},
                                               .output = {.interval = 4,
                                                          .slopes = true,
                                                          .histogram_bins = bins,
                                                          .histogram_spacing = 0.5,
                                                          .temperature = 300}}};
    tsr_dhdl dhdl = tsr_dhdl_new(&settings, &t->pool);
    for (int i = 0; i < count; i++) {
        tsr_snapshot snapshot = {0};
        snapshot.energies.alchemy.linear_slopes[TSR_LAMBDA_COULOMB] = slopes[i] - 1;
        snapshot.energies.alchemy.curved_slopes[TSR_LAMBDA_LJ] = 1;
        TSR_EXPECT_OK(t, tsr_dhdl_add_sample(&dhdl, &snapshot, 6 + 2 * i, &t->err));
    }
    tsr_file file;
    TSR_EXPECT_OK(t, tsr_file_create(&file, tsr_test_path(t, "blocks"), &t->err));
    tsr_edr_put_blocks(&file, &dhdl, TSR_BLOCK_DATA);
    TSR_EXPECT_OK(t, tsr_file_close(&file, &t->err));
    tsr_dhdl_free_samples(&dhdl);

    tsr_test_file in = tsr_test_load(t, "blocks");
    static const double facts[] = {300, 6, 2, 0.25, 0};
    for (int i = 0; i < 5; i++) TSR_EXPECT(t, tsr_test_double(&in) == facts[i]);
    return in;
}

static void test_blocks_hold_the_samples_or_their_histogram(tsr_test *t)
{
    static const double slopes[] = {0.25, -0.75, 0.125, 100};
    tsr_test_file in = blocks_of(t, 0, slopes, 4);
    TSR_EXPECT(t, tsr_test_int(&in) == TSR_SERIES_SLOPE);
    TSR_EXPECT(t, tsr_test_int(&in) == 0);
    TSR_EXPECT(t, tsr_test_double(&in) == 0.25);
    for (int i = 0; i < 4; i++) TSR_EXPECT(t, tsr_test_float(&in) == slopes[i]);
    TSR_EXPECT(t, in.at == in.size);

    in = blocks_of(t, 6, slopes, 1);
    in.at += 2 * sizeof(double);
    TSR_EXPECT(t, tsr_test_long(&in) == 1); /* a lone sample is not lost */

    /* Bins start at -1. Without the outlier, one empty bin ends them. */
    static const int facts[] = {1, TSR_SERIES_SLOPE, -2, 0}, counts[] = {1, 0, 2, 0, 0, 1};
    for (int count = 3; count <= 4; count++) {
        in = blocks_of(t, 6, slopes, count);
        TSR_EXPECT(t, tsr_test_double(&in) == 0.25 && tsr_test_double(&in) == 0.5);
        for (int i = 0; i < 4; i++) TSR_EXPECT(t, tsr_test_long(&in) == facts[i]);
        for (int i = 0; i < (count == 3 ? 4 : 6); i++)
            TSR_EXPECT(t, tsr_test_int(&in) == counts[i]);
        TSR_EXPECT(t, in.at == in.size);
    }
}

static void test_a_full_disk_leaves_whole_rows(tsr_test *t)
{
    tsr_file file;
    tsr_xvg xvg;
    TSR_EXPECT_OK(t, tsr_file_create(&file, tsr_test_path(t, "rows.xvg"), &t->err));
    TSR_EXPECT_OK(t, tsr_xvg_open(&xvg, &file, &t->err));
    tsr_file_print(&xvg.text, "0.0 1.25\n");
    TSR_EXPECT_OK(t, tsr_xvg_commit(&xvg, &t->err));
    tsr_file_print(&xvg.text, "0.1 2.5\n");

    struct rlimit usual;
    TSR_EXPECT(t, getrlimit(RLIMIT_FSIZE, &usual) == 0 && signal(SIGXFSZ, SIG_IGN) != SIG_ERR);
    TSR_EXPECT(t, setrlimit(RLIMIT_FSIZE, &(struct rlimit){14, usual.rlim_max}) == 0);
    const tsr_status status = tsr_xvg_commit(&xvg, &t->err);
    tsr_xvg_close(&xvg);
    (void)tsr_file_close(&file, &(tsr_error){0});
    TSR_EXPECT(t, setrlimit(RLIMIT_FSIZE, &usual) == 0);
    TSR_EXPECT_FAILURE(t, status, "rows.xvg");
    TSR_EXPECT(t, strcmp(tsr_test_load(t, "rows.xvg").bytes, "0.0 1.25\n") == 0);
}

static void test_bad_options_are_refused_by_name(tsr_test *t)
{
    static const struct {
        tsr_tpr_edit edit;
        const char *phrase;
    } cases[] = {{{"init-lambda-state", 3}, "init-lambda-state is 3"},
                 {{"init-lambda-state", -1}, "init-lambda is -1"},
                 {{"lambdas", NAN}, "state 0 has a lambda of"},
                 {{"sc-power", 3}, "sc-power is 3"},
                 {{"sc-r-power", 48}, "sc-r-power other than 6"},
                 {{"nstdhdl", -1}, "nstdhdl is -1"},
                 {{"temperature-lambdas", 1}, "temperature-lambdas"}};
    const tsr_model *model = window(t, three_states());
    for (size_t i = 0; i < sizeof cases / sizeof *cases; i++) {
        tsr_model read;
        const char *path =
            tsr_test_write_tpr(t, "bad.tpr", model, (tsr_tpr_style){.edit = cases[i].edit});
        TSR_EXPECT_FAILURE(t, tsr_tpr_read(path, &read, &t->err), cases[i].phrase);
    }
}

TSR_TESTS(TSR_TEST(test_lambda_follows_the_states_and_stops_at_their_ends),
          TSR_TEST(test_the_heading_is_what_analysis_programs_parse),
          TSR_TEST(test_a_gap_is_the_potential_of_a_rerun_in_that_state_less_ours),
          TSR_TEST(test_a_rerun_of_slow_growth_takes_lambda_from_the_frames),
          TSR_TEST(test_a_restart_cuts_the_rows_back_and_repeats_them_to_the_bit),
          TSR_TEST(test_samples_for_the_energy_file_outlive_a_restart),
          TSR_TEST(test_blocks_hold_the_samples_or_their_histogram),
          TSR_TEST(test_a_full_disk_leaves_whole_rows),
          TSR_TEST(test_bad_options_are_refused_by_name))
