"""Builds the heavy atoms of an alpha helix from ideal geometry, in angstroms and degrees."""

import math

Vector = tuple[float, float, float]
Residue = dict[str, Vector]

PHI, PSI, OMEGA = -57.0, -47.0, 180.0

# An atom d is placed from three earlier ones by the row ("a b c d", |cd|, angle bcd, torsion abcd).
_BETA = ("N C CA CB", 1.53, 110.5, 122.6)
_GAMMA = ("N CA CB CG", 1.52, 114.0, -70.0)
_DELTA = ("CA CB CG CD", 1.52, 112.0, 180.0)
_SIDE_CHAINS = {
    "ALA": [_BETA],
    "SER": [_BETA, ("N CA CB OG", 1.42, 111.0, -65.0)],
    "LEU": [
        _BETA,
        _GAMMA,
        ("CA CB CG CD1", 1.52, 110.5, 175.0),
        ("CA CB CG CD2", 1.52, 110.5, -63.0),
    ],
    "LYS": [
        _BETA,
        _GAMMA,
        _DELTA,
        ("CB CG CD CE", 1.52, 112.0, 180.0),
        ("CG CD CE NZ", 1.49, 112.0, 180.0),
    ],
    "GLU": [
        _BETA,
        _GAMMA,
        _DELTA,
        ("CB CG CD OE1", 1.25, 118.5, -20.0),
        ("CB CG CD OE2", 1.25, 118.5, 160.0),
    ],
    "GLN": [
        _BETA,
        _GAMMA,
        _DELTA,
        ("CB CG CD OE1", 1.23, 121.0, -30.0),
        ("CB CG CD NE2", 1.33, 116.5, 150.0),
    ],
    "PHE": [
        _BETA,
        ("N CA CB CG", 1.50, 114.0, 180.0),
        ("CA CB CG CD1", 1.39, 120.0, 80.0),
        ("CA CB CG CD2", 1.39, 120.0, -100.0),
        ("CB CG CD1 CE1", 1.39, 120.0, 180.0),
        ("CB CG CD2 CE2", 1.39, 120.0, 180.0),
        ("CG CD1 CE1 CZ", 1.39, 120.0, 0.0),
    ],
}
_CARBONYL = ("N CA C O", 1.23, 120.5, PSI + 180)


def direction(start: Vector, end: Vector) -> Vector:
    x, y, z = ((e - s) / math.dist(start, end) for s, e in zip(start, end, strict=True))
    return x, y, z


def cross(u: Vector, v: Vector) -> Vector:
    return u[1] * v[2] - u[2] * v[1], u[2] * v[0] - u[0] * v[2], u[0] * v[1] - u[1] * v[0]


def place(a: Vector, b: Vector, c: Vector, bond: float, angle: float, torsion: float) -> Vector:
    along = direction(b, c)
    normal = direction((0, 0, 0), cross(direction(a, b), along))
    across = cross(normal, along)
    bend, twist = math.radians(angle), math.radians(torsion)
    x, y, z = (
        c[i]
        - bond * math.cos(bend) * along[i]
        + bond * math.sin(bend) * (math.cos(twist) * across[i] + math.sin(twist) * normal[i])
        for i in range(3)
    )
    return x, y, z


def _next_backbone(last: Residue) -> Residue:
    n = place(last["N"], last["CA"], last["C"], 1.33, 116.2, PSI)
    ca = place(last["CA"], last["C"], n, 1.46, 121.7, OMEGA)
    return {"N": n, "CA": ca, "C": place(last["C"], n, ca, 1.52, 111.2, PHI)}


def helix(sequence: list[str]) -> list[Residue]:
    residue: Residue = {"N": (0, 1, 0), "CA": (0, 0, 0), "C": (1, 0, 0)}  # only sets the frame
    residues = []
    for name in sequence:
        residue = _next_backbone(residue)
        for atoms, bond, angle, torsion in [_CARBONYL, *_SIDE_CHAINS[name]]:
            a, b, c, new = atoms.split()
            residue[new] = place(residue[a], residue[b], residue[c], bond, angle, torsion)
        residues.append(residue)
    return residues


def pdb_text(sequence: list[str]) -> str:
    lines: list[str] = []
    for number, (name, residue) in enumerate(zip(sequence, helix(sequence), strict=True), 1):
        for atom, (x, y, z) in residue.items():
            lines.append(
                f"ATOM  {len(lines) + 1:5}  {atom:3} {name} A{number:4}    "
                f"{x:8.3f}{y:8.3f}{z:8.3f}  1.00  0.00\n"
            )
    return "".join(lines) + "END\n"
