/* Which pair kernel a GPU gets, and how it is launched. */
#ifndef TSR_NONBONDED_GPU_TUNING_H
#define TSR_NONBONDED_GPU_TUNING_H

#include "nonbonded/backend.h"

typedef struct tsr_gpu_tuning {
    bool is_legacy;
    int warps_per_block;
    int resident_warps[TSR_OUTPUTS_COUNT]; /* the launch bound, for each multiprocessor */
    bool reloads_i_atoms;
    size_t dynamic_shared_bytes;
    tsr_cache_preference cache;

    int piece_batches; /* default kernel: the most that a warp takes */
    int row_parts;     /* legacy kernel: the warps that share a row */
} tsr_gpu_tuning;

/* Depends on the device and on the structure of the run, never on timing. States it in `notes`. */
tsr_gpu_tuning tsr_tune_for_gpu(const tsr_device_info *info, const tsr_pair_context *context,
                                const tsr_notes *notes);

#endif
