/* A B-spline of order p passes the frequency f (in cycles for each mesh spacing) together with its
 * aliases f + j, whose amplitudes relative to it are r_j = (f / (f + j))^p. Host only. */
#ifndef TSR_MESH_ALIASES_H
#define TSR_MESH_ALIASES_H

/* Sums over all j, with r_0 = 1. */
typedef struct tsr_aliases {
    double amplitude;  /* r_j */
    double power[3];   /* r_j^2 (f + j)^n, by n */
    double neighbours; /* r_j r_(j+1) */
} tsr_aliases;

/* For |f| at most 1/2. */
tsr_aliases tsr_sum_aliases(int order, double f);

#endif
