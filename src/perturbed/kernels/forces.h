/* The forces and energies of the listed perturbed pairs.
 *
 * Every pair is rounded to fixed point by itself, so neither the order of the list nor the number
 * of pairs that an item takes changes a bit. */
#ifndef TSR_PERTURBED_KERNELS_FORCES_H
#define TSR_PERTURBED_KERNELS_FORCES_H

#include "perturbed/kernels/terms.h"

TSR_INLINE tsr_pair_state tsr_state_of_pair(const tsr_perturbed_args *a, float charges, int type_i,
                                            int type_j)
{
    const tsr_float2 lj = a->lj_table[(size_t)type_i * (size_t)a->type_count + (size_t)type_j];
    const tsr_pair_state state = {a->law.k.coulomb_factor * charges, lj.x, lj.y};
    return state;
}

TSR_INLINE float tsr_mesh_c6_of_pair(const tsr_perturbed_args *a, int type_i, int type_j)
{
    if (a->law.lj_mesh == TSR_NO_LJ_MESH) return 0.0f;
    const tsr_float2 i = a->mesh_lj[type_i], j = a->mesh_lj[type_j];
    return tsr_combine_mesh_c6((tsr_lj_mesh)a->law.lj_mesh, i.x, i.y, j.x, j.y);
}

/* False if the pair is out of range. */
TSR_INLINE bool tsr_load_perturbed_pair(const tsr_perturbed_args *a, int n, tsr_perturbed_pair *p)
{
    const tsr_listed_pair listed = a->pairs[n];
    p->slot_i = tsr_entry_slot(listed.i);
    p->slot_j = tsr_entry_slot(listed.j);
    p->counted = true;
    p->is_excluded = n < a->excluded_count;
    const tsr_atom_ends i = a->ends[p->slot_i], j = a->ends[p->slot_j];
    const tsr_vec3 d = tsr_sub(tsr_xyz(a->xq[p->slot_i]), tsr_xyz(a->xq[p->slot_j]));
    p->d = p->is_excluded ? tsr_shortest_image(*a->box, d)
                          : tsr_sub(d, tsr_image_vector(*a->box, listed));
    p->r2 = tsr_pair_distance2(p->d.x, p->d.y, p->d.z);
    if (!(p->r2 < a->law.k.cutoff2 || p->is_excluded)) return false;
    p->a = tsr_state_of_pair(a, i.charge_a * j.charge_a, i.type_a, j.type_a);
    p->b = tsr_state_of_pair(a, i.charge_b * j.charge_b, i.type_b, j.type_b);
    p->mesh_c6_a = tsr_mesh_c6_of_pair(a, i.type_a, j.type_a);
    p->mesh_c6_b = tsr_mesh_c6_of_pair(a, i.type_b, j.type_b);
    return true;
}

/* The fixed-point force on the i-atom of a run, which is added when the run ends. */
typedef struct tsr_run_force {
    int slot;
    tsr_u32 x, y, z;
} tsr_run_force;

TSR_INLINE void tsr_end_run(tsr_forces forces, tsr_run_force *run)
{
    if ((run->x | run->y | run->z) == 0) return;
    tsr_crowded_add(forces.narrow, run->slot, (int)run->x);
    tsr_crowded_add(forces.narrow, forces.stride + run->slot, (int)run->y);
    tsr_crowded_add(forces.narrow, 2 * forces.stride + run->slot, (int)run->z);
    run->x = run->y = run->z = 0;
}

TSR_INLINE void tsr_add_pair_force(tsr_forces forces, const tsr_perturbed_pair *p, tsr_vec3 f,
                                   tsr_run_force *run)
{
    if (tsr_norm1(f) == 0.0f) return;
    tsr_add_force(forces, p->slot_j, tsr_scale(-1.0f, f));
    if (!(tsr_norm1(f) < forces.narrow_limit)) {
        tsr_add_wide_force(forces, p->slot_i, f);
        return;
    }
    if (run->slot != p->slot_i) tsr_end_run(forces, run);
    run->slot = p->slot_i;
    run->x += (tsr_u32)tsr_force_to_fixed(f.x);
    run->y += (tsr_u32)tsr_force_to_fixed(f.y);
    run->z += (tsr_u32)tsr_force_to_fixed(f.z);
}

/* An item is a span of the list. */
TSR_ITEM_KERNEL_OF(perturbed_forces, perturbed)
{
    const tsr_forces forces = TSR_FORCES(a);
    const tsr_sums sums = TSR_SUMS(a, item.worker);
    const tsr_lambdas lambdas = TSR_LAMBDAS(a);
    const float coulomb_lambda = tsr_lambda(lambdas, TSR_LAMBDA_COULOMB);
    const float lj_lambda = tsr_lambda(lambdas, TSR_LAMBDA_LJ);
    const int end = tsr_span_end(a, item.index);
    tsr_run_force run = {0, 0, 0, 0};
    TSR_NO_UNROLL
    for (int n = item.index * a->span; n < end; n++) {
        tsr_perturbed_pair p;
        if (!tsr_load_perturbed_pair(a, n, &p)) continue;
        const tsr_pair_parts parts = tsr_evaluate_pair(a, &p, coulomb_lambda, lj_lambda);
        tsr_add_pair_force(forces, &p, parts.force, &run);
        tsr_report_pair(a, sums, &p, &parts);
    }
    tsr_end_run(forces, &run);
}

/* An item is a span of the list, for one lane of the foreign states. Neighbouring items have the
 * same states, and so add to the same sums. */
TSR_ITEM_KERNEL_OF(perturbed_gaps, perturbed)
{
    const tsr_sums sums = TSR_SUMS(a, item.worker);
    const tsr_lambdas lambdas = TSR_LAMBDAS(a);
    const float coulomb_lambda = tsr_lambda(lambdas, TSR_LAMBDA_COULOMB);
    const float lj_lambda = tsr_lambda(lambdas, TSR_LAMBDA_LJ);
    const int spans = tsr_divide_up(a->capacity, a->span), span = item.index % spans;
    const int end = tsr_span_end(a, span);
    TSR_NO_UNROLL
    for (int n = tsr_imax(span * a->span, a->excluded_count); n < end; n++) {
        tsr_perturbed_pair p;
        if (!tsr_load_perturbed_pair(a, n, &p)) continue;
        tsr_add_pair_gaps(a, sums, &p, coulomb_lambda, lj_lambda, item.index / spans);
    }
}

#endif
