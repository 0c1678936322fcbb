/* Turns a potential and a table of Lennard-Jones pairs into what the pair kernels read. */
#ifndef TSR_NONBONDED_PARAMETERS_H
#define TSR_NONBONDED_PARAMETERS_H

#include "base/pool.h"
#include "nonbonded/nonbonded.h"
#include "physics/pair.h"

typedef struct tsr_pair_parameters {
    tsr_pair_flavour flavour;
    tsr_pair_constants constants;
    tsr_float2 *lj_of_atom; /* as flavour.lj_rule says */
    /* (c6, c12) of atoms i and j are at the bits of lj_i.x plus the bits of lj_j.y. Empty under a
     * combination rule. */
    tsr_float2 *lj_table;
    int lj_table_width, lj_table_size; /* the width squared, and a margin */
    tsr_float2 *mesh_lj_of_atom;       /* for tsr_combine_mesh_c6; NULL without LJ-PME */
    tsr_float4 *ewald_table;           /* see tsr_table_place; empty unless tabulated */
    int ewald_table_size;
} tsr_pair_parameters;

/* The arrays are taken from `pool`. */
tsr_status tsr_derive_pair_parameters(const tsr_nonbonded_setup *setup, int atom_count,
                                      tsr_pool *pool, tsr_pair_parameters *out, tsr_error *err);
/* Only what follows from the potential, and from no atom. */
tsr_status tsr_derive_pair_form(const tsr_nonbonded_setup *setup, tsr_pool *pool,
                                tsr_pair_parameters *out, tsr_error *err);

/* A type's numbers for tsr_combine_mesh_c6. */
tsr_float2 tsr_mesh_lj_numbers(tsr_lj_mesh rule, tsr_lj_pair with_itself);

#endif
