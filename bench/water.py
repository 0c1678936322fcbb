"""Checks that tuning the Ewald split leaves the density and pressure of water alone.

A barostat pins the mean pressure, so an error in the virial shows in the density. At constant
volume it shows in the pressure itself.
"""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from bench import cells, inputs, outputs
from bench.averages import Mean, block_mean
from bench.machine import Machine
from bench.process import run, run_tool
from bench.systems import Prepared, System, prepare

# Steps between samples: 50 fs, about the time over which the pressure stays correlated.
_PERIOD = 25
_SAMPLED: inputs.Settings = {
    **inputs.DYNAMICS,
    "nstcalcenergy": _PERIOD,
    "nstenergy": _PERIOD,
    "nsttcouple": _PERIOD,
    "nstxout-compressed": 0,
}
_BAROSTAT: inputs.Settings = {**inputs.BAROSTAT, "tau-p": 2, "nstpcouple": _PERIOD}
ENSEMBLES = [
    System("water-npt", "cube", cells.WATER, (1, 1, 1), {**_SAMPLED, **_BAROSTAT}),
    System("water-nvt", "cube", cells.WATER, (1, 1, 1), _SAMPLED),
]
VARIANTS: dict[str, list[str]] = {"default": [], "notunepme": ["-notunepme"]}
UNITS = {"Density": "kg/m3", "Pressure": "bar"}


@dataclass(frozen=True)
class Sample:
    means: dict[str, Mean]
    choices: list[str]


@dataclass(frozen=True)
class WaterCheck:
    tessera: str
    gmx: str
    machine: Machine
    settle_ps: float
    sample_ps: float

    def _sample(self, prepared: Prepared, variant: str, threads: int) -> Sample:
        steps = round((self.settle_ps + self.sample_ps) / inputs.TIME_STEP_PS)
        flags = f"-s md.tpr -deffnm {variant} -nsteps {steps} -nobackup -noconfout"
        flags += " -nb gpu" if self.machine.gpu else f" -nb cpu -nt {threads} -pin off"
        run([self.tessera, "mdrun", *VARIANTS[variant], *flags.split()], prepared.folder)
        terms = "Density\nPressure\n" if prepared.system.has_barostat else "Pressure\n"
        energy = f"energy -f {variant}.edr -b {self.settle_ps} -o {variant}.xvg"
        run_tool(self.gmx, prepared.folder, energy, terms + "\n")
        xvg, log = (
            (prepared.folder / f"{variant}.{kind}").read_text(errors="replace")
            for kind in ("xvg", "log")
        )
        means = {term: block_mean(series) for term, series in outputs.xvg_columns(xvg).items()}
        return Sample(means, outputs.choices(log))

    def passes(self, work: Path) -> bool:
        """Runs and reports. On a GPU the runs take turns; on a CPU they share the threads."""
        ensembles = prepare(ENSEMBLES, self.gmx, work, self.machine)
        runs = [(prepared, variant) for prepared in ensembles for variant in VARIANTS]
        at_once = 1 if self.machine.gpu else min(len(runs), self.machine.threads)
        threads = self.machine.threads // at_once
        with ThreadPoolExecutor(at_once) as pool:
            samples = pool.map(lambda one: self._sample(one[0], one[1], threads), runs)
            verdicts = []
            for prepared in ensembles:
                print(f"{prepared.system.name}: {prepared.atoms} atoms, {self.sample_ps:g} ps")
                agreed, report = compare(next(samples), next(samples))
                print(report, flush=True)
                verdicts.append(agreed)
        return all(verdicts)


def _cell(mean: Mean) -> str:
    return f"{mean.value:10.2f} +- {mean.bar:<7.2f}"


def compare(tuned: Sample, untuned: Sample) -> tuple[bool, str]:
    """Whether the two agree, and a report."""
    lines = [f"  default:    {line}" for line in tuned.choices]
    lines += [f"  -notunepme: {line}" for line in untuned.choices]
    lines.append(f"  {'95% intervals':16}{'default':^21}{'-notunepme':^21}{'difference':^21}")
    agreed = True
    for term, mean in tuned.means.items():
        other = untuned.means[term]
        agreed &= mean.overlaps(other)
        lines.append(
            f"  {term + ', ' + UNITS[term]:16}{_cell(mean)}{_cell(other)}{_cell(mean.minus(other))}"
            + ("agree" if mean.overlaps(other) else "DIFFER")
        )
    if tuned.means == untuned.means:
        agreed = False
        lines.append("  The runs are identical: nothing was tuned, so nothing was checked.")
    return agreed, "\n".join(lines)
