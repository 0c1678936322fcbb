/* The address sanitizer sees no access just past the end of a mapped file, which is padded to a
 * page, or of a pool's array, which is padded to a cache line. The linker's --wrap puts these in
 * the place of the real functions, so that it does. */
#include "base/pool.h"

#include <stdint.h>
#include <stdlib.h>
#include <unistd.h>

// NOLINTBEGIN(bugprone-reserved-identifier): the linker and the sanitizer fix these names
void __asan_poison_memory_region(const volatile void *start, size_t size);
void *__real_tsr_pool_alloc(tsr_pool *pool, size_t count, size_t size);

void *__wrap_tsr_pool_alloc(tsr_pool *pool, size_t count, size_t size)
{
    enum { GUARD = 64 };
    size_t bytes = 0;
    if (__builtin_mul_overflow(count, size, &bytes) || bytes > SIZE_MAX / 2) abort();
    char *array = __real_tsr_pool_alloc(pool, bytes + GUARD, 1);
    if (array) __asan_poison_memory_region(array + bytes, GUARD);
    return array;
}

void *__wrap_mmap(void *place, size_t size, int protection, int flags, int file, off_t offset)
{
    (void)place, (void)protection, (void)flags;
    void *copy = malloc(size);
    if (!copy || pread(file, copy, size, offset) != (ssize_t)size) abort();
    return copy;
}

int __wrap_munmap(void *copy, size_t size)
{
    (void)size;
    free(copy);
    return 0;
}
// NOLINTEND(bugprone-reserved-identifier)
