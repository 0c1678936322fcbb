#include "engine/slow.h"

#include "update/kernels/blend.h"

tsr_status tsr_slow_open(tsr_slow *slow, tsr_device *device, const tsr_model *model,
                         const tsr_atoms *atoms, tsr_error *err)
{
    *slow =
        (tsr_slow){.device = device,
                   .others = atoms->forces,
                   .atoms = *atoms,
                   .fast_model = *model,
                   .slow_model = *model,
                   .blend = TSR_LOAD_ITEM_KERNEL(device, "update/kernels/blend.h", NULL, blend)};
    tsr_atoms_renew_forces(device, &slow->atoms);
    bool has_listed = false;
    for (tsr_interaction type = 0; type < TSR_INTERACTION_COUNT; type++) {
        const bool is_slow = model->settings.slow.which & tsr_interaction_slow_class(type);
        (is_slow ? &slow->fast_model : &slow->slow_model)->topology.lists[type].count = 0;
        has_listed |= slow->slow_model.topology.lists[type].count > 0;
    }
    if (!has_listed) return TSR_OK;
    return tsr_bonded_create(device, &slow->slow_model, &slow->atoms, &slow->bonded, err);
}

void tsr_slow_close(const tsr_slow *slow)
{
    tsr_bonded_destroy(slow->bonded);
}

void tsr_slow_blend(const tsr_slow *slow, int weight, bool clears)
{
    const tsr_forces to = slow->others, from = slow->atoms.forces;
    const tsr_blend_args args = {.narrow_forces = to.narrow,
                                 .wide_forces = to.wide,
                                 .alarm = to.alarm,
                                 .force_stride = to.stride,
                                 .narrow_limit = to.narrow_limit,
                                 .slow_narrow = from.narrow,
                                 .slow_wide = from.wide,
                                 .weight = (float)weight,
                                 .clears = clears};
    tsr_launch_items(slow->device, TSR_STREAM_MAIN, slow->blend, slow->atoms.home_slots, &args);
}
