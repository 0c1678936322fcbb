/* The list of perturbed pairs: one flat array, in no fixed order.
 *
 * The excluded pairs come first, each perturbed atom with itself among them. They are there at any
 * distance. The others follow in runs that share their i-atom, which is perturbed. */
#ifndef TSR_PERTURBED_KERNELS_LIST_H
#define TSR_PERTURBED_KERNELS_LIST_H

#include "nonbonded/kernels/cluster.h"

/* An atom in states A and B. */
typedef struct tsr_atom_ends {
    float charge_a, charge_b;
    int type_a, type_b;
} tsr_atom_ends;

/* Two entries as in nonbonded/kernels/cluster.h. Their shifts hold the halves of one image. */
typedef struct tsr_listed_pair {
    tsr_u32 i, j;
} tsr_listed_pair;

/* An image is the lattice vector that is added to the j-atom: four bits for each box vector. A list
 * is never as wide as two periods, which needs less than half of that range. */
enum { TSR_IMAGE_BITS = 4, TSR_IMAGE_ZERO = 1 << (TSR_IMAGE_BITS - 1) };

TSR_INLINE int tsr_make_image(int na, int nb, int nc)
{
    return (na + TSR_IMAGE_ZERO) | (nb + TSR_IMAGE_ZERO) << TSR_IMAGE_BITS |
           (nc + TSR_IMAGE_ZERO) << 2 * TSR_IMAGE_BITS;
}

TSR_INLINE tsr_listed_pair tsr_make_listed_pair(int slot_i, int slot_j, int image)
{
    const tsr_listed_pair pair = {tsr_make_entry(slot_i, image % TSR_SHIFT_COUNT),
                                  tsr_make_entry(slot_j, image / TSR_SHIFT_COUNT)};
    return pair;
}

/* Of an image, or of lanes of them. */
#define TSR_IMAGE_COUNT(image, axis) \
    (((image) >> (axis)*TSR_IMAGE_BITS & (2 * TSR_IMAGE_ZERO - 1)) - TSR_IMAGE_ZERO)

TSR_INLINE float tsr_image_count(int image, int axis)
{
    return (float)TSR_IMAGE_COUNT(image, axis);
}

TSR_INLINE tsr_vec3 tsr_image_vector(tsr_box box, tsr_listed_pair pair)
{
    const int image = tsr_entry_shift(pair.i) + TSR_SHIFT_COUNT * tsr_entry_shift(pair.j);
    return tsr_lattice_vector(box, tsr_image_count(image, 0), tsr_image_count(image, 1),
                              tsr_image_count(image, 2));
}

#endif
