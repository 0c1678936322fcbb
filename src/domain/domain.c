#include "domain/domain.h"

#include "domain/host_sort.h"
#include "model/soft_core.h"

typedef struct sort_pass {
    tsr_kernel *kernel;
    int items;
} sort_pass;

enum { CLEAR, BIN, TALLY_FILES, START_COLUMNS, SCATTER, PLACE, SORT_PASSES };

struct tsr_sorter {
    tsr_sort_args args;
    sort_pass passes[SORT_PASSES];
    tsr_kernel *store_atoms, *store_forces;
    tsr_host_sort on_host; /* all zero on other devices */
};

static void set_up_sort(tsr_domain *domain, const float *charges)
{
    tsr_device *device = domain->device;
    const tsr_grid *grid = &domain->grid;
    const tsr_atoms *atoms = &domain->atoms;
    const int groups = domain->motion.groups.count,
              files = tsr_stored_files(tsr_grid_columns(grid));
    const int columns = files * grid->columns_y;
    const char *file = "domain/kernels/sort.h";
    *domain->sorter = (struct tsr_sorter){
        .args = {TSR_BIND_GROUPS(&domain->motion.groups),
                 .x_of_atom = domain->x_of_atom,
                 .v_of_atom = domain->v_of_atom,
                 .charge_of_atom = TSR_DEVICE_CLONE(device, charges, atoms->count),
                 .box = atoms->box,
                 .column_tally = TSR_DEVICE_NEW(device, tsr_tally, columns),
                 .file_tally = TSR_DEVICE_NEW(device, tsr_tally, files),
                 .column_first_key = TSR_DEVICE_NEW(device, int, columns + 1),
                 .binned = TSR_DEVICE_NEW(device, tsr_int4, groups),
                 .keys = TSR_DEVICE_NEW(device, tsr_int4, groups),
                 .offsets = TSR_DEVICE_NEW(device, tsr_vec3, groups),
                 .column_start = grid->column_start,
                 .reach = grid->reach,
                 .xq = atoms->xq,
                 .v = domain->motion.v,
                 .atom_of_slot = atoms->atom_of_slot,
                 .slot_of_atom = atoms->slot_of_atom,
                 .placed = domain->motion.placed,
                 .alarm = atoms->forces.alarm,
                 .columns = tsr_grid_columns(grid),
                 .home_slots = atoms->home_slots},
        .passes = {{TSR_LOAD_ITEM_KERNEL(device, file, NULL, clear_slots), atoms->slots},
                   {TSR_LOAD_ITEM_KERNEL(device, file, NULL, bin_groups), groups},
                   {TSR_LOAD_ITEM_KERNEL(device, file, NULL, tally_files), files},
                   {TSR_LOAD_ITEM_KERNEL(device, file, NULL, start_columns), columns + 1},
                   {TSR_LOAD_ITEM_KERNEL(device, file, NULL, scatter_keys), groups},
                   {TSR_LOAD_ITEM_KERNEL(device, file, NULL, place_groups), groups}},
        .store_atoms = TSR_LOAD_ITEM_KERNEL(device, file, NULL, store_atoms),
        .store_forces = TSR_LOAD_ITEM_KERNEL(device, file, NULL, store_forces),
    };
    if (tsr_device_crew(device))
        domain->sorter->on_host =
            tsr_host_sort_create(device, &domain->sorter->args, groups, columns);
}

/* Perturbed atoms get theirs from the modules that know lambda. */
static const float *plain_charges(const tsr_topology *topology, tsr_pool *pool)
{
    if (!tsr_has_perturbed_atoms(topology)) return topology->charge;
    float *charges = TSR_NEW(pool, float, topology->atom_count);
    for (int atom = 0; charges && atom < topology->atom_count; atom++)
        if (!tsr_atom_is_perturbed(topology, atom)) charges[atom] = topology->charge[atom];
    return charges;
}

