/* A pool owns host allocations that share a lifetime, so that one call frees them all. */
#ifndef TSR_BASE_POOL_H
#define TSR_BASE_POOL_H

#include "base/error.h"

#include <stddef.h>

/* All zero is an empty pool. Not thread-safe. */
typedef struct tsr_pool {
    struct tsr_pool_block *newest;
    size_t refused_bytes; /* size of the first allocation that failed, or 0 */
} tsr_pool;

/* Zeroed and aligned to a cache line. NULL only on failure, which the pool remembers: allocate
 * several arrays, then ask tsr_pool_status once. */
void *tsr_pool_alloc(tsr_pool *pool, size_t count, size_t size);
#define TSR_NEW(pool, type, count) ((type *)tsr_pool_alloc((pool), (size_t)(count), sizeof(type)))

/* A terminated copy of `length` bytes. */
char *tsr_pool_string(tsr_pool *pool, const char *text, size_t length);

/* TSR_ERR_MEMORY, with the size, if any allocation failed. */
tsr_status tsr_pool_status(const tsr_pool *pool, tsr_error *err);

/* Leaves the pool empty. The pool may itself lie in one of its own allocations. */
void tsr_pool_free(tsr_pool *pool);

#endif
