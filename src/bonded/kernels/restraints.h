/* The items that restrain a position or a mean distance. */
#ifndef TSR_BONDED_KERNELS_RESTRAINTS_H
#define TSR_BONDED_KERNELS_RESTRAINTS_H

#include "bonded/kernels/item.h"
#include "physics/listed_rare.h"

TSR_INLINE tsr_listed_totals tsr_position_restraint_item(const tsr_listed *it)
{
    const tsr_box box = *it->args->box;
    const tsr_float4 weights = it->record[0], offset = it->record[1], fractions = it->record[2];
    const tsr_vec3 anchor = tsr_anchor(box, offset, fractions);
    const tsr_vec3 stretch = tsr_listed_between(it, anchor, tsr_xyz(it->patch->xq[it->places[0]]));
    const tsr_vec3 weighted = tsr_multiply(tsr_xyz(weights), stretch);
    tsr_response v = {0.5f * tsr_dot(weighted, stretch), 1.0f};
    if (tsr_listed_is(it, TSR_TERM_FLAT_BOTTOMED_RESTRAINT))
        v = tsr_flat_bottomed_spring(weighted, offset.w, weights.w);
    const tsr_vec3 force = tsr_scale(-v.slope, weighted);
    tsr_listed_force(it, it->places[0], force);
    const tsr_listed_totals totals = {v.energy, tsr_anchored_virial(box, offset, stretch, force)};
    return totals;
}

typedef struct tsr_restrained_pair {
    int from, to; /* slots */
    tsr_vec3 link;
    float per_r, per_r6;
} tsr_restrained_pair;

TSR_INLINE tsr_restrained_pair tsr_find_restrained_pair(const tsr_listed *it, int index)
{
    const float least_square = 1e-11f; /* nm^2: lost in rounding, but keeps r^-6 finite */
    const tsr_float4 atoms = it->record[2 + index];
    tsr_restrained_pair pair;
    pair.from = it->args->slot_of_atom[tsr_float_bits(atoms.x)];
    pair.to = it->args->slot_of_atom[tsr_float_bits(atoms.y)];
    pair.link =
        tsr_listed_between(it, tsr_xyz(it->args->xq[pair.from]), tsr_xyz(it->args->xq[pair.to]));
    pair.per_r = tsr_rsqrt(tsr_norm2(pair.link) + least_square);
    const float per_r3 = pair.per_r * pair.per_r * pair.per_r;
    pair.per_r6 = per_r3 * per_r3;
    return pair;
}

/* It acts on R = (the sum of r^-6)^(-1/6) over any number of pairs, so its atoms are in no patch.
 * With equal weights the pairs share the force evenly, which is then no gradient. */
TSR_INLINE tsr_listed_totals tsr_distance_restraint_item(const tsr_listed *it)
{
    const tsr_float4 bounds = it->record[0];
    const int count = (int)it->record[1].x;
    const bool equal_weights = it->record[1].y != 0.0f;
    float sum = 0.0f;
    TSR_NO_UNROLL
    for (int n = 0; n < count; n++) sum += tsr_find_restrained_pair(it, n).per_r6;
    const float distance = tsr_rsqrt(cbrtf(sum)), excess = tsr_excess(distance, bounds.x, bounds.y);
    const tsr_response v = tsr_bounded_distance(distance, bounds);
    tsr_listed_totals totals = {v.energy, tsr_zero_tensor()};
    if (excess == 0.0f) return totals;

    const float share = bounds.w * fminf(excess / (float)count, bounds.z - bounds.y);
    TSR_NO_UNROLL
    for (int n = 0; n < count; n++) {
        const tsr_restrained_pair pair = tsr_find_restrained_pair(it, n);
        const float slope =
            equal_weights ? share : v.slope * (pair.per_r6 / sum) * distance * pair.per_r;
        const tsr_vec3 tension = tsr_scale(slope * pair.per_r, pair.link);
        tsr_add_force(it->forces, pair.from, tension);
        const tsr_vec3 opposite = tsr_scale(-1.0f, tension);
        tsr_add_force(it->forces, pair.to, opposite);
        totals.r_outer_f = tsr_add_outer(totals.r_outer_f, pair.link, opposite);
    }
    if (it->args->outputs == TSR_WITH_ENERGY)
        tsr_add_sum(it->sums, TSR_SUM_VIOLATION, fabsf(excess));
    return totals;
}

#endif
