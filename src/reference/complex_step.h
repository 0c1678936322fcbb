/* Vectors for derivatives by the complex step: F(x + i h) = F(x) + i h F'(x) for a tiny h.
 * Private to the reference. */
#ifndef TSR_REFERENCE_COMPLEX_STEP_H
#define TSR_REFERENCE_COMPLEX_STEP_H

#include <complex.h>

#define TINY_STEP 1e-60

typedef double complex number;

typedef struct vector {
    number at[3];
} vector;

static inline vector between(vector from, vector to)
{
    return (vector){{to.at[0] - from.at[0], to.at[1] - from.at[1], to.at[2] - from.at[2]}};
}

static inline number dot(vector a, vector b)
{
    return a.at[0] * b.at[0] + a.at[1] * b.at[1] + a.at[2] * b.at[2];
}

static inline vector cross(vector a, vector b)
{
    return (vector){{a.at[1] * b.at[2] - a.at[2] * b.at[1], a.at[2] * b.at[0] - a.at[0] * b.at[2],
                     a.at[0] * b.at[1] - a.at[1] * b.at[0]}};
}

/* At the cusp of zero length, the slope is taken as zero. */
static inline number norm(vector a)
{
    return creal(dot(a, a)) > 0 ? csqrt(dot(a, a)) : 0;
}

#endif
