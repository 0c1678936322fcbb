/* The random kicks of stochastic and Brownian dynamics. They are drawn beside the forces, so that
 * the move need not wait for them. An item is a slot. */
#ifndef TSR_UPDATE_KERNELS_NOISE_H
#define TSR_UPDATE_KERNELS_NOISE_H

#include "physics/clock.h"
#include "update/kernels/control.h"

/* A normal number is one of this many quantiles, as in GROMACS. */
enum { TSR_QUANTILE_BITS = 14, TSR_QUANTILES = 1 << TSR_QUANTILE_BITS };

#define TSR_ARGS_draw_noise(ARRAY, VALUE)                                              \
    ARRAY(const int, atom_of_slot)                                                     \
    ARRAY(const tsr_u8, bath_of_atom)                                                  \
    ARRAY(const tsr_bath, baths)                                                       \
    ARRAY(const float,                                                                 \
          variances) /* by bath: of the noise for a mass of 1, over the temperature */ \
    ARRAY(const float, quantiles)                                                      \
    ARRAY(const tsr_clock, clock)                                                      \
    ARRAY(tsr_vec3, noise)                                                             \
    VALUE(tsr_i64, seed)
TSR_DECLARE_ARGS(draw_noise)

TSR_INLINE tsr_u64 tsr_noise_bits(tsr_i64 seed, tsr_i64 step, int atom)
{
    const tsr_random_words key = {(tsr_u64)seed, TSR_RANDOM_LANGEVIN};
    const tsr_random_words counter = {(tsr_u64)step, (tsr_u64)atom};
    return tsr_threefry(key, counter).first;
}

TSR_INLINE tsr_vec3 tsr_noise_of_bits(const tsr_draw_noise_args *a, int bath, tsr_u64 bits)
{
    const tsr_vec3 normals = tsr_vec(a->quantiles[bits % TSR_QUANTILES],
                                     a->quantiles[(bits >> TSR_QUANTILE_BITS) % TSR_QUANTILES],
                                     a->quantiles[(bits >> 2 * TSR_QUANTILE_BITS) % TSR_QUANTILES]);
    return tsr_scale(sqrtf(a->variances[bath] * (float)a->baths[bath].temperature), normals);
}

TSR_ITEM_KERNEL(draw_noise)
{
    const int atom = a->atom_of_slot[item.index];
    if (atom < 0) return;
    const int bath = a->bath_of_atom[atom];
    a->noise[item.index] =
        tsr_noise_of_bits(a, bath, tsr_noise_bits(a->seed, a->clock->step, atom));
}

#endif
