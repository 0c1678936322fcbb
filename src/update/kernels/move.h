/* What the moves of update groups and of networks have in common: the laws for one atom.
 *
 * Every integrator is a leap-frog step with constraints. Brownian dynamics forgets the velocity and
 * has a mass of half its friction times dt. Stochastic dynamics adds friction and noise between two
 * rounds of constraints: Goga et al., J. Chem. Theory Comput. 8, 3637 (2012). */
#ifndef TSR_UPDATE_KERNELS_MOVE_H
#define TSR_UPDATE_KERNELS_MOVE_H

#include "physics/clock.h"
#include "physics/forces.h"
#include "physics/network.h"
#include "update/kernels/control.h"
#include "update/kernels/ramps.h"

/* What a run has. GPU kernels are compiled for it. */
enum {
    TSR_HAS_FRICTION = 1 << 0,
    TSR_IS_BROWNIAN = 1 << 1,
    TSR_HAS_FROZEN_ATOMS = 1 << 2,
    TSR_HAS_RIDERS = 1 << 3,
    TSR_HAS_BYSTANDERS = 1 << 4, /* groups that are a site, or a node of a network */
    TSR_HAS_PERTURBED_LENGTHS = 1 << 5
};

#if defined(TSR_TRAITS) && TSR_TRAITS >= 0
#define TSR_TRAIT(a, trait) ((TSR_TRAITS & (trait)) != 0)
#else
#define TSR_TRAIT(a, trait) (((a)->traits & (trait)) != 0)
#endif

/* Plain steps get a kernel without the code for any duty. */
#ifndef TSR_POSSIBLE_DUTIES
#define TSR_POSSIBLE_DUTIES (~0)
#endif

#ifndef TSR_WITH_HALF_KICK
#define TSR_WITH_HALF_KICK 1
#endif

/* In nm. No sound simulation comes near it, and no pair list survives it. */
#define TSR_LONGEST_MOVE 2.0f

#define TSR_ARGS_move(ARRAY, VALUE)                                                \
    TSR_FORCE_ARGS(ARRAY, VALUE)                                                   \
    TSR_SUM_ARGS(ARRAY, VALUE)                                                     \
    ARRAY(const tsr_placed_group, placed)                                          \
    ARRAY(const tsr_group_kind, kinds)                                             \
    ARRAY(tsr_float4, xq)                                                          \
    ARRAY(tsr_vec3, v)                                                             \
    ARRAY(const tsr_box, box)                                                      \
    ARRAY(tsr_clock, clock)                                                        \
    ARRAY(const tsr_control, control)                                              \
    ARRAY(const tsr_bath, baths)                                                   \
    ARRAY(const float, decays)   /* by bath: what friction leaves of a velocity */ \
    ARRAY(const tsr_vec3, noise) /* by slot: for a mass of 1 */                    \
    VALUE(int, traits)                                                             \
    VALUE(int, duties)                                                             \
    VALUE(float, kick_time) /* dt, or half of it */                                \
    VALUE(float, dt)                                                               \
    VALUE(float, inverse_dt)                                                       \
    TSR_NETWORK_ARGS(ARRAY, VALUE)                                                 \
    ARRAY(const int, atom_of_node)                                                 \
    ARRAY(const int, kind_of_node)                                                 \
    ARRAY(const int, slot_of_atom)                                                 \
    TSR_RAMP_ARGS(ARRAY, VALUE)
TSR_DECLARE_ARGS(move)

/* The force of a constraint is this times mass times correction. In half a kick, it has half the
 * time. */
TSR_INLINE float tsr_force_per_fix(const tsr_move_args *a)
{
    return ((a->duties & TSR_DUTY_HALF_KICK) ? 2.0f : 1.0f) * a->inverse_dt * a->inverse_dt;
}

TSR_INLINE bool tsr_wants_constraint_slope(const tsr_move_args *a, int duties)
{
    return TSR_TRAIT(a, TSR_HAS_PERTURBED_LENGTHS) && (duties & TSR_DUTY_PRESSURE) &&
           a->constraint_slope_sum > 0;
}

/* Each of these is for atom i of a group of that kind. */

TSR_INLINE tsr_real3 tsr_mobile(const tsr_move_args *a, TSR_GLOBAL const tsr_group_kind *kind,
                                int i, tsr_real3 v)
{
    return TSR_TRAIT(a, TSR_HAS_FROZEN_ATOMS) ? tsr_mobile_part(kind->frozen[i], v) : v;
}

/* The velocity after friction and noise. */
TSR_INLINE tsr_real3 tsr_stirred(const tsr_move_args *a, TSR_GLOBAL const tsr_group_kind *kind,
                                 int i, tsr_real3 v, tsr_real3 noise)
{
    return tsr_mobile(
        a, kind, i,
        tsr_add_scaled(tsr_scale(a->decays[kind->bath[i]], v), tsr_rsqrt(kind->mass[i]), noise));
}

/* The velocity after coupling and the force's kick. */
TSR_INLINE tsr_real3 tsr_kicked(const tsr_move_args *a, int duties,
                                TSR_GLOBAL const tsr_group_kind *kind, int i, tsr_real3 v,
                                tsr_real3 force)
{
    const tsr_real3 kick = tsr_scale(a->kick_time * kind->shape.inverse_mass[i], force);
    return tsr_mobile(a, kind, i,
                      tsr_coupled_velocity(a->control, a->baths + kind->bath[i], duties, v, kick));
}

#endif
