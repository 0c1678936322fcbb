/* The tuned Ewald split, against the input's own and against converged Ewald. */
#include "engine/ewald_tuning.h"
#include "mesh/error_model.h"
#include "physics/constants.h"
#include "physics/sites.h"
#include "support/end_states.h"
#include "support/runs.h"
#include "support/water_sites.h"

#include <string.h>

static tsr_model tuned(tsr_test *t, const tsr_model *input)
{
    tsr_model model = *input;
    tsr_tune_ewald(&model, true, &(tsr_notes){0});
    TSR_EXPECT(t, tsr_is_prolate(&model.settings.potential));
    return model;
}

/* Leaves only Coulomb forces, between atoms at rest. */
static void keep_only_charges(tsr_model *model)
{
    tsr_topology *top = &model->topology;
    memset(top->lj_table, 0, sizeof(tsr_lj_pair) * top->lj_type_count * top->lj_type_count);
    memset(model->start.v, 0, sizeof(tsr_vec3) * top->atom_count);
    for (int type = 0; type < TSR_INTERACTION_COUNT; type++) top->lists[type].count = 0;
    model->settings.dt = 1e-6;
    model->settings.output.sample_interval = model->settings.output.energy_interval = 1;
}

/* The reference's tail beyond its cut-off is a thousandth of the input's. */
static tsr_reference converged(tsr_test *t, const tsr_model *input)
{
    tsr_model model = *input;
    tsr_test_set_cutoff(&model, 1.15);
    model.settings.potential.ewald_rtol = 1e-8;
    return tsr_test_reference(t, &model, &model.start);
}

static tsr_box box_of(const tsr_model *model)
{
    return tsr_make_box(model->start.box[0], model->start.box[1], model->start.box[2]);
}

typedef struct errors {
    double force;    /* r.m.s. */
    double energy;   /* for each atom */
    double pressure; /* bar */
} errors;

static errors measure(tsr_test *t, tsr_model model, const tsr_reference *want)
{
    const int count = model.topology.atom_count;
    const tsr_snapshot *got = tsr_test_forces_at(t, &model, 0);
    if (!got) return (errors){NAN, NAN, NAN};
    double squares = 0, virial = 0;
    for (int i = 0; i < count; i++)
        squares += pow(got->f[i].x - want->f[i][0], 2) + pow(got->f[i].y - want->f[i][1], 2) +
                   pow(got->f[i].z - want->f[i][2], 2);
    for (int d = 0; d < 3; d++) virial += got->energies.virial[d][d] - want->virial[d][d];
    return (errors){sqrt(squares / count), (got->energies.potential - want->potential) / count,
                    -2 * TSR_BAR_PER_ENERGY_DENSITY * virial /
                        (3 * tsr_box_volume(box_of(&model)))};
}

static tsr_mesh_errors estimate(const tsr_model *model)
{
    tsr_charge_moments charges = {.atom_count = model->topology.atom_count};
    for (int i = 0; i < charges.atom_count; i++) {
        charges.sum_q2 += pow(model->topology.charge[i], 2);
        charges.sum_q4 += pow(model->topology.charge[i], 4);
    }
    return tsr_estimate_mesh_errors(&model->settings.potential, &model->settings.mesh,
                                    box_of(model), charges);
}

/* On a GPU each mesh is a new kernel to compile, so it gets the first cases only. */
static int case_count(const tsr_test *t, int all)
{
    return t->device.backend == TSR_BACKEND_PLAIN || t->device.backend == TSR_BACKEND_SIMD ? all
                                                                                           : 1;
}

/* Excludes atom 2n from atom 2n + 1, unless only some of the cut-offs reach that far. Nearly all
 * such pairs lie beyond them, where both splits leave the whole of 1/r to the mesh. */
static void exclude_far_pairs(tsr_test *t, tsr_model *model)
{
    tsr_topology *top = &model->topology;
    top->excluded = TSR_NEW(&t->pool, int, top->atom_count);
    for (int i = 0, count = 0; i < top->atom_count; i++) {
        const tsr_vec3 d = tsr_sub(model->start.x[i], model->start.x[i ^ 1]);
        const float r2 = tsr_norm2(tsr_sub(d, tsr_nearest_lattice_vector(box_of(model), d)));
        if (r2 < 0.85f * 0.85f || r2 > 1.2f * 1.2f) top->excluded[count++] = i ^ 1;
        top->exclusion_start[i + 1] = count;
    }
}

