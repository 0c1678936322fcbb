/* Values that a file can hold, but that no run can have, or not a run of this system. */
#include "io/cpt.h"
#include "model/check.h"
#include "model/identity.h"
#include "support/command.h"
#include "support/end_states.h"
#include "support/short_run.h"

static tsr_test_file saved(tsr_test *t, const tsr_model *model, const tsr_checkpoint *checkpoint)
{
    tsr_file file;
    TSR_EXPECT_OK(t, tsr_file_create(&file, tsr_test_path(t, "a.cpt"), &t->err));
    tsr_cpt_write(&file, model, checkpoint);
    TSR_EXPECT_OK(t, tsr_file_close(&file, &t->err));
    return tsr_test_load(t, "a.cpt");
}

/* Without our name, our seal and our member of the tree. */
static tsr_test_file as_from_gromacs(tsr_test_file file)
{
    for (char *name = NULL; (name = memmem(file.bytes, file.size, "tessera", 7));) name[0] = 'x';
    return file;
}

static tsr_status load(tsr_test *t, const tsr_model *model, tsr_test_file file)
{
    tsr_checkpoint read;
    tsr_test_save(t, "b.cpt", file.bytes, file.size);
    return tsr_cpt_read(tsr_test_path(t, "b.cpt"), model, &(tsr_notes){0}, &t->pool, &read,
                        &t->err);
}

static tsr_checkpoint checkpoint_at_start(tsr_test *t, const tsr_model *model)
{
    tsr_checkpoint c = {.part = 1, .state = model->start};
    c.state.baths = TSR_NEW(&t->pool, tsr_bath_state, 1);
    c.state.has_kinetic = true;
    memcpy(c.box_shape, model->settings.barostat.box_shape, sizeof c.box_shape);
    return c;
}

static void test_our_checkpoint_knows_its_system(tsr_test *t)
{
    tsr_model *model = water(t, TSR_NO_BAROSTAT);
    run(t, MDRUN "-deffnm md -nsteps 2");
    tsr_topology *top = &model->topology;
    for (int change = 0; change < 3; change++) {
        tsr_model *other = tsr_test_water(t, TSR_DODECAHEDRON, 2);
        TSR_EXPECT(t, tsr_system_identity(&other->topology) == tsr_system_identity(top));
        if (change == 0) other->topology.mass[1] *= 2;
        if (change == 1) other->topology.charge[top->atom_count - 1] += 1e-3f;
        if (change == 2) other->topology.labels[7].name = "D";
        other->settings = model->settings;
        tsr_test_write_tpr(t, "other.tpr", other, (tsr_tpr_style){0});
        expect_refusal(t, MDRUN "-deffnm md -s other.tpr -cpi", "md.cpt is of another system");
    }
    model->settings.step_count++;
    tsr_test_write_tpr(t, "md.tpr", model, (tsr_tpr_style){.version = 119, .is_double = true});
    run(t, MDRUN "-deffnm md -nsteps 2 -cpi");
}

/* Checkpoints that exist hold this number. */
static void test_the_identity_never_changes(tsr_test *t)
{
    tsr_vec3 box[3];
    tsr_test_box(TSR_CUBE, 3, box);
    tsr_model *model = tsr_test_blank(t, 2, box);
    model->topology.charge[0] = -0.5f, model->topology.charge[1] = -0.0f;
    TSR_EXPECT(t, (uint64_t)tsr_system_identity(&model->topology) == 0x49bde52746fa0a0dU);
}

static void test_a_checkpoint_of_gromacs_must_fit_the_molecules(tsr_test *t)
{
    tsr_model *model = tsr_test_solution(t, TSR_OCTAHEDRON, 2);
    tsr_topology *top = &model->topology;
    tsr_vec3 *x = model->start.x;
    x[1] = tsr_add(x[1], model->start.box[2]); /* molecules need not be whole */
    const tsr_checkpoint checkpoint = checkpoint_at_start(t, model);
    const tsr_test_file file = as_from_gromacs(saved(t, model, &checkpoint));
    TSR_EXPECT_OK(t, load(t, model, file));

    const tsr_interaction types[] = {TSR_SETTLES, TSR_CONSTRAINTS, TSR_BONDS};
    const double factors[] = {1.045, 1.5, 5}; /* the first is from TIP3P to SPC */
    for (int i = 0; i < 3; i++) {
        double *length = top->parameters[top->lists[types[i]].parameters[0]].value;
        *length *= factors[i];
        TSR_EXPECT_FAILURE(t, load(t, model, file), "b.cpt is damaged or of another system");
        TSR_EXPECT(t, strstr(t->err.message, tsr_interaction_name(types[i])));
        *length /= factors[i];
    }
    tsr_test_add_state_b(t, model, 1);
    top->parameters[top->lists[TSR_CONSTRAINTS].parameters[0]].value[0] *= 2;
    TSR_EXPECT_OK(t, tsr_check_molecules(model, &model->start, &t->err));
}

