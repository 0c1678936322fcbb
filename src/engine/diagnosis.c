#include "engine/diagnosis.h"

#include "model/soft_core.h"
#include "reference/strongest.h"

#include <inttypes.h>

static const double wild_move = 0.05; /* nm: far more than an atom moves in a sound step */
static const double wild_work = 40;   /* kJ/mol: more than a sound force does in one */
/* Leap-frog is unstable with fewer than pi steps in a period, and rough with fewer than 5. */
static const double least_steps_per_period = 5;

/* For an atom of 1 u, in ps. Both grow with the root of the mass, as the times of thermal motion
 * do. */
static const double usual_step = 0.002, longest_step = 0.0055;
static const double wild_energy = 250; /* kJ/mol: 100 kT at room temperature */
static const double wild_charge = 4.5; /* e: more than any common ion has */

typedef struct finding {
    const tsr_model *model;
    const tsr_evidence *evidence;
    tsr_interaction_force strongest; /* on the hurt atom, or one that it is bound to */
    int lightest;                    /* of those atoms */
    bool is_at_start;
} finding;

static double mass_of(const finding *f, int atom)
{
    const double mass = f->model->topology.mass[atom];
    return mass > 0 ? mass : 1; /* a virtual site may hang on a hydrogen */
}

/* In ps: the longest that any pair force waits for its next evaluation. */
static double step_of(const tsr_settings *settings)
{
    const bool has_slow_pairs = settings->slow.which & TSR_SLOW_NONBONDED;
    return settings->dt * (has_slow_pairs ? settings->slow.interval : 1);
}

static bool step_is_too_long(const finding *f)
{
    return f->model->settings.method != TSR_BROWNIAN_DYNAMICS &&
           step_of(&f->model->settings) > longest_step * sqrt(mass_of(f, f->lightest));
}

/* Whether the strongest force would be too much for an atom at rest, even in a step of a sound
 * length. */
static bool stands_out(const finding *f)
{
    const double mass = mass_of(f, f->strongest.on_atom);
    const double dt = fmin(f->model->settings.dt, usual_step * sqrt(mass_of(f, f->lightest)));
    const double impulse = f->strongest.size * dt;
    return impulse * impulse / (2 * mass) > wild_work;
}

static int find_fastest_atom(const tsr_model *model, const tsr_vec3 *v)
{
    int fastest = 0;
    for (int atom = 0; atom < model->topology.atom_count; atom++)
        if (tsr_norm2(v[atom]) > tsr_norm2(v[fastest])) fastest = atom;
    return fastest;
}

static int find_most_pushed_atom(const finding *f)
{
    const tsr_topology *topology = &f->model->topology;
    int pushed = -1;
    double most = 0;
    for (int atom = 0; f->evidence->f && atom < topology->atom_count; atom++) {
        const double push = tsr_norm1(f->evidence->f[atom]) / sqrt(mass_of(f, atom));
        if (push > most && !(topology->frozen && topology->frozen[atom])) {
            most = push;
            pushed = atom;
        }
    }
    return pushed;
}

enum { NEIGHBOURHOOD = 33 };

/* Constraints and virtual sites pass a force on to atoms nearby, all of which are excluded. Returns
 * how many atoms it has written. */
static int list_neighbourhood(const tsr_topology *topology, int atom, int atoms[NEIGHBOURHOOD])
{
    int count = 0;
    atoms[count++] = atom;
    for (int e = topology->exclusion_start[atom];
         e < topology->exclusion_start[atom + 1] && count < NEIGHBOURHOOD; e++)
        atoms[count++] = topology->excluded[e];
    return count;
}

/* The hurt atom may be one of many, and far from the source. So a force on the most pushed atom
 * counts too, if it dwarfs those nearby. */
