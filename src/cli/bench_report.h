/* The output of `tessera bench`, a row at a time: a table, or one JSON object. */
#ifndef TSR_CLI_BENCH_REPORT_H
#define TSR_CLI_BENCH_REPORT_H

#include "bench/bench.h"

/* The choices that make a case, in the order of the columns. */
enum { AXIS_KERNEL, AXIS_COULOMB, AXIS_LJ, AXIS_SOURCE, AXIS_OUTPUTS, AXIS_PRUNE, AXIS_COUNT };

typedef struct bench_report {
    bool is_json;
    const char *axis_names[AXIS_COUNT];
    int rows;
} bench_report;

typedef struct bench_row {
    char choices[AXIS_COUNT][16];
    tsr_bench_result result;
} bench_row;

void begin_report(const bench_report *report, const tsr_bench_info *info);
void report_row(bench_report *report, const bench_row *row);
void end_report(const bench_report *report);

#endif
