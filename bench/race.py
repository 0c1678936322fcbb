"""Runs every engine on every system, one at a time, and reports as it goes."""

import datetime
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path

from bench.engines import Engine
from bench.machine import Machine
from bench.process import BenchError
from bench.results import Heat, Results, Timing, save
from bench.stopwatch import Effort
from bench.systems import Prepared


def _row(heat: Heat, engine: str, timing: Timing) -> str:
    device = "" if timing.device_memory_mb is None else f"{timing.device_memory_mb:11.0f}"
    return (
        f"{heat.system:7}{heat.atoms:11,}  {engine:8}{timing.median:10.1f}"
        f"{timing.host_memory_mb:9.0f}{device}"
    )


def race(
    engines: Mapping[str, Engine],
    systems: Sequence[Prepared],
    machine: Machine,
    effort: Effort,
    path: Path,
) -> Results:
    """Saves to `path` after each measurement, so that an interrupted race keeps what it has."""
    versions = {name: engine.version() for name, engine in engines.items()}
    results = Results(datetime.date.today().isoformat(), machine, versions, effort.seconds)
    print(f"{'System':7}{'Atoms':>11}  {'Engine':8}{'ns/day':>10}{'Host MB':>9}{'Device MB':>11}")
    for prepared in systems:
        system = prepared.system
        heat = Heat(
            system.name, prepared.atoms, system.box, "NPT" if system.has_barostat else "NVT"
        )
        results.heats.append(heat)
        for name, engine in engines.items():
            if not engine.enters(prepared):
                continue
            try:
                heat.timings[name] = engine.race(prepared, effort)
                print(_row(heat, name, heat.timings[name]), flush=True)
            except BenchError as error:
                heat.failures[name] = str(error)
                print(f"{name} failed on {system.name}: {error}", file=sys.stderr)
            save(results, path)
        if lead := heat.lead():
            print(f"{'':20}{'ratio':8}{lead[0]:10.2f} to {lead[1]}", flush=True)
    if mean := results.mean_lead():
        print(f"Geometric mean of the ratios: {mean:.2f}")
    return results
