"""What all kinds of rule share."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from odga.encode.names import by_loose_name, did_you_mean
from odga.encode.table_cells import TableCells
from odga.errors import InputError, TableError
from odga.kernels.matrix import Array
from odga.parsing.text import fold


class Breach(NamedTuple):
    """The rows that break one rule. There may be none."""

    rule: str  # in words
    columns: tuple[str, ...]  # the cells to blame, the likeliest first
    rows: Array
    suggestions: Sequence[str | None] | None = None
    first_rows: Array | None = None  # that they repeat


class BrokenRule(NamedTuple):
    """The `Evidence` against a cell."""

    rule: str

    def clause(self) -> str:
        return f"it {self.pattern()}"

    def pattern(self) -> str:
        return f"breaks the rule that {self.rule}"

    def expected(self) -> str:
        return ""


def column_named(name: str, roles: Mapping[str, str], must_read: bool = True) -> str:
    """The model's own spelling of the name."""
    if (own := name if name in roles else by_loose_name(roles).get(fold(name))) is None:
        raise InputError(f'the table has no column "{name}".{did_you_mean(name, roles)}')
    if must_read and roles[own] == "ignore":
        raise InputError(f'column "{own}" is ignored, so no rule can read it. Make it an identifier, or drop the rule.')
    return own


def check_present(names: Sequence[str], table: TableCells) -> None:
    """The model can do without an identifier that a rule needs."""
    for name in names:
        if name not in table:
            raise TableError(f'has no column "{name}", which a rule needs.')


@contextmanager
def blaming(place: str) -> Iterator[None]:
    """An error in the block gets the name of its rule."""
    try:
        yield
    except InputError as error:
        raise InputError(f"{place}: {error}") from error
