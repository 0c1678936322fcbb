/* Atoms are sorted by cell, and a cell is found by bisection, so that only those with atoms exist.
 */
#include "reference/cells.h"

#include <stdlib.h>

/* Cells are about half the reach wide. In nm: above the rounding of a move into the tallest box. */
static const double cells_per_reach = 2, slack = 1e-2;

typedef struct placed {
    int64_t cell[3];
    int atom;
    double x[3]; /* in the box */
} placed;

typedef struct cells {
    const tsr_configuration *at;
    double reach;
    tsr_pair_visitor visitor;
    int64_t count[3], range[3]; /* along each box vector: cells, and how many the reach spans */
    placed *atoms, *end;
} cells;

void tsr_reciprocal_vectors(const double box[3][3], double star[3][3])
{
    for (int k = 0; k < 3; k++) {
        double s[3];
        tsr_box_fractions(box, (const double[]){k == 0, k == 1, k == 2}, s);
        for (int a = 0; a < 3; a++) star[a][k] = s[a];
    }
}

static int compare_cells(const int64_t a[3], const int64_t b[3])
{
    for (int k = 0; k < 3; k++)
        if (a[k] != b[k]) return a[k] < b[k] ? -1 : 1;
    return 0;
}

static int compare_placed(const void *left, const void *right)
{
    const placed *a = left, *b = right;
    const int order = compare_cells(a->cell, b->cell);
    return order != 0 ? order : a->atom - b->atom;
}

static void cut_box(cells *c)
{
    double star[3][3];
    tsr_reciprocal_vectors(c->at->box, star);
    for (int a = 0; a < 3; a++) {
        const double height = 1 / hypot(hypot(star[a][0], star[a][1]), star[a][2]);
        const double reaches = height / (c->reach + slack);
        c->count[a] = (int64_t)fmin(fmax(cells_per_reach * reaches, 1), 1e12);
        c->range[a] = (int64_t)ceil((double)c->count[a] / reaches);
    }
}

static placed place(const cells *c, int atom)
{
    const double *x = c->at->x[atom];
    placed p = {.atom = atom, .x = {x[0], x[1], x[2]}};
    double s[3];
    tsr_box_fractions(c->at->box, x, s);
    for (int a = 0; a < 3; a++) {
        const double boxes = floor(s[a]), count = (double)c->count[a];
        p.cell[a] = (int64_t)fmin((s[a] - boxes) * count, count - 1);
        for (int k = 0; k < 3; k++) p.x[k] -= boxes * c->at->box[a][k];
    }
    return p;
}

/* The first atom in that cell or a later one. */
static const placed *find_cell(const cells *c, const int64_t cell[3])
{
    const placed *low = c->atoms, *high = c->end;
    while (low < high) {
        const placed *middle = low + (high - low) / 2;
        if (compare_cells(middle->cell, cell) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* In a small box several images can be in reach. Only the nearest counts. */
static void try_pair(const cells *c, const placed *i, const placed *j, const double shift[3])
{
    const double d[3] = {i->x[0] - j->x[0] - shift[0], i->x[1] - j->x[1] - shift[1],
                         i->x[2] - j->x[2] - shift[2]};
    if (d[0] * d[0] + d[1] * d[1] + d[2] * d[2] > (c->reach + slack) * (c->reach + slack)) return;
    tsr_near_pair pair = {.i = i->atom, .j = j->atom};
    pair.r = tsr_nearest_image(c->at->box, c->at->x[pair.j], c->at->x[pair.i], c->reach, pair.d);
    const double apart = fabs(pair.d[0] - d[0]) + fabs(pair.d[1] - d[1]) + fabs(pair.d[2] - d[2]);
    if (pair.r < c->reach && apart < slack) c->visitor.visit(c->visitor.context, &pair);
}

/* Pairs the atoms of one cell, from `first` up to `end`, with earlier ones in the cell at `offset`.
 */
static void visit_neighbour(const cells *c, const placed *first, const placed *end,
                            const int64_t offset[3])
{
    int64_t cell[3];
    double shift[3] = {0};
    for (int a = 0; a < 3; a++) {
        const int64_t unwrapped = first->cell[a] + offset[a];
        cell[a] = (unwrapped % c->count[a] + c->count[a]) % c->count[a];
        const int64_t boxes = (unwrapped - cell[a]) / c->count[a];
        for (int k = 0; k < 3; k++) shift[k] += (double)boxes * c->at->box[a][k];
    }
    if (compare_cells(cell, first->cell) > 0) return;
    for (const placed *j = find_cell(c, cell); j < end && compare_cells(j->cell, cell) == 0; j++)
        for (const placed *i = j < first ? first : j + 1; i < end; i++) try_pair(c, i, j, shift);
}

static void visit_cell(const cells *c, const placed *first, const placed *end)
{
    for (int64_t a = -c->range[0]; a <= c->range[0]; a++)
        for (int64_t b = -c->range[1]; b <= c->range[1]; b++)
            for (int64_t z = -c->range[2]; z <= c->range[2]; z++)
                visit_neighbour(c, first, end, (const int64_t[]){a, b, z});
}

tsr_status tsr_visit_near_pairs(const tsr_configuration *at, int atom_count, double reach,
                                tsr_pair_visitor visitor, tsr_error *err)
{
    tsr_pool pool = {0};
    cells c = {at, reach, visitor, .atoms = TSR_NEW(&pool, placed, atom_count)};
    if (!c.atoms) return tsr_pool_status(&pool, err);
    c.end = c.atoms + atom_count;
    cut_box(&c);
    for (int atom = 0; atom < atom_count; atom++) c.atoms[atom] = place(&c, atom);
    qsort(c.atoms, (size_t)atom_count, sizeof *c.atoms, compare_placed);
    for (const placed *first = c.atoms, *end = first; first < c.end; first = end) {
        while (end < c.end && compare_cells(end->cell, first->cell) == 0) end++;
        visit_cell(&c, first, end);
    }
    tsr_pool_free(&pool);
    return TSR_OK;
}
