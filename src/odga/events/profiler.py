"""What is learnt of a log, and the profiles that it gives."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
import polars as pl

from odga.encode.names import unique_names
from odga.events.amounts import Amounts
from odga.events.columns import ROW, LogColumns
from odga.events.items import Items
from odga.events.log import Events, Log
from odga.events.measures import ActivityScale, Measure
from odga.events.pace import pace_measures
from odga.events.profiles import DESCRIPTION, EVENTS, PREFIX, telling
from odga.kernels.chunks import serial_blas
from odga.stored import stored

_SAMPLE_ENTITIES = 4096


@stored("profiler")
@dataclass(frozen=True)
class Profiler:
    """An entity's profile depends on its own events and on this alone."""

    columns: LogColumns
    values: tuple[pl.Series, ...]  # of each label
    items: Items | None = None
    amounts: Amounts | None = None
    scales: tuple[ActivityScale, ...] = ()

    @classmethod
    def fit(cls, columns: LogColumns, log: Log) -> "Profiler":
        """Counts are of all entities. Patterns and scales are of the first buckets, which are a uniform sample."""
        names = [f"label{at}" for at in range(len(columns.labels))]
        seen = zip(*([bucket[name].fill_null("").unique() for name in names] for bucket in log), strict=True)
        self = cls(columns, tuple(pl.concat(parts).unique().sort() for parts in seen))
        items, amounts = None, None
        for events in (Events(bucket, self._levels, in_order=False) for bucket in log):
            if columns.labels:
                items = Items.count(events) if items is None else items + Items.count(events)
            if columns.numbers:
                amounts = (amounts or Amounts.start(self._sample(log), events.widths[0])).adding(events)
        with serial_blas():
            items, amounts = (
                items and items.with_patterns(self._sample(log)),
                amounts and amounts.with_patterns(self._sample(log)),
            )
            self = replace(self, items=items, amounts=amounts)
            found = [
                (events.sizes, [each._replace(say=str) for each in self._measures(events)])
                for events in self._sample(log)
            ]
        sizes, scales = np.concatenate([sizes for sizes, _ in found]), []
        for parts in zip(*(measures for _, measures in found), strict=True):
            values = np.concatenate([part.values for part in parts])
            scales.append(ActivityScale.fit(values, sizes, parts[0].least_step, parts[0].weight))
        return replace(self, scales=tuple(scales))

    def profiles(self, log: Log) -> pl.DataFrame:
        """A row for each entity, in the order of their first events."""
        with serial_blas():
            parts = [self._profiles(Events(bucket, self._levels)) for bucket in log]
        return pl.concat([part for part, _ in parts])[np.argsort(np.concatenate([first for _, first in parts]))]

    def _profiles(self, events: Events) -> tuple[pl.DataFrame, np.ndarray]:
        measures = list(self._measures(events))
        pairs = zip(self.scales, measures, strict=True)
        heights = 1 + np.array([scale(measure.values, events.sizes) for scale, measure in pairs], np.float32).T
        said = ["\n".join(measures[at].say(entity) for at in places) for entity, places in enumerate(telling(heights))]
        keys = events.frame.select(r"^key\d+$")[events.starts]
        names = unique_names(
            [*self.columns.keys, EVENTS, *(PREFIX + measure.name for measure in measures), DESCRIPTION]
        )
        cells = [*keys, pl.Series(events.sizes), *map(pl.Series, heights.T), pl.Series(said, dtype=pl.String)]
        first = np.minimum.reduceat(events.frame[ROW].to_numpy(), events.starts)
        return pl.DataFrame(dict(zip(names, cells, strict=True))), first

    def _measures(self, events: Events) -> Iterator[Measure]:
        if self.items:
            yield from self.items.measures(events, self.columns, self.values[0])
        if self.amounts:
            yield from self.amounts.measures(events, self.columns)
        if self.columns.time:
            yield from pace_measures(events, self.columns.time)

    def _sample(self, log: Log) -> Iterator[Events]:
        n_entities = 0
        for bucket in log:
            yield (events := Events(bucket, self._levels))
            if (n_entities := n_entities + len(events)) >= _SAMPLE_ENTITIES:
                return

    @cached_property
    def _levels(self) -> list[pl.Enum]:
        return [pl.Enum(values) for values in self.values]
