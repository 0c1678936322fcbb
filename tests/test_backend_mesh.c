#include "mesh/mesh.h"
#include "support/mesh_sums.h"
#include "support/test.h"

enum { PADDING_INTERVAL = 11 }; /* every eleventh slot is padding */

static const tsr_potential potential = {
    .coulomb = TSR_COULOMB_EWALD, .coulomb_cutoff = 0.9, .epsilon_r = 1, .ewald_rtol = 1e-5};
static const tsr_vec3 brick[3] = {{2.1f, 0, 0}, {0, 2.4f, 0}, {0, 0, 1.9f}};
static const tsr_vec3 skewed[3] = {{2.3f, 0, 0}, {0.7f, 2.1f, 0}, {-1.1f, 0.9f, 2.0f}};

/* A mesh on a device, for one set of charges. */
typedef struct rig {
    tsr_device *device;
    tsr_atoms atoms;
    tsr_mesh *mesh;
    tsr_alarm alarm; /* after the last evaluation */
} rig;

static int slot_of(int atom)
{
    return atom + atom / (PADDING_INTERVAL - 1);
}

/* Random charges with a net charge, in and around the box. */
static tsr_charge_cloud random_cloud(tsr_test *t, int count, const tsr_vec3 box[3])
{
    const tsr_charge_cloud cloud = {
        count, TSR_NEW(&t->pool, tsr_float4, count), {box[0], box[1], box[2]}};
    for (int i = 0; i < count; i++) {
        tsr_vec3 x = tsr_vec(0, 0, 0);
        for (int axis = 0; axis < 3; axis++)
            x = tsr_add_scaled(x, (float)tsr_test_uniform(t, -0.3, 1.3), box[axis]);
        cloud.xq[i] = tsr_xyzw(x, (float)tsr_test_uniform(t, -0.9, 1.0));
    }
    return cloud;
}

/* Charges in the engine's order: by columns along z, which they have since strayed from. */
static tsr_charge_cloud ordered_cloud(tsr_test *t, int columns, int per_column,
                                      const tsr_vec3 box[3])
{
    const tsr_charge_cloud cloud = random_cloud(t, columns * columns * per_column, box);
    for (int i = 0; i < cloud.count; i++) {
        const int column = i / per_column, row = column / columns;
        const double x = (row + tsr_test_uniform(t, -0.2, 1.2)) / columns;
        const double y = (column % columns + tsr_test_uniform(t, -0.2, 1.2)) / columns;
        const double z = (i % per_column + tsr_test_uniform(t, -2, 3)) / per_column;
        cloud.xq[i] = tsr_make_float4((float)x * box[0].x, (float)y * box[1].y, (float)z * box[2].z,
                                      cloud.xq[i].w);
    }
    return cloud;
}

static tsr_status open_any_rig(tsr_test *t, const tsr_charge_cloud *cloud,
                               const tsr_potential *split, tsr_mesh_settings settings, int padding,
                               rig *r)
{
    tsr_model model = {.settings = {.potential = *split, .mesh = settings}};
    model.topology.atom_count = cloud->count;
    model.topology.charge = TSR_NEW(&t->pool, float, cloud->count);
    for (int i = 0; i < cloud->count; i++) model.topology.charge[i] = cloud->xq[i].w;

    const tsr_notes silent = {0};
    *r = (rig){0};
    TSR_TRY(tsr_device_open(&t->device, &silent, &r->device, &t->err));
    const int slots = 8 * tsr_divide_up(slot_of(cloud->count) + padding, 8);
    r->atoms = tsr_atoms_create(r->device, cloud->count, slots, TSR_SUM_FORCE_COUNT);
    return tsr_mesh_create(r->device, &model, &r->atoms, &silent, &r->mesh, &t->err);
}

static tsr_status open_rig(tsr_test *t, const tsr_charge_cloud *cloud, tsr_mesh_settings settings,
                           rig *r)
{
    return open_any_rig(t, cloud, &potential, settings, 0, r);
}

static void close_rig(rig *r)
{
    tsr_mesh_destroy(r->mesh);
    tsr_device_close(r->device);
}

