#include "physics/prolate.h"

enum { TERMS = TSR_PROLATE_TERMS };

/* psi is the lowest eigenfunction of c^2 x^2 - d/dx (1 - x^2) d/dx, which is tridiagonal in the
 * even Legendre polynomials: Abramowitz and Stegun 21.7.3. This is its row for P_k. */
typedef struct row {
    double left, diagonal, right;
} row;

static row operator_row(double c, double k)
{
    return (row){c * c * k * (k - 1) / ((2 * k - 3) * (2 * k - 1)),
                 c * c * (2 * k * (k + 1) - 1) / ((2 * k - 1) * (2 * k + 3)) + k * (k + 1),
                 c * c * (k + 1) * (k + 2) / ((2 * k + 3) * (2 * k + 5))};
}

/* By inverse iteration. The eigenvalue is just above c - 1, so a round gains over a digit. */
static void find_legendre_series(double c, double series[TERMS])
{
    row rows[TERMS];
    for (int n = 0; n < TERMS; n++) {
        rows[n] = operator_row(c, 2.0 * n);
        rows[n].diagonal -= c - 1;
        series[n] = n == 0;
    }
    for (int n = TERMS - 2; n >= 0; n--) {
        rows[n].right /= rows[n + 1].diagonal;
        rows[n].diagonal -= rows[n].right * rows[n + 1].left;
    }
    for (int round = 0; round < 12; round++) {
        for (int n = TERMS - 2; n >= 0; n--) series[n] -= rows[n].right * series[n + 1];
        series[0] /= rows[0].diagonal;
        for (int n = 1; n < TERMS; n++)
            series[n] = (series[n] - rows[n].left * series[n - 1]) / rows[n].diagonal;
    }
}

tsr_prolate tsr_make_prolate(double bandwidth)
{
    double series[TERMS];
    find_legendre_series(bandwidth, series);

    tsr_prolate psi = {{0}};
    double at_zero = 1 / series[0]; /* of P_2n, scaled: only P_0 has an integral */
    for (int n = 0; n < TERMS; n++) {
        double term = series[n] * at_zero;
        for (int p = 0; p <= n; p++) {
            psi.power[p] += term;
            term *= -(n - p) * (2.0 * (n + p) + 1) / ((p + 1) * (2 * p + 1));
        }
        at_zero *= -(2.0 * n + 1) / (2 * n + 2);
    }
    return psi;
}

double tsr_prolate_at(const tsr_prolate *psi, int order, double x)
{
    double sum = 0;
    for (int n = TERMS - 1; 2 * n >= order; n--) {
        double coefficient = psi->power[n];
        for (int k = 0; k < order; k++) coefficient *= 2 * n - k;
        sum = sum * x * x + coefficient;
    }
    return order % 2 ? sum * x : sum;
}

/* psi is convex from 1 to its zero, so Newton's method never overshoots. */
double tsr_prolate_first_zero(const tsr_prolate *psi)
{
    double x = 1;
    for (int round = 0; round < 8; round++)
        x -= tsr_prolate_at(psi, 0, x) / tsr_prolate_at(psi, 1, x);
    return x;
}
