#include "model/check_parts.h"

#include <float.h>
#include <limits.h>

enum { MAX_MESH_POINTS = 1 << 30, MAX_L_BFGS_MEMORY = 1000 };

static tsr_status check_run(const tsr_settings *s, tsr_error *err)
{
    const bool dynamics = tsr_is_dynamics(s->method);
    const tsr_output_settings *out = &s->output;
    const range rows[] = {
        {true, "init-step", (double)s->first_step, 0, LAST_STEP},
        {true, "nsteps", (double)s->step_count, -1, LAST_STEP},
        {true, "simulation-part", s->simulation_part, 0, INT_MAX - 1},
        {true, "tinit", s->start_time, -DBL_MAX, DBL_MAX},
        {dynamics, "dt", s->dt, 1e-9, LARGE},
        {!dynamics, "emstep", s->descent_step, FLT_MIN, LARGE},
        {!dynamics, "emtol", s->descent_tolerance, -DBL_MAX, DBL_MAX},
        {s->method == TSR_L_BFGS, "nbfgscorr", s->l_bfgs_memory, 1, MAX_L_BFGS_MEMORY},
        {s->brownian_friction != 0, "bd-fric", s->brownian_friction, SMALL, LARGE},
        {true, "disre-fc", s->distance_restraints.force_constant, -LARGE, LARGE},
        {true, "mts-level2-factor", s->slow.interval, 0, INT_MAX},
        {true, "nstcomm", s->momentum_interval, 0, INT_MAX},
        {true, "nstcalcenergy", out->sample_interval, 0, INT_MAX},
        {true, "nstenergy", out->energy_interval, 0, INT_MAX},
        {true, "nstlog", out->log_interval, 0, INT_MAX},
        {true, "nstxout", out->x_interval, 0, INT_MAX},
        {true, "nstvout", out->v_interval, 0, INT_MAX},
        {true, "nstfout", out->f_interval, 0, INT_MAX},
        {true, "nstxout-compressed", out->xtc_interval, 0, INT_MAX},
        {out->xtc_interval > 0, "compressed-x-precision", out->xtc_precision, SMALL, LARGE},
    };
    return CHECK_RANGES(rows, err);
}

static bool is_switched(const tsr_potential *p)
{
    return p->lj_modifier == TSR_MODIFIER_FORCE_SWITCH ||
           p->lj_modifier == TSR_MODIFIER_POTENTIAL_SWITCH;
}

static bool has_mesh(const tsr_potential *p)
{
    return p->coulomb == TSR_COULOMB_EWALD || p->lj_mesh != TSR_NO_LJ_MESH;
}

static tsr_status check_combinations(const tsr_settings *s, tsr_error *err)
{
    const bool ewald = s->potential.coulomb == TSR_COULOMB_EWALD;
    const bool surface = s->mesh.epsilon_surface != 0;
    const tsr_barostat_settings *barostat = &s->barostat;
    const struct {
        bool applies;
        const char *advice;
    } rows[] = {
        {s->potential.lj_mesh != TSR_NO_LJ_MESH && is_switched(&s->potential),
         "vdwtype = PME cannot be switched. Set vdw-modifier to Potential-shift or None"},
        {s->mesh.slab && !ewald,
         "ewald-geometry = 3dc needs coulombtype = PME. Change one of them"},
        {surface && !ewald, "epsilon-surface needs coulombtype = PME. Change that, or set it to 0"},
        {surface && s->mesh.slab,
         "a slab (ewald-geometry = 3dc) has no epsilon-surface. Set that to 0"},
        {surface && s->periodic_molecules,
         "periodic-molecules have no dipole, which epsilon-surface needs. Set that to 0"},
        {barostat->kind == TSR_C_RESCALE && barostat->geometry == TSR_ANISOTROPIC,
         "pcoupl = C-rescale has no pcoupltype = anisotropic. Use Parrinello-Rahman"},
        {s->slow.interval > 0 && s->method != TSR_LEAP_FROG,
         "mts = yes needs integrator = md. Change one of them"},
        {s->walls.count > 0 && !s->open_z, "walls need pbc = xy. Change that, or set nwall to 0"},
        {s->open_z && s->walls.count < 2 && has_mesh(&s->potential),
         "PME with pbc = xy needs nwall = 2. Add the walls, or use a cut-off method"},
        {s->open_z && s->walls.count < 2 && barostat->kind != TSR_NO_BAROSTAT,
         "pcoupl with pbc = xy needs nwall = 2. Add the walls, or set pcoupl to no"},
    };
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        if (rows[i].applies) return tsr_fail(err, TSR_ERR_INPUT, "%s", rows[i].advice);
    return TSR_OK;
}

