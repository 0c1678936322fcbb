/* One perturbed pair: its soft core, and the smooth parts of physics/pair.h. Those stay at the true
 * distance, as they do on the mesh, and so are linear in lambda. */
#ifndef TSR_PERTURBED_KERNELS_PAIR_H
#define TSR_PERTURBED_KERNELS_PAIR_H

#include "physics/soft_core.h"

typedef struct tsr_perturbed_law {
    tsr_pair_constants k; /* under LJ-PME without lj_cutoff2: the true distance decides there */
    tsr_soft_core core;
    tsr_coulomb_law coulomb;
    int lj_modifier, lj_mesh;
    int is_ewald;
    float lj_range2;
    float beta; /* 0 for the prolate split, whose smooth part is 1 / r beyond the cut-off */
    float lj_beta2;
} tsr_perturbed_law;

typedef struct tsr_perturbed_pair {
    tsr_whole slot_i, slot_j;
    tsr_truth counted; /* not a lane that is out of range, or only fills up a register */
    bool is_excluded;
    tsr_real3 d; /* from j to i */
    tsr_real r2;
    tsr_pair_state a, b;
    tsr_real mesh_c6_a, mesh_c6_b; /* with LJ-PME */
} tsr_perturbed_pair;

TSR_INLINE tsr_truth tsr_has_charges(const tsr_perturbed_pair *p)
{
    return tsr_either(p->a.qq != 0.0f, p->b.qq != 0.0f);
}

TSR_INLINE tsr_truth tsr_has_lj_terms(const tsr_perturbed_pair *p)
{
    return tsr_either(tsr_state_has_lj(p->a), tsr_state_has_lj(p->b));
}

/* A potential of strength `a` in one state and `b` in the other. An atom's pair with itself counts
 * half. */
TSR_INLINE tsr_soft_term tsr_linear_term(const tsr_perturbed_pair *p, tsr_real a, tsr_real b,
                                         tsr_real energy, tsr_real f_over_r, float lambda)
{
    const tsr_real strength = tsr_weigh_states(a, b, lambda);
    energy = tsr_choose(p->slot_i == p->slot_j, 0.5f * energy, energy);
    const tsr_soft_term term = {strength * energy, strength * f_over_r, (b - a) * energy};
    return term;
}

/* Only an excluded pair gets beyond the cut-off, where the polynomials end. */
TSR_INLINE tsr_soft_term tsr_smooth_coulomb(const tsr_perturbed_law *law,
                                            const tsr_perturbed_pair *p, float lambda,
                                            bool with_energy)
{
    if (!(law->is_ewald || p->is_excluded) || !tsr_any(tsr_has_charges(p)))
        return tsr_no_soft_term();
    const tsr_truth is_near = p->r2 < law->k.cutoff2;
    tsr_real energy = tsr_real_splat(0.0f), f_over_r = energy;
    if (tsr_any(is_near)) {
        const tsr_real u = p->r2 - law->k.centre2;
        f_over_r = tsr_polynomial(law->k.smooth_force, TSR_MAX_DEGREE, u);
        if (with_energy) energy = tsr_polynomial(law->k.smooth_energy, TSR_MAX_DEGREE, u);
    }
    if (tsr_any(tsr_both(p->counted, tsr_not(is_near)))) {
        const float two_over_root_pi = 1.1283791671f;
        const tsr_real inv_r = tsr_rsqrt(p->r2), x = law->beta * p->r2 * inv_r;
        energy = tsr_choose(is_near, energy, law->beta > 0.0f ? erff(x) * inv_r : inv_r);
        f_over_r =
            tsr_choose(is_near, f_over_r,
                       (energy - two_over_root_pi * law->beta * expf(-x * x)) * inv_r * inv_r);
    }
    return tsr_linear_term(p, p->a.qq, p->b.qq, -energy, -f_over_r, lambda);
}

/* See physics/lj_ewald.h. */
TSR_INLINE tsr_soft_term tsr_smooth_lj(const tsr_perturbed_law *law, const tsr_perturbed_pair *p,
                                       float lambda)
{
    const tsr_truth is_near = p->r2 < law->lj_range2;
    if (law->lj_mesh == TSR_NO_LJ_MESH || !(tsr_any(is_near) || p->is_excluded))
        return tsr_no_soft_term();
    tsr_real energy = tsr_real_splat(0.0f), f_over_r = energy;
    if (tsr_any(is_near)) {
        const tsr_real u = p->r2 - law->k.mesh_centre2;
        f_over_r = tsr_polynomial(law->k.mesh_force, TSR_MAX_DEGREE, u);
        energy = tsr_polynomial(law->k.mesh_energy, TSR_MAX_DEGREE, u);
        if (!p->is_excluded) energy -= law->k.mesh_shift;
    }
    if (p->is_excluded && !tsr_all(is_near)) {
        const tsr_real x2 = law->lj_beta2 * p->r2, gaussian = expf(-x2) * (1.0f / 6);
        const tsr_real inv_r2 = tsr_reciprocal(p->r2), inv_r6 = inv_r2 * inv_r2 * inv_r2;
        energy = tsr_choose(is_near, energy,
                            (1.0f / 6 - gaussian * (1.0f + x2 + 0.5f * x2 * x2)) * inv_r6);
        f_over_r = tsr_choose(is_near, f_over_r,
                              (6.0f * energy - gaussian * x2 * x2 * x2 * inv_r6) * inv_r2);
    }
    return tsr_term_if(tsr_either(is_near, tsr_truth_splat(p->is_excluded)),
                       tsr_linear_term(p, p->mesh_c6_a, p->mesh_c6_b, energy, f_over_r, lambda));
}

TSR_INLINE tsr_soft_term tsr_core_coulomb(const tsr_perturbed_law *law, const tsr_perturbed_pair *p,
                                          float lambda)
{
    if (p->is_excluded || !tsr_any(tsr_has_charges(p))) return tsr_no_soft_term();
    return tsr_soft_coulomb(law->core, law->coulomb, p->a, p->b, p->r2, lambda);
}

TSR_INLINE tsr_soft_term tsr_core_lj(const tsr_perturbed_law *law, const tsr_perturbed_pair *p,
                                     float lambda)
{
    const tsr_truth acts = tsr_both(tsr_has_lj_terms(p), p->r2 < law->lj_range2);
    if (p->is_excluded || !tsr_any(acts)) return tsr_no_soft_term();
    return tsr_term_if(acts, tsr_soft_lj(law->core, (tsr_modifier)law->lj_modifier, &law->k, p->a,
                                         p->b, p->r2, lambda));
}

/* Whether a core whose soft-core scale is this is other than linear in lambda. */
TSR_INLINE tsr_truth tsr_core_is_curved(const tsr_perturbed_pair *p, float scale)
{
    return tsr_both(tsr_truth_splat(scale != 0.0f && !p->is_excluded), tsr_is_soft(p->a, p->b));
}

#endif
