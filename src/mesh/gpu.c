#include "mesh/problem.h"

static tsr_status create(const tsr_mesh_problem *problem, tsr_pool *pool, const tsr_notes *notes,
                         void **state, tsr_error *err)
{
    (void)problem, (void)pool, (void)notes, (void)state;
    return tsr_fail(err, TSR_ERR_UNSUPPORTED, "coulombtype = PME is not implemented on GPUs");
}

const tsr_mesh_method tsr_mesh_on_gpu = {.create = create};
