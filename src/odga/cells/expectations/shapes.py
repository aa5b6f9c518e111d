"""How a cell is written, whatever it says: its pattern, length, letter case, characters and notation."""

import re
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from string import punctuation

import numpy as np
import polars as pl

from odga.cells.expectation import ODD, ColumnExpectation, Facts, Reading, misfit_of
from odga.cells.patterns import LABEL, LONGEST, SPREADSHEET_ERRORS, in_words, tokens_of, written_in
from odga.cells.rows import CellRows
from odga.cells.scale import FEW_ROWS, FEW_VALUES, TAIL
from odga.cells.slips import GARBLED
from odga.cells.style import unit_in
from odga.cells.suspects import CellKind, Remark
from odga.cells.tally import Counts
from odga.encode.notation import is_error
from odga.kernels.matrix import Array
from odga.parsing.units import Unit
from odga.stored import stored
from odga.wording import shortened

_BOUND = r"^[<>≤≥~(]|9\+$|^9 ?- ?9$"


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
    has_accents: bool = False  # in so many values that they are letters like any other

    @classmethod
    def fit(cls, sample: CellRows, column: str) -> "Shapes":
        if (written := written_in(sample, column)) is None:
            return cls(column, {}, len(sample), plain := "9" * (sample.column(column).role == "number"), 1, plain)
        rows = np.bincount(written.among, sample.keys(column) != 0, len(written.labels))
        if sample.is_measured(column):
            rows += np.bincount(written.among, np.isinf(sample.parsed(column)), len(rows))
        has_accents = written.patterns.str.contains("[éÉ]").sum() > FEW_ROWS
        written = written.without_accents() if has_accents else written
        # Comments are written as their authors please.
        lengths = written.patterns.str.len_chars().to_numpy()
        is_prose = sample.column(column).role == "text" and 2 * rows[lengths >= LONGEST].sum() > rows.sum()
        tokens = written.tokens().items() if rows.any() and not is_prose else ()
        traits = {name: Trait.fit(hashes, owners, np.bincount(own, rows)) for name, (hashes, owners, own) in tokens}
        (label, _), (pattern, n_usual) = (_commonest(texts, rows) for texts in written[:2])
        is_amount = sample.column(column).role == "number" or _unit_of(label)
        is_word = "a" in pattern and "9" not in pattern  # Its pattern is just that of the commonest name.
        usual = label if is_amount else pattern * bool(2 * n_usual > rows.sum() and not is_word)
        return cls(column, traits, int(rows.sum()), label if is_amount else "", len(pattern), usual, has_accents)

    def kind_in(self, rows: CellRows, column: str) -> CellKind:
        return CellKind.FORMAT if rows.is_measured(column) else self.kind

    def read(self, rows: CellRows, column: str) -> Reading:
        written, read = written_in(rows, column, bool(self.traits)), rows.column(column)
        if written is None:
            return Reading(np.zeros(len(rows)), dict, lambda row: Remark("", ""))
        written = written.without_accents() if self.has_accents else written
        labels, among, counts = written.labels, written.among, {}
        tokens = written.tokens() if self.traits else {}
        for name, trait in self.traits.items():
            hashes, owners, own = tokens[name]
            counts[name] = _rarest(trait.counts, hashes, owners, own.max() + 1)[own]
        by_trait = {name: misfit_of(self.traits[name].rarity(own)) for name, own in counts.items() if self._tells(name)}
        misfits = np.where((labels == "").to_numpy(), np.nan, np.max([np.zeros(len(labels)), *by_trait.values()], 0))
        is_broken = labels.is_in([re.sub(r"\d", "9", text) for text in SPREADSHEET_ERRORS]).to_numpy()
        is_garbled, is_unreadable = labels.str.contains(GARBLED).to_numpy(), np.zeros(len(rows), bool)
        if rows.is_measured(column):
            is_unreadable = np.isinf(rows.parsed(column))
        if counts and (rows.is_measured(column) or self.usual_label):
            # A second notation is heard however common it is. But a later file may use a new one throughout.
            ladder = self.traits[LABEL].ladder
            misfits = np.where(counts[LABEL] < ladder[-1], np.maximum(misfits, ODD + 1), misfits) * (len(ladder) > 1)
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
            figures |= {f"{name} share": counts[name] / self.n_rows for name in counts.keys() & {"outline", LABEL}}
            varieties = {f"{name} variety": trait.variety for name, trait in self.traits.items()}
            found = {name: values[among] for name, values in figures.items()} | {"unreadable": is_unreadable}
            found["error message"] = is_broken[among] | (found["error word"] & is_unreadable)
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
            return self._unusual(written.patterns[own], [name for name in by_trait if by_trait[name][own] > ODD])

        return Reading(misfit, facts, remark)

    def _tells(self, trait: str) -> bool:
        """Among many lengths one must be the longest, and among very many patterns some must be rare."""
        most = {"length": FEW_ROWS, "pattern": FEW_ROWS * FEW_VALUES}.get(trait, np.inf)
        return bool(np.sum(self.traits[trait].counts.counts > FEW_ROWS) <= most)

    def _unusual(self, pattern: str, objecting: list[str]) -> Remark:
        """The plainest of the objections: a reader finds a character sooner than a pattern."""
        if "letter case" in objecting and pattern[:1].isalpha():
            return Remark("few other cells of the column have its letter case", "unusual in its letter case")
        if "characters" in objecting or "ends" in objecting:
            _, rarest = min(self._counted(pattern, "characters" if "characters" in objecting else "ends"))
            return Remark(f"few other cells of the column {in_words(rarest)}", "unusual in its characters")
        if objecting:
            others = "".join({*punctuation, " ", "9"} - {*pattern})
            count, lacking = max(self._counted(others, "characters"), default=(0, ""))
            if count >= (1 - TAIL) * self.n_rows:
                return Remark(f"nearly all other cells of the column {in_words(lacking)}", "unusual in its characters")
        trait = next((each for each in (LABEL, "length") if each in objecting), "pattern")
        return Remark(f"few other cells of the column have its {trait}", f"unusual in its {trait}")

    def _counted(self, pattern: str, trait: str) -> Iterator[tuple[float, str]]:
        """Each of its tokens, after the number of rows that hold it."""
        tokens = tokens_of(pattern, trait)
        return zip(self.traits[trait].counts[np.array([*tokens.values()], np.uint64)], tokens, strict=True)


def _commonest(texts: pl.Series, rows: Array) -> tuple[str, float]:
    counts = Counter[str]()
    for text, n in zip(texts, rows.tolist(), strict=True):
        counts[text] += n
    return max(counts.items(), key=lambda pair: pair[::-1])


def _unit_of(label: str) -> Unit | None:
    return unit_in(label.lstrip("9.,")) if label.startswith("9") else None


def _rarest(counts: Counts, hashes: Array, owners: Array, n_owners: int) -> Array:
    """A token that was not counted is taken to be in this row alone."""
    rarest = np.full(n_owners, np.inf)
    np.minimum.at(rarest, owners, np.maximum(counts[hashes], 1))
    return rarest
