"""The plan, estimates and verdict of physical validation. They need none of its packages."""

import math
import random
import tempfile
import unittest
from pathlib import Path

from bench.outputs import time_step_ps
from bench.process import BenchError
from bench.soak import growth
from bench.tests.test_averages import correlated_noise
from bench.validation import archive, estimates, plan
from bench.validation.verdict import Finding, objections


class EstimatesTest(unittest.TestCase):
    def test_memory_ends_where_the_correlation_is_a_tenth(self) -> None:
        series = correlated_noise(random.Random(1), 0.8, 20_000)
        # The correlation is known to 0.015, and falls by 0.02 a lag there.
        self.assertAlmostEqual(estimates.memory(series), math.log(0.1, 0.8), delta=2.5)

    def test_an_oscillation_is_remembered_beyond_its_zeros(self) -> None:
        source = random.Random(2)
        a, b = (correlated_noise(source, 0.9, 20_000) for _ in range(2))
        series = [a[n] * math.cos(n / 2) + b[n] * math.sin(n / 2) for n in range(len(a))]
        # The correlation, 0.9^n cos(n/2), is 0 at lag 3, and last above 0.1 at lag 20.
        self.assertAlmostEqual(estimates.memory(series), 21, delta=2)

    def test_a_drift_has_no_independent_samples(self) -> None:
        self.assertRaises(BenchError, estimates.memory, range(1000))

    def gap_in_sigmas(self, noise: float) -> float:
        """Of 20 nm^3 with a compressibility of 5e-5/bar, whose fluctuations are scaled."""
        source = random.Random(3)
        width = noise * math.sqrt(41.42 * 20 * 5e-5)  # kT is 41.42 bar nm^3 at 300 K.
        low, high = (
            [mean + width * x for x in correlated_noise(source, 0.8, 20_000)]
            for mean in (20.15, 19.85)
        )
        fluctuation, response = estimates.compressibilities(low, high, 300, 300)
        self.assertAlmostEqual(response.value, 5e-5, delta=2 * response.bar)
        gap = fluctuation.minus(response)
        return gap.value / estimates.standard_error(gap)

    def test_compressibilities_agree_only_with_the_right_noise(self) -> None:
        self.assertLess(abs(self.gap_in_sigmas(1)), 3)
        self.assertGreater(self.gap_in_sigmas(1.1), 3)
        self.assertLess(self.gap_in_sigmas(0.9), -3)


class VerdictTest(unittest.TestCase):
    def passes(self, tests: list[bool | None], control: list[bool | None]) -> bool:
        findings = [Finding("method", "test", holds, "", "") for holds in tests]
        findings += [Finding("control", "test", holds, "", "", True) for holds in control]
        return not objections(findings)

    def test_every_test_must_be_made_and_hold(self) -> None:
        self.assertTrue(self.passes([True, True], [True, False]))
        self.assertFalse(self.passes([True, False], [False]))
        self.assertFalse(self.passes([True, None], [False]))

    def test_a_control_must_be_caught_by_a_test_that_was_made(self) -> None:
        self.assertFalse(self.passes([True], [True, None]))


class PlanTest(unittest.TestCase):
    def test_runs_share_neither_folder_nor_noise(self) -> None:
        for fluid in plan.FLUIDS.values():
            runs = plan.runs(fluid, 1)
            self.assertEqual(len({run.name for run in runs}), len(runs))
            self.assertEqual(len({run.settings["ld-seed"] for run in runs}), len(runs))

    def test_samples_are_evenly_spaced_to_the_last_step(self) -> None:
        for fluid in plan.FLUIDS.values():
            for run in plan.runs(fluid, 0.123):
                self.assertEqual(int(run.settings["nsteps"]) % int(run.settings["nstenergy"]), 0)

    def test_time_steps_halve(self) -> None:
        for fluid in plan.FLUIDS.values():
            steps = list(fluid.time_steps_ps)
            self.assertEqual([step / 2 for step in steps[:-1]], steps[1:])


class ArchiveTest(unittest.TestCase):
    def test_it_is_whole_after_each_run_and_refused_if_cut(self) -> None:
        heading = archive.Heading("water", 3, 1.0, "a GPU", {"tessera": "1"})
        record = archive.Record({"dt": 0.002}, "mdrun", [], 1.5, {"Volume": [0.1, 1 / 3]})
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder) / "series.zip"
            archive.create(path, heading)
            archive.add(path, "md-0.5fs", record)
            self.assertEqual(archive.load(path), (heading, {"md-0.5fs": record}))
            path.write_bytes(path.read_bytes()[:-30])
            self.assertRaises(BenchError, archive.load, path)


class SoakTest(unittest.TestCase):
    def test_start_exit_and_bursts_are_no_growth(self) -> None:
        self.assertTrue(growth([0, 50, *30 * [100], 150, *7 * [100], 0]).is_flat)

    def test_a_steady_leak_is(self) -> None:
        self.assertFalse(growth([100 + n / 10 for n in range(50)]).is_flat)

    def test_a_short_run_proves_nothing(self) -> None:
        self.assertRaises(BenchError, growth, 19 * [100])

    def test_the_time_step_comes_from_the_log(self) -> None:
        self.assertEqual(time_step_ps("   tinit   = 0\n   dt      = 0.002\n"), 0.002)
