/* What the files of the model's check share. Private to them. */
#ifndef TSR_MODEL_CHECK_PARTS_H
#define TSR_MODEL_CHECK_PARTS_H

#include "model/model.h"

/* Kernels compute in single precision, and multiply several of these values together. */
#define LARGE 1e12
#define SMALL 1e-6
#define LONGEST_BOX 1e4     /* nm, where a float resolves 0.001 nm */
#define FARTHEST_ATOM 1e5   /* nm */
#define LARGEST_CHARGE 1e4  /* e */
#define LARGEST_ENERGY 1e20 /* kJ/mol */
#define LAST_STEP 4e18      /* so that the sum of two steps fits in 64 bits */

/* False for a NaN. */
static inline bool within(double value, double low, double high)
{
    return value >= low && value <= high;
}

static inline bool is_modest(double value)
{
    return within(value, -LARGE, LARGE);
}

typedef struct range {
    bool applies;
    const char *name;
    double value, low, high;
} range;

static inline tsr_status check_ranges(const range *rows, size_t count, tsr_error *err)
{
    for (const range *row = rows; row < rows + count; row++)
        if (row->applies && !within(row->value, row->low, row->high))
            return tsr_fail(err, TSR_ERR_INPUT, "%s is %g, but must be from %g to %g", row->name,
                            row->value, row->low, row->high);
    return TSR_OK;
}

#define CHECK_RANGES(rows, err) check_ranges((rows), sizeof(rows) / sizeof *(rows), (err))

/* The topology's groups are sound already. */
tsr_status tsr_check_settings(const tsr_settings *settings, const tsr_topology *top,
                              tsr_error *err);

/* The settings and the box are sound already. */
tsr_status tsr_check_mesh_spacing(const tsr_model *model, tsr_error *err);

/* Checks the masses too. The topology's interactions are sound already. */
tsr_status tsr_check_sites(const tsr_topology *top, tsr_pool *scratch, tsr_error *err);

/* The topology's state A is sound already. */
tsr_status tsr_check_alchemy(const tsr_model *model, tsr_error *err);

/* The topology and the start are sound already. */
tsr_status tsr_check_pull(const tsr_model *model, tsr_pool *scratch, tsr_error *err);

#endif
