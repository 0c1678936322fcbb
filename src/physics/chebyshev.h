/* Polynomial approximations of smooth functions. Host only. */
#ifndef TSR_PHYSICS_CHEBYSHEV_H
#define TSR_PHYSICS_CHEBYSHEV_H

typedef struct tsr_function {
    double (*at)(const void *context, double x);
    const void *context;
} tsr_function;

/* Finds the polynomial in x - centre of least degree that follows f on [low, high] to within
 * `tolerance`, by truncating its Chebyshev series. Writes max_degree + 1 coefficients, lowest power
 * first, and returns the degree; or -1 if max_degree (at most 31) does not suffice. */
int tsr_fit_polynomial(tsr_function f, double low, double high, double centre, double tolerance,
                       int max_degree, float *coefficients);

/* The same on [0, high], but it is the error times sqrt(x / high) that stays within `tolerance`.
 * That suits a force over r as a function of r^2, and often saves a degree. */
int tsr_fit_force_polynomial(tsr_function f, double high, double centre, double tolerance,
                             int max_degree, float *coefficients);

#endif