static void test_absurd_values_in_a_checkpoint_are_named(tsr_test *t)
{
    static const char *const phrases[] = {"the step is",  "a kinetic energy is -1",
                                          "vXi is 1e+30", "the last pressure",
                                          "shape",        "is damaged"};
    tsr_model *model = tsr_test_water(t, TSR_DODECAHEDRON, 1);
    model->settings.thermostat.kind = TSR_NOSE_HOOVER;
    model->settings.thermostat.chain_length = 1;
    model->settings.barostat.kind = TSR_PARRINELLO_RAHMAN;
    for (int n = 0; n < 6; n++) {
        tsr_checkpoint c = checkpoint_at_start(t, model);
        if (n == 0) c.state.step = INT64_MAX;
        if (n == 1) c.state.baths->kinetic[1][1] = -1;
        if (n == 2) c.state.baths->chain_velocity[0] = 1e30;
        if (n == 3) c.state.previous_pressure[2][1] = 1e30f;
        if (n == 4) c.box_shape[2][2] *= 2;
        if (n == 5) {
            c.sums = tsr_energy_sums_new(1, &t->pool);
            c.sums.total_steps = 1, c.sums.total_sum[0] = NAN;
        }
        TSR_EXPECT_FAILURE(t, load(t, model, as_from_gromacs(saved(t, model, &c))), phrases[n]);
    }
}

/* The samples of dH/dl that are due follow from this count. */
static void test_a_damaged_count_of_steps_is_not_used(tsr_test *t)
{
    tsr_model *model = tsr_test_water(t, TSR_CUBE, 1);
    tsr_test_add_state_b(t, model, 1);
    model->settings.alchemy.output = (tsr_alchemy_output){.interval = 1, .slopes = true};
    tsr_checkpoint c = checkpoint_at_start(t, model);
    c.sums = tsr_energy_sums_new(1, &t->pool);
    c.sums.total_steps = 1, c.sums.recent_steps = INT64_MIN;
    TSR_EXPECT_FAILURE(t, load(t, model, saved(t, model, &c)), "is damaged");
}

static void test_a_model_cannot_ask_for_the_square_of_its_size(tsr_test *t)
{
    enum { ATOMS = 400000 }; /* as dense as water */
    tsr_vec3 box[3];
    tsr_test_box(TSR_CUBE, 16, box);
    tsr_model *model = tsr_test_scatter(t, ATOMS, box, 0);
    tsr_test_set_cutoff(model, 3);
    TSR_EXPECT_OK(t, tsr_model_check(model, &t->err));
    tsr_test_set_cutoff(model, 7.9);
    TSR_EXPECT_FAILURE(t, tsr_model_check(model, &t->err), "pairs of atoms lie within 7.9 nm");
    tsr_test_set_cutoff(model, 1);
    memset(model->start.x + ATOMS / 2, 0, ATOMS / 8 * sizeof(tsr_vec3));
    TSR_EXPECT_FAILURE(t, tsr_model_check(model, &t->err), "lie on top of each other");
}

static void test_absurd_values_in_a_model_are_named(tsr_test *t)
{
    tsr_model *model = tsr_test_water(t, TSR_CUBE, 3);
    tsr_test_set_mesh(model, 0.01, 4);
    TSR_EXPECT_OK(t, tsr_model_check(model, &t->err));
    model->settings.mesh.size[1] = 1024;
    TSR_EXPECT_FAILURE(t, tsr_model_check(model, &t->err), "fourier-ny is 1024");
    model->start.v[4].y = 1e6f;
    TSR_EXPECT_FAILURE(t, tsr_model_check(model, &t->err), "atom 5 has the velocity");
    model->settings.thermostat.baths[0].degrees_of_freedom = 1e-38;
    TSR_EXPECT_FAILURE(t, tsr_model_check(model, &t->err), "degrees of freedom");
}

TSR_TESTS(TSR_TEST(test_our_checkpoint_knows_its_system), TSR_TEST(test_the_identity_never_changes),
          TSR_TEST(test_a_checkpoint_of_gromacs_must_fit_the_molecules),
          TSR_TEST(test_absurd_values_in_a_checkpoint_are_named),
          TSR_TEST(test_a_damaged_count_of_steps_is_not_used),
          TSR_TEST(test_a_model_cannot_ask_for_the_square_of_its_size),
          TSR_TEST(test_absurd_values_in_a_model_are_named))
