/* The mesh of LJ-PME and the dipole corrections, against sums in real space and double precision.
 */
#include "mesh/lj_weights.h"
#include "mesh/mesh.h"
#include "physics/constants.h"
#include "physics/lj_ewald.h"
#include "support/test.h"

enum { ATOMS = 24, SLOTS = 56, TYPES = 12, CHAIN = 8 /* atoms of a molecule */ };

static const int row_of[6] = {0, 1, 2, 0, 0, 1}, column_of[6] = {0, 1, 2, 1, 2, 2};

/* Molecules are whole here. */
typedef struct shape {
    double box[3][3], x[ATOMS][3];
} shape;

typedef struct result {
    double coulomb, lj, virial[6], dipole[3], force[ATOMS][3];
    int alarm;
} result;

/* Chains that are longer than half the box, in a slab that is clear of the faces along z. */
static shape random_shape(tsr_test *t)
{
    shape s = {.box = {{2.25, 0, 0}, {0.75, 2.125, 0}, {-1, 0.875, 2.5}}};
    for (int i = 0; i < ATOMS; i++) {
        const bool first = i % CHAIN == 0;
        s.x[i][0] = first ? tsr_test_uniform(t, 0, 2) : s.x[i - 1][0] + 0.25;
        s.x[i][1] = first ? tsr_test_uniform(t, 0, 2) : s.x[i - 1][1] + tsr_test_uniform(t, 0, 0.3);
        s.x[i][2] = tsr_test_uniform(t, 0.9, 1.6);
    }
    return s;
}

/* Neutral chains. Type 0 has no Lennard-Jones. */
static tsr_model random_model(tsr_test *t)
{
    tsr_model model = {.settings = {.potential = {.coulomb = TSR_COULOMB_EWALD,
                                                  .coulomb_cutoff = 1,
                                                  .epsilon_r = 2,
                                                  .ewald_rtol = 1e-5,
                                                  .lj_cutoff = 1,
                                                  .lj_ewald_rtol = 1e-3},
                                    .mesh = {.size = {40, 40, 48}, .order = 6}}};
    tsr_topology *top = &model.topology;
    *top = (tsr_topology){.atom_count = ATOMS,
                          .charge = TSR_NEW(&t->pool, float, ATOMS),
                          .lj_type = TSR_NEW(&t->pool, int, ATOMS),
                          .lj_type_count = TYPES,
                          .lj_table = TSR_NEW(&t->pool, tsr_lj_pair, TYPES * TYPES)};
    for (int type = 1; type < TYPES; type++) {
        const double sigma6 = pow(tsr_test_uniform(t, 0.05, 0.5), 6);
        const double c6 = 4 * tsr_test_uniform(t, 10, 100) * sigma6;
        top->lj_table[type * TYPES + type] = (tsr_lj_pair){c6, c6 * sigma6};
    }
    tsr_interaction_list *bonds = &top->lists[TSR_CONNECTIONS];
    int *ends = bonds->atoms = TSR_NEW(&t->pool, int, 2 * ATOMS);
    for (int i = 0; i < ATOMS; i++) {
        top->lj_type[i] = i % TYPES;
        if (i % CHAIN == 0) continue;
        top->charge[i] = (float)tsr_test_uniform(t, -0.5, 0.7);
        top->charge[i - i % CHAIN] -= top->charge[i];
        *ends++ = i - 1;
        *ends++ = i;
        bonds->count++;
    }
    return model;
}

static tsr_vec3 as_floats(const double v[3])
{
    return tsr_vec((float)v[0], (float)v[1], (float)v[2]);
}

