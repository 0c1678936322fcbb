/* The topology's listed interactions, turned into the items of kernels/layout.h on the host. */
#ifndef TSR_BONDED_ITEMS_H
#define TSR_BONDED_ITEMS_H

#include "model/model.h"

typedef struct tsr_bonded_items {
    int count;
    tsr_u8 *codes;   /* [count] */
    int *first_rows; /* [count]: where each item's record starts */
    int chain_count;
    tsr_int4 *atoms; /* [chain_count]; unused places hold a valid atom */
    int row_count;
    tsr_float4 *rows;
} tsr_bonded_items;

/* The arrays belong to `pool`. */
tsr_status tsr_bonded_make_items(const tsr_model *model, tsr_pool *pool, tsr_bonded_items *out,
                                 tsr_error *err);

#endif