static void upload_cloud(tsr_test *t, rig *r, const tsr_charge_cloud *cloud)
{
    const tsr_box box = tsr_make_box(cloud->box[0], cloud->box[1], cloud->box[2]);
    tsr_float4 *xq = TSR_NEW(&t->pool, tsr_float4, r->atoms.slots);
    for (int slot = 0; slot < r->atoms.slots; slot++)
        xq[slot] = tsr_make_float4(1e5f, -1e5f, 1e5f, 0);
    for (int i = 0; i < cloud->count; i++) xq[slot_of(i)] = cloud->xq[i];
    tsr_upload(r->device, r->atoms.xq, xq, (size_t)r->atoms.slots * sizeof *xq);
    tsr_upload(r->device, r->atoms.box, &box, sizeof box);
}

/* A copy of a device's array, which is then cleared. */
static void *take(tsr_test *t, rig *r, void *array, int count, size_t size)
{
    void *copy = tsr_pool_alloc(&t->pool, (size_t)count, size);
    tsr_download(r->device, copy, array, (size_t)count * size);
    tsr_device_zero(r->device, TSR_STREAM_MAIN, array, (size_t)count * size);
    return copy;
}

static tsr_mesh_sums evaluate(tsr_test *t, rig *r, const tsr_charge_cloud *cloud,
                              tsr_outputs outputs)
{
    upload_cloud(t, r, cloud);
    tsr_mesh_spread(r->mesh, TSR_STREAM_MAIN);
    tsr_mesh_solve(r->mesh, TSR_STREAM_MAIN, outputs);
    tsr_mesh_gather(r->mesh, TSR_STREAM_MAIN);
    TSR_EXPECT_OK(t, tsr_device_finish(r->device, &t->err));

    const int slots = r->atoms.slots, stride = r->atoms.sum_stride;
    const int workers = tsr_device_describe(r->device)->workers;
    const int *narrow = take(t, r, r->atoms.forces.narrow, 3 * slots, sizeof(int));
    const tsr_i64 *wide = take(t, r, r->atoms.forces.wide, 3 * slots, sizeof(tsr_i64));
    tsr_i64 *sums = take(t, r, r->atoms.sums, workers * stride, sizeof(tsr_i64));
    r->alarm = *(tsr_alarm *)take(t, r, r->atoms.forces.alarm, 1, sizeof(tsr_alarm));

    tsr_mesh_sums got = {.energy = tsr_take_sum(sums, stride, workers, TSR_TERM_COULOMB_MESH)};
    for (int e = 0; e < 6; e++)
        got.virial[e] = tsr_take_sum(sums, stride, workers, TSR_SUM_VIRIAL + e);
    got.force = tsr_pool_alloc(&t->pool, (size_t)cloud->count, sizeof *got.force);
    for (int i = 0; i < cloud->count; i++)
        for (int d = 0; d < 3; d++) {
            const int index = d * slots + slot_of(i);
            got.force[i][d] = (double)(narrow[index] + wide[index]) / TSR_FORCE_SCALE;
        }
    return got;
}

/* The largest error of a force component, over the RMS force. */
static double force_error(tsr_mesh_sums got, tsr_mesh_sums want, int count)
{
    double largest = 0, squares = 0;
    for (int i = 0; i < count; i++)
        for (int d = 0; d < 3; d++) {
            largest = fmax(largest, fabs(got.force[i][d] - want.force[i][d]));
            squares += want.force[i][d] * want.force[i][d];
        }
    return largest / sqrt(squares / count);
}

/* A float places an atom to 2e-7 nm, and the forces vary over 0.1 nm; the largest of some hundred
 * errors stays below 2e-5. In the energy and the virial these errors average out. */
static bool expect_rounding_only(tsr_test *t, tsr_mesh_sums got, tsr_mesh_sums want, int count)
{
    bool agrees = TSR_EXPECT_NEAR(t, force_error(got, want, count), 0, 2e-5);
    agrees &= TSR_EXPECT_NEAR(t, got.energy, want.energy, 3e-6 * want.energy);
    for (int e = 0; e < 6; e++)
        agrees &= TSR_EXPECT_NEAR(t, got.virial[e], want.virial[e], 3e-6 * want.energy);
    return agrees;
}

static void expect_exact_pme(tsr_test *t, const tsr_charge_cloud *cloud, tsr_mesh_settings settings)
{
    rig r;
    if (TSR_EXPECT_OK(t, open_rig(t, cloud, settings, &r))) {
        const tsr_mesh_sums got = evaluate(t, &r, cloud, TSR_WITH_ENERGY);
        const tsr_mesh_sums want = tsr_sum_modes(&t->pool, cloud, &potential, settings);
        tsr_test_check(t, expect_rounding_only(t, got, want, cloud->count) && !r.alarm.raised,
                       __FILE__, __LINE__, "mesh %d x %d x %d, order %d", settings.size[0],
                       settings.size[1], settings.size[2], settings.order);
    }
    close_rig(&r);
}

