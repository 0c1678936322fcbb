#include "physics/chebyshev.h"

#include "physics/constants.h"

#include <math.h>
#include <string.h>

enum { NODES = 48 };

static void chebyshev_series(tsr_function f, double low, double high, double series[NODES])
{
    memset(series, 0, NODES * sizeof *series);
    for (int node = 0; node < NODES; node++) {
        const double angle = TSR_PI * (node + 0.5) / NODES;
        const double value = f.at(f.context, low + 0.5 * (high - low) * (1 + cos(angle)));
        for (int n = 0; n < NODES; n++)
            series[n] += (n ? 2.0 : 1.0) / NODES * value * cos(n * angle);
    }
}

int tsr_fit_polynomial(tsr_function f, double low, double high, double centre, double tolerance,
                       int max_degree, float *coefficients)
{
    double series[NODES];
    chebyshev_series(f, low, high, series);
    int degree = NODES - 1;
    double dropped = 0;
    while (degree > 0 && (dropped += fabs(series[degree])) <= tolerance) degree--;
    if (degree > max_degree) return -1;

    /* T(n + 1) = 2 t T(n) - T(n - 1), with t = slope u + offset and u = x - centre. */
    const double slope = 2 / (high - low), offset = slope * (centre - low) - 1;
    double sum[NODES] = {0}, current[NODES] = {1}, previous[NODES] = {offset, slope};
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
