#include "io/cpt.h"

#include "io/cpt_layout.h"
#include "io/cpt_seal.h"
#include "io/log.h"
#include "io/xdr.h"
#include "model/identity.h"

#include <errno.h>
#include <stdlib.h>

static void start_entry(tsr_file *file, int count, int type)
{
    tsr_put_i32(file, count);
    tsr_put_i32(file, type);
}

static void put_count(tsr_file *file, int count)
{
    start_entry(file, 1, CPT_I32);
    tsr_put_i32(file, count);
}

static void put_doubles(tsr_file *file, const double *values, int count)
{
    start_entry(file, count, CPT_F64);
    for (int i = 0; i < count; i++) tsr_put_f64(file, values[i]);
}

static void put_vectors(tsr_file *file, const tsr_vec3 *vectors, int count)
{
    start_entry(file, 3 * count, CPT_F32);
    tsr_put_vectors(file, vectors, count);
}

static void put_matrix(tsr_file *file, const float matrix[3][3])
{
    start_entry(file, 9, CPT_F32);
    for (int k = 0; k < 9; k++) tsr_put_f32(file, matrix[k / 3][k % 3]);
}

static bool has_kinetic(const tsr_state *state)
{
    return state->has_kinetic && state->baths;
}

static int sum_flags(const tsr_energy_sums *sums)
{
    if (sums->total_steps == 0) return 0;
    return sums->recent_samples > 0 ? CPT_ALL_SUMS : CPT_ALL_SUMS & ~CPT_RECENT;
}

static bool has_dhdl(const tsr_model *model, const tsr_checkpoint *checkpoint)
{
    return tsr_has_dhdl_blocks(&model->settings) && sum_flags(&checkpoint->sums);
}

static bool has_pull_sums(const tsr_pull_sums *sums)
{
    return sums->counts[TSR_PULL_X] > 0 || sums->counts[TSR_PULL_F] > 0;
}

static void put_header(tsr_file *file, const tsr_model *model, const tsr_checkpoint *checkpoint)
{
    tsr_put_i32(file, CPT_MAGIC);
    tsr_put_string(file, CPT_OWN_NAME TSR_VERSION);
    tsr_put_string(file, TSR_CPT_SEAL_MARK);
    for (int unused = 0; unused < 2; unused++) tsr_put_string(file, "");
    tsr_put_string(file, "tessera");
    tsr_put_string(file, tsr_date_now().text);
    tsr_put_i32(file, CPT_VERSION);
    tsr_put_i32(file, 0);     /* single precision */
    tsr_put_string(file, ""); /* the host */
    tsr_put_i32(file, model->topology.atom_count);
    tsr_put_i32(file, model->topology.thermostat_groups.count);
    tsr_put_i32(file, model->settings.thermostat.chain_length);
    /* No chains on the box, and no expanded ensemble. */
    for (int absent = 0; absent < 2; absent++) tsr_put_i32(file, 0);
    tsr_put_i32(file, tsr_cpt_integrator(model->settings.method));
    tsr_put_i32(file, checkpoint->part);
    tsr_put_i64(file, checkpoint->state.step);
    tsr_put_f64(file, checkpoint->time);
    /* One rank, in a grid of 1 x 1 x 1, and none for the mesh alone. */
    for (int i = 0; i < 5; i++) tsr_put_i32(file, i < 4);
    tsr_put_i32(file, tsr_cpt_state_flags(&model->settings));
    tsr_put_i32(file, has_kinetic(&checkpoint->state) ? CPT_KINETIC : 0);
    tsr_put_i32(file, sum_flags(&checkpoint->sums) | (has_dhdl(model, checkpoint) ? CPT_DHDL : 0));
    /* No expanded ensemble, essential dynamics, swapping or AWH. */
    for (int absent = 0; absent < 4; absent++) tsr_put_i32(file, 0);
    tsr_put_i32(file, has_pull_sums(&checkpoint->pull_sums) ? CPT_PULL_SUMS : 0);
    tsr_put_i32(file, 0); /* no modular simulator */
}

static void put_chains(tsr_file *file, const tsr_model *model, const tsr_bath_state *baths,
                       bool velocities)
{
    const int groups = model->topology.thermostat_groups.count,
              length = model->settings.thermostat.chain_length;
    start_entry(file, groups * length, CPT_F64);
    for (int g = 0; g < groups; g++) {
        const tsr_bath_state bath = baths ? baths[g] : (tsr_bath_state){0};
        for (int k = 0; k < length; k++)
            tsr_put_f64(file, velocities ? bath.chain_velocity[k] : bath.chain_position[k]);
    }
}