static tsr_status check_non_bonded(const tsr_settings *s, tsr_error *err)
{
    const tsr_potential *p = &s->potential;
    const bool ewald = p->coulomb == TSR_COULOMB_EWALD;
    const bool lj_ewald = p->lj_mesh != TSR_NO_LJ_MESH, meshed = has_mesh(p);
    const bool keeps_radius = s->list.drift_tolerance < 0;
    const int *size = s->mesh.size, order = s->mesh.order;
    const range rows[] = {
        {true, "rcoulomb", p->coulomb_cutoff, 0.01, LONGEST_BOX},
        {true, "rvdw, which may not exceed rcoulomb,", p->lj_cutoff, 0.01, p->coulomb_cutoff},
        {is_switched(p), "rvdw-switch", p->lj_switch, 0, p->lj_cutoff - 1e-4},
        {p->epsilon_r != 0, "epsilon-r", p->epsilon_r, SMALL, LARGE},
        {p->coulomb == TSR_COULOMB_REACTION_FIELD, "epsilon-rf", p->epsilon_rf, 0, FLT_MAX},
        {ewald, "ewald-rtol", p->ewald_rtol, 1e-30, 0.9},
        {lj_ewald, "ewald-rtol-lj", p->lj_ewald_rtol, 1e-30, 0.9},
        {ewald, "epsilon-surface", s->mesh.epsilon_surface, 0, FLT_MAX},
        {meshed, "pme-order", order, 3, 12},
        {meshed, "fourier-nx", size[0], order, MAX_MESH_POINTS},
        {meshed, "fourier-ny", size[1], order, MAX_MESH_POINTS},
        {meshed, "fourier-nz", size[2], order, MAX_MESH_POINTS},
        {meshed, "the product of fourier-nx, -ny and -nz", (double)size[0] * size[1] * size[2], 1,
         MAX_MESH_POINTS},
        {true, "nstlist", s->list.interval, 1, INT_MAX},
        {true, "rlist", s->list.radius, keeps_radius ? p->coulomb_cutoff : 0, LONGEST_BOX},
        {true, "verlet-buffer-tolerance", s->list.drift_tolerance, -LARGE, LARGE},
        {true, "verlet-buffer-pressure-tolerance", s->list.pressure_tolerance, -LARGE, LARGE},
    };
    return CHECK_RANGES(rows, err);
}

/* A mesh costs the file nothing, so a small one could ask for gigabytes. */
tsr_status tsr_check_mesh_spacing(const tsr_model *model, tsr_error *err)
{
    static const char *const names[] = {"fourier-nx", "fourier-ny", "fourier-nz"};
    const double always_allowed = 256, finest_spacing = 0.01; /* nm */
    const tsr_settings *s = &model->settings;
    for (int axis = 0; axis < 3 && has_mesh(&s->potential); axis++) {
        double length = sqrtf(tsr_norm2(model->start.box[axis]));
        if (axis == 2 && s->walls.count == 2) length *= s->walls.mesh_z_factor;
        if (s->mesh.size[axis] > fmax(always_allowed, 1.1 * length / finest_spacing))
            return tsr_fail(err, TSR_ERR_INPUT,
                            "%s is %d, for a side of %g nm. Use a fourierspacing of at least %g nm",
                            names[axis], s->mesh.size[axis], length, finest_spacing);
    }
    return TSR_OK;
}

static tsr_status check_annealing(const tsr_annealing *a, tsr_error *err)
{
    for (int i = 0; i < a->points; i++) {
        const bool is_period = a->periodic && i == a->points - 1;
        const range rows[] = {
            {true, "an annealing-time, which may not precede the one before,", a->times[i],
             i > 0 ? a->times[i - 1] : -LARGE, LARGE},
            {is_period, "the last annealing-time, which is the period,", a->times[i], SMALL, LARGE},
            {true, "an annealing-temp", a->temperatures[i], 0, LARGE},
        };
        TSR_TRY(CHECK_RANGES(rows, err));
    }
    return TSR_OK;
}

