/* The potentials of listed interactions that few systems have many of, for scalars only. See
 * physics/listed.h. */
#ifndef TSR_PHYSICS_LISTED_RARE_H
#define TSR_PHYSICS_LISTED_RARE_H

#include "physics/listed.h"

/* How far the value lies below `low` (negative) or above `high`. */
TSR_INLINE float tsr_excess(float value, float low, float high)
{
    return value < low ? value - low : value <= high ? 0.0f : value - high;
}

/* c0 + c.x t + ... + c.w t^4 */
TSR_INLINE tsr_response tsr_quartic(float c0, tsr_float4 c, float t)
{
    const tsr_response v = {c0 + t * (c.x + t * (c.y + t * (c.z + t * c.w))),
                            c.x + t * (2.0f * c.y + t * (3.0f * c.z + 4.0f * t * c.w))};
    return v;
}

/* depth (1 - exp(-beta stretch))^2 */
TSR_INLINE tsr_response tsr_morse(float stretch, float depth, float beta)
{
    const float decay = expf(-beta * stretch);
    tsr_response v = tsr_harmonic(1.0f - decay, 2.0f * depth);
    v.slope *= beta * decay;
    return v;
}

/* The cubic bond: k stretch^2 (1 + cubic stretch), with no half. */
TSR_INLINE tsr_response tsr_anharmonic(float stretch, float k, float cubic)
{
    const tsr_response v = {k * stretch * stretch * (1.0f + cubic * stretch),
                            k * stretch * (2.0f + 3.0f * cubic * stretch)};
    return v;
}

/* With p = (low, up1, up2, k): flat from low to up1, harmonic outside, and linear beyond up2. */
TSR_INLINE tsr_response tsr_bounded_distance(float r, tsr_float4 p)
{
    const float excess = tsr_excess(r, p.x, p.y);
    const float harmonic_part = excess > 0.0f && r > p.z ? p.z - p.y : excess;
    const tsr_response v = {p.w * harmonic_part * (excess - 0.5f * harmonic_part),
                            p.w * harmonic_part};
    return v;
}

/* -k/2 limit^2 ln(1 - r^2 / limit^2). It has no value beyond the limit, where a spring too stiff
 * for the force sums takes over: that ends a run with the atom's name, and pulls a minimiser back.
 */
TSR_INLINE tsr_response tsr_fene_spring(tsr_vec3 link, float limit, float k)
{
    const float r2 = tsr_norm2(link), fraction = r2 / (limit * limit), overstretched = 1e16f;
    const tsr_response wall = {0.5f * overstretched * r2, overstretched};
    if (fraction >= 1.0f) return wall;
    const tsr_response v = {-0.5f * k * limit * limit * log1pf(-fraction), k / (1.0f - fraction)};
    return v;
}

/* Harmonic beyond the radius, or within it if it is negative. The very centre is free, as in
 * GROMACS, where an atom that starts at its reference would have no direction to go. */
TSR_INLINE tsr_response tsr_flat_bottomed_spring(tsr_vec3 link, float radius, float k)
{
    const float length = tsr_link_length(link), beyond = length - fabsf(radius);
    const bool is_free =
        tsr_norm2(link) == 0.0f || (radius < 0.0f ? beyond >= 0.0f : beyond <= 0.0f);
    tsr_response v = tsr_harmonic(is_free ? 0.0f : beyond, k);
    v.slope *= tsr_reciprocal(length);
    return v;
}

/* Harmonic in the distance of the middle atom from a weighted mean of the ends. */
TSR_INLINE tsr_corner tsr_linear_corner(tsr_vec3 u, tsr_vec3 v, float k, float first_weight)
{
    const float last_weight = 1.0f - first_weight;
    const tsr_vec3 gap = tsr_add_scaled(tsr_scale(last_weight, v), -first_weight, u);
    const tsr_corner corner = {0.5f * k * tsr_norm2(gap), tsr_scale(-k * first_weight, gap),
                               tsr_scale(k * last_weight, gap)};
    return corner;
}

/* p.z (|u| - p.x) (|v| - p.y) */
TSR_INLINE tsr_corner tsr_bond_bond_corner(tsr_vec3 u, tsr_vec3 v, tsr_float4 p)
{
    const float ru = tsr_link_length(u), rv = tsr_link_length(v), du = ru - p.x, dv = rv - p.y;
    const tsr_corner corner = {p.z * du * dv, tsr_scale(p.z * dv * tsr_reciprocal(ru), u),
                               tsr_scale(p.z * du * tsr_reciprocal(rv), v)};
    return corner;
}

/* p.w (|u + v| - p.z) (|u| - p.x + |v| - p.y) */
TSR_INLINE tsr_corner tsr_bond_angle_corner(tsr_vec3 u, tsr_vec3 v, tsr_float4 p)
{
    const tsr_vec3 span = tsr_add(u, v);
    const float ru = tsr_link_length(u), rv = tsr_link_length(v), across = tsr_link_length(span);
    const float stretch = (ru - p.x) + (rv - p.y), by_stretch = p.w * (across - p.z);
    const tsr_vec3 by_span = tsr_scale(p.w * stretch * tsr_reciprocal(across), span);
    const tsr_corner corner = {by_stretch * stretch,
                               tsr_add_scaled(by_span, by_stretch * tsr_reciprocal(ru), u),
                               tsr_add_scaled(by_span, by_stretch * tsr_reciprocal(rv), v)};
    return corner;
}

