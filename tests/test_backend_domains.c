/* Domains that share a box between them compute, together, what one domain does. */
#include "domain/domain.h"
#include "nonbonded/nonbonded.h"
#include "reference/reference.h"
#include "support/pair_rig.h"
#include "support/systems.h"
#include "support/test.h"
#include "update/start.h"

typedef struct outcome {
    double (*f)[3];
    double sums[TSR_SUM_FORCE_COUNT];
    double halo_force; /* the largest on a halo atom */
} outcome;

/* Returns the alarm that is left once the lists fit. */
static int build_lists(const tsr_domain *domain, tsr_nonbonded *nonbonded)
{
    tsr_nonbonded_follow_box(nonbonded, TSR_STREAM_MAIN);
    for (;;) {
        tsr_alarm alarm;
        tsr_domain_sort(domain);
        tsr_nonbonded_search(nonbonded, TSR_STREAM_MAIN);
        tsr_nonbonded_prune(nonbonded, TSR_STREAM_MAIN);
        tsr_download(domain->device, &alarm, domain->atoms.forces.alarm, sizeof alarm);
        if (!(alarm.raised & TSR_ALARM_LIST_FULL)) return alarm.raised;
        tsr_nonbonded_grow(nonbonded);
        tsr_upload(domain->device, domain->atoms.forces.alarm, &(tsr_alarm){0}, sizeof alarm);
    }
}

static void add_results(tsr_test *t, const tsr_domain *domain, outcome *total)
{
    const tsr_atoms *atoms = &domain->atoms;
    const int workers = tsr_device_describe(domain->device)->workers;
    tsr_vec3 *f = TSR_NEW(&t->pool, tsr_vec3, atoms->count);
    int *slots = TSR_NEW(&t->pool, int, atoms->count);
    tsr_i64 *sums = TSR_NEW(&t->pool, tsr_i64, workers * atoms->sum_stride);
    tsr_domain_store_forces(domain);
    tsr_download(domain->device, f, domain->f_of_atom, sizeof *f * atoms->count);
    tsr_download(domain->device, slots, atoms->slot_of_atom, sizeof *slots * atoms->count);
    tsr_download(domain->device, sums, atoms->sums, sizeof *sums * workers * atoms->sum_stride);
    for (int s = 0; s < TSR_SUM_FORCE_COUNT; s++)
        total->sums[s] += tsr_take_sum(sums, atoms->sum_stride, workers, s);
    for (int atom = 0; atom < atoms->count; atom++) {
        total->f[atom][0] += f[atom].x;
        total->f[atom][1] += f[atom].y;
        total->f[atom][2] += f[atom].z;
        if (slots[atom] >= atoms->home_slots)
            total->halo_force = fmax(total->halo_force, tsr_norm1(f[atom]));
    }
}

enum { MOST_DOMAINS = 3 };

/* All the domains exist at once, each on its own handle of the device. */
static outcome run_domains(tsr_test *t, const tsr_model *model, int count)
{
    const tsr_topology *top = &model->topology;
    const tsr_nonbonded_setup setup = tsr_test_pair_setup(model, 0.1, 0.02);
    const tsr_notes silence = {0};
    outcome total = {.f = tsr_pool_alloc(&t->pool, (size_t)top->atom_count, sizeof *total.f)};
    tsr_groups groups;
    tsr_state start;
    tsr_device *devices[MOST_DOMAINS] = {0};
    tsr_nonbonded *modules[MOST_DOMAINS] = {0};
    tsr_domain domains[MOST_DOMAINS];
    bool ok = TSR_EXPECT_OK(t, tsr_groups_find(model, &t->pool, &groups, &t->err)) &&
              TSR_EXPECT_OK(t, tsr_prepare_start(model, &groups, &model->start, &t->pool, &start,
                                                 &(int){0}, &t->err));
    for (int d = 0; ok && d < count; d++) {
        ok = TSR_EXPECT_OK(t, tsr_device_open(&t->device, &silence, &devices[d], &t->err)) &&
             TSR_EXPECT_OK(t, tsr_domain_create_slab(devices[d], model, &groups,
                                                     (tsr_slab){d, count}, TSR_SUM_FORCE_COUNT,
                                                     &t->pool, &domains[d], &t->err)) &&
             TSR_EXPECT_OK(t,
                           tsr_nonbonded_create(devices[d], &setup, &domains[d].atoms,
                                                &domains[d].grid, &silence, &modules[d], &t->err));
        if (!ok) break;
        tsr_domain_load(&domains[d], &start);
        TSR_EXPECT(t, build_lists(&domains[d], modules[d]) == 0);
        tsr_nonbonded_forces(modules[d], TSR_STREAM_MAIN, TSR_WITH_ENERGY);
    }
    for (int d = 0; ok && d < count; d++) {
        add_results(t, &domains[d], &total);
        TSR_EXPECT_OK(t, tsr_device_status(devices[d], &t->err));
    }
    for (int d = 0; d < count; d++) {
        tsr_nonbonded_destroy(modules[d]);
        tsr_device_close(devices[d]);
    }
    return total;
}

/* Shifted Lennard-Jones and Ewald pair terms are a few hundred kJ/mol/nm each, summed in single
 * precision; one missed pair well inside the cut-off is over 1. */
static void expect_reference(tsr_test *t, const tsr_model *model, const outcome *got)
{
    tsr_configuration at;
    tsr_reference want;
    const int atoms = model->topology.atom_count;
    if (!TSR_EXPECT_OK(t, tsr_configuration_of(&model->start, atoms, &t->pool, &at, &t->err)) ||
        !TSR_EXPECT_OK(
            t, tsr_reference_evaluate(model, &at, TSR_REFERENCE_PAIRS, &t->pool, &want, &t->err)))
        return;
    for (int atom = 0; atom < atoms; atom++)
        for (int d = 0; d < 3; d++) TSR_EXPECT_NEAR(t, got->f[atom][d], want.f[atom][d], 0.05);
    TSR_EXPECT_NEAR(t, got->sums[TSR_TERM_COULOMB], want.terms[TSR_TERM_COULOMB], 0.05);
    TSR_EXPECT_NEAR(t, got->sums[TSR_TERM_LJ], want.terms[TSR_TERM_LJ], 0.01);
    for (int d = 0; d < 3; d++)
        TSR_EXPECT_NEAR(t, got->sums[TSR_SUM_VIRIAL + d], want.virial[d][d], 0.05);
}

static void test_local_and_nonlocal_lists_hold_each_pair_once(tsr_test *t)
{
    for (tsr_test_shape shape = 0; shape < TSR_SHAPE_COUNT; shape++) {
        const tsr_model *model = tsr_test_solution(t, shape, 2.5);
        for (int count = 2; count <= MOST_DOMAINS; count++) {
            const outcome total = run_domains(t, model, count);
            expect_reference(t, model, &total);
            TSR_EXPECT(t, total.halo_force > 10); /* so the non-local kernel did run */
        }
    }
}

TSR_TESTS(TSR_TEST(test_local_and_nonlocal_lists_hold_each_pair_once))
