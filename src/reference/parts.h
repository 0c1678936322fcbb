/* The parts of the reference. Each adds to `sum`. */
#ifndef TSR_REFERENCE_PARTS_H
#define TSR_REFERENCE_PARTS_H

#include "reference/reference.h"

/* r^-power, several times as fast as by pow. */
static inline double tsr_inverse_power(double r, int power)
{
    return __builtin_powi(r, -power);
}

/* r^-power as the Lennard-Jones modifier leaves it, inside the cut-off. */
tsr_radial tsr_reference_power(const tsr_potential *potential, int power, double r);

/* How one state of a pair is softened: by Beutler's term, or inside Gapsys's radius. All zero is
 * hard. `charges` is q_i q_j, and `absence` is 1 less the state's weight. */
typedef struct tsr_softening {
    double added_r6, radius;
} tsr_softening;

tsr_softening tsr_reference_softening(const tsr_settings *settings, bool is_coulomb, double charges,
                                      tsr_lj_pair lj, double absence);
tsr_radial tsr_reference_soft_distance(tsr_softening softening, double r);
/* r^-power, which continues as its Taylor parabola inside the radius. */
tsr_radial tsr_reference_soft_power(tsr_softening softening, int power, double r);

double tsr_reference_coulomb_factor(const tsr_potential *potential);
double tsr_reference_beta(const tsr_potential *potential);

/* LJ-PME. Its mesh gives two atoms the energy -mesh_c6 times meshed_power, a smoothed r^-6. Without
 * LJ-PME mesh_c6 is 0. */
double tsr_reference_lj_beta(const tsr_potential *potential);
tsr_radial tsr_reference_meshed_power(double beta, double r);
double tsr_reference_mesh_c6(const tsr_model *model, int type_i, int type_j);

/* Adds an energy of atoms i and j to its term and, if that is divided, to their pair of groups. */
void tsr_reference_add_energy(const tsr_topology *top, tsr_term term, int i, int j, double energy,
                              tsr_reference *sum);

static inline double tsr_reference_volume(const tsr_configuration *at)
{
    return at->box[0][0] * at->box[1][1] * at->box[2][2];
}

typedef struct tsr_strongest_pair {
    double size; /* of the force; negative if the atom has no neighbour */
    int partner;
    bool is_coulomb; /* more than Lennard-Jones */
} tsr_strongest_pair;

tsr_strongest_pair tsr_reference_strongest_pair(const tsr_model *model, const tsr_configuration *at,
                                                int atom);

/* The entries from `begin` up to `end` of one list. */
void tsr_reference_listed(const tsr_model *model, const tsr_configuration *at, tsr_interaction type,
                          int begin, int end, tsr_reference *sum);

/* Adds the energy and virial of wave vector m, in 1/nm and without 2 pi, and returns its weight.
 * `pairs` is the sum of all pairs' couplings times their phase factors, over twice the volume. */
double tsr_reference_add_wave(tsr_term term, double beta, const double m[3], double pairs,
                              tsr_reference *sum);
void tsr_reference_net_charge(const tsr_model *model, const tsr_configuration *at,
                              tsr_reference *sum);

tsr_status tsr_reference_pairs(const tsr_model *model, const tsr_configuration *at,
                               tsr_reference *sum, tsr_error *err);
tsr_status tsr_reference_mesh(const tsr_model *model, const tsr_configuration *at,
                              tsr_pool *scratch, tsr_reference *sum, tsr_error *err);
tsr_status tsr_reference_lj_mesh(const tsr_model *model, const tsr_configuration *at,
                                 tsr_pool *scratch, tsr_reference *sum, tsr_error *err);
tsr_status tsr_reference_dipole(const tsr_model *model, const tsr_configuration *at,
                                tsr_pool *scratch, tsr_reference *sum, tsr_error *err);
tsr_status tsr_reference_reciprocal(const tsr_model *model, const tsr_configuration *at,
                                    tsr_pool *scratch, tsr_reference *sum, tsr_error *err);
tsr_status tsr_reference_lj_reciprocal(const tsr_model *model, const tsr_configuration *at,
                                       tsr_pool *scratch, tsr_reference *sum, tsr_error *err);
void tsr_reference_bonded(const tsr_model *model, const tsr_configuration *at, tsr_reference *sum);
tsr_status tsr_reference_dispersion(const tsr_model *model, const tsr_configuration *at,
                                    tsr_pool *scratch, tsr_reference *sum, tsr_error *err);
void tsr_reference_external(const tsr_model *model, const tsr_configuration *at,
                            tsr_reference *sum);

#endif
