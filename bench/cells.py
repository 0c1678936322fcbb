"""Builds and equilibrates the small periodic cells from which every system is tiled."""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from bench import inputs, peptide
from bench.cache import cached
from bench.machine import Machine
from bench.process import run_tool

FORCE_FIELD = "amber99sb-ildn"
MINIMISATION: inputs.Settings = {
    **inputs.FORCES,
    "integrator": "steep",
    "nsteps": 500,
    "emtol": 2000,
}
EQUILIBRATION: inputs.Settings = {
    **inputs.DYNAMICS,
    **inputs.BAROSTAT,
    "nsteps": 5000,
    "tau-t": 0.2,
    "tau-p": 1,
    "nstxout-compressed": 0,
}
WATER_TOPOLOGY = f"""\
#include "{FORCE_FIELD}.ff/forcefield.itp"
#include "{FORCE_FIELD}.ff/tip3p.itp"
[ system ]
Water
[ molecules ]
"""


@dataclass(frozen=True)
class Cell:
    name: str
    shape: str  # a box type of `gmx editconf`
    edge_nm: float
    sequence: str  # of the peptide; empty for a cube of pure water


_HELIX = "SER GLU GLU ALA LEU LYS LYS PHE ALA GLN LYS LEU ALA"
DODECAHEDRON = Cell("dodecahedron", "dodecahedron", 3.52, _HELIX)
CUBE = Cell("cube", "cubic", 3.36, _HELIX + " GLU GLN LEU LYS")
OCTAHEDRON = Cell("octahedron", "octahedron", 3.54, _HELIX + " GLU LYS")
WATER = Cell("water", "cubic", 3.1, "")


def _fill(cell: Cell, gmx: str, folder: Path) -> None:
    """Writes start.gro and start.top."""
    tool = partial(run_tool, gmx, folder)
    if not cell.sequence:
        (folder / "start.top").write_text(WATER_TOPOLOGY)
        tool(f"solvate -cs spc216 -box {cell.edge_nm} -p start.top -o start.gro")
        return
    (folder / "helix.pdb").write_text(peptide.pdb_text(cell.sequence.split()))
    tool(f"pdb2gmx -f helix.pdb -ff {FORCE_FIELD} -water tip3p -p start.top -o helix.gro")
    tool(f"editconf -f helix.gro -bt {cell.shape} -box {cell.edge_nm} -o boxed.gro")
    tool("solvate -cp boxed.gro -cs spc216 -p start.top -o wet.gro")
    inputs.write_mdp(folder / "ions.mdp", {"integrator": "steep"})  # PME wants no net charge.
    tool("grompp -f ions.mdp -c wet.gro -p start.top -o ions.tpr")
    tool("genion -s ions.tpr -neutral -conc 0.15 -seed 1 -p start.top -o start.gro", "SOL\n")


def _relax(gmx: str, folder: Path, machine: Machine) -> None:
    tool = partial(run_tool, gmx, folder)
    threads = max(1, min(4, machine.threads // 3))  # Three cells may be relaxing at once.
    mdrun = f"mdrun -ntmpi 1 -ntomp {threads} -pin off -notunepme"
    inputs.write_mdp(folder / "em.mdp", MINIMISATION)
    inputs.write_mdp(folder / "cell.mdp", EQUILIBRATION)
    tool("grompp -f em.mdp -c start.gro -p start.top -o em.tpr")
    tool(f"{mdrun} -deffnm em -nb cpu")
    tool("grompp -f cell.mdp -c em.gro -p start.top -pp cell.top -o cell.tpr")
    tool(f"{mdrun} -deffnm cell -nb {'auto' if machine.gpu else 'cpu'}")


def prepare_cell(cell: Cell, gmx: str, work: Path, machine: Machine) -> Path:
    """Returns a folder with cell.gro, whose molecules are whole, and a self-contained cell.top."""
    folder = work / "cells" / cell.name

    def make() -> None:
        _fill(cell, gmx, folder)
        _relax(gmx, folder, machine)

    return cached(folder, (cell, FORCE_FIELD, MINIMISATION, EQUILIBRATION), make)
