"""Free text as words. Chinese and Japanese have no spaces, so their words are pairs of neighbouring characters."""

import polars as pl

from odga.parsing.text import MISSING, fold_all

MAX_WORDS = 20_000
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"


def words_in(text: pl.Series) -> pl.DataFrame:
    """One `row` and `word` for each time that a word occurs."""
    word = pl.col("word")
    words = (
        pl.DataFrame({"word": fold_all(text)})
        .with_row_index("row")
        .filter(~word.is_in(list(MISSING)))
        .with_columns(word.str.extract_all(rf"[{UNSPACED}]+|[^\W_{UNSPACED}]+"))
        .explode("word")
        .drop_nulls()
    )
    if not words["word"].str.contains(f"^[{UNSPACED}]").any():
        return words
    goes_on, went_on = (pl.col("run").eq_missing(pl.col("run").shift(step)) for step in (-1, 1))
    return (
        words.with_row_index("run")
        .with_columns(word.str.extract_all(f"[{UNSPACED}]|[^{UNSPACED}]+"))
        .explode("word")
        .with_columns(word=pl.when(goes_on).then(word + word.shift(-1)).when(~went_on).then(word))
        .drop_nulls()
        .drop("run")
    )


def vocabulary(text: pl.Series) -> tuple[str, ...]:
    """The commonest of the words that occur in two cells or more, in alphabetical order."""
    cells = words_in(text).unique().group_by("word").len().filter(pl.col("len") >= 2)
    commonest = cells.sort("len", "word", descending=[True, False]).head(MAX_WORDS)
    return tuple(commonest["word"].sort())
