"""Collects a panel for each test, and draws one sheet for each kind of test."""

import importlib
import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

_COLUMNS = 4
_BINS = 24
_LEAST_COUNT = 1.5  # of independent samples, in a bin whose logarithm is drawn
_MEASURED, _EXPECTED = "#2b7de9", "#d1620f"


@dataclass(frozen=True)
class Panel:
    """Measured points, and the line on which they should lie."""

    title: str
    labels: tuple[str, str]
    x: Sequence[float]
    y: Sequence[float]
    errors: Sequence[float]
    expected: Sequence[float]
    scale: str = "linear"


def _histogram(samples: Sequence[float], low: float, high: float) -> tuple[Any, Any]:
    """The bins' centres and counts."""
    counts, edges = importlib.import_module("numpy").histogram(samples, _BINS, (low, high))
    return (edges[1:] + edges[:-1]) / 2, counts


def kinetic(title: str, reduced: Sequence[float], freedom: int) -> Panel:
    """`reduced` is the kinetic energy over kT."""
    law = importlib.import_module("scipy.stats").gamma(freedom / 2)
    low, high = law.ppf([0.0005, 0.9995])
    x, counts = _histogram(reduced, low, high)
    expected = law.pdf(x) * len(reduced) * (high - low) / _BINS
    return Panel(title, ("K / kT", "samples"), x, counts, counts**0.5, expected)


def ensemble(
    title: str, label: str, pair: Sequence[Sequence[float]], memories: Sequence[int], slope: float
) -> Panel:
    """The line has the slope that the ensemble demands. Only its height is fitted.

    All samples are counted, but the error bars credit only one in each run's memory.
    """
    numpy = importlib.import_module("numpy")
    low, high = max(map(min, pair)), min(map(max, pair))
    (x, below), (_, above) = (_histogram(samples, low, high) for samples in pair)
    below, above = below / memories[0], above / memories[1]
    filled = numpy.minimum(below, above) >= _LEAST_COUNT
    x, below, above = x[filled], below[filled], above[filled]
    y, errors = numpy.log(above / below), (1 / above + 1 / below) ** 0.5
    height = numpy.average(y - slope * x, weights=errors**-2) if filled.any() else 0
    return Panel(title, (label, "ln(P₂ / P₁)"), x, y, errors, height + slope * x)


def convergence(title: str, steps_ps: Sequence[float], errors: Sequence[float]) -> Panel:
    expected = [errors[0] * (step / steps_ps[0]) ** 2 for step in steps_ps]
    labels = ("time step, fs", "r.m.s. energy error, kJ/mol")
    x = [1000 * step for step in steps_ps]
    return Panel(title, labels, x, errors, len(x) * [0], expected, "log")


def draw(panels: Sequence[Panel], path: Path) -> None:
    columns, rows = min(_COLUMNS, len(panels)), math.ceil(len(panels) / _COLUMNS)
    size = (3 * columns, 2.7 * rows)
    sheet = importlib.import_module("matplotlib.figure").Figure(size, layout="constrained")
    for number, panel in enumerate(panels, 1):
        axes = sheet.add_subplot(rows, columns, number, xscale=panel.scale, yscale=panel.scale)
        axes.plot(panel.x, panel.expected, color=_EXPECTED, label="theory")
        axes.errorbar(panel.x, panel.y, panel.errors, fmt=".", color=_MEASURED, label="tessera")
        axes.set(title=panel.title, xlabel=panel.labels[0], ylabel=panel.labels[1])
        if len(panel.x) == 0:
            axes.text(0, 0, "too little overlap to draw", ha="center")
        if panel.scale == "log":
            axes.set_xticks(panel.x, [f"{x:g}" for x in panel.x])
            axes.set_xticks([], minor=True)
        else:
            axes.locator_params(axis="x", nbins=4)
    sheet.axes[0].legend(frameon=False, fontsize="small")
    sheet.savefig(path, dpi=80)
