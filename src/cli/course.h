/* Keeps a run of dynamics in a simulation: the first, and one with shorter pair lists whenever the
 * box has shrunk. After any other failure, it finds the cause and saves what is left. */
#ifndef TSR_CLI_COURSE_H
#define TSR_CLI_COURSE_H

#include "cli/mdrun.h"

typedef struct course {
    mdrun *run;
    tsr_simulation *simulation; /* the caller destroys the last */
    int64_t first_step;
    tsr_span span;
    int search_interval; /* that the user asked for, or 0 */
} course;

tsr_status course_begin(course *c, tsr_error *err);

/* Once the simulation has failed with `err`. Returns TSR_OK if the run goes on, in a new one. */
tsr_status course_recover(course *c, tsr_error *err);

#endif
