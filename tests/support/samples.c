#include "support/samples.h"

#include "support/end_states.h"
#include "support/pulling.h"
#include "support/tpr_writer.h"

#include <stdio.h>

enum { SOLUTE = TSR_TEST_SOLUTE_ATOMS, ATOMS = SOLUTE + 3 };

/* It ends between two searches, and between two frames of each average. */
static tsr_model *with_short_run(tsr_model *model)
{
    tsr_settings *s = &model->settings;
    tsr_test_set_mesh(model, 0.2, 4);
    s->thermostat.baths[0].degrees_of_freedom = 2 * model->topology.atom_count;
    s->thermostat.interval = s->barostat.interval = s->momentum_interval = 2;
    s->dt = 0.001;
    s->step_count = 13;
    s->list = (tsr_list_settings){10, s->potential.coulomb_cutoff + 0.1, -1, -1};
    s->output = (tsr_output_settings){.sample_interval = 2,
                                      .energy_interval = 8,
                                      .x_interval = 8,
                                      .v_interval = 4,
                                      .f_interval = 8,
                                      .xtc_interval = 6,
                                      .xtc_precision = 1000};
    return model;
}

static tsr_model *droplet(tsr_test *t, tsr_test_shape shape)
{
    tsr_model *model = tsr_test_solution(t, shape, 2);
    model->topology.atom_count = ATOMS;
    model->topology.lists[TSR_SETTLES].count = 1;
    model->topology.cmap_size = 3;
    return with_short_run(model);
}

static tsr_model *coupled(tsr_test *t)
{
    static const char *names[] = {"Solute", "Water"};
    tsr_model *model = droplet(t, TSR_DODECAHEDRON);
    tsr_topology *top = &model->topology;
    tsr_settings *s = &model->settings;
    const tsr_partition groups = {2, names, TSR_NEW(&t->pool, tsr_u8, ATOMS)};
    for (int atom = SOLUTE; atom < ATOMS; atom++) groups.of_atom[atom] = 1;
    top->thermostat_groups = top->momentum_groups = groups;
    s->thermostat.baths = TSR_NEW(&t->pool, tsr_heat_bath, 2);
    s->thermostat.baths[0] = s->thermostat.baths[1] =
        (tsr_heat_bath){.degrees_of_freedom = ATOMS, .temperature = 300, .tau = 1};
    s->thermostat.kind = TSR_V_RESCALE;
    s->barostat.kind = TSR_C_RESCALE;
    s->dispersion = (tsr_dispersion_settings){true, true, false};
    s->list.drift_tolerance = 0.005;
    s->continuation = false;
    tsr_test_scale_restraints(t, model, TSR_RESTRAINTS_FOLLOW_CENTRE);
    return model;
}

static tsr_model *alchemical(tsr_test *t)
{
    tsr_model *model = droplet(t, TSR_CUBE);
    model->settings.method = TSR_STOCHASTIC_DYNAMICS;
    tsr_test_add_state_b(t, model, 1);
    tsr_test_perturb_solute(model);
    model->settings.alchemy.output = (tsr_alchemy_output){
        .interval = 2, .slopes = true, .histogram_bins = 10, .histogram_spacing = 0.1};
    return model;
}

static tsr_model *pulled(tsr_test *t)
{
    tsr_model *model = droplet(t, TSR_CUBE);
    tsr_pull_settings *pull = &model->settings.pull;
    for (int g = 0; g < 4; g++) tsr_test_add_pull_group(t, model, 2 * g, 2);
    const int water = tsr_test_add_pull_group(t, model, SOLUTE, 3);
    pull->groups[water].weights = model->topology.mass + SOLUTE;
    for (int geometry = 0; geometry < TSR_PULL_GEOMETRY_COUNT; geometry++)
        tsr_test_add_pull(t, model,
                          (tsr_pull_coordinate){.start = 0.2,
                                                .rate = 0.01,
                                                .strength = 100,
                                                .geometry = geometry,
                                                .groups = {1, 2, 2, 3, 3, 4},
                                                .direction = {0, 0, 1}});
    tsr_test_add_pull(
        t, model,
        (tsr_pull_coordinate){.start = 0.6, .type = TSR_PULL_CONSTRAINT, .groups = {4, water}});
    model->settings.continuation = false;
    pull->cylinder_radius = 0.9;
    pull->follows_centres = pull->prints_centres = true;
    for (int s = 0; s < TSR_PULL_SERIES_COUNT; s++)
        pull->intervals[s] = 4, pull->averages[s] = true;
    return model;
}

