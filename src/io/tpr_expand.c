/* Writes out every copy of every molecule, to give the model's flat topology. */
#include "io/tpr_sites.h"
#include "io/tpr_topology.h"

#include <limits.h>
#include <string.h>

/* Copies cost the file almost nothing, so a small one could ask for any amount of memory. An
 * all-atom protein needs about 60 indices for each atom. */
enum { MAX_INDICES_PER_ATOM = 2000 };

typedef struct sizes {
    int64_t entries[TSR_INTERACTION_COUNT];
    int64_t site_indices; /* more than there are sites, or parents */
    int64_t exclusions;
    int64_t indices; /* in all lists together */
} sizes;

static void count_entries(const tsr_tpr_interactions *interactions, int copies, sizes *total)
{
    for (int number = 0; number < TSR_TPR_FUNCTION_COUNT; number++) {
        const int64_t indices = (int64_t)copies * interactions->of_function[number].count;
        if (indices == 0) continue;
        const tsr_tpr_function *function = tsr_tpr_function_of(number);
        if (function->type == TSR_TPR_SITE)
            total->site_indices += indices;
        else
            total->entries[function->type] += indices / (function->atoms + 1);
        total->indices += indices;
    }
}

static sizes measure(tsr_tpr_cursor *in, const tsr_tpr_topology *stored, int atom_count)
{
    sizes total = {0};
    count_entries(&stored->intermolecular, 1, &total);
    for (int i = 0; i < stored->block_count; i++) {
        const tsr_tpr_block *block = &stored->blocks[i];
        count_entries(&block->molecule->interactions, block->copies, &total);
        total.exclusions += (int64_t)block->copies * block->molecule->excluded.count;
    }
    total.indices += total.exclusions;
    const int64_t allowed = (int64_t)MAX_INDICES_PER_ATOM * atom_count + (int64_t)in->size;
    if (total.indices > allowed || total.indices > INT_MAX)
        in->status = tsr_fail(in->err, TSR_ERR_UNSUPPORTED,
                              "%s: its interactions and exclusions take %lld indices; the limits "
                              "are %d for each atom and %d in all",
                              in->path, (long long)total.indices, MAX_INDICES_PER_ATOM, INT_MAX);
    return total;
}

static void allocate(tsr_tpr_cursor *in, const sizes *total, tsr_pool *pool, tsr_topology *out)
{
    const int count = out->atom_count;
    out->mass = TSR_TPR_NEW(in, pool, float, count);
    out->charge = TSR_TPR_NEW(in, pool, float, count);
    out->lj_type = TSR_TPR_NEW(in, pool, int, count);
    out->labels = TSR_TPR_NEW(in, pool, tsr_atom_label, count);
    out->exclusion_start = TSR_TPR_NEW(in, pool, int, count + 1);
    out->excluded = TSR_TPR_NEW(in, pool, int, total->exclusions);
    for (int type = 0; type < TSR_INTERACTION_COUNT; type++) {
        const int64_t entries = total->entries[type];
        out->lists[type].atoms = TSR_TPR_NEW(in, pool, int, tsr_interaction_atoms(type) * entries);
        out->lists[type].parameters = TSR_TPR_NEW(in, pool, int, entries);
        if (tsr_interaction_is_anchored(type))
            out->lists[type].references = TSR_TPR_NEW(in, pool, tsr_vec3, entries);
    }
    if (total->site_indices > 0) tsr_tpr_allocate_sites(in, total->site_indices, pool, &out->sites);
}

static void allocate_state_b(tsr_tpr_cursor *in, const sizes *total, tsr_pool *pool,
                             tsr_topology *out)
{
    out->mass_b = TSR_TPR_NEW(in, pool, float, out->atom_count);
    out->charge_b = TSR_TPR_NEW(in, pool, float, out->atom_count);
    out->lj_type_b = TSR_TPR_NEW(in, pool, int, out->atom_count);
    for (int type = 0; type < TSR_INTERACTION_COUNT; type++)
        if (tsr_interaction_is_anchored(type))
            out->lists[type].references_b = TSR_TPR_NEW(in, pool, tsr_vec3, total->entries[type]);
}

/* The file's sets are the table of atom types, then the rest. One more, of zeros, serves the
 * connections that have none. */
static void split_parameters(tsr_tpr_cursor *in, const tsr_tpr_topology *stored, tsr_pool *pool,
                             tsr_topology *out)
{
    const int table_size = out->lj_type_count * out->lj_type_count;
    const int rest = stored->set_count - table_size;
    out->parameter_count = rest + 1;
    out->lj_table = TSR_TPR_NEW(in, pool, tsr_lj_pair, table_size);
    out->parameters = TSR_TPR_NEW(in, pool, tsr_parameters, out->parameter_count);
    if (!out->lj_table || !out->parameters) return;
    for (int i = 0; i < table_size; i++)
        out->lj_table[i] = (tsr_lj_pair){stored->sets[i].value[0], stored->sets[i].value[1]};
    memcpy(out->parameters, stored->sets + table_size, (size_t)rest * sizeof *out->parameters);
    if (out->mass_b)
        out->parameters_b = TSR_TPR_NEW(in, pool, tsr_parameters, out->parameter_count);
    if (out->parameters_b)
        memcpy(out->parameters_b, stored->sets_b + table_size,
               (size_t)rest * sizeof *out->parameters);
}

