/* The reciprocal sums by smooth particle-mesh Ewald, of any order. Essmann et al., J. Chem. Phys.
 * 103, 8577 (1995), sections III to V. */
#include "reference/cells.h"
#include "reference/fourier.h"
#include "reference/parts.h"

#include <string.h>

enum { MOST_ORDER = 12 }; /* that a model may have */

/* Atoms i and j interact in proportion to coupling strength[i] strength[j]. */
typedef struct pass {
    const tsr_configuration *at;
    const tsr_mesh_settings *settings;
    int count;
    tsr_term term;
    double beta, coupling;
    double *strength;

    double star[3][3];
    size_t points;
    double complex *mesh;
    double *damping[3]; /* by frequency: the squared modulus of the splines' transform */
} pass;

/* An atom's points along one axis, their weights, and the slopes of those by its place. */
typedef struct spline {
    size_t point[MOST_ORDER];
    double weight[MOST_ORDER], slope[MOST_ORDER];
} spline;

/* `place` is in mesh spacings. The cardinal B-spline comes from its recursion. */
static spline spline_at(double place, int size, int order)
{
    const double t = place - floor(place);
    spline s = {.weight = {1}};
    for (int n = 2; n <= order; n++)
        for (int k = n - 1; k >= 0; k--) {
            const double here = s.weight[k], before = k > 0 ? s.weight[k - 1] : 0;
            s.slope[k] = here - before;
            s.weight[k] = ((t + k) * here + (n - t - k) * before) / (n - 1);
        }
    for (int k = 0; k < order; k++) s.point[k] = (size_t)(((int)place + order * size - k) % size);
    return s;
}

static void find_splines(const pass *p, int atom, spline s[3])
{
    double fractions[3];
    tsr_box_fractions(p->at->box, p->at->x[atom], fractions);
    for (int a = 0; a < 3; a++) {
        const int size = p->settings->size[a];
        s[a] = spline_at((fractions[a] - floor(fractions[a])) * size, size, p->settings->order);
    }
}

static double complex *row_of(const pass *p, size_t x, size_t y)
{
    return p->mesh + (x * (size_t)p->settings->size[1] + y) * (size_t)p->settings->size[2];
}

/* An odd order has a zero at the highest frequency, which takes the value of its neighbours. */
static void find_damping(int size, int order, double *damping)
{
    const spline s = spline_at(0, size, order);
    for (int m = 0; m < size; m++) {
        double complex sum = 0;
        for (int k = 0; k < order; k++) sum += s.weight[k] * cexp(2 * M_PI * I * m * k / size);
        damping[m] = 2 * m == size && order % 2 == 1 ? damping[m - 1] : creal(sum * conj(sum));
    }
}

static void spread(const pass *p, int atom)
{
    const int order = p->settings->order;
    spline s[3];
    find_splines(p, atom, s);
    for (int x = 0; x < order; x++)
        for (int y = 0; y < order; y++) {
            double complex *row = row_of(p, s[0].point[x], s[1].point[y]);
            const double share = p->strength[atom] * s[0].weight[x] * s[1].weight[y];
            for (int z = 0; z < order; z++) row[s[2].point[z]] += share * s[2].weight[z];
        }
}

/* Turns the structure factor at these frequencies into the potential's. */
static void solve(const pass *p, const int frequency[3], tsr_reference *sum)
{
    double m[3] = {0}, factor = p->coupling / tsr_reference_volume(p->at);
    for (int a = 0; a < 3; a++) {
        const int size = p->settings->size[a], n = frequency[a];
        for (int k = 0; k < 3; k++) m[k] += (2 * n < size ? n : n - size) * p->star[a][k];
        factor /= p->damping[a][n];
    }
    double complex *value = row_of(p, (size_t)frequency[0], (size_t)frequency[1]) + frequency[2];
    const double pairs = factor / 2 * creal(*value * conj(*value));
    *value *= factor * tsr_reference_add_wave(p->term, p->beta, m, pairs, sum);
}

static void gather(const pass *p, int atom, double f[3])
{
    const int order = p->settings->order;
    spline s[3];
    find_splines(p, atom, s);
    double gradient[3] = {0};
    for (int x = 0; x < order; x++)
        for (int y = 0; y < order; y++) {
            const double complex *row = row_of(p, s[0].point[x], s[1].point[y]);
            double value = 0, slope = 0;
            for (int z = 0; z < order; z++) {
                value += s[2].weight[z] * creal(row[s[2].point[z]]);
                slope += s[2].slope[z] * creal(row[s[2].point[z]]);
            }
            gradient[0] += s[0].slope[x] * s[1].weight[y] * value;
            gradient[1] += s[0].weight[x] * s[1].slope[y] * value;
            gradient[2] += s[0].weight[x] * s[1].weight[y] * slope;
        }
    for (int a = 0; a < 3; a++)
        for (int k = 0; k < 3; k++)
            f[k] -= p->strength[atom] * gradient[a] * p->settings->size[a] * p->star[a][k];
}

static tsr_status add_pass(const pass *p, tsr_pool *scratch, tsr_reference *sum, tsr_error *err)
{
    const int *size = p->settings->size;
    memset(p->mesh, 0, p->points * sizeof *p->mesh);
    for (int atom = 0; atom < p->count; atom++)
        if (p->strength[atom] != 0) spread(p, atom);
    TSR_TRY(tsr_reference_transform(p->mesh, size, 1, scratch, err));
    for (int x = 0; x < size[0]; x++)
        for (int y = 0; y < size[1]; y++)
            for (int z = 0; z < size[2]; z++) solve(p, (const int[]){x, y, z}, sum);
    TSR_TRY(tsr_reference_transform(p->mesh, size, -1, scratch, err));
    for (int atom = 0; atom < p->count; atom++)
        if (p->strength[atom] != 0) gather(p, atom, sum->f[atom]);
    return TSR_OK;
}

