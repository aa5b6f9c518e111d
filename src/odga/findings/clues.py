"""What is said of a row, in the user's columns and units. Sentences are made here, last, and never read back."""

import math
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

from odga.cells.suspects import SUSPECT, CellKind, Evidence, Proof
from odga.findings.evidence import Oddity, UsualValue, WordUse
from odga.wording import counted

MOST_CLAUSES = 3
_NO_PATTERN = "no single cell stands out"


def column_name(column: str | int) -> str:
    return column if isinstance(column, str) else f"column {column}"


class Statement:
    """The evidence of a clue whose value is a whole sentence, and whose column is its pattern."""

    def clause(self) -> str:
        return ""

    pattern = expected = clause


class Clue(NamedTuple):
    """One cell's part in a row's score."""

    column: str | int  # a name, or the index of a matrix's column
    value: str  # as it is shown; for a text, the words that it has or lacks, with spaces between them
    share: float  # of the row's blame
    evidence: Evidence
    telling: bool = True  # false if its share is small, or if similar rows have such values too
    kind: CellKind = CellKind.MISFIT
    confidence: float = 0.0  # that the cell is wrong; 0 where it is only strange
    suggestion: str | None = None
    number: float = math.nan  # the value, if it is one
    expected_number: float = math.nan
    proof: Proof = Proof.NONE

    @property
    def name(self) -> str:
        return column_name(self.column)

    @property
    def word(self) -> bool:
        return isinstance(self.evidence, WordUse)

    @property
    def is_suspect(self) -> bool:
        return self.confidence >= SUSPECT

    @property
    def expected(self) -> str:
        return self.evidence.expected()

    @property
    def pattern(self) -> str:
        """The clue without its values, which rows that are strange in the same way have in common."""
        return f"{self.name} {self.evidence.pattern()}".rstrip()

    @property
    def clause(self) -> str:
        return _sentence([self])


class CellComparison(NamedTuple):
    """A line of a row's detail."""

    column: str
    value: str
    similar: str
    numbers: tuple[float, float, float] | None  # the value, and the ends of the similar rows' range
    share: float


class Strip(NamedTuple):
    """A number among all those of the other rows with its key, as places on a line from 0 to 1."""

    column: str
    value: float
    others: tuple[float, ...]  # distinct, and ascending
    zero: float  # may lie off the line
    labels: tuple[str, str, str]  # of the value, the least and the most


class EventList(NamedTuple):
    """Some events of an entity."""

    columns: tuple[str, ...]
    rows: list[tuple[Any, ...]]  # whether the reason names its item, and then its cells
    n_events: int


class Diagnosis(NamedTuple):
    clues: tuple[Clue, ...]  # what gave the score first, then by their shares
    comparisons: tuple[CellComparison, ...] = ()  # only if asked for
    texts: tuple[tuple[str, str], ...] = ()  # likewise: each text column's name and cell
    remark: str = ""  # how the user's verdicts moved the row
    peers: str = ""  # whose rows the comparisons are with, if not the model's similar ones
    strips: tuple[Strip, ...] = ()
    events: EventList | None = None

    @property
    def main_clues(self) -> list[Clue]:
        return [clue for clue in self.clues if clue.telling][:MOST_CLAUSES]

    @property
    def suspect_clues(self) -> list[Clue]:
        return [clue for clue in self.clues if clue.is_suspect]

    @property
    def pattern(self) -> str:
        return next((clue.pattern for clue in self.clues if clue.telling), _NO_PATTERN)

    @property
    def reason(self) -> str:
        main = self.main_clues
        if len(main) == 1:
            reason = _sentence(main)
        elif main:
            reason = ". ".join(map(_sentence, _grouped(main)))
        elif self.clues:
            cells = ", ".join(map(_mention, self.clues[:MOST_CLAUSES]))
            reason = f"{_NO_PATTERN}; {'together, these count' if len(self.clues) > 1 else 'this counts'} most: {cells}"
        else:
            reason = _NO_PATTERN
        return f"{reason}. {self.remark}" if self.remark else reason


def _grouped(clues: list[Clue]) -> Iterable[list[Clue]]:
    """The words that one text has, or lacks, share a sentence; so do columns of which the same is said."""
    groups: dict[object, list[Clue]] = {}
    for clue in clues:
        evidence = clue.evidence
        said = (clue.column, evidence) if type(evidence) is WordUse else (clue.value, evidence.clause(), clue.kind)
        groups.setdefault(said, []).append(clue)
    return groups.values()


def _sentence(clues: list[Clue]) -> str:
    first = clues[0]
    if type(first.evidence) is Statement:
        return first.value
    if type(first.evidence) is WordUse:
        return f"{first.column} {first.evidence.about(quoted_words(clues))}"
    if len(clues) == 1:
        return f"{column_name(first.column)} is {_predicate(first)}"
    return f"{', '.join(clue.name for clue in clues[:-1])} and {clues[-1].name} are {_predicate(first)}"


def _predicate(clue: Clue) -> str:
    evidence = clue.evidence
    if type(evidence) is UsualValue and evidence.oddity is Oddity.RARE:
        return f"{clue.value}, which is rare; {evidence.clause()}"
    return f"{clue.value}; {evidence.clause()}"


def _mention(clue: Clue) -> str:
    if type(clue.evidence) is WordUse:
        return f"{clue.column} {'has' if clue.evidence.is_present else 'lacks'} {quoted_words([clue])}"
    return f"{column_name(clue.column)} is {clue.value}"


def quoted_words(clues: list[Clue]) -> str:
    return ", ".join(f'"{word}"' for clue in clues for word in clue.value.split())


@dataclass(frozen=True)
class Group:
    """Flagged rows that are strange in the same way."""

    pattern: str
    rows: tuple[int, ...]

    def __str__(self) -> str:
        return f"{counted(len(self.rows), 'row')}: {self.pattern}"


def group_rows(rows: Sequence[int], patterns: Sequence[str]) -> list[Group]:
    """The largest group first."""
    members: dict[str, list[int]] = {pattern: [] for pattern, _ in Counter(patterns).most_common()}
    for row, pattern in zip(rows, patterns, strict=True):
        members[pattern].append(int(row))
    return [Group(pattern, tuple(found)) for pattern, found in members.items()]
