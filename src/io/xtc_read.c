#include "io/frame_source.h"
#include "io/xtc_layout.h"

#include <endian.h>
#include <string.h>

typedef struct point {
    int64_t along[3];
} point;

typedef struct decoder {
    const tsr_u8 *stream; /* followed by enough bytes for any one group to overrun it */
    size_t bits_read;
    point low;
    uint32_t range[3];
    int anchor_bits;
    int size_class, followers;
    float unit;     /* nm */
    bool has_stray; /* a point outside the frame's own bounds */
} decoder;

/* 1 to 56 bits. */
static inline uint64_t get_bits(decoder *d, int count)
{
    uint64_t word = 0;
    memcpy(&word, d->stream + d->bits_read / 8, sizeof word);
    word = be64toh(word) << d->bits_read % 8;
    d->bits_read += (size_t)count;
    return word >> (64 - count);
}

/* A number of 1 to 56 bits, lowest byte first. */
static inline uint64_t get_reversed(decoder *d, int count)
{
    const uint64_t bits = get_bits(d, count);
    const int whole = (count - 1) & ~7, rest = count - whole;
    const uint64_t top = bits & ((1U << rest) - 1);
    return __builtin_bswap64(bits >> rest) >> 1 >> (63 - whole) | top << whole;
}

/* Three digits from one number of up to 72 bits. */
static inline point get_packed(decoder *d, uint32_t y_range, uint32_t z_range, int count)
{
    uint64_t upper = 0, z = 0;
    if (count <= 56) {
        const uint64_t number = get_reversed(d, count);
        upper = number / z_range;
        z = number % z_range;
    } else {
        const uint64_t low = get_reversed(d, 32);
        const wide_uint number = (wide_uint)get_reversed(d, count - 32) << 32 | low;
        upper = (uint64_t)(number / z_range);
        z = (uint64_t)(number % z_range);
    }
    return (point){{(uint32_t)(upper / y_range), (uint32_t)(upper % y_range), (uint32_t)z}};
}

/* Points count from the frame's low corner. */
static point get_anchor(decoder *d)
{
    if (d->anchor_bits) return get_packed(d, d->range[1], d->range[2], d->anchor_bits);
    point p;
    for (int k = 0; k < 3; k++) p.along[k] = (int64_t)get_bits(d, bit_length(d->range[k]));
    return p;
}

static point get_follower(decoder *d, point before)
{
    const int32_t range = class_range[d->size_class];
    point p = get_packed(d, range, range, d->size_class);
    for (int k = 0; k < 3; k++) p.along[k] += before.along[k] - range / 2;
    return p;
}

static tsr_vec3 position_of(decoder *d, point p)
{
    float x[3];
    for (int k = 0; k < 3; k++) {
        d->has_stray |= (uint64_t)p.along[k] >= d->range[k];
        x[k] = (float)(p.along[k] + d->low.along[k]) * d->unit;
    }
    return tsr_vec(x[0], x[1], x[2]);
}

/* Returns the size of the group, or 0 if it makes no sense. */
static int get_group(decoder *d, tsr_vec3 *x, int left)
{
    point p = get_anchor(d);
    int change = 0;
    if (get_bits(d, 1)) {
        const int code = (int)get_bits(d, 5);
        d->followers = code / 3;
        change = code % 3 - 1;
    }
    const bool has_class = d->size_class >= FIRST_CLASS && d->size_class <= LAST_CLASS;
    if (d->followers >= left || (d->followers > 0 && !has_class)) return 0;

    x[d->followers > 0] = position_of(d, p); /* the anchor comes after its first follower */
    for (int i = 1; i <= d->followers; i++) {
        p = get_follower(d, p);
        x[i > 1 ? i : 0] = position_of(d, p);
    }
    d->size_class += change;
    return d->followers + 1;
}

static bool read_bounds(tsr_xdr_input *in, decoder *d)
{
    const float precision = tsr_get_f32(in);
    for (int k = 0; k < 3; k++) d->low.along[k] = tsr_get_i32(in);
    for (int k = 0; k < 3; k++) {
        const int64_t range = tsr_get_i32(in) - d->low.along[k] + 1;
        if (range < 1 || range > UINT32_MAX) return false;
        d->range[k] = (uint32_t)range;
    }
    d->anchor_bits = packed_anchor_bits(d->range);
    d->size_class = tsr_get_i32(in);
    d->unit = 1 / precision;
    /* GROMACS starts one class beyond the table if all atoms are far apart. */
    return precision > 0 && isfinite(precision) && d->size_class >= FIRST_CLASS &&
           d->size_class <= LAST_CLASS + 1;
}

static bool read_compressed(tsr_frame_source *source, bool is_large)
{
    const int count = source->atom_count;
    decoder d = {.stream = source->scratch};
    tsr_xdr_input in = tsr_frame_source_take(source, is_large ? 40 : 36);
    if (!read_bounds(&in, &d)) return false;
    const int64_t length = is_large ? tsr_get_i64(&in) : tsr_get_i32(&in);
    if (length < 0 || length > (int64_t)MAX_BYTES_PER_ATOM * count) return false;

    const size_t bytes = (size_t)length;
    (void)tsr_frame_source_take(source, (bytes + 3) / 4 * 4);
    for (int done = 0; done < count;) {
        const int size = get_group(&d, source->x + done, count - done);
        if (size == 0 || d.bits_read > 8 * bytes) return false;
        done += size;
    }
    return !d.has_stray && d.bits_read + 32 > 8 * bytes; /* no whole word is left over */
}

tsr_status tsr_xtc_read_frame(tsr_frame_source *source, tsr_error *err)
{
    tsr_xdr_input in = tsr_frame_source_take(source, 16);
    const int magic = tsr_get_i32(&in);
    if (magic != XTC_MAGIC && magic != XTC_LARGE_MAGIC)
        return tsr_fail(err, TSR_ERR_INPUT, "it is damaged, or is not in the .xtc format");
    TSR_TRY(tsr_frame_source_check_count(source, tsr_get_i32(&in), err));
    source->step = tsr_get_i32(&in);
    source->time = tsr_get_f32(&in);
    tsr_frame_source_vectors(source, false, 3, source->box);
    in = tsr_frame_source_take(source, 4);
    TSR_TRY(tsr_frame_source_check_count(source, tsr_get_i32(&in), err));

    source->has_x = true;
    if (source->atom_count <= MAX_UNCOMPRESSED_ATOMS)
        tsr_frame_source_vectors(source, false, source->atom_count, source->x);
    else if (!read_compressed(source, magic == XTC_LARGE_MAGIC))
        return tsr_fail(err, TSR_ERR_INPUT, "its compressed positions are damaged");
    return TSR_OK;
}
