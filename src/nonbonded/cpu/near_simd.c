/* The distance test of the simd back end, with j-atoms in the lanes. */
#include "base/simd.h"
#include "nonbonded/cpu/kernels.h"

enum { ROW_ATOMS = TSR_LANES / 4 };

/* Consecutive atoms of a j-cluster, as shifted quads. */
TSR_INLINE tsr_floats load_atoms(const tsr_float4 *xq, const tsr_float4 *shifts, tsr_u32 entry,
                                 int first)
{
    tsr_floats atoms;
    tsr_quad shift;
    memcpy(&atoms, xq + tsr_entry_slot(entry) + first, sizeof atoms);
    memcpy(&shift, shifts + tsr_entry_shift(entry), sizeof shift);
    return atoms + tsr_simd_repeat(shift);
}

/* Four such rows, once transposed, have atom n of row r in lane 4 n + r. */
TSR_INLINE tsr_floats in_order_of_atoms(tsr_floats v)
{
    tsr_ints lane;
    TSR_UNROLL
    for (int atom = 0; atom < TSR_LANES; atom++)
        lane[atom] = 4 * (atom % ROW_ATOMS) + atom / ROW_ATOMS;
    return tsr_simd_permute(v, lane);
}

/* About the first i-atom, |j - i|^2 = |j|^2 + (|i|^2 - 2 i.j): three multiply-adds for each
 * i-atom. The terms cancel, so the radius is widened by their rounding: 1e-6 nm in a liquid, but
 * more than any buffer in a thin vapour, whose clusters are hundreds of nm long. */
void TSR_SIMD_NAME(tsr_find_near)(const tsr_pair_context *context, int cluster,
                                  const tsr_u32 *entries, int count, float radius, tsr_u8 *near)
{
    const tsr_float4 *xq = context->atoms->xq, *shifts = context->shifts;
    const tsr_float4 *xq_i = xq + (size_t)cluster * TSR_CLUSTER_SIZE;
    const int i_count = tsr_atoms_in_cluster(context, cluster);
    const tsr_vec3 origin = tsr_xyz(xq_i[0]);

    struct {
        tsr_floats x, y, z, norm2;
    } terms[TSR_CLUSTER_SIZE];
    float extent2 = 0.0f;
    for (int i = 1; i < TSR_CLUSTER_SIZE; i++) {
        const tsr_vec3 r = tsr_sub(tsr_xyz(xq_i[i < i_count ? i : 0]), origin);
        terms[i].x = tsr_splat(-2 * r.x);
        terms[i].y = tsr_splat(-2 * r.y);
        terms[i].z = tsr_splat(-2 * r.z);
        terms[i].norm2 = tsr_splat(tsr_norm2(r));
        extent2 = tsr_max(tsr_norm2(r), extent2);
    }
    const float radius2 = radius * radius + 2e-6f * extent2;

    enum { VECTORS = 2 * TSR_CLUSTER_SIZE / TSR_LANES };
    for (int e = 0; e < count; e += 2) {
        const tsr_u32 couple[2] = {entries[e], entries[tsr_imin(e + 1, count - 1)]};
        unsigned far = 0;
        TSR_UNROLL
        for (int n = 0; n < VECTORS; n++) {
            tsr_floats v[4];
            TSR_UNROLL
            for (int row = 0; row < 4; row++) {
                const int atom = n * TSR_LANES + row * ROW_ATOMS;
                v[row] = load_atoms(xq, shifts, couple[atom / TSR_CLUSTER_SIZE],
                                    atom % TSR_CLUSTER_SIZE);
            }
            tsr_simd_transpose(v);
            const tsr_floats x = v[0] - origin.x, y = v[1] - origin.y, z = v[2] - origin.z;
            tsr_floats least = tsr_splat(0.0f);
            TSR_UNROLL
            for (int i = 1; i < TSR_CLUSTER_SIZE; i++)
                least = tsr_simd_min(least, terms[i].norm2 + terms[i].x * x + terms[i].y * y +
                                                terms[i].z * z);
            const tsr_floats margin = radius2 - x * x - y * y - z * z - least;
            far |= tsr_simd_below(in_order_of_atoms(margin), tsr_splat(0.0f)) << (n * TSR_LANES);
        }
        /* What is not far is near: a NaN stays in the list, for the forces to report. */
        near[e] = (tsr_u8)~far;
        near[e + 1] = (tsr_u8)(~far >> TSR_CLUSTER_SIZE);
    }
}
