/* What the system is made of. Atoms are numbered from 0, over the whole system. */
#ifndef TSR_MODEL_TOPOLOGY_H
#define TSR_MODEL_TOPOLOGY_H

#include "physics/potential.h"
#include "physics/site_forms.h"
#include "physics/terms.h"
#include "physics/vector.h"

enum { TSR_MAX_ATOMS = 30000000, TSR_MAX_PARAMETERS = 6 };

/* Each comment gives the atoms of an entry, then its parameters. Angles are in radians. */
typedef enum tsr_interaction {
    TSR_BONDS,                /* i j: length, k */
    TSR_G96_BONDS,            /* i j: length squared, k */
    TSR_MORSE_BONDS,          /* i j: length, depth, beta */
    TSR_CUBIC_BONDS,          /* i j: length, k, cubic factor */
    TSR_CONNECTIONS,          /* i j: none. They only hold a molecule together in output */
    TSR_HARMONIC_POTENTIALS,  /* i j: length, k */
    TSR_FENE_BONDS,           /* i j: greatest length, k */
    TSR_RESTRAINT_POTENTIALS, /* i j: low, up1, up2, k */
    TSR_ANGLES,               /* i j k: angle, k */
    TSR_G96_ANGLES,           /* i j k: cosine of the angle, k */
    TSR_RESTRICTED_ANGLES,    /* i j k: angle, k */
    TSR_LINEAR_ANGLES,        /* i j k: k, the weight of i in the place of j */
    TSR_BOND_BOND_CROSSES,    /* i j k: length of i-j, of j-k, k */
    TSR_BOND_ANGLE_CROSSES,   /* i j k: length of i-j, of j-k, of i-k, k */
    TSR_UREY_BRADLEYS,        /* i j k: angle, k, length of i-k, its k */
    TSR_QUARTIC_ANGLES,       /* i j k: angle, c0 to c4 */
    TSR_PROPER_DIHEDRALS,     /* i j k l: phase, k, multiplicity */
    TSR_RYCKAERT_BELLEMANS,   /* i j k l: c0 to c5 */
    TSR_RESTRICTED_DIHEDRALS, /* i j k l: angle, k */
    TSR_BENDING_TORSIONS,     /* i j k l: k, a0 to a4 */
    TSR_FOURIER_DIHEDRALS,    /* i j k l: c0 to c5 of the equivalent Ryckaert-Bellemans form */
    TSR_IMPROPER_DIHEDRALS,   /* i j k l: angle, k */
    TSR_PERIODIC_IMPROPERS,   /* i j k l: phase, k, multiplicity */
    TSR_CMAPS,                /* i j k l m: grid */
    TSR_PAIRS,                /* i j: c6, c12. Charges are the atoms', times pair_charge_scale */
    TSR_CHARGED_PAIRS,        /* i j: charge scale, qi, qj, c6, c12 */
    TSR_NON_BONDED_PAIRS,     /* i j: qi, qj, c6, c12. They count as short-ranged energies */
    TSR_POSITION_RESTRAINTS,  /* i: kx, ky, kz */
    TSR_FLAT_BOTTOMED_RESTRAINTS, /* i: geometry, radius (negative keeps the atom out), k */
    TSR_DISTANCE_RESTRAINTS,      /* i j: label, kind, low, up1, up2, factor on k */
    TSR_ANGLE_RESTRAINTS,         /* i j k l: angle between i-j and k-l, k, multiplicity */
    TSR_ANGLE_Z_RESTRAINTS,       /* i j: angle between i-j and z, k, multiplicity */
    TSR_DIHEDRAL_RESTRAINTS,      /* i j k l: angle, half width, k */
    TSR_CONSTRAINTS,              /* i j: length */
    TSR_SETTLES,                  /* O H H: length of O-H, of H-H */
    TSR_INTERACTION_COUNT
} tsr_interaction;

typedef enum tsr_flat_geometry {
    TSR_FLAT_SPHERE = 1,
    TSR_FLAT_CYLINDER, /* along z */
    TSR_FLAT_LAYER_X,
    TSR_FLAT_LAYER_Y,
    TSR_FLAT_LAYER_Z,
    TSR_FLAT_CYLINDER_X,
    TSR_FLAT_CYLINDER_Y,
    TSR_FLAT_CYLINDER_Z,
    TSR_FLAT_GEOMETRY_END
} tsr_flat_geometry;

/* Successive distance restraints with the same index of parameters act as one, on the mean distance
 * of their pairs. Those of this kind take no notice of equal_weights. */
enum { TSR_ALWAYS_CONSERVATIVE = 2 };

/* Whether its entries have reference positions. */
static inline bool tsr_interaction_is_anchored(tsr_interaction type)
{
    return type == TSR_POSITION_RESTRAINTS || type == TSR_FLAT_BOTTOMED_RESTRAINTS;
}

