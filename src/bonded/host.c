#include "bonded/host.h"

#include "bonded/kernels/bonded.h"

enum { UNIT_PATCHES = 4 };

typedef struct patch_job {
    tsr_bonded_forces_args args;
    tsr_common_items *run_common_items; /* NULL on the plain back end */
    int patches;
} patch_job;

_Static_assert(TSR_TERM_COUNT <= 64, "a term has no bit");

/* `terms` has a bit for each that is to be run. */
static void run_one_by_one(const tsr_bonded_forces_args *a, int index, tsr_u64 terms, int worker,
                           tsr_ledger ledger)
{
    const int *slots = a->slots + (size_t)index * TSR_PATCH_ATOMS;
    const int first = index * TSR_PATCH_ITEMS;
    tsr_patch patch;
    tsr_listed it = tsr_start_patch(a, &patch, worker);
    int count = 0;
    for (; count < TSR_PATCH_ATOMS && slots[count] >= 0; count++)
        tsr_load_patch_atom(&it, count, slots[count]);
    for (int i = first; i < first + TSR_PATCH_ITEMS && a->codes[i] != TSR_ITEM_PADDING; i++)
        if (terms >> (a->codes[i] & TSR_ITEM_TERM_BITS) & 1)
            tsr_run_item(&it, a->codes[i], a->items[i]);
    for (int place = 0; place < count; place++)
        tsr_enter_fixed(ledger, slots[place], patch.forces[0][place], patch.forces[1][place],
                        patch.forces[2][place]);
}

static void run_unit(const void *args, int unit, int worker, tsr_ledger ledger)
{
    const patch_job *job = args;
    const int end = tsr_imin((unit + 1) * UNIT_PATCHES, job->patches);
    for (int patch = unit * UNIT_PATCHES; patch < end; patch++) {
        const tsr_u64 left = job->run_common_items
                                 ? job->run_common_items(&job->args, patch,
                                                         patch + 1 == job->patches, worker, ledger)
                                 : UINT64_MAX;
        if (left) run_one_by_one(&job->args, patch, left, worker, ledger);
    }
}

void tsr_launch_host_patches(tsr_ledgers *ledgers, tsr_isa isa, tsr_stream stream, int patches,
                             const tsr_bonded_forces_args *args)
{
    const patch_job job = {*args, TSR_PICK_SIMD(isa, tsr_run_common_items), patches};
    tsr_launch_forces(ledgers, stream,
                      (tsr_force_job){.task = run_unit,
                                      .units = tsr_divide_up(patches, UNIT_PATCHES),
                                      .args = &job,
                                      .args_size = sizeof job});
}