/* Atoms go in reverse, between padding, and each to an image of its own. */
static void upload(tsr_test *t, tsr_device *device, const tsr_atoms *atoms, const float *charge,
                   const shape *s)
{
    const tsr_box box =
        tsr_make_box(as_floats(s->box[0]), as_floats(s->box[1]), as_floats(s->box[2]));
    tsr_float4 xq[SLOTS];
    int atom_of_slot[SLOTS], slot_of_atom[ATOMS];
    for (int slot = 0; slot < SLOTS; slot++) {
        xq[slot] = tsr_make_float4(1e5f, 1e5f, 1e5f, 0);
        atom_of_slot[slot] = -1;
    }
    for (int i = 0; i < ATOMS; i++) {
        float n[3];
        for (int d = 0; d < 3; d++) n[d] = (float)floor(tsr_test_uniform(t, -1, 1));
        const int slot = slot_of_atom[i] = 2 * (ATOMS - i);
        atom_of_slot[slot] = i;
        xq[slot] = tsr_xyzw(tsr_add(as_floats(s->x[i]), tsr_lattice_vector(box, n[0], n[1], n[2])),
                            charge[i]);
    }
    tsr_upload(device, atoms->xq, xq, sizeof xq);
    tsr_upload(device, atoms->atom_of_slot, atom_of_slot, sizeof atom_of_slot);
    tsr_upload(device, atoms->slot_of_atom, slot_of_atom, sizeof slot_of_atom);
    tsr_upload(device, atoms->box, &box, sizeof box);
}

static result download(tsr_test *t, tsr_device *device, const tsr_atoms *atoms)
{
    const int workers = tsr_device_describe(device)->workers, stride = atoms->sum_stride;
    tsr_i64 *sums = TSR_NEW(&t->pool, tsr_i64, workers * stride);
    int forces[3][SLOTS];
    tsr_alarm alarm;
    tsr_download(device, sums, atoms->sums, (size_t)workers * (size_t)stride * sizeof *sums);
    tsr_download(device, forces, atoms->forces.narrow, sizeof forces);
    tsr_download(device, &alarm, atoms->forces.alarm, sizeof alarm);

    result r = {.coulomb = tsr_take_sum(sums, stride, workers, TSR_TERM_COULOMB_MESH),
                .lj = tsr_take_sum(sums, stride, workers, TSR_TERM_LJ_MESH),
                .alarm = alarm.raised};
    for (int e = 0; e < 6; e++)
        r.virial[e] = tsr_take_sum(sums, stride, workers, TSR_SUM_VIRIAL + e);
    for (int d = 0; d < 3; d++) {
        r.dipole[d] = tsr_take_sum(sums, stride, workers, TSR_SUM_DIPOLE + d);
        for (int i = 0; i < ATOMS; i++)
            r.force[i][d] = forces[d][2 * ATOMS - 2 * i] / (double)TSR_FORCE_SCALE;
    }
    return r;
}

/* A step with forces alone goes first, which must leave nothing else behind. */
static tsr_status try_mesh(tsr_test *t, const tsr_model *model, const shape *s, result *out)
{
    const tsr_notes silent = {0};
    tsr_device *device = NULL;
    tsr_mesh *mesh = NULL;
    TSR_TRY(tsr_device_open(&t->device, &silent, &device, &t->err));
    const tsr_atoms atoms = tsr_atoms_create(device, ATOMS, SLOTS, TSR_SUM_FORCE_COUNT);
    tsr_status status = tsr_mesh_create(device, model, &atoms, &silent, &mesh, &t->err);
    for (int step = 0; step < 2 && status == TSR_OK; step++) {
        upload(t, device, &atoms, model->topology.charge, s);
        tsr_device_zero(device, TSR_STREAM_MAIN, atoms.forces.narrow, sizeof(int[3][SLOTS]));
        tsr_mesh_spread(mesh, TSR_STREAM_MAIN);
        tsr_mesh_solve(mesh, TSR_STREAM_MAIN, step == 0 ? TSR_FORCES_ONLY : TSR_WITH_ENERGY);
        tsr_mesh_gather(mesh, TSR_STREAM_MAIN);
        status = tsr_device_finish(device, &t->err);
    }
    if (status == TSR_OK) *out = download(t, device, &atoms);
    tsr_mesh_destroy(mesh);
    tsr_device_close(device);
    return status;
}

static result run_mesh(tsr_test *t, const tsr_model *model, const shape *s)
{
    result r = {0};
    TSR_EXPECT_OK(t, try_mesh(t, model, s, &r));
    return r;
}

static result difference(result a, const result *b)
{
    a.coulomb -= b->coulomb;
    a.lj -= b->lj;
    for (int e = 0; e < 6; e++) a.virial[e] -= b->virial[e];
    for (int i = 0; i < ATOMS; i++)
        for (int d = 0; d < 3; d++) a.force[i][d] -= b->force[i][d];
    return a;
}

