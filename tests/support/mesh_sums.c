#include "support/mesh_sums.h"

#include "physics/constants.h"

#include <complex.h>

/* One atom's wave along one axis, and its derivative by the box fraction. */
typedef struct wave {
    double complex value, slope;
} wave;

typedef struct summation {
    const tsr_charge_cloud *cloud;
    double reciprocal[3][3], volume, beta, factor;
    wave *waves[3]; /* [frequency][atom] */
    tsr_mesh_sums sums;
} summation;

/* The cardinal B-spline as a sum of truncated powers, from its nearer end. */
static double cardinal_spline(int order, double u)
{
    double sum = 0, binomial = 1;
    u = fmin(u, order - u);
    for (int k = 0; k < u; k++) {
        sum += binomial * pow(u - k, order - 1);
        binomial *= -(double)(order - k) / (k + 1);
    }
    return sum / tgamma(order);
}

static double spline_modulus(int order, int size, int number)
{
    if (order % 2 == 1 && (2 * number == size || 2 * number == -size))
        return spline_modulus(order, size, number - 1);
    double complex sum = 0;
    for (int l = 0; l < order - 1; l++)
        sum += cardinal_spline(order, l + 1) * cexp(2 * TSR_PI * I * number * l / size);
    return cabs(sum);
}

static wave make_wave(int order, int size, int number, double fraction)
{
    const double complex per_fraction = 2 * TSR_PI * I * number;
    if (order == 0)
        return (wave){cexp(per_fraction * fraction), per_fraction * cexp(per_fraction * fraction)};

    const double u = fraction * size, modulus = spline_modulus(order, size, number);
    wave sum = {0, 0};
    for (int i = 0; i < order; i++) {
        const double point = floor(u) - i, t = u - point;
        const double complex phase = cexp(per_fraction * point / size) / modulus;
        sum.value += phase * cardinal_spline(order, t);
        sum.slope +=
            phase * size * (cardinal_spline(order - 1, t) - cardinal_spline(order - 1, t - 1));
    }
    return sum;
}

static void invert_box(summation *s)
{
    const tsr_vec3 *box = s->cloud->box;
    const double ax = box[0].x, bx = box[1].x, by = box[1].y;
    const double cx = box[2].x, cy = box[2].y, cz = box[2].z;
    s->volume = ax * by * cz;
    s->reciprocal[0][0] = 1 / ax;
    s->reciprocal[0][1] = -bx * cz / s->volume;
    s->reciprocal[0][2] = (bx * cy - by * cx) / s->volume;
    s->reciprocal[1][1] = 1 / by;
    s->reciprocal[1][2] = -ax * cy / s->volume;
    s->reciprocal[2][2] = 1 / cz;
}

static int signed_number(int frequency, int size)
{
    return 2 * frequency < size ? frequency : frequency - size;
}

static wave *tabulate_waves(tsr_pool *pool, const summation *s, tsr_mesh_settings mesh, int axis)
{
    const int count = s->cloud->count, size = mesh.size[axis];
    const double *star = s->reciprocal[axis];
    wave *waves = TSR_NEW(pool, wave, size * count);
    for (int frequency = 0; frequency < size; frequency++)
        for (int atom = 0; atom < count; atom++) {
            const tsr_float4 x = s->cloud->xq[atom];
            waves[frequency * count + atom] =
                make_wave(mesh.order, size, axis == 2 ? frequency : signed_number(frequency, size),
                          x.x * star[0] + x.y * star[1] + x.z * star[2]);
        }
    return waves;
}

static void add_mode(summation *s, const int frequency[3], const int number[3], int multiplicity)
{
    const int count = s->cloud->count;
    const wave *a = &s->waves[0][(ptrdiff_t)frequency[0] * count];
    const wave *b = &s->waves[1][(ptrdiff_t)frequency[1] * count];
    const wave *c = &s->waves[2][(ptrdiff_t)frequency[2] * count];
    double m[3] = {0, 0, 0};
    for (int axis = 0; axis < 3; axis++)
        for (int d = 0; d < 3; d++) m[d] += number[axis] * s->reciprocal[axis][d];
    const double m2 = m[0] * m[0] + m[1] * m[1] + m[2] * m[2];
    if (m2 == 0) return;

    double complex structure = 0;
    for (int i = 0; i < count; i++)
        structure += s->cloud->xq[i].w * a[i].value * b[i].value * c[i].value;
    const double exponent = pow(TSR_PI / s->beta, 2) * m2;
    const double weight = multiplicity * s->factor / (2 * TSR_PI * s->volume) * exp(-exponent) / m2;
    const double energy = weight * creal(structure * conj(structure));
    s->sums.energy += energy;

    static const int row[6] = {0, 1, 2, 0, 0, 1}, column[6] = {0, 1, 2, 1, 2, 2};
    for (int e = 0; e < 6; e++)
        s->sums.virial[e] -=
            0.5 * energy * ((e < 3) - 2 * (1 + exponent) * m[row[e]] * m[column[e]] / m2);

    for (int i = 0; i < count; i++) {
        const double complex pull = -2 * weight * s->cloud->xq[i].w * conj(structure);
        const double by_fraction[3] = {creal(pull * a[i].slope * b[i].value * c[i].value),
                                       creal(pull * a[i].value * b[i].slope * c[i].value),
                                       creal(pull * a[i].value * b[i].value * c[i].slope)};
        for (int axis = 0; axis < 3; axis++)
            for (int d = 0; d < 3; d++)
                s->sums.force[i][d] += by_fraction[axis] * s->reciprocal[axis][d];
    }
}

/* The virial is the one that GROMACS reports. */
static void add_background(summation *s)
{
    double charge = 0;
    for (int i = 0; i < s->cloud->count; i++) charge += s->cloud->xq[i].w;
    const double energy = -s->factor * TSR_PI * pow(charge / s->beta, 2) / (2 * s->volume);
    s->sums.energy += energy;
    for (int d = 0; d < 3; d++) s->sums.virial[d] -= energy / s->volume;
}

tsr_mesh_sums tsr_sum_modes(tsr_pool *pool, const tsr_charge_cloud *cloud,
                            const tsr_potential *potential, tsr_mesh_settings mesh)
{
    summation s = {
        .cloud = cloud, .beta = tsr_ewald_beta(potential), .factor = tsr_coulomb_factor(potential)};
    s.sums.force = tsr_pool_alloc(pool, (size_t)cloud->count, sizeof *s.sums.force);
    invert_box(&s);
    for (int axis = 0; axis < 3; axis++) s.waves[axis] = tabulate_waves(pool, &s, mesh, axis);

    for (int x = 0; x < mesh.size[0]; x++)
        for (int y = 0; y < mesh.size[1]; y++)
            for (int z = 0; 2 * z <= mesh.size[2]; z++) {
                const int frequency[3] = {x, y, z};
                const int number[3] = {signed_number(x, mesh.size[0]),
                                       signed_number(y, mesh.size[1]), z};
                add_mode(&s, frequency, number, z == 0 || 2 * z == mesh.size[2] ? 1 : 2);
            }
    add_background(&s);
    return s.sums;
}
