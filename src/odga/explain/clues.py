"""What is said of a row, in the user's columns and units."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

_MOST_CLAUSES = 3
_LEAST_RELATIVE_SHARE = 0.2


def column_name(column: str | int) -> str:
    return column if isinstance(column, str) else f"column {column}"


@dataclass(frozen=True)
class Clue:
    column: str | int  # a name, or the index of a matrix's column
    value: str
    expected: str
    similar: str  # what similar rows have: a range, or the expected value
    share: float  # of the row's blame
    pattern: str  # the clue without its values, which rows that are strange in the same way have in common
    clause: str
    telling: bool = True  # false if similar rows have such values too
    numbers: tuple[float, float] | None = None  # the value and the expected one, for a number
    ends: tuple[float, float] | None = None  # of the similar rows' range, for a number
    word: bool = False  # the value is a word that the text has or lacks

    @property
    def name(self) -> str:
        return column_name(self.column)


class Comparison(NamedTuple):
    column: str
    value: str
    similar: str
    numbers: tuple[float, float, float] | None  # the value, and the ends of the similar rows' range
    share: float


@dataclass(frozen=True)
class Diagnosis:
    clues: tuple[Clue, ...]  # the largest share first
    comparisons: tuple[Comparison, ...] = ()  # only if asked for

    @property
    def main_clues(self) -> list[Clue]:
        telling = [clue for clue in self.clues if clue.telling]
        return [clue for clue in telling if clue.share >= _LEAST_RELATIVE_SHARE * telling[0].share][:_MOST_CLAUSES]

    @property
    def reason(self) -> str:
        clauses: dict[str, list[Clue]] = {}
        for clue in self.main_clues:
            clauses.setdefault(clue.clause.removeprefix(f"{clue.name} is "), []).append(clue)
        if not clauses and self.clues:
            cells = ", ".join(f"{clue.name} is {clue.value}" for clue in self.clues[:_MOST_CLAUSES])
            return f"{self.pattern}; together, these count most: {cells}"
        return ". ".join(map(_sentence, clauses.values())) or self.pattern

    @property
    def pattern(self) -> str:
        return self.main_clues[0].pattern if self.main_clues else "no single cell stands out"


def _sentence(clues: list[Clue]) -> str:
    """The words that one text has, or lacks, share a clause; so do columns of which the same is said."""
    first = clues[0]
    if first.word:
        start, _, end = first.clause.rpartition("{}")
        return start + ", ".join(f'"{word}"' for clue in clues for word in clue.value.split(", ")) + end
    if len(clues) == 1:
        return first.clause
    names = f"{', '.join(clue.name for clue in clues[:-1])} and {clues[-1].name}"
    return f"{names} are {first.clause.removeprefix(f'{first.name} is ')}"


@dataclass(frozen=True)
class Group:
    """Flagged rows that are strange in the same way."""

    pattern: str
    rows: tuple[int, ...]

    def __str__(self) -> str:
        return describe_group(len(self.rows), self.pattern)


def describe_group(size: int, pattern: str) -> str:
    return f"{size:,} {'row' if size == 1 else 'rows'}: {pattern}"


def group_rows(rows: Sequence[int], patterns: Sequence[str]) -> list[Group]:
    """The largest group first."""
    members: dict[str, list[int]] = {pattern: [] for pattern, _ in Counter(patterns).most_common()}
    for row, pattern in zip(rows, patterns, strict=True):
        members[pattern].append(int(row))
    return [Group(pattern, tuple(found)) for pattern, found in members.items()]
