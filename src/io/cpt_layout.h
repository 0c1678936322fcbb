/* What the reader and the writer of checkpoints share.
 *
 * A file is a header, three sections (state, kinetic energy, energy sums) whose entries follow in
 * the order of the header's flag bits, the list of output files, and two trees of named values.
 * GROMACS ignores the member "tessera" of the first tree, which holds:
 *
 *     format    CPT_OWN_FORMAT, raised when a member changes its meaning
 *     version   of the program
 *     kinetic   the groups' kinetic tensors in double precision, for an exact restart; optional */
#ifndef TSR_IO_CPT_LAYOUT_H
#define TSR_IO_CPT_LAYOUT_H

#include "model/settings.h"

enum {
    CPT_MAGIC = 171817,
    CPT_END_MAGIC = 171819,
    CPT_VERSION = 22,
    CPT_NEWEST_VERSION = 23, /* differs only in what we refuse anyway */
    CPT_OWN_FORMAT = 1,
    CPT_LEAP_FROG = 0
};

/* The element types of an entry. */
enum { CPT_I32, CPT_F32, CPT_F64 };

enum {
    CPT_BOX = 1 << 1,
    CPT_BOX_SHAPE = 1 << 2,
    CPT_BOX_VELOCITY = 1 << 3,
    CPT_PREVIOUS_PRESSURE = 1 << 4,
    CPT_THERMOSTAT_WORK = 1 << 6,
    CPT_X = 1 << 7,
    CPT_V = 1 << 8,
    CPT_BAROSTAT_WORK = 1 << 27
};

/* The group count, half-step tensors, dK/dlambda, cosine momentum, full-step tensors, and three
 * sets of scale factors. GROMACS writes all or none. */
enum { CPT_KINETIC = 479, CPT_KINETIC_SCALE_SETS = 3 };

enum {
    CPT_SUMS_COUNT = 1 << 0,
    CPT_RECENT_SCATTER = 1 << 1,
    CPT_RECENT_SUM = 1 << 2,
    CPT_RECENT_SAMPLES = 1 << 3,
    CPT_TOTAL_SUM = 1 << 4,
    CPT_TOTAL_SAMPLES = 1 << 5,
    CPT_RECENT_STEPS = 1 << 6,
    CPT_TOTAL_STEPS = 1 << 7,
    CPT_ALL_SUMS = (1 << 8) - 1,
    CPT_RECENT = CPT_RECENT_SCATTER | CPT_RECENT_SUM | CPT_RECENT_SAMPLES
};

static inline int tsr_cpt_state_flags(const tsr_settings *settings)
{
    int flags = CPT_BOX | CPT_X | CPT_V;
    if (settings->thermostat.kind == TSR_V_RESCALE) flags |= CPT_THERMOSTAT_WORK;
    if (settings->barostat.kind == TSR_C_RESCALE) flags |= CPT_BOX_SHAPE | CPT_BAROSTAT_WORK;
    if (settings->barostat.kind == TSR_PARRINELLO_RAHMAN)
        flags |= CPT_BOX_SHAPE | CPT_BOX_VELOCITY | CPT_PREVIOUS_PRESSURE;
    return flags;
}

#endif
