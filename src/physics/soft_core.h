/* A pair of atoms between states A and B, whose core softens as a state fades.
 *
 * With V(r, x) the energy in one state when the share x of that state is absent, the pair has
 * (1 - lambda) V_A(r, lambda) + lambda V_B(r, 1 - lambda). Coulomb and Lennard-Jones each have
 * their own lambda. A pair that repels in both states stays hard.
 *
 * Beutler et al., Chem. Phys. Lett. 222, 529 (1994): V is the plain potential at the distance
 * (r^6 + alpha sigma^6 x^power)^(1/6).
 *
 * Gapsys et al., J. Chem. Theory Comput. 8, 2373 (2012): V continues as a parabola inside a radius
 * that grows with x^(1/6). */
#ifndef TSR_PHYSICS_SOFT_CORE_H
#define TSR_PHYSICS_SOFT_CORE_H

#include "physics/pair.h"

/* A state that is absent, or foreign, may have atoms on top of each other. These limits keep its
 * numbers finite and within the range of the sums; no Boltzmann factor can tell. */
#define TSR_LEAST_LJ_DISTANCE2 1e-5f /* nm^2 */
#define TSR_MOST_PAIR_ENERGY 1e20f   /* kJ/mol */

typedef struct tsr_soft_core {
    int is_gapsys;
    int power;                     /* 1 or 2 */
    float coulomb_scale, lj_scale; /* alpha, or Gapsys's factors on the radius; 0 is hard */
    float default_sigma6;          /* nm^6, for a pair that lacks c6 or c12 */
    float least_sigma6;
    float per_coulomb_factor;  /* q_i q_j / qq */
    float most_coulomb_radius; /* nm: of Gapsys's */
} tsr_soft_core;

/* A pair in one state: qq = coulomb_factor q_i q_j, c6 = 6 C6 and c12 = 12 C12. */
typedef struct tsr_pair_state {
    tsr_real qq, c6, c12;
} tsr_pair_state;

/* The Coulomb or the Lennard-Jones part of a pair. The force on i is f_over_r (x_i - x_j). */
typedef struct tsr_soft_term {
    tsr_real energy, f_over_r;
    tsr_real slope; /* of the energy, by lambda; in one state, by x */
} tsr_soft_term;

/* The plain Coulomb potential is qq (1 / r + k_rf r^2 - shift), up to the cut-off. */
typedef struct tsr_coulomb_law {
    float k_rf, shift, cutoff2;
} tsr_coulomb_law;

TSR_INLINE tsr_soft_term tsr_no_soft_term(void)
{
    const tsr_real zero = tsr_real_splat(0.0f);
    const tsr_soft_term none = {zero, zero, zero};
    return none;
}

TSR_INLINE tsr_soft_term tsr_choose_term(tsr_truth truth, tsr_soft_term yes, tsr_soft_term no)
{
    const tsr_soft_term term = {tsr_choose(truth, yes.energy, no.energy),
                                tsr_choose(truth, yes.f_over_r, no.f_over_r),
                                tsr_choose(truth, yes.slope, no.slope)};
    return term;
}

TSR_INLINE tsr_soft_term tsr_term_if(tsr_truth acts, tsr_soft_term term)
{
    return tsr_choose_term(acts, term, tsr_no_soft_term());
}

TSR_INLINE tsr_truth tsr_state_has_lj(tsr_pair_state s)
{
    return tsr_either(s.c6 != 0.0f, s.c12 != 0.0f);
}

TSR_INLINE tsr_truth tsr_is_soft(tsr_pair_state a, tsr_pair_state b)
{
    return tsr_not(tsr_both(a.c12 > 0.0f, b.c12 > 0.0f));
}

TSR_INLINE tsr_real tsr_soft_sigma6(tsr_soft_core core, tsr_pair_state s)
{
    return tsr_choose(tsr_both(s.c6 > 0.0f, s.c12 > 0.0f),
                      tsr_max(0.5f * s.c12 * tsr_reciprocal(s.c6), core.least_sigma6),
                      core.default_sigma6);
}

