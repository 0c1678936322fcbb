/* Listed interactions. Only their energies are written out: E(x + i h) = E(x) + i h E'(x) for a
 * tiny h gives each force to rounding. Squire and Trapp, SIAM Review 40, 110 (1998). */
#include "model/perturbed.h"
#include "reference/complex_step.h"
#include "reference/listed_states.h"
#include "reference/parts.h"

#include <string.h>

enum { MOST_ATOMS = 5 };

/* atan2, to first order in the imaginary parts. */
static number polar_angle(number y, number x)
{
    const double radius2 = creal(x) * creal(x) + creal(y) * creal(y);
    const double turn = creal(x) * cimag(y) - creal(y) * cimag(x);
    return atan2(creal(y), creal(x)) + I * (radius2 > 0 ? turn / radius2 : 0);
}

static number distance(vector a, vector b)
{
    return norm(between(a, b));
}

static number angle_between(vector a, vector b)
{
    return polar_angle(norm(cross(a, b)), dot(a, b));
}

static number bend(const vector x[3])
{
    return angle_between(between(x[1], x[0]), between(x[1], x[2]));
}

/* IUPAC: cis is zero. */
static number torsion(const vector x[4])
{
    const vector a = between(x[0], x[1]), b = between(x[1], x[2]), c = between(x[2], x[3]);
    return polar_angle(norm(b) * dot(a, cross(b, c)), dot(cross(a, b), cross(b, c)));
}

static number spring(number stretch, double k)
{
    return 0.5 * k * stretch * stretch;
}

static number polynomial(number t, const double *c, int degree)
{
    number sum = 0;
    for (int n = degree; n >= 0; n--) sum = sum * t + c[n];
    return sum;
}

static number cube(number value)
{
    return value * value * value;
}

/* Within +-pi. */
static number wrapped(number angle)
{
    return angle - 2 * M_PI * rint(creal(angle) / (2 * M_PI));
}

static number restricted(number angle, double rest, double k)
{
    return spring((ccos(angle) - cos(rest)) / csin(angle), k);
}

/* bounds is low, up1 and up2. */
static number bounded(number r, const double bounds[3], double k)
{
    if (creal(r) < bounds[0]) return spring(r - bounds[0], k);
    if (creal(r) <= bounds[1]) return 0;
    if (creal(r) <= bounds[2]) return spring(r - bounds[1], k);
    return 0.5 * k * (bounds[2] - bounds[1]) * (2 * r - bounds[2] - bounds[1]);
}

/* The weights of the value, and of the slope, at one end of a cubic, a fraction t away from it. */
static void hermite(number t, number weights[2])
{
    weights[0] = (1 + 2 * t) * (1 - t) * (1 - t);
    weights[1] = t * (1 - t) * (1 - t);
}

static number cmap(const tsr_topology *top, int grid, number phi, number psi)
{
    const int size = top->cmap_size;
    const double spacing = 2 * M_PI / size;
    const number u = (phi + M_PI) / spacing, v = (psi + M_PI) / spacing;
    number sum = 0;
    for (int corner = 0; corner < 4; corner++) {
        const int i = (int)creal(u) + corner / 2, j = (int)creal(v) + corner % 2;
        const double sign_u = corner / 2 ? -1 : 1, sign_v = corner % 2 ? -1 : 1;
        const double *e = &top->cmaps[4 * (((size_t)grid * size + i % size) * size + j % size)];
        number a[2], b[2];
        hermite(sign_u * (u - i), a);
        hermite(sign_v * (v - j), b);
        a[1] *= sign_u * spacing;
        b[1] *= sign_v * spacing;
        sum += e[0] * a[0] * b[0] + e[1] * a[1] * b[0] + e[2] * a[0] * b[1] + e[3] * a[1] * b[1];
    }
    return sum;
}

typedef struct entry {
    const tsr_model *model;
    tsr_interaction type;
    int index;
    int64_t step;
    const int *atoms;
    const double *p; /* its parameters at that step */
} entry;

