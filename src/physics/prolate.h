/* The prolate spheroidal wave function psi of order zero. Of all functions that vanish outside
 * [-1, 1], it has the least of its spectrum beyond the bandwidth c, and it is its own Fourier
 * transform: Slepian and Pollak, Bell Syst. Tech. J. 40, 43 (1961). Host only. */
#ifndef TSR_PHYSICS_PROLATE_H
#define TSR_PHYSICS_PROLATE_H

enum { TSR_PROLATE_TERMS = 24, TSR_PROLATE_MAX_BANDWIDTH = 16 };

/* psi(x) is the sum of power[n] x^2n, and its integral from 0 to 1 is 1. */
typedef struct tsr_prolate {
    double power[TSR_PROLATE_TERMS];
} tsr_prolate;

/* Good to 1e-10 for |x| up to 1.1, at bandwidths from 1 to TSR_PROLATE_MAX_BANDWIDTH. */
tsr_prolate tsr_make_prolate(double bandwidth);

/* The derivative of that order at x; order 0 is psi itself. */
double tsr_prolate_at(const tsr_prolate *psi, int order, double x);

/* The first zero of psi, a little beyond 1. For a bandwidth of at least 8. */
double tsr_prolate_first_zero(const tsr_prolate *psi);

#endif
