/* The common items of kernels/chains.h, in batches: a patch's items of one term lie together, and
 * each takes a lane. */
#include "physics/lanes.h"

#include "bonded/host.h"
#include "physics/listed.h"

enum { MOST_LINKS = 3, ROUND_ITEMS = 64 };

typedef struct open_patch {
    tsr_float4 xq[TSR_PATCH_ATOMS];
    tsr_int4 narrow[TSR_PATCH_ATOMS];
    const tsr_bonded_forces_args *args;
    const tsr_u8 *codes;
    const tsr_int2 *items;
    const int *slots;
    tsr_forces forces;
    tsr_sums sums;
    float reach;
    tsr_ledger ledger;
    const int *next_slots; /* of the patch after it, or its own */
    int fetched;           /* places: see fetch_ahead */
} open_patch;

/* The lanes that are not counted repeat the last item. */
typedef struct batch {
    tsr_indices items, records;
    tsr_indices atoms[MOST_LINKS + 1]; /* in bytes, along the patch's arrays of quads */
    tsr_truth counted;
    tsr_real4 p; /* the record's first row */
    tsr_real end_charges[2];
    tsr_real3 links[MOST_LINKS], tensions[MOST_LINKS];
    tsr_real energy;
} batch;

static int slot_in_lane(const open_patch *patch, const tsr_indices *atoms, unsigned lane)
{
    return patch->slots[atoms->of[lane] / sizeof(tsr_float4)];
}

/* As tsr_nearest_link, for the lanes that are beyond its reach. */
static __attribute__((noinline)) tsr_real3 nearest_images(const tsr_box *box, tsr_truth is_far,
                                                          tsr_real3 links)
{
    TSR_EACH_LANE (lane, is_far)
        tsr_set_lane(&links, lane, tsr_shortest_image(*box, tsr_vec_in_lane(links, lane)));
    return links;
}

/* A patch's atoms lie anywhere. A few at a time, this asks for the ledger's entries that it will
 * end with, and for the positions that the next one will start with. */
TSR_INLINE void fetch_ahead(open_patch *patch)
{
    const int first = patch->fetched;
    if (first == TSR_PATCH_ATOMS) return;
    patch->fetched += TSR_LANES;
    TSR_UNROLL
    for (int lane = 0; lane < TSR_LANES; lane++) {
        __builtin_prefetch(patch->ledger.narrow + tsr_imax(patch->slots[first + lane], 0), 1);
        __builtin_prefetch(patch->args->xq + tsr_imax(patch->next_slots[first + lane], 0));
    }
}

TSR_INLINE void load_batch(const open_patch *patch, int first, int count, int link_count, batch *b)
{
    const tsr_ints lanes = tsr_lane_numbers.all;
    b->counted = lanes < count;
    b->items.all = first + ((lanes & b->counted) | ((count - 1) & ~b->counted));
    tsr_floats item[4];
    if (count == TSR_LANES)
        tsr_simd_gather(patch->items + first, &tsr_lane_numbers, sizeof *patch->items, 2, item);
    else
        tsr_simd_gather(patch->items, &b->items, sizeof *patch->items, 2, item);
    b->records.all = (tsr_ints)item[1];
    b->p = tsr_gather_float4(patch->args->rows, &b->records);

    tsr_real3 x[MOST_LINKS + 1];
    TSR_UNROLL
    for (int n = 0; n <= link_count; n++) {
        const tsr_ints places = (tsr_ints)item[0] >> (n * TSR_PLACE_BITS) & (TSR_PATCH_ATOMS - 1);
        b->atoms[n].all = places * (int)sizeof(tsr_float4);
        tsr_floats xq[4];
        tsr_simd_gather(patch->xq, &b->atoms[n], 1, 4, xq);
        x[n] = (tsr_real3){xq[0], xq[1], xq[2]};
        b->end_charges[n > 0] = xq[3];
    }
    TSR_UNROLL
    for (int n = 0; n < link_count; n++) {
        b->links[n] = tsr_sub(x[n + 1], x[n]);
        const tsr_truth is_near = tsr_norm1(b->links[n]) < patch->reach;
        if (__builtin_expect(!tsr_all(is_near), 0))
            b->links[n] = nearest_images(patch->args->box, tsr_not(is_near), b->links[n]);
    }
}

