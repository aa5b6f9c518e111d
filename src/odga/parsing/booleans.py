"""Words for yes and no."""

import math

from odga.parsing.text import MISSING, fold

YES = frozenset({"true", "t", "yes", "y", "wahr", "ja", "vrai", "oui", "verdadero", "sí", "是"})
NO = frozenset({"false", "f", "no", "n", "falsch", "nein", "faux", "non", "falso", "否"})


def parse_boolean(text: str) -> float:
    """1 or 0; NaN where the cell is missing, infinite where it is unreadable."""
    word = fold(text)
    if word in YES or word in ("1", "1.0"):
        return 1.0
    if word in NO or word in ("0", "0.0"):
        return 0.0
    return math.nan if word in MISSING else math.inf
