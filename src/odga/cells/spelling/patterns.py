"""A code that breaks its column's pattern."""

import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA
from rapidfuzz.process import cdist

from odga.cells.cell_checks import Doubt, Doubted, Remark, doubted_texts
from odga.cells.spelling.shapes import (
    FEWEST_CODES,
    code_patterns,
    escaped,
    filled_cells,
    fine_shapes,
    letters_of,
)
from odga.cells.suspects import CellKind
from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array
from odga.parsing.levels import key_hashes, level_keys
from odga.parsing.text import fold, fold_all
from odga.stored import stored

_LOOK_ALIKES = {"O": "0", "o": "0", "l": "1", "I": "1"}
_LONGEST_MENDED = 80
_MOST_SHAPES = 200
_MANY_SHAPES = 12
_MOST_PREFIXES = 5
_PROBES = 32
_OTHER_LETTERS = Remark("its letters are not those of the column's other codes", "has other letters than its column")


@dataclass(frozen=True)
class BrokenPattern:
    usual: str
    share: float

    def clause(self) -> str:
        return f"{min(int(100 * self.share), 99)}% of the column is written like {self.usual}"

    def pattern(self) -> str:
        return f"not written like {self.usual}"

    def expected(self) -> str:
        return self.usual


@stored("pattern")
@dataclass(frozen=True)
class Pattern:
    column: str
    regex: str  # of the folded text
    usual: str  # for a reader
    share: float  # of the cells that match
    letters: tuple[int, ...]  # checksums of those that a code may have, if they are few. They may name somebody.
    proper: Array  # hashes of the levels that pass however they are written
    shapes: pl.Series | None  # where the column holds other things too, only near misses of these shapes are wrong
    confidence: float = 0.8
    sure_confidence: float = 0.93

    @classmethod
    def fit(cls, sample: TableCells, column: str, dirt: float) -> "Pattern | None":
        """`dirt` is the share of typing errors that the table leads one to expect."""
        texts, _ = sample.distinct(column)
        if texts.str.contains(r"[\d@]").sum() < FEWEST_CODES:
            return None
        cells = filled_cells(sample, column)
        total, n = int(cells["n"].sum()), pl.col("n")
        for regex, usual in code_patterns(cells, dirt):
            regex = f"^(?:{regex})$"
            matches = cells["folded"].str.contains(regex)
            codes = cells.filter(matches)
            rare = cells.filter(~matches, (n < 3) | ((n < 0.01 * total) & pl.col("folded").str.contains(r"\d")))
            share = int(codes["n"].sum()) / total
            shapes = fine_shapes(codes["folded"]).unique(maintain_order=True).head(_MOST_SHAPES)
            is_near = _are_near_misses(rare["folded"], shapes)
            near, far = (int(rare["n"].filter(some).sum()) for some in (is_near, ~is_near))
            is_strict = far <= 0.02 * total + 1
            if share >= 0.55 and near + is_strict * far <= min(0.03 + 3 * dirt, 0.35) * total + 1:
                proper = np.sort(key_hashes(cells.filter(n >= 2, ~pl.col("key").is_in(rare["key"].implode()))["key"]))
                return cls(column, regex, usual, share, _letters(codes, dirt), proper, None if is_strict else shapes)
            # Near misses of many shapes are slips of the hand, whatever the other columns are like.
            if near > max(dirt * total + 1, 2 * far) and fine_shapes(rare["folded"]).n_unique() >= _MANY_SHAPES:
                return cls.fit(sample, column, near / total)
        return None

    def doubts(self, rows: TableCells) -> Iterator[Doubted]:
        if self.column in rows:
            text = rows.text(self.column)
            places = mismatches(text, self._quick_regex(text))
            yield from doubted_texts(rows, self.column, places, self._doubts_of)

    def _quick_regex(self, text: pl.Series) -> str:
        """One that clears most cells, and no wrong one. Its letters come from some cells that have the right ones."""
        if not self.letters:
            return self.regex
        probe = text.gather_every(1 + len(text) // _PROBES).drop_nulls().str.replace_all("[0-9]", "5").unique()
        models = [escaped(cell).replace("5", "[0-9]") for cell in probe if self._fits(cell)]
        return f"^(?:{'|'.join(sorted(models))})$"

    def _doubts_of(self, cells: pl.Series) -> dict[int, Doubt]:
        folded, hashes = fold_all(cells), key_hashes(level_keys(cells))
        matches = folded.str.contains(self.regex).to_numpy()
        breaks = ~matches if self.shapes is None else ~matches & _are_near_misses(folded, self.shapes)
        if self.letters:
            breaks |= matches & ~self._have_letters(folded)
        evidence, found = BrokenPattern(self.usual, self.share), {}
        for place in np.flatnonzero(breaks & (hashes != 0) & ~np.isin(hashes, self.proper)).tolist():
            suggestion, is_sure = mended(cells[place], self._fits)
            confidence = self.sure_confidence if is_sure else self.confidence
            found[place] = Doubt(
                CellKind.PATTERN, confidence, suggestion, _OTHER_LETTERS if matches[place] else evidence
            )
        return found

    def _have_letters(self, text: pl.Series) -> Array:
        letters = letters_of(text.fill_null(""))
        return letters.is_in([own for own in letters.unique() if _checksum(own) in self.letters]).to_numpy()

    def _fits(self, cell: str) -> bool:
        matches = re.match(self.regex, fold(cell)) is not None
        return matches and (not self.letters or _checksum("".join(filter(str.isalpha, cell))) in self.letters)


def mismatches(text: pl.Series, regex: str) -> Array:
    """The rows that do not match as they stand. Some may once they are folded."""
    return (~text.str.contains(f"(?i){regex}")).arg_true().to_numpy()


def mended(cell: str, fits: Callable[[str], object]) -> tuple[str | None, bool]:
    """The one way to make the cell fit by changing a character that is no digit; and whether that is sure."""
    if len(cell) > _LONGEST_MENDED:
        return None, False
    strays = [(cell[:at], stray, cell[at + 1 :]) for at, stray in enumerate(cell) if not stray.isdigit()]
    replaced = set(filter(fits, (start + _LOOK_ALIKES[own] + end for start, own, end in strays if own in _LOOK_ALIKES)))
    removed = set(filter(fits, (start + end for start, _, end in strays)))
    if len(replaced) == 1 and not removed:
        return replaced.pop(), True
    if len(removed) != 1:
        return None, False
    # Where the number of digits is free, the stray may stand for one. And a letter at either end may be meant.
    may_be_digit = any(fits(start + "0" + end) for start, _, end in strays)
    is_sure = not may_be_digit and not removed & {cell[:-1], cell[1:]}
    return removed.pop(), is_sure


def _letters(codes: pl.DataFrame, dirt: float) -> tuple[int, ...]:
    """Checksums of the few runs of letters, such as a prefix, that nearly all codes have."""
    total = int(codes["n"].sum())
    counts = codes.group_by(letters=letters_of(codes["folded"])).agg(pl.sum("n"))
    usual = counts.filter(pl.col("n") >= max(3, 0.005 * total, dirt / 4 * total))
    is_fixed = len(usual) <= _MOST_PREFIXES and usual["n"].sum() >= (0.99 - dirt) * total - 1
    has_letters = (counts["letters"] != "").any()
    return tuple(sorted(map(_checksum, usual["letters"]))) if is_fixed and has_letters else ()


def _checksum(letters: str) -> int:
    return zlib.crc32(fold(letters).encode())


def _are_near_misses(folded: pl.Series, shapes: pl.Series) -> Array:
    own = fine_shapes(folded)
    distinct = own.unique()
    gaps = cdist(distinct.to_list(), shapes.to_list(), scorer=OSA.distance, score_cutoff=1)
    return own.is_in(distinct.filter((gaps == 1).any(axis=1)).implode()).to_numpy()
