#include "reference/strongest.h"

#include "reference/listed_states.h"
#include "reference/parts.h"

#include <string.h>

typedef struct contest {
    const tsr_model *model;
    const tsr_configuration *at;
    bool *is_asked;    /* by atom */
    tsr_reference sum; /* scratch, whose forces are zero between uses */
    tsr_interaction_force *best;
} contest;

static void enter(const contest *c, tsr_interaction_force force)
{
    if (isnan(force.size)) force.size = INFINITY;
    if (force.size > c->best->size) *c->best = force;
}

static double take_size(double f[3])
{
    const double size = hypot(hypot(f[0], f[1]), f[2]);
    f[0] = f[1] = f[2] = 0;
    return size;
}

static void enter_pairs(const contest *c, int atom)
{
    const tsr_strongest_pair pair = tsr_reference_strongest_pair(c->model, c->at, atom);
    enter(c, (tsr_interaction_force){
                 .size = pair.size,
                 .on_atom = atom,
                 .name = pair.is_coulomb ? "Coulomb interaction" : "Lennard-Jones interaction",
                 .source = pair.is_coulomb ? TSR_FROM_COULOMB : TSR_FROM_LJ,
                 .atom_count = 2,
                 .atoms = {tsr_imin(atom, pair.partner), tsr_imax(atom, pair.partner)}});
}

static void enter_entry(contest *c, tsr_interaction type, int index)
{
    const int width = tsr_interaction_atoms(type);
    const int *atoms = c->model->topology.lists[type].atoms + (size_t)width * (size_t)index;
    bool is_asked = false;
    for (int i = 0; i < width; i++) is_asked |= c->is_asked[atoms[i]];
    if (!is_asked) return;

    tsr_interaction_force force = {
        .name = tsr_interaction_name(type),
        .source = TSR_FROM_LIST,
        .atom_count = width,
        .type = type,
        .parameters = tsr_reference_parameters(c->model, type, index, c->at->step)};
    memcpy(force.atoms, atoms, (size_t)width * sizeof *atoms);
    tsr_reference_listed(c->model, c->at, type, index, index + 1, &c->sum);
    for (int i = 0; i < width; i++) {
        force.size = take_size(c->sum.f[atoms[i]]);
        force.on_atom = atoms[i];
        enter(c, force);
    }
}

tsr_status tsr_reference_strongest(const tsr_model *model, const tsr_configuration *at,
                                   const int *atoms, int count, tsr_pool *scratch,
                                   tsr_interaction_force *out, tsr_error *err)
{
    const tsr_topology *topology = &model->topology;
    const tsr_configuration alone = tsr_reference_alone(model, at);
    contest c = {.model = model,
                 .at = &alone,
                 .is_asked = TSR_NEW(scratch, bool, topology->atom_count),
                 .best = out};
    TSR_TRY(tsr_reference_evaluate(model, at, TSR_REFERENCE_EXTERNAL, scratch, &c.sum, err));
    *out = (tsr_interaction_force){.size = -1};
    for (int i = 0; i < count; i++) {
        c.is_asked[atoms[i]] = true;
        enter(&c, (tsr_interaction_force){.size = take_size(c.sum.f[atoms[i]]),
                                          .on_atom = atoms[i],
                                          .name = "wall or field",
                                          .source = TSR_FROM_OUTSIDE,
                                          .atom_count = 1,
                                          .atoms = {atoms[i]}});
        enter_pairs(&c, atoms[i]);
    }
    memset(c.sum.f, 0, (size_t)topology->atom_count * sizeof *c.sum.f);
    for (tsr_interaction type = 0; type < TSR_INTERACTION_COUNT; type++)
        if (tsr_interaction_term(type) != TSR_TERM_COUNT)
            for (int i = 0; i < topology->lists[type].count; i++) enter_entry(&c, type, i);

    double d[3];
    if (out->atom_count > 1)
        out->distance =
            tsr_nearest_image(alone.box, at->x[out->atoms[0]], at->x[out->atoms[1]], INFINITY, d);
    return TSR_OK;
}
