/* The numbers of formulas that also serve the lanes of a SIMD register. Here they are scalars; a
 * file that includes physics/lanes.h first gets a vector for each.
 *
 * Such a formula keeps float, int and bool for what all lanes share, and may branch on those. What
 * differs among lanes it chooses by a tsr_truth, which a comparison of reals yields. It may skip
 * what no lane needs, so a scalar does no more work than with a branch. */
#ifndef TSR_PHYSICS_REAL_H
#define TSR_PHYSICS_REAL_H

#include "physics/vector.h"

#ifndef TSR_REAL
#define TSR_REAL float

typedef int tsr_whole;
typedef bool tsr_truth;
typedef tsr_vec3 tsr_real3;
typedef tsr_float4 tsr_real4;
typedef tsr_tensor tsr_real_tensor;

/* From a float or a real. */
#define tsr_real_splat(value) (value)
#define tsr_real_vec(x, y, z) tsr_vec((x), (y), (z))
#define tsr_real3_splat(v) (v)
#define tsr_real_zero_tensor() tsr_zero_tensor()

#define tsr_real_max(a, b) tsr_max((a), (b))
#define tsr_real_if_below(x, limit, value) ((x) < (limit) ? (value) : 0.0f)

#define tsr_truth_splat(condition) (condition)
#define tsr_both(a, b) ((a) && (b))
#define tsr_either(a, b) ((a) || (b))
#define tsr_not(a) (!(a))
#define tsr_any(a) (a)
#define tsr_all(a) (a)
/* Between floats or reals. Lanes work out both. */
#define tsr_choose(truth, yes, no) ((truth) ? (yes) : (no))

/* For what is rare, such as an alarm: one lane at a time. */
#define TSR_EACH_LANE(lane, where) if (where)
#define tsr_in_lane(value, lane) (value)

/* As in physics/sums.h. `counted` leaves out the lanes that only fill up a register. */
#define tsr_add_real_sum(sums, counted, index, value) \
    ((void)(counted), tsr_add_sum((sums), (index), (value)))
#define tsr_add_real_tensor_sum(sums, counted, first, factor, t) \
    ((void)(counted), tsr_add_tensor_sum((sums), (first), (factor), (t)))
#endif

typedef TSR_REAL tsr_real;

#define tsr_add_real_virial(sums, counted, r_outer_f) \
    tsr_add_real_tensor_sum((sums), (counted), TSR_SUM_VIRIAL, TSR_VIRIAL_FACTOR, (r_outer_f))

#endif
