"""How a text differs from the one that may have been meant."""

import re
from typing import NamedTuple

from rapidfuzz.distance import OSA, Postfix, Prefix

from odga.parsing.text import fold

_QUALIFIERS = "!*†‡+-−<>≤≥~() "


class Edit(NamedTuple):
    """The judge knows these facts by their names."""

    is_swap: bool
    is_doubling: bool  # or its reverse
    growth: int
    letters_before: int
    letters_after: int
    digits: int
    signs: int
    word_length: int

    @classmethod
    def between(cls, typed: str, meant: str | None) -> "Edit":
        typed, meant = typed.lower(), (meant or "").lower()
        start = Prefix.similarity(typed, meant)
        end = Postfix.similarity(typed[start:], meant[start:])
        put, lost = typed[start : len(typed) - end], meant[start : len(meant) - end]
        word = meant[:start].rpartition(" ")[2] + meant[start:].partition(" ")[0]
        digits, signs = sum(map(str.isdigit, put + lost)), sum(not letter.isalnum() for letter in put + lost)
        is_swap, is_doubling = len(put) == 2 and put == lost[::-1], put + lost == typed[start - 1 : start]
        return cls(is_swap, is_doubling, len(put) - len(lost), start, end, digits, signs, len(word))


def is_misspelling(typed: str, meant: str) -> bool:
    """Short codes are all an edit apart, and a mark may say something: "B+", "<LOD", "Goblet?", "12b"."""
    bare, bare_meant = (fold(text.replace("?", "").strip(_QUALIFIERS)) for text in (typed, meant))
    is_qualified = fold(typed) != fold(meant) and bare_meant in (bare, re.sub(r"(?<=\d)[a-z]$", "", bare))
    return 2 * OSA.distance(typed, meant) < min(len(typed), len(meant)) and not is_qualified


def may_be_another_name(typed: str, meant: str) -> bool:
    """As Gambia is beside Zambia. Swapped letters, letter case and marks between words seldom make one."""
    edit = Edit.between(typed, meant)
    return not (edit.is_swap and not edit.digits) and _without_marks(typed) != _without_marks(meant)


def _without_marks(text: str) -> str:
    return re.sub(r"(?<!\d)[-\s_.,']+(?!\d)", "", fold(text))
