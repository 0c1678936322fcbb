/* The input record of a .tpr file: the .mdp options, as grompp has resolved them. */
#ifndef TSR_IO_TPR_RECORD_H
#define TSR_IO_TPR_RECORD_H

#include "io/tpr_cursor.h"
#include "model/settings.h"

/* The stored values of the choices that tessera runs. */
enum { TSR_TPR_MD = 0, TSR_TPR_STEEP = 1 };
enum { TSR_TPR_COMM_LINEAR = 0, TSR_TPR_COMM_NONE = 2 };
enum { TSR_TPR_CUTOFF = 0, TSR_TPR_RF = 1, TSR_TPR_PME = 3, TSR_TPR_RF_ZERO = 16 };
enum {
    TSR_TPR_SHIFT_VERLET = 0,
    TSR_TPR_SHIFT = 1,
    TSR_TPR_UNMODIFIED = 2,
    TSR_TPR_POTENTIAL_SWITCH = 3,
    TSR_TPR_FORCE_SWITCH = 5
};
enum { TSR_TPR_LJ_PME = 5 };
enum { TSR_TPR_3DC = 1 };
enum { TSR_TPR_GEOMETRIC = 0 };
enum { TSR_TPR_V_RESCALE = 6 };
enum { TSR_TPR_PARRINELLO_RAHMAN = 2, TSR_TPR_C_RESCALE = 5 };
enum { TSR_TPR_ISOTROPIC = 0, TSR_TPR_SEMI_ISOTROPIC = 1 };

/* What does not go straight into the model's settings, under its .mdp name. */
typedef struct tsr_tpr_record {
    int pbc, integrator, cutoff_scheme, comm_mode;
    int coulombtype, coulomb_modifier, vdwtype, vdw_modifier, ewald_geometry, lj_pme_comb_rule;
    int tcoupl, pcoupl, pcoupltype, free_energy, nwall, swapcoords;
    int bath_count, energy_group_count;
    double cos_acceleration;
    bool has_ensemble_temperature, off_diagonal_pressure, off_diagonal_compressibility;
    bool mts, implicit_solvent, simulated_tempering, expanded_ensemble, deform, pull, awh, rotation;
    bool freeze, accelerate, energy_group_flags, annealing, qmmm, electric_field;
    tsr_tpr_text active_module; /* empty if there is none */

    int centre_count;
    const tsr_vec3 *centres; /* of position restraints */
} tsr_tpr_record;

/* Reads from `pbc` to the end of the body. The block that follows the flag of an unsupported
 * feature is not decoded: reading ends there, with the flag set and the later fields zero. */
void tsr_tpr_read_record(tsr_tpr_cursor *in, tsr_tpr_record *record, tsr_pool *pool,
                         tsr_settings *settings);

/* Turns the choices of a supported record into settings, and clears those that are not in use. */
void tsr_tpr_resolve_record(const tsr_tpr_record *record, tsr_settings *settings);

#endif
