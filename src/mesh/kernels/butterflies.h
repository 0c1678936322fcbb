/* Discrete Fourier transforms of up to 16 points, in registers. The radix is a constant where these
 * are used, so the loops unroll and the roots of unity become literals. */
#ifndef TSR_MESH_KERNELS_BUTTERFLIES_H
#define TSR_MESH_KERNELS_BUTTERFLIES_H

#include "mesh/kernels/fft_plan.h"
#include "physics/constants.h"

/* A host file may ask for numbers whose parts are vectors. Roots of unity stay scalars. */
#ifdef TSR_COMPLEX_PART
typedef struct tsr_complex {
    TSR_COMPLEX_PART x, y;
} tsr_complex;
#define tsr_make_complex(x, y) ((tsr_complex){(x), (y)})
#define tsr_complex_zero() ((tsr_complex){{0}, {0}})
#else
typedef tsr_float2 tsr_complex;
#define tsr_make_complex(x, y) tsr_make_float2(x, y)
#define tsr_complex_zero() tsr_make_float2(0.0f, 0.0f)
#endif

TSR_INLINE tsr_complex tsr_complex_add(tsr_complex a, tsr_complex b)
{
    return tsr_make_complex(a.x + b.x, a.y + b.y);
}

TSR_INLINE tsr_complex tsr_complex_sub(tsr_complex a, tsr_complex b)
{
    return tsr_make_complex(a.x - b.x, a.y - b.y);
}

/* a + s b */
TSR_INLINE tsr_complex tsr_complex_add_scaled(tsr_complex a, float s, tsr_complex b)
{
    return tsr_make_complex(a.x + s * b.x, a.y + s * b.y);
}

TSR_INLINE tsr_complex tsr_complex_multiply(tsr_complex a, tsr_float2 b)
{
    return tsr_make_complex(a.x * b.x - a.y * b.y, a.x * b.y + a.y * b.x);
}

TSR_INLINE tsr_complex tsr_conjugate(tsr_complex a)
{
    return tsr_make_complex(a.x, -a.y);
}

TSR_INLINE tsr_complex tsr_times_minus_i(tsr_complex a)
{
    return tsr_make_complex(a.y, -a.x);
}

/* cos(2 pi k / n) for k >= 0, by arithmetic alone, which every compiler folds: Taylor's series to
 * 1e-10 at an eighth of the angle, then three doublings. */
TSR_INLINE float tsr_constant_cosine(int k, int n)
{
    const double angle = TSR_PI / 4 * tsr_imin(k % n, n - k % n) / n, a2 = angle * angle;
    double cosine = 1 - a2 / 2 * (1 - a2 / 12 * (1 - a2 / 30 * (1 - a2 / 56 * (1 - a2 / 90))));
    cosine = 2 * cosine * cosine - 1;
    cosine = 2 * cosine * cosine - 1;
    return (float)(2 * cosine * cosine - 1);
}

/* exp(-2 pi i k / n) */
TSR_INLINE tsr_float2 tsr_constant_root(int k, int n)
{
    return tsr_make_float2(tsr_constant_cosine(k, n), tsr_constant_cosine(4 * k + n, 4 * n));
}

TSR_INLINE tsr_complex tsr_times_constant_root(tsr_complex a, int k, int n)
{
    if (k == 0) return a;
    if (4 * k == n) return tsr_times_minus_i(a);
    return tsr_complex_multiply(a, tsr_constant_root(k, n));
}

TSR_INLINE void tsr_butterfly_2(tsr_complex *a, tsr_complex *b)
{
    const tsr_complex sum = tsr_complex_add(*a, *b);
    *b = tsr_complex_sub(*a, *b);
    *a = sum;
}

TSR_INLINE void tsr_butterfly_4(tsr_complex *v)
{
    tsr_butterfly_2(&v[0], &v[2]);
    tsr_butterfly_2(&v[1], &v[3]);
    const tsr_complex odd_sum = v[1];
    v[1] = v[2];
    v[2] = odd_sum;
    v[3] = tsr_times_minus_i(v[3]);
    tsr_butterfly_2(&v[0], &v[2]);
    tsr_butterfly_2(&v[1], &v[3]);
}