static bool same_forces(tsr_mesh_sums a, tsr_mesh_sums b, int count)
{
    return force_error(a, b, count) == 0;
}

static bool same_virial(tsr_mesh_sums a, tsr_mesh_sums b)
{
    for (int e = 0; e < 6; e++)
        if (a.virial[e] != b.virial[e]) return false;
    return true;
}

/* The mesh that most tests share, so that a GPU compiles its transforms once. It is so coarse that
 * the highest frequencies count. */
static tsr_mesh_settings usual_mesh(int order)
{
    return (tsr_mesh_settings){.size = {12, 14, 16}, .order = order};
}

static void test_every_order_is_exact_pme(tsr_test *t)
{
    const tsr_charge_cloud cloud = random_cloud(t, 70, skewed);
    for (int order = 3; order <= 12; order++) expect_exact_pme(t, &cloud, usual_mesh(order));
}

/* Between them: every radix, one to three passes, odd and prime sizes on each axis, and planes too
 * large for a GPU's shared memory. */
static void test_any_size_is_exact_pme(tsr_test *t)
{
    static const tsr_mesh_settings meshes[] = {{.size = {56, 15, 27}, .order = 4},
                                               {.size = {17, 38, 23}, .order = 5},
                                               {.size = {7, 143, 100}, .order = 4},
                                               {.size = {125, 4, 6}, .order = 4}};
    const tsr_charge_cloud cloud = random_cloud(t, 40, skewed);
    for (size_t i = 0; i < sizeof meshes / sizeof *meshes; i++)
        expect_exact_pme(t, &cloud, meshes[i]);
}

static bool is_host(const tsr_test *t)
{
    return t->device.backend == TSR_BACKEND_PLAIN || t->device.backend == TSR_BACKEND_SIMD;
}

/* On the host, where a size costs no compilation: each radix on each axis, rows that end at every
 * lane of up to three vectors, and stencils that wrap more than one slab. */
static void test_every_small_size_is_exact_pme(tsr_test *t)
{
    const tsr_charge_cloud cloud = random_cloud(t, 24, skewed);
    for (int size = 3; is_host(t) && size <= 50; size++)
        for (int axis = 0; axis < 3; axis++) {
            const int order = tsr_imin(3 + (size + axis) % 4, size);
            tsr_mesh_settings settings = {.size = {order, order + 1, order + 2}, .order = order};
            settings.size[axis] = size;
            expect_exact_pme(t, &cloud, settings);
        }
}

/* On a GPU, some runs of these atoms fit in a tile and some do not. */
static void test_atoms_in_spatial_order_are_exact_pme(tsr_test *t)
{
    const tsr_mesh_settings settings = {.size = {56, 15, 27}, .order = 4};
    const tsr_charge_cloud in_brick = ordered_cloud(t, 7, 32, brick);
    const tsr_charge_cloud in_skewed = ordered_cloud(t, 4, 24, skewed);
    expect_exact_pme(t, &in_brick, settings);
    expect_exact_pme(t, &in_skewed, settings);
}

/* A GPU gives each atom of a large system fewer threads. */
static void test_large_system_is_exact_pme(tsr_test *t)
{
    const tsr_charge_cloud cloud = random_cloud(t, 200, skewed);
    rig r;
    if (TSR_EXPECT_OK(t, open_any_rig(t, &cloud, &potential, usual_mesh(5), 120000, &r)))
        expect_rounding_only(t, evaluate(t, &r, &cloud, TSR_WITH_ENERGY),
                             tsr_sum_modes(&t->pool, &cloud, &potential, usual_mesh(5)),
                             cloud.count);
    close_rig(&r);
}

/* At order 10 and 0.07 nm, interpolation errs by less than rounding does. */
static void test_fine_mesh_gives_ewald_sum(tsr_test *t)
{
    const tsr_charge_cloud cloud = random_cloud(t, 50, skewed);
    const tsr_mesh_settings fine = {.size = {32, 32, 36}, .order = 10},
                            plane_waves = {.size = {31, 31, 31}, .order = 0};
    rig r;
    if (TSR_EXPECT_OK(t, open_rig(t, &cloud, fine, &r)))
        expect_rounding_only(t, evaluate(t, &r, &cloud, TSR_WITH_ENERGY),
                             tsr_sum_modes(&t->pool, &cloud, &potential, plane_waves), cloud.count);
    close_rig(&r);
}

