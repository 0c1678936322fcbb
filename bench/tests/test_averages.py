"""Error bars, and the verdict that rests on them."""

import math
import random
import statistics
import unittest

from bench.averages import Mean, block_mean
from bench.process import BenchError
from bench.water import Sample, compare


def correlated_noise(source: random.Random, memory: float, count: int) -> list[float]:
    """Mean 0, variance 1, and a correlation of memory^n between samples n apart."""
    series = [source.gauss()]
    for _ in range(count - 1):
        series.append(memory * series[-1] + math.sqrt(1 - memory**2) * source.gauss())
    return series


class BlockMeanTest(unittest.TestCase):
    def test_bars_cover_the_truth_19_times_in_20(self) -> None:
        source = random.Random(1)
        means = [block_mean(correlated_noise(source, 0.7, 1000)) for _ in range(400)]
        covered = statistics.fmean(abs(mean.value) < mean.bar for mean in means)
        # Three standard deviations of 400 trials. Ignoring the correlation would cover 0.6.
        self.assertAlmostEqual(covered, 0.95, delta=0.033)

    def test_spare_samples_are_the_earliest(self) -> None:
        self.assertEqual(block_mean([99.0] * 3 + [2.0] * 40), Mean(2, 0))

    def test_too_few_samples_are_refused(self) -> None:
        self.assertRaises(BenchError, block_mean, [1.0] * 19)


class VerdictTest(unittest.TestCase):
    def agrees(self, density: float, pressure: float) -> bool:
        def sample(density: float, pressure: float) -> Sample:
            return Sample({"Density": Mean(density, 0.5), "Pressure": Mean(pressure, 5)}, [])

        return compare(sample(density, pressure), sample(985, 1))[0]

    def test_every_pair_of_bars_must_overlap(self) -> None:
        self.assertTrue(self.agrees(985.9, -8))
        self.assertFalse(self.agrees(986.1, -8))
        self.assertFalse(self.agrees(985.9, -10))

    def test_a_run_compared_with_itself_proves_nothing(self) -> None:
        self.assertFalse(self.agrees(985, 1))
