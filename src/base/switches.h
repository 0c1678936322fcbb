/* Overrides of the engine's own choices, for those who tune or debug kernels. */
#ifndef TSR_BASE_SWITCHES_H
#define TSR_BASE_SWITCHES_H

#include "base/error.h"
#include "base/isa.h"

#include <stdbool.h>

/* All zero overrides nothing. Of two that share a line, at most one is set. */
typedef struct tsr_switches {
    bool legacy_kernel, default_kernel;
    bool tabulated_ewald, analytical_ewald;
    bool no_gpu_timing, time_every_step;
    bool blocking_waits, polling_waits;
    bool always_energy, never_energy;
    bool always_prune;
    bool single_launches;
    bool no_simd, names_isa;
    tsr_isa isa; /* if one is named */

    unsigned variables; /* a bit for each environment variable that set one of the above */
} tsr_switches;

/* The only call that reads them from the environment. A variable counts whatever its value,
 * but for the one that names an instruction set. Refuses two that contradict each other. */
tsr_status tsr_read_switches(tsr_switches *out, tsr_error *err);

/* Whether the variable of this name is one of them. */
bool tsr_is_switch(const char *name);

/* The kinds of back end that a switch can act on. */
enum { TSR_ON_HOST = 1, TSR_ON_OPENCL = 2, TSR_ON_CUDA = 4, TSR_ON_SIMD = 8 };

/* A NOTE for each variable: its effect, or that it has none on `place`. `scope` has the TSR_ON_
 * bits of that place, or 0 if no switch acts there. */
void tsr_note_switches(const tsr_switches *switches, unsigned scope, const char *place,
                       const tsr_notes *notes);

#endif
