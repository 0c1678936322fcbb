/* The instances of the loops in simd_terms.h. */
#ifndef TSR_NONBONDED_CPU_SIMD_INSTANCES_H
#define TSR_NONBONDED_CPU_SIMD_INSTANCES_H

#include "nonbonded/cpu/simd_terms.h"

enum { FORCES = false, ENERGIES = true };

/* By outputs, degree, whether the polynomial is uncentred, and Ewald table. A polynomial is padded
 * with zeros to the next degree that is listed: 0 and 1 are for a reaction field, 6 to 8 for the
 * prolate split and 12 for the default ewald-rtol. */
// clang-format off
#define EACH_COULOMB_INSTANCE(X)              \
    X(FORCES, 0, false, false)                \
    X(FORCES, 6, true, false)                 \
    X(FORCES, 7, true, false)                 \
    X(FORCES, 8, true, false)                 \
    X(FORCES, 8, false, false)                \
    X(FORCES, 10, false, false)               \
    X(FORCES, 12, false, false)               \
    X(FORCES, TSR_MAX_DEGREE, false, false)   \
    X(FORCES, 0, false, true)                 \
    X(ENERGIES, 1, false, false)              \
    X(ENERGIES, 12, false, false)             \
    X(ENERGIES, TSR_MAX_DEGREE, false, false) \
    X(ENERGIES, 0, false, true)
// clang-format on

typedef struct coulomb_loops {
    tsr_pair_flavour flavour;
    bool with_energy;
    term_loop *excluding, *bare;
} coulomb_loops;

#define COULOMB_NAME(loop, outputs, degree, no_centre, table) \
    coulomb_##loop##_##outputs##_##degree##_##no_centre##_##table
#define COULOMB_KIND(outputs, degree, no_centre, table) \
    .flavour = {.force_degree = (degree),               \
                .energy_degree = (degree),              \
                .uncentred = (no_centre),               \
                .tabulated = (table)},                  \
    .with_energy = (outputs)
#define DEFINE_COULOMB(...)                                                                        \
    DEFINE_TERM_LOOP(COULOMB_NAME(excluding, __VA_ARGS__), coulomb_row, COULOMB_KIND(__VA_ARGS__), \
                     .with_exclusions = true)                                                      \
    DEFINE_TERM_LOOP(COULOMB_NAME(bare, __VA_ARGS__), coulomb_row, COULOMB_KIND(__VA_ARGS__))
#define LIST_COULOMB(...)                                             \
    {COULOMB_KIND(__VA_ARGS__), COULOMB_NAME(excluding, __VA_ARGS__), \
     COULOMB_NAME(bare, __VA_ARGS__)},
EACH_COULOMB_INSTANCE(DEFINE_COULOMB)

static bool can_run(const coulomb_loops *loops, const tsr_pair_flavour *wanted, bool with_energy)
{
    const tsr_pair_flavour *has = &loops->flavour;
    return loops->with_energy == with_energy && has->tabulated == wanted->tabulated &&
           (wanted->uncentred || !has->uncentred) && has->force_degree >= wanted->force_degree &&
           (!with_energy || has->energy_degree >= wanted->energy_degree);
}

/* The first that can run the flavour, which is the quickest. */
static const coulomb_loops *pick_coulomb_loops(const tsr_pair_flavour *flavour, bool with_energy)
{
    static const coulomb_loops instances[] = {EACH_COULOMB_INSTANCE(LIST_COULOMB)};
    const coulomb_loops *loops = instances;
    while (!can_run(loops, flavour, with_energy)) loops++;
    return loops;
}

/* The first two follow a Coulomb loop, on the first half of the cluster or on both. */
typedef struct lj_loops {
    term_loop *half, *whole, *alone;
} lj_loops;

#define DEFINE_LJ_LOOPS(name, ...)                                                          \
    DEFINE_TERM_LOOP(name##_half, lj_row, __VA_ARGS__, .halves = 1)                         \
    DEFINE_TERM_LOOP(name##_whole, lj_row, __VA_ARGS__, .halves = HALVES)                   \
    DEFINE_TERM_LOOP(name##_alone, lj_row, __VA_ARGS__, .halves = HALVES, .is_alone = true) \
    static const lj_loops name = {name##_half, name##_whole, name##_alone};

/* Special instances give the forces without LJ-PME, and without a table of many types. Every
 * instance tests the Lennard-Jones cut-off, which is never the longer. */
#define EACH_MODIFIER(X, rule) X(rule, SHIFT) X(rule, FORCE_SWITCH) X(rule, POTENTIAL_SWITCH)
#define EACH_SPECIAL_INSTANCE(X) \
    EACH_MODIFIER(X, GEOMETRIC) EACH_MODIFIER(X, LORENTZ_BERTHELOT) EACH_MODIFIER(X, TABLE)
#define DEFINE_SPECIAL(rule, modifier)                                  \
    DEFINE_LJ_LOOPS(lj_##rule##_##modifier,                             \
                    .flavour = {.lj_rule = TSR_LJ_##rule,               \
                                .lj_modifier = TSR_MODIFIER_##modifier, \
                                .shorter_lj_cutoff = true},             \
                    .local_types = true)
#define LIST_SPECIAL(rule, modifier) \
    [TSR_LJ_##rule][TSR_MODIFIER_##modifier] = &lj_##rule##_##modifier,
EACH_SPECIAL_INSTANCE(DEFINE_SPECIAL)

/* General ones read the rules and the modifier at run time. They go by outputs and by the degree of
 * LJ-PME, which is 13 for the default ewald-rtol-lj, and is never switched. */
#define DEFINE_GENERAL(outputs, degree)                                                          \
    DEFINE_LJ_LOOPS(                                                                             \
        lj_##outputs##_##degree,                                                                 \
        .flavour = {.lj_rule = context->flavour.lj_rule,                                         \
                    .lj_modifier = (degree) ? TSR_MODIFIER_SHIFT : context->flavour.lj_modifier, \
                    .shorter_lj_cutoff = true,                                                   \
                    .lj_mesh = (degree) ? context->flavour.lj_mesh : TSR_NO_LJ_MESH,             \
                    .mesh_degree = (degree)},                                                    \
        .with_energy = (outputs), .local_types = has_local_types(context))
DEFINE_GENERAL(FORCES, 0)
DEFINE_GENERAL(FORCES, 13)
DEFINE_GENERAL(FORCES, TSR_MAX_DEGREE)
DEFINE_GENERAL(ENERGIES, 0)
DEFINE_GENERAL(ENERGIES, TSR_MAX_DEGREE)

static const lj_loops *pick_lj_loops(const tsr_pair_context *context, bool with_energy)
{
    static const lj_loops *const special[][TSR_MODIFIER_POTENTIAL_SWITCH + 1] = {
        EACH_SPECIAL_INSTANCE(LIST_SPECIAL)};
    const tsr_pair_flavour *flavour = &context->flavour;
    const bool meshed = flavour->lj_mesh != TSR_NO_LJ_MESH;
    if (with_energy) return meshed ? &lj_ENERGIES_TSR_MAX_DEGREE : &lj_ENERGIES_0;
    if (meshed) return flavour->mesh_degree <= 13 ? &lj_FORCES_13 : &lj_FORCES_TSR_MAX_DEGREE;
    if (flavour->lj_rule == TSR_LJ_TABLE && !has_local_types(context)) return &lj_FORCES_0;
    return special[flavour->lj_rule][flavour->lj_modifier];
}

#endif
