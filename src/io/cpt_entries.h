/* Reads the values of a checkpoint. Private to its reader. */
#ifndef TSR_IO_CPT_ENTRIES_H
#define TSR_IO_CPT_ENTRIES_H

#include "io/cpt_layout.h"
#include "io/xdr.h"

enum { MAX_TREE_DEPTH = 32 };

typedef struct cpt_input {
    tsr_xdr_input xdr;
    bool damaged; /* sticks, like xdr.overrun */
} cpt_input;

static inline bool is_sound(const cpt_input *in)
{
    return !in->damaged && !in->xdr.overrun;
}

static inline void expect(cpt_input *in, bool holds)
{
    in->damaged |= !holds && !in->xdr.overrun;
}

/* A count of things that take at least `bytes` each, so that no loop outruns the file. */
static inline int get_length(cpt_input *in, size_t bytes)
{
    const int count = tsr_get_i32(&in->xdr);
    expect(in, count >= 0);
    in->xdr.overrun |= count > 0 && (size_t)count > in->xdr.left / bytes;
    return is_sound(in) ? count : 0;
}

/* A count of steps, samples or bytes. Even in a damaged file, the sum of two cannot overflow. */
static inline int64_t get_tally(cpt_input *in)
{
    const int64_t tally = tsr_get_i64(&in->xdr);
    expect(in, tally >= 0 && tally < INT64_MAX / 2);
    return is_sound(in) ? tally : 0;
}

/* Reads the start of an entry of `count` real numbers, and returns their type. */
static inline int start_reals(cpt_input *in, int count)
{
    expect(in, tsr_get_i32(&in->xdr) == count);
    const int type = tsr_get_i32(&in->xdr);
    expect(in, type == CPT_F32 || type == CPT_F64);
    return type;
}

static inline double get_real(cpt_input *in, int type)
{
    const double value = type == CPT_F64 ? tsr_get_f64(&in->xdr) : tsr_get_f32(&in->xdr);
    expect(in, isfinite(value));
    return value;
}

/* `values` may be NULL, to skip the entry. They need not be finite. */
static inline void get_doubles(cpt_input *in, double *values, int count)
{
    const int type = start_reals(in, count);
    for (int i = 0; i < count; i++) {
        const double value = type == CPT_F64 ? tsr_get_f64(&in->xdr) : tsr_get_f32(&in->xdr);
        if (values) values[i] = value;
    }
}

static inline void get_finite_doubles(cpt_input *in, double *values, int count)
{
    const int type = start_reals(in, count);
    for (int i = 0; values && i < count; i++) values[i] = get_real(in, type);
}

static inline void get_vectors(cpt_input *in, tsr_vec3 *vectors, int count)
{
    const int type = start_reals(in, 3 * count);
    for (int i = 0; i < count; i++) {
        vectors[i].x = (float)get_real(in, type);
        vectors[i].y = (float)get_real(in, type);
        vectors[i].z = (float)get_real(in, type);
    }
}

static inline void get_matrix(cpt_input *in, float matrix[3][3])
{
    const int type = start_reals(in, 9);
    for (int k = 0; k < 9; k++) matrix[k / 3][k % 3] = (float)get_real(in, type);
}

static inline int get_count(cpt_input *in)
{
    expect(in, tsr_get_i32(&in->xdr) == 1);
    expect(in, tsr_get_i32(&in->xdr) == CPT_I32);
    return get_length(in, sizeof(float));
}

static inline void skip_value(cpt_input *in, int tag, int depth)
{
    expect(in, depth < MAX_TREE_DEPTH);
    if (tag == 'O' || tag == 'A') {
        for (int left = get_length(in, sizeof(int32_t)); left > 0 && is_sound(in); left--) {
            if (tag == 'O') (void)tsr_get_sized_string(&in->xdr);
            skip_value(in, tsr_get_i32(&in->xdr), depth + 1);
        }
    } else if (tag == 's') {
        (void)tsr_get_sized_string(&in->xdr);
    } else if (tag == 'l' || tag == 'd') {
        (void)tsr_get_i64(&in->xdr);
    } else {
        expect(in, tag == 'b' || tag == 'i' || tag == 'f' || tag == 'c' || tag == 'u');
        (void)tsr_get_i32(&in->xdr);
    }
}

#endif
