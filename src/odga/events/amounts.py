"""How an entity's numbers differ from the usual ones of the same items, given the event's other numbers."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from odga.encode.columns import Column
from odga.encode.sampling import SAMPLE_ROWS, drawn_rows
from odga.events.columns import LogColumns, plural
from odga.events.log import Events
from odga.events.measures import AVERAGE, Measure, rounded
from odga.kernels.matrix import Array
from odga.stored import stored
from odga.wording import counted, joined, percentage, shortened

_SKEWED = 1.1  # the mean over the median
_TAIL = 0.001  # values further out do not move an item's usual one
_FURTHEST = 3  # standard deviations that one event can add to a mean
_MOST_NAMED = 3
_RIDGE = 0.01
_LEAST_STEP = 0.05


@stored("usual amounts")
@dataclass(frozen=True)
class Amounts:
    """Each array has a row for each column of numbers. All but `units` are of the straightened values."""

    units: Array  # a skewed column counts by the logarithm of its size, beyond this one; infinite for the others
    bounds: Array  # the low ones, and the high ones
    means: Array
    sums: Array  # by item
    counts: Array
    fitted: Array  # the fingerprints of the entities that are in those sums
    covariance: Array | None = None  # of the events' differences from their items' usual values

    @classmethod
    def start(cls, sample: Iterable[Events], n_items: int) -> "Amounts":
        """With the shapes of the columns in some events, and nothing counted yet."""
        rng = np.random.default_rng(0)
        numbers = np.hstack([each.numbers[:, drawn_rows(len(each.owners), SAMPLE_ROWS, rng)] for each in sample])
        present = [own[~np.isnan(own)] if not np.isnan(own).all() else np.zeros(1) for own in numbers]
        units = np.array([[_unit(own)] for own in present])
        present = [_straightened(own[None], unit[None])[0] for own, unit in zip(present, units, strict=True)]
        bounds = np.array([np.quantile(own, [[_TAIL], [1 - _TAIL]]) for own in present]).swapaxes(0, 1)
        means = np.array([[own.clip(*bounds[:, at]).mean()] for at, own in enumerate(present)])
        none = np.zeros((len(means), n_items))
        return cls(units, bounds, means, none, none, np.empty(0, np.uint64))

    def adding(self, events: Events) -> "Amounts":
        values = _straightened(events.numbers, self.units).clip(*self.bounds)
        by_item = partial(np.bincount, events.codes[0], minlength=events.widths[0])
        sums, counts = ([*map(by_item, part)] for part in (np.nan_to_num(values), ~np.isnan(values)))
        fitted = np.append(self.fitted, events.fingerprints)
        return replace(self, sums=self.sums + sums, counts=self.counts + counts, fitted=fitted)

    def with_patterns(self, sample: Iterable[Events]) -> "Amounts":
        products, pairs, ordered = np.zeros(1), np.zeros(1), replace(self, fitted=np.sort(self.fitted))
        for events in sample:
            values, usual = ordered._against_items(events)
            is_known = (~np.isnan(values)).astype(np.float64)
            residuals = np.nan_to_num(values.clip(*self.bounds) - usual)
            products, pairs = products + residuals @ residuals.T, pairs + is_known @ is_known.T
        # Gaps can leave no proper covariance, so a pair that is seldom filled together counts as less related.
        covariance = products / np.sqrt(np.outer(*[np.diagonal(pairs).clip(1)] * 2))
        floors = _RIDGE * np.maximum(np.diagonal(covariance), (_LEAST_STEP * np.ptp(self.bounds, axis=0)[:, 0]) ** 2)
        return replace(ordered, covariance=covariance + np.diag(np.where(floors > 0, floors, 1)))

    def measures(self, events: Events, columns: LogColumns) -> Iterator[Measure]:
        assert self.covariance is not None
        values, usual = self._against_items(events)
        precision, residuals = np.linalg.inv(self.covariance), values - usual
        # What the regression on the event's other numbers leaves. Where one is missing, only the item is known.
        is_whole = ~np.isnan(residuals).any(axis=0)
        variances = np.where(is_whole, 1 / np.diagonal(precision)[:, None], np.diagonal(self.covariance)[:, None])
        residuals = np.where(is_whole, precision @ np.nan_to_num(residuals) * variances, residuals)
        deviates = residuals / np.sqrt(variances)
        told = [
            _Told(self, events, columns, at, values[at], values[at] - own, usual[at])
            for at, own in enumerate(residuals)
        ]
        sizes = np.abs(deviates)
        furthest = np.fmax.reduce(sizes)

        def say(entity: int) -> str:
            event = events.highest(furthest, entity)
            return told[int(np.nanargmax(sizes[:, event]))].of_event(event)

        name = told[0].name if len(told) == 1 else "number"
        yield Measure(f"has an event with an unusual {name}", events.maxima(furthest), 0.5, 1.0, say)
        for at, own in enumerate(told):
            mean, spread = events.means(deviates[at].clip(-_FURTHEST, _FURTHEST)), events.means(sizes[at])
            yield Measure(f"{own.name} is high", mean, _LEAST_STEP, AVERAGE, own.of_mean)
            yield Measure(f"{own.name} is low", -mean, _LEAST_STEP, AVERAGE, own.of_mean)
            yield Measure(f"{own.name} strays far", spread, _LEAST_STEP, AVERAGE, partial(own.of_spread, "far"))
            yield Measure(
                f"{own.name} hardly strays",
                -np.log(spread + 0.1),
                _LEAST_STEP,
                AVERAGE,
                partial(own.of_spread, "little"),
            )
            for sign, side in ((1, "high"), (-1, "low")) if columns.labels else ():
                chosen = sign * events.means(usual[at]) / np.sqrt(self.covariance[at, at])
                yield Measure(
                    f"keeps to {plural(columns.labels[0])} of {side} {own.name}",
                    chosen,
                    _LEAST_STEP,
                    AVERAGE,
                    own.of_items,
                )

    def _against_items(self, events: Events) -> tuple[Array, Array]:
        """The values, and their items' means without them. One more event at the overall mean steadies those."""
        values, items = _straightened(events.numbers, self.units), events.codes[0]
        places = np.searchsorted(self.fitted, events.fingerprints).clip(max=len(self.fitted) - 1)
        is_counted = (self.fitted[places] == events.fingerprints)[events.owners] & ~np.isnan(values)
        sums = self.sums[:, items] - np.where(is_counted, values.clip(*self.bounds), 0)
        return values, (sums + self.means) / (self.counts[:, items] - is_counted + 1).clip(1)


