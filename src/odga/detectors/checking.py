"""A model's view of a whole delivery: its shifts, and the cells to set aside so that they bury no outlier."""

import hashlib
from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np
import polars as pl

from odga.deliveries.changes import (
    FEWEST_CELLS,
    FeedChange,
    changed_keys,
    changes_in,
    keys_of_texts,
    lost_relations,
    new_levels,
    side_effects,
    with_changes,
)
from odga.deliveries.columns import ReadColumn, number_keys
from odga.deliveries.comparing import shifts_of
from odga.deliveries.delivery import Delivery
from odga.deliveries.feed import comparable, feed_of, with_overlap
from odga.deliveries.history import History
from odga.deliveries.measuring import Measured, Sampled, row_hashes
from odga.deliveries.scales import count_reading
from odga.deliveries.shifts import Shift, ShiftKind
from odga.detectors.profiled import profiled_delivery
from odga.detectors.scoring import Parts
from odga.detectors.set_aside import SetAside
from odga.encode.encoder import Rows
from odga.encode.sampling import drawn_rows
from odga.encode.schema import Schema
from odga.encode.table_cells import TableCells
from odga.findings.clues import column_name
from odga.findings.profile import Profile
from odga.findings.recovered import values_and_profile
from odga.findings.values import Values
from odga.kernels.matrix import tidy
from odga.wording import excerpt

_MOST_COLUMNS = 300  # Of a wider table, a model keeps only the profile that its reasons need.
_MOST_CELLS, _MOST_ROWS = 2**21, 2**16


class Checked(NamedTuple):
    delivery: Delivery
    shifts: tuple[Shift, ...]
    set_aside: SetAside | None


def fitted_deliveries(
    schema: Schema | None, rows: Sampled, names: Sequence[str], starts: Sequence[int]
) -> tuple[Delivery, ...]:
    """One for each file, and for each period of a lone file."""
    if schema is None or len(schema.roles) > _MOST_COLUMNS:
        return ()
    rows = _affordable(rows, len(schema.roles))
    return feed_of(Measured(TableCells(schema, rows.rows), rows, is_fitted=True).deliveries(names, starts))


def sampled(schema: Schema | None, rows: Rows, n_rows: int) -> Sampled:
    """Of rows in memory. So many are not hashed that fitting would be slower for it."""
    is_hashed = schema is not None and n_rows == rows.shape[0] <= _MOST_ROWS and len(schema.roles) <= _MOST_COLUMNS
    hashes = row_hashes(TableCells(schema, rows)) if schema and is_hashed else None
    return Sampled(rows, np.arange(rows.shape[0]), n_rows, hashes)


def check(
    model: Parts,
    fitted: Sequence[Delivery],
    rows: Sampled,
    name: str | None = None,
    history: History | None = None,
) -> Checked:
    """Without a `name`, the rows are any rows and no delivery, so only their columns are checked."""
    describer, schema = model.describer, model.encoder.schema
    if not rows.n_rows:
        return Checked(Delivery("", {}), (), None)
    rows = _affordable(rows, len(describer.compared))
    table = None if schema is None else TableCells(schema, rows.rows)
    values = Values.read(describer, tidy(rows.rows if table is None else table.features), table)
    new, then = _measured(model, rows, table, values, name or ""), values_and_profile(describer, model.references)[1]
    earlier = history.before(new) if history else []
    past = comparable(new, fitted or [profiled_delivery(describer, then)], earlier)
    new = with_overlap(new, [*fitted, *earlier])
    judged = new if name else replace(new, figures={}, fingerprint="")
    shifts = shifts_of(
        judged if len(values) >= FEWEST_CELLS else replace(judged, columns={}),
        past,
        [*fitted, *earlier],
        partial(_example, table),
    )
    if name and table is not None:
        absent = [
            name for name, role in table.schema.roles.items() if role not in ("ignore", "empty") and name not in table
        ]
        shifts += [Shift(name, ShiftKind.ABSENT, f"The column {name} is missing.") for name in absent]
    if len(values) < FEWEST_CELLS:
        return Checked(new, tuple(shifts), None)
    accepted = {mark for each in earlier for mark in each.changes}
    keys = {column_name(key): key for key in describer.compared_keys}
    shifts = [replace(shift, column=keys.get(str(shift.column), shift.column)) for shift in shifts]
    aside = SetAside.of(describer, values, Profile.of(describer, values, table), then, shifts)
    changes = [] if table is None else _changes(model, aside, table, new, shifts, accepted)
    shifts = with_changes(shifts, [change for change in changes if change.mark not in accepted])
    aside = aside.with_changes(changes)
    shifts = [replace(shift, is_broken=shift.column in aside.columns) for shift in shifts]
    if model.references.profile is None:  # Format 1 knows only its ordinary rows, so only gross changes can be told.
        shifts = [shift for shift in shifts if shift.is_broken or shift.column is None]
    new = replace(new, changes=tuple(change.mark for change in changes))
    return Checked(new, tuple(shifts), aside if aside.columns else None)


