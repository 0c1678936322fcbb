/* Sets up the mesh of cpu_mesh.h, and runs its jobs. */
#include "mesh/cpu_mesh.h"
#include "mesh/fft_planning.h"

#include <string.h>

enum { FLOATS_PER_LINE = 16 }; /* of the cache */

typedef struct method_state {
    tsr_cpu_mesh mesh;
    tsr_crew *crew;
    const tsr_stencil_tasks *stencils;
    const tsr_solver_tasks *solver;
} method_state;

static void spread(void *state, tsr_stream stream)
{
    (void)stream;
    method_state *s = state;
    s->mesh.bins = tsr_divide_up(s->mesh.problem->atoms->home_slots, TSR_BIN_SLOTS);
    tsr_crew_run(s->crew, s->mesh.bins, s->stencils->bin, &s->mesh);
    tsr_crew_run(s->crew, s->mesh.slabs, s->stencils->spread, &s->mesh);
}

/* A mode's wave number along a box vector is m . vector, and |m| ends at the edge of the band. */
static int highest_number(const tsr_split *split, tsr_vec3 vector, int size)
{
    const int highest = size / 2;
    const float edge = sqrtf(tsr_norm2(vector) / split->width2);
    return split->prolate && edge < (float)highest ? (int)edge : highest;
}

static void follow_box(tsr_cpu_mesh *mesh)
{
    const tsr_mesh_problem *problem = mesh->problem;
    const tsr_box *box = problem->atoms->box;
    mesh->is_new_box = memcmp(box, &mesh->box, sizeof *box) != 0;
    if (!mesh->is_new_box) return;
    mesh->box = *box;
    mesh->highest_y = highest_number(&problem->split, box->b, problem->size[1]);
    mesh->highest_z =
        highest_number(&problem->split, tsr_scale(box->mesh_z_factor, box->c), problem->size[2]);
}

static void solve(void *state, tsr_stream stream, tsr_outputs outputs)
{
    (void)stream;
    method_state *s = state;
    const int planes = s->mesh.problem->size[0];
    follow_box(&s->mesh);
    s->mesh.outputs = outputs;
    tsr_crew_run(s->crew, planes, s->solver->transform, &s->mesh);
    tsr_crew_run(s->crew, tsr_kept_along_y(&s->mesh), s->solver->convolve, &s->mesh);
    tsr_crew_run(s->crew, planes, s->solver->restore, &s->mesh);
}

static void gather(void *state, tsr_stream stream)
{
    (void)stream;
    method_state *s = state;
    const int units = tsr_divide_up(s->mesh.problem->atoms->home_slots, TSR_GATHER_SLOTS);
    tsr_crew_run(s->crew, units, s->stencils->gather, &s->mesh);
}

static int round_up(int count, int multiple)
{
    return tsr_divide_up(count, multiple) * multiple;
}

static float *new_planes(const tsr_cpu_mesh *mesh, int count, tsr_pool *pool)
{
    return tsr_pool_alloc(pool, (size_t)count, (size_t)mesh->plane_step * sizeof(float));
}

/* A stencil's rows are read and written in quads. Planes are an odd number of cache lines apart, so
 * that a column of them does not crowd into a few cache sets. */
static void lay_out_planes(tsr_cpu_mesh *mesh, int lanes, tsr_pool *pool)
{
    const int *size = mesh->problem->size, order = mesh->problem->order;
    mesh->row_step = tsr_imax(round_up(size[1] - 1 + round_up(order, 4), lanes), 2 * lanes);
    const int lines = tsr_divide_up((size[2] - 1 + order) * mesh->row_step, FLOATS_PER_LINE);
    mesh->plane_step = (lines | 1) * FLOATS_PER_LINE;
    mesh->potential = new_planes(mesh, size[0], pool);
}

/* Slabs are at least half a stencil thick, so tiles are less than three times the mesh. Their
 * number is a power of two, as that of threads mostly is. */
