/* Energies, forces and the virial in double precision, by the plainest methods: pair by pair, a
 * direct Ewald sum, and derivatives of bonded energies by the complex step. It shares no formula
 * with the engine, so that it can judge it.
 *
 * The direct Ewald sum takes time in proportion to atoms times volume: a few thousand atoms in a
 * dense box take about a second. With a mesh in its place, time grows as the number of atoms. */
#ifndef TSR_REFERENCE_REFERENCE_H
#define TSR_REFERENCE_REFERENCE_H

#include "model/model.h"
#include "physics/group_energies.h"
#include "physics/terms.h"

enum {
    TSR_REFERENCE_PAIRS = 1 << 0,      /* within the cut-off, with exclusion and self terms */
    TSR_REFERENCE_RECIPROCAL = 1 << 1, /* converged, whatever the mesh; Coulomb and LJ-PME */
    TSR_REFERENCE_BONDED = 1 << 2,     /* with 1-4 pairs and restraints, without constraints */
    TSR_REFERENCE_DISPERSION = 1 << 3,
    TSR_REFERENCE_EXTERNAL = 1 << 4, /* walls and electric fields */
    TSR_REFERENCE_ALL = (1 << 5) - 1,

    TSR_REFERENCE_MESH = 1 << 5,  /* in place of RECIPROCAL: PME with the model's mesh and order */
    TSR_REFERENCE_DIPOLE = 1 << 6 /* 3dc and epsilon-surface */
};

/* In nm. The box's rows are a = (ax, 0, 0), b = (bx, by, 0) and c, however skewed. */
typedef struct tsr_configuration {
    double box[3][3];
    double (*x)[3];
    int64_t step; /* sets lambda, and the time of an electric field */
} tsr_configuration;

/* In kJ/mol and nm. */
typedef struct tsr_reference {
    double terms[TSR_TERM_COUNT];
    double sizes[TSR_TERM_COUNT]; /* of pairs and listed entries: their sums without signs */
    double violation;             /* of distance restraints, in nm */
    double potential;
    double virial[3][3]; /* -1/2 sum of r f */
    double (*f)[3];
    double *groups; /* as in tsr_energies */
} tsr_reference;

/* The state's box and positions, copied into `pool`. */
tsr_status tsr_configuration_of(const tsr_state *state, int atom_count, tsr_pool *pool,
                                tsr_configuration *out, tsr_error *err);

/* `parts` is a sum of TSR_REFERENCE_ bits. The arrays are allocated in `pool`. */
tsr_status tsr_reference_evaluate(const tsr_model *model, const tsr_configuration *at,
                                  unsigned parts, tsr_pool *pool, tsr_reference *out,
                                  tsr_error *err);

/* The model with a split and a mesh that bring TSR_REFERENCE_MESH and the pairs within about 1e-7
 * of the exact Ewald sums. It borrows every array. */
tsr_model tsr_converged_model(const tsr_model *model, const tsr_configuration *at);

/* An evaluation takes virtual sites for atoms. The first of these puts them in their places, and
 * the second hands their forces to their parents. */
tsr_status tsr_reference_place_sites(const tsr_model *model, const tsr_configuration *at,
                                     tsr_pool *pool, tsr_error *err);
tsr_status tsr_reference_spread_sites(const tsr_model *model, const tsr_configuration *at,
                                      tsr_pool *pool, tsr_reference *sum, tsr_error *err);

/* The same atoms in a box whose images along z are out of reach, if pbc = xy. */
tsr_configuration tsr_reference_alone(const tsr_model *model, const tsr_configuration *at);

/* A function of distance, and its derivative. */
typedef struct tsr_radial {
    double value, slope;
} tsr_radial;

/* In kJ/mol. */
typedef struct tsr_pair_energy {
    tsr_radial coulomb, lj;
} tsr_pair_energy;

/* What TSR_REFERENCE_PAIRS gives two different atoms at distance r. */
tsr_pair_energy tsr_reference_pair(const tsr_model *model, int64_t step, int i, int j, double r);

/* The part of one atom's force that is TSR_REFERENCE_PAIRS, in time proportional to the number of
 * atoms: for a sample of a large system. */
void tsr_reference_pair_force(const tsr_model *model, const tsr_configuration *at, int atom,
                              double f[3]);

/* Sets d to the shortest image of to - from, and returns its length. If that is over `reach`, the
 * search may stop at a longer image. */
double tsr_nearest_image(const double box[3][3], const double from[3], const double to[3],
                         double reach, double d[3]);

#endif
