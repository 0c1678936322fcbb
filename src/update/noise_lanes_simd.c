/* The kernel draw_noise of kernels/noise.h. The generator's lanes are 64 bits wide and it has no
 * branch, so they are left to the compiler. */
#include "base/simd.h"
#include "update/kernels/noise.h"
#include "update/loops.h"

enum { SLOTS_AT_ONCE = 64 };

void TSR_SIMD_NAME(tsr_draw_noise_loop)(const void *args, int begin, int end, int worker)
{
    (void)worker;
    const tsr_draw_noise_args a = *(const tsr_draw_noise_args *)args;
    const tsr_i64 step = a.clock->step;
    for (int first = begin; first < end; first += SLOTS_AT_ONCE) {
        const int count = tsr_imin(SLOTS_AT_ONCE, end - first), *atoms = a.atom_of_slot + first;
        tsr_u64 bits[SLOTS_AT_ONCE];
#pragma omp simd
        for (int n = 0; n < count; n++) bits[n] = tsr_noise_bits(a.seed, step, atoms[n]);
        for (int n = 0; n < count; n++)
            if (atoms[n] >= 0)
                a.noise[first + n] = tsr_noise_of_bits(&a, a.bath_of_atom[atoms[n]], bits[n]);
    }
}