/* k (1 - cos(n (bend - rest))), with p = (cos rest, sin rest, k, n). */
TSR_INLINE tsr_corner tsr_periodic_corner(tsr_vec3 u, tsr_vec3 v, tsr_float4 p)
{
    const tsr_bend bend = tsr_measure_bend(u, v);
    const float step_cos = bend.cos * p.x + bend.sin * p.y,
                step_sin = bend.sin * p.x - bend.cos * p.y;
    float cosine = 1.0f, sine = 0.0f;
    TSR_NO_UNROLL
    for (int n = 0; n < (int)p.w; n++) {
        const float turned = cosine * step_cos - sine * step_sin;
        sine = sine * step_cos + cosine * step_sin;
        cosine = turned;
    }
    const float versine = cosine > 0.0f ? sine * sine / (1.0f + cosine) : 1.0f - cosine;
    const float slope = p.z * p.w * sine;
    const tsr_corner corner = {p.z * versine, tsr_scale(slope, bend.by_u),
                               tsr_scale(slope, bend.by_v)};
    return corner;
}

/* The cubed sines of both bends, times a quartic in the twist's cosine.
 * Returns the energy. */
TSR_INLINE float tsr_bending_torsion(const tsr_vec3 links[3], float c0, tsr_float4 c,
                                     tsr_vec3 tensions[3])
{
    const tsr_bend first = tsr_measure_bend(links[0], links[1]),
                   last = tsr_measure_bend(links[1], links[2]);
    const tsr_twist twist = tsr_measure_twist(links[0], links[1], links[2]);
    const tsr_response series = tsr_quartic(c0, c, twist.cos);
    const float sines = first.sin * last.sin, cubed = sines * sines * sines;
    const float by_sines = 3.0f * sines * sines * series.energy,
                by_twist = -cubed * series.slope * twist.sin;
    const float by_first = by_sines * first.cos * last.sin,
                by_last = by_sines * first.sin * last.cos;
    tensions[0] = tsr_add_scaled(tsr_scale(by_twist, twist.by_u), by_first, first.by_u);
    tensions[1] = tsr_add_scaled(tsr_scale(by_twist, twist.by_v), by_first, first.by_v);
    tensions[1] = tsr_add_scaled(tensions[1], by_last, last.by_u);
    tensions[2] = tsr_add_scaled(tsr_scale(by_twist, twist.by_w), by_last, last.by_v);
    return cubed * series.energy;
}

/* The cubic with coefficients c, from the constant up. */
TSR_INLINE tsr_response tsr_cubic(tsr_float4 c, float t)
{
    const tsr_response v = {c.x + t * (c.y + t * (c.z + t * c.w)),
                            c.y + t * (2.0f * c.z + 3.0f * t * c.w)};
    return v;
}

/* Where a twist falls among `size` cells that run from -pi to pi. */
typedef struct tsr_cmap_place {
    int cell;
    float fraction;
} tsr_cmap_place;

TSR_INLINE tsr_cmap_place tsr_cmap_locate(tsr_twist twist, int size)
{
    const float turns = tsr_polar_angle(twist.cos, twist.sin) * (float)(0.5 / TSR_PI) + 0.5f;
    const float position = turns * (float)size;
    tsr_cmap_place place;
    place.cell = position > 0.0f ? tsr_imin((int)position, size - 1) : 0;
    place.fraction = position - (float)place.cell;
    return place;
}

typedef struct tsr_cmap_response {
    float energy, phi_slope, psi_slope;
} tsr_cmap_response;

/* A correction map: MacKerell, Feig and Brooks, J. Comput. Chem. 25, 1400 (2004). `cells` is
 * [size][size][4]: for each cell and each power of phi's fraction, a cubic in psi's. */
TSR_INLINE tsr_cmap_response tsr_cmap(tsr_twist phi, tsr_twist psi,
                                      TSR_GLOBAL const tsr_float4 *cells, int size)
{
    const tsr_cmap_place s = tsr_cmap_locate(phi, size), t = tsr_cmap_locate(psi, size);
    const int first = 4 * (s.cell * size + t.cell);
    const tsr_response c0 = tsr_cubic(cells[first], t.fraction);
    const tsr_response c1 = tsr_cubic(cells[first + 1], t.fraction);
    const tsr_response c2 = tsr_cubic(cells[first + 2], t.fraction);
    const tsr_response c3 = tsr_cubic(cells[first + 3], t.fraction);
    const tsr_response along_phi =
        tsr_cubic(tsr_make_float4(c0.energy, c1.energy, c2.energy, c3.energy), s.fraction);
    const tsr_response along_psi =
        tsr_cubic(tsr_make_float4(c0.slope, c1.slope, c2.slope, c3.slope), s.fraction);
    const float cells_per_radian = (float)size * (float)(0.5 / TSR_PI);
    const tsr_cmap_response v = {along_phi.energy, cells_per_radian * along_phi.slope,
                                 cells_per_radian * along_psi.energy};
    return v;
}

#endif
