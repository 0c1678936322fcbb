/* The distance test of the simd back end, with a j-cluster in the eight lanes. */
#if defined(__AVX2__)
#include "base/simd.h"
#include "nonbonded/cpu/kernels.h"

/* About the first i-atom, |j - i|^2 = |j|^2 + (|i|^2 - 2 i.j): three multiply-adds for each
 * i-atom. The terms are a few nm^2, so their cancellation costs under 1e-6 nm. */
void tsr_find_near_avx2(const tsr_pair_context *context, int cluster, const tsr_u32 *entries,
                        int count, float radius, tsr_u8 *near)
{
    static const unsigned consecutive[TSR_CLUSTER_SIZE] = {0, 16, 32, 48, 64, 80, 96, 112};
    const tsr_float4 *xq = context->atoms->xq, *shifts = context->shifts;
    const tsr_float4 *xq_i = xq + (size_t)cluster * TSR_CLUSTER_SIZE;
    const int i_count = tsr_atoms_in_cluster(context, cluster);
    const tsr_vec3 origin = tsr_xyz(xq_i[0]);

    struct {
        tsr_floats x, y, z, norm2;
    } terms[TSR_CLUSTER_SIZE];
    for (int i = 1; i < TSR_CLUSTER_SIZE; i++) {
        const tsr_vec3 r = tsr_sub(tsr_xyz(xq_i[i < i_count ? i : 0]), origin);
        terms[i].x = tsr_splat(-2 * r.x);
        terms[i].y = tsr_splat(-2 * r.y);
        terms[i].z = tsr_splat(-2 * r.z);
        terms[i].norm2 = tsr_splat(tsr_norm2(r));
    }

    for (int e = 0; e < count; e++) {
        tsr_floats v[4];
        TSR_UNROLL
        for (int row = 0; row < 4; row++)
            v[row] = tsr_simd_load_row(xq + tsr_entry_slot(entries[e]), consecutive, row);
        tsr_simd_transpose(v);
        const tsr_float4 *shift = shifts + tsr_entry_shift(entries[e]);
        const tsr_floats x = v[0] + shift->x - origin.x, y = v[1] + shift->y - origin.y,
                         z = v[2] + shift->z - origin.z;
        tsr_floats least = tsr_splat(0.0f);
        TSR_UNROLL
        for (int i = 1; i < TSR_CLUSTER_SIZE; i++)
            least = tsr_simd_min(least,
                                 terms[i].norm2 + terms[i].x * x + terms[i].y * y + terms[i].z * z);
        /* What is not far is near: a NaN stays in the list, for the forces to report. */
        near[e] = (tsr_u8)~tsr_simd_below(radius * radius - x * x - y * y - z * z, least);
    }
}
#endif
