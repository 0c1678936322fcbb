/* What a listed pair adds to forces and sums, once it is loaded: one by a thread, or several by the
 * lanes of a SIMD register. */
#ifndef TSR_PERTURBED_KERNELS_TERMS_H
#define TSR_PERTURBED_KERNELS_TERMS_H

#include "perturbed/kernels/list.h"
#include "perturbed/kernels/pair.h"
#include "physics/forces.h"
#include "physics/group_energies.h"
#include "physics/lambda.h"

#define TSR_ARGS_perturbed(ARRAY, VALUE)                                            \
    ARRAY(const tsr_float4, xq)                                                     \
    ARRAY(const tsr_box, box)                                                       \
    ARRAY(const tsr_atom_ends, ends) /* by slot */                                  \
    ARRAY(const tsr_listed_pair, pairs)                                             \
    ARRAY(const tsr_i64, length)                                                    \
    ARRAY(const tsr_float2, lj_table) /* c6, c12 */                                 \
    ARRAY(const tsr_float2, mesh_lj)  /* by type, for tsr_combine_mesh_c6 */        \
    TSR_FORCE_ARGS(ARRAY, VALUE)                                                    \
    TSR_SUM_ARGS(ARRAY, VALUE)                                                      \
    TSR_ENERGY_GROUP_ARGS(ARRAY, VALUE)                                             \
    TSR_LAMBDA_ARGS(ARRAY, VALUE)                                                   \
    VALUE(tsr_perturbed_law, law)                                                   \
    VALUE(int, type_count)                                                          \
    VALUE(int, excluded_count)                                                      \
    VALUE(int, capacity)                                                            \
    VALUE(int, span)        /* pairs of an item */                                  \
    VALUE(int, state_lanes) /* the items that share the foreign states of a span */ \
    VALUE(int, outputs)                                                             \
    VALUE(int, with_slopes)
TSR_DECLARE_ARGS(perturbed)

TSR_INLINE int tsr_span_end(const tsr_perturbed_args *a, int span)
{
    const tsr_i64 length = *a->length;
    const int end = tsr_imin((span + 1) * a->span, a->capacity);
    return length < end ? (int)length : end;
}

/* The Coulomb or the Lennard-Jones part of a pair. */
TSR_INLINE void tsr_report_part(const tsr_perturbed_args *a, tsr_sums sums,
                                const tsr_perturbed_pair *p, tsr_group_term term,
                                tsr_soft_term core, tsr_soft_term smooth)
{
    const tsr_real energy = core.energy + smooth.energy;
    const tsr_energy_groups groups = TSR_ENERGY_GROUPS(a);
    tsr_add_real_sum(sums, p->counted, tsr_divided_term(term), energy);
    TSR_EACH_LANE (lane, tsr_both(p->counted, tsr_truth_splat(groups.count > 1))) {
        const int i = tsr_energy_group_of(groups, tsr_in_lane(p->slot_i, lane));
        const int j = tsr_energy_group_of(groups, tsr_in_lane(p->slot_j, lane));
        tsr_add_sum(sums, tsr_group_sum(groups, i, j, term), tsr_in_lane(energy, lane));
    }
    if (!a->with_slopes) return;

    const tsr_lambdas lambdas = TSR_LAMBDAS(a);
    const bool is_lj = term == TSR_GROUP_LJ;
    const tsr_lambda_component component = is_lj ? TSR_LAMBDA_LJ : TSR_LAMBDA_COULOMB;
    const tsr_truth is_curved =
        tsr_core_is_curved(p, is_lj ? a->law.core.lj_scale : a->law.core.coulomb_scale);
    tsr_add_real_sum(sums, p->counted, tsr_linear_slope_sum(lambdas, component),
                     smooth.slope + tsr_choose(is_curved, 0.0f, core.slope));
    if (tsr_any(is_curved))
        tsr_add_real_sum(sums, tsr_both(p->counted, is_curved),
                         tsr_curved_slope_sum(lambdas, component), core.slope);
}

/* A reaction field has no value for an excluded pair beyond the cut-off. */
TSR_INLINE tsr_truth tsr_is_beyond_field(const tsr_perturbed_law *law, const tsr_perturbed_pair *p)
{
    return tsr_both(tsr_truth_splat(!law->is_ewald),
                    tsr_both(p->r2 >= law->k.cutoff2, tsr_has_charges(p)));
}

