/* A limit is the error of the yardstick's `asked` results, with a margin, and what single precision
 * adds. That error is one sample, which can be small by chance: so each limit has a floor. */
#include "verify/accuracy.h"

#include "io/energy_table.h"
#include "physics/constants.h"

/* On the input's own error: for an r.m.s. or a sum, and for the largest of many samples. */
static const double margin = 1.25, margin_of_largest = 2.5;

/* Relative: for a float's sum of pair terms, and for the force on one atom, where terms cancel. */
static const double sum_rounding = 2e-6, force_rounding = 1e-5, worst_force_rounding = 2e-4;

/* In kJ/mol/nm. Rounding errors do not fall below those of a thermal force, even where forces
 * cancel. The error of a force above that of a clash is scaled down in proportion. */
static const double thermal_force = 1e3, clash_force = 1e4;

/* Of the r.m.s. force: no input's Ewald sums excuse more. The defaults err by 0.07% in water. */
static const double most_ewald_error = 0.01;

/* A tuned split makes other random errors than the input's, which hold over this distance, in nm;
 * and may bias the pressure by this much, in bar. */
static const double error_range = 0.1, tuned_pressure = 0.5;

static const char by_precision[] = "single precision", by_mesh[] = "mesh, ewald-rtol",
                  by_lj_mesh[] = "mesh, ewald-rtol-lj";
static const char no_mesh[] = "a converged Ewald sum for this box needs over 4 GB";

static double norm2(const double v[3])
{
    return v[0] * v[0] + v[1] * v[1] + v[2] * v[2];
}

static const char *basis_of_forces(const tsr_model *model)
{
    const tsr_potential *potential = &model->settings.potential;
    if (potential->coulomb == TSR_COULOMB_EWALD) return by_mesh;
    return potential->lj_mesh != TSR_NO_LJ_MESH ? by_lj_mesh : by_precision;
}

typedef struct tally {
    int count;
    double sum2, largest;
} tally;

/* NaN sticks. */
static void add_sample(tally *t, double value)
{
    t->count++;
    t->sum2 += value * value;
    if (value > t->largest || isnan(value)) t->largest = value;
}

static double rms_of(tally t)
{
    return t.count > 0 ? sqrt(t.sum2 / t.count) : 0;
}

typedef struct force_tallies {
    tally size, asked, engine;
    double blur; /* kJ/mol: what the rounding of all positions does to an energy */
} force_tallies;

static force_tallies tally_forces(const tsr_probe *probe, const tsr_yardstick *y)
{
    const tsr_topology *top = &probe->subject.model.topology;
    force_tallies t = {0};
    for (int i = 0; i < top->atom_count; i++) {
        const double *exact = y->exact.f[i], *asked = y->asked.f[i], size = sqrt(norm2(exact));
        t.blur += size * size + thermal_force * thermal_force;
        if (top->mass[i] == 0 || y->is_tied[i]) continue;
        const double weight = clash_force / fmax(size, clash_force);
        add_sample(&t.size, weight * size);
        add_sample(&t.asked,
                   weight * sqrt(norm2((const double[]){asked[0] - exact[0], asked[1] - exact[1],
                                                        asked[2] - exact[2]})));
        for (int flavour = 0; flavour < TSR_STEP_FLAVOURS && probe->f[flavour]; flavour++) {
            const tsr_vec3 f = probe->f[flavour][i];
            add_sample(&t.engine, weight * sqrt(norm2((const double[]){
                                               f.x - exact[0], f.y - exact[1], f.z - exact[2]})));
        }
    }
    t.blur = y->resolution * sqrt(t.blur);
    return t;
}

