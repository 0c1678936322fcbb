#include "engine/diagnosis.h"

#include "model/soft_core.h"
#include "reference/strongest.h"

#include <inttypes.h>

static const double wild_move = 0.1; /* nm: far more than an atom moves in a sound step */
static const double wild_work = 40;  /* kJ/mol: more than a sound force does in one */
/* Leap-frog is unstable with fewer than pi steps in a period, and rough with fewer than 5. */
static const double least_steps_per_period = 5;

typedef struct finding {
    const tsr_model *model;
    const tsr_evidence *evidence;
    tsr_interaction_force strongest; /* on the hurt atom, or one that it is bound to */
    bool is_at_start;
} finding;

static double mass_of(const finding *f, int atom)
{
    const double mass = f->model->topology.mass[atom];
    return mass > 0 ? mass : 1; /* a virtual site may hang on a hydrogen */
}

/* What the strongest force would do in a step to an atom at rest. */
static double work_of(const finding *f)
{
    const tsr_settings *settings = &f->model->settings;
    const double impulse = f->strongest.size * settings->dt;
    if (settings->method == TSR_BROWNIAN_DYNAMICS && settings->brownian_friction > 0)
        return impulse * f->strongest.size / settings->brownian_friction;
    return impulse * impulse / (2 * mass_of(f, f->strongest.on_atom));
}

static int find_fastest_atom(const tsr_model *model, const tsr_vec3 *v)
{
    int fastest = 0;
    for (int atom = 0; atom < model->topology.atom_count; atom++)
        if (tsr_norm2(v[atom]) > tsr_norm2(v[fastest])) fastest = atom;
    return fastest;
}

/* Constraints and virtual sites pass a force on to atoms nearby, all of which are excluded. */
static tsr_status find_strongest(finding *f, int atom, tsr_pool *scratch, tsr_error *err)
{
    enum { MOST_NEIGHBOURS = 32 };
    const tsr_topology *topology = &f->model->topology;
    tsr_configuration at;
    TSR_TRY(tsr_configuration_of(f->evidence->state, topology->atom_count, scratch, &at, err));
    int suspects[1 + MOST_NEIGHBOURS] = {atom}, count = 1;
    for (int e = topology->exclusion_start[atom];
         e < topology->exclusion_start[atom + 1] && count <= MOST_NEIGHBOURS; e++)
        suspects[count++] = topology->excluded[e];
    return tsr_reference_strongest(f->model, &at, suspects, count, scratch, &f->strongest, err);
}

static void describe_force(const finding *f, tsr_error *err)
{
    const tsr_interaction_force *force = &f->strongest;
    const tsr_topology *topology = &f->model->topology;
    tsr_extend_message(err, ". At step %" PRId64 " the %s ", f->evidence->state->step, force->name);
    for (int i = 0; i < force->atom_count; i++)
        tsr_extend_message(err, "%s%s",
                           i == 0                      ? "of "
                           : i + 1 < force->atom_count ? ", "
                                                       : " and ",
                           tsr_name_atom(topology, force->atoms[i]).text);
    if (force->atom_count == 2) tsr_extend_message(err, ", %.3f nm apart,", force->distance);
    if (isfinite(force->size))
        tsr_extend_message(err, " exerts %.2g kJ/mol/nm", force->size);
    else
        tsr_extend_message(err, " has no finite force");
}

/* In ps, of a harmonic spring; else infinite. */
static double period_of(const finding *f)
{
    const tsr_interaction_force *force = &f->strongest;
    if (force->source != TSR_FROM_LIST) return INFINITY;
    const double *p = force->parameters.value;
    double stiffness = 0, mobility = 0;
    if (force->type == TSR_BONDS || force->type == TSR_HARMONIC_POTENTIALS) stiffness = p[1];
    if (force->type == TSR_G96_BONDS) stiffness = 2 * p[0] * p[1];
    if (force->type == TSR_POSITION_RESTRAINTS) stiffness = fmax(p[0], fmax(p[1], p[2]));
    for (int i = 0; i < force->atom_count; i++) mobility += 1 / mass_of(f, force->atoms[i]);
    return stiffness > 0 ? 2 * M_PI / sqrt(stiffness * mobility) : INFINITY;
}

