#include "bench/bench.h"

#include "bench/liquid.h"
#include "bench/rig.h"
#include "reference/sample.h"

#include <float.h>

/* Every other oxygen is 1% larger, so that the combination rules differ. */
enum { LARGER_OXYGEN = TSR_WATER_HYDROGEN + 1, TYPE_COUNT };
enum { SAMPLED_MOLECULES = 200 };

static const double SHORTEST_CUTOFF = 0.5, LONGEST_CUTOFF = 3; /* nm */
static const double TWIN_RATIO = 0.9;   /* of the Lennard-Jones cut-off to Coulomb's */
static const double SWITCH_RATIO = 0.8; /* of the start of a switch to its cut-off */

struct tsr_bench {
    tsr_model model; /* whose pool owns all */
    tsr_bench_request request;
    tsr_bench_info info;
    tsr_lj_pair lj_table[TYPE_COUNT][TYPE_COUNT];
    tsr_heat_bath bath;
    double rounding; /* nm: a pair this near a cut-off may fall on either side of it */
    tsr_configuration at;
    tsr_neighbourhood sample[3 * SAMPLED_MOLECULES];
    tsr_vec3 *f;
};

static void set_lj_table(tsr_bench *bench, tsr_bench_source source)
{
    const int types[2] = {TSR_WATER_OXYGEN, LARGER_OXYGEN};
    const double sigma[2] = {TSR_WATER_SIGMA, 1.01 * TSR_WATER_SIGMA};
    for (int i = 0; i < 2; i++)
        for (int j = 0; j < 2; j++) {
            const double size = source == TSR_BENCH_GEOMETRIC ? sqrt(sigma[i] * sigma[j])
                                                              : (sigma[i] + sigma[j]) / 2;
            const double depth =
                TSR_WATER_EPSILON * (source == TSR_BENCH_TYPE_TABLE && i != j ? 1.1 : 1);
            bench->lj_table[types[i]][types[j]] =
                (tsr_lj_pair){4 * depth * pow(size, 6), 4 * depth * pow(size, 12)};
        }
}

static tsr_potential potential_of(tsr_bench_case which, double cutoff)
{
    static const struct {
        tsr_modifier modifier;
        tsr_lj_mesh mesh;
    } lj_forms[] = {
        [TSR_BENCH_LJ_CUTOFF] = {TSR_MODIFIER_NONE, TSR_NO_LJ_MESH},
        [TSR_BENCH_LJ_SHIFT] = {TSR_MODIFIER_SHIFT, TSR_NO_LJ_MESH},
        [TSR_BENCH_FORCE_SWITCH] = {TSR_MODIFIER_FORCE_SWITCH, TSR_NO_LJ_MESH},
        [TSR_BENCH_POTENTIAL_SWITCH] = {TSR_MODIFIER_POTENTIAL_SWITCH, TSR_NO_LJ_MESH},
        [TSR_BENCH_LJ_PME_GEOMETRIC] = {TSR_MODIFIER_SHIFT, TSR_LJ_MESH_GEOMETRIC},
        [TSR_BENCH_LJ_PME_LORENTZ_BERTHELOT] = {TSR_MODIFIER_SHIFT, TSR_LJ_MESH_LORENTZ_BERTHELOT}};
    const bool is_twin =
        which.coulomb == TSR_BENCH_EWALD_TWIN || which.coulomb == TSR_BENCH_EWALD_TABLE_TWIN;
    const double lj_cutoff = is_twin ? TWIN_RATIO * cutoff : cutoff;
    tsr_potential potential = {.coulomb = TSR_COULOMB_EWALD,
                               .coulomb_modifier = TSR_MODIFIER_SHIFT,
                               .coulomb_cutoff = cutoff,
                               .epsilon_r = 1,
                               .ewald_rtol = 1e-5,
                               .lj_modifier = lj_forms[which.lj].modifier,
                               .lj_switch = SWITCH_RATIO * lj_cutoff,
                               .lj_cutoff = lj_cutoff,
                               .lj_mesh = lj_forms[which.lj].mesh,
                               .lj_ewald_rtol = 1e-3};
    if (which.coulomb == TSR_BENCH_CUTOFF) potential.coulomb = TSR_COULOMB_CUTOFF;
    if (which.coulomb == TSR_BENCH_REACTION_FIELD) potential.coulomb = TSR_COULOMB_REACTION_FIELD;
    return potential;
}

