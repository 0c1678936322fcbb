/* The exact answers for a configuration, and how far from them its run input allows a result to be.
 */
#ifndef TSR_VERIFY_YARDSTICK_H
#define TSR_VERIFY_YARDSTICK_H

#include "reference/reference.h"

typedef struct tsr_yardstick {
    tsr_reference exact; /* with converged Ewald sums */
    /* As accurate as the input asks: in double precision, but with the input's split and mesh, and
     * with each coordinate moved at random as far as rounding to a float can. */
    tsr_reference asked;
    bool lacks_mesh; /* a converged one would be too large, so both leave the mesh out */

    double resolution; /* nm: the spacing of floats at the far side of the box */
    double volume;     /* nm^3 */

    /* Rounding decides whether a pair right at a cut-off counts. */
    bool *is_tied;                             /* by atom: that changes its force by much */
    double tied_lj, tied_coulomb, tied_virial; /* kJ/mol: the most that all such pairs can change */
} tsr_yardstick;

/* `model` has the input's own split. Pulling is left out. The arrays lie in `pool`. */
tsr_status tsr_make_yardstick(const tsr_model *model, const tsr_state *state, tsr_pool *pool,
                              tsr_yardstick *out, tsr_error *err);

#endif
