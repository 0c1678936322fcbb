#include "nonbonded/smooth_parts.h"

#include "physics/chebyshev.h"
#include "physics/ewald.h"
#include "physics/lj_ewald.h"

/* Errors of the polynomials, relative to the bare force and energy at the cut-off. The first keeps
 * the bias of water's pressure under 0.1 bar. */
static const double FORCE_TOLERANCE = 1.5e-6, ENERGY_TOLERANCE = 2e-7;
/* Lennard-Jones at the cut-off is a thousandth of Coulomb, and may be that much less exact. */
static const double LJ_FORCE_TOLERANCE = 1e-4, LJ_ENERGY_TOLERANCE = 2e-5;

/* As exact as the polynomials, and with 32 KB still at home in a first-level cache. */
enum { EWALD_TABLE_INTERVALS = 2047 };

static double coulomb_energy(const void *potential, double r2)
{
    return tsr_ewald_smooth_energy(potential, r2);
}

static double coulomb_force(const void *potential, double r2)
{
    return tsr_ewald_smooth_force(potential, r2);
}

/* Over 6, since the kernels' c6 is 6 C6. */
static double dispersion_energy(const void *potential, double r2)
{
    return tsr_lj_smooth_energy(potential, r2) / 6;
}

static double dispersion_force(const void *potential, double r2)
{
    return tsr_lj_smooth_force(potential, r2) / 6;
}

/* Returns the degree, or -1. */
static int fit(double (*f)(const void *, double), const tsr_potential *potential, double cutoff,
               float centre2, double tolerance, float *coefficients)
{
    return tsr_fit_polynomial((tsr_function){f, potential}, 0, cutoff * cutoff, centre2, tolerance,
                              TSR_MAX_DEGREE, coefficients);
}

/* About the most that rounding does to the force at the cut-off, in plain r^2. */
static double uncentred_rounding(const float *coefficients, int degree, double rc)
{
    double squares = 0;
    for (int n = 0; n <= degree; n++) squares += pow(coefficients[n] * pow(rc, 2 * n), 2);
    return 0x1p-24 * sqrt(squares);
}

static int fit_coulomb_force(const tsr_potential *potential, double tolerance,
                             tsr_pair_constants *k)
{
    return tsr_fit_force_polynomial((tsr_function){coulomb_force, potential},
                                    pow(potential->coulomb_cutoff, 2), k->centre2, tolerance,
                                    TSR_MAX_DEGREE, k->smooth_force);
}

static bool fit_ewald(const tsr_potential *potential, tsr_pair_parameters *p)
{
    const double rc = potential->coulomb_cutoff;
    const double tolerance =
        (tsr_is_prolate(potential)
             ? TSR_PROLATE_FIT_SHARE * tsr_ewald_rest_at_cutoff(potential).first
             : FORCE_TOLERANCE) /
        pow(rc, 3);
    tsr_pair_constants *k = &p->constants;
    k->centre2 = 0;
    p->flavour.force_degree = fit_coulomb_force(potential, tolerance, k);
    p->flavour.uncentred =
        uncentred_rounding(k->smooth_force, p->flavour.force_degree, rc) <= tolerance;
    if (!p->flavour.uncentred) {
        k->centre2 = 0.5f * k->cutoff2;
        fit_coulomb_force(potential, tolerance, k);
    }
    p->flavour.energy_degree =
        fit(coulomb_energy, potential, rc, k->centre2, ENERGY_TOLERANCE / rc, k->smooth_energy);
    return p->flavour.force_degree >= 0 && p->flavour.energy_degree >= 0;
}

/* The straight line that is closest, on average, to a parabola through the ends and the middle. */
static tsr_float2 table_line(double (*f)(const void *, double), const tsr_potential *potential,
                             double start, double width)
{
    const double left = f(potential, start), right = f(potential, start + width);
    const double bulge = f(potential, start + 0.5 * width) - 0.5 * (left + right);
    return tsr_make_float2((float)(left + 2 * bulge / 3), (float)(right - left));
}