/* Beutler's distance, squared, with its derivatives by r^2 and by x. */
typedef struct tsr_soft_distance {
    tsr_real r2, by_r2, by_absence;
} tsr_soft_distance;

/* `size` is alpha sigma^6. */
TSR_INLINE tsr_soft_distance tsr_soften(tsr_real r2, tsr_real size, int power, float absence)
{
    tsr_soft_distance soft = {r2, tsr_real_splat(1.0f), tsr_real_splat(0.0f)};
    if (tsr_all(size == 0.0f) || absence < 0.0f) return soft;
    const float share = power == 2 ? absence : 1.0f;
    const tsr_real added = size * share * absence;
    if (tsr_any(added > 0.0f)) soft.r2 = tsr_choose(added > 0.0f, cbrtf(r2 * r2 * r2 + added), r2);
    const tsr_real inv_r2 = tsr_reciprocal(soft.r2), ratio = r2 * inv_r2;
    soft.by_r2 = tsr_choose(size == 0.0f, 1.0f, ratio * ratio);
    soft.by_absence = (float)power * (1.0f / 3) * size * share * inv_r2 * inv_r2;
    return soft;
}

/* From the plain terms at the soft distance. */
TSR_INLINE tsr_soft_term tsr_chain_soft(tsr_soft_distance soft, tsr_real energy, tsr_real f_over_r)
{
    const tsr_real slope =
        tsr_choose(soft.by_absence > 0.0f, -0.5f * f_over_r * soft.by_absence, 0.0f);
    const tsr_soft_term term = {energy, f_over_r * soft.by_r2, slope};
    return term;
}

TSR_INLINE tsr_real tsr_sixth_root(tsr_real x)
{
    return sqrtf(cbrtf(x));
}

/* Adds Gapsys's parabola for a multiple of r^-p, which has the value `at_radius` there. `growth` is
 * the derivative of the radius's logarithm by x. */
TSR_INLINE tsr_soft_term tsr_add_parabola(tsr_soft_term sum, float p, tsr_real at_radius,
                                          tsr_real r, tsr_real radius, tsr_real growth)
{
    const tsr_real inv_radius = tsr_reciprocal(radius), depth = 1.0f - r * inv_radius;
    const tsr_real bend = 0.5f * p * (p + 1.0f) * depth * depth;
    sum.energy += at_radius * (1.0f + p * depth + bend);
    sum.f_over_r += at_radius * p * (1.0f + (p + 1.0f) * depth) * inv_radius * tsr_reciprocal(r);
    sum.slope -= at_radius * (p + 2.0f) * bend * growth;
    return sum;
}

TSR_INLINE tsr_soft_term tsr_coulomb_in_state(tsr_soft_core core, tsr_coulomb_law law,
                                              tsr_pair_state s, tsr_real scale, tsr_real r2,
                                              float absence)
{
    if (tsr_all(s.qq == 0.0f)) return tsr_no_soft_term();
    const tsr_real size = core.is_gapsys || tsr_all(scale == 0.0f)
                              ? tsr_real_splat(0.0f)
                              : scale * tsr_soft_sigma6(core, s);
    const tsr_soft_distance soft = tsr_soften(r2, size, core.power, absence);
    const tsr_truth acts = tsr_both(s.qq != 0.0f, soft.r2 < law.cutoff2);
    if (!tsr_any(acts)) return tsr_no_soft_term();
    const tsr_real inv_r = tsr_rsqrt(soft.r2), field = law.k_rf * soft.r2 - law.shift;
    tsr_soft_term term = tsr_chain_soft(soft, s.qq * (inv_r + field),
                                        s.qq * (inv_r * inv_r * inv_r - 2.0f * law.k_rf));
    if (core.is_gapsys && tsr_any(scale > 0.0f) && absence > 0.0f) {
        const tsr_real wanted = scale * tsr_sixth_root(tsr_real_splat(absence)) *
                                (1.0f + fabsf(s.qq * core.per_coulomb_factor));
        const tsr_real r = r2 * inv_r, radius = tsr_min(wanted, core.most_coulomb_radius);
        const tsr_real growth = tsr_choose(radius < wanted, 0.0f, tsr_reciprocal(6.0f * absence));
        const tsr_soft_term rest = {s.qq * field, -2.0f * s.qq * law.k_rf, tsr_real_splat(0.0f)};
        if (tsr_any(r < radius))
            term = tsr_choose_term(
                r < radius,
                tsr_add_parabola(rest, 1.0f, s.qq * tsr_reciprocal(radius), r, radius, growth),
                term);
    }
    return tsr_term_if(acts, term);
}