static __attribute__((noinline)) void add_wide_forces(const open_patch *patch, tsr_indices atoms,
                                                      tsr_truth is_wide, tsr_real3 f)
{
    TSR_EACH_LANE (lane, is_wide)
        tsr_add_wide_force(patch->forces, slot_in_lane(patch, &atoms, lane),
                           tsr_vec_in_lane(f, lane));
}

/* As tsr_listed_force. */
TSR_INLINE void add_forces(open_patch *patch, const batch *b, int n, tsr_real3 f)
{
    const tsr_truth fits = tsr_norm2(f) < patch->forces.narrow_limit * patch->forces.narrow_limit;
    const tsr_truth is_narrow = tsr_both(b->counted, fits);
    tsr_simd_accumulate(patch->narrow, &b->atoms[n], 1,
                        tsr_round_lanes(f.x * TSR_FORCE_SCALE) & is_narrow,
                        tsr_round_lanes(f.y * TSR_FORCE_SCALE) & is_narrow,
                        tsr_round_lanes(f.z * TSR_FORCE_SCALE) & is_narrow);
    if (__builtin_expect(!tsr_all(fits), 0))
        add_wide_forces(patch, b->atoms[n], tsr_both(b->counted, tsr_not(fits)), f);
}

TSR_INLINE void store_batch(open_patch *patch, const batch *b, int link_count, int term)
{
    add_forces(patch, b, 0, b->tensions[0]);
    TSR_UNROLL
    for (int n = 1; n < link_count; n++)
        add_forces(patch, b, n, tsr_sub(b->tensions[n], b->tensions[n - 1]));
    add_forces(patch, b, link_count, tsr_scale(-1.0f, b->tensions[link_count - 1]));
    if (patch->args->outputs == TSR_FORCES_ONLY) return;

    tsr_real_tensor r_outer_f = tsr_real_zero_tensor();
    TSR_UNROLL
    for (int n = 0; n < link_count; n++)
        r_outer_f = tsr_add_outer(r_outer_f, b->links[n], tsr_scale(-1.0f, b->tensions[n]));
    tsr_add_real_virial(patch->sums, b->counted, r_outer_f);
    if (patch->args->outputs == TSR_WITH_ENERGY)
        tsr_add_real_sum(patch->sums, b->counted, term, b->energy);
}

/* Each formula returns its energy, and sets the tensions. */

TSR_INLINE tsr_real stretch(batch *b, tsr_response spring)
{
    b->tensions[0] = tsr_scale(spring.slope, b->links[0]);
    return spring.energy;
}

TSR_INLINE tsr_real bend(batch *b, tsr_corner corner)
{
    b->tensions[0] = corner.by_u;
    b->tensions[1] = corner.by_v;
    return corner.energy;
}

TSR_INLINE tsr_corner harmonic_corner(const batch *b)
{
    const tsr_bend angle = tsr_measure_bend(b->links[0], b->links[1]);
    return tsr_bend_corner(angle, tsr_harmonic_bend(angle, b->p.x, b->p.y));
}

TSR_INLINE tsr_corner restricted_corner(const batch *b)
{
    const tsr_bend angle = tsr_measure_bend(b->links[0], b->links[1]);
    return tsr_bend_corner(angle, tsr_restricted_angle(angle.cos, angle.sin, b->p.x, b->p.y));
}

TSR_INLINE tsr_real twist(batch *b, tsr_twist angle, tsr_response v, tsr_real3 pull)
{
    b->tensions[0] = tsr_add_scaled(pull, v.slope, angle.by_u);
    b->tensions[1] = tsr_add_scaled(pull, v.slope, angle.by_v);
    b->tensions[2] = tsr_add_scaled(pull, v.slope, angle.by_w);
    return v.energy;
}

TSR_INLINE tsr_real improper(batch *b)
{
    const tsr_twist angle = tsr_measure_twist(b->links[0], b->links[1], b->links[2]);
    const tsr_response v = tsr_harmonic(tsr_twist_offset(angle, b->p.x, b->p.y), b->p.z);
    return twist(b, angle, v, tsr_real_vec(0.0f, 0.0f, 0.0f));
}

static __attribute__((noinline)) void add_pair_energies(const open_patch *patch, tsr_indices from,
                                                        tsr_indices to, tsr_truth counted,
                                                        tsr_group_term term, tsr_real energy)
{
    const tsr_energy_groups groups = TSR_ENERGY_GROUPS(patch->args);
    if (groups.count <= 1) {
        tsr_add_real_sum(patch->sums, counted, tsr_divided_term(term), energy);
        return;
    }
    TSR_EACH_LANE (lane, counted)
        tsr_add_pair_energy(patch->sums, groups, slot_in_lane(patch, &from, lane),
                            slot_in_lane(patch, &to, lane), term, energy[lane]);
}

