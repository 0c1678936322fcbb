/* Stockham's passes: decimation in frequency from one array to another, which sorts as it goes. */
#include "mesh/cpu_fft.h"

/* A pass finds `done` interleaved transforms of radix * rest points, and leaves done * radix
 * interleaved transforms of `rest` points. */
typedef struct pass {
    size_t radix, done, rest;
    const tsr_float2 *roots;
    tsr_points from, to;
} pass;

TSR_INLINE void run_butterflies(int radix, pass p)
{
    const size_t apart = p.done * p.rest;
    for (size_t point = 0; point < p.rest; point++) {
        const size_t first = point * p.done;
        for (size_t n = 0; n < p.done; n++) {
            tsr_complex v[TSR_FFT_MAX_RADIX];
            TSR_UNROLL
            for (int j = 0; j < radix; j++) v[j] = *tsr_point(p.from, first + n + j * apart);
            tsr_butterfly(radix, v);
            if (point > 0) {
                TSR_UNROLL
                for (int k = 1; k < radix; k++)
                    v[k] = tsr_complex_multiply(v[k], p.roots[first * k]);
            }
            TSR_UNROLL
            for (int k = 0; k < radix; k++) *tsr_point(p.to, first * radix + n + k * p.done) = v[k];
        }
    }
}

/* For a radix that has no butterfly: each output is a plain sum. */
static void run_rough_pass(const pass *p)
{
    const size_t apart = p->done * p->rest, size = apart * p->radix;
    for (size_t first = 0; first < apart; first += p->done)
        for (size_t n = 0; n < p->done; n++)
            for (size_t k = 0; k < p->radix; k++) {
                tsr_complex sum = tsr_complex_zero();
                for (size_t j = 0, root = first * k; j < p->radix; j++) {
                    const tsr_complex point = *tsr_point(p->from, first + n + j * apart);
                    sum = tsr_complex_add(sum, tsr_complex_multiply(point, p->roots[root]));
                    root += k * apart;
                    if (root >= size) root -= size;
                }
                *tsr_point(p->to, first * p->radix + n + k * p->done) = sum;
            }
}

/* clang-format off */
#define EACH_RADIX(DO) \
    DO(1) DO(2) DO(3) DO(4) DO(5) DO(6) DO(7) DO(8) DO(9) DO(10) DO(11) DO(12) DO(13) DO(14) DO(15) DO(16)
#define DEFINE_PASS(radix) \
    static void run_pass_of_##radix(const pass *p) { run_butterflies(radix, *p); }
#define NAME_PASS(radix) run_pass_of_##radix,
/* clang-format on */

EACH_RADIX(DEFINE_PASS)

static void (*const passes[TSR_FFT_MAX_RADIX])(const pass *) = {EACH_RADIX(NAME_PASS)};

void tsr_transform_lines(const tsr_cpu_fft *fft, tsr_points from, tsr_points to,
                         const tsr_mesh_scratch *scratch)
{
    pass p = {.done = 1, .rest = (size_t)fft->plan.size, .roots = fft->roots, .from = from};
    for (int n = 0; n < fft->plan.passes; n++) {
        p.radix = (size_t)tsr_fft_radix(fft->plan, n);
        p.rest /= p.radix;
        p.to = n == fft->plan.passes - 1 ? to : tsr_points_of(scratch->spares[n % 2]);
        (p.radix > TSR_FFT_MAX_RADIX ? run_rough_pass : passes[p.radix - 1])(&p);
        p.done *= p.radix;
        p.from = p.to;
    }
}
