"""How a cell is written, whatever it says: its pattern, length, letter case, characters and notation."""

import re
import zlib
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple

import numpy as np
import polars as pl

from odga.cells.expectation import ODD, ColumnExpectation, Facts, Reading, misfit_of
from odga.cells.rows import CellRows
from odga.cells.slips import GARBLED
from odga.cells.style import unit_in
from odga.cells.suspects import CellKind, Remark
from odga.cells.tally import Counts
from odga.encode.columns import Column
from odga.encode.notation import is_error
from odga.encode.series import distinct_cells
from odga.kernels.matrix import Array
from odga.parsing.levels import key_hashes
from odga.parsing.numbers import digits_with
from odga.parsing.text import MISSING, PLAINLY_MISSING
from odga.parsing.units import Unit
from odga.stored import stored
from odga.wording import shortened

_LONGEST, _MOST_PATTERNS = 80, 2**16
_SPREADSHEET_ERRORS = [text.upper() for text in MISSING if text.startswith("#") and text.endswith(("!", "?"))]
_BOUND = r"^[<>≤≥~(]|9\+$|^9 ?- ?9$"
# Letters with accents are a class too: where many names have one, it does not matter which.
_CLASSES = {r"[\p{Ll}\p{Lo}--[À-ž]]": "a", r"[\p{Lu}--[À-ž]]": "A", r"[\p{L}&&[À-ž]]": "é"}
_GAPS = sorted({*PLAINLY_MISSING} - {*_SPREADSHEET_ERRORS})


def _outline(pattern: str) -> str:
    return re.sub(r"([aA9])\1+", r"\1", pattern)


# Each turns a pattern, such as "Aaa-999", into the tokens that are counted. A cell is as odd as its rarest token.
TRAITS: dict[str, Callable[[str], Iterable[str]]] = {
    "outline": lambda pattern: [_outline(pattern)],
    "pattern": lambda pattern: [pattern],
    "digits": lambda pattern: [re.sub(r"[^\W\d]+", "a", pattern)],
    "length": lambda pattern: [str(len(pattern))],
    "letter case": lambda pattern: [f"{pattern.isupper()} {pattern.islower()} {pattern[:1].isupper()}"],
    "characters": lambda pattern: set(pattern),
    "joints": lambda pattern: map("".join, set(pairwise(f"^{_outline(pattern)}$"))),
}
_LABEL = "letters"  # a further trait: all but the digits, such as a code's prefix or a number's unit


class Written(NamedTuple):
    """The distinct ways in which some cells are written."""

    labels: pl.Series
    patterns: pl.Series
    among: Array  # each row's place

    def tokens(self) -> dict[str, tuple[Array, Array, Array]]:
        """By trait: the hash and the owner of each token, and the owner that each way of writing is."""
        distinct, owners = distinct_cells(self.patterns)
        own, found = np.arange(len(self.labels)), {}
        for name, tokens in zip(TRAITS, zip(*map(_tokens, distinct.to_list()), strict=True), strict=True):
            hashes = np.fromiter(chain.from_iterable(tokens), np.uint64)
            found[name] = hashes, np.repeat(np.arange(len(tokens)), list(map(len, tokens))), owners
        return found | {_LABEL: (key_hashes(self.labels), own, own)}


