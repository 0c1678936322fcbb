"""The record of a race, and its JSON file."""

import json
import statistics
from dataclasses import asdict, dataclass, field
from pathlib import Path

from bench.machine import Machine
from bench.process import BenchError

TESSERA, GROMACS, OPENMM = "tessera", "GROMACS", "OpenMM"


@dataclass(frozen=True)
class Timing:
    """One engine on one system."""

    command: str
    ns_per_day: list[float]  # of each repeat
    host_memory_mb: float
    device_memory_mb: float | None = None
    notes: list[str] = field(default_factory=list)

    @property
    def median(self) -> float:
        return statistics.median(self.ns_per_day)


@dataclass(frozen=True)
class Heat:
    """All engines on one system."""

    system: str
    atoms: int
    box: str
    ensemble: str
    timings: dict[str, Timing] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    def lead(self) -> tuple[float, str] | None:
        """The ratio of tessera's speed to the best peer's, and that peer."""
        peers = [(t.median, engine) for engine, t in self.timings.items() if engine != TESSERA]
        if TESSERA not in self.timings or not peers:
            return None
        speed, peer = max(peers)
        return self.timings[TESSERA].median / speed, peer


@dataclass(frozen=True)
class Results:
    date: str
    machine: Machine
    versions: dict[str, str]
    seconds: float
    heats: list[Heat] = field(default_factory=list)

    def mean_lead(self) -> float | None:
        ratios = [lead[0] for heat in self.heats if (lead := heat.lead())]
        return statistics.geometric_mean(ratios) if ratios else None


def save(results: Results, path: Path) -> None:
    path.write_text(json.dumps(asdict(results), indent=1) + "\n")


def load(path: Path) -> Results:
    try:
        record = json.loads(path.read_bytes())
        for heat in record["heats"]:
            heat["timings"] = {name: Timing(**timing) for name, timing in heat["timings"].items()}
        record["heats"] = [Heat(**heat) for heat in record["heats"]]
        record["machine"] = Machine(**record["machine"])
        return Results(**record)
    except (ValueError, KeyError, TypeError) as error:
        raise BenchError(f"{path} is not the results file of a race: {error!r}") from error
