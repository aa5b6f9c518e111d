"""For each quantity, the context that predicts it best in the sample, if any does clearly."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from odga.detectors.auto.views.context.candidates import Candidates
from odga.detectors.auto.views.context.cycles import Phase
from odga.detectors.auto.views.context.local_lines import FEWEST_POINTS
from odga.detectors.auto.views.context.pairs import Grouping, Pairs, Targets
from odga.detectors.auto.views.context.quantities import Quantity, Ratio, Value
from odga.detectors.auto.views.context.rule import joint_hashes
from odga.detectors.auto.views.context.scale import spread_of
from odga.detectors.auto.views.context.seasons import on_calendar
from odga.kernels.matrix import Array

_MOST_REMAINING = 0.75
_LEAST_COVERAGE = 0.25
_MOST_REFINED = 3  # keys that are tried with a second key, and with cycles
# A context must be so many times better than a simpler one.
_FOR_TIME, _FOR_PANEL, _FOR_SECOND_KEY = 1.3, 1.1, 1.5
_OVERRULED = 1e-3  # what is left of the cost of a context that the user has named

Target = Quantity | Phase


class Context(NamedTuple):
    grouping: Grouping
    time: str | None
    pairs: Pairs
    costs: Array  # for each target; infinite where it is no context at all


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

    def best(self) -> list[Context | None]:
        """For each target."""
        found = [context for key in self.candidates.keys if (context := self._by_key(key))]
        for first in _winners(found):
            seconds = [other.grouping for other in found if len(other.grouping.keys) == 1]
            found += self._by_two_keys(first.grouping, seconds)
        for time in self.candidates.times:
            plain = [self.whole, *(context.grouping for context in found if context.time is None)]
            found += [context for grouping in plain for context in self._over_time(grouping, time, [None])]
            if time in self.candidates.dates:
                for grouping in {g.keys: g for g in (self.whole, *(c.grouping for c in _winners(found)))}.values():
                    found += self._over_time(grouping, time, ["hour", "weekday", "month"])
        chosen = [min(found, key=lambda c: c.costs[place], default=None) for place in range(len(self.targets))]
        return [c if c and np.isfinite(c.costs[place]) else None for place, c in enumerate(chosen)]

    def _by_key(self, key: str) -> Context | None:
        grouping = self._grouping((key,), self.candidates.hashes(key))
        context = self._context(grouping, None, grouping.pairs(), 1.0)
        if context and key in self.candidates.numbers:
            # A number is a key only if equal values agree far better than nearby ones. Exact repeats are no sign:
            # they may come from duplicate rows, and they are the dependency view's anyway.
            nearby = self.whole.successive(self.candidates.sample.numbers(key))[0]._replace(before=None)
            repeats = np.mean(context.pairs.gaps(self.tamed.values) == 0, axis=0) > 0.7
            context.costs[repeats | (self.tamed.remaining(context.pairs, nearby) > _MOST_REMAINING)] = np.inf
        return context

    def _by_two_keys(self, first: Grouping, seconds: list[Grouping]) -> Iterator[Context]:
        for second in seconds:
            if second.keys != first.keys and second.keys[0] not in self.candidates.measurements:
                hashes = joint_hashes(first.hashes, second.hashes)
                grouping = self._grouping(first.keys + second.keys, hashes)
                if context := self._context(grouping, None, grouping.pairs(), _FOR_SECOND_KEY):
                    yield context

    def _over_time(self, grouping: Grouping, time: str, cycles: Sequence[str | None]) -> Iterator[Context]:
        """With a cycle, Mondays are paired with the next Monday, and so on."""
        times = self.candidates.sample.numbers(time)
        penalty = _FOR_TIME * (_FOR_PANEL if grouping.keys else 1) * (_FOR_SECOND_KEY if grouping.keys[1:] else 1)
        for cycle in cycles if time not in grouping.keys else ():
            pairs, tied_share = grouping.successive(
                times, on_calendar(cycle, np.nan_to_num(times))[1] if cycle else None
            )
            if time in self.candidates.counters and tied_share > 0.02:
                continue
            if context := self._context(grouping, time, pairs, penalty):
                context.costs[[not isinstance(target, Value) for target in self.targets]] = np.inf
                yield context

    def _context(self, grouping: Grouping, time: str | None, pairs: Pairs, penalty: float) -> Context | None:
        """The cost is about the error of predicting a row from the others, as a share of that without a context."""
        coverage = grouping.coverage(FEWEST_POINTS if time else 3)
        n_given = sum(
            self.candidates.sample.cells.schema.roles[name] in ("group", "time")
            for name in (*grouping.keys, time)
            if name
        )
        if len(pairs.first) < 2 or coverage < (0 if n_given else _LEAST_COVERAGE):
            return None
        remaining = self.tamed.remaining(pairs)
        costs = penalty * (coverage * remaining * np.sqrt(1 + 1 / grouping.usual_size) + 1 - coverage)
        is_forced = np.array([isinstance(target, Value) for target in self.targets]) & bool(n_given)
        costs[(remaining > _MOST_REMAINING) & ~is_forced] = np.inf
        costs[[bool({*grouping.keys, time} & set(_columns(target))) for target in self.targets]] = np.inf
        return Context(grouping, time, pairs, costs * _OVERRULED**n_given)

    def _grouping(self, keys: tuple[str, ...], hashes: Array) -> Grouping:
        return Grouping(keys, hashes, self.whole.shuffle, self.whole.sampled_share)


def _winners(found: list[Context]) -> list[Context]:
    """The contexts that are best for the most targets."""
    if not found:
        return []
    costs = np.array([context.costs for context in found])
    wins = np.bincount(costs.argmin(axis=0), np.isfinite(costs).any(axis=0), len(found))
    return [found[place] for place in np.argsort(-wins, kind="stable")[:_MOST_REFINED] if wins[place]]


def _columns(target: Target) -> tuple[str, ...]:
    return (target.column,) if isinstance(target, Phase) else target.columns


def _tamed(target: Target, candidates: Candidates) -> Array:
    values = target.read(candidates.sample.numbers)
    if isinstance(target, Phase) or np.isnan(values).all():
        return values
    values = np.log(values) if isinstance(target, Ratio) else values
    return np.asarray(np.arcsinh((values - np.nanmedian(values)) / (spread_of(values) or 1.0)))