/* Inside the radius, a force switch is only its shift. */
TSR_INLINE tsr_soft_term tsr_lj_parabola(tsr_modifier modifier, const tsr_pair_constants *k,
                                         tsr_pair_state s, tsr_real r, tsr_real radius,
                                         float absence)
{
    const tsr_real inv_radius2 = tsr_reciprocal(radius * radius);
    const tsr_real inv_radius6 = inv_radius2 * inv_radius2 * inv_radius2;
    const tsr_real growth = tsr_real_splat(tsr_reciprocal(6.0f * absence));
    tsr_soft_term term = tsr_no_soft_term();
    term.energy = s.c6 * k->dispersion.energy_shift - s.c12 * k->repulsion.energy_shift;
    term = tsr_add_parabola(term, 6.0f, -(1.0f / 6) * s.c6 * inv_radius6, r, radius, growth);
    term = tsr_add_parabola(term, 12.0f, (1.0f / 12) * s.c12 * inv_radius6 * inv_radius6, r, radius,
                            growth);
    if (modifier != TSR_MODIFIER_POTENTIAL_SWITCH) return term;
    const tsr_real t = tsr_max(r - k->lj_switch, 0.0f), inv_r = tsr_reciprocal(r);
    const tsr_lj_terms plain = {term.f_over_r, term.energy},
                       slope = {tsr_real_splat(0.0f), term.slope};
    const tsr_lj_terms switched = tsr_switch_potential(plain, inv_r, t, k->inverse_switch_width);
    term.energy = switched.energy;
    term.f_over_r = switched.f_over_r;
    term.slope = tsr_switch_potential(slope, inv_r, t, k->inverse_switch_width).energy;
    return term;
}

/* It ends where the soft distance reaches k->lj_cutoff2. */
TSR_INLINE tsr_soft_term tsr_lj_in_state(tsr_soft_core core, tsr_modifier modifier,
                                         const tsr_pair_constants *k, tsr_pair_state s,
                                         tsr_real scale, tsr_real r2, float absence)
{
    if (!tsr_any(tsr_state_has_lj(s))) return tsr_no_soft_term();
    const tsr_real sigma6 = tsr_soft_sigma6(core, s);
    tsr_soft_distance soft =
        tsr_soften(r2, core.is_gapsys ? tsr_real_splat(0.0f) : scale * sigma6, core.power, absence);
    const tsr_truth acts = tsr_both(tsr_state_has_lj(s), soft.r2 < k->lj_cutoff2);
    if (!tsr_any(acts)) return tsr_no_soft_term();
    tsr_truth is_inside = tsr_truth_splat(false);
    tsr_soft_term inside = tsr_no_soft_term();
    if (core.is_gapsys && tsr_any(scale > 0.0f) && absence > 0.0f) {
        /* At most where the force of a full pair is most attractive. */
        const tsr_real radius = scale * tsr_sixth_root((26.0f / 7) * sigma6 * absence),
                       r = sqrtf(r2);
        is_inside = r < radius;
        if (tsr_any(is_inside)) inside = tsr_lj_parabola(modifier, k, s, r, radius, absence);
        if (tsr_all(is_inside)) return tsr_term_if(acts, inside);
    }
    tsr_pair_flavour flavour = {0};
    flavour.lj_rule = TSR_LJ_TABLE;
    flavour.lj_modifier = modifier;
    tsr_pair p = {0};
    p.r2 = tsr_max(soft.r2, TSR_LEAST_LJ_DISTANCE2);
    p.inv_r = tsr_rsqrt(p.r2);
    p.keep = tsr_real_splat(1.0f);
    p.lj_a = s.c6;
    p.lj_b = s.c12;
    const tsr_lj_terms lj = tsr_lennard_jones(flavour, k, p, p.inv_r * p.inv_r);
    return tsr_term_if(
        acts, tsr_choose_term(is_inside, inside, tsr_chain_soft(soft, lj.energy, lj.f_over_r)));
}

