/* How listed interactions are laid out for the kernel.
 *
 * An item is a chain of up to four atoms, a code and a record. The code's low bits are the energy
 * term, which also selects the formula. The record holds the parameters, as rows of four floats,
 * and is shared among like items:
 *
 *   bond, harmonic     length, k
 *   angle              rest bend, k
 *   Urey-Bradley       rest bend, k, length, its k
 *   restricted angle   cosine of the rest bend, k
 *   improper           cosine and sine of the rest angle, k
 *   pair               c6, c12
 *   torsion            c6, c12, constant, row count; then the rows of tsr_twist_series
 *   CMAP               the patches of tsr_cmap
 *   restraint          kx, ky, kz; an offset in nm; box fractions. The anchor is their sum
 *
 * A torsion is all the periodic or Ryckaert-Bellemans dihedrals of one term on the same atoms.
 * CMAP items come first, and the fifth atom of item n is the first of chain item_count + n. */
#ifndef TSR_BONDED_KERNELS_LAYOUT_H
#define TSR_BONDED_KERNELS_LAYOUT_H

enum {
    TSR_ITEM_TERM_BITS = 0x7f,
    TSR_ITEM_PADDING = 0x7f,  /* in place of a term */
    TSR_ITEM_WITH_PAIR = 0x80 /* a torsion that carries the 1-4 pair of its end atoms */
};

#endif