@stored("trait")
@dataclass(frozen=True)
class Trait:
    counts: Counts  # of the rows that hold each token
    ladder: Array  # the counts that the rows' rarest tokens have, ascending
    shares: Array  # of the rows whose rarest token is at most that frequent
    variety: float  # tokens that only one or two rows hold, for each row

    @classmethod
    def fit(cls, hashes: Array, owners: Array, rows: Array) -> "Trait":
        counts, n = Counts.of(hashes, rows[owners], fewest=2), rows.sum() + 1
        ladder, places = np.unique(_rarest(counts, hashes, owners, len(rows))[rows > 0], return_inverse=True)
        variety = len(np.unique(hashes[rows[owners] > 0])) - np.sum(counts.counts > 2)
        return cls(counts, ladder, (1 + np.bincount(places, rows[rows > 0]).cumsum()) / n, float(variety / n))

    def rarity(self, counts: Array) -> Array:
        """A token is rare if few rows have one as rare, or if it is far rarer than the median row's."""
        usual = self.ladder[np.searchsorted(self.shares, 1 / 2)]
        return np.asarray(np.minimum(self.share(counts), counts / usual))

    def share(self, counts: Array) -> Array:
        return np.asarray(np.append(0, self.shares)[np.searchsorted(self.ladder, counts, "right")] + 1e-7)


@stored("shapes")
@dataclass(frozen=True)
class Shapes(ColumnExpectation):
    family, kind = "shape", CellKind.PATTERN

    column: str
    traits: dict[str, Trait]
    n_rows: int
    usual_label: str  # where it is an amount's, such as "9 kg"
    usual_length: float
    usual: str  # for a reader, such as "AA-999999"; empty if no pattern prevails

    @classmethod
    def fit(cls, sample: CellRows, column: str) -> "Shapes":
        if (written := _written(sample, column)) is None:
            return cls(column, {}, len(sample), plain := "9" * (sample.column(column).role == "number"), 1, plain)
        rows = np.bincount(written.among, sample.keys(column) != 0, len(written.labels))
        if sample.is_measured(column):
            rows += np.bincount(written.among, np.isinf(sample.parsed(column)), len(rows))
        tokens = written.tokens().items() if rows.any() else ()
        traits = {name: Trait.fit(hashes, owners, np.bincount(own, rows)) for name, (hashes, owners, own) in tokens}
        (label, _), (pattern, n_usual) = (_commonest(texts, rows) for texts in written[:2])
        is_amount = sample.column(column).role == "number" or _unit_of(label)
        is_word = "a" in pattern and "9" not in pattern  # Its pattern is just that of the commonest name.
        usual = label if is_amount else pattern * bool(2 * n_usual > rows.sum() and not is_word)
        return cls(column, traits, int(rows.sum()), label if is_amount else "", len(pattern), usual)

    def kind_in(self, rows: CellRows, column: str) -> CellKind:
        return CellKind.FORMAT if rows.is_measured(column) else self.kind

    def read(self, rows: CellRows, column: str) -> Reading:
        written, read = _written(rows, column, bool(self.traits)), rows.column(column)
        if written is None:
            return Reading(np.zeros(len(rows)), dict, lambda row: Remark("", ""))
        labels, among, counts = written.labels, written.among, {}
        for name, (hashes, owners, own) in written.tokens().items() if self.traits else ():
            counts[name] = _rarest(self.traits[name].counts, hashes, owners, own.max() + 1)[own]
        rarities = np.array([np.ones(len(labels)), *(self.traits[name].rarity(counts[name]) for name in counts)])
        misfits = np.where((labels == "").to_numpy(), np.nan, misfit_of(rarities.min(axis=0)))
        is_broken = labels.is_in([re.sub(r"\d", "9", text) for text in _SPREADSHEET_ERRORS]).to_numpy()
        is_garbled, is_unreadable = labels.str.contains(GARBLED).to_numpy(), np.zeros(len(rows), bool)
        if rows.is_measured(column):
            is_unreadable = np.isinf(rows.parsed(column))
        if counts and (rows.is_measured(column) or self.usual_label):
            # A second notation is heard however common it is. But a later file may use a new one throughout.
            ladder = self.traits[_LABEL].ladder
            misfits = np.where(counts[_LABEL] < ladder[-1], np.maximum(misfits, ODD + 1), misfits) * (len(ladder) > 1)
        if re.search(_BOUND, self.usual_label):  # Where most cells are below a limit of detection, some are not.
            misfits[(labels == "9").to_numpy()] = 0
        misfit = (
            np.where(np.isnan(rows.parsed(column)), np.nan, misfits[among])
            if rows.is_measured(column)
            else misfits[among]
        )
        misfit[is_unreadable | (is_broken | is_garbled)[among]] = 2 * ODD
        # A number or date in its column's notation is judged as a typed one is, which has no shape.
        is_as_typed = rows.is_measured(column) & ~(misfit > ODD)
        misfit[is_as_typed] = 0

        def facts() -> Facts:
            unit = _unit_of(self.usual_label)
            figures = {
                "error word": is_broken | np.array([is_error(label.lower()) for label in labels], bool),
                "garbled": is_garbled,
                "has digits": labels.str.contains("9", literal=True).to_numpy(),
                "length": written.patterns.str.len_chars().to_numpy(),
                "longer": written.patterns.str.len_chars().to_numpy() - float(self.usual_length),
                "only digits": (labels == "9").to_numpy(),
                "is bound": labels.str.contains(_BOUND).to_numpy(),
                "unit": np.array([bool(each) * (1 + (each == unit)) for each in map(_unit_of, labels)], int),
            }
            for name, own in counts.items():
                figures |= {f"{name} count": own, f"{name} as rare": self.traits[name].share(own)}
            figures |= {f"{name} share": counts[name] / self.n_rows for name in counts.keys() & {"outline", _LABEL}}
            varieties = {f"{name} variety": trait.variety for name, trait in self.traits.items()}
            found = {name: values[among] for name, values in figures.items()} | {"unreadable": is_unreadable}
            return {name: np.where(is_as_typed, np.nan, values) for name, values in (found | varieties).items()}

        def remark(row: int) -> Remark:
            own = int(among[row])
            if is_broken[own]:
                return Remark("that is the error message of a spreadsheet", "holds a spreadsheet's error")
            if is_garbled[own]:
                return Remark("a wrong encoding has damaged some of its characters", "damaged by a wrong encoding")
            if is_unreadable[row] and not _unit_of(labels[own]):
                noun, is_well_formed = "time" if read.clock else read.role, written.patterns[own] == self.usual
                return Remark(
                    f"there is no such {noun}" if is_well_formed else f"it cannot be read as a {noun}", "cannot be read"
                )
            if self.usual not in ("", labels[own], written.patterns[own]):
                plain = "a plain number" + " with a decimal comma" * (read.decimal == ",")
                usual = plain if self.usual == "9" and read.role == "number" else shortened(self.usual)
                return Remark(f"most of the column is written like {usual}", f"not written like {usual}", usual)
            trait = ["pattern", *counts][int(rarities[:, own].argmin())]
            trait = trait if trait in (_LABEL, "length", "letter case", "characters") else "pattern"
            return Remark(f"few other cells of the column have its {trait}", f"unusual in its {trait}")

        return Reading(misfit, facts, remark)