/* A thousand charges sample the mean to a few percent. */
static void test_random_charges_have_the_estimated_errors(tsr_test *t)
{
    const struct {
        double cutoff, spacing, rtol;
        int order;
    } cases[] = {{1.0, 0.12, 1e-5, 4}, {0.9, 0.15, 1e-4, 4}, {1.1, 0.12, 1e-5, 5},
                 {0.9, 0.10, 1e-6, 4}, {1.0, 0.10, 1e-5, 6}, {1.0, 0.12, 1e-5, 3}};
    const tsr_vec3 skewed[3] = {{2.6f, 0, 0}, {-1.2f, 2.9f, 0}, {0.9f, 1.3f, 3.4f}};
    tsr_model *input = tsr_test_scatter(t, 1000, skewed, 0.1);
    keep_only_charges(input);
    exclude_far_pairs(t, input);
    const tsr_reference want = converged(t, input);
    for (int n = 0; n < case_count(t, sizeof cases / sizeof *cases); n++) {
        tsr_test_set_cutoff(input, cases[n].cutoff);
        tsr_test_set_mesh(input, cases[n].spacing, cases[n].order);
        input->settings.potential.ewald_rtol = cases[n].rtol;
        const tsr_model model = tuned(t, input);
        const double theirs = measure(t, *input, &want).force,
                     ours = measure(t, model, &want).force;
        TSR_EXPECT(t, ours < theirs);
        TSR_EXPECT_NEAR(t, theirs / estimate(input).force[TSR_RANDOM_CHARGES], 1, 0.12);
        TSR_EXPECT_NEAR(t, ours / estimate(&model).force[TSR_RANDOM_CHARGES], 1, 0.12);
    }
}

/* Snapshots of liquid water: the lattice melts first, under a reaction field, which is quick. */
static tsr_test_trace liquid_snapshots(tsr_test *t, const tsr_model *water, int count)
{
    const int melting = 300, interval = 50;
    tsr_model model = *water;
    tsr_test_set_cutoff(&model, 0.7);
    model.settings.potential.coulomb = TSR_COULOMB_REACTION_FIELD;
    model.settings.output.x_interval = interval;
    model.settings.thermostat.kind = TSR_V_RESCALE;
    model.settings.thermostat.interval = 5;
    model.settings.thermostat.baths[0].temperature = 300;
    model.settings.thermostat.baths[0].tau = 0.05;
    const tsr_device_request under_test = t->device;
    t->device = (tsr_device_request){.backend = TSR_BACKEND_CPU, .threads = 1};
    tsr_test_trace trace = tsr_test_run(t, &model, melting + (count - 1) * interval);
    t->device = under_test;
    trace.frames += melting / interval;
    trace.count = trace.last ? count : 0;
    return trace;
}

static void add_errors(errors *mean, errors one, int count)
{
    *mean = (errors){mean->force + one.force / count, mean->energy + one.energy / count,
                     mean->pressure + one.pressure / count};
}

/* The input's mesh biases the pressure by about 4 bar, and the energy by 7e-4 kJ/mol an atom: well
 * above the scatter of a mean over four snapshots. */
static void test_water_is_more_accurate(tsr_test *t)
{
    for (int n = 0; n < case_count(t, TSR_SHAPE_COUNT); n++) {
        const tsr_test_shape shape = (n + TSR_DODECAHEDRON) % TSR_SHAPE_COUNT;
        tsr_model *input = tsr_test_water(t, shape, shape == TSR_CUBE ? 2.4 : 2.7);
        const tsr_test_trace trace = liquid_snapshots(t, input, 4);
        keep_only_charges(input);
        tsr_test_set_cutoff(input, 0.9);
        tsr_test_set_mesh(input, 0.115, 4);
        tsr_model model = tuned(t, input);
        errors theirs = {0}, ours = {0};
        for (int s = 0; s < trace.count; s++) {
            model.start.x = input->start.x = trace.frames[s].state.x;
            const tsr_reference want = converged(t, input);
            add_errors(&theirs, measure(t, *input, &want), trace.count);
            add_errors(&ours, measure(t, model, &want), trace.count);
        }
        TSR_EXPECT(t, ours.force < 0.95 * theirs.force);
        TSR_EXPECT_NEAR(t, ours.energy, 0, 0.5 * fabs(theirs.energy));
        TSR_EXPECT_NEAR(t, ours.pressure, 0, 0.5 * fabs(theirs.pressure));
        TSR_EXPECT_NEAR(t, theirs.force / estimate(input).force[TSR_WATER], 1, 0.2);
        TSR_EXPECT_NEAR(t, ours.force / estimate(&model).force[TSR_WATER], 1, 0.2);
    }
}

