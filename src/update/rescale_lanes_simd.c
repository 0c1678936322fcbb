/* The kernels measure and rescale of kernels/rescale.h, in batches. */
#include "update/batches.h"
#include "update/kernels/velocities.h"
#include "update/loops.h"

static void measure_batch(const void *args, const tsr_group_batch *batch, int worker)
{
    const tsr_velocities_args *a = args;
    const tsr_group_kind *kind = a->kinds + batch->kind;
    const tsr_sums sums = TSR_SUMS(a, worker);
    const tsr_truth counted = tsr_counted_lanes(batch);
    const int atoms = kind->shape.atoms;
    tsr_group_vectors v;
    for (int i = 0; i < atoms; i++)
        v.of[i] = tsr_load_vectors(a->v + i, tsr_scattered_slots(batch));
    if (a->duties & TSR_DUTY_KINETIC) tsr_sum_kinetic(sums, counted, kind, atoms, &v);
    if (a->duties & TSR_DUTY_MOMENTUM) tsr_sum_momentum(a, sums, counted, kind, atoms, &v);
}

void TSR_SIMD_NAME(tsr_measure_loop)(const void *args, int begin, int end, int worker)
{
    const tsr_velocities_args *a = args;
    if (!a->alarm->raised) tsr_run_in_batches(a->placed, begin, end, measure_batch, a, worker);
}

static void rescale_batch(const void *args, const tsr_group_batch *batch, int worker)
{
    (void)worker;
    const tsr_velocities_args *a = args;
    const tsr_group_kind *kind = a->kinds + batch->kind;
    const tsr_lane_slots at = tsr_scattered_slots(batch);
    for (int i = 0; i < batch->slots; i++) {
        const int atom = tsr_leading_atom(kind, i);
        if (a->duties & TSR_DUTIES_ON_VELOCITIES) {
            const tsr_real3 v = tsr_load_vectors(a->v + i, at);
            tsr_store_vectors(a->v + i, at, tsr_rescaled_velocity(a, kind, atom, v));
        }
        if (!(a->duties & TSR_DUTIES_STRETCHING)) continue;
        tsr_real charge;
        const tsr_real3 x = tsr_load_positions(a->xq + i, at, &charge);
        tsr_store_positions(a->xq + i, at, tsr_stretched(a, kind->frozen[atom], x), charge);
    }
}

void TSR_SIMD_NAME(tsr_rescale_loop)(const void *args, int begin, int end, int worker)
{
    const tsr_velocities_args *a = args;
    if (a->alarm->raised) return;
    tsr_run_in_batches(a->placed, begin, end, rescale_batch, a, worker);
    if (begin == 0 && (a->duties & TSR_DUTIES_STRETCHING)) tsr_stretch_box(a);
}
