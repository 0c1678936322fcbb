#include "io/whole.h"

#include "base/pool.h"
#include "physics/box.h"

/* In each of these, the first atom of an entry is linked to the others. */
static const tsr_interaction linking[] = {TSR_BONDS, TSR_CONNECTIONS, TSR_CONSTRAINTS, TSR_SETTLES};
enum { LINKING_COUNT = sizeof linking / sizeof *linking };

/* Each atom's neighbours, as a linked list. Links are numbered from 1, and 0 ends a list. */
typedef struct graph {
    int *first_link; /* by atom */
    int *next_link, *target;
    int link_count;
} graph;

static void add_link(graph *g, int from, int to)
{
    const int link = ++g->link_count;
    g->target[link] = to;
    g->next_link[link] = g->first_link[from];
    g->first_link[from] = link;
}

static void add_links(graph *g, const tsr_interaction_list *list, int width)
{
    for (int i = 0; i < list->count; i++) {
        const int *atoms = list->atoms + (size_t)i * width;
        for (int other = 1; other < width; other++) {
            add_link(g, atoms[0], atoms[other]);
            add_link(g, atoms[other], atoms[0]);
        }
    }
}

/* Breadth first, which keeps the chains of images short. */
static void join_molecule(const graph *g, tsr_box box, int root, bool *placed, int *queue,
                          tsr_vec3 *x)
{
    int length = 1;
    queue[0] = root;
    placed[root] = true;
    for (int head = 0; head < length; head++) {
        const int atom = queue[head];
        for (int link = g->first_link[atom]; link; link = g->next_link[link]) {
            const int other = g->target[link];
            if (placed[other]) continue;
            const tsr_vec3 shift = tsr_nearest_lattice_vector(box, tsr_sub(x[other], x[atom]));
            x[other] = tsr_sub(x[other], shift);
            placed[other] = true;
            queue[length++] = other;
        }
    }
}

tsr_status tsr_make_whole(const tsr_topology *topology, const tsr_vec3 box[3], tsr_vec3 *x,
                          tsr_error *err)
{
    size_t capacity = 1;
    for (int k = 0; k < LINKING_COUNT; k++)
        capacity += (size_t)topology->lists[linking[k]].count * 2 *
                    (size_t)(tsr_interaction_atoms(linking[k]) - 1);

    tsr_pool pool = {0};
    graph g = {.first_link = TSR_NEW(&pool, int, topology->atom_count)};
    g.next_link = TSR_NEW(&pool, int, capacity);
    g.target = TSR_NEW(&pool, int, capacity);
    bool *placed = TSR_NEW(&pool, bool, topology->atom_count);
    int *queue = TSR_NEW(&pool, int, topology->atom_count);
    const tsr_status status = tsr_pool_status(&pool, err);
    if (status == TSR_OK) {
        for (int k = 0; k < LINKING_COUNT; k++)
            add_links(&g, &topology->lists[linking[k]], tsr_interaction_atoms(linking[k]));
        const tsr_box lattice = tsr_make_box(box[0], box[1], box[2]);
        for (int atom = 0; atom < topology->atom_count; atom++)
            if (!placed[atom]) join_molecule(&g, lattice, atom, placed, queue, x);
    }
    tsr_pool_free(&pool);
    return status;
}
