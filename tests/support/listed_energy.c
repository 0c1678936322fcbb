#include "support/listed_energy.h"

#include "physics/constants.h"

typedef tsr_test_point point;

static point minus(point a, point b)
{
    return (point){{a.at[0] - b.at[0], a.at[1] - b.at[1], a.at[2] - b.at[2]}};
}

static double dot(point a, point b)
{
    return a.at[0] * b.at[0] + a.at[1] * b.at[1] + a.at[2] * b.at[2];
}

static point cross(point a, point b)
{
    return (point){{a.at[1] * b.at[2] - a.at[2] * b.at[1], a.at[2] * b.at[0] - a.at[0] * b.at[2],
                    a.at[0] * b.at[1] - a.at[1] * b.at[0]}};
}

static double distance(point a, point b)
{
    return sqrt(dot(minus(a, b), minus(a, b)));
}

static double angle_between(point a, point b)
{
    return atan2(sqrt(dot(cross(a, b), cross(a, b))), dot(a, b));
}

static double angle(const point *x)
{
    return angle_between(minus(x[0], x[1]), minus(x[2], x[1]));
}

static double dihedral(const point *x)
{
    const point m = cross(minus(x[0], x[1]), minus(x[2], x[1]));
    const point n = cross(minus(x[2], x[1]), minus(x[2], x[3]));
    return copysign(angle_between(m, n), dot(minus(x[0], x[1]), n));
}

static double harmonic(double offset, double k)
{
    return k * offset * offset / 2;
}

static double power_series(const double *c, double base)
{
    double sum = 0;
    for (int n = 0; n < 6; n++) sum += c[n] * pow(base, n);
    return sum;
}

void tsr_test_cmap(int grid, double phi, double psi, double out[4])
{
    const double p = phi + grid, q = 2 * psi + 0.5;
    out[0] = 3 * sin(p) * cos(q) + cos(psi);
    out[1] = 3 * cos(p) * cos(q);
    out[2] = -6 * sin(p) * sin(q) - sin(psi);
    out[3] = -6 * cos(p) * sin(q);
}

static void add_entry(tsr_interaction type, const point *x, const double *v, double *terms)
{
    double map[4];
    switch (type) {
    case TSR_BONDS: terms[TSR_TERM_BOND] += harmonic(distance(x[0], x[1]) - v[0], v[1]); break;
    case TSR_HARMONIC_POTENTIALS:
        terms[TSR_TERM_HARMONIC] += harmonic(distance(x[0], x[1]) - v[0], v[1]);
        break;
    case TSR_ANGLES: terms[TSR_TERM_ANGLE] += harmonic(angle(x) - v[0], v[1]); break;
    case TSR_RESTRICTED_ANGLES:
        terms[TSR_TERM_RESTRICTED_ANGLE] +=
            harmonic(cos(angle(x)) - cos(v[0]), v[1]) / pow(sin(angle(x)), 2);
        break;
    case TSR_UREY_BRADLEYS:
        terms[TSR_TERM_UREY_BRADLEY] +=
            harmonic(angle(x) - v[0], v[1]) + harmonic(distance(x[0], x[2]) - v[2], v[3]);
        break;
    case TSR_PROPER_DIHEDRALS:
        terms[TSR_TERM_PROPER_DIHEDRAL] += v[1] * (1 + cos(v[2] * dihedral(x) - v[0]));
        break;
    case TSR_PERIODIC_IMPROPERS:
        terms[TSR_TERM_PERIODIC_IMPROPER] += v[1] * (1 + cos(v[2] * dihedral(x) - v[0]));
        break;
    case TSR_RYCKAERT_BELLEMANS:
        terms[TSR_TERM_RYCKAERT_BELLEMANS] += power_series(v, cos(dihedral(x) - TSR_PI));
        break;
    case TSR_FOURIER_DIHEDRALS:
        terms[TSR_TERM_FOURIER_DIHEDRAL] += power_series(v, cos(dihedral(x) - TSR_PI));
        break;
    case TSR_IMPROPER_DIHEDRALS:
        terms[TSR_TERM_IMPROPER_DIHEDRAL] +=
            harmonic(remainder(dihedral(x) - v[0], 2 * TSR_PI), v[1]);
        break;
    case TSR_CMAPS:
        tsr_test_cmap((int)v[0], dihedral(x), dihedral(x + 1), map);
        terms[TSR_TERM_CMAP] += map[0];
        break;
    case TSR_PAIRS:
        terms[TSR_TERM_LJ_14] +=
            v[1] * pow(distance(x[0], x[1]), -12) - v[0] * pow(distance(x[0], x[1]), -6);
        break;
    default: break;
    }
}

double tsr_test_listed_energy(const tsr_model *model, const tsr_test_point *x,
                              double terms[TSR_TERM_COUNT])
{
    const tsr_topology *topology = &model->topology;
    const double coulomb =
        topology->pair_charge_scale * TSR_COULOMB_CONSTANT / model->settings.potential.epsilon_r;
    for (tsr_interaction type = 0; type < TSR_INTERACTION_COUNT; type++) {
        const tsr_interaction_list *list = &topology->lists[type];
        const int width = tsr_interaction_atoms(type);
        for (int i = 0; i < list->count; i++) {
            const int *atoms = list->atoms + (size_t)i * width;
            point chain[5] = {0};
            for (int n = 0; n < width; n++) chain[n] = x[atoms[n]];
            add_entry(type, chain, topology->parameters[list->parameters[i]].value, terms);
            if (type == TSR_PAIRS)
                terms[TSR_TERM_COULOMB_14] += coulomb * topology->charge[atoms[0]] *
                                              topology->charge[atoms[1]] /
                                              distance(chain[0], chain[1]);
        }
    }
    double total = 0;
    for (int term = 0; term < TSR_TERM_COUNT; term++) total += terms[term];
    return total;
}
