/* How the system is to be run. Intervals are in steps, and 0 means never. Comments give the .mdp
 * name where it is not obvious. */
#ifndef TSR_MODEL_SETTINGS_H
#define TSR_MODEL_SETTINGS_H

#include "physics/potential.h"

typedef enum tsr_method { TSR_LEAP_FROG, TSR_STEEPEST_DESCENT } tsr_method;

typedef struct tsr_mesh_settings {
    int size[3];
    int order;
    bool slab;              /* ewald-geometry = 3dc */
    double epsilon_surface; /* 0 is infinity, which needs no correction */
} tsr_mesh_settings;

typedef struct tsr_dispersion_settings {
    bool energy;
    bool pressure;
    bool repulsion; /* AllEner, AllEnerPres: the r^-12 tail too */
} tsr_dispersion_settings;

typedef struct tsr_list_settings {
    int interval;              /* nstlist */
    double radius;             /* rlist, nm */
    double drift_tolerance;    /* kJ/mol/ps per atom; negative: keep interval and radius */
    double pressure_tolerance; /* bar; negative: none */
} tsr_list_settings;

typedef enum tsr_thermostat { TSR_NO_THERMOSTAT, TSR_V_RESCALE } tsr_thermostat;

typedef struct tsr_heat_bath {
    double degrees_of_freedom;
    double temperature; /* K */
    double tau;         /* ps; negative leaves the group alone */
} tsr_heat_bath;

typedef struct tsr_thermostat_settings {
    tsr_thermostat kind;
    int interval;
    tsr_heat_bath *baths; /* one for each of the topology's thermostat groups, always */
} tsr_thermostat_settings;

typedef enum tsr_barostat { TSR_NO_BAROSTAT, TSR_C_RESCALE, TSR_PARRINELLO_RAHMAN } tsr_barostat;

typedef struct tsr_barostat_settings {
    tsr_barostat kind;
    bool semi_isotropic;
    int interval;
    double tau;                /* ps */
    double pressure[3];        /* bar, along x, y, z */
    double compressibility[3]; /* 1/bar */
    double temperature;        /* K: the ensemble temperature, for C-rescale */
    float box_shape[3][3];     /* the "relative box": b and c over ax, where the shape is kept */
} tsr_barostat_settings;

/* refcoord-scaling: where a restraint with reference p is anchored. */
typedef enum tsr_restraint_scaling {
    TSR_RESTRAINTS_FIXED,        /* at p */
    TSR_RESTRAINTS_FOLLOW_BOX,   /* at the box fractions p */
    TSR_RESTRAINTS_FOLLOW_CENTRE /* at p from its centre, which is in box fractions */
} tsr_restraint_scaling;

typedef struct tsr_output_settings {
    int sample_interval; /* nstcalcenergy */
    int energy_interval, log_interval;
    int x_interval, v_interval, f_interval;
    int xtc_interval;
    double xtc_precision; /* 1/nm */
} tsr_output_settings;

typedef struct tsr_settings {
    tsr_method method;
    int64_t first_step; /* init-step */
    int64_t step_count; /* -1 is unlimited */
    int simulation_part;
    double start_time, dt; /* ps; step n is at start_time + n dt */
    bool continuation;     /* the starting state already satisfies the constraints */
    bool periodic_molecules;
    bool lincs; /* constraint-algorithm. Decides only whether "Constr. rmsd" is reported */
    int64_t seed;

    tsr_potential potential;
    tsr_mesh_settings mesh; /* with TSR_COULOMB_EWALD or LJ-PME */
    tsr_dispersion_settings dispersion;
    tsr_list_settings list;
    tsr_restraint_scaling restraint_scaling;

    tsr_thermostat_settings thermostat;
    tsr_barostat_settings barostat;
    int momentum_interval; /* nstcomm, for comm-mode = Linear; else 0 */

    double descent_step;      /* emstep, nm */
    double descent_tolerance; /* emtol, kJ/mol/nm */

    tsr_output_settings output;
} tsr_settings;

#endif
