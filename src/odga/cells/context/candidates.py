"""The columns that might be keys, times and measurements, told by their values. The caps bound the search."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import combinations, islice

import numpy as np

from odga.cells.context.cycles import Phase
from odga.cells.context.formula import Formula
from odga.cells.context.quantities import DAY, Gap, Ratio
from odga.cells.context.rule import GroupedRows
from odga.cells.context.scale import has_digits, spread_of
from odga.cells.context.timeline import Timeline
from odga.kernels.matrix import Array

_MOST_NUMBERS, _MOST_KEYS, _MOST_MOMENTS, _MOST_TIMES, _MOST_RATIO_COLUMNS = 64, 16, 6, 3, 10
_MOST_TRIED = 256  # columns of one role that are looked at
_FEWEST_VALUES = 5
_FEWEST_DAYS = 20
_YEARS = (1500, 2200)
_TIGHT_GAP = 0.5  # of its columns' spreads


@dataclass(frozen=True)
class Candidates:
    sample: GroupedRows

    @cached_property
    def numbers(self) -> list[str]:
        """Those that vary, clock times aside."""
        varied = (
            name for name in self._with_role("number") if len(self._distinct(name)) > 1 and name not in self.clocks
        )
        return list(islice(varied, _MOST_NUMBERS))

    @cached_property
    def measurements(self) -> list[str]:
        """A number with very few values is a level."""
        return [name for name in self.numbers if len(self._distinct(name)) >= _FEWEST_VALUES]

    @cached_property
    def dates(self) -> list[str]:
        named = [name for name in self.given("time") if self.sample.cells.columns[name].role == "date"]
        return [name for name in named + self._with_role("date") if len(self._distinct(name)) > 1][:_MOST_MOMENTS]

    @cached_property
    def clocks(self) -> list[str]:
        """Times of day. Short durations are written alike, but stay within an hour or two."""
        named = (name for name in self._with_role("number") if self.sample.cells.columns[name].clock)
        return [name for name in named if self._is_time_of_day(name)][:_MOST_MOMENTS]

    @cached_property
    def years(self) -> list[str]:
        ends = {name: np.nanquantile(self.sample.numbers(name), [0.05, 0.95]) for name in self._whole_numbers}
        return [name for name, (low, high) in ends.items() if _YEARS[0] <= low and high <= _YEARS[1]]

    @cached_property
    def counters(self) -> list[str]:
        """Whole numbers without gaps, such as weeks or visits. They are times if no series has one twice."""
        gapless = (name for name in self._whole_numbers if np.mean(np.diff(self._distinct(name)) == 1) > 0.9)
        return [name for name in gapless if name not in self.years]

    @cached_property
    def times(self) -> list[Timeline]:
        named = self.given("time") or self.dates + self.years + self.clocks + self.counters
        found = [Timeline(name, name in self.dates) for name in named if len(self._distinct(name)) >= _FEWEST_VALUES]
        months = [name for name in self.counters if np.array_equal(self._distinct(name), np.arange(1, 13))]
        if months and self.years and not (self.dates or self.given("time")):
            monthly = Timeline(self.years[0], True, months[0])
            found = [monthly, *(other for other in found if other.column not in monthly.columns)]
        return found[:_MOST_TIMES]

    @cached_property
    def keys(self) -> list[str]:
        """Columns of labels, then of whole numbers, in which values repeat."""
        if self.given("group"):
            return self.given("group")[:_MOST_KEYS]
        roles = self.sample.cells.schema.roles
        labels = [name for name, role in roles.items() if role in ("category", "identifier", "text", "boolean")]
        return list(islice(filter(self._repeats, labels[: _MOST_KEYS * 2] + self._whole_numbers), _MOST_KEYS))

    def given(self, role: str) -> list[str]:
        return [name for name, own in self.sample.cells.schema.roles.items() if own == role]

    def hashes(self, key: str) -> Array:
        """For the search alone. A number's own bits tell it from others, and are cheaper than a hash of its text."""
        if key in self.numbers:
            numbers = self.sample.numbers(key)
            return np.where(np.isnan(numbers), np.uint64(0), ~(numbers + 0.0).view(np.uint64) >> np.uint64(8))
        return self.sample.cells.keys(key)

    def ratios(self, formulas: Sequence[Formula]) -> list[Ratio]:
        """What a formula checks exactly needs no ratio."""
        left_out = {*self.years, *(formula.result for formula in formulas)}
        positive = (name for name in self.measurements if np.nanquantile(self.sample.numbers(name), 0.2) > 0)
        amounts = islice((name for name in positive if name not in left_out), _MOST_RATIO_COLUMNS)
        return [Ratio(later, earlier) for earlier, later in combinations(amounts, 2)]

    def spans(self, names: list[str]) -> list[Gap]:
        """For each two of the dates, or of the clock times: the gap from the earlier to the later."""
        found = []
        for first, second in combinations(names, 2):
            gaps = self.sample.numbers(second) - self.sample.numbers(first)
            if len(gaps := gaps[~np.isnan(gaps)]) < _FEWEST_VALUES:
                continue
            is_clock = first in self.clocks
            usual = (
                np.angle(np.exp(2j * np.pi * gaps / DAY).sum()) * DAY / 2 / np.pi if is_clock else np.sign(gaps).mean()
            )
            start, end = (first, second) if usual >= 0 else (second, first)
            found.append(Gap(end, start, float(round(abs(usual) - DAY / 2)) if is_clock else None))
        return found

    def gaps(self) -> list[Gap]:
        """For each moment, the gap from the earlier moment that it follows most closely, if any."""
        closest: dict[str, tuple[float, Gap]] = {}
        for gap in self.spans(self.dates) + self.spans(self.clocks):
            spread = spread_of(gap.read(self.sample.numbers))
            limit = _TIGHT_GAP * min(spread_of(self.sample.numbers(name)) for name in gap.columns)
            if spread < closest.get(gap.column, (limit,))[0]:
                closest[gap.column] = spread, gap
        return [gap for _, gap in closest.values()]

    def phases(self) -> list[Phase]:
        hours = [Phase(name, "hour", name in self.clocks) for name in self.dates + self.clocks]
        daily = (name for name in self.dates if len(np.unique(np.floor(self._distinct(name)))) >= _FEWEST_DAYS)
        return [phase for phase in hours if self._is_spread(phase)] + [Phase(name, "weekday") for name in daily]

    @cached_property
    def _whole_numbers(self) -> list[str]:
        return [name for name in self.numbers if has_digits(self._distinct(name), 0).all()]

    @cached_property
    def _distinct_values(self) -> dict[str, Array]:
        return {}

    def _distinct(self, name: str) -> Array:
        if name not in self._distinct_values:
            numbers = self.sample.numbers(name)
            self._distinct_values[name] = np.unique(numbers[~np.isnan(numbers)])
        return self._distinct_values[name]

    def _with_role(self, role: str) -> list[str]:
        return self.given(role)[:_MOST_TRIED]

    def _repeats(self, key: str) -> bool:
        hashes = np.sort(self.hashes(key))
        n_distinct = 1 + np.count_nonzero(np.diff(hashes[hashes != 0]))
        return bool(1 < n_distinct <= np.count_nonzero(hashes) - _FEWEST_VALUES)

    def _is_time_of_day(self, name: str) -> bool:
        seconds = self._distinct(name)
        is_within_day = len(seconds) > 1 and seconds[0] >= 0 and seconds[-1] <= DAY
        return bool(is_within_day and self._is_spread(Phase(name, "hour", True)))

    def _is_spread(self, phase: Phase) -> bool:
        """Whether the moments fall in several half hours, and are not just dates with a few times among them."""
        bins = phase.read(self.sample.numbers)
        counts = np.sort(np.bincount(bins[~np.isnan(bins)].astype(np.int64)))
        return bool(counts[:-2].sum() > 0.1 * counts.sum())
