#include "device/library.h"

#include <dlfcn.h>
#include <string.h>

tsr_status tsr_load_library(const char *file, const tsr_symbol *symbols, void *calls,
                            tsr_error *err)
{
    void *library = dlopen(file, RTLD_LAZY | RTLD_LOCAL);
    if (!library) return tsr_fail(err, TSR_ERR_UNSUPPORTED, "%s", dlerror());
    for (; symbols && symbols->name; symbols++) {
        void *address = dlsym(library, symbols->name);
        if (!address)
            return tsr_fail(err, TSR_ERR_UNSUPPORTED, "%s is too old: it lacks %s", file,
                            symbols->name);
        memcpy((char *)calls + symbols->offset, (const void *)&address, sizeof address);
    }
    return TSR_OK;
}
