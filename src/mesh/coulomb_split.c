#include "mesh/coulomb_split.h"

#include "physics/chebyshev.h"
#include "physics/constants.h"
#include "physics/prolate.h"

typedef struct band {
    tsr_prolate psi;
    double zero;
} band;

/* The prolate split leaves psi(2 pi m cutoff / bandwidth) / psi(0) of 1/r to the mode m. */
static double share_over_u(const void *context, double u)
{
    const band *b = context;
    return tsr_prolate_at(&b->psi, 0, b->zero * sqrt(1 - u)) / (b->psi.power[0] * u);
}

/* The band's edge is the first zero of psi, just past the bandwidth. The energy is then continuous
 * when the box changes and modes cross the edge, and the virial misses no term there. */
static void fit_band(const tsr_potential *potential, tsr_split *split)
{
    const double c = potential->prolate_bandwidth;
    band b = {.psi = tsr_make_prolate(c)};
    b.zero = tsr_prolate_first_zero(&b.psi);
    split->width2 = (float)pow(2 * TSR_PI * potential->coulomb_cutoff / (b.zero * c), 2);
    const double tolerance = 1e-7; /* TSR_BAND_TERMS reach it up to the largest bandwidth */
    tsr_fit_polynomial((tsr_function){share_over_u, &b}, 0, 1, 0, tolerance, TSR_BAND_TERMS - 1,
                       split->band);
}

tsr_split tsr_make_coulomb_split(const tsr_potential *potential)
{
    tsr_split split = {.term = TSR_TERM_COULOMB_MESH,
                       .prolate = tsr_is_prolate(potential),
                       .strength = (float)(tsr_coulomb_factor(potential) / TSR_PI)};
    if (split.prolate)
        fit_band(potential, &split);
    else
        split.width2 = (float)pow(TSR_PI / tsr_ewald_beta(potential), 2);
    return split;
}
