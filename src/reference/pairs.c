/* Non-bonded interactions within the cut-off, pair by pair. GROMACS reference manual, "Non-bonded
 * interactions" and "Long Range Electrostatics". */
#include "reference/parts.h"

double tsr_reference_coulomb_factor(const tsr_potential *potential)
{
    /* CODATA 2018: C, F/m, 1/mol. J m becomes kJ nm by a factor of 1e6. */
    const double charge = 1.602176634e-19, epsilon_0 = 8.8541878128e-12, avogadro = 6.02214076e23;
    const double in_vacuum = 1e6 * avogadro * charge * charge / (4 * M_PI * epsilon_0);
    return potential->epsilon_r == 0 ? 0 : in_vacuum / potential->epsilon_r;
}

/* Newton's method on log erfc, which is concave, from a start above the root. */
double tsr_reference_beta(const tsr_potential *potential)
{
    double z = sqrt(-log(potential->ewald_rtol));
    for (int i = 0; i < 30; i++)
        z += log(erfc(z) / potential->ewald_rtol) * erfc(z) / (M_2_SQRTPI * exp(-z * z));
    return z / potential->coulomb_cutoff;
}

static tsr_radial plain_power(int power, double r)
{
    const double value = pow(r, -power);
    return (tsr_radial){value, -power * value / r};
}

/* Adds a quartic in s, which runs from 0 to 1 over the switching range, that starts smoothly and
 * cancels the first two derivatives at the cut-off; and a constant that cancels the value. */
static tsr_radial switch_force(const tsr_potential *potential, int power, double r)
{
    const double rc = potential->lj_cutoff, width = rc - potential->lj_switch;
    const double s = fmax(r - potential->lj_switch, 0) / width;
    const tsr_radial plain = plain_power(power, r), end = plain_power(power, rc);
    const double first = end.slope * width, second = -(power + 1) / rc * first * width;
    const double cubic = second / 3 - first, quartic = first / 2 - second / 4;
    return (tsr_radial){plain.value + s * s * s * (cubic + quartic * s) -
                            (end.value + cubic + quartic),
                        plain.slope + s * s * (3 * cubic + 4 * quartic * s) / width};
}

static tsr_radial switch_potential(const tsr_potential *potential, int power, double r)
{
    const double width = potential->lj_cutoff - potential->lj_switch;
    const double s = fmax(r - potential->lj_switch, 0) / width;
    const double factor = 1 - s * s * s * (10 - 15 * s + 6 * s * s);
    const double factor_slope = -30 * s * s * (1 - s) * (1 - s) / width;
    const tsr_radial plain = plain_power(power, r);
    return (tsr_radial){plain.value * factor, plain.slope * factor + plain.value * factor_slope};
}

tsr_radial tsr_reference_power(const tsr_potential *potential, int power, double r)
{
    const tsr_modifier modifier = potential->lj_modifier;
    if (modifier == TSR_MODIFIER_FORCE_SWITCH) return switch_force(potential, power, r);
    if (modifier == TSR_MODIFIER_POTENTIAL_SWITCH) return switch_potential(potential, power, r);
    tsr_radial u = plain_power(power, r);
    if (modifier == TSR_MODIFIER_SHIFT) u.value -= pow(potential->lj_cutoff, -power);
    return u;
}

/* Two unit charges have the energy medium(r), and 1 / r - shift more unless they are excluded.
 * Each also has half of medium(0) with itself. */
typedef struct coulomb {
    double factor;
    double beta;       /* Ewald: medium = -erf(beta r) / r */
    double k_rf, c_rf; /* else: medium = k_rf r^2 - c_rf */
    double shift;
} coulomb;

