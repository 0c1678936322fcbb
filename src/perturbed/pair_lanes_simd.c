/* Perturbed pairs in batches, one in each lane. The list has no fixed order, so it matters that no
 * lane's result depends on the others: see physics/lanes.h. */
#include "physics/lanes.h"

#include "perturbed/kernels/terms.h"
#include "perturbed/lanes.h"

typedef struct lane_ends {
    tsr_real charge_a, charge_b;
    tsr_ints type_a, type_b;
} lane_ends;

TSR_INLINE lane_ends load_ends(const tsr_perturbed_args *a, tsr_ints slots)
{
    tsr_floats words[4];
    tsr_simd_gather(a->ends, &(tsr_indices){slots}, sizeof *a->ends, 4, words);
    return (lane_ends){words[0], words[1], (tsr_ints)words[2], (tsr_ints)words[3]};
}

TSR_INLINE lane_ends splat_ends(tsr_atom_ends ends)
{
    const tsr_ints zero = {0};
    return (lane_ends){tsr_real_splat(ends.charge_a), tsr_real_splat(ends.charge_b),
                       zero + ends.type_a, zero + ends.type_b};
}

/* Most batches have. */
TSR_INLINE bool has_one_i(const tsr_perturbed_pair *p)
{
    return tsr_all(p->slot_i == p->slot_i[0]);
}

/* A lane that is not counted gets no interaction, so that it asks for no work. */
TSR_INLINE tsr_pair_state state_of_pairs(const tsr_perturbed_args *a, tsr_truth counted,
                                         tsr_real charges, tsr_ints type_i, tsr_ints type_j)
{
    const tsr_indices entries = {type_i * a->type_count + type_j};
    tsr_floats lj[4];
    tsr_simd_gather(a->lj_table, &entries, sizeof *a->lj_table, 2, lj);
    return (tsr_pair_state){tsr_choose(counted, a->law.k.coulomb_factor * charges, 0.0f),
                            tsr_choose(counted, lj[0], 0.0f), tsr_choose(counted, lj[1], 0.0f)};
}

static tsr_real mesh_c6_of_pairs(const tsr_perturbed_args *a, tsr_ints type_i, tsr_ints type_j)
{
    tsr_floats i[4], j[4];
    tsr_simd_gather(a->mesh_lj, &(tsr_indices){type_i}, sizeof *a->mesh_lj, 2, i);
    tsr_simd_gather(a->mesh_lj, &(tsr_indices){type_j}, sizeof *a->mesh_lj, 2, j);
    return tsr_combine_mesh_c6((tsr_lj_mesh)a->law.lj_mesh, i[0], i[1], j[0], j[1]);
}

/* As tsr_image_vector. */
TSR_INLINE tsr_real3 image_vectors(const tsr_box *box, tsr_ints entry_i, tsr_ints entry_j)
{
    const tsr_ints images =
        (entry_i & (TSR_SHIFT_COUNT - 1)) + TSR_SHIFT_COUNT * (entry_j & (TSR_SHIFT_COUNT - 1));
    tsr_real n[3];
    TSR_UNROLL
    for (int axis = 0; axis < 3; axis++)
        n[axis] = __builtin_convertvector(TSR_IMAGE_COUNT(images, axis), tsr_floats);
    return (tsr_real3)TSR_LATTICE_VECTOR(*box, n[0], n[1], n[2]);
}

static __attribute__((noinline)) tsr_real3 shortest_images(const tsr_box *box, tsr_real3 d)
{
    for (unsigned lane = 0; lane < TSR_LANES; lane++)
        tsr_set_lane(&d, lane, tsr_shortest_image(*box, tsr_vec_in_lane(d, lane)));
    return d;
}