static number pair_energy(const entry *e, tsr_term term, number r)
{
    const tsr_topology *top = &e->model->topology;
    if (e->type == TSR_PAIRS && tsr_entry_is_perturbed(top, TSR_PAIRS, e->index))
        return tsr_reference_perturbed_pair(e->model, e->index, e->step, term, r);
    const double *p = e->p, *lj = p;
    double charges = top->pair_charge_scale * top->charge[e->atoms[0]] * top->charge[e->atoms[1]];
    if (e->type == TSR_CHARGED_PAIRS) {
        charges = p[0] * p[1] * p[2];
        lj = p + 3;
    } else if (e->type == TSR_NON_BONDED_PAIRS) {
        charges = p[0] * p[1];
        lj = p + 2;
    }
    if (term == TSR_TERM_LJ_14 || term == TSR_TERM_LJ)
        return (lj[1] / cube(r * r) - lj[0]) / cube(r * r);
    return tsr_reference_coulomb_factor(&e->model->settings.potential) * charges / r;
}

static number two_atom_energy(const entry *e, tsr_term term, const vector x[2])
{
    const double *p = e->p;
    const number r = distance(x[0], x[1]);
    switch (term) {
    case TSR_TERM_CONNECTION: return 0;
    case TSR_TERM_BOND:
    case TSR_TERM_HARMONIC: return spring(r - p[0], p[1]);
    case TSR_TERM_G96_BOND: return spring(r * r - p[0], p[1]) / 2;
    case TSR_TERM_MORSE: return 2 * spring(1 - cexp(p[2] * (p[0] - r)), p[1]);
    case TSR_TERM_CUBIC_BOND: return 2 * spring(r - p[0], p[1]) + p[1] * p[2] * cube(r - p[0]);
    case TSR_TERM_FENE: return -spring(p[0], p[1]) * clog(1 - r * r / (p[0] * p[0]));
    case TSR_TERM_RESTRAINT_POTENTIAL: return bounded(r, p, p[3]);
    case TSR_TERM_ANGLE_Z_RESTRAINT:
        return p[1] *
               (1 - ccos(p[2] * (angle_between(between(x[0], x[1]), (vector){{0, 0, 1}}) - p[0])));
    default: return pair_energy(e, term, r);
    }
}

static number three_atom_energy(const double *p, tsr_term term, const vector x[3])
{
    const number first = distance(x[0], x[1]), second = distance(x[1], x[2]);
    const number across = distance(x[0], x[2]);
    switch (term) {
    case TSR_TERM_ANGLE: return spring(bend(x) - p[0], p[1]);
    case TSR_TERM_G96_ANGLE: return spring(ccos(bend(x)) - p[0], p[1]);
    case TSR_TERM_RESTRICTED_ANGLE: return restricted(bend(x), p[0], p[1]);
    case TSR_TERM_BOND_BOND: return p[2] * (first - p[0]) * (second - p[1]);
    case TSR_TERM_BOND_ANGLE: return p[3] * (across - p[2]) * (first + second - p[0] - p[1]);
    case TSR_TERM_UREY_BRADLEY: return spring(bend(x) - p[0], p[1]) + spring(across - p[2], p[3]);
    case TSR_TERM_QUARTIC_ANGLE: return polynomial(bend(x) - p[0], p + 1, 4);
    case TSR_TERM_LINEAR_ANGLE: {
        vector on_line;
        for (int a = 0; a < 3; a++) on_line.at[a] = p[1] * x[0].at[a] + (1 - p[1]) * x[2].at[a];
        return spring(distance(on_line, x[1]), p[0]);
    }
    default: return NAN;
    }
}

static number four_atom_energy(const double *p, tsr_term term, const vector x[4])
{
    const number phi = torsion(x), offset = wrapped(phi - p[0]);
    switch (term) {
    case TSR_TERM_PROPER_DIHEDRAL:
    case TSR_TERM_PERIODIC_IMPROPER: return p[1] * (1 + ccos(p[2] * phi - p[0]));
    case TSR_TERM_RYCKAERT_BELLEMANS:
    case TSR_TERM_FOURIER_DIHEDRAL: return polynomial(ccos(phi - M_PI), p, 5);
    case TSR_TERM_RESTRICTED_DIHEDRAL: return restricted(phi, p[0], p[1]);
    case TSR_TERM_BENDING_TORSION:
        return p[0] * cube(csin(bend(x))) * cube(csin(bend(x + 1))) *
               polynomial(ccos(phi), p + 1, 4);
    case TSR_TERM_IMPROPER_DIHEDRAL: return spring(offset, p[1]);
    case TSR_TERM_DIHEDRAL_RESTRAINT:
        return bounded(offset, (const double[]){-p[1], p[1], INFINITY}, p[2]);
    case TSR_TERM_ANGLE_RESTRAINT:
        return p[1] *
               (1 - ccos(p[2] * (angle_between(between(x[0], x[1]), between(x[2], x[3])) - p[0])));
    default: return NAN;
    }
}

