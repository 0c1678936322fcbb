/* A uniform fluid beyond the cut-off, and whatever the modifier takes away inside it: GROMACS
 * reference manual, "Long range Van der Waals interactions". */
#include "model/dispersion.h"

#include "physics/constants.h"
#include "physics/lj_ewald.h"

enum { SIMPSON_INTERVALS = 1000 };

/* w is the true r^-p minus the one that the pair kernel uses. */
typedef struct shortfall {
    double at_contact; /* the constant value of w at short range */
    double energy;     /* the integral of 4 pi r^2 w */
    double virial;     /* the integral of 4 pi r^3 w', without any jump at the cut-off */
} shortfall;

/* w, for r up to the cut-off. */
static double shortfall_inside(const tsr_potential *potential, int p, double r)
{
    const double t = fmax(r - potential->lj_switch, 0);
    if (potential->lj_modifier == TSR_MODIFIER_POTENTIAL_SWITCH) {
        if (t == 0) return 0;
        const double s = t / (potential->lj_cutoff - potential->lj_switch);
        return pow(r, -p) * s * s * s * (10 - 15 * s + 6 * s * s);
    }
    const tsr_power_modifier m = tsr_modify_power(potential, p);
    return m.a * t * t * t / 3 + m.b * t * t * t * t / 4 + m.c;
}

/* The integral of r^2 w over the switching range. */
static double integrate_switch(const tsr_potential *potential, int p, double start, double end)
{
    const double h = (end - start) / SIMPSON_INTERVALS;
    double sum = 0;
    for (int i = 0; i <= SIMPSON_INTERVALS; i++) {
        const double r = start + i * h;
        const int weight = i % SIMPSON_INTERVALS == 0 ? 1 : 2 + 2 * (i % 2);
        sum += weight * r * r * shortfall_inside(potential, p, r);
    }
    return sum * h / 3;
}

static shortfall shortfall_of(tsr_potential potential, int p)
{
    /* With a shift, GROMACS rounds the cut-off up to the grid of its tables, which moves the energy
     * by up to 0.5%. The slack absorbs the rounding of a cut-off to single precision. */
    const double spacing = 0.002, slack = 1e-4;
    if (potential.lj_modifier == TSR_MODIFIER_SHIFT)
        potential.lj_cutoff = spacing * ceil(potential.lj_cutoff / spacing - slack);
    const double rc = potential.lj_cutoff;
    const bool switched = potential.lj_modifier == TSR_MODIFIER_FORCE_SWITCH ||
                          potential.lj_modifier == TSR_MODIFIER_POTENTIAL_SWITCH;
    const double start = switched ? potential.lj_switch : rc;

    const double at_contact = shortfall_inside(&potential, p, 0);
    const double integral = at_contact * pow(start, 3) / 3 +
                            integrate_switch(&potential, p, start, rc) + pow(rc, 3 - p) / (p - 3);
    /* The virial follows by parts. */
    const double jump = pow(rc, -p) - shortfall_inside(&potential, p, rc);
    return (shortfall){
        .at_contact = at_contact,
        .energy = 4 * TSR_PI * integral,
        .virial = -4 * TSR_PI * (3 * integral + pow(rc, 3) * jump),
    };
}

static void add_pairs(tsr_lj_pair *sum, double *count, tsr_lj_pair pair, double times)
{
    sum->c6 += times * pair.c6;
    sum->c12 += times * pair.c12;
    *count += times;
}

/* What the cut-off truncates between types s and t: under LJ-PME, only what the mesh lacks. */
static tsr_lj_pair truncated_pair(const tsr_model *model, size_t s, size_t t)
{
    const size_t types = (size_t)model->topology.lj_type_count;
    const tsr_lj_pair *table = model->topology.lj_table;
    const tsr_lj_mesh rule = model->settings.potential.lj_mesh;
    tsr_lj_pair pair = table[s * types + t];
    if (rule != TSR_NO_LJ_MESH)
        pair.c6 -= tsr_mesh_c6(rule, tsr_mesh_lj_type_of(rule, table[s * types + s]),
                               tsr_mesh_lj_type_of(rule, table[t * types + t]));
    return pair;
}

/* Over all pairs of atoms that are not excluded. */
static tsr_lj_pair mean_pair(const tsr_model *model, int *population)
{
    const tsr_topology *topology = &model->topology;
    const size_t types = (size_t)topology->lj_type_count;
    tsr_lj_pair sum = {0, 0};
    double count = 0;
    for (int i = 0; i < topology->atom_count; i++) {
        const size_t own = (size_t)topology->lj_type[i];
        population[own]++;
        for (int e = topology->exclusion_start[i]; e < topology->exclusion_start[i + 1]; e++)
            add_pairs(&sum, &count,
                      truncated_pair(model, own, (size_t)topology->lj_type[topology->excluded[e]]),
                      -1);
    }
    for (size_t s = 0; s < types; s++)
        for (size_t t = 0; t < types; t++)
            add_pairs(&sum, &count, truncated_pair(model, s, t),
                      (double)population[s] * (population[t] - (s == t)));
    return count > 0 ? (tsr_lj_pair){sum.c6 / count, sum.c12 / count} : (tsr_lj_pair){0, 0};
}

/* The correction for a pair potential of coefficient / r^p. */
static void add_power(const tsr_model *model, int p, double coefficient, tsr_dispersion *out)
{
    const shortfall w = shortfall_of(model->settings.potential, p);
    const double n = model->topology.atom_count;
    out->energy_constant -= n / 2 * coefficient * w.at_contact; /* no atom is its own neighbour */
    out->energy_volume += n * n / 2 * coefficient * w.energy;
    if (model->settings.dispersion.pressure)
        out->virial_volume += n * n / 12 * coefficient * w.virial;
}

tsr_status tsr_dispersion_correction(const tsr_model *model, tsr_dispersion *out, tsr_error *err)
{
    *out = (tsr_dispersion){0};
    if (!model->settings.dispersion.energy) return TSR_OK;
    tsr_pool pool = {0};
    int *population = TSR_NEW(&pool, int, model->topology.lj_type_count);
    if (!population) return tsr_pool_status(&pool, err);
    const tsr_lj_pair mean = mean_pair(model, population);
    tsr_pool_free(&pool);

    add_power(model, 6, -mean.c6, out);
    if (model->settings.dispersion.repulsion) add_power(model, 12, mean.c12, out);
    return TSR_OK;
}
