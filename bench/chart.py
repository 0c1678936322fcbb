"""Draws a race as SVG: speed against size, and below it the ratio to the best peer."""

import math
from dataclasses import dataclass
from html import escape

from bench.process import BenchError
from bench.results import GROMACS, OPENMM, TESSERA, Heat, Results

# The background is the page's own, so every colour is a mid-tone that shows on white and black.
INK = "#757d87"
COLOURS = {TESSERA: "#2b7de9", GROMACS: "#d1620f", OPENMM: "#1a9470"}
MARKERS = {  # outlines around the origin, for those who cannot tell the colours apart
    TESSERA: "m-5 0a5 5 0 1 0 10 0a5 5 0 1 0-10 0",
    GROMACS: "m-4.5-4.5h9v9h-9z",
    OPENMM: "m0-6l5.5 10h-11z",
}
WIDTH, HEIGHT = 760, 580
LEFT, RIGHT = 64, 744
SPEED_TOP, SPEED_BOTTOM = 62, 340
RATIO_TOP, RATIO_BOTTOM = 392, 496


@dataclass(frozen=True)
class LogScale:
    low: float
    high: float
    start: float  # where `low` is drawn
    end: float

    def __call__(self, value: float) -> float:
        share = math.log(value / self.low) / math.log(self.high / self.low)
        return self.start + share * (self.end - self.start)

    def ticks(self) -> list[float]:
        decades = range(math.floor(math.log10(self.low)), math.ceil(math.log10(self.high)) + 1)
        values = (digit * 10.0**decade for decade in decades for digit in (1, 3))
        return [value for value in values if self.low <= value <= self.high]


def _text(x: float, y: float, words: str, anchor: str = "middle", style: str = "") -> str:
    return f'<text x="{x:.1f}" y="{y:.1f}" text-anchor="{anchor}" {style}>{escape(words)}</text>'


def _heading(y: float, words: str) -> str:
    return _text(LEFT, y, words, "start", 'font-weight="bold"')


def _rule(y: float, label: str, opacity: float = 0.25) -> str:
    line = f'<path d="M{LEFT} {y:.1f}H{RIGHT}" stroke="{INK}" opacity="{opacity}"/>'
    return line + _text(LEFT - 8, y + 4, label, "end")


def _marker(engine: str, x: float, y: float) -> str:
    return f'<path d="M{x:.1f} {y:.1f}{MARKERS[engine]}" fill="{COLOURS[engine]}"/>'


def _speed_label(speed: float) -> str:
    return f"{speed:,.0f}" if speed >= 100 else f"{speed:.3g}"


def _legend(results: Results) -> list[str]:
    parts, x = [], LEFT + 5.0
    for engine, version in results.versions.items():
        name = f"{engine} {version.partition('-')[0]}"
        parts += [_marker(engine, x, 16), _text(x + 12, 21, name, "start")]
        x += 48 + 8.5 * len(name)
    return parts


def _speed_panel(heats: list[Heat], x: LogScale) -> list[str]:
    speeds = [timing.median for heat in heats for timing in heat.timings.values()]
    y = LogScale(min(speeds) / 2, max(speeds) * 2, SPEED_BOTTOM, SPEED_TOP)
    parts = [_heading(SPEED_TOP - 10, "ns/day")]
    parts += [_rule(y(tick), _speed_label(tick)) for tick in y.ticks()]
    for engine, colour in reversed(COLOURS.items()):
        series = [(h.atoms, h.timings[engine].median) for h in heats if engine in h.timings]
        points = " ".join(f"{x(atoms):.1f},{y(speed):.1f}" for atoms, speed in series)
        parts.append(
            f'<polyline points="{points}" fill="none" stroke="{colour}" stroke-width="2"/>'
        )
        for atoms, speed in series:
            parts.append(_marker(engine, x(atoms), y(speed)))
            if engine == TESSERA:
                label = _speed_label(speed)
                parts.append(_text(x(atoms) + 4, y(speed) - 10, label, "start", f'fill="{colour}"'))
    return parts


def _ratio_panel(heats: list[Heat], x: LogScale) -> list[str]:
    leads = [(heat.atoms, *lead) for heat in heats if (lead := heat.lead())]
    if not leads:
        return [_heading(RATIO_TOP - 14, "No peer was raced against tessera")]
    top = 1.15 * max(1, *(ratio for _, ratio, _ in leads))
    unit = (RATIO_BOTTOM - RATIO_TOP) / top
    parts = [_heading(RATIO_TOP - 14, "tessera's speed over the best peer's")]
    parts += [_rule(RATIO_BOTTOM, "0"), _rule(RATIO_BOTTOM - unit, "1", opacity=0.8)]
    for atoms, ratio, peer in leads:
        y = RATIO_BOTTOM - ratio * unit
        bar = f"M{x(atoms) - 16:.1f} {RATIO_BOTTOM}V{y:.1f}h32V{RATIO_BOTTOM}z"
        parts.append(f'<path d="{bar}" fill="{COLOURS[TESSERA]}"/>')
        parts.append(_marker(peer, x(atoms) + 24, y - 10))
        parts.append(_text(x(atoms), y - 5, f"{ratio:.2f}", style='font-weight="bold"'))
    return parts


def _size_axis(heats: list[Heat], x: LogScale) -> list[str]:
    parts = [_text(LEFT - 8, RATIO_BOTTOM + 20, "atoms", "end")]
    for heat in heats:
        kind = heat.box if heat.ensemble == "NVT" else f"{heat.box}, {heat.ensemble}"
        parts.append(_text(x(heat.atoms), RATIO_BOTTOM + 20, f"{heat.atoms:,}"))
        parts.append(_text(x(heat.atoms), RATIO_BOTTOM + 36, kind, style='font-size="12"'))
    return parts


def _caption(results: Results) -> str:
    machine = results.machine
    if machine.gpu:
        hardware = f"{machine.gpu}; one CPU core for tessera, up to {machine.threads} for its peers"
    else:
        hardware = f"{machine.cpu}, {machine.threads} threads"
    return f"Peptides in salt water, PME, 2 fs. {hardware}."


def draw(results: Results) -> str:
    heats = sorted((heat for heat in results.heats if heat.timings), key=lambda heat: heat.atoms)
    if not heats:
        raise BenchError("nothing was measured, so there is no chart")
    x = LogScale(heats[0].atoms / 1.8, heats[-1].atoms * 1.8, LEFT, RIGHT)
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{WIDTH}" height="{HEIGHT}"'
        f' viewBox="0 0 {WIDTH} {HEIGHT}" role="img" fill="{INK}"'
        ' font-family="Helvetica, Arial, sans-serif" font-size="14">',
        "<title>Simulation speed against system size</title>",
        *_legend(results),
        *_speed_panel(heats, x),
        *_ratio_panel(heats, x),
        *_size_axis(heats, x),
        _text(LEFT, HEIGHT - 14, _caption(results), "start", 'font-size="12"'),
        "</svg>\n",
    ]
    return "\n".join(parts)