/* The atoms of `entries` count from first_atom. The references of `copy` start there too. */
static void append_entries(tsr_tpr_cursor *in, tsr_interaction type, tsr_tpr_list entries,
                           int first_atom, const tsr_tpr_block *copy, tsr_topology *out)
{
    const int width = tsr_interaction_atoms(type);
    const int table_size = out->lj_type_count * out->lj_type_count;
    const bool restrains = tsr_interaction_is_anchored(type);
    tsr_interaction_list *list = &out->lists[type];
    const bool has_b = list->references_b != NULL;
    if ((restrains && !copy->references) || (has_b && !copy->references_b)) {
        tsr_tpr_require(in, false, "number of restraint positions");
        return;
    }
    for (int at = 0; at < entries.count; at += width + 1, list->count++) {
        const int set = entries.items[at], *atoms = &entries.items[at + 1];
        list->parameters[list->count] = set < 0 ? out->parameter_count - 1 : set - table_size;
        for (int i = 0; i < width; i++)
            list->atoms[width * list->count + i] = first_atom + atoms[i];
        if (restrains) list->references[list->count] = copy->references[atoms[0]];
        if (has_b) list->references_b[list->count] = copy->references_b[atoms[0]];
    }
}

static void append_interactions(tsr_tpr_cursor *in, const tsr_tpr_topology *stored,
                                const tsr_tpr_interactions *interactions, int first_atom,
                                const tsr_tpr_block *copy, tsr_topology *out)
{
    for (int number = 0; number < TSR_TPR_FUNCTION_COUNT; number++) {
        const tsr_tpr_list entries = interactions->of_function[number];
        if (entries.count == 0) continue;
        const tsr_interaction type = tsr_tpr_function_of(number)->type;
        if (type == TSR_TPR_SITE)
            tsr_tpr_append_sites(in, stored->sets, number, entries, first_atom, &out->sites);
        else
            append_entries(in, type, entries, first_atom, copy, out);
    }
}

/* A `residue_number` of 0 keeps the stored ones. */
static void append_atoms(const tsr_tpr_molecule *molecule, int first_atom, int residue_number,
                         tsr_topology *out)
{
    const int *start = molecule->exclusion_start.items, *excluded = molecule->excluded.items;
    int exclusions = out->exclusion_start[first_atom];
    for (int i = 0; i < molecule->atom_count; i++) {
        const tsr_tpr_atom *atom = &molecule->atoms[i];
        const tsr_tpr_residue *residue = &molecule->residues[atom->residue];
        out->mass[first_atom + i] = atom->mass;
        out->charge[first_atom + i] = atom->charge;
        out->lj_type[first_atom + i] = atom->lj_type;
        if (out->mass_b) {
            out->mass_b[first_atom + i] = atom->mass_b;
            out->charge_b[first_atom + i] = atom->charge_b;
            out->lj_type_b[first_atom + i] = atom->lj_type_b;
        }
        out->labels[first_atom + i] = (tsr_atom_label){
            atom->name, residue->name, residue_number ? residue_number : residue->number,
            atom->atomic_number};
        for (int at = start[i]; at < start[i + 1]; at++)
            if (excluded[at] != i) out->excluded[exclusions++] = first_atom + excluded[at];
        out->exclusion_start[first_atom + i + 1] = exclusions;
    }
}

/* Molecules of one residue are numbered on from the highest number in any other molecule. */
static int highest_kept_residue(const tsr_tpr_topology *stored)
{
    int highest = 0;
    for (int i = 0; i < stored->molecule_count; i++) {
        const tsr_tpr_molecule *molecule = &stored->molecules[i];
        for (int j = 0; molecule->residue_count > 1 && j < molecule->residue_count; j++)
            highest = tsr_imax(highest, molecule->residues[j].number);
    }
    return tsr_imin(highest, INT_MAX - TSR_MAX_ATOMS);
}

void tsr_tpr_expand_topology(tsr_tpr_cursor *in, const tsr_tpr_topology *stored, bool with_b,
                             tsr_pool *pool, tsr_topology *out)
{
    const sizes total = measure(in, stored, out->atom_count);
    allocate(in, &total, pool, out);
    if (with_b) allocate_state_b(in, &total, pool, out);
    split_parameters(in, stored, pool, out);
    out->blocks = TSR_TPR_NEW(in, pool, tsr_molecule_block, stored->block_count);
    if (in->status != TSR_OK) return;

    int first_atom = 0, last_residue = highest_kept_residue(stored);
    for (int i = 0; i < stored->block_count; i++) {
        const tsr_tpr_molecule *molecule = stored->blocks[i].molecule;
        tsr_tpr_block rest = stored->blocks[i];
        out->blocks[out->block_count++] =
            (tsr_molecule_block){molecule->name, rest.copies, molecule->atom_count};
        const bool renumber =
            molecule->residue_count == 1 && molecule->atom_count < out->atom_count;
        for (int copy = 0; copy < stored->blocks[i].copies; copy++) {
            append_atoms(molecule, first_atom, renumber ? ++last_residue : 0, out);
            append_interactions(in, stored, &molecule->interactions, first_atom, &rest, out);
            first_atom += molecule->atom_count;
            if (!rest.references) continue;
            rest.references += molecule->atom_count;
            rest.references_b += molecule->atom_count;
        }
    }
    append_interactions(in, stored, &stored->intermolecular, 0, &(tsr_tpr_block){0}, out);
}
