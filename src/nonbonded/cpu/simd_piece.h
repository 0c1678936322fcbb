/* A piece of an inner list, with one j-atom in each lane: gathered once, run against each i-atom
 * while it lies in the first-level cache, and scattered once. */
#ifndef TSR_NONBONDED_CPU_SIMD_PIECE_H
#define TSR_NONBONDED_CPU_SIMD_PIECE_H

#include "base/simd.h"

#define TSR_REAL tsr_floats
#define tsr_real_splat(value) tsr_splat(value)
#define tsr_real_max(a, b) tsr_simd_max((a), (b))
#define tsr_real_if_below(x, limit, value) tsr_simd_if_below((x), tsr_splat(limit), (value))
#include "nonbonded/cpu/kernels.h"

enum { PIECE_ATOMS = 512, PIECE_BATCHES = PIECE_ATOMS / TSR_LANES };

typedef struct vectors {
    tsr_floats x, y, z;
} vectors;

/* A word for each j-atom, to be written as vectors and read one by one. */
typedef union lane_words {
    tsr_uints all;
    unsigned lane[TSR_LANES];
} lane_words;

typedef struct batch {
    vectors x; /* shifted */
    tsr_floats charge;
    vectors f;
} batch;

typedef struct batch_lj {
    tsr_floats a;
    union {
        tsr_floats b;
        lane_words table_offset; /* in bytes, along the row of an i-atom */
    };
} batch_lj;

typedef struct batch_exclusions {
    tsr_uints mask;
    tsr_floats weight; /* a half within the i-cluster */
} batch_exclusions;

typedef struct batch_mesh_lj {
    tsr_floats a, b;
} batch_mesh_lj;

/* Of each j-atom, with the i-atoms so far. */
typedef struct batch_energies {
    tsr_floats coulomb, lj;
} batch_energies;

typedef struct piece {
    /* In batches. One that straddles two parts of the list is treated as in the first. */
    int excluding_end, lj_end, end;
    lane_words quad_offset[PIECE_BATCHES]; /* in bytes, into arrays by slot */
    batch batches[PIECE_BATCHES];
    batch_lj lj[PIECE_BATCHES];                 /* up to lj_end */
    batch_exclusions exclusions[PIECE_BATCHES]; /* up to excluding_end */
    batch_mesh_lj mesh_lj[PIECE_BATCHES];       /* up to lj_end, with LJ-PME */
    batch_energies energies[PIECE_BATCHES];
} piece;

/* Of the words from `start` on, with `filler` from `end` on. */
TSR_INLINE tsr_uints load_words(const tsr_u32 *words, int start, int end, tsr_u32 filler)
{
    if (start + TSR_LANES <= end) return tsr_simd_load(words + start);
    tsr_uints lane;
    TSR_UNROLL
    for (int n = 0; n < TSR_LANES; n++) lane[n] = (unsigned)n;
    const tsr_uints valid = (tsr_uints)(lane < (unsigned)(end - start));
    return (tsr_simd_load(words + start) & valid) | (filler & ~valid);
}

/* How many batches of the piece at `start` hold entries before `end`. */
TSR_INLINE int batches_before(int end, int start)
{
    return tsr_divide_up(tsr_imin(tsr_imax(end - start, 0), PIECE_ATOMS), TSR_LANES);
}

static void gather_piece(const tsr_pair_context *context, const tsr_inner_list *list, int start,
                         piece *restrict p)
{
    p->excluding_end = batches_before(list->excluding_end, start);
    p->lj_end = batches_before(list->lj_end, start);
    p->end = batches_before(list->end, start);
    const tsr_u32 own = tsr_make_entry(list->cluster * TSR_CLUSTER_SIZE, TSR_NO_SHIFT);
    const tsr_u32 filler = tsr_make_entry(list->cluster * TSR_CLUSTER_SIZE, TSR_FAR_SHIFT);

    lane_words shift_offset[PIECE_BATCHES], lj_offset[PIECE_BATCHES];
    for (int b = 0; b < p->end; b++) {
        const int first = start + b * TSR_LANES;
        const tsr_uints entry = load_words(list->entries, first, list->end, filler);
        p->quad_offset[b].all = (entry >> TSR_SHIFT_BITS) * (unsigned)sizeof(tsr_float4);
        lj_offset[b].all = (entry >> TSR_SHIFT_BITS) * (unsigned)sizeof(tsr_float2);
        shift_offset[b].all = (entry % TSR_SHIFT_COUNT) * (unsigned)sizeof(tsr_float4);
        if (b >= p->excluding_end) continue;
        const tsr_uints is_own =
            (tsr_uints)((entry & ~tsr_make_entry(TSR_CLUSTER_SIZE - 1, 0)) == own);
        p->exclusions[b].mask = load_words(list->masks, first, list->excluding_end, 0);
        p->exclusions[b].weight = 1.0f - (tsr_floats)(is_own & (tsr_uints)tsr_splat(0.5f));
    }

    const tsr_float4 *xq = context->atoms->xq, *shifts = context->shifts;
    const tsr_u32 *next_list = list->masks + list->excluding_end;
    for (int b = 0; b < p->end; b++) {
        __builtin_prefetch(next_list + start + b * TSR_LANES);
        tsr_floats v[4];
        TSR_UNROLL
        for (int row = 0; row < 4; row++)
            v[row] = tsr_simd_load_row(xq, p->quad_offset[b].lane, row) +
                     tsr_simd_load_row(shifts, shift_offset[b].lane, row);
        tsr_simd_transpose(v);
        const tsr_floats zero = tsr_splat(0.0f);
        p->batches[b] = (batch){{v[0], v[1], v[2]}, v[3], {zero, zero, zero}};
    }

    const bool tabulated = context->flavour.lj_rule == TSR_LJ_TABLE;
    for (int b = 0; b < p->lj_end; b++) {
        tsr_simd_load_pairs(context->lj, lj_offset[b].lane, &p->lj[b].a, &p->lj[b].b);
        if (tabulated) p->lj[b].table_offset.all *= (unsigned)sizeof(tsr_float2);
    }
    for (int b = 0; context->flavour.lj_mesh != TSR_NO_LJ_MESH && b < p->lj_end; b++)
        tsr_simd_load_pairs(context->mesh_lj, lj_offset[b].lane, &p->mesh_lj[b].a,
                            &p->mesh_lj[b].b);
}

