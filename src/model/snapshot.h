/* What a running simulation hands to its caller. */
#ifndef TSR_MODEL_SNAPSHOT_H
#define TSR_MODEL_SNAPSHOT_H

#include "model/lambda_energy.h"
#include "model/pull.h"
#include "model/state.h"
#include "physics/group_energies.h"
#include "physics/terms.h"

/* What is due at a step. */
enum {
    TSR_DUE_SAMPLE = 1 << 0, /* the energies count towards averages */
    TSR_DUE_ENERGY = 1 << 1, /* a frame of the energy file */
    TSR_DUE_LOG = 1 << 2,
    TSR_DUE_X = 1 << 3, /* x, v and f of a full-precision frame */
    TSR_DUE_V = 1 << 4,
    TSR_DUE_F = 1 << 5,
    TSR_DUE_XTC = 1 << 6,
    TSR_DUE_CHECKPOINT = 1 << 7, /* the whole state is present */
    TSR_DUE_LAST = 1 << 8,       /* the run ends here; the whole state is present */
    TSR_DUE_MARK = 1 << 9,       /* the device has just finished this step, and started no other */
    TSR_DUE_ORIGIN = 1 << 10,    /* for the engine itself: a state to do later steps from again */
    TSR_DUE_DHDL = 1 << 15,      /* a row of the free-energy series */

    TSR_HAS_ENERGIES = TSR_DUE_SAMPLE | TSR_DUE_ENERGY | TSR_DUE_LOG | TSR_DUE_DHDL,
    TSR_HAS_STATE = TSR_DUE_CHECKPOINT | TSR_DUE_LAST | TSR_DUE_ORIGIN,
    TSR_HAS_X = TSR_DUE_X | TSR_DUE_XTC | TSR_HAS_STATE,
    TSR_HAS_V = TSR_DUE_V | TSR_HAS_STATE,
    TSR_HAS_FRAME_V = TSR_DUE_V | TSR_DUE_LAST
};

typedef struct tsr_bath_report {
    double temperature; /* K */
    double scale;       /* this step's velocity factor */
    double chain_position[TSR_MAX_CHAIN], chain_velocity[TSR_MAX_CHAIN];
} tsr_bath_report;

/* In kJ/mol, K and bar. A minimiser leaves what is kinetic at zero. */
typedef struct tsr_energies {
    double terms[TSR_TERM_COUNT];
    double potential, kinetic;
    double conserved; /* potential + kinetic + the work of thermostat and barostat */
    double temperature;
    double dispersion_pressure;
    double restraint_violation; /* nm, summed over the distance restraints */
    double constraint_rmsd;     /* relative, without SETTLE */
    double virial[3][3], pressure[3][3];
    double box_velocity[6]; /* of ax, by, cz, bx, cx, cy, in nm/ps, after this step's coupling */
    const tsr_bath_report *baths; /* one for each thermostat group */
    double dipole[3];             /* e nm; only with a dipole correction */
    const double *groups;         /* see tsr_group_energy; NULL without groups or walls */
    tsr_lambda_energies alchemy;  /* only with free energy */
} tsr_energies;

/* One step's results. With due = 0 it has only state.step and the readings of pulling. */
typedef struct tsr_snapshot {
    unsigned due;
    tsr_state state;        /* step and box; the rest as `due` says */
    double time;            /* ps; only in a rerun, where it does not follow from the step */
    const tsr_vec3 *v;      /* with TSR_HAS_FRAME_V: state.v, but at n in velocity Verlet */
    const tsr_vec3 *f;      /* kJ/mol/nm, with TSR_DUE_F */
    tsr_energies energies;  /* with TSR_HAS_ENERGIES */
    tsr_pull_readings pull; /* since the snapshot before, up to and with this step */
} tsr_snapshot;

#endif
