"""A rare spelling beside a frequent one: of a whole cell, or of one of its words."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from odga.cells.cell_checks import Count, Doubt, Doubted, doubted_rows
from odga.cells.spelling.lexicon import Lexicon, Slip
from odga.cells.suspects import SUSPECT, CellKind
from odga.encode.table_cells import TableCells, WholeTable
from odga.kernels.matrix import Array
from odga.parsing.levels import key_hashes, level_keys
from odga.stored import stored

_WORD = r"\p{L}{3,}"
_MOST_WORDS = 12  # in a name or an address, on average. Nobody wants the spelling of comments checked.
_MOST_NAMESAKES = 100
_MOST_COMPANIONS = 30  # columns


@dataclass(frozen=True)
class Misspelt:
    meant: str
    count: Count
    suggestion: str

    def clause(self) -> str:
        return f'probably a typing error for "{self.meant}", which occurs {self.count} times'

    def pattern(self) -> str:
        return "misspelt"

    def expected(self) -> str:
        return self.suggestion


@stored("typos")
@dataclass(frozen=True)
class Typos:
    column: str
    lexicon: Lexicon
    rows_per_sampled: float

    @classmethod
    def fit(cls, table: WholeTable, column: str, dirt: float) -> "Typos | None":
        cells, values = table.sample.distinct(column)
        lexicon = Lexicon.fit(cells, np.bincount(values), dirt)
        # Every unseen value costs a search, which a column of mostly unique values would not repay.
        if lexicon is None or lexicon.counts.sum() < 0.1 * len(cells):
            return None
        return cls(column, lexicon, table.n_rows / len(table.sample))

    def doubts(self, rows: TableCells) -> Iterator[Doubted]:
        text = rows.text(self.column)
        cells = text.unique().drop_nulls()
        if slips := self.lexicon.slips(cells):
            values = text.replace_strict(cells.gather(list(slips)), list(slips), default=-1, return_dtype=pl.Int64)
            found = {place: self._doubt(slip, slip.meant) for place, slip in slips.items()}
            yield from doubted_rows(self.column, np.arange(len(rows)), values.to_numpy(), found)

    def _doubt(self, slip: Slip, suggestion: str) -> Doubt:
        evidence = Misspelt(slip.meant, Count(slip.n_seen, self.rows_per_sampled), suggestion)
        return Doubt(CellKind.TYPO, slip.confidence, suggestion, evidence)


@stored("typos in words")
@dataclass(frozen=True)
class WordTypos(Typos):
    @classmethod
    def fit(cls, table: WholeTable, column: str, dirt: float) -> "WordTypos | None":
        cells, _ = table.sample.distinct(column)
        words = _words(cells)["word"]
        if not 1.2 * len(cells) <= len(words) <= _MOST_WORDS * len(cells) or len(cells) < 0.3 * len(table.sample):
            return None
        counts = words.value_counts()
        lexicon = Lexicon.fit(counts["word"], counts["count"].to_numpy(), 0)
        # In any long list of names, a few are close to a frequent one.
        if lexicon is None or np.count_nonzero(lexicon.seen_confidences >= SUSPECT) < 0.025 * len(cells):
            return None
        # The cell is unique, so nothing confirms that it is right once the word is.
        return cls(column, replace(lexicon, most_confident=0.85), table.n_rows / len(table.sample))

    def doubts(self, rows: TableCells) -> Iterator[Doubted]:
        cells, values = rows.distinct(self.column)
        words = _words(cells)
        distinct = words["word"].unique()
        slips = {distinct[place]: slip for place, slip in self.lexicon.slips(distinct).items()}
        found = {}
        for place, word in words.filter(pl.col("word").is_in(list(slips))).iter_rows():
            meant = slips[word].meant
            meant = meant.upper() if word.isupper() else meant
            found[place] = self._doubt(slips[word], cells[place].replace(word, meant, 1))
        return doubted_rows(self.column, np.arange(len(rows)), values, found)


def _words(cells: pl.Series) -> pl.DataFrame:
    return pl.DataFrame({"word": cells.str.extract_all(_WORD)}).with_row_index().explode("word").drop_nulls()


def sparing_namesakes(checks: Sequence[Typos], sample: TableCells) -> list[Typos]:
    """Iran is no slip for Iraq if Iraq's rows all have the code IQ, and IR stands only beside Iran."""
    found = {check.column: list(check.doubts(sample)) for check in checks}
    companions = {}
    for check in checks[:_MOST_COMPANIONS]:
        keys = companions[check.column] = sample.keys(check.column).copy()
        for _, rows, doubt in found[check.column]:
            keys[rows] *= doubt.confidence < 0.9
    spared = []
    for check in checks:
        if doubts := found[check.column]:
            own = sample.keys(check.column)
            meant = own.copy()
            hashes = key_hashes(level_keys(pl.Series([doubted.doubt.suggestion for doubted in doubts])))
            for doubted, right in zip(doubts, hashes, strict=True):
                meant[doubted.rows] = right
            others = (keys for name, keys in companions.items() if name != check.column)
            proper = [_with_own_company(own, meant, keys) for keys in others]
            check = replace(check, lexicon=check.lexicon.sparing(np.concatenate([own[:0], *proper])))
        spared.append(check)
    return spared


def _with_own_company(own: Array, meant: Array, other: Array) -> Array:
    """The doubted values whose rows have a value in the other column that is foreign to what they would be meant as."""
    is_doubted = own != meant
    others, codes = np.unique(other, return_inverse=True)
    is_theirs = (np.bincount(codes, is_doubted) > (0.7 + is_doubted.mean()) * np.bincount(codes)) & (others != 0)
    proper = []
    for value in np.unique(own[is_doubted & is_theirs[codes]])[:_MOST_NAMESAKES]:
        rows = np.flatnonzero(own == value)
        company = np.bincount(codes[own == meant[rows[0]]], minlength=1)
        if company.max() >= 0.9 * company.sum() and is_theirs[codes[rows]].all():
            proper.append(value)
    return np.array(proper, np.uint64)
