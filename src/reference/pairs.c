/* Non-bonded interactions within the cut-off, pair by pair. GROMACS reference manual, "Non-bonded
 * interactions" and "Long Range Electrostatics". */
#include "model/soft_core.h"
#include "reference/parts.h"
#include "reference/sample.h"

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

/* What a force switch adds: a quartic in s, which runs from 0 to 1 over the switching range, that
 * starts smoothly and cancels the first two derivatives at the cut-off; and a constant that cancels
 * the value. */
static tsr_radial switch_force(const tsr_potential *potential, int power, double r)
{
    const double rc = potential->lj_cutoff, width = rc - potential->lj_switch;
    const double s = fmax(r - potential->lj_switch, 0) / width;
    const tsr_radial end = tsr_reference_soft_power((tsr_softening){0}, power, rc);
    const double first = end.slope * width, second = -(power + 1) / rc * first * width;
    const double cubic = second / 3 - first, quartic = first / 2 - second / 4;
    return (tsr_radial){s * s * s * (cubic + quartic * s) - (end.value + cubic + quartic),
                        s * s * (3 * cubic + 4 * quartic * s) / width};
}

static tsr_radial switch_potential(const tsr_potential *potential, tsr_radial plain, double r)
{
    const double width = potential->lj_cutoff - potential->lj_switch;
    const double s = fmax(r - potential->lj_switch, 0) / width;
    const double factor = 1 - s * s * s * (10 - 15 * s + 6 * s * s);
    const double factor_slope = -30 * s * s * (1 - s) * (1 - s) / width;
    return (tsr_radial){plain.value * factor, plain.slope * factor + plain.value * factor_slope};
}

/* Inside Gapsys's radius, a force switch is only its shift, as in GROMACS. */
static tsr_radial modified_power(const tsr_potential *potential, tsr_softening softening, int power,
                                 double r)
{
    const tsr_modifier modifier = potential->lj_modifier;
    tsr_radial u = tsr_reference_soft_power(softening, power, r);
    if (modifier == TSR_MODIFIER_POTENTIAL_SWITCH) return switch_potential(potential, u, r);
    if (modifier == TSR_MODIFIER_SHIFT) u.value -= pow(potential->lj_cutoff, -power);
    if (modifier != TSR_MODIFIER_FORCE_SWITCH) return u;
    const tsr_radial added = switch_force(potential, power, r < softening.radius ? 0 : r);
    return (tsr_radial){u.value + added.value, u.slope + added.slope};
}

