/* The reciprocal part of the Ewald sum, wave by wave. Essmann et al., J. Chem. Phys. 103, 8577
 * (1995), equations 2.4 and 2.7. */
#include "reference/parts.h"

#include <complex.h>

#define LAST_EXPONENT 30.0 /* a wave is left out if its Gaussian is below exp(-30) = 1e-13 */

typedef struct waves {
    const tsr_topology *topology;
    const tsr_configuration *at;
    double beta;
    double prefactor;       /* f / (pi V): a wave stands for its mirror image too */
    double longest;         /* of the wave vectors m, in 1/nm, without 2 pi */
    double complex *charge; /* q exp(2 pi i m x) of each atom */
    double complex *step;   /* what multiplies it when m grows by the third reciprocal vector */
} waves;

static void add_wave(const waves *w, const double m[3], tsr_reference *sum)
{
    const int count = w->topology->atom_count;
    const double m2 = m[0] * m[0] + m[1] * m[1] + m[2] * m[2];
    const double exponent = M_PI * M_PI * m2 / (w->beta * w->beta);
    const double weight = w->prefactor * exp(-exponent) / m2;
    double complex structure = 0;
    for (int i = 0; i < count; i++) structure += w->charge[i];

    const double energy = weight * creal(structure * conj(structure));
    sum->terms[TSR_TERM_COULOMB_MESH] += energy;
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++)
            sum->virial[a][b] += energy * ((1 + exponent) * m[a] * m[b] / m2 - 0.5 * (a == b));
    for (int i = 0; i < count; i++) {
        const double push = 4 * M_PI * weight * cimag(w->charge[i] * conj(structure));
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
    const int first = h == 0 && k == 0 ? 1 : (int)ceil(centre - span);

    for (int l = first; l <= centre + span; l++) {
        m[2] = (l - centre) / box[2][2];
        for (int i = 0; i < w->topology->atom_count; i++) {
            const double *x = w->at->x[i], periods = m[0] * x[0] + m[1] * x[1] + m[2] * x[2];
            w->charge[i] = l == first ? w->topology->charge[i] * cexp(2 * M_PI * I * periods)
                                      : w->charge[i] * w->step[i];
        }
        add_wave(w, m, sum);
    }
}

/* A uniform background neutralises the system. Its virial is -E / V as in GROMACS; the exact one
 * would be -E / 2. */
static void add_net_charge(const waves *w, tsr_reference *sum)
{
    double net = 0;
    for (int i = 0; i < w->topology->atom_count; i++) net += w->topology->charge[i];
    const double energy = -w->prefactor * M_PI * M_PI * net * net / (2 * w->beta * w->beta);
    sum->terms[TSR_TERM_COULOMB_MESH] += energy;
    for (int a = 0; a < 3; a++) sum->virial[a][a] -= energy / tsr_reference_volume(w->at);
}

tsr_status tsr_reference_reciprocal(const tsr_model *model, const tsr_configuration *at,
                                    tsr_pool *scratch, tsr_reference *sum, tsr_error *err)
{
    const tsr_potential *potential = &model->settings.potential;
    const int count = model->topology.atom_count;
    const double beta = tsr_reference_beta(potential);
    const waves w = {
        .topology = &model->topology,
        .at = at,
        .beta = beta,
        .prefactor = tsr_reference_coulomb_factor(potential) / (M_PI * tsr_reference_volume(at)),
        .longest = beta * sqrt(LAST_EXPONENT) / M_PI,
        .charge = TSR_NEW(scratch, double complex, count),
        .step = TSR_NEW(scratch, double complex, count),
    };
    TSR_TRY(tsr_pool_status(scratch, err));
    for (int i = 0; i < count; i++) w.step[i] = cexp(2 * M_PI * I * at->x[i][2] / at->box[2][2]);

    const int last_h = (int)(w.longest * at->box[0][0]);
    const int last_k = (int)(w.longest * hypot(at->box[1][0], at->box[1][1]));
    for (int h = 0; h <= last_h; h++)
        for (int k = h == 0 ? 0 : -last_k; k <= last_k; k++) add_column(&w, h, k, sum);
    add_net_charge(&w, sum);
    return TSR_OK;
}
