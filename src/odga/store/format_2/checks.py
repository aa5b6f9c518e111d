"""Format 2's spellings, patterns, copied values and dependencies."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import polars as pl

from odga.cells.expectation import ODD, ColumnExpectation, Expectation, Facts, Reading
from odga.cells.expectations.dependencies import Dependency
from odga.cells.expectations.spellings import Lexicon, WordLexicon
from odga.cells.expectations.uniqueness import Uniqueness
from odga.cells.rows import CellRows
from odga.cells.suspects import CellKind, Remark
from odga.cells.tally import Counts, Groups, places_among
from odga.kernels.matrix import Array
from odga.parsing.levels import key_hashes
from odga.parsing.text import fold_all
from odga.stored import stored

_HASH_BITS = np.iinfo(np.uint64).bits


@stored("regex")
@dataclass(frozen=True)
class Regex(ColumnExpectation):
    """Format 2 kept a regular expression for a column's codes or dates, where `Shapes` has counts."""

    family, kind = "shape", CellKind.PATTERN

    column: str
    regex: str  # of the folded text
    usual: str
    n_others: float  # rows that did not match
    n_rows: int
    proper: Array  # hashes of the levels that pass however they are written

    def kind_in(self, rows: CellRows, column: str) -> CellKind:
        return CellKind.FORMAT if rows.is_measured(column) else self.kind

    def read(self, rows: CellRows, column: str) -> Reading:
        keys = rows.text_keys(column)
        breaks = (
            ~fold_all(rows.texts(column)).str.contains(self.regex).to_numpy()
            & (keys != 0)
            & ~np.isin(keys, self.proper)
        )
        if rows.is_measured(column):  # A later file may write all its dates in another way.
            breaks &= self.n_others > 0 and rows.table.series(column).dtype == pl.String

        def facts() -> Facts:
            share, traits = (self.n_others + 1) / self.n_rows, ("outline", "pattern", "digits", "length", "letters")
            own: Facts = {
                "count": np.where(breaks, 1, self.n_rows),
                "as rare": np.where(breaks, share, 1),
                "variety": share,
            }
            return {f"{trait} {name}": values for trait in traits for name, values in own.items()}

        remark = Remark(
            f"most of the column is written like {self.usual}", f"not written like {self.usual}", self.usual
        )
        return Reading((ODD + 1) * breaks, facts, lambda row: remark)


def from_check(check: Any, sample: CellRows, n_rows: int) -> Iterator[Expectation]:
    """The other checks knew only ranges, codes and class means, which the kept rows give again."""
    match check.tag:
        case "typos" | "typos in words":
            old, kind = check.lexicon, Lexicon if check.tag == "typos" else WordLexicon
            n_slips = float(np.sum(old.seen_confidences > 1 / 2))
            written = Counts.of(key_hashes(old.spellings), old.counts)
            yield kind(
                check.column, old.spellings, old.counts, written, check.rows_per_sampled, None, n_slips / (n_slips + 1)
            )
        case "pattern" | "date format":
            proper = getattr(check, "proper", np.empty(0, np.uint64))
            yield Regex(check.column, check.regex, check.usual, (1 - check.share) * n_rows, n_rows, proper)
        case "copied values":
            once = int(max(n_rows - check.counts.sum(), 1))
            yield Uniqueness((check.column,), Counts(check.values, check.counts), once, 1, n_rows, by_text=True)
        case "rules":
            yield from (_dependency(rule, check.spellings.get(rule.column), sample) for rule in check.rules)


def _dependency(rule: Any, spellings: Any, sample: CellRows) -> Dependency:
    values, none = Counts.of(rule.usual, rule.support), Counts.of(rule.usual[:0])
    texts = pl.Series([None] * len(values.hashes), dtype=pl.String)
    if spellings:
        texts = pl.concat([spellings.texts, texts[:1]])[places_among(spellings.values, values.hashes)]
    keys, strays = Groups((rule.key,), rule.keys, _HASH_BITS), rule.total - rule.support
    is_natural = not sample.is_measured(rule.key) or not np.any(sample.numbers(rule.key) % 1 > 0)
    figures = rule.support, rule.total, strays, strays * 0, Counts(rule.rivals, rule.rival_counts), values, none
    return Dependency(rule.column, keys, rule.usual, *figures, texts, is_natural)
