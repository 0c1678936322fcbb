#include "physics/potential.h"

#include "physics/constants.h"

double tsr_coulomb_factor(const tsr_potential *potential)
{
    return potential->epsilon_r == 0 ? 0 : TSR_COULOMB_CONSTANT / potential->epsilon_r;
}

double tsr_ewald_beta(const tsr_potential *potential)
{
    double low = 0, high = 30; /* erfc(30) underflows */
    for (int i = 0; i < 64; i++) {
        const double middle = 0.5 * (low + high);
        *(erfc(middle) > potential->ewald_rtol ? &low : &high) = middle;
    }
    return low / potential->coulomb_cutoff;
}

/* GROMACS reference manual, "Modified non-bonded interactions". */
tsr_power_modifier tsr_modify_power(const tsr_potential *potential, int p)
{
    const double rc = potential->lj_cutoff, r1 = potential->lj_switch, width = rc - r1;
    tsr_power_modifier m = {0, 0, 0};
    if (potential->lj_modifier == TSR_MODIFIER_SHIFT) m.c = pow(rc, -p);
    if (potential->lj_modifier == TSR_MODIFIER_FORCE_SWITCH) {
        m.a = -p * ((p + 4) * rc - (p + 1) * r1) / (pow(rc, p + 2) * pow(width, 2));
        m.b = p * ((p + 3) * rc - (p + 1) * r1) / (pow(rc, p + 2) * pow(width, 3));
        m.c = pow(rc, -p) - m.a * pow(width, 3) / 3 - m.b * pow(width, 4) / 4;
    }
    return m;
}
