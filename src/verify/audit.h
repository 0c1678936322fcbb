/* The audit of `tessera verify`: a run input on a device, against the reference and in a short run.
 * docs/verify.md explains each check and its limit. */
#ifndef TSR_VERIFY_AUDIT_H
#define TSR_VERIFY_AUDIT_H

#include "verify/accuracy.h"

/* Release it with tsr_pool_free(&audit.pool). */
typedef struct tsr_audit {
    tsr_pool pool;
    tsr_probe probe;
    bool has_energies; /* the first step gave some, so that `rows` holds */
    tsr_energy_rows rows;
    int64_t steps; /* of the short run */
    tsr_findings findings;
} tsr_audit;

/* Fills an all-zero audit, and borrows the model for its life. With 0 `steps`, it chooses
 * them. A failed check is a finding; an error is for what mdrun would refuse, or for a device that
 * fails. Touches no file but the cache of compiled kernels. */
tsr_status tsr_audit_run(const tsr_model *model, const tsr_engine_options *options, int64_t steps,
                         tsr_audit *audit, tsr_error *err);

#endif
