"""The shapes of a column's cells, such as "aa-9999", and regexes that describe them."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import polars as pl

from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array
from odga.parsing.levels import level_keys
from odga.parsing.text import fold_all

FEWEST_CODES = 10
_LONGEST = 80
_MOST_SHAPES = 4
_LONGEST_FIXED = 6  # letters. More are a word.
_LETTER = r"[^\W\d_]"
_CLASSES = {"9": r"\d", "a": _LETTER}
_EMAIL = r"[^@\s]+@[^@\s.,]+(?:\.[^@\s.,]+)+"


class Described(NamedTuple):
    regex: str  # of folded text, for Python and Polars alike
    shown: str  # for a reader: "AA-999999"


def fine_shapes(folded: pl.Series) -> pl.Series:
    return folded.str.replace_all(_LETTER, "a").str.replace_all(r"\d", "9")


def coarse_shapes(folded: pl.Series) -> pl.Series:
    return folded.str.replace_all(f"{_LETTER}+", "a").str.replace_all(r"\d+", "9")


def letters_of(folded: pl.Series) -> pl.Series:
    return folded.str.replace_all(r"[\W\d_]+", "")


def filled_cells(sample: TableCells, column: str) -> pl.DataFrame:
    """Each distinct text with its count, level key, folded form and coarse shape; the most frequent first."""
    texts, values = sample.distinct(column)
    folded = fold_all(texts)
    cells = {"text": texts, "n": np.bincount(values), "key": level_keys(texts), "folded": folded}
    frame = pl.DataFrame(cells | {"shape": coarse_shapes(folded)}).filter(pl.col("key") != "")
    return frame.sort("n", "text", descending=[True, False])


def shape_counts(cells: pl.DataFrame) -> pl.DataFrame:
    """Each shape's rows and distinct texts, the most frequent first."""
    return cells.group_by("shape").agg(pl.sum("n"), pl.len()).sort("n", "shape", descending=[True, False])


def code_patterns(cells: pl.DataFrame, dirt: float) -> Iterator[Described]:
    """Patterns that a column of codes may have, the strictest first."""
    n_cells = int(cells["n"].sum())
    if cells["folded"].str.contains(f"^{_EMAIL}$").sum() > 0.5 * len(cells):
        yield Described(_EMAIL, "name@host.tld")
        return
    cells = cells.filter(pl.col("folded").str.len_chars() <= _LONGEST)
    shapes = shape_counts(cells)
    if shapes.is_empty():
        return
    top, top_rows, n_codes = shapes.row(0)
    if "9" in top and n_codes >= FEWEST_CODES and not _are_phrases(cells, top):
        usual = shapes.filter(pl.col("n") >= max(3, 0.01 * n_cells, min(dirt, 0.25) * top_rows), pl.col("len") >= 3)
        if 1 <= len(usual) <= _MOST_SHAPES:
            parts = [_of_code(cells.filter(shape=shape), min(0.02 + dirt, 0.15)) for shape in usual["shape"]]
            yield Described("|".join(part.regex for part in parts), parts[0].shown)
    # Letters and digits in any order, as in a hash or a chassis number.
    mixed = cells.filter(pl.col("shape").str.contains("9a9|a9a"))
    if 2 * len(mixed) > len(cells) >= 2 * FEWEST_CODES and len(shapes) > 2 * _MOST_SHAPES:
        shown = mixed["folded"].str.replace_all("[a-z0-9]", "X").mode().sort()[0]
        yield Described(re.sub("X+", lambda run: f"[a-z0-9]{{{len(run[0])}}}", escaped(shown)), shown)


def date_regex(cells: pl.DataFrame) -> str:
    """Of the dates of one shape. Months' names and unpadded numbers vary in length."""
    regex, counts = "", cells["n"].to_numpy()
    for part, run in _runs(cells):
        length, share = _usual_length(run, counts)
        if part != "9":
            regex += f"{_LETTER}+" if part == "a" else escaped(part)
        elif share > 0.8 and (length == 4 or _is_padded(run, counts, length)):
            regex += rf"\d{{{length}}}"
        else:
            regex += r"\d{1,2}" if length <= 2 else r"\d+"
    return regex


def _are_phrases(cells: pl.DataFrame, shape: str) -> bool:
    """Addresses and names have digits too."""
    words = cells["folded"].str.extract(f"({_LETTER}{{4,}})")
    return bool(re.search("a 9|9 a|a a", shape)) and words.n_unique() > FEWEST_CODES


def _of_code(cells: pl.DataFrame, slack: float) -> Described:
    """Of the codes of one shape. A length is fixed if all but `slack` of the rows have it."""
    regex, shown, counts = "", "", cells["n"].to_numpy()
    least = 1 - slack - 1 / counts.sum()
    for part, run in _runs(cells):
        length, share = _usual_length(run, counts)
        if part == "9":
            is_fraction = shown.endswith("9.") and not run.str.contains(r"\d0$").any()
            own = Described(
                _of_digits(run, counts, length) if share >= least and not is_fraction else r"\d+", "9" * length
            )
        elif part != "a":
            own = Described(escaped(part), part)
        else:
            own = Described(
                _LETTER + (f"{{{length}}}" if share >= least and length <= _LONGEST_FIXED else "+"), "A" * length
            )
        regex, shown = regex + own.regex, shown + own.shown
    return Described(regex, shown)


def _of_digits(run: pl.Series, counts: Array, length: int) -> str:
    if _is_padded(run, counts, length):
        return rf"\d{{{length}}}"
    # A counter may have begun just below this many digits, and may grow out of them.
    return rf"(?:\d{{{length}}}|10\d{{{length - 1}}}|9\d{{{length - 2}}})" if length >= 3 else r"\d+"


def _runs(cells: pl.DataFrame) -> Iterator[tuple[str, pl.Series]]:
    """Each character of the cells' one shape, with what it stands for in each cell."""
    shape = cells["shape"][0]
    groups = "".join(f"({_CLASSES[part]}+)" if part in _CLASSES else f"({escaped(part)})" for part in shape)
    spaced = cells["text"].str.normalize("NFKC").str.replace_all(r"\s+", " ").str.strip_chars()
    return zip(shape, spaced.str.extract_groups(f"^{groups}$").struct.unnest().fill_null(""), strict=True)


def _usual_length(run: pl.Series, counts: Array) -> tuple[int, float]:
    rows = np.bincount(run.str.len_chars().to_numpy(), counts)
    return int(rows.argmax()), float(rows.max() / counts.sum())


def _is_padded(run: pl.Series, counts: Array, length: int) -> bool:
    is_padded = run.str.starts_with("0") & (run.str.len_chars() == length)
    return length > 1 and bool(counts[is_padded.to_numpy()].sum() > 0.03 * counts.sum())


def escaped(text: str) -> str:
    return re.sub(r"[\\.+*?()|\[\]{}^$]", r"\\\g<0>", text)
