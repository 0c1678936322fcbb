/* The drift of a run's conserved energy, with an error bar. */
#ifndef TSR_VERIFY_DRIFT_H
#define TSR_VERIFY_DRIFT_H

#include "model/model.h"
#include "model/snapshot.h"
#include "verify/findings.h"

/* The run is cut into this many blocks. The first, in which the start settles, is not used. */
enum { TSR_DRIFT_BLOCKS = 9 };

/* Sums over the samples of each block. All zero is empty. */
typedef struct tsr_drift {
    int64_t steps;
    struct tsr_drift_block {
        int samples;
        double time, conserved, kinetic;
    } blocks[TSR_DRIFT_BLOCKS];
} tsr_drift;

/* For the sample after `step` of the run's `steps` steps, each of `dt` ps. */
void tsr_add_drift_sample(tsr_drift *drift, int64_t step, int64_t steps, double dt,
                          const tsr_energies *energies);

tsr_finding *tsr_judge_drift(const tsr_model *model, const tsr_drift *drift, const char *name,
                             tsr_findings *findings);

/* Why the input's forces need not conserve its energy, or NULL. */
const char *tsr_energy_leak(const tsr_model *model);

/* Whether the run has a schedule, which may make no sense past its last step. */
bool tsr_is_driven(const tsr_settings *settings);

/* GROMACS's default of verlet-buffer-tolerance, in kJ/mol/ps an atom, and its name. */
#define TSR_USUAL_TOLERANCE 0.005
#define TSR_BY_USUAL_TOLERANCE "default verlet-buffer-tolerance"
#define TSR_BY_TOLERANCE "verlet-buffer-tolerance"

#endif
