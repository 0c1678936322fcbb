/* The reciprocal parts of the Ewald sums of 1/r and 1/r^6, wave by wave. Essmann et al., J. Chem.
 * Phys. 103, 8577 (1995), equations 2.4, 2.7 and 5.2. */
#include "reference/parts.h"

#include <complex.h>

#define LAST_EXPONENT 30.0 /* a wave is left out if its Gaussian is below exp(-30) = 1e-13 */

/* Atoms i and j interact in proportion to strength[i] strength[j] coupling[kind[i]][kind[j]]. */
typedef struct waves {
    const tsr_configuration *at;
    int count, kinds;
    tsr_term term;
    double beta;
    double *strength, *coupling;
    int *kind;

    double longest;         /* of the wave vectors m, in 1/nm, without 2 pi */
    double complex *source; /* strength exp(2 pi i m x) of each atom */
    double complex *step;   /* what multiplies it when m grows by the third reciprocal vector */
    double complex *structure, *field; /* by kind */
} waves;

/* The weight of a wave and its mirror image, times the volume, and its slope in b = pi m / beta. */
static tsr_radial weight_of(tsr_term term, double beta, double b)
{
    const double gaussian = exp(-b * b);
    if (term == TSR_TERM_COULOMB_MESH) {
        if (b == 0) return (tsr_radial){0, 0};
        const double value = M_PI * gaussian / (beta * beta * b * b);
        return (tsr_radial){value, -2 * (b + 1 / b) * value};
    }
    const double scale = -pow(M_PI, 1.5) * pow(beta, 3) / 3, tail = sqrt(M_PI) * b * erfc(b);
    return (tsr_radial){scale * (gaussian + 2 * b * b * (tail - gaussian)),
                        scale * 6 * b * (tail - gaussian)};
}

/* Sets the field that each kind feels, and returns the sum over all pairs. */
static double sum_pairs(const waves *w)
{
    for (int s = 0; s < w->kinds; s++) w->structure[s] = w->field[s] = 0;
    for (int i = 0; i < w->count; i++) w->structure[w->kind[i]] += w->source[i];
    double total = 0;
    for (int s = 0; s < w->kinds; s++) {
        for (int t = 0; t < w->kinds; t++)
            w->field[s] +=
                w->coupling[(size_t)s * (size_t)w->kinds + (size_t)t] * conj(w->structure[t]);
        total += creal(w->structure[s] * w->field[s]);
    }
    return total;
}

double tsr_reference_add_wave(tsr_term term, double beta, const double m[3], double pairs,
                              tsr_reference *sum)
{
    const double m2 = m[0] * m[0] + m[1] * m[1] + m[2] * m[2], b = M_PI * sqrt(m2) / beta;
    const tsr_radial weight = weight_of(term, beta, b);
    sum->terms[term] += weight.value * pairs;
    for (int i = 0; i < 3; i++) {
        sum->virial[i][i] -= weight.value * pairs / 2;
        for (int j = 0; j < 3 && m2 > 0; j++)
            sum->virial[i][j] -= weight.slope * pairs / 2 * b * m[i] * m[j] / m2;
    }
    return weight.value;
}

static void add_wave(const waves *w, const double m[3], tsr_reference *sum)
{
    const bool is_own_mirror = m[0] == 0 && m[1] == 0 && m[2] == 0;
    const double share = (is_own_mirror ? 0.5 : 1) / tsr_reference_volume(w->at);
    const double weight = tsr_reference_add_wave(w->term, w->beta, m, share * sum_pairs(w), sum);
    for (int i = 0; i < w->count; i++) {
        const double push = 4 * M_PI * share * weight * cimag(w->source[i] * w->field[w->kind[i]]);
        for (int a = 0; a < 3; a++) sum->f[i][a] += push * m[a];
    }
}

/* The waves with h periods along a and k along b, which differ in z alone. */
static void add_column(const waves *w, int h, int k, tsr_reference *sum)
{
    const double(*box)[3] = w->at->box;
    double m[3] = {h / box[0][0], 0, 0};
    m[1] = (k - box[1][0] * m[0]) / box[1][1];
    const double room = w->longest * w->longest - m[0] * m[0] - m[1] * m[1];
    if (room < 0) return;
    const double centre = box[2][0] * m[0] + box[2][1] * m[1], span = sqrt(room) * box[2][2];
    const int first_on_axis = w->term == TSR_TERM_COULOMB_MESH ? 1 : 0;
    const int first = h == 0 && k == 0 ? first_on_axis : (int)ceil(centre - span);

    for (int l = first; l <= centre + span; l++) {
        m[2] = (l - centre) / box[2][2];
        for (int i = 0; i < w->count; i++) {
            const double *x = w->at->x[i], periods = m[0] * x[0] + m[1] * x[1] + m[2] * x[2];
            w->source[i] = l == first ? w->strength[i] * cexp(2 * M_PI * I * periods)
                                      : w->source[i] * w->step[i];
        }
        add_wave(w, m, sum);
    }
}

