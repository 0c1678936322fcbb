/* The atoms as force modules see them: arrays on a device, in spatial order.
 *
 * A position in that order is a slot. Some slots are padding, with no charge, far from every atom.
 * The order changes at each pair search, after which a module remaps what it keeps by atom. */
#ifndef TSR_DEVICE_ATOMS_H
#define TSR_DEVICE_ATOMS_H

#include "device/device.h"
#include "physics/box.h"
#include "physics/forces.h"
#include "physics/sums.h"

typedef struct tsr_atoms {
    int count;
    int slots;      /* a multiple of 8 */
    int home_slots; /* the rest are the halo: copies of atoms that another domain moves */

    tsr_float4 *xq;    /* [slots]: position in nm, near the box but not always in it; charge in e */
    int *atom_of_slot; /* [slots]: -1 for padding */
    int *slot_of_atom; /* [count] */
    tsr_box *box;

    tsr_forces forces; /* its stride is `slots` */
    int sum_count;
    int sum_stride;
    tsr_i64 *sums; /* [workers][sum_stride] */
} tsr_atoms;

/* Allocates the arrays, zeroed. sum_count is at least TSR_SUM_FORCE_COUNT. */
tsr_atoms tsr_atoms_create(tsr_device *device, int count, int slots, int sum_count);

/* Designated initialisers for TSR_FORCE_ARGS and TSR_SUM_ARGS. */
#define TSR_BIND_FORCES(atoms)                                                    \
    .narrow_forces = (atoms)->forces.narrow, .wide_forces = (atoms)->forces.wide, \
    .alarm = (atoms)->forces.alarm, .force_stride = (atoms)->forces.stride,       \
    .narrow_limit = (atoms)->forces.narrow_limit
#define TSR_BIND_SUMS(atoms) .sums = (atoms)->sums, .sum_stride = (atoms)->sum_stride

#endif
