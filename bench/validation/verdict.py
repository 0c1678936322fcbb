"""The limits, what a test found, and the verdict on all."""

from collections.abc import Sequence
from dataclasses import dataclass

SIGMAS = 3
LEAST_P = 0.01
DENSITY_TOLERANCE = 0.002
# On the ratio of energy errors when the step is halved. A first-order error would give 0.5.
CONVERGENCE_TOLERANCE = 0.1


@dataclass(frozen=True)
class Finding:
    subject: str
    test: str
    holds: bool | None  # None if the test could not be made
    score: str  # what the limit applies to
    detail: str
    is_control: bool = False

    @property
    def word(self) -> str:
        if self.holds is None:
            return "NOT MADE"
        if self.is_control:
            return "missed" if self.holds else "caught"
        return "passes" if self.holds else "FAILS"


def objections(findings: Sequence[Finding]) -> list[str]:
    """Empty if every test holds, but for the controls, each of which must fail one at least."""
    found = [f"{f.subject}: {f.test}" for f in findings if not f.is_control and not f.holds]
    controls = {f.subject for f in findings if f.is_control}
    caught = {f.subject for f in findings if f.holds is False}
    return found + [f"{subject}: no test catches it" for subject in sorted(controls - caught)]


def table(findings: Sequence[Finding]) -> str:
    """In Markdown, with columns that line up."""
    rows = [("Subject", "Test", "Found", "Score", "Verdict"), 5 * ("---",)]
    rows += [(f.subject, f.test, f.detail, f.score, f.word) for f in findings]
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    return "\n".join(f"| {' | '.join(map(str.ljust, row, widths))} |" for row in rows)
