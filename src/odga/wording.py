"""Counts, lists, ranges and quotations, as messages and reports spell them."""

import re
from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import ArrayLike, NDArray

_MOST_LISTED = 12
_MOST_QUOTED_CHARACTERS = 60
_STEPS_IN_A_RANGE = 20
_NOISE_DIGITS = 4


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def joined(words: Sequence[str]) -> str:
    """Such as "a, b and c"."""
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def percentage(part: int, whole: int) -> str:
    """Two digits, or as many as it takes not to call a part the whole."""
    share = 100 * part / whole
    if 99 < share < 100:
        return f"{min(share, 99.9):.1f}%"
    return np.format_float_positional(share, precision=2, fractional=False, trim="-") + "%"


def rounded_outward(low: ArrayLike, high: ArrayLike, least: ArrayLike, most: ArrayLike) -> NDArray[np.float64]:
    """Both ends of one range or of many, with no more digits than its width deserves.

    The range still holds all that it held between `least` and `most`, the extremes that occur, and never passes those.
    The small end of a wide range keeps two digits.
    """
    ends = np.array([low, high], np.float64).clip(least, most)
    with np.errstate(all="ignore"):
        digits = np.ceil(np.log10(_STEPS_IN_A_RANGE / (ends[1] - ends[0])))
        own = 1 - np.floor(np.log10(np.abs(ends)))
        digits = np.where((digits < own) & (own < digits + _NOISE_DIGITS), own, digits)
        # 0.29 * 100 is a little less than 29, and 1 / 1e-5 a little less than 100,000.
        steps, scale = (ends * 10**digits).round(_NOISE_DIGITS), 10 ** np.abs(digits)
        steps = np.array([np.floor(steps[0]), np.ceil(steps[1])])
        rounded = np.where(digits < 0, steps * scale, steps / scale)
    return np.asarray(np.where(np.isfinite(rounded), rounded, ends).clip(least, most))


def rounded_beside(value: float, low: float, high: float, least: float, most: float) -> NDArray[np.float64]:
    """As `rounded_outward`, unless the range would then take in the value that it is held against."""
    ends = rounded_outward(low, high, least, most)
    return np.array([low, high]) if ends[0] <= value <= ends[1] else ends


def excerpt(text: str, length: int = 40) -> str:
    """Quote a user's text for a one-line message."""
    shown = " ".join("".join(c if c.isprintable() else " " for c in text[: 4 * length]).split())
    return f'"{shown}"' if len(shown) <= length else f'"{shown[:length]}…"'


def listed(names: Iterable[str]) -> str:
    """The first few names, quoted."""
    names = list(names)
    rest = len(names) - _MOST_LISTED
    return ", ".join(map(excerpt, names[:_MOST_LISTED])) + (f" and {rest:,} more" if rest > 0 else "")


def shortened(text: str, keeps_spaces: bool = False) -> str:
    text = text[: 4 * _MOST_QUOTED_CHARACTERS]
    text = re.sub(r"\s", " ", text) if keeps_spaces else " ".join(text.split())
    return text if len(text) <= _MOST_QUOTED_CHARACTERS else f"{text[:_MOST_QUOTED_CHARACTERS]}…"