tsr_radial tsr_reference_power(const tsr_potential *potential, int power, double r)
{
    return modified_power(potential, (tsr_softening){0}, power, r);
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

typedef struct pair_law {
    const tsr_model *model;
    coulomb coulomb;
    double lj_beta, meshed_shift; /* LJ-PME */
    double coulomb_lambda, lj_lambda;
} pair_law;

static pair_law make_law(const tsr_model *model, int64_t step)
{
    const tsr_potential *p = &model->settings.potential;
    const tsr_alchemy *alchemy = &model->settings.alchemy;
    pair_law law = {.model = model,
                    .coulomb = make_coulomb(p),
                    .coulomb_lambda = tsr_alchemy_lambda(alchemy, step, TSR_LAMBDA_COULOMB),
                    .lj_lambda = tsr_alchemy_lambda(alchemy, step, TSR_LAMBDA_LJ)};
    if (p->lj_mesh == TSR_NO_LJ_MESH) return law;
    law.lj_beta = tsr_reference_lj_beta(p);
    if (p->lj_modifier == TSR_MODIFIER_SHIFT)
        law.meshed_shift = tsr_reference_meshed_power(law.lj_beta, p->lj_cutoff).value;
    return law;
}

static void add_scaled(tsr_radial *sum, double factor, tsr_radial u)
{
    sum->value += factor * u.value;
    sum->slope += factor * u.slope;
}

/* Two atoms in one state. */
typedef struct pair_state {
    double charges, mesh_c6;
    tsr_lj_pair lj;
    bool is_excluded, is_soft;
} pair_state;

static pair_state state_of(const tsr_model *model, const float *charge, const int *type, int i,
                           int j, bool is_excluded)
{
    const tsr_topology *top = &model->topology;
    return (pair_state){.charges = (double)charge[i] * charge[j],
                        .mesh_c6 = tsr_reference_mesh_c6(model, type[i], type[j]),
                        .lj = top->lj_table[(size_t)type[i] * (size_t)top->lj_type_count + type[j]],
                        .is_excluded = is_excluded};
}

static tsr_softening softening_of(const pair_law *law, pair_state s, bool is_coulomb, double weight)
{
    if (!s.is_soft) return (tsr_softening){0};
    return tsr_reference_softening(&law->model->settings, is_coulomb, s.charges, s.lj, 1 - weight);
}

/* Adds `factor` times u, which is a function of that distance. */
static void add_at(tsr_radial *sum, double factor, tsr_radial distance, tsr_radial u)
{
    add_scaled(sum, factor, (tsr_radial){u.value, u.slope * distance.slope});
}

/* A reaction field softens with the pair. Ewald's medium stays as it is on the mesh. */
static void add_coulomb(const pair_law *law, pair_state s, double weight, double r, tsr_radial *sum)
{
    const coulomb *c = &law->coulomb;
    const double qq = weight * c->factor * s.charges;
    if (qq == 0) return;
    if (s.is_excluded || c->beta > 0) add_scaled(sum, qq, medium(c, r));
    if (s.is_excluded) return;

    const tsr_softening softening = softening_of(law, s, true, weight);
    const tsr_radial distance = tsr_reference_soft_distance(softening, r);
    if (c->beta == 0 && distance.value >= law->model->settings.potential.coulomb_cutoff) return;
    if (c->beta == 0) add_at(sum, qq, distance, medium(c, distance.value));
    add_at(sum, qq, distance, tsr_reference_soft_power(softening, 1, distance.value));
    sum->value -= qq * c->shift;
}

/* Inside the cut-off, what the mesh gives a pair is taken back. Without a mesh, it is the soft
 * distance that must be inside. */
static void add_lj(const pair_law *law, pair_state s, double weight, double r, tsr_radial *sum)
{
    const tsr_potential *potential = &law->model->settings.potential;
    if (weight == 0) return;
    if (s.mesh_c6 != 0)
        add_scaled(sum, weight * s.mesh_c6, tsr_reference_meshed_power(law->lj_beta, r));
    if (s.is_excluded) return;

    sum->value -= weight * s.mesh_c6 * law->meshed_shift;
    const tsr_softening softening = softening_of(law, s, false, weight);
    const tsr_radial distance = tsr_reference_soft_distance(softening, r);
    if (potential->lj_mesh == TSR_NO_LJ_MESH && distance.value >= potential->lj_cutoff) return;
    if (s.lj.c6 != 0)
        add_at(sum, -weight * s.lj.c6, distance,
               modified_power(potential, softening, 6, distance.value));
    if (s.lj.c12 != 0)
        add_at(sum, weight * s.lj.c12, distance,
               modified_power(potential, softening, 12, distance.value));
}

static bool excludes(const tsr_topology *top, int i, int j)
{
    for (int k = top->exclusion_start[i]; k < top->exclusion_start[i + 1]; k++)
        if (top->excluded[k] == j) return true;
    return i == j;
}

typedef struct pair {
    double d[3], on_i[3]; /* d leads from j to i */
    double coulomb, lj;
    double coulomb_slope, lj_slope;
} pair;

/* False beyond the cut-off, which a perturbed excluded pair does not have. An atom has half the
 * energy of an excluded pair with itself. */
static bool interact(const pair_law *law, const tsr_configuration *at, int i, int j, pair *out)
{
    const tsr_model *model = law->model;
    const tsr_topology *top = &model->topology;
    const tsr_potential *potential = &model->settings.potential;
    const bool is_perturbed =
        top->charge_b && (tsr_atom_is_perturbed(top, i) || tsr_atom_is_perturbed(top, j));
    const bool is_endless = is_perturbed && excludes(top, i, j);
    const double reach = is_endless ? INFINITY : potential->coulomb_cutoff;
    const double r = tsr_nearest_image(at->box, at->x[j], at->x[i], reach, out->d);
    if (r >= reach) return false;
    const bool has_lj = is_endless || r < potential->lj_cutoff;

    pair_state in_a = state_of(model, top->charge, top->lj_type, i, j, excludes(top, i, j));
    tsr_radial electric = {0, 0}, lj = {0, 0};
    if (is_perturbed) {
        pair_state in_b = state_of(model, top->charge_b, top->lj_type_b, i, j, in_a.is_excluded);
        in_a.is_soft = in_b.is_soft = in_a.lj.c12 <= 0 || in_b.lj.c12 <= 0;
        add_coulomb(law, in_b, law->coulomb_lambda, r, &electric);
        if (has_lj) add_lj(law, in_b, law->lj_lambda, r, &lj);
    }
    add_coulomb(law, in_a, is_perturbed ? 1 - law->coulomb_lambda : 1, r, &electric);
    if (has_lj) add_lj(law, in_a, is_perturbed ? 1 - law->lj_lambda : 1, r, &lj);
    out->coulomb = i == j ? electric.value / 2 : electric.value;
    out->lj = i == j ? lj.value / 2 : lj.value;
    out->coulomb_slope = electric.slope;
    out->lj_slope = lj.slope;
    for (int a = 0; a < 3; a++)
        out->on_i[a] = r > 0 ? -(electric.slope + lj.slope) * out->d[a] / r : 0;
    return true;
}

void tsr_reference_pairs(const tsr_model *model, const tsr_configuration *at, tsr_reference *sum)
{
    const tsr_topology *top = &model->topology;
    const pair_law law = make_law(model, at->step);
    for (int i = 0; i < top->atom_count; i++)
        for (int j = 0; j <= i; j++) {
            pair p;
            if (!interact(&law, at, i, j, &p)) continue;
            tsr_reference_add_energy(top, TSR_TERM_COULOMB, i, j, p.coulomb, sum);
            tsr_reference_add_energy(top, TSR_TERM_LJ, i, j, p.lj, sum);
            for (int a = 0; a < 3; a++) {
                sum->f[i][a] += p.on_i[a];
                sum->f[j][a] -= p.on_i[a];
                for (int b = 0; b < 3; b++) sum->virial[b][a] -= 0.5 * p.d[b] * p.on_i[a];
            }
        }
}

void tsr_reference_pair_force(const tsr_model *model, const tsr_configuration *at, int atom,
                              double f[3])
{
    const pair_law law = make_law(model, at->step);
    f[0] = f[1] = f[2] = 0;
    for (int j = 0; j < model->topology.atom_count; j++) {
        pair p;
        if (!interact(&law, at, atom, j, &p)) continue;
        for (int a = 0; a < 3; a++) f[a] += p.on_i[a];
    }
}

void tsr_reference_force_from(const tsr_model *model, const tsr_configuration *at,
                              const tsr_neighbourhood *around, double f[3])
{
    const pair_law law = make_law(model, at->step);
    f[0] = f[1] = f[2] = 0;
    for (int k = 0; k < around->count; k++) {
        pair p;
        if (!interact(&law, at, around->centre, around->neighbours[k].atom, &p)) continue;
        for (int a = 0; a < 3; a++) f[a] += p.on_i[a];
    }
}

tsr_strongest_pair tsr_reference_strongest_pair(const tsr_model *model, const tsr_configuration *at,
                                                int atom)
{
    const pair_law law = make_law(model, at->step);
    tsr_strongest_pair strongest = {.size = -1};
    for (int j = 0; j < model->topology.atom_count && !isnan(strongest.size); j++) {
        pair p;
        if (j == atom || !interact(&law, at, atom, j, &p)) continue;
        const double size = fabs(p.coulomb_slope + p.lj_slope);
        if (size <= strongest.size) continue;
        const bool is_coulomb = p.lj_slope == 0 || fabs(p.coulomb_slope) > fabs(p.lj_slope);
        strongest = (tsr_strongest_pair){size, j, is_coulomb};
    }
    return strongest;
}
