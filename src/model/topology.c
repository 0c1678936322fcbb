#include "model/topology.h"

#include "model/settings.h"

#include <stdio.h>

/* Slow classes are those of mts-level2-forces, where cross terms and restraints are always fast. */
static const struct {
    const char *name;
    int atoms;
    tsr_term term;
    int slow_class;
    bool links;
} facts[TSR_INTERACTION_COUNT] = {
    [TSR_BONDS] = {"bond", 2, TSR_TERM_BOND, 0, true},
    [TSR_G96_BONDS] = {"G96 bond", 2, TSR_TERM_G96_BOND, 0, true},
    [TSR_MORSE_BONDS] = {"Morse bond", 2, TSR_TERM_MORSE, 0, true},
    [TSR_CUBIC_BONDS] = {"cubic bond", 2, TSR_TERM_CUBIC_BOND, 0, true},
    [TSR_CONNECTIONS] = {"connection", 2, TSR_TERM_CONNECTION, 0, true},
    [TSR_HARMONIC_POTENTIALS] = {"harmonic potential", 2, TSR_TERM_HARMONIC, 0, false},
    [TSR_FENE_BONDS] = {"FENE bond", 2, TSR_TERM_FENE, 0, true},
    [TSR_RESTRAINT_POTENTIALS] = {"restraint potential", 2, TSR_TERM_RESTRAINT_POTENTIAL, 0, false},
    [TSR_ANGLES] = {"angle", 3, TSR_TERM_ANGLE, TSR_SLOW_ANGLES, false},
    [TSR_G96_ANGLES] = {"G96 angle", 3, TSR_TERM_G96_ANGLE, TSR_SLOW_ANGLES, false},
    [TSR_RESTRICTED_ANGLES] = {"restricted angle", 3, TSR_TERM_RESTRICTED_ANGLE, TSR_SLOW_ANGLES,
                               false},
    [TSR_LINEAR_ANGLES] = {"linear angle", 3, TSR_TERM_LINEAR_ANGLE, TSR_SLOW_ANGLES, false},
    [TSR_BOND_BOND_CROSSES] = {"bond-bond cross term", 3, TSR_TERM_BOND_BOND, 0, false},
    [TSR_BOND_ANGLE_CROSSES] = {"bond-angle cross term", 3, TSR_TERM_BOND_ANGLE, 0, false},
    [TSR_UREY_BRADLEYS] = {"Urey-Bradley angle", 3, TSR_TERM_UREY_BRADLEY, TSR_SLOW_ANGLES, false},
    [TSR_QUARTIC_ANGLES] = {"quartic angle", 3, TSR_TERM_QUARTIC_ANGLE, TSR_SLOW_ANGLES, false},
    [TSR_PROPER_DIHEDRALS] = {"proper dihedral", 4, TSR_TERM_PROPER_DIHEDRAL, TSR_SLOW_DIHEDRALS,
                              false},
    [TSR_RYCKAERT_BELLEMANS] = {"Ryckaert-Bellemans dihedral", 4, TSR_TERM_RYCKAERT_BELLEMANS,
                                TSR_SLOW_DIHEDRALS, false},
    [TSR_RESTRICTED_DIHEDRALS] = {"restricted dihedral", 4, TSR_TERM_RESTRICTED_DIHEDRAL,
                                  TSR_SLOW_DIHEDRALS, false},
    [TSR_BENDING_TORSIONS] = {"bending-torsion potential", 4, TSR_TERM_BENDING_TORSION,
                              TSR_SLOW_DIHEDRALS, false},
    [TSR_FOURIER_DIHEDRALS] = {"Fourier dihedral", 4, TSR_TERM_FOURIER_DIHEDRAL, TSR_SLOW_DIHEDRALS,
                               false},
    [TSR_IMPROPER_DIHEDRALS] = {"improper dihedral", 4, TSR_TERM_IMPROPER_DIHEDRAL,
                                TSR_SLOW_DIHEDRALS, false},
    [TSR_PERIODIC_IMPROPERS] = {"periodic improper", 4, TSR_TERM_PERIODIC_IMPROPER,
                                TSR_SLOW_DIHEDRALS, false},
    [TSR_CMAPS] = {"CMAP term", 5, TSR_TERM_CMAP, TSR_SLOW_DIHEDRALS, false},
    [TSR_PAIRS] = {"pair", 2, TSR_TERM_LJ_14, TSR_SLOW_PAIRS, false},
    [TSR_CHARGED_PAIRS] = {"pair with its own charges", 2, TSR_TERM_LJ_14, TSR_SLOW_PAIRS, false},
    [TSR_NON_BONDED_PAIRS] = {"non-bonded pair", 2, TSR_TERM_LJ, TSR_SLOW_PAIRS, false},
    [TSR_POSITION_RESTRAINTS] = {"position restraint", 1, TSR_TERM_POSITION_RESTRAINT, 0, false},
    [TSR_FLAT_BOTTOMED_RESTRAINTS] = {"flat-bottomed restraint", 1,
                                      TSR_TERM_FLAT_BOTTOMED_RESTRAINT, 0, false},
    [TSR_DISTANCE_RESTRAINTS] = {"distance restraint", 2, TSR_TERM_DISTANCE_RESTRAINT, 0, false},
    [TSR_ANGLE_RESTRAINTS] = {"angle restraint", 4, TSR_TERM_ANGLE_RESTRAINT, 0, false},
    [TSR_ANGLE_Z_RESTRAINTS] = {"angle restraint to z", 2, TSR_TERM_ANGLE_Z_RESTRAINT, 0, false},
    [TSR_DIHEDRAL_RESTRAINTS] = {"dihedral restraint", 4, TSR_TERM_DIHEDRAL_RESTRAINT, 0, false},
    [TSR_CONSTRAINTS] = {"constraint", 2, TSR_TERM_COUNT, 0, true},
    [TSR_SETTLES] = {"rigid water", 3, TSR_TERM_COUNT, 0, true},
};

