"""The ways in which two spellings differ, and how much each says of a typing error."""

import re
import unicodedata
from enum import IntEnum

import numpy as np
import polars as pl
from rapidfuzz.distance import OSA, Postfix, Prefix
from rapidfuzz.process import cdist

from odga.kernels.matrix import Array

_KEYBOARD = ("qwertyuiop", "asdfghjkl", "zxcvbnm")
_KEYS = {key: (row, place + row / 3) for row, keys in enumerate(_KEYBOARD) for place, key in enumerate(keys)}
_TOKEN = re.compile(r"[^\W_]+")
_ROMAN = re.compile(r"[ivx]+")
_SIGNS = set("+<>=≤≥#*±")
_FOOTNOTES = "*†?!"
_PAIRS_AT_ONCE = 2**22
_MOST_EDITS = 12
_LONGEST_END = 8


class Edit(IntEnum):
    SWAP = 0  # two neighbours change places
    GAP = 1  # a character too many or too few
    NEAR_KEY = 2  # a character for one beside it on the keyboard, or for itself with an accent, or for a digit
    OTHER_KEY = 3
    ENDING = 4  # as in Daniel and Daniela
    SEVERAL = 5
    MARK = 6  # in what tells members of a series apart: "Type II", "Plan B", "A+", or a missing digit
    DIGIT = 7  # a digit for another


def nearest(values: pl.Series, spellings: pl.Series) -> Array:
    """For each value, the place of the closest other spelling within reach, or -1. Ties go to the first."""
    places = np.full(len(values), -1)
    lengths, known_lengths = values.str.len_chars().to_numpy(), spellings.str.len_chars().to_numpy().astype(int)
    for length in np.unique(lengths).tolist():
        reach = min(1 + length // 4, _MOST_EDITS)
        rivals = np.flatnonzero(abs(known_lengths - length) <= min(reach, 1 + length // 12))
        if not len(rivals):
            continue
        choices, rows = spellings.gather(rivals).to_list(), np.flatnonzero(lengths == length)
        for some in np.array_split(rows, 1 + len(rows) * len(rivals) // _PAIRS_AT_ONCE):
            asked = values.gather(some).to_list()
            # Unsigned, so that a value's distance from itself wraps round to the largest.
            gaps = cdist(choices, asked, scorer=OSA.distance, score_cutoff=reach, dtype=np.uint8) - np.uint8(1)
            near = np.flatnonzero(gaps.min(axis=0) < reach)
            places[some[near]] = rivals[gaps[:, near].argmin(axis=0)]
    bare = values.str.strip_chars_end(_FOOTNOTES)
    if len(marked := (bare != values).arg_true().to_numpy()):
        exact = bare.gather(marked).replace_strict(spellings, range(len(spellings)), default=-1).to_numpy()
        places[marked] = np.where(exact >= 0, exact, places[marked])
    return places


def may_be_one_edit_away(values: pl.Series, spellings: pl.Series) -> Array:
    """A quick first test: one edit leaves either the start or the end of a spelling as it was."""
    values = values.str.strip_chars_end(_FOOTNOTES)
    found, lengths = np.ones(len(values), bool), values.str.len_chars().to_numpy().astype(int)
    kept = np.minimum((lengths - 2) // 2, _LONGEST_END)
    for size in range(1, kept.max(initial=0) + 1):
        some = values.filter(kept == size)
        starts, ends = spellings.str.head(size).implode(), spellings.str.tail(size).implode()
        found[kept == size] = (some.str.head(size).is_in(starts) | some.str.tail(size).is_in(ends)).to_numpy()
    return found


def edit_between(typed: str, meant: str) -> Edit:
    if len(meant) > 1 and typed.rstrip(_FOOTNOTES) == meant:
        return Edit.ENDING
    start = Prefix.similarity(typed, meant)
    end = Postfix.similarity(typed[start:], meant[start:])
    put, lost = typed[start : len(typed) - end], meant[start : len(meant) - end]
    is_swap = len(put) == 2 and put == lost[::-1]
    if re.sub(r"[\d.,-]", "", typed) == re.sub(r"[\d.,-]", "", meant) and any(map(str.isdigit, put + lost)):
        return Edit.MARK if is_swap or len(put) + len(lost) == 1 else Edit.DIGIT
    if _SIGNS & (set(put) ^ set(lost)) or _are_of_a_series(typed, meant):
        return Edit.MARK
    if is_swap:
        return Edit.SWAP
    if len(put) + len(lost) == 1:
        is_last = end == 0 and (put + lost).isalpha() and put + lost != typed[start - 1 : start]
        return Edit.ENDING if is_last else Edit.GAP
    if len(put) == len(lost) == 1:
        return Edit.NEAR_KEY if _are_confused(put, lost) else Edit.OTHER_KEY
    return Edit.SEVERAL


def _are_of_a_series(typed: str, meant: str) -> bool:
    """Whether they differ in a word that is too short to be misspelt, or in a script where a character is a word."""
    ours, theirs = _TOKEN.findall(typed), _TOKEN.findall(meant)
    if "".join(ours) == "".join(theirs):
        return False
    if any(unicodedata.east_asian_width(character) == "W" for character in set(typed) ^ set(meant)):
        return True
    changed = [re.sub(r"\d", "", word) for word in set(ours) ^ set(theirs)]
    return all(len(word) <= 2 or _ROMAN.fullmatch(word) for word in changed) and "" not in changed


def _are_confused(one: str, other: str) -> bool:
    if (
        one.isalpha() != other.isalpha()
        or unicodedata.normalize("NFD", one)[0] == unicodedata.normalize("NFD", other)[0]
    ):
        return True
    if one not in _KEYS or other not in _KEYS:
        return False
    return max(abs(ours - theirs) for ours, theirs in zip(_KEYS[one], _KEYS[other], strict=True)) < 1.1
