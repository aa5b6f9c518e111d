"""What all kinds of context share: rows that know their group, and the rules that judge them."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace
from functools import reduce
from typing import Protocol

import numpy as np

from odga.cells.suspects import Suspect
from odga.encode.series import as_text
from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array
from odga.wording import shortened

# How much more the other rules would be surprised, in each row, if a column held these values.
Objection = Callable[[str, Array], Array]

KEY_BITS = 44  # of a hash are kept. Among 200,000 keys, two share a hash in one table of a thousand.
_MIXER = np.uint64(0x9E3779B97F4A7C15)


def joint_hashes(first: Array, second: Array) -> Array:
    """One hash for a row's cells in two key columns; 0 if one is missing."""
    return np.where((first == 0) | (second == 0), np.uint64(0), first * _MIXER + second)


def key_of(cells: TableCells, keys: tuple[str, ...]) -> Array:
    """A hash of each row's key; 0 if it is missing. Without key columns, all rows have the key 1."""
    if not (keys and all(name in cells for name in keys)):
        return np.full(len(cells), int(not keys))
    hashes: Array = reduce(joint_hashes, map(cells.keys, keys))
    return (hashes >> np.uint64(64 - KEY_BITS)).astype(np.int64)


def places_among(known: Array, hashes: Array) -> Array:
    """Each hash's place among the sorted known ones, or -1."""
    places = np.minimum(np.searchsorted(known, hashes), len(known) - 1)
    return np.where(known[places] == hashes, places, -1)


def finite_numbers(cells: TableCells, name: str) -> Array:
    """Unreadable cells count as missing, as do sizes whose products would overflow. Other views report them."""
    numbers = cells.numbers(name)
    return np.where(np.abs(numbers) < 1e100, numbers, np.nan)


@dataclass(frozen=True)
class GroupedRows:
    cells: TableCells
    keys: tuple[str, ...]  # none where the whole table is one group
    groups: Array  # each row's place among the model's keys, or -1
    changed: Mapping[str, Array] = field(default_factory=dict)  # columns in which a repair is being tried

    def numbers(self, name: str) -> Array:
        return self.changed[name] if name in self.changed else finite_numbers(self.cells, name)

    def with_changes(self, changed: Mapping[str, Array]) -> "GroupedRows":
        return replace(self, changed=changed)

    def text(self, name: str, row: int) -> str:
        return as_text(self.cells.series(name).slice(row, 1))[0] or ""

    def group_name(self, row: int) -> str:
        """Such as "VendorNum 2417"."""
        return " with ".join(f"{name} {shortened(self.text(name, row))}" for name in self.keys)


class Rule(Protocol):
    """A stored dataclass: one thing that the table's rows have in common."""

    @property
    def columns(self) -> tuple[str, ...]:
        """Those that it may blame."""

    def lesson(self, key: str) -> tuple[str, str] | None:
        """What stands before and after "is". `key` names the columns that make a group, and may be empty."""

    def surprise(self, rows: GroupedRows) -> Array:
        """NaN where the rule knows nothing of the row."""

    def vouches(self, rows: GroupedRows) -> dict[str, Array]:
        """For some columns: the rows in which the rule accounts for the cell."""

    def suspects(self, rows: GroupedRows, odd: Array, objection: Objection) -> list[Suspect]:
        """For the rows with these numbers."""
