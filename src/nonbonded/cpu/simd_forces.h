/* The SIMD pair kernel, for vectors of any width. Each instruction set includes it once.
 *
 * An i-atom is the same in all lanes, and the list keeps j-atoms with Lennard-Jones together, so
 * that term is computed only where both atoms have it: for a fifth of the pairs around a protein.
 */
#ifndef TSR_NONBONDED_CPU_SIMD_FORCES_H
#define TSR_NONBONDED_CPU_SIMD_FORCES_H

/* A batch is a long chain of dependent operations, too long for the processor to overlap enough of
 * them. These passes of GCC interleave the batches of an unrolled loop. */
#if !defined(__clang__)
#pragma GCC optimize("schedule-insns", "sched-pressure")
#endif

#include "nonbonded/cpu/simd_piece.h"

enum { INTERLEAVED_BATCHES = 3 }; /* more, or any with Lennard-Jones, run out of registers */

/* What the pairs of one i-atom add up to. */
typedef struct atom_result {
    tsr_vec3 f;
    float coulomb, lj;
} atom_result;

typedef struct i_atom {
    vectors x, f;
    tsr_floats charge; /* times the Coulomb factor */
    tsr_floats lj_a, lj_b;
    const tsr_float2 *lj_row;
    tsr_u32 bit; /* in exclusion masks */
    tsr_floats coulomb, lj;
} i_atom;

/* What a loop over batches computes. Constant at compile time. */
typedef struct loop_kind {
    tsr_pair_flavour flavour;
    bool with_energy, with_lj, with_exclusions;
} loop_kind;

TSR_INLINE void run_batch(loop_kind kind, const tsr_pair_constants *k, i_atom *i, piece *p, int b)
{
    batch *j = &p->batches[b];
    const vectors r = {i->x.x - j->x.x, i->x.y - j->x.y, i->x.z - j->x.z};
    tsr_pair pair = {.r2 = r.x * r.x + r.y * r.y + r.z * r.z,
                     .keep = tsr_splat(1.0f),
                     .qq = i->charge * j->charge};
    pair.inv_r = tsr_simd_rsqrt(pair.r2);
    if (kind.with_exclusions) {
        const tsr_uints kept = (tsr_uints)((p->exclusions[b].mask & i->bit) == 0);
        pair.inv_r = (tsr_floats)((tsr_uints)pair.inv_r & kept);
        pair.keep = (tsr_floats)((tsr_uints)pair.keep & kept);
    }
    if (kind.with_lj && kind.flavour.lj_rule == TSR_LJ_TABLE)
        tsr_simd_load_pairs(i->lj_row, p->lj[b].table_offset.lane, &pair.lj_a, &pair.lj_b);
    else if (kind.with_lj)
        tsr_combine_lj(kind.flavour.lj_rule, i->lj_a, i->lj_b, p->lj[b].a, p->lj[b].b, &pair);

    const tsr_pair_terms terms = tsr_interact(kind.flavour, k, pair, kind.with_lj);
    const tsr_floats weight = kind.with_exclusions ? p->exclusions[b].weight : tsr_splat(1.0f);
    const tsr_floats f_over_r = tsr_real_if_below(pair.r2, k->cutoff2, weight * terms.f_over_r);
    const vectors f = {f_over_r * r.x, f_over_r * r.y, f_over_r * r.z};
    i->f = (vectors){i->f.x + f.x, i->f.y + f.y, i->f.z + f.z};
    j->f = (vectors){j->f.x - f.x, j->f.y - f.y, j->f.z - f.z};
    if (kind.with_energy) {
        i->coulomb += tsr_real_if_below(pair.r2, k->cutoff2, weight * terms.coulomb);
        if (kind.with_lj) i->lj += tsr_real_if_below(pair.r2, k->cutoff2, weight * terms.lj);
    }
}

