"""For each quantity, the context that predicts it best in the sample, if any does clearly."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from odga.cells.context.candidates import Candidates
from odga.cells.context.cycles import Phase
from odga.cells.context.local_lines import FEWEST_POINTS
from odga.cells.context.pairs import Grouping, Pairs, Targets
from odga.cells.context.quantities import Quantity, Ratio, Value
from odga.cells.context.rule import joint_hashes
from odga.cells.context.scale import spread_of
from odga.cells.context.seasons import on_calendar
from odga.cells.context.timeline import Timeline
from odga.kernels.matrix import Array

_MOST_REMAINING = 0.75
_MOST_IF_UNORDERED, _MOST_IF_ORDERED = 0.6, 0.35  # for a key of numbers, against its neighbouring values
_MOST_IF_NUMBERED, _LOWEST_NUMBERED = 0.15, 100
_MANY_LABELS = 10
_LEAST_COVERAGE = 0.25
_MOST_REFINED = 3  # keys that are tried with a second key, and with cycles
# A context must be so many times better than a simpler one.
_FOR_TIME, _FOR_PANEL, _FOR_SECOND_KEY = 1.3, 1.1, 1.5
_LAST_RESORT = 2.0  # a cost above that of any context that predicts
_OVERRULED = 1e-3  # what is left of the cost of a context that the user has named

Target = Quantity | Phase


class Context(NamedTuple):
    grouping: Grouping
    time: Timeline | None
    pairs: Pairs
    costs: Array  # for each target; infinite where it is no context at all
    counts: Array | bool = True  # for each target: false if another column merely correlates, or a part does as well

    @property
    def offers(self) -> Array:
        return np.where(self.counts, self.costs, np.inf)


@dataclass(frozen=True)
class Search:
    candidates: Candidates
    targets: Sequence[Target]
    tamed: Targets
    whole: Grouping

    @classmethod
    def of(cls, candidates: Candidates, targets: Sequence[Target], whole: Grouping) -> "Search":
        values = np.array([_tamed(target, candidates) for target in targets], np.float32).T.copy()
        wraps = np.array([target.n_bins if isinstance(target, Phase) else np.inf for target in targets], np.float32)
        return cls(candidates, targets, Targets(values, wraps), whole)

    def best(self) -> dict[Target, Context]:
        """The best predicted targets come first."""
        singles = [context for key in self.candidates.keys if (context := self._by_key(key))]
        # The time of a trip may depend on both its ends, and on neither alone.
        firsts = _winners(singles) or singles[:_MOST_REFINED]
        doubles = [both for first in firsts for both in self._by_two_keys(first, singles)]
        table = Context(self.whole, None, self.whole.pairs(), np.full(len(self.targets), np.inf))
        plain = {context.grouping.keys: context for context in (table, *singles, *doubles)}
        found = list(plain.values())
        for time in self.candidates.times:
            found += [timed for context in plain.values() for timed in self._over_time(context, time, [None])]
            if time.is_calendar:
                for keys in dict.fromkeys([(), *(context.grouping.keys for context in _winners(found))]):
                    found += self._over_time(plain[keys], time, ["hour", "weekday", "month"])
        offers = np.array([context.offers for context in found])
        chosen, costs = offers.argmin(axis=0), offers.min(axis=0)
        places = np.argsort(costs, kind="stable")[: np.isfinite(costs).sum()]
        return {self.targets[place]: found[chosen[place]] for place in places}

    def _by_key(self, key: str) -> Context | None:
        grouping = replace(self.whole, keys=(key,), hashes=self.candidates.hashes(key))
        context = self._context(grouping, None, grouping.pairs(), 1.0)
        if context is None:
            return None
        if key in self.candidates.numbers:
            return context._replace(counts=self._is_label(key, context.pairs))
        # A few lorries among cars barely change how well the key predicts, but only the key can account for them.
        has_minority = self._are_values & self.tamed.sets_apart(grouping)
        return context._replace(costs=np.where(has_minority, np.minimum(context.costs, _LAST_RESORT), context.costs))

    def _is_label(self, key: str, pairs: Pairs) -> Array:
        """For each target, whether a column of numbers acts as a key, and not as a measurement that correlates with it.

        Then equal numbers agree far better than neighbouring ones, or else neighbours agree no better than strangers.
        Exact repeats are no sign: they may come from duplicate rows, and they are the dependency view's anyway.
        """
        numbers = self.candidates.sample.numbers(key)
        nearby = self.whole.successive(numbers)[0]._replace(before=None)
        is_inner = np.isin(numbers[pairs.first], numbers[nearby.first])
        equal = Pairs(pairs.first[is_inner], pairs.second[is_inner])
        varies = np.mean(pairs.gaps(self.tamed.values) == 0, axis=0) <= 0.5
        is_unordered = (self.tamed.remaining(nearby) > 0.9) & (len(np.unique(numbers[nearby.first])) >= _MANY_LABELS)
        limits = np.where(is_unordered, _MOST_IF_UNORDERED, _MOST_IF_ORDERED)
        is_label = self.tamed.remaining(equal, nearby) <= limits
        # Items may be numbered in the order of their size. Unlike counts, such numbers start far from zero.
        if key in self.candidates.counters and np.nanmin(numbers) >= _LOWEST_NUMBERED:
            is_label |= self.tamed.remaining(pairs) <= _MOST_IF_NUMBERED
        return np.asarray(varies & is_label)

    def _by_two_keys(self, first: Context, others: list[Context]) -> Iterator[Context]:
        for second in others:
            if second is not first and second.grouping.keys[0] not in self.candidates.measurements:
                hashes = joint_hashes(first.grouping.hashes, second.grouping.hashes)
                grouping = replace(self.whole, keys=first.grouping.keys + second.grouping.keys, hashes=hashes)
                if context := self._context(grouping, None, grouping.pairs(), _FOR_SECOND_KEY):
                    yield context._replace(counts=context.costs < np.minimum(first.costs, second.costs))

    def _over_time(self, timeless: Context, time: Timeline, cycles: Sequence[str | None]) -> Iterator[Context]:
        """With a cycle, Mondays are paired with the next Monday, and so on."""
        grouping, times = timeless.grouping, time.read(self.candidates.sample.numbers)
        penalty = _FOR_TIME * (_FOR_PANEL if grouping.keys else 1) * (_FOR_SECOND_KEY if grouping.keys[1:] else 1)
        for cycle in cycles if set(time.columns).isdisjoint(grouping.keys) else ():
            phases = on_calendar(cycle, np.nan_to_num(times))[1] if cycle else None
            pairs, tied_share = grouping.successive(times, phases)
            if time.column in self.candidates.counters and tied_share > 0.02:
                continue
            if context := self._context(grouping, time, pairs, penalty):
                yield context._replace(counts=self._are_values & (context.costs < timeless.costs))

    def _context(self, grouping: Grouping, time: Timeline | None, pairs: Pairs, penalty: float) -> Context | None:
        """The cost is about the error of predicting a row from the others, as a share of that without a context."""
        columns = {*grouping.keys, *(time.columns if time else ())}
        coverage = grouping.coverage(FEWEST_POINTS if time else 3)
        n_given = len(columns & {*self.candidates.given("group"), *self.candidates.given("time")})
        if len(pairs.first) < 2 or coverage < (0 if n_given else _LEAST_COVERAGE):
            return None
        remaining = self.tamed.remaining(pairs)
        costs = penalty * (coverage * remaining * np.sqrt(1 + 1 / grouping.usual_size) + 1 - coverage)
        costs[(remaining > _MOST_REMAINING) & ~(self._are_values & bool(n_given))] = np.inf
        costs[[not columns.isdisjoint(_columns(target)) for target in self.targets]] = np.inf
        return Context(grouping, time, pairs, costs * _OVERRULED**n_given)

    @cached_property
    def _are_values(self) -> Array:
        return np.array([isinstance(target, Value) for target in self.targets])


def _winners(found: list[Context]) -> list[Context]:
    """The contexts that are best for the most targets."""
    if not found:
        return []
    offers = np.array([context.offers for context in found])
    wins = np.bincount(offers.argmin(axis=0), np.isfinite(offers).any(axis=0), len(found))
    return [found[place] for place in np.argsort(-wins, kind="stable")[:_MOST_REFINED] if wins[place]]


def _columns(target: Target) -> tuple[str, ...]:
    return (target.column,) if isinstance(target, Phase) else target.columns


def _tamed(target: Target, candidates: Candidates) -> Array:
    values = target.read(candidates.sample.numbers)
    if isinstance(target, Phase) or np.isnan(values).all():
        return values
    values = np.log(values) if isinstance(target, Ratio) else values
    return np.asarray(np.arcsinh((values - np.nanmedian(values)) / (spread_of(values) or 1.0)))
