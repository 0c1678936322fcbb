/* System-wide sums (energies, virial, kinetic energy) in fixed point.
 *
 * Each worker has its own copy, laid out [worker][sum][fine, coarse]. The fine integer counts
 * 2^-28; the coarse one counts 2^18 and is touched only by clashing atoms. To stay reproducible, a
 * caller adds floats only within a unit of work that does not depend on the number of threads. */
#ifndef TSR_PHYSICS_SUMS_H
#define TSR_PHYSICS_SUMS_H

#include "physics/alarm.h"
#include "physics/terms.h"
#include "physics/vector.h"

/* Sums 0 to TSR_TERM_COUNT - 1 are the energy terms. The integrator's follow these, then those of
 * free energy, and those of energy groups come last. */
enum {
    TSR_SUM_VIRIAL = TSR_TERM_COUNT,          /* the six elements of a tsr_tensor */
    TSR_SUM_DIPOLE = TSR_SUM_VIRIAL + 6,      /* x, y, z in e nm; only with a dipole correction */
    TSR_SUM_SKEW_VIRIAL = TSR_SUM_DIPOLE + 3, /* the antisymmetric part: xz, yz, xy */
    TSR_SUM_VIOLATION = TSR_SUM_SKEW_VIRIAL + 3, /* of distance restraints, in nm */
    TSR_SUM_TAIL_VIRIAL, /* what lambda adds to the dispersion correction's, on each axis */
    TSR_SUM_FORCE_COUNT
};

#define TSR_SUM_FINE_SCALE 268435456.0f
#define TSR_SUM_COARSE_UNIT 262144.0f
#define TSR_SUM_LIMIT 1e22f
#define TSR_SUM_COARSE_SHIFT 46 /* a coarse unit, in fine ones, is 2 to this power */

/* Whether a fine integer has used half of its range, 1.7e10. */
TSR_INLINE bool tsr_is_brimming(tsr_i64 fine)
{
    return ((tsr_u64)fine + ((tsr_u64)1 << 62)) >> 63 != 0;
}

/* Moves the whole coarse units out of `fine`, and returns their number. */
TSR_INLINE tsr_i64 tsr_carry(tsr_i64 *fine)
{
    const tsr_i64 unit = (tsr_i64)1 << TSR_SUM_COARSE_SHIFT;
    const tsr_i64 rest = (tsr_i64)(((tsr_u64)*fine + (tsr_u64)unit / 2) % (tsr_u64)unit) - unit / 2;
    const tsr_i64 units = (*fine - rest) >> TSR_SUM_COARSE_SHIFT;
    *fine = rest;
    return units;
}

/* One worker's copy. */
typedef struct tsr_sums {
    TSR_GLOBAL tsr_i64 *values;
    TSR_GLOBAL tsr_alarm *alarm;
} tsr_sums;

/* The kernel arguments that, with the alarm of TSR_FORCE_ARGS, make a tsr_sums. */
#define TSR_SUM_ARGS(ARRAY, VALUE) ARRAY(tsr_i64, sums) VALUE(int, sum_stride)
#define TSR_SUMS(a, worker)                                \
    {                                                      \
        (a)->sums + (worker) * (a)->sum_stride, (a)->alarm \
    }

/* Safe in divergent code. */
TSR_INLINE void tsr_add_sum(tsr_sums sums, int index, float value)
{
    if (!(fabsf(value) < TSR_SUM_COARSE_UNIT)) {
        if (!(fabsf(value) < TSR_SUM_LIMIT)) {
            tsr_raise(sums.alarm, TSR_ALARM_NOT_FINITE, -1);
            return;
        }
        const tsr_i64 coarse = tsr_round_i64(value * (1.0f / TSR_SUM_COARSE_UNIT));
        tsr_atomic_add_i64(sums.values + 2 * index + 1, coarse);
        value -= (float)coarse * TSR_SUM_COARSE_UNIT;
    }
    tsr_worker_add(sums.values, 2 * index, tsr_round_i64(value * TSR_SUM_FINE_SCALE));
#if defined(TSR_HOST) /* where one worker may sum a whole system */
    tsr_i64 *fine = sums.values + 2 * index;
    if (tsr_is_brimming(*fine)) fine[1] += tsr_carry(fine);
#endif
}

TSR_INLINE void tsr_add_tensor_sum(tsr_sums sums, int first, float factor, tsr_tensor t)
{
    tsr_add_sum(sums, first, factor * t.xx);
    tsr_add_sum(sums, first + 1, factor * t.yy);
    tsr_add_sum(sums, first + 2, factor * t.zz);
    tsr_add_sum(sums, first + 3, factor * t.xy);
    tsr_add_sum(sums, first + 4, factor * t.xz);
    tsr_add_sum(sums, first + 5, factor * t.yz);
}

/* The virial is -1/2 of the sum of r f^T, over the atoms of an interaction and from any origin. */
#define TSR_VIRIAL_FACTOR (-0.5f)

TSR_INLINE void tsr_add_virial(tsr_sums sums, tsr_tensor r_outer_f)
{
    tsr_add_tensor_sum(sums, TSR_SUM_VIRIAL, TSR_VIRIAL_FACTOR, r_outer_f);
}

/* The total of one sum over all workers, which is left at zero. It does not depend on how the
 * contributions were shared among them. NaN if an integer is about to wrap around. */
TSR_INLINE double tsr_take_sum(TSR_GLOBAL tsr_i64 *values, int stride, int workers, int index)
{
    values += 2 * index;
    tsr_i64 fine = 0;
    tsr_u64 coarse = 0;
    bool brims = false;
    for (int w = 0; w < workers; w++) {
        tsr_i64 part = values[w * stride];
        brims |= tsr_is_brimming(part);
        coarse += (tsr_u64)values[w * stride + 1] + (tsr_u64)tsr_carry(&part);
        fine += part;
    }
    for (int w = 0; w < workers; w++) values[w * stride] = values[w * stride + 1] = 0;
    coarse += (tsr_u64)tsr_carry(&fine);
    if (brims || tsr_is_brimming((tsr_i64)coarse)) return tsr_bits_float(0x7fc00000);
    return (double)fine / (double)TSR_SUM_FINE_SCALE +
           (double)(tsr_i64)coarse * (double)TSR_SUM_COARSE_UNIT;
}

#endif