/* Points j and radix - j share a cosine, and have opposite sines; so do the outputs. */
TSR_INLINE void tsr_butterfly_odd(int radix, tsr_complex *v)
{
    tsr_complex sum[TSR_FFT_MAX_RADIX / 2], difference[TSR_FFT_MAX_RADIX / 2];
    const tsr_complex first = v[0];
    TSR_UNROLL
    for (int j = 1; j <= radix / 2; j++) {
        sum[j] = tsr_complex_add(v[j], v[radix - j]);
        difference[j] = tsr_times_minus_i(tsr_complex_sub(v[radix - j], v[j]));
        v[0] = tsr_complex_add(v[0], sum[j]);
    }
    TSR_UNROLL
    for (int k = 1; k <= radix / 2; k++) {
        tsr_complex even = first, odd = tsr_complex_zero();
        TSR_UNROLL
        for (int j = 1; j <= radix / 2; j++) {
            const tsr_float2 root = tsr_constant_root(j * k, radix);
            even = tsr_complex_add_scaled(even, root.x, sum[j]);
            odd = tsr_complex_add_scaled(odd, root.y, difference[j]);
        }
        v[k] = tsr_complex_add(even, odd);
        v[radix - k] = tsr_complex_sub(even, odd);
    }
}

/* Of radix 1, 2, 4 or an odd prime. */
TSR_INLINE void tsr_simple_butterfly(int radix, tsr_complex *v)
{
    if (radix == 2)
        tsr_butterfly_2(&v[0], &v[1]);
    else if (radix == 4)
        tsr_butterfly_4(v);
    else
        tsr_butterfly_odd(radix, v);
}

/* Of radix rows * columns: by Good and Thomas's index map, which needs no twiddle factors, if the
 * two are coprime, and by Cooley and Tukey's if one divides the other. */
TSR_INLINE void tsr_composite_butterfly(int rows, int columns, tsr_complex *v)
{
    const int radix = rows * columns;
    const bool coprime = rows % columns != 0;
    tsr_complex matrix[TSR_FFT_MAX_RADIX];
    TSR_UNROLL
    for (int c = 0; c < columns; c++) {
        tsr_complex column[TSR_FFT_MAX_RADIX];
        TSR_UNROLL
        for (int r = 0; r < rows; r++)
            column[r] = v[(columns * r + (coprime ? rows : 1) * c) % radix];
        tsr_simple_butterfly(rows, column);
        TSR_UNROLL
        for (int r = 0; r < rows; r++)
            matrix[r * columns + c] =
                tsr_times_constant_root(column[r], coprime ? 0 : r * c, radix);
    }
    TSR_UNROLL
    for (int r = 0; r < rows; r++) tsr_simple_butterfly(columns, matrix + r * columns);
    TSR_UNROLL
    for (int k = 0; k < radix; k++)
        v[k] = matrix[k % rows * columns + (coprime ? k % columns : k / rows)];
}

/* v[k] becomes the sum of v[j] exp(-2 pi i j k / radix). */
TSR_INLINE void tsr_butterfly(int radix, tsr_complex *v)
{
    const int rows = radix % 4 == 0 ? 4 : radix % 2 == 0 ? 2 : radix % 3 == 0 ? 3 : radix;
    if (rows == radix)
        tsr_simple_butterfly(radix, v);
    else
        tsr_composite_butterfly(rows, radix / rows, v);
}

/* The same with exp(+2 pi i j k / radix), which gives the outputs in the opposite order. */
TSR_INLINE void tsr_inverse_butterfly(int radix, tsr_complex *v)
{
    tsr_butterfly(radix, v);
    TSR_UNROLL
    for (int k = 1; k < (radix + 1) / 2; k++) {
        const tsr_complex opposite = v[radix - k];
        v[radix - k] = v[k];
        v[k] = opposite;
    }
}

#endif
