"""New rows held against the fitted profile, column by column.

A change is a shift only if it is both too large for chance, which guards small files, and large enough to matter,
which guards huge ones.
"""

import math
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import chdtrc, xlogy

from odga.encode.columns import Column
from odga.encode.encoder import Rows
from odga.encode.table_cells import TableCells
from odga.explain.describer import Describer, cell_texts, shortened
from odga.explain.profile import SHARES, Profile
from odga.explain.recovered import values_and_profile
from odga.explain.references import References
from odga.explain.shifts import Shift, ShiftKind
from odga.explain.values import OTHER, Values, levels_of
from odga.kernels.matrix import Array, tidy

_FEWEST_ROWS = 10
_SAMPLE_CELLS, _SAMPLE_ROWS = 2**21, (256, 16_384)
_FALSE_ALARMS = 0.002  # the chance of one in a table, for each kind of test
_NOTABLE_SHARE = 0.02  # of the rows: a level that comes or goes with fewer is a matter of single rows
_LARGE_CHANGE = 0.15  # in a share of the rows
_TIMES_AS_COMMON = 4  # a smaller change counts too, if it multiplies a share by this
_LARGE_MOVE = 0.25  # between two distribution functions: a normal column that moves by 0.64 deviations
_BROKEN_SHARE = 0.25
_DAYS_OF_LEEWAY = 10 * 365
_MOST_NAMED = 3


