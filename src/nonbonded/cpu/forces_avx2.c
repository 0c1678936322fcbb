/* The pair kernel of the simd back end, for AVX2. */
#if defined(__AVX2__)
#include "nonbonded/cpu/simd_forces.h"

const tsr_cpu_kernels tsr_avx2_kernels = {"AVX2", TSR_LANES, tsr_find_near_avx2, add_forces};
#endif
