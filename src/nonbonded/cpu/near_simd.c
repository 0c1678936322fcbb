/* The distance test of the simd back end, with j-atoms in the lanes. */
#include "base/simd.h"
#include "nonbonded/cpu/kernels.h"

/* About the first i-atom, |j - i|^2 = |j|^2 + (|i|^2 - 2 i.j): three multiply-adds for each
 * i-atom. The terms are a few nm^2, so their cancellation costs under 1e-6 nm. */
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
    for (int i = 1; i < TSR_CLUSTER_SIZE; i++) {
        const tsr_vec3 r = tsr_sub(tsr_xyz(xq_i[i < i_count ? i : 0]), origin);
        terms[i].x = tsr_splat(-2 * r.x);
        terms[i].y = tsr_splat(-2 * r.y);
        terms[i].z = tsr_splat(-2 * r.z);
        terms[i].norm2 = tsr_splat(tsr_norm2(r));
    }

    for (int first = 0; first < count * TSR_CLUSTER_SIZE; first += TSR_LANES) {
        unsigned atom[TSR_LANES], shift[TSR_LANES];
        TSR_UNROLL
        for (int lane = 0; lane < TSR_LANES; lane++) {
            const tsr_u32 entry =
                entries[tsr_imin(first / TSR_CLUSTER_SIZE + lane / TSR_CLUSTER_SIZE, count - 1)];
            atom[lane] =
                (tsr_entry_slot(entry) + (first % TSR_CLUSTER_SIZE) + lane % TSR_CLUSTER_SIZE) *
                sizeof *xq;
            shift[lane] = tsr_entry_shift(entry) * sizeof *shifts;
        }
        tsr_floats v[4];
        TSR_UNROLL
        for (int row = 0; row < 4; row++)
            v[row] = tsr_simd_load_row(xq, atom, row) + tsr_simd_load_row(shifts, shift, row);
        tsr_simd_transpose(v);
        const tsr_floats x = v[0] - origin.x, y = v[1] - origin.y, z = v[2] - origin.z;
        tsr_floats least = tsr_splat(0.0f);
        TSR_UNROLL
        for (int i = 1; i < TSR_CLUSTER_SIZE; i++)
            least = tsr_simd_min(least,
                                 terms[i].norm2 + terms[i].x * x + terms[i].y * y + terms[i].z * z);
        /* What is not far is near: a NaN stays in the list, for the forces to report. */
        const unsigned bits = tsr_simd_below(radius * radius - x * x - y * y - z * z, least) ^
                              ((1U << TSR_LANES) - 1);
        const int e = first / TSR_CLUSTER_SIZE, place = first % TSR_CLUSTER_SIZE;
        near[e] = (tsr_u8)(place ? near[e] | bits << place : bits);
        if (TSR_LANES > 8 && e + 1 < count) near[e + 1] = (tsr_u8)(bits >> 8);
    }
}
