/* Writes the sample run inputs into a folder, for scripts/fuzz. */
#include "support/samples.h"

#include <stdlib.h>

int main(int argc, char **argv)
{
    if (argc != 2) return EXIT_FAILURE;
    tsr_test t = {.folder = argv[1]};
    for (int n = 0; n < TSR_TEST_SAMPLES; n++) tsr_test_write_sample(&t, n);
    tsr_pool_free(&t.pool);
    return t.failures ? EXIT_FAILURE : EXIT_SUCCESS;
}
