"""What an entity touched and how common that is, what it lacks, and what follows what."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from odga.events.columns import LogColumns, plural
from odga.events.log import Events
from odga.events.measures import AVERAGE, Measure
from odga.kernels.matrix import (
    Array,
    Sparse,
    dense,
    reduce_rows,
    row_entries,
    sparse_entries,
    squared_norms,
    with_values,
)
from odga.stored import stored
from odga.surprise import STEP
from odga.wording import counted, joined, percentage, shortened

_COMMON_ITEMS = 256  # only these have a place in the mix, and in what follows what
_MOST_DIRECTIONS, _KEPT_VARIANCE = 20, 0.95
_NAMED_ITEMS = 3
_LACKED, _OTHER_LABEL = 1.4, 0.8  # weights, against that of a rare item
_LEAST_STEP = 0.1  # of a mean of logarithms


@stored("item habits")
@dataclass(frozen=True)
class Items:
    """A value that one fitted entity has is as rare as a new one, so fitted entities and new ones score alike."""

    n_entities: int
    holders: tuple[Array, ...]  # for each label, by value: the entities that have it
    beside: tuple[Sparse, ...]  # for each other label: events by item and value
    centre: Array | None = None  # of the mixes
    directions: Array | None = None  # their principal ones
    # By common item and the next: how much rarer that step is than by chance. The last row is for the first event.
    steps: Array | None = None

    @classmethod
    def count(cls, events: Events) -> "Items":
        counts = [events.items, *map(events.counts, range(1, len(events.codes)))]
        ones, item = np.ones(len(events.owners)), events.codes[0]
        pairs = zip(events.codes[1:], events.widths[1:], strict=True)
        beside = tuple(sparse_entries(item, codes, ones, (events.widths[0], width)) for codes, width in pairs)
        return cls(len(events), tuple(np.bincount(own.indices, minlength=own.shape[1]) for own in counts), beside)

    def __add__(self, other: "Items") -> "Items":
        holders = tuple(one + two for one, two in zip(self.holders, other.holders, strict=True))
        beside = tuple(one + two for one, two in zip(self.beside, other.beside, strict=True))
        return Items(self.n_entities + other.n_entities, holders, beside)

    def with_patterns(self, sample: Iterable[Events]) -> "Items":
        size, mixes, taken = len(self._common), [], []
        for events in sample:
            mixes.append(self._mixes(events))
            steps = self._steps(events)
            taken.append(pl.Series((events.owners * (size + 1) * size + steps)[steps >= 0]).unique().to_numpy())
        rows = np.vstack(mixes)
        variances, vectors = np.linalg.eigh(np.atleast_2d(np.cov(rows.T, ddof=0)))
        # The few directions that most entities vary along. What is left shows counts that should move together.
        count = np.searchsorted(variances[::-1].cumsum(), _KEPT_VARIANCE * variances.sum()) + 1
        kept = vectors[:, ::-1][:, : min(int(count), _MOST_DIRECTIONS, size // 2)]
        steps = np.bincount(np.concatenate(taken) % ((size + 1) * size), minlength=(size + 1) * size)
        steps = steps.reshape(size + 1, size)
        shuffled = np.outer(steps.sum(axis=1), steps.sum(axis=0)) / max(steps.sum(), 1)
        surprises = np.log(np.maximum(shuffled / steps.clip(1), 1), dtype=np.float32)
        return replace(self, centre=rows.mean(axis=0), directions=kept, steps=surprises)

    def measures(self, events: Events, columns: LogColumns, names: pl.Series) -> Iterator[Measure]:
        for place in range(len(columns.labels)):
            yield self._rarest(events, columns, place)
        for place, counts in enumerate(self.beside, 1):
            yield self._beside_item(events, columns, place, counts)
        item, counts, shares = columns.labels[0], events.items, self.holders[0] / self.n_entities
        distinct = np.diff(counts.indptr)
        rarities = reduce_rows(np.add, counts, self._rarities[0][counts.indices]) / distinct

        def say_rare(entity: int) -> str:
            share = np.sort(self.holders[0][row_entries(counts, entity)[0]])[distinct[entity] // 2]
            if distinct[entity] < _NAMED_ITEMS:
                return self._rarest(events, columns, 0).say(entity)
            return f"has {distinct[entity]:,} {plural(item)}, half of which {self._have(share, columns, 'at most ')}"

        yield Measure(f"keeps to rare {plural(item)}", rarities, _LEAST_STEP, AVERAGE, say_rare)

        usual = np.argsort(-shares, kind="stable")[: min(np.count_nonzero(shares > 0.5), _COMMON_ITEMS)]
        missed = -np.log1p(-self.holders[0][usual] / (self.n_entities + 1))

        has_usual = dense(counts[:, usual] > 0)

        def say_lacks(entity: int) -> str:
            lacked = usual[~has_usual[entity]].tolist()
            if not lacked:
                return ""
            more = f", and {len(lacked) - 1:,} more that most have" if lacked[1:] else ""
            have = self._have(self.holders[0][lacked[0]], columns)
            return f"lacks {item} {_shown(names[lacked[0]])}, which {have}{more}"

        # Of ten items that each 1% lack, a tenth of the entities lack one.
        lacks = np.maximum(missed.sum() - has_usual @ missed - np.log(max(len(usual), 1)), 0)
        yield Measure(f"lacks a usual {item}", lacks, STEP, _LACKED, say_lacks)
        yield self._mix(events, item, names)
        yield self._order(events, item)

    def _rarest(self, events: Events, columns: LogColumns, place: int) -> Measure:
        name, codes = columns.labels[place], events.codes[place]
        rarities = self._rarities[place][codes]

        def say(entity: int) -> str:
            event = events.highest(rarities, entity)
            holders = self.holders[place][codes[event]]
            said = f"has {name} {_shown(events.label(place, event))}, which {self._have(holders, columns)}"
            return said if holders < self.n_entities / 2 else ""

        return Measure(f"has a rare {name}", events.maxima(rarities), STEP, _OTHER_LABEL if place else 1.0, say)

    def _beside_item(self, events: Events, columns: LogColumns, place: int, counts: Sparse) -> Measure:
        name, item, codes = columns.labels[place], columns.labels[0], events.codes
        own, totals = counts[codes[0], codes[place]], counts.sum(axis=1)[codes[0]]
        # Against the value's share among all items: that it is rare everywhere has a measure of its own.
        surprises = np.log(totals.clip(1) / own.clip(1) * counts.sum(axis=0).clip(1)[codes[place]] / counts.sum())

        def say(entity: int) -> str:
            event = events.highest(surprises, entity)
            example = f"{_shown(events.label(place, event))} for {_shown(events.label(0, event))}"
            count = f"{own[event]:,.0f} of {totals[event]:,.0f} events"
            return f"its {name} is often rare for the {item}, such as {example} ({count})"

        return Measure(f"{name} is rare for its {item}", events.means(surprises), _LEAST_STEP, AVERAGE, say)

    def _mix(self, events: Events, item: str, names: pl.Series) -> Measure:
        assert self.directions is not None
        name, mixes = f"has an unusual mix of {plural(item)}", self._mixes(events)
        residuals, is_usual = mixes - self.centre, self.holders[0][self._common] > self.n_entities / 2
        residuals -= residuals @ self.directions @ self.directions.T

        def say(entity: int) -> str:
            own = dict(zip(*row_entries(events.items, entity), strict=True))
            sizes = np.abs(residuals[entity]) * (is_usual | (mixes[entity] > 0))
            largest = np.argsort(-sizes, kind="stable")[:_NAMED_ITEMS]
            worst = self._common[[at for at in largest if sizes[at] > sizes.max() / 2]]
            parts = [f"{f'{own[at]:,.0f} ×' if at in own else 'no'} {_shown(names[int(at)])}" for at in worst]
            return f"{name}: {joined(parts)} in {counted(events.sizes[entity], 'event')}" if parts else ""

        return Measure(name, np.sqrt(squared_norms(residuals)), 0.02, AVERAGE, say)

    def _order(self, events: Events, item: str) -> Measure:
        assert self.steps is not None
        surprises = np.append(self.steps, 0)[self._steps(events)]

        def say(entity: int) -> str:
            event = events.highest(surprises, entity)
            before = "first" if event == events.starts[entity] else f"right after {_shown(events.label(0, event - 1))}"
            return f"has {item} {_shown(events.label(0, event))} {before}, which is rare"

        return Measure(f"has {plural(item)} in a rare order", events.maxima(surprises), STEP, 1.0, say)

    def _mixes(self, events: Events) -> Array:
        """The common items' part of each entity's TF-IDF direction."""
        weighted = with_values(events.items, events.items.data * (1 + self._rarities[0][events.items.indices]))
        return np.asarray(dense(weighted[:, self._common]) / np.sqrt(squared_norms(weighted))[:, None], np.float32)

    def _steps(self, events: Events) -> Array:
        """Each event's place in `steps`, or -1."""
        places = np.full(events.widths[0], -1)
        places[self._common] = np.arange(size := len(self._common))
        own = places[events.codes[0]]
        before = np.roll(own, 1)
        before[events.starts] = size
        return np.where((own >= 0) & (before >= 0), before * size + own, -1)

    def _have(self, holders: int, columns: LogColumns, bound: str = "") -> str:
        if not holders:
            return f"none of the fitted {columns.entities} have"
        return f"{bound}{percentage(int(holders), self.n_entities)} of {columns.entities} have"

    @cached_property
    def _rarities(self) -> list[Array]:
        return [np.log(self.n_entities / holders.clip(1)) for holders in self.holders]

    @cached_property
    def _common(self) -> Array:
        return np.argsort(-self.holders[0][:-1], kind="stable")[:_COMMON_ITEMS]


def _shown(value: str) -> str:
    return f'"{shortened(value)}"' if " " in value else shortened(value) or "blank"