def misread_columns(schema: Schema | None, rows: Rows) -> Iterator[Shift]:
    """The library reads text as the fitted table wrote it, since a row's score may not depend on the others."""
    if schema is None or not isinstance(rows, pl.DataFrame) or len(rows) < FEWEST_CELLS:
        return
    for old, new, cells in zip(schema.columns, schema.respelled(rows).columns, schema.cells_in(rows), strict=True):
        has_new_mark = old.decimal != new.decimal and cells.dtype == pl.String and cells.str.contains("[.,]").any()
        if has_new_mark or old.date_order not in (None, new.date_order):
            what = "order of day and month" if old.role == "date" else "decimal mark"
            sentence = f"{old.name} has another {what} than the fitted table, and may be misread. Convert it from text."
            yield Shift(old.name, ShiftKind.FORMAT, sentence)


def _affordable(rows: Sampled, width: int) -> Sampled:
    most = int(np.clip(_MOST_CELLS // max(width, 1), _MOST_COLUMNS, _MOST_ROWS))
    if len(rows.places) <= most:
        return rows
    drawn = np.sort(drawn_rows(len(rows.places), most, np.random.default_rng(0)))
    return rows._replace(rows=rows.rows[drawn], places=rows.places[drawn])


def _measured(model: Parts, rows: Sampled, table: TableCells | None, values: Values, name: str) -> Delivery:
    if table is not None:
        return Measured(table, rows, is_fitted=False).whole(name)
    every, timeless = np.arange(len(values)), (np.full(len(values), np.nan), np.zeros(len(values), int))
    columns = {
        column_name(key): ReadColumn("number", number_keys(numbers), numbers).figures(every, *timeless)
        for key, numbers in zip(model.describer.compared_keys, values.numbers.T, strict=True)
    }
    figures = {"rows": count_reading(rows.n_rows, rows.n_rows)}
    return Delivery(name, columns, figures, fingerprint=hashlib.sha256(values.numbers.tobytes()).hexdigest()[:16])


def _example(table: TableCells | None, name: str, kind: ShiftKind) -> str:
    if table is None:
        return "inf" if kind is ShiftKind.UNREADABLE else "the same"
    is_meant = np.isinf(table.numbers(name)) if kind is ShiftKind.UNREADABLE else table.keys(name) != 0
    if kind is ShiftKind.NEW_LEVELS:
        is_meant &= ~np.isin(table.keys(name), np.array(keys_of_texts(table.columns[name].values), np.uint64))
    return excerpt(table.text(name).filter(is_meant).mode().sort()[0])


def _changes(
    model: Parts, aside: SetAside, table: TableCells, new: Delivery, shifts: list[Shift], accepted: set[str]
) -> list[FeedChange]:
    suspects = model.table_views.apart_from(aside.whole, ()).blame(table)
    breaches = list(model.table_views.breaches(table))
    told = [*changes_in(table, suspects, model.table_views.keys_of, shifts)]
    told += lost_relations(table, breaches, with_changes(shifts, told))
    shifted = {shift.column for shift in with_changes(shifts, told)}
    told += changed_keys(table, suspects, [each for each in breaches if shifted.isdisjoint(each[0].columns)])
    implied = (*new_levels(table, suspects, new, shifts, accepted), *side_effects(table, suspects, shifts, accepted))
    return sorted({change.mark: change for change in (*implied, *told)}.values(), key=lambda change: change.mark)
