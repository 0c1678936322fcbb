/* What the reader and the writer of checkpoints share.
 *
 * A file is a header, four sections (state, kinetic energy, energy sums, pull sums) whose entries
 * follow in the order of its flag bits, the list of output files, and two trees of named values.
 * GROMACS ignores the member "tessera" of the first tree, which holds:
 *
 *     format    CPT_OWN_FORMAT, raised when a member changes its meaning
 *     version   of the program
 *     system    tsr_system_identity of the run input; optional
 *     kinetic   the groups' kinetic tensors in double precision, for an exact restart; optional
 *     origin    the step of the state's origin; optional, since format 2
 *     tail      true if the origin is not the run input's start; with `origin`
 *
 * GROMACS also ignores what follows the end mark. With `tail`, that is the origin: a state section,
 * then an entry of its kinetic tensors in double precision. Last comes the seal of
 * io/cpt_seal.h, which later formats must keep. */
#ifndef TSR_IO_CPT_LAYOUT_H
#define TSR_IO_CPT_LAYOUT_H

#include "model/settings.h"

enum {
    CPT_MAGIC = 171817,
    CPT_END_MAGIC = 171819,
    CPT_VERSION = 22,
    CPT_NEWEST_VERSION = 23, /* differs only in what we refuse anyway */
    CPT_OWN_FORMAT = 3,
    CPT_FIRST_SEALED_FORMAT = 3
};

/* How our files' first string starts. */
#define CPT_OWN_NAME "tessera "

/* The element types of an entry. */
enum { CPT_I32, CPT_F32, CPT_F64 };

enum {
    CPT_LAMBDAS = 1 << 0, /* the six components, and one for the temperature */
    CPT_BOX = 1 << 1,
    CPT_BOX_SHAPE = 1 << 2,
    CPT_BOX_VELOCITY = 1 << 3,
    CPT_PREVIOUS_PRESSURE = 1 << 4,
    CPT_CHAIN_POSITIONS = 1 << 5,
    CPT_THERMOSTAT_WORK = 1 << 6,
    CPT_X = 1 << 7,
    CPT_V = 1 << 8,
    CPT_CHAIN_VELOCITIES = 1 << 18,
    CPT_LAMBDA_STATE = 1 << 24,
    CPT_BAROSTAT_WORK = 1 << 27,
    CPT_PULL_CENTRES = 1 << 28
};

/* The numbers of coordinates, of groups, and of samples in both sums. GROMACS writes all or none.
 */
enum { CPT_PULL_SUMS = 15 };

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
    CPT_DHDL = 15 << 8, /* the number of series, their samples, their first time, init-lambda */
    CPT_RECENT = CPT_RECENT_SCATTER | CPT_RECENT_SUM | CPT_RECENT_SAMPLES
};

/* GROMACS's number for the method; -1 for a minimiser, which has no checkpoint. */
static inline int tsr_cpt_integrator(tsr_method method)
{
    static const int numbers[] = {[TSR_LEAP_FROG] = 0,
                                  [TSR_VELOCITY_VERLET] = 10,
                                  [TSR_STOCHASTIC_DYNAMICS] = 9,
                                  [TSR_BROWNIAN_DYNAMICS] = 3};
    return tsr_is_dynamics(method) ? numbers[method] : -1;
}

static inline int tsr_cpt_state_flags(const tsr_settings *settings)
{
    static const int of_thermostat[] = {[TSR_V_RESCALE] = CPT_THERMOSTAT_WORK,
                                        [TSR_BERENDSEN_THERMOSTAT] = CPT_THERMOSTAT_WORK,
                                        [TSR_NOSE_HOOVER] =
                                            CPT_CHAIN_POSITIONS | CPT_CHAIN_VELOCITIES};
    static const int of_barostat[] = {[TSR_C_RESCALE] = CPT_BAROSTAT_WORK,
                                      [TSR_PARRINELLO_RAHMAN] =
                                          CPT_BOX_VELOCITY | CPT_PREVIOUS_PRESSURE,
                                      [TSR_BERENDSEN_BAROSTAT] = CPT_BAROSTAT_WORK};
    return CPT_BOX | CPT_X | CPT_V | of_thermostat[settings->thermostat.kind] |
           of_barostat[settings->barostat.kind] |
           (settings->alchemy.is_on ? CPT_LAMBDAS | CPT_LAMBDA_STATE : 0) |
           (settings->pull.follows_centres ? CPT_PULL_CENTRES : 0) |
           (tsr_keeps_box_shape(&settings->barostat) ? CPT_BOX_SHAPE : 0);
}

#endif
