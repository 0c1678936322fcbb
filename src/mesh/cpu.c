/* The mesh on the host's threads.
 *
 * The units of work are a y-z plane, a sheet (all modes of one frequency along y) and a slot. One
 * thread does all of a unit, in a fixed order, so plain floats give the same bits for any number of
 * threads, and one copy of the mesh is enough. */
#include "mesh/cpu_stencils.h"

#include <fftw3.h>
#include <pthread.h>
#include <string.h>

enum { FLOATS_PER_LINE = 16 }; /* of the cache */
enum { UNIT_SLOTS = 32 * TSR_STENCIL_BATCH };

/* FFTW's planner has one state for the whole process. */
static pthread_mutex_t planner_lock = PTHREAD_MUTEX_INITIALIZER;

typedef struct cpu_mesh {
    tsr_cpu_grid grid;
    const tsr_stencil_loops *loops;
    tsr_crew *crew;
    int threads;
    int frequencies_z;

    fftwf_plan forward[3], back[3]; /* by axis, between the grid and a thread's scratch */
    float *scratch; /* [threads][scratch_step]: a plane or a sheet, in rows like the grid's */
    size_t scratch_step;

    float *influence; /* [y][x][frequencies_z], for influence_box */
    tsr_box influence_box;
    bool is_new_box; /* in the solve under way */
    tsr_outputs outputs;
} cpu_mesh;

typedef struct range {
    int begin, end;
} range;

static int slot_units(const cpu_mesh *mesh)
{
    return tsr_divide_up(mesh->grid.problem->atoms->home_slots, UNIT_SLOTS);
}

static range slots_of(const cpu_mesh *mesh, int unit)
{
    const int batches = tsr_divide_up(mesh->grid.problem->atoms->home_slots, TSR_STENCIL_BATCH);
    return (range){unit * UNIT_SLOTS,
                   tsr_imin((unit + 1) * UNIT_SLOTS, batches * TSR_STENCIL_BATCH)};
}

static float *plane_of(const tsr_cpu_grid *grid, int x)
{
    return grid->values + (size_t)x * grid->plane_step;
}

static void locate_slots(void *state, int unit, int worker)
{
    (void)worker;
    const cpu_mesh *mesh = state;
    const range slots = slots_of(mesh, unit);
    mesh->loops->locate(&mesh->grid, slots.begin, slots.end);
}

static void spread_slab(void *state, int slab, int worker)
{
    (void)worker;
    const cpu_mesh *mesh = state;
    const tsr_cpu_grid *grid = &mesh->grid;
    const int begin = tsr_part_start(grid->problem->size[0], slab, mesh->threads);
    const int end = tsr_part_start(grid->problem->size[0], slab + 1, mesh->threads);
    memset(plane_of(grid, begin), 0, (size_t)(end - begin) * grid->plane_step * sizeof(float));
    if (begin < end) mesh->loops->spread(grid, begin, end);
}

static void spread(void *state, tsr_stream stream)
{
    (void)stream;
    cpu_mesh *mesh = state;
    tsr_crew_run(mesh->crew, slot_units(mesh), locate_slots, mesh);
    tsr_crew_run(mesh->crew, mesh->threads, spread_slab, mesh);
}

static void gather_slots(void *state, int unit, int worker)
{
    (void)worker;
    const cpu_mesh *mesh = state;
    const range slots = slots_of(mesh, unit);
    mesh->loops->gather(&mesh->grid, slots.begin, slots.end);
}

static void gather(void *state, tsr_stream stream)
{
    (void)stream;
    cpu_mesh *mesh = state;
    tsr_crew_run(mesh->crew, slot_units(mesh), gather_slots, mesh);
}

static float *own_scratch(const cpu_mesh *mesh, int worker)
{
    return mesh->scratch + (size_t)worker * mesh->scratch_step;
}

