/* How the charges of some liquids are arranged. Host only. */
#ifndef TSR_MESH_MEDIA_H
#define TSR_MESH_MEDIA_H

/* They span the range: water screens best, and a salt is the most ordered. */
typedef enum tsr_medium {
    TSR_RANDOM_CHARGES,
    TSR_MOLTEN_SALT,
    TSR_METHANOL,
    TSR_WATER,
    TSR_MEDIUM_COUNT
} tsr_medium;

/* The mean of |sum of q exp(i k r)|^2 over the sum of q^2, in each medium. k is in 1/nm. */
typedef struct tsr_structure_factors {
    double in[TSR_MEDIUM_COUNT];
} tsr_structure_factors;

tsr_structure_factors tsr_structure_factors_at(double k);

#endif
