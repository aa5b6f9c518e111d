"""The one search for keys and times: a context predicts a column if its rows differ less than strangers do."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np

from odga.cells.expectation import USUAL
from odga.cells.quantities import Axis, Gap, Quantity, Ratio, are_years
from odga.cells.rows import CellRows
from odga.cells.scale import FEW_ROWS, FEW_VALUES, TAIL, Scale, spread_of
from odga.encode.identifiers import is_part_of_name
from odga.kernels.matrix import Array
from odga.parsing.clocks import DAY

MOST_KEY_COLUMNS, MOST_PARTNERS = 40, 16
MOST_COMBINED = 6  # columns of each kind that are tried in pairs
_MOST_PAIRS = 1000  # of rows
_WORTHWHILE = 0.8  # of the strangers' differences. A context of several columns must gain as much again for each.


class Context(NamedTuple):
    keys: tuple[str, ...]
    axis: Axis | None = None

    @property
    def columns(self) -> tuple[str, ...]:
        return self.keys + (self.axis.columns if self.axis else ())


class Found(NamedTuple):
    loss: float  # the logarithm of the differences that are left, less for a context that covers few rows
    context: Context
    n_groups: int
    pairs: tuple[Array, Array]  # of like rows

    def beats(self, other: "Found | None") -> bool:
        return bool(self.loss < (other.loss if other else 0) + np.log(_WORTHWHILE))


class Search:
    def __init__(self, sample: CellRows, scales: dict[str, Scale], names: list[str], rng: np.random.Generator) -> None:
        self.sample, self.scales, self.shuffled = sample, scales, rng.permutation(len(sample))
        self.codes = {name: self.coded(sample.keys(name)) for name in names}
        self.repeating = [name for name, codes in self.codes.items() if _repeats(codes)]
        # Strangers share a surname, and nothing may be inferred from it.
        self.keys = [name for name in self.repeating if not is_part_of_name(name)]
        roles = sample.table.schema.roles
        self.given = {role: [name for name in names if roles[name] == role] for role in ("group", "time")}
        self.quantities, self._axes = self._quantities(), self._times()
        self._found: dict[object, list[Found]] = {}
        self._targets = np.array([self.codes[name] for name in self.repeating]).reshape(-1, len(sample)).T.copy()
        self._scaled = np.array(list(self.quantities.values()), np.float32).reshape(-1, len(sample)).T.copy()
        for context in self._contexts():
            self._try(context)

    @staticmethod
    def coded(keys: Array) -> Array:
        """Small numbers that are equal where the keys are; 0 stays 0."""
        return np.unique(np.append(keys, np.uint64(0)), return_inverse=True)[1][:-1].astype(np.int32)

    def keys_for(self, target: Quantity | str, most: int) -> list[Found]:
        """The best keys for a number or for a column's levels; and one with far larger groups, which a group that is
        wrong as a whole cannot sway.
        """
        found = sorted((each for each in self._found.get(target, ()) if not each.context.axis), key=lambda f: f.loss)
        alone = {each.context.keys: each for each in found}
        found = [
            each
            for each in found
            if all(each.beats(alone.get((key,))) for key in each.context.keys[:2] if each.context.keys[1:])
        ]
        fewest = min((each.n_groups for each in found[:most]), default=0)
        return found[:most] + [each for each in found[most:] if 2 * each.n_groups <= fewest][:1]

    def axes_for(self, target: Quantity) -> list[Found]:
        """The best time and the best partner column, each with or without a key."""
        found = sorted((each for each in self._found.get(target, ()) if each.context.axis), key=lambda f: f.loss)
        best = {each.context.axis.is_time: each for each in found[::-1] if each.context.axis}
        return list(best.values())

    def key_of(self, phases: Array, column: str) -> str | None:
        """The best key for where on a circle a column's cells lie."""
        shares = {}
        for key in [name for name in self.keys if name != column and self.are_names([name])][:MOST_PARTNERS]:
            first, second = (rows[:_MOST_PAIRS] for rows in self.pairs(self.codes[key] * ~np.isnan(phases)))
            is_apart = self.codes[column][first] != self.codes[column][second]
            like, unlike = (
                np.abs(phases[first] - phases[rows])[is_apart].sum() for rows in (second, np.roll(second, 1))
            )
            shares[key] = float(self.left(like, unlike, is_apart.sum()))
        return min((key for key in shares if shares[key] < 1), key=shares.__getitem__, default=None)

    def are_names(self, keys: Sequence[str]) -> bool:
        """A number with decimals names nothing: two products may cost 2.09."""
        return all(
            key not in self.scales or self.scales[key].grain == 1 or self.sample.column(key).role == "date"
            for key in keys
        )

    def is_natural(self, context: Context) -> bool:
        """Whether it is what a reader would group by, and not just other measurements."""
        return self.are_names(context.keys) and (not context.axis or context.axis.is_time)

    def grouped(self, context: Context) -> tuple[Array, Array | None]:
        """Each row's group, and its place along the axis."""
        groups = np.ones(len(self.sample), np.int64)
        for name in context.keys:
            groups = np.where(groups * self.codes[name] > 0, groups * (len(groups) + 1) + self.codes[name], 0)
        if not context.axis:
            return groups, None
        times = context.axis.read(self.sample)
        return groups * ~np.isnan(times), np.unique(times, return_inverse=True)[1]

    def pairs(self, groups: Array, order: Array | None = None, lag: int = 1) -> tuple[Array, Array]:
        """Rows that share a group, each with the next one, or one further on. Group 0 is none."""
        groups = groups[self.shuffled]
        places = groups.astype(np.int64) * (len(groups) + 1) + (0 if order is None else order[self.shuffled])
        ranked = np.argsort(places, kind="stable")  # The default sort breaks ties by the processor's instructions.
        same = np.flatnonzero((groups[ranked[lag:]] == groups[ranked[:-lag]]) & (groups[ranked[lag:]] > 0))
        same = same[np.argsort(ranked[same])]
        return self.shuffled[ranked[same]], self.shuffled[ranked[same + lag]]

    @staticmethod
    def left(differences: Array, by_chance: Array, n_pairs: Array) -> Array:
        """The share of the strangers' differences that remains; 1 unless that is worthwhile, and more than chance."""
        share = differences / np.maximum(by_chance, 1e-12)
        return np.where(share + 2 / np.sqrt(np.maximum(n_pairs, 1e-12)) < _WORTHWHILE, share + 1 / (n_pairs + 1), 1)

    def _try(self, context: Context) -> None:
        groups, order = self.grouped(context)
        first, second = self.pairs(groups, order)
        if len(first) <= FEW_ROWS:
            return
        n_groups, coverage = np.count_nonzero(groups) - len(first), np.sqrt(len(first) / len(groups))
        thirds = np.full(len(groups), -1)
        thirds[first] = second
        # Along an axis a row is held against the mean of its two neighbours, so that a slope does not count.
        kept = np.flatnonzero((thirds[second] >= 0) | (not context.axis))[:_MOST_PAIRS]
        first, second = first[kept], second[kept]
        others = (self._scaled[first] + self._scaled[thirds[second]]) / 2 if context.axis else self._scaled[first]
        like, unlike = (np.abs(others - self._scaled[rows]) for rows in (second, np.roll(second, 1)))
        n_like, n_unlike = (np.count_nonzero(each >= 0, axis=0) for each in (like, unlike))
        n_pairs, left = np.minimum(n_like, 2 * np.sum(unlike > 0, axis=0)), np.ones(len(n_like))
        for power in (1, 3):  # Cubes show what a key does for a small group that lies far from the others.
            own, by_chance = (
                np.nansum(each**power, axis=0) / np.maximum(n, 1) for each, n in ((like, n_like), (unlike, n_unlike))
            )
            left = np.minimum(left, self.left(own ** (1 / power), by_chance ** (1 / power), n_pairs))
        shares: dict[Quantity | str, float] = dict(zip(self.quantities, left.tolist(), strict=True))
        if not context.axis:
            own, like, unlike = self._targets[first], self._targets[second], self._targets[np.roll(second, 1)]
            n_like, n_unlike = (np.count_nonzero(own * each, axis=0) for each in (like, unlike))
            differ, by_chance = (np.count_nonzero((own != each) & (own * each > 0), axis=0) for each in (like, unlike))
            by_chance = by_chance * n_like / np.maximum(n_unlike, 1)
            shares |= zip(self.repeating, self.left(differ, by_chance, by_chance).tolist(), strict=True)
        penalty = -np.log(_WORTHWHILE) * (len(context.keys) + bool(context.axis) - 1)
        is_given = bool({*context.columns} & {*self.given["group"], *self.given["time"]})
        is_seasonal = bool(context.axis and context.axis.is_calendar)  # Whether it has seasons is seen only later.
        barred = self._barred(context)
        for target, share in shares.items():
            is_own = target in context.columns if isinstance(target, str) else not barred.isdisjoint(target.columns)
            if not is_own and (share < 1 or ((is_given or is_seasonal) and isinstance(target, Quantity))):
                found = Found(coverage * np.log(share + TAIL**2) + penalty, context, int(n_groups), (first, second))
                self._found.setdefault(target, []).append(found)

    def _barred(self, context: Context) -> set[str]:
        """The columns whose numbers a context may not predict, its own among them."""
        barred = {*context.columns}
        # A time is not predicted from measurements, nor from the time that its gap is taken to.
        if not self.is_natural(context):
            barred.update(*(axis.columns for axis in self._axes))
        gaps = ({*each.columns} for each in self.quantities if isinstance(each, Gap))
        return barred.union(*(names for names in gaps if not names.isdisjoint(context.columns)))

    def _contexts(self) -> Iterator[Context]:
        # Measurements that are equal in only a few rows are so by chance.
        keys = [
            name
            for name in self.keys
            if self.are_names([name]) or FEW_ROWS * self.codes[name].max() <= len(self.sample)
        ]
        keys = self.given["group"] or sorted(keys, key=self.sample.is_measured)[:MOST_KEY_COLUMNS]
        broad = [name for name in keys if 2 * self.codes[name].max() <= len(self.sample)]
        times, partners = self._axes, [name for name in self.scales if self.codes[name].max() > FEW_VALUES]
        yield from (Context((name,)) for name in keys)
        yield from map(Context, combinations(broad[: MOST_COMBINED + 2], 2))
        yield from (Context((), axis) for axis in times)
        yield from (
            Context((key,), axis) for key, axis in product(broad[:MOST_COMBINED], times) if (key,) != axis.columns
        )
        if not self.given["time"]:
            timed = {axis.columns for axis in times}
            yield from (Context((), Axis((name,), False)) for name in partners[:MOST_PARTNERS] if (name,) not in timed)

    def _times(self) -> list[Axis]:
        """Dates, times of day, years, and counts such as the visit that run without gaps."""
        found: dict[tuple[str, ...], int] = {}
        years, months = [], []
        for name in self.given["time"] or self.scales:
            column, values = self.sample.column(name), self.sample.numbers(name)
            low, high = np.nanquantile(values, [TAIL, 1 - TAIL], method="nearest")
            is_count = self.scales[name].grain == 1 and FEW_ROWS <= high - low <= self.codes[name].max()
            years += [name] * bool(column.role == "number" and are_years(low, high))
            months += [name] * bool(is_count and (low, high) == (1, 12))
            is_even = is_count and np.mean(values <= (low + high) / 2) < _WORTHWHILE
            if column.role == "date" or column.clock or name in years or is_even or self.given["time"]:
                found[name,] = -2 * (column.role == "date") - (column.clock or name in years)
        axes = [Axis(names, True, found[names] == -2) for names in sorted(found, key=found.__getitem__)]
        return [*(Axis(pair, True, True) for pair in product(years[:1], months[:1])), *axes][: MOST_COMBINED // 2]

    def _quantities(self) -> dict[Quantity, Array]:
        """Each on its scale, with its far ends drawn in."""
        sample = self.sample
        dates = [name for name in self.scales if sample.column(name).role == "date"]
        clocks = [name for name in self.scales if sample.column(name).clock]
        found = {Quantity((name,)): scale.forward(sample.numbers(name)) for name, scale in self.scales.items()}
        pairs = (pair for names in (dates, clocks) for pair in combinations(names[:MOST_COMBINED], 2))
        for gap in filter(None, map(self._gap, pairs)):
            found[gap] = gap.read(sample)
        amounts = [
            name for name in self.scales if name not in dates + clocks and self.codes[name].max() > 2 * FEW_VALUES
        ]
        for ratio in map(Ratio, combinations(amounts[:MOST_COMBINED][::-1], 2)):
            if 2 * np.count_nonzero(~np.isnan(values := ratio.read(sample))) > len(sample):
                found[ratio] = np.log(values)
        deviations = {
            each: values - np.nanmedian(values) for each, values in found.items() if not np.isnan(values).all()
        }
        return {each: np.arcsinh(values / (spread_of(values) or 1) / USUAL**2) for each, values in deviations.items()}

    def _gap(self, names: tuple[str, str]) -> Gap | None:
        """Between two moments that go together, the later one first."""
        first, second = map(self.sample.numbers, names)
        gaps, by_chance = (each[~np.isnan(each)] for each in (second - first, second - np.roll(first, len(first) // 2)))
        if min(len(gaps), len(by_chance)) <= 2 * FEW_ROWS:
            return None
        if self.sample.column(names[0]).clock:
            usual = np.exp(2j * np.pi * gaps / DAY).mean()
            start = (np.angle(usual) / 2 / np.pi % 1 - 1 / 2) * DAY
            return Gap(names[::-1], float(start)) if abs(usual) > _WORTHWHILE else None
        own, others = (np.abs(each - np.median(each)).mean() for each in (gaps, by_chance))
        return Gap(names[::-1] if np.median(gaps) >= 0 else names) if own < _WORTHWHILE * others else None


def _repeats(codes: Array) -> bool:
    return bool(
        codes.max() > 1 and np.count_nonzero(codes) - codes.max() > max(FEW_ROWS, TAIL * np.count_nonzero(codes))
    )