static tsr_status check_bath(const tsr_settings *s, const tsr_heat_bath *bath, tsr_error *err)
{
    const tsr_thermostat_settings *t = &s->thermostat;
    const bool coupled = t->kind != TSR_NO_THERMOSTAT, felt = coupled || tsr_is_langevin(s->method);
    const bool sets_friction = s->method == TSR_BROWNIAN_DYNAMICS && s->brownian_friction == 0;
    const int longest_chain = s->method == TSR_VELOCITY_VERLET ? TSR_MAX_CHAIN : 1;
    const range rows[] = {
        {bath->degrees_of_freedom != 0, "a group's number of degrees of freedom",
         bath->degrees_of_freedom, 1e-20, 3.0 * TSR_MAX_ATOMS},
        {coupled, "nsttcouple", t->interval, 1, INT_MAX},
        {t->kind == TSR_NOSE_HOOVER, "nh-chain-length", t->chain_length, 1, longest_chain},
        {true, "ref-t", bath->temperature, felt ? 0 : -LARGE, LARGE},
        {felt, "tau-t", bath->tau, -FLT_MAX, FLT_MAX},
        {sets_friction, "tau-t, with bd-fric = 0,", bath->tau, SMALL, LARGE},
    };
    TSR_TRY(CHECK_RANGES(rows, err));
    return check_annealing(&bath->annealing, err);
}

static tsr_status check_barostat(const tsr_barostat_settings *b, tsr_error *err)
{
    for (int d = 0; d < 6 && b->kind != TSR_NO_BAROSTAT; d++) {
        const range rows[] = {
            {true, "nstpcouple", b->interval, 1, INT_MAX},
            {true, "tau-p", b->tau, SMALL, LARGE},
            {true, "ref-p", b->pressure[d], -LARGE, LARGE},
            {true, "compressibility", b->compressibility[d], d < 3 ? 0 : -LARGE, LARGE},
            {b->kind == TSR_C_RESCALE, "ensemble-temperature", b->temperature, 0, LARGE},
        };
        TSR_TRY(CHECK_RANGES(rows, err));
    }
    return TSR_OK;
}

/* Energies, pressures and written forces need all the forces. */
static tsr_status check_slow_forces(const tsr_settings *s, tsr_error *err)
{
    const struct {
        const char *option;
        int interval;
    } rows[] = {
        {"nstcalcenergy", s->output.sample_interval}, {"nstenergy", s->output.energy_interval},
        {"nstlog", s->output.log_interval},           {"nstfout", s->output.f_interval},
        {"nstpcouple", s->barostat.interval},
    };
    for (size_t i = 0; s->slow.interval > 0 && i < sizeof rows / sizeof *rows; i++)
        if (rows[i].interval % s->slow.interval != 0)
            return tsr_fail(err, TSR_ERR_INPUT,
                            "%s is %d, but must be a multiple of mts-level2-factor, %d",
                            rows[i].option, rows[i].interval, s->slow.interval);
    return TSR_OK;
}

static tsr_status check_fields(const tsr_electric_field fields[3], tsr_error *err)
{
    for (const tsr_electric_field *field = fields; field < fields + 3; field++) {
        const range rows[] = {
            {true, "an electric field's E0", field->amplitude, -LARGE, LARGE},
            {true, "an electric field's omega", field->omega, -LARGE, LARGE},
            {true, "an electric field's t0", field->centre, -LARGE, LARGE},
            {field->width != 0, "an electric field's sigma", field->width, 1 / LARGE, LARGE},
        };
        TSR_TRY(CHECK_RANGES(rows, err));
    }
    return TSR_OK;
}

static tsr_status check_walls(const tsr_settings *s, int lj_type_count, tsr_error *err)
{
    const tsr_wall_settings *walls = &s->walls;
    for (int i = 0; i < walls->count; i++) {
        const range rows[] = {
            {true, "nwall", walls->count, 0, 2},
            {true, "the number of a wall-atomtype", walls->lj_type[i], 0, lj_type_count - 1},
            {walls->form != TSR_WALL_12_6, "wall-density", walls->density[i], 0, LARGE},
            {true, "wall-r-linpot", walls->linear_below, -LARGE, LARGE},
            {has_mesh(&s->potential), "wall-ewald-zfac", walls->mesh_z_factor, 1, LONGEST_BOX},
        };
        TSR_TRY(CHECK_RANGES(rows, err));
    }
    return TSR_OK;
}

tsr_status tsr_check_settings(const tsr_settings *settings, const tsr_topology *top, tsr_error *err)
{
    TSR_TRY(check_run(settings, err));
    TSR_TRY(check_non_bonded(settings, err));
    TSR_TRY(check_combinations(settings, err));
    for (int i = 0; i < top->thermostat_groups.count; i++)
        TSR_TRY(check_bath(settings, &settings->thermostat.baths[i], err));
    TSR_TRY(check_barostat(&settings->barostat, err));
    TSR_TRY(check_slow_forces(settings, err));
    TSR_TRY(check_fields(settings->field, err));
    return check_walls(settings, top->lj_type_count, err);
}