static void expect_agreement(tsr_test *t, const result *got, const result *want, double energy,
                             double force)
{
    TSR_EXPECT(t, got->alarm == 0);
    TSR_EXPECT_NEAR(t, got->coulomb, want->coulomb, energy);
    TSR_EXPECT_NEAR(t, got->lj, want->lj, energy);
    for (int e = 0; e < 6; e++) TSR_EXPECT_NEAR(t, got->virial[e], want->virial[e], energy);
    for (int i = 0; i < ATOMS; i++)
        for (int d = 0; d < 3; d++) TSR_EXPECT_NEAR(t, got->force[i][d], want->force[i][d], force);
}

static double volume_of(const shape *s)
{
    return s->box[0][0] * s->box[1][1] * s->box[2][2];
}

/* LJ-PME. */

static double combined_c6(const tsr_topology *top, tsr_lj_mesh rule, int i, int j)
{
    const tsr_lj_pair a = top->lj_table[(size_t)top->lj_type[i] * (TYPES + 1)];
    const tsr_lj_pair b = top->lj_table[(size_t)top->lj_type[j] * (TYPES + 1)];
    if (rule == TSR_LJ_MESH_GEOMETRIC || a.c6 * b.c6 == 0) return sqrt(a.c6 * b.c6);
    const double sigma = (pow(a.c12 / a.c6, 1.0 / 6) + pow(b.c12 / b.c6, 1.0 / 6)) / 2;
    return a.c6 * b.c6 / sqrt(a.c12 * b.c12) * pow(sigma, 6);
}

/* Half of -c6 g(beta r) / r^6, as seen from atom i. */
static void add_half_pair(result *sum, int i, const double r[3], double c6, double beta)
{
    const double r2 = r[0] * r[0] + r[1] * r[1] + r[2] * r[2], x2 = beta * beta * r2;
    const double damped = c6 * exp(-x2) / (r2 * r2 * r2), series = 1 + x2 + x2 * x2 / 2;
    const double f_over_r = -damped * (6 * series + x2 * x2 * x2) / r2;
    sum->lj -= damped * series / 2;
    for (int d = 0; d < 3; d++) sum->force[i][d] += f_over_r * r[d];
    for (int e = 0; e < 6; e++) sum->virial[e] -= f_over_r * r[row_of[e]] * r[column_of[e]] / 4;
}

/* The real-space part, with the term that cancels an atom's meeting itself on the mesh. At
 * beta = 0 that is the whole lattice sum, with a continuum beyond `reach`. */
static result sum_lattice(const tsr_model *model, const shape *s, double beta, double reach)
{
    enum { IMAGES = 11, SIDE = 2 * IMAGES + 1 };
    result sum = {0};
    for (int pair = 0; pair < ATOMS * ATOMS; pair++) {
        const int i = pair / ATOMS, j = pair % ATOMS;
        const double c6 = combined_c6(&model->topology, model->settings.potential.lj_mesh, i, j);
        for (int image = 0; image < SIDE * SIDE * SIDE; image++) {
            const int n[3] = {image % SIDE - IMAGES, image / SIDE % SIDE - IMAGES,
                              image / (SIDE * SIDE) - IMAGES};
            double r[3], r2 = 0;
            for (int d = 0; d < 3; d++) {
                r[d] = s->x[i][d] - s->x[j][d] + n[0] * s->box[0][d] + n[1] * s->box[1][d] +
                       n[2] * s->box[2][d];
                r2 += r[d] * r[d];
            }
            if (r2 == 0)
                sum.lj += c6 * pow(beta, 6) / 12;
            else if (r2 < reach * reach)
                add_half_pair(&sum, i, r, c6, beta);
        }
        const double tail = beta == 0 ? -2 * TSR_PI * c6 / (3 * pow(reach, 3) * volume_of(s)) : 0;
        sum.lj += tail;
        for (int d = 0; d < 3; d++) sum.virial[d] -= tail;
    }
    return sum;
}

