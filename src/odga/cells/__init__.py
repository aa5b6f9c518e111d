"""What the text of a cell means: a number, a date, a yes or no, or nothing."""

from odga.cells.dates import is_date
from odga.cells.numbers import is_number
from odga.cells.spelling import Spelling
from odga.cells.text import is_missing

__all__ = ["Spelling", "is_missing", "looks_like_value"]


def looks_like_value(text: str) -> bool:
    """Whether the text is a number, a time or a date, in any usual spelling."""
    return is_number(text) or is_date(text)