TSR_INLINE void run_batches(loop_kind kind, const tsr_pair_constants *k, i_atom *i, piece *p,
                            int begin, int end)
{
    const bool is_bare = !kind.with_lj && !kind.with_exclusions && !kind.with_energy;
    int b = begin;
    for (; is_bare && b + INTERLEAVED_BATCHES <= end; b += INTERLEAVED_BATCHES) {
        TSR_UNROLL
        for (int n = 0; n < INTERLEAVED_BATCHES; n++) run_batch(kind, k, i, p, b + n);
    }
    for (; b < end; b++) run_batch(kind, k, i, p, b);
}

TSR_INLINE atom_result run_atom(tsr_pair_flavour flavour, bool with_energy,
                                const tsr_pair_context *restrict context, int slot,
                                piece *restrict p)
{
    const tsr_pair_constants *k = &context->constants;
    const tsr_float4 xq = context->atoms->xq[slot];
    const tsr_float2 lj = context->lj[slot];
    i_atom i = {.x = {tsr_splat(xq.x), tsr_splat(xq.y), tsr_splat(xq.z)},
                .charge = tsr_splat(k->coulomb_factor * xq.w),
                .lj_a = tsr_splat(lj.x),
                .lj_b = tsr_splat(lj.y),
                .bit = 1U << (slot % TSR_CLUSTER_SIZE)};
    if (flavour.lj_rule == TSR_LJ_TABLE) i.lj_row = context->lj_table + tsr_float_bits(lj.x);

    loop_kind kind = {flavour, with_energy, .with_exclusions = true};
    int done = p->excluding_end;
    if (tsr_has_lj(lj)) {
        kind.with_lj = true;
        run_batches(kind, k, &i, p, 0, done);
        kind.with_exclusions = false;
        run_batches(kind, k, &i, p, done, p->lj_end);
        done = p->lj_end;
    } else {
        run_batches(kind, k, &i, p, 0, done);
    }
    kind.with_lj = kind.with_exclusions = false;
    run_batches(kind, k, &i, p, done, p->end);

    atom_result result = {.f = {tsr_simd_sum(i.f.x), tsr_simd_sum(i.f.y), tsr_simd_sum(i.f.z)}};
    if (with_energy) {
        result.coulomb = tsr_simd_sum(i.coulomb);
        result.lj = tsr_simd_sum(i.lj);
    }
    return result;
}

/* The instances. A polynomial is padded with zeros to the next degree that is listed: 0 is for a
 * reaction field, 7 for the prolate split and 12 for the default ewald-rtol. Every instance tests
 * the Lennard-Jones cut-off. Those with energies, which few steps need, read the Lennard-Jones
 * flavour at run time. */
#define EACH_MODIFIER(X, degree, rule) \
    X(degree, rule, SHIFT) X(degree, rule, FORCE_SWITCH) X(degree, rule, POTENTIAL_SWITCH)
#define EACH_RULE(X, degree)            \
    EACH_MODIFIER(X, degree, GEOMETRIC) \
    EACH_MODIFIER(X, degree, LORENTZ_BERTHELOT) EACH_MODIFIER(X, degree, TABLE)
#define EACH_FORCE_INSTANCE(X) \
    EACH_RULE(X, 0) EACH_RULE(X, 7) EACH_RULE(X, 12) EACH_RULE(X, TSR_MAX_DEGREE)
#define EACH_ENERGY_INSTANCE(X) X(1) X(12) X(TSR_MAX_DEGREE)

typedef atom_result atom_kernel(const tsr_pair_context *restrict context, int slot,
                                piece *restrict p);

#define DEFINE_FORCES(degree, rule, modifier)                                     \
    static atom_result forces_##degree##_##rule##_##modifier(                     \
        const tsr_pair_context *restrict context, int slot, piece *restrict p)    \
    {                                                                             \
        const tsr_pair_flavour flavour = {.force_degree = degree,                 \
                                          .lj_rule = TSR_LJ_##rule,               \
                                          .lj_modifier = TSR_MODIFIER_##modifier, \
                                          .shorter_lj_cutoff = true};             \
        return run_atom(flavour, false, context, slot, p);                        \
    }
