/* The CPU's loops between atoms and the mesh, compiled once for each instruction set. */
#ifndef TSR_MESH_CPU_STENCILS_H
#define TSR_MESH_CPU_STENCILS_H

#include "mesh/problem.h"

enum {
    TSR_STENCIL_BATCH = 8, /* ranges of slots begin and end at multiples of this */
    TSR_STENCIL_QUAD = 4   /* points along z that are handled as one vector */
};

/* Each row along z is followed by a halo that stands for its first points, so that the vectors of
 * a stencil never wrap. */
typedef struct tsr_cpu_grid {
    const tsr_mesh_problem *problem;
    float *values;               /* [x][y][z]: charge, then its spectrum, then potential */
    size_t row_step, plane_step; /* floats */
    float *coordinates[3];       /* [slots], on the mesh. x is negative for a slot that is not */
} tsr_cpu_grid;

typedef struct tsr_stencil_loops {
    /* Fills in the coordinates of slots [begin, end). */
    void (*locate)(const tsr_cpu_grid *grid, int begin, int end);
    /* Adds to planes [begin, end) the charges of all slots, in order. */
    void (*spread)(const tsr_cpu_grid *grid, int begin, int end);
    /* Adds to the forces on slots [begin, end). */
    void (*gather)(const tsr_cpu_grid *grid, int begin, int end);
} tsr_stencil_loops;

extern const tsr_stencil_loops tsr_stencil_loops_plain;
#if defined(__x86_64__)
extern const tsr_stencil_loops tsr_stencil_loops_avx2;
#endif

#endif
