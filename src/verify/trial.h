/* Short runs from the start of a run input: for missed pairs and drift, and for speed. */
#ifndef TSR_VERIFY_TRIAL_H
#define TSR_VERIFY_TRIAL_H

#include "verify/findings.h"
#include "verify/probe.h"

/* As many steps as take the device some seconds. Depends on no timing. */
int64_t tsr_usual_trial_steps(const tsr_subject *subject);

/* A run that blows up is a finding, and no error. */
tsr_status tsr_judge_trial(const tsr_subject *subject, int64_t steps, tsr_findings *findings,
                           tsr_error *err);

/* In ns a day, over the second half of the steps. The input's energies are computed, but no file is
 * written. */
tsr_status tsr_time_trial(const tsr_subject *subject, int64_t steps, double *speed, tsr_error *err);

#endif