/* The water lies in the soft part of the lower wall. */
static tsr_model *walled(tsr_test *t)
{
    tsr_model *model = droplet(t, TSR_CUBE);
    tsr_settings *s = &model->settings;
    for (int atom = 0; atom < SOLUTE; atom++) model->start.x[atom].z += 0.8f;
    s->method = TSR_BROWNIAN_DYNAMICS;
    s->brownian_friction = 5000;
    s->open_z = s->mesh.slab = true;
    s->walls = (tsr_wall_settings){2, TSR_WALL_9_3, {2, 2}, {50, 50}, 0.2, 3};
    s->field[0] = (tsr_electric_field){0.5, 150, 5, 1};
    model->topology.frozen = TSR_NEW(&t->pool, tsr_u8, ATOMS);
    model->topology.frozen[2] = TSR_FROZEN;
    return model;
}

static tsr_model *chained(tsr_test *t)
{
    static double times[] = {0, 1}, temperatures[] = {300, 310};
    tsr_model *model = droplet(t, TSR_OCTAHEDRON);
    tsr_settings *s = &model->settings;
    s->method = TSR_VELOCITY_VERLET;
    s->thermostat.kind = TSR_NOSE_HOOVER;
    s->thermostat.chain_length = 3;
    s->thermostat.baths[0].annealing = (tsr_annealing){2, true, times, temperatures};
    s->potential.lj_mesh = TSR_LJ_MESH_GEOMETRIC;
    s->potential.lj_ewald_rtol = 1e-3;
    return model;
}

static tsr_model *listed(tsr_test *t)
{
    static const struct {
        tsr_interaction type;
        tsr_parameters values;
    } rows[] = {
        {TSR_G96_BONDS, {{0.06, 2}}},
        {TSR_MORSE_BONDS, {{0.2, 2, 3}}},
        {TSR_CUBIC_BONDS, {{0.2, 2, 3}}},
        {TSR_FENE_BONDS, {{1, 2}}},
        {TSR_RESTRAINT_POTENTIALS, {{0.1, 0.2, 0.3, 4}}},
        {TSR_G96_ANGLES, {{0.5, 2}}},
        {TSR_LINEAR_ANGLES, {{1, 0.5}}},
        {TSR_BOND_BOND_CROSSES, {{0.1, 0.2, 3}}},
        {TSR_BOND_ANGLE_CROSSES, {{0.1, 0.2, 0.3, 4}}},
        {TSR_QUARTIC_ANGLES, {{1, 2, 3, 4, 5, 6}}},
        {TSR_RESTRICTED_DIHEDRALS, {{1, 0.01}}},
        {TSR_BENDING_TORSIONS, {{1, 2, 3, 4, 5, 6}}},
        {TSR_CHARGED_PAIRS, {{1, 0.2, 0.3, 1e-4, 1e-8}}},
        {TSR_NON_BONDED_PAIRS, {{0.1, 0.2, 1e-4, 1e-8}}},
        {TSR_DISTANCE_RESTRAINTS, {{1, 1, 0.1, 0.2, 0.3, 1}}},
        {TSR_ANGLE_RESTRAINTS, {{1, 2, 3}}},
        {TSR_ANGLE_Z_RESTRAINTS, {{1, 2, 3}}},
        {TSR_DIHEDRAL_RESTRAINTS, {{1, 0.2, 3}}},
        {TSR_FLAT_BOTTOMED_RESTRAINTS, {{TSR_FLAT_SPHERE, 0.1, 3}}},
    };
    tsr_model *model = droplet(t, TSR_CUBE);
    tsr_interaction_list *lists = model->topology.lists;
    tsr_settings *s = &model->settings;
    for (size_t i = 0; i < sizeof rows / sizeof *rows; i++)
        tsr_test_add(t, model, rows[i].type, (const int[]){0, 2, 4, 6}, rows[i].values);
    lists[TSR_FLAT_BOTTOMED_RESTRAINTS].references = lists[TSR_POSITION_RESTRAINTS].references;
    s->distance_restraints.force_constant = 100;
    s->slow = (tsr_slow_forces){2, TSR_SLOW_MESH | TSR_SLOW_DIHEDRALS};
    s->barostat.kind = TSR_PARRINELLO_RAHMAN;
    s->barostat.geometry = TSR_ANISOTROPIC;
    return model;
}

