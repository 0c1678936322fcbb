/* Shares the pair work among the host's threads.
 *
 * Each worker takes a run of shelves, which is a slab of space, and adds forces to an array of its
 * own. It touches only the blocks of that array that lie in or near its slab: the others are never
 * read, and the system never backs them with memory. */
#include "base/pool.h"
#include "nonbonded/cpu/lists.h"

#include <stdatomic.h>
#include <stdlib.h>
#include <string.h>

enum { BLOCK_SLOTS = 256 }; /* a page of forces */

typedef struct worker {
    _Alignas(64) tsr_list_maker maker;
    int first_shelf, end_shelf;
    tsr_int4 *narrow; /* by slot; zero between calls */
    bool *touches;    /* by block */
} worker;

typedef struct cpu_pairs {
    tsr_pool pool;
    const tsr_pair_context *context;
    const tsr_cpu_kernels *kernels;
    tsr_crew *crew;
    tsr_bit_table bits;
    int shelf_count, block_count, worker_count;
    tsr_shelf *shelves;
    worker *workers;
    bool balanced; /* since the last search, a prune has dealt the shelves for the forces */
    atomic_bool out_of_memory;
    tsr_outputs outputs; /* of the forces under way */
} cpu_pairs;

static void destroy(void *lists)
{
    cpu_pairs *pairs = lists;
    if (!pairs) return;
    for (int s = 0; pairs->shelves && s < pairs->shelf_count; s++)
        tsr_free_shelf(&pairs->shelves[s]);
    for (int w = 0; pairs->workers && w < pairs->worker_count; w++) {
        tsr_free_list_maker(&pairs->workers[w].maker);
        free(pairs->workers[w].narrow);
    }
    tsr_pool_free(&pairs->pool);
}

static tsr_status set_up(cpu_pairs *pairs, tsr_error *err)
{
    const tsr_atoms *atoms = pairs->context->atoms;
    const int clusters = atoms->home_slots / TSR_CLUSTER_SIZE;
    pairs->shelf_count = tsr_divide_up(clusters, TSR_SHELF_CLUSTERS);
    pairs->block_count = tsr_divide_up(atoms->slots, BLOCK_SLOTS);
    pairs->shelves = TSR_NEW(&pairs->pool, tsr_shelf, pairs->shelf_count);
    pairs->workers = TSR_NEW(&pairs->pool, worker, pairs->worker_count);
    TSR_TRY(tsr_pool_status(&pairs->pool, err));
    tsr_tabulate_bits(&pairs->bits);

    for (int s = 0; s < pairs->shelf_count; s++) {
        tsr_shelf *shelf = &pairs->shelves[s];
        shelf->first_cluster = s * TSR_SHELF_CLUSTERS;
        shelf->cluster_count = tsr_imin(TSR_SHELF_CLUSTERS, clusters - shelf->first_cluster);
    }
    for (worker *w = pairs->workers; w < pairs->workers + pairs->worker_count; w++) {
        w->maker = (tsr_list_maker){
            .context = pairs->context, .kernels = pairs->kernels, .bits = &pairs->bits};
        w->touches = TSR_NEW(&pairs->pool, bool, pairs->block_count);
        w->narrow = calloc((size_t)atoms->slots, sizeof *w->narrow); /* writes no fresh page */
        if (!w->narrow)
            return tsr_fail(err, TSR_ERR_MEMORY, "out of host memory for the forces of %d threads",
                            pairs->worker_count);
    }
    return tsr_pool_status(&pairs->pool, err);
}

static tsr_status create(const tsr_pair_context *context, const tsr_notes *notes, void **lists,
                         tsr_error *err)
{
    const tsr_device_info *info = tsr_device_describe(context->device);
    tsr_pool pool = {0};
    cpu_pairs *pairs = TSR_NEW(&pool, cpu_pairs, 1);
    if (!pairs) return tsr_pool_status(&pool, err);
    pairs->pool = pool;
    pairs->context = context;
    pairs->kernels = info->isa ? TSR_PICK_SIMD(info->isa, tsr_pair_kernels) : &tsr_plain_kernels;
    pairs->crew = tsr_device_crew(context->device);
    pairs->worker_count = info->workers;
    tsr_note(notes, TSR_INFO, "Pair kernel: 8x1, %s", tsr_isa_name(info->isa));
    const tsr_status status = set_up(pairs, err);
    if (status == TSR_OK)
        *lists = pairs;
    else
        destroy(pairs);
    return status;
}

