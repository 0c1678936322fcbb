/* What the engine computes at the start of a run, on the path that the run would take. */
#ifndef TSR_VERIFY_PROBE_H
#define TSR_VERIFY_PROBE_H

#include "engine/list_buffer.h"
#include "engine/simulation.h"

/* The engine's choices. With these two, any later run makes the same, and says nothing. */
typedef struct tsr_subject {
    tsr_model model; /* borrows the input's arrays, and has the Ewald split that is used */
    tsr_engine_options options;
    tsr_device_info device;
    tsr_list_plan lists;
} tsr_subject;

/* A step with energies has other kernels than one without. */
enum { TSR_ENERGY_STEP, TSR_PLAIN_STEP, TSR_STEP_FLAVOURS };

typedef struct tsr_probe {
    tsr_subject subject;
    tsr_state start;                 /* constrained, and with its sites in place */
    double reported[TSR_TERM_COUNT]; /* the energies that the run would write */

    /* Without pulling, and the virial without that of constraints. */
    double virial[3][3];
    tsr_vec3 *f[TSR_STEP_FLAVOURS]; /* NULL where a minimiser has no such step */

    bool are_forces_void, are_energies_void; /* a minimiser starts from overlapping atoms */
} tsr_probe;

/* The model is borrowed, and the arrays lie in `pool`. Whatever mdrun would refuse is an error. */
tsr_status tsr_probe_start(const tsr_model *model, const tsr_engine_options *options,
                           tsr_pool *pool, tsr_probe *out, tsr_error *err);

/* Destroys a simulation of that model and those options. If it has failed, `err` first gets the
 * exact step and the likely cause, as in mdrun. Returns whether only its pair lists had become too
 * long for the box. */
bool tsr_end_simulation(tsr_simulation *simulation, const tsr_model *model,
                        const tsr_engine_options *options, tsr_error *err);

/* The model with no step at which anything is due. */
tsr_model tsr_model_without_output(const tsr_model *model);

#endif
