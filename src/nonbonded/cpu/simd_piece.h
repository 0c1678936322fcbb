/* The SIMD pair kernel's view of an i-cluster, and of a piece of its list.
 *
 * Each quad of a vector holds one j-atom against four i-atoms, which are half of the cluster. A row
 * is the one, two or four j-atoms that fill a vector, against both halves:
 *
 *     half 0    i0 i1 i2 i3 | i0 i1 i2 i3        half 1    i4 i5 i6 i7 | i4 i5 i6 i7
 *               j0 j0 j0 j0 | j1 j1 j1 j1                  j0 j0 j0 j0 | j1 j1 j1 j1
 *
 * So a j-atom is loaded, and its force stored, as the quad that it is in memory, and no shuffle
 * crosses quads. A piece goes through a few short loops, which hand on their results in the
 * first-level cache. One long loop would run out of registers, and wait on its own latency. */
#ifndef TSR_NONBONDED_CPU_SIMD_PIECE_H
#define TSR_NONBONDED_CPU_SIMD_PIECE_H

#include "base/simd.h"

#define TSR_REAL tsr_floats
#define tsr_real_splat(value) tsr_splat(value)
#define tsr_real_max(a, b) tsr_simd_max((a), (b))
#define tsr_real_if_below(x, limit, value) tsr_simd_if_below((x), tsr_splat(limit), (value))
#include "nonbonded/cpu/kernels.h"

enum {
    HALVES = 2,
    HALF_ATOMS = TSR_CLUSTER_SIZE / HALVES,
    ROW_ATOMS = TSR_LANES / HALF_ATOMS,
    BATCH_ROWS = TSR_BATCH_ATOMS / ROW_ATOMS,
    CLUSTER_ROWS = TSR_CLUSTER_SIZE / ROW_ATOMS,
    PIECE_ATOMS = 64,
    PIECE_ROWS = PIECE_ATOMS / ROW_ATOMS,
    PREFETCHED_WORDS = 128,
    MOST_LOCAL_TYPES = 128
};

typedef struct vectors {
    tsr_floats x, y, z;
} vectors;

/* A word for each lane, to be written as a vector and read one by one. */
typedef union lane_words {
    tsr_uints all;
    unsigned lane[TSR_LANES];
} lane_words;

typedef struct i_half {
    vectors x;
    tsr_floats charge; /* times the Coulomb factor */
    tsr_floats lj_a, lj_b, mesh_a, mesh_b;
    tsr_uints bit; /* in a batch's exclusion masks, for its first row */
} i_half;

/* The Lennard-Jones table's entries of one type with the i-atoms. */
typedef struct local_type {
    tsr_quad c6[HALVES], c12[HALVES];
} local_type;

/* Atoms with Lennard-Jones come first, so in water the second half seldom has any. */
typedef struct i_cluster {
    i_half half[HALVES];
    tsr_floats origin; /* for the virial: its first atom, in each quad */
    int slot[TSR_CLUSTER_SIZE];
    int lj_count;
    local_type types[MOST_LOCAL_TYPES]; /* if the table has no more */
} i_cluster;

typedef struct row {
    tsr_floats j;                         /* shifted positions, and charges */
    vectors r[HALVES];                    /* from j to i */
    tsr_floats r2[HALVES], inv_r[HALVES]; /* the latter from Coulomb, and 0 for an excluded pair */
    tsr_floats f_over_r[HALVES];
    tsr_floats f; /* of each j-atom on the cluster */
} row;

typedef struct row_energies {
    tsr_floats coulomb[HALVES], lj[HALVES];
} row_energies;

typedef struct piece {
    row rows[PIECE_ROWS];
    row_energies energies[PIECE_ROWS];
    /* Of each j-atom, in bytes: into arrays of quads by slot, and into the shifts. */
    unsigned offset[PIECE_ATOMS], shift_offset[PIECE_ATOMS];
    const tsr_u32 *masks;
} piece;

/* A loop gets the registers to itself. */
#define LOOP __attribute__((noinline))

/* Word n of each quad, in all four places. */
#define SPREAD(v, n) TSR_SIMD_SHUFFLE(v, v, n, n, n, n)

TSR_INLINE tsr_floats load_quads(const void *array, const unsigned *offset)
{
    tsr_quad quads[ROW_ATOMS];
    TSR_UNROLL
    for (int n = 0; n < ROW_ATOMS; n++)
        memcpy(&quads[n], (const char *)array + offset[n], sizeof *quads);
    return tsr_simd_join(quads);
}

/* Of an array with two floats for each slot. They begin each quad. */
TSR_INLINE tsr_floats load_couples(const tsr_float2 *array, const unsigned *quad_offset)
{
    typedef double two_couples __attribute__((vector_size(sizeof(tsr_quad))));
    tsr_quad quads[ROW_ATOMS];
    TSR_UNROLL
    for (int n = 0; n < ROW_ATOMS; n++) {
        double couple;
        memcpy(&couple, (const char *)array + quad_offset[n] / 2, sizeof couple);
        quads[n] = (tsr_quad)(two_couples){couple, couple};
    }
    return tsr_simd_join(quads);
}

TSR_INLINE void load_half_couples(const tsr_float2 *array, const int *slot, tsr_floats *first,
                                  tsr_floats *second)
{
    const tsr_float2 a = array[slot[0]], b = array[slot[1]], c = array[slot[2]], d = array[slot[3]];
    *first = tsr_simd_repeat((tsr_quad){a.x, b.x, c.x, d.x});
    *second = tsr_simd_repeat((tsr_quad){a.y, b.y, c.y, d.y});
}