/* As tsr_pair_tension, for the lanes that have a pair. */
TSR_INLINE tsr_real3 pair_tension(const open_patch *patch, const batch *b, tsr_truth has_pair,
                                  int last, tsr_real3 span, tsr_real qq)
{
    const tsr_pair_response pair = tsr_listed_pair(span, b->p.x, b->p.y, qq);
    if (patch->args->outputs == TSR_WITH_ENERGY) {
        const tsr_truth counted = tsr_both(b->counted, has_pair);
        add_pair_energies(patch, b->atoms[0], b->atoms[last], counted, TSR_GROUP_LJ_14, pair.lj);
        add_pair_energies(patch, b->atoms[0], b->atoms[last], counted, TSR_GROUP_COULOMB_14,
                          pair.coulomb);
    }
    return tsr_scale(tsr_choose(has_pair, pair.slope, 0.0f), span);
}

TSR_INLINE tsr_real lone_pair(const open_patch *patch, batch *b)
{
    b->tensions[0] = pair_tension(patch, b, tsr_truth_splat(true), 1, b->links[0], b->p.z);
    return tsr_real_splat(0.0f);
}

TSR_INLINE tsr_real3 carried_pair_tension(const open_patch *patch, const batch *b)
{
    tsr_ints codes = {0};
    TSR_UNROLL
    for (int lane = 0; lane < TSR_LANES; lane++) codes[lane] = patch->codes[b->items.of[lane]];
    const tsr_truth has_pair = (codes & TSR_ITEM_WITH_PAIR) != 0;
    if (!tsr_any(has_pair)) return tsr_real_vec(0.0f, 0.0f, 0.0f);
    const tsr_real3 span = tsr_add(tsr_add(b->links[0], b->links[1]), b->links[2]);
    const tsr_real qq = patch->args->pair_coulomb_factor * b->end_charges[0] * b->end_charges[1];
    return pair_tension(patch, b, has_pair, 3, span, qq);
}

/* A lane whose series has ended goes on with zeros. */
TSR_INLINE tsr_real torsion(const open_patch *patch, batch *b)
{
    const tsr_real3 pull = carried_pair_tension(patch, b);
    const tsr_twist angle = tsr_measure_twist(b->links[0], b->links[1], b->links[2]);
    tsr_twist_series series = tsr_start_twist_series();
    for (int n = 1; tsr_any(b->p.w >= (float)n); n++) {
        const tsr_truth has_row = b->p.w >= (float)n;
        const tsr_indices rows = {b->records.all + (n & has_row)};
        const tsr_real4 row = tsr_gather_float4(patch->args->rows, &rows);
        tsr_add_twist_row(
            &series, angle,
            (tsr_real4){tsr_choose(has_row, row.x, 0.0f), tsr_choose(has_row, row.y, 0.0f),
                        tsr_choose(has_row, row.z, 0.0f), tsr_choose(has_row, row.w, 0.0f)});
    }
    series.sum.energy += b->p.z;
    return twist(b, angle, series.sum, pull);
}

/* Runs items [first, end), all of that term and at most ROUND_ITEMS. */
typedef void item_run(open_patch *patch, int term, int first, int end);

/* From a batch's first load to its last store is a longer chain than a core can see past. In three
 * short loops, the batches overlap. */
#define DEFINE_RUN(name, link_count, formula)                                                  \
    static void name(open_patch *patch, int term, int first, int end)                          \
    {                                                                                          \
        batch batches[ROUND_ITEMS / TSR_LANES], *stop = batches;                               \
        for (; first < end; first += TSR_LANES)                                                \
            load_batch(patch, first, tsr_imin(end - first, TSR_LANES), link_count, stop++);    \
        for (batch *b = batches; b < stop; b++) {                                              \
            fetch_ahead(patch);                                                                \
            b->energy = formula;                                                               \
        }                                                                                      \
        for (const batch *b = batches; b < stop; b++) store_batch(patch, b, link_count, term); \
    }
DEFINE_RUN(run_bonds, 1, stretch(b, tsr_spring(b->links[0], b->p.x, b->p.y)))
DEFINE_RUN(run_g96_bonds, 1, stretch(b, tsr_g96_spring(b->links[0], b->p.x, b->p.y)))
DEFINE_RUN(run_pairs, 1, lone_pair(patch, b))
DEFINE_RUN(run_angles, 2, bend(b, harmonic_corner(b)))
DEFINE_RUN(run_urey_bradleys, 2,
           bend(b, tsr_brace_corner(harmonic_corner(b), b->links[0], b->links[1], b->p.z, b->p.w)))
