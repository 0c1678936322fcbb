/* Compiled kernels on disk, in $XDG_CACHE_HOME/tessera or ~/.cache/tessera.
 *
 * Nothing here fails: an entry that is damaged or cannot be written only costs a compilation. */
#ifndef TSR_DEVICE_CACHE_H
#define TSR_DEVICE_CACHE_H

#include "base/pool.h"

#include <stdint.h>

/* `compiler` names all that, beside the source, decides the result. */
uint64_t tsr_cache_key(const char *compiler, const char *source);

/* The entry's bytes, in `pool`, or NULL. */
void *tsr_cache_read(uint64_t key, tsr_pool *pool, size_t *size);
/* Other processes see all of an entry or none of it. */
void tsr_cache_write(uint64_t key, const void *bytes, size_t size);

#endif