/* Gives each worker a run of shelves of about the same total cost. */
static void deal_shelves(cpu_pairs *pairs, tsr_i64 (*cost)(const cpu_pairs *, const tsr_shelf *))
{
    tsr_i64 total = 0, dealt = 0;
    for (int s = 0; s < pairs->shelf_count; s++) total += cost(pairs, &pairs->shelves[s]);
    for (int w = 0, s = 0; w < pairs->worker_count; w++) {
        const tsr_i64 share = total * (w + 1) / pairs->worker_count;
        pairs->workers[w].first_shelf = s;
        while (s < pairs->shelf_count && dealt < share) dealt += cost(pairs, &pairs->shelves[s++]);
        pairs->workers[w].end_shelf = s;
    }
    pairs->workers[pairs->worker_count - 1].end_shelf = pairs->shelf_count;
}

/* In tenths of a pair without Lennard-Jones. */
static tsr_i64 force_cost(const cpu_pairs *pairs, const tsr_shelf *shelf)
{
    enum { PAIR_COST = 10, LJ_COST = 5 };
    tsr_i64 cost = 0;
    for (int c = 0; c < shelf->cluster_count; c++) {
        const tsr_cluster *cluster = &pairs->context->clusters[shelf->first_cluster + c];
        const tsr_i64 with_lj = tsr_lj_order_count(tsr_float_bits(cluster->low.w));
        cost += (tsr_i64)shelf->inner[c].end * TSR_CLUSTER_SIZE * PAIR_COST +
                with_lj * shelf->inner[c].lj_end * LJ_COST;
    }
    return cost;
}

static bool may_make_lists(const cpu_pairs *pairs)
{
    return !pairs->out_of_memory && !pairs->context->atoms->forces.alarm->raised;
}

static void search_shelf(void *lists, int s, int w)
{
    cpu_pairs *pairs = lists;
    if (!pairs->out_of_memory && !tsr_search_shelf(&pairs->workers[w].maker, &pairs->shelves[s]))
        pairs->out_of_memory = true;
}

static void prune_shelf(void *lists, int s, int w)
{
    cpu_pairs *pairs = lists;
    if (!pairs->out_of_memory && !tsr_prune_shelf(&pairs->workers[w].maker, &pairs->shelves[s]))
        pairs->out_of_memory = true;
}

static void make_lists(cpu_pairs *pairs, tsr_task *fill)
{
    tsr_crew_run(pairs->crew, pairs->shelf_count, fill, pairs);
    if (!pairs->out_of_memory) return;
    tsr_device_fail(pairs->context->device, TSR_ERR_MEMORY,
                    "out of host memory for the pair lists of %d atoms",
                    pairs->context->atoms->count);
}

static void search(void *lists, tsr_stream stream)
{
    (void)stream;
    cpu_pairs *pairs = lists;
    if (!may_make_lists(pairs)) return;
    make_lists(pairs, search_shelf);
    pairs->balanced = false;
}

static void find_touched_blocks(void *lists, int slab, int w)
{
    (void)w;
    const cpu_pairs *pairs = lists;
    const worker *self = &pairs->workers[slab];
    for (int block = 0; block < pairs->block_count; block++) self->touches[block] = false;
    for (int s = self->first_shelf; s < self->end_shelf; s++) {
        const tsr_shelf *shelf = &pairs->shelves[s];
        const tsr_words outer = shelf->outer_words;
        for (int c = 0; c < shelf->cluster_count; c++)
            self->touches[(shelf->first_cluster + c) * TSR_CLUSTER_SIZE / BLOCK_SLOTS] = true;
        for (size_t e = 0; e < outer.count; e++)
            self->touches[tsr_entry_slot(outer.at[e]) / BLOCK_SLOTS] = true;
    }
}

