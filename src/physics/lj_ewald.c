#include "physics/lj_ewald.h"

double tsr_lj_ewald_beta(const tsr_potential *potential)
{
    double low = 0, high = 30;
    for (int i = 0; i < 64; i++) {
        const double x = 0.5 * (low + high), x2 = x * x;
        *(exp(-x2) * (1 + x2 + 0.5 * x2 * x2) > potential->lj_ewald_rtol ? &low : &high) = x;
    }
    return low / potential->lj_cutoff;
}

/* exp(-x2) times the sum of x2^k / (k + n)!, which has none of the cancellation in 1 - g. */
static double exponential_tail(double x2, int n)
{
    double term = 1 / tgamma(n + 1), sum = 0;
    for (int k = 1; sum + term != sum; k++) {
        sum += term;
        term *= x2 / (k + n);
    }
    return exp(-x2) * sum;
}

double tsr_lj_smooth_energy(const tsr_potential *potential, double r2)
{
    const double beta = tsr_lj_ewald_beta(potential);
    return pow(beta, 6) * exponential_tail(beta * beta * r2, 3);
}

double tsr_lj_smooth_force(const tsr_potential *potential, double r2)
{
    const double beta = tsr_lj_ewald_beta(potential);
    return 6 * pow(beta, 8) * exponential_tail(beta * beta * r2, 4);
}

tsr_mesh_lj_type tsr_mesh_lj_type_of(tsr_lj_mesh rule, tsr_lj_pair with_itself)
{
    const double c6 = with_itself.c6, c12 = with_itself.c12;
    if (c6 <= 0) return (tsr_mesh_lj_type){0, 0};
    if (rule == TSR_LJ_MESH_GEOMETRIC) return (tsr_mesh_lj_type){sqrt(c6), 0};
    if (c12 <= 0) return (tsr_mesh_lj_type){0, 0}; /* it has no sigma */
    return (tsr_mesh_lj_type){c6 / sqrt(c12), 0.5 * pow(c12 / c6, 1.0 / 6)};
}

double tsr_mesh_c6(tsr_lj_mesh rule, tsr_mesh_lj_type i, tsr_mesh_lj_type j)
{
    return i.strength * j.strength *
           (rule == TSR_LJ_MESH_GEOMETRIC ? 1 : pow(i.radius + j.radius, 6));
}
