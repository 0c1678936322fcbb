/* Runs the GROMACS on PATH on the audited input, and compares its energies with ours. */
#ifndef TSR_VERIFY_GROMACS_H
#define TSR_VERIFY_GROMACS_H

#include "verify/audit.h"

typedef struct tsr_gromacs_request {
    const char *input;            /* the path of the .tpr file, which is only read */
    int64_t timed_steps;          /* 0 for no timing */
    bool (*is_interrupted)(void); /* once it is, the call cleans up and returns soon */
} tsr_gromacs_request;

typedef struct tsr_gromacs {
    char version[64]; /* empty if there is no GROMACS, or it names none */
    double speed;     /* ns a day; 0 if it was not timed */
    bool used_gpu;
} tsr_gromacs;

/* Adds findings of TSR_ON_GROMACS to an audit that has energies. Whatever goes wrong with GROMACS
 * is such a finding, as not checked. Leaves no file. */
tsr_gromacs tsr_compare_with_gromacs(const tsr_gromacs_request *request, tsr_audit *audit);

#endif