static tsr_status open_pass(const tsr_model *model, const tsr_configuration *at, tsr_term term,
                            double beta, tsr_pool *scratch, pass *p, tsr_error *err)
{
    const tsr_mesh_settings *mesh = &model->settings.mesh;
    *p = (pass){at,
                mesh,
                model->topology.atom_count,
                term,
                beta,
                .points = (size_t)mesh->size[0] * (size_t)mesh->size[1] * (size_t)mesh->size[2]};
    p->strength = TSR_NEW(scratch, double, p->count);
    p->mesh = TSR_NEW(scratch, double complex, p->points);
    for (int a = 0; a < 3; a++) p->damping[a] = TSR_NEW(scratch, double, mesh->size[a]);
    TSR_TRY(tsr_pool_status(scratch, err));
    for (int a = 0; a < 3; a++) find_damping(mesh->size[a], mesh->order, p->damping[a]);
    tsr_reciprocal_vectors(at->box, p->star);
    return TSR_OK;
}

tsr_status tsr_reference_mesh(const tsr_model *model, const tsr_configuration *at,
                              tsr_pool *scratch, tsr_reference *sum, tsr_error *err)
{
    const tsr_potential *potential = &model->settings.potential;
    pass p;
    TSR_TRY(open_pass(model, at, TSR_TERM_COULOMB_MESH, tsr_reference_beta(potential), scratch, &p,
                      err));
    p.coupling = tsr_reference_coulomb_factor(potential);
    for (int i = 0; i < p.count; i++) p.strength[i] = model->topology.charge[i];
    tsr_reference_net_charge(model, at, sum);
    return add_pass(&p, scratch, sum, err);
}

/* With Lorentz and Berthelot's rule, C6 is sqrt(C6_ii C6_jj) (s_i + s_j)^6 / (4 s_i s_j)^3 for
 * sigmas s. The binomial's products u_i w_j + w_i u_j are ((u + w)^2 - (u - w)^2) / 2, so each of
 * the seven passes is a square. The middle one alone is the geometric rule. */
tsr_status tsr_reference_lj_mesh(const tsr_model *model, const tsr_configuration *at,
                                 tsr_pool *scratch, tsr_reference *sum, tsr_error *err)
{
    static const double couplings[7] = {-1.0 / 128, -6.0 / 128, -15.0 / 128, 20.0 / 256,
                                        15.0 / 128, 6.0 / 128,  1.0 / 128};
    const tsr_topology *top = &model->topology;
    const tsr_potential *potential = &model->settings.potential;
    const bool is_geometric = potential->lj_mesh == TSR_LJ_MESH_GEOMETRIC;
    const int most = is_geometric ? 0 : 3;
    pass p;
    TSR_TRY(
        open_pass(model, at, TSR_TERM_LJ_MESH, tsr_reference_lj_beta(potential), scratch, &p, err));
    for (int power = -most; power <= most; power++) {
        p.coupling = is_geometric ? 0.25 : couplings[power + 3];
        for (int i = 0; i < p.count; i++) {
            const int type = top->lj_type[i];
            const tsr_lj_pair lj = top->lj_table[(size_t)type * ((size_t)top->lj_type_count + 1)];
            const double c6 = tsr_reference_mesh_c6(model, type, type);
            const double u = c6 > 0 ? pow(lj.c12 / lj.c6, power / 6.0) : 1;
            p.strength[i] = sqrt(c6) * (power < 0 ? u - 1 / u : u + 1 / u);
        }
        TSR_TRY(add_pass(&p, scratch, sum, err));
    }
    return TSR_OK;
}

static bool has_small_factors(int size)
{
    for (int factor = 2; factor <= 5; factor++)
        while (size % factor == 0) size /= factor;
    return size == 1;
}

/* The mesh ends where the waves' Gaussian is below exp(-4.3^2) = 1e-8. Below that frequency, no
 * alias of order 12 times the Gaussian reaches 1e-7. */
tsr_model tsr_converged_model(const tsr_model *model, const tsr_configuration *at)
{
    tsr_model converged = *model;
    tsr_potential *p = &converged.settings.potential;
    p->prolate_bandwidth = 0;
    p->ewald_rtol = fmin(p->ewald_rtol, 1e-9);
    p->lj_ewald_rtol = fmin(p->lj_ewald_rtol, 1e-6);
    const double beta = fmax(p->coulomb == TSR_COULOMB_EWALD ? tsr_reference_beta(p) : 0,
                             p->lj_mesh != TSR_NO_LJ_MESH ? tsr_reference_lj_beta(p) : 0);
    tsr_mesh_settings *mesh = &converged.settings.mesh;
    mesh->order = MOST_ORDER;
    for (int a = 0; a < 3; a++) {
        double edge = hypot(hypot(at->box[a][0], at->box[a][1]), at->box[a][2]);
        if (a == 2 && model->settings.open_z) edge *= model->settings.walls.mesh_z_factor;
        mesh->size[a] = 1 + (int)fmin(2 * 4.3 * beta / M_PI * edge, 1e6);
        while (!has_small_factors(mesh->size[a])) mesh->size[a]++;
    }
    return converged;
}
