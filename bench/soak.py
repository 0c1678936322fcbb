"""Runs one input for long, and watches for a fault or for growth in memory."""

import json
import math
import re
import shlex
import statistics
import subprocess
import time
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from bench import machine, outputs
from bench.process import BenchError, run

_INTERVAL_S = 0.5
_LEAST_SAMPLES = 20
_GROWTH_LIMIT_MB = 2  # Frames that wait to be written come and go by about 1 MB.


@dataclass(frozen=True)
class Growth:
    early_mb: float
    late_mb: float
    peak_mb: float

    @property
    def is_flat(self) -> bool:
        return self.late_mb - self.early_mb <= _GROWTH_LIMIT_MB


def growth(samples_mb: Sequence[float]) -> Growth:
    """Between the medians of the second fifth and of the last, so that start and exit drop out."""
    if len(samples_mb) < _LEAST_SAMPLES:
        raise BenchError(f"under {_LEAST_SAMPLES * _INTERVAL_S:g} s is too short: raise --ns")
    fifth = len(samples_mb) // 5
    early, late = samples_mb[fifth : 2 * fifth], samples_mb[-fifth:]
    return Growth(statistics.median(early), statistics.median(late), max(samples_mb))


def _resident_mb(pid: int) -> float:
    """0 once the process has ended."""
    found = re.search(r"^VmRSS:\s+(\d+) kB", Path(f"/proc/{pid}/status").read_text(), re.MULTILINE)
    return int(found[1]) * 1024 / 1e6 if found else 0


def _watch(command: Sequence[str], folder: Path, on_gpu: bool) -> dict[str, list[float]]:
    samples: dict[str, list[float]] = {"host": [], **({"device": []} if on_gpu else {})}
    with (
        (folder / "soak.out").open("w") as output,
        subprocess.Popen(command, cwd=folder, stdout=output, stderr=output) as child,
    ):
        while child.poll() is None:
            samples["host"].append(_resident_mb(child.pid))
            if on_gpu:
                samples["device"].append(machine.gpu_memory_mb())
            time.sleep(_INTERVAL_S)
    if child.returncode:
        raise BenchError(f"the run ended with status {child.returncode}: see {folder / 'soak.out'}")
    return samples


def passes(tessera: str, tpr: Path, ns: float, on_gpu: bool, folder: Path) -> bool:
    folder.mkdir(parents=True, exist_ok=True)
    mdrun = [tessera, "mdrun", "-s", str(tpr), "-deffnm", "soak", "-nobackup"]
    mdrun += ["-nb", "gpu" if on_gpu else "cpu"]
    log = folder / "soak.log"
    run([*mdrun, "-nsteps", "0"], folder)  # It tells the time step, and compiles the kernels.
    steps = math.ceil(1000 * ns / outputs.time_step_ps(log.read_text(errors="replace")))
    # Checkpoints are part of a long run, and by default none would fall within this one.
    mdrun += ["-nsteps", str(steps), "-cpt", "0.1"]
    print(f"Running {shlex.join(mdrun)} in {folder}", flush=True)
    samples = _watch(mdrun, folder, on_gpu)
    speed = outputs.performance(log.read_text(errors="replace"))
    print(f"{ns:g} ns, {steps:,} steps, ended without a fault at {speed:,.0f} ns/day")
    grown = {place: growth(series) for place, series in samples.items()}
    for place, one in grown.items():
        print(
            f"  {place:7}{one.early_mb:8.1f} MB early,{one.late_mb:8.1f} late,{one.peak_mb:8.1f}"
            f" at most: {'flat' if one.is_flat else 'GROWS'}"
        )
    summary = {place: asdict(one) for place, one in grown.items()}
    results = {"command": mdrun, "ns_per_day": speed, "growth": summary, "samples_mb": samples}
    (folder / "soak.json").write_text(json.dumps(results) + "\n")
    return all(one.is_flat for one in grown.values())
