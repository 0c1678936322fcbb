/* Constraints within one small group of atoms.
 *
 * Solvers take the bonds before a move and each atom's displacement, and yield the corrections to
 * the displacements. They never see a position, so rounding does not grow with the box. */
#ifndef TSR_PHYSICS_CONSTRAINTS_H
#define TSR_PHYSICS_CONSTRAINTS_H

#include "physics/real.h"

enum { TSR_MAX_GROUP_ATOMS = 5 };

/* Kernels are compiled for the largest group of the run, which saves registers. */
#ifndef TSR_GROUP_ATOMS
#define TSR_GROUP_ATOMS TSR_MAX_GROUP_ATOMS
#endif
#define TSR_GROUP_BONDS (TSR_GROUP_ATOMS - 1)

/* The equations that a star solves: a constant. Lanes have code for each size of star. */
#if defined(TSR_IN_LANES)
#define TSR_STAR_EQUATIONS(bonds) (bonds)
#else
#define TSR_STAR_EQUATIONS(bonds) TSR_GROUP_BONDS
#endif

/* A group is a rigid water, or a star: atom 0 with up to four atoms constrained to it alone. A
 * free atom is a star with none. */
typedef struct tsr_group_shape {
    int atoms;
    int is_water;
    float inverse_mass[TSR_MAX_GROUP_ATOMS];
    /* Star: the distance to atom k + 1. Water: the distances from the centre of mass to O and to
     * the line H-H, and half of H-H. */
    float length[TSR_MAX_GROUP_ATOMS - 1];
} tsr_group_shape;

/* One vector for each atom of a group; zero beyond its last atom. */
typedef struct tsr_group_vectors {
    tsr_real3 of[TSR_GROUP_ATOMS];
} tsr_group_vectors;

TSR_INLINE tsr_group_vectors tsr_zero_vectors(void)
{
    tsr_group_vectors zero;
    TSR_UNROLL
    for (int i = 0; i < TSR_GROUP_ATOMS; i++) zero.of[i] = tsr_real_vec(0.0f, 0.0f, 0.0f);
    return zero;
}

/* Positions relative to atom 0. */
TSR_INLINE tsr_group_vectors tsr_group_arms(int atoms, const tsr_group_vectors *x)
{
    tsr_group_vectors arms = tsr_zero_vectors();
    TSR_UNROLL
    for (int i = 1; i < TSR_GROUP_ATOMS; i++)
        if (i < atoms) arms.of[i] = tsr_sub(x->of[i], x->of[0]);
    return arms;
}

/* One equation for each constraint of a group; the rest are rows of the identity. */
typedef struct tsr_small_system {
    tsr_real matrix[TSR_GROUP_BONDS][TSR_GROUP_BONDS];
    tsr_real side[TSR_GROUP_BONDS];
} tsr_small_system;

/* Leaves the solution of the first `size` equations in `side`. The matrices here are near positive
 * definite: no pivoting. */
TSR_INLINE void tsr_solve_small_system(tsr_small_system *s, int size)
{
    TSR_UNROLL
    for (int k = 0; k < size; k++) {
        const tsr_real inverse = tsr_reciprocal(s->matrix[k][k]);
        s->side[k] *= inverse;
        TSR_UNROLL
        for (int l = k + 1; l < size; l++) s->matrix[k][l] *= inverse;
        TSR_UNROLL
        for (int row = 0; row < size; row++) {
            if (row == k) continue;
            s->side[row] -= s->matrix[row][k] * s->side[k];
            TSR_UNROLL
            for (int l = k + 1; l < size; l++)
                s->matrix[row][l] -= s->matrix[row][k] * s->matrix[k][l];
        }
    }
}