/* In state B, a water loses its charges and, every other time, two far oxygens become ions. */
static void perturb_charges(tsr_model *model, int trial)
{
    const int waters = model->topology.atom_count / 3, first = 3 * (trial * 37 % waters);
    float *charge = model->topology.charge_b;
    memcpy(charge, model->topology.charge, sizeof(float) * model->topology.atom_count);
    charge[first] = charge[first + 1] = charge[first + 2] = 0;
    if (trial % 2 == 0) return;
    charge[(first + waters / 3 * 3) % (3 * waters)] += 1;
    charge[(first + waters / 3 * 6) % (3 * waters)] -= 1;
}

/* Sums of squares. */
typedef struct perturbed_errors {
    double force, perturbed_force, slope[2];
} perturbed_errors;

static double coulomb_slope(const tsr_model *model, const tsr_snapshot *got)
{
    return tsr_reported_slope(&model->settings.alchemy, &got->energies.alchemy, TSR_LAMBDA_COULOMB);
}

static void add_perturbed_errors(tsr_test *t, tsr_model model, const tsr_snapshot *want, int trial,
                                 perturbed_errors *sums)
{
    const tsr_snapshot *got = tsr_test_forces_at(t, &model, 0);
    if (!got || !want) return;
    for (int i = 0; i < model.topology.atom_count; i++) {
        const double square = tsr_norm2(tsr_sub(got->f[i], want->f[i]));
        sums->force += square;
        if (model.topology.charge_b[i] != model.topology.charge[i]) sums->perturbed_force += square;
    }
    sums->slope[trial % 2] += pow(coulomb_slope(&model, got) - coulomb_slope(&model, want), 2);
}

/* The yardstick is the engine's own PME, at far tighter settings. */
static void test_perturbed_charges_are_as_accurate(tsr_test *t)
{
    if (t->device.backend != TSR_BACKEND_SIMD) return;
    tsr_model *input = tsr_test_water(t, TSR_CUBE, 2.4);
    const tsr_test_trace trace = liquid_snapshots(t, input, 4);
    keep_only_charges(input);
    tsr_test_add_state_b(t, input, 1);
    tsr_model fine = *input;
    tsr_test_set_cutoff(&fine, 1.1);
    tsr_test_set_mesh(&fine, 0.08, 8);
    fine.settings.potential.ewald_rtol = 1e-7;
    tsr_test_set_cutoff(input, 1.0);
    tsr_test_set_mesh(input, 0.12, 4);
    perturb_charges(input, 1);
    tsr_model tuned[2] = {*input, *input}; /* for a CPU, and for a GPU */
    for (int n = 0; n < 2; n++) {
        tsr_tune_ewald(&tuned[n], n, &(tsr_notes){0});
        TSR_EXPECT(t, tsr_is_prolate(&tuned[n].settings.potential));
    }

    perturbed_errors theirs = {0}, of_tuned[2] = {{0}};
    for (int trial = 0; trial < 20 * trace.count; trial++) {
        tsr_vec3 *x = trace.frames[trial / 20].state.x;
        fine.start.x = tuned[0].start.x = tuned[1].start.x = input->start.x = x;
        perturb_charges(input, trial);
        const tsr_snapshot *want = tsr_test_forces_at(t, &fine, 0);
        add_perturbed_errors(t, *input, want, trial, &theirs);
        for (int n = 0; n < 2; n++) add_perturbed_errors(t, tuned[n], want, trial, &of_tuned[n]);
    }
    for (const perturbed_errors *ours = of_tuned; ours < of_tuned + 2; ours++) {
        TSR_EXPECT(t, sqrt(ours->force / theirs.force) < 0.9);
        TSR_EXPECT(t, sqrt(ours->perturbed_force / theirs.perturbed_force) < 0.9);
        /* Forty samples give each ratio to about 15%. That of a water is near 0.8, of ions 0.5. */
        TSR_EXPECT(t, sqrt(ours->slope[0] / theirs.slope[0]) < 1.2);
        TSR_EXPECT(t, sqrt(ours->slope[1] / theirs.slope[1]) < 0.9);
    }
}