static void transform_plane(void *state, int x, int worker)
{
    const cpu_mesh *mesh = state;
    const tsr_mesh_problem *problem = mesh->grid.problem;
    float *plane = plane_of(&mesh->grid, x);
    for (int y = 0; y < problem->size[1]; y++) {
        float *row = plane + (size_t)y * mesh->grid.row_step;
        for (int z = 0; z < problem->order - 1; z++) row[z] += row[problem->size[2] + z];
    }
    fftwf_complex *scratch = (fftwf_complex *)own_scratch(mesh, worker);
    fftwf_execute_dft_r2c(mesh->forward[2], plane, scratch);
    fftwf_execute_dft(mesh->forward[1], scratch, (fftwf_complex *)plane);
}

static void restore_plane(void *state, int x, int worker)
{
    const cpu_mesh *mesh = state;
    const tsr_mesh_problem *problem = mesh->grid.problem;
    float *plane = plane_of(&mesh->grid, x);
    fftwf_complex *scratch = (fftwf_complex *)own_scratch(mesh, worker);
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

static void sum_sheet(const cpu_mesh *mesh, const float *sheet, int y, int worker)
{
    const tsr_mesh_problem *problem = mesh->grid.problem;
    const tsr_box box = *problem->atoms->box;
    const tsr_sums sums = {problem->atoms->sums + (ptrdiff_t)worker * problem->atoms->sum_stride,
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
        tsr_report_modes(sums, problem->split.term, modes, mesh->outputs >= TSR_WITH_ENERGY);
    }
}

static void convolve_sheet(void *state, int y, int worker)
{
    const cpu_mesh *mesh = state;
    if (mesh->is_new_box) tabulate_influence(mesh, y);
    fftwf_complex *in_grid = (fftwf_complex *)(mesh->grid.values + (size_t)y * mesh->grid.row_step);
    float *sheet = own_scratch(mesh, worker);
    fftwf_execute_dft(mesh->forward[0], in_grid, (fftwf_complex *)sheet);
    if (mesh->outputs >= TSR_WITH_VIRIAL) sum_sheet(mesh, sheet, y, worker);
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
    mesh->is_new_box = !same_box;
    mesh->outputs = outputs;
    tsr_crew_run(mesh->crew, problem->size[0], transform_plane, mesh);
    tsr_crew_run(mesh->crew, problem->size[1], convolve_sheet, mesh);
    tsr_crew_run(mesh->crew, problem->size[0], restore_plane, mesh);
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
    pthread_mutex_lock(&planner_lock);
    mesh->forward[2] =
        fftwf_plan_many_dft_r2c(1, &size[2], size[1], grid, NULL, 1, (int)row,
                                (fftwf_complex *)scratch, NULL, 1, (int)row / 2, FFTW_ESTIMATE);
    mesh->forward[1] = plan_columns(mesh, 1, scratch, row, grid, row, FFTW_FORWARD);
    mesh->forward[0] = plan_columns(mesh, 0, grid, plane, scratch, row, FFTW_FORWARD);
    mesh->back[0] = plan_columns(mesh, 0, scratch, row, grid, plane, FFTW_BACKWARD);
    mesh->back[1] = plan_columns(mesh, 1, grid, row, scratch, row, FFTW_BACKWARD);
    mesh->back[2] = fftwf_plan_many_dft_c2r(1, &size[2], size[1], (fftwf_complex *)scratch, NULL, 1,
                                            (int)row / 2, grid, NULL, 1, (int)row, FFTW_ESTIMATE);
    pthread_mutex_unlock(&planner_lock);
    for (int axis = 0; axis < 3; axis++)
        if (!mesh->forward[axis] || !mesh->back[axis]) return false;
    return true;
}

static void destroy(void *state)
{
    const cpu_mesh *mesh = state;
    pthread_mutex_lock(&planner_lock);
    for (int axis = 0; axis < 3; axis++) {
        if (mesh->forward[axis]) fftwf_destroy_plan(mesh->forward[axis]);
        if (mesh->back[axis]) fftwf_destroy_plan(mesh->back[axis]);
    }
    pthread_mutex_unlock(&planner_lock);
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
    mesh->crew = tsr_device_crew(problem->device);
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
