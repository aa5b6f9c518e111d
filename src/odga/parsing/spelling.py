"""What is known about a table's way of writing numbers and dates before its cells are seen."""

from dataclasses import dataclass

from odga.errors import InputError

DECIMAL_MARKS = (".", ",")
DATE_ORDERS = ("dmy", "mdy")


@dataclass(frozen=True)
class Spelling:
    """`decimal` and `date_order` are the user's word. `decimal_hint` is the reader's guess, which cells overrule."""

    decimal: str | None = None
    date_order: str | None = None
    decimal_hint: str | None = None

    def __post_init__(self) -> None:
        for mark in (self.decimal, self.decimal_hint):
            if mark not in (None, *DECIMAL_MARKS):
                raise InputError(f'The decimal mark must be "." or ",", not {mark!r}.')
        if self.date_order not in (None, *DATE_ORDERS):
            raise InputError(f'The date order must be "dmy" or "mdy", not {self.date_order!r}.')
