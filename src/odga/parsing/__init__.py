"""What the text of a cell means: a number, a date, a yes or no, or nothing."""

from odga.parsing.dates import is_date
from odga.parsing.numbers import is_number
from odga.parsing.spelling import Spelling
from odga.parsing.text import is_missing

__all__ = ["Spelling", "is_missing", "looks_like_value"]


def looks_like_value(text: str) -> bool:
    """Whether the text is a number, a time or a date, in any usual spelling."""
    return is_number(text) or is_date(text)
