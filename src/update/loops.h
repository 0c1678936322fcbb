/* The item kernels of the update that the simd back end runs in lanes. */
#ifndef TSR_UPDATE_LOOPS_H
#define TSR_UPDATE_LOOPS_H

#include "base/isa.h"
#include "physics/dialect.h"

TSR_DECLARE_SIMD(tsr_item_loop, tsr_move_groups_loop);
TSR_DECLARE_SIMD(tsr_item_loop, tsr_measure_loop);
TSR_DECLARE_SIMD(tsr_item_loop, tsr_rescale_loop);
TSR_DECLARE_SIMD(tsr_item_loop, tsr_draw_noise_loop);

#endif
