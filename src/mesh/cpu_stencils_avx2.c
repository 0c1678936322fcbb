#include "mesh/cpu_stencils.h"

#if defined(__x86_64__)
#include "mesh/cpu_stencils_body.h"

const tsr_stencil_loops tsr_stencil_loops_avx2 = {locate, spread, gather};
#endif