/* Moves the forces on the sites of tsr_test_water_with_sites to their parents. */
static void spread_site_forces(const tsr_model *model, tsr_test_site_water shape,
                               tsr_reference *want)
{
    const tsr_sites *sites = &model->topology.sites;
    for (int s = 0; s < sites->count; s++) {
        const int oxygen = sites->parents[sites->start[s]];
        const tsr_vec3 *x = model->start.x + oxygen;
        const tsr_site_frame frame = {TSR_SITE_OUT_OF_PLANE,
                                      shape.a,
                                      shape.a,
                                      shape.c == 0 ? 0 : sites->weights[sites->start[s]],
                                      {.p = tsr_separation(box_of(model), x[0], x[1]),
                                       .q = tsr_separation(box_of(model), x[0], x[2])}};
        double *own = want->f[sites->atom[s]];
        const tsr_vec3 f = {(float)own[0], (float)own[1], (float)own[2]};
        const tsr_site_arms on = tsr_site_shares(&frame, f);
        const tsr_vec3 parts[3] = {tsr_sub(f, tsr_add(on.p, on.q)), on.p, on.q};
        for (int p = 0; p < 3; p++) {
            want->f[oxygen + p][0] += parts[p].x;
            want->f[oxygen + p][1] += parts[p].y;
            want->f[oxygen + p][2] += parts[p].z;
        }
        own[0] = own[1] = own[2] = 0;
    }
}

/* Of the methods and the thermostats, none may come between the split and the forces. */
static void expect_same_error_with_each_method(tsr_test *t, tsr_model model,
                                               const tsr_reference *want)
{
    const double plain = measure(t, model, want).force;
    const tsr_method methods[] = {TSR_VELOCITY_VERLET, TSR_STOCHASTIC_DYNAMICS,
                                  TSR_BROWNIAN_DYNAMICS};
    for (int n = 0; n < 6; n++) {
        model.settings.method = n < 3 ? methods[n] : TSR_LEAP_FROG;
        model.settings.thermostat.kind = n < 3 ? TSR_NO_THERMOSTAT : TSR_V_RESCALE + n - 3;
        model.settings.thermostat.chain_length = model.settings.thermostat.kind == TSR_NOSE_HOOVER;
        TSR_EXPECT_NEAR(t, measure(t, model, want).force / plain, 1, 0.01);
    }
}

/* The estimates know only three-site water. The other back ends share the split with these. */
static void test_water_with_sites_is_more_accurate(tsr_test *t)
{
    if (case_count(t, 2) < 2) return;
    tsr_model *water = tsr_test_water(t, TSR_CUBE, 2.4);
    const tsr_test_trace trace = liquid_snapshots(t, water, 1);
    if (!trace.count) return;
    water->start.x = trace.frames[0].state.x;
    tsr_test_set_cutoff(water, 1.0);
    tsr_test_set_mesh(water, 0.12, 4);
    const tsr_test_site_water shapes[2] = {TSR_TEST_FOUR_SITES, TSR_TEST_FIVE_SITES};
    for (int n = 0; n < 2; n++) {
        tsr_model *input = tsr_test_water_with_sites(t, water, shapes[n]);
        keep_only_charges(input);
        tsr_reference want = converged(t, input);
        spread_site_forces(input, shapes[n], &want);
        const tsr_model model = tuned(t, input);
        const errors theirs = measure(t, *input, &want), ours = measure(t, model, &want);
        TSR_EXPECT(t, ours.force < 0.95 * theirs.force);
        if (n == 0) expect_same_error_with_each_method(t, model, &want);
    }
}

/* Frozen atoms are often a crystal, whose errors add up in phase, unlike any that the estimates
 * know. In rock salt all forces cancel, but for the field's. */