static void judge_forces(const tsr_probe *probe, const force_tallies *t, tsr_findings *findings)
{
    if (t->size.count == 0) {
        tsr_state_finding(findings, TSR_ON_FORCES, "Forces", TSR_NOT_CHECKED,
                          "every atom has a pair that rounding can take across the cut-off");
        return;
    }
    const char *basis = basis_of_forces(&probe->subject.model);
    const double chance = 1 / sqrt(t->size.count);
    const double floor_of_worst = worst_force_rounding * fmax(t->size.largest, thermal_force);
    const double typical = fmax(rms_of(t->size), thermal_force);
    const double as_asked = (margin + 3 * chance) * rms_of(t->asked) + force_rounding * typical +
                            chance * floor_of_worst;
    const bool is_coarse =
        basis != by_precision && margin * rms_of(t->asked) > most_ewald_error * typical;
    tsr_finding *rms =
        tsr_judge(findings, TSR_ON_FORCES, "Forces, r.m.s.",
                  (tsr_measurement){rms_of(t->size), rms_of(t->engine), 0,
                                    is_coarse ? most_ewald_error * typical : as_asked,
                                    is_coarse ? "1% of the force" : basis});
    if (is_coarse)
        tsr_remark(rms,
                   "the input's own Ewald sums err by %.1e, which widens the limits that they set; "
                   "lower fourierspacing or ewald-rtol",
                   rms_of(t->asked));
    tsr_judge(findings, TSR_ON_FORCES, "Forces, largest",
              (tsr_measurement){t->size.largest, t->engine.largest, 0,
                                margin_of_largest * t->asked.largest + floor_of_worst, basis});
}

/* In kJ/mol. */
static double tuned_scatter(const tsr_probe *probe, const force_tallies *t)
{
    const tsr_model *model = &probe->subject.model;
    if (!tsr_is_prolate(&model->settings.potential)) return 0;
    return error_range * rms_of(t->asked) * sqrt(model->topology.atom_count);
}

/* All nine elements, as the pressures that they make. */
static void judge_virial(const tsr_probe *probe, const tsr_yardstick *y, const force_tallies *t,
                         tsr_findings *findings)
{
    const tsr_model *model = &probe->subject.model;
    tally size = {0}, asked = {0}, engine = {0};
    for (int a = 0; a < 3; a++)
        for (int b = 0; b < 3; b++) {
            const double exact = y->exact.virial[a][b];
            add_sample(&size, fabs(exact));
            add_sample(&asked, fabs(y->asked.virial[a][b] - exact));
            add_sample(&engine, fabs(probe->virial[a][b] - exact));
        }
    double sizes = size.largest;
    for (int term = 0; term < TSR_TERM_COUNT; term++) sizes += y->asked.sizes[term];
    const double limit = margin * asked.largest + 3 * t->blur + sum_rounding / 4 * sizes +
                         y->tied_virial + tuned_scatter(probe, t);
    const double bar = 2 * TSR_BAR_PER_ENERGY_DENSITY / y->volume;
    const double bias = tsr_is_prolate(&model->settings.potential) ? tuned_pressure : 0;
    tsr_judge(findings, TSR_ON_FORCES, "Virial, in bar",
              (tsr_measurement){bar * size.largest, bar * engine.largest, 0, bar * limit + bias,
                                basis_of_forces(model)});
}

double tsr_row_energy(const tsr_energy_row *row, const double terms[TSR_TERM_COUNT])
{
    double sum = 0;
    for (int term = 0; term < TSR_TERM_COUNT; term++)
        if (row->has[term]) sum += terms[term];
    return sum;
}

static tsr_energy_row open_row(const tsr_model *model, tsr_term term)
{
    tsr_energy_row row = {.name = tsr_term_name(term), .basis = by_precision};
    row.has[term] = true;
    if (term == TSR_TERM_COULOMB && tsr_reports_term(model, TSR_TERM_COULOMB_MESH)) {
        row.name = "Coulomb (SR + recip.)";
        row.basis = by_mesh;
        row.has[TSR_TERM_COULOMB_MESH] = true;
    } else if (term == TSR_TERM_LJ && tsr_reports_term(model, TSR_TERM_LJ_MESH)) {
        row.name = "LJ (SR + recip.)";
        row.basis = by_lj_mesh;
        row.has[TSR_TERM_LJ_MESH] = true;
    }
    return row;
}

