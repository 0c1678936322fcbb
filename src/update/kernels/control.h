/* The integrator's state on the device, beside the atoms. */
#ifndef TSR_UPDATE_KERNELS_CONTROL_H
#define TSR_UPDATE_KERNELS_CONTROL_H

#include "physics/box.h"
#include "physics/coupling.h"
#include "physics/nose_hoover.h"
#include "physics/sums.h"
#include "physics/triangle.h"

/* What the integrator does in step n, besides moving the atoms. */
enum {
    /* Beside the forces: */
    TSR_DUTY_ANNEAL = 1 << 0,
    TSR_DUTY_THERMOSTAT = 1 << 1, /* at the whole step in velocity Verlet */
    TSR_DUTY_PISTON = 1 << 2,     /* Parrinello-Rahman: accelerate the box now, and move it after */
    /* After the move, or at the whole step in velocity Verlet: */
    TSR_DUTY_KINETIC = 1 << 3,  /* measure K(n + 1/2), or there K(n) */
    TSR_DUTY_MOMENTUM = 1 << 4, /* remove centre-of-mass motion */
    /* During and after the move: */
    TSR_DUTY_PRESSURE = 1 << 5, /* needs the virial and KINETIC; in leap-frog, also a step before */
    TSR_DUTY_RESCALE_CELL = 1 << 6, /* C-rescale or Berendsen; needs PRESSURE */
    TSR_DUTY_REDUCE_BOX = 1 << 7,   /* a search must follow */
    TSR_DUTY_REHEARSAL = 1 << 8,    /* the move adds its virial, and changes nothing else */
    /* Velocity Verlet: */
    TSR_DUTY_HALF_KICK = 1 << 9,    /* the kick is split, and the whole step lies in between */
    TSR_DUTY_START_WHOLE = 1 << 10, /* v is v(n) already, so the first half is left out */
    TSR_DUTY_CLOSE_CHAIN = 1 << 11, /* the Nose-Hoover half that THERMOSTAT left, a step before */
    TSR_DUTY_STORE_V = 1 << 12,     /* v(n), for a frame */
    TSR_DUTY_PREVIEW_PISTON =
        1 << 13, /* report the box velocity of the next step, as GROMACS does */

    TSR_DUTIES_OF_MOVE = TSR_DUTY_THERMOSTAT | TSR_DUTY_PISTON | TSR_DUTY_PRESSURE |
                         TSR_DUTY_HALF_KICK | TSR_DUTY_REHEARSAL,
    TSR_DUTIES_WITH_SUMS = TSR_DUTY_KINETIC | TSR_DUTY_PRESSURE | TSR_DUTY_MOMENTUM,
    TSR_DUTIES_OF_WHOLE_STEP = TSR_DUTY_KINETIC | TSR_DUTY_MOMENTUM | TSR_DUTY_CLOSE_CHAIN,
    TSR_DUTIES_STRETCHING = TSR_DUTY_PISTON | TSR_DUTY_RESCALE_CELL,
    TSR_DUTIES_RESIZING = TSR_DUTIES_STRETCHING | TSR_DUTY_REDUCE_BOX,
    TSR_DUTIES_RESCALING = TSR_DUTIES_RESIZING | TSR_DUTY_MOMENTUM
};

/* Those that tsr_integrator_couple sees to. */
TSR_INLINE int tsr_duties_beside_forces(int duties)
{
    const int thermostat = (duties & TSR_DUTY_HALF_KICK) ? 0 : TSR_DUTY_THERMOSTAT;
    return duties & (TSR_DUTY_ANNEAL | TSR_DUTY_PISTON | thermostat);
}

/* Those that tsr_integrator_close and tsr_integrator_rescale see to. */
TSR_INLINE int tsr_duties_after_move(int duties)
{
    return (duties & TSR_DUTY_HALF_KICK) ? duties & ~TSR_DUTIES_OF_WHOLE_STEP : duties;
}

/* The integrator's sums. Those of the momentum groups follow the baths'. */
enum {
    TSR_SUM_CONSTRAINT_ERROR = TSR_SUM_FORCE_COUNT, /* see tsr_star_error */
    TSR_SUM_KINETIC
};

TSR_INLINE int tsr_kinetic_sum(int bath)
{
    return TSR_SUM_KINETIC + TSR_TENSOR_SIZE * bath;
}

TSR_INLINE int tsr_momentum_sum(int baths, int group)
{
    return tsr_kinetic_sum(baths) + 3 * group;
}

/* What outlives a step is as precise as a checkpoint holds it, so that a restart loses nothing. */
typedef struct tsr_bath {
    double degrees_of_freedom, tau;
    double temperature; /* as TSR_DUTY_ANNEAL last set it */
    double work;
    float kinetic[TSR_TENSOR_SIZE]; /* when it was last measured */
    float scale, damping;           /* of velocities, before and after the kick of a coupling */
    float closing_scale;            /* of velocities, for TSR_DUTY_CLOSE_CHAIN */
} tsr_bath;

/* Lower triangles, such as the box, are ordered ax, by, cz, bx, cx, cy. */
typedef struct tsr_control {
    double barostat_work;
    float pressure[TSR_TENSOR_SIZE]; /* at the last pressure step; before any, 0 as in GROMACS */
    float box_velocity[TSR_TENSOR_SIZE];
    /* For this step alone: */
    float friction[TSR_TENSOR_SIZE]; /* Parrinello-Rahman: the column v loses friction v */
    float stretch[TSR_TENSOR_SIZE];  /* the row x becomes x stretch, after the move */
    float next_box[TSR_TENSOR_SIZE];
    tsr_vec3 velocity_scale; /* with the stretch */
} tsr_control;

/* The velocity after a step's coupling and its kick, which is dt f / m. */
TSR_INLINE tsr_real3 tsr_coupled_velocity(TSR_GLOBAL const tsr_control *control,
                                          TSR_GLOBAL const tsr_bath *bath, int duties, tsr_real3 v,
                                          tsr_real3 kick)
{
    if (duties & TSR_DUTY_PISTON) kick = tsr_sub(kick, tsr_triangle_times(control->friction, v));
    if (!(duties & TSR_DUTY_THERMOSTAT)) return tsr_add(v, kick);
    return tsr_scale(bath->damping, tsr_add_scaled(kick, bath->scale, v));
}

typedef struct tsr_bath_record {
    tsr_bath before;
    double kinetic, work;
    float scale;
    tsr_chain chain_before, chain;
} tsr_bath_record;

enum { TSR_MAX_BATHS = 256 };

/* For the host: the state before a step, and the results of a step with TSR_DUTY_PRESSURE. */
typedef struct tsr_record {
    tsr_control before;
    tsr_box box;
    double totals[TSR_SUM_KINETIC];
    double kinetic[TSR_TENSOR_SIZE];
    double barostat_work;
    float box_velocity[TSR_TENSOR_SIZE];
    tsr_bath_record baths[TSR_MAX_BATHS]; /* last, so that only those in use need copying */
} tsr_record;

#endif
