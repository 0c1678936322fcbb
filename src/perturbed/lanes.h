/* The kernels of kernels/forces.h on the simd back end. */
#ifndef TSR_PERTURBED_LANES_H
#define TSR_PERTURBED_LANES_H

#include "device/ledger.h"

enum { TSR_LANE_SPAN = 512 }; /* pairs, which take some 5 us */

/* perturbed_forces and, on steps with slopes, perturbed_gaps. A unit is a span of the list. */
TSR_DECLARE_SIMD(tsr_force_task, tsr_perturbed_span);

#endif
