/* Queues stretches of steps: as a recorded graph where the device has them, and now and then one
 * operation at a time, to see what each costs. Timing never changes a result. */
#ifndef TSR_ENGINE_RUNNER_H
#define TSR_ENGINE_RUNNER_H

#include "engine/plan.h"

/* Long enough to hide the gap between graphs; short enough for few different ones to occur. */
enum { TSR_MAX_STRETCH = 25 };

typedef struct tsr_stretch {
    int steps;
    tsr_step_kind kinds[TSR_MAX_STRETCH];
} tsr_stretch;

typedef struct tsr_runner tsr_runner;

/* Lives in `pool`. Returns NULL if that is out of memory. */
tsr_runner *tsr_runner_create(tsr_executor executor, tsr_pool *pool);

/* first_step is the number of the stretch's first step. */
void tsr_runner_queue(tsr_runner *runner, const tsr_stretch *stretch, int64_t first_step);
/* Tells the runner that copies to the host were just queued, after this step. */
void tsr_runner_transferred(tsr_runner *runner, int64_t step);
/* Tells the runner that the device has finished this step. */
void tsr_runner_reached(tsr_runner *runner, int64_t step);
/* Needed when an array has moved. Drops the graphs, and any timing under way. */
void tsr_runner_forget(tsr_runner *runner);

/* Starts counting calls afresh. */
void tsr_runner_mark(tsr_runner *runner);
int tsr_runner_times(const tsr_runner *runner, tsr_phase_time times[TSR_MAX_PHASES]);

#endif
