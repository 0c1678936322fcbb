/* GPU libraries are loaded at run time, so that one binary runs on machines without them. They
 * are never unloaded: they start threads and register exit handlers. Private to src/device. */
#ifndef TSR_DEVICE_LIBRARY_H
#define TSR_DEVICE_LIBRARY_H

#include "base/error.h"

#include <stddef.h>

/* A table of these ends with a NULL name. */
typedef struct tsr_symbol {
    const char *name;
    size_t offset; /* of its function pointer in the struct of calls */
} tsr_symbol;

/* Fills the struct `calls`. TSR_ERR_UNSUPPORTED if the library or a symbol is absent. */
tsr_status tsr_load_library(const char *file, const tsr_symbol *symbols, void *calls,
                            tsr_error *err);

#endif
