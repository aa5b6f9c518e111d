"""Free text as words. Chinese and Japanese have no spaces, so their words are pairs of neighbouring characters."""

import polars as pl

from odga.parsing.text import MISSING, fold_all

MAX_WORDS = 20_000
UNSPACED = "\u3040-\u30ff\u3400-\u9fff"


def words_in(text: pl.Series) -> pl.DataFrame:
    """One `row` and `word` for each time that a word occurs."""
    word = pl.col("word")
    unspaced = word.str.contains(f"^[{UNSPACED}]")
    pairs = pl.when(unspaced).then((word.str.len_chars().cast(pl.Int64) - 1).clip(1)).otherwise(1)
    return (
        pl.DataFrame({"word": fold_all(text)})
        .with_row_index("row")
        .filter(~word.is_in(list(MISSING)))
        .with_columns(word.str.extract_all(rf"[{UNSPACED}]+|[^\W_{UNSPACED}]+"))
        .explode("word")
        .drop_nulls()
        .with_columns(start=pl.int_ranges(pairs))
        .explode("start")
        .select("row", pl.when(unspaced).then(word.str.slice("start", 2)).otherwise(word).alias("word"))
    )


def vocabulary(text: pl.Series) -> tuple[str, ...]:
    """The commonest of the words that occur in two cells or more, in alphabetical order."""
    cells = words_in(text).unique().group_by("word").len().filter(pl.col("len") >= 2)
    commonest = cells.sort("len", "word", descending=[True, False]).head(MAX_WORDS)
    return tuple(commonest["word"].sort())