/* In the order of the file's lists. The last site is built from another. */
static tsr_model *sited(tsr_test *t)
{
    static const struct {
        tsr_site_form form;
        int parents;
        float weights[4];
    } rows[] = {{TSR_SITE_LINEAR, 2, {0.75f, 0.25f}},
                {TSR_SITE_ON_BOND, 2, {0, 0.1f}},
                {TSR_SITE_IN_PLANE, 3, {0, 0.5f, 0.1f}},
                {TSR_SITE_AT_ANGLE, 3, {0, 0.05f, 0.08f}},
                {TSR_SITE_OUT_OF_PLANE, 3, {6, -0.3f, -0.4f}},
                {TSR_SITE_OVER_PLANE, 4, {0, 0.3f, 0.4f, 0.1f}},
                {TSR_SITE_ALONG_NORMAL, 4, {0, 0.9f, 1.1f, 0.1f}},
                {TSR_SITE_LINEAR, 4, {0.1f, 0.2f, 0.3f, 0.4f}}};
    enum { PARENTS = 4, SITES = sizeof rows / sizeof *rows };
    tsr_vec3 box[3];
    tsr_test_box(TSR_CUBE, 2, box);
    tsr_model *model = tsr_test_blank(t, PARENTS + SITES, box);
    for (int i = 1; i < PARENTS; i++) {
        model->start.x[i] = tsr_scale(0.1f, box[i - 1]);
        tsr_test_add(t, model, TSR_CONSTRAINTS, (const int[]){0, i}, (tsr_parameters){{0.2}});
    }
    tsr_test_add(t, model, TSR_CONSTRAINTS, (const int[]){1, 2}, (tsr_parameters){{0.283}});
    for (int s = 0; s < SITES; s++)
        tsr_test_add_site(t, model, PARENTS + s, rows[s].form, rows[s].parents,
                          (const int[]){0, 1, 2, s == SITES - 1 ? PARENTS : 3}, rows[s].weights);
    return with_short_run(model);
}

/* So few atoms that .xtc frames are not compressed. */
static tsr_model *dimer(tsr_test *t)
{
    tsr_model *model = tsr_test_water(t, TSR_CUBE, 2);
    model->topology.atom_count = 6;
    model->topology.lists[TSR_SETTLES].count = 2;
    tsr_test_add(t, model, TSR_BONDS, (const int[]){0, 3}, (tsr_parameters){{0.3, 100}});
    model->settings.potential.coulomb = TSR_COULOMB_REACTION_FIELD;
    model->settings.potential.lj_modifier = TSR_MODIFIER_FORCE_SWITCH;
    return with_short_run(model);
}

static tsr_model *grouped(tsr_test *t)
{
    tsr_model *model = droplet(t, TSR_CUBE);
    tsr_settings *s = &model->settings;
    tsr_test_set_energy_groups(t, model, 3);
    s->thermostat.kind = TSR_BERENDSEN_THERMOSTAT;
    s->barostat.kind = TSR_PARRINELLO_RAHMAN;
    s->barostat.geometry = TSR_SEMI_ISOTROPIC;
    s->mesh.epsilon_surface = 80;
    return model;
}

static tsr_model *minimised(tsr_test *t)
{
    tsr_model *model = droplet(t, TSR_CUBE);
    model->settings.method = TSR_STEEPEST_DESCENT;
    model->settings.step_count = 2;
    return model;
}

const char *tsr_test_write_sample(tsr_test *t, int number)
{
    static const struct {
        const char *name;
        tsr_model *(*make)(tsr_test *t);
        tsr_tpr_style style;
    } samples[TSR_TEST_SAMPLES] = {
        {"coupled", coupled, {.version = 138}},
        {"alchemical", alchemical, {.version = 137}},
        {"pulled", pulled, {.version = 133}},
        {"walled", walled, {.version = 127}},
        {"chained", chained, {.version = 129, .is_double = true}},
        {"listed", listed, {.version = 134}},
        {"sited", sited, {.version = 119}},
        {"dimer", dimer, {.version = 112, .copies = 2, .intermolecular = true}},
        {"grouped", grouped, {.version = 116}},
        {"minimised", minimised, {.version = 122}},
    };
    char file[32];
    (void)snprintf(file, sizeof file, "%s.tpr", samples[number].name);
    tsr_test_write_tpr(t, file, samples[number].make(t), samples[number].style);
    return samples[number].name;
}
