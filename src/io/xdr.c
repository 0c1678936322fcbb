#include "io/xdr.h"

#include <endian.h>
#include <string.h>

void tsr_put_i32(tsr_file *file, int32_t value)
{
    const uint32_t word = htobe32((uint32_t)value);
    tsr_file_write(file, &word, sizeof word);
}

void tsr_put_i64(tsr_file *file, int64_t value)
{
    const uint64_t word = htobe64((uint64_t)value);
    tsr_file_write(file, &word, sizeof word);
}

void tsr_put_f32(tsr_file *file, float value)
{
    tsr_put_i32(file, tsr_float_bits(value));
}

void tsr_put_f64(tsr_file *file, double value)
{
    int64_t bits = 0;
    memcpy(&bits, &value, sizeof bits);
    tsr_put_i64(file, bits);
}

void tsr_put_vectors(tsr_file *file, const tsr_vec3 *vectors, int count)
{
    enum { CHUNK = 4096 };
    uint32_t words[3 * CHUNK];
    for (int first = 0; first < count; first += CHUNK) {
        const size_t length = (size_t)(count - first < CHUNK ? count - first : CHUNK);
        memcpy(words, vectors + first, length * sizeof *vectors);
        for (size_t i = 0; i < 3 * length; i++) words[i] = htobe32(words[i]);
        tsr_file_write(file, words, length * sizeof *vectors);
    }
}

static size_t padding(size_t count)
{
    return -count & 3;
}

void tsr_put_bytes(tsr_file *file, const void *bytes, size_t count)
{
    tsr_put_i32(file, (int32_t)count);
    tsr_file_write(file, bytes, count);
    tsr_file_write(file, "\0\0\0", padding(count));
}

void tsr_put_string(tsr_file *file, const char *text)
{
    tsr_put_bytes(file, text, strlen(text));
}

void tsr_put_sized_string(tsr_file *file, const char *text)
{
    tsr_put_i32(file, (int32_t)strlen(text) + 1);
    tsr_put_string(file, text);
}

/* The next `count` bytes, or NULL. */
static const tsr_u8 *take(tsr_xdr_input *in, size_t count)
{
    in->overrun |= count > in->left;
    if (in->overrun) return NULL;
    in->next += count;
    in->left -= count;
    return in->next - count;
}

int32_t tsr_get_i32(tsr_xdr_input *in)
{
    uint32_t word = 0;
    const tsr_u8 *bytes = take(in, sizeof word);
    if (bytes) memcpy(&word, bytes, sizeof word);
    return (int32_t)be32toh(word);
}

int64_t tsr_get_i64(tsr_xdr_input *in)
{
    const uint64_t high = (uint32_t)tsr_get_i32(in);
    return (int64_t)(high << 32 | (uint32_t)tsr_get_i32(in));
}

float tsr_get_f32(tsr_xdr_input *in)
{
    return tsr_bits_float(tsr_get_i32(in));
}

double tsr_get_f64(tsr_xdr_input *in)
{
    const int64_t bits = tsr_get_i64(in);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

tsr_xdr_text tsr_get_string(tsr_xdr_input *in)
{
    const size_t length = (uint32_t)tsr_get_i32(in);
    const char *start = (const char *)take(in, length + padding(length));
    return start ? (tsr_xdr_text){start, length} : (tsr_xdr_text){"", 0};
}

tsr_xdr_text tsr_get_sized_string(tsr_xdr_input *in)
{
    (void)tsr_get_i32(in);
    return tsr_get_string(in);
}
