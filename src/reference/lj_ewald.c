/* What LJ-PME leaves to the mesh. Essmann et al., J. Chem. Phys. 103, 8577 (1995), section V;
 * GROMACS reference manual, "Lennard-Jones PME". */
#include "reference/parts.h"

/* Newton's method on the logarithm of exp(-y) (1 + y + y^2 / 2), which is concave in
 * y = (beta rvdw)^2, from a start above the root. */
double tsr_reference_lj_beta(const tsr_potential *potential)
{
    double y = 100;
    for (int i = 0; i < 50; i++) {
        const double series = 1 + y + y * y / 2;
        y += (log(series / potential->lj_ewald_rtol) - y) * series / (y * y / 2);
    }
    return sqrt(y) / potential->lj_cutoff;
}

/* The value is beta^6 / 2 times the integral of t^2 exp(-y t) from 0 to 1. */
tsr_radial tsr_reference_meshed_power(double beta, double r)
{
    const double y = beta * beta * r * r, scale = pow(beta, 6);
    double integral = 0, term = 1;
    for (int k = 0; y < 1 && k < 20; k++) {
        integral += term / (k + 3);
        term *= -y / (k + 1);
    }
    if (y >= 1) integral = (2 - exp(-y) * (2 + 2 * y + y * y)) / (y * y * y);
    const double value = scale * integral / 2;
    return (tsr_radial){value, r > 0 ? (scale * exp(-y) - 6 * value) / r : 0};
}

double tsr_reference_mesh_c6(const tsr_model *model, int type_i, int type_j)
{
    const tsr_topology *top = &model->topology;
    const tsr_lj_mesh rule = model->settings.potential.lj_mesh;
    const size_t diagonal = (size_t)top->lj_type_count + 1;
    const tsr_lj_pair i = top->lj_table[(size_t)type_i * diagonal],
                      j = top->lj_table[(size_t)type_j * diagonal];
    if (rule == TSR_NO_LJ_MESH || i.c6 <= 0 || j.c6 <= 0) return 0;
    if (rule == TSR_LJ_MESH_GEOMETRIC) return sqrt(i.c6 * j.c6);
    if (i.c12 <= 0 || j.c12 <= 0) return 0;
    const double sigma = (pow(i.c12 / i.c6, 1.0 / 6) + pow(j.c12 / j.c6, 1.0 / 6)) / 2;
    const double epsilon = sqrt(i.c6 * i.c6 / (4 * i.c12) * j.c6 * j.c6 / (4 * j.c12));
    return 4 * epsilon * pow(sigma, 6);
}