static void prune(void *lists, tsr_stream stream)
{
    (void)stream;
    cpu_pairs *pairs = lists;
    if (!may_make_lists(pairs)) return;
    make_lists(pairs, prune_shelf);
    if (pairs->balanced) return;

    deal_shelves(pairs, force_cost);
    tsr_crew_run(pairs->crew, pairs->worker_count, find_touched_blocks, pairs);
    pairs->balanced = true;
}

static void add_forces(void *lists, int slab, int w)
{
    const cpu_pairs *pairs = lists;
    const tsr_outputs outputs = pairs->outputs;
    const worker *self = &pairs->workers[slab];
    const tsr_atoms *atoms = pairs->context->atoms;
    const tsr_pair_tally tally = {
        .outputs = outputs,
        .narrow = self->narrow,
        .forces = atoms->forces,
        .sums = {atoms->sums + (size_t)w * (size_t)atoms->sum_stride, atoms->forces.alarm},
        .groups = outputs == TSR_WITH_ENERGY ? atoms->energy_groups : (tsr_energy_groups){0}};
    for (int s = self->first_shelf; s < self->end_shelf; s++) {
        const tsr_shelf *shelf = &pairs->shelves[s];
        pairs->kernels->add_forces(pairs->context, shelf->inner, shelf->cluster_count, &tally);
    }
}

/* Moves a block of every worker's forces to the shared array. Unsigned sums may wrap. */
static void collect_block(void *lists, int block, int collector)
{
    (void)collector;
    const cpu_pairs *pairs = lists;
    const tsr_atoms *atoms = pairs->context->atoms;
    tsr_u32 *x = (tsr_u32 *)atoms->forces.narrow;
    tsr_u32 *y = x + atoms->forces.stride, *z = y + atoms->forces.stride;
    const int first = block * BLOCK_SLOTS, end = tsr_imin(first + BLOCK_SLOTS, atoms->slots);
    for (const worker *w = pairs->workers; w < pairs->workers + pairs->worker_count; w++) {
        if (!w->touches[block]) continue;
        tsr_int4 *part = w->narrow;
#pragma omp simd
        for (int slot = first; slot < end; slot++) {
            x[slot] += (tsr_u32)part[slot].x;
            y[slot] += (tsr_u32)part[slot].y;
            z[slot] += (tsr_u32)part[slot].z;
        }
        memset(part + first, 0, (size_t)(end - first) * sizeof *part);
    }
}

static void forces(void *lists, tsr_stream stream, tsr_outputs outputs)
{
    (void)stream;
    cpu_pairs *pairs = lists;
    if (pairs->out_of_memory || !pairs->balanced) return;
    pairs->outputs = outputs;
    tsr_crew_run(pairs->crew, pairs->worker_count, add_forces, pairs);
    tsr_crew_run(pairs->crew, pairs->block_count, collect_block, pairs);
}

static int64_t count_slots(void *lists)
{
    const cpu_pairs *pairs = lists;
    const int lanes = pairs->kernels->lanes;
    int64_t count = 0;
    for (const tsr_shelf *shelf = pairs->shelves; shelf < pairs->shelves + pairs->shelf_count;
         shelf++)
        for (const tsr_inner_list *list = shelf->inner; list < shelf->inner + shelf->cluster_count;
             list++)
            count += (int64_t)tsr_divide_up(list->end, lanes) * lanes *
                     tsr_atoms_in_cluster(pairs->context, list->cluster);
    return count;
}

static void read_list(void *lists, tsr_list_reader reader)
{
    const cpu_pairs *pairs = lists;
    for (int s = 0; s < pairs->shelf_count; s++)
        for (int n = 0; n < pairs->shelves[s].cluster_count; n++) {
            const tsr_inner_list *list = &pairs->shelves[s].inner[n];
            reader.take(reader.context, list->cluster, list->entries, list->end);
        }
}

const tsr_pair_backend tsr_cpu_pairs = {.create = create,
                                        .destroy = destroy,
                                        .search = search,
                                        .prune = prune,
                                        .forces = forces,
                                        .read = read_list,
                                        .slots = count_slots};
