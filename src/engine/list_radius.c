#include "engine/list_radius.h"

/* GROMACS's lists pair 8 atoms with 4. They miss 0.3 of what our inner list does at one radius, and
 * cannot miss less than a quarter; our outer list misses 0.3 to 1 times what they do. */
static const double gromacs_per_inner = 0.3, least_gromacs_per_inner = 0.25;

/* GROMACS takes its lists to miss this share of what a list of atom pairs would. */
static const double nominal_share = 0.1;

/* A liquid's density at the cut-off can exceed the mean: by a fifth in Martini's water. */
static const double structure_margin = 1.25;

/* GROMACS prunes as seldom as its tolerances allow with no buffer, but no more often than this. The
 * intervals in its logs fit an inner list that has this part of the pressure tolerance. */
enum { GROMACS_LEAST_PRUNE_INTERVAL = 4, GROMACS_LONGEST_INTERVAL = 100 };
static const double gromacs_inner_pressure_part = 0.3;

/* GROMACS's real drift is 1 to 2% of its tolerance, and ours must be no more. Coulomb's misses have
 * either sign: in water and solvated proteins the real drift is up to 6% of the free estimate for
 * the inner list, and 0.3% of the liquid's for an outer list of 20 steps or more. These multiples
 * of the tolerance, for the two estimates, keep the sum under 1%. */
static const double inner_drift_factor = 0.08, outer_drift_factor = 1;

/* Lennard-Jones's misses all attract, so they add up, to a drift and to a saw-tooth in the
 * pressure. Each list may have this part of the tolerance: in Martini's water, teeth of 0.003 bar.
 */
static const double lj_drift_part = 0.0005;

/* Of the pairs that the input's own list misses, what an inner list may add to our outer one's. */
static const double inner_pairs_part = 0.2;

/* The outer radius stays this far (nm) below the box's sides, to leave room for the clusters. */
static const double box_margin = 0.35;

/* Nor does it exceed the cut-off, or an rlist that is set by hand, by more than this (nm). */
static const double longest_buffer = 2;

enum { MOST_SAMPLED_AGES = 10 };

static const tsr_list_errors unlimited = {INFINITY, INFINITY, INFINITY,
                                          INFINITY, INFINITY, INFINITY};

/* Of the pairs that a list of atom pairs misses, the share that is still missed if one side is a
 * cluster of 8, whose other atoms bring pairs in. Pairs enter through the surface of the 8 spheres'
 * union, which is about one spacing of the atoms wider than each. Counts give 0.20 in water and
 * 0.26 in Martini, and the squares of those for clusters on both sides. */
static double cluster_share(const tsr_drift_model *drift)
{
    return fmin(pow(1 + 1 / (cbrt(drift->density) * drift->coulomb_cutoff), 2) / 8, 1);
}

/* The pairs and the Lennard-Jones pressure. */
static tsr_list_errors mean_errors(const tsr_list_limits *limits, tsr_motion motion, int interval,
                                   double radius)
{
    const int ages = interval - 1, samples = tsr_imin(ages, MOST_SAMPLED_AGES);
    tsr_list_errors mean = {0};
    for (int s = 1; s <= samples; s++) {
        /* A sample lies in the middle of the ages that it stands for. */
        const double stretch = (double)ages / samples, age = (s - 0.5) * stretch + 0.5;
        const tsr_list_misses now =
            tsr_estimate_misses(&limits->drift, motion, radius, age * limits->dt);
        mean.pairs += now.pairs * stretch / interval;
        mean.lj_pressure += now.lj_pressure * stretch / interval;
    }
    return mean;
}

