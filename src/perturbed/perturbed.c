#include "perturbed/perturbed.h"

#include "model/dispersion.h"
#include "model/soft_core.h"
#include "perturbed/kernels/forces.h"
#include "perturbed/kernels/tail.h"
#include "perturbed/lanes.h"
#include "perturbed/tables.h"
#include "physics/constants.h"

#include <limits.h>

enum {
    MOST_PAIRS = 1 << 30,
    /* A GPU has threads to spare, and its step waits for the slowest. */
    GPU_SPAN = 1,
    CPU_SPAN = TSR_LANE_SPAN,
    GPU_STATES_PER_ITEM = 4
};

/* The main list's buffer counts on the further pairs that clusters bring along. Single pairs get a
 * wider one, whose misses are fewer still: they fall as a Gaussian of the width. */
static const double BUFFER_FACTOR = 1.5;
static const double SPARE_ROOM = 1.25;

struct tsr_perturbed {
    tsr_device *device;
    tsr_ledgers *ledgers;
    tsr_force_task *span_in_lanes; /* on the simd back end, in place of forces and gaps */
    int perturbed_count;
    tsr_perturbed_search_args search;
    tsr_perturbed_args args;
    tsr_perturbed_tail_args tail;
    const tsr_kernel *open_list, *search_pairs, *forces;
    const tsr_kernel *gaps, *add_tail; /* NULL if not needed */
};

static int span_count(const tsr_perturbed_args *args)
{
    return tsr_divide_up(args->capacity, args->span);
}

static void resize_list(tsr_perturbed *p, double pairs)
{
    if (pairs > MOST_PAIRS) {
        tsr_device_fail(p->device, TSR_ERR_UNSUPPORTED,
                        "%d perturbed atoms have more than %d pairs in range: perturb fewer",
                        p->perturbed_count, MOST_PAIRS);
        return;
    }
    tsr_device_free(p->device, p->search.pairs);
    p->args.capacity = p->search.capacity = (int)pairs;
    p->args.pairs = p->search.pairs = TSR_DEVICE_NEW(p->device, tsr_listed_pair, pairs);
    const int lanes = tsr_device_describe(p->device)->is_cpu
                          ? 1
                          : tsr_divide_up(p->args.foreign_count, GPU_STATES_PER_ITEM);
    p->args.state_lanes = tsr_imax(1, tsr_imin(lanes, INT_MAX / 2 / span_count(&p->args)));
}

/* At the mean density. Where that is too few, the list grows. */
static double expected_pairs(const tsr_perturbed *p, const tsr_model *model)
{
    const double sphere = 4 * TSR_PI / 3 * pow(p->search.radius, 3);
    const double volume = tsr_box_volume(tsr_model_box(model, model->start.box));
    const double partners = model->topology.atom_count - 0.5 * p->perturbed_count;
    return p->search.excluded_count + SPARE_ROOM * p->perturbed_count * partners * sphere / volume;
}

static void upload_tables(tsr_perturbed *p, const tsr_topology *topology,
                          const tsr_perturbed_tables *t)
{
    tsr_device *device = p->device;
    tsr_perturbed_search_args *search = &p->search;
    const int count = topology->atom_count, types = topology->lj_type_count;
    p->perturbed_count = t->perturbed_count;
    search->perturbed = TSR_DEVICE_CLONE(device, t->perturbed, t->perturbed_count);
    search->is_perturbed = TSR_DEVICE_CLONE(device, t->is_perturbed, count);
    search->ends_of_atom = TSR_DEVICE_CLONE(device, t->ends_of_atom, count);
    search->exclusion_start = TSR_DEVICE_CLONE(device, topology->exclusion_start, count + 1);
    search->excluded =
        TSR_DEVICE_CLONE(device, topology->excluded, topology->exclusion_start[count]);
    search->excluded_pairs = TSR_DEVICE_CLONE(device, t->excluded_pairs, t->excluded_count);
    p->args.excluded_count = search->excluded_count = t->excluded_count;
    p->args.lj_table = TSR_DEVICE_CLONE(device, t->lj_table, (size_t)types * (size_t)types);
    p->args.mesh_lj = TSR_DEVICE_CLONE(device, t->mesh_lj, types);
    p->args.type_count = types;
    p->args.law = t->law;
}

static tsr_status set_up_pairs(tsr_perturbed *p, const tsr_model *model, tsr_error *err)
{
    tsr_pool scratch = {0};
    tsr_perturbed_tables tables;
    const tsr_status status = tsr_make_perturbed_tables(model, &scratch, &tables, err);
    if (status == TSR_OK) upload_tables(p, &model->topology, &tables);
    tsr_pool_free(&scratch);
    TSR_TRY(status);
    resize_list(p, expected_pairs(p, model));

    const char *search = "perturbed/kernels/search.h", *forces = "perturbed/kernels/forces.h";
    p->open_list = TSR_LOAD_ITEM_KERNEL(p->device, search, NULL, open_perturbed_list);
    p->search_pairs = TSR_LOAD_ITEM_KERNEL(p->device, search, NULL, search_perturbed_pairs);
    p->forces = TSR_LOAD_ITEM_KERNEL(p->device, forces, NULL, perturbed_forces);
    const tsr_soft_core *core = &p->args.law.core;
    if (p->args.foreign_count > 0 && (core->coulomb_scale != 0 || core->lj_scale != 0))
        p->gaps = TSR_LOAD_ITEM_KERNEL(p->device, forces, NULL, perturbed_gaps);
    return TSR_OK;
}