DEFINE_RUN(run_g96_angles, 2, bend(b, tsr_g96_corner(b->links[0], b->links[1], b->p.x, b->p.y)))
DEFINE_RUN(run_restricted_angles, 2, bend(b, restricted_corner(b)))
DEFINE_RUN(run_impropers, 3, improper(b))
DEFINE_RUN(run_torsions, 3, torsion(patch, b))

static item_run *const run_of_term[TSR_TERM_COUNT] = {
    [TSR_TERM_BOND] = run_bonds,
    [TSR_TERM_HARMONIC] = run_bonds,
    [TSR_TERM_G96_BOND] = run_g96_bonds,
    [TSR_TERM_LJ_14] = run_pairs,
    [TSR_TERM_ANGLE] = run_angles,
    [TSR_TERM_UREY_BRADLEY] = run_urey_bradleys,
    [TSR_TERM_G96_ANGLE] = run_g96_angles,
    [TSR_TERM_RESTRICTED_ANGLE] = run_restricted_angles,
    [TSR_TERM_IMPROPER_DIHEDRAL] = run_impropers,
    [TSR_TERM_PROPER_DIHEDRAL] = run_torsions,
    [TSR_TERM_RYCKAERT_BELLEMANS] = run_torsions,
    [TSR_TERM_FOURIER_DIHEDRAL] = run_torsions,
    [TSR_TERM_PERIODIC_IMPROPER] = run_torsions,
};

/* Of the items with the term of `first`, by bisection. */
static int end_of_run(const tsr_u8 *codes, int first)
{
    int last = first;
    for (int step = TSR_PATCH_ITEMS / 2; step > 0; step /= 2) {
        const int next = tsr_imin(last + step, TSR_PATCH_ITEMS - 1);
        last = ((codes[next] ^ codes[first]) & TSR_ITEM_TERM_BITS) == 0 ? next : last;
    }
    return last + 1;
}

/* Returns the number of its atoms. */
static int load_patch(const tsr_bonded_forces_args *a, size_t index, int worker, open_patch *patch)
{
    const int *slots = a->slots + index * TSR_PATCH_ATOMS;
    const tsr_float4 *xq = a->xq;
    patch->args = a;
    patch->codes = a->codes + index * TSR_PATCH_ITEMS;
    patch->items = a->items + index * TSR_PATCH_ITEMS;
    patch->slots = slots;
    patch->forces = (tsr_forces)TSR_FORCES(a);
    patch->sums = (tsr_sums)TSR_SUMS(a, worker);
    patch->reach = tsr_listed_reach(a->box);
    int count = 0;
    for (; count < TSR_PATCH_ATOMS && slots[count] >= 0; count++) {
        patch->xq[count] = xq[slots[count]];
        patch->narrow[count] = (tsr_int4){0};
    }
    return count;
}

tsr_u64 TSR_SIMD_NAME(tsr_run_common_items)(const tsr_bonded_forces_args *a, int patch,
                                            bool is_last, int worker, tsr_ledger ledger)
{
    open_patch held;
    const int atoms = load_patch(a, (size_t)patch, worker, &held);
    held.ledger = ledger;
    held.next_slots = held.slots + (is_last ? 0 : TSR_PATCH_ATOMS);
    held.fetched = 0;
    tsr_u64 left = 0;
    for (int first = 0; first < TSR_PATCH_ITEMS && held.codes[first] != TSR_ITEM_PADDING;) {
        const int term = held.codes[first] & TSR_ITEM_TERM_BITS,
                  end = end_of_run(held.codes, first);
        if (!run_of_term[term]) left |= (tsr_u64)1 << term;
        for (; run_of_term[term] && first < end; first += ROUND_ITEMS)
            run_of_term[term](&held, term, first, tsr_imin(first + ROUND_ITEMS, end));
        first = end;
    }
    const int *slots = held.slots;
    for (int place = 0; place < atoms; place++) {
        const int slot = slots[place];
        tsr_quad narrow;
        memcpy(&narrow, &held.narrow[place], sizeof narrow);
        tsr_simd_add_ints(ledger.narrow + slot, narrow);
        tsr_mark_slot(ledger, slot);
    }
    return left;
}
