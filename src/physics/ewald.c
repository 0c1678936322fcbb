#include "physics/ewald.h"

#include "physics/constants.h"
#include "physics/prolate.h"

/* exp(-x2) times the sum of (2 x2)^k / ((first)(first + 2)...(first + 2k)), all of whose terms are
 * positive: Abramowitz and Stegun 7.1.6. */
static double gaussian_series(double x2, int first)
{
    double term = 1.0 / first, sum = 0;
    for (int k = 1; sum + term != sum; k++) {
        sum += term;
        term *= 2 * x2 / (first + 2 * k);
    }
    return exp(-x2) * sum;
}

double tsr_ewald_smooth_energy(const tsr_potential *potential, double r2)
{
    if (!tsr_is_prolate(potential)) {
        const double beta = tsr_ewald_beta(potential);
        return 2 * beta / sqrt(TSR_PI) * gaussian_series(beta * beta * r2, 1);
    }
    const tsr_prolate psi = tsr_make_prolate(potential->prolate_bandwidth);
    const double rc = potential->coulomb_cutoff, x2 = r2 / (rc * rc);
    double sum = 0;
    for (int n = TSR_PROLATE_TERMS - 1; n >= 0; n--) sum = sum * x2 + psi.power[n] / (2 * n + 1);
    return sum / rc;
}

double tsr_ewald_smooth_force(const tsr_potential *potential, double r2)
{
    if (!tsr_is_prolate(potential)) {
        const double beta = tsr_ewald_beta(potential);
        return 4 * beta * beta * beta / sqrt(TSR_PI) * gaussian_series(beta * beta * r2, 3);
    }
    const tsr_prolate psi = tsr_make_prolate(potential->prolate_bandwidth);
    const double rc = potential->coulomb_cutoff, x2 = r2 / (rc * rc);
    double sum = 0;
    for (int n = TSR_PROLATE_TERMS - 1; n > 0; n--)
        sum = sum * x2 - 2 * n * psi.power[n] / (2 * n + 1);
    return sum / (rc * rc * rc);
}

/* From the bell's area beyond the cut-off, and its value and derivatives there, in r / cutoff. */
static tsr_ewald_rest rest_of_bell(double tail, double value, double slope, double curvature)
{
    const double first = tail + value;
    return (tsr_ewald_rest){first, first - slope / 2, first - slope / 2 + curvature / 6};
}

tsr_ewald_rest tsr_ewald_rest_at_cutoff(const tsr_potential *potential)
{
    if (tsr_is_prolate(potential)) {
        const tsr_prolate psi = tsr_make_prolate(potential->prolate_bandwidth);
        return rest_of_bell(0, tsr_prolate_at(&psi, 0, 1), tsr_prolate_at(&psi, 1, 1),
                            tsr_prolate_at(&psi, 2, 1));
    }
    const double x = tsr_ewald_beta(potential) * potential->coulomb_cutoff, x2 = x * x;
    const double bell = 2 * x * exp(-x2) / sqrt(TSR_PI);
    return rest_of_bell(erfc(x), bell, -2 * x2 * bell, 2 * x2 * (2 * x2 - 1) * bell);
}
