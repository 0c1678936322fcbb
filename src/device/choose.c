/* Choosing a back end. */
#include "device/driver.h"

#include <stdlib.h>
#include <string.h>

static const char *const backend_names[] = {
    [TSR_BACKEND_AUTO] = "auto",  [TSR_BACKEND_GPU] = "gpu",       [TSR_BACKEND_CPU] = "cpu",
    [TSR_BACKEND_CUDA] = "cuda",  [TSR_BACKEND_OPENCL] = "opencl", [TSR_BACKEND_SIMD] = "simd",
    [TSR_BACKEND_PLAIN] = "plain"};

const char *tsr_backend_name(tsr_backend backend)
{
    return backend_names[backend];
}

bool tsr_backend_from_name(const char *name, tsr_backend *out)
{
    for (tsr_backend backend = TSR_BACKEND_CUDA; backend <= TSR_BACKEND_PLAIN; backend++) {
        if (strcasecmp(name, backend_names[backend]) != 0) continue;
        *out = backend;
        return true;
    }
    return false;
}

tsr_status tsr_device_open(const tsr_device_request *request, const tsr_notes *notes,
                           tsr_device **out, tsr_error *err)
{
    *out = NULL;
    if (request->backend == TSR_BACKEND_CUDA || request->backend == TSR_BACKEND_OPENCL ||
        request->backend == TSR_BACKEND_GPU)
        return tsr_fail(err, TSR_ERR_UNSUPPORTED, "this build has no GPU driver");
    tsr_device *device = calloc(1, sizeof *device);
    if (!device) return tsr_fail(err, TSR_ERR_MEMORY, "out of host memory");
    tsr_open_host(device, request, notes);
    const tsr_status status = tsr_device_status(device, err);
    if (status == TSR_OK)
        *out = device;
    else
        tsr_device_close(device);
    return status;
}
