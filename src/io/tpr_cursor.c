#include "io/tpr_cursor.h"

#include <limits.h>
#include <string.h>

bool tsr_tpr_require(tsr_tpr_cursor *in, bool holds, const char *what)
{
    if (!holds && in->status == TSR_OK)
        in->status = tsr_fail(in->err, TSR_ERR_INPUT,
                              "%s is damaged: bad %s before byte %zu. Make it again with grompp",
                              in->path, what, in->offset);
    return in->status == TSR_OK;
}

bool tsr_tpr_holds(tsr_tpr_cursor *in, int64_t count, size_t size)
{
    size_t bytes = 0;
    if (!tsr_tpr_require(in, count >= 0, "count")) return false;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > in->size - in->offset)
        in->status = tsr_fail(in->err, TSR_ERR_INPUT,
                              "%s is truncated or damaged: what starts at byte %zu does not fit in "
                              "its %zu bytes. Copy it again, or make it again with grompp",
                              in->path, in->offset, in->size);
    return in->status == TSR_OK;
}

void *tsr_tpr_alloc(tsr_tpr_cursor *in, tsr_pool *pool, int64_t count, size_t size)
{
    if (in->status != TSR_OK) return NULL;
    void *memory = tsr_pool_alloc(pool, (size_t)count, size);
    if (!memory) in->status = tsr_pool_status(pool, in->err);
    return memory;
}

static void skip(tsr_tpr_cursor *in, int64_t count, size_t size)
{
    if (tsr_tpr_holds(in, count, size)) in->offset += (size_t)count * size;
}

void tsr_tpr_skip_ints(tsr_tpr_cursor *in, int64_t count)
{
    skip(in, count, 4);
}

void tsr_tpr_skip_reals(tsr_tpr_cursor *in, int64_t count)
{
    skip(in, count, in->real_size);
}

static uint64_t big_endian(tsr_tpr_cursor *in, size_t size)
{
    uint64_t value = 0;
    if (!tsr_tpr_holds(in, 1, size)) return 0;
    for (size_t i = 0; i < size; i++) value = value << 8 | in->bytes[in->offset + i];
    in->offset += size;
    return value;
}

int tsr_tpr_u8(tsr_tpr_cursor *in)
{
    return (uint8_t)big_endian(in, in->packed ? 1 : 4);
}

int tsr_tpr_u16(tsr_tpr_cursor *in)
{
    return (uint16_t)big_endian(in, in->packed ? 2 : 4);
}

bool tsr_tpr_bool(tsr_tpr_cursor *in)
{
    return big_endian(in, in->packed ? 1 : 4) != 0;
}

int tsr_tpr_int(tsr_tpr_cursor *in)
{
    return (int32_t)big_endian(in, 4);
}

int64_t tsr_tpr_i64(tsr_tpr_cursor *in)
{
    return (int64_t)big_endian(in, 8);
}

float tsr_tpr_f32(tsr_tpr_cursor *in)
{
    const uint32_t bits = (uint32_t)big_endian(in, 4);
    float value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

double tsr_tpr_f64(tsr_tpr_cursor *in)
{
    const uint64_t bits = big_endian(in, 8);
    double value = 0;
    memcpy(&value, &bits, sizeof value);
    return value;
}

double tsr_tpr_real(tsr_tpr_cursor *in)
{
    return in->real_size == 8 ? tsr_tpr_f64(in) : tsr_tpr_f32(in);
}

tsr_vec3 *tsr_tpr_vectors(tsr_tpr_cursor *in, tsr_pool *pool, int count)
{
    if (!tsr_tpr_holds(in, count, 3 * in->real_size)) return NULL;
    tsr_vec3 *vectors = TSR_TPR_NEW(in, pool, tsr_vec3, count);
    for (int i = 0; vectors && i < count; i++) {
        vectors[i].x = (float)tsr_tpr_real(in);
        vectors[i].y = (float)tsr_tpr_real(in);
        vectors[i].z = (float)tsr_tpr_real(in);
    }
    return vectors;
}

tsr_tpr_text tsr_tpr_string(tsr_tpr_cursor *in)
{
    if (!in->packed) tsr_tpr_skip_ints(in, 1); /* the length with a terminator */
    const int64_t length = in->packed ? tsr_tpr_i64(in) : tsr_tpr_int(in);
    if (!tsr_tpr_holds(in, length, 1)) return (tsr_tpr_text){"", 0};
    const tsr_tpr_text text = {(const char *)in->bytes + in->offset, (size_t)length};
    skip(in, in->packed ? length : (length + 3) / 4 * 4, 1);
    return text;
}

bool tsr_tpr_text_is(tsr_tpr_text text, const char *word)
{
    return text.length == strlen(word) && memcmp(text.start, word, text.length) == 0;
}

int tsr_tpr_count(tsr_tpr_cursor *in, size_t size)
{
    const int count = tsr_tpr_int(in);
    return tsr_tpr_holds(in, count, size) ? count : 0;
}

int tsr_tpr_index(tsr_tpr_cursor *in, int limit, const char *what)
{
    const int index = tsr_tpr_int(in);
    return tsr_tpr_require(in, index >= 0 && index < limit, what) ? index : 0;
}

tsr_tpr_list tsr_tpr_ints(tsr_tpr_cursor *in, int64_t count)
{
    const bool fits = tsr_tpr_holds(in, count, 4) && tsr_tpr_require(in, count <= INT_MAX, "count");
    int *items = fits && count > 0 ? TSR_TPR_NEW(in, &in->scratch, int, count) : NULL;
    if (!items) return (tsr_tpr_list){0, NULL};
    for (int i = 0; i < count; i++) items[i] = tsr_tpr_int(in);
    return (tsr_tpr_list){(int)count, items};
}

tsr_tpr_list tsr_tpr_counted_ints(tsr_tpr_cursor *in)
{
    return tsr_tpr_ints(in, tsr_tpr_int(in));
}
