"""Applies the tests of the physical_validation package, and two of our own, to the series."""

import contextlib
import importlib
import importlib.util
import io
import json
import logging
import statistics
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import partial
from pathlib import Path
from typing import Any

from bench.averages import Mean, block_mean
from bench.process import BenchError
from bench.results import GROMACS, TESSERA
from bench.validation import archive, estimates, plan, plots, verdict
from bench.validation.estimates import BAR_NM3, BOLTZMANN, scaled, standard_error
from bench.validation.plan import BASE, HOT, PRESSED, Method
from bench.validation.verdict import Finding

Outcome = tuple[bool, str, str]  # whether the test holds, its score, and what was found


def require_packages() -> None:
    if not importlib.util.find_spec("physical_validation"):
        raise BenchError(
            "the analysis needs `pip install physical_validation==1.0.5`; "
            "`validate simulate` runs without it"
        )


def _shown(mean: Mean, decimals: int) -> str:
    return f"{mean.value:.{decimals}f} ± {standard_error(mean):.{decimals}f}"


def _in_sigmas(sigmas: float, detail: str) -> Outcome:
    return bool(sigmas <= verdict.SIGMAS), f"{sigmas:.1f} sigma", detail


class Analysis:
    def __init__(self, heading: archive.Heading, records: Mapping[str, archive.Record]) -> None:
        logging.getLogger("pymbar").setLevel(logging.ERROR)  # It greets its importer at length.
        self._package = importlib.import_module("physical_validation")
        self._fluid, self._molecules = plan.FLUIDS[heading.fluid], heading.molecules
        self._records = records
        self.sheets: dict[str, list[plots.Panel]] = {}

    def _series(self, run: str, term: str) -> Sequence[float]:
        if run not in self._records:
            raise BenchError(f"the run {run} is missing")
        return self._records[run].series[term]

    def _sampled(self, method: Method, state: str, term: str) -> Sequence[float]:
        return self._series(plan.ensemble_name(method, state), term)

    def _data(
        self,
        series: Mapping[str, Sequence[float]],
        ensemble: Any = None,
        lost: int = 0,
        dt: float = 0,
    ) -> Any:
        """The package counts degrees of freedom as 3 an atom, less constraints and those `lost`."""
        data = self._package.data
        atoms = self._molecules * self._fluid.freedom // 3
        return data.SimulationData(
            units=data.UnitData.units("GROMACS"),
            dt=dt,
            system=data.SystemData(atoms, 0, lost, 0),
            ensemble=ensemble,
            observables=data.ObservableData(**series),
        )

    def _reduced_kinetic(self, method: Method, state: str) -> Sequence[float]:
        thermal = BOLTZMANN * self._fluid.states[state][0]
        return [energy / thermal for energy in self._sampled(method, state, plan.KINETIC)]

    def _kinetic(self, method: Method) -> Outcome:
        """K/kT has the same gamma distribution at both temperatures, so they make one test."""
        lost = 0 if method.settings.get("comm-mode") == "None" else 3
        freedom = self._molecules * self._fluid.freedom - lost
        cold, hot = (self._reduced_kinetic(method, state) for state in (BASE, HOT))
        # Kolmogorov-Smirnov makes no allowance for what correlation is left.
        samples = [k for series in (cold, hot) for k in series[:: 2 * estimates.memory(series)]]
        bath = self._package.data.EnsembleData(  # with kT = 1; the volume is not used
            "NVT", natoms=self._molecules, volume=1, temperature=1 / BOLTZMANN
        )
        data = self._data({"kinetic_energy": samples}, bath, lost)
        p = self._package.kinetic_energy.distribution(data, strict=True, data_is_uncorrelated=True)
        self.sheets.setdefault("kinetic", []).append(plots.kinetic(method.name, samples, freedom))
        mean, spread = (
            scaled(estimates.average(moment(cold), moment(hot)), 2 / freedom)
            for moment in (block_mean, estimates.variance)
        )
        detail = f"mean {_shown(mean, 4)}, variance {_shown(spread, 3)}"
        return bool(p > verdict.LEAST_P), f"p = {p:.2g}", detail

    def _conjugate(self, method: Method, state: str, changed: str) -> Sequence[float]:
        """The quantity whose distribution the step from the base state to `changed` tilts."""
        if changed == PRESSED:
            return self._sampled(method, state, plan.VOLUME)
        energies = self._sampled(method, state, plan.POTENTIAL)
        if not method.has_barostat:
            return energies
        volumes, bar = self._sampled(method, state, plan.VOLUME), self._fluid.states[state][1]
        return [u + BAR_NM3 * bar * v for u, v in zip(energies, volumes, strict=True)]

    def _slope(self, method: Method, changed: str) -> Outcome:
        """Shirts, J. Chem. Theory Comput. 9, 909 (2013)."""
        pair = [self._conjugate(method, state, changed) for state in (BASE, changed)]
        memories = [estimates.memory(series) for series in pair]
        (kelvin, bar), (other_kelvin, other_bar) = (self._fluid.states[s] for s in (BASE, changed))
        if changed == PRESSED:
            label, slope = "volume, nm³", BAR_NM3 * (bar - other_bar) / (BOLTZMANN * kelvin)
        else:
            label = f"{'U + PV' if method.has_barostat else 'U'}, kJ/mol"
            slope = (1 / kelvin - 1 / other_kelvin) / BOLTZMANN
        ratio, error = self._fit(pair, memories, slope)
        panel = plots.ensemble(method.name, label, pair, memories, slope)
        self.sheets.setdefault("npt" if method.has_barostat else "nvt", []).append(panel)
        return _in_sigmas(abs(ratio - 1) / error, f"{ratio:.3f} ± {error:.3f}")

    def _fit(
        self, pair: Sequence[Sequence[float]], memories: Sequence[int], slope: float
    ) -> tuple[float, float]:
        """The slope of greatest likelihood over the true one, and its standard error.

        This is the fit of the package's `ensemble.check`, which returns neither number, discards
        most samples, and takes an oscillation for a short memory.
        """
        low, high = max(map(min, pair)), min(map(max, pair))
        if low >= high:
            raise BenchError("the two distributions do not overlap")
        array = importlib.import_module("numpy").array
        first, second = (slope * (array(series) - (low + high) / 2) for series in pair)
        fit = self._package.util.ensemble.do_max_likelihood_fit
        values, errors = fit(first, second, *memories, array([0.0, 1.0]), verbose=False)
        return float(values[1]), float(errors[1])

    def _compressibility(self, method: Method) -> Outcome:
        (kelvin, low), (_, high) = (self._fluid.states[state] for state in (BASE, PRESSED))
        loose, dense = (self._sampled(method, state, plan.VOLUME) for state in (BASE, PRESSED))
        noise, response = estimates.compressibilities(loose, dense, high - low, kelvin)
        gap = noise.minus(response)
        shown = [_shown(scaled(mean, 1e6), 1) for mean in (noise, response)]
        detail = f"{shown[0]} from fluctuations, {shown[1]} from means, in 1e-6/bar"
        return _in_sigmas(abs(gap.value) / standard_error(gap), detail)

    def _convergence(self, integrator: str) -> Outcome:
        steps = self._fluid.time_steps_ps
        energies = [self._series(plan.convergence_name(integrator, dt), plan.TOTAL) for dt in steps]
        runs = [
            self._data({"constant_of_motion": e}, dt=dt)
            for dt, e in zip(steps, energies, strict=True)
        ]
        worst = float(self._package.integrator.convergence(runs))
        errors = [statistics.pstdev(series) for series in energies]
        self.sheets.setdefault("convergence", []).append(
            plots.convergence(integrator, steps, errors)
        )
        ratios = " and ".join(f"{errors[i] / errors[i + 1]:.2f}" for i in range(len(errors) - 1))
        detail = f"halving the step divides the error by {ratios}"
        return worst <= verdict.CONVERGENCE_TOLERANCE, f"{worst:.1%} off 4", detail

    def _density(self) -> Outcome:
        ours, theirs = (
            block_mean(self._series(plan.density_name(engine), plan.DENSITY))
            for engine in (TESSERA, GROMACS)
        )
        gap = scaled(ours.minus(theirs), 1 / theirs.value)
        detail = f"{_shown(ours, 2)} kg/m³, and GROMACS {_shown(theirs, 2)}"
        holds = abs(gap.value) <= verdict.DENSITY_TOLERANCE
        return holds, f"{_shown(scaled(gap, 100), 3)}%", detail

    def _tests_of(self, method: Method) -> Iterator[tuple[str, Callable[[], Outcome]]]:
        if plan.KINETIC in method.terms:
            yield "kinetic energy", partial(self._kinetic, method)
        if HOT in method.steps:
            quantity = "enthalpy" if method.has_barostat else "energy"
            yield f"slope in {quantity}", partial(self._slope, method, HOT)
        if PRESSED in method.steps:
            yield "slope in volume", partial(self._slope, method, PRESSED)
            yield "compressibility", partial(self._compressibility, method)

    def findings(self) -> Iterator[Finding]:
        for integrator in plan.INTEGRATORS:
            yield _finding(integrator, "convergence", partial(self._convergence, integrator))
        for method in self._fluid.methods:
            for name, test in self._tests_of(method):
                yield _finding(method.name, name, test, method.is_control)
        if self._fluid.density_steps:
            yield _finding(self._fluid.name, "density", self._density)