static void test_follows_the_box_and_keeps_nothing(tsr_test *t)
{
    const tsr_charge_cloud first = random_cloud(t, 70, brick), second = random_cloud(t, 70, skewed);
    rig r;
    if (TSR_EXPECT_OK(t, open_rig(t, &first, usual_mesh(4), &r))) {
        const tsr_mesh_sums before = evaluate(t, &r, &first, TSR_WITH_ENERGY);
        expect_rounding_only(t, evaluate(t, &r, &second, TSR_WITH_ENERGY),
                             tsr_sum_modes(&t->pool, &second, &potential, usual_mesh(4)), 70);
        const tsr_mesh_sums after = evaluate(t, &r, &first, TSR_WITH_ENERGY);
        TSR_EXPECT(t, same_forces(before, after, 70) && same_virial(before, after));
        TSR_EXPECT(t, before.energy == after.energy);
    }
    close_rig(&r);
}

/* The host leaves out the modes beyond the prolate split's band: most in one box, few in the other.
 */
static void test_band_follows_the_box(tsr_test *t)
{
    if (!is_host(t)) return;
    static const tsr_vec3 large[3] = {{3.6f, 0, 0}, {1.5f, 3.8f, 0}, {-1.7f, 1.6f, 4.1f}};
    const tsr_charge_cloud clouds[2] = {random_cloud(t, 70, brick), random_cloud(t, 70, large)};
    const tsr_mesh_settings settings = {.size = {20, 24, 28}, .order = 4};
    tsr_potential prolate = potential;
    prolate.prolate_bandwidth = 12;
    rig kept;
    if (TSR_EXPECT_OK(t, open_any_rig(t, clouds, &prolate, settings, 0, &kept)))
        for (int n = 0; n < 3; n++) {
            const tsr_charge_cloud *cloud = &clouds[n % 2];
            rig fresh;
            if (TSR_EXPECT_OK(t, open_any_rig(t, cloud, &prolate, settings, 0, &fresh))) {
                const tsr_mesh_sums got = evaluate(t, &kept, cloud, TSR_WITH_ENERGY);
                const tsr_mesh_sums want = evaluate(t, &fresh, cloud, TSR_WITH_ENERGY);
                TSR_EXPECT(t, same_forces(got, want, cloud->count) && same_virial(got, want));
            }
            close_rig(&fresh);
        }
    close_rig(&kept);
}

static void test_adds_only_what_is_asked_for(tsr_test *t)
{
    const tsr_charge_cloud cloud = random_cloud(t, 70, skewed);
    rig r;
    if (TSR_EXPECT_OK(t, open_rig(t, &cloud, usual_mesh(4), &r))) {
        const tsr_mesh_sums all = evaluate(t, &r, &cloud, TSR_WITH_ENERGY), none = {0};
        const tsr_mesh_sums virial = evaluate(t, &r, &cloud, TSR_WITH_VIRIAL);
        const tsr_mesh_sums forces = evaluate(t, &r, &cloud, TSR_FORCES_ONLY);
        TSR_EXPECT(t, same_forces(virial, all, 70) && same_virial(virial, all));
        TSR_EXPECT(t, same_forces(forces, all, 70) && same_virial(forces, none));
        TSR_EXPECT(t, virial.energy == 0 && forces.energy == 0);
    }
    close_rig(&r);
}

/* Up to more threads than there are planes. */
static void test_same_bits_for_any_thread_count(tsr_test *t)
{
    static const int thread_counts[] = {1, 2, 5, 13};
    const tsr_charge_cloud cloud = ordered_cloud(t, 4, 80, skewed);
    const int usual_threads = t->device.threads;
    tsr_mesh_sums want = {0};
    for (size_t i = 0; i < sizeof thread_counts / sizeof *thread_counts; i++) {
        rig r;
        t->device.threads = thread_counts[i];
        if (TSR_EXPECT_OK(t, open_rig(t, &cloud, usual_mesh(5), &r))) {
            const tsr_mesh_sums got = evaluate(t, &r, &cloud, TSR_WITH_ENERGY);
            if (!want.force) want = got;
            TSR_EXPECT(t, same_forces(got, want, cloud.count) && same_virial(got, want));
            TSR_EXPECT(t, got.energy == want.energy);
        }
        close_rig(&r);
    }
    t->device.threads = usual_threads;
}