/* The splines are good to 2e-5 on this mesh. Forces of up to 100 are rounded once in each pass. */
static void test_lj_mesh_completes_the_lattice_sum_at_any_split(tsr_test *t)
{
    const shape s = random_shape(t);
    tsr_model model = random_model(t);
    tsr_potential *potential = &model.settings.potential;
    potential->coulomb = TSR_COULOMB_REACTION_FIELD;
    for (tsr_lj_mesh rule = TSR_LJ_MESH_GEOMETRIC; rule <= TSR_LJ_MESH_LORENTZ_BERTHELOT; rule++) {
        potential->lj_mesh = rule;
        const result total = sum_lattice(&model, &s, 0, 15);
        for (int loose = 0; loose < 2; loose++) {
            potential->lj_ewald_rtol = loose ? 3e-2 : 1e-3;
            const result near = sum_lattice(&model, &s, tsr_lj_ewald_beta(potential), 3);
            const result want = difference(total, &near), got = run_mesh(t, &model, &s);
            expect_agreement(t, &got, &want, -2e-5 * want.lj, -2e-5 * want.lj);
        }
    }
}

static void test_lj_and_coulomb_meshes_add_up(tsr_test *t)
{
    const shape s = random_shape(t);
    tsr_model model = random_model(t);
    const uint64_t same_images = t->random;
    const result coulomb = run_mesh(t, &model, &s);
    model.settings.potential.lj_mesh = TSR_LJ_MESH_LORENTZ_BERTHELOT;
    t->random = same_images;
    const result rest = difference(run_mesh(t, &model, &s), &coulomb);
    model.settings.potential.coulomb = TSR_COULOMB_CUTOFF;
    t->random = same_images;
    const result lj = run_mesh(t, &model, &s);
    TSR_EXPECT(t, coulomb.coulomb > 0 && lj.lj < 0);
    expect_agreement(t, &rest, &lj, 0, 0); /* sums of integers */
}

static void test_weights_give_each_c6_in_the_fewest_passes(tsr_test *t)
{
    for (int trial = 0; trial < 100; trial++) {
        const tsr_lj_mesh rule = trial % 5 ? TSR_LJ_MESH_LORENTZ_BERTHELOT : TSR_LJ_MESH_GEOMETRIC;
        const tsr_topology top = random_model(t).topology;
        const int radii = trial % TYPES;
        for (int i = 0; i < ATOMS; i++) top.lj_type[i] = i % (radii + 1);
        tsr_lj_weights w;
        if (!TSR_EXPECT_OK(t, tsr_find_lj_weights(&top, rule, &t->pool, &w, &t->err))) return;
        TSR_EXPECT(t, w.count <= tsr_imin(radii, rule == TSR_LJ_MESH_GEOMETRIC ? 1 : 7));
        for (int pair = 0; pair < ATOMS * ATOMS; pair++) {
            const int i = pair / ATOMS, j = pair % ATOMS;
            double sum = 0, size = 0;
            for (int n = 0; n < w.count; n++) {
                sum += w.sign[n] * (double)w.of_atom[n][i] * w.of_atom[n][j];
                size += fabs((double)w.of_atom[n][i] * w.of_atom[n][j]);
            }
            const double want = combined_c6(&top, rule, i, j);
            TSR_EXPECT_NEAR(t, sum, want, 1e-6 * want + 1.2e-7 * size); /* and floats' rounding */
        }
    }
}

/* The dipole corrections. */

static double moment(const tsr_model *model, const shape *s, int axis, int power)
{
    double sum = 0;
    for (int i = 0; i < ATOMS; i++) sum += model->topology.charge[i] * pow(s->x[i][axis], power);
    return sum;
}

static double dipole_energy(const tsr_model *model, const shape *s)
{
    const double factor = 2 * TSR_PI * 138.935457644382 / volume_of(s);
    const double medium = model->settings.potential.epsilon_r;
    const double mz = moment(model, s, 2, 1), q = moment(model, s, 2, 0);
    if (model->settings.mesh.slab)
        return factor / medium *
               (mz * mz - q * moment(model, s, 2, 2) - pow(q * s->box[2][2], 2) / 12);
    return factor / (2 * model->settings.mesh.epsilon_surface + medium) *
           (pow(moment(model, s, 0, 1), 2) + pow(moment(model, s, 1, 1), 2) + mz * mz);
}

