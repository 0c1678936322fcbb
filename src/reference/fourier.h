/* The reference's own Fourier transform. */
#ifndef TSR_REFERENCE_FOURIER_H
#define TSR_REFERENCE_FOURIER_H

#include "base/pool.h"

#include <complex.h>

/* Replaces mesh[size[0]][size[1]][size[2]] by its sums with exp(sign 2 pi i m k / size). Any size
 * will do, but those with small factors are fast. */
tsr_status tsr_reference_transform(double complex *mesh, const int size[3], int sign,
                                   tsr_pool *scratch, tsr_error *err);

#endif
