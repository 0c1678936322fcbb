/* Picks the Ewald split, spline order and mesh that reach the input's accuracy at least cost. */
#ifndef TSR_ENGINE_EWALD_TUNING_H
#define TSR_ENGINE_EWALD_TUNING_H

#include "model/model.h"

/* Replaces the split and the mesh in the model's settings, where that is known to be as accurate
 * and is cheaper. The cut-off stays. Depends on the model alone, never on timing, on the length of
 * the run or on a checkpoint. The choice, or the reason for none, is stated in `notes`. */
void tsr_tune_ewald(tsr_model *model, bool on_gpu, const tsr_notes *notes);

#endif
