/* Small records, one for each lane, to and from vectors. Lane n's record starts index[n] * stride
 * bytes into an array, at any multiple of 4. Only its own words are touched, of which there are up
 * to four, so other threads may work on its neighbours. */
#ifndef TSR_BASE_SIMD_RECORDS_H
#define TSR_BASE_SIMD_RECORDS_H

#include "base/simd.h"

#define TSR_SIMD_UNROLL _Pragma("GCC unroll 16")

enum { TSR_ROW_QUADS = TSR_LANES / 4 };

typedef unsigned tsr_word_quad __attribute__((vector_size(16)));
typedef double tsr_word_pairs __attribute__((vector_size(16)));

/* To be written as a vector and read one by one, or the other way round. */
typedef union tsr_indices {
    tsr_ints all;
    unsigned of[TSR_LANES];
} tsr_indices;

/* As indices, they make consecutive records, whose addresses the compiler knows. */
static const union {
    unsigned widest[16];
    tsr_indices indices;
} tsr_counting = {{0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15}};
#define tsr_lane_numbers (tsr_counting.indices)

TSR_SIMD_INLINE tsr_quad tsr_simd_quad_of(tsr_floats v, int n)
{
    tsr_quad quad;
    memcpy(&quad, (const char *)&v + (size_t)n * sizeof quad, sizeof quad);
    return quad;
}

/* The total may wrap. */
TSR_SIMD_INLINE int tsr_simd_sum_ints(tsr_ints v)
{
    tsr_word_quad sum = {0};
    TSR_SIMD_UNROLL
    for (int n = 0; n < TSR_ROW_QUADS; n++)
        sum += (tsr_word_quad)tsr_simd_quad_of((tsr_floats)v, n);
    sum += (tsr_word_quad){sum[2], sum[3], sum[0], sum[1]};
    sum += (tsr_word_quad){sum[1], sum[0], sum[3], sum[2]};
    return (int)sum[0];
}

TSR_SIMD_INLINE float tsr_simd_read_word(const char *address)
{
    float word;
    memcpy(&word, address, sizeof word);
    return word;
}

TSR_SIMD_INLINE tsr_quad tsr_simd_read_record(const char *record, int words)
{
    tsr_quad quad;
    if (words == 4) {
        memcpy(&quad, record, sizeof quad);
        return quad;
    }
    double pair;
    memcpy(&pair, record, sizeof pair);
    quad = (tsr_quad)(tsr_word_pairs){pair, 0};
    if (words == 3) quad[2] = tsr_simd_read_word(record + sizeof pair);
    return quad;
}

TSR_SIMD_INLINE void tsr_simd_write_record(char *record, int words, tsr_quad quad)
{
    const double pair = ((tsr_word_pairs)quad)[0];
    const float third = quad[2];
    if (words == 4)
        memcpy(record, &quad, sizeof quad);
    else
        memcpy(record, &pair, sizeof pair);
    if (words == 3) memcpy(record + sizeof pair, &third, sizeof third);
}

/* The first word of each record. */
TSR_SIMD_INLINE tsr_floats tsr_simd_gather_word(const void *array, const tsr_indices *index,
                                                size_t stride)
{
    tsr_quad quads[TSR_ROW_QUADS];
    TSR_SIMD_UNROLL
    for (int n = 0; n < TSR_ROW_QUADS; n++) {
        const char *bytes = array;
        quads[n] = (tsr_quad){tsr_simd_read_word(bytes + index->of[4 * n] * stride),
                              tsr_simd_read_word(bytes + index->of[4 * n + 1] * stride),
                              tsr_simd_read_word(bytes + index->of[4 * n + 2] * stride),
                              tsr_simd_read_word(bytes + index->of[4 * n + 3] * stride)};
    }
    return tsr_simd_join(quads);
}

/* out[w] becomes word w of each record, of two to four. */
TSR_SIMD_INLINE void tsr_simd_gather(const void *array, const tsr_indices *index, size_t stride,
                                     int words, tsr_floats out[4])
{
    TSR_SIMD_UNROLL
    for (int row = 0; row < 4; row++) {
        tsr_quad quads[TSR_ROW_QUADS];
        TSR_SIMD_UNROLL
        for (int n = 0; n < TSR_ROW_QUADS; n++)
            quads[n] =
                tsr_simd_read_record((const char *)array + index->of[4 * n + row] * stride, words);
        out[row] = tsr_simd_join(quads);
    }
    tsr_simd_transpose(out);
}

/* The reverse, which spoils `in`. Lanes that share a record must agree on it. */
TSR_SIMD_INLINE void tsr_simd_scatter(void *array, const tsr_indices *index, size_t stride,
                                      int words, tsr_floats in[4])
{
    tsr_simd_transpose(in);
    TSR_SIMD_UNROLL
    for (int lane = 0; lane < TSR_LANES; lane++)
        tsr_simd_write_record((char *)array + index->of[lane] * stride, words,
                              tsr_simd_quad_of(in[lane % 4], lane / 4));
}

/* Adds the bits of a quad to four ints, which may wrap. */
TSR_SIMD_INLINE void tsr_simd_add_ints(void *record, tsr_quad bits)
{
    tsr_word_quad sum;
    memcpy(&sum, record, sizeof sum);
    sum += (tsr_word_quad)bits;
    memcpy(record, &sum, sizeof sum);
}

/* To the first three ints of records whose fourth means nothing. Lanes may share a record. */
TSR_SIMD_INLINE void tsr_simd_accumulate(void *array, const tsr_indices *index, size_t stride,
                                         tsr_ints x, tsr_ints y, tsr_ints z)
{
    tsr_floats rows[4] = {(tsr_floats)x, (tsr_floats)y, (tsr_floats)z, (tsr_floats)z};
    tsr_simd_transpose(rows);
    TSR_SIMD_UNROLL
    for (int lane = 0; lane < TSR_LANES; lane++)
        tsr_simd_add_ints((char *)array + index->of[lane] * stride,
                          tsr_simd_quad_of(rows[lane % 4], lane / 4));
}

#endif