static void set_limit(tsr_energy_row *row, const tsr_probe *probe, const tsr_yardstick *y,
                      const force_tallies *t)
{
    for (int term = 0; term < TSR_TERM_COUNT; term++)
        if (row->has[term]) row->size += fmax(y->asked.sizes[term], fabs(probe->reported[term]));
    const double own = tsr_row_energy(row, y->asked.terms) - tsr_row_energy(row, y->exact.terms);
    row->limit = margin * fabs(own) + sum_rounding * row->size + t->blur;
    if (y->lacks_mesh && (row->has[TSR_TERM_COULOMB_MESH] || row->has[TSR_TERM_LJ_MESH]))
        row->obstacle = no_mesh;
    if (row->has[TSR_TERM_LJ]) row->limit += y->tied_lj;
    if (row->has[TSR_TERM_COULOMB]) row->limit += y->tied_coulomb + tuned_scatter(probe, t);
}

tsr_energy_rows tsr_make_energy_rows(const tsr_probe *probe, const tsr_yardstick *yardstick)
{
    const tsr_model *model = &probe->subject.model;
    const force_tallies t = tally_forces(probe, yardstick);
    tsr_energy_rows rows = {0};
    tsr_energy_row potential = {.name = "Potential", .basis = "the limits above"};
    for (tsr_term term = 0; term < TSR_TERM_COUNT; term++) {
        potential.has[term] = true;
        if (!tsr_reports_term(model, term) || term == TSR_TERM_COULOMB_MESH ||
            term == TSR_TERM_LJ_MESH)
            continue;
        tsr_energy_row *row = &rows.of[rows.count++];
        *row = open_row(model, term);
        set_limit(row, probe, yardstick, &t);
        if (row->obstacle) potential.obstacle = row->obstacle;
        potential.size += row->size;
        potential.limit += row->limit;
    }
    rows.of[rows.count++] = potential;
    return rows;
}

static void judge_energies(const tsr_probe *probe, const tsr_yardstick *y, tsr_findings *findings)
{
    /* The reference has no pulling. */
    double reported[TSR_TERM_COUNT];
    for (int term = 0; term < TSR_TERM_COUNT; term++)
        reported[term] = term == TSR_TERM_PULL ? 0 : probe->reported[term];
    const tsr_energy_rows rows = tsr_make_energy_rows(probe, y);
    for (const tsr_energy_row *row = rows.of; row < rows.of + rows.count; row++) {
        if (row->has[TSR_TERM_PULL] && !row->has[TSR_TERM_LJ]) continue;
        const double energy = tsr_row_energy(row, reported);
        if (row->obstacle)
            tsr_state_finding(findings, TSR_ON_ENERGIES, row->name, TSR_NOT_CHECKED, "%s",
                              row->obstacle);
        else
            tsr_judge(findings, TSR_ON_ENERGIES, row->name,
                      (tsr_measurement){energy, energy - tsr_row_energy(row, y->exact.terms), 0,
                                        row->limit, row->basis});
    }
}

void tsr_judge_accuracy(const tsr_probe *probe, const tsr_yardstick *yardstick,
                        tsr_findings *findings)
{
    static const char overlap[] =
        "atoms overlap at the start; verify an input made after minimising";
    const tsr_model *model = &probe->subject.model;
    if (probe->are_forces_void || yardstick->lacks_mesh) {
        tsr_state_finding(findings, TSR_ON_FORCES, "Forces, virial", TSR_NOT_CHECKED, "%s",
                          probe->are_forces_void ? overlap : no_mesh);
    } else {
        const force_tallies t = tally_forces(probe, yardstick);
        judge_forces(probe, &t, findings);
        judge_virial(probe, yardstick, &t, findings);
    }
    if (probe->are_energies_void)
        tsr_state_finding(findings, TSR_ON_ENERGIES, "Energies", TSR_NOT_CHECKED, "%s", overlap);
    else
        judge_energies(probe, yardstick, findings);
    if (model->settings.pull.coordinate_count > 0)
        tsr_state_finding(findings, TSR_ON_ENERGIES, "Pulling", TSR_NOT_CHECKED,
                          "the reference has none, so it is left out of the lines above");
    if (model->settings.alchemy.is_on)
        tsr_state_finding(findings, TSR_ON_ENERGIES, "dH/dl, energy gaps", TSR_NOT_CHECKED,
                          "only the energy at the run's own lambda is");
    if (model->topology.energy_groups.count > 1)
        tsr_state_finding(findings, TSR_ON_ENERGIES, "Energy groups", TSR_NOT_CHECKED,
                          "only the sums over all groups are");
}