static void test_a_frozen_crystal_in_a_field_is_more_accurate(tsr_test *t)
{
    if (case_count(t, 2) < 2) return;
    enum { SIDE = 8, COUNT = SIDE * SIDE * SIDE };
    const float spacing = 0.282f;
    tsr_vec3 box[3];
    tsr_test_box(TSR_CUBE, SIDE * spacing, box);
    tsr_model *input = tsr_test_blank(t, COUNT, box);
    input->topology.frozen = memset(TSR_NEW(&t->pool, tsr_u8, COUNT), TSR_FROZEN, COUNT);
    input->settings.field[2].amplitude = 1;
    tsr_reference want = {.f = tsr_pool_alloc(&t->pool, COUNT, sizeof *want.f)};
    for (int n = 0; n < COUNT; n++) {
        const int i = n % SIDE, j = n / SIDE % SIDE, k = n / SIDE / SIDE;
        input->start.x[n] = tsr_scale(spacing, tsr_vec((float)i + 0.1f, (float)j, (float)k + 0.3f));
        input->topology.charge[n] = (i + j + k) % 2 ? 1.0f : -1.0f;
        want.f[n][2] = TSR_KJ_MOL_PER_E_VOLT * input->topology.charge[n];
    }
    keep_only_charges(input);
    tsr_test_set_cutoff(input, 0.9);
    tsr_test_set_mesh(input, 0.12, 4);
    TSR_EXPECT(t, measure(t, tuned(t, input), &want).force < measure(t, *input, &want).force);
}

/* Shears and stretches the start by `amount` of a fixed strain, which keeps the box triangular. */
static const double strain[3][3] = {{1, 0.4, -0.3}, {0, 0.6, 0.5}, {0, 0, 1.3}};

static tsr_vec3 strained(tsr_vec3 v, double amount)
{
    double out[3] = {v.x, v.y, v.z};
    for (int d = 0; d < 3; d++)
        out[d] += amount * (strain[d][0] * v.x + strain[d][1] * v.y + strain[d][2] * v.z);
    return tsr_vec((float)out[0], (float)out[1], (float)out[2]);
}

/* The mesh's energy, and its derivative by the amount of strain as the virial has it. */
static tsr_float2 mesh_energy(tsr_test *t, const tsr_model *start, double amount)
{
    tsr_model model = *start;
    model.start.x = TSR_NEW(&t->pool, tsr_vec3, model.topology.atom_count);
    for (int i = 0; i < model.topology.atom_count; i++)
        model.start.x[i] = strained(start->start.x[i], amount);
    for (int d = 0; d < 3; d++) model.start.box[d] = strained(start->start.box[d], amount);
    const tsr_snapshot *got = tsr_test_forces_at(t, &model, 0);
    if (!got) return tsr_make_float2(NAN, NAN);

    /* The derivative is by strain / (1 + amount strain), whose columns a few rounds find. */
    double slope = 0;
    for (int column = 0; column < 3; column++) {
        const tsr_vec3 unit = tsr_vec(column == 0, column == 1, column == 2);
        tsr_vec3 v = unit;
        for (int round = 0; round < 6; round++) v = tsr_add(v, tsr_sub(unit, strained(v, amount)));
        const tsr_vec3 rate = tsr_sub(strained(v, 1), v);
        const double *virial = got->energies.virial[column];
        slope += 2 * (virial[0] * rate.x + virial[1] * rate.y + virial[2] * rate.z);
    }
    return tsr_make_float2((float)got->energies.terms[TSR_TERM_COULOMB_MESH], (float)slope);
}

/* With no pair inside the cut-off, the virial is the mesh's alone. Over 4% of strain, a tenth of
 * the modes cross the band's edge. */
static void test_virial_is_the_slope_of_the_energy(tsr_test *t)
{
    const tsr_vec3 skewed[3] = {{2.6f, 0, 0}, {-1.2f, 2.9f, 0}, {0.9f, 1.3f, 3.4f}};
    tsr_model *model = tsr_test_scatter(t, 8, skewed, 1.05);
    keep_only_charges(model);
    tsr_test_set_cutoff(model, 1.0);
    tsr_test_set_mesh(model, 0.12, 4);
    *model = tuned(t, model);

    const double step = 0.02;
    const tsr_float2 low = mesh_energy(t, model, 0), middle = mesh_energy(t, model, step);
    const tsr_float2 high = mesh_energy(t, model, 2 * step);
    const double work = step / 3 * (low.y + 4 * middle.y + high.y); /* Simpson */
    TSR_EXPECT_NEAR(t, high.x - low.x, work, 1e-6 * fabsf(low.x));  /* single precision */
    TSR_EXPECT(t, fabs(work) > 1e-4 * fabsf(low.x));
}

TSR_TESTS(TSR_TEST(test_random_charges_have_the_estimated_errors),
          TSR_TEST(test_water_is_more_accurate), TSR_TEST(test_water_with_sites_is_more_accurate),
          TSR_TEST(test_perturbed_charges_are_as_accurate),
          TSR_TEST(test_a_frozen_crystal_in_a_field_is_more_accurate),
          TSR_TEST(test_virial_is_the_slope_of_the_energy))
