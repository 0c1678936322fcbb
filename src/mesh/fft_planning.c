#include "mesh/fft_planning.h"

#include "physics/constants.h"

static int largest_radix_in(int size)
{
    int radix = TSR_FFT_MAX_RADIX;
    while (size % radix != 0) radix--;
    return radix;
}

/* Writes `size` as a product of `count` radices, largest first, and the largest as small as it can
 * be: passes are then even in their work. */
static bool factorise(int size, int count, int *radices)
{
    if (count == 0) return size == 1;
    for (int radix = 1; radix <= TSR_FFT_MAX_RADIX; radix++) {
        if (size % radix != 0 || !factorise(size / radix, count - 1, radices + 1)) continue;
        radices[0] = radix;
        if (count == 1 || radices[1] <= radix) return true;
    }
    return false;
}

static int power_of_two_in(int number)
{
    return number & -number;
}

tsr_fft_plan tsr_plan_fft(int size)
{
    tsr_fft_plan plan = {.size = size, .rough = size};
    while (largest_radix_in(plan.rough) > 1) plan.rough /= largest_radix_in(plan.rough);
    int radices[TSR_FFT_MAX_PASSES] = {0}, count = 2;
    while (!factorise(size / plan.rough, count, radices)) count++;

    /* The last radix is the stride between frequencies: an odd one avoids a GPU's bank conflicts.
     */
    for (int i = 0; i < count - 1; i++)
        if (power_of_two_in(radices[i]) < power_of_two_in(radices[count - 1])) {
            const int odder = radices[i];
            radices[i] = radices[count - 1];
            radices[count - 1] = odder;
        }
    for (int i = 0; i < count; i++) {
        if (i == 1 && plan.rough > 1) plan.passes++;
        plan.radices |= radices[i] << (TSR_FFT_RADIX_BITS * plan.passes++);
    }
    return plan;
}

void tsr_fill_fft_roots(int size, tsr_float2 *roots)
{
    for (int k = 0; k < size; k++) {
        const double angle = -2 * TSR_PI * k / size;
        roots[k] = tsr_make_float2((float)cos(angle), (float)sin(angle));
    }
}
