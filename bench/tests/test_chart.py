"""The results file and its chart."""

import tempfile
import unittest
from dataclasses import replace
from pathlib import Path
from xml.etree import ElementTree

from bench import chart
from bench.machine import Machine
from bench.process import BenchError
from bench.results import Heat, Results, Timing, load, save


def heat(atoms: int, **speeds: list[float]) -> Heat:
    timings = {engine: Timing("mdrun", runs, 1.0) for engine, runs in speeds.items()}
    return Heat(str(atoms), atoms, "cube", "NVT", timings)


RACE = Results(
    "2000-01-01",
    Machine("a CPU", 16, "<Card> & Söhne", "1.0"),
    {"tessera": "1", "GROMACS": "2", "OpenMM": "3"},
    1.0,
    [
        heat(100_000, tessera=[800], GROMACS=[50], OpenMM=[100]),
        heat(1000, tessera=[1, 2000, 2100], GROMACS=[1000], OpenMM=[900]),
        heat(10_000_000, tessera=[5]),
    ],
)


class ResultsTest(unittest.TestCase):
    def test_the_ratio_is_of_medians_and_to_the_best_peer(self) -> None:
        self.assertEqual([h.lead() for h in RACE.heats], [(8, "OpenMM"), (2, "GROMACS"), None])
        self.assertAlmostEqual(RACE.mean_lead() or 0, 4)

    def test_the_file_keeps_everything_and_others_are_refused(self) -> None:
        path = Path(self.enterContext(tempfile.TemporaryDirectory())) / "race.json"
        save(RACE, path)
        self.assertEqual(load(path), RACE)
        for text in ("", "[]", "{}", '{"heats": [{}]}'):
            path.write_text(text)
            self.assertRaisesRegex(BenchError, "race.json", load, path)


class ChartTest(unittest.TestCase):
    def test_decades_are_equally_spaced(self) -> None:
        scale = chart.LogScale(2, 2000, 300, 0)
        self.assertAlmostEqual(scale(20), 200)
        self.assertEqual(scale.ticks(), [3, 10, 30, 100, 300, 1000])

    def test_it_shows_the_ratios_and_the_hardware_as_text(self) -> None:
        words = "|".join(ElementTree.fromstring(chart.draw(RACE)).itertext())
        for expected in ("|8.00|", "|2.00|", "|10,000,000|", "<Card> & Söhne"):
            self.assertIn(expected, words)

    def test_larger_systems_lie_to_the_right_and_slower_ones_lower(self) -> None:
        *_, line = ElementTree.fromstring(chart.draw(RACE)).findall("{*}polyline")
        points = [[float(n) for n in point.split(",")] for point in line.attrib["points"].split()]
        self.assertEqual(len(points), 3)
        for axis, limit in enumerate((chart.WIDTH, chart.HEIGHT)):
            places = [0, *(point[axis] for point in points), limit]
            self.assertEqual(places, sorted(set(places)))

    def test_one_measurement_is_enough_and_none_is_refused(self) -> None:
        self.assertIn("No peer", chart.draw(replace(RACE, heats=RACE.heats[2:])))
        self.assertRaises(BenchError, chart.draw, replace(RACE, heats=[heat(1000)]))

    def test_colours_show_on_light_and_dark_pages(self) -> None:
        for colour in (chart.INK, *chart.COLOURS.values()):
            r, g, b = (((c / 255 + 0.055) / 1.055) ** 2.4 for c in bytes.fromhex(colour[1:]))
            luminance = 0.2126 * r + 0.7152 * g + 0.0722 * b + 0.05
            # Contrast ratios with white and near-black; WCAG asks for 3 in graphics.
            self.assertGreater(min(1.05 / luminance, luminance / 0.06), 3, colour)