static tsr_status check_request(const tsr_bench_request *request, tsr_error *err)
{
    const double cutoff = request->cutoff, buffer = 0.1;
    if (!(cutoff >= SHORTEST_CUTOFF && cutoff <= LONGEST_CUTOFF))
        return tsr_fail(err, TSR_ERR_INPUT, "the cut-off must be from %g to %g nm, not %g",
                        SHORTEST_CUTOFF, LONGEST_CUTOFF, cutoff);
    const int least = 3 * (int)ceil(TSR_WATER_DENSITY * pow(2 * (cutoff + buffer), 3));
    if (request->atom_count < least || request->atom_count > TSR_MAX_ATOMS)
        return tsr_fail(err, TSR_ERR_INPUT, "a cut-off of %g nm takes %d to %d atoms, not %d",
                        cutoff, least, TSR_MAX_ATOMS, request->atom_count);
    return TSR_OK;
}

/* The settings are GROMACS's defaults, and serve to plan the lists. */
static tsr_status build_model(tsr_bench *bench, tsr_error *err)
{
    tsr_model *model = &bench->model;
    tsr_topology *top = &model->topology;
    TSR_TRY(tsr_build_liquid(bench->request.atom_count / 3, model, err));
    for (int atom = 0; atom < top->atom_count; atom += 6) top->lj_type[atom] = LARGER_OXYGEN;
    top->lj_type_count = TYPE_COUNT;
    top->lj_table = (tsr_lj_pair *)bench->lj_table;
    top->thermostat_groups.count = 1;
    bench->bath = (tsr_heat_bath){2.0 * top->atom_count, .temperature = 300, .tau = 1};

    const tsr_bench_case usual = {.coulomb = TSR_BENCH_EWALD, .lj = TSR_BENCH_LJ_SHIFT};
    set_lj_table(bench, usual.source);
    model->settings =
        (tsr_settings){.dt = 0.002,
                       .potential = potential_of(usual, bench->request.cutoff),
                       .list = {.interval = 10, .drift_tolerance = 0.005, .pressure_tolerance = -1},
                       .thermostat = {.kind = TSR_V_RESCALE, .baths = &bench->bath}};
    bench->f = TSR_NEW(&model->pool, tsr_vec3, top->atom_count);
    return tsr_pool_status(&model->pool, err);
}

static tsr_status take_sample(tsr_bench *bench, tsr_error *err)
{
    tsr_bench_info *info = &bench->info;
    tsr_pool *pool = &bench->model.pool;
    TSR_TRY(tsr_configuration_of(&bench->model.start, info->atom_count, pool, &bench->at, err));
    const int64_t molecules = info->atom_count / 3;
    info->sampled_atoms = tsr_imin(info->atom_count, 3 * SAMPLED_MOLECULES);
    bench->rounding = 4 * FLT_EPSILON * info->edge;

    int64_t neighbours = 0;
    for (int s = 0; s < info->sampled_atoms; s++) {
        const int molecule = (int)(s / 3 * molecules / (info->sampled_atoms / 3));
        tsr_neighbourhood *around = &bench->sample[s];
        TSR_TRY(tsr_find_neighbours(&bench->at, info->atom_count, 3 * molecule + s % 3,
                                    info->cutoff + bench->rounding, pool, around, err));
        for (int k = 0; k < around->count; k++)
            neighbours += around->neighbours[k].r < info->cutoff;
    }
    info->useful_pairs = round(0.5 * (double)neighbours * info->atom_count / info->sampled_atoms);
    return TSR_OK;
}

static tsr_status set_up(tsr_bench *bench, const tsr_notes *notes, tsr_error *err)
{
    tsr_bench_info *info = &bench->info;
    tsr_device *device = NULL;
    TSR_TRY(check_request(&bench->request, err));
    TSR_TRY(tsr_device_open(&bench->request.device, notes, &device, err));
    info->device = *tsr_device_describe(device);
    tsr_device_close(device);
    bench->request.device.backend = info->device.backend;

    TSR_TRY(build_model(bench, err));
    info->atom_count = bench->model.topology.atom_count;
    info->edge = bench->model.start.box[0].x;
    info->cutoff = bench->request.cutoff;
    TSR_TRY(tsr_plan_lists(&bench->model, info->device.runs_blocks, 0, notes, &info->lists, err));
    return take_sample(bench, err);
}