static void test_lost_atom_is_named(tsr_test *t)
{
    const tsr_charge_cloud cloud = random_cloud(t, 70, skewed);
    rig r;
    if (TSR_EXPECT_OK(t, open_rig(t, &cloud, usual_mesh(4), &r))) {
        cloud.xq[3].x = -1e-30f; /* its fraction rounds to 1 */
        cloud.xq[3].y = cloud.xq[3].z = 0;
        cloud.xq[4].y = -3e20f;
        evaluate(t, &r, &cloud, TSR_WITH_ENERGY);
        TSR_EXPECT(t, r.alarm.raised == 0);

        cloud.xq[17].x = INFINITY;
        cloud.xq[25].z = NAN;
        evaluate(t, &r, &cloud, TSR_WITH_ENERGY);
        TSR_EXPECT(t, r.alarm.raised == TSR_ALARM_NOT_FINITE);
        TSR_EXPECT(t, r.alarm.slot_plus_1 == slot_of(25) + 1);
    }
    close_rig(&r);
}

/* A point of a GPU's mesh holds 64 unit charges, and gets up to 8/27 of each of these. */
static void test_pile_of_charges_is_right_or_alarmed(tsr_test *t)
{
    for (int count = 100; count <= 300; count += 100) {
        const tsr_charge_cloud cloud = random_cloud(t, count + 1, brick);
        for (int i = 0; i < count; i++) cloud.xq[i] = tsr_make_float4(0, 0, 0, 1);
        rig r;
        if (TSR_EXPECT_OK(t, open_rig(t, &cloud, usual_mesh(4), &r))) {
            const double got = evaluate(t, &r, &cloud, TSR_WITH_ENERGY).energy;
            const double want = tsr_sum_modes(&t->pool, &cloud, &potential, usual_mesh(4)).energy;
            const bool too_many = count > 100 && tsr_device_describe(r.device)->runs_blocks;
            TSR_EXPECT(t, r.alarm.raised == (too_many ? TSR_ALARM_MESH_OVERFLOW : 0));
            /* Equal floats round alike, so each addition may add its error in full. */
            if (!too_many) TSR_EXPECT_NEAR(t, got, want, count * 0x1p-23 * want);
        }
        close_rig(&r);
    }
}

static void expect_refusal(tsr_test *t, tsr_mesh_settings settings, const char *phrase)
{
    const tsr_charge_cloud cloud = random_cloud(t, 8, brick);
    rig r;
    TSR_EXPECT_FAILURE(t, open_rig(t, &cloud, settings, &r), phrase);
    close_rig(&r);
}

static void test_refuses_by_mdp_name(tsr_test *t)
{
    expect_refusal(t, (tsr_mesh_settings){.size = {32, 32, 32}, .order = 2}, "pme-order = 2");
    expect_refusal(t, (tsr_mesh_settings){.size = {32, 32, 32}, .order = 13}, "pme-order = 13");
    expect_refusal(t, (tsr_mesh_settings){.size = {32, 3, 32}, .order = 4}, "fourier-ny = 3");
    expect_refusal(t, (tsr_mesh_settings){.size = {32, 32, 5000}, .order = 4}, "fourier-nz = 5000");
    expect_refusal(t, (tsr_mesh_settings){.size = {2000, 2000, 2000}, .order = 4},
                   "fourierspacing");
}

TSR_TESTS(TSR_TEST(test_every_order_is_exact_pme), TSR_TEST(test_any_size_is_exact_pme),
          TSR_TEST(test_every_small_size_is_exact_pme),
          TSR_TEST(test_atoms_in_spatial_order_are_exact_pme),
          TSR_TEST(test_large_system_is_exact_pme), TSR_TEST(test_fine_mesh_gives_ewald_sum),
          TSR_TEST(test_follows_the_box_and_keeps_nothing), TSR_TEST(test_band_follows_the_box),
          TSR_TEST(test_adds_only_what_is_asked_for), TSR_TEST(test_same_bits_for_any_thread_count),
          TSR_TEST(test_lost_atom_is_named), TSR_TEST(test_pile_of_charges_is_right_or_alarmed),
          TSR_TEST(test_refuses_by_mdp_name))
