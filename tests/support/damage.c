#include "support/damage.h"

#include <endian.h>
#include <math.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

enum { WORD = 4 };

static size_t below(size_t limit, unsigned *seed)
{
    return (size_t)rand_r(seed) % limit;
}

#define PICK(values, seed) (values)[below(sizeof(values) / sizeof *(values), (seed))]

static uint32_t word_at(const uint8_t *place)
{
    uint32_t word = 0;
    memcpy(&word, place, WORD);
    return be32toh(word);
}

/* A float from 1e-9 to 1e9, or the upper half of a double. */
static bool is_real(uint32_t word)
{
    const uint32_t exponent = word >> 23 & 255;
    return exponent >= 97 && exponent <= 157;
}

/* A .tpr file aligns nothing, so a number is known by its looks. */
static uint8_t *find_number(uint8_t *bytes, size_t size, unsigned *seed)
{
    uint8_t *place = bytes;
    for (int tries = 0; tries < 8; tries++) {
        place = bytes + below(size - WORD + 1, seed);
        const uint32_t word = word_at(place);
        if (is_real(word) || (word > 0 && word < 256)) break;
    }
    return place;
}

static void make_absurd(uint8_t *place, unsigned *seed)
{
    static const int32_t counts[] = {0, -1, 1, 2, 255, 4096, 65536, 30000000, INT32_MAX, INT32_MIN};
    static const float reals[] = {NAN,  INFINITY, 0,    -1,    1e-38f, 1e-5f,
                                  1e3f, 1e5f,     1e9f, 1e11f, -1e11f, 3e38f};
    uint32_t word = word_at(place);
    if (is_real(word))
        memcpy(&word, &PICK(reals, seed), WORD);
    else
        word = below(4, seed) == 0 ? word + 1 : (uint32_t)PICK(counts, seed);
    word = htobe32(word);
    memcpy(place, &word, WORD);
}

size_t tsr_test_damage(void *bytes, size_t size, unsigned *seed)
{
    enum { CUT, CLEAR, FLIP, FLIP_TOO, KINDS = 8, BLOCK = 64 };
    if (size < WORD) return 0;
    uint8_t *file = bytes;
    const size_t at = below(size, seed);
    switch (below(KINDS, seed)) {
    case CUT: return at;
    case CLEAR: memset(file + at, 0, size - at < BLOCK ? size - at : BLOCK); break;
    case FLIP:
    case FLIP_TOO: file[at] ^= (uint8_t)(1 << below(8, seed)); break;
    default: make_absurd(find_number(file, size, seed), seed);
    }
    return size;
}