/* Sets the slots and the geometry of up to `count` pairs, and counts those in range. */
TSR_INLINE void measure_pairs(const tsr_perturbed_args *a, const tsr_listed_pair *pairs, int count,
                              bool is_excluded, tsr_perturbed_pair *p)
{
    const tsr_ints lanes = tsr_lane_numbers.all;
    const tsr_truth is_listed = lanes < count;
    tsr_floats entries[4];
    if (count >= TSR_LANES)
        tsr_simd_gather(pairs, &tsr_lane_numbers, sizeof *pairs, 2, entries);
    else
        tsr_simd_gather(pairs, &(tsr_indices){lanes & is_listed}, sizeof *pairs, 2, entries);
    p->slot_i = (tsr_ints)((tsr_uints)entries[0] >> TSR_SHIFT_BITS);
    p->slot_j = (tsr_ints)((tsr_uints)entries[1] >> TSR_SHIFT_BITS);
    p->is_excluded = is_excluded;
    const tsr_real3 x_i = has_one_i(p)
                              ? tsr_real3_splat(tsr_xyz(a->xq[p->slot_i[0]]))
                              : tsr_real_xyz(tsr_gather_float4(a->xq, &(tsr_indices){p->slot_i}));
    const tsr_real3 d =
        tsr_sub(x_i, tsr_real_xyz(tsr_gather_float4(a->xq, &(tsr_indices){p->slot_j})));
    p->d = is_excluded
               ? shortest_images(a->box, d)
               : tsr_sub(d, image_vectors(a->box, (tsr_ints)entries[0], (tsr_ints)entries[1]));
    p->r2 = tsr_pair_distance2(p->d.x, p->d.y, p->d.z);
    p->counted = is_excluded ? is_listed : tsr_both(is_listed, p->r2 < a->law.k.cutoff2);
}

/* The rest of tsr_load_perturbed_pair. */
TSR_INLINE void load_states(const tsr_perturbed_args *a, tsr_perturbed_pair *p)
{
    const lane_ends i = has_one_i(p) ? splat_ends(a->ends[p->slot_i[0]]) : load_ends(a, p->slot_i),
                    j = load_ends(a, p->slot_j);
    p->a = state_of_pairs(a, p->counted, i.charge_a * j.charge_a, i.type_a, j.type_a);
    p->b = state_of_pairs(a, p->counted, i.charge_b * j.charge_b, i.type_b, j.type_b);
    p->mesh_c6_a = p->mesh_c6_b = tsr_real_splat(0.0f);
    if (a->law.lj_mesh == TSR_NO_LJ_MESH) return;
    p->mesh_c6_a = mesh_c6_of_pairs(a, i.type_a, j.type_a);
    p->mesh_c6_b = mesh_c6_of_pairs(a, i.type_b, j.type_b);
}

TSR_INLINE void enter_fixed(tsr_ledger ledger, tsr_ints slots, tsr_ints x, tsr_ints y, tsr_ints z)
{
    const tsr_indices index = {slots};
    tsr_simd_accumulate(ledger.narrow, &index, sizeof *ledger.narrow, x, y, z);
    TSR_UNROLL
    for (int lane = 0; lane < TSR_LANES; lane++) tsr_mark_slot(ledger, (int)index.of[lane]);
}

/* As tsr_add_pair_force. */
TSR_INLINE void enter_forces(tsr_ledger ledger, tsr_forces forces, const tsr_perturbed_pair *p,
                             tsr_real3 f)
{
    const tsr_real size = tsr_norm1(f);
    const tsr_truth acts = tsr_both(p->counted, size != 0.0f);
    if (!tsr_any(acts)) return;
    const tsr_truth is_narrow = tsr_both(acts, size < forces.narrow_limit);
    const tsr_ints x = tsr_round_lanes(f.x * TSR_FORCE_SCALE) & is_narrow,
                   y = tsr_round_lanes(f.y * TSR_FORCE_SCALE) & is_narrow,
                   z = tsr_round_lanes(f.z * TSR_FORCE_SCALE) & is_narrow;
    enter_fixed(ledger, p->slot_j, -x, -y, -z);
    if (has_one_i(p))
        tsr_enter_fixed(ledger, p->slot_i[0], tsr_simd_sum_ints(x), tsr_simd_sum_ints(y),
                        tsr_simd_sum_ints(z));
    else
        enter_fixed(ledger, p->slot_i, x, y, z);
    TSR_EACH_LANE (lane, tsr_both(acts, tsr_not(is_narrow))) {
        const tsr_vec3 wide = tsr_vec_in_lane(f, lane);
        tsr_add_wide_force(forces, p->slot_i[lane], wide);
        tsr_add_wide_force(forces, p->slot_j[lane], tsr_scale(-1.0f, wide));
    }
}

