/* The kernels of listed interactions. A patch (layout.h) is a block on a GPU; the host runs the
 * same items in bonded/host.c. */
#ifndef TSR_BONDED_KERNELS_BONDED_H
#define TSR_BONDED_KERNELS_BONDED_H

#include "bonded/kernels/chains.h"
#include "bonded/kernels/restraints.h"

#define TSR_ARGS_bonded_remap(ARRAY, VALUE) \
    ARRAY(const int, atoms)                 \
    ARRAY(const int, slot_of_atom)          \
    ARRAY(int, slots)
TSR_DECLARE_ARGS(bonded_remap)

TSR_ITEM_KERNEL(bonded_remap)
{
    const int atom = a->atoms[item.index];
    a->slots[item.index] = atom < 0 ? -1 : a->slot_of_atom[atom];
}

/* All but what differs among the patch's items. */
TSR_INLINE tsr_listed tsr_start_patch(const tsr_bonded_forces_args *a, TSR_LOCAL tsr_patch *patch,
                                      int worker)
{
    const float reach = tsr_listed_reach(a->box);
    const tsr_listed it = {a, patch,           TSR_FORCES(a), TSR_SUMS(a, worker), reach, 0, false,
                           0, {0, 0, 0, 0, 0}, a->rows};
    return it;
}

TSR_INLINE void tsr_load_patch_atom(const tsr_listed *it, int place, int slot)
{
    it->patch->slots[place] = slot;
    it->patch->xq[place] = it->args->xq[slot];
    TSR_UNROLL
    for (int d = 0; d < 3; d++) it->patch->forces[d][place] = 0;
}

/* `item` is its packed places, and its record's first row. */
TSR_INLINE void tsr_unpack_item(tsr_listed *it, int code, tsr_int2 item)
{
    it->term = code & TSR_ITEM_TERM_BITS;
    it->with_pair = tsr_run_has_term(TSR_TERM_LJ_14) && (code & TSR_ITEM_WITH_PAIR);
    it->record = it->args->rows + item.y;
    it->link_count = item.x >> (4 * TSR_PLACE_BITS);
    TSR_UNROLL
    for (int n = 0; n < 4; n++)
        it->places[n] = item.x >> (n * TSR_PLACE_BITS) & (TSR_PATCH_ATOMS - 1);
    it->places[4] = tsr_listed_is(it, TSR_TERM_CMAP) ? (int)it->record[0].y : 0;
}

TSR_INLINE void tsr_run_item(tsr_listed *it, int code, tsr_int2 item)
{
    tsr_unpack_item(it, code, item);
    tsr_listed_totals totals;
    if (tsr_listed_is(it, TSR_TERM_POSITION_RESTRAINT) ||
        tsr_listed_is(it, TSR_TERM_FLAT_BOTTOMED_RESTRAINT))
        totals = tsr_position_restraint_item(it);
    else if (tsr_listed_is(it, TSR_TERM_DISTANCE_RESTRAINT))
        totals = tsr_distance_restraint_item(it);
    else
        totals = tsr_chain_item(it);
    if (it->args->outputs != TSR_FORCES_ONLY) tsr_add_virial(it->sums, totals.r_outer_f);
    if (it->args->outputs == TSR_WITH_ENERGY) tsr_add_sum(it->sums, it->term, totals.energy);
}

#if !defined(TSR_HOST)

TSR_INLINE void tsr_store_patch_atom(const tsr_listed *it, int place, int slot)
{
    TSR_UNROLL
    for (int d = 0; d < 3; d++)
        tsr_atomic_add(it->forces.narrow + d * it->forces.stride + slot,
                       it->patch->forces[d][place]);
}

/* Each item is fetched while what comes before it is still at work. */
TSR_BLOCK_KERNEL(bonded_forces, TSR_PATCH_ATOMS, 8, tsr_patch)
{
    const int place = TSR_THREAD_INDEX, slot = a->slots[TSR_BLOCK_INDEX * TSR_PATCH_ATOMS + place];
    const int first = TSR_BLOCK_INDEX * TSR_PATCH_ITEMS + place;
    int next_code = a->codes[first];
    tsr_int2 next_item = a->items[first];
    tsr_listed it = tsr_start_patch(a, shared, TSR_GPU_WORKER);
    if (slot >= 0) tsr_load_patch_atom(&it, place, slot);
    tsr_block_barrier();
    TSR_NO_UNROLL
    for (int next = TSR_PATCH_ATOMS; next <= TSR_PATCH_ITEMS; next += TSR_PATCH_ATOMS) {
        const int code = next_code;
        const tsr_int2 item = next_item;
        if (next < TSR_PATCH_ITEMS) {
            next_code = a->codes[first + next];
            next_item = a->items[first + next];
        }
        if (code != TSR_ITEM_PADDING) tsr_run_item(&it, code, item);
    }
    tsr_block_barrier();
    if (slot >= 0) tsr_store_patch_atom(&it, place, slot);
    tsr_block_barrier();
}

#endif

#endif
