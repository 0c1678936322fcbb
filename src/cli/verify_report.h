/* The page that `tessera verify` prints. */
#ifndef TSR_CLI_VERIFY_REPORT_H
#define TSR_CLI_VERIFY_REPORT_H

#include "verify/gromacs.h"

typedef struct verify_report {
    const char *path;
    tsr_model model;
    tsr_audit audit;
    tsr_gromacs gromacs;
    int64_t timed_steps;
    double speed; /* ours, in ns a day; 0 if it was not timed */
} verify_report;

/* The first lines of the page, before the wait; and the rest. */
void print_verify_title(const verify_report *report);
void print_verify_report(const verify_report *report);

#endif