static void lay_out_slabs(tsr_cpu_mesh *mesh, int lanes, tsr_pool *pool)
{
    const int planes = mesh->problem->size[0], order = mesh->problem->order;
    mesh->slabs = TSR_MOST_SLABS;
    while (mesh->slabs * order > 2 * planes) mesh->slabs /= 2;
    mesh->tiles = new_planes(mesh, planes + mesh->slabs * (order - 1), pool);

    const int bins = tsr_divide_up(mesh->problem->atoms->slots, TSR_BIN_SLOTS);
    mesh->located = tsr_pool_alloc(pool, (size_t)bins * TSR_BIN_SLOTS, 4 * sizeof(float));
    mesh->charges = TSR_NEW(pool, tsr_float4, bins * TSR_BIN_SLOTS + lanes);
    mesh->slab_starts = TSR_NEW(pool, uint16_t, bins * (mesh->slabs + 1));
}

static tsr_cpu_fft plan_fft(int size, tsr_pool *pool)
{
    tsr_float2 *roots = TSR_NEW(pool, tsr_float2, size);
    if (roots) tsr_fill_fft_roots(size, roots);
    return (tsr_cpu_fft){tsr_plan_fft(size), roots};
}

static void lay_out_solver(tsr_cpu_mesh *mesh, int lanes, int workers, tsr_pool *pool)
{
    const int *size = mesh->problem->size;
    const int frequencies_z = round_up(size[2] / 2 + 1, lanes);
    const size_t modes = (size_t)size[0] * (size_t)size[1] * (size_t)frequencies_z;
    mesh->spectrum = TSR_NEW(pool, float, 2 * modes);
    mesh->influence = TSR_NEW(pool, float, modes);
    mesh->slope = TSR_NEW(pool, float, modes);
    for (int axis = 0; axis < 3; axis++) mesh->ffts[axis] = plan_fft(size[axis], pool);

    const int line = 2 * lanes * tsr_imax(tsr_imax(size[0], size[2]), mesh->row_step);
    mesh->scratch = TSR_NEW(pool, tsr_mesh_scratch, workers);
    for (int worker = 0; mesh->scratch && worker < workers; worker++) {
        tsr_mesh_scratch *scratch = &mesh->scratch[worker];
        scratch->plane = new_planes(mesh, 1, pool);
        scratch->line = TSR_NEW(pool, float, line);
        scratch->half = TSR_NEW(pool, float, 2 * frequencies_z * mesh->row_step);
        for (int n = 0; n < 2; n++) scratch->spares[n] = TSR_NEW(pool, float, line);
    }
}

static tsr_status create(const tsr_mesh_problem *problem, tsr_pool *pool, const tsr_notes *notes,
                         void **state, tsr_error *err)
{
    const tsr_device_info *info = tsr_device_describe(problem->device);
    method_state *s = *state = TSR_NEW(pool, method_state, 1);
    if (!s) return tsr_pool_status(pool, err);
    s->crew = tsr_device_crew(problem->device);
    s->stencils = TSR_PICK_SIMD(info->isa, tsr_stencil_tasks);
    s->solver = TSR_PICK_SIMD(info->isa, tsr_solver_tasks);
    if (!s->solver) {
        s->stencils = &tsr_stencil_tasks_plain;
        s->solver = &tsr_solver_tasks_plain;
    }
    s->mesh.problem = problem;
    lay_out_planes(&s->mesh, s->solver->lanes, pool);
    lay_out_slabs(&s->mesh, s->solver->lanes, pool);
    lay_out_solver(&s->mesh, s->solver->lanes, info->workers, pool);
    TSR_TRY(tsr_pool_status(pool, err));
    tsr_note(notes, TSR_INFO, "Mesh: %d x %d x %d, order %d", problem->size[0], problem->size[1],
             problem->size[2], problem->order);
    return TSR_OK;
}

/* The pool holds everything. */
static void destroy(void *state)
{
    (void)state;
}

const tsr_mesh_method tsr_mesh_on_cpu = {create, destroy, spread, solve, gather};
