/* What an audit finds: a list of measurements, each with its limit and its outcome. */
#ifndef TSR_VERIFY_FINDINGS_H
#define TSR_VERIFY_FINDINGS_H

#include "base/error.h"
#include "physics/terms.h"

#include <stdbool.h>

typedef enum tsr_topic {
    TSR_ON_FORCES, /* and the virial */
    TSR_ON_ENERGIES,
    TSR_ON_RUN,
    TSR_ON_GROMACS,
    TSR_TOPIC_COUNT
} tsr_topic;

typedef enum tsr_outcome { TSR_PASSED, TSR_FAILED, TSR_NOT_CHECKED } tsr_outcome;

typedef struct tsr_measurement {
    double quantity;      /* what the error is of, for scale */
    double error, spread; /* spread is the standard error of a statistical one, else 0 */
    double limit;
    const char *basis; /* where the limit comes from; NULL if nothing was measured */
} tsr_measurement;

typedef struct tsr_finding {
    tsr_topic topic;
    const char *name;
    tsr_measurement measured;
    tsr_outcome outcome;
    char remark[1024]; /* always says why something was not checked */
} tsr_finding;

/* All zero is empty. Names and bases are borrowed. */
typedef struct tsr_findings {
    int count;
    tsr_finding of[2 * TSR_TERM_COUNT + 16];
} tsr_findings;

#define TSR_TOO_SHORT "the run is too short to tell; raise -nsteps"

/* An error passes if it is within its limit by two spreads, and fails if it is beyond it by three,
 * or is not a number. In between, the run was too short to tell. */
tsr_finding *tsr_judge(tsr_findings *findings, tsr_topic topic, const char *name,
                       tsr_measurement measured);

/* A finding without a measurement. */
tsr_finding *tsr_state_finding(tsr_findings *findings, tsr_topic topic, const char *name,
                               tsr_outcome outcome, const char *format, ...) TSR_PRINTF(5);

void tsr_remark(tsr_finding *finding, const char *format, ...) TSR_PRINTF(2);

/* Unless the finding has passed, or the reason is NULL, it counts as not checked. */
void tsr_excuse(tsr_finding *finding, const char *reason);

int tsr_count_outcomes(const tsr_findings *findings, tsr_outcome outcome);

#endif
