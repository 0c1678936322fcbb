/* The kernel move_groups of kernels/move_groups.h, in batches. */
#include "update/batches.h"
#include "update/kernels/advance.h"
#include "update/loops.h"

/* One component of the 32-bit forces on `atoms` consecutive slots of each group. */
TSR_INLINE void load_components(const int *narrow, const tsr_group_batch *batch, bool is_row,
                                int atoms, tsr_floats out[TSR_MAX_GROUP_ATOMS])
{
    const tsr_indices *slots = &batch->first_slots;
    if (atoms > 1) tsr_simd_gather(narrow, slots, sizeof *narrow, tsr_imin(atoms, 4), out);
    if (is_row)
        memcpy(out, narrow + slots->of[0], sizeof *out);
    else if (atoms % 4 == 1)
        out[atoms - 1] = tsr_simd_gather_word(narrow + atoms - 1, slots, sizeof *narrow);
    TSR_UNROLL
    for (int i = 0; i < atoms; i++) out[i] = __builtin_convertvector((tsr_ints)out[i], tsr_floats);
}

static __attribute__((noinline)) tsr_real3
read_forces_one_by_one(const tsr_move_args *a, const tsr_group_batch *batch, int i, bool with_wide)
{
    const tsr_forces forces = TSR_FORCES(a);
    tsr_real3 f = {0};
    for (int lane = 0; lane < TSR_LANES; lane++)
        tsr_set_lane(&f, lane,
                     tsr_read_force(forces, (int)batch->first_slots.of[lane] + i, with_wide));
    return f;
}

/* As tsr_read_force, for `atoms` slots of each group from its slot `first` on. */
TSR_INLINE void read_forces(const tsr_move_args *a, const tsr_group_batch *batch, bool is_row,
                            int first, int atoms, bool with_wide, tsr_real3 *f)
{
    const float largest = TSR_NARROW_FORCE_ALARM * TSR_FORCE_SCALE;
    tsr_floats components[3][TSR_MAX_GROUP_ATOMS];
    TSR_UNROLL
    for (int d = 0; d < 3; d++)
        load_components(a->narrow_forces + (size_t)d * a->force_stride + first, batch, is_row,
                        atoms, components[d]);
    TSR_UNROLL
    for (int i = 0; i < atoms; i++) {
        const tsr_real3 narrow = {components[0][i], components[1][i], components[2][i]};
        f[i] = tsr_scale(1.0f / TSR_FORCE_SCALE, narrow);
        if (__builtin_expect(with_wide || tsr_any(tsr_norm2(narrow) > largest * largest), 0))
            f[i] = read_forces_one_by_one(a, batch, first + i, with_wide);
    }
}

TSR_INLINE void clear_narrow(tsr_forces forces, size_t first_slot, size_t slots)
{
    TSR_UNROLL
    for (size_t d = 0; d < 3; d++)
        memset(forces.narrow + d * forces.stride + first_slot, 0, slots * sizeof *forces.narrow);
}

TSR_INLINE void clear_forces(const tsr_move_args *a, const tsr_group_batch *batch, bool is_row,
                             int first, int atoms, bool with_wide)
{
    const tsr_forces forces = TSR_FORCES(a);
    if (is_row) {
        clear_narrow(forces, batch->first_slots.of[0] + first, TSR_LANES);
    } else {
        TSR_UNROLL
        for (int lane = 0; lane < TSR_LANES; lane++)
            clear_narrow(forces, batch->first_slots.of[lane] + first, atoms);
    }
    for (int lane = 0; with_wide && lane < batch->count; lane++)
        for (int i = first; i < first + atoms; i++)
            tsr_clear_force(forces, (int)batch->first_slots.of[lane] + i, true);
}

TSR_INLINE void take_forces(const tsr_move_args *a, const tsr_group_batch *batch, bool is_row,
                            bool is_real, tsr_held_group *g)
{
    const bool with_wide = a->alarm->wide_forces;
    const int atoms = g->shape.atoms;
    read_forces(a, batch, is_row, 0, atoms, with_wide, g->f.of);
    if (is_real) clear_forces(a, batch, is_row, 0, atoms, with_wide);
    if (!tsr_has_rider(a, g)) return;
    tsr_real3 on_rider;
    read_forces(a, batch, false, atoms, 1, with_wide, &on_rider);
    if (is_real) clear_forces(a, batch, false, atoms, 1, with_wide);
    TSR_EACH_ATOM (i, *g)
        g->f.of[i] = tsr_add_scaled(g->f.of[i], g->kind->rider_weight[i], on_rider);
}