/* The energy of the pairs that are missed at the end appears at once with the next list. */
static tsr_list_errors errors_over(const tsr_list_limits *limits, int interval, double radius)
{
    const double life = interval * limits->dt, age = life - limits->dt;
    const tsr_list_misses liquid =
        tsr_estimate_misses(&limits->drift, TSR_IN_A_LIQUID, radius, age);
    tsr_list_errors errors = mean_errors(limits, TSR_FREE_FLIGHT, interval, radius);
    errors.drift = tsr_estimate_misses(&limits->drift, TSR_FREE_FLIGHT, radius, age).energy / life;
    errors.liquid_drift = liquid.energy / life;
    errors.liquid_lj_drift = liquid.lj_energy / life;
    errors.pressure = errors.lj_pressure + liquid.coulomb_pressure;
    return errors;
}

static bool is_enough(const tsr_list_limits *limits, tsr_list_errors allowed, int interval,
                      double radius)
{
    const tsr_list_errors e = errors_over(limits, interval, radius);
    return e.pairs <= allowed.pairs && e.drift <= allowed.drift &&
           e.liquid_drift <= allowed.liquid_drift && e.liquid_lj_drift <= allowed.liquid_lj_drift &&
           e.pressure <= allowed.pressure && e.lj_pressure <= allowed.lj_pressure;
}

static double least_radius(const tsr_list_limits *limits, tsr_list_errors allowed, int interval)
{
    const double step = 0.001, largest_buffer = 100, cutoff = limits->drift.coulomb_cutoff;
    if (interval == 1) return cutoff;
    int low = -1;
    int high = (int)(fmin(fmax(limits->largest_radius - cutoff, 0), largest_buffer) / step);
    if (!is_enough(limits, allowed, interval, cutoff + high * step)) return INFINITY;
    while (high - low > 1) {
        const int middle = (low + high) / 2;
        *(is_enough(limits, allowed, interval, cutoff + middle * step) ? &high : &low) = middle;
    }
    return cutoff + high * step;
}

static tsr_list_limits with_split_in_use(const tsr_list_limits *limits)
{
    tsr_list_limits used = *limits;
    if (limits->is_tuned) used.drift = limits->tuned_drift;
    return used;
}

/* A missed pair costs more with the tuned split. Its list misses no more energy than the input's
 * split would with its own, so the total energy drifts no faster. */
double tsr_least_list_radius(const tsr_list_limits *limits, tsr_list_errors allowed, int interval)
{
    const double radius = least_radius(limits, allowed, interval);
    if (!limits->is_tuned || interval == 1 || isinf(radius)) return radius;
    const tsr_list_errors untuned = errors_over(limits, interval, radius);
    allowed.drift = untuned.drift;
    allowed.liquid_drift = untuned.liquid_drift;
    const tsr_list_limits tuned = with_split_in_use(limits);
    return least_radius(&tuned, allowed, interval);
}

double tsr_list_pressure_error(const tsr_list_limits *limits, tsr_list_plan plan)
{
    const tsr_list_limits used = with_split_in_use(limits);
    const double share = cluster_share(&used.drift);
    const double inner = errors_over(&used, plan.prune_interval, plan.inner_radius).pressure;
    const double outer = plan.prune_interval == plan.search_interval
                             ? 0
                             : errors_over(&used, plan.search_interval, plan.outer_radius).pressure;
    return structure_margin * share * (inner + share * outer);
}

static double pressure_tolerance(const tsr_list_settings *list)
{
    return list->pressure_tolerance > 0 ? list->pressure_tolerance : INFINITY;
}

static tsr_list_errors gromacs_allowance(const tsr_list_settings *list, double pressure_part)
{
    tsr_list_errors allowed = unlimited;
    allowed.drift = list->drift_tolerance / nominal_share;
    allowed.lj_pressure = pressure_part * pressure_tolerance(list) / nominal_share;
    return allowed;
}

/* The mean that GROMACS's inner list misses, were it of atom pairs. */
static double gromacs_inner_pairs(const tsr_list_settings *list, const tsr_list_limits *limits)
{
    const tsr_list_errors theirs = gromacs_allowance(list, gromacs_inner_pressure_part);
    int interval = GROMACS_LEAST_PRUNE_INTERVAL;
    while (interval < GROMACS_LONGEST_INTERVAL &&
           is_enough(limits, theirs, interval + 1, limits->drift.coulomb_cutoff))
        interval++;
    const double radius = least_radius(limits, theirs, interval);
    return isinf(radius) ? 0 : mean_errors(limits, TSR_FREE_FLIGHT, interval, radius).pairs;
}

