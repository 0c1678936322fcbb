/* The loops that add up the forces, the virial and the energies of a piece. */
#ifndef TSR_NONBONDED_CPU_SIMD_SUMS_H
#define TSR_NONBONDED_CPU_SIMD_SUMS_H

#include "nonbonded/cpu/simd_piece.h"

/* As ints, which put NaN above all else. */
TSR_INLINE tsr_ints larger_size(tsr_ints size, tsr_floats f)
{
    return tsr_simd_max_ints(size, (tsr_ints)tsr_simd_abs(f));
}

LOOP static void tally_one_by_one(const tsr_pair_tally *tally, const row *rows, int count,
                                  const unsigned *offset, float sign)
{
    for (int n = 0; n < count * ROW_ATOMS; n++) {
        const tsr_floats f = sign * rows[n / ROW_ATOMS].f;
        const int x = n % ROW_ATOMS * 4;
        tsr_tally_force(tally, (int)(offset[n] / sizeof(tsr_quad)),
                        tsr_vec(f[x], f[x + 1], f[x + 2]));
    }
}

/* Adds the force in each quad of each row, times the sign, to the slot at its offset. `size` bounds
 * their components. */
TSR_INLINE void tally_rows(const tsr_pair_tally *tally, const row *restrict rows, int count,
                           const unsigned *restrict offset, float sign, tsr_ints size)
{
    if (tsr_simd_true_lanes(size >= tsr_float_bits(tally->forces.narrow_limit))) {
        tally_one_by_one(tally, rows, count, offset, sign);
        return;
    }
    typedef unsigned words __attribute__((vector_size(sizeof(tsr_quad)), may_alias));
    char *narrow = (char *)tally->narrow;
    const tsr_floats scale = sign * TSR_FORCE_SCALE * tsr_simd_repeat((tsr_quad){1, 1, 1, 0});
    for (const row *r = rows; r < rows + count; r++, offset += ROW_ATOMS) {
        tsr_quad fixed[ROW_ATOMS];
        tsr_simd_split(tsr_simd_round_to_bits(scale * r->f), fixed);
        TSR_UNROLL
        for (int n = 0; n < ROW_ATOMS; n++) *(words *)(narrow + offset[n]) += (words)fixed[n];
    }
}

/* Each quad becomes its sums of x, y, z and z. */
TSR_INLINE tsr_floats sum_within_quads(vectors v)
{
    const tsr_floats xy =
        TSR_SIMD_SHUFFLE(v.x, v.y, 0, 1, 0, 1) + TSR_SIMD_SHUFFLE(v.x, v.y, 2, 3, 2, 3);
    const tsr_floats z = v.z + TSR_SIMD_SHUFFLE(v.z, v.z, 2, 3, 0, 1);
    return TSR_SIMD_SHUFFLE(xy, z, 0, 2, 0, 0) + TSR_SIMD_SHUFFLE(xy, z, 1, 3, 1, 1);
}

TSR_INLINE vectors scaled(tsr_floats factor, vectors v)
{
    return (vectors){factor * v.x, factor * v.y, factor * v.z};
}

TSR_INLINE vectors added(vectors a, vectors b)
{
    return (vectors){a.x + b.x, a.y + b.y, a.z + b.z};
}

TSR_INLINE vectors add_scaled(vectors sum, tsr_floats factor, vectors v)
{
    return (vectors){sum.x + factor * v.x, sum.y + factor * v.y, sum.z + factor * v.z};
}

/* What a cluster's pieces add up to. */
typedef struct cluster_sums {
    vectors f[HALVES];
    /* Of (x - origin) f^T, about the first i-atom: each quad of .x has a share of xx, xy and xz. */
    vectors r_outer_f;
} cluster_sums;

LOOP static void sum_forces(piece *restrict p, int rows, const tsr_pair_tally *tally,
                            cluster_sums *restrict sums)
{
    const tsr_floats zero = tsr_splat(0.0f);
    vectors low = {zero, zero, zero}, high = low;
    tsr_ints size = {0};
    for (size_t n = 0; n < (size_t)rows; n++) {
        row *j = &p->rows[n];
        low = add_scaled(low, j->f_over_r[0], j->r[0]);
        high = add_scaled(high, j->f_over_r[1], j->r[1]);
        j->f =
            sum_within_quads(add_scaled(scaled(j->f_over_r[0], j->r[0]), j->f_over_r[1], j->r[1]));
        size = larger_size(size, j->f);
    }
    sums->f[0] = added(sums->f[0], low);
    sums->f[1] = added(sums->f[1], high);
    tally_rows(tally, p->rows, rows, p->offset, -1, size);
}

