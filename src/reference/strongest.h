/* The single interaction that acts most strongly on some atoms. */
#ifndef TSR_REFERENCE_STRONGEST_H
#define TSR_REFERENCE_STRONGEST_H

#include "reference/reference.h"

typedef enum tsr_force_source {
    TSR_FROM_LJ,
    TSR_FROM_COULOMB, /* without the mesh */
    TSR_FROM_LIST,
    TSR_FROM_OUTSIDE /* walls and fields */
} tsr_force_source;

typedef struct tsr_interaction_force {
    double size; /* kJ/mol/nm; infinite if it has no value */
    int on_atom;
    const char *name; /* static */
    tsr_force_source source;
    int atom_count, atoms[5];
    double distance;      /* nm, between the first two atoms */
    tsr_interaction type; /* with TSR_FROM_LIST, like the next */
    tsr_parameters parameters;
} tsr_interaction_force;

/* Takes time in proportion to `count` times the size of the system. Pulling is left out. */
tsr_status tsr_reference_strongest(const tsr_model *model, const tsr_configuration *at,
                                   const int *atoms, int count, tsr_pool *scratch,
                                   tsr_interaction_force *out, tsr_error *err);

#endif
