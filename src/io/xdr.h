/* XDR (RFC 4506), the encoding of GROMACS's binary output: big-endian, in units of four bytes. */
#ifndef TSR_IO_XDR_H
#define TSR_IO_XDR_H

#include "io/file.h"
#include "physics/vector.h"

void tsr_put_i32(tsr_file *file, int32_t value);
void tsr_put_i64(tsr_file *file, int64_t value);
void tsr_put_f32(tsr_file *file, float value);
void tsr_put_f64(tsr_file *file, double value);
void tsr_put_vectors(tsr_file *file, const tsr_vec3 *vectors, int count);
/* The count, the bytes, and zeros up to a multiple of four. */
void tsr_put_bytes(tsr_file *file, const void *bytes, size_t count);
void tsr_put_string(tsr_file *file, const char *text);
/* GROMACS's own form of string: the length with a terminator, then the XDR string. */
void tsr_put_sized_string(tsr_file *file, const char *text);

/* Reads from memory. Past the end it yields zeros and sets `overrun`, which sticks. */
typedef struct tsr_xdr_input {
    const tsr_u8 *next;
    size_t left;
    bool overrun;
} tsr_xdr_input;

/* Not terminated. Points into the input. */
typedef struct tsr_xdr_text {
    const char *start;
    size_t length;
} tsr_xdr_text;

int32_t tsr_get_i32(tsr_xdr_input *in);
int64_t tsr_get_i64(tsr_xdr_input *in);
float tsr_get_f32(tsr_xdr_input *in);
double tsr_get_f64(tsr_xdr_input *in);
tsr_xdr_text tsr_get_string(tsr_xdr_input *in);
tsr_xdr_text tsr_get_sized_string(tsr_xdr_input *in);

#endif
