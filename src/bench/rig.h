/* The non-bonded module alone on a device of its own, behind the engine's sort. */
#ifndef TSR_BENCH_RIG_H
#define TSR_BENCH_RIG_H

#include "domain/domain.h"
#include "nonbonded/nonbonded.h"

/* Must not move in memory once it is open. */
typedef struct tsr_bench_rig {
    tsr_pool pool;
    tsr_device *device;
    tsr_domain domain;
    tsr_nonbonded *nonbonded;
} tsr_bench_rig;

/* Sets up an all-zero rig and builds its lists. Close it whether or not this succeeds. */
tsr_status tsr_bench_rig_open(tsr_bench_rig *rig, const tsr_device_request *request,
                              const tsr_model *model, const tsr_nonbonded_setup *setup,
                              const tsr_notes *notes, tsr_error *err);
void tsr_bench_rig_close(tsr_bench_rig *rig);

/* One force call from zero, into a host array in topology order. */
tsr_status tsr_bench_rig_forces(tsr_bench_rig *rig, tsr_outputs outputs, tsr_vec3 *f,
                                tsr_error *err);

/* Each does all that those before it do. */
typedef enum tsr_bench_work { TSR_BENCH_PAIRS, TSR_BENCH_PRUNE, TSR_BENCH_SEARCH } tsr_bench_work;

/* Seconds for one round of the work. Failures stick in the device. */
double tsr_bench_rig_time(tsr_bench_rig *rig, tsr_bench_work work, tsr_outputs outputs,
                          double budget);

/* Fails if a kernel has raised an alarm, after which the others skip their work. */
tsr_status tsr_bench_rig_status(tsr_bench_rig *rig, tsr_error *err);

#endif
