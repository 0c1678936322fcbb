/* Kernels in tests. */
#ifndef TSR_TESTS_KERNELS_H
#define TSR_TESTS_KERNELS_H

#include "device/sources.h"
#include "support/test.h"

/* The headers of tests/kernels, as "kernels/NAME.h", for tsr_device_set_sources. */
extern const tsr_source tsr_test_sources[];

/* Compiles a kernel file with NVRTC, which needs no GPU, and records a failure if it cannot.
 * Returns ptxas's report of registers and spills; or NULL, also on a machine without NVRTC. */
const char *tsr_test_compile_cuda(tsr_test *t, int architecture, const char *file,
                                  const tsr_define *defines);

#endif