static void put_lambdas(tsr_file *file, const tsr_alchemy *alchemy, int64_t step)
{
    start_entry(file, TSR_LAMBDA_COUNT + 1, CPT_F32);
    for (int c = 0; c <= TSR_LAMBDA_COUNT; c++)
        tsr_put_f32(file, (float)tsr_alchemy_lambda(alchemy, step,
                                                    c < TSR_LAMBDA_COUNT ? c : TSR_LAMBDA_FEP));
}

static void put_state(tsr_file *file, const tsr_model *model, const tsr_state *state,
                      const float box_shape[3][3])
{
    const int flags = tsr_cpt_state_flags(&model->settings);
    const int groups = model->topology.thermostat_groups.count;
    if (flags & CPT_LAMBDAS) put_lambdas(file, &model->settings.alchemy, state->step);
    put_vectors(file, state->box, 3);
    if (flags & CPT_BOX_SHAPE) put_matrix(file, box_shape);
    if (flags & CPT_BOX_VELOCITY) put_matrix(file, state->box_velocity);
    if (flags & CPT_PREVIOUS_PRESSURE) put_matrix(file, state->previous_pressure);
    if (flags & CPT_CHAIN_POSITIONS) put_chains(file, model, state->baths, false);
    if (flags & CPT_THERMOSTAT_WORK) {
        start_entry(file, groups, CPT_F64);
        for (int g = 0; g < groups; g++) tsr_put_f64(file, state->baths ? state->baths[g].work : 0);
    }
    put_vectors(file, state->x, model->topology.atom_count);
    put_vectors(file, state->v, model->topology.atom_count);
    if (flags & CPT_CHAIN_VELOCITIES) put_chains(file, model, state->baths, true);
    if (flags & CPT_LAMBDA_STATE) put_count(file, model->settings.alchemy.start_state);
    if (flags & CPT_BAROSTAT_WORK) put_doubles(file, &state->barostat_work, 1);
    if (flags & CPT_PULL_CENTRES)
        put_doubles(file, state->pull_centres, 3 * model->settings.pull.group_count);
}

static void put_kinetic_tensors(tsr_file *file, const tsr_bath_state *baths, int groups)
{
    tsr_put_i32(file, groups);
    start_entry(file, 9 * groups, CPT_F32);
    for (int g = 0; g < groups; g++)
        for (int k = 0; k < 9; k++) tsr_put_f32(file, (float)baths[g].kinetic[k / 3][k % 3]);
}

/* dK/dlambda at n - 1/2, which GROMACS takes from the file. */
static float kinetic_slope(const tsr_topology *top, const tsr_vec3 *v)
{
    double slope = 0;
    for (int i = 0; top->mass_b && i < top->atom_count; i++)
        slope += 0.5 * (top->mass_b[i] - top->mass[i]) * tsr_dot(v[i], v[i]);
    return (float)slope;
}

static void put_kinetic(tsr_file *file, const tsr_topology *top, const tsr_state *state)
{
    const tsr_bath_state *baths = state->baths;
    const int groups = top->thermostat_groups.count;
    put_count(file, groups);
    put_kinetic_tensors(file, baths, groups);
    start_entry(file, 1, CPT_F32);
    tsr_put_f32(file, kinetic_slope(top, state->v));
    start_entry(file, 1, CPT_F32);
    tsr_put_f32(file, 0.0f);                  /* the momentum of cosine acceleration */
    put_kinetic_tensors(file, baths, groups); /* leap-frog does not use the full-step ones */
    for (int set = 0; set < CPT_KINETIC_SCALE_SETS; set++) {
        start_entry(file, groups, CPT_F64);
        for (int g = 0; g < groups; g++) tsr_put_f64(file, 1.0);
    }
}

static void put_sums(tsr_file *file, const tsr_energy_sums *sums)
{
    const int flags = sum_flags(sums);
    if (!flags) return;
    put_count(file, sums->count);
    if (flags & CPT_RECENT) {
        put_doubles(file, sums->recent_scatter, sums->count);
        put_doubles(file, sums->recent_sum, sums->count);
        tsr_put_i64(file, sums->recent_samples);
    }
    put_doubles(file, sums->total_sum, sums->count);
    tsr_put_i64(file, sums->total_samples);
    tsr_put_i64(file, sums->recent_steps);
    tsr_put_i64(file, sums->total_steps);
}

static void put_dhdl(tsr_file *file, const tsr_alchemy *alchemy, const tsr_dhdl_samples *samples)
{
    const size_t width = (size_t)samples->series_count, rows = (size_t)samples->row_count;
    tsr_put_i32(file, samples->series_count);
    for (size_t column = 0; column < width; column++) {
        start_entry(file, samples->row_count, CPT_F32);
        for (size_t row = 0; row < rows; row++)
            tsr_put_f32(file, samples->values[row * width + column]);
    }
    put_doubles(file, &samples->start_time, 1);
    put_doubles(file, &alchemy->start_lambda, 1);
}

