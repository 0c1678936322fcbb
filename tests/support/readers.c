#include "support/readers.h"

#include "io/cpt.h"
#include "io/cpt_seal.h"
#include "io/tpr.h"
#include "io/trajectory.h"

#include <string.h>

static tsr_status read_run_input(const char *path, tsr_error *err)
{
    tsr_model model;
    const tsr_status status = tsr_tpr_read(path, &model, err);
    tsr_pool_free(&model.pool);
    return status;
}

static tsr_status read_checkpoint(const char *path, const tsr_model *model, tsr_error *err)
{
    tsr_pool pool = {0};
    tsr_checkpoint checkpoint;
    const tsr_status status = tsr_cpt_read(path, model, &(tsr_notes){0}, &pool, &checkpoint, err);
    tsr_pool_free(&pool);
    return status;
}

static tsr_status read_trajectory(const char *path, int atom_count, tsr_error *err)
{
    const tsr_notes silence = {0};
    tsr_trajectory *trajectory = NULL;
    TSR_TRY(tsr_trajectory_open(path, atom_count, &silence, &trajectory, err));
    const tsr_frame *frame = NULL;
    tsr_status status = TSR_OK;
    do {
        status = tsr_trajectory_next(trajectory, &frame, err);
    } while (frame);
    tsr_trajectory_close(trajectory);
    return status;
}

tsr_status tsr_test_read(const char *path, const tsr_model *model, tsr_error *err)
{
    const char *extension = strrchr(path, '.');
    if (strcmp(extension, ".tpr") == 0) return read_run_input(path, err);
    if (strcmp(extension, ".cpt") == 0) return read_checkpoint(path, model, err);
    return read_trajectory(path, model->topology.atom_count, err);
}

bool tsr_test_is_clean_refusal(const char *path, tsr_status status, const tsr_error *err)
{
    return (status == TSR_ERR_INPUT || status == TSR_ERR_UNSUPPORTED) &&
           strstr(err->message, path) && !strchr(err->message, '\n');
}

void tsr_test_reseal(void *bytes, size_t size)
{
    if (size < TSR_CPT_SEAL_BYTES) return;
    uint8_t *seal = (uint8_t *)bytes + size - TSR_CPT_SEAL_BYTES;
    if (memcmp(seal + TSR_MD5_BYTES, TSR_CPT_SEAL_MARK, strlen(TSR_CPT_SEAL_MARK)) == 0)
        tsr_cpt_seal(bytes, size - TSR_CPT_SEAL_BYTES, seal);
}
