/* The common potentials of listed interactions, as in the GROMACS reference manual, "Bonded
 * interactions". In nm, radians and kJ/mol; physics/chain.h defines bends and twists. */
#ifndef TSR_PHYSICS_LISTED_H
#define TSR_PHYSICS_LISTED_H

#include "physics/chain.h"

/* A potential, and its derivative with respect to its one coordinate. */
typedef struct tsr_response {
    tsr_real energy, slope;
} tsr_response;

TSR_INLINE tsr_response tsr_harmonic(tsr_real offset, tsr_real k)
{
    const tsr_response v = {0.5f * k * offset * offset, k * offset};
    return v;
}

/* Never 0. */
TSR_INLINE tsr_real tsr_link_length(tsr_real3 link)
{
    return sqrtf(tsr_norm2(link) + TSR_TINY_SQUARE);
}

/* The slope of each kind of spring is divided by its length, so that the tension is slope * link.
 */
TSR_INLINE tsr_response tsr_spring(tsr_real3 link, tsr_real rest_length, tsr_real k)
{
    const tsr_real length = tsr_link_length(link);
    tsr_response v = tsr_harmonic(length - rest_length, k);
    v.slope *= tsr_reciprocal(length);
    return v;
}

/* k/4 (r^2 - rest_square)^2 */
TSR_INLINE tsr_response tsr_g96_spring(tsr_real3 link, tsr_real rest_square, tsr_real k)
{
    tsr_response v = tsr_harmonic(tsr_norm2(link) - rest_square, k);
    v.energy *= 0.5f;
    return v;
}

/* k/2 (cos - rest_cos)^2 / sin^2, of a bend or a twist: Bulacu et al., J. Chem. Theory Comput. 9,
 * 3282 (2013). The poles are cut off where the cosine has long stopped resolving the angle. */
TSR_INLINE tsr_response tsr_restricted_angle(tsr_real cosine, tsr_real sine, tsr_real rest_cos,
                                             tsr_real k)
{
    const float least_sin = 1e-4f;
    const tsr_truth cut_off = fabsf(sine) < least_sin;
    const tsr_real per_sin = tsr_reciprocal(tsr_choose(cut_off, least_sin, sine));
    tsr_response v = tsr_harmonic((cosine - rest_cos) * per_sin, k);
    v.slope *= tsr_choose(cut_off, -sine * per_sin, (rest_cos * cosine - 1.0f) * per_sin * per_sin);
    return v;
}

/* A potential of two links u and v, with its gradients. */
typedef struct tsr_corner {
    tsr_real energy;
    tsr_real3 by_u, by_v;
} tsr_corner;

TSR_INLINE tsr_response tsr_harmonic_bend(tsr_bend bend, tsr_real rest_bend, tsr_real k)
{
    return tsr_harmonic(tsr_polar_angle(bend.cos, bend.sin) - rest_bend, k);
}

/* From a potential of their bend. */
TSR_INLINE tsr_corner tsr_bend_corner(tsr_bend bend, tsr_response r)
{
    const tsr_corner corner = {r.energy, tsr_scale(r.slope, bend.by_u),
                               tsr_scale(r.slope, bend.by_v)};
    return corner;
}

/* Adds the spring of Urey and Bradley, between the corner's ends. */
TSR_INLINE tsr_corner tsr_brace_corner(tsr_corner corner, tsr_real3 u, tsr_real3 v,
                                       tsr_real rest_length, tsr_real k)
{
    const tsr_real3 span = tsr_add(u, v);
    const tsr_response spring = tsr_spring(span, rest_length, k);
    corner.energy += spring.energy;
    corner.by_u = tsr_add_scaled(corner.by_u, spring.slope, span);
    corner.by_v = tsr_add_scaled(corner.by_v, spring.slope, span);
    return corner;
}

/* Harmonic in the cosine of the bend, which needs neither the angle nor its sine. */
TSR_INLINE tsr_corner tsr_g96_corner(tsr_real3 u, tsr_real3 v, tsr_real rest_cos, tsr_real k)
{
    const tsr_real u2 = tsr_norm2(u), v2 = tsr_norm2(v),
                   per_uv = tsr_rsqrt(u2 * v2 + TSR_TINY_SQUARE);
    const tsr_real cosine = tsr_dot(u, v) * per_uv;
    const tsr_response r = tsr_harmonic(cosine - rest_cos, k);
    const tsr_real across = r.slope * per_uv, along = -across * cosine * per_uv;
    const tsr_corner corner = {r.energy, tsr_add_scaled(tsr_scale(across, v), along * v2, u),
                               tsr_add_scaled(tsr_scale(across, u), along * u2, v)};
    return corner;
}

/* Measured from the rest angle directly, so it lies within +-pi. */
TSR_INLINE tsr_real tsr_twist_offset(tsr_twist twist, tsr_real rest_cos, tsr_real rest_sin)
{
    return tsr_polar_angle(twist.cos * rest_cos + twist.sin * rest_sin,
                           twist.sin * rest_cos - twist.cos * rest_sin);
}

/* The sum of a_n cos(n phi) + b_n sin(n phi), from n = 1, as far as it has got. Periodic and
 * Ryckaert-Bellemans dihedrals both take this form. */
typedef struct tsr_twist_series {
    tsr_response sum;
    tsr_real even_cos, even_sin; /* of the last multiple of phi */
    float n;                     /* the next */
} tsr_twist_series;

TSR_INLINE tsr_twist_series tsr_start_twist_series(void)
{
    const tsr_real zero = tsr_real_splat(0.0f);
    const tsr_twist_series series = {{zero, zero}, tsr_real_splat(1.0f), zero, 1.0f};
    return series;
}

/* A row holds a and b for an odd n and for the next. */
TSR_INLINE void tsr_add_twist_row(tsr_twist_series *s, tsr_twist twist, tsr_real4 row)
{
    const tsr_real odd_cos = s->even_cos * twist.cos - s->even_sin * twist.sin;
    const tsr_real odd_sin = s->even_sin * twist.cos + s->even_cos * twist.sin;
    s->even_cos = odd_cos * twist.cos - odd_sin * twist.sin;
    s->even_sin = odd_sin * twist.cos + odd_cos * twist.sin;
    s->sum.energy += row.x * odd_cos + row.y * odd_sin + row.z * s->even_cos + row.w * s->even_sin;
    s->sum.slope += s->n * (row.y * odd_cos - row.x * odd_sin) +
                    (s->n + 1.0f) * (row.w * s->even_cos - row.z * s->even_sin);
    s->n += 2.0f;
}

/* Plain Lennard-Jones and Coulomb, with no shift or cut-off. qq includes every constant factor. */
typedef struct tsr_pair_response {
    tsr_real lj, coulomb;
    tsr_real slope; /* divided by the distance */
} tsr_pair_response;

TSR_INLINE tsr_pair_response tsr_listed_pair(tsr_real3 link, tsr_real c6, tsr_real c12, tsr_real qq)
{
    const tsr_real per_r = tsr_rsqrt(tsr_norm2(link));
    const tsr_real per_r2 = per_r * per_r, per_r6 = per_r2 * per_r2 * per_r2;
    const tsr_real repulsion = c12 * per_r6 * per_r6, dispersion = c6 * per_r6;
    tsr_pair_response v;
    v.lj = repulsion - dispersion;
    v.coulomb = qq * per_r;
    v.slope = (6.0f * dispersion - 12.0f * repulsion - v.coulomb) * per_r2;
    return v;
}

#endif
