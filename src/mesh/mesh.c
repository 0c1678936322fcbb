#include "mesh/mesh.h"

#define TSR_SPLINE_REAL double
#include "mesh/kernels/splines.h"
#include "mesh/problem.h"
#include "physics/constants.h"

/* With its padding, a mesh within these limits is indexed by an int. */
enum { MAX_SIZE = 4096, MAX_POINTS = 1 << 30 };

struct tsr_mesh {
    tsr_pool pool;
    tsr_mesh_problem problem;
    const tsr_mesh_method *method;
    void *state;
};

static tsr_status check_settings(const tsr_mesh_settings *settings, tsr_error *err)
{
    const int *size = settings->size;
    if (settings->order < TSR_MESH_MIN_ORDER || settings->order > TSR_MESH_MAX_ORDER)
        return tsr_fail(err, TSR_ERR_UNSUPPORTED, "pme-order = %d is not supported: use %d to %d",
                        settings->order, TSR_MESH_MIN_ORDER, TSR_MESH_MAX_ORDER);
    for (int axis = 0; axis < 3; axis++)
        if (size[axis] < settings->order || size[axis] > MAX_SIZE)
            return tsr_fail(err, TSR_ERR_UNSUPPORTED,
                            "fourier-n%c = %d is not supported: use from pme-order (%d) to %d",
                            "xyz"[axis], size[axis], settings -> order, MAX_SIZE);
    if ((int64_t)size[0] * size[1] * size[2] > MAX_POINTS)
        return tsr_fail(err, TSR_ERR_UNSUPPORTED,
                        "a mesh of %d x %d x %d has more than %d points: raise fourierspacing",
                        size[0], size[1], size[2], MAX_POINTS);
    return TSR_OK;
}

/* The squared modulus of the splines' transform: equation 4.4 of Essmann et al., inverted. */
static double spline_damping(int order, int size, int frequency)
{
    double weight[TSR_MESH_MAX_ORDER] = {0}, slope[TSR_MESH_MAX_ORDER], real = 0, imaginary = 0;
    tsr_spline(order, 0, weight, slope);
    for (int i = 0; i < order; i++) {
        real += weight[i] * cos(2 * TSR_PI * frequency * i / size);
        imaginary += weight[i] * sin(2 * TSR_PI * frequency * i / size);
    }
    return real * real + imaginary * imaginary;
}

/* The frequency size / 2 is as much negative as positive, and splines of odd order do not pass it
 * at all. Both its sign and its damping are GROMACS's choice. */
static tsr_wave make_wave(int order, int size, int axis, int frequency)
{
    const bool highest = 2 * frequency == size;
    const bool negative = highest ? axis != 2 : 2 * frequency > size;
    const int damped_as = highest && order % 2 == 1 ? frequency - 1 : frequency;
    return (tsr_wave){.number = (float)(negative ? frequency - size : frequency),
                      .deconvolution = (float)(1 / spline_damping(order, size, damped_as))};
}

static tsr_status pose_problem(tsr_mesh *mesh, const tsr_model *model, tsr_error *err)
{
    tsr_mesh_problem *problem = &mesh->problem;
    const tsr_potential *potential = &model->settings.potential;
    problem->order = model->settings.mesh.order;
    problem->split = (tsr_split){.strength = (float)(tsr_coulomb_factor(potential) / TSR_PI),
                                 .width2 = (float)pow(TSR_PI / tsr_ewald_beta(potential), 2)};
    for (int atom = 0; atom < model->topology.atom_count; atom++)
        problem->largest_charge =
            fmaxf(problem->largest_charge, fabsf(model->topology.charge[atom]));

    for (int axis = 0; axis < 3; axis++) {
        const int size = model->settings.mesh.size[axis];
        tsr_wave *waves = TSR_NEW(&mesh->pool, tsr_wave, size);
        if (!waves) return tsr_pool_status(&mesh->pool, err);
        for (int frequency = 0; frequency < size; frequency++)
            waves[frequency] = make_wave(problem->order, size, axis, frequency);
        problem->size[axis] = size;
        problem->waves[axis] = waves;
    }
    return TSR_OK;
}

tsr_status tsr_mesh_create(tsr_device *device, const tsr_model *model, const tsr_atoms *atoms,
                           const tsr_notes *notes, tsr_mesh **out, tsr_error *err)
{
    *out = NULL;
    TSR_TRY(check_settings(&model->settings.mesh, err));
    TSR_TRY(tsr_device_status(device, err));

    tsr_pool pool = {0};
    tsr_mesh *mesh = TSR_NEW(&pool, tsr_mesh, 1);
    if (!mesh) return tsr_pool_status(&pool, err);
    mesh->pool = pool;
    mesh->problem = (tsr_mesh_problem){.device = device, .atoms = atoms};
    mesh->method = tsr_device_describe(device)->runs_blocks ? &tsr_mesh_on_gpu : &tsr_mesh_on_cpu;

    tsr_status status = pose_problem(mesh, model, err);
    if (status == TSR_OK)
        status = mesh->method->create(&mesh->problem, &mesh->pool, notes, &mesh->state, err);
    if (status == TSR_OK)
        *out = mesh;
    else
        tsr_mesh_destroy(mesh);
    return status;
}

void tsr_mesh_destroy(tsr_mesh *mesh)
{
    if (!mesh) return;
    if (mesh->state) mesh->method->destroy(mesh->state);
    tsr_pool_free(&mesh->pool);
}

void tsr_mesh_spread(tsr_mesh *mesh, tsr_stream stream)
{
    mesh->method->spread(mesh->state, stream);
}

void tsr_mesh_solve(tsr_mesh *mesh, tsr_stream stream, tsr_outputs outputs)
{
    mesh->method->solve(mesh->state, stream, outputs);
}

void tsr_mesh_gather(tsr_mesh *mesh, tsr_stream stream)
{
    mesh->method->gather(mesh->state, stream);
}
