/* The mean effect of what the cut-off and its modifier take from the Lennard-Jones potential, in a
 * uniform fluid. GROMACS reference manual, "Long Range Van der Waals interactions". */
#include "reference/parts.h"

enum { SIMPSON_INTERVALS = 2000 };

/* Over all pairs that are not excluded. */
static tsr_lj_pair mean_pair(const tsr_topology *top)
{
    tsr_lj_pair total = {0, 0};
    const double count = top->atom_count;
    for (int i = 0; i < top->atom_count; i++) {
        const tsr_lj_pair *row = &top->lj_table[(size_t)top->lj_type[i] * top->lj_type_count];
        for (int j = 0; j < top->atom_count; j++) {
            total.c6 += j == i ? 0 : row[top->lj_type[j]].c6;
            total.c12 += j == i ? 0 : row[top->lj_type[j]].c12;
        }
        for (int k = top->exclusion_start[i]; k < top->exclusion_start[i + 1]; k++) {
            total.c6 -= row[top->lj_type[top->excluded[k]]].c6;
            total.c12 -= row[top->lj_type[top->excluded[k]]].c12;
        }
    }
    const double pairs = fmax(count * (count - 1) - top->exclusion_start[top->atom_count], 1);
    return (tsr_lj_pair){total.c6 / pairs, total.c12 / pairs};
}

static tsr_radial missing(const tsr_potential *potential, int power, double r)
{
    const tsr_radial kept = tsr_reference_power(potential, power, r);
    return (tsr_radial){pow(r, -power) - kept.value, -power * pow(r, -power - 1) - kept.slope};
}

/* Adds the correction for coefficient / r^power. What is missing is constant up to `start`. */
static void add_power(const tsr_model *model, double volume, int power, double coefficient,
                      tsr_reference *sum)
{
    const tsr_potential *p = &model->settings.potential;
    const bool switched = p->lj_modifier == TSR_MODIFIER_FORCE_SWITCH ||
                          p->lj_modifier == TSR_MODIFIER_POTENTIAL_SWITCH;
    const double rc = p->lj_cutoff, start = switched ? p->lj_switch : rc;
    const double constant = missing(p, power, start).value, tail = pow(rc, 3 - power) / (power - 3);

    /* The integrals of r^2 times the missing potential, and of r^3 times its slope. */
    double energy = constant * pow(start, 3) / 3 + tail, virial = -power * tail;
    const double h = (rc - start) / SIMPSON_INTERVALS;
    for (int i = 0; switched && i <= SIMPSON_INTERVALS; i++) {
        const double r = start + i * h;
        const double weight = h / 3 * (i == 0 || i == SIMPSON_INTERVALS ? 1 : 2 + 2 * (i % 2));
        const tsr_radial w = missing(p, power, r);
        energy += weight * r * r * w.value;
        virial += weight * r * r * r * w.slope;
    }

    const double count = model->topology.atom_count, shell = 4 * M_PI * count / volume;
    sum->terms[TSR_TERM_DISPERSION_CORRECTION] +=
        count / 2 * coefficient * (shell * energy - constant);
    for (int a = 0; a < 3 && model->settings.dispersion.pressure; a++)
        sum->virial[a][a] += count / 12 * coefficient * shell * virial;
}

void tsr_reference_dispersion(const tsr_model *model, const tsr_configuration *at,
                              tsr_reference *sum)
{
    if (!model->settings.dispersion.energy) return;
    const tsr_lj_pair mean = mean_pair(&model->topology);
    const double volume = tsr_reference_volume(at);
    add_power(model, volume, 6, -mean.c6, sum);
    if (model->settings.dispersion.repulsion) add_power(model, volume, 12, mean.c12, sum);
}
