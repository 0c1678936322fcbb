"""Times an mdrun command for about as long as asked."""

import shlex
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from bench import inputs, outputs
from bench.process import run
from bench.results import Timing


@dataclass(frozen=True)
class Effort:
    seconds: float  # timed; as long again goes before, to warm up
    repeats: int


@dataclass(frozen=True)
class Mdrun:
    launcher: tuple[str, ...]
    program: str
    flags: tuple[str, ...]
    period: int  # The timed steps are a multiple of this, to hold a fair share of pair searches.

    def time(self, folder: Path, timed_steps: int) -> Timing:
        name = Path(self.program).name
        files = ["-s", "md.tpr", "-deffnm", "run", "-nobackup", "-noconfout"]
        arguments = ["mdrun", *self.flags, *files, "-resethway", "-nsteps", str(2 * timed_steps)]
        finished = run([*self.launcher, self.program, *arguments], folder)
        log = (folder / "run.log").replace(folder / f"{name}.log").read_text(errors="replace")
        return Timing(
            command=shlex.join([*self.launcher, name, *arguments]),
            ns_per_day=[outputs.performance(log)],
            host_memory_mb=round(finished.peak_memory_mb, 1),
            device_memory_mb=outputs.device_memory_mb(log),
            notes=outputs.choices(log),
        )


def steps_for(seconds: float, speed: float, period: int) -> int:
    return period * max(1, round(seconds / inputs.seconds_per_step(speed) / period))


def measure(time: Callable[[int], Timing], period: int, guess: float, effort: Effort) -> Timing:
    """Repeats time(steps). The first run is sized by a guess in ns/day, and counts unless short."""
    steps = steps_for(effort.seconds, guess, period)
    runs = [time(steps)]
    needed = steps_for(effort.seconds, runs[0].median, period)
    if steps < 0.7 * needed:
        steps, runs = needed, []
    runs += [time(steps) for _ in range(effort.repeats - len(runs))]
    return Timing(
        command=runs[0].command,
        ns_per_day=[one.median for one in runs],
        host_memory_mb=max(one.host_memory_mb for one in runs),
        device_memory_mb=runs[0].device_memory_mb,
        notes=runs[0].notes,
    )
