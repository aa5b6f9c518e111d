"""Findings: one cause in one column, with all the rows that have it.

Whatever is found becomes lines of one long table, the entries. Those with the same title are a finding. So a new kind
of finding only needs to give entries; the terminal, the report, the JSON and the review page then show it alike.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import polars as pl

from odga.cells.repair import YES
from odga.cells.suspects import CellKind
from odga.encode.encoder import Rows
from odga.encode.series import as_text
from odga.findings.cells import CAUSE
from odga.findings.clues import Diagnosis, column_name
from odga.findings.duplicates import Repeats
from odga.kernels.matrix import Array
from odga.parsing.text import text_of
from odga.wording import counted

STRANGE, DUPLICATE = "strange", CellKind.DUPLICATE.value
MOST_EXAMPLES = 20
_MOST_CHANGES = 1000  # that are counted apart in one finding

# What follows the column's name, by the kind of its suspect cells. Other kinds have several causes, such as too high
# and too low, and go by the words of their evidence.
_PHRASES = {
    "typo": "has typing errors",
    "pattern": "has values of an unusual shape",
    "format": "has values that are written in another way",
    "unit": "has values in another unit",
    "code for unknown": 'holds a code for "unknown"',
    "unreadable": "has cells that cannot be read",
    "missing": "has blank cells",
    "dependency": "has values that the rest of their row contradicts",
    "extreme": "has extreme values",
    "rare": "has rare values",
}


class Entry(NamedTuple):
    """One row's part in a finding."""

    row: int
    title: str
    kind: str  # a `CellKind`, or `STRANGE` for a flagged row in which no cell is known to be wrong
    column: str | None = None
    value: str | None = None  # as it is written; None unless the finding is about cells
    suggestion: str | None = None  # "" is a blank cell
    confidence: float | None = None
    is_sure: bool = False  # so that a repair puts the suggestion in
    repeats_row: int | None = None
    line: int | None = None


_TYPES = pl.Int64, *[pl.String] * 5, pl.Float64, pl.Boolean, pl.Int64, pl.Int64
NO_ENTRIES = pl.DataFrame(schema=dict(zip(Entry._fields, _TYPES, strict=True)))


class Change(NamedTuple):
    """Equal cells with equal suggestions."""

    value: str
    suggestion: str | None
    n_rows: int
    n_sure: int
    rows: Sequence[int]  # the first ones


class Finding(NamedTuple):
    title: str  # "city has typing errors"
    kind: str
    column: str | None
    n_rows: int
    n_sure: int = 0
    confidence: float | None = None  # the mean of its cells'
    changes: Sequence[Change] = ()  # the commonest first
    examples: Sequence[Entry] = ()  # the first ones

    @property
    def is_of_cells(self) -> bool:
        return self.confidence is not None

    @property
    def is_of_repeats(self) -> bool:
        """Of rows that repeat earlier ones. A suspect cell may be of the same kind."""
        return self.kind == DUPLICATE and not self.is_of_cells

    @property
    def size(self) -> str:
        return counted(self.n_rows, "cell" if self.is_of_cells else "row")

    @property
    def sentence(self) -> str:
        if self.is_of_repeats:
            return f"{self.size} {'repeats' if self.n_rows == 1 else 'repeat'} {_repeated(self.column)}"
        return f"{self.size}: {self.title}"


def entries_of(
    rows: Rows, start: int, cells: pl.DataFrame, strange: pl.DataFrame, repeats: Sequence[Repeats]
) -> pl.DataFrame:
    """`cells` and `strange` count within `rows`, and the result from their `start`. No line is filled in."""
    of_cells, others = _cell_entries(cells), strange.filter(~pl.col("row").is_in(cells["row"].implode()))
    parts = [part.with_columns(pl.col("row") + start) for part in (of_cells, others)]
    parts += [repeat_entries(rows, start, each) for each in repeats]
    entries = pl.concat([NO_ENTRIES, *parts], how="diagonal_relaxed").cast(NO_ENTRIES.schema)
    return entries.with_columns(pl.col("is_sure").fill_null(False))


def strange_entries(flagged: Array, diagnoses: Sequence[Diagnosis]) -> pl.DataFrame:
    columns = [next((clue.name for clue in diagnosis.main_clues), None) for diagnosis in diagnoses]
    facts = {"row": flagged, "title": [diagnosis.pattern for diagnosis in diagnoses], "column": columns}
    return pl.DataFrame(facts, {name: NO_ENTRIES.schema[name] for name in facts}).with_columns(kind=pl.lit(STRANGE))