/* The j-atoms' share. */
LOOP static void sum_outer_products(const i_cluster *i, const piece *p, int rows,
                                    cluster_sums *restrict sums)
{
    const tsr_floats zero = tsr_splat(0.0f);
    vectors sum = {zero, zero, zero};
    for (const row *j = p->rows; j < p->rows + rows; j++) {
        const tsr_floats r = i->origin - j->j;
        sum = add_scaled(sum, j->f, (vectors){SPREAD(r, 0), SPREAD(r, 1), SPREAD(r, 2)});
    }
    sums->r_outer_f = added(sums->r_outer_f, sum);
}

TSR_INLINE tsr_quad sum_across_quads(tsr_floats v)
{
    tsr_quad quads[ROW_ATOMS];
    tsr_simd_split(v, quads);
    TSR_UNROLL
    for (int n = 1; n < ROW_ATOMS; n++) quads[0] += quads[n];
    return quads[0];
}

LOOP static void tally_i_forces(const i_cluster *i, const cluster_sums *sums,
                                const tsr_pair_tally *tally)
{
    tsr_quad total[TSR_CLUSTER_SIZE];
    TSR_UNROLL
    for (int h = 0; h < HALVES; h++) {
        tsr_floats f[HALF_ATOMS] = {sums->f[h].x, sums->f[h].y, sums->f[h].z, tsr_splat(0.0f)};
        tsr_simd_transpose(f);
        TSR_UNROLL
        for (int n = 0; n < HALF_ATOMS; n++) total[h * HALF_ATOMS + n] = sum_across_quads(f[n]);
    }
    row rows[CLUSTER_ROWS];
    tsr_ints size = {0};
    TSR_UNROLL
    for (size_t n = 0; n < CLUSTER_ROWS; n++) {
        rows[n].f = tsr_simd_join(total + n * ROW_ATOMS);
        size = larger_size(size, rows[n].f);
    }
    unsigned offset[TSR_CLUSTER_SIZE];
    for (int n = 0; n < TSR_CLUSTER_SIZE; n++)
        offset[n] = (unsigned)i->slot[n] * (unsigned)sizeof(tsr_quad);
    tally_rows(tally, rows, CLUSTER_ROWS, offset, 1, size);
}

/* A row of the tensor. `low` and `high` are the i-atoms' distances from the origin along its axis.
 * Padding lies far away, but bears no force. */
TSR_INLINE tsr_quad outer_row(const cluster_sums *sums, tsr_floats of_j, tsr_floats low,
                              tsr_floats high)
{
    return sum_across_quads(
        of_j + sum_within_quads(add_scaled(scaled(low, sums->f[0]), high, sums->f[1])));
}

LOOP static void tally_virial(const i_cluster *i, const cluster_sums *sums,
                              const tsr_pair_tally *tally)
{
    const vectors low = separations(&i->half[0], i->origin),
                  high = separations(&i->half[1], i->origin);
    const tsr_quad x = outer_row(sums, sums->r_outer_f.x, low.x, high.x);
    const tsr_quad y = outer_row(sums, sums->r_outer_f.y, low.y, high.y);
    const tsr_quad z = outer_row(sums, sums->r_outer_f.z, low.z, high.z);
    tsr_add_virial(tally->sums, (tsr_tensor){x[0], y[1], z[2], x[1], x[2], y[2]});
}

/* A j-atom's energies with consecutive i-atoms of one group are added first. */
static void tally_by_group(const i_cluster *i, const piece *p, int rows,
                           const tsr_pair_tally *tally)
{
    int i_group[TSR_CLUSTER_SIZE];
    for (int n = 0; n < TSR_CLUSTER_SIZE; n++) i_group[n] = tsr_tally_group_of(tally, i->slot[n]);
    for (int j = 0; j < rows * ROW_ATOMS; j++) {
        const int j_group = tsr_tally_group_of(tally, (int)(p->offset[j] / sizeof(tsr_quad)));
        const row_energies *energies = &p->energies[j / ROW_ATOMS];
        float coulomb = 0.0f, lj = 0.0f;
        for (int n = 0; n < TSR_CLUSTER_SIZE; n++) {
            const int lane = j % ROW_ATOMS * HALF_ATOMS + n % HALF_ATOMS;
            coulomb += energies->coulomb[n / HALF_ATOMS][lane];
            lj += energies->lj[n / HALF_ATOMS][lane];
            if (n + 1 < TSR_CLUSTER_SIZE && i_group[n + 1] == i_group[n]) continue;
            tsr_tally_group_energies(tally, i_group[n], j_group, coulomb, lj);
            coulomb = lj = 0.0f;
        }
    }
}

LOOP static void tally_energies(const i_cluster *i, const piece *p, int rows,
                                const tsr_pair_tally *tally)
{
    tsr_floats coulomb = {0}, lj = {0};
    for (const row_energies *e = p->energies; e < p->energies + rows; e++) {
        coulomb += e->coulomb[0] + e->coulomb[1];
        lj += e->lj[0] + e->lj[1];
    }
    tsr_tally_energies(tally, tsr_simd_sum(coulomb), tsr_simd_sum(lj));
    if (tsr_tally_has_groups(tally)) tally_by_group(i, p, rows, tally);
}

#endif