/* Newton's method on the equations of SHAKE: Kraeutler et al., J. Comput. Chem. 22, 501 (2001). */
TSR_INLINE tsr_truth tsr_constrain_star(const tsr_group_shape *shape, const tsr_group_vectors *arms,
                                        const tsr_group_vectors *move, tsr_group_vectors *fix)
{
    /* Convergence is quadratic: the step that starts from this error ends at rounding. */
    const float last_error = 2e-4f;
    const int most_steps = 16;
    const int bonds = shape->atoms - 1, size = TSR_STAR_EQUATIONS(bonds);
    const float hub = shape->inverse_mass[0];
    tsr_truth solved = tsr_truth_splat(false);

    TSR_NO_UNROLL
    for (int step = 0; step < most_steps; step++) {
        tsr_small_system s;
        tsr_truth close = tsr_truth_splat(true);
        TSR_UNROLL
        for (int k = 0; k < size; k++) {
            const tsr_real3 shift =
                tsr_add(tsr_sub(move->of[k + 1], move->of[0]), tsr_sub(fix->of[k + 1], fix->of[0]));
            const tsr_real3 bond = tsr_add(arms->of[k + 1], shift);
            const float length2 = shape->length[k] * shape->length[k];
            s.side[k] = k < bonds ? 0.5f * (length2 - tsr_norm2(bond)) : tsr_real_splat(0.0f);
            close = tsr_both(close, fabsf(s.side[k]) <= last_error * length2);
            TSR_UNROLL
            for (int l = 0; l < size; l++) {
                const float weight = k == l ? hub + shape->inverse_mass[k + 1] : hub;
                s.matrix[k][l] = k < bonds ? weight * tsr_dot(bond, arms->of[l + 1])
                                           : tsr_real_splat((float)(k == l));
            }
        }
        tsr_solve_small_system(&s, size);
        TSR_UNROLL
        for (int k = 0; k < size; k++) {
            const tsr_real3 pull = tsr_scale(tsr_choose(solved, 0.0f, s.side[k]), arms->of[k + 1]);
            fix->of[k + 1] = tsr_add_scaled(fix->of[k + 1], shape->inverse_mass[k + 1], pull);
            fix->of[0] = tsr_add_scaled(fix->of[0], -hub, pull);
        }
        if (tsr_all(tsr_either(solved, close))) return tsr_truth_splat(true);
        solved = tsr_either(solved, close);
    }
    return solved;
}

/* The square of a bond's relative error, in parts per million. */
TSR_INLINE tsr_real tsr_length_error(tsr_real3 bond, float length)
{
    const tsr_real error = 0.5e6f * (tsr_norm2(bond) - length * length) / (length * length);
    return error * error;
}

/* Its sum over a star. */
TSR_INLINE tsr_real tsr_star_error(const tsr_group_shape *shape, const tsr_group_vectors *x)
{
    tsr_real sum = tsr_real_splat(0.0f);
    TSR_UNROLL
    for (int k = 0; k < TSR_GROUP_BONDS; k++) {
        if (k + 1 >= shape->atoms) continue;
        sum += tsr_length_error(tsr_sub(x->of[k + 1], x->of[0]), shape->length[k]);
    }
    return sum;
}

/* SETTLE: Miyamoto and Kollman, J. Comput. Chem. 13, 952 (1992), in whose notation A is the
 * oxygen, 0 is before the move, 1 after it, 2 tilted by phi and psi, and 3 turned by theta. */
TSR_INLINE tsr_truth tsr_constrain_water(const tsr_group_shape *shape,
                                         const tsr_group_vectors *arms,
                                         const tsr_group_vectors *move, tsr_group_vectors *fix)
{
    const float ra = shape->length[0], rb = shape->length[1], rc = shape->length[2];
    const float mass_ratio = shape->inverse_mass[0] * tsr_reciprocal(shape->inverse_mass[1]);
    const tsr_real3 b0 = arms->of[1], c0 = arms->of[2];
    const tsr_real3 ab1 = tsr_add(b0, tsr_sub(move->of[1], move->of[0]));
    const tsr_real3 ac1 = tsr_add(c0, tsr_sub(move->of[2], move->of[0]));
    const tsr_real3 a1 =
        tsr_scale(-mass_ratio * tsr_reciprocal(1.0f + 2.0f * mass_ratio), tsr_add(ab1, ac1));
    const tsr_real3 b1 = tsr_add(a1, ab1), c1 = tsr_add(a1, ac1);

    /* Corrections lie in the old plane, which ex and ey span. */
    const tsr_real3 ez = tsr_unit(tsr_cross(b0, c0));
    const tsr_real3 ex = tsr_unit(tsr_cross(a1, ez)), ey = tsr_cross(ez, ex);
    const tsr_real b0x = tsr_dot(b0, ex), b0y = tsr_dot(b0, ey);
    const tsr_real c0x = tsr_dot(c0, ex), c0y = tsr_dot(c0, ey);
    const tsr_real b1x = tsr_dot(b1, ex), b1y = tsr_dot(b1, ey);
    const tsr_real c1x = tsr_dot(c1, ex), c1y = tsr_dot(c1, ey);

    const tsr_real sin_phi = tsr_dot(a1, ez) * tsr_reciprocal(ra);
    const tsr_real cos_phi = sqrtf(1.0f - sin_phi * sin_phi);
    const tsr_real sin_psi = tsr_dot(tsr_sub(ab1, ac1), ez) * tsr_reciprocal(2.0f * rc * cos_phi);
    const tsr_real b2x = -rc * sqrtf(1.0f - sin_psi * sin_psi);
    const tsr_real b2y = -rb * cos_phi - rc * sin_psi * sin_phi;
    const tsr_real c2y = -rb * cos_phi + rc * sin_psi * sin_phi;

    const tsr_real alpha = b2x * (b0x - c0x) + b0y * b2y + c0y * c2y;
    const tsr_real beta = b2x * (c0y - b0y) + b0x * b2y + c0x * c2y;
    const tsr_real gamma = b0x * b1y - b1x * b0y + c0x * c1y - c1x * c0y;
    const tsr_real norm2 = alpha * alpha + beta * beta;
    const tsr_real sin_theta =
        (alpha * gamma - beta * sqrtf(norm2 - gamma * gamma)) * tsr_reciprocal(norm2);
    const tsr_real cos_theta = sqrtf(1.0f - sin_theta * sin_theta);

    fix->of[1] = tsr_add_scaled(tsr_scale(b2x * cos_theta - b2y * sin_theta - b1x, ex),
                                b2x * sin_theta + b2y * cos_theta - b1y, ey);
    fix->of[2] = tsr_add_scaled(tsr_scale(-b2x * cos_theta - c2y * sin_theta - c1x, ex),
                                -b2x * sin_theta + c2y * cos_theta - c1y, ey);
    fix->of[0] = tsr_scale(-mass_ratio, tsr_add(fix->of[1], fix->of[2]));
    return cos_theta > 0.0f; /* a root without a solution has left a NaN */
}

