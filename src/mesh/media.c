#include "mesh/media.h"

enum { ROWS = 22 };
static const double row_step = 3; /* 1/nm */

/* Measured on simulations of sodium chloride at 1500 K, and of three-site methanol and SPC/E water
 * at 300 K. Beyond the last row, all are 1. */
static const tsr_structure_factors table[ROWS] = {
    {{1, 0, 0, 0}},                /* k = 0 */
    {{1, 0.0025, 0.0014, 0.0004}}, /* 3 */
    {{1, 0.013, 0.0072, 0.0016}},  /* 6 */
    {{1, 0.042, 0.030, 0.0039}},   /* 9 */
    {{1, 0.13, 0.079, 0.011}},     /* 12 */
    {{1, 0.89, 0.13, 0.029}},      /* 15 */
    {{1, 3.55, 0.20, 0.089}},      /* 18 */
    {{1, 0.99, 0.41, 0.22}},       /* 21 */
    {{1, 0.58, 0.71, 0.47}},       /* 24 */
    {{1, 0.57, 1.13, 0.86}},       /* 27 */
    {{1, 0.72, 1.33, 1.44}},       /* 30 */
    {{1, 0.90, 1.20, 1.41}},       /* 33 */
    {{1, 1.30, 1.10, 1.08}},       /* 36 */
    {{1, 1.21, 1.01, 0.95}},       /* 39 */
    {{1, 1.10, 1.03, 1.01}},       /* 42 */
    {{1, 1.00, 1.11, 1.10}},       /* 45 */
    {{1, 0.95, 1.32, 1.31}},       /* 48 */
    {{1, 0.92, 1.19, 1.52}},       /* 51 */
    {{1, 0.98, 1.07, 1.43}},       /* 54 */
    {{1, 1.05, 1.06, 1.21}},       /* 57 */
    {{1, 1.06, 0.99, 1.05}},       /* 60 */
    {{1, 1, 1, 1}},                /* 63 */
};

tsr_structure_factors tsr_structure_factors_at(double k)
{
    const double place = k / row_step;
    if (!(place < ROWS - 1)) return table[ROWS - 1];
    const int row = (int)place;
    tsr_structure_factors s = table[row];
    for (int medium = 0; medium < TSR_MEDIUM_COUNT; medium++)
        s.in[medium] += (place - row) * (table[row + 1].in[medium] - s.in[medium]);
    return s;
}
