"""A table's columns and their roles, and the unscaled features that they give."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict, dataclass, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import polars as pl

from odga.encode.columns import KINDS, Column
from odga.encode.features import joined_features
from odga.encode.layout import Layout
from odga.encode.marks import decimal_marks
from odga.encode.names import by_loose_name, did_you_mean, places_of
from odga.encode.roles import ROLES, UNSCORED, choose_roles
from odga.encode.series import Numbers, as_text, read_numbers
from odga.errors import InputError, TableError
from odga.kernels.matrix import Matrix
from odga.parsing.dates import date_order_of
from odga.parsing.spelling import DATE_ORDERS, DECIMAL_MARKS, Spelling
from odga.parsing.text import fold
from odga.parsing.units import SIGNS

_UNKNOWN_SPELLING = Spelling()
_PLAIN_TYPES = {pl.Float64, pl.Float32, pl.Int64, pl.Int32}  # any mix of them converts as each does alone


@dataclass(frozen=True)
class Schema:
    """What was learnt of a table's columns. `columns` are the scored ones."""

    all_roles: tuple[tuple[str, str], ...]
    columns: tuple[Column, ...]

    @classmethod
    def infer(
        cls,
        frame: pl.DataFrame,
        roles: Mapping[str, str] | None = None,
        spelling: Spelling = _UNKNOWN_SPELLING,
        read: dict[str, Numbers] | None = None,
    ) -> Self:
        """Learn from a table, or from a sample of its rows in file order. `roles` overrule the guesses.

        `read` receives the numbers of the columns that need not be read again for `features`.
        """
        given = _checked_roles(roles, frame.columns) if roles else {}
        chosen = choose_roles(frame, given, spelling, {} if read is None else read)
        return cls(
            tuple((name, role) for name, (role, _) in chosen.items()),
            tuple(column for _, column in chosen.values() if column),
        )

    @property
    def roles(self) -> dict[str, str]:
        return dict(self.all_roles)

    @cached_property
    def by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    @cached_property
    def layout(self) -> Layout:
        widths = np.array([len(column.labels) for column in self.columns], dtype=np.int64)
        kinds = np.array([KINDS[column.role] for column in self.columns], dtype=np.uint8)
        return Layout(np.repeat(np.arange(len(widths), dtype=np.int64), widths), np.repeat(kinds, widths))

    def features(self, frame: pl.DataFrame, read: dict[str, Numbers] | None = None) -> Matrix:
        """The unscaled features of each row, as `layout` describes them.

        `read` holds the numbers of the columns that were read before, by name, and receives the others.
        """
        read = {} if read is None else read
        if frame.columns == self._plain_names and set(map(type, frame.dtypes)) <= _PLAIN_TYPES:
            # A lone row is not worth waking Polars' threads.
            values = np.ascontiguousarray(frame.rows() if frame.height == 1 else frame.to_numpy(), np.float64)
            if frame.height < frame.width:  # Short columns are dear to fetch one by one.
                read.update(zip(frame.columns, map(Numbers, values.T), strict=True))
            return values
        pairs = list(zip(self.columns, self.cells_in(frame), strict=True))
        unread = [(column, cells) for column, cells in pairs if column.role == "number" and column.name not in read]
        numbers = read_numbers([cells for _, cells in unread], [column.notation for column, _ in unread])
        read.update((column.name, numbers[cells.name]) for column, cells in unread)
        blocks: list[Matrix] = []
        for column, cells in pairs:
            if column.role == "category":
                blocks.append(column.levels(cells))
            elif column.role == "text":
                blocks.append(column.word_counts(cells))
            else:
                if column.name not in read:
                    read[column.name] = Numbers(column.numbers(cells))
                blocks.append(read[column.name].values)
        return joined_features(blocks, self.layout, frame.height)

    @cached_property
    def _plain_names(self) -> list[str] | None:
        """If all scored columns are numbers, a typed table of just these is its own features."""
        names = [column.name for column in self.columns if column.role == "number"]
        return names if 0 < len(names) == len(self.columns) else None

    def respelled(self, frame: pl.DataFrame, spelling: Spelling = _UNKNOWN_SPELLING) -> Self:
        """The schema for another file, with that file's decimal marks and date orders wherever its cells show them."""
        pairs = list(zip(self.columns, self.cells_in(frame), strict=True))
        marks = iter(decimal_marks([cells for column, cells in pairs if column.role == "number"]))
        columns = []
        for column, cells in pairs:
            if column.role == "number":
                shown, hint = next(marks), spelling.decimal_hint
                if hint and not shown and as_text(cells).str.contains(hint, literal=True).any():
                    shown = hint  # as in 1,819 between semicolons
                column = replace(column, decimal=spelling.decimal or shown or column.decimal)
            elif column.role == "date":
                shown = date_order_of(as_text(cells).drop_nulls().unique())
                column = replace(column, date_order=spelling.date_order or shown or column.date_order)
            columns.append(column)
        return replace(self, columns=tuple(columns))

    def to_json(self) -> dict[str, Any]:
        columns = [
            asdict(column) | {"values": list(column.values), "gap_words": list(column.gap_words)}
            for column in self.columns
        ]
        return {"roles": [list(pair) for pair in self.all_roles], "columns": columns}

    @classmethod
    def from_json(cls, data: Any) -> Self:
        try:
            schema = cls(tuple((name, role) for name, role in data["roles"]), tuple(map(_column_of, data["columns"])))
            if schema._is_sound():
                return schema
        except (AttributeError, KeyError, TypeError, ValueError):
            pass
        raise InputError("The model's description of its columns is damaged. Fit and save the model again.")

    def _is_sound(self) -> bool:
        scored = [
            (name, role)
            for name, role in self.all_roles
            if role not in UNSCORED and (role != "group" or name in self.by_name)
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
        series, places = frame.get_columns(), self.places_in(frame)
        return [series[places[name]] for name in self.by_name]

    def places_in(self, frame: pl.DataFrame) -> dict[str, int]:
        """Where the frame has each scored column, and each of the others that it has and that is not ignored."""
        names = frame.columns
        if names == self._names:
            return self._own_places
        roles = self.roles
        places = dict(zip(self.by_name, places_of(list(self.by_name), names, roles), strict=True))
        given = {name: place for place, name in enumerate(names)}
        spare = by_loose_name(given.keys() - roles.keys())
        for name in self._own_places.keys() - places.keys():
            if (own := name if name in given else spare.get(fold(name))) is not None:
                places[name] = given[own]
        return places

    @cached_property
    def _names(self) -> list[str]:
        return [name for name, _ in self.all_roles]

    @cached_property
    def _own_places(self) -> dict[str, int]:
        return {name: place for place, (name, role) in enumerate(self.all_roles) if role != "ignore"}


def _column_of(entry: Any) -> Column:
    parts: dict[str, Any] = {key: tuple(part) if isinstance(part, list) else part for key, part in entry.items()}
    return Column(**parts)


def _is_sound(column: Column) -> bool:
    count = len(column.values)
    # This raises unless the lists are tuples and all their items are proper text.
    "".join((column.name, column.unit, column.usual_gap) + column.values + column.gap_words).encode()  # noqa: RUF005
    return (
        column.role in KINDS
        and column.decimal in DECIMAL_MARKS
        and column.date_order in (None, *DATE_ORDERS)
        and column.sign in (None, "", *SIGNS)
        and all(
            isinstance(flag, bool)
            for flag in (column.clock, column.reads_estimates, column.in_minutes, column.is_zoned)
        )
        and len(set(column.values)) == count == {"number": 0, "date": 0, "boolean": 2}.get(column.role, count)
    )


def _checked_roles(roles: Mapping[str, str], names: Sequence[str]) -> dict[str, str]:
    """The user's roles under the table's own spelling of the names."""
    known = by_loose_name(names) | {name: name for name in names}
    checked = {}
    for label, role in roles.items():
        name = known.get(str(label), known.get(fold(str(label))))
        if name is None:
            raise TableError(f'has no column "{label}".{did_you_mean(str(label), names)}')
        if role not in ROLES:
            hint = did_you_mean(str(role), ROLES)
            raise InputError(f'"{role}" is no role for column "{name}". The roles are {", ".join(ROLES)}.{hint}')
        checked[name] = role
    return checked
