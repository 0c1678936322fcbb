"""Runs the plan, and gathers the time series. It needs only GROMACS and tessera."""

import hashlib
import json
import shlex
import shutil
import threading
import time
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from functools import partial
from pathlib import Path

from bench import beads, cells, engines, inputs, outputs
from bench.cache import cached
from bench.machine import Machine
from bench.process import BenchError, run, run_tool
from bench.results import GROMACS, TESSERA
from bench.validation import archive, plan

_WATER_CELL = cells.Cell("small-water", "cubic", 2.7, "")
_BEADS_ALONG_EDGE = 7
_SPARE_WORKERS = 2  # They run grompp and read energies while others hold the device.


def _melt_beads(gmx: str, work: Path) -> Path:
    folder = work / "cells" / "beads"
    kelvin = plan.BEADS.states[plan.BASE][0]
    heat: inputs.Settings = {"gen-temp": kelvin, "ref-t": kelvin, "tau-t": 0.1, "nsteps": 2000}
    settings = {**beads.DYNAMICS, **plan.BEADS.settings, **heat}

    def make() -> None:
        beads.write_box(folder, _BEADS_ALONG_EDGE)
        inputs.write_mdp(folder / "cell.mdp", settings)
        run_tool(gmx, folder, "grompp -f cell.mdp -pp cell.top -o cell.tpr")
        run_tool(gmx, folder, "mdrun -deffnm cell -nt 1 -pin off -nb cpu")

    return cached(folder, (_BEADS_ALONG_EDGE, settings), make)


class Simulator:
    def __init__(
        self, fluid: plan.Fluid, tessera: str, gmx: str, machine: Machine, work: Path, jobs: int
    ) -> None:
        self._fluid, self._machine, self._jobs = fluid, machine, jobs
        self._programs = {TESSERA: tessera, GROMACS: gmx}
        self._folder = work / "validation" / fluid.name
        self._turns = threading.Semaphore(jobs)
        self._versions = {
            TESSERA: engines.Tessera(tessera, machine).version(),
            GROMACS: engines.Gromacs(gmx, machine).version(),
        }
        # What an older build computed says nothing about this one.
        self._builds = {
            **self._versions,
            TESSERA: hashlib.sha256(Path(tessera).read_bytes()).hexdigest(),
        }
        if fluid is plan.WATER:
            cell = cells.prepare_cell(_WATER_CELL, gmx, work, machine)
        else:
            cell = _melt_beads(gmx, work)
        self._gro, self._top = ((cell / name).read_text() for name in ("cell.gro", "cell.top"))

    def _flags(self, engine: str) -> list[str]:
        threads = max(1, self._machine.threads // self._jobs)
        if not self._machine.gpu:
            flags = f"-nb cpu -ntmpi 1 -ntomp {threads} -pin off"
        elif engine == GROMACS:
            flags = f"-nb gpu -ntmpi 1 -ntomp {min(8, self._machine.threads)} -nstlist 100"
        else:
            flags = "-nb gpu"
        return [*flags.split(), *(["-notunepme"] if engine == GROMACS else [])]

    def _prepare(self, one: plan.Run, folder: Path) -> None:
        tool = partial(run_tool, self._programs[GROMACS], folder)
        (folder / "conf.gro").write_text(self._gro)
        (folder / "topol.top").write_text(inputs.tiled_topology(self._top, one.tiles**3))
        if one.tiles > 1:
            shutil.move(folder / "conf.gro", folder / "cell.gro")
            tool(f"genconf -f cell.gro -nbox {one.tiles} {one.tiles} {one.tiles} -o conf.gro")
        inputs.write_mdp(folder / "md.mdp", one.settings)
        warnings = list(one.settings.values()).count("Berendsen")  # that it samples no ensemble
        tool(f"grompp -f md.mdp -o md.tpr -maxwarn {warnings}")

    def _simulate(self, one: plan.Run, folder: Path) -> None:
        self._prepare(one, folder)
        words = ["mdrun", "-deffnm", "md", "-nobackup", "-noconfout", *self._flags(one.engine)]
        with self._turns:
            start = time.monotonic()
            run([self._programs[one.engine], *words], folder)
            seconds = round(time.monotonic() - start, 1)
        terms = "".join(f"{term.replace(' ', '-')}\n" for term in one.terms) + "\n"
        energy = f"energy -f md.edr -b {one.settle_ps} -o md.xvg"
        run_tool(self._programs[GROMACS], folder, energy, terms)
        xvg, log = ((folder / name).read_text(errors="replace") for name in ("md.xvg", "md.log"))
        command = shlex.join([Path(self._programs[one.engine]).name, *words])
        series = outputs.xvg_columns(xvg)
        record = archive.Record(dict(one.settings), command, outputs.choices(log), seconds, series)
        (folder / "record.json").write_text(json.dumps(vars(record)))

    def _record(self, one: plan.Run) -> archive.Record:
        folder = self._folder / one.name
        recipe = (one, self._builds[one.engine], self._machine.gpu, self._gro)
        cached(folder, recipe, partial(self._simulate, one, folder))
        return archive.Record(**json.loads((folder / "record.json").read_text()))

    def _gather(self, runs: Sequence[plan.Run], path: Path) -> list[str]:
        """Returns the names of the runs that failed."""
        failed = []
        pool = ThreadPoolExecutor(self._jobs + _SPARE_WORKERS)
        try:
            started = {pool.submit(self._record, one): one for one in runs}
            for done in as_completed(started):
                one = started[done]
                try:
                    record = done.result()
                except (BenchError, OSError) as error:
                    failed.append(one.name)
                    print(f"  {one.name} FAILED: {error}", flush=True)
                    continue
                archive.add(path, one.name, record)
                steps = one.settings["nsteps"]
                print(f"  {one.name:28}{steps:10,} steps{record.seconds:7.1f} s", flush=True)
        finally:
            pool.shutdown(cancel_futures=True)  # or Ctrl-C would wait for the whole plan
        return failed

    def completes(self, length: float, path: Path) -> bool:
        """Does the runs that are not yet complete, and writes the series of all to `path`."""
        hardware = self._machine.gpu or self._machine.cpu
        molecules = int(self._top.split()[-1])
        heading = archive.Heading(self._fluid.name, molecules, length, hardware, self._versions)
        archive.create(path, heading)
        runs = plan.runs(self._fluid, length)
        print(
            f"{len(runs)} runs of {self._fluid.name} on {hardware}, in {self._folder}", flush=True
        )
        failed = self._gather(runs, path)
        print(f"Wrote {path}" + (f", without {', '.join(failed)}" if failed else ""))
        return not failed