static tsr_status set_up_tail(tsr_perturbed *p, const tsr_model *model, tsr_error *err)
{
    if (!model->settings.dispersion.energy || !tsr_has_perturbed_types(&model->topology))
        return TSR_OK;
    const tsr_model in_b = tsr_model_in_state_b(model);
    tsr_dispersion a, b;
    TSR_TRY(tsr_dispersion_correction(model, &a, err));
    TSR_TRY(tsr_dispersion_correction(&in_b, &b, err));
    p->tail.change = (tsr_dispersion){.energy_constant = b.energy_constant - a.energy_constant,
                                      .energy_volume = b.energy_volume - a.energy_volume,
                                      .virial_volume = b.virial_volume - a.virial_volume};
    p->add_tail = TSR_LOAD_ITEM_KERNEL(p->device, "perturbed/kernels/tail.h", NULL, perturbed_tail);
    return TSR_OK;
}

tsr_status tsr_perturbed_create(tsr_device *device, const tsr_model *model, const tsr_atoms *atoms,
                                const tsr_grid *grid, double outer_radius, tsr_pool *pool,
                                tsr_perturbed **out, tsr_error *err)
{
    *out = NULL;
    if (!tsr_has_perturbed_atoms(&model->topology)) return TSR_OK;
    tsr_perturbed *p = TSR_NEW(pool, tsr_perturbed, 1);
    if (!p) return tsr_pool_status(pool, err);

    const double cutoff = model->settings.potential.coulomb_cutoff, rounding = 1e-4;
    tsr_atom_ends *ends = TSR_DEVICE_NEW(device, tsr_atom_ends, atoms->slots);
    tsr_i64 *length = TSR_DEVICE_NEW(device, tsr_i64, 1);
    *p = (tsr_perturbed){
        .device = device,
        .ledgers = atoms->ledgers,
        .span_in_lanes = TSR_PICK_SIMD(tsr_device_describe(device)->isa, tsr_perturbed_span),
        .search = {.xq = atoms->xq,
                   .atom_of_slot = atoms->atom_of_slot,
                   .slot_of_atom = atoms->slot_of_atom,
                   .box = atoms->box,
                   .column_start = grid->column_start,
                   .reach = grid->reach,
                   .ends = ends,
                   .length = length,
                   .alarm = atoms->forces.alarm,
                   .columns = tsr_grid_columns(grid),
                   .atom_count = atoms->count,
                   .radius = (float)(cutoff + BUFFER_FACTOR * (outer_radius - cutoff) + rounding)},
        .args = {TSR_BIND_FORCES(atoms), TSR_BIND_SUMS(atoms), TSR_BIND_ENERGY_GROUPS(atoms),
                 TSR_BIND_LAMBDAS(atoms), .xq = atoms->xq, .box = atoms->box, .ends = ends,
                 .length = length,
                 .span = tsr_device_describe(device)->runs_blocks ? GPU_SPAN : CPU_SPAN},
        .tail = {TSR_BIND_SUMS(atoms), TSR_BIND_LAMBDAS(atoms), .box = atoms->box,
                 .alarm = atoms->forces.alarm}};
    TSR_TRY(set_up_pairs(p, model, err));
    TSR_TRY(set_up_tail(p, model, err));
    *out = p;
    return tsr_device_status(device, err);
}

void tsr_perturbed_search(const tsr_perturbed *perturbed, tsr_stream stream)
{
    const tsr_perturbed_search_args *args = &perturbed->search;
    tsr_launch_items(perturbed->device, stream, perturbed->open_list,
                     tsr_imax(args->atom_count, args->excluded_count), args);
    tsr_launch_items(perturbed->device, stream, perturbed->search_pairs,
                     perturbed->perturbed_count * TSR_SEARCH_LANES, args);
}

static void add_tail(const tsr_perturbed *perturbed, tsr_stream stream, tsr_outputs outputs,
                     bool with_slopes)
{
    if (!perturbed->add_tail || outputs == TSR_FORCES_ONLY) return;
    tsr_perturbed_tail_args args = perturbed->tail;
    args.outputs = (int)outputs;
    args.with_slopes = with_slopes;
    tsr_launch_items(perturbed->device, stream, perturbed->add_tail, 1, &args);
}

void tsr_perturbed_forces(const tsr_perturbed *perturbed, tsr_stream stream, tsr_outputs outputs,
                          bool with_slopes)
{
    tsr_perturbed_args args = perturbed->args;
    args.outputs = (int)outputs;
    args.with_slopes = with_slopes;
    if (perturbed->span_in_lanes) {
        tsr_launch_forces(perturbed->ledgers, stream,
                          (tsr_force_job){.task = perturbed->span_in_lanes,
                                          .units = span_count(&args),
                                          .args = &args,
                                          .args_size = sizeof args});
    } else {
        tsr_launch_items(perturbed->device, stream, perturbed->forces, span_count(&args), &args);
        if (with_slopes && perturbed->gaps)
            tsr_launch_items(perturbed->device, stream, perturbed->gaps,
                             args.state_lanes * span_count(&args), &args);
    }
    add_tail(perturbed, stream, outputs, with_slopes);
}

/* A search stops at the alarm, so the length that it reached is only a lower bound. */
void tsr_perturbed_grow(tsr_perturbed *perturbed)
{
    tsr_i64 length;
    tsr_download(perturbed->device, &length, perturbed->search.length, sizeof length);
    if (length <= perturbed->search.capacity) return;
    const double wanted = fmax(SPARE_ROOM * (double)length, 1.5 * perturbed->search.capacity);
    resize_list(perturbed, length > MOST_PAIRS ? wanted : fmin(wanted, MOST_PAIRS));
}
