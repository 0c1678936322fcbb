/* The mesh on the host's threads.
 *
 * The units of work are a y-z plane, a sheet (all modes of one frequency along y) and a slot. One
 * thread does all of a unit, in a fixed order, so plain floats give the same bits for any number of
 * threads, and one copy of the mesh is enough. */
#include "mesh/cpu_stencils.h"

#include <fftw3.h>
#include <omp.h>
#include <string.h>

enum { FLOATS_PER_LINE = 16 }; /* of the cache; also more than any alignment that FFTW asks for */

typedef struct cpu_mesh {
    tsr_cpu_grid grid;
    const tsr_stencil_loops *loops;
    int threads;
    int frequencies_z;

    fftwf_plan plane_forward, plane_back; /* in place */
    fftwf_plan sheet_forward, sheet_back; /* between the grid and a thread's sheet */
    float *sheets;                        /* [threads][sheet_step], each [x][row_step] */
    size_t sheet_step;

    float *influence; /* [y][x][frequencies_z], for influence_box */
    tsr_box influence_box;
} cpu_mesh;

typedef struct range {
    int begin, end;
} range;

/* The calling thread's part of `count` things. */
static range own_share(int count)
{
    const int64_t thread = omp_get_thread_num(), threads = omp_get_num_threads();
    return (range){(int)(count * thread / threads), (int)(count * (thread + 1) / threads)};
}

static range own_slots(const tsr_atoms *atoms)
{
    const range batches = own_share(tsr_divide_up(atoms->home_slots, TSR_STENCIL_BATCH));
    return (range){batches.begin * TSR_STENCIL_BATCH, batches.end * TSR_STENCIL_BATCH};
}

static float *plane_of(const tsr_cpu_grid *grid, int x)
{
    return grid->values + (size_t)x * grid->plane_step;
}

static void spread(void *state, tsr_stream stream)
{
    (void)stream;
    const cpu_mesh *mesh = state;
    const tsr_cpu_grid *grid = &mesh->grid;
#pragma omp parallel num_threads(mesh->threads)
    {
        const range slots = own_slots(grid->problem->atoms);
        const range planes = own_share(grid->problem->size[0]);
        mesh->loops->locate(grid, slots.begin, slots.end);
        memset(plane_of(grid, planes.begin), 0,
               (size_t)(planes.end - planes.begin) * grid->plane_step * sizeof(float));
#pragma omp barrier
        if (planes.begin < planes.end) mesh->loops->spread(grid, planes.begin, planes.end);
    }
}

static void gather(void *state, tsr_stream stream)
{
    (void)stream;
    const cpu_mesh *mesh = state;
#pragma omp parallel num_threads(mesh->threads)
    {
        const range slots = own_slots(mesh->grid.problem->atoms);
        mesh->loops->gather(&mesh->grid, slots.begin, slots.end);
    }
}

static void transform_plane(const cpu_mesh *mesh, int x)
{
    const tsr_mesh_problem *problem = mesh->grid.problem;
    float *plane = plane_of(&mesh->grid, x);
    for (int y = 0; y < problem->size[1]; y++) {
        float *row = plane + (size_t)y * mesh->grid.row_step;
        for (int z = 0; z < problem->order - 1; z++) row[z] += row[problem->size[2] + z];
    }
    fftwf_execute_dft_r2c(mesh->plane_forward, plane, (fftwf_complex *)plane);
}

static void restore_plane(const cpu_mesh *mesh, int x)
{
    const tsr_mesh_problem *problem = mesh->grid.problem;
    float *plane = plane_of(&mesh->grid, x);
    fftwf_execute_dft_c2r(mesh->plane_back, (fftwf_complex *)plane, plane);
    for (int y = 0; y < problem->size[1]; y++) {
        float *row = plane + (size_t)y * mesh->grid.row_step;
        for (int z = 0; z < problem->order - 1; z++) row[problem->size[2] + z] = row[z];
    }
}

static float *influence_row(const cpu_mesh *mesh, int x, int y)
{
    const size_t row = (size_t)y * (size_t)mesh->grid.problem->size[0] + (size_t)x;
    return mesh->influence + row * (size_t)mesh->frequencies_z;
}

TSR_INLINE tsr_mode mode_at(const tsr_mesh_problem *problem, tsr_box box, int x, int y, int z)
{
    const tsr_mode column = tsr_column_mode(box, problem->waves[1][y], problem->waves[2][z]);
    return tsr_mode_in_column(box, column, problem->waves[0][x]);
}

