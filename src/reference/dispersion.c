/* The mean effect of what the cut-off and its modifier take from the Lennard-Jones potential, in a
 * uniform fluid. GROMACS reference manual, "Long Range Van der Waals interactions". */
#include "reference/parts.h"

enum { SIMPSON_INTERVALS = 2000 };

/* LJ-PME has dealt with the part of C6 that is on its mesh. */
static void add_pairs(const tsr_model *model, int type_i, int type_j, double count,
                      tsr_lj_pair *total)
{
    const tsr_topology *top = &model->topology;
    const tsr_lj_pair lj =
        top->lj_table[(size_t)type_i * (size_t)top->lj_type_count + (size_t)type_j];
    total->c6 += count * (lj.c6 - tsr_reference_mesh_c6(model, type_i, type_j));
    total->c12 += count * lj.c12;
}

/* Over all pairs that are not excluded. `of_type` is zero, and gets the number of atoms of each. */
static tsr_lj_pair mean_pair(const tsr_model *model, double *of_type)
{
    const tsr_topology *top = &model->topology;
    const int *type = top->lj_type;
    const double count = top->atom_count;
    tsr_lj_pair total = {0, 0};
    for (int i = 0; i < top->atom_count; i++) of_type[type[i]]++;
    for (int s = 0; s < top->lj_type_count; s++)
        for (int t = 0; t < top->lj_type_count; t++)
            add_pairs(model, s, t, of_type[s] * (of_type[t] - (s == t)), &total);
    for (int i = 0; i < top->atom_count; i++) {
        for (int k = top->exclusion_start[i]; k < top->exclusion_start[i + 1]; k++)
            add_pairs(model, type[i], type[top->excluded[k]], -1, &total);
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

tsr_status tsr_reference_dispersion(const tsr_model *model, const tsr_configuration *at,
                                    tsr_pool *scratch, tsr_reference *sum, tsr_error *err)
{
    if (!model->settings.dispersion.energy) return TSR_OK;
    double *of_type = TSR_NEW(scratch, double, model->topology.lj_type_count);
    TSR_TRY(tsr_pool_status(scratch, err));
    const tsr_lj_pair mean = mean_pair(model, of_type);
    const double volume = tsr_reference_volume(at);
    add_power(model, volume, 6, -mean.c6, sum);
    if (model->settings.dispersion.repulsion) add_power(model, volume, 12, mean.c12, sum);
    return TSR_OK;
}
