"""Events in a series: a missing stretch, a value that is stuck, and flagged rows that follow one another.

All three are runs of equal values. Each batch keeps its long runs, and those that may go on in another batch.
"""

from functools import partial

import numpy as np
import polars as pl

from odga.encode.schema import Schema
from odga.encode.table_cells import Scan, TableCells
from odga.findings.causes import STRANGE
from odga.kernels.matrix import Array
from odga.rules.series import TimeSeries, usual_most
from odga.wording import shortened

GAP, STUCK = "gap", "stuck"
NO_EVENTS = pl.DataFrame(schema={"row": pl.Int64, "title": pl.String, "kind": pl.String, "column": pl.String})
_HEAD_ROWS, _MOST_COLUMNS, _MOST_RUNS = 100_000, 30, 2**21
_FAR_LONGER = 6  # times the longest usual run
_MOST_TOLD, _MOST_FLAGGED_RUNS = 3, 50  # Further gaps, or stuck values of one column, share a finding.


def events_in(schema: Schema, scan: Scan, is_flagged: Array) -> pl.DataFrame:
    """A line for each row of each event. The title of flagged rows lacks its start, which names their column."""
    if not any(column.role == "date" for column in schema.columns) and "time" not in schema.roles.values():
        return NO_EVENTS
    head = TableCells(schema, next(scan.map(partial(pl.DataFrame.head, n=_HEAD_ROWS))))
    if (series := TimeSeries.find(head)) is None:
        return NO_EVENTS
    names = [name for name, column in head.columns.items() if column.role == "number" and column != series.time]
    names = names[:_MOST_COLUMNS]
    first = _cells(series, names, head.frame)[1]
    runs = [
        _merged(_singles(first, pl.col(f"v{place}")), series.reach).drop_nulls("value") for place in range(len(names))
    ]
    # A value that seldom changes, such as a price, cannot be stuck.
    limits = {
        f"v{place}": _FAR_LONGER * usual_most(own["n"].to_numpy())
        for place, own in enumerate(runs)
        if 2 * len(own) > own["n"].sum()
    }
    pieces: dict[str, list[pl.DataFrame]] = {what: [] for what in (GAP, STRANGE, *limits)}
    start = 0
    for n_rows, cells in scan.map(partial(_cells, series, names)):
        cells, start = cells.with_columns(pl.col("row") + start), start + n_rows
        flags = pl.when(pl.Series(is_flagged[cells["row"].to_numpy()])).then(1.0)
        for what, own in pieces.items():
            value = {GAP: pl.lit(1.0), STRANGE: flags}.get(what, pl.col(what))
            found = _merged(_singles(cells, value), series.reach, keeps_rows=what != GAP)
            own.append(found.filter("is_first" | pl.col("is_last") | (pl.col("n") >= limits.get(what, 2))))
        if sum(len(piece) for own in pieces.values() for piece in own) > _MOST_RUNS:
            return NO_EVENTS  # The rows are in no order.
    whole = {what: _merged(pl.concat(own).sort("key", "start"), series.reach) for what, own in pieces.items()}
    flagged = _longest_first(whole[STRANGE].filter(pl.col("n") > 1)).head(_MOST_FLAGGED_RUNS)
    events = [_gaps(series, whole[GAP]), _told(series, flagged, None)]
    for what, limit in limits.items():
        # Many a count is 0 until its subject begins.
        stuck = whole[what].filter(pl.col("n") >= limit, pl.col("start") > pl.col("start").min().over("key"))
        events.append(_told(series, _longest_first(stuck), names[int(what[1:])]))
    return pl.concat(events).sort("row", maintain_order=True)


