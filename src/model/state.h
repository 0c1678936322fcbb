/* Everything that changes as a simulation runs, as it stands before step n. */
#ifndef TSR_MODEL_STATE_H
#define TSR_MODEL_STATE_H

#include "physics/coupling_kinds.h"
#include "physics/vector.h"

typedef struct tsr_bath_state {
    double kinetic[3][3]; /* kJ/mol, at n - 1/2, before that step's rescaling */
    double work;          /* kJ/mol: what the thermostat adds to the conserved energy */
    double chain_position[TSR_MAX_CHAIN], chain_velocity[TSR_MAX_CHAIN]; /* Nose-Hoover: Xi, vXi */
} tsr_bath_state;

/* A view: whoever fills it owns the arrays. Atoms are in topology order. */
typedef struct tsr_state {
    int64_t step;
    tsr_vec3 box[3]; /* a, b, c */
    tsr_vec3 *x;     /* nm, at n. Molecules may be broken, and atoms outside the box */
    tsr_vec3 *v;     /* nm/ps, at n - 1/2 */

    tsr_bath_state *baths;    /* one for each thermostat group; NULL is all zero */
    bool has_kinetic;         /* if not, the kinetic tensors follow from v */
    double barostat_work;     /* kJ/mol: what rescaling the cell adds to the conserved energy */
    float box_velocity[3][3]; /* nm/ps; Parrinello-Rahman */
    float previous_pressure[3][3]; /* bar, at n - 1; Parrinello-Rahman */
    double *pull_centres; /* [pull groups][3], nm, at n - 1, if pulling follows them; optional */

    /* Between pair searches, sums also depend on the lists and on the order of the atoms. A run
     * that continues regains them by doing the steps from this earlier state again: the state of
     * the last search, or the model's own `start` if that was the run's first step. So a state that
     * has taken no step can be told from one that an earlier run has brought there. Optional. */
    const struct tsr_state *origin;
} tsr_state;

#endif