def repeat_entries(rows: Rows, start: int, repeats: Repeats) -> pl.DataFrame:
    assert isinstance(rows, pl.DataFrame)
    key, later, first = repeats
    return pl.DataFrame({"row": later.copy(), "repeats_row": first.copy()}).with_columns(
        title=pl.lit(f"Rows repeat {_repeated(key)}"),
        kind=pl.lit(DUPLICATE),
        column=pl.lit(key, pl.String),
        value=pl.lit(None, pl.String) if key is None else as_text(rows[key][later - start]),
    )


def _repeated(key: str | None) -> str:
    return "an earlier row exactly" if key is None else f"the {key} of an earlier row, though it is otherwise unique"


def _cell_entries(cells: pl.DataFrame) -> pl.DataFrame:
    def spelt(name: str) -> pl.Series:
        """A matrix has numbers."""
        if cells[name].dtype == pl.String:
            return cells[name]
        spell = column_name if name == "column" else text_of
        return pl.Series(name, [None if cell is None else spell(cell) for cell in cells[name]], pl.String)

    phrase = pl.col("kind").replace_strict(_PHRASES, default=pl.col(CAUSE))
    texts = cells.select("row", "kind", CAUSE, "confidence", *map(spelt, ("column", "value", "suggestion")))
    return texts.with_columns(title=pl.col("column") + " " + phrase, is_sure=cells["apply"] == YES).drop(CAUSE)


_CAUSE, _CHANGE = ["title", "kind", "column"], ["value", "suggestion"]
_SUMS = pl.col("n_rows", "n_sure", "confidence").sum()


@dataclass
class Causes:
    """Sums up entries, batch after batch, in a size that does not grow with the rows."""

    changes: pl.DataFrame = field(default_factory=pl.DataFrame)
    examples: pl.DataFrame = field(default_factory=lambda: NO_ENTRIES)

    @classmethod
    def of(cls, entries: pl.DataFrame) -> "Causes":
        singles = entries.with_columns(n_rows=1, n_sure="is_sure", rows=pl.concat_list("row"))
        return cls(_summed(singles.cast({"n_rows": pl.Int64, "n_sure": pl.Int64})), _first(entries))

    def add(self, later: "Causes") -> None:
        changes = _summed(pl.concat([self.changes, later.changes], how="diagonal"))
        is_kept = pl.int_range(pl.len()).over("title") < _MOST_CHANGES
        self.changes = _summed(changes.with_columns(pl.when(is_kept).then(pl.col(_CHANGE))))
        self.examples = _first(pl.concat([self.examples, later.examples]))

    @property
    def findings(self) -> tuple[Finding, ...]:
        """The largest first."""
        changes: dict[str, list[Change]] = {}
        examples: dict[str, list[Entry]] = {}
        commonest = self.changes.drop_nulls("value").sort(
            -pl.col("n_rows"), pl.col("value").str.len_chars(), maintain_order=True
        )
        for title, *change in commonest.select("title", *Change._fields).iter_rows():
            changes.setdefault(title, []).append(Change(*change))
        for entry in map(Entry._make, self.examples.iter_rows()):
            examples.setdefault(entry.title, []).append(entry)
        totals = self.changes.group_by("title").agg(pl.col("kind", "column").first(), _SUMS)
        ordered = totals.sort("n_rows", pl.col("confidence").round(2), "title", descending=[True, True, False])
        findings = []
        for title, kind, column, n, n_sure, confidence in ordered.iter_rows():
            mean = None if examples[title][0].confidence is None else round(confidence / n, 2)
            findings.append(Finding(title, kind, column, n, n_sure, mean, changes.get(title, []), examples[title]))
        return tuple(findings)


def _summed(changes: pl.DataFrame) -> pl.DataFrame:
    rows = pl.col("rows").explode().head(MOST_EXAMPLES)
    return changes.group_by(*_CAUSE, *_CHANGE, maintain_order=True).agg(_SUMS, rows)


def _first(entries: pl.DataFrame) -> pl.DataFrame:
    return entries.filter(pl.int_range(pl.len()).over("title") < MOST_EXAMPLES)


def findings_table(entries: pl.DataFrame) -> pl.DataFrame:
    """One line for each finding, with all its rows and changes."""
    rows = dict(entries.group_by("title").agg("row").iter_rows())
    change = pl.Struct({"value": pl.String, "suggestion": pl.String, "count": pl.Int64})
    schema = {"finding": pl.String, "kind": pl.String, "column": pl.String, "count": pl.Int64, "sure": pl.Int64}
    lines = [
        (*found, rows[found[0]], [dict(zip(change.to_schema(), each, strict=False)) for each in changes])
        for *found, changes, _ in Causes.of(entries).findings
    ]
    more: dict[str, Any] = {"confidence": pl.Float64, "rows": pl.List(pl.Int64), "changes": pl.List(change)}
    return pl.DataFrame(lines, schema | more, orient="row")