static void put_pull_sums(tsr_file *file, const tsr_pull_settings *pull, const tsr_pull_sums *sums)
{
    if (!has_pull_sums(sums)) return;
    tsr_put_i32(file, pull->coordinate_count);
    tsr_put_i32(file, pull->group_count);
    for (int s = 0; s < TSR_PULL_SERIES_COUNT; s++) tsr_put_i32(file, sums->counts[s]);
    for (int i = 0; i < tsr_pull_reading_size(pull); i++) put_doubles(file, &sums->values[i], 1);
}

static void put_file_marks(tsr_file *file, const tsr_checkpoint *checkpoint)
{
    tsr_put_i32(file, checkpoint->file_count);
    for (int i = 0; i < checkpoint->file_count; i++) {
        const tsr_file_mark *mark = &checkpoint->files[i];
        tsr_put_string(file, mark->path);
        tsr_put_i64(file, mark->length);
        tsr_put_i32(file, mark->hashed);
        for (int k = 0; k < TSR_MD5_BYTES; k++) tsr_put_i32(file, mark->digest[k]);
    }
}

static void start_member(tsr_file *file, const char *key, char tag)
{
    tsr_put_sized_string(file, key);
    tsr_put_i32(file, tag);
}

static double kinetic_element(const tsr_state *state, int i)
{
    return state->baths[i / 9].kinetic[i / 3 % 3][i % 3];
}

static void put_module_tree(tsr_file *file, const tsr_topology *top, const tsr_state *state,
                            bool has_tail)
{
    const int groups = top->thermostat_groups.count;
    tsr_put_i32(file, 1);
    start_member(file, "tessera", 'O');
    tsr_put_i32(file, 3 + (state->origin ? 2 : 0) + has_kinetic(state));
    start_member(file, "format", 'i');
    tsr_put_i32(file, CPT_OWN_FORMAT);
    start_member(file, "version", 's');
    tsr_put_sized_string(file, TSR_VERSION);
    start_member(file, "system", 'l');
    tsr_put_i64(file, tsr_system_identity(top));
    if (state->origin) {
        start_member(file, "origin", 'l');
        tsr_put_i64(file, state->origin->step);
        start_member(file, "tail", 'b');
        tsr_put_i32(file, has_tail);
    }
    if (!has_kinetic(state)) return;
    start_member(file, "kinetic", 'A');
    tsr_put_i32(file, 9 * groups);
    for (int i = 0; i < 9 * groups; i++) {
        tsr_put_i32(file, 'd');
        tsr_put_f64(file, kinetic_element(state, i));
    }
}

static void put_content(tsr_file *file, const tsr_model *model, const tsr_checkpoint *checkpoint)
{
    const tsr_state *state = &checkpoint->state;
    const int groups = model->topology.thermostat_groups.count;
    const bool has_tail = state->origin && state->origin != &model->start;
    put_header(file, model, checkpoint);
    put_state(file, model, state, checkpoint->box_shape);
    if (has_kinetic(state)) put_kinetic(file, &model->topology, state);
    put_sums(file, &checkpoint->sums);
    if (has_dhdl(model, checkpoint)) put_dhdl(file, &model->settings.alchemy, &checkpoint->dhdl);
    put_pull_sums(file, &model->settings.pull, &checkpoint->pull_sums);
    put_file_marks(file, checkpoint);
    put_module_tree(file, &model->topology, state, has_tail);
    tsr_put_i32(file, 0); /* the modular simulator's tree */
    tsr_put_i32(file, CPT_END_MAGIC);
    if (!has_tail) return;
    put_state(file, model, state->origin, checkpoint->box_shape);
    start_entry(file, 9 * groups, CPT_F64);
    for (int i = 0; i < 9 * groups; i++) tsr_put_f64(file, kinetic_element(state->origin, i));
}

void tsr_cpt_write(tsr_file *file, const tsr_model *model, const tsr_checkpoint *checkpoint)
{
    char *content = NULL;
    size_t size = 0;
    tsr_file memory = {.stream = open_memstream(&content, &size), .path = file->path};
    if (memory.stream) put_content(&memory, model, checkpoint);
    if (tsr_file_close(&memory, &(tsr_error){0}) == TSR_OK && content) {
        uint8_t seal[TSR_CPT_SEAL_BYTES];
        tsr_cpt_seal(content, size, seal);
        tsr_file_write(file, content, size);
        tsr_file_write(file, seal, sizeof seal);
    } else {
        file->error = ENOMEM;
    }
    free(content);
}