const char *tsr_interaction_name(tsr_interaction type)
{
    return facts[type].name;
}

int tsr_interaction_atoms(tsr_interaction type)
{
    return facts[type].atoms;
}

tsr_term tsr_interaction_term(tsr_interaction type)
{
    return facts[type].term;
}

int tsr_interaction_slow_class(tsr_interaction type)
{
    return facts[type].slow_class;
}

bool tsr_interaction_links(tsr_interaction type)
{
    return facts[type].links;
}

bool tsr_has_listed_term(const tsr_topology *topology, tsr_term term)
{
    if (term == TSR_TERM_COULOMB_14) term = TSR_TERM_LJ_14;
    if (term == TSR_TERM_COULOMB) term = TSR_TERM_LJ;
    for (int type = 0; type < TSR_INTERACTION_COUNT; type++)
        if (facts[type].term == term && topology->lists[type].count > 0) return true;
    return false;
}

tsr_atom_name tsr_name_atom(const tsr_topology *topology, int atom)
{
    tsr_atom_name name = {"an atom"};
    if (atom < 0) return name;
    char molecule[80] = "";
    for (int b = 0, rest = atom, before = 0; b < topology->block_count && rest >= 0; b++) {
        const tsr_molecule_block *block = &topology->blocks[b];
        if (rest < block->copies * block->atoms_each)
            (void)snprintf(molecule, sizeof molecule, ", in molecule %d, %.40s",
                           before + rest / block->atoms_each + 1, block->name);
        rest -= block->copies * block->atoms_each;
        before += block->copies;
    }
    const tsr_atom_label *label = &topology->labels[atom];
    (void)snprintf(name.text, sizeof name.text, "atom %d (%.20s of %.20s %d%s)", atom + 1,
                   label->name, label->residue_name, label->residue_number, molecule);
    return name;
}
