#include "io/md5.h"

#include <endian.h>
#include <math.h>
#include <string.h>

enum { BLOCK = 64, STEPS = 64 };

static void absorb(uint32_t state[4], const uint32_t sines[STEPS], const uint8_t block[BLOCK])
{
    static const int rotation[4][4] = {
        {7, 12, 17, 22}, {5, 9, 14, 20}, {4, 11, 16, 23}, {6, 10, 15, 21}};
    static const int first_word[4] = {0, 1, 5, 0}, word_stride[4] = {1, 5, 3, 7};

    uint32_t words[16];
    memcpy(words, block, BLOCK);
    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
#pragma GCC unroll 64
    for (int i = 0; i < STEPS; i++) {
        const int round = i / 16, bits = rotation[round][i % 4];
        const uint32_t mixed[4] = {(b & c) | (~b & d), (d & b) | (~d & c), b ^ c ^ d, c ^ (b | ~d)};
        const uint32_t word = le32toh(words[(first_word[round] + word_stride[round] * i) % 16]);
        const uint32_t sum = a + mixed[round] + sines[i] + word;
        a = d;
        d = c;
        c = b;
        b += sum << bits | sum >> (32 - bits);
    }
    state[0] += a;
    state[1] += b;
    state[2] += c;
    state[3] += d;
}

void tsr_md5(const void *message, size_t length, uint8_t digest[TSR_MD5_BYTES])
{
    uint32_t sines[STEPS];
    for (int i = 0; i < STEPS; i++) sines[i] = (uint32_t)ldexp(fabs(sin(i + 1)), 32);

    uint32_t state[4] = {0x67452301, 0xefcdab89, 0x98badcfe, 0x10325476};
    const uint8_t *bytes = message;
    const size_t rest = length % BLOCK, whole = length - rest;
    for (size_t at = 0; at < whole; at += BLOCK) absorb(state, sines, bytes + at);

    /* The message is padded with a one, zeros, and its length in bits. */
    const uint64_t bit_count = htole64((uint64_t)length * 8);
    const size_t tail_size = rest + sizeof bit_count < BLOCK ? BLOCK : 2 * BLOCK;
    uint8_t tail[2 * BLOCK] = {0};
    memcpy(tail, bytes + whole, rest);
    tail[rest] = 0x80;
    memcpy(tail + tail_size - sizeof bit_count, &bit_count, sizeof bit_count);
    for (size_t at = 0; at < tail_size; at += BLOCK) absorb(state, sines, tail + at);

    for (int i = 0; i < 4; i++) state[i] = htole32(state[i]);
    memcpy(digest, state, TSR_MD5_BYTES);
}
