"""A row beside similar rows, column by column."""

import math
from collections.abc import Sequence

from odga.findings.clues import CellComparison, Clue, quoted_words
from odga.findings.evidence import UsualRange, WordUse

MOST_COMPARISONS = 40


def comparisons(clues: Sequence[Clue], is_wide: bool) -> tuple[CellComparison, ...]:
    """The telling clues come first. Equal values come last or, in a wide row, not at all."""
    lines = [line for line in map(_line, clues) if not (is_wide and line.value == line.similar)]
    return tuple(sorted(lines, key=lambda line: (not line.share, line.value == line.similar))[:MOST_COMPARISONS])


def _line(clue: Clue) -> CellComparison:
    evidence, share = clue.evidence, clue.share if clue.telling else 0.0
    if isinstance(evidence, WordUse):
        value = "present" if evidence.is_present else "absent"
        similar = "less often" if evidence is WordUse.OVERUSED else clue.expected
        return CellComparison(f"{quoted_words([clue])} in {clue.name}", value, similar, None, share)
    numbers = None
    if isinstance(evidence, UsualRange) and evidence.column.role == "number" and math.isfinite(clue.number):
        numbers = clue.number, evidence.low, evidence.high
    return CellComparison(clue.name, clue.value, clue.expected, numbers, share)
