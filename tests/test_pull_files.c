/* Pulling through the command: its input, its series and its checkpoints. */
#include "support/pulling.h"
#include "support/short_run.h"

#include <stdlib.h>

enum { STEPS = 40 };

/* A water is held to a second, which is pulled from all the others. */
static tsr_model *make_pulled(tsr_test *t)
{
    tsr_model *model = water(t, TSR_NO_BAROSTAT);
    const int first = tsr_test_add_pull_group(t, model, 0, 3),
              second = tsr_test_add_pull_group(t, model, 3, 3);
    const int rest = tsr_test_add_pull_group(t, model, 6, model->topology.atom_count - 6);
    tsr_test_add_pull(t, model,
                      (tsr_pull_coordinate){0.25, 0.5, 400, .geometry = TSR_PULL_DIRECTION_PERIODIC,
                                            .groups = {rest, second}, .dimensions = {0, 0, 1},
                                            .direction = {0, 0, 1}});
    tsr_test_add_pull(t, model,
                      (tsr_pull_coordinate){1, 0, 10, .geometry = TSR_PULL_ANGLE_AXIS,
                                            .groups = {first, second}, .direction = {1, 0, 0}});
    tsr_pull_settings *pull = &model->settings.pull;
    pull->intervals[TSR_PULL_X] = pull->intervals[TSR_PULL_F] = 1;
    pull->follows_centres = true;
    return model;
}

static void mdrun(tsr_test *t, const tsr_model *model, const char *name, const char *options)
{
    tsr_test_write_tpr(t, "md.tpr", model, (tsr_tpr_style){0});
    run(t, formatted(t, MDRUN "-s md -deffnm %s%s%s", name, *options ? " " : "", options));
}

/* Returns the number of rows. */
static int read_column(tsr_test *t, const char *name, int column, double values[STEPS + 1])
{
    char *text = tsr_test_load(t, name).bytes;
    int rows = 0;
    for (char *line; (line = strsep(&text, "\n")) && rows <= STEPS;) {
        if (strchr("#@", line[0])) continue;
        for (int c = 0; c <= column; c++) values[rows] = strtod(line, &line);
        rows++;
    }
    return rows;
}

static void test_rows_obey_the_spring_and_average_over_their_steps(tsr_test *t)
{
    tsr_model *model = make_pulled(t);
    tsr_pull_settings *pull = &model->settings.pull;
    pull->prints_reference = pull->prints_links = pull->prints_centres = true;
    mdrun(t, model, "each", "");
    double x[STEPS + 1] = {0}, angle[STEPS + 1] = {0}, f[STEPS + 1] = {0}, torque[STEPS + 1] = {0};
    TSR_EXPECT(t, read_column(t, "each_pullx.xvg", 1, x) == STEPS + 1 &&
                      read_column(t, "each_pullf.xvg", 1, f) == STEPS + 1);
    read_column(t, "each_pullx.xvg", 6, angle);
    read_column(t, "each_pullf.xvg", 2, torque);
    TSR_EXPECT(
        t, tsr_test_file_says(t, "each_pullx.xvg", "@ s4 legend \"1 g 2 Z\"\n@ s5 legend \"2\""));
    for (int n = 0; n <= STEPS; n++) { /* rows have six digits */
        TSR_EXPECT_NEAR(t, f[n], -400 * (x[n] - 0.25 - 0.5 * n * model->settings.dt), 5e-3);
        TSR_EXPECT_NEAR(t, torque[n], -10 * (angle[n] * acos(-1) / 180 - 1), 5e-4);
    }

    pull->intervals[TSR_PULL_X] = 6, pull->intervals[TSR_PULL_F] = 8;
    pull->averages[TSR_PULL_F] = true;
    mdrun(t, model, "some", "");
    double some[STEPS + 1] = {0};
    TSR_EXPECT(t, read_column(t, "some_pullx.xvg", 1, some) == 7);
    for (int row = 0, step = 0; row < 7; row++, step += 6) TSR_EXPECT(t, some[row] == x[step]);
    TSR_EXPECT(t, read_column(t, "some_pullf.xvg", 1, some) == 6 && some[0] == f[0]);
    for (int row = 1; row < 6; row++) {
        double sum = 0;
        for (int n = 8 * row - 7; n <= 8 * row; n++) sum += f[n];
        TSR_EXPECT_NEAR(t, some[row], sum / 8, 1e-3);
    }
}

