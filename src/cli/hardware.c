#include "cli/hardware.h"

#include <stdlib.h>
#include <string.h>

static bool is(const options *o, option_id id, const char *choice)
{
    return strcmp(o->of[id].text, choice) == 0;
}

static bool is_cpu(tsr_backend backend)
{
    return backend == TSR_BACKEND_CPU || backend == TSR_BACKEND_SIMD ||
           backend == TSR_BACKEND_PLAIN;
}

static tsr_status contradiction(const options *o, option_id one, option_id other, tsr_error *err)
{
    return tsr_fail(err, TSR_ERR_INPUT, "-%s %s contradicts -%s %s", option_name(one),
                    o->of[one].text, option_name(other), o->of[other].text);
}

static tsr_status choose_backend(const options *o, const tsr_notes *notes, tsr_backend *backend,
                                 tsr_error *err)
{
    static const option_id tasks[] = {OPT_NB, OPT_PME, OPT_BONDED, OPT_UPDATE};
    enum { TASK_COUNT = sizeof tasks / sizeof *tasks };

    *backend = TSR_BACKEND_AUTO;
    const bool forced = !is(o, OPT_BACKEND, "auto");
    if (forced) (void)tsr_backend_from_name(o->of[OPT_BACKEND].text, backend);
    if (is(o, OPT_NB, "cpu")) {
        if (forced && !is_cpu(*backend)) return contradiction(o, OPT_NB, OPT_BACKEND, err);
        if (!forced) *backend = TSR_BACKEND_CPU;
    }
    const bool on_cpu = is_cpu(*backend);

    for (int i = 0; i < TASK_COUNT; i++) {
        if (!is(o, tasks[i], "gpu")) continue;
        if (on_cpu) return contradiction(o, tasks[i], forced ? OPT_BACKEND : OPT_NB, err);
        if (!forced) *backend = TSR_BACKEND_GPU;
    }
    for (int i = 0; i < TASK_COUNT; i++)
        if (is(o, tasks[i], "cpu") && !on_cpu)
            tsr_note(notes, TSR_NOTE,
                     "NOTE: -%s cpu changes nothing: the whole step runs on one device. "
                     "-nb cpu makes that the CPU.",
                     option_name(tasks[i]));
    return TSR_OK;
}

/* GROMACS takes a list, as "013" or "0,1,3". A single rank uses the first. */
static tsr_status choose_gpu(const char *list, const tsr_notes *notes, int *id, tsr_error *err)
{
    const size_t digits = strspn(list, "0123456789");
    if (!list[0]) return TSR_OK;
    if (digits == 0 || list[strspn(list, "0123456789,")] || (list[digits] && digits > 3))
        return tsr_fail(err, TSR_ERR_INPUT, "-gpu_id takes a GPU's number, such as 0, not '%s'",
                        list);
    const size_t length = list[digits] == ',' ? digits : 1;
    *id = length > 1 ? (int)strtol(list, NULL, 10) : list[0] - '0';
    if (list[length + (list[length] == ',')])
        tsr_note(notes, TSR_NOTE, "NOTE: -gpu_id %s lists several GPUs; a run uses one, here %d.",
                 list, *id);
    return TSR_OK;
}

static tsr_status choose_threads(const options *o, const tsr_notes *notes, int *threads,
                                 tsr_error *err)
{
    const int64_t total = o->of[OPT_NT].integer, per_rank = o->of[OPT_NTOMP].integer;
    if (o->of[OPT_NTMPI].integer > 1)
        return tsr_fail(err, TSR_ERR_UNSUPPORTED,
                        "-ntmpi %s: several ranks are not implemented; -nt sets the threads of one",
                        o->of[OPT_NTMPI].text);
    if (total && per_rank && total != per_rank) return contradiction(o, OPT_NT, OPT_NTOMP, err);
    *threads = (int)(total ? total : per_rank);
    if (o->of[OPT_DLB].given)
        tsr_note(notes, is(o, OPT_DLB, "yes") ? TSR_NOTE : TSR_INFO,
                 "NOTE: -dlb changes nothing: there is one rank, so no load to balance.");
    return TSR_OK;
}

tsr_status choose_hardware(const options *o, const tsr_notes *notes, tsr_device_request *request,
                           tsr_error *err)
{
    *request = (tsr_device_request){0};
    TSR_TRY(tsr_read_switches(&request->switches, err));
    if (!is(o, OPT_PIN, "auto")) request->pinning = is(o, OPT_PIN, "on") ? TSR_PIN_ON : TSR_PIN_OFF;
    TSR_TRY(choose_backend(o, notes, &request->backend, err));
    TSR_TRY(choose_threads(o, notes, &request->threads, err));
    TSR_TRY(choose_gpu(o->of[OPT_GPU_ID].text, notes, &request->gpu_id, err));
    if (is_cpu(request->backend) && !is(o, OPT_GPU_ID, ""))
        tsr_note(notes, TSR_NOTE, "NOTE: -gpu_id changes nothing: the run is on the CPU.");
    return TSR_OK;
}
