"""The systems that are raced, and their run inputs."""

import math
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench import cells, inputs
from bench.cache import cached
from bench.machine import Machine
from bench.process import run_tool


@dataclass(frozen=True)
class System:
    name: str
    box: str
    cell: cells.Cell
    tiles: tuple[int, int, int]
    settings: inputs.Settings
    raced: bool = True  # Else it runs only on request, and without peers.

    @property
    def has_barostat(self) -> bool:
        return "pcoupl" in self.settings


@dataclass(frozen=True)
class Prepared:
    system: System
    folder: Path  # holds conf.gro, topol.top, md.mdp and md.tpr
    atoms: int


_NVT = inputs.DYNAMICS
_NPT = {**inputs.DYNAMICS, **inputs.BAROSTAT}
SYSTEMS = {
    system.name: system
    for system in [
        System("3k", "dodecahedron", cells.DODECAHEDRON, (1, 1, 1), _NVT),
        System("30k", "cube", cells.CUBE, (2, 2, 2), _NVT),
        System("100k", "cube", cells.CUBE, (3, 3, 3), _NPT),
        System("400k", "triclinic", cells.OCTAHEDRON, (6, 5, 4), _NVT),
        System("1m", "cuboid", cells.CUBE, (7, 7, 6), _NVT),
        System("10m", "cube", cells.CUBE, (14, 14, 14), _NVT, raced=False),
    ]
}


def _tile(system: System, cell_folder: Path, gmx: str, work: Path) -> Prepared:
    folder = work / "systems" / system.name
    gro, top = ((cell_folder / name).read_text() for name in ("cell.gro", "cell.top"))
    copies = math.prod(system.tiles)
    edges = zip("xyz", system.tiles, inputs.edge_lengths(gro), strict=True)
    mesh = {f"fourier-n{axis}": inputs.mesh_points(count * edge) for axis, count, edge in edges}

    def make() -> None:
        (folder / "cell.gro").write_text(gro)
        (folder / "topol.top").write_text(inputs.tiled_topology(top, copies))
        inputs.write_mdp(folder / "md.mdp", {**system.settings, **mesh})
        tiles = " ".join(map(str, system.tiles))
        run_tool(gmx, folder, f"genconf -f cell.gro -nbox {tiles} -o conf.gro")
        run_tool(gmx, folder, "grompp -f md.mdp -c conf.gro -p topol.top -o md.tpr")

    cached(folder, (system, mesh, gro), make)
    return Prepared(system, folder, copies * inputs.atom_count(gro))


def prepare(systems: Sequence[System], gmx: str, work: Path, machine: Machine) -> list[Prepared]:
    """Makes what `work` still lacks, in parallel."""
    needed = {system.cell for system in systems}
    with ThreadPoolExecutor(len(needed) + len(systems)) as pool:
        made = {cell: pool.submit(cells.prepare_cell, cell, gmx, work, machine) for cell in needed}
        return list(pool.map(lambda s: _tile(s, made[s.cell].result(), gmx, work), systems))