/* The stops lie inside an average, and on and between searches. */
static void test_a_restart_leaves_no_seam(tsr_test *t)
{
    tsr_model *model = make_pulled(t);
    tsr_pull_settings *pull = &model->settings.pull;
    tsr_test_add_pull(t, model,
                      (tsr_pull_coordinate){0.4, .type = TSR_PULL_CONSTRAINT, .groups = {1, 2}});
    model->settings.continuation = false;
    pull->intervals[TSR_PULL_X] = 3, pull->intervals[TSR_PULL_F] = 7;
    pull->averages[TSR_PULL_X] = pull->averages[TSR_PULL_F] = pull->prints_centres = true;
    mdrun(t, model, "whole", "");
    static const char *const legs[] = {" -nsteps 5", " -nsteps 5", " -nsteps 11", " -nsteps 2", ""};
    for (size_t i = 0; i < sizeof legs / sizeof *legs; i++) {
        mdrun(t, model, "cut", formatted(t, "-cpi%s", legs[i]));
        TSR_EXPECT(t, !shows(t, "not exact"));
    }
    static const char *const ends[] = {"_pullx.xvg", "_pullf.xvg", ".trr", ".edr"};
    for (size_t i = 0; i < sizeof ends / sizeof *ends; i++)
        TSR_EXPECT(t, tsr_test_same_files(t, formatted(t, "cut%s", ends[i]),
                                          formatted(t, "whole%s", ends[i])));

    tsr_test_add_pull_group(t, model, 0, 1);
    tsr_test_write_tpr(t, "md.tpr", model, (tsr_tpr_style){0});
    expect_refusal(t, MDRUN "-s md -deffnm cut -cpi", "differ in their pull groups");
}

/* With so many groups the ring holds 7 readings, and must be fetched between searches. */
static void test_a_small_ring_loses_no_row(tsr_test *t)
{
    enum { GROUPS = 3000 };
    tsr_model *model = make_pulled(t);
    tsr_pull_settings *pull = &model->settings.pull;
    mdrun(t, model, "few", "");
    tsr_pull_group *groups = TSR_NEW(&t->pool, tsr_pull_group, GROUPS);
    pull->groups = memcpy(groups, pull->groups, (size_t)pull->group_count * sizeof *groups);
    pull->group_count = GROUPS;
    mdrun(t, model, "many", "");
    TSR_EXPECT(t, tsr_test_same_files(t, "few_pullx.xvg", "many_pullx.xvg"));
}

static void test_what_cannot_be_run_is_named(tsr_test *t)
{
    static const struct {
        tsr_tpr_edit edit;
        const char *phrase;
    } rows[] = {
        {{"pull-type", 5}, "pull-coord1-type = external-potential"},
        {{"pull-geometry", 8}, "pull-coord1-geometry = transformation"},
        {{"pull-type", 1}, "pull-coord2-type = constraint is not supported with angle-axis"},
        {{"pull-pbcatom", -1}, "(cosine weighting) is not supported with pulling along more"},
        {{"pull-pbcatom", 9999}, "pbcatom is 10000"},
        {{"pull-pbcatom", INT32_MAX}, "pbcatom is 2147483648"},
        {{"pull-atom", -2}, "pull group 1 has an unknown atom"},
        {{"pull-groups", 4}, "unknown group 4"},
        {{"pull-vec", 0}, "pull-coord1-vec"},
        {{"pull-dim", 0}, "pull-coord1-dim"},
        {{"pull-k", NAN}, "pull-coord1-k is"},
        {{"pull-nstxout", -1}, "pull-nstxout is -1"},
    };
    const tsr_model *model = make_pulled(t);
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++) {
        tsr_test_write_tpr(t, "md.tpr", model, (tsr_tpr_style){.edit = rows[i].edit});
        expect_refusal(t, MDRUN "-deffnm md", rows[i].phrase);
    }
}

TSR_TESTS(TSR_TEST(test_rows_obey_the_spring_and_average_over_their_steps),
          TSR_TEST(test_a_restart_leaves_no_seam), TSR_TEST(test_a_small_ring_loses_no_row),
          TSR_TEST(test_what_cannot_be_run_is_named))