def _finding(
    subject: str, name: str, test: Callable[[], Outcome], control: bool = False
) -> Finding:
    """A test that cannot be made does not stop the others."""
    try:
        with contextlib.redirect_stdout(io.StringIO()):  # The package narrates its work.
            return Finding(subject, name, *test(), control)
    except (BenchError, RuntimeError) as error:  # The latter is a fit that does not converge.
        return Finding(subject, name, None, "", str(error), control)


def passes(path: Path) -> bool:
    """Reports on the series in `path`, and writes the results and plots beside it."""
    heading, records = archive.load(path)
    analysis = Analysis(heading, records)
    findings = list(analysis.findings())
    objections = verdict.objections(findings)
    print(f"{heading.molecules} molecules of {heading.fluid} on {heading.hardware}\n")
    print(verdict.table(findings), end="\n\n")
    results = {
        **asdict(heading),
        "objections": objections,
        "findings": [asdict(finding) for finding in findings],
        "runs": {
            name: {key: value for key, value in vars(record).items() if key != "series"}
            for name, record in sorted(records.items())
        },
    }
    path.with_suffix(".json").write_text(json.dumps(results, indent=1) + "\n")
    for name, panels in analysis.sheets.items():
        plots.draw(panels, path.with_name(f"{path.stem}-{name}.png"))
    print(f"Wrote {path.with_suffix('.json')} and {path.with_suffix('')}-*.png")
    print(f"FAILED: {'; '.join(objections)}" if objections else "PASSED")
    return not objections