TSR_INLINE tsr_real tsr_limit_pair_energy(tsr_real energy)
{
    return tsr_max(tsr_min(energy, TSR_MOST_PAIR_ENERGY), -TSR_MOST_PAIR_ENERGY);
}

/* A state of no weight adds nothing, however large its numbers are. */
TSR_INLINE tsr_real tsr_weigh_states(tsr_real a, tsr_real b, float lambda)
{
    const tsr_real zero = tsr_real_splat(0.0f);
    return (lambda == 1.0f ? zero : (1.0f - lambda) * a) + (lambda == 0.0f ? zero : lambda * b);
}

TSR_INLINE tsr_soft_term tsr_mix_states(tsr_soft_term a, tsr_soft_term b, float lambda)
{
    const tsr_real energy_a = tsr_limit_pair_energy(a.energy),
                   energy_b = tsr_limit_pair_energy(b.energy);
    const tsr_real softening =
        tsr_weigh_states(tsr_limit_pair_energy(a.slope), -tsr_limit_pair_energy(b.slope), lambda);
    const tsr_soft_term term = {tsr_weigh_states(energy_a, energy_b, lambda),
                                tsr_weigh_states(a.f_over_r, b.f_over_r, lambda),
                                energy_b - energy_a + softening};
    return term;
}

/* r2 is from tsr_pair_distance2. */
TSR_INLINE tsr_soft_term tsr_soft_coulomb(tsr_soft_core core, tsr_coulomb_law law, tsr_pair_state a,
                                          tsr_pair_state b, tsr_real r2, float lambda)
{
    const tsr_real scale = tsr_choose(tsr_is_soft(a, b), core.coulomb_scale, 0.0f);
    return tsr_mix_states(tsr_coulomb_in_state(core, law, a, scale, r2, lambda),
                          tsr_coulomb_in_state(core, law, b, scale, r2, 1.0f - lambda), lambda);
}

TSR_INLINE tsr_soft_term tsr_soft_lj(tsr_soft_core core, tsr_modifier modifier,
                                     const tsr_pair_constants *k, tsr_pair_state a,
                                     tsr_pair_state b, tsr_real r2, float lambda)
{
    const tsr_real scale = tsr_choose(tsr_is_soft(a, b), core.lj_scale, 0.0f);
    return tsr_mix_states(tsr_lj_in_state(core, modifier, k, a, scale, r2, lambda),
                          tsr_lj_in_state(core, modifier, k, b, scale, r2, 1.0f - lambda), lambda);
}

/* Listed pairs have no cut-off and no modifier. */
#define TSR_NO_CUTOFF2 1e30f

TSR_INLINE tsr_soft_term tsr_soft_listed_coulomb(tsr_soft_core core, tsr_pair_state a,
                                                 tsr_pair_state b, tsr_real r2, float lambda)
{
    const tsr_coulomb_law plain = {0.0f, 0.0f, TSR_NO_CUTOFF2};
    return tsr_soft_coulomb(core, plain, a, b, r2, lambda);
}

TSR_INLINE tsr_soft_term tsr_soft_listed_lj(tsr_soft_core core, tsr_pair_state a, tsr_pair_state b,
                                            tsr_real r2, float lambda)
{
    tsr_pair_constants plain = {0};
    plain.lj_cutoff2 = TSR_NO_CUTOFF2;
    return tsr_soft_lj(core, TSR_MODIFIER_NONE, &plain, a, b, r2, lambda);
}

#endif
