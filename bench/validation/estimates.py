"""Estimates from correlated series. Error bars are those of bench.averages."""

import math
import operator
import statistics
from collections.abc import Sequence

from bench.averages import STUDENT_95, Mean, block_mean
from bench.process import BenchError

BOLTZMANN = 0.008314462618  # kJ/mol/K
BAR_NM3 = 0.0602214076  # kJ/mol
_FORGOTTEN = 0.1  # an autocorrelation
_LEAST_SAMPLES = 30


def standard_error(mean: Mean) -> float:
    return mean.bar / STUDENT_95


def memory(series: Sequence[float]) -> int:
    """The first lag from which the autocorrelation stays small up to twice that lag.

    The usual sum up to the first zero would take an oscillation, such as Nose-Hoover's or
    Parrinello-Rahman's, for a short memory.
    """
    mean = statistics.fmean(series)
    centred = [value - mean for value in series]
    limit = _FORGOTTEN * sum(value * value for value in centred)
    first, lag = 1, 1
    while lag <= 2 * first:
        if abs(sum(map(operator.mul, centred, centred[lag:]))) >= limit:
            first = lag + 1
        if first * _LEAST_SAMPLES > len(series):
            raise BenchError(f"fewer than {_LEAST_SAMPLES} independent samples: run for longer")
        lag += 1
    return first


def variance(series: Sequence[float]) -> Mean:
    mean = statistics.fmean(series)
    return block_mean([(value - mean) ** 2 for value in series])


def scaled(mean: Mean, factor: float) -> Mean:
    return Mean(factor * mean.value, abs(factor) * mean.bar)


def average(first: Mean, second: Mean) -> Mean:
    return Mean((first.value + second.value) / 2, math.hypot(first.bar, second.bar) / 2)


def compressibilities(
    low: Sequence[float], high: Sequence[float], gap_bar: float, kelvin: float
) -> tuple[Mean, Mean]:
    """In 1/bar: from the volume's fluctuations at two pressures, and from its two means.

    d<V>/dP = -var(V)/kT, so the two agree up to the error of the trapezoidal rule.
    """
    means = block_mean(low), block_mean(high)
    volume = average(*means).value
    spread = average(variance(low), variance(high))
    return (
        scaled(spread, BAR_NM3 / (BOLTZMANN * kelvin * volume)),
        scaled(means[0].minus(means[1]), 1 / (gap_bar * volume)),
    )