TSR_INLINE tsr_floats repeat_atom(const tsr_pair_context *context, int slot)
{
    tsr_quad xq;
    memcpy(&xq, context->atoms->xq + slot, sizeof xq);
    return tsr_simd_repeat(xq);
}

static void load_half(const tsr_pair_context *context, const int *slot, i_half *restrict half)
{
    tsr_floats v[HALF_ATOMS];
    tsr_uints bit;
    TSR_UNROLL
    for (int n = 0; n < HALF_ATOMS; n++) v[n] = repeat_atom(context, slot[n]);
    tsr_simd_transpose(v);
    half->x = (vectors){v[0], v[1], v[2]};
    half->charge = context->constants.coulomb_factor * v[3];
    load_half_couples(context->lj, slot, &half->lj_a, &half->lj_b);
    if (context->flavour.lj_mesh != TSR_NO_LJ_MESH)
        load_half_couples(context->mesh_lj, slot, &half->mesh_a, &half->mesh_b);

    tsr_quad slots;
    memcpy(&slots, slot, sizeof slots);
    TSR_UNROLL
    for (int lane = 0; lane < TSR_LANES; lane++) bit[lane] = 1U << (8 * (lane / HALF_ATOMS));
    half->bit = bit << ((tsr_uints)tsr_simd_repeat(slots) % TSR_CLUSTER_SIZE);
}

TSR_INLINE bool has_local_types(const tsr_pair_context *context)
{
    return context->flavour.lj_rule == TSR_LJ_TABLE && context->lj_table_width <= MOST_LOCAL_TYPES;
}

static void copy_types(const tsr_pair_context *context, int h, i_cluster *restrict i)
{
    const tsr_float2 *of[HALF_ATOMS];
    TSR_UNROLL
    for (int n = 0; n < HALF_ATOMS; n++)
        of[n] = context->lj_table + tsr_float_bits(context->lj[i->slot[h * HALF_ATOMS + n]].x);
    for (int first = 0, count = context->lj_table_width; first < count; first += 2 * ROW_ATOMS) {
        tsr_floats v[4]; /* a quad holds two types */
        tsr_quad quads[4][ROW_ATOMS];
        TSR_UNROLL
        for (int n = 0; n < HALF_ATOMS; n++) memcpy(&v[n], of[n] + first, sizeof *v);
        tsr_simd_transpose(v);
        TSR_UNROLL
        for (int n = 0; n < 4; n++) tsr_simd_split(v[n], quads[n]);
        TSR_UNROLL
        for (int t = 0; t < 2 * ROW_ATOMS; t++) {
            i->types[first + t].c6[h] = quads[t % 2 * 2][t / 2];
            i->types[first + t].c12[h] = quads[t % 2 * 2 + 1][t / 2];
        }
    }
}

LOOP static void load_cluster(const tsr_pair_context *context, int cluster, i_cluster *restrict i)
{
    const int order = tsr_float_bits(context->clusters[cluster].low.w);
    i->origin = repeat_atom(context, cluster * TSR_CLUSTER_SIZE);
    i->lj_count = tsr_lj_order_count(order);
    for (int n = 0; n < TSR_CLUSTER_SIZE; n++)
        i->slot[n] = cluster * TSR_CLUSTER_SIZE + tsr_lj_order_slot(order, n);
    for (int h = 0; h < HALVES; h++) {
        load_half(context, i->slot + h * HALF_ATOMS, &i->half[h]);
        if (has_local_types(context)) copy_types(context, h, i);
    }
}

/* From the j-atoms of a row to a half of the cluster. */
TSR_INLINE vectors separations(const i_half *i, tsr_floats j)
{
    return (vectors){i->x.x - SPREAD(j, 0), i->x.y - SPREAD(j, 1), i->x.z - SPREAD(j, 2)};
}

static void decode_entries(const tsr_inner_list *list, int start, int count, piece *restrict p)
{
    for (int n = 0; n < count; n += TSR_LANES) {
        __builtin_prefetch(list->entries + start + n + PREFETCHED_WORDS);
        const tsr_uints entry = tsr_simd_load(list->entries + start + n);
        const tsr_uints offset = (entry >> TSR_SHIFT_BITS) * (unsigned)sizeof(tsr_quad);
        const tsr_uints shift_offset = (entry % TSR_SHIFT_COUNT) * (unsigned)sizeof(tsr_quad);
        memcpy(p->offset + n, &offset, sizeof offset);
        memcpy(p->shift_offset + n, &shift_offset, sizeof shift_offset);
    }
    if (start < list->excluding_end) p->masks = list->masks + start / TSR_BATCH_ATOMS;
}

LOOP static void measure_rows(const tsr_pair_context *context, const i_cluster *restrict i,
                              piece *restrict p, int rows)
{
    const tsr_float4 *xq = context->atoms->xq, *shifts = context->shifts;
    for (size_t n = 0; n < (size_t)rows; n++) {
        const tsr_floats j = load_quads(xq, p->offset + n * ROW_ATOMS) +
                             load_quads(shifts, p->shift_offset + n * ROW_ATOMS);
        p->rows[n].j = j;
        TSR_UNROLL
        for (int h = 0; h < HALVES; h++) {
            const vectors r = separations(&i->half[h], j);
            p->rows[n].r[h] = r;
            p->rows[n].r2[h] = tsr_pair_distance2(r.x, r.y, r.z);
        }
    }
}

#endif
