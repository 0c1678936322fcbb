/* The geometry of a chain of atoms, in terms of its links: link n runs from atom n to atom n + 1.
 *
 * A listed interaction is a function of its links alone. Its gradient with respect to link n is
 * that link's tension, which pulls atom n along it and atom n + 1 against it.
 *
 * Every guard here lets a NaN through, so that it reaches the alarm. */
#ifndef TSR_PHYSICS_CHAIN_H
#define TSR_PHYSICS_CHAIN_H

#include "physics/constants.h"
#include "physics/real.h"

/* Added to a square, it is lost in rounding unless the square is zero. */
#define TSR_TINY_SQUARE 1e-30f

/* An end atom this close to a dihedral's axis (nm^2) feels no torque: the force would be unbounded,
 * and its direction rounding noise. */
#define TSR_LEAST_LEVER_SQUARED 1.2e-7f

/* atan2 to 2 units in the last place, and 0 at the origin. It has no branch and calls nothing. The
 * polynomial is a minimax fit of atan(t) / t on [0, 1], good to 2e-8. */
TSR_INLINE tsr_real tsr_polar_angle(tsr_real x, tsr_real y)
{
    const tsr_real ax = fabsf(x), ay = fabsf(y);
    const tsr_truth steep = ay > ax;
    const tsr_real t =
        tsr_choose(steep, ax, ay) * tsr_reciprocal(tsr_choose(steep, ay, ax) + TSR_TINY_SQUARE);
    const tsr_real t2 = t * t, t4 = t2 * t2;
    const tsr_real low =
        -0.333331527f + 0.199937728f * t2 + t4 * (-0.142110551f + 0.106660039f * t2);
    const tsr_real high =
        -0.0755221241f + 0.0432118364f * t2 + t4 * (-0.0163679116f + 0.00292068779f * t2);
    const tsr_real octant = t + t * t2 * (low + t4 * t4 * high);
    const tsr_real quadrant = tsr_choose(steep, (float)(TSR_PI / 2) - octant, octant);
    const tsr_real size = tsr_choose(x < 0.0f, (float)TSR_PI - quadrant, quadrant);
    return tsr_choose(y < 0.0f, -size, size);
}

/* The angle by which link v turns away from link u: pi minus the bond angle. Taking its sine from
 * the cross product keeps it accurate near 0 and pi. On a straight line the gradients are zero. */
typedef struct tsr_bend {
    tsr_real cos, sin;
    tsr_real3 by_u, by_v; /* gradients of the angle */
} tsr_bend;

TSR_INLINE tsr_bend tsr_measure_bend(tsr_real3 u, tsr_real3 v)
{
    const tsr_real3 normal = tsr_cross(u, v);
    const tsr_real u2 = tsr_norm2(u), v2 = tsr_norm2(v), normal2 = tsr_norm2(normal);
    const tsr_real per_uv = tsr_rsqrt(u2 * v2 + TSR_TINY_SQUARE);
    const tsr_real per_normal = tsr_rsqrt(normal2 + TSR_TINY_SQUARE);
    tsr_bend bend;
    bend.cos = tsr_dot(u, v) * per_uv;
    bend.sin = normal2 * per_normal * per_uv;
    bend.by_u = tsr_scale(v2 * per_uv * per_uv * per_normal, tsr_cross(u, normal));
    bend.by_v = tsr_scale(u2 * per_uv * per_uv * per_normal, tsr_cross(normal, v));
    return bend;
}

/* The dihedral angle of links u, v and w (IUPAC: cis is 0), with gradients that are regular at 0
 * and pi: Blondel and Karplus, J. Comput. Chem. 17, 1132 (1996). Where three atoms lie on a line,
 * the angle counts as 0 and the gradients are zero. */
typedef struct tsr_twist {
    tsr_real cos, sin;
    tsr_real3 by_u, by_v, by_w;
} tsr_twist;

TSR_INLINE tsr_twist tsr_measure_twist(tsr_real3 u, tsr_real3 v, tsr_real3 w)
{
    const tsr_real3 m = tsr_cross(u, v), n = tsr_cross(v, w);
    const tsr_real m2 = tsr_norm2(m), n2 = tsr_norm2(n), v2 = tsr_norm2(v);
    const tsr_real per_v = tsr_rsqrt(v2 + TSR_TINY_SQUARE), length = v2 * per_v;
    const tsr_truth undefined = m2 * n2 < TSR_TINY_SQUARE;
    const tsr_real per_mn = tsr_choose(undefined, 0.0f, tsr_rsqrt(m2 * n2));
    const tsr_truth no_lever = tsr_choose(m2 < n2, m2, n2) < TSR_LEAST_LEVER_SQUARED * v2;
    const tsr_real scale = tsr_choose(no_lever, 0.0f, length * per_mn * per_mn);
    tsr_twist twist;
    twist.cos = tsr_choose(undefined, 1.0f, tsr_dot(m, n) * per_mn);
    twist.sin = length * tsr_dot(u, n) * per_mn;
    twist.by_u = tsr_scale(scale * n2, m);
    twist.by_w = tsr_scale(scale * m2, n);
    twist.by_v = tsr_add_scaled(tsr_scale(-tsr_dot(u, v) * per_v * per_v, twist.by_u),
                                -tsr_dot(w, v) * per_v * per_v, twist.by_w);
    return twist;
}

#endif
