"""The figures of one column in one delivery."""

from dataclasses import dataclass, field, replace

import numpy as np
import polars as pl

from odga.deliveries.calendar import follows_the_day
from odga.deliveries.delivery import ColumnFigures, Readings
from odga.deliveries.scales import count_reading, mean_reading, share_reading, share_readings
from odga.encode.calendar_names import is_calendar
from odga.encode.sampling import SAMPLE_ROWS
from odga.encode.table_cells import TableCells
from odga.kernels.matrix import Array
from odga.parsing.levels import key_hashes, level_keys

MOST_LEVELS = 300
DATE_SHARES = (0.01, 0.25, 0.75, 0.99)
_FEWEST_NUMBERS = 10
_MOST_DECIMALS = 4
_LARGEST = 1e100  # so that squares do not overflow
_OF_A_CALENDAR = {"missing": "missing", "unreadable": "unreadable", "zeros": "zeros", "size": "magnitude"}


@dataclass(frozen=True)
class ReadColumn:
    """A column's cells, read once for all the deliveries in a table."""

    role: str
    keys: Array  # equal for equal values, and 0 for a missing cell
    numbers: Array | None = None  # of numbers, dates and booleans: NaN if missing, and infinite if unreadable
    lengths: Array | None = None  # of labels and texts
    marks: dict[str, Array] = field(default_factory=dict)  # the cells of which a share is wanted
    names: dict[int, str] = field(default_factory=dict)  # of the levels, by their keys
    n_fitted: Array | None = None  # in the table of the fit: how many cells have each cell's level
    moves_on: bool = False

    @classmethod
    def of(cls, table: TableCells, name: str, is_fitted: bool) -> "ReadColumn":
        column, role = table.columns.get(name), table.schema.roles[name]
        moves_on = role == "time" or is_calendar(name)
        if column is not None and column.role in ("number", "date", "boolean"):
            names = dict(zip(number_keys(np.arange(2)).tolist(), column.values, strict=False))
            return cls(
                column.role, number_keys(table.numbers(name)), table.numbers(name), names=names, moves_on=moves_on
            )
        (texts, places), keys = table.distinct(name), table.keys(name)
        read = cls(role, keys, lengths=texts.str.len_chars().to_numpy()[places], moves_on=moves_on)
        if column is None or column.role == "text":  # Their cells are kept nowhere.
            return read
        known, own = pl.Series(column.values, dtype=pl.String), np.empty(len(texts), np.uint64)
        own[places], known_keys = keys, key_hashes(level_keys(known))
        names = {key: text for text, key in sorted(zip(texts.to_list(), own.tolist(), strict=True))}
        names.update(zip(known_keys.tolist(), column.values, strict=True))
        # Every format has its way with numbers, but none may drop the leading zeros of a code.
        is_literal = np.isin(own, known_keys[known.str.contains(r"^(\D|0\d)").to_numpy()])
        marks = {
            "new": ~np.isin(own, known_keys)[places],
            "respelt": (is_literal & ~texts.is_in(known.implode()).to_numpy())[places],
        }
        n_fitted = (
            pl.DataFrame({"key": keys}).select(pl.len().over("key")).to_series().to_numpy() if is_fitted else None
        )
        return replace(read, role=column.role, marks=marks, names=names, n_fitted=n_fitted)

    def figures(self, rows: Array, times: Array, stretches: Array) -> ColumnFigures:
        """Of these rows, with their times and the stretches of time that they lie in."""
        is_filled = is_value = self.keys[rows] != 0
        marks = {"missing": ~is_filled}
        if self.numbers is not None:
            is_value = np.isfinite(self.numbers[rows])
            marks["unreadable"] = is_filled & ~is_value
        found = ColumnFigures(int(is_value.sum()), _shares(marks, stretches))
        rows, times, stretches = rows[is_value], times[is_value], stretches[is_value]
        if not len(rows):
            return found
        if self.numbers is not None and self.role == "date":
            return replace(found, dates=tuple(np.quantile(self.numbers[rows], DATE_SHARES, method="nearest").tolist()))
        if self.numbers is not None and self.role == "number":
            found = with_numbers(found, self.numbers[rows], stretches)
        if self.moves_on:
            kept = {name: found.figures[key] for key, name in _OF_A_CALENDAR.items() if key in found.figures}
            return replace(found, figures=kept | {"values": count_reading(len(np.unique(self.keys[rows])))})
        found = self._with_values(found, rows, stretches)
        if follows_the_day(self.keys[rows], times):  # It then has as many values as days, and not as rows.
            return replace(found, figures=_widened(found.figures), levels=_widened(found.levels))
        return found

    def _with_values(self, found: ColumnFigures, rows: Array, stretches: Array) -> ColumnFigures:
        distinct, places, counts = np.unique(self.keys[rows], return_inverse=True, return_counts=True)
        marks = {name: marked[rows] for name, marked in self.marks.items()} | {"commonest": places == counts.argmax()}
        is_listed = (counts > 1) | (np.bincount(places, marks.get("new", np.zeros(len(rows)))) == 0)
        totals = np.bincount(stretches)
        by_stretch = np.bincount(places * len(totals) + stretches, minlength=len(distinct) * len(totals))
        by_stretch = by_stretch.reshape(len(distinct), -1)
        if self.n_fitted is not None:
            # What would have been new without this delivery; if it is the only one, without each stretch, or each row.
            own = by_stretch[places, stretches] if totals.max() < len(rows) else 1
            elsewhere = self.n_fitted[rows] - (counts[places] if np.any(self.n_fitted[rows] > counts[places]) else own)
            marks["new"] = marks["new"] | (elsewhere < 2 * max(len(self.keys) / SAMPLE_ROWS, 1))
        figures = found.figures | _shares(marks, stretches)
        if self.lengths is not None:
            figures["length"], _ = mean_reading(np.log(self.lengths[rows].astype(float)), stretches)
        if self.role == "identifier":
            figures["repeats"] = share_reading(len(rows) - len(distinct), len(rows))
        if not self.names:
            return replace(found, figures=figures)
        order = np.argsort(-counts, kind="stable")
        listed = order[is_listed[order]][:MOST_LEVELS]
        shares = share_readings(by_stretch[listed], totals)
        levels = dict(zip((self.names[key] for key in distinct[listed].tolist()), shares, strict=True))
        return replace(found, figures=figures, levels=levels)