TSR_INLINE void release(const tsr_move_args *a, tsr_lane_slots at, const tsr_held_group *g)
{
    TSR_EACH_ATOM (i, *g) {
        tsr_store_positions(a->xq + i, at, g->x.of[i], g->charge[i]);
        tsr_store_vectors(a->v + i, at, g->v.of[i]);
    }
    if (!tsr_has_rider(a, g)) return;
    const tsr_real3 rider = tsr_rider_position(g);
    tsr_floats words[4] = {rider.x, rider.y, rider.z, rider.z};
    tsr_simd_scatter(a->xq + at.origin + g->shape.atoms, at.beyond, sizeof *a->xq, 3, words);
}

/* The last three arguments are constants. */
TSR_INLINE void move_shape(const tsr_move_args *a, const tsr_group_batch *batch, int worker,
                           int atoms, bool is_water, bool is_row)
{
    const bool is_real = !(a->duties & TSR_DUTY_REHEARSAL);
    const tsr_sums sums = TSR_SUMS(a, worker);
    const tsr_lane_slots at = is_row ? tsr_row_slots(batch) : tsr_scattered_slots(batch);
    tsr_held_group g;
    g.first_slot = batch->first_slots.all;
    g.counted = tsr_counted_lanes(batch);
    g.kind_index = batch->kind;
    g.kind = a->kinds + batch->kind;
    g.shape = g.kind->shape;
    g.shape.atoms = atoms;
    g.shape.is_water = is_water;
    TSR_EACH_ATOM (i, g) {
        g.x.of[i] = tsr_load_positions(a->xq + i, at, &g.charge[i]);
        g.v.of[i] = tsr_load_vectors(a->v + i, at);
        g.noise.of[i] = TSR_TRAIT(a, TSR_HAS_FRICTION | TSR_IS_BROWNIAN)
                            ? tsr_load_vectors(a->noise + i, at)
                            : tsr_real_vec(0.0f, 0.0f, 0.0f);
    }
    take_forces(a, batch, is_row, is_real, &g);
    if (tsr_advance_group(a, sums, a->duties, &g) && is_real) release(a, at, &g);
}

#define DEFINE_MOVE(name, atoms, is_water, is_row)                               \
    static void name(const void *args, const tsr_group_batch *batch, int worker) \
    {                                                                            \
        move_shape(args, batch, worker, atoms, is_water, is_row);                \
    }
DEFINE_MOVE(move_waters, 3, true, false)
DEFINE_MOVE(move_row_of_atoms, 1, false, true)
DEFINE_MOVE(move_atoms, 1, false, false)
DEFINE_MOVE(move_stars_of_2, 2, false, false)
DEFINE_MOVE(move_stars_of_3, 3, false, false)
DEFINE_MOVE(move_stars_of_4, 4, false, false)
DEFINE_MOVE(move_stars_of_5, 5, false, false)

static void move_batch(const void *args, const tsr_group_batch *batch, int worker)
{
    static tsr_batch_task *const move_stars[TSR_MAX_GROUP_ATOMS] = {
        move_atoms, move_stars_of_2, move_stars_of_3, move_stars_of_4, move_stars_of_5};
    const tsr_move_args *a = args;
    const tsr_group_kind *kind = a->kinds + batch->kind;
    if (a->alarm->raised || kind->in_network || kind->shape.atoms == 0) return;
    if (tsr_is_one_row(batch))
        move_row_of_atoms(a, batch, worker);
    else
        (kind->shape.is_water ? move_waters : move_stars[kind->shape.atoms - 1])(a, batch, worker);
}

void TSR_SIMD_NAME(tsr_move_groups_loop)(const void *args, int begin, int end, int worker)
{
    const tsr_move_args *a = args;
    if (a->alarm->raised) return;
    if (begin == 0 && !(a->duties & TSR_DUTY_REHEARSAL)) a->clock->step++;
    tsr_run_in_batches(a->placed, begin, end, move_batch, a, worker);
}
