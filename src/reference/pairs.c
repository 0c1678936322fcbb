/* Non-bonded interactions within the cut-off, pair by pair. GROMACS reference manual, "Non-bonded
 * interactions" and "Long Range Electrostatics". */
#include "model/soft_core.h"
#include "reference/cells.h"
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
    if (modifier == TSR_MODIFIER_SHIFT) u.value -= tsr_inverse_power(potential->lj_cutoff, power);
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

static bool is_perturbed(const tsr_topology *top, int i, int j)
{
    return top->charge_b && (tsr_atom_is_perturbed(top, i) || tsr_atom_is_perturbed(top, j));
}

/* A perturbed excluded pair has no cut-off. */
static bool is_endless(const tsr_topology *top, int i, int j)
{
    return is_perturbed(top, i, j) && excludes(top, i, j);
}

static tsr_pair_energy energy_of(const pair_law *law, int i, int j, double r)
{
    const tsr_model *model = law->model;
    const tsr_topology *top = &model->topology;
    const tsr_potential *potential = &model->settings.potential;
    const bool has_b = is_perturbed(top, i, j), is_cut = !is_endless(top, i, j);
    tsr_pair_energy e = {{0, 0}, {0, 0}};
    if (is_cut && r >= potential->coulomb_cutoff) return e;
    const bool has_lj = !is_cut || r < potential->lj_cutoff;

    pair_state in_a = state_of(model, top->charge, top->lj_type, i, j, excludes(top, i, j));
    if (has_b) {
        pair_state in_b = state_of(model, top->charge_b, top->lj_type_b, i, j, in_a.is_excluded);
        in_a.is_soft = in_b.is_soft = in_a.lj.c12 <= 0 || in_b.lj.c12 <= 0;
        add_coulomb(law, in_b, law->coulomb_lambda, r, &e.coulomb);
        if (has_lj) add_lj(law, in_b, law->lj_lambda, r, &e.lj);
    }
    add_coulomb(law, in_a, has_b ? 1 - law->coulomb_lambda : 1, r, &e.coulomb);
    if (has_lj) add_lj(law, in_a, has_b ? 1 - law->lj_lambda : 1, r, &e.lj);
    return e;
}

tsr_pair_energy tsr_reference_pair(const tsr_model *model, int64_t step, int i, int j, double r)
{
    const pair_law law = make_law(model, step);
    return energy_of(&law, i, j, r);
}

static tsr_near_pair measure(const pair_law *law, const tsr_configuration *at, int i, int j)
{
    const double cutoff = law->model->settings.potential.coulomb_cutoff;
    const double reach = is_endless(&law->model->topology, i, j) ? INFINITY : cutoff;
    tsr_near_pair pair = {.i = i, .j = j};
    pair.r = tsr_nearest_image(at->box, at->x[j], at->x[i], reach, pair.d);
    return pair;
}

/* The force on atom i, as a multiple of d. */
static double push_of(tsr_pair_energy e, double r)
{
    return r > 0 ? -(e.coulomb.slope + e.lj.slope) / r : 0;
}

typedef struct pair_sum {
    pair_law law;
    tsr_reference *sum;
} pair_sum;

/* An atom has half the energy of an excluded pair with itself. */
static void add_pair(const pair_sum *to, tsr_near_pair pair)
{
    const tsr_topology *top = &to->law.model->topology;
    const tsr_pair_energy e = energy_of(&to->law, pair.i, pair.j, pair.r);
    const double share = pair.i == pair.j ? 0.5 : 1, push = push_of(e, pair.r);
    tsr_reference *sum = to->sum;
    tsr_reference_add_energy(top, TSR_TERM_COULOMB, pair.i, pair.j, share * e.coulomb.value, sum);
    tsr_reference_add_energy(top, TSR_TERM_LJ, pair.i, pair.j, share * e.lj.value, sum);
    for (int a = 0; a < 3; a++) {
        sum->f[pair.i][a] += push * pair.d[a];
        sum->f[pair.j][a] -= push * pair.d[a];
        for (int b = 0; b < 3; b++) sum->virial[b][a] -= 0.5 * pair.d[b] * push * pair.d[a];
    }
}

static void add_cut_pair(void *context, const tsr_near_pair *pair)
{
    const pair_sum *to = context;
    if (!is_endless(&to->law.model->topology, pair->i, pair->j)) add_pair(to, *pair);
}

tsr_status tsr_reference_pairs(const tsr_model *model, const tsr_configuration *at,
                               tsr_reference *sum, tsr_error *err)
{
    const tsr_topology *top = &model->topology;
    pair_sum to = {make_law(model, at->step), sum};
    for (int i = 0; i < top->atom_count; i++) {
        add_pair(&to, (tsr_near_pair){.i = i, .j = i});
        for (int k = top->exclusion_start[i]; k < top->exclusion_start[i + 1]; k++)
            if (top->excluded[k] < i && is_perturbed(top, i, top->excluded[k]))
                add_pair(&to, measure(&to.law, at, i, top->excluded[k]));
    }
    return tsr_visit_near_pairs(at, top->atom_count, model->settings.potential.coulomb_cutoff,
                                (tsr_pair_visitor){add_cut_pair, &to}, err);
}

static void add_force(const pair_law *law, const tsr_configuration *at, int i, int j, double f[3])
{
    const tsr_near_pair pair = measure(law, at, i, j);
    const double push = push_of(energy_of(law, i, j, pair.r), pair.r);
    for (int a = 0; a < 3; a++) f[a] += push * pair.d[a];
}

void tsr_reference_pair_force(const tsr_model *model, const tsr_configuration *at, int atom,
                              double f[3])
{
    const pair_law law = make_law(model, at->step);
    f[0] = f[1] = f[2] = 0;
    for (int j = 0; j < model->topology.atom_count; j++) add_force(&law, at, atom, j, f);
}

void tsr_reference_force_from(const tsr_model *model, const tsr_configuration *at,
                              const tsr_neighbourhood *around, double f[3])
{
    const pair_law law = make_law(model, at->step);
    f[0] = f[1] = f[2] = 0;
    for (int k = 0; k < around->count; k++)
        add_force(&law, at, around->centre, around->neighbours[k].atom, f);
}

tsr_strongest_pair tsr_reference_strongest_pair(const tsr_model *model, const tsr_configuration *at,
                                                int atom)
{
    const pair_law law = make_law(model, at->step);
    tsr_strongest_pair strongest = {.size = -1};
    for (int j = 0; j < model->topology.atom_count && !isnan(strongest.size); j++) {
        const double r = measure(&law, at, atom, j).r;
        const bool is_far = r >= model->settings.potential.coulomb_cutoff;
        if (j == atom || (is_far && !is_endless(&model->topology, atom, j))) continue;
        const tsr_pair_energy p = energy_of(&law, atom, j, r);
        const double size = fabs(p.coulomb.slope + p.lj.slope);
        if (size <= strongest.size) continue;
        const bool is_coulomb = p.lj.slope == 0 || fabs(p.coulomb.slope) > fabs(p.lj.slope);
        strongest = (tsr_strongest_pair){size, j, is_coulomb};
    }
    return strongest;
}
