/* A device that compiles kernels for an NVIDIA architecture and runs none of them. The modules set
 * up on it as on a GPU, so all kernels of a run can be checked on a machine that has only NVRTC. */
#include "device/cuda_compiler.h"
#include "device/driver.h"

#include <stdio.h>
#include <string.h>

typedef struct compile_only {
    tsr_driver driver; /* the host's, but for kernels, zeroing and closing */
    tsr_nvrtc *compiler;
    tsr_notes notes;
} compile_only;

static void close_nothing(tsr_device *device)
{
    (void)device;
}

static void release(tsr_device *device, tsr_handle_kind kind, void *handle)
{
    if (kind != TSR_HANDLE_PROGRAM && kind != TSR_HANDLE_KERNEL)
        tsr_host_driver.release(device, kind, handle);
}

/* There is no crew to share this. */
static void zero(tsr_device *device, tsr_stream stream, void *array, size_t bytes)
{
    (void)device, (void)stream;
    memset(array, 0, bytes);
}

static void *compile(tsr_device *device, const char *file, const char *source)
{
    const compile_only *self = device->state;
    void *cubin = tsr_obtain_cubin(device, self->compiler, file, source);
    if (cubin) tsr_note(&self->notes, TSR_INFO, "Compiled %s for %s", file, device->info.name);
    return cubin;
}

static void *find_kernel(tsr_device *device, void *program, const char *name)
{
    (void)device, (void)name;
    return program;
}

static void launch_nothing(tsr_device *device, tsr_stream stream, const tsr_launch *launch)
{
    (void)device, (void)stream, (void)launch;
}

bool tsr_open_compile_only(tsr_device *device, const tsr_device_request *request,
                           const tsr_notes *notes)
{
    compile_only *self = device->state = tsr_device_new_record(device, sizeof *self);
    if (!self) return false;
    device->status = tsr_nvrtc_open(request->compile_only, TSR_NEWEST_CUDA, &device->pool,
                                    &self->compiler, &device->error);
    if (device->status != TSR_OK) return false;
    tsr_nvrtc_hurry(self->compiler);
    self->notes = *notes;
    self->driver = tsr_host_driver;
    self->driver.close = close_nothing;
    self->driver.release = release;
    self->driver.zero = zero;
    self->driver.compile = compile;
    self->driver.find_kernel = find_kernel;
    self->driver.launch = launch_nothing;
    device->driver = &self->driver;

    /* What every architecture offers at least. */
    device->info = (tsr_device_info){.backend = TSR_BACKEND_CUDA,
                                     .runs_blocks = true,
                                     .workers = TSR_GPU_WORKERS,
                                     .multiprocessors = 1,
                                     .architecture = request->compile_only,
                                     .warp_width = 32,
                                     .compiler_version = tsr_nvrtc_version(self->compiler),
                                     .resident_blocks = 16,
                                     .max_block_threads = 1024,
                                     .shared_bytes = 48 << 10,
                                     .most_shared_bytes = 48 << 10};
    (void)snprintf(device->info.name, sizeof device->info.name, "sm_%d", request->compile_only);
    return true;
}