static number energy(const entry *e, tsr_term term, const vector x[MOST_ATOMS])
{
    switch (tsr_interaction_atoms(e->type)) {
    case 2: return two_atom_energy(e, term, x);
    case 3: return three_atom_energy(e->p, term, x);
    case 4: return four_atom_energy(e->p, term, x);
    default: return cmap(&e->model->topology, (int)e->p[0], torsion(x), torsion(x + 1));
    }
}

/* Each atom is taken at its image nearest to the one before. */
static void add_entry(const entry *e, tsr_term term, const tsr_configuration *at,
                      tsr_reference *sum)
{
    const int width = tsr_interaction_atoms(e->type);
    vector x[MOST_ATOMS] = {{{0}}};
    for (int i = 1; i < width; i++) {
        double d[3];
        tsr_nearest_image(at->box, at->x[e->atoms[i - 1]], at->x[e->atoms[i]], INFINITY, d);
        for (int a = 0; a < 3; a++) x[i].at[a] = x[i - 1].at[a] + d[a];
    }
    tsr_reference_add_energy(&e->model->topology, term, e->atoms[0], e->atoms[1],
                             creal(energy(e, term, x)), sum);
    for (int i = 0; i < width; i++)
        for (int a = 0; a < 3; a++) {
            x[i].at[a] += I * TINY_STEP;
            const double force = -cimag(energy(e, term, x)) / TINY_STEP;
            x[i].at[a] = creal(x[i].at[a]);
            sum->f[e->atoms[i]][a] += force;
            for (int b = 0; b < 3; b++) sum->virial[b][a] -= 0.5 * creal(x[i].at[b]) * force;
        }
}

static number anchored_energy(const entry *e, vector d)
{
    static const char *const axes_of_geometry[] = {"",  "xyz", "xy", "x", "y",
                                                   "z", "yz",  "xz", "xy"};
    const double *p = e->p;
    if (e->type == TSR_POSITION_RESTRAINTS)
        return spring(d.at[0], p[0]) + spring(d.at[1], p[1]) + spring(d.at[2], p[2]);
    for (int a = 0; a < 3; a++)
        if (!strchr(axes_of_geometry[(int)p[0]], 'x' + a)) d.at[a] = 0;
    const double bounds[3] = {p[1] < 0 ? -p[1] : 0, p[1] < 0 ? INFINITY : p[1], INFINITY};
    return creal(norm(d)) > 0 ? bounded(norm(d), bounds, p[2]) : 0;
}

/* An anchor is the sum of a part that follows the box and one that does not. The latter is a lever
 * in the virial, which is diagonal, as in GROMACS. This adds `weight` times those of one state. */
static void add_anchor(const entry *e, const tsr_vec3 *references, const tsr_vec3 *centres,
                       double weight, const double box[3][3], double anchor[3], double lever[3])
{
    const tsr_settings *settings = &e->model->settings;
    const tsr_restraint_scaling scaling = settings->restraint_scaling;
    tsr_vec3 fixed = {0, 0, 0}, fractions = {0, 0, 0};
    *(scaling == TSR_RESTRAINTS_FOLLOW_BOX ? &fractions : &fixed) = references[e->index];
    if (scaling == TSR_RESTRAINTS_FOLLOW_CENTRE) fractions = centres[e->index];
    if (settings->open_z) fractions.z = fixed.z = 0;

    const double arm[3] = {fixed.x, fixed.y, fixed.z};
    for (int a = 0; a < 3; a++) {
        lever[a] += weight * arm[a];
        anchor[a] += weight * (arm[a] + fractions.x * box[0][a] + fractions.y * box[1][a] +
                               fractions.z * box[2][a]);
    }
    if (settings->open_z) anchor[2] += weight * references[e->index].z;
}

