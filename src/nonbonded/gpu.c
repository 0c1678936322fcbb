/* The lists and pair kernels of CUDA and OpenCL devices. */
#include "base/pool.h"
#include "nonbonded/backend.h"
#include "nonbonded/kernels/lists.h"

#include <limits.h>

typedef struct gpu_lists {
    tsr_pool pool;
    const tsr_pair_context *context;
    int clusters;
    bool is_fresh; /* no prune has been queued since the search */

    tsr_list_use *use;
    tsr_row *rows;
    tsr_u32 *outer, *inner;
    tsr_u8 *masks;
    tsr_piece *pieces;
    int outer_capacity, batch_capacity, piece_capacity;

    tsr_kernel *open_list, *search, *first_prune, *prune, *pairs[TSR_OUTPUTS_COUNT];
} gpu_lists;

/* Whole lists are quickest once they fill the device several times over. Short of that, smaller
 * pieces even out the work. */
static int piece_batches(const gpu_lists *lists)
{
    const int multiprocessors = tsr_device_describe(lists->context->device)->multiprocessors;
    const int clusters_each = lists->clusters / multiprocessors;
    return clusters_each < 16 ? 4 : clusters_each < 64 ? 6 : 32;
}

static void load_kernels(gpu_lists *lists)
{
    tsr_device *device = lists->context->device;
    const char *search = "nonbonded/kernels/search.h", *prune = "nonbonded/kernels/prune.h";
    lists->open_list = TSR_LOAD_ITEM_KERNEL(device, search, NULL, open_list);
    lists->search = TSR_LOAD_BLOCK_KERNEL(device, search, NULL, search_clusters);
    tsr_define pruning[] = {{"TSR_REFINES", 0}, {"TSR_PIECE_BATCHES", piece_batches(lists)}, {0}};
    lists->prune = TSR_LOAD_BLOCK_KERNEL(device, prune, pruning, prune_rows);
    pruning[0].value = 1;
    lists->first_prune = TSR_LOAD_BLOCK_KERNEL(device, prune, pruning, prune_rows);

    const tsr_pair_flavour flavour = lists->context->flavour;
    for (int outputs = 0; outputs < TSR_OUTPUTS_COUNT; outputs++) {
        const tsr_define defines[] = {{"TSR_OUTPUTS", outputs},
                                      {"TSR_RESIDENT_WARPS", outputs == TSR_FORCES_ONLY ? 20 : 16},
                                      {"TSR_FLAVOUR_FORCE_DEGREE", flavour.force_degree},
                                      {"TSR_FLAVOUR_ENERGY_DEGREE", flavour.energy_degree},
                                      {"TSR_FLAVOUR_LJ_RULE", flavour.lj_rule},
                                      {"TSR_FLAVOUR_LJ_MODIFIER", flavour.lj_modifier},
                                      {"TSR_FLAVOUR_SHORTER_LJ_CUTOFF", flavour.shorter_lj_cutoff},
                                      {0}};
        lists->pairs[outputs] =
            TSR_LOAD_BLOCK_KERNEL(device, "nonbonded/kernels/pairs.h", defines, pair_forces);
    }
}

static void destroy(void *opaque)
{
    gpu_lists *lists = opaque;
    if (lists) tsr_pool_free(&lists->pool);
}

/* The lists start empty. The first search and prune overflow them, and so tell their size. */
static tsr_status create(const tsr_pair_context *context, const tsr_notes *notes, void **out,
                         tsr_error *err)
{
    tsr_pool pool = {0};
    gpu_lists *lists = TSR_NEW(&pool, gpu_lists, 1);
    if (!lists) return tsr_pool_status(&pool, err);
    tsr_device *device = context->device;
    const int clusters = context->atoms->home_slots / TSR_CLUSTER_SIZE;
    *lists = (gpu_lists){.pool = pool,
                         .context = context,
                         .clusters = clusters,
                         .use = TSR_DEVICE_NEW(device, tsr_list_use, 1),
                         .rows = TSR_DEVICE_NEW(device, tsr_row, clusters)};
    *out = lists;
    load_kernels(lists);
    tsr_note(notes, TSR_INFO,
             "Pair kernel: 8x1 on the GPU, a warp for up to %d batches of %d atoms",
             piece_batches(lists), TSR_BATCH_SIZE);
    return tsr_device_status(device, err);
}

static void open_list(const gpu_lists *lists, tsr_stream stream, bool is_outer)
{
    const tsr_open_list_args args = {
        .use = lists->use, .alarm = lists->context->atoms->forces.alarm, .is_outer = is_outer};
    tsr_launch_items(lists->context->device, stream, lists->open_list, 1, &args);
}

