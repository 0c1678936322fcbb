/* The pair kernel of the simd back end, for AVX-512. */
#if defined(__AVX512F__)
#include "nonbonded/cpu/simd_forces.h"

const tsr_cpu_kernels tsr_avx512_kernels = {"AVX-512", TSR_LANES, tsr_find_near_avx2, add_forces};
#endif
