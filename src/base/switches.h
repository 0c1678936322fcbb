/* Overrides of the engine's own choices, for those who tune or debug kernels. */
#ifndef TSR_BASE_SWITCHES_H
#define TSR_BASE_SWITCHES_H

#include <stdbool.h>

/* All zero overrides nothing. Of two that share a line, at most one is set. */
typedef struct tsr_switches {
    bool legacy_kernel, default_kernel;
    bool tabulated_ewald, analytical_ewald;
    bool no_gpu_timing, time_every_step;
    bool blocking_waits, polling_waits;
    bool always_energy, never_energy; /* the pair kernel's flavour on a GPU */
    bool always_prune;
    bool single_launches;
    bool no_simd;
} tsr_switches;

#endif
