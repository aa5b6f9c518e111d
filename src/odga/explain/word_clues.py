"""Clues from words, or from the features of a sparse matrix."""

import polars as pl

from odga.encode.columns import OTHER_WORDS, Column
from odga.encode.words import words_in
from odga.explain.clues import Clue
from odga.explain.describer import CellTexts, Describer, shortened

_MOST_UNKNOWN_WORDS = 3


def word_clue(
    describer: Describer, feature: int, count: float, usual: float, share: float, texts: CellTexts, row: int
) -> Clue:
    """`usual` is the count among similar rows."""
    column, name = describer.column(feature), describer.name(feature)
    if column.role != "text":
        value, expected = column.show(count), column.show(float(f"{usual:.2g}"))
        verdict = "absent, unlike similar rows" if count == 0 else "far above similar rows"
        clause = f"{name} is {value}; similar rows have {'about ' if usual else ''}{expected}"
        return Clue(
            describer.key(feature),
            value,
            expected,
            expected,
            share,
            f"{name} {verdict}",
            clause,
            numbers=(count, usual),
        )
    word = describer.label(feature)
    if word == OTHER_WORDS:
        word = _unknown_words(column, texts.whole(column, row))
    if count == 0:
        pattern, clause = f"{name} lacks the words of similar rows", f"{name} lacks {{}}, which similar rows have"
    else:
        pattern, clause = f"{name} has unusual words", f"{name} has {{}}, which similar rows seldom have"
    expected = "present" if count == 0 else "absent"
    return Clue(name, shortened(word), expected, expected, share, pattern, clause, word=True)


def _unknown_words(column: Column, text: str) -> str:
    words = words_in(pl.Series([text]))["word"].unique(maintain_order=True)
    return ", ".join(words.filter(~words.is_in(column.values)).head(_MOST_UNKNOWN_WORDS))
