#include "base/pool.h"

#include <stdint.h>
#include <stdlib.h>
#include <string.h>

enum { CACHE_LINE = 64 };

struct tsr_pool_block {
    struct tsr_pool_block *older;
};

void *tsr_pool_alloc(tsr_pool *pool, size_t count, size_t size)
{
    const size_t overhead = sizeof(struct tsr_pool_block) + CACHE_LINE;
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes)) bytes = SIZE_MAX;
    /* calloc leaves large blocks untouched, so that unused capacity costs no memory. */
    struct tsr_pool_block *block = bytes < SIZE_MAX / 2 ? calloc(1, bytes + overhead) : NULL;
    if (!block) {
        if (!pool->refused_bytes) pool->refused_bytes = bytes + (bytes == 0);
        return NULL;
    }
    block->older = pool->newest;
    pool->newest = block;
    char *data = (char *)(block + 1);
    return data + (-(uintptr_t)data & (CACHE_LINE - 1));
}

char *tsr_pool_string(tsr_pool *pool, const char *text, size_t length)
{
    char *copy = TSR_NEW(pool, char, length + 1);
    if (copy) memcpy(copy, text, length);
    return copy;
}

tsr_status tsr_pool_status(const tsr_pool *pool, tsr_error *err)
{
    if (!pool->refused_bytes) return TSR_OK;
    return tsr_fail(err, TSR_ERR_MEMORY, "out of host memory: %.1f MB more were needed",
                    1e-6 * (double)pool->refused_bytes);
}

void tsr_pool_free(tsr_pool *pool)
{
    struct tsr_pool_block *block = pool->newest;
    *pool = (tsr_pool){0};
    while (block) {
        struct tsr_pool_block *older = block->older;
        free(block);
        block = older;
    }
}