static tsr_status find_strongest(finding *f, int atom, tsr_pool *scratch, tsr_error *err)
{
    const double dwarfs = 30;
    const tsr_topology *topology = &f->model->topology;
    int nearby[NEIGHBOURHOOD];
    const int count = list_neighbourhood(topology, atom, nearby);
    for (int i = 0; i < count; i++)
        if (topology->mass[nearby[i]] > 0 && topology->mass[nearby[i]] < mass_of(f, f->lightest))
            f->lightest = nearby[i];
    tsr_configuration at;
    TSR_TRY(tsr_configuration_of(f->evidence->state, topology->atom_count, scratch, &at, err));
    TSR_TRY(tsr_reference_strongest(f->model, &at, nearby, count, scratch, &f->strongest, err));

    const int pushed = find_most_pushed_atom(f);
    if (pushed < 0) return TSR_OK;
    tsr_interaction_force far;
    TSR_TRY(tsr_reference_strongest(f->model, &at, &pushed, 1, scratch, &far, err));
    if (far.size > dwarfs * f->strongest.size) f->strongest = far;
    return TSR_OK;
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

static void blame_step(const finding *f, tsr_error *err)
{
    const tsr_settings *settings = &f->model->settings;
    const double mass = mass_of(f, f->lightest);
    tsr_extend_message(err, ". Likely cause: the time step, dt = %g ps", settings->dt);
    if (step_of(settings) > settings->dt)
        tsr_extend_message(err, " times mts-level2-factor = %d", settings->slow.interval);
    tsr_extend_message(
        err, ", is too long for %s, with its mass of %g u; shorten it to about %.1g ps",
        tsr_name_atom(&f->model->topology, f->lightest).text, mass, usual_step * sqrt(mass));
}

/* Of the two atoms of a pair force, one with a wild charge; else -1. */
static int find_wild_charge(const finding *f)
{
    if (f->strongest.source != TSR_FROM_LJ && f->strongest.source != TSR_FROM_COULOMB) return -1;
    const float *charge = f->model->topology.charge;
    const int *atoms = f->strongest.atoms;
    const int atom = atoms[fabsf(charge[atoms[1]]) > fabsf(charge[atoms[0]])];
    return fabsf(charge[atom]) > wild_charge ? atom : -1;
}

static void blame_force(const finding *f, tsr_error *err)
{
    const double period = period_of(f), dt = f->model->settings.dt;
    const int charged = find_wild_charge(f);
    describe_force(f, err);
    if (period < least_steps_per_period * dt)
        tsr_extend_message(err,
                           ". Likely cause: with its force constant it vibrates with a period of "
                           "%.2g ps, too fast for the time step, dt "
                           "= %g ps; shorten dt below %.2g ps, or constrain or soften it",
                           period, dt, period / least_steps_per_period);
    else if (charged >= 0)
        tsr_extend_message(err, ". Likely cause: atom %d has a charge of %g e; check the topology",
                           charged + 1, f->model->topology.charge[charged]);
    else if (step_is_too_long(f) && !f->is_at_start)
        blame_step(f, err);
    else
        tsr_extend_message(err, ". Likely cause: %s", cause_of_force(f));
}

static void blame_other(const finding *f, int atom, tsr_error *err)
{
    if (is_pulled(&f->model->settings.pull, atom) && !step_is_too_long(f)) {
        tsr_extend_message(err,
                           ". Likely cause: the pull force on the group of %s is too strong; check "
                           "the coordinate's init, rate and k",
                           tsr_name_atom(&f->model->topology, atom).text);
        return;
    }
    tsr_extend_message(err, ". No single force stands out at step %" PRId64,
                       f->evidence->state->step);
    if (step_is_too_long(f))
        blame_step(f, err);
    else if (f->model->settings.method == TSR_BROWNIAN_DYNAMICS)
        tsr_extend_message(err, ". Likely cause: the time step is too long for the friction; "
                                "shorten dt, or raise bd-fric");
    else
        tsr_extend_message(err, ". Likely cause: the system is too hot for the time step, or its "
                                "constraints contradict each other; shorten dt, and check the "
                                "temperature and the thermostat");
}

/* An atom that the run input itself makes wildly hot and fast, or -1. */
static int find_bullet(const tsr_model *model)
{
    if (model->settings.method == TSR_BROWNIAN_DYNAMICS) return -1;
    const int atom = find_fastest_atom(model, model->start.v);
    const double speed = sqrtf(tsr_norm2(model->start.v[atom]));
    const double energy = 0.5 * model->topology.mass[atom] * speed * speed;
    return speed * model->settings.dt > wild_move && energy > wild_energy ? atom : -1;
}

static void blame_bullet(const tsr_model *model, int atom, tsr_error *err)
{
    tsr_extend_message(
        err,
        ". At the start, %s moves at %.3g nm/ps. Likely cause: the starting velocities are too "
        "high for the time step, dt = %g ps; shorten dt, or draw new ones with gen-vel",
        tsr_name_atom(&model->topology, atom).text, sqrtf(tsr_norm2(model->start.v[atom])),
        model->settings.dt);
}

void tsr_diagnose(const tsr_model *model, const tsr_evidence *evidence, tsr_error *err)
{
    enum { EARLY_STEPS = 20 };
    const int64_t age = evidence->state->step - model->settings.first_step;
    const int atom =
        evidence->atom >= 0 ? evidence->atom : find_fastest_atom(model, evidence->state->v);
    finding f = {.model = model, .evidence = evidence, .lightest = atom, .is_at_start = age == 0};
    tsr_pool scratch = {0};
    const tsr_status status = find_strongest(&f, atom, &scratch, &(tsr_error){0});
    tsr_pool_free(&scratch);
    const bool is_strong = status == TSR_OK && stands_out(&f);
    const int bullet = age < EARLY_STEPS ? find_bullet(model) : -1;

    if (bullet >= 0) {
        if (is_strong) describe_force(&f, err);
        blame_bullet(model, bullet, err);
    } else if (tsr_box_has_jumped(evidence->strain) && !(is_strong && f.is_at_start)) {
        if (is_strong) describe_force(&f, err);
        tsr_extend_message(err,
                           ". The barostat has changed the box by %.3g%% in one move. Likely "
                           "cause: the pressure is far from ref-p, or tau-p is too short for the "
                           "compressibility; equilibrate at constant volume "
                           "first, then use C-rescale with a longer tau-p",
                           100 * evidence->strain);
    } else if (is_strong) {
        blame_force(&f, err);
    } else {
        blame_other(&f, atom, err);
    }
}
