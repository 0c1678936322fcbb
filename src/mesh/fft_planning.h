/* What a transform of some size needs, on a GPU or a CPU. */
#ifndef TSR_MESH_FFT_PLANNING_H
#define TSR_MESH_FFT_PLANNING_H

#include "mesh/kernels/fft_plan.h"

/* In the fewest passes, which for any size up to 4096 is at most TSR_FFT_MAX_PASSES. */
tsr_fft_plan tsr_plan_fft(int size);

/* roots[k] = exp(-2 pi i k / size), for k < size. */
void tsr_fill_fft_roots(int size, tsr_float2 *roots);

#endif