static void search(void *opaque, tsr_stream stream)
{
    gpu_lists *lists = opaque;
    const tsr_pair_context *context = lists->context;
    const tsr_search_clusters_args args = {TSR_BIND_SEARCH(context),
                                           TSR_BIND_EXCLUSIONS(context),
                                           .rows = lists->rows,
                                           .outer = lists->outer,
                                           .use = lists->use,
                                           .alarm = context->atoms->forces.alarm,
                                           .outer_capacity = lists->outer_capacity};
    open_list(lists, stream, true);
    tsr_launch_blocks(context->device, stream, lists->search, lists->clusters, TSR_BATCH_SIZE,
                      &args);
    lists->is_fresh = true;
}

static void prune(void *opaque, tsr_stream stream)
{
    gpu_lists *lists = opaque;
    const tsr_pair_context *context = lists->context;
    const tsr_prune_rows_args args = {TSR_BIND_EXCLUSIONS(context),
                                      .xq = context->atoms->xq,
                                      .shifts = context->shifts,
                                      .clusters = context->clusters,
                                      .rows = lists->rows,
                                      .outer = lists->outer,
                                      .pieces = lists->pieces,
                                      .inner = lists->inner,
                                      .masks = lists->masks,
                                      .use = lists->use,
                                      .alarm = context->atoms->forces.alarm,
                                      .piece_capacity = lists->piece_capacity,
                                      .batch_capacity = lists->batch_capacity,
                                      .inner_radius = context->inner_radius,
                                      .outer_radius = context->outer_radius};
    open_list(lists, stream, false);
    tsr_launch_blocks(context->device, stream, lists->is_fresh ? lists->first_prune : lists->prune,
                      lists->clusters, TSR_BATCH_SIZE, &args);
    lists->is_fresh = false;
}

static void forces(void *opaque, tsr_stream stream, tsr_outputs outputs)
{
    const gpu_lists *lists = opaque;
    const tsr_pair_context *context = lists->context;
    const tsr_pair_forces_args args = {TSR_BIND_FORCES(context->atoms),
                                       TSR_BIND_SUMS(context->atoms),
                                       .xq = context->atoms->xq,
                                       .shifts = context->shifts,
                                       .lj = context->lj,
                                       .lj_table = context->lj_table,
                                       .pieces = lists->pieces,
                                       .inner = lists->inner,
                                       .masks = lists->masks,
                                       .use = lists->use,
                                       .constants = context->constants};
    tsr_launch_blocks(context->device, stream, lists->pairs[outputs], lists->piece_capacity,
                      TSR_BATCH_SIZE, &args);
}

/* Returns whether the capacity had to change. It then has room for the list to fluctuate. */
static bool raise_capacity(tsr_device *device, int64_t needed, int *capacity)
{
    if (needed <= *capacity) return false;
    const int64_t roomy = needed + needed / 8 + 64;
    if (roomy > INT_MAX)
        tsr_device_fail(device, TSR_ERR_UNSUPPORTED,
                        "the pair list needs over %d entries; use a shorter cut-off or fewer atoms",
                        INT_MAX);
    *capacity = (int)(roomy > INT_MAX ? 0 : roomy);
    return true;
}

static void *replace(tsr_device *device, void *array, size_t count, size_t size)
{
    tsr_device_free(device, array);
    return tsr_device_alloc(device, count, size);
}

static void grow(void *opaque)
{
    gpu_lists *lists = opaque;
    tsr_device *device = lists->context->device;
    tsr_list_use use;
    tsr_download(device, &use, lists->use, sizeof use);
    if (raise_capacity(device, use.outer_entries, &lists->outer_capacity))
        lists->outer =
            replace(device, lists->outer, (size_t)lists->outer_capacity, sizeof(tsr_u32));
    if (raise_capacity(device, use.inner >> 32, &lists->piece_capacity))
        lists->pieces =
            replace(device, lists->pieces, (size_t)lists->piece_capacity, sizeof(tsr_piece));
    if (raise_capacity(device, use.inner & UINT32_MAX, &lists->batch_capacity)) {
        const size_t entries = ((size_t)lists->batch_capacity + 1) * TSR_BATCH_SIZE;
        lists->inner = replace(device, lists->inner, entries, sizeof(tsr_u32));
        lists->masks = replace(device, lists->masks, entries, sizeof(tsr_u8));
    }
}

const tsr_pair_backend tsr_gpu_pairs = {.create = create,
                                        .destroy = destroy,
                                        .search = search,
                                        .prune = prune,
                                        .forces = forces,
                                        .grow = grow};
