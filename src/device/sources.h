/* Kernel sources, which the build embeds in the binary (cmake/embed.cmake). */
#ifndef TSR_DEVICE_SOURCES_H
#define TSR_DEVICE_SOURCES_H

#include "device/device.h"

/* A table of these ends with a NULL path. */
typedef struct tsr_source {
    const char *path; /* as an #include names it */
    const char *text;
} tsr_source;

/* The headers of src/physics and of each kernels/ folder. */
extern const tsr_source tsr_library_sources[];

/* Lets the device compile the caller's own kernel files too. The table is borrowed. */
void tsr_device_set_sources(tsr_device *device, const tsr_source *sources);

/* One translation unit: the defines, then `file` with each #include "..." replaced by its text.
 * `extra` may be NULL. The caller frees *out. */
tsr_status tsr_flatten_source(const tsr_source *extra, const char *file, const tsr_define *defines,
                              char **out, tsr_error *err);

#endif
