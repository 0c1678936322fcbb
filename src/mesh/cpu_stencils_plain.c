#include "mesh/cpu_stencils_body.h"

const tsr_stencil_loops tsr_stencil_loops_plain = {locate, spread, gather};
