/* GROMACS reference manual, "Soft-core interactions", after Beutler et al. and Gapsys et al. */
#include "reference/parts.h"

tsr_softening tsr_reference_softening(const tsr_settings *settings, bool is_coulomb, double charges,
                                      tsr_lj_pair lj, double absence)
{
    const tsr_soft_core_settings *core = &settings->alchemy.soft_core;
    const double own_sigma6 = lj.c6 > 0 && lj.c12 > 0 ? lj.c12 / lj.c6 : 0;
    if (absence <= 0) return (tsr_softening){0};
    if (core->form == TSR_GAPSYS) {
        const double sigma6 = own_sigma6 > 0 ? own_sigma6 : pow(core->gapsys_sigma, 6);
        const double size = is_coulomb ? core->gapsys_coulomb_scale * (1 + fabs(charges))
                                       : core->gapsys_lj_scale * pow(26.0 / 7 * sigma6, 1.0 / 6);
        const double radius = size * pow(absence, 1.0 / 6);
        return (tsr_softening){
            .radius = is_coulomb ? fmin(radius, settings->potential.coulomb_cutoff) : radius};
    }
    if (is_coulomb && !core->coulomb) return (tsr_softening){0};
    const double sigma6 =
        own_sigma6 > 0 && !core->coulomb ? own_sigma6 : fmax(own_sigma6, pow(core->sigma, 6));
    return (tsr_softening){.added_r6 = core->alpha * sigma6 * pow(absence, core->power)};
}

tsr_radial tsr_reference_soft_distance(tsr_softening softening, double r)
{
    if (softening.added_r6 == 0) return (tsr_radial){r, 1};
    const double distance = pow(pow(r, 6) + softening.added_r6, 1.0 / 6);
    return (tsr_radial){distance, pow(r / distance, 5)};
}

tsr_radial tsr_reference_soft_power(tsr_softening softening, int power, double r)
{
    const double from = fmax(r, softening.radius), step = r - from;
    const double value = tsr_inverse_power(from, power), first = -power * value / from;
    const double second = -(power + 1) * first / from;
    return (tsr_radial){value + step * (first + step * second / 2), first + step * second};
}