typedef struct tsr_pair_parts {
    tsr_soft_term coulomb, lj, smooth_coulomb, smooth_lj;
    tsr_real3 force; /* on i */
} tsr_pair_parts;

TSR_INLINE tsr_pair_parts tsr_evaluate_pair(const tsr_perturbed_args *a, tsr_perturbed_pair *p,
                                            float coulomb_lambda, float lj_lambda)
{
    TSR_EACH_LANE (lane, tsr_both(p->counted, tsr_is_beyond_field(&a->law, p)))
        tsr_raise(a->alarm, TSR_ALARM_FAR_EXCLUSION, tsr_in_lane(p->slot_i, lane));
    /* Only slopes need the charges of an absent state. */
    if (!a->with_slopes && coulomb_lambda == 1.0f) p->a.qq = tsr_real_splat(0.0f);
    if (!a->with_slopes && coulomb_lambda == 0.0f) p->b.qq = tsr_real_splat(0.0f);
    tsr_pair_parts parts;
    parts.coulomb = tsr_core_coulomb(&a->law, p, coulomb_lambda);
    parts.lj = tsr_core_lj(&a->law, p, lj_lambda);
    parts.smooth_coulomb =
        tsr_smooth_coulomb(&a->law, p, coulomb_lambda, a->outputs >= TSR_WITH_ENERGY);
    parts.smooth_lj = tsr_smooth_lj(&a->law, p, lj_lambda);
    parts.force = tsr_scale(parts.coulomb.f_over_r + parts.smooth_coulomb.f_over_r +
                                parts.lj.f_over_r + parts.smooth_lj.f_over_r,
                            p->d);
    return parts;
}

TSR_INLINE void tsr_report_pair(const tsr_perturbed_args *a, tsr_sums sums,
                                const tsr_perturbed_pair *p, const tsr_pair_parts *parts)
{
    if (a->outputs == TSR_FORCES_ONLY) return;
    tsr_add_real_virial(sums, p->counted,
                        tsr_add_outer(tsr_real_zero_tensor(), p->d, parts->force));
    if (a->outputs < TSR_WITH_ENERGY) return;
    tsr_report_part(a, sums, p, TSR_GROUP_COULOMB, parts->coulomb, parts->smooth_coulomb);
    tsr_report_part(a, sums, p, TSR_GROUP_LJ, parts->lj, parts->smooth_lj);
}

/* For the foreign states from first_state on, in steps of state_lanes. */
TSR_INLINE void tsr_add_pair_gaps(const tsr_perturbed_args *a, tsr_sums sums,
                                  const tsr_perturbed_pair *p, float coulomb_lambda,
                                  float lj_lambda, int first_state)
{
    const tsr_lambdas lambdas = TSR_LAMBDAS(a);
    const tsr_truth has_coulomb =
        tsr_both(tsr_has_charges(p), tsr_core_is_curved(p, a->law.core.coulomb_scale));
    const tsr_truth has_lj =
        tsr_both(tsr_has_lj_terms(p), tsr_core_is_curved(p, a->law.core.lj_scale));
    if (!tsr_any(tsr_either(has_coulomb, has_lj))) return;
    const tsr_real zero = tsr_real_splat(0.0f);
    const tsr_real coulomb =
        tsr_any(has_coulomb) ? tsr_core_coulomb(&a->law, p, coulomb_lambda).energy : zero;
    const tsr_real lj = tsr_any(has_lj) ? tsr_core_lj(&a->law, p, lj_lambda).energy : zero;
    TSR_NO_UNROLL
    for (int f = first_state; f < lambdas.foreign_count; f += a->state_lanes) {
        const float to_coulomb = tsr_foreign_lambda(lambdas, f, TSR_LAMBDA_COULOMB);
        const float to_lj = tsr_foreign_lambda(lambdas, f, TSR_LAMBDA_LJ);
        tsr_real gap = zero;
        if (tsr_any(has_coulomb) && to_coulomb != coulomb_lambda)
            gap += tsr_choose(has_coulomb,
                              tsr_core_coulomb(&a->law, p, to_coulomb).energy - coulomb, zero);
        if (tsr_any(has_lj) && to_lj != lj_lambda)
            gap += tsr_choose(has_lj, tsr_core_lj(&a->law, p, to_lj).energy - lj, zero);
        tsr_add_real_sum(sums, p->counted, tsr_gap_sum(lambdas, f), gap);
    }
}

#endif