def _written(rows: CellRows, column: str, is_plain_telling: bool = False) -> Written | None:
    """A plain number is written 9, and a gap as nothing. None if the cells are typed, or if all are plain."""
    read, among = rows.column(column), np.zeros(len(rows), np.intp)
    plain, cells, dtype = pl.Series(["9"]), np.arange(len(rows)), rows.table.series(column).dtype
    if rows.is_measured(column) and (dtype.is_numeric() or dtype.is_temporal()):
        return None
    if read.role == "number":
        is_new = rows.tried[column].is_new_text if column in rows.tried else False
        cells = np.flatnonzero(is_new | rows.shared(("not plain", column), (), lambda whole: _not_plain(whole, column)))
    if not len(cells) and not (is_plain_telling and len(rows)):
        return None
    if read.role == "identifier" and rows.places is None:  # Most differ from the first just in their digits.
        texts = rows.texts(column)
        like_first = "^{}$".format(re.sub("[0-9]", "[0-9]", pl.escape_regex(texts[0][:_LONGEST])))
        others = np.flatnonzero(~texts.str.contains(like_first).to_numpy())
        texts, places = texts.gather(np.append(0, others)), np.zeros(len(rows), np.intp)
        places[others] = 1 + np.arange(len(others))
    else:
        texts, places = distinct_cells(rows.at(cells).texts(column)) if read.role == "number" else rows.distinct(column)
    forms, codes = distinct_cells(pl.concat([plain, _forms(texts.set(texts.str.strip_chars().is_in(_GAPS), ""), read)]))
    among[:], among[cells] = codes[0], codes[1:][places]
    patterns = forms
    for letters, sign in _CLASSES.items():
        patterns = patterns.str.replace_all(letters, sign)
    return Written(forms if read.role == "date" else forms.str.replace_all("9+", "9"), patterns, among)


