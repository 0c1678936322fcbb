#include "physics/ewald.h"

#include "physics/constants.h"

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

/* erf(beta r) / r */
double tsr_ewald_smooth_energy(const tsr_potential *potential, double r2)
{
    const double beta = tsr_ewald_beta(potential);
    return 2 * beta / sqrt(TSR_PI) * gaussian_series(beta * beta * r2, 1);
}

double tsr_ewald_smooth_force(const tsr_potential *potential, double r2)
{
    const double beta = tsr_ewald_beta(potential);
    return 4 * beta * beta * beta / sqrt(TSR_PI) * gaussian_series(beta * beta * r2, 3);
}
