"""A number in another format or unit than its column's: "12,5" among 12.5, or "110 lb" among 50 kg.

A later file may write all its numbers in another way. So a number that can be read is doubted only if fitting met its
notation as a minority.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA

from odga.cells.cell_checks import Doubt, Doubted, doubted_texts
from odga.cells.spelling.units import Unit, conversions, unit_named
from odga.cells.suspects import CellKind, Proof
from odga.encode.columns import Column
from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array
from odga.parsing.numbers import parse_numbers
from odga.stored import stored

# Signs, accountants' brackets and limits of detection belong to the number, and not to its notation.
_PARTS = (
    r"^[\s(<>=≤≥~+−–'-]*(?P<before>\D*?)[-−]?(?P<digits>[.,]?\d(?:[\d.,'’\s]*\d)?(?:[eE][-+]?\d+)?)"
    r"(?P<after>\D*?[23]?)(?:[)+-]|\s?[CcDd][Rr])?\s*$"
)
_OTHER_MARK = " with the other mark"
_MOST_MINORITIES = 100


@dataclass(frozen=True)
class OtherNotation:
    usual: str

    def clause(self) -> str:
        return f"the column's numbers are written like {self.usual}"

    def pattern(self) -> str:
        return "in another format or unit"

    def expected(self) -> str:
        return f"a number like {self.usual}"


@stored("notation")
@dataclass(frozen=True)
class Notation:
    """How one column writes its numbers."""

    low: float
    high: float
    before: str = ""
    after: str = ""
    unit: str = ""  # those two, folded
    minorities: tuple[str, ...] = ()
    confidence: float = 0.8
    sure_confidence: float = 0.95

    def doubts_of(self, column: Column, cells: pl.Series) -> dict[int, Doubt]:
        parts = _parts(cells, column.decimal).with_row_index("place")
        is_unreadable = (
            np.isinf(column.numbers(cells)) & cells.str.contains(r"\d").to_numpy() if column.role == "number" else False
        )
        parts = parts.filter(pl.col("notation").is_in(self.minorities).fill_null(False) | is_unreadable)
        parts = parts.with_columns(number=parse_numbers(parts["digits"], column.decimal))
        evidence = OtherNotation(f"{self.before}12{column.decimal}5{self.after}")
        verdicts = {row["place"]: self._verdict(row, column.decimal) for row in parts.iter_rows(named=True)}
        return {
            place: Doubt(*verdict, evidence, Proof.RESPELLING if verdict[1] == self.sure_confidence else Proof.NONE)
            for place, verdict in verdicts.items()
        }

    def _verdict(self, parts: dict[str, Any], mark: str) -> tuple[CellKind, float, str | None]:
        cell, digits, unit, number = (parts[name] for name in ("text", "digits", "unit", "number"))
        if digits is None or number is None or not np.isfinite(number):
            bare = re.sub(r"(?<=[\d.,])[^\W\d_](?=[\d.,])", "", cell, count=1)
            return CellKind.TYPO, self.confidence, bare if bare != cell else None
        kind = CellKind.FORMAT if unit == self.unit else CellKind.UNIT
        sign = "-" * cell.startswith("-")
        if re.search("[-−–(<>≤≥~+]", cell.removeprefix("-")):
            return kind, self.confidence, None
        if parts["notation"] != unit:
            digits = digits.translate(str.maketrans(".,", ",."))
        number, as_usual = -number if sign else number, sign + self.before + digits + self.after
        given, wanted = unit_named(unit), unit_named(self.unit)
        if unit == self.unit:
            return kind, self.sure_confidence if self._is_ordinary(number) else self.confidence, as_usual
        if given and given == wanted:
            return CellKind.FORMAT, self.confidence, as_usual
        if given and (wanted or not self.unit):
            return kind, *self._conversion(number, digits, mark, given, wanted)
        if len(self.unit) > 3 and OSA.distance(unit, self.unit) <= len(self.unit) // 3:
            return CellKind.TYPO, self.confidence, as_usual
        # A label that only one side has may be left out or added, if the number fits as it is.
        return kind, self.confidence, as_usual if self.low <= number <= self.high and not (unit and self.unit) else None

    def _conversion(
        self, number: float, digits: str, mark: str, given: Unit, wanted: Unit | None
    ) -> tuple[float, str | None]:
        """A column that names no unit may have the only one in which the number fits."""
        values = [
            value
            for unit, value in conversions(number, given).items()
            if (unit == wanted if wanted else self.low <= value <= self.high)
        ]
        if len(values) != 1:
            return self.confidence, None
        n_digits = max(len(re.sub(r"\D", "", digits).lstrip("0")), 3)
        shown = np.format_float_positional(values[0], n_digits, fractional=False, trim="-").replace(".", mark)
        is_sure = wanted and self._is_ordinary(values[0])
        return self.sure_confidence if is_sure else self.confidence, self.before + shown + self.after

    def _is_ordinary(self, number: float) -> bool:
        return abs(2 * number - self.low - self.high) <= 2 * (self.high - self.low)


@stored("notations")
@dataclass(frozen=True)
class Notations:
    dressed: dict[str, Notation]
    bare: tuple[str, ...]  # the columns that held only bare numbers. There may be thousands.
    ranges: Array  # theirs

    @classmethod
    def fit(cls, sample: TableCells, numbers: Sequence[str], levels: Sequence[str]) -> "Notations":
        """`levels` are categories, which may be a few sizes with their unit."""
        dressed = {name: None for name in numbers if len(sample.dressed_rows(name))}
        found = {name: _notation(sample, name) for name in [*dressed, *levels]}
        bare = tuple(name for name in numbers if name not in dressed)
        ranges = np.array([(np.fmin.reduce(values), np.fmax.reduce(values)) for values in map(sample.numbers, bare)])
        return cls({name: notation for name, notation in found.items() if notation}, bare, ranges)

    def doubts(self, rows: TableCells) -> Iterator[Doubted]:
        bare = {name: Notation(*self.ranges[at]) for at, name in enumerate(self.bare) if len(rows.dressed_rows(name))}
        for name, notation in (self.dressed | bare).items():
            places = np.arange(len(rows)) if notation.minorities else _unreadable_rows(rows, name)
            yield from doubted_texts(rows, name, places, partial(notation.doubts_of, rows.columns[name]))


def _unreadable_rows(rows: TableCells, name: str) -> Array:
    dressed = rows.dressed_rows(name)
    return np.asarray(dressed[np.isinf(rows.numbers(name)[dressed])])


def _parts(text: pl.Series, mark: str) -> pl.DataFrame:
    """The digits, what stands before and after them, and the notation; nulls where the text is not one number."""
    other = re.escape("," if mark == "." else ".")
    unit = (pl.col("before") + pl.col("after")).str.to_lowercase().str.replace_all(r"[\s()]", "")
    unit = unit.str.replace(r"^[.,]$", "").str.replace(r"(\w\w)s$", "$1")
    has_other_mark = pl.col("digits").str.contains(rf"{other}(?:\d\d?|\d{{4,}})$|^0{other}")
    notation = pl.when(has_other_mark).then(unit + _OTHER_MARK).otherwise(unit)
    return text.str.extract_groups(_PARTS).struct.unnest().with_columns(text=text, unit=unit, notation=notation)


def _notation(sample: TableCells, name: str) -> Notation | None:
    column, (texts, values) = sample.columns[name], sample.distinct(name)
    is_number = column.role == "number"
    if not is_number and texts.str.contains(r"^\d[\d.,]* ?[^\W\d]").sum() <= len(texts) / 2:
        return None
    parts = _parts(texts, column.decimal).with_columns(n=np.bincount(values)).drop_nulls("digits")
    groups = parts.sort("n", "text", descending=True).group_by("notation")
    notations = groups.agg(pl.sum("n"), pl.first("unit", "before", "after")).sort("n", "notation", descending=True)
    if notations.is_empty():
        return None
    usual, _, unit, before, after = notations.row(0)
    total, known = int(parts["n"].sum()), unit_named(unit)
    is_alike = [other == unit or (known is not None and unit_named(other) == known) for other in notations["unit"]]
    has_one_unit = notations["n"].filter(is_alike).sum() >= 0.6 * total
    if not is_number and not (known and has_one_unit and len(notations) > 1):
        return None
    # Where no unit prevails, or it is often left out, the frequent notations all pass.
    passes = (notations["n"] >= 0.1 * total) & ((notations["notation"] == "") | (not has_one_unit))
    if not is_number:  # Sizes such as "500 g" and "1 kg" each have the unit that suits them.
        passes = pl.Series([unit_named(other) not in (None, known) for other in notations["unit"]])
    minorities = notations.filter(~passes, pl.col("notation") != usual)["notation"].head(_MOST_MINORITIES)
    numbers = parse_numbers(parts.filter(notation=usual)["digits"], column.decimal).drop_nulls().to_numpy()
    if not len(numbers) or not (is_number or len(minorities)):
        return None
    return Notation(float(numbers.min()), float(numbers.max()), before, after, unit, tuple(minorities))