tsr_status tsr_bench_create(const tsr_bench_request *request, const tsr_notes *notes,
                            tsr_bench **out, tsr_error *err)
{
    tsr_pool pool = {0};
    tsr_bench *bench = TSR_NEW(&pool, tsr_bench, 1);
    if (!bench) return tsr_pool_status(&pool, err);
    bench->model.pool = pool;
    bench->request = *request;
    const tsr_status status = set_up(bench, notes, err);
    if (status == TSR_OK)
        *out = bench;
    else
        tsr_bench_destroy(bench);
    return status;
}

void tsr_bench_destroy(tsr_bench *bench)
{
    if (bench) tsr_pool_free(&bench->model.pool);
}

const tsr_bench_info *tsr_bench_describe(const tsr_bench *bench)
{
    return &bench->info;
}

/* Forces may jump at a cut-off. */
static bool has_tie(const tsr_bench *bench, const tsr_neighbourhood *around)
{
    const tsr_potential *potential = &bench->model.settings.potential;
    for (int k = 0; k < around->count; k++) {
        const double r = around->neighbours[k].r;
        if (fmin(fabs(r - potential->coulomb_cutoff), fabs(r - potential->lj_cutoff)) <
            bench->rounding)
            return true;
    }
    return false;
}

static double force_error(const tsr_bench *bench)
{
    double error2 = 0, force2 = 0;
    for (int s = 0; s < bench->info.sampled_atoms; s++) {
        const tsr_neighbourhood *around = &bench->sample[s];
        if (has_tie(bench, around)) continue;
        const tsr_vec3 f = bench->f[around->centre];
        const double got[3] = {f.x, f.y, f.z};
        double want[3];
        tsr_reference_force_from(&bench->model, &bench->at, around, want);
        for (int d = 0; d < 3; d++) {
            error2 += (got[d] - want[d]) * (got[d] - want[d]);
            force2 += want[d] * want[d];
        }
    }
    return sqrt(error2 / force2);
}

static tsr_status measure_on(tsr_bench *bench, tsr_bench_rig *rig, tsr_outputs outputs,
                             tsr_list_plan lists, tsr_bench_result *out, tsr_error *err)
{
    const double budget = bench->request.seconds, useful = bench->info.useful_pairs;
    const double searching = tsr_bench_rig_time(rig, TSR_BENCH_SEARCH, outputs, budget);
    const double pruning = tsr_bench_rig_time(rig, TSR_BENCH_PRUNE, outputs, budget);
    const double pairs = tsr_bench_rig_time(rig, TSR_BENCH_PAIRS, outputs, budget);
    TSR_TRY(tsr_bench_rig_forces(rig, outputs, bench->f, err));
    *out = (tsr_bench_result){.pairs = pairs,
                              .prune = fmax(pruning - pairs, 0),
                              .search = fmax(searching - pairs, 0),
                              .useful_rate = useful / pairs,
                              .useful_share = useful / (double)tsr_nonbonded_slots(rig->nonbonded),
                              .error = force_error(bench)};
    const int later_prunes = lists.search_interval / lists.prune_interval - 1;
    out->step = pairs + (out->search + later_prunes * out->prune) / lists.search_interval;
    return tsr_device_status(rig->device, err);
}

tsr_status tsr_bench_measure(tsr_bench *bench, tsr_bench_case which, const tsr_notes *notes,
                             tsr_bench_result *out, tsr_error *err)
{
    tsr_model *model = &bench->model;
    set_lj_table(bench, which.source);
    model->settings.potential = potential_of(which, bench->info.cutoff);
    tsr_list_plan lists = bench->info.lists;
    if (!which.prunes) {
        lists.prune_interval = lists.search_interval;
        lists.inner_radius = lists.outer_radius;
    }
    const tsr_nonbonded_setup setup = {.potential = model->settings.potential,
                                       .lj_type_count = TYPE_COUNT,
                                       .lj_table = model->topology.lj_table,
                                       .lj_type = model->topology.lj_type,
                                       .exclusion_start = model->topology.exclusion_start,
                                       .excluded = model->topology.excluded,
                                       .outer_radius = lists.outer_radius,
                                       .inner_radius = lists.inner_radius,
                                       .tabulated_ewald =
                                           which.coulomb == TSR_BENCH_EWALD_TABLE ||
                                           which.coulomb == TSR_BENCH_EWALD_TABLE_TWIN,
                                       .kernel = which.kernel};
    tsr_bench_rig rig = {0};
    tsr_status status = tsr_bench_rig_open(&rig, &bench->request.device, model, &setup, notes, err);
    if (status == TSR_OK) status = measure_on(bench, &rig, which.outputs, lists, out, err);
    tsr_bench_rig_close(&rig);
    return status;
}