static void tabulate_influence(const cpu_mesh *mesh, int y)
{
    const tsr_mesh_problem *problem = mesh->grid.problem;
    const tsr_box box = *problem->atoms->box;
    for (int x = 0; x < problem->size[0]; x++) {
        float *influence = influence_row(mesh, x, y);
        for (int z = 0; z < mesh->frequencies_z; z++)
            influence[z] = tsr_influence(problem->split, mode_at(problem, box, x, y, z));
    }
}

static void sum_sheet(const cpu_mesh *mesh, const float *sheet, int y, tsr_outputs outputs)
{
    const tsr_mesh_problem *problem = mesh->grid.problem;
    const tsr_box box = *problem->atoms->box;
    const tsr_sums sums = {problem->atoms->sums +
                               (ptrdiff_t)omp_get_thread_num() * problem->atoms->sum_stride,
                           problem->atoms->forces.alarm};
    for (int x = 0; x < problem->size[0]; x++) {
        const fftwf_complex *row = (const fftwf_complex *)(sheet + (size_t)x * mesh->grid.row_step);
        const float *influence = influence_row(mesh, x, y);
        tsr_mode_sums modes = tsr_no_modes();
        for (int z = 0; z < mesh->frequencies_z; z++) {
            const float power = tsr_mode_multiplicity(z, problem->size[2]) *
                                (row[z][0] * row[z][0] + row[z][1] * row[z][1]);
            modes = tsr_add_mode(modes, problem->split, mode_at(problem, box, x, y, z),
                                 influence[z], power);
        }
        tsr_report_modes(sums, modes, outputs >= TSR_WITH_ENERGY);
    }
}

static void convolve_sheet(const cpu_mesh *mesh, int y, tsr_outputs outputs)
{
    fftwf_complex *in_grid = (fftwf_complex *)(mesh->grid.values + (size_t)y * mesh->grid.row_step);
    float *sheet = mesh->sheets + (size_t)omp_get_thread_num() * mesh->sheet_step;
    fftwf_execute_dft(mesh->sheet_forward, in_grid, (fftwf_complex *)sheet);
    if (outputs >= TSR_WITH_VIRIAL) sum_sheet(mesh, sheet, y, outputs);
    for (int x = 0; x < mesh->grid.problem->size[0]; x++) {
        fftwf_complex *row = (fftwf_complex *)(sheet + (size_t)x * mesh->grid.row_step);
        const float *influence = influence_row(mesh, x, y);
#pragma omp simd
        for (int z = 0; z < mesh->frequencies_z; z++) {
            row[z][0] *= influence[z];
            row[z][1] *= influence[z];
        }
    }
    fftwf_execute_dft(mesh->sheet_back, (fftwf_complex *)sheet, in_grid);
}

static bool same_vector(tsr_vec3 a, tsr_vec3 b)
{
    return a.x == b.x && a.y == b.y && a.z == b.z;
}

static void solve(void *state, tsr_stream stream, tsr_outputs outputs)
{
    (void)stream;
    cpu_mesh *mesh = state;
    const tsr_mesh_problem *problem = mesh->grid.problem;
    const tsr_box box = *problem->atoms->box, old = mesh->influence_box;
    const bool same_box =
        same_vector(box.a, old.a) && same_vector(box.b, old.b) && same_vector(box.c, old.c);
    mesh->influence_box = box;
#pragma omp parallel num_threads(mesh->threads)
    {
        const range planes = own_share(problem->size[0]), sheets = own_share(problem->size[1]);
        for (int x = planes.begin; x < planes.end; x++) transform_plane(mesh, x);
#pragma omp barrier
        for (int y = sheets.begin; y < sheets.end; y++) {
            if (!same_box) tabulate_influence(mesh, y);
            convolve_sheet(mesh, y, outputs);
        }
#pragma omp barrier
        for (int x = planes.begin; x < planes.end; x++) restore_plane(mesh, x);
    }
}

