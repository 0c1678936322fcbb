#include "mesh/gpu_layout.h"
#include "support/test.h"

/* The least that an OpenCL GPU offers, and what CUDA does. */
static const tsr_device_info devices[] = {{.max_block_threads = 256, .shared_bytes = 32768},
                                          {.max_block_threads = 1024, .shared_bytes = 49152}};

static bool is_valid_plan(tsr_test *t, tsr_fft_plan plan)
{
    if (plan.passes < (plan.rough > 1 ? 3 : 2) || plan.passes > TSR_FFT_MAX_PASSES) return false;
    int product = 1;
    for (int pass = 0; pass < plan.passes; pass++) {
        const int radix = tsr_fft_radix(plan, pass);
        if (pass == 1 && plan.rough > 1 ? radix != plan.rough : radix > TSR_FFT_MAX_RADIX)
            return false;
        product *= radix;
    }
    if (product != plan.size) return false;

    bool *taken = TSR_NEW(&t->pool, bool, plan.size);
    for (int frequency = 0; frequency < plan.size; frequency++) {
        const int position = tsr_fft_position(plan, frequency);
        if (position >= plan.size || taken[position]) return false;
        taken[position] = true;
    }
    return true;
}

static bool is_valid_axis(tsr_test *t, tsr_axis_layout axis, const tsr_device_info *info)
{
    const int points = axis.lines * axis.plan.size;
    return is_valid_plan(t, axis.plan) && axis.threads <= info->max_block_threads &&
           points <= axis.threads * TSR_FFT_ROUGH_SHARE &&
           (size_t)(points + axis.plan.size) * sizeof(tsr_float2) <= info->shared_bytes;
}

static void test_every_size_fits_or_is_refused_by_name(tsr_test *t)
{
    static const char *const names[] = {"fourier-nx", "fourier-ny", "fourier-nz"};
    const tsr_atoms atoms = {.slots = 1000};
    for (size_t d = 0; d < sizeof devices / sizeof *devices; d++)
        for (int axis = 0; axis < 3; axis++)
            for (int size = 4; size <= 4096; size++) {
                tsr_mesh_problem problem = {.size = {20, 20, 20}, .order = 4, .atoms = &atoms};
                problem.size[axis] = size;
                tsr_mesh_layout layout;
                const tsr_status status = tsr_lay_out_mesh(&problem, &devices[d], &layout, &t->err);
                if (status != TSR_OK && size > 1024) {
                    TSR_EXPECT_FAILURE(t, status, names[axis]);
                    continue;
                }
                const bool valid = status == TSR_OK &&
                                   is_valid_axis(t, layout.axis[axis], &devices[d]) &&
                                   layout.axis[0].threads % layout.axis[0].lines == 0;
                tsr_test_check(t, valid, __FILE__, __LINE__, "%s = %d", names[axis], size);
            }
}

TSR_TESTS(TSR_TEST(test_every_size_fits_or_is_refused_by_name))
