/* How a kernel reports trouble to a host that runs many steps ahead of it.
 *
 * Once an alarm is raised, every operation that would change the state does nothing. The state
 * thus stays at the step in question, until the host grows a buffer and resumes, or gives up. */
#ifndef TSR_PHYSICS_ALARM_H
#define TSR_PHYSICS_ALARM_H

#include "physics/dialect.h"

enum {
    TSR_ALARM_LIST_FULL = 1,       /* a pair-list buffer is too small */
    TSR_ALARM_NOT_FINITE = 2,      /* a force or an energy is infinite or NaN */
    TSR_ALARM_FORCE_CAPPED = 4,    /* a force is beyond the range of the accumulators */
    TSR_ALARM_CONSTRAINT = 8,      /* a group moved too far to be constrained */
    TSR_ALARM_RUNAWAY = 16,        /* an atom moved absurdly far in one step */
    TSR_ALARM_BOX_TOO_SMALL = 32,  /* for the cut-off */
    TSR_ALARM_MESH_OVERFLOW = 64,  /* charges are piled up beyond the range of a mesh point */
    TSR_ALARM_SLAB_FACE = 128,     /* a net charge has reached the box's faces along z, under 3dc */
    TSR_ALARM_BEYOND_WALL = 256,   /* an atom has passed a wall that has no linear part */
    TSR_ALARM_FAR_EXCLUSION = 512, /* a perturbed excluded pair has left the reaction field */
    TSR_ALARM_SITE = 1024,         /* the parents of a virtual site do not define it */
    TSR_ALARM_PULL = 2048,         /* a pull coordinate is undefined, or cannot be constrained */
    TSR_ALARM_BOX_JUMP = 4096,     /* the barostat has changed the box absurdly in one move */

    /* Limits of the method, which a stable system can reach too. */
    TSR_ALARMS_OF_LIMITS = TSR_ALARM_BOX_TOO_SMALL | TSR_ALARM_SLAB_FACE | TSR_ALARM_BEYOND_WALL |
                           TSR_ALARM_FAR_EXCLUSION | TSR_ALARM_PULL
};

typedef struct tsr_alarm {
    int raised;      /* TSR_ALARM_ bits */
    int slot_plus_1; /* an atom that is involved, or 0 */
    int wide_forces; /* no alarm: the 64-bit force array may hold something */
} tsr_alarm;

/* slot is -1 if no single atom is to blame. */
TSR_INLINE void tsr_raise(TSR_GLOBAL tsr_alarm *alarm, int cause, int slot)
{
    tsr_atomic_or(&alarm->raised, cause);
    tsr_atomic_max(&alarm->slot_plus_1, slot + 1);
}

#endif
