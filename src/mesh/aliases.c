#include "mesh/aliases.h"

enum { FARTHEST = 12 }; /* at order 4, the rest has under 1e-10 of the power */

tsr_aliases tsr_sum_aliases(int order, double f)
{
    tsr_aliases sums = {0};
    double previous = 0;
    for (int j = -FARTHEST; j <= FARTHEST; j++) {
        const double alias = f + j, ratio = j == 0 ? 1 : f / alias;
        double r = 1;
        for (int n = 0; n < order; n++) r *= ratio;
        sums.amplitude += r;
        sums.power[0] += r * r;
        sums.power[1] += r * r * alias;
        sums.power[2] += r * r * alias * alias;
        sums.neighbours += r * previous;
        previous = r;
    }
    return sums;
}
