/* How an atom meets the mesh: its mesh coordinates, and cardinal B-splines.
 *
 * Along each axis an atom at mesh coordinate u touches the `order` points from floor(u) upwards,
 * periodically. That is the textbook stencil moved by order - 1 points, which changes no result. */
#ifndef TSR_MESH_KERNELS_SPLINES_H
#define TSR_MESH_KERNELS_SPLINES_H

#include "physics/alarm.h"
#include "physics/box.h"

enum { TSR_MESH_MIN_ORDER = 3, TSR_MESH_MAX_ORDER = 12 };

/* A file may ask for splines of another type: double, or a vector of floats. */
#ifndef TSR_SPLINE_REAL
#define TSR_SPLINE_REAL float
#endif
typedef TSR_SPLINE_REAL tsr_spline_real;

#define TSR_FARTHEST_ON_MESH 1e30f /* nm */

/* Whether a slot takes part. Padding has no charge; a charge that is nowhere raises the alarm. */
TSR_INLINE bool tsr_is_on_mesh(tsr_float4 xq, TSR_GLOBAL tsr_alarm *alarm, int slot)
{
    if (xq.w == 0.0f) return false;
    if (tsr_norm1(tsr_xyz(xq)) < TSR_FARTHEST_ON_MESH) return true;
    tsr_raise(alarm, TSR_ALARM_NOT_FINITE, slot);
    return false;
}

/* In [0, size), whatever the fraction is. */
TSR_INLINE float tsr_wrap_to_mesh(float box_fraction, float size)
{
    const float u = (box_fraction - floorf(box_fraction)) * size;
    return u < size ? u : 0.0f;
}

TSR_INLINE tsr_vec3 tsr_mesh_coordinates(tsr_box box, tsr_vec3 size, tsr_vec3 x)
{
    return tsr_vec(tsr_wrap_to_mesh(tsr_dot(x, box.a_star), size.x),
                   tsr_wrap_to_mesh(x.y * box.b_star.y + x.z * box.b_star.z, size.y),
                   tsr_wrap_to_mesh(x.z * box.mesh_c_star_z, size.z));
}

/* For 0 <= point < 2 size. Below size the difference wraps, and is the larger. */
TSR_INLINE int tsr_wrap_point(int point, int size)
{
    const tsr_u32 as_is = (tsr_u32)point, wrapped = as_is - (tsr_u32)size;
    return (int)(as_is < wrapped ? as_is : wrapped);
}

/* The force on a charge, from the gradient of the potential in mesh coordinates. */
TSR_INLINE tsr_vec3 tsr_mesh_force(tsr_box box, tsr_vec3 size, float charge, tsr_vec3 gradient)
{
    const tsr_vec3 g = tsr_scale(-charge, tsr_multiply(size, gradient));
    return tsr_vec(g.x * box.a_star.x, g.x * box.a_star.y + g.y * box.b_star.y,
                   g.x * box.a_star.z + g.y * box.b_star.z + g.z * box.mesh_c_star_z);
}

/* Turns the weights of order - 1 into those of `order`: equation 4.1 of Essmann et al. */
TSR_INLINE void tsr_raise_spline_order(int order, tsr_spline_real t, tsr_spline_real *weight)
{
    const float scale = 1.0f / (float)(order - 1);
    weight[order - 1] = scale * t * weight[order - 2];
    TSR_UNROLL
    for (int i = TSR_MESH_MAX_ORDER - 2; i > 0; i--)
        if (i < order - 1)
            weight[i] = scale * ((t + (float)(order - 1 - i)) * weight[i - 1] +
                                 ((float)(i + 1) - t) * weight[i]);
    weight[0] = scale * (1.0f - t) * weight[0];
}

/* The weights of points floor(u) + i, for i < order and t = u - floor(u), and their derivatives
 * by u. With a constant order this is straight-line code, and unused slopes cost nothing. */
TSR_INLINE void tsr_spline(int order, tsr_spline_real t, tsr_spline_real *weight,
                           tsr_spline_real *slope)
{
    weight[0] = 1.0f - t;
    weight[1] = t;
    TSR_UNROLL
    for (int lower = 3; lower < order; lower++) tsr_raise_spline_order(lower, t, weight);

    slope[0] = -weight[0];
    TSR_UNROLL
    for (int i = 1; i < order - 1; i++) slope[i] = weight[i - 1] - weight[i];
    slope[order - 1] = weight[order - 2];
    tsr_raise_spline_order(order, t, weight);
}

#endif