def _commonest(texts: pl.Series, rows: Array) -> tuple[str, float]:
    counts = Counter[str]()
    for text, n in zip(texts, rows.tolist(), strict=True):
        counts[text] += n
    return max(counts.items(), key=lambda pair: pair[::-1])


def _unit_of(label: str) -> Unit | None:
    return unit_in(label.lstrip("9.,")) if label.startswith("9") else None


def _not_plain(rows: CellRows, column: str) -> Array:
    marks = np.zeros(len(rows), bool)
    marks[rows.table.formatted_rows(column)] = True
    if len(gaps := np.flatnonzero(np.isnan(rows.parsed(column)))):
        marks[gaps] = rows.at(gaps).texts(column).is_in(_SPREADSHEET_ERRORS).to_numpy()
    return marks


def _forms(texts: pl.Series, column: Column) -> pl.Series:
    """With every digit as 9, and without what may differ between two right cells of one notation."""
    text = pl.first().str.head(_LONGEST) + pl.first().str.slice(_LONGEST).str.extract(GARBLED, 0).fill_null("")
    if column.gap_words:
        text = (
            pl.when(text.str.strip_chars().str.to_lowercase().is_in(column.gap_words)).then(pl.lit("")).otherwise(text)
        )
    if column.clock or column.role == "date":
        text = text.str.replace(r"(?i)([\d ])[ap](\.?m\b)", "${1}a${2}")
    if column.in_minutes:  # An hour and a fraction are written only where there is one.
        text = text.str.strip_chars().str.replace(r"^(\d+:)?\d+:\d\d([.,]\d+)?$", "9:9")
    if column.role == "number":
        number = rf"^([^\d.,]*?)[-+−]?(?:{digits_with(column.decimal)})(?:[eE][-+]?\d+)?([^\d.,]*)$"
        text = text.str.replace_all(r"(\d)\s(\d)", "${1} ${2}")  # Programs part thousands with no-break spaces.
        text = text.str.strip_chars().str.replace(number, "${1}9${2}").str.replace_all(r"\d+", "9")
    elif column.role == "date":
        text = text.str.replace_all(r"\p{Lu}\p{Ll}{2,}", "May").str.replace_all(r"\b\d\b", "99")
        text = text.str.replace(r"^\d{9}$|^[3-9]\d{11}$", "9$0")  # Unix times gained a digit in 2001.
    return texts.to_frame().select(text.str.replace_many(list("012345678"), ["9"])).to_series()


@lru_cache(_MOST_PATTERNS)
def _tokens(pattern: str) -> tuple[tuple[int, ...], ...]:
    return tuple(tuple(zlib.crc32(token.encode()) for token in trait(pattern)) for trait in TRAITS.values())


def _rarest(counts: Counts, hashes: Array, owners: Array, n_owners: int) -> Array:
    """A token that was not counted is taken to be in this row alone."""
    rarest = np.full(n_owners, np.inf)
    np.minimum.at(rarest, owners, np.maximum(counts[hashes], 1))
    return rarest
