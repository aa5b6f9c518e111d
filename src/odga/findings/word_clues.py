"""Clues from words, or from the features of a sparse matrix."""

from collections.abc import Iterator
from functools import cache
from typing import NamedTuple

import numpy as np
import polars as pl

from odga.cells.suspects import CellKind
from odga.encode.columns import Column
from odga.encode.points import Points
from odga.encode.series import cell_texts
from odga.encode.table_cells import TableCells
from odga.encode.words import words_in
from odga.findings.blame import Blame
from odga.findings.clues import Clue
from odga.findings.describer import PLAIN_NUMBERS, Describer
from odga.findings.evidence import Oddity, UsualCount, WordUse
from odga.findings.shares import Blamed
from odga.kernels.matrix import Array, Matrix, dense
from odga.wording import shortened

_MOST_UNKNOWN_WORDS = 3
_SELDOM = 0.25  # times that a word occurs in a similar row, on average
_FAR = 2.0  # a smaller ratio of two counts is no clue


class WordCounts(NamedTuple):
    """Blamed words, with how often each occurs in its row and, on average, in similar rows."""

    blamed: Blamed
    own: Array
    usual: Array
    is_text: Array

    @classmethod
    def of(cls, describer: Describer, features: Matrix, points: Points, blame: Blame, blamed: Blamed) -> "WordCounts":
        weights, usual = describer.encoder.space.words, np.zeros(len(blamed.rows))
        if weights is not None and points.words is not None and blame.child is not None:
            places = weights.known.places(blamed.features)
            rows, known = blamed.rows[places >= 0], places[places >= 0]
            usual[places >= 0] = weights.counts(_entries(blame.child, rows, known) * points.words.length[rows], known)
        schema, is_text = describer.encoder.schema, np.zeros(len(usual), bool)
        if schema is not None:
            is_text = np.array([column.role == "text" for column in schema.columns])[
                schema.layout.column[blamed.features]
            ]
        return cls(blamed, _entries(features, blamed.rows, blamed.features), usual, is_text)

    @property
    def is_telling(self) -> Array:
        own, usual = self.own, self.usual
        with np.errstate(over="ignore", invalid="ignore"):
            is_alike = (np.abs(own) < _FAR * np.abs(usual)) & (np.abs(usual) < _FAR * np.abs(own)) & (own * usual > 0)
        of_words = np.where(own == 0, usual >= _SELDOM, own >= _FAR * usual)
        return np.asarray(self.blamed.is_weighty & np.where(self.is_text, of_words, ~is_alike & (own != usual)))

    def chosen(self, which: Array) -> "WordCounts":
        return WordCounts(self.blamed.chosen(which), self.own[which], self.usual[which], self.is_text[which])


def word_clues(describer: Describer, table: TableCells | None, counts: WordCounts) -> Iterator[Clue]:
    """One for each count, in their order."""
    blamed = counts.blamed
    offsets = blamed.features - describer.first_features(blamed.features)
    unknown = {} if table is None else _unknown_words(describer, table, blamed, offsets)
    show, compared = cache(PLAIN_NUMBERS.show), cache(_usual_count)  # Most counts come many times.
    parts = blamed.rows, blamed.features, offsets, blamed.shares, counts.own, counts.usual, counts.is_telling
    for row, feature, offset, share, own, usual, telling in zip(*(part.tolist() for part in parts), strict=True):
        column = describer.column(feature)
        if column.role == "text":
            words = column.values[offset] if offset < len(column.values) else unknown.get((feature, row), "")
            yield Clue(column.name, shortened(words), share, _use(own, usual), telling, CellKind.RARE)
        else:
            key, evidence = describer.key(feature), compared(own, usual)
            yield Clue(key, show(own), share, evidence, telling, CellKind.MISFIT, 0.0, None, own, usual)


def _usual_count(own: float, usual: float) -> UsualCount:
    oddity = Oddity.ABSENT if own == 0 else Oddity.BELOW if own < usual else Oddity.ABOVE
    return UsualCount(PLAIN_NUMBERS.show(float(f"{usual:.2g}")), usual == 0, oddity)


def _entries(matrix: Matrix, rows: Array, columns: Array) -> Array:
    return dense(matrix[rows, columns]).astype(np.float64).ravel() if len(rows) else np.empty(0)


def _use(count: float, usual: float) -> WordUse:
    if not count:
        return WordUse.OPTIONAL if usual < _SELDOM else WordUse.LACKED
    return WordUse.UNUSUAL if usual < _SELDOM else WordUse.OVERUSED if count >= _FAR * usual else WordUse.SHARED


def _unknown_words(
    describer: Describer, table: TableCells, blamed: Blamed, offsets: Array
) -> dict[tuple[int, int], str]:
    """By feature and row. A text's last feature counts all words that have none of their own."""
    found = {}
    for feature, first in zip(*(part.tolist() for part in np.unique(blamed.features, return_index=True)), strict=True):
        column = describer.column(feature)
        if column.role == "text" and offsets[first] == len(column.values):
            rows = blamed.rows[blamed.features == feature].tolist()
            for place, words in _first_unknown(column, cell_texts(table.series(column.name), rows)).iter_rows():
                found[feature, rows[place]] = words
    return found


def _first_unknown(column: Column, texts: list[str]) -> pl.DataFrame:
    word = pl.col("word")
    unknown = words_in(pl.Series(texts, dtype=pl.String)).filter(~word.is_in(column.values))
    return unknown.group_by("row").agg(word.unique(maintain_order=True).head(_MOST_UNKNOWN_WORDS).str.join(" "))
