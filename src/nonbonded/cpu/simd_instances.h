/* The instances of the SIMD loop. A polynomial is padded with zeros to the next degree that is
 * listed: 0 is for a reaction field, 7 and 8 for the prolate split and 12 for the default
 * ewald-rtol; 13 is for the default ewald-rtol-lj. Every instance tests the Lennard-Jones cut-off.
 *
 * Special instances give the forces of the common flavours. General ones read the Lennard-Jones
 * rules and modifier at run time, and are listed by degree, Ewald table and degree of LJ-PME. */
#ifndef TSR_NONBONDED_CPU_SIMD_INSTANCES_H
#define TSR_NONBONDED_CPU_SIMD_INSTANCES_H

#include "nonbonded/cpu/simd_loop.h"

#define EACH_MODIFIER(X, degree, rule) \
    X(degree, rule, SHIFT) X(degree, rule, FORCE_SWITCH) X(degree, rule, POTENTIAL_SWITCH)
#define EACH_RULE(X, degree)            \
    EACH_MODIFIER(X, degree, GEOMETRIC) \
    EACH_MODIFIER(X, degree, LORENTZ_BERTHELOT) EACH_MODIFIER(X, degree, TABLE)
#define EACH_SPECIAL_INSTANCE(X) \
    EACH_RULE(X, 0) EACH_RULE(X, 7) EACH_RULE(X, 8) EACH_RULE(X, 12) EACH_RULE(X, TSR_MAX_DEGREE)
// clang-format off
#define EACH_GENERAL_INSTANCE(X, outputs)             \
    X(outputs, 0, true, 0)                            \
    X(outputs, 1, false, 13)                          \
    X(outputs, 12, false, 13)                         \
    X(outputs, TSR_MAX_DEGREE, false, TSR_MAX_DEGREE) \
    X(outputs, 0, true, TSR_MAX_DEGREE)
#define EACH_ENERGY_INSTANCE(X)           \
    X(ENERGIES, 1, false, 0)              \
    X(ENERGIES, 12, false, 0)             \
    X(ENERGIES, TSR_MAX_DEGREE, false, 0) \
    EACH_GENERAL_INSTANCE(X, ENERGIES)
// clang-format on
enum { FORCES = false, ENERGIES = true };

#define SPECIAL_FLAVOUR(degree, rule, modifier)                           \
    {                                                                     \
        .force_degree = (degree), .lj_rule = TSR_LJ_##rule,               \
        .lj_modifier = TSR_MODIFIER_##modifier, .shorter_lj_cutoff = true \
    }
#define GENERAL_FLAVOUR(degree, table, lj_degree)                                       \
    {                                                                                   \
        .force_degree = (degree), .energy_degree = (degree), .shorter_lj_cutoff = true, \
        .tabulated = (table), .mesh_degree = (lj_degree)                                \
    }

typedef tsr_vec3 atom_kernel(const tsr_pair_context *restrict context, int slot, piece *restrict p);

TSR_INLINE tsr_pair_flavour complete_flavour(tsr_pair_flavour general,
                                             const tsr_pair_flavour *wanted)
{
    const bool meshed = general.mesh_degree > 0; /* and so not switched */
    general.lj_rule = wanted->lj_rule;
    general.lj_modifier = meshed ? TSR_MODIFIER_SHIFT : wanted->lj_modifier;
    general.lj_mesh = meshed ? wanted->lj_mesh : TSR_NO_LJ_MESH;
    return general;
}

#define DEFINE_SPECIAL(degree, rule, modifier)                                    \
    static tsr_vec3 special_##degree##_##rule##_##modifier(                       \
        const tsr_pair_context *restrict context, int slot, piece *restrict p)    \
    {                                                                             \
        const tsr_pair_flavour flavour = SPECIAL_FLAVOUR(degree, rule, modifier); \
        return run_atom(flavour, false, context, slot, p);                        \
    }
#define DEFINE_GENERAL(outputs, degree, table, lj_degree)                                         \
    static tsr_vec3 general_##outputs##_##degree##_##table##_##lj_degree(                         \
        const tsr_pair_context *restrict context, int slot, piece *restrict p)                    \
    {                                                                                             \
        const tsr_pair_flavour flavour = GENERAL_FLAVOUR(degree, table, lj_degree);               \
        return run_atom(complete_flavour(flavour, &context->flavour), outputs, context, slot, p); \
    }
EACH_SPECIAL_INSTANCE(DEFINE_SPECIAL)
EACH_GENERAL_INSTANCE(DEFINE_GENERAL, FORCES)
EACH_ENERGY_INSTANCE(DEFINE_GENERAL)

typedef struct instance {
    tsr_pair_flavour flavour;
    bool is_general;
    atom_kernel *run;
} instance;

#define LIST_SPECIAL(degree, rule, modifier) \
    {SPECIAL_FLAVOUR(degree, rule, modifier), false, special_##degree##_##rule##_##modifier},
#define LIST_GENERAL(outputs, degree, table, lj_degree) \
    {GENERAL_FLAVOUR(degree, table, lj_degree), true,   \
     general_##outputs##_##degree##_##table##_##lj_degree},

static bool can_run(const instance *candidate, const tsr_pair_flavour *wanted, bool with_energy)
{
    const tsr_pair_flavour has =
        candidate->is_general ? complete_flavour(candidate->flavour, wanted) : candidate->flavour;
    return has.lj_rule == wanted->lj_rule && has.lj_modifier == wanted->lj_modifier &&
           has.lj_mesh == wanted->lj_mesh && has.tabulated == wanted->tabulated &&
           has.force_degree >= wanted->force_degree && has.mesh_degree >= wanted->mesh_degree &&
           (!with_energy || has.energy_degree >= wanted->energy_degree);
}

/* The first that can run the flavour, which is the quickest. */
static atom_kernel *pick_instance(const tsr_pair_flavour *flavour, bool with_energy)
{
    static const instance forces[] = {EACH_SPECIAL_INSTANCE(LIST_SPECIAL)
                                          EACH_GENERAL_INSTANCE(LIST_GENERAL, FORCES)};
    static const instance energies[] = {EACH_ENERGY_INSTANCE(LIST_GENERAL)};
    const instance *candidate = with_energy ? energies : forces;
    while (!can_run(candidate, flavour, with_energy)) candidate++;
    return candidate->run;
}

#endif
