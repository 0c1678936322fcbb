"""Writes and reads GROMACS's text inputs."""

import itertools
import math
from collections.abc import Mapping
from pathlib import Path

Settings = Mapping[str, str | float]

TIME_STEP_PS = 0.002
CUTOFF_NM = 0.9
MESH_SPACING_NM = 0.12
KELVIN = 300

FORCES: Settings = {
    "coulombtype": "PME",
    "rlist": CUTOFF_NM,
    "rcoulomb": CUTOFF_NM,
    "rvdw": CUTOFF_NM,
    "fourierspacing": MESH_SPACING_NM,
    "DispCorr": "EnerPres",
}
# New velocities make the copies in a tiled system part ways at once.
DYNAMICS: Settings = {
    **FORCES,
    "integrator": "md",
    "dt": TIME_STEP_PS,
    "nsteps": 500_000,
    "constraints": "h-bonds",
    "gen-vel": "yes",
    "gen-temp": KELVIN,
    "gen-seed": 1,
    "ld-seed": 1,
    "tcoupl": "v-rescale",
    "tc-grps": "System",
    "tau-t": 1,
    "ref-t": KELVIN,
    "nstcalcenergy": 100,
    "nstenergy": 5000,
    "nstlog": 5000,
    "nstxout-compressed": 5000,
}
BAROSTAT: Settings = {"pcoupl": "C-rescale", "tau-p": 5, "ref-p": 1, "compressibility": 4.5e-5}


def ns_per_day(seconds_per_step: float) -> float:
    return TIME_STEP_PS * 86.4 / seconds_per_step


def seconds_per_step(speed: float) -> float:
    return ns_per_day(1) / speed


def write_mdp(path: Path, settings: Settings) -> None:
    path.write_text("".join(f"{key} = {value}\n" for key, value in settings.items()))


def mesh_points(length_nm: float) -> int:
    """The coarsest mesh within the spacing that FFT libraries do fast: 4 x 2^a 3^b 5^c 7^d."""
    sizes = itertools.count(4 * math.ceil(length_nm / MESH_SPACING_NM / 4), 4)
    return next(n for n in sizes if (2 * 3 * 5 * 7) ** n.bit_length() % n == 0)


def atom_count(gro: str) -> int:
    return int(gro.splitlines()[1])


def edge_lengths(gro: str) -> list[float]:
    """The lengths of the three box vectors in a .gro file's text, in nm."""
    numbers = [float(word) for word in gro.splitlines()[-1].split()]
    ax, by, cz, ay, az, bx, bz, cx, cy = numbers + [0.0] * (9 - len(numbers))
    return [math.hypot(ax, ay, az), math.hypot(bx, by, bz), math.hypot(cx, cy, cz)]


def tiled_topology(top: str, copies: int) -> str:
    head, heading, molecules = top.rpartition("[ molecules ]\n")
    return head + heading + (molecules.strip() + "\n") * copies
