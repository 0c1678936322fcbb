#include "engine/overlaps.h"

#include "engine/explain.h"
#include "physics/random.h"

#include <stdlib.h>

/* In nm. Lennard-Jones energies leave the range of the sums at about 0.005 nm. A nudge is short
 * enough for any constraint to follow. */
static const float overlap = 0.01f, nudge = 0.02f;
enum { MOST_ROUNDS = 30 };

/* An atom in a cell that is a little over twice the overlap wide. */
typedef struct resident {
    int64_t cell;
    int atom;
} resident;

typedef struct finder {
    const tsr_topology *topology;
    tsr_box box;
    int count;
    tsr_vec3 *x, *nudges;
    resident *residents; /* by cell */
    int first_pair[2];
} finder;

/* The cells tile the brick. Distant ones may share a number. */
static int64_t cell_of(tsr_box box, tsr_vec3 x)
{
    const tsr_vec3 r = tsr_sub(x, tsr_brick_offset(box, x));
    const double place[3] = {r.x, r.y, r.z}, side[3] = {box.a.x, box.b.y, box.c.z};
    int64_t cell = 0;
    for (int d = 0; d < 3; d++) {
        const double cells = ceil(side[d] / (2.5 * overlap));
        const int64_t along = (int64_t)floor(place[d] / side[d] * cells) % (int64_t)cells;
        cell = cell << 20 | (along < 0 ? along + (int64_t)cells : along);
    }
    return cell;
}

static int compare_residents(const void *left, const void *right)
{
    const resident *a = left, *b = right;
    return a->cell != b->cell ? (a->cell > b->cell) - (a->cell < b->cell) : a->atom - b->atom;
}

static int first_in_cell(const finder *f, int64_t cell)
{
    int low = 0;
    for (int high = f->count; low < high;) {
        const int middle = low + (high - low) / 2;
        if (f->residents[middle].cell < cell)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

/* A virtual site may well lie on an atom that it does not feel. */
static bool may_coincide(const tsr_topology *topology, int atom, int other)
{
    if (topology->mass[atom] > 0 && topology->mass[other] > 0) return atom == other;
    for (int e = topology->exclusion_start[atom]; e < topology->exclusion_start[atom + 1]; e++)
        if (topology->excluded[e] == other) return true;
    return atom == other;
}

/* An atom that this one overlaps, or -1. It lies in a cell with a corner of the cube around this.
 */
static int partner_of(const finder *f, int atom)
{
    for (int corner = 0; corner < 8; corner++) {
        const tsr_vec3 signs =
            tsr_vec(corner & 1 ? 1 : -1, corner & 2 ? 1 : -1, corner & 4 ? 1 : -1);
        const int64_t cell = cell_of(f->box, tsr_add_scaled(f->x[atom], overlap, signs));
        for (int n = first_in_cell(f, cell); n < f->count && f->residents[n].cell == cell; n++) {
            const int other = f->residents[n].atom;
            const tsr_vec3 apart = tsr_separation(f->box, f->x[atom], f->x[other]);
            if (tsr_norm2(apart) < overlap * overlap && !may_coincide(f->topology, atom, other))
                return other;
        }
    }
    return -1;
}

static tsr_vec3 random_direction(int round, int atom)
{
    tsr_random stream = tsr_random_stream(0, TSR_RANDOM_NUDGES, round, atom);
    double n[4];
    tsr_random_normals(&stream, n);
    tsr_random_normals(&stream, n + 2);
    return tsr_unit(tsr_vec((float)n[0], (float)n[1], (float)n[2]));
}

/* Returns how many atoms overlap. A virtual site passes its nudge on to its first parent. */
static int choose_nudges(finder *f, int round)
{
    for (int atom = 0; atom < f->count; atom++)
        f->residents[atom] = (resident){cell_of(f->box, f->x[atom]), atom};
    qsort(f->residents, (size_t)f->count, sizeof *f->residents, compare_residents);
    int nudged = 0;
    for (int atom = 0; atom < f->count; atom++) {
        const int partner = partner_of(f, atom);
        f->nudges[atom] = partner < 0 ? tsr_vec(0, 0, 0) : random_direction(round, atom);
        if (partner < 0 || nudged++ > 0) continue;
        f->first_pair[0] = atom;
        f->first_pair[1] = partner;
    }
    const tsr_sites *sites = &f->topology->sites;
    for (int s = 0; s < sites->count; s++)
        if (tsr_norm2(f->nudges[sites->atom[s]]) > 0)
            f->nudges[sites->parents[sites->start[s]]] = f->nudges[sites->atom[s]];
    return nudged;
}

static tsr_status refuse_pair(const tsr_topology *topology, const int pair[2], tsr_error *err)
{
    const tsr_atom_label *a = &topology->labels[pair[0]], *b = &topology->labels[pair[1]];
    return tsr_fail(err, TSR_ERR_UNSTABLE,
                    "atoms %d (%s of %s %d) and %d (%s of %s %d) lie on top of each other, so the "
                    "energy is not finite, and they cannot be moved apart. Are they frozen? Move "
                    "or remove one of them",
                    pair[0] + 1, a->name, a->residue_name, a->residue_number, pair[1] + 1, b->name,
                    b->residue_name, b->residue_number);
}

static tsr_status nudge_until_finite(tsr_landscape *l, finder *f, tsr_point *spare, tsr_error *err)
{
    const tsr_system *system = &l->evaluator.system;
    const size_t bytes = (size_t)f->count * sizeof(tsr_vec3);
    for (int round = 0; isinf(l->probe.energies.potential); round++) {
        tsr_download(system->device, f->x, l->probe.x, bytes);
        const int nudged = tsr_is_clash(l->evaluator.alarm) ? choose_nudges(f, round) : 0;
        if (nudged == 0) return tsr_system_explain(system, l->evaluator.alarm, 0, err);
        if (round == MOST_ROUNDS) return refuse_pair(f->topology, f->first_pair, err);
        if (round == 0)
            tsr_note(
                &system->notes, TSR_NOTE,
                "NOTE: %d atoms lie within %g nm of another, such as %d and %d, and the energy "
                "is not finite. They are nudged apart before the first step; check that none "
                "is there by mistake.",
                nudged, overlap, f->first_pair[0] + 1, f->first_pair[1] + 1);
        tsr_upload(system->device, spare->x, f->x, bytes);
        tsr_upload(system->device, spare->f, f->nudges, bytes);
        tsr_landscape_project(l, spare->x, spare->f);
        tsr_landscape_move(l, spare->x, spare->f, nudge);
        TSR_TRY(tsr_landscape_evaluate(l, err));
    }
    return TSR_OK;
}

tsr_status tsr_part_overlaps(tsr_landscape *landscape, tsr_point *spare, tsr_error *err)
{
    const int count = landscape->space.count;
    tsr_pool scratch = {0};
    finder f = {.topology = &landscape->evaluator.system.model->topology,
                .box = landscape->evaluator.box,
                .count = count,
                .x = TSR_NEW(&scratch, tsr_vec3, count),
                .nudges = TSR_NEW(&scratch, tsr_vec3, count),
                .residents = TSR_NEW(&scratch, resident, count)};
    tsr_status status = tsr_pool_status(&scratch, err);
    if (status == TSR_OK) status = nudge_until_finite(landscape, &f, spare, err);
    tsr_pool_free(&scratch);
    return status;
}