def _cells(series: TimeSeries, names: list[str], frame: pl.DataFrame) -> tuple[int, pl.DataFrame]:
    table = TableCells(series.schema, frame)
    ticks = series.ticks(table)
    numbers = (table.numbers(name)[ticks["row"].to_numpy()] for name in names)
    values = (
        pl.Series(f"v{at}", np.where(np.isinf(own), np.nan, own), nan_to_null=True) for at, own in enumerate(numbers)
    )
    return len(frame), ticks.with_columns(values)


def _singles(cells: pl.DataFrame, value: pl.Expr) -> pl.DataFrame:
    ends: dict[str, str | bool] = {"start": "tick", "end": "tick", "is_first": True, "is_last": True}
    return cells.select("key", value=value, n=pl.lit(1, pl.Int64), rows=pl.concat_list("row"), **ends)


def _merged(runs: pl.DataFrame, reach: int, keeps_rows: bool = True) -> pl.DataFrame:
    """`runs` are in order. `is_first` and `is_last` say that no row is known just before, or just after."""
    before = {name: pl.col(name).shift() for name in ("key", "end", "value", "is_last")}
    adjoins = ((pl.col("key") == before["key"]) & (pl.col("start") - before["end"] <= reach)).fill_null(False)
    goes_on = (adjoins & (pl.col("value") == before["value"]) & before["is_last"] & pl.col("is_first")).fill_null(False)
    marked = runs.with_columns(
        run=(~goes_on).cum_sum(), is_first=~adjoins, is_last=~adjoins.shift(-1, fill_value=False)
    )
    rows = pl.col("rows").explode() if keeps_rows else pl.col("rows").first()
    ends = pl.first("key", "value", "start", "is_first"), pl.max("end"), pl.last("is_last"), pl.sum("n")
    return marked.group_by("run", maintain_order=True).agg(*ends, rows).drop("run")


def _gaps(series: TimeSeries, stretches: pl.DataFrame) -> pl.DataFrame:
    """Each is told at the first row after it, and once for all the series that share it."""
    gaps = stretches.with_columns(length=pl.col("start") - pl.col("end").shift().over("key"))
    gaps = gaps.filter(2 * pl.col("length") > 3 * series.reach)
    shared = gaps.group_by("start", "length").agg("key", pl.col("rows").list.first())
    if series.reach > series.step:  # Where weekends are left out, so are holidays.
        shared = shared.filter(pl.len().over("length") <= _MOST_TOLD)
    lines, name = [], series.time.name
    for place, (after, length, keys, rows) in enumerate(shared.sort(-pl.col("length"), "start").iter_rows()):
        whose = _whose(series, keys[0]) if len(keys) == 1 else f" for {len(keys):,} values of {series.key}"
        title = f"{name} has a gap between {series.show(after - length)} and {series.show(after)}{whose}"
        lines += [(row, title if place < _MOST_TOLD else f"{name} has further gaps", GAP, name) for row in rows]
    return pl.DataFrame(lines, NO_EVENTS.schema, orient="row")


def _longest_first(runs: pl.DataFrame) -> pl.DataFrame:
    return runs.sort(-pl.col("n"), "start", "key")


def _told(series: TimeSeries, runs: pl.DataFrame, name: str | None) -> pl.DataFrame:
    """Runs in which the named column is stuck, or else runs of flagged rows."""
    titles = []
    for place, (key, value, start, end) in enumerate(runs.select("key", "value", "start", "end").iter_rows()):
        what = "is strange" if name is None else f"{name} is stuck at {series.schema.by_name[name].show(value)}"
        title = f"{what} from {series.show(start)} to {series.show(end)}{_whose(series, key)}"
        titles.append(title if name is None or place < _MOST_TOLD else f"{name} is stuck at further times")
    told = runs.select(row="rows").with_columns(title=pl.Series(titles, dtype=pl.String)).explode("row")
    return told.with_columns(kind=pl.lit(STUCK if name else STRANGE), column=pl.lit(name, pl.String))


def _whose(series: TimeSeries, key: str) -> str:
    return f" for {series.key} {shortened(key)}" if series.key else ""