const char *tsr_interaction_name(tsr_interaction type); /* of one entry, for messages */
int tsr_interaction_atoms(tsr_interaction type);
/* TSR_TERM_COUNT for a constraint. Pairs also add to the Coulomb term that goes with this one. */
tsr_term tsr_interaction_term(tsr_interaction type);
/* The TSR_SLOW_ bit that makes it a slow force, or 0 if none does. */
int tsr_interaction_slow_class(tsr_interaction type);
/* Whether it is a chemical bond, which joins an entry's first atom and the others in a molecule. */
bool tsr_interaction_links(tsr_interaction type);

typedef struct tsr_parameters {
    double value[TSR_MAX_PARAMETERS];
} tsr_parameters;

typedef struct tsr_interaction_list {
    int count;
    int *atoms;      /* [count][tsr_interaction_atoms(type)] */
    int *parameters; /* [count], into the topology's parameters */
    /* [count], for both kinds of position restraint. See tsr_restraint_scaling for what they mean.
     */
    tsr_vec3 *references;
    tsr_vec3 *centres;                  /* box fractions; only with TSR_RESTRAINTS_FOLLOW_CENTRE */
    tsr_vec3 *references_b, *centres_b; /* the same in state B; NULL without free energy */
} tsr_interaction_list;

/* Site s is atom[s], and has the parents from start[s] up to start[s + 1]. A parent may be a site
 * too, but none descends from itself. */
typedef struct tsr_sites {
    int count;
    int *atom, *start;
    tsr_site_form *form;
    int *parents;
    float *weights;
} tsr_sites;

enum { TSR_FROZEN_X = 1, TSR_FROZEN_Y = 2, TSR_FROZEN_Z = 4, TSR_FROZEN = 7 };

typedef struct tsr_atom_label {
    const char *name;
    const char *residue_name;
    int residue_number; /* as a .gro file shows it, before wrapping */
    int atomic_number;  /* 0 or less if unknown */
} tsr_atom_label;

/* Successive molecules of one type. */
typedef struct tsr_molecule_block {
    const char *name;
    int copies, atoms_each;
} tsr_molecule_block;

/* A division of the atoms into named groups. */
typedef struct tsr_partition {
    int count;
    const char **names;
    tsr_u8 *of_atom; /* NULL puts every atom in group 0. The value `count` means in none */
} tsr_partition;

static inline int tsr_group_of(const tsr_partition *partition, int atom)
{
    return partition->of_atom ? partition->of_atom[atom] : 0;
}

typedef struct tsr_topology {
    const char *title;
    int atom_count;
    float *mass;   /* u; positive, but 0 for exactly the virtual sites */
    float *charge; /* e */
    int *lj_type;
    tsr_atom_label *labels;
    int block_count; /* only for messages; 0 if molecules have no names */
    tsr_molecule_block *blocks;
    tsr_u8 *frozen; /* TSR_FROZEN_ bits; NULL if no atom has any */
    tsr_sites sites;

    int lj_type_count;
    tsr_lj_pair *lj_table; /* [lj_type_count][lj_type_count], symmetric */

    /* Atom i has no non-bonded interaction with excluded[exclusion_start[i]] up to, but not
     * including, excluded[exclusion_start[i + 1]]. Symmetric, and no atom lists itself. */
    int *exclusion_start;
    int *excluded;

    int parameter_count;
    tsr_parameters *parameters;
    tsr_interaction_list lists[TSR_INTERACTION_COUNT];
    double pair_charge_scale; /* fudgeQQ */

    /* [cmap_count][cmap_size][cmap_size][4]: E, dE/dphi, dE/dpsi, d2E/dphi dpsi, per radian. Point
     * (i, j) lies at phi = -pi + 2 pi i / cmap_size, and psi likewise from j. */
    int cmap_count, cmap_size;
    double *cmaps;

    /* State B, for every atom and set of parameters. All are NULL without free energy. */
    float *mass_b, *charge_b;
    int *lj_type_b;
    tsr_parameters *parameters_b;

    tsr_partition thermostat_groups; /* at least one */
    tsr_partition momentum_groups;   /* for centre-of-mass removal */
    tsr_partition energy_groups;     /* every atom is in one; a count of 0 is as 1 */
    tsr_partition xtc_groups;        /* group 0 is written */
} tsr_topology;

typedef struct tsr_atom_name {
    char text[192];
} tsr_atom_name;

/* For messages: "atom 17 (OW of SOL 6, in molecule 2, SOL)". Atom -1 is "an atom". */
tsr_atom_name tsr_name_atom(const tsr_topology *topology, int atom);

/* Whether any listed interaction adds to the term. */
bool tsr_has_listed_term(const tsr_topology *topology, tsr_term term);

#endif
