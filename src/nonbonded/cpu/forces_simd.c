/* The SIMD pair kernel, for vectors of any width. */
#include "nonbonded/cpu/simd_instances.h"

/* The i-atoms of a run of one energy group share the piece's energies. */
static void run_with_energies(const tsr_pair_context *context, atom_kernel *run, int first_slot,
                              int count, piece *p, const tsr_pair_tally *tally, tsr_vec3 *f)
{
    for (int i = 0; i < count;) {
        const int group = tsr_tally_group_of(tally, first_slot + i);
        memset(p->energies, 0, (size_t)p->end * sizeof *p->energies);
        for (; i < count && tsr_tally_group_of(tally, first_slot + i) == group; i++)
            f[i] = run(context, first_slot + i, p);
        tally_energies(p, group, tally);
    }
}

static void add_list_forces(const tsr_pair_context *context, atom_kernel *run,
                            const tsr_inner_list *list, const tsr_pair_tally *tally)
{
    const int first_slot = list->cluster * TSR_CLUSTER_SIZE;
    const int count = tsr_atoms_in_cluster(context, list->cluster);
    const tsr_float4 *xq = context->atoms->xq + first_slot;
    const tsr_vec3 origin = tsr_xyz(xq[0]);
    piece p;
    for (int start = 0; start < list->end; start += PIECE_ATOMS) {
        gather_piece(context, list, start, &p);
        tsr_vec3 f[TSR_CLUSTER_SIZE];
        if (tally->outputs == TSR_WITH_ENERGY)
            run_with_energies(context, run, first_slot, count, &p, tally, f);
        else
            for (int i = 0; i < count; i++) f[i] = run(context, first_slot + i, &p);
        scatter_forces(&p, tally);
        for (int i = 0; i < count; i++) tsr_tally_force(tally, first_slot + i, f[i]);
        if (tally->outputs == TSR_FORCES_ONLY) continue;

        tsr_tensor r_outer_f = sum_outer_products(&p, origin);
        for (int i = 0; i < count; i++)
            r_outer_f = tsr_add_outer(r_outer_f, tsr_sub(tsr_xyz(xq[i]), origin), f[i]);
        tsr_add_virial(tally->sums, r_outer_f);
    }
}

static void add_forces(const tsr_pair_context *context, const tsr_inner_list *lists, int count,
                       const tsr_pair_tally *tally)
{
    atom_kernel *run = pick_instance(&context->flavour, tally->outputs == TSR_WITH_ENERGY);
    const unsigned mode = tsr_simd_flush_underflows(); /* as in the repulsion of a filler */
    for (int n = 0; n < count; n++) add_list_forces(context, run, &lists[n], tally);
    tsr_simd_restore_mode(mode);
}

const tsr_cpu_kernels TSR_SIMD_NAME(tsr_pair_kernels) = {TSR_LANES, TSR_SIMD_NAME(tsr_find_near),
                                                         add_forces};
