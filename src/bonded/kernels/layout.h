/* How listed interactions are laid out for the kernels.
 *
 * The unit of work is a patch: a few atoms, and items among them. Its forces are summed in fast
 * memory, so an atom costs the global sums three atomics for each patch and not for each item.
 *
 * A patch's items of one term lie together.
 *
 * An item is a chain of up to four places among its patch's atoms, a code and a record. The code's
 * low bits are the energy term, which also selects the formula. The record holds the parameters, as
 * rows of four floats, and is shared among like items. It is the model's parameters in their order,
 * with bends (pi minus the angle) for angles, except for these:
 *
 *   G96, restricted angle  cosine of the rest bend, k
 *   quartic angle          c1 to c4; rest bend, c0
 *   torsion                c6, c12, constant, row count; then the rows of tsr_add_twist_row
 *   bending-torsion        k a1 to k a4; k a0
 *   other dihedrals, angle and dihedral restraints
 *                          cosine and sine of the rest angle, k, multiplicity or half width
 *   CMAP                   grid, the fifth atom's place. The grids' cells are the first rows of all
 *   pair                   c6, c12, the charges' product with every constant factor
 *   position restraint     kx, ky, kz; an offset in nm; box fractions. The anchor is their sum
 *   flat-bottomed          1 for each axis that counts, k; offset, radius; box fractions
 *   distance restraint     low, up1, up2, k; pair count, 1 for equal weights; then a row for each
 *                          pair, with the bits of its atoms' numbers. The item has no places
 *
 * A torsion is all the periodic or Ryckaert-Bellemans dihedrals of one term on the same atoms. */
#ifndef TSR_BONDED_KERNELS_LAYOUT_H
#define TSR_BONDED_KERNELS_LAYOUT_H

enum {
    TSR_PATCH_ATOMS = 128, /* and threads, on a GPU */
    TSR_PATCH_ITEMS = 256,
    TSR_PLACE_BITS =
        7, /* an integer holds four places, the first lowest, then the number of links */
    TSR_MOST_LINKS = 4,
    TSR_CMAP_CELL_ROWS = 4,
    TSR_TERMS_PER_MASK = 31
};

enum {
    TSR_ITEM_TERM_BITS = 0x7f,
    TSR_ITEM_PADDING = 0x7f,  /* in place of a term, after a patch's last item */
    TSR_ITEM_WITH_PAIR = 0x80 /* a torsion that carries the 1-4 pair of its end atoms */
};

#endif
