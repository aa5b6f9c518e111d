"""When two cells name the same category."""

import re
from datetime import datetime
from decimal import Context, Decimal

from odga.parsing.text import MISSING, fold

_LONGEST_NUMBER = 60
# An exponent needs its sign, or the codes 1e2 and 10e1 would be one level.
_PLAIN_NUMBER = re.compile(r"[-+]?(?:\d+[.,]?\d*|\.\d+)(?:e[-+]\d{1,3})?")
_ISO_MOMENT = re.compile(r"\d{4}-\d\d-\d\d(?:[t ]\d\d:.*)?")
_EXACT = Context(prec=_LONGEST_NUMBER)
_TYPOGRAPHY = str.maketrans("’‘“”–—−", "''\"\"---")


def level_key(text: str) -> str:
    """The same for all spellings of a level, such as "Red" and " red", or 1, 1.0 and 01. Empty for a missing cell."""
    key = fold(text)
    if key in MISSING:
        return ""
    key = key.translate(_TYPOGRAPHY)
    if len(key) <= _LONGEST_NUMBER and _PLAIN_NUMBER.fullmatch(key):
        return f"{_EXACT.plus(Decimal(key.replace(',', '.'))).normalize(_EXACT):f}"
    if _ISO_MOMENT.fullmatch(key):
        try:
            return datetime.fromisoformat(key.upper()).isoformat()
        except ValueError:
            return key
    return key
