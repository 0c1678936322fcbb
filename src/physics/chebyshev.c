#include "physics/chebyshev.h"

#include "physics/constants.h"

#include <math.h>
#include <string.h>

enum { NODES = 48 };

/* With t = cos(angle) running over the interval, polynomial n is
 * cos((n + phase) angle) / cos(phase angle): of the first kind for a phase of 0, and of the third
 * for 1/2. Mason and Handscomb, Chebyshev Polynomials (2003), section 1.2. */
typedef struct basis {
    double low, high, phase;
} basis;

static void chebyshev_series(tsr_function f, basis b, double series[NODES])
{
    memset(series, 0, NODES * sizeof *series);
    for (int node = 0; node < NODES; node++) {
        const double angle = TSR_PI * (node + 0.5) / NODES;
        const double x = b.low + 0.5 * (b.high - b.low) * (1 + cos(angle));
        const double value = f.at(f.context, x) * cos(b.phase * angle);
        for (int n = 0; n < NODES; n++)
            series[n] += (n + b.phase > 0 ? 2.0 : 1.0) / NODES * value * cos((n + b.phase) * angle);
    }
}

static int fit(tsr_function f, basis b, double centre, double tolerance, int max_degree,
               float *coefficients)
{
    double series[NODES];
    chebyshev_series(f, b, series);
    int degree = NODES - 1;
    double dropped = 0;
    while (degree > 0 && (dropped += fabs(series[degree])) <= tolerance) degree--;
    if (degree > max_degree) return -1;

    /* T(n + 1) = 2 t T(n) - T(n - 1), with t = slope u + offset and u = x - centre. */
    const double slope = 2 / (b.high - b.low), offset = slope * (centre - b.low) - 1;
    double sum[NODES] = {0}, current[NODES] = {1},
           previous[NODES] = {b.phase > 0 ? 1 : offset, b.phase > 0 ? 0 : slope};
    for (int n = 0; n <= degree; n++) {
        double lower = 0;
        for (int power = 0; power <= n + 1; power++) {
            const double here = current[power];
            sum[power] += series[n] * here;
            current[power] = 2 * (offset * here + slope * lower) - previous[power];
            previous[power] = lower = here;
        }
    }
    for (int power = 0; power <= max_degree; power++) coefficients[power] = (float)sum[power];
    return degree;
}

int tsr_fit_polynomial(tsr_function f, double low, double high, double centre, double tolerance,
                       int max_degree, float *coefficients)
{
    return fit(f, (basis){low, high, 0}, centre, tolerance, max_degree, coefficients);
}

int tsr_fit_force_polynomial(tsr_function f, double high, double centre, double tolerance,
                             int max_degree, float *coefficients)
{
    return fit(f, (basis){0, high, 0.5}, centre, tolerance, max_degree, coefficients);
}
