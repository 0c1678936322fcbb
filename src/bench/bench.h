/* Times the non-bonded module alone on a box of water, and holds its forces to the reference. */
#ifndef TSR_BENCH_BENCH_H
#define TSR_BENCH_BENCH_H

#include "engine/list_buffer.h"
#include "nonbonded/nonbonded.h"

typedef struct tsr_bench tsr_bench;

/* A twin form has a shorter cut-off for Lennard-Jones. */
typedef enum tsr_bench_coulomb {
    TSR_BENCH_CUTOFF,
    TSR_BENCH_REACTION_FIELD,
    TSR_BENCH_EWALD,
    TSR_BENCH_EWALD_TABLE,
    TSR_BENCH_EWALD_TWIN,
    TSR_BENCH_EWALD_TABLE_TWIN
} tsr_bench_coulomb;

typedef enum tsr_bench_lj {
    TSR_BENCH_LJ_CUTOFF,
    TSR_BENCH_LJ_SHIFT,
    TSR_BENCH_FORCE_SWITCH,
    TSR_BENCH_POTENTIAL_SWITCH,
    TSR_BENCH_LJ_PME_GEOMETRIC,
    TSR_BENCH_LJ_PME_LORENTZ_BERTHELOT
} tsr_bench_lj;

/* Where the kernel gets a pair's Lennard-Jones parameters. */
typedef enum tsr_bench_source {
    TSR_BENCH_GEOMETRIC,
    TSR_BENCH_LORENTZ_BERTHELOT,
    TSR_BENCH_TYPE_TABLE
} tsr_bench_source;

typedef struct tsr_bench_case {
    tsr_pair_kernel kernel;
    tsr_bench_coulomb coulomb;
    tsr_bench_lj lj;
    tsr_bench_source source;
    tsr_outputs outputs;
    bool prunes; /* between searches, to the inner radius. If not, the outer list is run */
} tsr_bench_case;

typedef struct tsr_bench_request {
    tsr_device_request device;
    int atom_count; /* rounded down to whole molecules */
    double cutoff;  /* nm */
    double seconds; /* spent on each time that is measured, beyond the least number of calls */
} tsr_bench_request;

typedef struct tsr_bench_info {
    tsr_device_info device;
    int atom_count;
    int sampled_atoms;   /* for the count of pairs and for the error */
    double edge, cutoff; /* nm */
    tsr_list_plan lists; /* as the engine would pick them for Ewald at 300 K */
    double useful_pairs; /* inside the cut-off; exact if all atoms are sampled */
} tsr_bench_info;

/* Times are in seconds, from the fastest batch of calls. */
typedef struct tsr_bench_result {
    double pairs; /* one force call */
    double prune,
        search;          /* what each adds to the force call that follows it; a search prunes too */
    double step;         /* the mean over the plan's intervals */
    double useful_rate;  /* useful pairs a second of force calls */
    double useful_share; /* of the slots that a force call evaluates */
    double error;        /* r.m.s. error of the forces over r.m.s. force */
} tsr_bench_result;

tsr_status tsr_bench_create(const tsr_bench_request *request, const tsr_notes *notes,
                            tsr_bench **out, tsr_error *err);
void tsr_bench_destroy(tsr_bench *bench); /* accepts NULL */

const tsr_bench_info *tsr_bench_describe(const tsr_bench *bench);

/* The module says in `notes` which kernel and flavour it picked. */
tsr_status tsr_bench_measure(tsr_bench *bench, tsr_bench_case which, const tsr_notes *notes,
                             tsr_bench_result *out, tsr_error *err);

#endif