/* FFTW_ESTIMATE times nothing, so each run gets the same plans. */
static bool plan_transforms(cpu_mesh *mesh)
{
    const int *size = mesh->grid.problem->size;
    const int row = (int)mesh->grid.row_step, plane = (int)mesh->grid.plane_step;
    const int real_shape[2] = {size[1], row}, complex_shape[2] = {size[1], row / 2};
    float *values = mesh->grid.values;
    fftwf_complex *spectrum = (fftwf_complex *)values, *sheet = (fftwf_complex *)mesh->sheets;
#pragma omp critical(tsr_fftw_planner)
    {
        mesh->plane_forward = fftwf_plan_many_dft_r2c(2, size + 1, 1, values, real_shape, 1, 0,
                                                      spectrum, complex_shape, 1, 0, FFTW_ESTIMATE);
        mesh->plane_back = fftwf_plan_many_dft_c2r(2, size + 1, 1, spectrum, complex_shape, 1, 0,
                                                   values, real_shape, 1, 0, FFTW_ESTIMATE);
        mesh->sheet_forward =
            fftwf_plan_many_dft(1, size, mesh->frequencies_z, spectrum, NULL, plane / 2, 1, sheet,
                                NULL, row / 2, 1, FFTW_FORWARD, FFTW_ESTIMATE);
        mesh->sheet_back =
            fftwf_plan_many_dft(1, size, mesh->frequencies_z, sheet, NULL, row / 2, 1, spectrum,
                                NULL, plane / 2, 1, FFTW_BACKWARD, FFTW_ESTIMATE);
    }
    return mesh->plane_forward && mesh->plane_back && mesh->sheet_forward && mesh->sheet_back;
}

static void destroy(void *state)
{
    const cpu_mesh *mesh = state;
#pragma omp critical(tsr_fftw_planner)
    {
        fftwf_destroy_plan(mesh->plane_forward);
        fftwf_destroy_plan(mesh->plane_back);
        fftwf_destroy_plan(mesh->sheet_forward);
        fftwf_destroy_plan(mesh->sheet_back);
    }
}

static const tsr_stencil_loops *pick_loops(tsr_backend backend)
{
#if defined(__x86_64__)
    if (backend == TSR_BACKEND_SIMD) return &tsr_stencil_loops_avx2;
#endif
    (void)backend;
    return &tsr_stencil_loops_plain;
}

static int round_up(int count, int multiple)
{
    return tsr_divide_up(count, multiple) * multiple;
}

static tsr_cpu_grid allocate_grid(const tsr_mesh_problem *problem, tsr_pool *pool)
{
    /* The halo also holds the spectrum's two extra floats. Planes are an odd number of cache lines
     * apart, so that a column of them does not crowd into a few cache sets. */
    const int halo = round_up(problem->order, TSR_STENCIL_QUAD) - 1;
    const int row = round_up(problem->size[2] + halo, FLOATS_PER_LINE / 2);
    const int plane_lines = tsr_divide_up(problem->size[1] * row, FLOATS_PER_LINE) | 1;
    tsr_cpu_grid grid = {.problem = problem,
                         .row_step = (size_t)row,
                         .plane_step = (size_t)plane_lines * FLOATS_PER_LINE};
    grid.values = TSR_NEW(pool, float, (size_t)problem->size[0] * grid.plane_step);
    for (int axis = 0; axis < 3; axis++)
        grid.coordinates[axis] = TSR_NEW(pool, float, problem->atoms->slots);
    return grid;
}

static tsr_status create(const tsr_mesh_problem *problem, tsr_pool *pool, const tsr_notes *notes,
                         void **state, tsr_error *err)
{
    const tsr_device_info *info = tsr_device_describe(problem->device);
    const int *size = problem->size;
    cpu_mesh *mesh = TSR_NEW(pool, cpu_mesh, 1);
    if (!mesh) return tsr_pool_status(pool, err);
    *state = mesh;
    mesh->grid = allocate_grid(problem, pool);
    mesh->loops = pick_loops(info->backend);
    mesh->threads = info->workers;
    mesh->frequencies_z = size[2] / 2 + 1;
    mesh->sheet_step = (size_t)round_up(size[0] * (int)mesh->grid.row_step, FLOATS_PER_LINE);
    mesh->sheets = TSR_NEW(pool, float, (size_t)mesh->threads * mesh->sheet_step);
    mesh->influence = TSR_NEW(pool, float, size[0] * size[1] * mesh->frequencies_z);
    TSR_TRY(tsr_pool_status(pool, err));

    if (!plan_transforms(mesh))
        return tsr_fail(err, TSR_ERR_UNSUPPORTED,
                        "FFTW has no plan for a mesh of %d x %d x %d: change fourierspacing",
                        size[0], size[1], size[2]);
    tsr_note(notes, TSR_INFO, "Mesh: %d x %d x %d, order %d, transformed by FFTW", size[0], size[1],
             size[2], problem->order);
    return TSR_OK;
}

const tsr_mesh_method tsr_mesh_on_cpu = {create, destroy, spread, solve, gather};
