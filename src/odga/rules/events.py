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
    limits = _stuck_lengths(series, head)
    pieces, start = list[list[pl.DataFrame]](), 0
    for n_rows, ticks, columns in scan.map(partial(_read, series, list(limits))):
        ticks, start = ticks.with_columns(pl.col("row") + start), start + n_rows
        flags = np.where(is_flagged[ticks["row"].to_numpy()], 1, np.nan)
        wanted = zip([flags, *columns], [2, *limits.values()], strict=True)
        stretches = _runs(ticks, np.ones(len(ticks)), series.reach, np.inf).with_columns(pl.col("rows").list.head(1))
        pieces.append([stretches, *(_runs(ticks, values, series.reach, least) for values, least in wanted)])
        if sum(len(own) for batch in pieces for own in batch) > _MOST_RUNS:
            return NO_EVENTS  # The rows are in no order.
    stretches, flagged, *of_columns = (_joined(pl.concat(own), series.reach) for own in zip(*pieces, strict=True))
    events = [_gaps(series, stretches), _told(series, flagged.filter(pl.col("n") > 1), None)]
    for (name, limit), runs in zip(limits.items(), of_columns, strict=True):
        # Many a count is 0 until its subject begins.
        stuck = runs.filter(pl.col("n") >= limit, pl.col("start") > pl.col("start").min().over("key"))
        events.append(_told(series, stuck, name))
    return pl.concat(events).sort("row", maintain_order=True)


def _stuck_lengths(series: TimeSeries, head: TableCells) -> dict[str, float]:
    """From how many equal values on each column is stuck. One that seldom changes, such as a price, never is."""
    names = [name for name, column in head.columns.items() if column.role == "number" and column != series.time]
    _, ticks, columns = _read(series, names[:_MOST_COLUMNS], head.frame)
    limits, adjoins = {}, _adjoins(ticks, "tick", "tick", series.reach)
    for name, values in zip(names, columns, strict=False):
        starts = np.flatnonzero(~(adjoins & (values == np.roll(values, 1))))
        lengths = np.diff(starts, append=len(values))[~np.isnan(values[starts])]
        if 2 * len(lengths) > lengths.sum():
            limits[name] = _FAR_LONGER * usual_most(lengths)
    return limits


def _read(series: TimeSeries, names: list[str], frame: pl.DataFrame) -> tuple[int, pl.DataFrame, list[Array]]:
    table = TableCells(series.schema, frame)
    ticks = series.ticks(table)
    columns = (table.numbers(name)[ticks["row"].to_numpy()] for name in names)
    return len(frame), ticks, [np.where(np.isinf(values), np.nan, values) for values in columns]


def _adjoins(lines: pl.DataFrame, start: str, end: str, reach: int) -> Array:
    """Whether each line follows the one before it in the same series, with no gap."""
    is_near = (lines["key"] == lines["key"].shift()) & (lines[start] - lines[end].shift() <= reach)
    return is_near.fill_null(False).to_numpy()


def _runs(ticks: pl.DataFrame, values: Array, reach: int, least: float) -> pl.DataFrame:
    """`is_first` and `is_last` say that the batch has no row just before the run, or just after it."""
    adjoins = np.append(_adjoins(ticks, "tick", "tick", reach), False)
    bounds = np.append(np.flatnonzero(~(adjoins[:-1] & (values == np.roll(values, 1)))), len(values))
    is_kept = (np.diff(bounds) >= least) | ~adjoins[bounds[:-1]] | ~adjoins[bounds[1:]]
    starts, ends = bounds[:-1][is_kept], bounds[1:][is_kept]
    members = ticks.select("row", run=np.repeat(bounds[:-1], np.diff(bounds))).filter(is_kept.repeat(np.diff(bounds)))
    kept: pl.DataFrame = ticks[starts]
    return kept.select(
        "key",
        start="tick",
        end=ticks["tick"].gather(ends - 1),
        value=pl.Series(values[starts], nan_to_null=True),
        n=ends - starts,
        is_first=~adjoins[starts],
        is_last=~adjoins[ends],
        rows=members.group_by("run", maintain_order=True).agg("row")["row"],
    )


def _joined(runs: pl.DataFrame, reach: int) -> pl.DataFrame:
    """The runs of all batches, with those made one that meet at their edges."""
    runs = runs.sort("key", "start", maintain_order=True)
    meets = (runs["value"] == runs["value"].shift()) & runs["is_last"].shift() & runs["is_first"]
    numbers = np.cumsum(~(_adjoins(runs, "start", "end", reach) & meets.fill_null(False).to_numpy()))
    sums = pl.first("key", "value", "start"), pl.max("end"), pl.sum("n"), pl.col("rows").explode()
    return runs.group_by(pl.Series("run", numbers), maintain_order=True).agg(*sums)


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


def _told(series: TimeSeries, runs: pl.DataFrame, name: str | None) -> pl.DataFrame:
    """Runs in which the named column is stuck, or else runs of flagged rows."""
    runs, titles = runs.sort(-pl.col("n"), "start", "key").head(len(runs) if name else _MOST_FLAGGED_RUNS), []
    for place, (key, value, start, end) in enumerate(runs.select("key", "value", "start", "end").iter_rows()):
        what = "is strange" if name is None else f"{name} is stuck at {series.schema.by_name[name].show(value)}"
        title = f"{what} from {series.show(start)} to {series.show(end)}{_whose(series, key)}"
        titles.append(title if name is None or place < _MOST_TOLD else f"{name} is stuck at further times")
    told = runs.select(row="rows").with_columns(title=pl.Series(titles, dtype=pl.String)).explode("row")
    return told.with_columns(kind=pl.lit(STUCK if name else STRANGE), column=pl.lit(name, pl.String))


def _whose(series: TimeSeries, key: str) -> str:
    return f" for {series.key} {shortened(key)}" if series.key else ""
