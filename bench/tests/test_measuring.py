"""Running programs, reading their output, and sizing runs."""

import sys
import unittest
from pathlib import Path

from bench import outputs
from bench.process import BenchError, run
from bench.results import Timing
from bench.stopwatch import Effort, measure

LOG = """\
Back end cuda on a card.
Device memory in use: 412 MB
                 (ns/day)    (hour/ns)
Performance:       15.731        1.526
"""


class OutputsTest(unittest.TestCase):
    def test_a_log(self) -> None:
        self.assertEqual(outputs.performance(LOG), 15.731)
        self.assertEqual(outputs.device_memory_mb(LOG), 412)
        self.assertEqual(outputs.choices(LOG), ["Back end cuda on a card."])

    def test_a_log_without_figures(self) -> None:
        self.assertRaises(BenchError, outputs.performance, "Performance:  inf  0.000\n")
        self.assertIsNone(outputs.device_memory_mb("Started mdrun\n"))

    def test_xvg_columns_go_by_their_legends(self) -> None:
        xvg = '# 1 2\n@ s0 legend "Pressure"\n@ s1 legend "Density"\n0 -5 990\n 1 7e1 991\n\n'
        self.assertEqual(outputs.xvg_columns(xvg), {"Pressure": [-5, 70], "Density": [990, 991]})


class ProcessTest(unittest.TestCase):
    def test_peak_memory_is_that_of_each_child(self) -> None:
        large = run([sys.executable, "-c", "b'x' * 200_000_000"], Path())
        small = run([sys.executable, "-c", "print(input())"], Path(), "SOL\n")
        self.assertAlmostEqual(large.peak_memory_mb, 225, delta=25)  # Python itself needs some.
        self.assertLess(small.peak_memory_mb, 100)
        self.assertEqual(small.output, "SOL\n")

    def test_a_failure_shows_the_end_of_the_output(self) -> None:
        with self.assertRaisesRegex(BenchError, "status 1:\nno box"):
            run([sys.executable, "-c", "raise SystemExit('no box')"], Path())


class StopwatchTest(unittest.TestCase):
    def steps_run(self, guess: float, seconds: float) -> list[int]:
        """Of an engine that takes a millisecond a step, searches every 100, and is run 3 times."""
        calls = []

        def time(steps: int) -> Timing:
            calls.append(steps)
            return Timing(f"{steps} steps", [172.8], 1)

        timing = measure(time, 100, guess, Effort(seconds, repeats=3))
        self.assertEqual(timing.ns_per_day, [172.8] * 3)
        self.assertEqual(timing.command, f"{calls[-1]} steps")
        return calls

    def test_a_good_guess_costs_no_extra_run(self) -> None:
        self.assertEqual(self.steps_run(guess=160, seconds=1), [900] * 3)

    def test_a_short_first_run_does_not_count(self) -> None:
        self.assertEqual(self.steps_run(guess=35, seconds=1), [200, 1000, 1000, 1000])

    def test_a_whole_search_period_is_the_least(self) -> None:
        self.assertEqual(self.steps_run(guess=172.8, seconds=0.001), [100] * 3)
