#include "bench/rig.h"

#include "base/clock.h"

/* A batch on a GPU is long enough to hide its launch and the resolution of events. */
enum { GPU_BATCH = 50, LEAST_BATCHES = 2 };

static int raised_alarms(tsr_bench_rig *rig)
{
    tsr_alarm alarm;
    tsr_download(rig->device, &alarm, rig->domain.atoms.forces.alarm, sizeof alarm);
    return alarm.raised;
}

tsr_status tsr_bench_rig_status(tsr_bench_rig *rig, tsr_error *err)
{
    const int raised = raised_alarms(rig);
    TSR_TRY(tsr_device_status(rig->device, err));
    if (!raised) return TSR_OK;
    return tsr_fail(err, TSR_ERR_UNSTABLE, "a kernel raised alarm %d on the box of water", raised);
}

static void queue(tsr_bench_rig *rig, tsr_bench_work work, tsr_outputs outputs, int rounds)
{
    for (int round = 0; round < rounds; round++) {
        if (work >= TSR_BENCH_SEARCH) tsr_nonbonded_search(rig->nonbonded, TSR_STREAM_MAIN);
        if (work >= TSR_BENCH_PRUNE) tsr_nonbonded_prune(rig->nonbonded, TSR_STREAM_MAIN);
        tsr_nonbonded_forces(rig->nonbonded, TSR_STREAM_MAIN, outputs);
    }
}

tsr_status tsr_bench_rig_open(tsr_bench_rig *rig, const tsr_device_request *request,
                              const tsr_model *model, const tsr_nonbonded_setup *setup,
                              const tsr_notes *notes, tsr_error *err)
{
    tsr_groups groups;
    TSR_TRY(tsr_groups_find(model, &rig->pool, &groups, err));
    TSR_TRY(tsr_device_open(request, &(tsr_notes){0}, &rig->device, err));
    TSR_TRY(tsr_domain_create(rig->device, model, &groups, TSR_SUM_FORCE_COUNT, &rig->pool,
                              &rig->domain, err));
    TSR_TRY(tsr_nonbonded_create(rig->device, setup, &rig->domain.atoms, &rig->domain.grid, notes,
                                 &rig->nonbonded, err));
    tsr_domain_load(&rig->domain, &model->start);
    tsr_nonbonded_follow_box(rig->nonbonded, TSR_STREAM_MAIN);
    tsr_domain_sort(&rig->domain);
    for (;;) {
        tsr_nonbonded_search(rig->nonbonded, TSR_STREAM_MAIN);
        tsr_nonbonded_prune(rig->nonbonded, TSR_STREAM_MAIN);
        if (raised_alarms(rig) != TSR_ALARM_LIST_FULL) return tsr_bench_rig_status(rig, err);
        tsr_nonbonded_grow(rig->nonbonded);
        tsr_atoms_reset(rig->device, &rig->domain.atoms);
    }
}

void tsr_bench_rig_close(tsr_bench_rig *rig)
{
    tsr_nonbonded_destroy(rig->nonbonded);
    tsr_device_close(rig->device);
    tsr_pool_free(&rig->pool);
}

tsr_status tsr_bench_rig_forces(tsr_bench_rig *rig, tsr_outputs outputs, tsr_vec3 *f,
                                tsr_error *err)
{
    const tsr_domain *domain = &rig->domain;
    TSR_TRY(tsr_bench_rig_status(rig, err));
    tsr_atoms_reset(rig->device, &domain->atoms);
    queue(rig, TSR_BENCH_PAIRS, outputs, 1);
    tsr_domain_store_forces(domain);
    tsr_download(rig->device, f, domain->f_of_atom, (size_t)domain->atoms.count * sizeof *f);
    return tsr_bench_rig_status(rig, err);
}

double tsr_bench_rig_time(tsr_bench_rig *rig, tsr_bench_work work, tsr_outputs outputs,
                          double budget)
{
    tsr_device *device = rig->device;
    const tsr_device_info *info = tsr_device_describe(device);
    const int rounds = info->is_cpu ? 1 : GPU_BATCH;
    tsr_event *start = tsr_event_create(device, true), *end = tsr_event_create(device, true);
    tsr_graph *graph = NULL;
    if (info->has_graphs) {
        tsr_graph_begin(device);
        queue(rig, work, outputs, rounds);
        graph = tsr_graph_end(device);
    }
    const double deadline = tsr_seconds() + budget;
    double least = INFINITY;
    for (int batch = 0; batch < LEAST_BATCHES || tsr_seconds() < deadline; batch++) {
        if (tsr_bench_rig_status(rig, &(tsr_error){0}) != TSR_OK) break;
        tsr_atoms_reset(device, &rig->domain.atoms); /* or the sums would overflow */
        tsr_event_record(device, TSR_STREAM_MAIN, start);
        if (graph)
            tsr_graph_launch(device, graph);
        else
            queue(rig, work, outputs, rounds);
        tsr_event_record(device, TSR_STREAM_MAIN, end);
        tsr_event_wait(device, end);
        least = fmin(least, tsr_event_seconds(device, start, end));
    }
    return least / rounds;
}
