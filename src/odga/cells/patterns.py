"""The ways in which a column's cells are written, whatever they say, and the tokens by which those are counted."""

import re
import zlib
from collections.abc import Callable, Iterable
from functools import lru_cache
from itertools import chain, pairwise
from typing import NamedTuple
from unicodedata import category

import numpy as np
import polars as pl

from odga.cells.rows import CellRows
from odga.cells.slips import GARBLED
from odga.encode.columns import Column
from odga.encode.series import distinct_cells
from odga.kernels.matrix import Array
from odga.parsing.clocks import SPELT
from odga.parsing.levels import key_hashes
from odga.parsing.numbers import digits_with
from odga.parsing.text import MISSING, PLAINLY_MISSING
from odga.wording import excerpt

LONGEST, _MOST_PATTERNS = 80, 2**16
SPREADSHEET_ERRORS = [text.upper() for text in MISSING if text.startswith("#") and text.endswith(("!", "?"))]
_SIGN_NAMES = {"a": "a small letter", "A": "a capital letter", "9": "a digit", "é": "an accent", "É": "an accent"}
_SIGN_NAMES |= {" ": "a space", "  ": "two spaces in a row", "\n": "a line break", '"': "a quotation mark"}
_GAPS = sorted({*PLAINLY_MISSING} - {*SPREADSHEET_ERRORS})


class _LetterClasses(dict[int, str]):
    """For `str.translate`: a small letter becomes a, and a capital A. With a Latin accent they are é and É."""

    def __missing__(self, code: int) -> str:
        signs = {"Ll": "aé", "Lo": "aa", "Lu": "AÉ"}.get(category(letter := chr(code)), 2 * letter)
        return self.setdefault(code, signs["À" <= letter <= "ž"])


_LETTER_CLASSES = _LetterClasses()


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
    "ends": lambda pattern: [f"^{pattern[:1]}", f"{pattern[-1:]}$", *["  "] * ("  " in pattern)],
}
LABEL = "letters"  # a further trait: all but the digits, such as a code's prefix or a number's unit


class Written(NamedTuple):
    """The distinct ways in which some cells are written."""

    labels: pl.Series
    patterns: pl.Series
    among: Array  # each row's place

    def without_accents(self) -> "Written":
        return self._replace(patterns=self.patterns.str.replace_many(["é", "É"], ["a", "A"]))

    def tokens(self) -> dict[str, tuple[Array, Array, Array]]:
        """By trait: the hash and the owner of each token, and the owner that each way of writing is."""
        distinct, owners = distinct_cells(self.patterns)
        own, found = np.arange(len(self.labels)), {}
        for name, tokens in zip(TRAITS, zip(*map(_hashes, distinct.to_list()), strict=True), strict=True):
            hashes = np.fromiter(chain.from_iterable(tokens), np.uint64)
            found[name] = hashes, np.repeat(np.arange(len(tokens)), list(map(len, tokens))), owners
        return found | {LABEL: (key_hashes(self.labels), own, own)}


def written_in(rows: CellRows, column: str, is_plain_telling: bool = False) -> Written | None:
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
        like_first = "^{}$".format(re.sub("[0-9]", "[0-9]", pl.escape_regex(texts[0][:LONGEST])))
        others = np.flatnonzero(~texts.str.contains(like_first).to_numpy())
        texts, places = texts.gather(np.append(0, others)), np.zeros(len(rows), np.intp)
        places[others] = 1 + np.arange(len(others))
    else:
        texts, places = distinct_cells(rows.at(cells).texts(column)) if read.role == "number" else rows.distinct(column)
    forms, codes = distinct_cells(pl.concat([plain, _forms(texts.set(texts.str.strip_chars().is_in(_GAPS), ""), read)]))
    among[:], among[cells] = codes[0], codes[1:][places]
    patterns = pl.Series([form.translate(_LETTER_CLASSES) for form in forms.to_list()])
    return Written(forms if read.role == "date" else forms.str.replace_all("9+", "9"), patterns, among)


def _not_plain(rows: CellRows, column: str) -> Array:
    marks = np.zeros(len(rows), bool)
    marks[rows.table.formatted_rows(column)] = True
    if len(gaps := np.flatnonzero(np.isnan(rows.parsed(column)))):
        marks[gaps] = rows.at(gaps).texts(column).is_in(SPREADSHEET_ERRORS).to_numpy()
    return marks


def _forms(texts: pl.Series, column: Column) -> pl.Series:
    """With every digit as 9, and without what may differ between two right cells of one notation."""
    text = pl.first().str.head(LONGEST) + pl.first().str.slice(LONGEST).str.extract(GARBLED, 0).fill_null("")
    if column.gap_words:
        text = (
            pl.when(text.str.strip_chars().str.to_lowercase().is_in(column.gap_words)).then(pl.lit("")).otherwise(text)
        )
    if column.clock or column.role == "date":
        text = text.str.replace(r"(?i)([\d ])[ap](\.?m\b)", "${1}a${2}")
    if column.in_minutes:  # An hour and a fraction are written only where there is one.
        text = text.str.strip_chars().str.replace(r"^(\d+:)?\d+:\d\d([.,]\d+)?$", "9:9")
        text = pl.when(text.str.to_lowercase().str.contains(SPELT) & (text != "")).then(pl.lit("9h 9m")).otherwise(text)
    if column.role == "number":
        number = rf"^([^\d.,]*?)[-+−]?(?:{digits_with(column.decimal)})(?:[eE][-+]?\d+)?([^\d.,]*)$"
        text = text.str.replace_all(r"(\d)\s(\d)", "${1} ${2}")  # Programs part thousands with no-break spaces.
        text = text.str.strip_chars().str.replace(number, "${1}9${2}").str.replace_all(r"\d+", "9")
    elif column.role == "date":
        text = text.str.replace_all(r"\p{Lu}\p{Ll}{2,}", "May").str.replace_all(r"\b\d\b", "99")
        text = text.str.replace(r"(:\d\d:\d\d)[.,]\d+", "$1")  # Programs leave out a fraction of 0.
        text = text.str.replace(r"^\d{9}$|^[3-9]\d{11}$", "9$0")  # Unix times gained a digit in 2001.
    return texts.to_frame().select(text.str.replace_many(list("012345678"), ["9"])).to_series()


def tokens_of(pattern: str, trait: str) -> dict[str, int]:
    """With their hashes."""
    return {token: zlib.crc32(token.encode()) for token in TRAITS[trait](pattern)}


@lru_cache(_MOST_PATTERNS)
def _hashes(pattern: str) -> tuple[tuple[int, ...], ...]:
    return tuple(tuple(tokens_of(pattern, trait).values()) for trait in TRAITS)


def in_words(token: str) -> str:
    """What cells do that have this token of "characters" or "ends", as in "end with a space"."""
    verb, sign = "hold", token
    if len(token) > 1 and token.strip():
        verb, sign = ("start with", token[1]) if token[0] == "^" else ("end with", token[0])
    return f"{verb} {_SIGN_NAMES.get(sign) or (excerpt(sign) if sign.isprintable() else 'an invisible character')}"
