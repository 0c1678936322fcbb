/* The long-range correction for Lennard-Jones interactions beyond the cut-off. */
#ifndef TSR_MODEL_DISPERSION_H
#define TSR_MODEL_DISPERSION_H

#include "model/model.h"
#include "physics/dispersion.h"

tsr_status tsr_dispersion_correction(const tsr_model *model, tsr_dispersion *out, tsr_error *err);

#endif
