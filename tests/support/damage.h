/* Seeded damage to the bytes of a file. */
#ifndef TSR_TESTS_DAMAGE_H
#define TSR_TESTS_DAMAGE_H

#include <stddef.h>
#include <stdint.h>

/* Cuts the file, flips a bit, clears a block, or gives a number an absurd value. Returns the new
 * size, which is no larger. */
size_t tsr_test_damage(void *bytes, size_t size, unsigned *seed);

#endif
