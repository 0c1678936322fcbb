/* Lower triangular matrices: the box, whose rows are its vectors, its velocity, and its strains.
 * Their six elements are ordered as a symmetric tensor's, which makes ax, by, cz, bx, cx, cy.
 * So the type also serves for the lower half of such a tensor. */
#ifndef TSR_PHYSICS_TRIANGLE_H
#define TSR_PHYSICS_TRIANGLE_H

#include "physics/box.h"
#include "physics/coupling.h"
#include "physics/real.h"

/* Row, then column. */
enum { TSR_XX, TSR_YY, TSR_ZZ, TSR_YX, TSR_ZX, TSR_ZY };

TSR_INLINE int tsr_triangle_row(int element)
{
    return element < 3 ? element : element == TSR_YX ? 1 : 2;
}

TSR_INLINE int tsr_triangle_column(int element)
{
    return element < 3 ? element : element == TSR_ZY ? 1 : 0;
}

/* m v, for a column v. */
TSR_INLINE tsr_real3 tsr_triangle_times(TSR_GLOBAL const float *m, tsr_real3 v)
{
    return tsr_real_vec(m[TSR_XX] * v.x, m[TSR_YX] * v.x + m[TSR_YY] * v.y,
                        m[TSR_ZX] * v.x + m[TSR_ZY] * v.y + m[TSR_ZZ] * v.z);
}

/* v m, for a row v. */
TSR_INLINE tsr_real3 tsr_times_triangle(tsr_real3 v, TSR_GLOBAL const float *m)
{
    return tsr_real_vec(v.x * m[TSR_XX] + (v.y * m[TSR_YX] + v.z * m[TSR_ZX]),
                        v.y * m[TSR_YY] + v.z * m[TSR_ZY], v.z * m[TSR_ZZ]);
}

/* In double precision, for controllers. */
typedef struct tsr_triangle {
    double of[TSR_TENSOR_SIZE];
} tsr_triangle;

TSR_INLINE tsr_triangle tsr_load_triangle(TSR_GLOBAL const float *from)
{
    const tsr_triangle m = {{from[0], from[1], from[2], from[3], from[4], from[5]}};
    return m;
}

TSR_INLINE void tsr_store_triangle(TSR_GLOBAL float *to, tsr_triangle m)
{
    TSR_UNROLL
    for (int e = 0; e < TSR_TENSOR_SIZE; e++) to[e] = (float)m.of[e];
}

TSR_INLINE tsr_triangle tsr_triangle_of_box(tsr_box box)
{
    const tsr_triangle m = {{box.a.x, box.b.y, box.c.z, box.b.x, box.c.x, box.c.y}};
    return m;
}

/* Open or periodic as `old` is. */
TSR_INLINE tsr_box tsr_box_of_triangle(tsr_box old, tsr_triangle m)
{
    return tsr_reshape_box(old, tsr_vec((float)m.of[TSR_XX], 0.0f, 0.0f),
                           tsr_vec((float)m.of[TSR_YX], (float)m.of[TSR_YY], 0.0f),
                           tsr_vec((float)m.of[TSR_ZX], (float)m.of[TSR_ZY], (float)m.of[TSR_ZZ]));
}

TSR_INLINE double tsr_trace(tsr_triangle m)
{
    return m.of[TSR_XX] + m.of[TSR_YY] + m.of[TSR_ZZ];
}

TSR_INLINE double tsr_determinant(tsr_triangle m)
{
    return m.of[TSR_XX] * m.of[TSR_YY] * m.of[TSR_ZZ];
}

TSR_INLINE tsr_triangle tsr_triangle_product(tsr_triangle p, tsr_triangle q)
{
    const tsr_triangle m = {
        {p.of[TSR_XX] * q.of[TSR_XX], p.of[TSR_YY] * q.of[TSR_YY], p.of[TSR_ZZ] * q.of[TSR_ZZ],
         p.of[TSR_YX] * q.of[TSR_XX] + p.of[TSR_YY] * q.of[TSR_YX],
         p.of[TSR_ZX] * q.of[TSR_XX] + p.of[TSR_ZY] * q.of[TSR_YX] + p.of[TSR_ZZ] * q.of[TSR_ZX],
         p.of[TSR_ZY] * q.of[TSR_YY] + p.of[TSR_ZZ] * q.of[TSR_ZY]}};
    return m;
}

TSR_INLINE tsr_triangle tsr_triangle_inverse(tsr_triangle m)
{
    const double x = 1 / m.of[TSR_XX], y = 1 / m.of[TSR_YY], z = 1 / m.of[TSR_ZZ];
    const double yx = -m.of[TSR_YX] * x * y;
    const tsr_triangle inverse = {
        {x, y, z, yx, -(m.of[TSR_ZX] * x + m.of[TSR_ZY] * yx) * z, -m.of[TSR_ZY] * y * z}};
    return inverse;
}

/* Takes `times` row `other` from the later row `row`. */
TSR_INLINE tsr_triangle tsr_subtract_row(tsr_triangle m, int row, double times, int other)
{
    for (int column = 0; column <= other; column++)
        m.of[tsr_tensor_index(row, column)] -= times * m.of[tsr_tensor_index(other, column)];
    return m;
}

#endif