def number_keys(numbers: Array) -> Array:
    return np.where(np.isnan(numbers), np.uint64(0), ~(numbers.astype(np.float64) + 0.0).view(np.uint64))


def with_numbers(found: ColumnFigures, numbers: Array, stretches: Array) -> ColumnFigures:
    """Zeros stand apart, since a column that is mostly 0 can change its unit too."""
    numbers, is_zero = numbers.astype(np.float64).clip(-_LARGEST, _LARGEST), numbers == 0
    figures, spread = found.figures | _shares({"zeros": is_zero}, stretches), 0.0
    numbers, stretches = numbers[~is_zero], stretches[~is_zero]
    if len(numbers) >= _FEWEST_NUMBERS:
        shifted = np.outer(10.0 ** np.arange(_MOST_DECIMALS), numbers)
        decimals = (np.abs(shifted - np.rint(shifted)) > np.finfo(np.float32).eps * np.abs(shifted)).sum(axis=0)
        figures |= _shares({"negatives": numbers < 0}, stretches)
        figures["decimals"], _ = mean_reading(decimals, stretches, 0)
        figures["size"], _ = mean_reading(np.log(np.abs(numbers)), stretches)
        figures["middle"], spread = mean_reading(numbers, stretches)
    return replace(found, figures=figures, spread=spread)


def _shares(marks: dict[str, Array], stretches: Array) -> Readings:
    totals = np.bincount(stretches)
    counts = np.array([np.bincount(stretches[marked], minlength=len(totals)) for marked in marks.values()])
    return dict(zip(marks, share_readings(counts, totals), strict=True))


def _widened(readings: Readings) -> Readings:
    return {name: (value, error + wander / 2, wander) for name, (value, error, wander) in readings.items()}
