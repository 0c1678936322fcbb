"""Means of correlated series, with error bars."""

import math
import statistics
from collections.abc import Sequence
from dataclasses import dataclass

from bench.process import BenchError

BLOCKS = 20
STUDENT_95 = 2.093  # two-sided, for BLOCKS - 1 degrees of freedom


@dataclass(frozen=True)
class Mean:
    value: float
    bar: float  # half the width of the 95% confidence interval

    def minus(self, other: "Mean") -> "Mean":
        return Mean(self.value - other.value, math.hypot(self.bar, other.bar))

    def overlaps(self, other: "Mean") -> bool:
        """Two equally good estimates of one value fail this about once in 200 times."""
        return abs(self.value - other.value) <= self.bar + other.bar


def block_mean(series: Sequence[float]) -> Mean:
    """Blocks must be much longer than the correlation time. The first few samples may go unused."""
    length = len(series) // BLOCKS
    if length == 0:
        raise BenchError(f"{len(series)} samples are too few for {BLOCKS} blocks: run for longer")
    starts = range(len(series) % BLOCKS, len(series), length)
    means = [statistics.fmean(series[start : start + length]) for start in starts]
    return Mean(statistics.fmean(means), STUDENT_95 * statistics.stdev(means) / math.sqrt(BLOCKS))