def shifts_of(describer: Describer, references: References, rows: Rows) -> list[Shift]:
    """At most one for each column. Many rows are sampled."""
    schema, n = describer.encoder.schema, rows.shape[0]
    filled = [] if schema is None or not n else filled_columns(TableCells(schema, rows))
    if n < _FEWEST_ROWS or (schema is None and not len(describer.compared)):
        return filled
    most = int(np.clip(_SAMPLE_CELLS // max(len(describer.compared), 1), *_SAMPLE_ROWS))
    sample = rows if n <= most else rows[np.sort(np.random.default_rng(0).choice(n, most, replace=False))]
    _, features, table = next(describer.encoder.read_batches(sample))
    _, profile = values_and_profile(describer, references)
    found = Drift(describer, profile, Values.read(describer, tidy(features), table), table).shifts()
    # The profile of a model of format 1 is only that of its ordinary rows, so only gross changes can be told.
    return [shift for shift in found if references.profile or shift.is_broken] + filled


def filled_columns(table: TableCells) -> list[Shift]:
    """The columns that were empty at fitting and have values here."""
    empty = [name for name, role in table.schema.roles.items() if role == "empty" and name in table]
    return [Shift(name, ShiftKind.FILLED) for name in empty if table.keys(name).any()]


@dataclass(frozen=True)
class Drift:
    describer: Describer
    then: Profile
    values: Values  # of the new rows, or of a uniform sample of them
    table: TableCells | None

    def shifts(self) -> list[Shift]:
        found = [next(self._of_column(place), None) for place in range(len(self.describer.compared))]
        for name in self.then.blanks:
            if self.table is not None and name in self.now.blanks and self.table.schema.roles[name] != "empty":
                found.append(next(self._missing(name, self.now.blanks[name], self.then.blanks[name]), None))
        return [shift for shift in found if shift]

    @cached_property
    def now(self) -> Profile:
        return Profile.of(self.describer, self.values, self.table)

    @cached_property
    def _numbers(self) -> Array:
        return self.values.by_column()

    def _of_column(self, place: int) -> Iterator[Shift]:
        """The most telling comes first."""
        column, now, then = self.describer.compared_columns[place], self.now, self.then
        key = self.describer.compared_keys[place]
        gaps = list(self._missing(key, now.missing[place], then.missing[place]))
        others = list(self._others(place, column, key))
        if column.role in ("category", "boolean"):
            rest = list(self._levels(place, column))
        else:
            rest = [*self._constant(place, column, key), *self._moved(place, column, key), *self._words(column)]
        yield from sorted([*others, *rest, *gaps], key=lambda shift: (not shift.is_broken, shift not in gaps))

    def _missing(self, key: str | int, now: int, then: int) -> Iterator[Shift]:
        if shares := self._changed(now, then):
            kind = ShiftKind.BLANK if now == self.now.n_rows else ShiftKind.MISSING
            yield Shift(key, kind, shares[0] - shares[1] >= _BROKEN_SHARE, *shares)

    def _others(self, place: int, column: Column, key: str | int) -> Iterator[Shift]:
        # New rows also have levels that the fitted ones lacked by chance: as many as those that they had only just.
        counts = self.then.levels.get(column.name, np.empty(0)) if column.role == "category" else np.empty(0)
        then = self.then.others[place] + counts[counts <= 2].sum()
        if (shares := self._changed(self.now.others[place], then)) and shares[0] > shares[1]:
            rows = np.flatnonzero(self.values.states[:, place] == OTHER)
            texts = ["inf"] if self.table is None else cell_texts(self.table.series(column.name), rows)
            examples = tuple(f'"{shortened(text)}"' for text, _ in Counter(texts).most_common(_MOST_NAMED))
            kind = ShiftKind.NEW_LEVELS if column.role == "category" else ShiftKind.UNREADABLE
            yield Shift(key, kind, shares[0] - shares[1] >= _BROKEN_SHARE, *shares, examples)

    def _levels(self, place: int, column: Column) -> Iterator[Shift]:
        if not column.values:
            return
        name, now, then = column.name, self.now.levels[column.name], self.then.levels[column.name]
        n_now, n_then = self.now.n_rows - self.now.missing[place], self.then.n_rows - self.then.missing[place]
        if not (n_now and n_then):
            return
        labels, gains = levels_of(column), now / n_now - then / n_then
        is_broken = bool(
            now[then < _NOTABLE_SHARE * n_then].sum() / n_now - then[then < _NOTABLE_SHARE * n_then].sum() / n_then
            >= _BROKEN_SHARE
        )
        top = int(now.argmax())
        if (
            now[top] == n_now
            and gains[top] >= _NOTABLE_SHARE
            and self._is_beyond_chance(n_now, n_now, then[top], n_then)
        ):
            # Rows whose other cells go with another level would all be misfits.
            yield Shift(name, ShiftKind.CONSTANT, bool(gains[top] >= _BROKEN_SHARE), values=(shortened(labels[top]),))
        notable = np.flatnonzero((then >= _NOTABLE_SHARE * n_then) | (now >= _NOTABLE_SHARE * n_now))
        lost = [level for level in notable if not now[level] and self._is_beyond_chance(0, n_now, then[level], n_then)]
        if lost:
            lost = sorted(lost, key=lambda level: -then[level])[:_MOST_NAMED]
            names = tuple(f'"{shortened(labels[level])}"' for level in lost)
            yield Shift(name, ShiftKind.LOST_LEVELS, False, 0.0, float(then[lost].sum() / self.then.n_rows), names)
        counts = np.array([[*each[notable], n - each[notable].sum()] for each, n in ((now, n_now), (then, n_then))])
        moved = np.abs(counts[0] / n_now - counts[1] / n_then).sum() / 2
        if is_broken or moved >= _LARGE_CHANGE:
            top = int(np.abs(gains).argmax())
            if len(notable) and _chance(counts) < self._least_chance:
                shares = float(now[top] / self.now.n_rows), float(then[top] / self.then.n_rows)
                yield Shift(name, ShiftKind.MIX, is_broken, *shares, (f'"{shortened(labels[top])}"',))

    def _words(self, column: Column) -> Iterator[Shift]:
        """Among numbers, such as "waived"."""
        for level, word in enumerate(levels_of(column)):
            if shares := self._changed(self.now.levels[column.name][level], self.then.levels[column.name][level]):
                yield Shift(column.name, ShiftKind.MIX, False, *shares, (f'"{shortened(word)}"',))

    def _constant(self, place: int, column: Column, key: str | int) -> Iterator[Shift]:
        """A day's file may well hold one date."""
        now, then = self.now, self.then
        n_now, n_then = now.zeros[place] + now.nonzeros[place], then.zeros[place] + then.nonzeros[place]
        if self._moves_on(column) or not (n_now and n_then):
            return
        low, high = now.quantiles[[0, -1], place]
        if now.zeros[place] == n_now or (low == high and not now.zeros[place]):
            value, ends = low if now.nonzeros[place] else 0.0, then.quantiles[:, place]
            # The quantiles on either side of the value bound the share that it had.
            below, above = np.array(SHARES)[ends < value].max(initial=0), np.array(SHARES)[ends > value].min(initial=1)
            held = (above - below) * then.nonzeros[place] if value else then.zeros[place]
            if 1 - held / n_then >= _NOTABLE_SHARE and self._is_beyond_chance(n_now, n_now, held, n_then):
                yield Shift(
                    key, ShiftKind.CONSTANT, bool(1 - held / n_then >= _BROKEN_SHARE), values=(column.show(value),)
                )
        gain = now.zeros[place] / n_now - then.zeros[place] / n_then
        if abs(gain) >= _LARGE_CHANGE and self._is_beyond_chance(now.zeros[place], n_now, then.zeros[place], n_then):
            is_broken = gain >= _BROKEN_SHARE and then.zeros[place] < _NOTABLE_SHARE * n_then
            shares = float(now.zeros[place] / now.n_rows), float(then.zeros[place] / then.n_rows)
            yield Shift(key, ShiftKind.ZEROS, bool(is_broken), *shares)

    def _moved(self, place: int, column: Column, key: str | int) -> Iterator[Shift]:
        n_now, n_then, ends = self.now.nonzeros[place], self.then.nonzeros[place], self.then.quantiles[:, place]
        if not (n_now and n_then):
            return
        numbers = self._numbers[place]
        numbers = np.sort(numbers[numbers != 0] if self.now.zeros[place] else numbers)[:n_now]
        # Cells may come as float32 in one file and as text in the next.
        slack = 1e-6 * np.abs(ends) if column.role == "number" else 0
        below = np.searchsorted(numbers, ends - slack) / n_now
        up_to = np.searchsorted(numbers, ends + slack, "right") / n_now
        distance = max((below - SHARES).max(), (SHARES - up_to).max())
        # Kolmogorov and Smirnov's bound.
        by_chance = math.sqrt(math.log(2 / self._least_chance) / 2 * (1 / n_now + 1 / n_then))
        if distance < max(_LARGE_MOVE, by_chance):
            return
        if self._moves_on(column):
            leeway = 3 * (ends[-2] - ends[1]) + (_DAYS_OF_LEEWAY if column.role == "date" else abs(ends[-2]) / 2)
            if ends[1] - leeway <= numbers[n_now // 2] <= ends[-2] + leeway:
                return
        quartiles = [profile.quantile(share)[place] for profile in (self.now, self.then) for share in (0.25, 0.75)]
        is_broken = below[1] + 1 - up_to[-2] >= 2 * _BROKEN_SHARE
        has_zeros = bool(self.now.zeros[place] or self.then.zeros[place])
        yield Shift(
            key, ShiftKind.MOVED, bool(is_broken), values=tuple(map(column.show, quartiles)), has_zeros=has_zeros
        )

    def _moves_on(self, column: Column) -> bool:
        return column.role == "date" or (self.table is not None and self.table.schema.roles[column.name] == "time")

    def _changed(self, now: float, then: float) -> tuple[float, float] | None:
        """The shares of the rows that the two counts make up, if they differ by enough."""
        shares = float(now / self.now.n_rows), float(then / self.then.n_rows)
        change = abs(shares[0] - shares[1])
        is_large = change >= _LARGE_CHANGE or (
            change >= _NOTABLE_SHARE and max(shares) >= _TIMES_AS_COMMON * min(shares)
        )
        is_large |= now == self.now.n_rows and change > 0
        return shares if is_large and self._is_beyond_chance(now, self.now.n_rows, then, self.then.n_rows) else None

    def _is_beyond_chance(self, now: float, n_now: int, then: float, n_then: int) -> bool:
        return _chance(np.array([[now, n_now - now], [then, n_then - then]])) < self._least_chance

    @cached_property
    def _least_chance(self) -> float:
        return _FALSE_ALARMS / max(len(self.describer.compared) + len(self.then.blanks), 1)


def _chance(counts: Array) -> float:
    """That two samples of one population differ as much as these two rows of counts, by the G-test."""
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    return float(chdtrc(counts.shape[1] - 1, max(2 * (xlogy(counts, counts) - xlogy(counts, expected)).sum(), 0)))
