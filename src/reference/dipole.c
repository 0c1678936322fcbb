/* The terms of Ewald's sum that depend on the dipole of the box. For a sphere of boxes in a
 * dielectric: de Leeuw, Perram and Smith, Proc. R. Soc. A 373, 27 (1980). For a slab, also with a
 * net charge: Ballenegger et al., J. Chem. Phys. 131, 094107 (2009). */
#include "model/molecules.h"
#include "reference/parts.h"

/* Molecules come out whole, with their first atom at a height within the box. If they are to be
 * `split`, every atom is. */
static tsr_status join_molecules(const tsr_model *model, const tsr_configuration *at, bool split,
                                 tsr_pool *scratch, double (*x)[3], tsr_error *err)
{
    const tsr_configuration alone = tsr_reference_alone(model, at);
    tsr_molecule_trees trees;
    TSR_TRY(tsr_find_molecules(&model->topology, scratch, &trees, err));
    for (const int *i = trees.order; i < trees.order + model->topology.atom_count; i++) {
        const int parent = split ? -1 : trees.parent[*i];
        const double layer = model->settings.open_z ? 0 : floor(at->x[*i][2] / at->box[2][2]);
        if (parent >= 0) tsr_nearest_image(alone.box, at->x[parent], at->x[*i], INFINITY, x[*i]);
        for (int a = 0; a < 3; a++)
            x[*i][a] += parent >= 0 ? x[parent][a] : at->x[*i][a] - layer * at->box[2][a];
    }
    return TSR_OK;
}

tsr_status tsr_reference_dipole(const tsr_model *model, const tsr_configuration *at,
                                tsr_pool *scratch, tsr_reference *sum, tsr_error *err)
{
    const tsr_settings *s = &model->settings;
    const tsr_topology *top = &model->topology;
    const bool slab = s->mesh.slab;
    const double medium = s->potential.epsilon_r;
    if ((!slab && s->mesh.epsilon_surface == 0) || medium == 0) return TSR_OK;
    double net = 0, dipole[3] = {0}, second_moment = 0;
    for (int i = 0; slab && i < top->atom_count; i++) net += top->charge[i];
    if (fabs(net) <= 0.01) net = 0; /* rounding in the topology */

    double(*x)[3] = tsr_pool_alloc(scratch, (size_t)top->atom_count, sizeof *x);
    TSR_TRY(tsr_pool_status(scratch, err));
    TSR_TRY(join_molecules(model, at, net != 0, scratch, x, err));
    for (int i = 0; i < top->atom_count; i++) {
        for (int a = slab ? 2 : 0; a < 3; a++) dipole[a] += top->charge[i] * x[i][a];
        second_moment += top->charge[i] * x[i][2] * x[i][2];
    }

    const double volume = tsr_reference_volume(at) * (s->open_z ? s->walls.mesh_z_factor : 1);
    const double k = 2 * M_PI * tsr_reference_coulomb_factor(&s->potential) / volume *
                     (slab ? 1 : medium / (2 * s->mesh.epsilon_surface + medium));
    const double of_net = -k * net * (second_moment + net * pow(at->box[2][2], 2) / 12);
    double energy = of_net;
    for (int a = 0; a < 3; a++) energy += k * dipole[a] * dipole[a];
    sum->terms[TSR_TERM_COULOMB_MESH] += energy;
    sum->virial[2][2] += of_net;
    for (int a = 0; a < 3; a++) {
        sum->virial[a][a] -= energy / 2;
        for (int b = 0; b < 3; b++) sum->virial[a][b] += k * dipole[a] * dipole[b];
        for (int i = 0; i < top->atom_count; i++)
            sum->f[i][a] -= 2 * k * top->charge[i] * (dipole[a] - (a == 2 ? net * x[i][2] : 0));
    }
    return TSR_OK;
}
