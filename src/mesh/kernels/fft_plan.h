/* How a transform along one axis is cut into passes.
 *
 * Pass p cuts each block of span(p) points into radix(p) blocks, in place, by decimation in
 * frequency. That leaves the frequencies in digit-reversed order, from which the inverse passes
 * start: a convolution never reorders. A CPU takes only the radices from this. */
#ifndef TSR_MESH_KERNELS_FFT_PLAN_H
#define TSR_MESH_KERNELS_FFT_PLAN_H

#include "physics/dialect.h"

enum {
    TSR_FFT_MAX_PASSES = 5,
    TSR_FFT_MAX_RADIX = 16, /* of a butterfly in registers */
    TSR_FFT_RADIX_BITS = 5,
    TSR_FFT_ROUGH_SHARE = 32 /* the most points for one thread in a rough pass */
};

/* There are at least two passes; a radix may be 1. Prime factors above TSR_FFT_MAX_RADIX make up
 * one "rough" radix, which is that of pass 1, and pass 1 is then not the last. */
typedef struct tsr_fft_plan {
    int size;
    int passes;
    int radices; /* TSR_FFT_RADIX_BITS for each pass, from the low end; 0 stands for `rough` */
    int rough;   /* 1 if there is none */
} tsr_fft_plan;

TSR_INLINE tsr_fft_plan tsr_make_fft_plan(int size, int passes, int radices, int rough)
{
    const tsr_fft_plan plan = {size, passes, radices, rough};
    return plan;
}

TSR_INLINE int tsr_fft_radix(tsr_fft_plan plan, int pass)
{
    const int field = (plan.radices >> (TSR_FFT_RADIX_BITS * pass)) % (1 << TSR_FFT_RADIX_BITS);
    return field > 0 ? field : plan.rough;
}

TSR_INLINE int tsr_fft_span(tsr_fft_plan plan, int pass)
{
    int span = plan.size;
    TSR_UNROLL
    for (int earlier = 0; earlier < TSR_FFT_MAX_PASSES; earlier++)
        if (earlier < pass) span /= tsr_fft_radix(plan, earlier);
    return span;
}

/* Where the forward passes leave a frequency. */
TSR_INLINE int tsr_fft_position(tsr_fft_plan plan, int frequency)
{
    tsr_u32 rest = (tsr_u32)frequency, position = 0;
    TSR_UNROLL
    for (int pass = 0; pass < TSR_FFT_MAX_PASSES; pass++)
        if (pass < plan.passes) {
            const tsr_u32 radix = (tsr_u32)tsr_fft_radix(plan, pass);
            position = position * radix + (pass < plan.passes - 1 ? rest % radix : rest);
            rest /= radix;
        }
    return (int)position;
}

#endif
