/* The radii follow from the input's tolerances, and the intervals from a model of their cost. */
#include "engine/list_buffer.h"

#include "engine/list_drift.h"

/* The share of a plain pair list's misses that a list of clusters also misses. */
static const double outer_miss_share = 0.05, inner_miss_share = 0.35, gromacs_miss_share = 0.1;

/* The outer radius stays this far (nm) below the box's sides, to leave room for the clusters. */
static const double box_margin = 0.35;

/* Without velocities or a thermostat nothing tells how hot the run will get, as its potential
 * energy turns into heat. In K. */
static const double least_known_temperature = 1, cold_start_temperature = 1000;

/* Costs, in units of the pair kernel with no buffer. A list of radius r costs in proportion to
 * (r + reach)^3; prune and search are given for a buffer of 0.1 nm. */
typedef struct costs {
    double pair_reach, prune_reach; /* nm */
    double prune, search;
    double prune_latency, search_latency; /* microseconds */
    double pair_time;                     /* microseconds an atom, at a cut-off of 0.9 nm */
} costs;

static const costs gpu_costs = {0.17, 0.55, 0.55, 1.0, 5, 100, 0.55e-3};
static const costs cpu_costs = {0.17, 0.55, 0.7, 1.5, 0, 0, 1};

/* They divide the usual output intervals. The short ones are a last resort. */
static const int search_intervals[] = {100, 50, 25, 20, 10, 5, 4, 2, 1};
enum {
    SEARCH_INTERVAL_COUNT = sizeof search_intervals / sizeof *search_intervals,
    PREFERRED_SEARCH_INTERVAL = 10,
    LEAST_PRUNE_INTERVAL = 4,
    MOST_SAMPLED_AGES = 10
};

typedef struct planner {
    const tsr_model *model;
    const costs *costs;
    tsr_drift_model drift;
    double cutoff, largest_radius;
    tsr_list_misses allowed; /* as list_misses gives them */
} planner;

/* For a list that serves `interval` steps: the pairs and the pressure as means over those steps,
 * and the energy that is lost in each ps. */
static tsr_list_misses list_misses(const planner *p, double share, int interval, double radius)
{
    const double dt = p->model->settings.dt;
    const int ages = interval - 1, samples = tsr_imin(ages, MOST_SAMPLED_AGES);
    tsr_list_misses total = {0, 0, 0};
    for (int s = 1; s <= samples; s++) {
        /* Each stretch of ages counts as its oldest, which misses most. */
        const double stretch = (double)ages / samples;
        const tsr_list_misses now = tsr_estimate_misses(&p->drift, radius, s * stretch * dt);
        total.pairs += share * now.pairs * stretch / interval;
        total.pressure += share * now.pressure * stretch / interval;
        total.energy = share * now.energy / (interval * dt);
    }
    return total;
}

static bool is_enough(const planner *p, double share, int interval, double radius)
{
    const tsr_list_misses misses = list_misses(p, share, interval, radius);
    return misses.pairs <= p->allowed.pairs && misses.energy <= p->allowed.energy &&
           misses.pressure <= p->allowed.pressure;
}

/* The least radius that is enough, in steps of 0.001 nm; infinite if the box has no room for it. */
static double least_radius(const planner *p, double share, int interval)
{
    const double step = 0.001, largest_buffer = 100;
    int low = -1, high = (int)(fmin(fmax(p->largest_radius - p->cutoff, 0), largest_buffer) / step);
    if (!is_enough(p, share, interval, p->cutoff + high * step)) return INFINITY;
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        *(is_enough(p, share, interval, p->cutoff + middle * step) ? &high : &low) = middle;
    }
    return p->cutoff + high * step;
}

static double growth(double radius, double from, double reach)
{
    return pow((radius + reach) / (from + reach), 3);
}

static double cost_per_step(const planner *p, tsr_list_plan plan)
{
    if (isinf(plan.outer_radius)) return INFINITY;
    const costs *c = p->costs;
    const double unit =
        c->pair_time * p->model->topology.atom_count * growth(p->cutoff, 0.9, c->pair_reach);
    const double outer = growth(plan.outer_radius, p->cutoff + 0.1, c->prune_reach);
    return growth(plan.inner_radius, p->cutoff, c->pair_reach) +
           (c->prune * outer + c->prune_latency / unit) / plan.prune_interval +
           (c->search * outer + c->search_latency / unit) / plan.search_interval;
}

static tsr_list_plan cheaper(const planner *p, tsr_list_plan a, tsr_list_plan b)
{
    return cost_per_step(p, b) < cost_per_step(p, a) ? b : a;
}

static tsr_list_plan unpruned_plan(const planner *p, int interval)
{
    const double radius = least_radius(p, inner_miss_share, interval);
    return (tsr_list_plan){interval, interval, radius, radius};
}

