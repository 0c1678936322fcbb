#include "cli/bench_report.h"

#include <stdio.h>
#include <stdlib.h>

static const int axis_widths[AXIS_COUNT] = {7, 10, 12, 6, 7, 5};

typedef struct figure {
    const char *name; /* of the column, and of the JSON member */
    size_t field;     /* offset in tsr_bench_result */
    double scale;
    int decimals; /* in the table; negative for an exponent */
} figure;

static const figure figures[] = {
    {"step_us", offsetof(tsr_bench_result, step), 1e6, 1},
    {"pairs_us", offsetof(tsr_bench_result, pairs), 1e6, 1},
    {"prune_us", offsetof(tsr_bench_result, prune), 1e6, 1},
    {"search_us", offsetof(tsr_bench_result, search), 1e6, 1},
    {"pairs_per_s", offsetof(tsr_bench_result, useful_rate), 1, -2},
    {"useful", offsetof(tsr_bench_result, useful_share), 1, 3},
    {"error", offsetof(tsr_bench_result, error), 1, -1},
};
enum { FIGURE_COUNT = sizeof figures / sizeof *figures, FIGURE_WIDTH = 11 };

static double value_of(const figure *f, const tsr_bench_result *result)
{
    return f->scale * *(const double *)((const char *)result + f->field);
}

/* A driver's text has no known encoding, so all but printable ASCII is escaped byte by byte. */
static void print_json_string(const char *text)
{
    putchar('"');
    for (const unsigned char *c = (const unsigned char *)text; *c; c++)
        printf(*c < ' ' || *c > '~' || *c == '"' || *c == '\\' ? "\\u%04x" : "%c", *c);
    putchar('"');
}

static void begin_json(const tsr_bench_info *info)
{
    printf("{\"version\": \"" TSR_VERSION "\", \"backend\": \"%s\", \"device\": ",
           tsr_backend_name(info->device.backend));
    print_json_string(info->device.name);
    if (!info->device.runs_blocks) printf(", \"threads\": %d", info->device.workers);
    printf(",\n \"atoms\": %d, \"sampled_atoms\": %d, \"useful_pairs\": %.0f, \"edge_nm\": %.4f, "
           "\"cutoff_nm\": %g,\n",
           info->atom_count, info->sampled_atoms, info->useful_pairs, info->edge, info->cutoff);
    printf(" \"search_interval\": %d, \"outer_radius_nm\": %.4f, \"prune_interval\": %d, "
           "\"inner_radius_nm\": %.4f,\n \"results\": [",
           info->lists.search_interval, info->lists.outer_radius, info->lists.prune_interval,
           info->lists.inner_radius);
}

static void begin_table(const bench_report *report, const tsr_bench_info *info)
{
    const tsr_device_info *device = &info->device;
    printf("Back end %s on %s", tsr_backend_name(device->backend), device->name);
    if (!device->runs_blocks)
        printf(", with %d thread%s", device->workers, device->workers == 1 ? "" : "s");
    printf("\n%d atoms of water in a cube of %.2f nm, with %.4g pairs inside %g nm\n",
           info->atom_count, info->edge, info->useful_pairs, info->cutoff);
    printf("A search every %d steps to %.3f nm, pruned every %d steps to %.3f nm\n\n",
           info->lists.search_interval, info->lists.outer_radius, info->lists.prune_interval,
           info->lists.inner_radius);
    for (int a = 0; a < AXIS_COUNT; a++) printf("%-*s ", axis_widths[a], report->axis_names[a]);
    for (int f = 0; f < FIGURE_COUNT; f++) printf(" %*s", FIGURE_WIDTH, figures[f].name);
    putchar('\n');
}

void begin_report(const bench_report *report, const tsr_bench_info *info)
{
    if (report->is_json)
        begin_json(info);
    else
        begin_table(report, info);
}

static void print_json_row(const bench_report *report, const bench_row *row)
{
    printf("%s\n  {", report->rows ? "," : "");
    for (int a = 0; a < AXIS_COUNT; a++)
        printf("%s\"%s\": \"%s\"", a ? ", " : "", report->axis_names[a], row->choices[a]);
    for (const figure *f = figures; f < figures + FIGURE_COUNT; f++) {
        const double value = value_of(f, &row->result);
        printf(", \"%s\": ", f->name);
        if (isfinite(value))
            printf("%.5g", value);
        else
            printf("null");
    }
    putchar('}');
}

static void print_table_row(const bench_row *row)
{
    for (int a = 0; a < AXIS_COUNT; a++) printf("%-*s ", axis_widths[a], row->choices[a]);
    for (const figure *f = figures; f < figures + FIGURE_COUNT; f++)
        printf(f->decimals < 0 ? " %*.*e" : " %*.*f", FIGURE_WIDTH, abs(f->decimals),
               value_of(f, &row->result));
    putchar('\n');
}

void report_row(bench_report *report, const bench_row *row)
{
    if (report->is_json)
        print_json_row(report, row);
    else
        print_table_row(row);
    report->rows++;
    (void)fflush(stdout);
}

void end_report(const bench_report *report)
{
    if (report->is_json) printf("\n]}\n");
}
