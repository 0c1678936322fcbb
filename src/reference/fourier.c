/* Cooley and Tukey's algorithm for any radix, in Stockham's order. */
#include "reference/fourier.h"

#include <math.h>

typedef struct line {
    size_t size;
    double complex *roots, *values, *spare;
} line;

/* `values` holds size / done interleaved transforms of length `done`. Joins each `radix` of them.
 */
static void join(line *l, size_t done, size_t radix)
{
    const size_t left = l->size / (done * radix);
    double complex *from = l->values, *to = l->spare;
    for (size_t m = 0; m < done * radix; m++) {
        const double complex *part = from + m % done * radix * left;
        double complex *sum = to + m * left;
        for (size_t k = 0; k < left; k++) sum[k] = part[k];
        for (size_t n = 1, turn = m * left; n < radix; n++, turn += m * left) {
            if (turn >= l->size) turn -= l->size;
            for (size_t k = 0; k < left; k++) sum[k] += l->roots[turn] * part[n * left + k];
        }
    }
    l->values = to;
    l->spare = from;
}

static void transform_line(line *l, double complex *first, size_t stride)
{
    for (size_t k = 0; k < l->size; k++) l->values[k] = first[k * stride];
    for (size_t done = 1, radix = 2; done < l->size; done *= radix) {
        while (l->size / done % radix != 0) radix++;
        join(l, done, radix);
    }
    for (size_t k = 0; k < l->size; k++) first[k * stride] = l->values[k];
}

tsr_status tsr_reference_transform(double complex *mesh, const int size[3], int sign,
                                   tsr_pool *scratch, tsr_error *err)
{
    const size_t points = (size_t)size[0] * (size_t)size[1] * (size_t)size[2];
    size_t stride = points;
    for (int axis = 0; axis < 3; axis++) {
        const size_t n = (size_t)size[axis];
        double complex *room = TSR_NEW(scratch, double complex, 3 * n);
        if (!room) return tsr_pool_status(scratch, err);
        line l = {n, room, room + n, room + 2 * n};
        for (int k = 0; k < size[axis]; k++)
            l.roots[k] = cexp(2 * M_PI * I * sign * k / size[axis]);
        stride /= n;
        for (size_t block = 0; block < points; block += n * stride)
            for (size_t k = 0; k < stride; k++) transform_line(&l, mesh + block + k, stride);
    }
    return TSR_OK;
}
