/* The audit passes good runs on each back end, and counts what the lists of that back end miss. */
#include "support/findings.h"
#include "support/runs.h"
#include "verify/audit.h"
#include "verify/misses.h"

static void test_water_passes(tsr_test *t)
{
    const tsr_model *model = tsr_test_water(t, TSR_CUBE, 2.0);
    const tsr_engine_options options = {.device = t->device, .keep_ewald_split = true};
    tsr_audit audit = {0};
    TSR_EXPECT_OK(t, tsr_audit_run(model, &options, 100, &audit, &t->err));
    TSR_EXPECT(t, tsr_count_outcomes(&audit.findings, TSR_FAILED) == 0);
    static const char *const names[] = {"Forces, r.m.s.", "Virial, in bar", "Potential",
                                        "Missed pairs"};
    for (int n = 0; n < 4; n++) EXPECT_OUTCOME(t, &audit.findings, names[n], TSR_PASSED);
    tsr_pool_free(&audit.pool);
}

/* Moves the atoms under a list, which the engine never does so far. */
static tsr_misses misses_after(tsr_test *t, const tsr_system *system, float shift)
{
    const tsr_atoms *atoms = &system->domain.atoms;
    tsr_float4 *xq = TSR_NEW(&t->pool, tsr_float4, atoms->slots);
    tsr_download(system->device, xq, atoms->xq, (size_t)atoms->slots * sizeof *xq);
    for (int slot = 0; slot < atoms->slots; slot++)
        xq[slot].x += shift * (float)tsr_test_uniform(t, -1, 1);
    tsr_upload(system->device, atoms->xq, xq, (size_t)atoms->slots * sizeof *xq);
    tsr_misses misses = {0};
    TSR_EXPECT_OK(t, tsr_count_misses(system, &misses, &t->err));
    return misses;
}

static void expect_misses_beyond_the_buffer(tsr_test *t, tsr_switches switches)
{
    const tsr_model *model = tsr_test_water(t, TSR_CUBE, 2.0);
    tsr_engine_options options = {.device = t->device, .keep_ewald_split = true};
    options.search_interval = 10; /* for a thin buffer on any device */
    options.device.switches = switches;
    tsr_simulation *simulation = NULL;
    const tsr_snapshot *at = NULL;
    if (TSR_EXPECT_OK(t, tsr_simulation_create(model, &options, &(tsr_span){NULL, 9, 0},
                                               &simulation, &t->err)) &&
        TSR_EXPECT_OK(t, tsr_simulation_advance(simulation, &at, &t->err))) {
        const tsr_system *system = tsr_simulation_system(simulation);
        const tsr_misses fresh = misses_after(t, system, 0), stale = misses_after(t, system, 0.3f);
        /* In a uniform liquid, a sphere's share of the box is that of all pairs. */
        const double atoms = model->topology.atom_count,
                     cutoff = model->settings.potential.coulomb_cutoff;
        const double pairs = atoms * atoms / 2 * (4 * M_PI / 3) * pow(cutoff / 2.0, 3);
        TSR_EXPECT_NEAR(t, (double)fresh.near, pairs, 0.1 * pairs);
        TSR_EXPECT(t, fresh.missed == 0 && fresh.energy == 0);
        TSR_EXPECT(t, stale.missed > 100 && stale.missed < stale.near / 10 && stale.energy > 0);
    }
    tsr_simulation_destroy(simulation);
}

static void test_a_fresh_list_lacks_nothing_and_a_stale_one_does(tsr_test *t)
{
    expect_misses_beyond_the_buffer(t, (tsr_switches){0});
    if (tsr_test_describe_device(t).runs_blocks)
        expect_misses_beyond_the_buffer(t, (tsr_switches){.legacy_kernel = true});
}

TSR_TESTS(TSR_TEST(test_water_passes),
          TSR_TEST(test_a_fresh_list_lacks_nothing_and_a_stale_one_does))