static double energy_if_moved(const tsr_model *model, shape s, int atom, int axis, double by)
{
    s.x[atom][axis] += by;
    return dipole_energy(model, &s);
}

static double energy_if_strained(const tsr_model *model, shape s, int element, double by)
{
    for (int i = 0; i < ATOMS + 3; i++) {
        double *x = i < ATOMS ? s.x[i] : s.box[i - ATOMS];
        x[row_of[element]] += by * x[column_of[element]];
    }
    return dipole_energy(model, &s);
}

/* Returns what the correction adds to plain PME. Both round energies of some hundreds to 3e-6. */
static result expect_derivatives(tsr_test *t, const tsr_model *model, const shape *s)
{
    const double h = 1e-5;
    result want = {.coulomb = dipole_energy(model, s)};
    for (int e = 0; e < 6; e++)
        want.virial[e] =
            (energy_if_strained(model, *s, e, h) - energy_if_strained(model, *s, e, -h)) / (4 * h);
    for (int i = 0; i < ATOMS; i++)
        for (int d = 0; d < 3; d++)
            want.force[i][d] =
                (energy_if_moved(model, *s, i, d, -h) - energy_if_moved(model, *s, i, d, h)) /
                (2 * h);

    tsr_model plain = *model;
    plain.settings.mesh.slab = false;
    plain.settings.mesh.epsilon_surface = 0;
    const result base = run_mesh(t, &plain, s), got = difference(run_mesh(t, model, s), &base);
    TSR_EXPECT(t, fabs(want.coulomb) > 0.5);
    expect_agreement(t, &got, &want, 2e-3, 5e-3);
    return got;
}

static void test_surface_term_is_that_of_whole_molecules(tsr_test *t)
{
    const shape s = random_shape(t);
    tsr_model model = random_model(t);
    model.settings.mesh.epsilon_surface = 1.5;
    const result got = expect_derivatives(t, &model, &s);
    for (int d = 0; d < 3; d++) TSR_EXPECT_NEAR(t, got.dipole[d], moment(&model, &s, d, 1), 1e-5);
}

static void test_slab_term_with_ions_and_with_a_net_charge(tsr_test *t)
{
    const shape s = random_shape(t);
    tsr_model model = random_model(t);
    model.settings.mesh.slab = true;
    model.topology.charge[3] += 2;
    for (int anions = 0; anions < 2; anions++) {
        model.topology.charge[CHAIN + 3] -= 1;
        const result got = expect_derivatives(t, &model, &s);
        TSR_EXPECT_NEAR(t, got.dipole[2], moment(&model, &s, 2, 1), 1e-5);
    }
}

static void test_only_neutral_molecules_may_cross_a_slabs_faces(tsr_test *t)
{
    shape s = random_shape(t);
    tsr_model model = random_model(t);
    model.settings.mesh.slab = true;
    const double drop = s.x[0][2] - 0.01;
    for (int i = 0; i < ATOMS; i++) s.x[i][2] -= drop;
    expect_derivatives(t, &model, &s);
    model.topology.charge[3] += 1;
    model.topology.charge[CHAIN] -= 1;
    TSR_EXPECT(t, run_mesh(t, &model, &s).alarm == TSR_ALARM_SLAB_FACE);
}

static void test_surface_term_refuses_ions(tsr_test *t)
{
    const shape s = random_shape(t);
    tsr_model model = random_model(t);
    result unused;
    model.settings.mesh.epsilon_surface = 1;
    model.topology.charge[CHAIN + 3] += 1;
    TSR_EXPECT_FAILURE(t, try_mesh(t, &model, &s, &unused), "atom 9 has a charge of 1 e");
}

TSR_TESTS(TSR_TEST(test_lj_mesh_completes_the_lattice_sum_at_any_split),
          TSR_TEST(test_lj_and_coulomb_meshes_add_up),
          TSR_TEST(test_weights_give_each_c6_in_the_fewest_passes),
          TSR_TEST(test_surface_term_is_that_of_whole_molecules),
          TSR_TEST(test_slab_term_with_ions_and_with_a_net_charge),
          TSR_TEST(test_only_neutral_molecules_may_cross_a_slabs_faces),
          TSR_TEST(test_surface_term_refuses_ions))