/* The caller asks the pool for its status, and fills in the strengths, kinds and couplings. */
static waves new_waves(const tsr_configuration *at, int count, int kinds, tsr_term term,
                       double beta, tsr_pool *scratch)
{
    return (waves){
        .at = at,
        .count = count,
        .kinds = kinds,
        .term = term,
        .beta = beta,
        .strength = TSR_NEW(scratch, double, count),
        .coupling = TSR_NEW(scratch, double, (size_t)kinds *(size_t)kinds),
        .kind = TSR_NEW(scratch, int, count),
        .longest = beta * sqrt(LAST_EXPONENT) / M_PI,
        .source = TSR_NEW(scratch, double complex, count),
        .step = TSR_NEW(scratch, double complex, count),
        .structure = TSR_NEW(scratch, double complex, kinds),
        .field = TSR_NEW(scratch, double complex, kinds),
    };
}

static void add_waves(const waves *w, tsr_reference *sum)
{
    const tsr_configuration *at = w->at;
    for (int i = 0; i < w->count; i++)
        w->step[i] = cexp(2 * M_PI * I * at->x[i][2] / at->box[2][2]);
    const int last_h = (int)(w->longest * at->box[0][0]);
    const int last_k = (int)(w->longest * hypot(at->box[1][0], at->box[1][1]));
    for (int h = 0; h <= last_h; h++)
        for (int k = h == 0 ? 0 : -last_k; k <= last_k; k++) add_column(w, h, k, sum);
}

/* A uniform background neutralises the system. Its virial is -E / V as in GROMACS; the exact one
 * would be -E / 2. As there, V leaves out what walls add to the height. */
void tsr_reference_net_charge(const tsr_model *model, const tsr_configuration *at,
                              tsr_reference *sum)
{
    const tsr_settings *settings = &model->settings;
    const double volume =
        tsr_reference_volume(at) / (settings->open_z ? settings->walls.mesh_z_factor : 1);
    double net = 0;
    for (int i = 0; i < model->topology.atom_count; i++) net += model->topology.charge[i];
    const double energy = -tsr_reference_coulomb_factor(&settings->potential) * M_PI /
                          (2 * volume) * pow(net / tsr_reference_beta(&settings->potential), 2);
    sum->terms[TSR_TERM_COULOMB_MESH] += energy;
    for (int a = 0; a < 3; a++) sum->virial[a][a] -= energy / volume;
}

tsr_status tsr_reference_reciprocal(const tsr_model *model, const tsr_configuration *at,
                                    tsr_pool *scratch, tsr_reference *sum, tsr_error *err)
{
    const tsr_potential *potential = &model->settings.potential;
    const waves w = new_waves(at, model->topology.atom_count, 1, TSR_TERM_COULOMB_MESH,
                              tsr_reference_beta(potential), scratch);
    TSR_TRY(tsr_pool_status(scratch, err));
    w.coupling[0] = tsr_reference_coulomb_factor(potential);
    for (int i = 0; i < w.count; i++) w.strength[i] = model->topology.charge[i];
    add_waves(&w, sum);
    tsr_reference_net_charge(model, at, sum);
    return TSR_OK;
}

/* Each type has a structure factor of its own, so the rule need not split into products. */
tsr_status tsr_reference_lj_reciprocal(const tsr_model *model, const tsr_configuration *at,
                                       tsr_pool *scratch, tsr_reference *sum, tsr_error *err)
{
    const tsr_topology *top = &model->topology;
    const waves w = new_waves(at, top->atom_count, top->lj_type_count, TSR_TERM_LJ_MESH,
                              tsr_reference_lj_beta(&model->settings.potential), scratch);
    TSR_TRY(tsr_pool_status(scratch, err));
    double *coupling = w.coupling;
    for (int s = 0; s < w.kinds; s++)
        for (int t = 0; t < w.kinds; t++) *coupling++ = tsr_reference_mesh_c6(model, s, t);
    for (int i = 0; i < w.count; i++) {
        w.strength[i] = 1;
        w.kind[i] = top->lj_type[i];
    }
    add_waves(&w, sum);
    return TSR_OK;
}