#define DEFINE_ENERGIES(degree)                                                              \
    static atom_result energies_##degree(const tsr_pair_context *restrict context, int slot, \
                                         piece *restrict p)                                  \
    {                                                                                        \
        const tsr_pair_flavour flavour = {.force_degree = degree,                            \
                                          .energy_degree = degree,                           \
                                          .lj_rule = context->flavour.lj_rule,               \
                                          .lj_modifier = context->flavour.lj_modifier,       \
                                          .shorter_lj_cutoff = true};                        \
        return run_atom(flavour, true, context, slot, p);                                    \
    }
EACH_FORCE_INSTANCE(DEFINE_FORCES)
EACH_ENERGY_INSTANCE(DEFINE_ENERGIES)

#define LIST_FORCES(degree, rule, modifier) \
    {degree, TSR_LJ_##rule, TSR_MODIFIER_##modifier, forces_##degree##_##rule##_##modifier},
#define LIST_ENERGIES(degree) {degree, energies_##degree},

static atom_kernel *pick_instance(tsr_pair_flavour flavour, tsr_outputs outputs)
{
    static const struct {
        int degree;
        atom_kernel *run;
    } energies[] = {EACH_ENERGY_INSTANCE(LIST_ENERGIES)};
    static const struct {
        int degree;
        tsr_lj_rule rule;
        tsr_modifier modifier;
        atom_kernel *run;
    } forces[] = {EACH_FORCE_INSTANCE(LIST_FORCES)};

    int n = 0;
    if (outputs == TSR_WITH_ENERGY) {
        while (energies[n].degree < tsr_imax(flavour.force_degree, flavour.energy_degree)) n++;
        return energies[n].run;
    }
    while (forces[n].degree < flavour.force_degree || forces[n].rule != flavour.lj_rule ||
           forces[n].modifier != flavour.lj_modifier)
        n++;
    return forces[n].run;
}

static void add_list_forces(const tsr_pair_context *context, atom_kernel *run,
                            const tsr_inner_list *list, const tsr_pair_tally *tally)
{
    const tsr_float4 *xq = context->atoms->xq;
    const int first_slot = list->cluster * TSR_CLUSTER_SIZE;
    const int end_slot = first_slot + tsr_atoms_in_cluster(context, list->cluster);
    const tsr_vec3 origin = tsr_xyz(xq[first_slot]);
    piece p;
    for (int start = 0; start < list->end; start += PIECE_ATOMS) {
        gather_piece(context, list, start, &p);
        atom_result results[TSR_CLUSTER_SIZE];
        for (int slot = first_slot; slot < end_slot; slot++)
            results[slot - first_slot] = run(context, slot, &p);
        scatter_forces(&p, tally);
        for (int slot = first_slot; slot < end_slot; slot++)
            tsr_tally_force(tally, slot, results[slot - first_slot].f);
        if (tally->outputs == TSR_FORCES_ONLY) continue;

        tsr_tensor r_outer_f = sum_outer_products(&p, origin);
        float coulomb = 0.0f, lj = 0.0f;
        for (int slot = first_slot; slot < end_slot; slot++) {
            const atom_result *i = &results[slot - first_slot];
            r_outer_f = tsr_add_outer(r_outer_f, tsr_sub(tsr_xyz(xq[slot]), origin), i->f);
            coulomb += i->coulomb;
            lj += i->lj;
        }
        tsr_tally_sums(tally, r_outer_f, coulomb, lj);
    }
}

static void add_forces(const tsr_pair_context *context, const tsr_inner_list *lists, int count,
                       const tsr_pair_tally *tally)
{
    atom_kernel *run = pick_instance(context->flavour, tally->outputs);
    const unsigned mode = tsr_simd_flush_underflows(); /* as in the repulsion of a filler */
    for (int n = 0; n < count; n++) add_list_forces(context, run, &lists[n], tally);
    tsr_simd_restore_mode(mode);
}

#endif