static void scatter_forces(const piece *restrict p, const tsr_pair_tally *tally)
{
    tsr_int4 *narrow = tally->narrow;
    const tsr_floats limit = tsr_splat(tally->forces.narrow_limit);
    for (int b = 0; b < p->end; b++) {
        const vectors *f = &p->batches[b].f;
        const unsigned *offset = p->quad_offset[b].lane;
        const tsr_floats size = tsr_simd_abs(f->x) + tsr_simd_abs(f->y) + tsr_simd_abs(f->z);
        if (__builtin_expect(tsr_simd_below(size, limit) != (1U << TSR_LANES) - 1, false)) {
            for (int lane = 0; lane < TSR_LANES; lane++)
                tsr_tally_force(tally, (int)(offset[lane] / sizeof *narrow),
                                tsr_vec(f->x[lane], f->y[lane], f->z[lane]));
            continue;
        }
        tsr_floats v[4] = {tsr_simd_round_to_bits(f->x * TSR_FORCE_SCALE),
                           tsr_simd_round_to_bits(f->y * TSR_FORCE_SCALE),
                           tsr_simd_round_to_bits(f->z * TSR_FORCE_SCALE), tsr_splat(0.0f)};
        tsr_simd_transpose(v);
        TSR_UNROLL
        for (int row = 0; row < 4; row++) tsr_simd_add_row(narrow, offset, row, v[row]);
    }
}

static void tally_by_group(const piece *p, int i_group, const tsr_pair_tally *tally)
{
    double coulomb[TSR_MAX_ENERGY_GROUPS] = {0}, lj[TSR_MAX_ENERGY_GROUPS] = {0};
    for (int b = 0; b < p->end; b++)
        for (int lane = 0; lane < TSR_LANES; lane++) {
            const int slot = (int)(p->quad_offset[b].lane[lane] / sizeof(tsr_float4));
            const int group = tsr_energy_group_of(tally->groups, slot);
            coulomb[group] += p->energies[b].coulomb[lane];
            lj[group] += p->energies[b].lj[lane];
        }
    for (int group = 0; group < tally->groups.count; group++)
        tsr_tally_group_energies(tally, i_group, group, (float)coulomb[group], (float)lj[group]);
}

/* The energies are those with i-atoms of one group. */
static void tally_energies(const piece *p, int i_group, const tsr_pair_tally *tally)
{
    tsr_floats coulomb = {0}, lj = {0};
    for (int b = 0; b < p->end; b++) {
        coulomb += p->energies[b].coulomb;
        lj += p->energies[b].lj;
    }
    tsr_tally_energies(tally, tsr_simd_sum(coulomb), tsr_simd_sum(lj));
    if (tsr_tally_has_groups(tally)) tally_by_group(p, i_group, tally);
}

/* The sum of (x - origin) f^T over the j-atoms. */
static tsr_tensor sum_outer_products(const piece *p, tsr_vec3 origin)
{
    tsr_floats xx = {0}, yy = {0}, zz = {0}, xy = {0}, xz = {0}, yz = {0};
    for (const batch *j = p->batches; j < p->batches + p->end; j++) {
        const vectors r = {j->x.x - origin.x, j->x.y - origin.y, j->x.z - origin.z};
        xx += r.x * j->f.x;
        yy += r.y * j->f.y;
        zz += r.z * j->f.z;
        xy += r.x * j->f.y;
        xz += r.x * j->f.z;
        yz += r.y * j->f.z;
    }
    return (tsr_tensor){tsr_simd_sum(xx), tsr_simd_sum(yy), tsr_simd_sum(zz),
                        tsr_simd_sum(xy), tsr_simd_sum(xz), tsr_simd_sum(yz)};
}

#endif
