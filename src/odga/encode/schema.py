"""A table's columns and their roles, and the unscaled features that they give."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray
from scipy.sparse import csr_array, hstack

from odga.encode.columns import KINDS, Column
from odga.encode.layout import Layout
from odga.encode.marks import decimal_marks
from odga.encode.names import by_loose_name, did_you_mean, places_of
from odga.encode.roles import ROLES, UNSCORED, choose_roles
from odga.encode.series import as_text, read_numbers
from odga.errors import InputError
from odga.parsing.dates import date_order_of
from odga.parsing.spelling import DATE_ORDERS, DECIMAL_MARKS, Spelling
from odga.parsing.text import fold

# Features are sparse when there are more than the first number in all, and more than the second from one column.
_NARROW_TABLE, _NARROW_COLUMN = 128, 32
_UNKNOWN_SPELLING = Spelling()


@dataclass(frozen=True)
class Schema:
    """What was learnt of a table's columns. `columns` are the scored ones."""

    all_roles: tuple[tuple[str, str], ...]
    columns: tuple[Column, ...]

    @classmethod
    def infer(
        cls, frame: pl.DataFrame, roles: Mapping[str, str] | None = None, spelling: Spelling = _UNKNOWN_SPELLING
    ) -> Self:
        """Learn from a table, or from a uniform sample of its rows in file order. `roles` overrule the guesses."""
        chosen = choose_roles(frame, _checked_roles(roles or {}, frame.columns), spelling)
        return cls(
            tuple((name, role) for name, (role, _) in chosen.items()),
            tuple(column for _, column in chosen.values() if column),
        )

    @property
    def roles(self) -> dict[str, str]:
        return dict(self.all_roles)

    @cached_property
    def layout(self) -> Layout:
        widths = np.array([len(column.labels) for column in self.columns], dtype=np.int64)
        kinds = np.array([KINDS[column.role] for column in self.columns], dtype=np.uint8)
        return Layout(np.repeat(np.arange(len(widths), dtype=np.int64), widths), np.repeat(kinds, widths))

    def features(self, frame: pl.DataFrame) -> NDArray[np.float64] | csr_array:
        """The unscaled features of each row, as `layout` describes them."""
        cells = self.cells_in(frame)
        numeric = [position for position, column in enumerate(self.columns) if column.role == "number"]
        notations = [(self.columns[position].decimal, self.columns[position].unit) for position in numeric]
        read = read_numbers([cells[position] for position in numeric], notations)
        numbers = {numeric[index]: values for index, values, _ in read}
        blocks = [
            numbers[position] if position in numbers else column.encode(cells[position])
            for position, column in enumerate(self.columns)
        ]
        widths = [len(column.labels) for column in self.columns]
        if sum(widths) > _NARROW_TABLE and max(widths) > _NARROW_COLUMN:
            return _join_sparse(blocks)
        dense = [block.toarray().T if isinstance(block, csr_array) else block for block in blocks]
        return np.ascontiguousarray(np.vstack(dense).T) if dense else np.empty((frame.height, 0))

    def respelled(self, frame: pl.DataFrame, spelling: Spelling = _UNKNOWN_SPELLING) -> Self:
        """The schema for another file, with that file's decimal marks and date orders wherever its cells show them."""
        pairs = list(zip(self.columns, self.cells_in(frame), strict=True))
        marks = iter(decimal_marks([cells for column, cells in pairs if column.role == "number"]))
        columns = []
        for column, cells in pairs:
            if column.role == "number":
                shown = next(marks)
                column = replace(column, decimal=spelling.decimal or shown or column.decimal)
            elif column.role == "date":
                shown = date_order_of(as_text(cells).drop_nulls().unique())
                column = replace(column, date_order=spelling.date_order or shown or column.date_order)
            columns.append(column)
        return replace(self, columns=tuple(columns))

    def to_json(self) -> dict[str, Any]:
        columns = [asdict(column) | {"values": list(column.values)} for column in self.columns]
        return {"roles": [list(pair) for pair in self.all_roles], "columns": columns}

    @classmethod
    def from_json(cls, data: Any) -> Self:
        try:
            columns = tuple(Column(**entry | {"values": tuple(entry["values"])}) for entry in data["columns"])
            schema = cls(tuple((name, role) for name, role in data["roles"]), columns)
            if schema._is_sound() and schema.to_json() == data:
                return schema
        except (KeyError, TypeError, ValueError):
            pass
        raise InputError("The model's description of its columns is damaged. Fit and save the model again.")

    def _is_sound(self) -> bool:
        encoded = {column.name for column in self.columns}
        scored = [
            (name, role)
            for name, role in self.all_roles
            if role not in UNSCORED and (role != "group" or name in encoded)
        ]
        return (
            all(isinstance(name, str) for name in self.roles)
            and len(self.roles) == len(self.all_roles)
            and all(
                column.name == name and role in (column.role, "constant", "group", "time") and _is_sound(column)
                for (name, role), column in zip(scored, self.columns, strict=True)
            )
        )

    def cells_in(self, frame: pl.DataFrame) -> list[pl.Series]:
        """The frame's cells for each scored column."""
        series = frame.get_columns()
        return [series[place] for place in places_of([c.name for c in self.columns], frame.columns, self.roles)]


def _is_sound(column: Column) -> bool:
    count = len(column.values)
    "".join((column.name, column.unit, *column.values)).encode()  # raises unless all are proper text
    return (
        column.role in KINDS
        and column.decimal in DECIMAL_MARKS
        and column.date_order in (None, *DATE_ORDERS)
        and isinstance(column.clock, bool)
        and len(set(column.values)) == count == {"number": 0, "date": 0, "boolean": 2}.get(column.role, count)
    )


def _join_sparse(blocks: Sequence[Any]) -> csr_array:
    joined = hstack([csr_array(block[:, None]) if block.ndim == 1 else block for block in blocks], format="csr")
    joined.sum_duplicates()
    return joined


def _checked_roles(roles: Mapping[str, str], names: Sequence[str]) -> dict[str, str]:
    """The user's roles under the table's own spelling of the names."""
    known = by_loose_name(names) | {name: name for name in names}
    checked = {}
    for label, role in roles.items():
        name = known.get(str(label), known.get(fold(str(label))))
        if name is None:
            raise InputError(f'The table has no column "{label}".{did_you_mean(str(label), names)}')
        if role not in ROLES:
            hint = did_you_mean(str(role), ROLES)
            raise InputError(f'"{role}" is no role for column "{name}". The roles are {", ".join(ROLES)}.{hint}')
        checked[name] = role
    return checked
