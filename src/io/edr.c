#include "io/edr.h"

#include "io/edr_blocks.h"
#include "io/xdr.h"

void tsr_edr_write_names(tsr_file *file, const tsr_energy_table *table)
{
    tsr_put_i32(file, TSR_EDR_NAMES_MAGIC);
    tsr_put_i32(file, TSR_EDR_VERSION);
    tsr_put_i32(file, table->count);
    for (int i = 0; i < table->count; i++) {
        tsr_put_string(file, table->names[i]);
        tsr_put_string(file, table->units[i]);
    }
}

void tsr_edr_write_frame(tsr_file *file, const tsr_energy_table *table, const tsr_energy_sums *sums,
                         const tsr_dhdl *dhdl, int64_t step, double time, double dt)
{
    const bool with_sums = sums->recent_samples > 1;
    tsr_put_f32(file, -2e10f); /* where the oldest version had the time */
    tsr_put_i32(file, TSR_EDR_FRAME_MAGIC);
    tsr_put_i32(file, TSR_EDR_VERSION);
    tsr_put_f64(file, time);
    tsr_put_i64(file, step);
    tsr_put_i32(file, with_sums ? (int32_t)sums->recent_samples : 0);
    tsr_put_i64(file, sums->recent_steps);
    tsr_put_f64(file, dt);
    tsr_put_i32(file, table->count);
    tsr_put_i32(file, 0); /* reserved */
    tsr_edr_put_blocks(file, dhdl, TSR_BLOCK_SHAPES);
    tsr_put_i32(file, table->count * 4 * (int)sizeof(float)); /* tells readers the precision */
    tsr_put_i64(file, 0);                                     /* reserved */
    for (int i = 0; i < table->count; i++) {
        tsr_put_f32(file, table->values[i]);
        if (!with_sums) continue;
        tsr_put_f32(file, (float)sums->recent_scatter[i]);
        tsr_put_f32(file, (float)sums->recent_sum[i]);
    }
    tsr_edr_put_blocks(file, dhdl, TSR_BLOCK_DATA);
}