static coulomb make_coulomb(const tsr_potential *p)
{
    const double rc = p->coulomb_cutoff;
    const bool shifted = p->coulomb_modifier == TSR_MODIFIER_SHIFT;
    coulomb c = {.factor = tsr_reference_coulomb_factor(p)};
    if (p->coulomb == TSR_COULOMB_EWALD) {
        c.beta = tsr_reference_beta(p);
        c.shift = shifted ? erfc(c.beta * rc) / rc : 0;
    } else if (p->coulomb == TSR_COULOMB_REACTION_FIELD) {
        const double ratio = p->epsilon_rf == 0 ? 0 : p->epsilon_r / p->epsilon_rf;
        c.k_rf = (1 - ratio) / ((2 + ratio) * rc * rc * rc);
        c.c_rf = 1 / rc + c.k_rf * rc * rc;
    } else if (shifted) {
        c.c_rf = 1 / rc;
    }
    return c;
}

static tsr_radial medium(const coulomb *c, double r)
{
    if (c->beta == 0) return (tsr_radial){c->k_rf * r * r - c->c_rf, 2 * c->k_rf * r};
    const double z = c->beta * r, at_zero = -M_2_SQRTPI * c->beta;
    if (z < 1e-3) return (tsr_radial){at_zero * (1 - z * z / 3), -at_zero * c->beta * 2 * z / 3};
    const double value = -erf(z) / r;
    return (tsr_radial){value, (at_zero * exp(-z * z) - value) / r};
}

/* Adds the energies of one pair, and returns their slope. */
static double add_energies(const tsr_model *model, const coulomb *c, int i, int j, double r,
                           bool excluded, tsr_reference *sum)
{
    const tsr_topology *top = &model->topology;
    const tsr_potential *potential = &model->settings.potential;
    const double qq = c->factor * top->charge[i] * top->charge[j];
    const tsr_radial screening = medium(c, r);
    sum->terms[TSR_TERM_COULOMB] += qq * screening.value;
    if (excluded) return qq * screening.slope;

    sum->terms[TSR_TERM_COULOMB] += qq * (1 / r - c->shift);
    double slope = qq * (screening.slope - 1 / (r * r));
    const tsr_lj_pair lj =
        top->lj_table[(size_t)top->lj_type[i] * (size_t)top->lj_type_count + top->lj_type[j]];
    if (r < potential->lj_cutoff && (lj.c6 != 0 || lj.c12 != 0)) {
        const tsr_radial u6 = tsr_reference_power(potential, 6, r);
        const tsr_radial u12 = tsr_reference_power(potential, 12, r);
        sum->terms[TSR_TERM_LJ] += lj.c12 * u12.value - lj.c6 * u6.value;
        slope += lj.c12 * u12.slope - lj.c6 * u6.slope;
    }
    return slope;
}

tsr_status tsr_reference_pairs(const tsr_model *model, const tsr_configuration *at,
                               tsr_pool *scratch, tsr_reference *sum, tsr_error *err)
{
    const tsr_topology *top = &model->topology;
    const double cutoff = model->settings.potential.coulomb_cutoff;
    const coulomb c = make_coulomb(&model->settings.potential);
    int *excluded_by = TSR_NEW(scratch, int, top->atom_count); /* from 1 */
    TSR_TRY(tsr_pool_status(scratch, err));

    for (int i = 0; i < top->atom_count; i++) {
        const double q = top->charge[i];
        sum->terms[TSR_TERM_COULOMB] += 0.5 * c.factor * q * q * medium(&c, 0).value;
        for (int k = top->exclusion_start[i]; k < top->exclusion_start[i + 1]; k++)
            excluded_by[top->excluded[k]] = i + 1;
        for (int j = 0; j < i; j++) {
            double d[3];
            const double r = tsr_nearest_image(at->box, at->x[j], at->x[i], cutoff, d);
            if (r >= cutoff) continue;
            const double slope = add_energies(model, &c, i, j, r, excluded_by[j] == i + 1, sum);
            for (int a = 0; a < 3 && r > 0; a++) {
                const double on_i = -slope * d[a] / r;
                sum->f[i][a] += on_i;
                sum->f[j][a] -= on_i;
                for (int b = 0; b < 3; b++) sum->virial[b][a] -= 0.5 * d[b] * on_i;
            }
        }
    }
    return TSR_OK;
}
