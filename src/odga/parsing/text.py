"""The plain form of a cell's text, and the spellings that stand for no value."""

import json
import unicodedata

import polars as pl

from odga.limits import MAX_EXACT_FLOAT

MISSING = frozenset(
    {"", "?", "??", "???", ".", "..", "...", "-", "--", "---", "–", "—", "\\n"}
    | {"na", "n/a", "n.a.", "n.a", "<na>", "nan", "-nan", "nat", "null", "(null)", "none", "nil"}
    | {"missing", "(blank)", "k.a.", "缺失", "暂无"}
    | {"#n/a", "#na", "#div/0!", "#value!", "#ref!", "#name?", "#num!", "#null!", "#spill!", "#calc!"}
    | {"#nv", "#wert!", "#valeur!", "#¡div/0!", "#¡valor!"}
)
# The spellings that can be found without folding every cell.
PLAINLY_MISSING = sorted({spelt for word in MISSING for spelt in (word, word.upper(), word.capitalize())})


def text_of(value: object) -> str:
    """A Python value as a cell's text. None is blank, 2.0 is 2, and lists, dicts and booleans are JSON."""
    if value is None:
        return ""
    if isinstance(value, float) and value.is_integer() and abs(value) <= MAX_EXACT_FLOAT:
        return str(int(value))
    if isinstance(value, bool | list | dict):
        return json.dumps(value, ensure_ascii=False, default=text_of)
    return value.hex() if isinstance(value, bytes) else str(value)


def fold(text: str) -> str:
    """Lower case and single spaces, with full-width and no-break characters in their ordinary form."""
    return " ".join(unicodedata.normalize("NFKC", text).lower().split())


def fold_all(text: pl.Series) -> pl.Series:
    """`fold` for a whole column."""
    return text.str.normalize("NFKC").str.to_lowercase().str.replace_all(r"\s\s+|[^\S ]", " ").str.strip_chars()


def blank_for_null(text: pl.Series) -> pl.Series:
    """Asking first is far cheaper than Polars' fixed cost for a call."""
    return text.fill_null("") if text.has_nulls() else text


def is_missing(text: str) -> bool:
    """Whether the text is blank or a usual way to say that there is no value."""
    return fold(text) in MISSING
