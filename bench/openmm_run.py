"""Times OpenMM on the conf.gro and topol.top of a folder, and writes openmm.json there.

The cut-off, time step and constraints are those of the other engines. The rest is what OpenMM
does best: a Langevin thermostat, a Monte Carlo barostat, and a mesh of its own choice.
"""

import argparse
import importlib
import json
import time
from pathlib import Path
from typing import Any

from bench import inputs

BAROSTAT_PERIOD = 100  # steps, as for the other engines


def _context(folder: Path, threads: int | None, *, barostat: bool) -> Any:
    openmm, app = importlib.import_module("openmm"), importlib.import_module("openmm.app")
    gro = app.GromacsGroFile(str(folder / "conf.gro"))
    top = app.GromacsTopFile(str(folder / "topol.top"), gro.getPeriodicBoxVectors())
    system = top.createSystem(app.PME, inputs.CUTOFF_NM, constraints=app.HBonds)
    if barostat:
        system.addForce(openmm.MonteCarloBarostat(1.0, inputs.KELVIN, BAROSTAT_PERIOD))
    integrator = openmm.LangevinMiddleIntegrator(inputs.KELVIN, 1.0, inputs.TIME_STEP_PS)
    name, properties = (
        ("CPU", {"Threads": str(threads)}) if threads else ("CUDA", {"Precision": "mixed"})
    )
    platform = openmm.Platform.getPlatformByName(name)
    context = openmm.Context(system, integrator, platform, properties)
    context.setPositions(gro.positions)
    context.applyConstraints(1e-5)
    context.setVelocitiesToTemperature(inputs.KELVIN, 1)
    return context


def _seconds_per_step(context: Any, steps: int) -> float:
    start = time.perf_counter()
    context.getIntegrator().step(steps)
    context.getState(getEnergy=True)  # waits for the device
    return (time.perf_counter() - start) / steps


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--seconds", type=float, required=True)
    parser.add_argument("--repeats", type=int, required=True)
    parser.add_argument("--threads", type=int, help="run on the CPU, not with CUDA")
    parser.add_argument("--barostat", action="store_true")
    args = parser.parse_args()

    context = _context(args.folder, args.threads, barostat=args.barostat)
    _seconds_per_step(context, BAROSTAT_PERIOD)  # compiles the last kernels
    period_seconds = BAROSTAT_PERIOD * _seconds_per_step(context, BAROSTAT_PERIOD)
    steps = BAROSTAT_PERIOD * max(1, round(args.seconds / period_seconds))
    speeds = [inputs.ns_per_day(_seconds_per_step(context, steps)) for _ in range(args.repeats)]
    report = {
        "platform": context.getPlatform().getName(),
        "ns_per_day": [round(speed, 3) for speed in speeds],
    }
    (args.folder / "openmm.json").write_text(json.dumps(report))


if __name__ == "__main__":
    main()