static tsr_list_plan best_pruning(const planner *p, int search_interval)
{
    const int longest_prune_interval = 100;
    tsr_list_plan best = unpruned_plan(p, search_interval);
    const double outer = least_radius(p, outer_miss_share, search_interval);
    for (int prune = LEAST_PRUNE_INTERVAL; prune <= longest_prune_interval; prune++) {
        if (prune >= search_interval || search_interval % prune || isinf(outer)) continue;
        const double inner = least_radius(p, inner_miss_share, prune);
        best = cheaper(p, best, (tsr_list_plan){search_interval, prune, fmax(outer, inner), inner});
    }
    return best;
}

/* The cheapest plan that fits the box. Searching at every step always does. */
static tsr_list_plan best_plan(const planner *p, int longest_interval)
{
    tsr_list_plan best = {0, 0, INFINITY, INFINITY};
    for (int i = 0; i < SEARCH_INTERVAL_COUNT; i++) {
        const int interval = search_intervals[i];
        if (interval < PREFERRED_SEARCH_INTERVAL && isfinite(best.outer_radius)) break;
        if (interval <= longest_interval) best = cheaper(p, best, best_pruning(p, interval));
    }
    return best;
}

static double planning_temperature(const tsr_model *model, const tsr_notes *notes)
{
    const tsr_thermostat_settings *thermostat = &model->settings.thermostat;
    double temperature = tsr_starting_temperature(model);
    if (thermostat->kind != TSR_NO_THERMOSTAT)
        for (int g = 0; g < model->topology.thermostat_groups.count; g++)
            if (thermostat->baths[g].tau >= 0)
                temperature = fmax(temperature, thermostat->baths[g].temperature);
    if (temperature >= least_known_temperature) return temperature;
    tsr_note(notes, TSR_NOTE,
             "Neither the velocities nor a thermostat give a temperature, so the pair-list buffer "
             "allows for %.0f K.",
             cold_start_temperature);
    return cold_start_temperature;
}

/* With no tolerance, the input's interval stays, and its list says how many pairs may be missed. */
static tsr_list_plan plan_like_input(planner *p)
{
    const tsr_list_settings *list = &p->model->settings.list;
    const double radius = fmax(list->radius, p->cutoff);
    p->allowed = (tsr_list_misses){list_misses(p, gromacs_miss_share, list->interval, radius).pairs,
                                   INFINITY, INFINITY};
    tsr_list_plan plan = unpruned_plan(p, list->interval);
    plan.inner_radius = plan.outer_radius = fmax(plan.outer_radius, radius);
    return plan.outer_radius <= p->largest_radius ? plan : best_plan(p, list->interval);
}

static tsr_list_plan plan_by_tolerance(planner *p, int search_interval)
{
    const tsr_list_settings *list = &p->model->settings.list;
    p->allowed =
        (tsr_list_misses){INFINITY, list->drift_tolerance,
                          list->pressure_tolerance > 0 ? list->pressure_tolerance : INFINITY};
    if (search_interval == 0) return best_plan(p, search_intervals[0]);
    const tsr_list_plan plan = best_pruning(p, search_interval);
    return isfinite(plan.outer_radius) ? plan : best_plan(p, search_interval);
}

tsr_status tsr_plan_lists(const tsr_model *model, bool on_gpu, int search_interval,
                          const tsr_notes *notes, tsr_list_plan *out, tsr_error *err)
{
    const tsr_settings *settings = &model->settings;
    const tsr_vec3 *box = model->start.box;
    const double cutoff = settings->potential.coulomb_cutoff;
    const bool dynamics = settings->method != TSR_STEEPEST_DESCENT;
    const bool by_tolerance = settings->list.drift_tolerance > 0;
    if (dynamics && !by_tolerance && search_interval && search_interval != settings->list.interval)
        return tsr_fail(err, TSR_ERR_INPUT,
                        "-nstlist %d cannot replace nstlist = %d, since the input sets rlist by "
                        "hand: drop the option, or set verlet-buffer-tolerance",
                        search_interval, settings->list.interval);
    if (!search_interval && (!by_tolerance || settings->list.interval == 1))
        search_interval = tsr_imax(settings->list.interval, 1);
    if (!dynamics || search_interval == 1) {
        *out = (tsr_list_plan){1, 1, cutoff, cutoff};
        tsr_note(notes, TSR_INFO, "Pair list: a search at every step, with no buffer.");
        return TSR_OK;
    }

    planner p = {.model = model,
                 .costs = on_gpu ? &gpu_costs : &cpu_costs,
                 .cutoff = cutoff,
                 .largest_radius = fminf(box[0].x, fminf(box[1].y, box[2].z)) - box_margin};
    TSR_TRY(tsr_drift_model_make(model, planning_temperature(model, notes), &p.drift, err));
    *out = by_tolerance ? plan_by_tolerance(&p, search_interval) : plan_like_input(&p);

    if (search_interval && out->search_interval != search_interval)
        tsr_note(notes, TSR_NOTE,
                 "The box is too small for a pair list that lasts %d steps, so nstlist is %d.",
                 search_interval, out->search_interval);
    tsr_note(notes, TSR_INFO,
             "Pair list: a search every %d steps to %.3f nm, pruned every %d steps to %.3f nm, for "
             "%.0f K.",
             out->search_interval, out->outer_radius, out->prune_interval, out->inner_radius,
             p.drift.temperature);
    return TSR_OK;
}
