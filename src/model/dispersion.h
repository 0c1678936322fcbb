/* The long-range correction for Lennard-Jones interactions beyond the cut-off. */
#ifndef TSR_MODEL_DISPERSION_H
#define TSR_MODEL_DISPERSION_H

#include "model/model.h"

/* In a box of volume V, the energy is energy_constant + energy_volume / V, and each diagonal
 * element of the virial gains virial_volume / V. All zero without DispCorr. */
typedef struct tsr_dispersion {
    double energy_constant; /* kJ/mol */
    double energy_volume;   /* kJ/mol nm^3 */
    double virial_volume;   /* kJ/mol nm^3 */
} tsr_dispersion;

tsr_status tsr_dispersion_correction(const tsr_model *model, tsr_dispersion *out, tsr_error *err);

#endif
