/* `tessera devices`. */
#include "cli/commands.h"
#include "cli/parser.h"
#include "device/survey.h"

static const option help = {"h", SWITCH, "", "no", .help = "print this help", .heading = "Options"};
static const option_table table = {"devices", &help, 1};

static void print_host(const tsr_device_info *info)
{
    printf("    %d usable hardware thread%s\n", info->workers, info->workers == 1 ? "" : "s");
    printf("    runs the whole step, with %s kernels: -backend %s\n", tsr_isa_name(info->isa),
           tsr_backend_name(info->backend));
}

static void print_accelerator(const tsr_found_device *device)
{
    const tsr_device_info *info = &device->info;
    const bool is_cuda = info->backend == TSR_BACKEND_CUDA;
    printf("    %d %s", info->multiprocessors, is_cuda ? "multiprocessors" : "compute units");
    if (info->architecture) printf(", sm_%d", info->architecture);
    if (info->warp_width) printf(", warps of %d", info->warp_width);
    printf(", %zu KB of shared memory, %s %d.%d\n", info->shared_bytes >> 10,
           is_cuda ? "NVRTC" : "OpenCL C", info->compiler_version / 10,
           info->compiler_version % 10);
    printf("    runs the whole step%s: -backend %s -gpu_id %d\n",
           info->has_graphs ? ", in graphs" : "", tsr_backend_name(info->backend), device->id);
    if (info->is_cpu)
        printf("    is a CPU, on which this back end is slow: it runs only if asked for\n");
}

static void print_device(const tsr_found_device *device, tsr_backend choice)
{
    const tsr_device_info *info = &device->info;
    const char *api = info->backend == TSR_BACKEND_CUDA     ? "CUDA"
                      : info->backend == TSR_BACKEND_OPENCL ? "OpenCL"
                                                            : "CPU";
    printf("%s", api);
    if (info->runs_blocks) printf(" %d", device->id);
    printf(": %s%s\n", info->name[0] ? info->name : "none",
           info->backend == choice && device->id == 0 ? "  [auto picks this]" : "");
    if (!device->is_usable)
        printf("    cannot be used: %s\n", device->obstacle.message);
    else if (info->runs_blocks)
        print_accelerator(device);
    else
        print_host(info);
}

static tsr_status list_devices(tsr_pool *pool, tsr_error *err)
{
    tsr_switches switches;
    TSR_TRY(tsr_read_switches(&switches, err));
    tsr_survey *survey = TSR_NEW(pool, tsr_survey, 1);
    if (!survey) return tsr_pool_status(pool, err);
    tsr_survey_devices(&switches, survey);
    for (int i = 0; i < survey->count; i++) print_device(&survey->found[i], survey->choice);
    if (survey->choice == TSR_BACKEND_AUTO) printf("auto fails: %s\n", survey->no_choice.message);
    const tsr_notes notes = terminal_notes(TSR_NOTE);
    tsr_note_switches(&switches, TSR_ON_HOST | TSR_ON_SIMD | TSR_ON_OPENCL | TSR_ON_CUDA, "",
                      &notes);
    return TSR_OK;
}

int devices_main(int argc, char **argv)
{
    tsr_pool pool = {0};
    tsr_error err;
    option_value wants_help;
    tsr_status status = parse_words(&table, argc - 2, argv + 2, &pool, &wants_help, &err);
    if (status == TSR_OK && wants_help.on) {
        (void)puts("Usage: tessera devices\n\n"
                   "Lists the CPU and each CUDA and OpenCL device: what would run on it, the\n"
                   "options that select it, or why it cannot be used.");
        print_table(&table, IMPLEMENTED, stdout);
    } else if (status == TSR_OK) {
        status = list_devices(&pool, &err);
    }
    tsr_pool_free(&pool);
    return conclude_command(status, &err);
}