/* Each of our two lists has half of each tolerance, and is no shorter than GROMACS's. */
static tsr_list_errors half_allowance(const tsr_list_settings *list, double share)
{
    const double real_share = structure_margin * share;
    tsr_list_errors allowed = gromacs_allowance(list, 0.5);
    allowed.drift = fmin(allowed.drift, 0.5 * list->drift_tolerance / real_share);
    allowed.liquid_lj_drift = lj_drift_part * list->drift_tolerance / real_share;
    allowed.pressure = 0.5 * pressure_tolerance(list) / real_share;
    return allowed;
}

/* The tolerances alone would let a short-lived list miss many more pairs than GROMACS's inner list,
 * each by very little. */
static void allow_by_tolerance(const tsr_list_settings *list, tsr_list_limits *limits)
{
    const double share = cluster_share(&limits->drift);
    limits->outer = half_allowance(list, share * share);
    limits->outer.liquid_drift = outer_drift_factor * list->drift_tolerance;
    limits->inner = half_allowance(list, share);
    limits->inner.drift = inner_drift_factor * list->drift_tolerance;
    limits->inner.pairs = gromacs_per_inner * gromacs_inner_pairs(list, limits);
    limits->unpruned = limits->inner;
}

/* Lists that live as long as the input's are compared with it in free flight, since cages spare
 * them alike. A short-lived inner list gains less from them, so it is held against the least that
 * the input's can miss. That needs a known temperature, and cages that the model describes. */
static void allow_like_input(const tsr_model *model, tsr_list_limits *limits)
{
    const int interval = model->settings.list.interval;
    const double cutoff = limits->drift.coulomb_cutoff;
    const double radius = fmax(model->settings.list.radius, cutoff);
    const double most = mean_errors(limits, TSR_FREE_FLIGHT, interval, radius).pairs;
    const double least = mean_errors(limits, TSR_TIGHTLY_CAGED, interval, radius).pairs;
    limits->outer = limits->inner = limits->unpruned = unlimited;
    limits->unpruned.pairs = least_gromacs_per_inner * most;
    limits->outer.pairs = (1 - inner_pairs_part) * most;
    limits->inner.pairs = inner_pairs_part * least_gromacs_per_inner * least;

    /* An atom of any speed that the input's buffer holds in straight flight is held by ours too. */
    const bool may_prune =
        tsr_has_heat_bath(model) && model->settings.method != TSR_BROWNIAN_DYNAMICS;
    limits->least_buffer_per_step = may_prune ? (radius - cutoff) / interval : INFINITY;
}

tsr_status tsr_list_limits_make(const tsr_model *model, double temperature, tsr_list_limits *out,
                                tsr_error *err)
{
    const tsr_vec3 *box = model->start.box;
    const tsr_list_settings *list = &model->settings.list;
    tsr_model input = *model;
    input.settings.potential.prolate_bandwidth = 0;
    *out = (tsr_list_limits){.dt = model->settings.dt};
    TSR_TRY(tsr_drift_model_make(&input, temperature, &out->drift, err));
    out->largest_radius = tsr_box_least_period(tsr_model_box(model, box)) - box_margin;
    /* Absurd speeds get short intervals, and not a list of all pairs. */
    const double radius = list->drift_tolerance > 0 ? out->drift.coulomb_cutoff : list->radius;
    out->largest_radius = fmin(out->largest_radius, radius + longest_buffer);
    if (list->drift_tolerance > 0)
        allow_by_tolerance(list, out);
    else
        allow_like_input(model, out);
    out->is_tuned = tsr_is_prolate(&model->settings.potential);
    return out->is_tuned ? tsr_drift_model_make(model, temperature, &out->tuned_drift, err)
                         : TSR_OK;
}