static void add_anchored(const entry *e, const tsr_configuration *at, tsr_reference *sum)
{
    const tsr_interaction_list *list = &e->model->topology.lists[e->type];
    const double lambda = tsr_reference_listed_lambda(e->model, e->type, e->step);
    const int atom = e->atoms[0];
    double anchor[3] = {0}, lever[3] = {0}, d[3];
    add_anchor(e, list->references, list->centres, 1 - lambda, at->box, anchor, lever);
    if (lambda != 0)
        add_anchor(e, list->references_b, list->centres_b, lambda, at->box, anchor, lever);
    tsr_nearest_image(at->box, anchor, at->x[atom], INFINITY, d);
    sum->terms[tsr_interaction_term(e->type)] +=
        creal(anchored_energy(e, (vector){{d[0], d[1], d[2]}}));
    for (int a = 0; a < 3; a++) {
        vector moved = {{d[0], d[1], d[2]}};
        moved.at[a] += I * TINY_STEP;
        const double force = -cimag(anchored_energy(e, moved)) / TINY_STEP;
        sum->f[atom][a] += force;
        sum->virial[a][a] -= 0.5 * (d[a] + lever[a]) * force;
    }
}

static double pair_distance(const tsr_configuration *at, const int *atoms, double d[3])
{
    return tsr_nearest_image(at->box, at->x[atoms[0]], at->x[atoms[1]], INFINITY, d);
}

/* `e` is the first of `count` pairs. With equal weights, each pulls with its share of the harmonic
 * force, up to the force of the linear part. */
static void add_distance_restraint(const entry *e, int count, const tsr_configuration *at,
                                   tsr_reference *sum)
{
    const tsr_distance_restraint_settings *settings = &e->model->settings.distance_restraints;
    const double *bounds = e->p + 2, k = settings->force_constant * e->p[5];
    const int *end = e->atoms + 2 * (size_t)count;
    double total = 0, d[3];
    for (const int *pair = e->atoms; pair < end; pair += 2)
        total += pow(pair_distance(at, pair, d), -6);
    const double mean = pow(total, -1.0 / 6),
                 violation = mean - fmin(fmax(mean, bounds[0]), bounds[1]);
    sum->terms[TSR_TERM_DISTANCE_RESTRAINT] += creal(bounded(mean, bounds, k));
    sum->violation += fabs(violation);

    for (const int *pair = e->atoms; pair < end; pair += 2) {
        const double r = pair_distance(at, pair, d);
        const number moved = r + I * TINY_STEP,
                     moved_total = total - pow(r, -6) + 1 / cube(moved * moved);
        double slope = cimag(bounded(cpow(moved_total, -1.0 / 6), bounds, k)) / TINY_STEP;
        if (settings->equal_weights && e->p[1] != TSR_ALWAYS_CONSERVATIVE)
            slope = k * fmin(violation / count, bounds[2] - bounds[1]);
        for (int a = 0; a < 3; a++) {
            sum->f[pair[0]][a] += slope * d[a] / r;
            sum->f[pair[1]][a] -= slope * d[a] / r;
            for (int b = 0; b < 3; b++) sum->virial[b][a] += 0.5 * slope * d[b] * d[a] / r;
        }
    }
}

void tsr_reference_listed(const tsr_model *model, const tsr_configuration *at, tsr_interaction type,
                          int begin, int end, tsr_reference *sum)
{
    const tsr_interaction_list *list = &model->topology.lists[type];
    const tsr_term term = tsr_interaction_term(type);
    for (int i = begin, taken = 1; i < end; i += taken, taken = 1) {
        const tsr_parameters p = tsr_reference_parameters(model, type, i, at->step);
        const int *atoms = &list->atoms[(size_t)tsr_interaction_atoms(type) * i];
        const entry e = {model, type, i, at->step, atoms, p.value};
        if (tsr_interaction_is_anchored(type)) {
            add_anchored(&e, at, sum);
        } else if (type == TSR_DISTANCE_RESTRAINTS) {
            while (i + taken < end && list->parameters[i + taken] == list->parameters[i]) taken++;
            add_distance_restraint(&e, taken, at, sum);
        } else {
            add_entry(&e, term, at, sum);
            if (term == TSR_TERM_LJ_14) add_entry(&e, TSR_TERM_COULOMB_14, at, sum);
            if (term == TSR_TERM_LJ) add_entry(&e, TSR_TERM_COULOMB, at, sum);
        }
    }
}

void tsr_reference_bonded(const tsr_model *model, const tsr_configuration *at, tsr_reference *sum)
{
    for (int type = 0; type < TSR_INTERACTION_COUNT; type++)
        if (tsr_interaction_term(type) != TSR_TERM_COUNT)
            tsr_reference_listed(model, at, type, 0, model->topology.lists[type].count, sum);
}
