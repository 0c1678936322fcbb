/* The potentials of perturbed chains, with their derivatives by lambda: see perturbed_item.h. */
#ifndef TSR_BONDED_KERNELS_SPRINGS_H
#define TSR_BONDED_KERNELS_SPRINGS_H

#include "bonded/kernels/perturbed_item.h"
#include "physics/listed_rare.h"

/* A vector for each link of a chain. */
typedef struct tsr_by_link {
    tsr_vec3 of[TSR_PERTURBED_LINKS];
} tsr_by_link;

TSR_INLINE tsr_by_link tsr_zero_by_link(void)
{
    const tsr_vec3 zero = tsr_vec(0.0f, 0.0f, 0.0f);
    const tsr_by_link zeros = {{zero, zero, zero}};
    return zeros;
}

typedef struct tsr_coordinate {
    float value;
    tsr_by_link gradient;
} tsr_coordinate;

TSR_INLINE tsr_coordinate tsr_angle_coordinate(int kind, const tsr_by_link *links)
{
    const bool of_ends = kind == TSR_ANGLE_OF_END_LINKS, to_z = kind == TSR_ANGLE_TO_Z;
    const tsr_vec3 other = to_z ? tsr_vec(0.0f, 0.0f, 1.0f) : of_ends ? links->of[2] : links->of[1];
    const tsr_bend bend = tsr_measure_bend(links->of[0], other);
    const bool is_cosine = kind == TSR_COSINE_OF_BEND;
    const float by_bend = is_cosine ? -bend.sin : 1.0f;
    tsr_coordinate q = {is_cosine ? bend.cos : tsr_polar_angle(bend.cos, bend.sin),
                        tsr_zero_by_link()};
    q.gradient.of[0] = tsr_scale(by_bend, bend.by_u);
    if (of_ends) q.gradient.of[2] = bend.by_v;
    if (!of_ends && !to_z) q.gradient.of[1] = tsr_scale(by_bend, bend.by_v);
    return q;
}

TSR_INLINE tsr_coordinate tsr_measure_coordinate(int kind, const tsr_by_link *links)
{
    tsr_coordinate q = {0.0f, tsr_zero_by_link()};
    if (kind == TSR_LENGTH) {
        q.value = tsr_link_length(links->of[0]);
        q.gradient.of[0] = tsr_scale(tsr_reciprocal(q.value), links->of[0]);
    } else if (kind == TSR_SQUARED_LENGTH) {
        q.value = tsr_norm2(links->of[0]);
        q.gradient.of[0] = tsr_scale(2.0f, links->of[0]);
    } else if (kind == TSR_TWIST) {
        const tsr_twist twist = tsr_measure_twist(links->of[0], links->of[1], links->of[2]);
        const tsr_by_link gradient = {{twist.by_u, twist.by_v, twist.by_w}};
        q.value = tsr_polar_angle(twist.cos, twist.sin);
        q.gradient = gradient;
    } else if (kind != TSR_NO_COORDINATE) {
        q = tsr_angle_coordinate(kind, links);
    }
    return q;
}

/* `bounds` is low, up1 and up2. */
TSR_INLINE tsr_response tsr_profile_at(int profile, float u, tsr_vec3 bounds)
{
    if (profile == TSR_HARMONIC_PROFILE) return tsr_harmonic(u, 1.0f);
    if (profile == TSR_MORSE_PROFILE) return tsr_morse(u, 1.0f, 1.0f);
    if (profile == TSR_BOUNDED_PROFILE) return tsr_bounded_distance(u, tsr_xyzw(bounds, 1.0f));
    tsr_response v = tsr_harmonic(2.0f * sinf(0.5f * u), 1.0f); /* exact near the minimum too */
    v.slope *= cosf(0.5f * u);
    return v;
}

/* What a bounded profile gains if its bounds move by `changes`. */
TSR_INLINE float tsr_gain_by_bounds(float u, float slope, tsr_vec3 bounds, tsr_vec3 changes)
{
    if (u < bounds.x) return -slope * changes.x;
    const float linear_part = u > bounds.y && u > bounds.z ? u - bounds.z : 0.0f;
    return linear_part * (changes.z - changes.y) - slope * changes.y;
}

/* A potential at one lambda. */
typedef struct tsr_morphed {
    float energy, by_lambda;
    tsr_by_link tensions;
} tsr_morphed;

TSR_INLINE tsr_morphed tsr_spring_at(TSR_GLOBAL const tsr_perturbed_item *item,
                                     const tsr_by_link *links, float lambda)
{
    const tsr_float4 p = tsr_row_at(item, 0, lambda), change = item->changes[0];
    const tsr_vec3 bounds = tsr_xyz(tsr_row_at(item, 1, lambda));
    const tsr_coordinate q = tsr_measure_coordinate(item->coordinate, links);
    float offset = q.value - p.x;
    if (item->coordinate == TSR_TWIST)
        offset -= (float)(2 * TSR_PI) * tsr_round(offset * (float)(0.5 / TSR_PI));
    const float u = p.y * offset;
    const tsr_response v = tsr_profile_at(item->profile, u, bounds);
    float gain = v.slope * (change.y * offset - p.y * change.x);
    if (item->profile == TSR_BOUNDED_PROFILE)
        gain += tsr_gain_by_bounds(u, v.slope, bounds, tsr_xyz(item->changes[1]));

    tsr_morphed spring = {p.z * v.energy, change.z * v.energy + p.z * gain, q.gradient};
    TSR_UNROLL
    for (int n = 0; n < TSR_PERTURBED_LINKS; n++)
        spring.tensions.of[n] = tsr_scale(p.z * p.y * v.slope, q.gradient.of[n]);
    return spring;
}

/* A change of the weight acts as if the middle atom moved along the line from end to end. */
TSR_INLINE tsr_morphed tsr_linear_angle_at(TSR_GLOBAL const tsr_perturbed_item *item,
                                           const tsr_by_link *links, float lambda)
{
    const tsr_float4 p = tsr_row_at(item, 0, lambda), change = item->changes[0];
    const tsr_corner v = tsr_linear_corner(links->of[0], links->of[1], 1.0f, p.x);
    const float by_weight = tsr_dot(tsr_sub(v.by_u, v.by_v), tsr_add(links->of[0], links->of[1]));
    tsr_morphed angle = {p.z * v.energy, change.z * v.energy + p.z * change.x * by_weight,
                         tsr_zero_by_link()};
    angle.tensions.of[0] = tsr_scale(p.z, v.by_u);
    angle.tensions.of[1] = tsr_scale(p.z, v.by_v);
    return angle;
}

#endif
