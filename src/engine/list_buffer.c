/* Picks the intervals from a model of their cost. list_radius.c gives the radii that they need. */
#include "engine/list_buffer.h"

#include "engine/list_radius.h"

/* Without velocities or a thermostat nothing tells how hot the run will get, as its potential
 * energy turns into heat. In K. */
static const double least_known_temperature = 1, cold_start_temperature = 1000;

/* A kernel's time is a latency, a time for each atom, and one for each atom and each unit of
 * density (r + reach)^3, where r is the list's radius. */
typedef struct kernel_cost {
    double latency, atom, neighbour; /* ns */
    double reach;                    /* what clusters add to the radius, in spacings of the atoms */
} kernel_cost;

typedef struct costs {
    kernel_cost pairs, prune, search; /* the last with the sort */
    double switched;                  /* a factor on the pairs, for a Lennard-Jones switch */
} costs;

/* Fitted to an H100, from 23,000 to 1,100,000 atoms, and to a core of a Zen 3. */
static const costs gpu_costs = {.pairs = {7e3, 0, 3.55e-3, 0.79},
                                .prune = {9e3, 0, 0.88e-3, 2.55},
                                .search = {110e3, 0.75, 1.16e-3, 2.55},
                                .switched = 1.4};
static const costs cpu_costs = {.pairs = {0, 16, 2.0, 0.79},
                                .prune = {0, 4, 0.28, 2.55},
                                .search = {0, 250, 1.0, 2.55},
                                .switched = 1.2};

/* They divide the usual output intervals. The short ones are a last resort. */
static const int search_intervals[] = {100, 50, 25, 20, 10, 5, 4, 2, 1};
enum {
    SEARCH_INTERVAL_COUNT = sizeof search_intervals / sizeof *search_intervals,
    PREFERRED_SEARCH_INTERVAL = 10,
    LEAST_PRUNE_INTERVAL = 4,
    LONGEST_PRUNE_INTERVAL = 100
};

typedef struct planner {
    const tsr_model *model;
    const costs *costs;
    double cutoff;
    tsr_list_limits limits;
} planner;

static double time_of(const planner *p, kernel_cost cost, double radius)
{
    const double neighbours = pow(radius * cbrt(p->limits.drift.density) + cost.reach, 3);
    return cost.latency + p->model->topology.atom_count * (cost.atom + cost.neighbour * neighbours);
}

static double cost_per_step(const planner *p, tsr_list_plan plan)
{
    if (isinf(plan.outer_radius)) return INFINITY;
    const tsr_settings *settings = &p->model->settings;
    const tsr_modifier modifier = settings->potential.lj_modifier;
    double pairs = time_of(p, p->costs->pairs, plan.inner_radius);
    if (modifier == TSR_MODIFIER_FORCE_SWITCH || modifier == TSR_MODIFIER_POTENTIAL_SWITCH)
        pairs *= p->costs->switched;
    if (settings->slow.which & TSR_SLOW_NONBONDED) pairs /= settings->slow.interval;
    return pairs + time_of(p, p->costs->prune, plan.outer_radius) / plan.prune_interval +
           time_of(p, p->costs->search, plan.outer_radius) / plan.search_interval;
}

static tsr_list_plan cheaper(const planner *p, tsr_list_plan a, tsr_list_plan b)
{
    return cost_per_step(p, b) < cost_per_step(p, a) ? b : a;
}

static tsr_list_plan best_pruning(const planner *p, int search_interval)
{
    const tsr_list_limits *limits = &p->limits;
    const double whole = tsr_least_list_radius(limits, limits->unpruned, search_interval);
    const double outer = tsr_least_list_radius(limits, limits->outer, search_interval);
    tsr_list_plan best = {search_interval, search_interval, whole, whole};
    for (int prune = LEAST_PRUNE_INTERVAL; prune <= LONGEST_PRUNE_INTERVAL; prune++) {
        if (prune >= search_interval || search_interval % prune || isinf(outer)) continue;
        const double inner = fmax(tsr_least_list_radius(limits, limits->inner, prune),
                                  p->cutoff + prune * limits->least_buffer_per_step);
        if (inner <= limits->largest_radius)
            best = cheaper(p, best,
                           (tsr_list_plan){search_interval, prune, fmax(outer, inner), inner});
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
    const double temperature = tsr_highest_temperature(model);
    if (temperature >= least_known_temperature) return temperature;
    tsr_note(notes, TSR_NOTE,
             "Neither the velocities nor a thermostat give a temperature, so the pair-list buffer "
             "allows for %.0f K.",
             cold_start_temperature);
    return cold_start_temperature;
}

/* With no tolerance, the input's interval stays, and its radius can only grow. */
static tsr_list_plan plan_like_input(const planner *p)
{
    const tsr_list_settings *list = &p->model->settings.list;
    tsr_list_plan plan = best_pruning(p, list->interval);
    plan.outer_radius = fmax(plan.outer_radius, list->radius);
    if (plan.prune_interval == plan.search_interval) plan.inner_radius = plan.outer_radius;
    if (plan.outer_radius <= p->limits.largest_radius) return plan;

    planner shorter = *p; /* whose outer list gains less from cages, too */
    shorter.limits.outer = shorter.limits.unpruned = p->limits.inner;
    return best_plan(&shorter, list->interval);
}

static tsr_list_plan plan_by_tolerance(const planner *p, int search_interval)
{
    if (search_interval == 0) return best_plan(p, search_intervals[0]);
    const tsr_list_plan plan = best_pruning(p, search_interval);
    return isfinite(plan.outer_radius) ? plan : best_plan(p, search_interval);
}

tsr_status tsr_plan_lists(const tsr_model *model, bool on_gpu, int search_interval,
                          const tsr_notes *notes, tsr_list_plan *out, tsr_error *err)
{
    const tsr_settings *settings = &model->settings;
    const double cutoff = settings->potential.coulomb_cutoff;
    const bool dynamics = tsr_is_dynamics(settings->method);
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

    planner p = {.model = model, .costs = on_gpu ? &gpu_costs : &cpu_costs, .cutoff = cutoff};
    TSR_TRY(tsr_list_limits_make(model, planning_temperature(model, notes), &p.limits, err));
    *out = by_tolerance ? plan_by_tolerance(&p, search_interval) : plan_like_input(&p);

    if (search_interval && out->search_interval != search_interval)
        tsr_note(notes, TSR_NOTE,
                 "The box is too small, or the atoms too fast, for a pair list that lasts %d "
                 "steps, so nstlist is %d.",
                 search_interval, out->search_interval);
    tsr_note(notes, TSR_INFO,
             "Pair list: a search every %d steps to %.3f nm, pruned every %d steps to %.3f nm, for "
             "%.0f K.",
             out->search_interval, out->outer_radius, out->prune_interval, out->inner_radius,
             p.limits.drift.temperature);
    tsr_note(notes, TSR_INFO,
             "Missed pairs shift the mean pressure by an estimated %.2g bar or less.",
             tsr_list_pressure_error(&p.limits, *out));
    return TSR_OK;
}