static __attribute__((noinline)) void add_gaps(const tsr_perturbed_args *a, tsr_sums sums,
                                               tsr_perturbed_pair p, float coulomb_lambda,
                                               float lj_lambda)
{
    tsr_add_pair_gaps(a, sums, &p, coulomb_lambda, lj_lambda, 0);
}

static void run_pairs(const tsr_perturbed_args *a, const tsr_listed_pair *pairs, int count,
                      bool is_excluded, int worker, tsr_ledger ledger)
{
    const tsr_forces forces = TSR_FORCES(a);
    const tsr_sums sums = TSR_SUMS(a, worker);
    const tsr_lambdas lambdas = TSR_LAMBDAS(a);
    const float coulomb_lambda = tsr_lambda(lambdas, TSR_LAMBDA_COULOMB);
    const float lj_lambda = tsr_lambda(lambdas, TSR_LAMBDA_LJ);
    for (int first = 0; first < count; first += TSR_LANES) {
        tsr_perturbed_pair p;
        measure_pairs(a, pairs + first, count - first, is_excluded, &p);
        load_states(a, &p);
        const tsr_pair_parts parts = tsr_evaluate_pair(a, &p, coulomb_lambda, lj_lambda);
        enter_forces(ledger, forces, &p, parts.force);
        tsr_report_pair(a, sums, &p, &parts);
        if (a->with_slopes && a->foreign_count > 0) add_gaps(a, sums, p, coulomb_lambda, lj_lambda);
    }
}

/* The pairs in range. Those whose j-atom is likely to need no soft core, such as a water's
 * hydrogen, are kept apart, so that their batches skip it. That is a matter of speed alone. */
typedef struct sieved_pairs {
    int soft_count, bare_count;
    tsr_listed_pair soft[TSR_LANE_SPAN], bare[TSR_LANE_SPAN];
} sieved_pairs;

static void sieve(const tsr_perturbed_args *a, const tsr_listed_pair *pairs, int count,
                  sieved_pairs *out)
{
    int soft_count = 0, bare_count = 0;
    for (int first = 0; first < count; first += TSR_LANES) {
        tsr_perturbed_pair p;
        measure_pairs(a, pairs + first, count - first, false, &p);
        const tsr_ints types = (tsr_ints)tsr_simd_gather_word(
            &a->ends->type_a, &(tsr_indices){p.slot_j}, sizeof *a->ends);
        const tsr_truth repels =
            tsr_simd_gather_word(&a->lj_table->y, &(tsr_indices){types * (a->type_count + 1)},
                                 sizeof *a->lj_table) != 0.0f;
        const unsigned soft = tsr_simd_true_lanes(tsr_both(p.counted, repels));
        const unsigned bare = tsr_simd_true_lanes(p.counted) & ~soft;
        for (int lane = 0; lane < tsr_imin(TSR_LANES, count - first); lane++) {
            out->soft[soft_count] = out->bare[bare_count] = pairs[first + lane];
            soft_count += (int)(soft >> lane & 1);
            bare_count += (int)(bare >> lane & 1);
        }
    }
    out->soft_count = soft_count;
    out->bare_count = bare_count;
}

void TSR_SIMD_NAME(tsr_perturbed_span)(const void *args, int unit, int worker, tsr_ledger ledger)
{
    const tsr_perturbed_args *a = args;
    const int first = unit * a->span, end = tsr_span_end(a, unit);
    if (first >= end) return;
    const int after_excluded = tsr_imax(first, tsr_imin(a->excluded_count, end));
    run_pairs(a, a->pairs + first, after_excluded - first, true, worker, ledger);
    sieved_pairs near;
    sieve(a, a->pairs + after_excluded, end - after_excluded, &near);
    run_pairs(a, near.soft, near.soft_count, false, worker, ledger);
    run_pairs(a, near.bare, near.bare_count, false, worker, ledger);
}
