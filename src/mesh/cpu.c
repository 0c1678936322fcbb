/* The mesh on the host's threads.
 *
 * The units of work are a y-z plane, a sheet (all modes of one frequency along y) and a slot. One
 * thread does all of a unit, in a fixed order, so plain floats give the same bits for any number of
 * threads, and one copy of the mesh is enough. */
#include "mesh/cpu_stencils.h"

#include <fftw3.h>
#include <omp.h>
#include <string.h>

enum { FLOATS_PER_LINE = 16 }; /* of the cache */

typedef struct cpu_mesh {
    tsr_cpu_grid grid;
    const tsr_stencil_loops *loops;
    int threads;
    int frequencies_z;

    fftwf_plan forward[3], back[3]; /* by axis, between the grid and a thread's scratch */
    float *scratch; /* [threads][scratch_step]: a plane or a sheet, in rows like the grid's */
    size_t scratch_step;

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

static float *own_scratch(const cpu_mesh *mesh)
{
    return mesh->scratch + (size_t)omp_get_thread_num() * mesh->scratch_step;
}

static void transform_plane(const cpu_mesh *mesh, int x)
{
    const tsr_mesh_problem *problem = mesh->grid.problem;
    float *plane = plane_of(&mesh->grid, x);
    for (int y = 0; y < problem->size[1]; y++) {
        float *row = plane + (size_t)y * mesh->grid.row_step;
        for (int z = 0; z < problem->order - 1; z++) row[z] += row[problem->size[2] + z];
    }
    fftwf_complex *scratch = (fftwf_complex *)own_scratch(mesh);
    fftwf_execute_dft_r2c(mesh->forward[2], plane, scratch);
    fftwf_execute_dft(mesh->forward[1], scratch, (fftwf_complex *)plane);
}

static void restore_plane(const cpu_mesh *mesh, int x)
{
    const tsr_mesh_problem *problem = mesh->grid.problem;
    float *plane = plane_of(&mesh->grid, x);
    fftwf_complex *scratch = (fftwf_complex *)own_scratch(mesh);
    fftwf_execute_dft(mesh->back[1], (fftwf_complex *)plane, scratch);
    fftwf_execute_dft_c2r(mesh->back[2], scratch, plane);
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
    return tsr_make_mode(box, problem->waves[0][x], problem->waves[1][y], problem->waves[2][z]);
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
        tsr_report_modes(sums, problem->split.term, modes, outputs >= TSR_WITH_ENERGY);
    }
}

static void convolve_sheet(const cpu_mesh *mesh, int y, tsr_outputs outputs)
{
    fftwf_complex *in_grid = (fftwf_complex *)(mesh->grid.values + (size_t)y * mesh->grid.row_step);
    float *sheet = own_scratch(mesh);
    fftwf_execute_dft(mesh->forward[0], in_grid, (fftwf_complex *)sheet);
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
    fftwf_execute_dft(mesh->back[0], (fftwf_complex *)sheet, in_grid);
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

/* Along x or y, for the columns of a sheet or a plane. Steps are in floats. */
static fftwf_plan plan_columns(const cpu_mesh *mesh, int axis, float *from, size_t from_step,
                               float *to, size_t to_step, int sign)
{
    return fftwf_plan_many_dft(1, &mesh->grid.problem->size[axis], mesh->frequencies_z,
                               (fftwf_complex *)from, NULL, (int)from_step / 2, 1,
                               (fftwf_complex *)to, NULL, (int)to_step / 2, 1, sign, FFTW_ESTIMATE);
}

/* FFTW_ESTIMATE times nothing, so each run gets the same plans. Those that it makes for one axis,
 * out of place, are twice as quick as those for a whole plane. */
static bool plan_transforms(cpu_mesh *mesh)
{
    const int *size = mesh->grid.problem->size;
    const size_t row = mesh->grid.row_step, plane = mesh->grid.plane_step;
    float *grid = mesh->grid.values, *scratch = mesh->scratch;
#pragma omp critical(tsr_fftw_planner)
    {
        mesh->forward[2] =
            fftwf_plan_many_dft_r2c(1, &size[2], size[1], grid, NULL, 1, (int)row,
                                    (fftwf_complex *)scratch, NULL, 1, (int)row / 2, FFTW_ESTIMATE);
        mesh->forward[1] = plan_columns(mesh, 1, scratch, row, grid, row, FFTW_FORWARD);
        mesh->forward[0] = plan_columns(mesh, 0, grid, plane, scratch, row, FFTW_FORWARD);
        mesh->back[0] = plan_columns(mesh, 0, scratch, row, grid, plane, FFTW_BACKWARD);
        mesh->back[1] = plan_columns(mesh, 1, grid, row, scratch, row, FFTW_BACKWARD);
        mesh->back[2] =
            fftwf_plan_many_dft_c2r(1, &size[2], size[1], (fftwf_complex *)scratch, NULL, 1,
                                    (int)row / 2, grid, NULL, 1, (int)row, FFTW_ESTIMATE);
    }
    for (int axis = 0; axis < 3; axis++)
        if (!mesh->forward[axis] || !mesh->back[axis]) return false;
    return true;
}

static void destroy(void *state)
{
    const cpu_mesh *mesh = state;
#pragma omp critical(tsr_fftw_planner)
    for (int axis = 0; axis < 3; axis++) {
        if (mesh->forward[axis]) fftwf_destroy_plan(mesh->forward[axis]);
        if (mesh->back[axis]) fftwf_destroy_plan(mesh->back[axis]);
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
    /* The halo also holds the spectrum's two extra floats. Rows are all aligned alike, as FFTW
     * demands of arrays that share a plan. Planes are an odd number of cache lines apart, so that a
     * column of them does not crowd into a few cache sets. */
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
    mesh->scratch_step =
        (size_t)round_up(tsr_imax(size[0], size[1]) * (int)mesh->grid.row_step, FLOATS_PER_LINE);
    mesh->scratch = TSR_NEW(pool, float, (size_t)mesh->threads * mesh->scratch_step);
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
