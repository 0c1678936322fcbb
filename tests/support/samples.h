/* Small run inputs that have, between them, every feature of a .tpr file. Each can be run, which
 * gives a checkpoint and trajectories. Damaged copies of all these test the readers. */
#ifndef TSR_TESTS_SAMPLES_H
#define TSR_TESTS_SAMPLES_H

#include "support/test.h"

enum { TSR_TEST_SAMPLES = 10 };

/* Writes NAME.tpr into the test's folder, and returns NAME. */
const char *tsr_test_write_sample(tsr_test *t, int number);

#endif
