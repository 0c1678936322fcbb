/* The patches of kernels/layout.h on the host's threads. */
#ifndef TSR_BONDED_HOST_H
#define TSR_BONDED_HOST_H

#include "bonded/kernels/item.h"
#include "device/ledger.h"

/* Runs a patch's items of the common terms in SIMD lanes. Returns a bit for each other term that
 * the patch has. */
typedef tsr_u64 tsr_common_items(const tsr_bonded_forces_args *a, int patch, bool is_last,
                                 int worker, tsr_ledger ledger);
TSR_DECLARE_SIMD(tsr_common_items, tsr_run_common_items);

/* As tsr_launch_forces. */
void tsr_launch_host_patches(tsr_ledgers *ledgers, tsr_isa isa, tsr_stream stream, int patches,
                             const tsr_bonded_forces_args *args);

#endif