/* Returns false if the move is too large to be corrected. */
TSR_INLINE tsr_truth tsr_constrain(const tsr_group_shape *shape, const tsr_group_vectors *arms,
                                   const tsr_group_vectors *move, tsr_group_vectors *fix)
{
    *fix = tsr_zero_vectors();
    if (shape->is_water) return tsr_constrain_water(shape, arms, move, fix);
    return shape->atoms == 1 ? tsr_truth_splat(true) : tsr_constrain_star(shape, arms, move, fix);
}

/* Constraint k joins atoms 0 and k + 1, except the third of a water, which joins its hydrogens.
 * This is -1 for its first atom, 1 for its second, and else 0. */
TSR_INLINE float tsr_constraint_sign(const tsr_group_shape *shape, int k, int atom)
{
    if (shape->is_water && k == 2) return (float)((atom == 2) - (atom == 1));
    return k + 1 < shape->atoms ? (float)((atom == k + 1) - (atom == 0)) : 0.0f;
}

/* The corrections that leave velocities with no part along a constraint, as in RATTLE: Andersen,
 * J. Comput. Phys. 52, 24 (1983). With masses of 1 it serves for forces too. */
TSR_INLINE tsr_group_vectors tsr_project(const tsr_group_shape *shape,
                                         const tsr_group_vectors *arms, const tsr_group_vectors *v)
{
    tsr_real3 bonds[TSR_GROUP_BONDS];
    tsr_small_system s;
    TSR_UNROLL
    for (int k = 0; k < TSR_GROUP_BONDS; k++) {
        tsr_real3 rate = bonds[k] = tsr_real_vec(0.0f, 0.0f, 0.0f);
        TSR_UNROLL
        for (int i = 0; i < TSR_GROUP_ATOMS; i++) {
            bonds[k] = tsr_add_scaled(bonds[k], tsr_constraint_sign(shape, k, i), arms->of[i]);
            rate = tsr_add_scaled(rate, tsr_constraint_sign(shape, k, i), v->of[i]);
        }
        s.side[k] = -tsr_dot(bonds[k], rate);
    }
    TSR_UNROLL
    for (int k = 0; k < TSR_GROUP_BONDS; k++) {
        TSR_UNROLL
        for (int l = 0; l < TSR_GROUP_BONDS; l++) {
            float weight = 0.0f;
            TSR_UNROLL
            for (int i = 0; i < TSR_GROUP_ATOMS; i++)
                weight += shape->inverse_mass[i] * tsr_constraint_sign(shape, k, i) *
                          tsr_constraint_sign(shape, l, i);
            s.matrix[k][l] = weight == 0.0f ? tsr_real_splat((float)(k == l))
                                            : weight * tsr_dot(bonds[k], bonds[l]);
        }
    }
    tsr_solve_small_system(&s, TSR_GROUP_BONDS);
    tsr_group_vectors fix = tsr_zero_vectors();
    TSR_UNROLL
    for (int i = 0; i < TSR_GROUP_ATOMS; i++) {
        TSR_UNROLL
        for (int k = 0; k < TSR_GROUP_BONDS; k++)
            fix.of[i] = tsr_add_scaled(
                fix.of[i], shape->inverse_mass[i] * tsr_constraint_sign(shape, k, i) * s.side[k],
                bonds[k]);
    }
    return fix;
}

#endif
