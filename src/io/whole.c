#include "io/whole.h"

#include "model/molecules.h"
#include "physics/box.h"

tsr_status tsr_make_whole(const tsr_topology *topology, const tsr_vec3 box[3], tsr_vec3 *x,
                          tsr_error *err)
{
    const tsr_box lattice = tsr_make_box(box[0], box[1], box[2]);
    tsr_pool pool = {0};
    tsr_molecule_trees trees;
    const tsr_status status = tsr_find_molecules(topology, &pool, &trees, err);
    for (int n = 0; status == TSR_OK && n < topology->atom_count; n++) {
        const int atom = trees.order[n], parent = trees.parent[atom];
        if (parent < 0) continue;
        const tsr_vec3 shift = tsr_nearest_lattice_vector(lattice, tsr_sub(x[atom], x[parent]));
        x[atom] = tsr_sub(x[atom], shift);
    }
    tsr_pool_free(&pool);
    return status;
}
