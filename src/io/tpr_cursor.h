/* Reads the values of a .tpr file in order. The first failure sticks: it fills the error, and every
 * later read yields zeros, so that callers test the status once for each record. */
#ifndef TSR_IO_TPR_CURSOR_H
#define TSR_IO_TPR_CURSOR_H

#include "base/pool.h"
#include "physics/vector.h"

typedef struct tsr_tpr_cursor {
    const unsigned char *bytes;
    size_t size, offset;
    int version;
    size_t real_size; /* 4 or 8 */
    bool packed;      /* small types take their own width, not four bytes */
    const char *path;
    tsr_pool scratch; /* lives as long as the file is being read */
    tsr_status status;
    tsr_error *err;
} tsr_tpr_cursor;

/* Points into the file, and has no terminator. */
typedef struct tsr_tpr_text {
    const char *start;
    size_t length;
} tsr_tpr_text;

typedef struct tsr_tpr_list {
    int count;
    const int *items;
} tsr_tpr_list;

/* Fails the cursor unless `holds`; `what` names the value. Returns whether the cursor is sound. */
bool tsr_tpr_require(tsr_tpr_cursor *in, bool holds, const char *what);

/* Whether `count` values of `size` bytes remain. If not, the cursor fails. */
bool tsr_tpr_holds(tsr_tpr_cursor *in, int64_t count, size_t size);

/* Zeroed memory. NULL, with the cursor failed, if there is none or it had failed before. */
void *tsr_tpr_alloc(tsr_tpr_cursor *in, tsr_pool *pool, int64_t count, size_t size);
#define TSR_TPR_NEW(in, pool, type, count) ((type *)tsr_tpr_alloc(in, pool, count, sizeof(type)))

void tsr_tpr_skip_ints(tsr_tpr_cursor *in, int64_t count);
void tsr_tpr_skip_reals(tsr_tpr_cursor *in, int64_t count);

int tsr_tpr_u8(tsr_tpr_cursor *in);
int tsr_tpr_u16(tsr_tpr_cursor *in);
bool tsr_tpr_bool(tsr_tpr_cursor *in);
int tsr_tpr_int(tsr_tpr_cursor *in);
int64_t tsr_tpr_i64(tsr_tpr_cursor *in);
float tsr_tpr_f32(tsr_tpr_cursor *in);
double tsr_tpr_f64(tsr_tpr_cursor *in);
double tsr_tpr_real(tsr_tpr_cursor *in);
tsr_vec3 *tsr_tpr_vectors(tsr_tpr_cursor *in, tsr_pool *pool, int count);
tsr_tpr_text tsr_tpr_string(tsr_tpr_cursor *in);
bool tsr_tpr_text_is(tsr_tpr_text text, const char *word);

/* The number of things that follow, each of at least `size` bytes. It is safe to allocate by. */
int tsr_tpr_count(tsr_tpr_cursor *in, size_t size);

/* An integer from 0 up to, but not including, `limit`. */
int tsr_tpr_index(tsr_tpr_cursor *in, int limit, const char *what);

/* Integers in scratch memory: `count` of them, or as many as the file says first. */
tsr_tpr_list tsr_tpr_ints(tsr_tpr_cursor *in, int64_t count);
tsr_tpr_list tsr_tpr_counted_ints(tsr_tpr_cursor *in);

#endif
