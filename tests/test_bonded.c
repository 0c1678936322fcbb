/* What does not depend on the back end. */
#include "physics/chain.h"
#include "support/kernels.h"

#include <string.h>

static void test_polar_angle_matches_atan2(tsr_test *t)
{
    for (int i = 0; i < 100000; i++) {
        const float x = (float)tsr_test_normal(t), y = (float)tsr_test_normal(t);
        const double exact = atan2((double)y, (double)x);
        TSR_EXPECT_NEAR(t, tsr_polar_angle(x, y), exact, 2.4e-7 * fabs(exact)); /* 2 ulp */
    }
}

static void test_the_kernels_compile_for_cuda_and_stay_in_registers(tsr_test *t)
{
    const char *report = tsr_test_compile_cuda(t, 90, "bonded/kernels/bonded.h", NULL);
    if (!report) return;
    for (; (report = strstr(report, " bytes stack frame")) != NULL; report++)
        TSR_EXPECT(t, strncmp(report - 2, " 0", 2) == 0);
}

TSR_TESTS(TSR_TEST(test_polar_angle_matches_atan2),
          TSR_TEST(test_the_kernels_compile_for_cuda_and_stay_in_registers))
