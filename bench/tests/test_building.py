"""The peptide, the mesh, the tiling and the cache."""

import itertools
import math
import tempfile
import unittest
from pathlib import Path

from bench import cells, inputs, peptide
from bench.cache import cached


class PeptideTest(unittest.TestCase):
    helix = peptide.helix(cells.CUBE.sequence.split())

    def test_it_has_the_hydrogen_bonds_of_an_alpha_helix(self) -> None:
        for acceptor, donor in zip(self.helix, self.helix[4:], strict=False):
            self.assertAlmostEqual(math.dist(acceptor["O"], donor["N"]), 3.0, delta=0.2)

    def test_residues_are_l_amino_acids(self) -> None:
        for residue in self.helix:
            n, c, cb = (peptide.direction(residue["CA"], residue[a]) for a in ("N", "C", "CB"))
            volume = sum(u * v for u, v in zip(n, peptide.cross(c, cb), strict=True))
            self.assertGreater(volume, 0.7)  # A tetrahedron has 0.77, and its mirror image -0.77.

    def test_residues_that_are_not_neighbours_do_not_overlap(self) -> None:
        for (i, first), (j, second) in itertools.combinations(enumerate(self.helix), 2):
            if j > i + 1:
                pairs = itertools.product(first.values(), second.values())
                self.assertGreater(min(itertools.starmap(math.dist, pairs)), 2.5, (i, j))

    def test_the_ring_of_phenylalanine_closes(self) -> None:
        (residue,) = peptide.helix(["PHE"])
        self.assertAlmostEqual(math.dist(residue["CZ"], residue["CE2"]), 1.39)


class InputsTest(unittest.TestCase):
    def test_meshes_avoid_large_primes(self) -> None:
        for length_nm, points in [(3.3, 28), (3.4, 32), (5.2, 48), (6.2, 56), (12.44, 108)]:
            self.assertEqual(inputs.mesh_points(length_nm), points)

    def test_meshes_are_never_coarser_than_asked(self) -> None:
        for length_nm in (n / 7 for n in range(14, 400)):
            self.assertLess(length_nm / inputs.mesh_points(length_nm), 0.12 + 1e-12)

    def test_edges_of_rectangular_and_triclinic_boxes(self) -> None:
        self.assertEqual(inputs.edge_lengths("title\n0\n 1 2 3\n"), [1, 2, 3])
        self.assertEqual(inputs.edge_lengths("title\n0\n 7 4 6 0 0 3 0 -2 3\n"), [7, 5, 7])

    def test_tiling_repeats_the_molecules_in_order(self) -> None:
        head = "[ system ]\nSalt\n\n[ molecules ]\n"
        self.assertEqual(inputs.tiled_topology(head + "A 1\nB 9", 2), head + "A 1\nB 9\n" * 2)

    def test_a_2_fs_step_in_a_millisecond(self) -> None:
        self.assertAlmostEqual(inputs.ns_per_day(1e-3), 172.8)
        self.assertAlmostEqual(inputs.seconds_per_step(172.8), 1e-3)


class CacheTest(unittest.TestCase):
    def test_only_finished_work_from_the_same_recipe_is_kept(self) -> None:
        folder = Path(self.enterContext(tempfile.TemporaryDirectory())) / "cell"
        made: list[str] = []

        def fail() -> None:
            raise OSError

        cached(folder, "a", lambda: made.append("first"))
        cached(folder, "a", lambda: made.append("same"))
        cached(folder, "b", lambda: made.append("changed"))
        self.assertRaises(OSError, cached, folder, "c", fail)
        cached(folder, "b", lambda: made.append("after a failure"))
        self.assertEqual(made, ["first", "changed", "after a failure"])