tsr_status tsr_domain_create_slab(tsr_device *device, const tsr_model *model,
                                  const tsr_groups *groups, tsr_slab slab, int sum_count,
                                  tsr_pool *pool, tsr_domain *out, tsr_error *err)
{
    const int count = model->topology.atom_count;
    *out = (tsr_domain){.device = device,
                        .first_box = tsr_model_box(model, model->start.box),
                        .sorter = TSR_NEW(pool, struct tsr_sorter, 1)};
    const float *charges = plain_charges(&model->topology, pool);
    TSR_TRY(tsr_pool_status(pool, err));
    TSR_TRY(tsr_grid_create(device, out->first_box, model->start.x, count, &out->grid, err));
    const int files = out->grid.columns_x, home_slots = tsr_grid_slots(&out->grid, count);
    out->grid.first_home_file = files * slab.index / slab.count;
    out->grid.home_files = files * (slab.index + 1) / slab.count - out->grid.first_home_file;
    out->atoms =
        tsr_atoms_create(device, count, slab.count > 1 ? 2 * home_slots : home_slots, sum_count);
    out->atoms.home_slots = home_slots;
    out->motion = (tsr_motion){.groups = tsr_groups_clone(device, groups),
                               .placed = TSR_DEVICE_NEW(device, tsr_placed_group, groups->count),
                               .v = TSR_DEVICE_NEW(device, tsr_vec3, out->atoms.slots)};
    out->x_of_atom = TSR_DEVICE_NEW(device, tsr_vec3, count);
    out->v_of_atom = TSR_DEVICE_NEW(device, tsr_vec3, count);
    out->f_of_atom = TSR_DEVICE_NEW(device, tsr_vec3, count);
    set_up_sort(out, charges);
    return tsr_device_status(device, err);
}

tsr_status tsr_domain_create(tsr_device *device, const tsr_model *model, const tsr_groups *groups,
                             int sum_count, tsr_pool *pool, tsr_domain *out, tsr_error *err)
{
    return tsr_domain_create_slab(device, model, groups, (tsr_slab){0, 1}, sum_count, pool, out,
                                  err);
}

void tsr_domain_load(const tsr_domain *domain, const tsr_state *state)
{
    const size_t bytes = (size_t)domain->atoms.count * sizeof(tsr_vec3);
    const tsr_box box =
        tsr_reshape_box(domain->first_box, state->box[0], state->box[1], state->box[2]);
    tsr_upload(domain->device, domain->atoms.box, &box, sizeof box);
    tsr_upload(domain->device, domain->x_of_atom, state->x, bytes);
    tsr_upload(domain->device, domain->v_of_atom, state->v, bytes);
}

static void launch_passes(const tsr_domain *domain, int first, int last)
{
    const struct tsr_sorter *sorter = domain->sorter;
    for (const sort_pass *pass = sorter->passes + first; pass <= sorter->passes + last; pass++)
        tsr_launch_items(domain->device, TSR_STREAM_MAIN, pass->kernel, pass->items, &sorter->args);
}

void tsr_domain_sort(const tsr_domain *domain)
{
    tsr_host_sort *on_host = &domain->sorter->on_host;
    tsr_error ignored;
    if (!on_host->crew) {
        launch_passes(domain, CLEAR, PLACE);
    } else if (tsr_device_status(domain->device, &ignored) == TSR_OK) {
        launch_passes(domain, CLEAR, CLEAR);
        tsr_host_bin_groups(on_host);
        launch_passes(domain, TALLY_FILES, START_COLUMNS);
        tsr_host_place_groups(on_host);
    }
}

void tsr_domain_store(const tsr_domain *domain)
{
    const tsr_atoms *atoms = &domain->atoms;
    const tsr_store_atoms_args args = {.atom_of_slot = atoms->atom_of_slot,
                                       .xq = atoms->xq,
                                       .v = domain->motion.v,
                                       .x_of_atom = domain->x_of_atom,
                                       .v_of_atom = domain->v_of_atom,
                                       .alarm = atoms->forces.alarm};
    tsr_launch_items(domain->device, TSR_STREAM_MAIN, domain->sorter->store_atoms,
                     atoms->home_slots, &args);
}

void tsr_domain_store_forces(const tsr_domain *domain)
{
    const tsr_atoms *atoms = &domain->atoms;
    const tsr_store_forces_args args = {TSR_BIND_FORCES(atoms), .slot_of_atom = atoms->slot_of_atom,
                                        .f_of_atom = domain->f_of_atom};
    tsr_launch_items(domain->device, TSR_STREAM_MAIN, domain->sorter->store_forces, atoms->count,
                     &args);
}