static tsr_status tabulate_ewald(const tsr_potential *potential, tsr_pool *pool,
                                 tsr_pair_parameters *p, tsr_error *err)
{
    p->flavour.tabulated = true;
    p->flavour.force_degree = p->flavour.energy_degree = 0;
    p->ewald_table_size = EWALD_TABLE_INTERVALS + 1; /* the last for rounding at the cut-off */
    p->ewald_table = TSR_NEW(pool, tsr_float4, p->ewald_table_size);
    TSR_TRY(tsr_pool_status(pool, err));
    p->constants.table_scale = (float)EWALD_TABLE_INTERVALS / p->constants.cutoff2;
    const double width = 1.0 / p->constants.table_scale;
    for (int n = 0; n < p->ewald_table_size; n++) {
        const tsr_float2 force = table_line(coulomb_force, potential, n * width, width);
        const tsr_float2 energy = table_line(coulomb_energy, potential, n * width, width);
        p->ewald_table[n] = tsr_make_float4(force.x, force.y, energy.x, energy.y);
    }
    /* Self-energies read the very start, and add up over all atoms. */
    p->ewald_table[0].z = (float)coulomb_energy(potential, 0);
    return TSR_OK;
}

static tsr_status set_ewald(const tsr_nonbonded_setup *setup, tsr_pool *pool,
                            tsr_pair_parameters *p, tsr_error *err)
{
    const tsr_potential *potential = &setup->potential;
    const double rc = potential->coulomb_cutoff;
    if (potential->coulomb_modifier == TSR_MODIFIER_SHIFT)
        p->constants.coulomb_shift = (float)(1 / rc - tsr_ewald_smooth_energy(potential, rc * rc));
    if (setup->tabulated_ewald) return tabulate_ewald(potential, pool, p, err);
    if (fit_ewald(potential, p)) return TSR_OK;
    return tsr_fail(err, TSR_ERR_UNSUPPORTED,
                    "ewald-rtol = %g is beyond single precision; use 1e-9 or more",
                    potential->ewald_rtol);
}

/* V = 1/r + k_rf r^2 - c_rf: Tironi et al., J. Chem. Phys. 102, 5451 (1995). A plain cut-off is
 * the case k_rf = 0. */
static void set_reaction_field(const tsr_potential *potential, tsr_pair_parameters *p)
{
    const double rc = potential->coulomb_cutoff;
    const double inner = potential->epsilon_r, outer = potential->epsilon_rf;
    double k_rf = 0, c_rf = potential->coulomb_modifier == TSR_MODIFIER_SHIFT ? 1 / rc : 0;
    if (potential->coulomb == TSR_COULOMB_REACTION_FIELD) {
        k_rf = (outer == 0 ? 0.5 : (outer - inner) / (2 * outer + inner)) / (rc * rc * rc);
        c_rf = 1 / rc + k_rf * rc * rc;
    }
    p->flavour.energy_degree = 1;
    p->constants.smooth_force[0] = (float)(2 * k_rf);
    p->constants.smooth_energy[0] = (float)c_rf;
    p->constants.smooth_energy[1] = (float)-k_rf;
}

static tsr_status fit_lj_mesh(const tsr_potential *potential, tsr_pair_parameters *p,
                              tsr_error *err)
{
    const double rc = potential->lj_cutoff;
    tsr_pair_constants *k = &p->constants;
    k->mesh_centre2 = (float)(0.5 * rc * rc);
    const int force = fit(dispersion_force, potential, rc, k->mesh_centre2,
                          LJ_FORCE_TOLERANCE / pow(rc, 8), k->mesh_force);
    const int energy = fit(dispersion_energy, potential, rc, k->mesh_centre2,
                           LJ_ENERGY_TOLERANCE / (6 * pow(rc, 6)), k->mesh_energy);
    if (force < 0 || energy < 0)
        return tsr_fail(err, TSR_ERR_UNSUPPORTED,
                        "ewald-rtol-lj = %g is beyond single precision; use 1e-6 or more",
                        potential->lj_ewald_rtol);
    p->flavour.lj_mesh = potential->lj_mesh;
    p->flavour.mesh_degree = tsr_imax(force, energy);
    if (potential->lj_modifier == TSR_MODIFIER_SHIFT)
        k->mesh_shift = (float)dispersion_energy(potential, rc * rc);
    return TSR_OK;
}

tsr_status tsr_derive_smooth_parts(const tsr_nonbonded_setup *setup, tsr_pool *pool,
                                   tsr_pair_parameters *p, tsr_error *err)
{
    const tsr_potential *potential = &setup->potential;
    if (potential->coulomb == TSR_COULOMB_EWALD)
        TSR_TRY(set_ewald(setup, pool, p, err));
    else
        set_reaction_field(potential, p);
    return potential->lj_mesh == TSR_NO_LJ_MESH ? TSR_OK : fit_lj_mesh(potential, p, err);
}
