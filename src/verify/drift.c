#include "verify/drift.h"

/* What an integrator conserves differs from the energy by a few hundredths of the heat in the
 * fastest vibrations. So a system that warms or cools seems to drift by this share of that change.
 */
static const double shadow_share = 0.02;

/* Blocks within one vibration are not independent, and their scatter is no error bar. */
enum { LEAST_STEPS = 10 * TSR_DRIFT_BLOCKS };

void tsr_add_drift_sample(tsr_drift *drift, int64_t step, int64_t steps, double dt,
                          const tsr_energies *energies)
{
    struct tsr_drift_block *block = &drift->blocks[step * TSR_DRIFT_BLOCKS / (steps + 1)];
    drift->steps = steps;
    block->samples++;
    block->time += (double)step * dt;
    block->conserved += energies->conserved;
    block->kinetic += energies->kinetic;
}

bool tsr_is_driven(const tsr_settings *settings)
{
    for (int n = 0; n < settings->pull.coordinate_count; n++)
        if (settings->pull.coordinates[n].rate != 0) return true;
    return settings->alchemy.is_on && settings->alchemy.lambda_per_step != 0;
}

static bool has_charges(const tsr_model *model)
{
    for (int atom = 0; atom < model->topology.atom_count; atom++)
        if (model->topology.charge[atom] != 0) return true;
    return false;
}

const char *tsr_energy_leak(const tsr_model *model)
{
    const tsr_settings *s = &model->settings;
    const tsr_potential *p = &s->potential;
    const tsr_topology *top = &model->topology;
    if (tsr_is_driven(s)) return "a moving lambda or pull reference does work on the system";
    for (int a = 0; a < 3; a++)
        if (s->field[a].amplitude != 0) return "the electric field does work on the system";
    if (p->coulomb == TSR_COULOMB_CUTOFF && has_charges(model))
        return "with coulombtype = Cut-off, the force jumps at the cut-off";
    if (p->lj_modifier == TSR_MODIFIER_NONE)
        return "with no vdw-modifier, the energy jumps at the cut-off";
    if (top->lists[TSR_DISTANCE_RESTRAINTS].count > 0 && s->distance_restraints.equal_weights)
        return "the forces of disre-weighting = equal have no potential";
    if (top->frozen && top->lists[TSR_CONSTRAINTS].count + top->lists[TSR_SETTLES].count > 0)
        return "constraints on frozen atoms need not conserve energy";
    return NULL;
}

/* The slopes from block to block are independent if the energy wanders as a random walk, and their
 * scatter overstates the error if it only fluctuates. */
tsr_finding *tsr_judge_drift(const tsr_model *model, const tsr_drift *drift, const char *name,
                             tsr_findings *findings)
{
    enum { SLOPES = TSR_DRIFT_BLOCKS - 2 };
    double sum = 0, sum2 = 0, warming = 0;
    for (const struct tsr_drift_block *a = drift->blocks + 1; a <= drift->blocks + SLOPES; a++) {
        const struct tsr_drift_block *b = a + 1;
        if (drift->steps < LEAST_STEPS || a->samples == 0 || b->samples == 0)
            return tsr_state_finding(findings, TSR_ON_RUN, name, TSR_NOT_CHECKED, TSR_TOO_SHORT);
        const double span =
            (b->time / b->samples - a->time / a->samples) * model->topology.atom_count;
        const double slope = (b->conserved / b->samples - a->conserved / a->samples) / span;
        sum += slope;
        sum2 += slope * slope;
        warming += (b->kinetic / b->samples - a->kinetic / a->samples) / span / SLOPES;
    }
    const double mean = sum / SLOPES;
    const double scatter = sqrt(fmax(sum2 / SLOPES - mean * mean, 0) / (SLOPES - 1));

    /* A tighter tolerance binds the pair list alone, and not the time step. */
    const double tolerance = model->settings.list.drift_tolerance;
    const tsr_measurement measured = {
        NAN, mean, hypot(scatter, shadow_share * warming), fmax(tolerance, TSR_USUAL_TOLERANCE),
        (float)tolerance >= (float)TSR_USUAL_TOLERANCE ? TSR_BY_TOLERANCE : TSR_BY_USUAL_TOLERANCE};
    tsr_finding *finding = tsr_judge(findings, TSR_ON_RUN, name, measured);
    tsr_excuse(finding, tsr_energy_leak(model));
    if (finding->outcome == TSR_FAILED)
        tsr_remark(finding, "the usual causes are a long dt, missed pairs, and forces that jump at "
                            "the cut-off");
    return finding;
}