static const char *cause_of_contact(const finding *f)
{
    const tsr_topology *topology = &f->model->topology;
    const int *atoms = f->strongest.atoms;
    if (tsr_atom_is_perturbed(topology, atoms[0]) || tsr_atom_is_perturbed(topology, atoms[1]))
        return "a perturbed atom has come too close to another; use soft core, turn its charge off "
               "before its Lennard-Jones, and minimise at this lambda";
    if (f->is_at_start) return "these atoms overlap in the starting structure; minimise it first";
    if (f->strongest.source == TSR_FROM_COULOMB)
        return "these charges have fallen onto each other, with too little repulsion to stop them; "
               "check their Lennard-Jones parameters and exclusions, or shorten dt";
    return "these atoms have collided too hard for the time step; shorten dt, or equilibrate "
           "further";
}

static const char *cause_of_force(const finding *f)
{
    const tsr_interaction_force *force = &f->strongest;
    if (force->source == TSR_FROM_OUTSIDE)
        return "the atom is too close to a wall, or the field is too strong for the time step";
    if (force->source != TSR_FROM_LIST) return cause_of_contact(f);
    if (tsr_interaction_is_anchored(force->type))
        return "the atom is far from its reference position; check the structure given to gmx "
               "grompp -r, and refcoord-scaling";
    if (f->is_at_start)
        return "the starting structure is far from what the topology describes; check that their "
               "atoms are in the same order, and minimise it first";
    return "the time step is too long for this interaction; shorten dt, constrain the bonds, or "
           "check its parameters and the atoms' masses";
}

static bool is_pulled(const tsr_pull_settings *pull, int atom)
{
    for (int g = 0; g < pull->group_count; g++)
        for (int i = 0; i < pull->groups[g].count; i++)
            if (pull->groups[g].atoms[i] == atom) return true;
    return false;
}

static void blame_force(const finding *f, tsr_error *err)
{
    const double period = period_of(f), dt = f->model->settings.dt;
    describe_force(f, err);
    if (period < least_steps_per_period * dt)
        tsr_extend_message(err,
                           ". Likely cause: it vibrates with a period of %.2g ps, too fast for dt "
                           "= %g ps; shorten dt below %.2g ps, or constrain or soften it",
                           period, dt, period / least_steps_per_period);
    else
        tsr_extend_message(err, ". Likely cause: %s", cause_of_force(f));
}

static void blame_other(const finding *f, int atom, tsr_error *err)
{
    const char *cause = "the system has grown too hot for the time step, or its constraints "
                        "contradict each other; shorten dt, and check the thermostat";
    if (is_pulled(&f->model->settings.pull, atom))
        cause = "the pull on the group is too hard; check the coordinate's init, rate and k";
    if (f->strongest.size > 0) {
        describe_force(f, err);
        tsr_extend_message(err, ", which is the most around there, and ordinary");
    }
    tsr_extend_message(err, ". Likely cause: %s", cause);
}

/* Whether the run input's own velocities would move an atom wildly; says so if they would. */
static bool blame_velocities(const tsr_model *model, tsr_error *err)
{
    if (model->settings.method == TSR_BROWNIAN_DYNAMICS) return false;
    const int atom = find_fastest_atom(model, model->start.v);
    const double speed = sqrt(tsr_norm2(model->start.v[atom]));
    if (speed * model->settings.dt < wild_move) return false;
    tsr_extend_message(
        err,
        ". At the start, %s moves at %.3g nm/ps. Likely cause: the starting velocities are too "
        "high for dt = %g ps; shorten dt, or draw new ones with gen-vel",
        tsr_name_atom(&model->topology, atom).text, speed, model->settings.dt);
    return true;
}

void tsr_diagnose(const tsr_model *model, const tsr_evidence *evidence, tsr_error *err)
{
    enum { EARLY_STEPS = 20 };
    const int64_t age = evidence->state->step - model->settings.first_step;
    if (age < EARLY_STEPS && blame_velocities(model, err)) return;

    finding f = {.model = model, .evidence = evidence, .is_at_start = age == 0};
    const int atom =
        evidence->atom >= 0 ? evidence->atom : find_fastest_atom(model, evidence->state->v);
    tsr_pool scratch = {0};
    const tsr_status status = find_strongest(&f, atom, &scratch, &(tsr_error){0});
    tsr_pool_free(&scratch);
    const bool stands_out = status == TSR_OK && work_of(&f) > wild_work;

    if (tsr_box_has_jumped(evidence->strain) && !(stands_out && f.is_at_start)) {
        if (stands_out) describe_force(&f, err);
        tsr_extend_message(err,
                           ". The barostat has changed the box by %.3g%% in one move. Likely "
                           "cause: the pressure is far from ref-p; equilibrate at constant volume "
                           "first, then use C-rescale with a longer tau-p",
                           100 * evidence->strain);
    } else if (stands_out) {
        blame_force(&f, err);
    } else {
        blame_other(&f, atom, err);
    }
}
