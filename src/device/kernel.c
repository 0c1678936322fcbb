/* Creating and launching kernels. */
#include "device/driver.h"

tsr_kernel *tsr_kernel_create(tsr_device *device, const char *file, const tsr_define *defines,
                              const tsr_kernel_signature *signature, tsr_item_loop *host_loop)
{
    (void)file, (void)defines;
    if (!host_loop && !device->info.runs_blocks)
        tsr_device_fail(device, TSR_ERR_UNSUPPORTED, "the %s back end cannot run %s",
                        tsr_backend_name(device->info.backend), signature->name);
    if (device->status != TSR_OK) return NULL;
    tsr_kernel *kernel = tsr_device_new_record(device, sizeof *kernel);
    if (kernel) *kernel = (tsr_kernel){signature, host_loop, NULL};
    return kernel;
}

void tsr_launch_items(tsr_device *device, tsr_stream stream, const tsr_kernel *kernel, int count,
                      const void *args)
{
    if (device->status != TSR_OK || count <= 0) return;
    const int blocks = (count - 1) / TSR_ITEM_BLOCK_THREADS + 1;
    const tsr_launch launch = {kernel, args, count, blocks, TSR_ITEM_BLOCK_THREADS};
    device->driver->launch(device, stream, &launch);
}

void tsr_launch_blocks(tsr_device *device, tsr_stream stream, const tsr_kernel *kernel, int blocks,
                       int threads, const void *args)
{
    if (device->status != TSR_OK || blocks <= 0) return;
    const tsr_launch launch = {kernel, args, blocks, blocks, threads};
    device->driver->launch(device, stream, &launch);
}
