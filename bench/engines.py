"""How each engine is raced."""

import json
import os
import shlex
import sys
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Protocol

from bench import inputs, outputs
from bench.machine import Machine
from bench.process import run
from bench.results import Timing
from bench.stopwatch import Effort, Mdrun, measure, steps_for
from bench.systems import Prepared

ROOT = Path(__file__).resolve().parent.parent


class Engine(Protocol):
    def version(self) -> str: ...

    def enters(self, prepared: Prepared) -> bool: ...

    def race(self, prepared: Prepared, effort: Effort) -> Timing: ...


def _rough_speed(atoms: int, machine: Machine) -> float:
    """What a peer might reach, in ns/day. It only sets the length of a first run."""
    step = 50e-6 + 2.5e-9 * atoms if machine.gpu else 1e-6 * atoms / machine.threads
    return inputs.ns_per_day(step)


@dataclass(frozen=True)
class Tessera:
    """Default flags, and one core when there is a GPU."""

    program: str
    machine: Machine

    def version(self) -> str:
        return run([self.program, "--version"], ROOT).output.split()[1]

    def enters(self, prepared: Prepared) -> bool:
        return True

    def race(self, prepared: Prepared, effort: Effort) -> Timing:
        guess = _rough_speed(prepared.atoms, self.machine)
        if self.machine.gpu:
            one_core = ("taskset", "-c", str(min(os.sched_getaffinity(0))))
            mdrun, guess = Mdrun(one_core, self.program, (), 200), 2.5 * guess
        else:
            mdrun = Mdrun((), self.program, ("-nb", "cpu", "-nt", str(self.machine.threads)), 100)
        return measure(partial(mdrun.time, prepared.folder), mdrun.period, guess, effort)


@dataclass(frozen=True)
class Gromacs:
    """The fastest of a few good commands."""

    program: str
    machine: Machine

    def version(self) -> str:
        return outputs.gromacs_version(run([self.program, "--version"], ROOT).output)

    def enters(self, prepared: Prepared) -> bool:
        return prepared.system.raced

    def _mdrun(self, threads: int, nstlist: int) -> Mdrun:
        flags = f"-ntmpi 1 -ntomp {threads} -nstlist {nstlist} -pin on -notunepme"
        if not self.machine.gpu:
            return Mdrun((), self.program, (*flags.split(), "-nb", "cpu"), nstlist)
        flags += " -nb gpu -pme gpu -bonded gpu -update gpu"
        return Mdrun(("env", "GMX_CUDA_GRAPH=1"), self.program, tuple(flags.split()), nstlist)

    def candidates(self, atoms: int) -> list[Mdrun]:
        """With a GPU the CPU only searches for pairs, which small systems do on fewer threads."""
        if not self.machine.gpu:
            settings = [(1.0, 25), (1.0, 50), (1.0, 100)]
        elif atoms < 5_000:  # the box has no room for longer lists
            settings = [(1.0, 200), (0.75, 250), (0.5, 150)]
        elif atoms < 50_000:
            settings = [(1.0, 200), (0.75, 250), (0.5, 300)]
        elif atoms < 500_000:
            settings = [(1.0, 200), (1.0, 300)]
        else:
            settings = [(1.0, 200)]
        threads = self.machine.threads
        return [self._mdrun(max(1, round(share * threads)), n) for share, n in settings]

    def race(self, prepared: Prepared, effort: Effort) -> Timing:
        speed = _rough_speed(prepared.atoms, self.machine)
        candidates = self.candidates(prepared.atoms)
        best, notes = candidates[0], []
        if len(candidates) > 1:
            trials = {
                mdrun: mdrun.time(
                    prepared.folder, steps_for(effort.seconds / 3, speed, mdrun.period)
                )
                for mdrun in candidates
            }
            best = max(trials, key=lambda mdrun: trials[mdrun].median)
            speed = trials[best].median
            notes = [f"Tried, at {t.median} ns/day: {t.command}" for t in trials.values()]
        timing = measure(partial(best.time, prepared.folder), best.period, speed, effort)
        return replace(timing, notes=notes)


@dataclass(frozen=True)
class OpenMM:
    """In a process of its own, which gives the GPU back when it ends."""

    machine: Machine
    most_atoms: int

    def version(self) -> str:
        script = "import openmm; print(openmm.__version__)"
        return run([sys.executable, "-c", script], ROOT).output.split()[-1]

    def enters(self, prepared: Prepared) -> bool:
        return prepared.system.raced and prepared.atoms <= self.most_atoms

    def race(self, prepared: Prepared, effort: Effort) -> Timing:
        flags = ["--seconds", str(effort.seconds), "--repeats", str(effort.repeats)]
        flags += [] if self.machine.gpu else ["--threads", str(self.machine.threads)]
        flags += ["--barostat"] if prepared.system.has_barostat else []
        module = ["-m", "bench.openmm_run", *flags]
        finished = run([sys.executable, *module, str(prepared.folder)], ROOT)
        report = json.loads((prepared.folder / "openmm.json").read_text())
        return Timing(
            command=shlex.join(["python3", *module, prepared.folder.name]),
            ns_per_day=report["ns_per_day"],
            host_memory_mb=round(finished.peak_memory_mb, 1),
            notes=[f"Platform {report['platform']}"],
        )
