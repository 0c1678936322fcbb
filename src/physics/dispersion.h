/* The long-range correction for Lennard-Jones interactions beyond the cut-off. */
#ifndef TSR_PHYSICS_DISPERSION_H
#define TSR_PHYSICS_DISPERSION_H

#include "physics/dialect.h"

/* All zero without DispCorr. */
typedef struct tsr_dispersion {
    double energy_constant; /* kJ/mol */
    double energy_volume;   /* kJ/mol nm^3 */
    double virial_volume;   /* kJ/mol nm^3 */
} tsr_dispersion;

TSR_INLINE double tsr_dispersion_energy(tsr_dispersion dispersion, double volume)
{
    return dispersion.energy_constant + dispersion.energy_volume / volume;
}

/* What each diagonal element of the virial gains. */
TSR_INLINE double tsr_dispersion_virial(tsr_dispersion dispersion, double volume)
{
    return dispersion.virial_volume / volume;
}

#endif