@dataclass(frozen=True)
class _Told:
    """One column in words."""

    amounts: Amounts
    events: Events
    columns: LogColumns
    place: int
    values: Array
    expected: Array
    usual: Array

    @property
    def name(self) -> str:
        return self._column.name

    @property
    def _column(self) -> Column:
        return self.columns.numbers[self.place]

    def of_event(self, event: int) -> str:
        cells = zip(self.columns.numbers, self.events.numbers[:, event].tolist(), strict=True)
        shown = {column.name: f"{column.name} {column.show(cell)}" for column, cell in cells if not np.isnan(cell)}
        item = [f"{name} {shortened(self.events.label(0, event))}" for name in self.columns.labels[:1]]
        own, given = shown.pop(self.name), joined([*item, *shown.values()][:_MOST_NAMED])
        return f"has {own}{given and f' with {given}'}, where about {self._show(self.expected[event])} is usual"

    def of_mean(self, entity: int) -> str:
        own = self._known(entity)
        if len(own) == 1:
            return self.of_event(own[0])
        cells, counts = np.unique(self.events.numbers[self.place, own], return_counts=True)
        middle = rounded(np.median(self.events.numbers[self.place, own]))
        said = f"{self.name} is typically {middle} in {counted(len(own), 'event')}"
        if counts.max() > len(own) / 2 or self._column.role == "boolean":
            value = self._column.show(cells[counts.argmax()])
            said = f"{self.name} is {value} in {counts.max():,} of {counted(len(own), 'event')}"
        return f"{said}, where {self._show(self.expected[own].mean())} is usual{self._given}"

    def of_spread(self, how: str, entity: int) -> str:
        own = self._known(entity)
        offsets = self.values[own] - self.expected[own]
        if how == "far" and abs(offsets.mean()) > np.abs(offsets).mean() / _SKEWED:  # They lie on one side.
            return self.of_mean(entity)
        gap = np.abs(self.events.numbers[self.place, own] - self._plain(self.expected[own])).mean()
        size = f"by {rounded(gap)} on average in {counted(len(own), 'event')}"
        return f"{self.name} strays {how} from what is usual{self._given}: {size}"

    def of_items(self, entity: int) -> str:
        usual, overall = self.usual[self.events.of(entity)].mean(), self.amounts.means[self.place, 0]
        items = f"{plural(self.columns.labels[0])} whose {self.name} is usually {self._show(usual)}"
        return f"keeps to {items}, against {self._show(overall)} overall"

    @property
    def _given(self) -> str:
        items = map(plural, self.columns.labels[:1])
        others = [*items, *(each.name for each in self.columns.numbers if each.name != self.name)]
        return f" for the same {joined(others[:_MOST_NAMED])}" if others else ""

    def _known(self, entity: int) -> Array:
        own = self.events.of(entity)
        return np.asarray(own.start + np.flatnonzero(~np.isnan(self.values[own])))

    def _plain(self, values: Array) -> Array:
        unit = self.amounts.units[self.place, 0]
        return np.asarray(values if np.isinf(unit) else unit * np.sinh(values))

    def _show(self, value: Array) -> str:
        if self._column.role == "boolean":
            return f"{percentage(round(100 * float(value.clip(0, 1))), 100)} {self._column.show(1)}"
        return rounded(self._plain(value))


def _unit(values: Array) -> float:
    positive = values[values > 0]
    is_skewed = len(positive) and np.mean(values < 0) < 0.05 and positive.mean() > _SKEWED * np.median(positive)
    return float(np.quantile(positive, 0.01)) if is_skewed else np.inf


def _straightened(values: Array, units: Array) -> Array:
    pairs = zip(values.clip(-1e100, 1e100), units[:, 0], strict=True)
    return np.array([own if np.isinf(unit) else np.arcsinh(np.abs(own) / unit) for own, unit in pairs])
